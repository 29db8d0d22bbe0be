/* Nothing is resent. An ack moves a channel's baseline forward. A loss only makes the channel owed again, and its next
 * record carries whatever is current.
 *
 * Invariant: a baseline never goes back, and never passes the channel's last record. */
#include "replication/authority/acks.h"

#include <assert.h>

#include "replication/authority/connection_state.h"

enum {
    /* An object that has left view keeps a channel and perhaps a dead net object, so the wait must have an end. */
    REMOVAL_WAIT_MAX_S = 60,
};

/* The `older_gap` that follows an ack of a packet sent `age` ticks ago, and `stride` after the last baseline. While
 * acks come evenly spaced, it may reach back over several, which evens out the rounding of poses. */
static inline uint8_t next_gap(const tr_connection *connection, uint8_t gap, uint64_t stride, uint64_t age) {
    if (stride == 0 || stride > TR_BASELINE_AGE_MAX) return 0;
    if (!connection->authority) return (uint8_t)stride;
    age = TR_CLAMP(age, stride, TR_BASELINE_AGE_MAX);
    unsigned strides = 1u + (gap >> TR_GAP_SPAN_BITS), most = connection->authority->pose_tuner.strides[age];
    strides = 1 + TR_MIN(strides, most - 1) * (tr_gap_span(gap) == strides * stride);
    /* The baseline may be two strides older by the time that the next ack comes. */
    while (age + (strides + 2) * stride > TR_BASELINE_AGE_MAX && strides > 1) strides--;
    return (uint8_t)(strides * stride | (strides - 1) << TR_GAP_SPAN_BITS);
}

static uint64_t age_of(const tr_connection *connection, uint64_t tick) {
    return connection->authority ? connection->authority->tick - tick : 0;
}

static inline void advance_baseline(const tr_connection *connection, tr_net_channel *channel, tr_short_tick tick,
                                    uint64_t age) {
    assert(tick.since_origin >= channel->acked.since_origin && tick.since_origin <= channel->sent.since_origin);
    channel->older_gap = next_gap(connection, channel->older_gap, tick.since_origin - channel->acked.since_origin, age);
    channel->acked = tick;
}

/* False for a packet from before the channel's last restart. */
static bool is_of_current_state(const tr_view *view, uint32_t channel_id, uint64_t tick) {
    const tr_net_channel *channel = &view->channels.items[channel_id];
    if (channel->state == TR_CHANNEL_OPEN) return true;
    return channel->state != TR_CHANNEL_IDLE && tick >= tr_view_tick(view, view->extras.items[channel_id].since);
}

void tr_channel_acknowledge(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_view *view = &connection->view;
    tr_net_channel *channel = &view->channels.items[channel_id];
    if (!is_of_current_state(view, channel_id, tick)) return;
    if (channel->state == TR_CHANNEL_REMOVE) {
        channel->state = TR_CHANNEL_IDLE;
        channel->send_flags = TR_SEND_DORMANT;
        channel->relevancy_flags &= (uint8_t)~TR_RELEVANCY_SENT;
        channel->initial_refs_changed = false;
        tr_vector_push(&view->removed, channel_id);
        return;
    }
    if (channel->send_flags & TR_SEND_REVEALING) tr_disclosure_acknowledge(connection, channel_id, tick);
    advance_baseline(connection, channel, tr_view_shorten(view, tick), age_of(connection, tick));
    if (channel->state == TR_CHANNEL_FULL) channel->older_gap = 0;
    channel->state = TR_CHANNEL_OPEN;
    channel->relevancy_flags |= TR_RELEVANCY_HELD;
}

static void on_acked(tr_connection *connection, tr_sent_item item, uint64_t tick) {
    tr_view *view = &connection->view;
    tr_channel_block *block = &view->blocks.items[item.block];
    const uint64_t age = age_of(connection, tick);
    const tr_short_tick short_tick = tr_view_shorten(view, tick);
    if (item.members & block->batched) {
        tr_view_unbatch(view, item.block, ~item.members);
        block->older_gap = next_gap(connection, block->older_gap, tick - block->acked_tick, age);
        block->acked_tick = tick;
    }
    for (uint64_t rest = item.members & ~block->batched; rest; rest &= rest - 1) {
        uint32_t channel_id = tr_first_channel(item.block, rest);
        tr_net_channel *channel = &view->channels.items[channel_id];
        if (channel->state == TR_CHANNEL_OPEN && !(channel->send_flags & TR_SEND_REVEALING)) {
            advance_baseline(connection, channel, short_tick, age);
        } else {
            tr_channel_acknowledge(connection, channel_id, tick);
        }
    }
}

static void owe_again(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    const tr_channel_extra *extra = &connection->view.extras.items[channel_id];
    channel->send_flags |= TR_SEND_OWED;
    tr_view_activate(&connection->view, channel_id);
    uint64_t deadline = TR_MAX(tr_view_tick(&connection->view, extra->since),
                               tr_view_rare(&connection->view, channel_id).required_tick) +
                        (uint64_t)REMOVAL_WAIT_MAX_S * connection->options.tick_hz;
    if (!(channel->relevancy_flags & TR_RELEVANCY_WANTED) && tick > deadline) {
        tr_connection_close(connection, TR_CLOSE_OVERLOADED, "it has left a removal unacknowledged for %d seconds",
                            REMOVAL_WAIT_MAX_S);
    }
}

/* Only the loss of a channel's latest record matters, because a later one covers all that an earlier one did. */
static void on_lost(tr_connection *connection, tr_sent_item item, uint64_t tick) {
    tr_view *view = &connection->view;
    const tr_channel_block *block = &view->blocks.items[item.block];
    if (block->sent_tick == tick) tr_view_unbatch(view, item.block, item.members);
    for (uint64_t rest = item.members & ~block->batched; rest; rest &= rest - 1) {
        uint32_t channel_id = tr_first_channel(item.block, rest);
        if (tr_view_tick(view, view->channels.items[channel_id].sent) == tick &&
            is_of_current_state(view, channel_id, tick))
            owe_again(connection, channel_id, tick);
    }
}

static void on_delivery(tr_connection *connection, tr_sent_item item, uint64_t tick, bool delivered) {
    if (!item.members) {
        tr_large_values_on_delivery(connection->large_values, item.fragment, tick, delivered);
    } else if (delivered) {
        on_acked(connection, item, tick);
    } else {
        on_lost(connection, item, tick);
    }
}

/* Moves what is left to the front once that is the smaller half, so each item moves once on average. */
static void compact(tr_sent_log *log) {
    if (log->first_packet == 0 || log->first_packet < log->packets.count - log->first_packet) return;
    log->packets.count -= log->first_packet;
    log->items.count -= log->first_item;
    memmove(log->packets.items, log->packets.items + log->first_packet,
            log->packets.count * sizeof *log->packets.items);
    memmove(log->items.items, log->items.items + log->first_item, log->items.count * sizeof *log->items.items);
    log->first_packet = log->first_item = 0;
}

void tr_connection_process_acks(tr_connection *connection, uint64_t now_ns) {
    tr_sent_log *log = &connection->log;
    for (tr_delivery_status delivery; tr_link_next_delivery(connection->link, now_ns, &delivery);) {
        assert(log->first_packet < log->packets.count);
        tr_sent_packet packet = log->packets.items[log->first_packet++];
        for (uint32_t i = 0; i < packet.item_count; i++) {
            on_delivery(connection, log->items.items[log->first_item++], packet.tick, delivery.delivered);
        }
    }
    compact(log);
}

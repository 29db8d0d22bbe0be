/* What becomes of entries when their packets are acknowledged or lost. Nothing is resent: a loss only makes an entry
 * owed again, and it then carries whatever is current. */
#include "replication/authority/view.h"

enum {
    /* Each removal keeps a channel and a dead subject, so the wait for its ack must have an end. */
    REMOVAL_WAIT_MAX_S = 60,
    /* A repair carries current values, so withholding acks would be a way to watch what has left view. */
    UNSEEN_REPAIR_MAX_S = 10,
};

static inline uint8_t gap_between(uint64_t older_tick, uint64_t tick) {
    return tick - older_tick <= TR_BASELINE_AGE_MAX ? (uint8_t)(tick - older_tick) : 0;
}

static bool is_news(const tr_view *view, uint32_t channel, uint64_t tick) {
    const tr_entry *entry = &view->entries.items[channel];
    if (!(entry->duty & TR_DUTY_UNSETTLED)) return true;
    return !(entry->duty & TR_DUTY_IDLE) && tick >= view->extras.items[channel].since_tick;
}

void tr_entry_acknowledge(tr_connection *connection, uint32_t channel, uint64_t tick) {
    tr_view *view = &connection->view;
    tr_entry *entry = &view->entries.items[channel];
    if (!is_news(view, channel, tick)) return;
    if (entry->duty & TR_DUTY_REMOVE) {
        entry->duty = TR_DUTY_IDLE | TR_DUTY_ASLEEP | (entry->duty & TR_DUTY_WAITED);
        entry->standing &= (uint8_t)~TR_STANDING_SENT;
        tr_vector_push(&view->removed, channel);
        return;
    }
    entry->older_gap = entry->duty & TR_DUTY_FULL ? 0 : gap_between(entry->acked_tick, tick);
    entry->acked_tick = tick;
    entry->duty &= (uint8_t)~TR_DUTY_FULL;
    entry->standing |= TR_STANDING_HELD;
}

static void take_delivered(tr_connection *connection, tr_sent_item item, uint64_t tick) {
    tr_rank *rank = &connection->view.ranks.items[item.rank];
    if (item.channels & rank->in_step) {
        tr_view_break_step(&connection->view, item.rank, ~item.channels);
        rank->older_gap = gap_between(rank->acked_tick, tick);
        rank->acked_tick = tick;
    }
    for (uint64_t rest = item.channels & ~rank->in_step; rest; rest &= rest - 1)
        tr_entry_acknowledge(connection, tr_first_channel(item.rank, rest), tick);
}

static void close_if_overdue(tr_connection *connection, uint64_t waited_ticks, unsigned limit_s, const char *what) {
    if (waited_ticks <= (uint64_t)limit_s * connection->options.tick_hz) return;
    tr_connection_close(connection, TR_CLOSE_OVERLOADED, "it has left %s unacknowledged for %u seconds", what, limit_s);
}

static void owe_again(tr_connection *connection, uint32_t channel, uint64_t tick) {
    tr_entry *entry = &connection->view.entries.items[channel];
    const tr_entry_extra *extra = &connection->view.extras.items[channel];
    entry->duty |= TR_DUTY_SEND;
    tr_view_activate(&connection->view, channel);
    if (entry->duty & TR_DUTY_REMOVE) {
        close_if_overdue(connection, tick - extra->since_tick, REMOVAL_WAIT_MAX_S, "a removal");
    } else if (!(entry->standing & TR_STANDING_WANTED) && tick > extra->required_tick &&
               connection->authority->changed_ticks.items[entry->net] > extra->required_tick) {
        close_if_overdue(connection, tick - extra->required_tick, UNSEEN_REPAIR_MAX_S, "an object out of its view");
    }
}

/* A later record, still on its way, covers all that a lost one did. */
static void take_lost(tr_connection *connection, tr_sent_item item, uint64_t tick) {
    tr_view *view = &connection->view;
    const tr_rank *rank = &view->ranks.items[item.rank];
    if (rank->sent_tick == tick) tr_view_break_step(view, item.rank, item.channels);
    for (uint64_t rest = item.channels & ~rank->in_step; rest; rest &= rest - 1) {
        uint32_t channel = tr_first_channel(item.rank, rest);
        if (view->entries.items[channel].sent_tick == tick && is_news(view, channel, tick))
            owe_again(connection, channel, tick);
    }
}

static void take_item(tr_connection *connection, tr_sent_item item, uint64_t tick, bool delivered) {
    if (!item.channels) {
        tr_streams_take_notice(connection->streams, item.piece, tick, delivered);
    } else if (delivered) {
        take_delivered(connection, item, tick);
    } else {
        take_lost(connection, item, tick);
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

void tr_connection_take_notices(tr_connection *connection, uint64_t now_ns) {
    tr_sent_log *log = &connection->log;
    for (tr_delivery_status notice; tr_link_next_delivery(connection->link, now_ns, &notice);) {
        tr_sent_packet packet = log->packets.items[log->first_packet++];
        for (uint32_t i = 0; i < packet.item_count; i++) {
            take_item(connection, log->items.items[log->first_item++], packet.tick, notice.delivered);
        }
    }
    compact(log);
}

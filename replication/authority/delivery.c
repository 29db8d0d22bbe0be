/* What becomes of entries when their packets are acknowledged or lost. Nothing is resent: a loss only makes an entry
 * owed again, and it then carries whatever is current. */
#include "replication/authority/view.h"

/* Each removal keeps a channel and a dead subject, so a client that stays connected cannot be waited for without end.
 */
enum { REMOVAL_WAIT_MAX_S = 60 };

static inline void advance_baseline(tr_entry *entry, uint64_t tick) {
    uint64_t gap = tick - entry->acked_tick;
    entry->older_gap = gap <= TR_BASELINE_AGE_MAX ? (uint8_t)gap : 0;
    entry->acked_tick = tick;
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
        entry->duty = TR_DUTY_IDLE | TR_DUTY_ASLEEP;
        entry->standing &= (uint8_t)~TR_STANDING_SENT;
        tr_vector_push(&view->removed, channel);
        return;
    }
    advance_baseline(entry, tick);
    if (entry->duty & TR_DUTY_FULL) entry->older_gap = 0;
    entry->duty &= (uint8_t)~TR_DUTY_FULL;
    entry->standing |= TR_STANDING_HELD;
}

static void take_delivered(tr_connection *connection, const uint32_t *items, tr_sent_packet packet) {
    tr_entry *entries = connection->view.entries.items;
    for (uint32_t i = 0; i < packet.item_count; i++) {
        uint32_t item = items[i];
        if (item & TR_PIECE_ITEM) {
            tr_streams_take_notice(connection->streams, item, packet.tick, true);
        } else if (entries[item].duty & TR_DUTY_UNSETTLED) {
            tr_entry_acknowledge(connection, item, packet.tick);
        } else {
            advance_baseline(&entries[item], packet.tick);
        }
    }
}

static void owe_again(tr_connection *connection, uint32_t channel, uint64_t tick) {
    tr_view *view = &connection->view;
    view->entries.items[channel].duty |= TR_DUTY_SEND;
    tr_view_activate(view, channel);
    if (!(view->entries.items[channel].duty & TR_DUTY_REMOVE)) return;
    if (tick - view->extras.items[channel].since_tick > (uint64_t)REMOVAL_WAIT_MAX_S * connection->options.tick_hz) {
        tr_connection_close(connection, TR_CLOSE_OVERLOADED, "it has left a removal unacknowledged for %d seconds",
                            REMOVAL_WAIT_MAX_S);
    }
}

static void take_lost(tr_connection *connection, const uint32_t *items, tr_sent_packet packet) {
    tr_view *view = &connection->view;
    for (uint32_t i = 0; i < packet.item_count; i++) {
        uint32_t item = items[i];
        if (item & TR_PIECE_ITEM) {
            tr_streams_take_notice(connection->streams, item, packet.tick, false);
        } else if (view->entries.items[item].sent_tick == packet.tick && is_news(view, item, packet.tick)) {
            /* Otherwise a later record, still on its way, covers all that this one did. */
            owe_again(connection, item, packet.tick);
        }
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
    for (tr_notice notice; tr_link_next_notice(connection->link, now_ns, &notice);) {
        tr_sent_packet packet = log->packets.items[log->first_packet++];
        (notice.delivered ? take_delivered : take_lost)(connection, log->items.items + log->first_item, packet);
        log->first_item += packet.item_count;
    }
    compact(log);
}

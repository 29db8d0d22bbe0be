/* What becomes of entries when their packets are acknowledged or lost. Nothing is resent: a loss only makes an entry
 * owed again, and it then carries whatever is current. */
#include "replication/authority/view.h"

enum {
    /* Each removal keeps a channel and a dead subject, so the wait for its ack must have an end. */
    REMOVAL_WAIT_MAX_S = 60,
    /* A repair carries current values, so withholding acks would be a way to watch what has left view. */
    UNSEEN_REPAIR_MAX_S = 10,
};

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
        entry->duty = TR_DUTY_IDLE | TR_DUTY_ASLEEP | (entry->duty & TR_DUTY_WAITED);
        entry->standing &= (uint8_t)~TR_STANDING_SENT;
        tr_vector_push(&view->removed, channel);
        return;
    }
    advance_baseline(entry, tick);
    if (entry->duty & TR_DUTY_FULL) entry->older_gap = 0;
    entry->duty &= (uint8_t)~TR_DUTY_FULL;
    entry->standing |= TR_STANDING_HELD;
}

static void take_delivered(tr_connection *connection, uint32_t first, uint32_t end, uint64_t tick) {
    tr_entry *entries = connection->view.entries.items;
    const tr_authority *authority = connection->authority;
    /* What has just been acknowledged is about to be sent again, most likely from this table. */
    const tr_move_record *moves = authority ? tr_moves_for(&authority->moves, authority->tick - tick, 1) : NULL;
    for (uint32_t channel = first; channel < end; channel++) {
        if (moves) tr_prefetch_line(&moves[entries[channel].net]);
        if (entries[channel].duty & TR_DUTY_UNSETTLED) {
            tr_entry_acknowledge(connection, channel, tick);
        } else {
            advance_baseline(&entries[channel], tick);
        }
    }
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

static void take_lost(tr_connection *connection, uint32_t first, uint32_t end, uint64_t tick) {
    const tr_view *view = &connection->view;
    for (uint32_t channel = first; channel < end; channel++) {
        /* A later record, still on its way, covers all that this one did. */
        if (view->entries.items[channel].sent_tick != tick || !is_news(view, channel, tick)) continue;
        owe_again(connection, channel, tick);
    }
}

static void take_item(tr_connection *connection, uint32_t item, uint64_t tick, bool delivered) {
    uint32_t first = item % TR_CHANNELS_MAX, end = first + (item >> TR_RUN_SHIFT) + 1;
    if (item & TR_PIECE_ITEM) {
        tr_streams_take_notice(connection->streams, item, tick, delivered);
    } else if (delivered) {
        take_delivered(connection, first, end, tick);
    } else {
        take_lost(connection, first, end, tick);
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
        for (uint32_t i = 0; i < packet.item_count; i++) {
            take_item(connection, log->items.items[log->first_item++], packet.tick, notice.delivered);
        }
    }
    compact(log);
}

/* What each step of a tick reads of a connection. */
#include "replication/authority/view.h"

/* A larger view is mostly of resting objects, whose ranks are not read. */
enum { RANKS_MAX = 4, ITEMS_MAX = 32 };

static void prefetch_view(const tr_connection *connection) {
    const tr_view *view = &connection->view;
    const tr_sent_log *log = &connection->log;
    tr_prefetch(view->active.items, view->active.count * sizeof *view->active.items);
    tr_prefetch(log->packets.items, log->packets.count * sizeof *log->packets.items);
    tr_prefetch(log->items.items, TR_MIN(log->items.count, ITEMS_MAX) * sizeof *log->items.items);
    tr_prefetch(view->ranks.items, TR_MIN(view->ranks.count, RANKS_MAX) * sizeof(tr_rank));
}

static void prefetch_rank(const tr_connection *connection, uint32_t index) {
    const tr_authority *authority = connection->authority;
    const tr_rank *rank = &connection->view.ranks.items[index];
    const tr_move_row *rows = authority->moves.rows.items;
    for (unsigned i = 0; rank->in_step && i < TR_RANK_SIZE; i++) tr_prefetch_line(&rows[rank->nets[i]]);
    for (uint64_t rest = connection->view.active.items[index] & ~rank->in_step; rest; rest &= rest - 1) {
        tr_prefetch(&connection->view.entries.items[tr_first_channel(index, rest)], sizeof(tr_entry));
        tr_prefetch_line(&authority->changed_ticks.items[rank->nets[__builtin_ctzll(rest)]]);
    }
}

static void prefetch_part(const tr_connection *connection, size_t start, size_t end) {
    tr_prefetch((const char *)connection + start, end - start);
}

static void prefetch_for_link(const tr_connection *connection, tr_link_work work, size_t end, unsigned depth) {
    if (depth == 0) prefetch_part(connection, 0, end);
    if (depth == 1) tr_link_prefetch(connection->link, work);
    if (depth == 2) tr_link_prefetch_queues(connection->link, work);
}

static void prefetch_for_survey(const tr_connection *connection, unsigned depth) {
    if (depth == 0) prefetch_part(connection, 0, offsetof(tr_connection, claims));
    if (depth != 1) return;
    tr_prefetch_line(connection->crossers.items);
    tr_fringe_prefetch(&connection->fringe);
    tr_fringe_prefetch(&connection->resting_fringe);
}

static void prefetch_for_write(const tr_connection *connection, unsigned depth) {
    prefetch_for_link(connection, TR_LINK_SENDING, offsetof(tr_connection, viewer), depth);
    if (depth == 1) prefetch_view(connection);
    if (depth != 2 || !connection->authority) return;
    for (uint32_t i = 0; i < TR_MIN(connection->view.ranks.count, RANKS_MAX); i++) prefetch_rank(connection, i);
}

void tr_connection_prefetch(const tr_connection *connection, tr_tick_step step, unsigned depth) {
    switch (step) {
    case TR_STEP_GET_STATE:
        if (depth == 0) prefetch_part(connection, 0, offsetof(tr_connection, replies));
        break;
    case TR_STEP_RECEIVE:
        prefetch_for_link(connection, TR_LINK_RECEIVING, offsetof(tr_connection, replies), depth);
        break;
    case TR_STEP_DISPATCH: prefetch_for_link(connection, TR_LINK_TAKING, offsetof(tr_connection, view), depth); break;
    case TR_STEP_SET_VIEWER:
        if (depth == 0) prefetch_part(connection, offsetof(tr_connection, viewer), offsetof(tr_connection, fringe));
        break;
    case TR_STEP_SURVEY: prefetch_for_survey(connection, depth); break;
    case TR_STEP_WRITE: prefetch_for_write(connection, depth); break;
    }
}

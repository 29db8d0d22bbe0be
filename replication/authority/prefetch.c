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

static void prefetch_itself(const tr_connection *connection, tr_tick_step step) {
    if (step == TR_STEP_SET_VIEWER) {
        tr_prefetch(&connection->viewer, offsetof(tr_connection, claims) - offsetof(tr_connection, viewer));
    } else {
        tr_prefetch(connection, step >= TR_STEP_SURVEY ? sizeof *connection : offsetof(tr_connection, view));
    }
}

void tr_connection_prefetch(const tr_connection *connection, tr_tick_step step, unsigned depth) {
    bool uses_link = step == TR_STEP_RECEIVE || step == TR_STEP_DISPATCH || step == TR_STEP_WRITE;
    if (depth == 0) prefetch_itself(connection, step);
    if (depth == 1 && step == TR_STEP_SURVEY) {
        tr_prefetch_line(connection->crossers.items);
        tr_fringe_prefetch(&connection->fringe);
        tr_fringe_prefetch(&connection->resting_fringe);
    }
    if (depth == 1 && uses_link) tr_link_prefetch(connection->link);
    if (depth == 2 && uses_link) tr_link_prefetch_queues(connection->link);
    if (depth == 1 && step == TR_STEP_WRITE) prefetch_view(connection);
    if (depth != 2 || step != TR_STEP_WRITE || !connection->authority) return;
    for (uint32_t i = 0; i < TR_MIN(connection->view.ranks.count, RANKS_MAX); i++) prefetch_rank(connection, i);
}

/* What each step of a tick reads of a connection. */
#include "replication/authority/view.h"

/* A larger view is mostly of resting objects, whose entries are not read. */
enum { ENTRIES_MAX = 256 };

static void prefetch_view(const tr_connection *connection) {
    const tr_view *view = &connection->view;
    const tr_sent_log *log = &connection->log;
    tr_prefetch(view->active.items, view->active.count * sizeof *view->active.items);
    tr_prefetch(log->packets.items, log->packets.count * sizeof *log->packets.items);
    tr_prefetch(log->items.items, TR_MIN(log->items.count, ENTRIES_MAX) * sizeof *log->items.items);
    if (view->entries.count <= ENTRIES_MAX) tr_prefetch(view->entries.items, view->entries.count * sizeof(tr_entry));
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
    if (depth == 1 && step == TR_STEP_SURVEY) tr_prefetch_line(connection->crossers.items);
    if (depth == 1 && uses_link) tr_link_prefetch(connection->link);
    if (depth == 2 && uses_link) tr_link_prefetch_queues(connection->link);
    if (depth == 2 && step == TR_STEP_WRITE) prefetch_view(connection);
}

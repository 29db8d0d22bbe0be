/* The channels that wait because a connection's budget is short, in the order of self-clocked fair queueing. A channel
 * that becomes owed gets a deadline of 1 / priority on a virtual clock. The earliest deadlines are sent, and the clock
 * then moves on to the last of them. So shares of the budget follow priorities, and the lowest still gets its turn.
 *
 * A channel that only waits costs one float a tick. Its priority is looked at again every few ticks, and at once if its
 * state changes; that can bring its deadline forward, and never puts it back.
 *
 * Invariant: a waiting channel is active and not batched. One that is not owed gets an infinite deadline. */
#pragma once

#include "replication/authority/connection_state.h"

typedef struct tr_queued {
    uint32_t key; /* rises with its deadline */
    uint32_t channel_id;
} tr_queued;

typedef TR_VECTOR(tr_queued) tr_queued_list;

/* Enqueues every channel that is owed. Gives how many wait. */
uint32_t tr_fair_queue_fill(tr_connection *connection, uint64_t tick);
/* Lists the waiting channels whose deadlines are within `horizon`, the earliest first. The two lists may
 * swap their memory. */
void tr_fair_queue_list(const tr_view *view, float horizon, tr_queued_list *list, tr_queued_list *scratch);
/* Takes a channel out of the queue, and gives its deadline. */
float tr_fair_queue_take(tr_view *view, uint32_t channel_id);
/* Moves the virtual clock on. Deadlines count from it, so that small ones keep their precision. */
void tr_fair_queue_advance(tr_view *view, float elapsed);

/* A world's timers, in a binary heap by due time. Zeroed is empty. */
#pragma once

#include <troupe/tick.h>

#include "base/block_pool.h"

typedef struct tr_timer {
    tr_object *object;
    const tr_function *function;
    tr_name ticket;             /* its argument, if it takes one: a graph has many waits and one function */
    uint64_t due_ns, period_ns; /* in game time; a period of 0 is once */
    uint64_t order;             /* of setting, to break ties */
    struct tr_timer *next;      /* of the same object */
    uint32_t index;             /* in the heap */
} tr_timer;

typedef struct tr_timers {
    TR_VECTOR(tr_timer *) heap;
    tr_block_pool spare;
    uint64_t order;
    uint64_t earliest_ns; /* past the present while timers run, so that one which sets itself waits a tick */
} tr_timers;

static inline bool tr_timer_is_of_graph(const tr_timer *timer) {
    return timer->ticket.id != 0;
}

/* A timer is known by its object, its function and its ticket. These check none of them. */
tr_timer *tr_timer_find(const void *object, const tr_function *function, tr_name ticket);
void tr_timer_start(const void *object, const tr_function *function, tr_name ticket, float delay_s, bool repeats);
void tr_timer_start_ns(const void *object, const tr_function *function, tr_name ticket, uint64_t delay_ns,
                       uint64_t period_ns);
void tr_timer_stop(const void *object, const tr_function *function, tr_name ticket);

void tr_timers_run(tr_timers *timers, uint64_t now_ns);
bool tr_timers_are_due(const tr_timers *timers, uint64_t now_ns);
void tr_timers_clear_all(tr_timers *timers, const void *object);
void tr_timers_free(tr_timers *timers);

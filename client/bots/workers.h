/* The processes of a run, as their coordinator sees them. */
#pragma once

#include <sys/types.h>

#include "client/bots/bots.h"
#include "client/bots/shared_stats.h"

enum { TR_WORKERS_MAX = 256 };

typedef struct tr_workers {
    tr_shared_stats *shared;
    pid_t pids[TR_WORKERS_MAX]; /* 0 once it has ended */
    tr_error failure;           /* of the first that did not start, or ended early */
} tr_workers;

void tr_workers_start(tr_workers *workers, const tr_bots_options *options, const tr_behaviour *behaviour);
/* False once `failure` is set. */
bool tr_workers_check(tr_workers *workers);
/* Waits until their bots have said goodbye. `last` is their counters from just before that. */
void tr_workers_stop(tr_workers *workers, tr_bot_counters *last);

void tr_workers_collect(const tr_workers *workers, tr_bot_counters *sum);
bool tr_workers_have_verified(const tr_workers *workers);

typedef struct tr_worker_clock {
    uint64_t wall_ns, cpu_ns;
} tr_worker_clock;

/* The highest share of a core that a worker has used since `clocks`, which it then moves on to now. */
double tr_workers_busiest(const tr_workers *workers, tr_worker_clock clocks[TR_WORKERS_MAX]);

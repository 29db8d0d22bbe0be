/* The processes of a run, as their conductor sees them. */
#pragma once

#include <sys/types.h>

#include "client/bots/shared_stats.h"
#include "client/bots/bots.h"

enum { TR_CREWS_MAX = 256 };

typedef struct tr_crews {
    tr_board *board;
    pid_t pids[TR_CREWS_MAX]; /* 0 once it has ended */
    tr_error failure;         /* of the first that did not start, or ended early */
} tr_crews;

void tr_crews_start(tr_crews *crews, const tr_bots_options *options, const tr_behaviour *behaviour);
/* False once `failure` is set. */
bool tr_crews_check(tr_crews *crews);
/* Waits until their bots have said goodbye. `last` is their tally from just before that. */
void tr_crews_stop(tr_crews *crews, tr_tally *last);

void tr_crews_tally(const tr_crews *crews, tr_tally *sum);
bool tr_crews_have_verified(const tr_crews *crews);

typedef struct tr_crew_clock {
    uint64_t wall_ns, cpu_ns;
} tr_crew_clock;

/* The highest share of a core that a crew has used since `clocks`, which it then moves on to now. */
double tr_crews_busiest(const tr_crews *crews, tr_crew_clock clocks[TR_CREWS_MAX]);

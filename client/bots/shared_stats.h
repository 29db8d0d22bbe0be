/* The memory that the coordinator and its workers share: the phase goes one way, and counters the other. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "client/bots/counters.h"

typedef enum tr_run_phase {
    TR_RUN_JOINING,
    TR_RUN_PLAYING,
    TR_RUN_HOLDING, /* no more churn or behaviour; the worlds are being paused */
    TR_RUN_VERIFYING,
    TR_RUN_LEAVING,
} tr_run_phase;

typedef struct tr_worker_stats {
    pthread_mutex_t lock;
    tr_bot_counters counters;
    atomic_bool verified;
} tr_worker_stats;

typedef struct tr_shared_stats {
    _Atomic tr_run_phase phase;
    uint32_t worker_count;
    tr_worker_stats workers[];
} tr_shared_stats;

/* Processes that are forked afterwards share it. */
tr_shared_stats *tr_shared_stats_create(uint32_t worker_count);
void tr_shared_stats_destroy(tr_shared_stats *shared);
void tr_shared_stats_post(tr_worker_stats *slot, const tr_bot_counters *counters);
/* Adds the slot's counters to `sum`. */
void tr_shared_stats_collect(tr_worker_stats *slot, tr_bot_counters *sum);

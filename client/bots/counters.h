/* What a worker of bots has seen since it started. It holds no pointers, so it can cross between processes. Counters
 * add up to a whole run's, and the difference of two covers the time between them. */
#pragma once

#include <troupe/status.h>

#include "client/bots/histogram.h"

typedef enum tr_counter {
    TR_COUNTER_WALL_NS, /* of each worker, so it adds up to that many times the time */
    TR_COUNTER_CPU_NS,
    TR_COUNTER_CLIENT_US,  /* time, times the bots that had a client */
    TR_COUNTER_REPLICA_US, /* time, times the replicas that they held */
    TR_COUNTER_UPDATES,
    TR_COUNTER_BYTES_RECEIVED,
    TR_COUNTER_BYTES_SENT,
    TR_COUNTER_PACKETS_RECEIVED,
    TR_COUNTER_PREDICTED_TICKS,
    TR_COUNTER_CORRECTIONS,
    TR_COUNTER_JOINS,
    TR_COUNTER_REJOINS,
    TR_COUNTER_CALLS,
    TR_COUNTER_CALLS_FAILED,
    TR_COUNTER_FAILURES, /* of behaviours */
    TR_COUNTER_VERIFIED_CLIENTS,
    TR_COUNTER_VERIFIED_ACTORS,
    TR_COUNTER_VERIFIED_VALUES,
    TR_COUNTER_MISMATCHES,
    TR_COUNTERS,
} tr_counter;

typedef enum tr_timing {
    TR_TIMING_JOIN,
    TR_TIMING_RTT,
    TR_TIMING_RPC,
    TR_TIMING_STALENESS,
    TR_TIMING_LAG, /* how late the worker got to a bot that was due */
    TR_TIMINGS,
} tr_timing;

typedef enum tr_bot_stage {
    TR_BOT_WAITING, /* for its turn in the ramp */
    TR_BOT_JOINING, /* for the first time */
    TR_BOT_PLAYING,
    TR_BOT_CHURNING, /* left on purpose, and is on its way back as a new player */
    TR_BOT_REJOINING,
    TR_BOT_FINISHED, /* its behaviour ended */
    TR_BOT_LOST,
    TR_BOT_STAGES,
} tr_bot_stage;

enum { TR_ERROR_SAMPLES_MAX = 20, TR_ERROR_SAMPLE_SIZE = 400 };

/* The first few distinct texts, and how often each came. */
typedef struct tr_error_samples {
    struct {
        uint64_t times;
        char text[TR_ERROR_SAMPLE_SIZE];
    } items[TR_ERROR_SAMPLES_MAX];
    uint32_t count;
    uint64_t others;
} tr_error_samples;

typedef struct tr_bot_counters {
    uint64_t counts[TR_COUNTERS];
    tr_histogram timings[TR_TIMINGS];
    uint32_t stages[TR_BOT_STAGES]; /* bots in each, now */
    tr_error_samples disconnects, failures, mismatches;
} tr_bot_counters;

void tr_error_samples_add(tr_error_samples *samples, const char *text, uint64_t times);
void tr_error_samples_merge(tr_error_samples *samples, const tr_error_samples *other);
void tr_bot_counters_add(tr_bot_counters *counters, const tr_bot_counters *other);
/* Takes out the earlier counters and timings; stages and samples stay. */
void tr_bot_counters_since(tr_bot_counters *counters, const tr_bot_counters *earlier);

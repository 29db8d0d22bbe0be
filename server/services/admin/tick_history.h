/* The recent past: the time of each tick, and a sample of each second. */
#pragma once

#include <jansson.h>

#include "server/host/host.h"

enum { TR_HISTORY_TICKS = 16384, TR_HISTORY_SECONDS = 300, TR_RTT_BUCKETS = 10 };

typedef struct tr_tick_history tr_tick_history;

/* The upper bound of each bucket but the last, which has none. */
extern const uint64_t tr_rtt_bucket_ns[TR_RTT_BUCKETS - 1];

/* Each client's round-trip time counts once a second. */
typedef struct tr_rtt_histogram {
    uint64_t buckets[TR_RTT_BUCKETS], total_ns;
} tr_rtt_histogram;

tr_tick_history *tr_tick_history_create(void);
void tr_tick_history_destroy(tr_tick_history *history);
/* Once in each tick. */
void tr_tick_history_note_tick(tr_tick_history *history, const tr_host *host);

const tr_rtt_histogram *tr_tick_history_round_trips(const tr_tick_history *history);
/* Adds "ticks_measured", "tick_ms", "loop_cpu_ms" and "phase_ms", for the remembered ticks after `since`. */
void tr_tick_history_summarize(const tr_tick_history *history, uint64_t since, json_t *into);

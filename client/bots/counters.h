/* What a crew of bots has seen since it started. It holds no pointers, so it can cross between processes. Tallies add
 * up to a whole run's, and the difference of two covers the time between them. */
#pragma once

#include <troupe/status.h>

#include "client/bots/histogram.h"

typedef enum tr_counter {
    TR_TALLY_WALL_NS, /* of each crew, so it adds up to that many times the time */
    TR_TALLY_CPU_NS,
    TR_TALLY_CLIENT_US,  /* time, times the bots that had a client */
    TR_TALLY_REPLICA_US, /* time, times the replicas that they held */
    TR_TALLY_UPDATES,
    TR_TALLY_BYTES_RECEIVED,
    TR_TALLY_BYTES_SENT,
    TR_TALLY_PACKETS_RECEIVED,
    TR_TALLY_PREDICTED_TICKS,
    TR_TALLY_CORRECTIONS,
    TR_TALLY_JOINS,
    TR_TALLY_REJOINS,
    TR_TALLY_CALLS,
    TR_TALLY_CALLS_FAILED,
    TR_TALLY_FAILURES, /* of behaviours */
    TR_TALLY_VERIFIED_CLIENTS,
    TR_TALLY_VERIFIED_ACTORS,
    TR_TALLY_VERIFIED_VALUES,
    TR_TALLY_MISMATCHES,
    TR_TALLY_COUNTERS,
} tr_counter;

typedef enum tr_timing {
    TR_TIMING_JOIN,
    TR_TIMING_RTT,
    TR_TIMING_RPC,
    TR_TIMING_STALENESS,
    TR_TIMING_LAG, /* how late the crew got to a bot that was due */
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

enum { TR_NOTES_MAX = 20, TR_NOTE_SIZE = 400 };

/* The first few distinct texts, and how often each came. */
typedef struct tr_notes {
    struct {
        uint64_t times;
        char text[TR_NOTE_SIZE];
    } items[TR_NOTES_MAX];
    uint32_t count;
    uint64_t others;
} tr_notes;

typedef struct tr_tally {
    uint64_t counters[TR_TALLY_COUNTERS];
    tr_histogram timings[TR_TIMINGS];
    uint32_t stages[TR_BOT_STAGES]; /* bots in each, now */
    tr_notes disconnects, failures, mismatches;
} tr_tally;

void tr_notes_add(tr_notes *notes, const char *text, uint64_t times);
void tr_notes_merge(tr_notes *notes, const tr_notes *other);
void tr_tally_add(tr_tally *tally, const tr_tally *other);
/* Takes out the earlier counters and timings; stages and notes stay. */
void tr_tally_since(tr_tally *tally, const tr_tally *earlier);

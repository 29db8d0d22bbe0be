/* How fast a link may send. The rate is judged once a round: it falls by a quarter after loss, and to three
 * quarters of what got through after queueing delay; otherwise it climbs by an eighth. A token bucket turns it into an
 * allowance. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

/* What the round trip has been like. Zeroed has no samples. */
typedef struct tr_round_trip {
    uint64_t smooth_ns, latest_ns, jitter_ns;
    uint64_t least_ns[2], least_since_ns; /* in this period and the one before, so that a longer route is learnt */
    uint64_t answer_ns, answer_spread_ns; /* from sending to ack, the time that the peer held it included */
} tr_round_trip;

void tr_round_trip_sample(tr_round_trip *trip, uint64_t now_ns, uint64_t sample_ns);
void tr_round_trip_answered(tr_round_trip *trip, uint64_t after_ns);
/* When an ack is overdue. */
uint64_t tr_round_trip_patience(const tr_round_trip *trip);

typedef struct tr_rate {
    uint32_t current, min, max; /* bytes a second */
    int64_t tokens;             /* bytes */
    uint64_t crumbs;            /* billionths of a byte */
    uint64_t filled_ns, tick_ns;
    bool started;

    uint64_t round_start_ns, round_least_ns, round_bytes;
    uint32_t round_delivered, round_lost;
    uint64_t ceiling;    /* bytes a second that got through when a queue last built up */
    uint64_t lowered_ns; /* packets sent before this say nothing about the present rate */
} tr_rate;

void tr_rate_set_bounds(tr_rate *rate, uint32_t min, uint32_t max);
void tr_rate_refill(tr_rate *rate, uint64_t now_ns);
void tr_rate_spend(tr_rate *rate, uint64_t bytes);
void tr_rate_note_fate(tr_rate *rate, uint64_t sent_ns, uint32_t size, bool delivered);
void tr_rate_note_delay(tr_rate *rate, uint64_t sent_ns, uint64_t round_trip_ns);
/* `waiting` says that some packet's fate is unknown. */
void tr_rate_judge(tr_rate *rate, const tr_round_trip *trip, uint64_t now_ns, bool waiting);

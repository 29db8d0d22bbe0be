/* How fast a link may send. The rate is updated once a round: it falls by a quarter after loss, and to three
 * quarters of what got through after queueing delay; otherwise it climbs by an eighth. A token bucket turns it into a
 * send budget. The rate has a floor, so that random loss cannot starve a player. On a path that is slower still, the
 * congestion window takes over. */
#pragma once

#include <stdbool.h>

#include "proto/link/rtt.h"

typedef struct tr_rate {
    uint32_t current, min, max; /* bytes a second */
    int64_t tokens;             /* bytes */
    uint64_t token_fraction;    /* billionths of a byte */
    uint64_t filled_ns, tick_ns;
    bool started;

    uint64_t round_start_ns, round_min_rtt_ns, round_bytes;
    uint32_t round_delivered, round_lost;
    uint64_t ceiling;    /* bytes a second that got through when a queue last built up */
    uint64_t lowered_ns; /* packets sent before this say nothing about the present rate */
} tr_rate;

void tr_rate_set_bounds(tr_rate *rate, uint32_t min, uint32_t max);
/* For a new route: back to the highest rate. */
void tr_rate_restart(tr_rate *rate, uint64_t now_ns);
void tr_rate_refill(tr_rate *rate, uint64_t now_ns);
void tr_rate_spend(tr_rate *rate, uint64_t bytes);
void tr_rate_on_delivery_status(tr_rate *rate, uint64_t sent_ns, uint32_t size, bool delivered);
void tr_rate_on_rtt_sample(tr_rate *rate, uint64_t sent_ns, uint64_t round_trip_ns);
/* `waiting` says that packets are in flight. */
void tr_rate_update(tr_rate *rate, const tr_rtt *rtt, uint64_t now_ns, bool waiting);

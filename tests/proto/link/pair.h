/* Two links joined by a seeded bad network, stepped one tick at a time. The pair checks every status
 * against what really arrived. */
#pragma once

#include "base/u64_map.h"
#include "proto/link/link.h"
#include "tests/support/network.h"

typedef struct end {
    tr_link *link;
    unsigned bodies_per_tick, body_size; /* tracked packets that it wants to send */
    route way_out;
    tr_u64_map accepted; /* its packets that the other end took in */
    uint64_t tracked, statuses, delivered, last_status;
    uint64_t header_bytes;
} end;

typedef struct pair {
    end a, b;
    tr_random random;
    uint64_t now_ns, tick_ns;
    weather weather;   /* both ways */
    double declined;   /* the share of arrivals that are parsed but not accepted */
    bool b_is_stalled; /* it neither reads nor writes, and what is sent to it waits */
} pair;

#define PAIR_OPTIONS                                   \
    ((tr_link_options){.rate_max = 100000,             \
                       .rate_min = 32000,              \
                       .send_message_max = 8 << 20,    \
                       .receive_message_max = 8 << 20, \
                       .send_queue_max = 9 << 20,      \
                       .packet_overhead = 19})

pair pair_open(tr_link_options options, uint64_t seed);
void pair_close(pair *both);
void pair_set_path(pair *both, tr_link_path path);
void pair_run(pair *both, unsigned ticks);

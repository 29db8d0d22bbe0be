/* One direction of a simulated network, under a fake clock. Its faults are drawn from a seed, or scripted. */
#pragma once

#include "base/memory.h"
#include "base/random.h"

enum { DATAGRAM_MAX = 1200 };

/* Zeroed is a perfect network. */
typedef struct weather {
    double loss, duplicates;      /* shares, from 0 to 1; a loss of 1 cuts the route */
    uint64_t delay_ns, jitter_ns; /* jitter adds up to that much, and so reorders */
    uint32_t bytes_per_s;         /* a bottleneck; 0 for none */
    uint64_t queue_ns;            /* how much it queues before it drops; 0 for half a second's worth */
    uint32_t overhead;            /* bytes that it charges for each datagram's headers */
    uint32_t mtu;                 /* larger datagrams vanish; 0 for no limit */
} weather;

typedef struct datagram {
    uint64_t arrives_ns;
    size_t size;
    uint8_t bytes[DATAGRAM_MAX];
} datagram;

/* Zeroed is ready. Any member above `flying` may be changed at any time. */
typedef struct route {
    weather weather;
    tr_random random;
    uint32_t drop_next;      /* this many of the next datagrams are lost */
    bool holding;            /* datagrams wait for route_release */
    uint64_t packets, bytes; /* offered, whether or not they arrived */

    TR_VECTOR(datagram *) flying; /* the last to arrive first */
    TR_VECTOR(datagram *) held;
    uint64_t bottleneck_free_ns;
} route;

void route_send(route *way, uint64_t now_ns, const uint8_t *bytes, size_t size);
/* Takes the next datagram that has arrived by `now_ns`. */
bool route_receive(route *way, uint64_t now_ns, datagram *arrived);
/* Stops holding. What was held arrives at `now_ns`. */
void route_release(route *way, uint64_t now_ns, bool reversed);
void route_free(route *way);

/* A limit on the bytes in flight, which bounds the queue that a link can build on a slow path, whatever its rate. */
#pragma once

#include "proto/link/link.h"

enum { TR_CWND_INITIAL = 8 * TR_PAYLOAD_MAX, TR_CWND_MIN = 2 * TR_PAYLOAD_MAX };

/*            the smallest window is full,              nothing is
 *            and acks are still late                   in flight
 *    OPEN  ------------------------------>  DRAINING  ----------->  MEASURING
 *      ^                                                                |
 *      +------------------- the next ack gives base_ns -----------------+
 */
typedef enum tr_cwnd_state { TR_CWND_OPEN, TR_CWND_DRAINING, TR_CWND_MEASURING } tr_cwnd_state;

typedef struct tr_cwnd {
    tr_cwnd_state state;
    uint32_t size;
    uint32_t sent, left; /* running totals of bytes, which wrap: sent, and known to have left the network */
    uint64_t base_ns;    /* the time from sending to ack when we have queued nothing; 0 until measured */
} tr_cwnd;

#define TR_CWND_INIT ((tr_cwnd){.size = TR_CWND_INITIAL})

/* What the window needs to remember of each packet. */
typedef struct tr_cwnd_mark {
    uint32_t sent, in_flight; /* both include the packet itself */
} tr_cwnd_mark;

tr_cwnd_mark tr_cwnd_on_sent(tr_cwnd *cwnd, uint32_t size);
/* That packet and all before it have arrived or are lost. */
void tr_cwnd_on_left(tr_cwnd *cwnd, tr_cwnd_mark mark);
/* The newest packet that an ack names took `ack_time_ns`. `rate` is the most that the link would send, in bytes a
 * second. */
void tr_cwnd_on_ack(tr_cwnd *cwnd, tr_cwnd_mark mark, uint64_t ack_time_ns, uint64_t tick_ns, uint32_t rate);
/* The longest time from sending to ack that is no sign of congestion. */
uint64_t tr_cwnd_target_ns(const tr_cwnd *cwnd, uint64_t tick_ns);
/* How many more bytes may be sent now. */
uint32_t tr_cwnd_room(const tr_cwnd *cwnd);

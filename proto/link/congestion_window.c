/* A delay-based window, in the family of TCP Vegas. Loss plays no part, so random loss does not shrink it.
 *
 * If F bytes were in flight when a packet was sent, and its ack took A, the path carries at least F / A (Little's
 * law), and exactly that if it is the bottleneck. So a window of F * target / A would bring A to the target. An early
 * ack raises the window to that, at most doubling F. A late one moves it a quarter of the way down, so that jitter
 * alone costs little.
 *
 * The target rests on the base time, which is the least A seen. A longer route looks like a queue that no window can
 * shorten. So when the smallest window is still too large, the link waits until nothing is in flight, and takes the
 * next A as the base, as BBR's ProbeRTT does. Our own queue is thus never mistaken for distance. */
#include "proto/link/congestion_window.h"

#include <assert.h>

#include "base/memory.h"

#define QUEUE_TOLERATED_NS (150 * TR_NS_PER_MS)
#define TARGET_MAX_NS (8 * TR_NS_PER_S) /* keeps the products below within 64 bits */

enum { WINDOW_MAX = 1 << 30 };

static uint32_t in_flight(const tr_cwnd *cwnd) {
    return cwnd->sent - cwnd->left;
}

tr_cwnd_mark tr_cwnd_on_sent(tr_cwnd *cwnd, uint32_t size) {
    cwnd->sent += size;
    return (tr_cwnd_mark){cwnd->sent, in_flight(cwnd)};
}

void tr_cwnd_on_left(tr_cwnd *cwnd, tr_cwnd_mark mark) {
    if (cwnd->sent - mark.sent < in_flight(cwnd)) cwnd->left = mark.sent;
    if (cwnd->state == TR_CWND_DRAINING && in_flight(cwnd) == 0) cwnd->state = TR_CWND_MEASURING;
}

/* Each end may read its socket only once a tick. */
uint64_t tr_cwnd_target_ns(const tr_cwnd *cwnd, uint64_t tick_ns) {
    return TR_MIN(cwnd->base_ns + cwnd->base_ns / 4 + 2 * tick_ns + QUEUE_TOLERATED_NS, TARGET_MAX_NS);
}

void tr_cwnd_on_ack(tr_cwnd *cwnd, tr_cwnd_mark mark, uint64_t ack_time_ns, uint64_t tick_ns, uint32_t rate) {
    ack_time_ns = TR_MAX(ack_time_ns, 1);
    if (cwnd->state == TR_CWND_MEASURING || cwnd->base_ns == 0 || ack_time_ns < cwnd->base_ns)
        cwnd->base_ns = ack_time_ns;
    if (cwnd->state == TR_CWND_MEASURING) cwnd->state = TR_CWND_OPEN;

    uint64_t target_ns = tr_cwnd_target_ns(cwnd, tick_ns), size = cwnd->size;
    uint64_t fitting = mark.in_flight * target_ns / ack_time_ns;
    if (ack_time_ns <= target_ns) {
        uint64_t useful = TR_MIN(rate * (target_ns / TR_NS_PER_MS) / 1000, WINDOW_MAX);
        size = TR_MAX(size, TR_MIN(TR_MIN(fitting, useful), UINT64_C(2) * mark.in_flight));
    } else if (fitting < size) {
        if (size == TR_CWND_MIN && in_flight(cwnd) >= size) cwnd->state = TR_CWND_DRAINING;
        size = TR_MAX(size - (size - fitting + 3) / 4, TR_CWND_MIN);
    }
    assert(size >= TR_CWND_MIN && size <= WINDOW_MAX);
    cwnd->size = (uint32_t)size;
}

uint32_t tr_cwnd_room(const tr_cwnd *cwnd) {
    return cwnd->state == TR_CWND_DRAINING ? 0 : cwnd->size - TR_MIN(cwnd->size, in_flight(cwnd));
}

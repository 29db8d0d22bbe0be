/* Round-trip time (RTT) estimates: exponentially weighted means, after RFC 9002, section 5, and a windowed minimum. */
#pragma once

#include "base/clock.h"

/* Zeroed has no samples. */
typedef struct tr_rtt {
    uint64_t smoothed_ns, latest_ns, jitter_ns; /* without the peer's ack delay */
    uint64_t min_ns[2], min_since_ns; /* in this period and the one before, so that a longer route is learnt */
    uint64_t ack_time_ns, ack_time_variance_ns; /* from sending a packet to its ack, the peer's ack delay included */
} tr_rtt;

void tr_rtt_sample(tr_rtt *rtt, uint64_t now_ns, uint64_t sample_ns);
void tr_rtt_sample_ack_time(tr_rtt *rtt, uint64_t after_ns);
uint64_t tr_rtt_min(const tr_rtt *rtt);
/* For a new route, which may be longer. */
void tr_rtt_forget_min(tr_rtt *rtt);
/* The probe timeout: how long after sending an ack is overdue. */
uint64_t tr_rtt_pto(const tr_rtt *rtt);

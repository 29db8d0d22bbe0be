#include "proto/link/rtt.h"

#include "base/memory.h"

#define MIN_PERIOD_NS (15 * TR_NS_PER_S)
#define UNKNOWN_MIN_NS (UINT64_MAX / 2)
#define PTO_FIRST_NS (250 * TR_NS_PER_MS)
#define PTO_MIN_NS (20 * TR_NS_PER_MS)

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static uint64_t blend(uint64_t average, uint64_t sample) {
    return (7 * average + sample) / 8;
}

void tr_rtt_sample(tr_rtt *rtt, uint64_t now_ns, uint64_t sample_ns) {
    sample_ns = TR_MAX(sample_ns, 1); /* zero stands for unmeasured */
    if (rtt->smoothed_ns == 0) {
        rtt->smoothed_ns = rtt->latest_ns = rtt->min_ns[0] = rtt->min_ns[1] = sample_ns;
        rtt->min_since_ns = now_ns;
    }
    if (tr_elapsed(rtt->min_since_ns, now_ns) >= MIN_PERIOD_NS) {
        rtt->min_ns[1] = rtt->min_ns[0];
        rtt->min_ns[0] = sample_ns;
        rtt->min_since_ns = now_ns;
    }
    rtt->min_ns[0] = TR_MIN(rtt->min_ns[0], sample_ns);
    rtt->jitter_ns = blend(rtt->jitter_ns, distance(rtt->latest_ns, sample_ns));
    rtt->smoothed_ns = blend(rtt->smoothed_ns, sample_ns);
    rtt->latest_ns = sample_ns;
}

void tr_rtt_sample_ack_time(tr_rtt *rtt, uint64_t after_ns) {
    after_ns = TR_MAX(after_ns, 1);
    if (rtt->ack_time_ns == 0) {
        rtt->ack_time_ns = after_ns;
        rtt->ack_time_variance_ns = after_ns / 4;
    }
    rtt->ack_time_variance_ns = blend(rtt->ack_time_variance_ns, distance(rtt->ack_time_ns, after_ns));
    rtt->ack_time_ns = blend(rtt->ack_time_ns, after_ns);
}

uint64_t tr_rtt_min(const tr_rtt *rtt) {
    return TR_MIN(rtt->min_ns[0], rtt->min_ns[1]);
}

void tr_rtt_forget_min(tr_rtt *rtt) {
    rtt->min_ns[0] = rtt->min_ns[1] = UNKNOWN_MIN_NS;
}

uint64_t tr_rtt_pto(const tr_rtt *rtt) {
    if (rtt->ack_time_ns == 0) return PTO_FIRST_NS;
    return rtt->ack_time_ns + TR_MAX(4 * rtt->ack_time_variance_ns, PTO_MIN_NS);
}

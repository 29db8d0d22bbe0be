#include "proto/link/rate.h"

#include "base/memory.h"
#include "proto/link/link.h"

#define ROUND_MIN_NS (250 * TR_NS_PER_MS)
#define QUEUE_TOLERATED_NS (30 * TR_NS_PER_MS)
#define TICK_GUESS_NS (TR_NS_PER_S / 30)

enum { LOSS_TOLERATED_PERCENT = 5, BURST_TICKS = 2 };

void tr_rate_set_bounds(tr_rate *rate, uint32_t min, uint32_t max) {
    bool unhindered = rate->current == rate->max;
    rate->max = max;
    rate->min = TR_MIN(min, max);
    rate->current = unhindered ? max : TR_CLAMP(rate->current, rate->min, max);
}

void tr_rate_restart(tr_rate *rate, uint64_t now_ns) {
    rate->current = rate->max;
    rate->lowered_ns = now_ns;
    rate->ceiling = rate->round_min_rtt_ns = rate->round_delivered = rate->round_lost = 0;
}

static int64_t bytes_in(const tr_rate *rate, uint64_t span_ns) {
    return (int64_t)(rate->current * span_ns / TR_NS_PER_S);
}

/* The length of a tick is learnt from how often the budget is asked for. */
void tr_rate_refill(tr_rate *rate, uint64_t now_ns) {
    if (!rate->started) {
        rate->started = true;
        rate->filled_ns = rate->round_start_ns = now_ns;
        rate->tokens += bytes_in(rate, TICK_GUESS_NS) + 1;
    }
    uint64_t span_ns = TR_MIN(tr_elapsed(rate->filled_ns, now_ns), BURST_TICKS * TR_NS_PER_S);
    if (span_ns == 0) return;
    rate->filled_ns = now_ns;
    rate->tick_ns =
        rate->tick_ns ? (7 * rate->tick_ns + TR_MIN(span_ns, TR_NS_PER_S)) / 8 : TR_MIN(span_ns, TR_NS_PER_S);

    uint64_t earned = rate->current * span_ns + rate->token_fraction;
    rate->token_fraction = earned % TR_NS_PER_S;
    int64_t burst = bytes_in(rate, BURST_TICKS * rate->tick_ns);
    rate->tokens = TR_MIN(rate->tokens + (int64_t)(earned / TR_NS_PER_S), TR_MAX(burst, TR_PAYLOAD_MAX));
}

/* Acks go whatever the budget says, so the debt needs a floor. */
void tr_rate_spend(tr_rate *rate, uint64_t bytes) {
    rate->tokens = TR_MAX(rate->tokens - (int64_t)bytes, -(int64_t)rate->current - 2 * TR_PAYLOAD_MAX);
}

void tr_rate_on_delivery_status(tr_rate *rate, uint64_t sent_ns, uint32_t size, bool delivered) {
    if (delivered) rate->round_bytes += size;
    if (sent_ns < rate->lowered_ns) return;
    rate->round_delivered += delivered;
    rate->round_lost += !delivered;
}

void tr_rate_on_rtt_sample(tr_rate *rate, uint64_t sent_ns, uint64_t round_trip_ns) {
    if (sent_ns < rate->lowered_ns) return;
    if (rate->round_min_rtt_ns == 0 || round_trip_ns < rate->round_min_rtt_ns) rate->round_min_rtt_ns = round_trip_ns;
}

static bool round_was_lossy(const tr_rate *rate) {
    uint64_t lost = rate->round_lost, decided = lost + rate->round_delivered;
    return lost >= 2 && 100 * lost > LOSS_TOLERATED_PERCENT * decided;
}

/* Each end may read its socket only once a tick, which adds up to two ticks that are no sign of a queue. */
static bool round_was_slow(const tr_rate *rate, const tr_rtt *rtt) {
    uint64_t slack_ns = 2 * rate->tick_ns + 2 * rtt->jitter_ns + QUEUE_TOLERATED_NS;
    return rate->round_min_rtt_ns > tr_rtt_min(rtt) + slack_ns;
}

/* A queue shows only some rounds after the rate has passed what the path carries, so that stretch is taken slowly. */
static bool is_near_ceiling(const tr_rate *rate) {
    return rate->current >= rate->ceiling - rate->ceiling / 8 && rate->current <= rate->ceiling + rate->ceiling / 4;
}

void tr_rate_update(tr_rate *rate, const tr_rtt *rtt, uint64_t now_ns, bool waiting) {
    uint64_t round_ns = tr_elapsed(rate->round_start_ns, now_ns);
    if (round_ns < TR_MAX(rtt->ack_time_ns, ROUND_MIN_NS)) return;

    uint64_t next = rate->current, through = rate->round_bytes * TR_NS_PER_S / round_ns;
    bool slow = round_was_slow(rate, rtt);
    if (slow || round_was_lossy(rate)) {
        if (slow) rate->ceiling = through;
        if (slow) next = TR_MIN(next, through);
        next -= next / 4;
        rate->lowered_ns = now_ns;
    } else if (rate->round_delivered > 0 || !waiting) {
        next += next / (is_near_ceiling(rate) ? 32 : 8) + 1;
    }
    rate->current = (uint32_t)TR_CLAMP(next, rate->min, rate->max);
    rate->round_start_ns = now_ns;
    rate->round_min_rtt_ns = rate->round_bytes = rate->round_delivered = rate->round_lost = 0;
}

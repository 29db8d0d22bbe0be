#include "client/bots/histogram.h"

#include <math.h>

#include "base/memory.h"

enum { STEPS = 1 << TR_HISTOGRAM_STEP_BITS };

void tr_histogram_record(tr_histogram *histogram, uint64_t duration_ns) {
    uint32_t us = (uint32_t)TR_MIN(duration_ns / 1000, UINT32_MAX);
    unsigned shift = 31 - TR_HISTOGRAM_STEP_BITS - (unsigned)__builtin_clz(us | STEPS);
    histogram->buckets[shift * STEPS + (us >> shift)]++;
    histogram->count++;
    histogram->sum_us += us;
}

void tr_histogram_merge(tr_histogram *histogram, const tr_histogram *other, int sign) {
    histogram->count += other->count * (uint64_t)sign;
    histogram->sum_us += other->sum_us * (uint64_t)sign;
    for (int i = 0; i < TR_HISTOGRAM_BUCKETS; i++) histogram->buckets[i] += other->buckets[i] * (uint64_t)sign;
}

static double middle_us(int bucket) {
    int shift = TR_MAX(bucket / STEPS - 1, 0);
    return ldexp(bucket - shift * STEPS + (shift ? 0.5 : 0), shift);
}

double tr_histogram_percentile_ms(const tr_histogram *histogram, double percent) {
    double wanted = (double)histogram->count * percent / 100;
    uint64_t seen = 0;
    for (int i = 0; i < TR_HISTOGRAM_BUCKETS; i++) {
        seen += histogram->buckets[i];
        if (seen > 0 && (double)seen >= wanted) return middle_us(i) / 1000;
    }
    return 0;
}

double tr_histogram_mean_ms(const tr_histogram *histogram) {
    return histogram->count ? (double)histogram->sum_us / (double)histogram->count / 1000 : 0;
}

/* Counts durations in buckets about 3% wide, from a microsecond to over an hour. Zeroed is empty. */
#pragma once

#include <stdint.h>

enum { TR_HISTOGRAM_STEP_BITS = 5, TR_HISTOGRAM_BUCKETS = 28 << TR_HISTOGRAM_STEP_BITS };

typedef struct tr_histogram {
    uint64_t count, sum_us;
    uint64_t buckets[TR_HISTOGRAM_BUCKETS];
} tr_histogram;

void tr_histogram_record(tr_histogram *histogram, uint64_t duration_ns);
/* `sign` is 1 to add the other's samples, or -1 to take them out. */
void tr_histogram_merge(tr_histogram *histogram, const tr_histogram *other, int sign);
/* The middle of the bucket in which that share of the samples is reached. 0 if there are none. */
double tr_histogram_percentile_ms(const tr_histogram *histogram, double percent);
double tr_histogram_mean_ms(const tr_histogram *histogram);

/* Prometheus's text format. Label values are not escaped: they are names that were checked, never a player's text. */
#pragma once

#include <troupe/value.h>

typedef struct tr_prometheus {
    tr_string *text;
    const char *name; /* of the family being written */
} tr_prometheus;

/* Starts a family. A name that ends in _total is a counter's, and any other a gauge's. */
void tr_expose_family(tr_prometheus *out, const char *name, const char *help);
/* One sample of that family. The format gives what goes between the braces. */
void tr_expose_sample(tr_prometheus *out, double value, const char *labels, ...) TR_PRINTF(3, 4);
/* A family of one sample, without labels. */
void tr_expose(tr_prometheus *out, const char *name, double value, const char *help);

typedef struct tr_durations {
    const uint64_t *bounds_ns; /* one fewer than the buckets */
    const uint64_t *buckets;   /* each observation is in one */
    uint32_t bucket_count;
    uint64_t total_ns;
} tr_durations;

void tr_expose_histogram(tr_prometheus *out, const char *name, tr_durations durations, const char *help);

#include "server/services/admin/prometheus.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void begin(tr_prometheus *out, const char *name, const char *type, const char *help) {
    out->name = name;
    tr_string_appendf(out->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void tr_expose_family(tr_prometheus *out, const char *name, const char *help) {
    const char *last_word = strrchr(name, '_');
    begin(out, name, last_word && strcmp(last_word, "_total") == 0 ? "counter" : "gauge", help);
}

void tr_expose_sample(tr_prometheus *out, double value, const char *labels, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, labels);
    vsnprintf(text, sizeof text, labels, arguments);
    va_end(arguments);
    tr_string_appendf(out->text, "%s{%s} %.15g\n", out->name, text, value);
}

void tr_expose(tr_prometheus *out, const char *name, double value, const char *help) {
    tr_expose_family(out, name, help);
    tr_string_appendf(out->text, "%s %.15g\n", name, value);
}

void tr_expose_histogram(tr_prometheus *out, const char *name, tr_durations durations, const char *help) {
    begin(out, name, "histogram", help);
    uint64_t count = 0;
    for (uint32_t i = 0; i < durations.bucket_count; i++) {
        char bound[32] = "+Inf";
        if (i + 1 < durations.bucket_count) snprintf(bound, sizeof bound, "%g", (double)durations.bounds_ns[i] / 1e9);
        count += durations.buckets[i];
        tr_string_appendf(out->text, "%s_bucket{le=\"%s\"} %" PRIu64 "\n", name, bound, count);
    }
    tr_string_appendf(out->text, "%s_sum %.15g\n%s_count %" PRIu64 "\n", name, (double)durations.total_ns / 1e9, name,
                      count);
}

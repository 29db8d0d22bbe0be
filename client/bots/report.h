/* The outcome of a run. It is made once, as JSON; the text, the page and --require all read that. */
#pragma once

#include <jansson.h>

#include "client/bots/bots.h"

typedef struct tr_run_results {
    tr_bot_counters window; /* the measured time */
    tr_bot_counters whole;  /* from the start to the end of verification */
    double busiest_cpu_share;
    json_t *server_tick_ms; /* or NULL */
    bool verified;
} tr_run_results;

/* These return new references. */
json_t *tr_report_rates(const tr_bot_counters *counters, uint32_t worker_count);
json_t *tr_report_make(const tr_bots_options *options, const tr_run_results *results);

/* The number at a dotted path, such as "rpc_ms.p99". 0 if there is none. */
double tr_report_number(const json_t *report, const char *path);
/* Whether a requirement such as "rpc_ms.p99<100" is well formed and names a figure of the report. */
tr_status tr_requirement_check(const char *requirement, tr_error *error);
/* Appends a sentence to `problems`, a JSON array, unless the report meets it. */
void tr_requirement_apply(const char *requirement, json_t *report, json_t *problems);

/* A timing's key in the report, and its name for people. */
typedef struct tr_timing_name {
    const char *key, *title;
} tr_timing_name;

enum { TR_REPORT_TIMINGS = TR_TIMINGS + 1 }; /* the server's tick comes last */
extern const tr_timing_name tr_timing_names[TR_REPORT_TIMINGS];

#define TR_BOTTLENECK_NOTICE                                                                                      \
    "The bots were the bottleneck, so these figures understate the server. Give them more --processes, or other " \
    "cores."

void tr_report_print(json_t *report, FILE *out);
/* `timeline` is an array of what tr_report_rates makes, each with its time in "t". */
tr_status tr_report_write_html(json_t *report, const json_t *timeline, const char *path, tr_error *error);

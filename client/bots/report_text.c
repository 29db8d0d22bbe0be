/* The report, for a terminal. */
#include <string.h>

#include "client/bots/report.h"

static void print_traffic(const json_t *report, FILE *out) {
    fprintf(out, "%.0f of %.0f bots connected; measured for %.1f s\n\n", tr_report_number(report, "connected"),
            tr_report_number(report, "clients"), tr_report_number(report, "seconds"));
    fprintf(out, "updates      %.0f a second, %.2f bytes each; %.1f replicas in view\n",
            tr_report_number(report, "updates_per_s"), tr_report_number(report, "bytes_per_update"),
            tr_report_number(report, "in_view"));
    fprintf(out, "each bot     %.2f kB/s in, %.2f kB/s out, %.1f packets a second in\n",
            tr_report_number(report, "bytes_per_client_s") / 1000,
            tr_report_number(report, "sent_bytes_per_client_s") / 1000,
            tr_report_number(report, "packets_per_client_s"));
    if (tr_report_number(report, "predicted_ticks_per_client_s") > 0) {
        fprintf(out, "prediction   %.1f steps and %.3f corrections over 2 cm, each second for each bot\n",
                tr_report_number(report, "predicted_ticks_per_client_s"),
                tr_report_number(report, "corrections_per_client_s"));
    }
    fprintf(out, "in all       %.0f joins, %.0f rejoins, %.0f calls (%.0f failed)\n", tr_report_number(report, "joins"),
            tr_report_number(report, "rejoins"), tr_report_number(report, "calls"),
            tr_report_number(report, "calls_failed"));
    fprintf(out, "bots' CPU    %.0f%% of a core, in the busiest process\n",
            tr_report_number(report, "bot_cpu_percent"));
}

static void print_timings(const json_t *report, FILE *out) {
    static const char *const columns[] = {"p50", "p90", "p99", "max"};
    fprintf(out, "\n%-12s %9s %9s %9s %9s\n", "ms", columns[0], columns[1], columns[2], columns[3]);
    for (int i = 0; i < TR_REPORT_TIMINGS; i++) {
        const json_t *timing = json_object_get(report, tr_timing_names[i].key);
        if (!json_is_number(json_object_get(timing, "max"))) continue;
        fprintf(out, "%-12s", tr_timing_names[i].title);
        for (size_t column = 0; column < sizeof columns / sizeof *columns; column++) {
            const json_t *ms = json_object_get(timing, columns[column]);
            ms ? fprintf(out, " %9.1f", json_number_value(ms)) : fprintf(out, " %9s", "-");
        }
        fputc('\n', out);
    }
}

static void print_notes(const char *title, json_t *samples, FILE *out) {
    const char *text;
    json_t *times;
    if (json_object_size(samples)) fprintf(out, "\n%s:\n", title);
    json_object_foreach(samples, text, times) tr_console_print(out, "%7.0f  %s", json_number_value(times), text);
}

void tr_report_print(json_t *report, FILE *out) {
    print_traffic(report, out);
    print_timings(report, out);
    print_notes("Disconnects", json_object_get(report, "disconnects"), out);
    print_notes("Failures", json_object_get(report, "failures"), out);

    json_t *verify = json_object_get(report, "verify");
    if (verify) {
        fprintf(out, "\nVerified %.0f values of %.0f replicas on %.0f clients: %.0f mismatches\n",
                tr_report_number(verify, "values"), tr_report_number(verify, "checked"),
                tr_report_number(verify, "clients"), tr_report_number(verify, "mismatches"));
        print_notes("Mismatches", json_object_get(verify, "details"), out);
    }
    if (json_is_true(json_object_get(report, "bots_were_bottleneck"))) fprintf(out, "\n%s\n", TR_BOTTLENECK_NOTICE);
    fflush(out);
}

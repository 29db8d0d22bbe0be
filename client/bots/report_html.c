/* The report as one page, with its charts drawn in SVG. It has no script, and loads nothing. */
#include <errno.h>

#include "base/memory.h"
#include "client/bots/report.h"

enum { LEFT = 56, TOP = 10, PLOT_WIDTH = 390, PLOT_HEIGHT = 130 };

static const char page_start[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Troupe load test</title>\n<style>\n"
    ":root { color-scheme: light dark }\n"
    "body { font: 15px system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }\n"
    "pre { white-space: pre-wrap; overflow-wrap: anywhere }\n"
    ".passed { color: #2a9d4a } .failed { color: #d33 }\n"
    "main { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem }\n"
    "figure { margin: 0 } figcaption { font-weight: 600 } text { font-size: 13px; fill: currentColor }\n"
    "line { stroke: #8885 } polyline { fill: none; stroke: #37d; stroke-width: 2 }\n"
    "</style>\n";

static const struct chart {
    const char *path, *title;
} charts[] = {
    {"playing", "Bots playing"},
    {"updates_per_s", "Updates a second"},
    {"bytes_per_client_s", "Bytes a second, each bot"},
    {"in_view", "Replicas in view"},
    {"rtt_ms.p99", "Round trip, p99, ms"},
    {"staleness_ms.p99", "Staleness, p99, ms"},
    {"rpc_ms.p99", "RPC reply, p99, ms"},
    {"server_tick_ms.p99", "Server tick, p99 of 10 s, ms"},
    {"bot_lag_ms.p99", "Bots' lag, p99, ms"},
};

static void write_text(FILE *page, const char *text) {
    for (; *text; text++) strchr("&<>\"'", *text) ? fprintf(page, "&#%d;", *text) : fputc(*text, page);
}

static double highest(const json_t *timeline, const char *path) {
    double top = 0;
    for (size_t i = 0; i < json_array_size(timeline); i++)
        top = fmax(top, tr_report_number(json_array_get(timeline, i), path));
    return top;
}

/* The next of 1, 2, 5, 10 and so on. */
static double round_up(double number) {
    double power = pow(10, floor(log10(number))), digit = number / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void write_axes(FILE *page, double top, double end_s) {
    for (int step = 0; step <= 2; step++) {
        int y = TOP + PLOT_HEIGHT - step * PLOT_HEIGHT / 2;
        double unit = top >= 1e6 ? 1e6 : top >= 1e4 ? 1e3 : 1;
        const char *suffix = step == 0 || unit == 1 ? "" : unit == 1e3 ? "k" : "M";
        fprintf(page, "<line x1=%d x2=%d y1=%d y2=%d /><text x=%d y=%d text-anchor=end>%g%s</text>\n", LEFT,
                LEFT + PLOT_WIDTH, y, y, LEFT - 6, y + 4, top * step / 2 / unit, suffix);
        fprintf(page, "<text x=%d y=%d text-anchor=middle>%.3g s</text>\n", LEFT + step * PLOT_WIDTH / 2,
                TOP + PLOT_HEIGHT + 20, end_s * step / 2);
    }
}

static void write_chart(FILE *page, const json_t *timeline, const struct chart *chart) {
    double peak = highest(timeline, chart->path), end_s = highest(timeline, "t");
    if (peak <= 0 || end_s <= 0) return;

    double top = round_up(peak);
    fprintf(page, "<figure><figcaption>%s</figcaption><svg viewBox='0 0 470 170' role=img>\n", chart->title);
    write_axes(page, top, end_s);
    fputs("<polyline points='", page);
    for (size_t i = 0; i < json_array_size(timeline); i++) {
        const json_t *point = json_array_get(timeline, i);
        fprintf(page, "%.1f,%.1f ", LEFT + PLOT_WIDTH * tr_report_number(point, "t") / end_s,
                TOP + PLOT_HEIGHT * (1 - tr_report_number(point, chart->path) / top));
    }
    fputs("' /></svg></figure>\n", page);
}

static void write_verdict(FILE *page, const json_t *report) {
    const json_t *problems = json_object_get(report, "problems");
    const char *verdict = json_array_size(problems) ? "failed" : "passed";
    fprintf(page, "<h1>Load test <span class=%s>%s</span></h1>\n", verdict, verdict);
    for (size_t i = 0; i < json_array_size(problems); i++) {
        fputs("<p class=failed>", page);
        write_text(page, json_string_value(json_array_get(problems, i)));
        fputs("</p>\n", page);
    }
}

static void write_summary(FILE *page, json_t *report) {
    char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory) abort();
    tr_report_print(report, memory);
    fclose(memory);

    fputs("<pre>", page);
    write_text(page, text);
    fputs("</pre>\n", page);
    free(text);
}

tr_status tr_report_write_html(json_t *report, const json_t *timeline, const char *path, tr_error *error) {
    FILE *page = fopen(path, "we");
    if (!page) return tr_fail(error, TR_ERR_IO, "cannot write %s: %s", path, strerror(errno));

    fputs(page_start, page);
    write_verdict(page, report);
    write_summary(page, report);
    fputs("<main>\n", page);
    for (size_t i = 0; i < TR_COUNT(charts); i++) write_chart(page, timeline, &charts[i]);
    fputs("</main>\n", page);

    bool failed = ferror(page);
    if (fclose(page) != 0 || failed) return tr_fail(error, TR_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    return TR_OK;
}

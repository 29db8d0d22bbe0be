#include "client/bots/report.h"

/* Past either, the bots were too busy to be a fair load. */
#define BUSY_CPU_SHARE 0.9
#define LATE_MS 30

const tr_timing_name tr_timing_names[TR_REPORT_TIMINGS] = {
    [TR_TIMING_JOIN] = {"join_ms", "join"},        [TR_TIMING_RTT] = {"rtt_ms", "round trip"},
    [TR_TIMING_RPC] = {"rpc_ms", "RPC reply"},     [TR_TIMING_STALENESS] = {"staleness_ms", "staleness"},
    [TR_TIMING_LAG] = {"bot_lag_ms", "bots' lag"}, [TR_TIMINGS] = {"server_tick_ms", "server tick"},
};

static json_t *rounded(double number) {
    return json_real(round(number * 1000) / 1000);
}

static json_t *ratio(uint64_t amount, double per) {
    return rounded(per > 0 ? (double)amount / per : 0);
}

static void put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

/* With no samples the figures are null, so that no requirement on them can pass. */
static json_t *timing_to_json(const tr_histogram *histogram) {
    static const struct {
        const char *key;
        double percent;
    } marks[] = {{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"max", 100}};

    json_t *timing = json_object();
    put_count(timing, "count", histogram->count);
    json_object_set_new(timing, "mean", histogram->count ? rounded(tr_histogram_mean_ms(histogram)) : json_null());
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        double ms = tr_histogram_percentile_ms(histogram, marks[i].percent);
        json_object_set_new(timing, marks[i].key, histogram->count ? rounded(ms) : json_null());
    }
    return timing;
}

static json_t *notes_to_json(const tr_error_samples *samples) {
    json_t *object = json_object();
    for (uint32_t i = 0; i < samples->count; i++) put_count(object, samples->items[i].text, samples->items[i].times);
    if (samples->others) put_count(object, "others", samples->others);
    return object;
}

json_t *tr_report_rates(const tr_bot_counters *counters, uint32_t worker_count) {
    const uint64_t *counts = counters->counts;
    double seconds = (double)counts[TR_COUNTER_WALL_NS] / 1e9 / worker_count;
    double client_s = (double)counts[TR_COUNTER_CLIENT_US] / 1e6;

    json_t *rates = json_object();
    put_count(rates, "playing", counters->stages[TR_BOT_PLAYING]);
    json_object_set_new(rates, "seconds", rounded(seconds));
    json_object_set_new(rates, "updates_per_s", ratio(counts[TR_COUNTER_UPDATES], seconds));
    json_object_set_new(rates, "bytes_per_client_s", ratio(counts[TR_COUNTER_BYTES_RECEIVED], client_s));
    json_object_set_new(rates, "bytes_per_update",
                        ratio(counts[TR_COUNTER_BYTES_RECEIVED], (double)counts[TR_COUNTER_UPDATES]));
    json_object_set_new(rates, "sent_bytes_per_client_s", ratio(counts[TR_COUNTER_BYTES_SENT], client_s));
    json_object_set_new(rates, "packets_per_client_s", ratio(counts[TR_COUNTER_PACKETS_RECEIVED], client_s));
    json_object_set_new(rates, "in_view", ratio(counts[TR_COUNTER_REPLICA_US], client_s * 1e6));
    /* Null if nothing was predicted, so that no requirement on it can pass. */
    uint64_t predicted = counts[TR_COUNTER_PREDICTED_TICKS];
    json_object_set_new(rates, "predicted_ticks_per_client_s", ratio(predicted, client_s));
    json_object_set_new(rates, "corrections_per_client_s",
                        predicted ? ratio(counts[TR_COUNTER_CORRECTIONS], client_s) : json_null());
    for (int i = 0; i < TR_TIMINGS; i++)
        json_object_set_new(rates, tr_timing_names[i].key, timing_to_json(&counters->timings[i]));
    return rates;
}

static json_t *verification_to_json(const tr_bot_counters *whole) {
    json_t *verify = json_object();
    put_count(verify, "checked", whole->counts[TR_COUNTER_VERIFIED_ACTORS]);
    put_count(verify, "mismatches", whole->counts[TR_COUNTER_MISMATCHES]);
    put_count(verify, "clients", whole->counts[TR_COUNTER_VERIFIED_CLIENTS]);
    put_count(verify, "values", whole->counts[TR_COUNTER_VERIFIED_VALUES]);
    json_object_set_new(verify, "details", notes_to_json(&whole->mismatches));
    return verify;
}

static void put_totals(json_t *report, const tr_bot_counters *whole) {
    json_object_set_new(report, "join_ms", timing_to_json(&whole->timings[TR_TIMING_JOIN]));
    put_count(report, "joins", whole->counts[TR_COUNTER_JOINS]);
    put_count(report, "rejoins", whole->counts[TR_COUNTER_REJOINS]);
    put_count(report, "calls", whole->counts[TR_COUNTER_CALLS]);
    put_count(report, "calls_failed", whole->counts[TR_COUNTER_CALLS_FAILED]);
    json_object_set_new(report, "disconnects", notes_to_json(&whole->disconnects));
    json_object_set_new(report, "failures", notes_to_json(&whole->failures));
}

static void put_load(json_t *report, const tr_run_results *results) {
    bool strained = results->busiest_cpu_share > BUSY_CPU_SHARE || tr_report_number(report, "bot_lag_ms.p90") > LATE_MS;
    json_t *unknown = json_pack("{sn sn sn}", "p50", "p99", "max");
    json_object_set(report, "server_tick_ms", results->server_tick_ms ? results->server_tick_ms : unknown);
    json_object_set_new(report, "bot_cpu_percent", rounded(results->busiest_cpu_share * 100));
    json_object_set_new(report, "bots_were_bottleneck", json_boolean(strained));
    json_decref(unknown);
}

static json_t *find_problems(json_t *report, const tr_bots_options *options, const tr_run_results *results) {
    const uint64_t *counts = results->whole.counts;
    json_t *problems = json_array();
    double absent = (double)options->count - tr_report_number(report, "connected");
    if (absent > 0) {
        json_array_append_new(
            problems, json_sprintf("%.0f of %.0f bots were not connected at the end", absent, (double)options->count));
    }
    if (counts[TR_COUNTER_FAILURES]) {
        json_array_append_new(problems, json_sprintf("failures: %.0f", (double)counts[TR_COUNTER_FAILURES]));
    }
    if (counts[TR_COUNTER_MISMATCHES]) {
        json_array_append_new(problems, json_sprintf("mismatches: %.0f", (double)counts[TR_COUNTER_MISMATCHES]));
    }
    if (options->verify && (!results->verified || !counts[TR_COUNTER_VERIFIED_CLIENTS])) {
        json_array_append_new(problems, json_string("verification did not finish"));
    }
    for (uint32_t i = 0; i < options->requirements.count; i++)
        tr_requirement_apply(options->requirements.items[i], report, problems);
    return problems;
}

json_t *tr_report_make(const tr_bots_options *options, const tr_run_results *results) {
    const uint32_t *stages = results->whole.stages;
    json_t *report = json_object();
    put_count(report, "clients", options->count);
    put_count(report, "connected", stages[TR_BOT_PLAYING] + stages[TR_BOT_CHURNING] + stages[TR_BOT_FINISHED]);
    json_object_update_new(report, tr_report_rates(&results->window, (uint32_t)options->processes));
    json_object_del(report, "playing");
    put_totals(report, &results->whole);
    put_load(report, results);
    if (options->verify) json_object_set_new(report, "verify", verification_to_json(&results->whole));

    json_t *problems = find_problems(report, options, results);
    json_object_set_new(report, "passed", json_boolean(json_array_size(problems) == 0));
    json_object_set_new(report, "problems", problems);
    return report;
}

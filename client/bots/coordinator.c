/* A run from start to end: join, warm up, measure, verify, report. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/bots/report.h"
#include "client/bots/verify.h"
#include "client/bots/workers.h"
#include "proto/link/link.h"

enum {
    CHECK_MS = 10,
    PROGRESS_MS = 1000,
    TIMELINE_MAX = 1024,
    STATUS_LIMIT_MS = 5000,
    RENEW_S = 5,
    SPARE_DESCRIPTORS = 64
};

typedef struct coordinator {
    const tr_bots_options *options;
    tr_workers workers;
    const char *phase_name;
    bool has_status_line;
    uint64_t start_ns, progress_ns;
    json_t *timeline;
    uint64_t samples, stride; /* the timeline keeps one sample in each stride */
    tr_bot_counters now, at_progress;
    tr_run_results results;
} coordinator;

/* The server may have restarted on another port since the last time. */
static json_t *fetch_server_tick_ms(const coordinator *run) {
    tr_admin_client *admin = tr_admin_client_open(run->options->data_dir, STATUS_LIMIT_MS, NULL);
    json_t *status = NULL;
    if (admin) tr_admin_client_request(admin, "GET", "/v1/status", NULL, &status, NULL);
    json_t *tick_ms = json_incref(json_object_get(status, "tick_ms"));
    json_decref(status);
    tr_admin_client_close(admin);
    return tick_ms;
}

static void extend_timeline(coordinator *run, json_t *point) {
    if (run->samples++ % run->stride != 0) return;

    json_object_set_new(point, "server_tick_ms", fetch_server_tick_ms(run));
    json_array_append(run->timeline, point);
    if (json_array_size(run->timeline) < TIMELINE_MAX) return;
    for (size_t i = 1; i < json_array_size(run->timeline); i++) json_array_remove(run->timeline, i);
    run->stride *= 2;
}

static void show_status_line(const coordinator *run, const json_t *point) {
    fprintf(stderr, "\r\033[K%s %.0f s: %.0f/%.0f bots, %.0f updates/s, %.1f kB/s each, rtt %.0f ms", run->phase_name,
            tr_report_number(point, "t"), tr_report_number(point, "playing"), (double)run->options->count,
            tr_report_number(point, "updates_per_s"), tr_report_number(point, "bytes_per_client_s") / 1000,
            tr_report_number(point, "rtt_ms.p50"));
}

static void show_progress(coordinator *run, uint64_t now_ns) {
    tr_bot_counters lately = run->now;
    tr_bot_counters_since(&lately, &run->at_progress);
    run->at_progress = run->now;
    run->progress_ns = now_ns;

    double elapsed_s = round((double)(now_ns - run->start_ns) / 1e7) / 100;
    json_t *point = json_pack("{ss ss sf}", "event", "progress", "phase", run->phase_name, "t", elapsed_s);
    json_object_update_new(point, tr_report_rates(&lately, (uint32_t)run->options->processes));
    if (run->options->html_path && run->workers.shared->phase < TR_RUN_HOLDING) extend_timeline(run, point);
    if (run->options->progress) tr_console_print_json(stdout, point);
    if (run->has_status_line) show_status_line(run, point);
    json_decref(point);
}

static void announce_window(const coordinator *run, const char *state) {
    json_t *event = json_pack("{ss ss}", "event", "window", "state", state);
    if (run->options->progress) tr_console_print_json(stdout, event);
    json_decref(event);
}

static uint32_t bots_gone(const coordinator *run) {
    return run->now.stages[TR_BOT_FINISHED] + run->now.stages[TR_BOT_LOST];
}

static bool all_have_joined(const coordinator *run) {
    const uint32_t *stages = run->now.stages;
    return stages[TR_BOT_PLAYING] + stages[TR_BOT_REJOINING] + bots_gone(run) == run->options->count;
}

static bool all_have_verified(const coordinator *run) {
    return tr_workers_have_verified(&run->workers);
}

/* Waits for the condition, if there is one, or for `seconds`, if not below 0. False if the run is over first. */
static bool wait_for(coordinator *run, const char *phase_name, bool (*condition)(const coordinator *), double seconds) {
    uint64_t end_ns = seconds < 0 ? UINT64_MAX : tr_client_now_ns() + (uint64_t)(seconds * 1e9);
    run->phase_name = phase_name;
    for (;; usleep(CHECK_MS * 1000)) {
        uint64_t now_ns = tr_client_now_ns();
        tr_workers_collect(&run->workers, &run->now);
        if (now_ns - run->progress_ns >= PROGRESS_MS * TR_NS_PER_MS) show_progress(run, now_ns);
        if (tr_console_interrupted() || !tr_workers_check(&run->workers) || bots_gone(run) == run->options->count)
            return false;
        if (now_ns >= end_ns || (condition && condition(run))) return true;
    }
}

/* Scripts that end by themselves may have done most of their work while others were joining. */
static bool scripts_have_ended(const coordinator *run) {
    return run->options->script && run->now.stages[TR_BOT_FINISHED] == run->options->count;
}

/* A run that ends before its window opens is measured from its start. Returns whether it went the full time. */
static bool measure(coordinator *run) {
    tr_worker_clock clocks[TR_WORKERS_MAX] = {0};
    tr_bot_counters opening = {0};
    bool going = wait_for(run, "joining", all_have_joined, -1);
    run->workers.shared->phase = TR_RUN_PLAYING;
    if (going && wait_for(run, "warming up", NULL, run->options->warmup_s)) {
        opening = run->now;
        tr_workers_busiest(&run->workers, clocks);
        announce_window(run, "open");
        going = wait_for(run, "measuring", NULL, run->options->seconds);
        announce_window(run, "closed");
    } else {
        going = false;
    }
    run->results.window = run->now;
    if (run->options->warmup_s > 0 || !scripts_have_ended(run)) tr_bot_counters_since(&run->results.window, &opening);
    run->results.busiest_cpu_share = tr_workers_busiest(&run->workers, clocks);
    run->results.server_tick_ms = fetch_server_tick_ms(run);
    return going;
}

/* Workers give up by themselves when verdicts stop coming; the limit here is for one that is stuck in a script. */
static tr_status await_verdicts(coordinator *run, tr_admin_client *admin, const json_t *paused, tr_error *error) {
    run->workers.shared->phase = TR_RUN_VERIFYING;
    uint64_t verdicts = 0;
    for (int idle_s = 0; idle_s < 3 * TR_VERIFY_PATIENCE_S; idle_s += RENEW_S) {
        bool going = wait_for(run, "verifying", all_have_verified, RENEW_S);
        run->results.verified = all_have_verified(run);
        if (!going || run->results.verified) break;
        if (tr_worlds_renew_pause(admin, paused, error)) return error->status;
        if (run->now.counts[TR_COUNTER_VERIFIED_CLIENTS] > verdicts) idle_s = 0;
        verdicts = run->now.counts[TR_COUNTER_VERIFIED_CLIENTS];
    }
    return TR_OK;
}

static tr_status verify(coordinator *run, tr_error *error) {
    tr_admin_client *admin = tr_admin_client_open(run->options->data_dir, TR_VERIFY_PATIENCE_S * 1000, error);
    if (!admin) return error->status;

    json_t *paused = json_array();
    run->workers.shared->phase = TR_RUN_HOLDING;
    tr_status status = tr_worlds_pause(admin, run->options, paused, error);
    if (!status) status = await_verdicts(run, admin, paused, error);
    tr_status resumed = tr_worlds_resume(admin, paused, status ? NULL : error);
    json_decref(paused);
    tr_admin_client_close(admin);
    return status ? status : resumed;
}

static void add_failure(coordinator *run, const tr_error *error) {
    tr_error_samples_add(&run->results.whole.failures, error->message, 1);
    run->results.whole.counts[TR_COUNTER_FAILURES]++;
}

static void coordinate(coordinator *run, const tr_behaviour *behaviour) {
    tr_error error;
    tr_workers_start(&run->workers, run->options, behaviour);
    bool verify_failed = measure(run) && run->options->verify && verify(run, &error);
    tr_workers_collect(&run->workers, &run->results.whole);
    tr_workers_stop(&run->workers, &run->now);
    /* A failure in the run's last moments still counts. */
    run->results.whole.failures = run->now.failures;
    run->results.whole.counts[TR_COUNTER_FAILURES] = run->now.counts[TR_COUNTER_FAILURES];

    if (verify_failed) add_failure(run, &error);
    if (run->workers.failure.status) add_failure(run, &run->workers.failure);
    if (run->has_status_line) fputs("\r\033[K", stderr);
}

static const char *first_key(json_t *object) {
    return json_object_iter_key(json_object_iter(object));
}

/* Standard error says why the run failed, even when the report goes to a program. */
static void explain_failure(json_t *report) {
    const json_t *problems = json_object_get(report, "problems");
    const char *cause = first_key(json_object_get(report, "failures"));
    if (!cause) cause = first_key(json_object_get(json_object_get(report, "verify"), "details"));
    if (tr_report_number(report, "connected") < tr_report_number(report, "clients") && !cause) {
        cause = first_key(json_object_get(report, "disconnects"));
    }
    for (size_t i = 0; i < json_array_size(problems); i++) {
        bool with_cause = i == 0 && cause;
        tr_console_fail("%s%s%s", json_string_value(json_array_get(problems, i)), with_cause ? "; first cause: " : "",
                        with_cause ? cause : "");
    }
}

static int publish(const coordinator *run) {
    json_t *report = tr_report_make(run->options, &run->results);
    int status = json_is_true(json_object_get(report, "passed")) ? TR_EXIT_OK : TR_EXIT_FAILURE;
    run->options->json ? tr_console_print_json(stdout, report) : tr_report_print(report, stdout);
    explain_failure(report);

    tr_error error;
    if (run->options->html_path && tr_report_write_html(report, run->timeline, run->options->html_path, &error)) {
        status = tr_console_fail("%s", error.message);
    }
    json_decref(report);
    return status;
}

static tr_status raise_descriptor_limit(const tr_bots_options *options, tr_error *error) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (options->count / options->processes + SPARE_DESCRIPTORS <= limit.rlim_max) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "each bot needs a socket, and a process may open %.0f; use more --processes",
                   (double)limit.rlim_max);
}

/* What would fail for every bot, or only after the whole run, fails here, once and at once. */
static tr_status prepare(const tr_bots_options *options, tr_error *error) {
    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = options->data_dir;
    player.world = options->world;
    tr_string token = {0};
    tr_status status = tr_local_token_mint(&player, &token, error);
    tr_string_free(&token);
    if (status) return status;

    tr_driver *driver = tr_driver_create(options->transport, NULL, options->data_dir, error);
    if (!driver) return TR_ERR_NOT_FOUND;
    driver->transport.destroy(&driver->transport);

    FILE *page = options->html_path ? fopen(options->html_path, "ae") : NULL;
    if (options->html_path && !page)
        return tr_fail(error, TR_ERR_IO, "cannot write %s: %s", options->html_path, strerror(errno));
    if (page) fclose(page);
    return raise_descriptor_limit(options, error);
}

int tr_bots_run(const tr_bots_options *options, const tr_behaviour *behaviour) {
    tr_error error;
    if (prepare(options, &error)) return tr_console_fail("%s", error.message);

    tr_console_catch_signals();
    coordinator run = {.options = options, .timeline = json_array(), .stride = 1};
    run.has_status_line = isatty(STDERR_FILENO) && !options->progress;
    run.start_ns = run.progress_ns = tr_client_now_ns();
    coordinate(&run, behaviour);

    int status = publish(&run);
    json_decref(run.results.server_tick_ms);
    json_decref(run.timeline);
    return status;
}

#include "server/services/admin/tick_history.h"

#include <time.h>

#include "base/try.h"
#include "server/services/admin/routes.h"

const uint64_t tr_rtt_bucket_ns[TR_RTT_BUCKETS - 1] = {
    5 * TR_NS_PER_MS,   10 * TR_NS_PER_MS,  25 * TR_NS_PER_MS,  50 * TR_NS_PER_MS,   100 * TR_NS_PER_MS,
    150 * TR_NS_PER_MS, 250 * TR_NS_PER_MS, 500 * TR_NS_PER_MS, 1000 * TR_NS_PER_MS,
};

typedef struct tick_sample {
    uint64_t tick;
    float total_ms, late_ms, phase_ms[TR_PHASE_COUNT];
    float loop_cpu_ms; /* since the tick before, so with all that the loop did between the two */
} tick_sample;

/* Over a run of ticks. */
typedef struct tick_sums {
    uint32_t count;
    double total_ms, max_ms, phase_ms[TR_PHASE_COUNT];
} tick_sums;

typedef struct second_sample {
    tick_sums ticks;
    double sent_per_s, received_per_s;
    uint32_t clients;
} second_sample;

/* Both are rings, in which number n is at n modulo the length. Numbers start at 1, and count the ticks that ran,
 * since a daemon that falls behind skips some. */
struct tr_tick_history {
    tick_sample ticks[TR_HISTORY_TICKS];
    uint64_t ticks_noted, loop_cpu_ns;
    second_sample seconds[TR_HISTORY_SECONDS];
    uint64_t last_second;

    tick_sums this_second;
    uint64_t second_began_ns, bytes_sent, bytes_received; /* when this second began */
    tr_rtt_histogram round_trips;
};

tr_tick_history *tr_tick_history_create(void) {
    tr_tick_history *history = tr_alloc(1, sizeof *history);
    history->second_began_ns = uv_hrtime();
    return history;
}

void tr_tick_history_destroy(tr_tick_history *history) {
    free(history);
}

const tr_rtt_histogram *tr_tick_history_round_trips(const tr_tick_history *history) {
    return &history->round_trips;
}

static void add_tick(tick_sums *sums, const tick_sample *tick) {
    sums->count++;
    sums->total_ms += tick->total_ms;
    sums->max_ms = TR_MAX(sums->max_ms, tick->total_ms);
    for (int phase = 0; phase < TR_PHASE_COUNT; phase++) sums->phase_ms[phase] += tick->phase_ms[phase];
}

static void sample_round_trips(tr_rtt_histogram *histogram, const tr_session_list *sessions) {
    for (uint32_t i = 0; i < sessions->count; i++) {
        uint64_t rtt_ns = tr_link_get_stats(tr_connection_link(sessions->items[i]->connection))->rtt_ns;
        if (rtt_ns == 0) continue;
        int bucket = 0;
        while (bucket < TR_RTT_BUCKETS - 1 && rtt_ns > tr_rtt_bucket_ns[bucket]) bucket++;
        histogram->buckets[bucket]++;
        histogram->total_ns += rtt_ns;
    }
}

static void end_second(tr_tick_history *history, const tr_host *host, uint64_t now_ns) {
    tr_sessions_stats net = tr_sessions_get_stats(tr_host_net(host));
    uint64_t sent = net.sent.bytes, received = net.bytes_received;
    double seconds = (double)(now_ns - history->second_began_ns) / TR_NS_PER_S;
    history->seconds[++history->last_second % TR_HISTORY_SECONDS] = (second_sample){
        .ticks = history->this_second,
        .sent_per_s = (double)(sent - history->bytes_sent) / seconds,
        .received_per_s = (double)(received - history->bytes_received) / seconds,
        .clients = tr_host_sessions(host)->count,
    };
    history->this_second = (tick_sums){0};
    history->second_began_ns = now_ns;
    history->bytes_sent = sent;
    history->bytes_received = received;
    sample_round_trips(&history->round_trips, tr_host_sessions(host));
}

/* The running tick is not over, so the daemon's figures are those of the one before. */
void tr_tick_history_note_tick(tr_tick_history *history, const tr_host *host) {
    const tr_tick_stats *stats = &tr_host_counters(host)->ticks;
    uint64_t cpu_before_ns = history->loop_cpu_ns;
    history->loop_cpu_ns = tr_thread_cpu_ns();
    if (stats->count == 0) return;
    tick_sample *tick = &history->ticks[++history->ticks_noted % TR_HISTORY_TICKS];
    tick->tick = tr_host_tick(host) - 1;
    tick->loop_cpu_ms = (float)(history->loop_cpu_ns - cpu_before_ns) / TR_NS_PER_MS;
    tick->total_ms = (float)stats->last_ns / TR_NS_PER_MS;
    tick->late_ms = (float)stats->last_late_ns / TR_NS_PER_MS;
    for (int phase = 0; phase < TR_PHASE_COUNT; phase++) {
        tick->phase_ms[phase] = (float)stats->last_phase_ns[phase] / TR_NS_PER_MS;
    }
    add_tick(&history->this_second, tick);
    if (history->this_second.count >= tr_host_settings(host)->server.tick_rate) end_second(history, host, uv_hrtime());
}

static json_t *describe_mean(double sum, uint32_t count) {
    return tr_json_figure(count ? sum / count : 0);
}

static json_t *describe_phases(const tick_sums *sums) {
    json_t *json = json_object();
    for (int phase = 0; phase < TR_PHASE_COUNT; phase++) {
        json_object_set_new(json, tr_phase_name(phase), describe_mean(sums->phase_ms[phase], sums->count));
    }
    return json;
}

static int compare_floats(const void *a, const void *b) {
    float left = *(const float *)a, right = *(const float *)b;
    return (left > right) - (left < right);
}

/* By the nearest rank, so it is a time that some tick took. */
static json_t *describe_percentile(const float *sorted, uint32_t count, uint32_t percent) {
    return tr_json_figure(count ? sorted[(count * percent + 99) / 100 - 1] : 0);
}

/* It sorts them. */
static json_t *describe_times(float *ms, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += ms[i];
    qsort(ms, count, sizeof *ms, compare_floats);
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "mean", describe_mean(sum, count), "p50",
                     describe_percentile(ms, count, 50), "p90", describe_percentile(ms, count, 90), "p99",
                     describe_percentile(ms, count, 99), "max", describe_percentile(ms, count, 100));
}

void tr_tick_history_summarize(const tr_tick_history *history, uint64_t since, json_t *into) {
    uint32_t count = 0, kept = (uint32_t)TR_MIN(history->ticks_noted, TR_HISTORY_TICKS);
    while (count < kept && history->ticks[(history->ticks_noted - count) % TR_HISTORY_TICKS].tick > since) count++;
    float *total_ms = tr_alloc(3 * count + 1, sizeof *total_ms), *loop_cpu_ms = total_ms + count;
    float *late_ms = loop_cpu_ms + count;
    tick_sums sums = {0};
    for (uint32_t i = 0; i < count; i++) {
        const tick_sample *tick = &history->ticks[(history->ticks_noted - i) % TR_HISTORY_TICKS];
        add_tick(&sums, tick);
        total_ms[i] = tick->total_ms;
        loop_cpu_ms[i] = tick->loop_cpu_ms;
        late_ms[i] = tick->late_ms;
    }
    json_object_set_new(into, "ticks_measured", tr_json_count(count));
    json_object_set_new(into, "tick_ms", describe_times(total_ms, count));
    json_object_set_new(into, "loop_cpu_ms", describe_times(loop_cpu_ms, count));
    json_object_set_new(into, "late_ms", describe_times(late_ms, count));
    json_object_set_new(into, "phase_ms", describe_phases(&sums));
    free(total_ms);
}

static json_t *describe_second(const tr_tick_history *history, uint64_t number) {
    const second_sample *second = &history->seconds[number % TR_HISTORY_SECONDS];
    json_t *json = json_pack("{s:I, s:i}", "second", (json_int_t)number, "clients", (int)second->clients);
    json_object_set_new(json, "max_ms", tr_json_figure(second->ticks.max_ms));
    json_object_set_new(json, "phase_ms", describe_phases(&second->ticks));
    json_object_set_new(json, "sent_per_s", tr_json_count((uint64_t)second->sent_per_s));
    json_object_set_new(json, "received_per_s", tr_json_count((uint64_t)second->received_per_s));
    return json;
}

tr_status tr_route_history(tr_exchange *exchange) {
    const tr_tick_history *history = exchange->admin->history;
    const char *text = tr_request_query(exchange->request, "after");
    uint64_t after = 0;
    if (text) TR_TRY(tr_parse_count("after", text, &after, exchange->error));

    uint64_t count = history->last_second > after ? TR_MIN(history->last_second - after, TR_HISTORY_SECONDS) : 0;
    json_t *seconds = json_array();
    while (count-- > 0) json_array_append_new(seconds, describe_second(history, history->last_second - count));
    return tr_exchange_answer(exchange, json_pack("{s:o}", "seconds", seconds));
}

#include <inttypes.h>

#include "server/services/status/status_line.h"

#define WARNING_INTERVAL_NS (10 * TR_NS_PER_S)

typedef struct status_line {
    tr_host *host;
    uint64_t reported_ns, warned_ns;
    tr_host_stats reported;
    uint64_t overruns_warned_of, skips_warned_of, shed_warned_of;
    uint64_t slowest_ns, slowest_phase_ns; /* of the ticks since the last warning */
    tr_phase slowest_phase;
} status_line;

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    status_line *line = *state = tr_alloc(1, sizeof *line);
    *line = (status_line){.host = host, .reported_ns = uv_hrtime()};
    return TR_OK;
}

static void report(status_line *line, uint64_t now_ns) {
    tr_host_stats now = tr_host_gather_stats(line->host), *then = &line->reported;
    double seconds = (double)(now_ns - line->reported_ns) / 1e9;
    double ticks = (double)(now.counters.ticks.count - then->counters.ticks.count);
    double busy_ms = (double)(now.counters.ticks.total_ns - then->counters.ticks.total_ns) / 1e6;
    tr_log_write(tr_host_log(line->host), (tr_log_entry){.level = TR_LOG_INFO, .passing = true},
                 "%u clients, %" PRIu64 " actors, %.0f Hz at %.2f ms, %.0f updates/s, %.0f kB/s out",
                 now.net.netcode.clients, now.actors, ticks / seconds, busy_ms / TR_MAX(ticks, 1),
                 (double)(now.net.written.updates - then->net.written.updates) / seconds,
                 (double)(now.net.sent.bytes - then->net.sent.bytes) / seconds / 1e3);
    line->reported = now;
    line->reported_ns = now_ns;
}

static void note_slowest(status_line *line, const tr_tick_stats *ticks) {
    if (ticks->last_ns <= line->slowest_ns) return;
    line->slowest_ns = ticks->last_ns;
    line->slowest_phase = 0;
    for (tr_phase phase = 0; phase < TR_PHASE_COUNT; phase++) {
        if (ticks->last_phase_ns[phase] > ticks->last_phase_ns[line->slowest_phase]) line->slowest_phase = phase;
    }
    line->slowest_phase_ns = ticks->last_phase_ns[line->slowest_phase];
}

static void warn(status_line *line, uint64_t now_ns) {
    const tr_tick_stats *ticks = &tr_host_counters(line->host)->ticks;
    uint64_t overran = ticks->overruns - line->overruns_warned_of, skipped = ticks->skipped - line->skips_warned_of;
    if (overran) {
        tr_log_say(tr_host_log(line->host), TR_LOG_WARNING,
                   "not keeping up: %" PRIu64 " ticks overran and %" PRIu64
                   " were skipped; the slowest took %.1f ms, %.1f in %s",
                   overran, skipped, (double)line->slowest_ns / 1e6, (double)line->slowest_phase_ns / 1e6,
                   tr_phase_name(line->slowest_phase));
    } else {
        tr_log_say(tr_host_log(line->host), TR_LOG_WARNING,
                   "not keeping up: %" PRIu64 " ticks were skipped, as the process was held up between ticks", skipped);
    }
    line->slowest_ns = 0;
    line->overruns_warned_of = ticks->overruns;
    line->skips_warned_of = ticks->skipped;
    line->warned_ns = now_ns;
}

static void warn_of_shedding(status_line *line, const tr_tick_stats *ticks, uint64_t now_ns) {
    tr_log_say(tr_host_log(line->host), TR_LOG_WARNING,
               "keeping up by writing to clients less often, in %" PRIu64
               " ticks; see server.threads and server.shed_load",
               ticks->shed - line->shed_warned_of);
    line->shed_warned_of = ticks->shed;
    line->warned_ns = now_ns;
}

static void after_tick(void *state) {
    status_line *line = state;
    const tr_tick_stats *ticks = &tr_host_counters(line->host)->ticks;
    uint64_t now_ns = uv_hrtime(), interval_ns = tr_host_settings(line->host)->log.status_interval * TR_NS_PER_S;
    if (interval_ns && now_ns - line->reported_ns >= interval_ns) report(line, now_ns);

    note_slowest(line, ticks);
    bool behind = ticks->overruns > line->overruns_warned_of || ticks->skipped > line->skips_warned_of;
    if (line->warned_ns && now_ns - line->warned_ns < WARNING_INTERVAL_NS) return;
    if (behind) warn(line, now_ns);
    if (ticks->shed > line->shed_warned_of) warn_of_shedding(line, ticks, now_ns);
}

const tr_service tr_status_line_service = {.start = start, .after_tick = after_tick, .stop = free};

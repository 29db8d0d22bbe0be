#include <time.h>

#include "server/host/internal.h"

#define US UINT64_C(1000)

const uint64_t tr_tick_bucket_ns[TR_TICK_BUCKETS - 1] = {250 * US,  500 * US,   1000 * US,  2000 * US,  4000 * US,
                                                         8000 * US, 16000 * US, 33000 * US, 66000 * US, 250000 * US};

const char *tr_phase_name(tr_phase phase) {
    static const char *const names[TR_PHASE_COUNT] = {"receive",  "login", "calls", "simulate", "publish",
                                                      "interest", "write", "send",  "services"};
    return names[phase];
}

uint64_t tr_thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * TR_NS_PER_S + (uint64_t)now.tv_nsec;
}

void tr_tick_stats_add(tr_tick_stats *stats, const uint64_t phase_ns[TR_PHASE_COUNT], uint64_t period_ns) {
    uint64_t took_ns = 0;
    for (tr_phase phase = 0; phase < TR_PHASE_COUNT; phase++) {
        took_ns += phase_ns[phase];
        stats->phase_ns[phase] += phase_ns[phase];
        stats->last_phase_ns[phase] = phase_ns[phase];
    }
    unsigned bucket = 0;
    while (bucket < TR_TICK_BUCKETS - 1 && took_ns > tr_tick_bucket_ns[bucket]) bucket++;
    stats->buckets[bucket]++;
    stats->count++;
    stats->overruns += took_ns > period_ns;
    stats->total_ns += took_ns;
    stats->last_ns = took_ns;
    stats->longest_ns = TR_MAX(stats->longest_ns, took_ns);
}

const char *tr_job_result_name(tr_failure failure) {
    static const char *const names[TR_FAILURE_COUNT] = {"ok",      "timed_out",  "restarted", "busy", "network",
                                                        "refused", "bad_answer", "not_found", "ended"};
    return names[failure];
}

void tr_link_totals_add(tr_link_totals *totals, const tr_link_stats *stats) {
    totals->packets_delivered += stats->packets_delivered;
    totals->packets_lost += stats->packets_lost;
    totals->fragments_resent += stats->fragments_resent;
    totals->unreliable_dropped += stats->unreliable_dropped;
    totals->duplicates += stats->duplicates;
    totals->malformed += stats->malformed;
}

void tr_authority_totals_add(tr_authority_stats *totals, const tr_authority_stats *stats) {
    totals->compared += stats->compared;
    totals->published += stats->published;
    totals->calls_received += stats->calls_received;
    totals->calls_sent += stats->calls_sent;
    totals->replies_deferred += stats->replies_deferred;
    totals->replies_expired += stats->replies_expired;
    totals->unannounced_writes += stats->unannounced_writes;
    totals->oversized_values += stats->oversized_values;
    for (size_t i = 0; i < TR_COUNT(totals->calls_dropped); i++) totals->calls_dropped[i] += stats->calls_dropped[i];
}

static void add_world(tr_host_stats *stats, const tr_world *world) {
    const tr_authority_stats *authority = tr_authority_get_stats(tr_world_authority(world));
    tr_authority_totals_add(&stats->counters.authorities, authority);
    stats->counters.authorities.objects += authority->objects;
    stats->counters.authorities.dormant += authority->dormant;
    stats->actors += tr_world_get_stats(world).actors;
}

static void add_sessions(tr_host_stats *stats, const tr_session_list *sessions) {
    uint64_t measured = 0, sum_ns = 0;
    for (uint32_t i = 0; i < sessions->count; i++) {
        const tr_link_stats *link = tr_link_get_stats(tr_connection_link(sessions->items[i]->connection));
        tr_link_totals_add(&stats->counters.links, link);
        measured += link->rtt_ns > 0;
        sum_ns += link->rtt_ns;
        stats->rtt_max_ns = TR_MAX(stats->rtt_max_ns, link->rtt_ns);
    }
    stats->rtt_mean_ns = measured ? sum_ns / measured : 0;
}

tr_host_stats tr_host_gather_stats(const tr_host *host) {
    tr_host_stats stats = {.counters = host->counters,
                           .net = tr_sessions_get_stats(host->sessions),
                           .web = tr_web_get_stats(host->web),
                           .backlog = tr_udp_get_backlog(tr_sessions_udp(host->sessions)),
                           .log_lines_dropped = tr_log_dropped(host->log)};
    for (uint32_t i = 0; i < host->worlds.count; i++) add_world(&stats, host->worlds.items[i]->world);
    add_sessions(&stats, tr_host_sessions(host));
    return stats;
}

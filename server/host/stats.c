#include "server/daemon/daemon.h"

#define US UINT64_C(1000)

const uint64_t tr_tick_bucket_ns[TR_TICK_BUCKETS - 1] = {250 * US,  500 * US,   1000 * US,  2000 * US,  4000 * US,
                                                         8000 * US, 16000 * US, 33000 * US, 66000 * US, 250000 * US};

const char *tr_phase_name(tr_phase phase) {
    static const char *const names[TR_PHASE_COUNT] = {"receive",  "login", "calls", "simulate", "publish",
                                                      "interest", "write", "send",  "services"};
    return names[phase];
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
    totals->unannounced_writes += stats->unannounced_writes;
    totals->oversized_values += stats->oversized_values;
    for (size_t i = 0; i < TR_COUNT(totals->calls_dropped); i++) totals->calls_dropped[i] += stats->calls_dropped[i];
}

static void add_worker(tr_daemon_stats *stats, const tr_worker *worker) {
    const tr_outbox_stats *sent = tr_outbox_get_stats(worker->outbox);
    stats->sent.datagrams += sent->datagrams;
    stats->sent.bytes += sent->bytes;
    stats->sent.refused += sent->refused;
    stats->sent.sending_ns += sent->sending_ns;

    const tr_writer_stats *written = tr_writer_get_stats(worker->writer);
    stats->written.updates += written->updates;
    stats->written.spawns += written->spawns;
    stats->written.removals += written->removals;
    stats->written.deferred += written->deferred;
    stats->written.encodings += written->encodings;
    stats->written.streamed_bytes += written->streamed_bytes;
}

static void add_world(tr_daemon_stats *stats, const tr_world *world) {
    const tr_authority_stats *authority = tr_authority_get_stats(tr_world_authority(world));
    tr_authority_totals_add(&stats->counters.authorities, authority);
    stats->counters.authorities.objects += authority->objects;
    stats->counters.authorities.dormant += authority->dormant;
    stats->actors += tr_world_get_stats(world).actors;
}

static void add_peers(tr_daemon_stats *stats, const tr_peer_list *peers) {
    uint64_t measured = 0, sum_ns = 0;
    for (uint32_t i = 0; i < peers->count; i++) {
        const tr_link_stats *link = tr_link_get_stats(tr_connection_link(peers->items[i]->connection));
        tr_link_totals_add(&stats->counters.links, link);
        measured += link->rtt_ns > 0;
        sum_ns += link->rtt_ns;
        stats->rtt_max_ns = TR_MAX(stats->rtt_max_ns, link->rtt_ns);
    }
    stats->rtt_mean_ns = measured ? sum_ns / measured : 0;
}

tr_daemon_stats tr_daemon_gather_stats(const tr_daemon *daemon) {
    tr_daemon_stats stats = {.counters = daemon->counters,
                             .netcode = tr_netcode_server_get_stats(daemon->netcode),
                             .backlog = tr_udp_get_backlog(daemon->udp),
                             .log_lines_dropped = tr_log_dropped(daemon->log)};
    for (uint32_t i = 0; i < daemon->workers.count; i++) add_worker(&stats, &daemon->workers.items[i]);
    for (uint32_t i = 0; i < daemon->worlds.count; i++) add_world(&stats, daemon->worlds.items[i]->world);
    add_peers(&stats, &daemon->peers);
    return stats;
}

uint64_t tr_daemon_bits(const tr_daemon *daemon, const tr_class *cls, const tr_property *property) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < daemon->workers.count; i++) {
        bits += tr_writer_bits(daemon->workers.items[i].writer, cls, property);
    }
    return bits;
}

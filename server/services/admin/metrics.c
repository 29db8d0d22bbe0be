/* GET /metrics. It is open, so it names no player, and without the token no world either: a world's name may be
 * what lets a player into it. */
#include "server/services/admin/process_stats.h"
#include "server/services/admin/prometheus.h"
#include "server/services/admin/routes.h"
#include "server/services/players/players.h"

static void expose_player_store(tr_prometheus *out, const tr_host *host) {
    const tr_player_store *store = tr_host_player_store(host);
    tr_player_store_stats stats = store ? tr_player_store_get_stats(store) : (tr_player_store_stats){.is_up = true};
    tr_expose(out, "troupe_player_store_up", stats.is_up, "0 if the player store failed its last request.");
    tr_expose(out, "troupe_players_held", stats.held, "Players whose data this daemon holds.");
    tr_expose(out, "troupe_players_loading", stats.loading, "Players whose data it is waiting for.");
    tr_expose(out, "troupe_player_writes_total", stats.rows_written, "Rows committed to the player store.");
    tr_expose(out, "troupe_player_refusals_total", stats.logins_refused, "Logins refused for want of their data.");
}
#include "server/services/admin/tick_history.h"

static double seconds(uint64_t ns) {
    return (double)ns / TR_NS_PER_S;
}

static void expose_process(tr_prometheus *out, const tr_admin *admin, const tr_host_stats *stats) {
    tr_process_stats process = tr_process_stats_now();
    tr_expose_family(out, "troupe_build_info", "The daemon's version.");
    tr_expose_sample(out, 1, "version=\"%s\"", TR_VERSION);
    tr_expose(out, "troupe_ready", tr_host_takes_players(admin->host), "1 while it takes players.");
    tr_expose(out, "process_start_time_seconds", admin->started_unix_s, "When it started, as a Unix time.");
    tr_expose(out, "process_cpu_seconds_total", process.cpu_s, "Processor time of all threads.");
    tr_expose(out, "process_resident_memory_bytes", process.resident_bytes, "Memory in use.");
    tr_expose(out, "troupe_log_lines_dropped_total", stats->log_lines_dropped, "Log lines left out by a limit.");
    tr_expose_family(out, "troupe_reloads_total", "Reloads of the settings.");
    tr_expose_sample(out, stats->counters.reloads, "result=\"applied\"");
    tr_expose_sample(out, stats->counters.reloads_refused, "result=\"refused\"");
    tr_expose_family(out, "troupe_saves_total", "Saves of worlds.");
    tr_expose_sample(out, stats->counters.saves, "result=\"written\"");
    tr_expose_sample(out, stats->counters.saves_failed, "result=\"failed\"");
    expose_player_store(out, admin->host);
    tr_expose(out, "troupe_replays_failed_total", stats->counters.replays_failed, "Recordings that ended early.");
    tr_expose(out, "troupe_admin_evictions_total", tr_http_evictions(admin->http),
              "HTTP connections closed to make room.");
    tr_expose_family(out, "troupe_admin_requests_total", "HTTP requests answered.");
    tr_expose_sample(out, admin->answers[2], "code=\"2xx\"");
    tr_expose_sample(out, admin->answers[4], "code=\"4xx\"");
    tr_expose_sample(out, admin->answers[5], "code=\"5xx\"");
}

static void expose_ticks(tr_prometheus *out, const tr_tick_stats *ticks, uint32_t hz) {
    tr_expose(out, "troupe_tick_period_seconds", 1.0 / hz, "The time that a tick may take.");
    tr_expose(out, "troupe_ticks_total", ticks->count, "Ticks run.");
    tr_expose(out, "troupe_tick_overruns_total", ticks->overruns, "Ticks that took longer than the period.");
    tr_expose(out, "troupe_ticks_shed_total", ticks->shed, "Ticks in which only some clients were written to.");
    tr_expose(out, "troupe_ticks_skipped_total", ticks->skipped, "Ticks given up after a stall.");
    tr_durations durations = {tr_tick_bucket_ns, ticks->buckets, TR_TICK_BUCKETS, ticks->total_ns};
    tr_expose_histogram(out, "troupe_tick_duration_seconds", durations, "Wall time of a tick.");
    tr_expose_family(out, "troupe_tick_phase_seconds_total", "Wall time of ticks, by phase.");
    for (int phase = 0; phase < TR_PHASE_COUNT; phase++) {
        tr_expose_sample(out, seconds(ticks->phase_ns[phase]), "phase=\"%s\"", tr_phase_name(phase));
    }
}

static void expose_world_totals(tr_prometheus *out, const tr_host *host) {
    uint64_t paused = 0, objects = 0, dormant = 0;
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        const tr_world *world = tr_host_worlds(host)->items[i]->world;
        paused += tr_world_is_suspended(world);
        objects += tr_authority_get_stats(tr_world_authority(world))->objects;
        dormant += tr_authority_get_stats(tr_world_authority(world))->dormant;
    }
    tr_expose_family(out, "troupe_worlds", "Open worlds.");
    tr_expose_sample(out, tr_host_worlds(host)->count - paused, "state=\"running\"");
    tr_expose_sample(out, paused, "state=\"paused\"");
    tr_expose_family(out, "troupe_replicated_objects", "Actors and components that replicate, in all worlds.");
    tr_expose_sample(out, objects - dormant, "state=\"awake\"");
    tr_expose_sample(out, dormant, "state=\"dormant\"");
}

static void expose_each_world(tr_prometheus *out, const tr_host *host) {
    tr_hosted_world *const *worlds = tr_host_worlds(host)->items;
    tr_expose_family(out, "troupe_world_paused", "1 while an operator has paused the world.");
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        tr_expose_sample(out, tr_world_is_suspended(worlds[i]->world), "world=\"%s\"", tr_world_name(worlds[i]->world));
    }
    tr_expose_family(out, "troupe_world_clients", "Clients in the world.");
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        tr_expose_sample(out, worlds[i]->sessions.count, "world=\"%s\"", tr_world_name(worlds[i]->world));
    }
    tr_expose_family(out, "troupe_world_actors", "Actors in the world, whether they replicate or not.");
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        const tr_world *world = worlds[i]->world;
        tr_expose_sample(out, tr_world_get_stats(world).actors, "world=\"%s\"", tr_world_name(world));
    }
    tr_expose_family(out, "troupe_actors", "Actors and components that replicate.");
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        const char *name = tr_world_name(worlds[i]->world);
        const tr_authority_stats *stats = tr_authority_get_stats(tr_world_authority(worlds[i]->world));
        tr_expose_sample(out, stats->objects - stats->dormant, "world=\"%s\",state=\"awake\"", name);
        tr_expose_sample(out, stats->dormant, "world=\"%s\",state=\"dormant\"", name);
    }
}

static void expose_clients(tr_prometheus *out, const tr_admin *admin, const tr_host_stats *stats) {
    tr_expose(out, "troupe_clients", tr_host_sessions(admin->host)->count, "Clients connected.");
    tr_expose(out, "troupe_clients_max", tr_host_settings(admin->host)->server.max_clients, "Clients allowed.");
    tr_expose(out, "troupe_handshakes", stats->net.netcode.pending, "Handshakes under way.");
    tr_expose(out, "troupe_connections_total", stats->net.netcode.joins, "Handshakes completed.");
    tr_expose(out, "troupe_address_changes_total", stats->net.netcode.migrations, "Clients followed to a new address.");
    tr_expose(out, "troupe_logins_total", stats->counters.logins, "Players let into a world.");
    tr_expose(out, "troupe_moves_total", stats->counters.moves, "Players moved between worlds.");
    tr_expose_family(out, "troupe_disconnections_total", "Connections ended.");
    for (int code = 0; code <= TR_CLOSE_OVERLOADED; code++) {
        tr_expose_sample(out, stats->counters.closes[code], "reason=\"%s\"", tr_close_code_name(code));
    }
    const tr_rtt_histogram *rtt = tr_tick_history_round_trips(admin->history);
    tr_durations durations = {tr_rtt_bucket_ns, rtt->buckets, TR_RTT_BUCKETS, rtt->total_ns};
    tr_expose_histogram(out, "troupe_round_trip_seconds", durations, "Each client's round trip, once a second.");
}

static void expose_transports(tr_prometheus *out, const tr_host *host, const tr_web_stats *web) {
    static const char *const names[] = {"udp", "websocket", "webtransport"};
    const tr_session_list *sessions = tr_host_sessions(host);
    tr_expose_family(out, "troupe_transport_clients", "Clients connected, by transport.");
    for (size_t kind = 0; kind < TR_COUNT(names); kind++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < sessions->count; i++)
            count += strcmp(tr_sessions_transport(tr_host_net(host), sessions->items[i])->name, names[kind]) == 0;
        tr_expose_sample(out, count, "transport=\"%s\"", names[kind]);
    }
    tr_expose(out, "troupe_web_handshakes", web->waiting, "Web connections that have no session.");
    tr_expose_family(out, "troupe_web_refusals_total", "Web connections closed before they had a session.");
    for (int refusal = 0; refusal < TR_WEB_REFUSAL_COUNT; refusal++) {
        tr_expose_sample(out, web->refusals[refusal], "reason=\"%s\"", tr_web_refusal_name(refusal));
    }
}

static void expose_packets(tr_prometheus *out, const tr_host_stats *stats) {
    const tr_link_totals *links = &stats->counters.links;
    tr_expose(out, "troupe_sent_bytes_total", stats->net.sent.bytes, "Bytes of datagrams sent, over any transport.");
    tr_expose(out, "troupe_received_bytes_total", stats->net.bytes_received, "Bytes of datagrams received.");
    tr_expose(out, "troupe_sent_packets_total", stats->net.sent.datagrams, "Datagrams sent.");
    tr_expose(out, "troupe_received_packets_total", stats->net.datagrams_received, "Datagrams received.");
    tr_expose(out, "troupe_delivered_packets_total", links->packets_delivered, "Packets that clients acknowledged.");
    tr_expose(out, "troupe_lost_packets_total", links->packets_lost, "Packets that clients never acknowledged.");
    tr_expose(out, "troupe_resent_fragments_total", links->fragments_resent, "Pieces of reliable messages sent again.");
    tr_expose(out, "troupe_socket_backlog_bytes", stats->backlog.used, "Use of the kernel's receive buffer.");

    tr_expose_family(out, "troupe_dropped_packets_total", "Datagrams that the server dropped.");
    for (int drop = TR_DROP_NONE + 1; drop < (int)TR_COUNT(stats->net.netcode.drops); drop++) {
        tr_expose_sample(out, stats->net.netcode.drops[drop], "reason=\"%s\"", tr_drop_name(drop));
    }
    tr_expose_sample(out, stats->net.flood_drops, "reason=\"packet_rate\"");
    tr_expose_sample(out, links->duplicates, "reason=\"duplicate_payload\"");
    tr_expose_sample(out, links->malformed, "reason=\"malformed_payload\"");
    tr_expose_sample(out, stats->backlog.dropped, "reason=\"receive_buffer_full\"");
    tr_expose_sample(out, stats->net.sent.refused, "reason=\"send_refused\"");
}

static void expose_replication(tr_prometheus *out, const tr_host_stats *stats) {
    const tr_authority_stats *authority = &stats->counters.authorities;
    tr_expose(out, "troupe_comparisons_total", authority->compared, "Actors compared with what they last published.");
    tr_expose(out, "troupe_changes_total", authority->published, "Comparisons that found a change.");
    tr_expose(out, "troupe_updates_total", stats->net.written.updates, "Actor updates sent, spawns included.");
    tr_expose(out, "troupe_spawns_total", stats->net.written.spawns, "Actors that arrived on a client.");
    tr_expose(out, "troupe_removals_total", stats->net.written.removals, "Actors that left a client.");
    tr_expose(out, "troupe_deferred_updates_total", stats->net.written.deferred,
              "Updates held back a tick by a budget.");
    tr_expose(out, "troupe_encodings_total", stats->net.written.encodings,
              "Updates encoded afresh rather than shared.");
    tr_expose(out, "troupe_streamed_bytes_total", stats->net.written.streamed_bytes, "Large values sent in pieces.");
    tr_expose(out, "troupe_unannounced_writes_total", authority->unannounced_writes, "Writes through a kept pointer.");
    tr_expose(out, "troupe_oversized_values_total", authority->oversized_values, "Values too large to replicate.");

    tr_expose_family(out, "troupe_rpcs_total", "Remote calls.");
    tr_expose_sample(out, authority->calls_received, "direction=\"received\"");
    tr_expose_sample(out, authority->calls_sent, "direction=\"sent\"");
    tr_expose_family(out, "troupe_dropped_rpcs_total", "Remote calls refused or dropped.");
    for (int drop = 0; drop < (int)TR_COUNT(authority->calls_dropped); drop++) {
        tr_expose_sample(out, authority->calls_dropped[drop], "reason=\"%s\"", tr_call_drop_name(drop));
    }
    tr_expose_sample(out, stats->counters.links.unreliable_dropped, "reason=\"unreliable_expired\"");
}

static void expose_jobs(tr_prometheus *out, const tr_counters *counters) {
    static const char *const kinds[] = {"http", "function"};
    const tr_job_counters *of[] = {&counters->http, &counters->functions};
    tr_expose_family(out, "troupe_jobs", "The game's HTTP requests and worker functions that are under way.");
    for (size_t i = 0; i < TR_COUNT(kinds); i++) tr_expose_sample(out, of[i]->under_way, "kind=\"%s\"", kinds[i]);
    tr_expose_family(out, "troupe_jobs_total", "Those that have ended.");
    for (size_t i = 0; i < TR_COUNT(kinds); i++) {
        for (tr_failure failure = 0; failure < TR_FAILURE_NOT_FOUND; failure++) {
            if (failure == TR_FAILURE_RESTARTED) continue;
            tr_expose_sample(out, of[i]->ended[failure], "kind=\"%s\",result=\"%s\"", kinds[i],
                             tr_job_result_name(failure));
        }
        tr_expose_sample(out, of[i]->cancelled, "kind=\"%s\",result=\"cancelled\"", kinds[i]);
    }
    tr_expose_family(out, "troupe_job_seconds_total", "The time from their starts to their ends.");
    for (size_t i = 0; i < TR_COUNT(kinds); i++)
        tr_expose_sample(out, seconds(of[i]->total_ns), "kind=\"%s\"", kinds[i]);
    tr_expose(out, "troupe_jobs_refused_total", counters->jobs_refused, "Jobs that a world had no room for.");
    tr_expose_family(out, "troupe_deferred_replies_total", "Replies that Server RPCs deferred.");
    tr_expose_sample(out, counters->authorities.replies_deferred, "event=\"deferred\"");
    tr_expose_sample(out, counters->authorities.replies_expired, "event=\"expired\"");
    tr_expose_family(out, "troupe_instances_total", "Worlds that were opened as instances.");
    tr_expose_sample(out, counters->instances_opened, "event=\"opened\"");
    tr_expose_sample(out, counters->instances_closed, "event=\"closed\"");
    tr_expose_sample(out, counters->opens_failed, "event=\"failed\"");
    tr_expose_family(out, "troupe_messages_total", "Messages between worlds.");
    tr_expose_sample(out, counters->messages - counters->messages_undelivered, "result=\"delivered\"");
    tr_expose_sample(out, counters->messages_undelivered, "result=\"undelivered\"");
    tr_expose_sample(out, counters->messages_refused, "result=\"refused\"");
}

static void expose_traffic(tr_prometheus *out, const tr_host *host) {
    json_t *classes = tr_admin_describe_traffic(host), *entry, *bytes;
    size_t i;
    tr_expose_family(out, "troupe_class_sent_bytes_total", "Updates sent, by class.");
    json_array_foreach(classes, i, entry) {
        const char *cls = json_string_value(json_object_get(entry, "class"));
        tr_expose_sample(out, json_number_value(json_object_get(entry, "bytes")), "class=\"%s\"", cls);
    }
    tr_expose_family(out, "troupe_property_sent_bytes_total", "Values sent, by class and property.");
    json_array_foreach(classes, i, entry) {
        const char *cls = json_string_value(json_object_get(entry, "class")), *property;
        json_object_foreach(json_object_get(entry, "properties"), property, bytes) {
            tr_expose_sample(out, json_number_value(bytes), "class=\"%s\",property=\"%s\"", cls, property);
        }
    }
    json_decref(classes);
}

tr_status tr_route_metrics(tr_exchange *exchange) {
    tr_host_stats stats = tr_host_gather_stats(exchange->host);
    tr_prometheus out = {.text = &exchange->request->text};
    expose_process(&out, exchange->admin, &stats);
    expose_ticks(&out, &stats.counters.ticks, tr_host_settings(exchange->host)->server.tick_rate);
    expose_world_totals(&out, exchange->host);
    if (exchange->request->is_authorized) expose_each_world(&out, exchange->host);
    expose_clients(&out, exchange->admin, &stats);
    expose_transports(&out, exchange->host, &stats.web);
    expose_packets(&out, &stats);
    expose_replication(&out, &stats);
    expose_jobs(&out, &stats.counters);
    expose_traffic(&out, exchange->host);
    exchange->request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return TR_OK;
}

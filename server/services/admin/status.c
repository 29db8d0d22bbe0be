/* The routes about the daemon as a whole. */
#include "base/try.h"
#include "server/services/admin/process_stats.h"
#include "server/services/admin/routes.h"
#include "server/services/admin/tick_history.h"
#include "server/services/players/players.h"

enum { DEFAULT_WINDOW_S = 10 };

static tr_status answer_text(tr_exchange *exchange, const char *content_type, const char *text) {
    exchange->request->content_type = content_type;
    exchange->request->text = tr_string_borrow(text);
    return TR_OK;
}

/* Ticks run on this same loop, so an answer shows that none is stuck. */
tr_status tr_route_health(tr_exchange *exchange) {
    return answer_text(exchange, "text/plain", "ok\n");
}

tr_status tr_route_readiness(tr_exchange *exchange) {
    if (!tr_host_takes_players(exchange->host))
        return tr_fail(exchange->error, TR_ERR_CLOSED, "the server is not taking players");
    return answer_text(exchange, "text/plain", "ready\n");
}

tr_status tr_route_schema(tr_exchange *exchange) {
    return answer_text(exchange, "application/json", tr_string_text(&exchange->admin->schema));
}

static void add_identity(json_t *json, const tr_admin *admin) {
    const tr_host *host = admin->host;
    json_object_set_new(json, "version", json_string(TR_VERSION));
    json_object_set_new(json, "game", tr_json_text(tr_host_settings(host)->server.game));
    json_object_set_new(json, "epoch", tr_json_count(tr_host_epoch(host)));
    json_object_set_new(json, "ready", json_boolean(tr_host_takes_players(host)));
    json_object_set_new(json, "listen",
                        json_string(tr_address_format(tr_udp_address(tr_sessions_udp(tr_host_net(host)))).text));
    json_object_set_new(
        json, "public",
        json_string(tr_address_format(&tr_sessions_public_addresses(tr_host_net(host))->items[0]).text));
    json_object_set_new(json, "uptime_s", tr_json_figure((double)(uv_hrtime() - admin->started_ns) / TR_NS_PER_S));
}

static void add_counts(json_t *json, const tr_host *host) {
    tr_host_stats stats = tr_host_gather_stats(host);
    tr_process_stats process = tr_process_stats_now();
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"tick", tr_host_tick(host)},
        {"tick_hz", tr_host_settings(host)->server.tick_rate},
        {"ticks_run", stats.counters.ticks.count},
        {"overruns", stats.counters.ticks.overruns},
        {"skipped_ticks", stats.counters.ticks.skipped},
        {"shed_ticks", stats.counters.ticks.shed},
        {"clients", tr_host_sessions(host)->count},
        {"max_clients", tr_host_settings(host)->server.max_clients},
        {"actors", stats.actors},
        {"bytes_sent", stats.net.sent.bytes},
        {"bytes_received", stats.net.bytes_received},
        {"packets_sent", stats.net.sent.datagrams},
        {"packets_received", stats.net.datagrams_received},
        {"packets_delivered", stats.counters.links.packets_delivered},
        {"packets_lost", stats.counters.links.packets_lost},
        {"updates", stats.net.written.updates},
        {"deferred_updates", stats.net.written.deferred},
        {"messages", stats.counters.messages},
        {"memory_bytes", process.resident_bytes},
    };
    for (size_t i = 0; i < TR_COUNT(counts); i++) {
        json_object_set_new(json, counts[i].key, tr_json_count(counts[i].count));
    }
    json_object_set_new(json, "cpu_s", tr_json_figure(process.cpu_s));
    json_object_set_new(json, "rtt_ms", tr_json_figure((double)stats.rtt_mean_ns / TR_NS_PER_MS));
}

static json_t *describe_jobs(const tr_job_counters *jobs) {
    uint64_t failed = 0;
    for (int failure = TR_FAILURE_NONE + 1; failure < TR_FAILURE_COUNT; failure++) failed += jobs->ended[failure];
    return json_pack("{s:o, s:o, s:o}", "under_way", tr_json_count(jobs->under_way), "ok",
                     tr_json_count(jobs->ended[TR_FAILURE_NONE]), "failed", tr_json_count(failed));
}

static json_t *describe_player_store(const tr_host *host) {
    if (!tr_host_player_store(host)) return json_null();
    tr_player_store_stats stats = tr_player_store_get_stats(tr_host_player_store(host));
    return json_pack("{s:s, s:s, s:b, s:i, s:i}", "class", tr_game_player_slots(tr_host_game(host)->game)->cls->name,
                     "kind", stats.is_shared ? "postgresql" : "sqlite", "up", stats.is_up, "held", (int)stats.held,
                     "loading", (int)stats.loading);
}

tr_status tr_route_status(tr_exchange *exchange) {
    uint64_t tick = tr_host_tick(exchange->host), tick_hz = tr_host_settings(exchange->host)->server.tick_rate;
    const char *text = tr_request_query(exchange->request, "since");
    uint64_t since = tick - TR_MIN(tick, DEFAULT_WINDOW_S * tick_hz);
    if (text) TR_TRY(tr_parse_count("since", text, &since, exchange->error));

    json_t *json = json_object();
    add_identity(json, exchange->admin);
    add_counts(json, exchange->host);
    json_object_set_new(json, "http", describe_jobs(&tr_host_counters(exchange->host)->http));
    json_object_set_new(json, "jobs", describe_jobs(&tr_host_counters(exchange->host)->functions));
    tr_tick_history_summarize(exchange->admin->history, since, json);
    json_object_set_new(json, "player_store", describe_player_store(exchange->host));
    json_object_set_new(json, "worlds", tr_admin_describe_worlds(exchange->host));
    return tr_exchange_answer(exchange, json);
}

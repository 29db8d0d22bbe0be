/* The routes about the daemon as a whole. */
#include "server/services/admin/footprint.h"
#include "server/services/admin/history.h"
#include "server/services/admin/routes.h"

enum { DEFAULT_WINDOW_S = 10 };

static tr_status answer_text(tr_ask *ask, const char *content_type, const char *text) {
    ask->request->content_type = content_type;
    ask->request->text = tr_string_borrow(text);
    return TR_OK;
}

/* Ticks run on this same loop, so an answer shows that none is stuck. */
tr_status tr_route_health(tr_ask *ask) {
    return answer_text(ask, "text/plain", "ok\n");
}

tr_status tr_route_readiness(tr_ask *ask) {
    if (!tr_daemon_takes_players(ask->daemon))
        return tr_fail(ask->error, TR_ERR_CLOSED, "the server is not taking players");
    return answer_text(ask, "text/plain", "ready\n");
}

tr_status tr_route_schema(tr_ask *ask) {
    return answer_text(ask, "application/json", tr_string_text(&ask->admin->schema));
}

static void add_identity(json_t *json, const tr_admin *admin) {
    const tr_daemon *daemon = admin->daemon;
    json_object_set_new(json, "version", json_string(TR_VERSION));
    json_object_set_new(json, "game", tr_json_text(daemon->settings.server.game));
    json_object_set_new(json, "epoch", tr_json_count(daemon->epoch));
    json_object_set_new(json, "ready", json_boolean(tr_daemon_takes_players(daemon)));
    json_object_set_new(json, "listen", json_string(tr_address_format(tr_udp_address(daemon->udp)).text));
    json_object_set_new(json, "public", json_string(tr_address_format(&daemon->public_addresses.items[0]).text));
    json_object_set_new(json, "uptime_s", tr_json_figure((double)(uv_hrtime() - admin->started_ns) / TR_NS_PER_S));
}

static void add_counts(json_t *json, const tr_daemon *daemon) {
    tr_daemon_stats stats = tr_daemon_gather_stats(daemon);
    tr_footprint footprint = tr_footprint_now();
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"tick", daemon->cadence.tick},
        {"tick_hz", daemon->cadence.hz},
        {"ticks_run", stats.counters.ticks.count},
        {"overruns", stats.counters.ticks.overruns},
        {"skipped_ticks", stats.counters.ticks.skipped},
        {"clients", daemon->peers.count},
        {"max_clients", daemon->settings.server.max_clients},
        {"actors", stats.actors},
        {"bytes_sent", stats.sent.bytes},
        {"bytes_received", stats.counters.bytes_received},
        {"packets_sent", stats.sent.datagrams},
        {"packets_received", stats.counters.datagrams_received},
        {"packets_delivered", stats.counters.links.packets_delivered},
        {"packets_lost", stats.counters.links.packets_lost},
        {"updates", stats.written.updates},
        {"deferred_updates", stats.written.deferred},
        {"memory_bytes", footprint.resident_bytes},
    };
    for (size_t i = 0; i < TR_COUNT(counts); i++) {
        json_object_set_new(json, counts[i].key, tr_json_count(counts[i].count));
    }
    json_object_set_new(json, "cpu_s", tr_json_figure(footprint.cpu_s));
    json_object_set_new(json, "rtt_ms", tr_json_figure((double)stats.rtt_mean_ns / TR_NS_PER_MS));
}

tr_status tr_route_status(tr_ask *ask) {
    const tr_tick_clock *cadence = &ask->daemon->cadence;
    const char *text = tr_request_query(ask->request, "since");
    uint64_t since = cadence->tick - TR_MIN(cadence->tick, (uint64_t)DEFAULT_WINDOW_S * cadence->hz);
    tr_status status = text ? tr_parse_count("since", text, &since, ask->error) : TR_OK;
    if (status != TR_OK) return status;

    json_t *json = json_object();
    add_identity(json, ask->admin);
    add_counts(json, ask->daemon);
    tr_history_summarize(ask->admin->history, since, json);
    json_object_set_new(json, "worlds", tr_admin_describe_worlds(ask->daemon));
    return tr_ask_answer(ask, json);
}

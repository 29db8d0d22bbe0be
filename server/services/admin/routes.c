#include "server/services/admin/routes.h"

const tr_route tr_routes[] = {
    {"GET", "/", .handler = tr_route_inspector},
    {"GET", "/inspector/{name}", .handler = tr_route_inspector},
    {"GET", "/healthz", .handler = tr_route_health},
    {"GET", "/readyz", .handler = tr_route_readiness},
    {"GET", "/metrics", .handler = tr_route_metrics},

    {"GET", "/v1/status", tr_route_status, .query = {"since"}},
    {"GET", "/v1/history", tr_route_history, .query = {"after"}},
    {"GET", "/v1/traffic", .handler = tr_route_traffic},
    {"GET", "/v1/schema", .handler = tr_route_schema},
    {"GET", "/v1/explain", tr_route_explain, .query = {"client", "actor", "property"}},

    {"POST", "/v1/tokens", tr_route_mint, .fields = {"client", "name", "world", "options", "seconds"}},
    {"GET", "/v1/clients", tr_route_list_clients, .query = {"world", "limit", "after"}},
    {"GET", "/v1/clients/{client}", .handler = tr_route_get_client},
    {"DELETE", "/v1/clients/{client}", tr_route_kick, .query = {"reason"}, .fields = {"reason"}},
    {"POST", "/v1/clients/{client}/move", tr_route_move, .fields = {"world", "options"}},
    {"GET", "/v1/clients/{client}/expected", .handler = tr_route_expected},
    {"GET", "/v1/bans", .handler = tr_route_list_bans},
    {"POST", "/v1/bans", tr_route_ban, .fields = {"client", "address", "reason", "seconds"}},
    {"DELETE", "/v1/bans/{name}", .handler = tr_route_unban},

    {"GET", "/v1/worlds", .handler = tr_route_list_worlds},
    {"POST", "/v1/worlds", tr_route_open_world, .fields = {"name", "level"}},
    {"GET", "/v1/worlds/{world}", .handler = tr_route_get_world},
    {"DELETE", "/v1/worlds/{world}", .handler = tr_route_close_world},
    {"POST", "/v1/worlds/{world}/pause", tr_route_pause, .fields = {"seconds"}},
    {"POST", "/v1/worlds/{world}/resume", .handler = tr_route_resume},
    {"POST", "/v1/worlds/{world}/save", .handler = tr_route_save},
    {"POST", "/v1/worlds/{world}/replay", .handler = tr_route_start_replay},
    {"DELETE", "/v1/worlds/{world}/replay", .handler = tr_route_stop_replay},
    {"GET", "/v1/worlds/{world}/map", tr_route_map, .query = {"client"}},

    {"GET", "/v1/worlds/{world}/actors", tr_route_list_actors, .query = {"class", "limit", "after"}},
    {"POST", "/v1/worlds/{world}/actors", tr_route_spawn, .writes_world = true, .fields = {"class", "props"}},
    {"GET", "/v1/worlds/{world}/actors/{actor}", .handler = tr_route_get_actor},
    {"PATCH", "/v1/worlds/{world}/actors/{actor}", tr_route_patch_actor, .writes_world = true, .fields = {"props"}},
    {"DELETE", "/v1/worlds/{world}/actors/{actor}", .handler = tr_route_destroy_actor, .writes_world = true},
    {"POST", "/v1/worlds/{world}/actors/{actor}/call/{name}", tr_route_call, .writes_world = true, .fields = {"args"}},
    {0},
};

/* The routes about players: their tokens, their connections, and where they are. */
#include "base/try.h"
#include "replication/authority/inspect.h"
#include "server/services/admin/page.h"
#include "server/services/admin/routes.h"

static void add_link(json_t *json, const tr_connection *connection) {
    const tr_link_stats *link = tr_link_get_stats(tr_connection_link(connection));
    tr_connection_stats stats = tr_connection_get_stats(connection);
    json_object_set_new(json, "rtt_ms", tr_json_figure((double)link->rtt_ns / TR_NS_PER_MS));
    json_object_set_new(json, "loss", tr_json_figure(link->loss));
    json_object_set_new(json, "budget_per_s", tr_json_count(link->rate));
    json_object_set_new(json, "packet_size", tr_json_count(link->payload_max));
    json_object_set_new(json, "bytes_sent", tr_json_count(link->bytes_sent));
    json_object_set_new(json, "bytes_received", tr_json_count(link->bytes_received));
    json_object_set_new(json, "held", tr_json_count(stats.held));
    json_object_set_new(json, "deferred", tr_json_count(stats.deferred));
    json_object_set_new(json, "settled", json_boolean(stats.caught_up));
}

static json_t *describe_inputs(tr_input_stats stats) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "applied", tr_json_count(stats.applied), "late",
                     tr_json_count(stats.late), "lost", tr_json_count(stats.lost), "skipped",
                     tr_json_count(stats.skipped), "guessed", tr_json_count(stats.guessed));
}

static json_t *describe_session(const tr_host *host, const tr_session *session) {
    const tr_world *world = session->world ? session->world->world : NULL;
    tr_player_ids ids = world ? tr_world_player_ids(world, session->connection) : (tr_player_ids){0};
    json_t *json = json_pack("{s:o, s:o, s:s, s:s?}", "id", tr_json_client_id(session->client_id), "name",
                             tr_json_text(session->name), "address",
                             tr_address_format(tr_sessions_address(tr_host_net(host), session)).text, "world",
                             world ? tr_world_name(world) : NULL);
    json_object_set_new(json, "transport", json_string(tr_sessions_transport(tr_host_net(host), session)->name));
    json_object_set_new(json, "controller", tr_json_id(ids.controller));
    json_object_set_new(json, "pawn", tr_json_id(ids.pawn));
    json_object_set_new(json, "view", tr_json_vec3(tr_connection_get_viewer(session->connection)->location));
    json_object_set_new(json, "connected_s", tr_json_figure((double)(uv_hrtime() - session->joined_ns) / TR_NS_PER_S));
    if (world) json_object_set_new(json, "inputs", describe_inputs(tr_world_input_stats(world, session->connection)));
    add_link(json, session->connection);
    return json;
}

static tr_status choose_clients(tr_exchange *exchange, tr_page *page) {
    const char *world = tr_request_query(exchange->request, "world"),
               *after = tr_request_query(exchange->request, "after");
    const tr_hosted_world *hosted = world ? tr_host_find_world(exchange->host, world) : NULL;
    if (world && !hosted) return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "there is no world \"%.64s\"", world);
    TR_TRY(tr_exchange_limit(exchange, &page->limit));
    if (after) TR_TRY(tr_parse_count("after", after, &page->after, exchange->error));

    page->has_after = after != NULL;
    const tr_session_list *sessions = hosted ? &hosted->sessions : tr_host_sessions(exchange->host);
    for (uint32_t i = 0; i < sessions->count; i++) tr_page_offer(page, sessions->items[i]->client_id);
    tr_page_finish(page);
    json_t *next = page->has_more ? tr_json_client_id(page->ids.items[page->limit - 1]) : json_null();
    tr_exchange_begin_list(exchange, json_pack("{s:o}", "next", next), "clients");
    return TR_OK;
}

tr_status tr_route_list_clients(tr_exchange *exchange) {
    tr_page *page = tr_request_state(exchange->request, sizeof *page, tr_page_clear);
    if (!tr_exchange_has_begun_list(exchange)) TR_TRY(choose_clients(exchange, page));

    while (page->taken < page->ids.count) {
        const tr_session *session = tr_sessions_find(tr_host_net(exchange->host), page->ids.items[page->taken++]);
        if (session) tr_exchange_add_item(exchange, describe_session(exchange->host, session));
        if (tr_request_is_late(exchange->request)) return tr_request_yield(exchange->request);
    }
    return tr_exchange_end_list(exchange);
}

tr_status tr_route_get_client(tr_exchange *exchange) {
    return tr_exchange_answer(exchange, describe_session(exchange->host, exchange->session));
}

tr_status tr_route_kick(tr_exchange *exchange) {
    const char *reason = tr_request_query(exchange->request, "reason");
    TR_TRY(tr_field_text(exchange->body, "reason", TR_CLOSE_TEXT_MAX, &reason, exchange->error));
    tr_sessions_disconnect(tr_host_net(exchange->host), exchange->session, TR_CLOSE_KICKED,
                           reason ? reason : "kicked by an operator");
    return TR_OK;
}

tr_status tr_route_move(tr_exchange *exchange) {
    const char *world = NULL, *options = NULL;
    TR_TRY(tr_field_text(exchange->body, "world", TR_NAME_MAX, &world, exchange->error));
    TR_TRY(tr_field_text(exchange->body, "options", TR_GAME_DATA_SIZE, &options, exchange->error));
    if (!world) return tr_fail(exchange->error, TR_ERR_INVALID, "\"world\" is missing");
    tr_status status = tr_host_transfer(exchange->host, exchange->session->client_id, world, options, exchange->error);
    if (status != TR_ERR_FULL) return status;
    exchange->request->code = 202;
    return tr_exchange_answer(exchange, json_pack("{s:b}", "deferred", true));
}

static tr_status read_user_data(tr_exchange *exchange, uint8_t user_data[TR_USER_DATA_SIZE]) {
    const char *name = NULL, *world = NULL, *options = "";
    TR_TRY(tr_field_text(exchange->body, "name", TR_NAME_MAX, &name, exchange->error));
    TR_TRY(tr_field_text(exchange->body, "world", TR_NAME_MAX, &world, exchange->error));
    TR_TRY(tr_field_text(exchange->body, "options", TR_GAME_DATA_SIZE, &options, exchange->error));
    if (world && !tr_host_find_world(exchange->host, world)) {
        return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "there is no world \"%s\"", world);
    }
    return tr_user_data_write(user_data, name, world, options, strlen(options), exchange->error);
}

tr_status tr_route_mint(tr_exchange *exchange) {
    uint8_t user_data[TR_USER_DATA_SIZE], token[TR_TOKEN_SIZE];
    tr_token_options options = {.client_id = tr_token_fresh_client_id(), .user_data = user_data};
    double seconds = tr_host_settings(exchange->host)->net.token_life;
    TR_TRY(tr_field_count(exchange->body, "client", &options.client_id, exchange->error));
    TR_TRY(tr_field_number(exchange->body, "seconds", 1, INT32_MAX, &seconds, exchange->error));
    TR_TRY(read_user_data(exchange, user_data));
    options.life_s = (uint32_t)seconds;
    TR_TRY(tr_host_mint(exchange->host, options, token, exchange->error));

    char text[TR_TOKEN_TEXT_SIZE];
    tr_token_to_base64(token, text);
    json_t *ticket = json_pack("{s:s, s:o, s:o}", "token", text, "client", tr_json_client_id(options.client_id),
                               "expires", tr_json_count(tr_unix_s() + options.life_s));
    tr_web_describe_ticket(tr_host_web(exchange->host), ticket);
    return tr_exchange_answer_created(exchange, ticket);
}

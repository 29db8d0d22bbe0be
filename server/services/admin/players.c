/* The routes about players' data, for those who are online and those who are not. A write answers once it is durable.
 */
#include "server/services/players/players.h"

#include <inttypes.h>

#include "base/try.h"
#include "base/utf8.h"
#include "server/services/admin/staging.h"
#include "server/world/save/player_codec.h"

static tr_status find_store(tr_exchange *exchange, tr_player_store **store) {
    *store = tr_host_player_store(exchange->host);
    if (*store) return TR_OK;
    return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "this game keeps no player data; see PlayerDataClass");
}

static tr_player_slot *find_slot(const tr_exchange *exchange, uint64_t client_id) {
    return tr_player_slots_find(tr_game_player_slots(tr_host_game(exchange->host)->game), client_id);
}

static tr_status refuse_unknown(tr_error *error, const char *client_id) {
    return tr_fail(error, TR_ERR_NOT_FOUND, "nothing is stored for player %.40s", client_id);
}

static void fail_request(tr_request *request, const tr_error *error) {
    request->error = *error;
    tr_request_finish(request, error->status == TR_ERR_STATE ? TR_ERR_STATE : TR_ERR_CLOSED);
}

/* Reading */

typedef struct lookup {
    tr_request *request;
    tr_host *host;
    uint64_t client_id;
    uint32_t limit;
} lookup;

static lookup *begin_lookup(tr_exchange *exchange) {
    lookup *self = tr_request_state(exchange->request, sizeof *self, NULL);
    *self = (lookup){.request = exchange->request, .host = exchange->host};
    return self;
}

static json_t *world_of(const tr_player_slot *slot) {
    return slot && slot->actor ? json_string(tr_world_name(tr_world_of(slot->actor))) : json_null();
}

static void answer_page(void *user, json_t *players, const tr_error *error) {
    const lookup *self = user;
    if (!players) {
        fail_request(self->request, error);
        return;
    }
    bool has_more = json_array_remove(players, self->limit) == 0;
    const tr_player_slots *slots = tr_game_player_slots(tr_host_game(self->host)->game);
    for (size_t i = 0; i < json_array_size(players); i++) {
        json_t *player = json_array_get(players, i);
        uint64_t client_id = strtoull(tr_json_text_at(player, "client"), NULL, 10);
        json_object_set_new(player, "world", world_of(tr_player_slots_find(slots, client_id)));
    }
    json_t *next = has_more ? json_object_get(json_array_get(players, self->limit - 1), "client") : NULL;
    self->request->json = json_pack("{s:O?, s:o}", "next", next, "players", players);
    tr_request_finish(self->request, TR_OK);
}

tr_status tr_route_list_players(tr_exchange *exchange) {
    tr_player_store *store;
    TR_TRY(find_store(exchange, &store));
    lookup *self = begin_lookup(exchange);
    TR_TRY(tr_exchange_limit(exchange, &self->limit));
    self->limit = TR_MIN(self->limit, TR_PAGE_DEFAULT);
    const char *after = tr_request_query(exchange->request, "after"),
               *name = tr_request_query(exchange->request, "name");
    tr_player_query query = {{.has_after = after, .name = name, .limit = self->limit + 1}, answer_page, self};
    if (after) TR_TRY(tr_parse_count("after", after, &query.filter.after, exchange->error));
    if (name && !tr_utf8_valid(name, strlen(name)))
        return tr_fail(exchange->error, TR_ERR_INVALID, "name is not UTF-8");
    tr_player_store_query(store, query);
    return tr_request_defer(exchange->request);
}

static void answer_stored(void *user, json_t *players, const tr_error *error) {
    const lookup *self = user;
    if (!players) {
        fail_request(self->request, error);
        return;
    }
    json_t *player = json_incref(json_array_get(players, 0));
    json_decref(players);
    json_object_set_new(player, "world", json_null());
    self->request->json = player;
    char client_id[24];
    snprintf(client_id, sizeof client_id, "%" PRIu64, self->client_id);
    tr_request_finish(self->request, player ? TR_OK : refuse_unknown(&self->request->error, client_id));
}

static json_t *describe_slot(const tr_player_slot *slot) {
    const tr_player_data *data = tr_player_slot_data(slot);
    return json_pack("{s:o, s:o, s:s, s:o, s:o}", "client", tr_json_client_id(slot->client_id), "name",
                     tr_json_text(tr_string_text(&slot->name)), "class", data->base.base.cls->name, "props",
                     tr_player_data_to_json(data), "world", world_of(slot));
}

tr_status tr_route_get_player(tr_exchange *exchange) {
    tr_player_store *store;
    TR_TRY(find_store(exchange, &store));
    lookup *self = begin_lookup(exchange);
    TR_TRY(tr_parse_count("the client id", exchange->name, &self->client_id, exchange->error));
    const tr_player_slot *slot = find_slot(exchange, self->client_id);
    if (slot && slot->is_new) return refuse_unknown(exchange->error, exchange->name);
    if (slot) return tr_exchange_answer(exchange, describe_slot(slot));
    tr_row_filter filter = {.has_client_id = true, .wants_data = true, .client_id = self->client_id, .limit = 1};
    tr_player_store_query(store, (tr_player_query){filter, answer_stored, self});
    return tr_request_defer(exchange->request);
}

/* Writing */

static void retry_when_held(void *user, const tr_write_result *result) {
    if (result->error.status == TR_OK) {
        tr_request_retry(user);
    } else {
        fail_request(user, &result->error);
    }
}

static void answer_when_durable(void *user, const tr_write_result *result) {
    tr_request *request = user;
    tr_status status = result->error.status == TR_OK ? TR_OK : TR_ERR_CLOSED;
    if (status != TR_OK) {
        json_decref(request->json);
        request->json = NULL;
        request->code = 0;
        tr_fail(&request->error, status, "the change is made, but is not durable yet: %s", result->error.message);
    }
    tr_request_finish(request, status);
}

typedef tr_status player_write(tr_exchange *exchange, tr_player_store *store, uint64_t client_id);

/* `write` runs once this daemon holds the player. If it has no slot then, `exchange->error` says why. */
static tr_status write_player(tr_exchange *exchange, player_write *write) {
    tr_player_store *store;
    uint64_t client_id;
    TR_TRY(find_store(exchange, &store));
    TR_TRY(tr_parse_count("the client id", exchange->name, &client_id, exchange->error));
    tr_waiter retry = {retry_when_held, exchange->request};
    if (tr_player_store_hold(store, client_id, retry, exchange->error) == TR_HOLD_LOADING)
        return tr_request_defer(exchange->request);
    TR_TRY(write(exchange, store, client_id));
    tr_player_store_commit(store, (tr_waiter){answer_when_durable, exchange->request});
    return tr_request_defer(exchange->request);
}

static tr_status check_kept(tr_exchange *exchange, const tr_class *cls) {
    const char *path;
    json_t *value;
    json_object_foreach(json_object_get(exchange->body, "props"), path, value) {
        char name[sizeof exchange->name];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(path, ".["), path);
        const tr_property *property = tr_class_find_property(cls, name);
        if (property && !tr_player_data_keeps(property))
            return tr_fail(exchange->error, TR_ERR_INVALID, "%s is not part of what is kept", name);
    }
    return TR_OK;
}

static tr_status apply_in_world(tr_world *world, void *user) {
    (void)world;
    tr_exchange *exchange = user;
    tr_staging_apply(exchange, tr_object_edit(exchange->object));
    return TR_OK;
}

static tr_status write_props(tr_exchange *exchange, tr_player_store *store, uint64_t client_id) {
    (void)store;
    tr_player_slot *slot = find_slot(exchange, client_id);
    if (!slot) return TR_ERR_STATE;
    bool may_create = strcmp(exchange->request->method, "PUT") == 0;
    if (slot->is_new && !may_create) return refuse_unknown(exchange->error, exchange->name);
    const tr_object *data = &tr_player_slot_data(slot)->base.base;
    TR_TRY(check_kept(exchange, data->cls));
    const char *name = NULL;
    TR_TRY(tr_field_text(exchange->body, "name", TR_NAME_MAX, &name, exchange->error));
    exchange->writes_read_only = may_create; /* an export holds those too */
    TR_TRY(tr_staging_read(exchange, may_create ? data->cls->defaults : data));

    if (may_create) tr_player_data_copy(slot->actor ? tr_object_edit(data) : slot->values, data->cls->defaults);
    exchange->object = data;
    if (slot->actor) tr_world_run(tr_world_of(data), apply_in_world, exchange);
    if (!slot->actor) tr_staging_apply(exchange, slot->values);
    exchange->request->code = slot->is_new ? 201 : 200;
    if (name) tr_string_set(&slot->name, name);
    slot->is_new = false;
    slot->is_dirty = true;
    return tr_exchange_answer(exchange, describe_slot(slot));
}

tr_status tr_route_write_player(tr_exchange *exchange) {
    TR_TRY(tr_staging_require_props(exchange));
    return write_player(exchange, write_props);
}

static tr_status erase(tr_exchange *exchange, tr_player_store *store, uint64_t client_id) {
    const tr_player_slot *slot = find_slot(exchange, client_id);
    if (slot && slot->is_new && !slot->is_dirty) return refuse_unknown(exchange->error, exchange->name);
    tr_player_store_erase(store, client_id);
    return TR_OK;
}

tr_status tr_route_erase_player(tr_exchange *exchange) {
    return write_player(exchange, erase);
}

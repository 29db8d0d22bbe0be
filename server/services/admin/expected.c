/* The route behind `troupe bots --verify`: what one client should hold by the rules, whatever it was sent. Values
 * are the game's live ones, and secrecy is worked out again from the actors, so that the check leans on little that it
 * checks. */
#include <troupe/json.h>
#include <troupe/server.h>

#include "replication/authority/inspect.h"
#include "server/services/admin/routes.h"
#include "server/world/collision/collision.h"

enum { OBJECTS_PER_LOOK_AT_THE_CLOCK = 64 };

static void drop_unreplicated(const tr_type *type, json_t *json);

static void drop_from_items(const tr_type *type, json_t *json) {
    const char *key;
    json_t *item;
    json_object_foreach(json, key, item) drop_unreplicated(type->element, item);
    for (size_t i = 0; i < json_array_size(json); i++) {
        item = json_array_get(json, i);
        if (type->key) drop_unreplicated(type->key, json_array_get(item, 0));
        drop_unreplicated(type->element, type->key ? json_array_get(item, 1) : item);
    }
}

static void drop_unreplicated(const tr_type *type, json_t *json) {
    if (type->element && !type->structure) drop_from_items(type, json);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (member->flags & TR_PROPERTY_NOT_REPLICATED) {
            json_object_del(json, member->name);
        } else {
            drop_unreplicated(member->type, json_object_get(json, member->name));
        }
    }
}

static json_t *describe_live(const tr_object *object, const tr_property *property) {
    json_t *json = tr_value_to_jansson(property->type, (const char *)object + property->offset,
                                       tr_world_links(tr_world_of(object)));
    drop_unreplicated(property->type, json);
    return json;
}

static const tr_actor *actor_of(const tr_object *object) {
    const tr_component *component = TR_AS(tr_component, object);
    return component ? tr_component_actor(component) : TR_AS(tr_actor, object);
}

static json_t *describe_expected(const tr_connection *connection, const tr_object *object, tr_expectation expectation) {
    tr_net_index net = tr_net_of(object);
    unsigned audience = tr_connection_audience(connection, net);
    json_t *props = json_object();
    for (uint32_t i = 0; i < object->cls->property_count; i++) {
        const tr_property *property = object->cls->properties[i];
        if (!(property->flags & TR_PROPERTY_REPLICATED) || !tr_property_is_visible(property, audience)) continue;
        if (tr_authority_is_switched_off(tr_connection_authority(connection), net, property)) continue;
        json_object_set_new_nocheck(props, property->name, describe_live(object, property));
    }
    bool is_asleep = actor_of(object)->net_hold_writes && tr_connection_may_lack_writes(connection, net);
    return json_pack("{s:o, s:s, s:s, s:i, s:b, s:o}", "id", tr_json_id(tr_id_of(object)), "class", object->cls->name,
                     "expect", expectation == TR_EXPECT_PRESENT ? "present" : "either", "audience", (int)audience,
                     "asleep", is_asleep, "props", props);
}

static bool is_settled(const tr_session *session) {
    return tr_connection_get_state(session->connection) == TR_CONNECTION_ATTACHED &&
           tr_authority_is_idle(tr_world_authority(session->world->world)) &&
           tr_connection_get_stats(session->connection).caught_up;
}

static tr_expectation expectation_of(const tr_session *session, const tr_object *object) {
    const tr_actor *actor = actor_of(object);
    if (!actor || !tr_net_of(object)) return TR_EXPECT_ABSENT;
    bool may_widen = tr_overrides(actor, TR_FUNCTION(tr_actor_GetNetRelevancy));
    if ((actor->hidden || (actor->only_relevant_to_owner && !may_widen)) &&
        tr_connection_get_viewer(session->connection)->target != tr_net_of(actor)) {
        const tr_player_controller *owner = tr_actor_owning_player(actor);
        if (!owner || owner != tr_controller_for(tr_world_of(actor), session->connection)) return TR_EXPECT_ABSENT;
    }
    return tr_connection_expects(session->connection, tr_net_of(object));
}

/* Of a shape that is sent at all. */
static tr_expectation expectation_of_shape(const tr_session *session, const tr_shape_component *shape) {
    const tr_actor *nearest_replicated = NULL;
    for (const tr_actor *at = tr_component_actor(shape); at; at = TR_GET(tr_actor, at, at->attach_parent)) {
        bool is_geometry = tr_actor_is_placed(at) && !shape->record.has_moved;
        if (!nearest_replicated && tr_net_of(at)) nearest_replicated = at;
        if (!tr_actor_is_restricted(at) && (is_geometry || !(at->hidden || tr_net_of(at)))) continue;
        return nearest_replicated ? expectation_of(session, &nearest_replicated->base) : TR_EXPECT_ABSENT;
    }
    return TR_EXPECT_PRESENT;
}

/* The least and the most that the client should have, or null unless it predicts. */
static json_t *count_shapes(const tr_session *session) {
    const tr_world *world = session->world->world;
    const tr_player *player = tr_player_for(world, session->connection);
    if (!player || !player->subscriber || !player->subscriber->predicts) return json_null();
    int least = 0, most = 0;
    for (uint32_t i = 0; i < world->collision->scene.slots.count; i++) {
        const tr_shape_component *shape = world->collision->scene.slots.items[i].collider.user;
        tr_expectation expectation = shape->record.sharing ? expectation_of_shape(session, shape) : TR_EXPECT_ABSENT;
        least += expectation == TR_EXPECT_PRESENT;
        most += expectation != TR_EXPECT_ABSENT;
    }
    return json_pack("[ii]", least, most);
}

typedef struct scan_state {
    tr_id_list candidates;
    uint32_t done;
    uint64_t published; /* the authority's count when the scan began */
} scan_state;

static void clear_scan(void *state) {
    tr_vector_free(&((scan_state *)state)->candidates);
}

/* False if it needs another turn. */
static bool add_expected(tr_exchange *exchange, scan_state *self) {
    const tr_session *session = exchange->session;
    while (self->done < self->candidates.count) {
        const tr_object *object = tr_world_find(session->world->world, self->candidates.items[self->done++]);
        tr_expectation expectation = object ? expectation_of(session, object) : TR_EXPECT_ABSENT;
        if (expectation != TR_EXPECT_ABSENT)
            tr_exchange_add_item(exchange, describe_expected(session->connection, object, expectation));
        if (self->done % OBJECTS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request)) return false;
    }
    return true;
}

/* It may take many turns, and counts only if nothing was published between the first and the last. */
tr_status tr_route_expected(tr_exchange *exchange) {
    const tr_session *session = exchange->session;
    scan_state *self = tr_request_state(exchange->request, sizeof *self, clear_scan);
    uint64_t published =
        session->world ? tr_authority_get_stats(tr_world_authority(session->world->world))->published : 0;
    if (!is_settled(session) || (tr_exchange_has_begun_list(exchange) && published != self->published)) {
        tr_string_free(&exchange->request->text);
        return tr_exchange_answer(exchange, json_pack("{s:b}", "settled", false));
    }
    if (!tr_exchange_has_begun_list(exchange)) {
        self->published = published;
        tr_connection_list_candidates(session->connection, &self->candidates);
        json_t *head = json_pack("{s:o, s:s, s:b}", "client", tr_json_client_id(session->client_id), "world",
                                 tr_world_name(session->world->world), "settled", true);
        json_object_set_new(head, "shapes", count_shapes(session));
        uint64_t write_checks = tr_authority_get_stats(tr_world_authority(session->world->world))->write_checks;
        json_object_set_new(head, "write_checks", json_integer((json_int_t)write_checks));
        tr_exchange_begin_list(exchange, head, "actors");
    }
    return add_expected(exchange, self) ? tr_exchange_end_list(exchange) : tr_request_yield(exchange->request);
}

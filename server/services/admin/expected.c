/* The route behind `troupe bots --verify`: what one client should hold by the rules, whatever it was sent. */
#include <troupe/component.generated.h>
#include <troupe/json.h>

#include "replication/authority/inspect.h"
#include "server/services/admin/routes.h"

enum { OBJECTS_PER_LOOK_AT_THE_CLOCK = 64 };

static tr_id id_in_bits(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static json_t *describe_published(const tr_world *world, tr_net_index net, const tr_property *property) {
    const tr_links links = {.id_of = id_in_bits};
    void *value = tr_alloc(1, property->type->size);
    tr_value_init(property->type, value);
    tr_authority_read_published(tr_world_authority(world), net, property, value);
    json_t *json = tr_value_to_jansson(property->type, value, &links);
    tr_value_destroy(property->type, value);
    free(value);
    return json;
}

static json_t *describe_expected(const tr_connection *connection, const tr_object *object, tr_expectation expectation) {
    tr_net_index net = tr_net_of(object);
    unsigned audience = tr_connection_audience(connection, net);
    json_t *props = json_object();
    for (uint32_t i = 0; i < object->cls->property_count; i++) {
        const tr_property *property = object->cls->properties[i];
        if (!(property->flags & TR_PROPERTY_REPLICATED) || !tr_property_is_visible(property, audience)) continue;
        json_object_set_new_nocheck(props, property->name, describe_published(tr_world_of(object), net, property));
    }
    return json_pack("{s:o, s:s, s:s, s:i, s:b, s:o}", "id", tr_json_id(tr_id_of(object)), "class", object->cls->name,
                     "expect", expectation == TR_EXPECT_PRESENT ? "present" : "either", "audience", (int)audience,
                     "asleep", tr_connection_is_dormant_to(connection, net), "props", props);
}

static bool is_settled(const tr_session *session) {
    return tr_connection_get_state(session->connection) == TR_CONNECTION_ATTACHED &&
           tr_authority_is_idle(tr_world_authority(session->world->world)) &&
           tr_connection_get_stats(session->connection).caught_up;
}

static tr_net_index net_of_any(const tr_object *object) {
    return TR_AS(tr_actor, object) || TR_AS(tr_component, object) ? tr_net_of(object) : 0;
}

typedef struct survey {
    uint32_t cursor;
    uint64_t published; /* the authority's count when the survey began */
} survey;

/* False if it needs another turn. */
static bool add_expected(tr_exchange *exchange, survey *self) {
    const tr_connection *connection = exchange->session->connection;
    const tr_heap *heap = tr_world_heap(exchange->session->world->world);
    const tr_object *object;
    for (uint32_t seen = 1; (object = tr_heap_next(heap, &self->cursor)); seen++) {
        tr_net_index net = net_of_any(object);
        tr_expectation expectation = net ? tr_connection_expects(connection, net) : TR_EXPECT_ABSENT;
        if (expectation != TR_EXPECT_ABSENT)
            tr_exchange_add_item(exchange, describe_expected(connection, object, expectation));
        if (seen % OBJECTS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request)) return false;
    }
    return true;
}

/* It may take many turns, and counts only if nothing was published between the first and the last. */
tr_status tr_route_expected(tr_exchange *exchange) {
    const tr_session *session = exchange->session;
    survey *self = tr_request_state(exchange->request, sizeof *self, NULL);
    uint64_t published =
        session->world ? tr_authority_get_stats(tr_world_authority(session->world->world))->published : 0;
    if (!is_settled(session) || (tr_exchange_has_begun_list(exchange) && published != self->published)) {
        tr_string_free(&exchange->request->text);
        return tr_exchange_answer(exchange, json_pack("{s:b}", "settled", false));
    }
    if (!tr_exchange_has_begun_list(exchange)) {
        self->published = published;
        json_t *head = json_pack("{s:o, s:s, s:b}", "client", tr_json_client_id(session->client_id), "world",
                                 tr_world_name(session->world->world), "settled", true);
        tr_exchange_begin_list(exchange, head, "actors");
    }
    return add_expected(exchange, self) ? tr_exchange_end_list(exchange) : tr_request_yield(exchange->request);
}

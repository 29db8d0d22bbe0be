/* The route that says why a client does, or does not, have a value. */
#include <troupe/actor.generated.h>

#include "base/try.h"
#include "replication/authority/inspect.h"
#include "server/services/admin/members.h"
#include "server/services/admin/routes.h"

static json_t *describe_audience(unsigned audience) {
    static const char *const names[TR_AUDIENCE_BITS] = {"owner", "autonomous", "group", "physics", "replay"};
    json_t *list = json_array();
    for (unsigned bit = 0; bit < TR_AUDIENCE_BITS; bit++) {
        if (audience & 1u << bit) json_array_append_new(list, json_string(names[bit]));
    }
    return list;
}

static json_t *describe_tick(uint64_t tick) {
    return tick ? tr_json_count(tick) : json_null();
}

static json_t *describe_reason(tr_reason reason, const char *detail) {
    return json_pack("{s:s, s:s}", "reason", tr_reason_name(reason), "detail", detail);
}

/* The scheduler knows only that an actor is for its owner, and not which of its settings made it so. */
static const char *detail_of(tr_explanation why, const tr_actor *actor) {
    if (why.reason != TR_REASON_NOT_RELEVANT || !actor || why.audience & TR_AUDIENCE_OWNER) return why.detail;
    if (actor->only_relevant_to_owner) return "it is relevant only to its owner, which this client is not";
    return actor->hidden ? "it is hidden, and this client is not its owner" : why.detail;
}

static json_t *describe_explanation(tr_explanation why, const tr_actor *actor) {
    bool by_distance = !actor || !(actor->always_relevant || actor->only_relevant_to_owner || actor->hidden);
    json_t *json = describe_reason(why.reason, detail_of(why, actor));
    json_object_set_new(json, "distance_m", by_distance ? tr_json_figure(why.distance_m) : json_null());
    json_object_set_new(json, "cull_distance_m", by_distance ? tr_json_figure(why.cull_distance_m) : json_null());
    json_object_set_new(json, "audience", describe_audience(why.audience));
    json_object_set_new(json, "frequency_hz", tr_json_figure(why.frequency_hz));
    json_object_set_new(json, "priority", tr_json_figure(why.priority));
    json_object_set_new(json, "accumulated_priority", tr_json_figure(why.accumulated));
    json_object_set_new(json, "budget_per_s", tr_json_count(why.rate));
    json_object_set_new(json, "deferred", tr_json_count(why.deferred));
    json_object_set_new(json, "tick", describe_tick(why.tick));
    json_object_set_new(json, "changed_tick", describe_tick(why.changed_tick));
    json_object_set_new(json, "due_tick", describe_tick(why.due_tick));
    json_object_set_new(json, "sent_tick", describe_tick(why.sent_tick));
    json_object_set_new(json, "acked_tick", describe_tick(why.acked_tick));
    return json;
}

/* The scheduler knows only what can replicate to this client, so the rest is answered here. */
static json_t *explain(const tr_session *session, const tr_object *object, const tr_property *property) {
    if (!session->world || session->world->world != tr_world_of(object)) {
        return describe_reason(TR_REASON_NOT_RELEVANT, "the client is not in the actor's world");
    }
    if (!tr_class_replicates(object->cls)) {
        return describe_reason(TR_REASON_NOT_RELEVANT, "its class has no replicated property and no RPC");
    }
    if (!tr_net_of(object)) return describe_reason(TR_REASON_NOT_RELEVANT, "it was torn off, or is not yet in play");
    if (property && !(property->flags & TR_PROPERTY_REPLICATED)) {
        return describe_reason(TR_REASON_CONDITION, "the property is not marked Replicated");
    }
    return describe_explanation(tr_connection_explain(session->connection, tr_net_of(object), property),
                                TR_AS(tr_actor, object));
}

/* Names repeat between worlds, so the client's own comes first. */
static const tr_object *find_anywhere(const tr_exchange *exchange, const char *actor) {
    const tr_object *object =
        exchange->session->world ? tr_admin_find_object(exchange->session->world->world, actor) : NULL;
    for (uint32_t i = 0; !object && i < tr_host_worlds(exchange->host)->count; i++) {
        object = tr_admin_find_object(tr_host_worlds(exchange->host)->items[i]->world, actor);
    }
    return object;
}

tr_status tr_route_explain(tr_exchange *exchange) {
    const char *client = tr_request_query(exchange->request, "client"),
               *actor = tr_request_query(exchange->request, "actor");
    const char *name = tr_request_query(exchange->request, "property");
    if (!client || !actor)
        return tr_fail(exchange->error, TR_ERR_INVALID, "%s is missing", client ? "actor" : "client");
    TR_TRY(tr_exchange_find_session(exchange, client));
    const tr_object *object = find_anywhere(exchange, actor);
    if (!object) return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "there is no actor \"%.100s\"", actor);
    const tr_property *property = NULL;
    if (name && tr_lookup_property(object->cls, name, &property, exchange->error) != TR_OK) return TR_ERR_NOT_FOUND;

    json_t *json = explain(exchange->session, object, property);
    const char *condition = property ? tr_meta_find(&property->meta, "Condition") : NULL;
    json_object_update_new(json, json_pack("{s:o, s:o, s:s, s:s?, s:s?}", "client",
                                           tr_json_client_id(exchange->session->client_id), "actor",
                                           tr_json_id(tr_id_of(object)), "class", object->cls->name, "property", name,
                                           "condition", condition));
    return tr_exchange_answer(exchange, json);
}

/* The route behind the inspector's map: a fixed-size mark for each actor, since JSON for 10,000 of them several times a
 * second would cost the tick's thread too much. inspector/snapshot.js reads it, and comes in the same binary. */
#include <assert.h>
#include <troupe/attachment.h>
#include <troupe/collision.generated.h>

#include "base/try.h"
#include "base/u64_map.h"
#include "replication/authority/inspect.h"
#include "server/services/admin/routes.h"

enum { MAP_VERSION = 1, OBJECTS_PER_LOOK_AT_THE_CLOCK = 128 };

enum { STATE_AWAKE, STATE_DORMANT, STATE_STARVED, STATE_SERVER_ONLY };
enum { SHAPE_NONE, SHAPE_BOX, SHAPE_ROUND };

typedef struct map_header {
    uint32_t version, mark_size;
} map_header;

typedef struct mark {
    tr_id id;
    float x, y, yaw;
    float cull_distance; /* 0 where distance does not decide who gets it */
    float half_x, half_y;
    uint32_t class_index;
    uint8_t state, shape;
    bool held, hidden;
} mark;

static_assert(sizeof(mark) == 40, "a mark has no padding, and the inspector knows its layout");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "marks are sent as they lie in memory");

typedef struct map_state {
    tr_u64_map held, starved; /* sets of ids */
    uint32_t sessions_seen, cursor;
} map_state;

static void clear_map_state(void *state) {
    map_state *self = state;
    tr_u64_map_free(&self->held);
    tr_u64_map_free(&self->starved);
}

/* Starved means owed to a client that is short of budget, and not sent for half a second. */
static void note_holdings(map_state *self, const tr_session *session, bool is_chosen, uint32_t tick_hz) {
    bool is_short = tr_connection_get_stats(session->connection).deferred > 0;
    if (!is_short && !is_chosen) return;
    tr_held_object holding;
    for (uint32_t cursor = 0; tr_connection_next_held(session->connection, &cursor, &holding);) {
        if (is_chosen) tr_u64_map_put(&self->held, holding.id, 1);
        if (is_short && holding.owed && holding.waited_ticks > tick_hz / 2)
            tr_u64_map_put(&self->starved, holding.id, 1);
    }
}

/* With a chosen client, only it counts. False if it needs another turn. */
static bool collect_holdings(tr_exchange *exchange, map_state *self) {
    const tr_session_list *sessions = &exchange->hosted->sessions;
    while (self->sessions_seen < sessions->count) {
        const tr_session *session = sessions->items[self->sessions_seen++];
        if (exchange->session && session != exchange->session) continue;
        note_holdings(self, session, session == exchange->session, tr_host_settings(exchange->host)->server.tick_rate);
        if (tr_request_is_late(exchange->request)) return false;
    }
    return true;
}

static uint8_t state_of(const map_state *self, const tr_actor *actor) {
    if (!tr_net_of(actor)) return STATE_SERVER_ONLY;
    if (tr_u64_map_get(&self->starved, tr_id_of(actor)) != TR_NONE) return STATE_STARVED;
    return actor->net_dormancy >= TR_DORMANCY_ALL ? STATE_DORMANT : STATE_AWAKE;
}

/* An actor is drawn as its first shape, if it has one. */
static void add_outline(mark *out, const tr_actor *actor) {
    const tr_shape_component *shape = TR_FIND_COMPONENT(tr_shape_component, actor);
    if (!shape) return;
    const tr_box_component *box = TR_AS(tr_box_component, shape);
    const tr_sphere_component *sphere = TR_AS(tr_sphere_component, shape);
    const tr_capsule_component *capsule = TR_AS(tr_capsule_component, shape);
    float radius = sphere ? sphere->radius : capsule ? capsule->radius : 0;
    if (box) { /* an imported door's box is seldom centred on its hinge */
        tr_transform place = tr_scene_component_world_transform(shape);
        out->x = place.location.x;
        out->y = place.location.y;
        out->yaw = place.rotation.yaw;
    }
    out->shape = box ? SHAPE_BOX : SHAPE_ROUND;
    out->half_x = (box ? box->half_extents.x : radius) * shape->base.relative.scale.x;
    out->half_y = (box ? box->half_extents.y : radius) * shape->base.relative.scale.y;
}

static mark mark_of(const map_state *self, const tr_actor *actor) {
    tr_transform place = tr_actor_world_transform(actor);
    bool by_distance = tr_net_of(actor) && !actor->always_relevant && !actor->only_relevant_to_owner;
    mark out = {
        .id = tr_id_of(actor),
        .x = place.location.x,
        .y = place.location.y,
        .yaw = place.rotation.yaw,
        .cull_distance = by_distance ? actor->net_cull_distance : 0,
        .class_index = actor->base.cls->index,
        .state = state_of(self, actor),
        .held = tr_u64_map_get(&self->held, tr_id_of(actor)) != TR_NONE,
        .hidden = actor->hidden,
    };
    add_outline(&out, actor);
    return out;
}

tr_status tr_route_map(tr_exchange *exchange) {
    const char *client = tr_request_query(exchange->request, "client");
    if (client) TR_TRY(tr_exchange_find_session(exchange, client));
    map_state *self = tr_request_state(exchange->request, sizeof *self, clear_map_state);
    if (!collect_holdings(exchange, self)) return tr_request_yield(exchange->request);

    tr_string *out = &exchange->request->text;
    if (out->length == 0) {
        exchange->request->content_type = "application/octet-stream";
        tr_string_append(out, (const char *)&(map_header){MAP_VERSION, sizeof(mark)}, sizeof(map_header));
    }
    const tr_object *object;
    for (uint32_t seen = 1; (object = tr_heap_next(tr_world_heap(exchange->world), &self->cursor)); seen++) {
        const tr_actor *actor = TR_AS(tr_actor, object);
        if (actor) tr_string_append(out, (const char *)(mark[]){mark_of(self, actor)}, sizeof(mark));
        if (seen % OBJECTS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request)) {
            return tr_request_yield(exchange->request);
        }
    }
    return TR_OK;
}

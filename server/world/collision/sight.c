/* What line-of-sight relevancy needs to know of a world: the room that actors take, how far from its view point a
 * player may be looking from, and which shapes are walls. */
#include "server/world/collision/collision.h"
#include "server/world/collision/occlusion.h"

#define ROUND_TRIP_MAX_S 0.3f /* a client can make its own longer, and must not see further for that */
#define RESEND_S 0.1f         /* an actor is sent this much early, in case its first packet is lost */
#define JUMP_M 1.5f
#define CROUCH_M 0.8f
#define FLOOR_M 0.1f         /* the lowest part of an actor, which would else need the wall to go under the floor */
#define TELEPORT_M_S 200.0f  /* a view point that goes faster has not travelled */
#define OPENING_SPARE_M 0.5f /* more than an occluder's parts lie off its plane */

enum {
    INPUT_TICKS = 3, /* from an input's arrival to the state that follows from it */
    ANCESTORS_MAX = 8,
};

/* Actors. */

static void mark(const tr_actor *actor) {
    if (!actor->net_line_of_sight) return;
    tr_cold_data *cold = tr_cold_data_of(actor);
    tr_collision *collision = tr_collision_of(actor);
    if (!cold->is_unmeasured) tr_vector_push(&collision->unmeasured, actor->base.ref);
    cold->is_unmeasured = collision->uses_sight = true;
}

/* What hangs on an actor is seen with it, so it counts towards that one's room. */
void tr_sight_note_change(const tr_actor *actor) {
    if (!actor->net_line_of_sight && !tr_collision_of(actor)->uses_sight) return;
    for (int depth = 0; actor && depth <= ANCESTORS_MAX; depth++) {
        mark(actor);
        actor = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    }
}

static tr_bounds with_actor(tr_bounds bounds, const tr_actor *actor) {
    tr_vec3 feet = tr_actor_world_location(actor), eyes = feet;
    const tr_pawn *pawn = TR_AS(tr_pawn, actor);
    eyes.z += pawn ? TR_MAX(pawn->eye_height, 0) : 0;
    bounds = tr_bounds_union(bounds, (tr_bounds){feet, eyes});
    TR_EACH_SHAPE(shape, actor) {
        const tr_collider *collider = tr_shape_collider(shape);
        if (collider && collider->filter.blocks)
            bounds = tr_bounds_union(bounds, tr_posed_shape_bounds(&collider->posed));
    }
    return bounds;
}

void tr_sight_measure(const tr_actor *actor) {
    if (!actor->net_line_of_sight || !tr_net_of(actor) || tr_world_of(actor)->phase != TR_PHASE_PLAYING) return;
    tr_bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (const tr_actor *at = actor; at; at = tr_hierarchy_next_descendant(actor, at, TR_HIERARCHY_ATTACHMENT))
        bounds = with_actor(bounds, at);
    bounds.low.z += FLOOR_M;
    bounds.high.z = TR_MAX(bounds.high.z, bounds.low.z);

    const tr_world *world = tr_world_of(actor);
    tr_vec3 half = tr_vec3_scale(tr_vec3_sub(bounds.high, bounds.low), 0.5f);
    float radius = TR_MAX(half.x, half.y), corner = hypotf(half.x, half.y);
    float lag_s = actor->net_update_frequency > 1 ? 1 / actor->net_update_frequency : 1;
    float travel_m = world->mode->sight_speed * TR_MAX(RESEND_S, lag_s);
    tr_sight_volume volume = {.centre = tr_vec3_add(bounds.low, half),
                              .radius = radius,
                              .half_height = half.z,
                              .reach = corner - radius + world->mode->sight_margin + travel_m,
                              .rise = world->mode->sight_margin};
    tr_authority_set_sight_volume(world->authority, tr_net_of(actor), &volume);
}

void tr_sight_publish(tr_collision *collision) {
    const tr_world *world = collision->world;
    if (!collision->uses_sight) return;
    while (collision->unmeasured.count) {
        const tr_actor *actor = tr_heap_get(world->heap, tr_vector_pop(&collision->unmeasured), NULL);
        if (!actor) continue;
        actor->engine.cold->is_unmeasured = false;
        tr_sight_measure(actor);
    }
    float ticks = world->mode->sight_interval_s * (float)tr_world_tick_hz(world);
    tr_authority_set_sight_interval(world->authority, ticks > 1 ? (uint32_t)TR_MIN(ticks, UINT16_MAX) : 1);
}

/* Players. */

/* A predicting client is half a round trip ahead of the server, and hears from it half a round trip later. */
void tr_sight_update_viewer(const tr_collision *collision, tr_player *player, tr_vec3 last_location) {
    const tr_world *world = collision->world;
    if (!collision->uses_sight || (world->suspended && player->viewer.rise_m > 0)) return;
    float tick_hz = (float)tr_world_tick_hz(world), camera_m = world->mode->camera_distance;
    float round_trip_s = (float)tr_link_get_stats(tr_connection_link(player->connection))->rtt_ns / TR_NS_PER_S;
    float lead_s = TR_MIN(round_trip_s, ROUND_TRIP_MAX_S) + INPUT_TICKS / tick_hz;
    tr_vec3 velocity = tr_vec3_scale(tr_vec3_sub(player->viewer.location, last_location), tick_hz);
    if (!(tr_vec3_length(velocity) < TELEPORT_M_S)) velocity = (tr_vec3){0, 0, 0};

    float speed = world->mode->sight_speed, sideways = hypotf(velocity.x, velocity.y);
    player->viewer.reach_m = camera_m + TR_MAX(speed, sideways) * lead_s;
    player->viewer.rise_m = camera_m + TR_MAX(TR_MIN(speed * lead_s, JUMP_M), velocity.z * lead_s);
    player->viewer.drop_m = TR_MAX(CROUCH_M, -velocity.z * lead_s);
}

/* Walls. */

static const tr_filter SIGHT = {TR_CHANNEL_VISIBILITY,
                                TR_CHANNEL_BIT(TR_CHANNEL_STATIC) | TR_CHANNEL_BIT(TR_CHANNEL_DYNAMIC), 0};

static bool is_at_rest(const tr_shape_component *shape) {
    return tr_world_of(shape)->tick >= shape->record.resting_tick;
}

/* A player must be sure to have it on the screen, and in the place where the server has it. */
static bool is_wall(void *user, const tr_collider *collider) {
    (void)user;
    const tr_shape_component *shape = collider->user;
    for (const tr_actor *at = shape->record.actor; at; at = tr_hierarchy_parent(at, TR_HIERARCHY_ATTACHMENT)) {
        if (at->hidden || tr_actor_is_restricted(at)) return false;
    }
    return is_at_rest(shape);
}

bool tr_sight_find_occluder(void *world, const tr_sight_volume *viewer, const tr_sight_volume *target,
                            tr_occluder *found) {
    tr_probe sight = {
        .posed = tr_posed_shape_upright((tr_shape){{0, 0, 0}, 0}, viewer->centre), .filter = SIGHT, .accepts = is_wall};
    return tr_scene_find_occluder(&((tr_world *)world)->collision->scene, &sight, viewer, target, found);
}

static void note_opening(const tr_shape_component *shape, const tr_collider *collider) {
    if (!tr_filters_block(SIGHT, collider->filter) || !is_at_rest(shape)) return;
    tr_authority_note_opening(tr_world_of(shape)->authority, collider->posed.centre,
                              tr_shape_reach(collider->posed.shape) + OPENING_SPARE_M);
}

static bool is_same_wall(const tr_collider *a, const tr_collider *b) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): other bits only cost a needless search.
    return memcmp(&a->posed, &b->posed, sizeof a->posed) == 0 && a->mesh == b->mesh &&
           tr_vec3_equal(a->mesh_scale, b->mesh_scale) && tr_filters_block(SIGHT, b->filter);
}

void tr_sight_note_shape(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after) {
    const tr_world *world = tr_world_of(shape);
    tr_sight_note_change(shape->record.actor);
    if (!before || !tr_filters_block(SIGHT, before->filter) || (after && is_same_wall(before, after))) return;
    note_opening(shape, before);
    /* Clients draw it up to a second late. One that is only being put in place has no past there. */
    if (world->tick > shape->record.made_tick + 1)
        tr_record_of(shape)->resting_tick = world->tick + tr_world_tick_hz(world);
}

void tr_sight_review(const tr_actor *actor) {
    if (!tr_collision_of(actor)->uses_sight) return;
    for (const tr_actor *at = actor; at; at = tr_hierarchy_next_descendant(actor, at, TR_HIERARCHY_ATTACHMENT)) {
        TR_EACH_SHAPE(shape, at) {
            const tr_collider *collider = tr_shape_collider(shape);
            if (collider) note_opening(shape, collider);
        }
    }
}

/* Traces, sweeps, overlaps and distances on request. */
#include "base/sized.h"
#include "server/world/collision/collision.h"

static const tr_shape POINT = {{0, 0, 0}, 0};

float tr_ground_z(const tr_world *world) {
    const tr_game_mode *mode = world->mode;
    return mode->has_ground ? mode->ground_z : -INFINITY;
}

void tr_ground_sweep(const tr_world *world, const tr_probe *probe, tr_vec3 delta, tr_contact *contact) {
    float ground_z = tr_ground_z(world);
    if (delta.z >= 0 || probe->posed.centre.z < ground_z) return;
    if (!(probe->filter.blocks & TR_CHANNEL_BIT(TR_CHANNEL_STATIC))) return;
    float height = tr_posed_shape_bounds(&probe->posed).low.z - ground_z, share = TR_MAX(height, 0) / -delta.z;
    if (share > 1 || share >= contact->share) return;

    *contact = (tr_contact){.share = share, .normal = {0, 0, 1}, .depth = TR_MAX(-height, 0)};
    contact->point = tr_vec3_along(probe->posed.centre, delta, share);
    contact->point.z = ground_z;
}

tr_hit tr_hit_make(const tr_collision *collision, const tr_contact *contact, tr_vec3 from, tr_vec3 delta) {
    const tr_shape_component *shape = tr_shape_with_id(collision, contact->collider);
    return (tr_hit){.actor = tr_ref_to(shape ? shape->record.actor : NULL),
                    .shape = tr_ref_to(shape),
                    .point = contact->point,
                    .normal = contact->normal,
                    .location = tr_vec3_along(from, delta, contact->share),
                    .distance = tr_vec3_length(delta) * contact->share,
                    .depth = contact->depth};
}

static bool query_accepts(void *user, const tr_collider *collider) {
    const tr_query *query = user;
    return query->accepts(query->user, collider->user);
}

static bool read_query(const tr_world *world, const tr_query *given, tr_query *query) {
    *query = (tr_query){.channel = TR_CHANNEL_VISIBILITY};
    tr_error error;
    if (!given || tr_sized_read(query, sizeof *query, given, "tr_query", &error) == TR_OK) return true;
    tr_world_log_limited(world->collision->world, "a query finds nothing: %s", error.message);
    return false;
}

/* False if there is nothing finite to ask about. The probe borrows `query`. */
static bool make_probe(tr_probe *probe, tr_query *query, tr_shape shape, tr_pose pose) {
    *probe = (tr_probe){.posed = tr_posed_shape_make(shape, pose),
                        .filter = {(uint32_t)query->channel % 32, query->only ? query->only : TR_CHANNELS_ALL, 0},
                        .skipped_owner = tr_ref_to(query->ignore).bits,
                        .accepts = query->accepts ? query_accepts : NULL,
                        .user = query};
    return tr_vec3_is_finite(tr_posed_shape_bounds(&probe->posed).low);
}

bool tr_world_sweep(const tr_world *world, tr_shape shape, tr_pose from, tr_vec3 to, const tr_query *query,
                    tr_hit *hit) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return false;
    const tr_collision *collision = world->collision;
    tr_query known;
    if (!read_query(world, query, &known)) return false;
    tr_vec3 delta = tr_vec3_sub(to, from.location);
    tr_probe probe;
    if (!make_probe(&probe, &known, shape, from) || !tr_vec3_is_finite(delta)) return false;

    const tr_player_controller *viewer = known.as_seen_by ? tr_actor_owning_player(known.as_seen_by) : NULL;
    tr_contact contact;
    if (viewer && viewer->player) {
        tr_lag_compensation_sweep(collision, viewer->player, &probe, delta, &contact);
    } else {
        tr_scene_sweep(&collision->scene, &probe, delta, &contact);
    }
    tr_ground_sweep(world, &probe, delta, &contact);
    if (contact.share > 1) return false;
    if (hit) *hit = tr_hit_make(collision, &contact, probe.posed.centre, delta);
    return true;
}

bool tr_world_line_trace(const tr_world *world, tr_vec3 from, tr_vec3 to, const tr_query *query, tr_hit *hit) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return false;
    return tr_world_sweep(world, POINT, tr_pose_at(from), to, query, hit);
}

tr_result_set tr_result_set_begin(tr_collision *collision) {
    if (collision->result_keys.count) tr_u64_map_clear(&collision->result_keys);
    return (tr_result_set){.seen = &collision->result_keys};
}

void tr_result_set_add(tr_result_set *results, const tr_shape_component *shape) {
    const tr_actor *actor = shape->record.actor;
    if (results->actor_class && !tr_object_cast(actor, results->actor_class)) return;
    uint64_t key = results->actor_class ? tr_ref_to(actor).bits : tr_ref_to(shape).bits;
    if (tr_u64_map_get(results->seen, key) != TR_NONE) return;
    tr_u64_map_put(results->seen, key, 0);

    if (results->count < results->capacity && results->actors) results->actors[results->count] = actor;
    if (results->count < results->capacity && results->shapes) results->shapes[results->count] = shape;
    results->count++;
}

static uint32_t collect_touched(const tr_world *world, tr_shape shape, tr_pose pose, const tr_query *query,
                                tr_result_set *results) {
    tr_query known;
    if (!read_query(world, query, &known)) return 0;
    tr_probe probe;
    if (!make_probe(&probe, &known, shape, pose)) return 0;
    tr_scene_search search;
    tr_scene_search_begin(&search, &world->collision->scene, &probe, 0, (tr_vec3){0, 0, 0});
    tr_overlaps *overlaps = &world->collision->overlaps;
    uint32_t mark = overlaps->candidates.count;
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        if (tr_collider_separation(&probe.posed, collider, 0).distance <= 0)
            tr_vector_push(&overlaps->candidates, (tr_overlap_candidate){.theirs = collider->user});
    }
    tr_overlaps_sort_candidates(overlaps, mark);
    for (uint32_t i = mark; i < overlaps->candidates.count; i++)
        tr_result_set_add(results, overlaps->candidates.items[i].theirs);
    overlaps->candidates.count = mark;
    return results->count;
}

uint32_t tr_world_overlap_shapes(const tr_world *world, tr_shape shape, tr_pose pose, const tr_query *query,
                                 const tr_shape_component **shapes, uint32_t capacity) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    tr_result_set results = tr_result_set_begin(world->collision);
    results.shapes = shapes;
    results.capacity = capacity;
    return collect_touched(world, shape, pose, query, &results);
}

uint32_t tr_world_overlap_actors(const tr_world *world, tr_shape shape, tr_pose pose, const tr_query *query,
                                 const tr_actor **actors, uint32_t capacity) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    tr_result_set results = tr_result_set_begin(world->collision);
    results.actors = actors;
    results.capacity = capacity;
    results.actor_class = TR_CLASS(tr_actor);
    return collect_touched(world, shape, pose, query, &results);
}

bool tr_actor_line_trace(const void *self, tr_vec3 from, tr_vec3 to, tr_channel channel, tr_hit *hit) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return false;
    tr_query query = {.channel = channel};
    tr_vec3 delta = tr_vec3_sub(to, from);
    tr_probe probe;
    if (!make_probe(&probe, &query, POINT, tr_pose_at(from)) || !tr_vec3_is_finite(delta)) return false;

    tr_contact contact = {.share = INFINITY};
    TR_EACH_SHAPE(shape, self) {
        const tr_collider *collider = tr_shape_collider(shape);
        if (collider) tr_probe_sweep(&probe, delta, collider, &contact);
    }
    if (contact.share > 1) return false;
    if (hit) *hit = tr_hit_make(tr_collision_of(self), &contact, from, delta);
    return true;
}

float tr_actor_distance_to_collision(const void *self, tr_vec3 point, tr_channel channel, tr_vec3 *nearest) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return -1;
    tr_query query = {.channel = channel};
    tr_probe probe;
    if (!make_probe(&probe, &query, POINT, tr_pose_at(point))) return -1;

    tr_separation best = {.distance = INFINITY};
    TR_EACH_SHAPE(shape, self) {
        const tr_collider *collider = tr_shape_collider(shape);
        if (!collider || !tr_filters_block(probe.filter, collider->filter)) continue;
        tr_separation gap = tr_collider_separation(&probe.posed, collider, best.distance);
        if (gap.distance < best.distance) best = gap;
    }
    if (best.distance == INFINITY) return -1;
    if (nearest) *nearest = best.distance > 0 ? best.point : point;
    return TR_MAX(best.distance, 0);
}

static bool is_not_part_of(void *actor, const tr_shape_component *shape) {
    return shape->record.actor != actor;
}

bool tr_actor_can_see(const void *self, const tr_actor *other) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD(TR_READS, tr_actor, other) != TR_OK) return false;
    tr_vec3 from, to;
    tr_rotation unused;
    tr_actor_GetViewPoint(self, &from, &unused);
    tr_actor_GetViewPoint(other, &to, &unused);
    /* Something that lies on the ground is not hidden by it. */
    to.z = TR_MAX(to.z, tr_ground_z(tr_world_of(self)) + 0.01f);
    const tr_query *query =
        TR_QUERY(.channel = TR_CHANNEL_VISIBILITY, .ignore = self, .accepts = is_not_part_of, .user = (void *)other);
    return !tr_world_line_trace(tr_world_of(self), from, to, query, NULL);
}

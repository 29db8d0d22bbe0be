/* Pawns and bodies that move with a base.
 *
 * Invariant: whenever game code can rely on places (at the start of DuringPhysics, at the overlaps, and at the end of
 * the tick) every rider is at its offset on its base, whichever of the two ticked first. All riders are carried before
 * any of them steps, so none bumps into another that has yet to be carried. */
#include "server/world/collision/collision.h"

#define OFFSET_TOLERANCE_M 5e-4f
#define MOTION_MAX_M 10.0f /* in a tick; more is a teleport */

enum { STACK_MAX = 8 }; /* riders upon riders */

/* Its motion is not replicated, so writing it need not mark the component dirty. */
static tr_shape_motion *motion_of(const tr_shape_component *shape) {
    return (tr_shape_motion *)&shape->motion;
}

static uint8_t teleports_of(const tr_actor *actor) {
    uint8_t sum = 0;
    for (const tr_actor *at = actor; at; at = tr_hierarchy_parent(at, TR_HIERARCHY_ATTACHMENT)) sum += at->teleports;
    return sum;
}

void tr_riders_note_move(const tr_shape_component *shape, const tr_collider *before, tr_collider *after) {
    tr_collision *collision = tr_collision_of(shape);
    tr_shape_record *record = tr_record_of(shape);
    tr_shape_motion *motion = motion_of(shape);
    if (!tr_collider_is_structure(after)) return;

    uint8_t teleports = teleports_of(record->actor);
    bool is_in_play = before && tr_actor_has_begun_play(record->actor) && !collision->world->restoring;
    if (is_in_play && memcmp(&before->posed, &after->posed, offsetof(tr_posed_shape, shape)) != 0) {
        tr_collider_motion step = tr_motion_between(&before->posed, &after->posed);
        if (!motion->is_fresh) *motion = (tr_shape_motion){.is_fresh = true};
        motion->linear = tr_vec3_add(motion->linear, step.linear);
        motion->angular = tr_vec3_add(motion->angular, step.angular);
        if (teleports != record->teleports || tr_vec3_length(motion->linear) > MOTION_MAX_M)
            *motion = (tr_shape_motion){0};
        collision->riders_are_behind = true;
    }
    record->teleports = teleports;
    after->motion = (tr_collider_motion){motion->linear, motion->angular};
    if (tr_collider_is_moving(after) && !record->is_in_motion) {
        record->is_in_motion = true;
        tr_vector_push(&collision->in_motion, tr_ref_to(shape));
    }
}

/* A shape keeps its motion until it has stood still for a whole tick, since it may move later in a tick than its
 * riders. */
void tr_riders_begin_tick(tr_collision *collision) {
    collision->scene.motion_max_m = 0;
    for (uint32_t i = collision->in_motion.count; i-- > 0;) {
        const tr_shape_component *shape = tr_heap_get(collision->world->heap, collision->in_motion.items[i], NULL);
        const tr_collider *found = shape ? tr_shape_collider(shape) : NULL;
        if (found && shape->motion.is_fresh) {
            motion_of(shape)->is_fresh = false;
            collision->scene.motion_max_m = TR_MAX(collision->scene.motion_max_m, tr_collider_motion_bound(found));
            continue;
        }
        if (shape) *motion_of(shape) = (tr_shape_motion){0};
        if (shape) tr_record_of(shape)->is_in_motion = false;
        if (found) {
            tr_collider still = *found;
            still.motion = (tr_collider_motion){0};
            tr_scene_put(&collision->scene, &still);
        }
        tr_vector_swap_remove(&collision->in_motion, i);
    }
}

const tr_collider *tr_based_movement_base(const tr_based_movement *based, const tr_actor *actor) {
    if (!based->base.bits || actor->attach_parent.bits || !tr_vec3_equal(based->location, actor->location)) return NULL;
    const tr_shape_component *shape = TR_GET(tr_shape_component, actor, based->base);
    return shape ? tr_shape_collider(shape) : NULL;
}

const tr_actor *tr_shape_replicated_actor(const tr_shape_component *shape) {
    const tr_actor *actor = shape->record.actor;
    while (actor && !tr_net_of(actor)) actor = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    return actor;
}

bool tr_shape_is_expected_to_move(const tr_shape_component *shape) {
    for (const tr_actor *at = shape->record.actor; at; at = tr_hierarchy_parent(at, TR_HIERARCHY_ATTACHMENT)) {
        if (TR_AS(tr_pawn, at) || TR_FIND_COMPONENT(tr_mover_component, at)) return true;
    }
    return false;
}

/* A ship is relevant wherever any part of it is within its cull distance, and so always to those aboard. */
void tr_shape_extend_relevancy(const tr_shape_component *shape) {
    const tr_actor *root = tr_shape_attach_root(shape);
    const tr_collider *collider = tr_shape_collider(shape);
    if (!collider || !tr_net_of(root)) return;
    float reach =
        ceilf(tr_vec3_distance(collider->posed.centre, root->location) + tr_shape_reach(collider->posed.shape));
    tr_cold_data *cold = tr_cold_data_of(root);
    if (reach <= cold->reach_m || reach < root->net_cull_distance / 10) return;
    cold->reach_m = reach;
    tr_net_refresh(root);
}

/* A floor that never moves is not named, so that walking on it costs no more than walking on the ground. */
static const tr_actor *frame_for_clients(const tr_shape_component *shape, const tr_collider *base, tr_ref present) {
    const tr_actor *frame = tr_shape_replicated_actor(shape);
    if (!frame || tr_ref_equal(present, frame->base.ref)) return frame;
    return tr_collider_is_moving(base) || tr_shape_is_expected_to_move(shape) ? frame : NULL;
}

static void set_movement_base(const tr_actor *actor, const tr_actor *frame) {
    if (!frame && !actor->movement_base.bits) return;
    if (!tr_ref_equal(actor->movement_base, tr_ref_to(frame)))
        TR_EDIT(tr_actor, actor)->movement_base = tr_ref_to(frame);
    if (!frame) return;
    tr_transform transform = tr_actor_world_transform(frame);
    tr_vec3 offset = tr_transform_inverse_point(&transform, actor->location);
    if (tr_vec3_distance(offset, actor->movement_base_offset) < OFFSET_TOLERANCE_M) return;
    TR_EDIT(tr_actor, actor)->movement_base_offset = offset;
}

/* One that stands still is left untouched, so that it costs replication nothing. */
void tr_based_movement_place(tr_based_movement *based, const tr_actor *actor, tr_vec3 location, uint32_t base_id,
                             tr_vec3 offset) {
    tr_collision *collision = tr_collision_of(actor);
    const tr_collider *base = base_id ? tr_scene_find(&collision->scene, base_id) : NULL;
    const tr_shape_component *shape = base ? base->user : NULL;
    const tr_actor *frame = shape ? frame_for_clients(shape, base, actor->movement_base) : NULL;
    bool is_new_base = shape && !tr_ref_equal(based->base, tr_ref_to(shape));
    *based = (tr_based_movement){tr_ref_to(shape), offset, location};

    if (shape && TR_AS(tr_pawn, actor) && (is_new_base || !shape->record.has_carried_pawn)) {
        tr_shape_extend_relevancy(shape);
        tr_level_shapes_note_rider(shape);
    }
    const tr_actor *outer = collision->being_placed;
    collision->being_placed = actor;
    if (!tr_vec3_equal(location, actor->location)) tr_actor_set_world_location(actor, location);
    collision->being_placed = outer;
    if (tr_is_valid(actor)) set_movement_base(actor, frame);
}

void tr_riders_note_displacement(tr_actor *actor) {
    const tr_world *world = tr_world_of(actor);
    if (world->collision->being_placed == actor || world->restoring) return;
    actor->movement_base = (tr_ref){0};
}

static void carry(const tr_actor *actor, const tr_movement_component *movement, const tr_body_component *body,
                  int depth) {
    const tr_based_movement *based = movement ? &movement->based_movement : &body->based_movement;
    const tr_collider *base = tr_based_movement_base(based, actor);
    if (!base) return;
    const tr_actor *under = tr_shape_attach_root(base->user);
    const tr_movement_component *its_movement = TR_FIND_COMPONENT(tr_movement_component, under);
    const tr_body_component *its_body = TR_FIND_COMPONENT(tr_body_component, under);
    if ((its_movement || its_body) && depth < STACK_MAX) carry(under, its_movement, its_body, depth + 1);

    base = tr_is_valid(actor) ? tr_based_movement_base(based, actor) : NULL;
    if (!base || tr_is_anchored_at(base, based->offset, actor->location)) return;
    if (movement) {
        tr_movement_carry(movement, actor);
    } else {
        tr_body_carry(body, actor, base);
    }
}

void tr_riders_carry(tr_collision *collision) {
    if (!collision->riders_are_behind) return;
    TR_EACH(tr_movement_component, movement, collision->world) {
        if (movement->based_movement.base.bits) carry(tr_owning_actor(movement), movement, NULL, 0);
    }
    TR_EACH(tr_body_component, body, collision->world) {
        if (body->based_movement.base.bits) carry(tr_owning_actor(body), NULL, body, 0);
    }
    collision->riders_are_behind = false;
}

void tr_actor_check_crush(const tr_actor *actor, const tr_pushed *pushed) {
    if (!tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnCrushed))) return;
    tr_separation separation;
    const tr_collider *crusher = tr_find_crusher(pushed, &separation);
    if (!crusher) return;
    tr_contact contact = {0, separation.point, separation.normal, -separation.distance, crusher->id};
    tr_hit hit = tr_hit_make(tr_collision_of(actor), &contact, actor->location, (tr_vec3){0, 0, 0});
    tr_actor_OnCrushed(tr_object_edit(actor), TR_GET(tr_actor, actor, hit.actor), &hit);
}

#include "replication/physics/push.h"

#define CRUSH_DEPTH_M 0.05f
#define CARRY_MAX_M 10.0f    /* in a tick; further, and the base was teleported, with its riders */
#define PUSH_SPEED_MAX 50.0f /* metres a second; a collider that went faster was put there, and swept nothing aside */
#define SWEPT_PUSH_MIN_M 0.05f

enum { SLIDES_MAX = 3, PUSHES_MAX = 4 };

static const tr_vec3 ZERO = {0, 0, 0};

bool tr_is_anchored_at(const tr_collider *base, tr_vec3 offset, tr_vec3 location) {
    float rounding = 1e-4f + 4e-7f * (tr_vec3_length(location) + tr_vec3_length(offset));
    return tr_vec3_distance(tr_posed_shape_point_out(&base->posed, offset), location) < rounding;
}

static bool is_moving(void *user, const tr_collider *collider) {
    (void)user;
    return tr_collider_is_moving(collider);
}

/* The probe, for structure alone; and of that, for what `accepts` does if it is not NULL. */
static tr_probe for_structure(tr_probe probe, bool (*accepts)(void *, const tr_collider *)) {
    probe.only_structure = true;
    probe.accepts = accepts;
    return probe;
}

static bool is_fixed_beside(void *user, const tr_collider *collider) {
    const tr_collider *base = user;
    if (base->attach_root && collider->attach_root == base->attach_root) return false;
    return !tr_collider_is_moving(collider);
}

/* Collide and slide. Returns how far the probe got, and the first thing that it met. */
static tr_vec3 slide(const tr_pushed *pushed, tr_probe probe, tr_vec3 delta, tr_contact *first) {
    tr_vec3 gone = ZERO, start = probe.posed.centre;
    float to_ground = TR_MIN(pushed->ground_z - tr_posed_shape_bounds(&probe.posed).low.z, 0);
    *first = (tr_contact){.share = INFINITY};
    for (int i = 0; i < SLIDES_MAX && tr_vec3_dot(delta, delta) > 0; i++) {
        delta.z = TR_MAX(delta.z, to_ground - gone.z);
        probe.posed.centre = tr_vec3_add(start, gone);
        tr_contact contact;
        if (!tr_scene_sweep(pushed->scene, &probe, delta, &contact)) return tr_vec3_add(gone, delta);
        if (i == 0) *first = contact;

        float into = TR_MIN(tr_vec3_dot(contact.normal, delta), -1e-9f);
        float share = TR_MAX(contact.share + TR_SKIN_M / into, 0);
        gone = tr_vec3_along(gone, delta, share);
        delta = tr_vec3_scale(tr_vec3_along(delta, contact.normal, -into), 1 - share);
    }
    return gone;
}

tr_vec3 tr_carry(const tr_pushed *pushed, const tr_collider *base, tr_vec3 delta, tr_contact *blocker) {
    *blocker = (tr_contact){.share = INFINITY};
    if (tr_vec3_length(delta) > CARRY_MAX_M) return delta;
    tr_probe probe = for_structure(pushed->probe, is_fixed_beside);
    probe.skipped_id = base->id;
    probe.user = (void *)base;
    return slide(pushed, probe, delta, blocker);
}

/* Other pawns do not stop a push. They get one of their own when they find themselves overlapped. */
static tr_vec3 push_past(const tr_pushed *pushed, tr_probe probe, uint32_t pusher, tr_vec3 delta) {
    /* One mesh may be both what pushes and the wall behind. */
    probe.skipped_id = tr_scene_find(pushed->scene, pusher)->mesh ? 0 : pusher;
    return slide(pushed, for_structure(probe, NULL), delta, &(tr_contact){0});
}

/* A fast collider may have gone more than half through the shape, or all the way. In its frame it is the shape that
 * moved, so sweeping the shape along the opposite of their relative motion finds where they met. */
static tr_vec3 push_by_sweep(const tr_pushed *pushed, const tr_collider *base, float delta_s) {
    tr_probe probe = for_structure(pushed->probe, is_moving);
    tr_vec3 centre = probe.posed.centre, carried = base ? tr_collider_motion_at(base, centre) : ZERO, best = ZERO;
    uint32_t pusher = 0;
    tr_scene_search search;
    tr_scene_search_begin(&search, pushed->scene, &probe,
                          TR_MIN(2 * pushed->scene->motion_max_m, PUSH_SPEED_MAX * delta_s), ZERO);
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        tr_vec3 relative = tr_vec3_sub(tr_collider_motion_at(collider, centre), carried);
        float distance = tr_vec3_length(relative);
        if (distance < SWEPT_PUSH_MIN_M || distance > PUSH_SPEED_MAX * delta_s) continue;
        if (!tr_filters_block(probe.filter, collider->filter) || collider->filter.channel >= TR_LEVEL_CHANNELS)
            continue;

        tr_probe before = probe;
        before.posed.centre = tr_vec3_add(centre, relative);
        tr_contact contact = {.share = INFINITY};
        tr_probe_sweep(&before, tr_vec3_scale(relative, -1), collider, &contact);
        if (contact.share > 1 || contact.depth > 0) continue;
        float depth = tr_vec3_dot(relative, contact.normal) * (1 - contact.share) + TR_SKIN_M;
        float best_depth = tr_vec3_length(best);
        if (depth < best_depth || (depth == best_depth && collider->id > pusher)) continue;
        best = tr_vec3_scale(contact.normal, depth);
        pusher = collider->id;
    }
    return pusher ? push_past(pushed, pushed->probe, pusher, best) : ZERO;
}

tr_vec3 tr_push(const tr_pushed *pushed, const tr_collider *base, float delta_s) {
    tr_vec3 gone = 2 * pushed->scene->motion_max_m < SWEPT_PUSH_MIN_M ? ZERO : push_by_sweep(pushed, base, delta_s);
    tr_probe probe = pushed->probe;
    for (int i = 0; i < PUSHES_MAX; i++) {
        probe.posed.centre = tr_vec3_add(pushed->probe.posed.centre, gone);
        tr_separation separation;
        const tr_collider *deepest = tr_scene_nearest(pushed->scene, &probe, 0, &separation);
        if (!deepest) break;
        tr_vec3 way_out = tr_vec3_scale(separation.normal, TR_SKIN_M - separation.distance);
        gone = tr_vec3_add(gone, push_past(pushed, probe, deepest->id, way_out));
    }
    return gone;
}

const tr_collider *tr_find_crusher(const tr_pushed *pushed, tr_separation *separation) {
    if (pushed->scene->motion_max_m == 0) return NULL;
    tr_probe probe = for_structure(pushed->probe, is_moving);
    return tr_scene_nearest(pushed->scene, &probe, -CRUSH_DEPTH_M, separation);
}

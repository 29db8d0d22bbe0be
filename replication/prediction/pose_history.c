#include "replication/prediction/pose_history.h"

#define STRIDE_MAX 10.0f /* metres in a tick; more is a teleport */

void tr_history_init(tr_history *history, uint32_t length, tr_trail *(*trail_of)(const tr_collider *collider)) {
    *history = (tr_history){.length = length, .strides = tr_alloc(length, sizeof(float)), .trail_of = trail_of};
}

void tr_history_free(tr_history *history) {
    free(history->strides);
    history->strides = NULL;
}

void tr_history_begin_tick(tr_history *history, uint64_t tick) {
    uint64_t passed = TR_MIN(tick - history->tick, history->length);
    for (uint64_t i = 0; i < passed; i++) history->strides[(tick - i) % history->length] = 0;
    history->tick = tick;
}

size_t tr_trail_size(const tr_history *history) {
    return sizeof(tr_trail) + history->length * sizeof(tr_pose);
}

void tr_trail_restart(const tr_history *history, tr_trail *trail, tr_pose pose) {
    trail->oldest = trail->newest = history->tick;
    trail->poses[history->tick % history->length] = pose;
}

static tr_pose pose_at_tick(const tr_history *history, const tr_trail *trail, uint64_t tick) {
    return trail->poses[TR_CLAMP(tick, trail->oldest, trail->newest) % history->length];
}

/* The most that any side of its bounds moved. */
static float stride(tr_shape shape, tr_pose from, tr_pose to) {
    float distance = tr_vec3_distance(from.location, to.location);
    tr_quat a = from.rotation, b = to.rotation;
    float cosine = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    /* A capsule that turns about its own axis, as characters do, covers the same space. */
    bool spins_in_place = shape.half_extents.x == 0 && shape.half_extents.y == 0 && !a.x && !a.y && !b.x && !b.y;
    if (spins_in_place) return distance;
    return distance + 2 * sqrtf(TR_MAX(1 - cosine * cosine, 0)) * tr_vec3_length(shape.half_extents);
}

void tr_trail_record(tr_history *history, tr_trail *trail, tr_shape shape, tr_pose pose) {
    uint64_t tick = history->tick;
    tr_pose before = pose_at_tick(history, trail, tick - (tick > 0));
    if (!(tr_vec3_distance(before.location, pose.location) <= STRIDE_MAX)) {
        tr_trail_restart(history, trail, pose);
        return;
    }
    if (tick - trail->oldest >= history->length) trail->oldest = tick - history->length + 1;
    for (uint64_t rested = TR_MAX(trail->newest + 1, trail->oldest); rested < tick; rested++) {
        trail->poses[rested % history->length] = before;
    }
    trail->poses[tick % history->length] = pose;
    trail->newest = tick;

    float *longest = &history->strides[tick % history->length];
    *longest = TR_MAX(*longest, stride(shape, before, pose));
    history->lag_max = TR_MAX(history->lag_max, trail->lag);
}

static double within_reach(const tr_history *history, double tick) {
    double earliest = TR_MAX((double)history->tick - (history->length - 1), 0);
    return TR_CLAMP(tick, earliest, (double)history->tick);
}

static tr_pose pose_at(const tr_history *history, const tr_trail *trail, double tick) {
    uint64_t whole = (uint64_t)tick;
    tr_pose from = pose_at_tick(history, trail, whole), to = pose_at_tick(history, trail, whole + 1);
    float share = (float)(tick - (double)whole);
    return (tr_pose){tr_vec3_lerp(from.location, to.location, share), tr_quat_slerp(from.rotation, to.rotation, share)};
}

/* Nothing has come further since `tick` than the sum of the longest strides, so today's broad phase will do. */
static float travel_since(const tr_history *history, double tick) {
    float travel = 0;
    for (uint64_t at = (uint64_t)within_reach(history, tick); at <= history->tick; at++) {
        travel += history->strides[at % history->length];
    }
    return travel;
}

bool tr_history_sweep(const tr_history *history, const tr_scene *scene, double tick, const tr_probe *probe,
                      tr_vec3 delta, tr_contact *contact) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, travel_since(history, tick - history->lag_max), delta);
    *contact = (tr_contact){.share = INFINITY};
    for (const tr_collider *collider; (collider = tr_scene_search_next(&search));) {
        tr_collider then = *collider;
        const tr_trail *trail = history->trail_of(collider);
        if (trail) {
            tr_pose pose = pose_at(history, trail, within_reach(history, tick - trail->lag));
            then.solid = tr_solid_make(collider->solid.shape, pose);
        }
        tr_probe_sweep(probe, delta, &then, contact);
        search.walk.share = TR_MIN(contact->share, 1);
    }
    return contact->share <= 1;
}

uint16_t tr_view_write(double render_tick, uint64_t input_number) {
    uint64_t steps = (uint64_t)llround(render_tick * TR_VIEW_STEPS_PER_TICK);
    uint16_t view = (uint16_t)(steps - input_number * TR_VIEW_STEPS_PER_TICK);
    return view ? view : 1;
}

double tr_view_read(uint16_t view, uint64_t input_number, uint64_t tick) {
    int16_t steps_back = (int16_t)((tick - input_number) * TR_VIEW_STEPS_PER_TICK - view);
    return (double)tick - (view && steps_back > 0 ? (double)steps_back / TR_VIEW_STEPS_PER_TICK : 0);
}

#include "replication/prediction/rewind.h"

#define TRAVEL_MAX_M 10.0f /* metres in a tick; more is a teleport */

void tr_rewind_init(tr_rewind *rewind, uint32_t length, tr_rewind_buffer *(*buffer_of)(const tr_collider *collider)) {
    *rewind = (tr_rewind){.length = length, .max_travel_m = tr_alloc(length, sizeof(float)), .buffer_of = buffer_of};
}

void tr_rewind_free(tr_rewind *rewind) {
    free(rewind->max_travel_m);
    rewind->max_travel_m = NULL;
}

void tr_rewind_begin_tick(tr_rewind *rewind, uint64_t tick) {
    uint64_t passed = TR_MIN(tick - rewind->tick, rewind->length);
    for (uint64_t i = 0; i < passed; i++) rewind->max_travel_m[(tick - i) % rewind->length] = 0;
    rewind->tick = tick;
}

size_t tr_rewind_buffer_size(const tr_rewind *rewind) {
    return sizeof(tr_rewind_buffer) + rewind->length * sizeof(tr_pose);
}

void tr_rewind_buffer_restart(const tr_rewind *rewind, tr_rewind_buffer *buffer, tr_pose pose) {
    buffer->oldest = buffer->newest = rewind->tick;
    buffer->poses[rewind->tick % rewind->length] = pose;
}

static tr_pose pose_at_tick(const tr_rewind *rewind, const tr_rewind_buffer *buffer, uint64_t tick) {
    return buffer->poses[TR_CLAMP(tick, buffer->oldest, buffer->newest) % rewind->length];
}

/* The most that any side of its bounds moved. */
static float travel_between(tr_shape shape, tr_pose from, tr_pose to) {
    float distance = tr_vec3_distance(from.location, to.location);
    tr_quat a = from.rotation, b = to.rotation;
    float cosine = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    /* A capsule that turns about its own axis, as characters do, covers the same space. */
    bool spins_in_place = shape.half_extents.x == 0 && shape.half_extents.y == 0 && !a.x && !a.y && !b.x && !b.y;
    if (spins_in_place) return distance;
    return distance + 2 * sqrtf(TR_MAX(1 - cosine * cosine, 0)) * tr_vec3_length(shape.half_extents);
}

void tr_rewind_buffer_record(tr_rewind *rewind, tr_rewind_buffer *buffer, tr_shape shape, tr_pose pose) {
    uint64_t tick = rewind->tick;
    tr_pose before = pose_at_tick(rewind, buffer, tick - (tick > 0));
    if (!(tr_vec3_distance(before.location, pose.location) <= TRAVEL_MAX_M)) {
        tr_rewind_buffer_restart(rewind, buffer, pose);
        return;
    }
    if (tick - buffer->oldest >= rewind->length) buffer->oldest = tick - rewind->length + 1;
    for (uint64_t rested = TR_MAX(buffer->newest + 1, buffer->oldest); rested < tick; rested++) {
        buffer->poses[rested % rewind->length] = before;
    }
    buffer->poses[tick % rewind->length] = pose;
    buffer->newest = tick;

    float *longest = &rewind->max_travel_m[tick % rewind->length];
    *longest = TR_MAX(*longest, travel_between(shape, before, pose));
    rewind->lag_max = TR_MAX(rewind->lag_max, buffer->lag);
}

static double within_reach(const tr_rewind *rewind, double tick) {
    double earliest = TR_MAX((double)rewind->tick - (rewind->length - 1), 0);
    return TR_CLAMP(tick, earliest, (double)rewind->tick);
}

static tr_pose pose_at(const tr_rewind *rewind, const tr_rewind_buffer *buffer, double tick) {
    uint64_t whole = (uint64_t)tick;
    tr_pose from = pose_at_tick(rewind, buffer, whole), to = pose_at_tick(rewind, buffer, whole + 1);
    float share = (float)(tick - (double)whole);
    return (tr_pose){tr_vec3_lerp(from.location, to.location, share), tr_quat_slerp(from.rotation, to.rotation, share)};
}

/* Nothing has come further since `tick` than the sum of the longest max_travel_m, so today's broad phase will do. */
static float travel_since(const tr_rewind *rewind, double tick) {
    float travel = 0;
    for (uint64_t at = (uint64_t)within_reach(rewind, tick); at <= rewind->tick; at++) {
        travel += rewind->max_travel_m[at % rewind->length];
    }
    return travel;
}

bool tr_rewind_sweep(const tr_rewind *rewind, const tr_scene *scene, double tick, const tr_probe *probe, tr_vec3 delta,
                     tr_contact *contact) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, travel_since(rewind, tick - rewind->lag_max), delta);
    *contact = (tr_contact){.share = INFINITY};
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        tr_collider then = *collider;
        const tr_rewind_buffer *buffer = rewind->buffer_of(collider);
        if (buffer) {
            tr_pose pose = pose_at(rewind, buffer, within_reach(rewind, tick - buffer->lag));
            then.posed = tr_posed_shape_make(collider->posed.shape, pose);
        }
        tr_probe_sweep(probe, delta, &then, contact);
        search.query.share = TR_MIN(contact->share, 1);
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

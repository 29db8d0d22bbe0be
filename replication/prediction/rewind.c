#include "replication/prediction/rewind.h"

#include <assert.h>

#define TRAVEL_MAX_M 10.0f   /* in a tick; more is a teleport */
#define QUANTIZATION_M 0.02f /* what rounding on the wire may add to a drawn place */
#define PREDICTED_DOUBT 3.0  /* ticks by which a predicted pawn may be drawn behind its newest step */
#define UPDATES_MISSED 2.0   /* the one that the picture runs towards, and one that was lost */

enum { LINKS_MAX = 128 }; /* that one rewind follows; riders may stand on each other in a circle */

void tr_rewind_init(tr_rewind *rewind, uint32_t length) {
    *rewind = (tr_rewind){.length = length, .max_travel_m = tr_alloc(length, sizeof(float))};
}

void tr_rewind_free(tr_rewind *rewind) {
    while (rewind->histories.count) free(tr_vector_pop(&rewind->histories));
    while (rewind->spare.count) free(tr_vector_pop(&rewind->spare));
    tr_vector_free(&rewind->histories);
    tr_vector_free(&rewind->spare);
    tr_u64_map_free(&rewind->index_by_key);
    free(rewind->max_travel_m);
}

void tr_rewind_begin_tick(tr_rewind *rewind, uint64_t tick) {
    uint64_t passed = TR_MIN(tick - rewind->tick, rewind->length);
    for (uint64_t i = 0; i < passed; i++) rewind->max_travel_m[(tick - i) % rewind->length] = 0;
    rewind->tick = tick;
}

tr_rewind_history *tr_rewind_find(const tr_rewind *rewind, uint64_t key) {
    uint32_t index = tr_u64_map_get(&rewind->index_by_key, key);
    return index == TR_NONE ? NULL : rewind->histories.items[index];
}

void tr_rewind_forget(tr_rewind *rewind, uint64_t key) {
    uint32_t index = tr_u64_map_get(&rewind->index_by_key, key);
    if (index == TR_NONE) return;
    tr_vector_push(&rewind->spare, rewind->histories.items[index]);
    tr_u64_map_remove(&rewind->index_by_key, key);
    tr_vector_swap_remove(&rewind->histories, index);
    if (index < rewind->histories.count)
        tr_u64_map_put(&rewind->index_by_key, rewind->histories.items[index]->key, index);
}

static tr_rewind_history *add_history(tr_rewind *rewind, uint64_t key) {
    size_t size = sizeof(tr_rewind_history) + rewind->length * sizeof(tr_rewind_sample);
    tr_rewind_history *history = rewind->spare.count ? tr_vector_pop(&rewind->spare) : tr_alloc(1, size);
    *history = (tr_rewind_history){.key = key};
    tr_u64_map_put(&rewind->index_by_key, key, rewind->histories.count);
    tr_vector_push(&rewind->histories, history);
    return history;
}

static const tr_rewind_sample *sample_at(const tr_rewind *rewind, const tr_rewind_history *history, uint64_t tick) {
    assert(history->oldest <= history->newest && history->newest - history->oldest < rewind->length);
    return &history->samples[TR_CLAMP(tick, history->oldest, history->newest) % rewind->length];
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

void tr_rewind_note_travel(tr_rewind *rewind, float metres) {
    float *longest = &rewind->max_travel_m[rewind->tick % rewind->length];
    *longest = TR_MAX(*longest, metres);
}

tr_rewind_history *tr_rewind_record(tr_rewind *rewind, uint64_t key, tr_rewind_sample sample, tr_pose world,
                                    tr_shape shape, uint32_t lag) {
    uint64_t tick = rewind->tick;
    tr_rewind_history *history = tr_rewind_find(rewind, key);
    if (history && tr_vec3_distance(history->world.location, world.location) <= TRAVEL_MAX_M) {
        tr_rewind_sample before = *sample_at(rewind, history, tick);
        if (tick - history->oldest >= rewind->length) history->oldest = tick - rewind->length + 1;
        for (uint64_t rested = TR_MAX(history->newest + 1, history->oldest); rested < tick; rested++) {
            history->samples[rested % rewind->length] = before;
        }
        tr_rewind_note_travel(rewind, travel_between(shape, history->world, world));
    } else {
        if (!history) history = add_history(rewind, key);
        history->oldest = tick;
    }
    history->samples[tick % rewind->length] = sample;
    history->newest = tick;
    history->world = world;
    history->lag = lag;
    rewind->lag_max = TR_MAX(rewind->lag_max, lag);
    return history;
}

/* One walk up the frames. It can draw one link early or late, to see how far that would move the result. */
typedef struct estimate {
    const tr_rewind *rewind;
    const tr_rewind_view *view;
    uint64_t shifted;
    double shift;
    int links_left;
} estimate;

static bool is_led(const tr_rewind *rewind, const tr_rewind_view *view, uint64_t key) {
    const tr_rewind_history *link = view->led ? tr_rewind_find(rewind, view->led) : NULL;
    for (int depth = 0; link && link->is_frame && depth < LINKS_MAX; depth++) {
        if (link->key == key) return true;
        link = tr_rewind_find(rewind, sample_at(rewind, link, rewind->tick)->frame);
    }
    return false;
}

/* The ticks by which it was drawn ahead of its usual moment. Its client has had to forecast those. */
static double lead_of(const tr_rewind *rewind, const tr_rewind_view *view, const tr_rewind_history *history) {
    return is_led(rewind, view, history->key) ? view->lead * ((double)rewind->tick - view->tick + history->lag) : 0;
}

static double drawn_tick(const estimate *e, const tr_rewind_history *history) {
    double now = (double)e->rewind->tick;
    double tick = e->view->tick - history->lag + lead_of(e->rewind, e->view, history);
    if (history->key == e->view->predicted) tick = now;
    if (history->key == e->shifted) tick += e->shift;
    return TR_CLAMP(tick, 0, now);
}

static tr_pose blend(tr_pose from, tr_pose to, float share) {
    return (tr_pose){tr_vec3_lerp(from.location, to.location, share), tr_quat_slerp(from.rotation, to.rotation, share)};
}

static bool estimate_pose(estimate *e, uint64_t key, tr_pose *pose);

static bool place_in_frame(estimate *e, const tr_rewind_sample *sample, tr_pose local, tr_pose *pose) {
    *pose = local;
    if (!sample->frame) return true;
    tr_pose frame;
    if (!estimate_pose(e, sample->frame, &frame)) return false;
    *pose = tr_pose_compose(frame, local);
    if (sample->keeps_aim) pose->rotation = local.rotation;
    return true;
}

/* As on the client, getting on or off a base is blended in the world, and being attached or detached is not. */
static bool estimate_pose(estimate *e, uint64_t key, tr_pose *pose) {
    const tr_rewind_history *history = tr_rewind_find(e->rewind, key);
    if (!history || e->links_left-- <= 0) return false;
    double tick = drawn_tick(e, history);
    uint64_t whole = (uint64_t)tick;
    float share = (float)(tick - (double)whole);
    const tr_rewind_sample *from = sample_at(e->rewind, history, whole), *to = sample_at(e->rewind, history, whole + 1);
    if (from->frame == to->frame && from->rides == to->rides)
        return place_in_frame(e, from, blend(from->pose, to->pose, share), pose);

    if (!place_in_frame(e, from, from->pose, pose)) return false;
    tr_pose later;
    bool is_attached = (from->frame && !from->rides) || (to->frame && !to->rides);
    if (!is_attached && place_in_frame(e, to, to->pose, &later)) *pose = blend(*pose, later, share);
    return true;
}

static uint64_t frame_of(const tr_rewind *rewind, const tr_rewind_view *view, const tr_rewind_history *history) {
    return sample_at(rewind, history, (uint64_t)drawn_tick(&(estimate){.rewind = rewind, .view = view}, history))
        ->frame;
}

/* How far an honest client may have drawn it from `estimated`. Each link of its chain adds the distance that it would
 * make by being two of its updates early or late, and at most a second: that covers the chord between two updates, and
 * a lost one. A forecast that runs on where its actor turned back is off by twice its length. */
static float tolerance_m(const tr_rewind *rewind, const tr_rewind_view *view, uint64_t key, tr_vec3 estimated) {
    float tolerance = QUANTIZATION_M + (key == view->predicted ? view->unforeseen_m : 0);
    const tr_rewind_history *link = tr_rewind_find(rewind, key);
    for (int depth = 0; link && depth < LINKS_MAX; depth++) {
        double doubt = link->key == view->predicted ? PREDICTED_DOUBT
                                                    : TR_MIN(UPDATES_MISSED * link->lag, rewind->length / 2.0) + 0.5 +
                                                          2 * lead_of(rewind, view, link);
        float furthest = 0;
        for (int side = -1; side <= 1; side += 2) {
            tr_pose shifted;
            if (!estimate_pose(&(estimate){rewind, view, link->key, side * doubt, LINKS_MAX}, key, &shifted)) continue;
            furthest = TR_MAX(furthest, tr_vec3_distance(shifted.location, estimated));
        }
        tolerance += furthest;
        link = tr_rewind_find(rewind, frame_of(rewind, view, link));
    }
    return tolerance;
}

/* From the estimate to where the client drew the nearest link of the chain that it has reported. */
static tr_vec3 correction(const tr_rewind *rewind, const tr_rewind_view *view, uint64_t key) {
    const tr_rewind_history *link = view->drawn_count ? tr_rewind_find(rewind, key) : NULL;
    for (int depth = 0; link && depth < LINKS_MAX; depth++) {
        for (uint32_t i = 0; i < view->drawn_count; i++) {
            tr_pose estimated;
            if (view->drawn[i].key != link->key) continue;
            if (!estimate_pose(&(estimate){rewind, view, 0, 0, LINKS_MAX}, link->key, &estimated)) continue;
            tr_vec3 claimed = tr_vec3_sub(view->drawn[i].location, estimated.location);
            float distance = tr_vec3_length(claimed), most = tolerance_m(rewind, view, link->key, estimated.location);
            return distance > most ? tr_vec3_scale(claimed, most / distance) : claimed;
        }
        link = tr_rewind_find(rewind, frame_of(rewind, view, link));
    }
    return (tr_vec3){0, 0, 0};
}

bool tr_rewind_pose(const tr_rewind *rewind, const tr_rewind_view *view, uint64_t key, tr_pose *pose) {
    if (!estimate_pose(&(estimate){rewind, view, 0, 0, LINKS_MAX}, key, pose)) return false;
    pose->location = tr_vec3_add(pose->location, correction(rewind, view, key));
    return true;
}

/* A thing and its frame are rewound apart, so their travel may add up; and a correction may reach further back. */
float tr_rewind_margin_m(const tr_rewind *rewind, const tr_rewind_view *view) {
    double back = (double)rewind->tick - view->tick + (UPDATES_MISSED + 1) * rewind->lag_max + PREDICTED_DOUBT;
    uint64_t ticks = TR_MIN((uint64_t)back + 1, TR_MIN(rewind->tick + 1, rewind->length));
    float travel = 0;
    for (uint64_t i = 0; i < ticks; i++) travel += rewind->max_travel_m[(rewind->tick - i) % rewind->length];
    return QUANTIZATION_M + (rewind->lag_max ? 2 * travel : travel);
}

uint16_t tr_view_stamp(uint16_t view, uint64_t input_number) {
    return (uint16_t)(view + input_number * TR_VIEW_STEPS_PER_TICK);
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

/* An object's latest poses, by tick, and the prediction that both ends make from them. */
#pragma once

#include "base/memory.h"
#include "base/prefetch.h"
#include "proto/pose.h"

typedef struct tr_timed_pose {
    uint64_t tick;
    tr_wire_pose pose;
} tr_timed_pose;

/* Histories are interleaved in groups of this many. Objects that move together then keep each tick's samples side by
 * side, and a tick reads a few rows of memory, not a page for each object. */
enum { TR_HISTORY_GROUP = 64 };

/* A ring, with rising ticks. Zeroed has not been started. */
typedef struct tr_pose_history {
    tr_timed_pose *samples; /* every TR_HISTORY_GROUP-th is this one's */
    uint32_t next, count;
} tr_pose_history;

/* Owns the histories' memory. Zeroed is empty. */
typedef struct tr_history_pool {
    TR_VECTOR(tr_timed_pose *) groups, spare;
} tr_history_pool;

/* Those started with the `phase` that the others' rings have reached stay in step with them. */
void tr_pose_history_start(tr_pose_history *history, tr_history_pool *pool, uint64_t phase);
void tr_pose_history_end(tr_pose_history *history, tr_history_pool *pool);
void tr_history_pool_free(tr_history_pool *pool);

/* The newest has age 0, and -1 is the place of the next. */
static inline tr_timed_pose *tr_pose_history_place(const tr_pose_history *history, int age) {
    return &history->samples[(size_t)((history->next - 1 - (uint32_t)age) % TR_POSE_HISTORY) * TR_HISTORY_GROUP];
}

static inline void tr_pose_history_push(tr_pose_history *history, uint64_t tick, const tr_wire_pose *pose) {
    tr_timed_pose *sample = tr_pose_history_place(history, -1);
    sample->tick = tick;
    sample->pose = *pose;
    history->next++;
    history->count += history->count < TR_POSE_HISTORY;
}

static inline void tr_pose_history_prefetch(const tr_pose_history *history, int age) {
    if (history->samples) tr_prefetch_line(tr_pose_history_place(history, age));
}

/* The age of the sample in force at `tick`, or `count` if there is none. A right `guess` spares reading the others. */
static inline uint32_t tr_pose_history_find(const tr_pose_history *history, uint64_t tick, uint32_t guess) {
    if (guess < history->count && tr_pose_history_place(history, (int)guess)->tick == tick) return guess;
    uint32_t age = 0;
    while (age < history->count && tr_pose_history_place(history, (int)age)->tick > tick) age++;
    return age;
}

/* How much further something goes by the new tick, if it changed so much between the baseline's two. */
static inline int64_t tr_travel(int64_t change, tr_baseline baseline) {
    int span = baseline.older_age - baseline.age;
    return span > 1 ? change * baseline.age / span : change * baseline.age;
}

static inline int32_t tr_extrapolate(int32_t older, int32_t newer, tr_baseline baseline) {
    int64_t steps = newer + tr_travel((int64_t)newer - older, baseline);
    return (int32_t)TR_CLAMP(steps, -TR_POSE_STEPS_MAX, TR_POSE_STEPS_MAX);
}

/* Advances the angles of `newer`. */
void tr_extrapolate_angles(const tr_pose_format *format, const tr_wire_pose *older, tr_wire_pose *newer,
                           tr_baseline baseline, tr_turning turning);

/* Where the object would be, had it kept its velocity, and its way of turning. */
TR_ALWAYS_INLINE tr_wire_pose tr_pose_extrapolate(const tr_pose_format *format, const tr_wire_pose *older,
                                                  const tr_wire_pose *newer, tr_baseline baseline, tr_turning turning) {
    tr_wire_pose pose = *newer;
    pose.x = tr_extrapolate(older->x, newer->x, baseline);
    pose.y = tr_extrapolate(older->y, newer->y, baseline);
    pose.z = tr_extrapolate(older->z, newer->z, baseline);
    if (turning != TR_TURNING_NONE && baseline.older_age)
        tr_extrapolate_angles(format, older, &pose, baseline, turning);
    return pose;
}

/* Extrapolates to `tick`. False if the history is too short. `has_tick` says that the history usually holds that tick's
 * own pose already. */
TR_ALWAYS_INLINE bool tr_pose_predict(const tr_pose_format *format, const tr_pose_history *history, bool has_tick,
                                      uint64_t tick, tr_baseline baseline, tr_turning turning,
                                      tr_wire_pose *predicted) {
    uint32_t older_age = TR_MAX(baseline.age, baseline.older_age);
    uint32_t newer_at = tr_pose_history_find(history, tick - baseline.age, baseline.age - !has_tick);
    uint32_t older_at = tr_pose_history_find(history, tick - older_age, older_age - !has_tick);
    if (newer_at == history->count || older_at == history->count) return false;
    *predicted = tr_pose_extrapolate(format, &tr_pose_history_place(history, (int)older_at)->pose,
                                     &tr_pose_history_place(history, (int)newer_at)->pose, baseline, turning);
    return true;
}

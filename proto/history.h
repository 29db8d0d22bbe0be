/* An object's latest poses, by tick, from which both ends predict the next. */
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

/* The age of the sample in force at `tick`, or `count` if there is none. It is at least `least`. A right `guess` spares
 * reading the others. */
static inline uint32_t tr_pose_history_find(const tr_pose_history *history, uint64_t tick, uint32_t guess,
                                            uint32_t least) {
    if (guess < history->count && tr_pose_history_place(history, (int)guess)->tick == tick) return guess;
    uint32_t age = least;
    while (age < history->count && tr_pose_history_place(history, (int)age)->tick > tick) age++;
    return age;
}

/* The poses of a baseline's two ticks. Without an older tick, they are the same one. */
typedef struct tr_pose_pair {
    const tr_wire_pose *older, *newer;
} tr_pose_pair;

/* The ages of those two samples in a history. */
typedef struct tr_sample_ages {
    uint32_t newer, older;
} tr_sample_ages;

/* For an object that has a sample for every tick. `has_tick` says that it has this tick's already. */
static inline tr_sample_ages tr_usual_sample_ages(tr_baseline baseline, bool has_tick) {
    return (tr_sample_ages){baseline.age - !has_tick, TR_MAX(baseline.age, baseline.older_age) - !has_tick};
}

/* False if the history is too short. `*ages` is a guess, which it corrects. */
TR_ALWAYS_INLINE bool tr_pose_history_pair(const tr_pose_history *history, uint64_t tick, tr_baseline baseline,
                                           tr_sample_ages *ages, tr_pose_pair *pair) {
    uint32_t newer_at = tr_pose_history_find(history, tick - baseline.age, ages->newer, 0);
    uint32_t older_at = tr_pose_history_find(history, tick - TR_MAX(baseline.age, baseline.older_age),
                                             newer_at + ages->older - ages->newer, newer_at);
    if (older_at == history->count) return false;
    *ages = (tr_sample_ages){newer_at, older_at};
    pair->older = &tr_pose_history_place(history, (int)older_at)->pose;
    pair->newer = &tr_pose_history_place(history, (int)newer_at)->pose;
    return true;
}

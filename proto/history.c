#include "proto/history.h"

void tr_pose_history_start(tr_pose_history *history, tr_history_pool *pool, uint64_t phase) {
    if (pool->spare.count == 0) {
        tr_timed_pose *group = tr_alloc_lines(TR_HISTORY_GROUP * TR_POSE_HISTORY, sizeof *group);
        tr_vector_push(&pool->groups, group);
        tr_vector_reserve(&pool->spare, pool->groups.count * TR_HISTORY_GROUP);
        for (unsigned i = TR_HISTORY_GROUP; i-- > 0;) tr_vector_push(&pool->spare, group + i);
    }
    *history = (tr_pose_history){.samples = tr_vector_pop(&pool->spare), .next = (uint32_t)phase};
}

void tr_pose_history_end(tr_pose_history *history, tr_history_pool *pool) {
    if (history->samples) tr_vector_push(&pool->spare, history->samples);
    *history = (tr_pose_history){0};
}

void tr_history_pool_free(tr_history_pool *pool) {
    while (pool->groups.count) free(tr_vector_pop(&pool->groups));
    tr_vector_free(&pool->groups);
    tr_vector_free(&pool->spare);
}

/* Both ends must agree to the last bit, so this is all in whole numbers. Sines and cosines have this unit, and so has a
 * quarter turn of pitch. */
enum { UNIT = 1024, COSINE_MIN = UNIT / 16, FINE = 16 };

/* Bhaskara's approximation, for up to a quarter turn either way. */
static int32_t cosine_of(int32_t angle) {
    return (UNIT * UNIT - angle * angle) * UNIT / (UNIT * UNIT + angle * angle / 4);
}

/* A steady spin bends the Euler angles, most of all near the poles. Their second derivatives follow from their rates
 * and from the pitch. This gives what those add to each angle by the new tick, in 1 / FINE of a part. */
static void find_bends(const tr_pose_format *format, uint32_t pitch_parts, const int64_t change[3],
                       tr_baseline baseline, int64_t bends[3]) {
    int64_t turn = INT64_C(1) << format->rotation_bits, span = baseline.older_age - baseline.age;
    int32_t pitch = (int32_t)(tr_angle_between(format, 0, pitch_parts) * (int64_t)(4 * UNIT) / turn);
    pitch = TR_CLAMP(pitch, -UNIT, UNIT);
    int64_t cosine = TR_MAX(cosine_of(pitch), COSINE_MIN), sine = (pitch < 0 ? -1 : 1) * cosine_of(UNIT - abs(pitch));
    /* Changes are within 2^23, so these are within 2^57. */
    const int64_t products[3] = {change[1] * change[2] * cosine, change[0] * (change[1] * sine - change[2] * UNIT),
                                 change[0] * (change[2] * sine - change[1] * UNIT)};
    /* 22 / 7 stands for pi, which is half the radians in a turn. */
    for (int i = 0; i < 3; i++) {
        bends[i] = products[i] * FINE / turn * 22 * baseline.age * baseline.older_age /
                   (7 * span * span * (i ? cosine : UNIT));
    }
}

void tr_extrapolate_angles(const tr_pose_format *format, const tr_wire_pose *older, tr_wire_pose *newer,
                           tr_baseline baseline, tr_turning turning) {
    const int64_t change[3] = {tr_angle_between(format, older->pitch, newer->pitch),
                               tr_angle_between(format, older->yaw, newer->yaw),
                               tr_angle_between(format, older->roll, newer->roll)};
    int64_t bends[3] = {0};
    if (turning == TR_TURNING_RIGID) find_bends(format, newer->pitch, change, baseline, bends);
    uint32_t *angles[3] = {&newer->pitch, &newer->yaw, &newer->roll};
    for (int i = 0; i < 3; i++) {
        int64_t fine = tr_travel(change[i] * FINE, baseline) + bends[i];
        *angles[i] = tr_wrap_angle(format, *angles[i] + (uint64_t)((fine + (fine < 0 ? -FINE : FINE) / 2) / FINE));
    }
}

/* Location and rotation, which are most of the traffic. Both ends remember recent poses by tick, so a new one can be
 * sent as its difference from a straight line through two that the client has acknowledged. */
#pragma once

#include <troupe/math.h>

#include "proto/bits.h"
#include "reflect/support/prefetch.h"

enum {
    TR_POSE_HISTORY = 32,
    TR_BASELINE_AGE_MAX = TR_POSE_HISTORY - 1, /* ticks; so even a new pose each tick leaves the baseline remembered */
    TR_ROTATION_BITS_MIN = 4,
    TR_ROTATION_BITS_MAX = 24,
};

typedef struct tr_pose_format {
    double steps_per_m, step_m;
    unsigned rotation_bits;
} tr_pose_format;

/* In steps of the location's precision, up to 2^30 either way, and in 2^rotation_bits parts of a turn. */
typedef struct tr_pose {
    int32_t x, y, z;
    uint32_t pitch, yaw, roll;
} tr_pose;

static inline bool tr_pose_equal(const tr_pose *a, const tr_pose *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* NaN becomes zero, as does an infinite angle; a location too far out becomes the edge. */
tr_pose tr_pose_quantize(const tr_pose_format *format, const tr_vec3 *location, const tr_rotation *rotation);

static inline tr_vec3 tr_pose_location(const tr_pose_format *format, const tr_pose *pose) {
    double step_m = format->step_m;
    return (tr_vec3){(float)(pose->x * step_m), (float)(pose->y * step_m), (float)(pose->z * step_m)};
}

/* Above -180, and at most 180. Scaling to the top of 32 bits wraps the angle, and negating moves the half turn up. */
static inline float tr_pose_degrees(const tr_pose_format *format, uint32_t parts) {
    return (float)(int32_t)((0 - parts) << (32 - format->rotation_bits)) * (-360 * 0x1p-32f) + 0.0f;
}

static inline tr_rotation tr_pose_rotation(const tr_pose_format *format, const tr_pose *pose) {
    return (tr_rotation){tr_pose_degrees(format, pose->pitch), tr_pose_degrees(format, pose->yaw),
                         tr_pose_degrees(format, pose->roll)};
}

typedef struct tr_timed_pose {
    uint64_t tick;
    tr_pose pose;
} tr_timed_pose;

/* The latest poses, with rising ticks. Its holder provides room for TR_POSE_HISTORY samples. */
typedef struct tr_pose_history {
    tr_timed_pose *samples;
    uint64_t count; /* ever pushed */
} tr_pose_history;

static inline void tr_pose_history_push(tr_pose_history *history, uint64_t tick, const tr_pose *pose) {
    history->samples[history->count++ % TR_POSE_HISTORY] = (tr_timed_pose){tick, *pose};
}

/* Asks for the samples from `newest` to `oldest` in age. An age of -1 is the place of the next. */
static inline void tr_pose_history_prefetch(const tr_pose_history *history, int newest, int oldest) {
    if (!history->samples) return;
    /* Two samples share a line. */
    uint64_t last = history->count + TR_POSE_HISTORY - 1;
    for (uint64_t at = (last - (uint64_t)oldest) / 2; at <= (last - (uint64_t)newest) / 2; at++) {
        tr_prefetch_line(&history->samples[at * 2 % TR_POSE_HISTORY]);
    }
}

/* Room for the samples, in whole cache lines. Release it with free. */
tr_timed_pose *tr_pose_samples_create(void);

/* The newest has age 0. NULL past the oldest. */
static inline const tr_timed_pose *tr_pose_history_back(const tr_pose_history *history, uint32_t age) {
    if (age >= history->count || age >= TR_POSE_HISTORY) return NULL;
    return &history->samples[(history->count - 1 - age) % TR_POSE_HISTORY];
}

/* How many ticks ago the client acknowledged the object's last update, and the one before; 0 for none. */
typedef struct tr_baseline {
    uint8_t age, older_age;
} tr_baseline;

/* Where the object would be at `tick`, had it kept its velocity and its rotation. False if the history is too short. */
bool tr_pose_predict(const tr_pose_history *history, uint64_t tick, tr_baseline baseline, tr_pose *predicted);

/* A pose less its prediction, in zigzag form. */
typedef struct tr_residual {
    uint32_t x, y, z, pitch, yaw, roll;
} tr_residual;

/* False if it is so large that the absolute pose is as short. */
bool tr_residual_between(const tr_pose_format *format, const tr_pose *predicted, const tr_pose *pose,
                         tr_residual *residual);

/* Most things move over the ground and turn about Z, and then the other three need no bits. */
static inline bool tr_residual_is_planar(const tr_residual *residual) {
    return (residual->z | residual->pitch | residual->roll) == 0;
}

void tr_residual_write(const tr_pose_format *format, tr_baseline baseline, const tr_residual *residual,
                       tr_bit_writer *out);
/* The bits that tr_residual_write gives a planar residual, or none if they are more than `length_max`. */
tr_code tr_residual_planar_code(const tr_pose_format *format, tr_baseline baseline, const tr_residual *residual,
                                unsigned length_max);
/* Turns a predicted pose into the true one. */
void tr_residual_read(const tr_pose_format *format, tr_baseline baseline, bool planar, tr_bit_reader *in,
                      tr_pose *pose);

void tr_pose_write(const tr_pose_format *format, const tr_pose *pose, tr_bit_writer *out);
tr_pose tr_pose_read(const tr_pose_format *format, tr_bit_reader *in);

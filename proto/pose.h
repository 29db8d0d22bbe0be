/* Location and rotation, which are most of the traffic. Both ends remember recent poses by tick, so a new one can be
 * sent as its difference from a straight line through two that the client has acknowledged. */
#pragma once

#include <troupe/math.h>

#include "proto/bits.h"

enum {
    TR_POSE_HISTORY = 32,
    TR_BASELINE_AGE_MAX = TR_POSE_HISTORY - 1, /* ticks; so even a new pose each tick leaves the baseline remembered */
    TR_ROTATION_BITS_MIN = 4,
    TR_ROTATION_BITS_MAX = 24,
};

#define TR_POSE_STEPS_MAX (INT32_C(1) << 30)
#define TR_ANGLE_NOT_FINITE (UINT32_C(1) << 31)

typedef struct tr_pose_format {
    double steps_per_m, step_m;
    unsigned rotation_bits;
} tr_pose_format;

/* Lengths are in steps of the location's precision, up to 2^30 either way. Beyond that, what is over 2^30 is the
 * float's own bits but for the sign and the last, so far places, infinities and NaN have a form too. Angles are in
 * 2^rotation_bits parts of a turn, or are TR_ANGLE_NOT_FINITE plus 0 for NaN, 1 for infinity and 2 for its negative. */
typedef struct tr_wire_pose {
    int32_t x, y, z;
    uint32_t pitch, yaw, roll;
} tr_wire_pose;

static inline bool tr_pose_equal(const tr_wire_pose *a, const tr_wire_pose *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static inline uint32_t tr_wrap_angle(const tr_pose_format *format, uint64_t parts) {
    return (uint32_t)tr_low_bits(parts, format->rotation_bits);
}

/* The shorter way round. Half a turn is negative. */
static inline int32_t tr_angle_between(const tr_pose_format *format, uint32_t from, uint32_t to) {
    uint32_t half_turn = 1u << (format->rotation_bits - 1);
    return (int32_t)tr_wrap_angle(format, to - from + half_turn) - (int32_t)half_turn;
}

tr_wire_pose tr_pose_quantize(const tr_pose_format *format, const tr_vec3 *location, const tr_rotation *rotation);

/* Whether a length is beyond the steps, or an angle is not finite. Such a pose is never sent as a residual. */
static inline bool tr_pose_is_unusual(const tr_wire_pose *pose) {
    uint32_t lengths = ((uint32_t)pose->x + TR_POSE_STEPS_MAX) | ((uint32_t)pose->y + TR_POSE_STEPS_MAX) |
                       ((uint32_t)pose->z + TR_POSE_STEPS_MAX);
    return (lengths | pose->pitch | pose->yaw | pose->roll) >> 31;
}

/* For any pose. The next two are quicker, for one that is not unusual. */
void tr_pose_decode(const tr_pose_format *format, const tr_wire_pose *pose, tr_vec3 *location, tr_rotation *rotation);
/* A finite place for an unusual pose: NaN counts as zero, and a far length as the last step. */
tr_vec3 tr_pose_nearest_location(const tr_pose_format *format, const tr_wire_pose *pose);

static inline tr_vec3 tr_pose_location(const tr_pose_format *format, const tr_wire_pose *pose) {
    double step_m = format->step_m;
    return (tr_vec3){(float)(pose->x * step_m), (float)(pose->y * step_m), (float)(pose->z * step_m)};
}

/* Above -180, and at most 180. Scaling to the top of 32 bits wraps the angle, and negating moves the half turn up. */
static inline float tr_pose_degrees(const tr_pose_format *format, uint32_t parts) {
    return (float)(int32_t)((0 - parts) << (32 - format->rotation_bits)) * (-360 * 0x1p-32f) + 0.0f;
}

static inline tr_rotation tr_pose_rotation(const tr_pose_format *format, const tr_wire_pose *pose) {
    return (tr_rotation){tr_pose_degrees(format, pose->pitch), tr_pose_degrees(format, pose->yaw),
                         tr_pose_degrees(format, pose->roll)};
}

/* How many ticks ago the client acknowledged the object's last update, and an earlier one; 0 for none. */
typedef struct tr_baseline {
    uint8_t age, older_age;
} tr_baseline;

static inline bool tr_baseline_equal(tr_baseline a, tr_baseline b) {
    return (a.age == b.age) & (a.older_age == b.older_age);
}

enum { TR_RESIDUAL_ORDERS = 16 };

/* How angles are predicted to go on. */
typedef enum tr_turning {
    TR_TURNING_NONE,   /* they stay */
    TR_TURNING_STEADY, /* each keeps its rate, as when someone aims */
    TR_TURNING_RIGID,  /* the body keeps spinning about one axis */
    TR_TURNING_COUNT,
} tr_turning;

/* How the residuals of one baseline age are coded. The server fits it to the way that its world moves. */
typedef struct tr_pose_coding {
    uint8_t length_order, angle_order; /* of their Rice codes */
    uint8_t turning;                   /* a tr_turning */
    bool marks_turns;                  /* a bit says whether an angle has a residual at all */
    bool is_spatial;                   /* the usual update has all six residuals, not just x, y and yaw */
    bool is_terse;                     /* the usual update on the next channel has no header */
    bool steers;                       /* the velocity turns with the yaw, as a vehicle's or a runner's does */
    bool packs_lengths, packs_turns;   /* in a spatial residual, three small numbers share one codeword */
} tr_pose_coding;

void tr_pose_coding_write(tr_pose_coding coding, tr_bit_writer *out);
tr_pose_coding tr_pose_coding_read(tr_bit_reader *in);

void tr_pose_write(const tr_pose_format *format, const tr_wire_pose *pose, tr_bit_writer *out);
tr_wire_pose tr_pose_read(const tr_pose_format *format, tr_bit_reader *in);

/* Vectors, rotations, transforms and colours. Metres and degrees; X is forward, Y left and Z up. */
#pragma once

#include <math.h>
#include <troupe/markup.h>
#include <troupe/status.h>

TR_BEGIN_DECLS

TMODULE(tr_core)

/** A point or a direction, in metres. */
TSTRUCT()
typedef struct tr_vec3 {
    TPROPERTY() float x;
    TPROPERTY() float y;
    TPROPERTY() float z;
} tr_vec3;

/** Degrees. Roll about X comes first, then pitch (nose up), then yaw about Z (from X towards Y). */
TSTRUCT()
typedef struct tr_rotation {
    TPROPERTY() float pitch;
    TPROPERTY() float yaw;
    TPROPERTY() float roll;
} tr_rotation;

/** Scale, then rotation, then location. */
TSTRUCT()
typedef struct tr_transform {
    TPROPERTY() tr_vec3 location;
    TPROPERTY() tr_rotation rotation;
    TPROPERTY(Default=(x=1, y=1, z=1)) tr_vec3 scale;
} tr_transform;

/** sRGB with alpha. */
TSTRUCT()
typedef struct tr_color {
    TPROPERTY() uint8_t r;
    TPROPERTY() uint8_t g;
    TPROPERTY() uint8_t b;
    TPROPERTY(Default=255) uint8_t a;
} tr_color;

/* A rotation in the form that composes and blends. */
typedef struct tr_quat {
    float x, y, z, w;
} tr_quat;

#define TR_PI 3.14159265358979323846f
#define TR_RADIANS_PER_DEGREE (TR_PI / 180)

static inline tr_vec3 tr_vec3_make(float x, float y, float z) {
    tr_vec3 v = {x, y, z};
    return v;
}

static inline bool tr_vec3_equal(tr_vec3 a, tr_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Angle by angle, so 0 and 360 differ. */
static inline bool tr_rotation_equal(tr_rotation a, tr_rotation b) {
    return a.pitch == b.pitch && a.yaw == b.yaw && a.roll == b.roll;
}

static inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline tr_vec3 tr_vec3_scale(tr_vec3 v, float factor) {
    return tr_vec3_make(v.x * factor, v.y * factor, v.z * factor);
}

static inline float tr_vec3_dot(tr_vec3 a, tr_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float tr_vec3_length(tr_vec3 v) {
    return sqrtf(tr_vec3_dot(v, v));
}

static inline float tr_vec3_distance(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_length(tr_vec3_sub(a, b));
}

/* Zero stays zero. */
static inline tr_vec3 tr_vec3_normalize(tr_vec3 v) {
    float length = tr_vec3_length(v);
    return length > 1e-12f ? tr_vec3_scale(v, 1 / length) : tr_vec3_make(0, 0, 0);
}

static inline tr_vec3 tr_vec3_lerp(tr_vec3 from, tr_vec3 to, float share) {
    return tr_vec3_add(from, tr_vec3_scale(tr_vec3_sub(to, from), share));
}

static inline tr_transform tr_transform_at(tr_vec3 location) {
    tr_transform transform = {location, {0, 0, 0}, {1, 1, 1}};
    return transform;
}

/* In radians. Unlike the C library's, these give the same bits on every platform, as does all else in this header. Use
 * them in a move step, which a client must compute exactly as the server does. */
TR_API float tr_sin(float radians);
TR_API float tr_cos(float radians);
TR_API float tr_atan2(float y, float x);

TR_API tr_quat tr_quat_from_rotation(tr_rotation rotation);
TR_API tr_rotation tr_quat_to_rotation(tr_quat quat);
/* The result applies `inner` first. */
TR_API tr_quat tr_quat_multiply(tr_quat outer, tr_quat inner);
TR_API tr_quat tr_quat_inverse(tr_quat quat);
TR_API tr_vec3 tr_quat_rotate(tr_quat quat, tr_vec3 v);
TR_API tr_quat tr_quat_slerp(tr_quat from, tr_quat to, float share);

TR_API tr_vec3 tr_rotation_forward(tr_rotation rotation);
/* The rotation, without roll, whose forward is `direction`. */
TR_API tr_rotation tr_rotation_facing(tr_vec3 direction);

TR_API tr_vec3 tr_transform_point(const tr_transform *transform, tr_vec3 local);
TR_API tr_vec3 tr_transform_inverse_point(const tr_transform *transform, tr_vec3 world);
/* A child's world transform from its relative one, and back. */
TR_API tr_transform tr_transform_compose(const tr_transform *parent, const tr_transform *relative);
TR_API tr_transform tr_transform_relative(const tr_transform *parent, const tr_transform *world);

TR_END_DECLS

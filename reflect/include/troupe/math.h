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

/* The vector (x, y, z). */
static inline tr_vec3 tr_vec3_make(float x, float y, float z) {
    tr_vec3 v = {x, y, z};
    return v;
}

/* Whether all three parts are exactly equal. */
static inline bool tr_vec3_equal(tr_vec3 a, tr_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Angle by angle, so 0 and 360 differ. */
static inline bool tr_rotation_equal(tr_rotation a, tr_rotation b) {
    return a.pitch == b.pitch && a.yaw == b.yaw && a.roll == b.roll;
}

/* a + b. */
static inline tr_vec3 tr_vec3_add(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.x + b.x, a.y + b.y, a.z + b.z);
}

/* a - b. */
static inline tr_vec3 tr_vec3_sub(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.x - b.x, a.y - b.y, a.z - b.z);
}

/* Each part times `factor`. */
static inline tr_vec3 tr_vec3_scale(tr_vec3 v, float factor) {
    return tr_vec3_make(v.x * factor, v.y * factor, v.z * factor);
}

/* The dot product. */
static inline float tr_vec3_dot(tr_vec3 a, tr_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* The cross product, by the right-hand rule. */
static inline tr_vec3 tr_vec3_cross(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* The Euclidean length. */
static inline float tr_vec3_length(tr_vec3 v) {
    return sqrtf(tr_vec3_dot(v, v));
}

/* The distance between two points. */
static inline float tr_vec3_distance(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_length(tr_vec3_sub(a, b));
}

/* The same direction, with length 1. Zero stays zero. */
static inline tr_vec3 tr_vec3_normalize(tr_vec3 v) {
    float length = tr_vec3_length(v);
    return length > 1e-12f ? tr_vec3_scale(v, 1 / length) : tr_vec3_make(0, 0, 0);
}

/* The point that is `share` of the way from `from`, at 0, to `to`, at 1. */
static inline tr_vec3 tr_vec3_lerp(tr_vec3 from, tr_vec3 to, float share) {
    return tr_vec3_add(from, tr_vec3_scale(tr_vec3_sub(to, from), share));
}

/* A transform that only moves. */
static inline tr_transform tr_transform_at(tr_vec3 location) {
    tr_transform transform = {location, {0, 0, 0}, {1, 1, 1}};
    return transform;
}

/* The sine. Unlike the C library's, it gives the same bits on every platform, as does all else in this header. Use it
 * in a move step, which a client must compute exactly as the server does. */
TR_API float tr_sin(float radians);
/* The cosine, with the same bits on every platform. */
TR_API float tr_cos(float radians);
/* The angle of (x, y) in radians, with the same bits on every platform. */
TR_API float tr_atan2(float y, float x);

/* The same rotation, as a quaternion. */
TR_API tr_quat tr_quat_from_rotation(tr_rotation rotation);
/* The same rotation, as three angles. */
TR_API tr_rotation tr_quat_to_rotation(tr_quat quat);
/* The result applies `inner` first. */
TR_API tr_quat tr_quat_multiply(tr_quat outer, tr_quat inner);
/* The rotation that undoes it. */
TR_API tr_quat tr_quat_inverse(tr_quat quat);
/* The vector, turned by the rotation. */
TR_API tr_vec3 tr_quat_rotate(tr_quat quat, tr_vec3 v);
/* The rotation that is `share` of the way from `from`, at 0, to `to`, at 1. */
TR_API tr_quat tr_quat_slerp(tr_quat from, tr_quat to, float share);

/* The direction that it faces, with length 1. */
TR_API tr_vec3 tr_rotation_forward(tr_rotation rotation);
/* The rotation, without roll, whose forward is `direction`. */
TR_API tr_rotation tr_rotation_facing(tr_vec3 direction);

/* A point of the transform's own frame, in the world. */
TR_API tr_vec3 tr_transform_point(const tr_transform *transform, tr_vec3 local);
/* A point of the world, in the transform's own frame. */
TR_API tr_vec3 tr_transform_inverse_point(const tr_transform *transform, tr_vec3 world);
/* A child's world transform, from its relative one. */
TR_API tr_transform tr_transform_compose(const tr_transform *parent, const tr_transform *relative);
/* A child's relative transform, from its world one. */
TR_API tr_transform tr_transform_relative(const tr_transform *parent, const tr_transform *world);

TR_END_DECLS

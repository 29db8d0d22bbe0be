/* Distance and sweeps between two shapes. */
#pragma once

#include <troupe/motion.h>

/* A shape at a pose, in the form that the tests between shapes use. */
typedef struct tr_solid {
    tr_vec3 centre;
    tr_vec3 axes[3];
    tr_shape shape;
} tr_solid;

typedef struct tr_bounds {
    tr_vec3 low, high;
} tr_bounds;

typedef struct tr_gap {
    float distance; /* below 0 by the depth of an overlap */
    tr_vec3 normal; /* the way in which the first solid gets away from the second fastest */
    tr_vec3 point;  /* on the second */
} tr_gap;

tr_solid tr_solid_make(tr_shape shape, tr_pose pose);
tr_bounds tr_solid_bounds(const tr_solid *solid);
tr_gap tr_solid_gap(const tr_solid *a, const tr_solid *b);

/* Moves `mover` by `delta` until it touches `target`. One that starts touching, or inside, is stopped only if it is
 * heading further in. Leaves `contact->collider` alone. */
bool tr_solid_sweep(const tr_solid *mover, tr_vec3 delta, const tr_solid *target, tr_contact *contact);

static inline tr_solid tr_solid_upright(tr_shape shape, tr_vec3 centre) {
    return (tr_solid){centre, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, shape};
}

static inline tr_vec3 tr_solid_direction_in(const tr_solid *solid, tr_vec3 v) {
    return (tr_vec3){tr_vec3_dot(v, solid->axes[0]), tr_vec3_dot(v, solid->axes[1]), tr_vec3_dot(v, solid->axes[2])};
}

static inline tr_vec3 tr_solid_direction_out(const tr_solid *solid, tr_vec3 v) {
    tr_vec3 level = tr_vec3_add(tr_vec3_scale(solid->axes[0], v.x), tr_vec3_scale(solid->axes[1], v.y));
    return tr_vec3_add(level, tr_vec3_scale(solid->axes[2], v.z));
}

/* From the world into the solid's frame, and back. */
static inline tr_vec3 tr_solid_point_in(const tr_solid *solid, tr_vec3 point) {
    return tr_solid_direction_in(solid, tr_vec3_sub(point, solid->centre));
}

static inline tr_vec3 tr_solid_point_out(const tr_solid *solid, tr_vec3 point) {
    return tr_vec3_add(solid->centre, tr_solid_direction_out(solid, point));
}

static inline tr_pose tr_pose_of(const tr_transform *transform) {
    return (tr_pose){transform->location, tr_quat_from_rotation(transform->rotation)};
}

static inline tr_pose tr_pose_compose(tr_pose parent, tr_pose relative) {
    return (tr_pose){tr_vec3_add(parent.location, tr_quat_rotate(parent.rotation, relative.location)),
                     tr_quat_multiply(parent.rotation, relative.rotation)};
}

static inline tr_pose tr_pose_relative(tr_pose parent, tr_pose world) {
    tr_quat back = tr_quat_inverse(parent.rotation);
    return (tr_pose){tr_quat_rotate(back, tr_vec3_sub(world.location, parent.location)),
                     tr_quat_multiply(back, world.rotation)};
}

/* `from`, plus `direction` times `amount`. */
static inline tr_vec3 tr_vec3_along(tr_vec3 from, tr_vec3 direction, float amount) {
    return tr_vec3_add(from, tr_vec3_scale(direction, amount));
}

static inline bool tr_vec3_is_finite(tr_vec3 v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

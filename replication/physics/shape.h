/* Distance and sweeps between two shapes. */
#pragma once

#include <troupe/motion.h>

/* A shape at a pose, in the form that the tests between shapes use. */
typedef struct tr_posed_shape {
    tr_vec3 centre;
    tr_vec3 axes[3];
    tr_shape shape;
} tr_posed_shape;

typedef struct tr_bounds {
    tr_vec3 low, high;
} tr_bounds;

typedef struct tr_separation {
    float distance; /* below 0 by the depth of an overlap */
    tr_vec3 normal; /* the way in which the first shape gets away from the second fastest */
    tr_vec3 point;  /* on the second */
} tr_separation;

tr_posed_shape tr_posed_shape_make(tr_shape shape, tr_pose pose);
tr_bounds tr_posed_shape_bounds(const tr_posed_shape *posed);
tr_separation tr_posed_shape_separation(const tr_posed_shape *a, const tr_posed_shape *b);

/* Moves `mover` by `delta` until it touches `target`. One that starts touching, or inside, is stopped only if it is
 * heading further in. Leaves `contact->collider` alone. */
bool tr_posed_shape_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_posed_shape *target,
                          tr_contact *contact);

typedef struct tr_triangle {
    tr_vec3 corners[3];
} tr_triangle;

/* The same two, against a triangle. A separation that is above `range` may be given as INFINITY. */
tr_separation tr_triangle_separation(const tr_posed_shape *shape, const tr_triangle *triangle, float range);
bool tr_triangle_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_triangle *target, tr_contact *contact);

static inline tr_posed_shape tr_posed_shape_upright(tr_shape shape, tr_vec3 centre) {
    return (tr_posed_shape){centre, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, shape};
}

static inline tr_vec3 tr_posed_shape_direction_in(const tr_posed_shape *posed, tr_vec3 v) {
    return (tr_vec3){tr_vec3_dot(v, posed->axes[0]), tr_vec3_dot(v, posed->axes[1]), tr_vec3_dot(v, posed->axes[2])};
}

static inline tr_vec3 tr_posed_shape_direction_out(const tr_posed_shape *posed, tr_vec3 v) {
    tr_vec3 level = tr_vec3_add(tr_vec3_scale(posed->axes[0], v.x), tr_vec3_scale(posed->axes[1], v.y));
    return tr_vec3_add(level, tr_vec3_scale(posed->axes[2], v.z));
}

/* From the world into the shape's frame, and back. */
static inline tr_vec3 tr_posed_shape_point_in(const tr_posed_shape *posed, tr_vec3 point) {
    return tr_posed_shape_direction_in(posed, tr_vec3_sub(point, posed->centre));
}

static inline tr_vec3 tr_posed_shape_point_out(const tr_posed_shape *posed, tr_vec3 point) {
    return tr_vec3_add(posed->centre, tr_posed_shape_direction_out(posed, point));
}

/* From its centre to its furthest point. */
static inline float tr_shape_reach(tr_shape shape) {
    return tr_vec3_length(shape.half_extents) + shape.radius;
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

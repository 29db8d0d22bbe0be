/* A shape's core is a box that may be flat in any direction: a point for a sphere, a segment for a capsule. The gap
 * between two shapes is the gap between their cores, less their radii, so one method serves every pair. */
#include "replication/physics/shape.h"

#include <assert.h>

#include "base/memory.h"

#define TOUCHING 1e-4f       /* metres */
#define CORES_APART 1e-3f    /* any nearer, and the line between them is too short to give a normal */
#define NEAR_PLANE 0.05f     /* metres */
#define GLANCING_SHARE 1e-4f /* of a sweep's length; closing by less than this is sliding */

enum { SWEEP_STEPS_MAX = 32 };

typedef struct nearest {
    tr_vec3 on_first, on_second;
    float squared;
} nearest;

static float component(tr_vec3 v, int axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

tr_posed_shape tr_posed_shape_make(tr_shape shape, tr_pose pose) {
    float x = pose.rotation.x, y = pose.rotation.y, z = pose.rotation.z, w = pose.rotation.w;
    return (tr_posed_shape){pose.location,
                            {{1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)},
                             {2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)},
                             {2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)}},
                            shape};
}

static float core_reach(const tr_posed_shape *posed, tr_vec3 direction) {
    tr_vec3 local = tr_posed_shape_direction_in(posed, direction);
    return tr_vec3_dot((tr_vec3){fabsf(local.x), fabsf(local.y), fabsf(local.z)}, posed->shape.half_extents);
}

tr_bounds tr_posed_shape_bounds(const tr_posed_shape *posed) {
    tr_vec3 reach = {posed->shape.radius, posed->shape.radius, posed->shape.radius};
    for (int i = 0; i < 3; i++) {
        tr_vec3 axis = posed->axes[i];
        tr_vec3 spread = {fabsf(axis.x), fabsf(axis.y), fabsf(axis.z)};
        reach = tr_vec3_along(reach, spread, component(posed->shape.half_extents, i));
    }
    return (tr_bounds){tr_vec3_sub(posed->centre, reach), tr_vec3_add(posed->centre, reach)};
}

static tr_vec3 clamp_to_box(tr_vec3 point, tr_vec3 half) {
    return (tr_vec3){TR_CLAMP(point.x, -half.x, half.x), TR_CLAMP(point.y, -half.y, half.y),
                     TR_CLAMP(point.z, -half.z, half.z)};
}

/* Half the derivative of the squared distance from the box to `middle + t * arm`. */
static float distance_slope(tr_vec3 middle, tr_vec3 arm, tr_vec3 half, float t) {
    tr_vec3 point = tr_vec3_along(middle, arm, t);
    return tr_vec3_dot(tr_vec3_sub(point, clamp_to_box(point, half)), arm);
}

/* Finds the root of distance_slope. The squared distance is convex, so its slope only rises; and the slope is linear
 * between the places where the segment crosses a face's plane. So bracket the root with those, and interpolate. */
static float nearest_along_segment(tr_vec3 middle, tr_vec3 arm, tr_vec3 half) {
    float low = -1, low_slope = distance_slope(middle, arm, half, low);
    if (low_slope >= 0) return low;
    float high = 1, high_slope = distance_slope(middle, arm, half, high);
    if (high_slope <= 0) return high;

    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        if (component(arm, axis) == 0) continue;
        float plane = face % 2 ? component(half, axis) : -component(half, axis);
        float t = (plane - component(middle, axis)) / component(arm, axis);
        if (t <= low || t >= high) continue;
        float slope = distance_slope(middle, arm, half, t);
        if (slope < 0) {
            low = t;
            low_slope = slope;
        } else {
            high = t;
            high_slope = slope;
        }
    }
    return low + (high - low) * low_slope / (low_slope - high_slope);
}

static void consider_segment(nearest *best, tr_vec3 middle, tr_vec3 arm, tr_vec3 half) {
    tr_vec3 on_segment = tr_vec3_along(middle, arm, nearest_along_segment(middle, arm, half));
    tr_vec3 on_box = clamp_to_box(on_segment, half);
    tr_vec3 between = tr_vec3_sub(on_segment, on_box);
    float squared = tr_vec3_dot(between, between);
    if (squared < best->squared) *best = (nearest){on_segment, on_box, squared};
}

static bool core_is_segment(const tr_posed_shape *posed) {
    return posed->shape.half_extents.x == 0 && posed->shape.half_extents.y == 0;
}

/* Between the edges of one core and the whole of the other, in the frame of the latter. */
static nearest nearest_from_edges(const tr_posed_shape *edged, const tr_posed_shape *whole) {
    nearest best = {.squared = INFINITY};
    tr_vec3 centre = tr_posed_shape_point_in(whole, edged->centre), arms[3];
    for (int i = core_is_segment(edged) ? 2 : 0; i < 3; i++) {
        arms[i] =
            tr_vec3_scale(tr_posed_shape_direction_in(whole, edged->axes[i]), component(edged->shape.half_extents, i));
    }
    if (core_is_segment(edged)) {
        consider_segment(&best, centre, arms[2], whole->shape.half_extents);
        return best;
    }
    for (int edge = 0; edge < 12; edge++) {
        int axis = edge / 4;
        tr_vec3 middle = tr_vec3_along(centre, arms[(axis + 1) % 3], edge & 1 ? 1 : -1);
        middle = tr_vec3_along(middle, arms[(axis + 2) % 3], edge & 2 ? 1 : -1);
        consider_segment(&best, middle, arms[axis], whole->shape.half_extents);
    }
    return best;
}

/* Two boxes are nearest, or cross, at an edge of one of them. */
static tr_separation gap_between_cores(const tr_posed_shape *a, const tr_posed_shape *b) {
    nearest from_a = {.squared = INFINITY}, from_b = {.squared = INFINITY};
    if (core_is_segment(a) || !core_is_segment(b)) from_a = nearest_from_edges(a, b);
    if (!core_is_segment(a)) from_b = nearest_from_edges(b, a);

    if (from_a.squared <= from_b.squared) {
        tr_vec3 away = tr_vec3_normalize(tr_vec3_sub(from_a.on_first, from_a.on_second));
        return (tr_separation){sqrtf(from_a.squared), tr_posed_shape_direction_out(b, away),
                               tr_posed_shape_point_out(b, from_a.on_second)};
    }
    tr_vec3 away = tr_vec3_normalize(tr_vec3_sub(from_b.on_second, from_b.on_first));
    return (tr_separation){sqrtf(from_b.squared), tr_posed_shape_direction_out(a, away),
                           tr_posed_shape_point_out(a, from_b.on_first)};
}

static void consider_axis(tr_separation *best, const tr_posed_shape *a, const tr_posed_shape *b, tr_vec3 axis) {
    float length = tr_vec3_length(axis);
    if (length < 1e-3f) return;
    axis = tr_vec3_scale(axis, 1 / length);
    float offset = tr_vec3_dot(tr_vec3_sub(a->centre, b->centre), axis);
    float distance = fabsf(offset) - core_reach(a, axis) - core_reach(b, axis);
    /* A face's axis comes first, and keeps its place against an edge pair's that differs only by rounding. */
    if (distance <= best->distance + 1e-6f) return;
    best->distance = distance;
    best->normal = offset < 0 ? tr_vec3_scale(axis, -1) : axis;
}

/* The separating axis test, for cores that touch or cross: finds the axis along which they overlap least. */
static void separate_cores(tr_separation *gap, const tr_posed_shape *a, const tr_posed_shape *b) {
    gap->distance = -INFINITY;
    for (int i = 0; i < 3; i++) consider_axis(gap, a, b, b->axes[i]);
    for (int i = 0; i < 3; i++) consider_axis(gap, a, b, a->axes[i]);
    for (int i = 0; i < 9; i++) consider_axis(gap, a, b, tr_vec3_cross(a->axes[i / 3], b->axes[i % 3]));
}

/* A sphere, or a capsule that stands as a pawn's does. */
static bool core_is_vertical(const tr_posed_shape *posed) {
    return core_is_segment(posed) && (posed->shape.half_extents.z == 0 || (!posed->axes[2].x && !posed->axes[2].y));
}

/* Two vertical segments are nearest at the height of the one that is closest to the other. */
static tr_separation gap_between_vertical_cores(const tr_posed_shape *a, const tr_posed_shape *b) {
    float half_a = a->shape.half_extents.z, half_b = b->shape.half_extents.z;
    tr_vec3 between = tr_vec3_sub(a->centre, b->centre), point = b->centre;
    float on_b = TR_CLAMP(between.z, -half_b, half_b);
    point.z += on_b;
    between.z -= TR_CLAMP(between.z, -half_a - half_b, half_a + half_b);
    float distance = tr_vec3_length(between);
    return (tr_separation){distance, tr_vec3_scale(between, 1 / TR_MAX(distance, CORES_APART)), point};
}

tr_separation tr_posed_shape_separation(const tr_posed_shape *a, const tr_posed_shape *b) {
    bool are_vertical = core_is_vertical(a) && core_is_vertical(b);
    tr_separation gap = are_vertical ? gap_between_vertical_cores(a, b) : gap_between_cores(a, b);
    if (gap.distance < CORES_APART) separate_cores(&gap, a, b);
    gap.distance -= a->shape.radius + b->shape.radius;
    gap.point = tr_vec3_along(gap.point, gap.normal, b->shape.radius);
    return gap;
}

/* A triangle in the frame of a shape, whose core is then a box about the origin. */
typedef struct facet {
    tr_vec3 corners[3];
    tr_vec3 normal; /* zero if it has no area */
    tr_vec3 half;   /* of the core */
} facet;

static bool projects_inside(const facet *f, tr_vec3 point) {
    for (int i = 0; i < 3; i++) {
        tr_vec3 edge = tr_vec3_sub(f->corners[(i + 1) % 3], f->corners[i]);
        if (tr_vec3_dot(tr_vec3_cross(edge, tr_vec3_sub(point, f->corners[i])), f->normal) < 0) return false;
    }
    return tr_vec3_dot(f->normal, f->normal) > 0;
}

/* An edge of the core is nearest the triangle's face at one of its ends, or where it crosses the plane. */
static void consider_face(nearest *best, const facet *f, tr_vec3 from, tr_vec3 to) {
    float from_height = tr_vec3_dot(tr_vec3_sub(from, f->corners[0]), f->normal);
    float to_height = tr_vec3_dot(tr_vec3_sub(to, f->corners[0]), f->normal);
    bool crosses = (from_height < 0) != (to_height < 0);
    tr_vec3 points[] = {from, to, crosses ? tr_vec3_lerp(from, to, from_height / (from_height - to_height)) : from};
    float heights[] = {from_height, to_height, 0};
    for (int i = 0; i < 2 + crosses; i++) {
        if (heights[i] * heights[i] >= best->squared || !projects_inside(f, points[i])) continue;
        *best = (nearest){tr_vec3_along(points[i], f->normal, -heights[i]), points[i], heights[i] * heights[i]};
    }
}

/* A box and a triangle are nearest, or cross, at an edge of one of them. */
static nearest nearest_to_facet(const facet *f) {
    nearest best = {.squared = INFINITY};
    const tr_vec3 arms[] = {{f->half.x, 0, 0}, {0, f->half.y, 0}, {0, 0, f->half.z}};
    for (int edge = f->half.x == 0 && f->half.y == 0 ? 11 : 0; edge < 12; edge++) {
        int axis = edge / 4;
        tr_vec3 middle = tr_vec3_along(tr_vec3_scale(arms[(axis + 1) % 3], edge & 1 ? 1 : -1), arms[(axis + 2) % 3],
                                       edge & 2 ? 1 : -1);
        consider_face(&best, f, tr_vec3_sub(middle, arms[axis]), tr_vec3_add(middle, arms[axis]));
    }
    for (int i = 0; i < 3; i++) {
        tr_vec3 arm = tr_vec3_scale(tr_vec3_sub(f->corners[(i + 1) % 3], f->corners[i]), 0.5f);
        consider_segment(&best, tr_vec3_add(f->corners[i], arm), arm, f->half);
    }
    return best;
}

/* One axis of the separating axis test. The face's comes first, and keeps its place against one that differs by
 * rounding. */
static void consider_facet_axis(tr_separation *best, const facet *f, tr_vec3 axis) {
    if (tr_vec3_dot(axis, axis) < 0.5f) return;
    float a = tr_vec3_dot(f->corners[0], axis), b = tr_vec3_dot(f->corners[1], axis),
          c = tr_vec3_dot(f->corners[2], axis);
    float reach = tr_vec3_dot((tr_vec3){fabsf(axis.x), fabsf(axis.y), fabsf(axis.z)}, f->half);
    float ahead = -TR_MAX(a, TR_MAX(b, c)) - reach, behind = TR_MIN(a, TR_MIN(b, c)) - reach;
    if (TR_MAX(ahead, behind) <= best->distance + 1e-6f) return;
    best->distance = TR_MAX(ahead, behind);
    best->normal = ahead >= behind ? axis : tr_vec3_scale(axis, -1);
}

static void separate_from_facet(tr_separation *gap, const facet *f) {
    static const tr_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    gap->distance = -INFINITY;
    consider_facet_axis(gap, f, f->normal);
    for (int i = 0; i < 3; i++) consider_facet_axis(gap, f, axes[i]);
    for (int i = 0; i < 9; i++) {
        tr_vec3 edge = tr_vec3_sub(f->corners[(i + 1) % 3], f->corners[i % 3]);
        consider_facet_axis(gap, f, tr_vec3_normalize(tr_vec3_cross(axes[i / 3], edge)));
    }
}

tr_separation tr_triangle_separation(const tr_posed_shape *shape, const tr_triangle *triangle, float range) {
    facet f = {.half = shape->shape.half_extents};
    for (int i = 0; i < 3; i++) f.corners[i] = tr_posed_shape_point_in(shape, triangle->corners[i]);
    tr_vec3 first = tr_vec3_sub(triangle->corners[1], triangle->corners[0]),
            second = tr_vec3_sub(triangle->corners[2], triangle->corners[0]);
    f.normal = tr_posed_shape_direction_in(shape, tr_vec3_normalize(tr_vec3_cross(first, second)));

    /* The triangle is no nearer than its plane, which rules out most for little. */
    tr_separation gap = {.distance = -INFINITY};
    consider_facet_axis(&gap, &f, f.normal);
    if (gap.distance - shape->shape.radius > range + TOUCHING) return (tr_separation){.distance = INFINITY};

    nearest best = nearest_to_facet(&f);
    gap = (tr_separation){sqrtf(best.squared), tr_vec3_normalize(tr_vec3_sub(best.on_second, best.on_first)),
                          best.on_first};
    if (gap.distance < CORES_APART) separate_from_facet(&gap, &f);
    return (tr_separation){gap.distance - shape->shape.radius, tr_posed_shape_direction_out(shape, gap.normal),
                           tr_posed_shape_point_out(shape, gap.point)};
}

/* Conservative advancement. The distance between two convex shapes is a convex function of how far one has moved along
 * a line, so each step of Newton's method stops short of the contact. The target is `shape` or else `triangle`, and has
 * been moved by
 * `-origin`, to where floats are finest. */
static bool advance(const tr_posed_shape *mover, tr_vec3 delta, const tr_posed_shape *shape,
                    const tr_triangle *triangle, tr_vec3 origin, tr_contact *contact) {
    tr_posed_shape moved = *mover;
    moved.centre = tr_vec3_sub(mover->centre, origin);
    float share = 0, length = tr_vec3_length(delta);

    for (int step = 0; step < SWEEP_STEPS_MAX; step++) {
        tr_separation gap = shape ? tr_posed_shape_separation(&moved, shape)
                                  : tr_triangle_separation(&moved, triangle, length * (1 - share));
        float closing = -tr_vec3_dot(gap.normal, delta);
        if (gap.distance <= TOUCHING) {
            if (closing <= GLANCING_SHARE * length) return false;
            contact->share = share;
            contact->point = tr_vec3_add(gap.point, origin);
            contact->normal = gap.normal;
            contact->depth = step == 0 && gap.distance < -TOUCHING ? -gap.distance : 0;
            return true;
        }
        float room = gap.distance - TOUCHING / 2;
        if (!(room <= closing * (1 - share))) return false;
        assert(room > 0 && closing > 0);
        share = TR_MIN(share + room / closing, 1);
        moved.centre = tr_vec3_along(moved.centre, delta, room / closing);
    }
    return false;
}

bool tr_posed_shape_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_posed_shape *target,
                          tr_contact *contact) {
    tr_posed_shape centred = *target;
    centred.centre = (tr_vec3){0, 0, 0};
    return advance(mover, delta, &centred, NULL, target->centre, contact);
}

/* A triangle has no thickness, so a long first step that overshot by rounding would land behind it. The sweep therefore
 * first skips to just short of the triangle's plane. */
bool tr_triangle_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_triangle *target, tr_contact *contact) {
    tr_triangle centred;
    for (int i = 0; i < 3; i++) centred.corners[i] = tr_vec3_sub(target->corners[i], target->corners[0]);
    tr_vec3 normal = tr_vec3_normalize(tr_vec3_cross(centred.corners[1], centred.corners[2]));
    tr_posed_shape moved = *mover;
    moved.centre = tr_vec3_sub(mover->centre, target->corners[0]);
    float height = tr_vec3_dot(moved.centre, normal),
          closing = height < 0 ? tr_vec3_dot(delta, normal) : -tr_vec3_dot(delta, normal);
    float room = fabsf(height) - core_reach(mover, normal) - mover->shape.radius;
    if (room > TR_MAX(closing, 0) + TOUCHING) return false;

    float skipped = room > NEAR_PLANE ? (room - NEAR_PLANE) / closing : 0;
    moved.centre = tr_vec3_along(moved.centre, delta, skipped);
    if (!advance(&moved, tr_vec3_scale(delta, 1 - skipped), NULL, &centred, (tr_vec3){0, 0, 0}, contact)) return false;
    contact->share = TR_MIN(skipped + contact->share * (1 - skipped), 1);
    contact->point = tr_vec3_add(contact->point, target->corners[0]);
    return true;
}

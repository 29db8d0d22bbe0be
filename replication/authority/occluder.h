/* Conservative occlusion. Every line from a viewer to a target on the other side of a plane crosses that plane within
 * one rectangle, their section. If a wall fills the section, nothing of the target can be seen. The section is taken
 * for everywhere that the two could soon be, so a target stops being hidden before it comes into view. */
#pragma once

#include <troupe/math.h>

#include "base/memory.h"

/* An upright cylinder, and how far it could soon get from there without passing through a wall. Metres. */
typedef struct tr_sight_volume {
    tr_vec3 centre;
    float radius, half_height;
    float reach, rise, drop; /* sideways, up and down */
} tr_sight_volume;

typedef struct tr_section {
    float low[2], high[2];
} tr_section;

/* A rectangle that nothing is seen through. */
typedef struct tr_occluder {
    tr_vec3 normal; /* towards the viewer */
    float offset;   /* of the plane, along the normal */
    tr_vec3 axes[2];
    tr_section filled; /* along the axes, from the world's origin */
} tr_occluder;

typedef struct tr_extent {
    float low, high;
} tr_extent;

/* How much of a horizontal length lies along the axis, at most. */
static inline float tr_axis_flatness(tr_vec3 axis) {
    return sqrtf(axis.x * axis.x + axis.y * axis.y);
}

/* With its reach. */
static inline tr_extent tr_sight_volume_extent(const tr_sight_volume *volume, tr_vec3 axis, float flatness) {
    float middle = tr_vec3_dot(volume->centre, axis) + axis.z * (volume->rise - volume->drop) / 2;
    float half = flatness * (volume->radius + volume->reach) +
                 fabsf(axis.z) * (volume->half_height + (volume->rise + volume->drop) / 2);
    return (tr_extent){middle - half, middle + half};
}

/* False unless the plane lies between the viewer's centre and the target's whole cylinder. `filled` is not read. */
static inline bool tr_occluder_section(const tr_occluder *plane, const tr_sight_volume *viewer,
                                       const tr_sight_volume *target, tr_section *section) {
    tr_vec3 normal = plane->normal;
    float flatness = tr_axis_flatness(normal);
    float front =
        tr_vec3_dot(target->centre, normal) + flatness * target->radius + fabsf(normal.z) * target->half_height;
    if (!(tr_vec3_dot(viewer->centre, normal) > plane->offset && front < plane->offset)) return false;

    /* A line crosses at a share of its length that follows from its ends' distances from the plane. To get to the other
     * side, either end would have to cross it, and at a distance of zero the section includes where it could. */
    tr_extent near = tr_sight_volume_extent(viewer, normal, flatness);
    tr_extent far = tr_sight_volume_extent(target, normal, flatness);
    float near_min = TR_MAX(near.low - plane->offset, 0), near_max = near.high - plane->offset;
    float far_min = TR_MAX(plane->offset - far.high, 0), far_max = plane->offset - far.low;
    float least = near_min / (near_min + far_max), most = near_max / (near_max + far_min);
    for (int i = 0; i < 2; i++) {
        flatness = tr_axis_flatness(plane->axes[i]);
        near = tr_sight_volume_extent(viewer, plane->axes[i], flatness);
        far = tr_sight_volume_extent(target, plane->axes[i], flatness);
        float low_shift = far.low - near.low, high_shift = far.high - near.high;
        section->low[i] = near.low + TR_MIN(low_shift * least, low_shift * most);
        section->high[i] = near.high + TR_MAX(high_shift * least, high_shift * most);
    }
    return true;
}

static inline bool tr_section_contains(const tr_section *outer, const tr_section *inner) {
    return inner->low[0] >= outer->low[0] && inner->high[0] <= outer->high[0] && inner->low[1] >= outer->low[1] &&
           inner->high[1] <= outer->high[1];
}

static inline bool tr_occluder_hides(const tr_occluder *occluder, const tr_sight_volume *viewer,
                                     const tr_sight_volume *target) {
    tr_section section;
    return tr_occluder_section(occluder, viewer, target, &section) && tr_section_contains(&occluder->filled, &section);
}

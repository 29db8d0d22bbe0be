/* Conservative occlusion. Every line from a viewer to a target on the other side of a plane crosses that plane within
 * one rectangle, their section. If a wall fills the section, nothing of the target can be seen. The section is taken
 * for everywhere that the two could soon be, so a target stops being hidden before it comes into view. */
#pragma once

#include <troupe/math.h>

#include "base/memory.h"
#include "replication/authority/lanes.h"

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

/* A plane's two axes and its normal, in the first three lanes. */
typedef struct tr_plane_lanes {
    tr_floats x, y, z;
    tr_floats flatness, steepness; /* how much of a horizontal length lies along each, at most; and of a vertical one */
} tr_plane_lanes;

enum { TR_NORMAL_LANE = 2 };

static inline tr_plane_lanes tr_plane_lanes_of(const tr_occluder *plane) {
    tr_vec3 u = plane->axes[0], v = plane->axes[1], normal = plane->normal;
    tr_floats x = {u.x, v.x, normal.x}, y = {u.y, v.y, normal.y}, z = {u.z, v.z, normal.z};
    return (tr_plane_lanes){x, y, z, tr_lanes_sqrt(x * x + y * y), tr_lanes_max(z, -z)};
}

typedef struct tr_extents {
    tr_floats centre, low, high; /* the last two with the volume's reach */
} tr_extents;

static inline tr_extents tr_sight_volume_extents(const tr_sight_volume *volume, const tr_plane_lanes *along) {
    tr_floats centre = volume->centre.x * along->x + volume->centre.y * along->y + volume->centre.z * along->z;
    tr_floats middle = centre + along->z * ((volume->rise - volume->drop) / 2);
    tr_floats half = along->flatness * (volume->radius + volume->reach) +
                     along->steepness * (volume->half_height + (volume->rise + volume->drop) / 2);
    return (tr_extents){centre, middle - half, middle + half};
}

/* False unless the plane lies between the viewer's centre and the target's whole cylinder. `filled` is not read. */
static inline bool tr_occluder_section(const tr_occluder *plane, const tr_sight_volume *viewer,
                                       const tr_sight_volume *target, tr_section *section) {
    const tr_plane_lanes along = tr_plane_lanes_of(plane);
    tr_extents near = tr_sight_volume_extents(viewer, &along), far = tr_sight_volume_extents(target, &along);
    tr_floats front = far.centre + along.flatness * target->radius + along.steepness * target->half_height;
    if (!(near.centre[TR_NORMAL_LANE] > plane->offset && front[TR_NORMAL_LANE] < plane->offset)) return false;

    /* A line crosses at a share of its length that follows from its ends' distances from the plane. To get to the other
     * side, either end would have to cross it, and at a distance of zero the section includes where it could. */
    const tr_floats zero = {0};
    float near_min = tr_lanes_max(near.low - plane->offset, zero)[TR_NORMAL_LANE];
    float far_min = tr_lanes_max(plane->offset - far.high, zero)[TR_NORMAL_LANE];
    float near_max = near.high[TR_NORMAL_LANE] - plane->offset, far_max = plane->offset - far.low[TR_NORMAL_LANE];
    float least = near_min / (near_min + far_max), most = near_max / (near_max + far_min);
    tr_floats low_shift = near.low - far.low, high_shift = far.high - near.high;
    tr_floats low = near.low - tr_lanes_max(low_shift * least, low_shift * most);
    tr_floats high = near.high + tr_lanes_max(high_shift * least, high_shift * most);
    *section = (tr_section){{low[0], low[1]}, {high[0], high[1]}};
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

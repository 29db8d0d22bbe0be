/* A world's navigation, for an operator's eyes. Nothing here changes the world, or has a mesh baked. */
#pragma once

#include <troupe/pawn.h>

#include "base/export.h"
#include "server/world/navigation/recast.h"

typedef struct tr_navigation_view {
    uint64_t searches, work; /* of all its AI controllers, ever */
    uint32_t waiting;        /* for a search */

    bool has_mesh; /* that was asked for. The rest is about it */
    bool is_baked, is_current;
    uint64_t revision; /* differs whenever its polygons do */
    float radius, height, step_height, max_slope;
    uint32_t polygon_count;
} tr_navigation_view;

/* Of the pawn's mesh. For NULL, of the first that the world asked for. */
TR_INTERNAL tr_navigation_view tr_world_view_navigation(const tr_world *world, const tr_pawn *pawn);
/* As tr_navmesh_next_polygon. */
TR_INTERNAL uint32_t tr_world_next_polygon(const tr_world *world, const tr_pawn *pawn, uint32_t *cursor,
                                           tr_vec3 corners[TR_POLYGON_CORNERS_MAX]);

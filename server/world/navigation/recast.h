/* Recast and Detour, in C and with Z up. recast.cpp is the only file that knows them. */
#pragma once

#include <troupe/math.h>
#include <troupe/string.h>

TR_BEGIN_DECLS

/* Baking */

enum { TR_TILE_CELLS = 128, TR_VOXEL_LAYERS = 8191 };

/* How a tile is cut into voxels, and the agent's size in those. */
typedef struct tr_voxel_grid {
    float cell_m, layer_m;
    float bottom_z;
    float ground_z; /* or -INFINITY */
    int32_t tile_x, tile_y;
    int radius_cells, border_cells, height_layers, climb_layers;
} tr_voxel_grid;

typedef struct tr_bake_triangle {
    tr_vec3 corners[3];
    uint32_t solid; /* neighbours in the list that share a number other than 0 enclose a convex solid */
    bool is_floor;
} tr_bake_triangle;

/* Appends a tile to `out`, or nothing if it has no floor. False if it is too intricate for Recast. */
bool tr_recast_bake(const tr_voxel_grid *grid, const tr_bake_triangle *triangles, uint32_t count, tr_string *out);

/* Queries */

typedef struct tr_navmesh tr_navmesh;

enum { TR_NAVMESH_TILES_MAX = 1 << 14, TR_POLYGON_CORNERS_MAX = 6 };

tr_navmesh *tr_navmesh_create(float tile_m, uint32_t tile_count);
void tr_navmesh_destroy(tr_navmesh *navmesh);
/* Replaces a tile with a copy of what was baked. That ends any search, and no earlier tr_nav_point holds. False, with a
 * hole left, if it has more polygons than Detour can number. */
bool tr_navmesh_put_tile(tr_navmesh *navmesh, int32_t x, int32_t y, const void *bytes, size_t size);
uint32_t tr_navmesh_polygon_count(const tr_navmesh *navmesh);
/* Start `cursor` at 0. Gives the count of corners, or 0 after the last polygon. */
uint32_t tr_navmesh_next_polygon(const tr_navmesh *navmesh, uint32_t *cursor, tr_vec3 corners[TR_POLYGON_CORNERS_MAX]);

typedef struct tr_nav_point {
    tr_vec3 at;
    uint32_t polygon; /* 0 for none */
} tr_nav_point;

/* An upright cylinder. */
typedef struct tr_nav_area {
    tr_vec3 centre;
    float radius, half_height;
} tr_nav_area;

/* A mesh holds two searches, so that one can go on for many ticks while others come and go. */
typedef enum tr_search_slot { TR_SEARCH_IMMEDIATE, TR_SEARCH_SLICED, TR_SEARCH_SLOTS } tr_search_slot;

typedef enum tr_search_state {
    TR_SEARCH_RUNNING,
    TR_SEARCH_FOUND,
    TR_SEARCH_EXHAUSTED,
    TR_SEARCH_OUT_OF_NODES,
} tr_search_state;

/* The point in the area that is nearest to its centre, where height counts for half. */
tr_nav_point tr_navmesh_nearest(const tr_navmesh *navmesh, tr_nav_area area);
/* The same, among the polygons that the slot's last search or flood came to. */
tr_nav_point tr_navmesh_nearest_reached(const tr_navmesh *navmesh, tr_search_slot slot, tr_nav_area area);
/* Walks towards `to`, seen from above, until the mesh ends. False if it ended first. Adds the polygons that it crossed
 * to `work`. */
bool tr_navmesh_raycast(const tr_navmesh *navmesh, tr_nav_point from, tr_vec3 to, tr_nav_point *stop, uint32_t *work);
/* The same for a short way, sliding along the mesh's edge. */
tr_nav_point tr_navmesh_slide(const tr_navmesh *navmesh, tr_nav_point from, tr_vec3 to);
/* In the immediate slot: comes to the polygons that can be reached without leaving a circle. */
void tr_navmesh_flood(tr_navmesh *navmesh, tr_nav_point from, float radius);

void tr_navmesh_search_begin(tr_navmesh *navmesh, tr_search_slot slot, tr_nav_point from, tr_nav_point to);
/* Visits at most `limit` more polygons, and adds them to `work`. */
tr_search_state tr_navmesh_search_step(tr_navmesh *navmesh, tr_search_slot slot, uint32_t limit, uint32_t *work);
/* The corners of the way to a point that the search came to, or with none to the most promising one. A way that is too
 * long is cut, and then does not end on that point's polygon. */
uint32_t tr_navmesh_search_corners(tr_navmesh *navmesh, tr_search_slot slot, tr_nav_point end, tr_nav_point *corners,
                                   uint32_t capacity);

TR_END_DECLS

/* The inside of a bake. */
#pragma once

#include "replication/physics/scene.h"
#include "server/world/navigation/baking.h"
#include "server/world/navigation/recast.h"

/* Whom a mesh is for. It has no padding, so it is hashed and compared as bytes. */
typedef struct tr_agent {
    float radius, height, step_height;
    float max_slope; /* degrees */
    uint32_t channel, blocks;
} tr_agent;

/* Tile x covers from x to x + 1 times its width. The highs are not in the range. */
typedef struct tr_tile_range {
    int32_t low_x, low_y, high_x, high_y;
} tr_tile_range;

typedef struct tr_obstacle {
    tr_posed_shape posed;
    const tr_mesh *mesh; /* a reference, or NULL */
    tr_vec3 mesh_scale;
    bool refuses_riders;
    tr_bounds bounds;
    uint64_t hash;
} tr_obstacle;

typedef struct tr_tile_part {
    uint32_t obstacle, triangle; /* of its mesh */
} tr_tile_part;

typedef struct tr_bake_tile {
    int32_t x, y;
    uint64_t key;
    TR_VECTOR(tr_tile_part) parts;
    uint32_t offset, size; /* in the bake's bytes */
} tr_bake_tile;

enum { TR_CHANGES_MAX = 16 };

/* Where obstacles have come or gone. */
typedef struct tr_obstacle_changes {
    tr_bounds places[TR_CHANGES_MAX];
    uint32_t count;
} tr_obstacle_changes;

struct tr_bake {
    /* From the world. */
    tr_agent agent;
    float ground_z;
    uint64_t level_hash;
    uint64_t mesh_serial, change_count;
    bool is_whole;
    tr_obstacle_changes changes; /* unless it is whole */
    tr_tile_range range;         /* the mesh's; a whole bake finds it */
    TR_VECTOR(tr_obstacle) obstacles;

    /* While it runs. */
    bool has_begun, has_binned_triangles;
    TR_VECTOR(tr_bake_tile) tiles;
    tr_u64_map tile_by_place;
    uint32_t done_count, miss_count;
    tr_string bytes;

    /* For the world. */
    tr_navmesh *navmesh; /* if it is whole */
    bool is_cropped;     /* the obstacles reach further than a mesh can */
    uint32_t lost_count; /* of tiles that were too intricate */
};

float tr_agent_tile_m(const tr_agent *agent);
/* The tiles that an obstacle there has a part in. */
tr_tile_range tr_tiles_touching(const tr_agent *agent, tr_bounds bounds);
/* Those that a mesh needs for that obstacle, so that there is a way round it. */
tr_tile_range tr_tiles_around(const tr_agent *agent, tr_bounds bounds);
tr_tile_range tr_tile_range_intersect(tr_tile_range a, tr_tile_range b);
uint64_t tr_tile_range_count(tr_tile_range range);
/* All that has a part in those tiles lies in this. */
tr_bounds tr_tile_range_reach(const tr_agent *agent, tr_tile_range range);

tr_bounds tr_obstacle_bounds(const tr_collider *collider);
void tr_bake_add_obstacle(tr_bake *bake, const tr_collider *collider);
/* Gives a mesh the tiles of a bake that is done, and not whole. */
void tr_bake_put_tiles(tr_bake *bake, tr_navmesh *navmesh);

/* triangles.c */

typedef TR_VECTOR(tr_bake_triangle) tr_bake_triangles;

tr_triangle tr_obstacle_triangle(const tr_obstacle *obstacle, uint32_t index);
/* Adds that triangle of a mesh, or the whole surface of another shape. */
void tr_obstacle_triangulate(const tr_obstacle *obstacle, tr_tile_part part, float floor_normal_z,
                             tr_bake_triangles *out);

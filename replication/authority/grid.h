/* Finds the objects that have just crossed the edge of a viewer's range, without looking at who holds what.
 *
 * An object enters view at its cull distance and leaves a margin further out. Each one carries how far it moved this
 * tick; with the viewer's own step, that bounds the shells at those two distances in which a crossing can have
 * happened. Cells that miss the shells are passed over, and the rest are tested several objects at a time. Cells are
 * squares on the ground plane, in one layer for each doubling of the cull distance. */
#pragma once

#include <troupe/math.h>

#include "base/memory.h"
#include "base/prefetch.h"
#include "base/u64_map.h"
#include "proto/bits.h"
#include "replication/authority/lanes.h"

#define TR_VIEW_MARGIN 1.04f

enum { TR_GRID_LAYERS = 28, TR_GRID_LANES = 8 };

typedef struct tr_grid_block {
    float x[TR_GRID_LANES], y[TR_GRID_LANES], z[TR_GRID_LANES];
    float radius[TR_GRID_LANES], step[TR_GRID_LANES];
    uint32_t item[TR_GRID_LANES];
} tr_grid_block;

/* A cell's blocks form a chain. Its links lie apart from the blocks, so that it can be followed ahead of reading them.
 */
typedef struct tr_grid_chain {
    uint32_t next, cell;
} tr_grid_chain;

/* Only its first block is partly filled. */
typedef struct tr_grid_cell {
    uint64_t key;
    uint32_t first_block;
    uint32_t count : 30;
    uint32_t dirty : 1, teleported_into : 1; /* this tick */
} tr_grid_cell;

/* Its bounds only widen, until it is empty. */
typedef struct tr_grid_layer {
    uint32_t count;
    float radius_min, radius_max, z_min, z_max;
    int32_t x_min, x_max, y_min, y_max; /* of the cells that it has used since it was last empty */
    float step_max;                     /* this tick, teleports apart */
    bool dirty;
} tr_grid_layer;

/* Zeroed is empty. */
typedef struct tr_grid {
    TR_VECTOR(tr_grid_block) blocks;
    TR_VECTOR(tr_grid_chain) chains; /* by block */
    TR_VECTOR(tr_grid_cell) cells;
    TR_VECTOR(uint32_t) free_blocks, free_cells, dirty_cells;
    TR_VECTOR(uint32_t) teleported; /* this tick's; some may have been removed since */
    TR_VECTOR(uint32_t) places;     /* by item: block * TR_GRID_LANES + lane, or TR_NONE */
    tr_u64_map cell_by_key;
    tr_grid_layer layers[TR_GRID_LAYERS];
    uint32_t used_layers; /* a bit for each */
    float step_max;       /* of all layers */
    double travel_m;      /* the sum of `step_max` over earlier ticks, which bounds how far any item has gone without a
                             teleport */
} tr_grid;

void tr_grid_free(tr_grid *grid);

/* Adds or moves an item. True if it teleported: it is new, has another radius, or went further than a cell. The viewers
 * that it left cannot find it then, and the caller must tell them. */
bool tr_grid_put(tr_grid *grid, uint32_t item, tr_vec3 location, float radius);
void tr_grid_remove(tr_grid *grid, uint32_t item);
/* Forgets this tick's steps. */
void tr_grid_end_tick(tr_grid *grid);

/* Starts to fetch what putting the item will read. Call it with each depth from 0 to 2, some time apart. */
static inline void tr_grid_prefetch(const tr_grid *grid, uint32_t item, unsigned depth) {
    if (item >= grid->places.count) return;
    if (depth == 0) tr_prefetch_line(&grid->places.items[item]);
    if (depth == 0 || grid->places.items[item] == TR_NONE) return;
    uint32_t block = grid->places.items[item] / TR_GRID_LANES;
    if (depth == 1) tr_prefetch(&grid->blocks.items[block], sizeof(tr_grid_block));
    if (depth == 1) tr_prefetch_line(&grid->chains.items[block]);
    if (depth == 2) tr_prefetch_line(&grid->cells.items[grid->chains.items[block].cell]);
}

/* Queries. These are safe from several threads. */

/* Whether a viewer's step is too long for tr_grid_find_crossings to find what it left behind. */
bool tr_grid_is_teleport(const tr_grid *grid, float step);

/* Visits every item that may have come `inside` its radius, or gone outside its margin, for a viewer that moved by
 * `step`. An infinite step visits all that are inside. */
typedef void (*tr_grid_visitor)(void *user, uint32_t item, bool inside);
void tr_grid_find_crossings(const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit, void *user);

/* Gives every block that may hold an item within `step` of a crossing, or one that has teleported into range. */
typedef void (*tr_block_visitor)(void *user, const tr_grid_block *block);
void tr_grid_walk(const tr_grid *grid, tr_vec3 viewer, float step, tr_block_visitor visit, void *user);

/* The same test as the queries make, with the same rounding. */
static inline bool tr_within(tr_vec3 viewer, tr_vec3 location, float distance) {
    tr_vec3 apart = tr_vec3_sub(location, viewer);
    return tr_vec3_dot(apart, apart) <= distance * distance;
}

/* For the edge cache, which reads blocks too. */

/* Widens the shells, as a share of the radius, by far more than rounding can take away. */
#define TR_GRID_ROUNDING 1e-4f

static inline tr_floats tr_lanes_squared_distance(const tr_grid_block *block, unsigned first, tr_vec3 from) {
    tr_floats x = tr_lanes(&block->x[first]) - from.x, y = tr_lanes(&block->y[first]) - from.y;
    tr_floats z = tr_lanes(&block->z[first]) - from.z;
    return x * x + y * y + z * z;
}

static inline tr_masks tr_lanes_between(tr_floats squared, tr_floats inner, tr_floats outer) {
    return ((squared >= inner * inner) | (inner <= 0)) & (squared <= outer * outer);
}

static inline tr_vec3 tr_lane_location(const tr_grid_block *block, unsigned lane) {
    return (tr_vec3){block->x[lane], block->y[lane], block->z[lane]};
}

/* The outermost cells also hold everything beyond them. */

enum { TR_GRID_AXIS_BITS = 28, TR_GRID_AXIS_MAX = (1 << (TR_GRID_AXIS_BITS - 1)) - 1, TR_GRID_SMALLEST_CELL_M = 8 };

static inline float tr_grid_cell_size(unsigned layer) {
    return TR_GRID_SMALLEST_CELL_M * (float)(1u << layer);
}

static inline double tr_grid_cells_per_m(unsigned layer) {
    return (1u << (TR_GRID_LAYERS - layer)) * (1.0 / TR_GRID_SMALLEST_CELL_M / (1u << TR_GRID_LAYERS));
}

static inline int32_t tr_grid_coordinate(double cells) {
    cells = TR_CLAMP(cells, -TR_GRID_AXIS_MAX, TR_GRID_AXIS_MAX);
    int32_t whole = (int32_t)cells;
    return whole - (cells < whole);
}

static inline uint64_t tr_grid_key(unsigned layer, int32_t x, int32_t y) {
    return ((uint64_t)layer << TR_GRID_AXIS_BITS | tr_low_bits((uint32_t)x, TR_GRID_AXIS_BITS)) << TR_GRID_AXIS_BITS |
           tr_low_bits((uint32_t)y, TR_GRID_AXIS_BITS);
}

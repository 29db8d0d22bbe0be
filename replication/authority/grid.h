/* Finds the objects that have just crossed the edge of a viewer's range, without looking at who holds what.
 *
 * An object enters view at its cull distance and leaves a margin further out. Each one carries how far it moved this
 * tick; with the viewer's own step, that bounds the shells at those two distances in which a crossing can have
 * happened. Everything deeper inside or further outside is passed over, several at a time. Objects are kept in square
 * cells on the ground plane, in one layer for each doubling of the cull distance. */
#pragma once

#include <troupe/math.h>

#include "reflect/support/memory.h"
#include "reflect/support/prefetch.h"
#include "reflect/support/table.h"

#define TR_VIEW_MARGIN 1.04f

enum { TR_GRID_LAYERS = 28, TR_GRID_LANES = 8 };

typedef struct tr_grid_block {
    float x[TR_GRID_LANES], y[TR_GRID_LANES], z[TR_GRID_LANES];
    float radius[TR_GRID_LANES], step[TR_GRID_LANES];
    uint32_t item[TR_GRID_LANES];
    uint32_t next, cell;
    uint64_t key; /* its cell's */
} tr_grid_block;

/* Only its first block is partly filled. */
typedef struct tr_grid_cell {
    uint64_t key;
    uint32_t first_block, count;
    bool stirred;
} tr_grid_cell;

typedef struct tr_grid_layer {
    uint32_t count;
    float radius_max;
    float step_max; /* this tick, jumps apart */
    bool stirred;
} tr_grid_layer;

/* Zeroed is empty. */
typedef struct tr_grid {
    TR_VECTOR(tr_grid_block) blocks;
    TR_VECTOR(tr_grid_cell) cells;
    TR_VECTOR(uint32_t) free_blocks, free_cells, stirred_cells;
    TR_VECTOR(uint32_t) places; /* by item: block * TR_GRID_LANES + lane, or TR_NONE */
    tr_table cell_by_key;
    tr_grid_layer layers[TR_GRID_LAYERS];
    uint32_t used_layers; /* a bit for each */
} tr_grid;

void tr_grid_free(tr_grid *grid);

/* Adds or moves an item. Returns true if it jumped: it is new, or has another radius, or went so far that the viewers
 * it left cannot find it. Those must then be told some other way. */
bool tr_grid_put(tr_grid *grid, uint32_t item, tr_vec3 location, float radius);
static inline void tr_grid_prefetch(const tr_grid *grid, uint32_t item) {
    if (item >= grid->places.count || grid->places.items[item] == TR_NONE) return;
    tr_prefetch(&grid->blocks.items[grid->places.items[item] / TR_GRID_LANES], sizeof(tr_grid_block));
}

void tr_grid_remove(tr_grid *grid, uint32_t item);
/* Forgets this tick's steps. */
void tr_grid_settle(tr_grid *grid);

/* Whether a viewer's step is too long for tr_grid_survey to find what it left behind. */
bool tr_grid_is_jump(const tr_grid *grid, float step);

/* Visits every item that may have come `inside` its radius, or gone outside its margin, for a viewer that moved by
 * `step`. An infinite step visits all that are inside. Safe from several threads. */
typedef void (*tr_grid_visitor)(void *user, uint32_t item, bool inside);
void tr_grid_survey(const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit, void *user);

/* The test that the survey makes, to the last bit. */
static inline bool tr_within(tr_vec3 viewer, tr_vec3 location, float distance) {
    tr_vec3 apart = tr_vec3_sub(location, viewer);
    return tr_vec3_dot(apart, apart) <= distance * distance;
}

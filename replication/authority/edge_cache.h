/* One viewer's copy of the few items of a grid that are near the edge of its view. With it, most ticks read no cell. */
#pragma once

#include "replication/authority/grid.h"

typedef struct tr_edge_block {
    tr_grid_block copy;           /* here a lane's `step` is the grid's travel between the build and the copy */
    uint8_t zones[TR_GRID_LANES]; /* on which side of the radius and of the margin it is */
} tr_edge_block;

/* Zeroed is empty. */
typedef struct tr_edge_cache {
    TR_VECTOR(tr_edge_block) blocks;
    uint32_t count, count_max; /* teleports add items; past the maximum it is rebuilt */
    tr_vec3 built_at;          /* where the viewer was when it was built */
    float slack_m;             /* 0 while it is not in use */
    double travel_m;           /* the grid's, when it was built */
} tr_edge_cache;

void tr_edge_cache_free(tr_edge_cache *cache);

/* As tr_grid_find_crossings, at a fraction of the cost unless things move fast. It may also visit items that have
 * been removed. Call it every tick; with another grid than last time, the step must be infinite. */
void tr_edge_cache_find_crossings(tr_edge_cache *cache, const tr_grid *grid, tr_vec3 viewer, float step,
                                  tr_grid_visitor visit, void *user);

static inline void tr_edge_cache_prefetch(const tr_edge_cache *cache) {
    tr_prefetch(cache->blocks.items, cache->blocks.count * sizeof(tr_edge_block));
}

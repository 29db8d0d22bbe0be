/* One viewer's copy of the few items of a grid that are near the edge of its view. Until the viewer's way and the
 * grid's drift add up to the fringe's skin, nothing else can cross but by a jump, so most ticks read no cell at all. */
#pragma once

#include "replication/authority/grid.h"

typedef struct tr_edge_block {
    tr_grid_block copy;           /* a lane's step is the drift, since the gathering, at which it was copied */
    uint8_t zones[TR_GRID_LANES]; /* on which side of the radius and of the margin it is */
} tr_edge_block;

/* Zeroed is empty. */
typedef struct tr_edge_cache {
    TR_VECTOR(tr_edge_block) blocks;
    uint32_t count, count_max; /* teleports add items, and at the second it is gathered anew */
    tr_vec3 built_at;          /* where the viewer was at the gathering */
    float slack_m;             /* 0 if it does not serve */
    double travel_m;           /* the grid's, then */
} tr_edge_cache;

void tr_edge_cache_free(tr_edge_cache *cache);

/* As tr_grid_find_crossings, at a fraction of the cost unless things move fast. It may also visit items that have
 * been removed. Call it every tick; with another grid than
 * last time, the step must be infinite. */
void tr_edge_cache_find_crossings(tr_edge_cache *cache, const tr_grid *grid, tr_vec3 viewer, float step,
                                  tr_grid_visitor visit, void *user);

static inline void tr_edge_cache_prefetch(const tr_edge_cache *cache) {
    tr_prefetch(cache->blocks.items, cache->blocks.count * sizeof(tr_edge_block));
}

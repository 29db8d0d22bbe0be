/* Meshes seen from above, as the height of the highest surface in each cell of a grid. The picture's size does not
 * depend on the level's. */
#pragma once

#include "server/world/collision/placed_meshes.h"

typedef struct tr_relief {
    double left, top, cell_m;
    uint32_t columns, rows;
    double below_m; /* what is higher is cut away, as a roof is from a floor plan */

    float *heights;    /* the caller's, row by row from the top. -INFINITY where there is nothing */
    tr_vec3 low, high; /* round all the meshes, in the picture or not */
    bool is_partial;   /* there was too much to draw */
} tr_relief;

/* For a worker: it may take a second or two. */
void tr_relief_draw(tr_relief *relief, const tr_placed_meshes *meshes);

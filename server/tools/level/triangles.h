/* An indexed list of triangles that is being gathered. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"
#include "server/tools/level/affine.h"

/* Zeroed is empty. */
typedef struct tr_triangles {
    TR_VECTOR(tr_vec3) vertices;
    TR_VECTOR(uint32_t) indices;
    tr_u64_map welded; /* vertices by their place, until tr_triangles_finish */
    tr_vec3 low, high; /* from then on */
} tr_triangles;

typedef struct tr_point {
    double x, y;
} tr_point;

static inline uint32_t tr_triangles_count(const tr_triangles *triangles) {
    return triangles->indices.count / 3;
}

/* Corners in one place become one vertex, and a triangle that is left with fewer than three is dropped. */
void tr_triangles_add(tr_triangles *triangles, tr_vec3 a, tr_vec3 b, tr_vec3 c);
/* Walls along an outline, from z = 0 to 1. A closed one gets a top and a bottom. At most four triangles for a point. */
void tr_triangles_extrude(tr_triangles *triangles, const tr_point *points, uint32_t count, bool is_closed);
void tr_triangles_finish(tr_triangles *triangles);
/* Of finished triangles: whether they are the six faces of the box from `low` to `high`. */
bool tr_triangles_are_a_box(const tr_triangles *triangles);
/* Adds a copy, without welding. Its triangles face outwards still, if it is a mirror image. */
void tr_triangles_append(tr_triangles *triangles, const tr_triangles *other, const tr_affine *place);
void tr_triangles_free(tr_triangles *triangles);

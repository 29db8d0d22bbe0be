/* The inside of a mesh, and tests against one. */
#pragma once

#include <troupe/mesh.h>

#include "replication/physics/tree.h"

enum { TR_MESH_HASH_SIZE = 16, TR_MESH_BYTES_MAX = 256 << 20, TR_LEAF_TRIANGLES = 4 };

struct tr_mesh {
    uint32_t references;
    uint8_t hash[TR_MESH_HASH_SIZE];
    char hash_text[2 * TR_MESH_HASH_SIZE + 1];
    uint8_t *bytes;
    size_t size;

    tr_vec3 *vertices;
    uint32_t *indices;
    uint32_t vertex_count, triangle_count;
    uint32_t columns, rows; /* of a height field's samples, or 0 */
    float spacing_m;
    uint32_t *order; /* triangles, so that those of each leaf of the tree follow each other */
    tr_tree tree;
    tr_vec3 half_extents; /* of a box round it that is centred on its origin */
};

const tr_mesh *tr_mesh_retain(const tr_mesh *mesh);
/* Fills `order`, `tree` and `half_extents`. */
void tr_mesh_build_tree(tr_mesh *mesh);

/* In its own frame. */
static inline tr_bounds tr_mesh_bounds(const tr_mesh *mesh) {
    return mesh->tree.nodes.items[mesh->tree.root].bounds;
}

/* Queries divide by it. */
static inline bool tr_is_mesh_scale(tr_vec3 scale) {
    return fabsf(scale.x) >= 1e-6f && fabsf(scale.y) >= 1e-6f && fabsf(scale.z) >= 1e-6f;
}

/* A mesh in the world. */
typedef struct tr_posed_mesh {
    const tr_mesh *mesh;
    const tr_posed_shape *frame;
    tr_vec3 scale;
} tr_posed_mesh;

/* Goes through the triangles that a shape may meet on its way, with both in the mesh's frame and at its scale. */
typedef struct tr_triangle_search {
    tr_posed_mesh target;
    tr_posed_shape shape;
    tr_bounds core; /* round the shape without its radius */
    tr_vec3 delta;
    float reach; /* from the core */
    tr_tree_query query;
    uint32_t next, end; /* a run of triangles: of a leaf, in the mesh's order; or of a row of cells */
    /* A height field's cells are looked up directly if they are few. These are 0 otherwise. */
    uint32_t run_length, rows_left;
} tr_triangle_search;

/* `shape` is in the world, and `delta` in the mesh's frame. */
void tr_triangle_search_begin(tr_triangle_search *search, const tr_posed_shape *shape, tr_posed_mesh target,
                              float margin, tr_vec3 delta);
bool tr_triangle_search_next(tr_triangle_search *search, tr_triangle *triangle);

/* As tr_posed_shape_sweep, against the first triangle that is met. */
bool tr_mesh_sweep(const tr_posed_shape *mover, tr_vec3 delta, tr_posed_mesh target, tr_contact *contact);
/* Visits every triangle that touches the shape, and some that are near it. They are in the world's frame. */
void tr_mesh_visit(const tr_posed_shape *shape, tr_posed_mesh target, void (*visit)(void *user, const tr_triangle *),
                   void *user);
/* From the nearest or deepest triangle. Its distance is INFINITY if none is within `range`. */
tr_separation tr_mesh_separation(const tr_posed_shape *shape, tr_posed_mesh target, float range);

/* Gives one triangle's corners. False past the last. */
bool tr_mesh_triangle(const tr_mesh *mesh, uint32_t index, tr_vec3 corners[3]);

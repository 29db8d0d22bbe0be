/* The broad phase: a dynamic AABB tree. Only a leaf that is added, removed or moved costs anything. */
#pragma once

#include "base/memory.h"
#include "replication/physics/shape.h"

typedef struct tr_tree_node {
    tr_bounds bounds;
    uint32_t parent;
    uint32_t children[2]; /* a leaf keeps its item in the first */
    uint32_t height;      /* 0 in a leaf */
} tr_tree_node;

/* Zeroed is empty. Node 0 stands for none. */
typedef struct tr_tree {
    TR_VECTOR(tr_tree_node) nodes;
    uint32_t root, first_free;
} tr_tree;

uint32_t tr_tree_add(tr_tree *tree, tr_bounds bounds, uint32_t item);
void tr_tree_remove(tr_tree *tree, uint32_t leaf);
/* A leaf that moves is given room ahead of it, so most calls change nothing. */
void tr_tree_move(tr_tree *tree, uint32_t leaf, tr_bounds bounds, tr_vec3 displacement);
void tr_tree_free(tr_tree *tree);

/* Visits the leaves that a box may meet on its way. The tree must not change meanwhile. */
typedef struct tr_tree_query {
    const tr_tree_node *nodes;
    tr_bounds start, swept;
    tr_vec3 delta, inverse;
    bool is_short; /* the way is, beside the box that travels it; so `swept` alone decides what is met */
    float share;   /* lower it to skip whatever lies further along */
    uint32_t depth;
    uint32_t stack[64]; /* a tree of 2^32 leaves is at most 58 high */
} tr_tree_query;

/* It finds nothing until it has entered a tree, and may enter one after another. */
void tr_tree_query_begin(tr_tree_query *query, tr_bounds start, tr_vec3 delta);
void tr_tree_query_enter(tr_tree_query *query, const tr_tree *tree);
bool tr_tree_query_next(tr_tree_query *query, uint32_t *item);

static inline tr_bounds tr_bounds_union(tr_bounds a, tr_bounds b) {
    return (tr_bounds){{TR_MIN(a.low.x, b.low.x), TR_MIN(a.low.y, b.low.y), TR_MIN(a.low.z, b.low.z)},
                       {TR_MAX(a.high.x, b.high.x), TR_MAX(a.high.y, b.high.y), TR_MAX(a.high.z, b.high.z)}};
}

static inline tr_bounds tr_bounds_grow(tr_bounds bounds, float margin) {
    tr_vec3 each_way = {margin, margin, margin};
    return (tr_bounds){tr_vec3_sub(bounds.low, each_way), tr_vec3_add(bounds.high, each_way)};
}

/* Without branches, since a search cannot predict them. */
static inline bool tr_vec3_all_at_most(tr_vec3 a, tr_vec3 b) {
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z);
}

static inline bool tr_bounds_overlap(const tr_bounds *a, const tr_bounds *b) {
    return (int)tr_vec3_all_at_most(a->low, b->high) & (int)tr_vec3_all_at_most(b->low, a->high);
}

static inline bool tr_bounds_contain(const tr_bounds *outer, const tr_bounds *inner) {
    return tr_vec3_all_at_most(outer->low, inner->low) && tr_vec3_all_at_most(inner->high, outer->high);
}

/* A dynamic AABB tree. A leaf is inserted where the surface area grows least, and then its ancestors are rotated: as in
 * an AVL tree to bound the height, and by the surface area heuristic to keep the boxes small. A leaf that moves gets a
 * fat box, so that it is seldom reinserted.
 *
 * Invariants: a branch has two children, its box is the union of theirs, and its height is one more than the taller's.
 */
#include "replication/physics/tree.h"

#include <assert.h>

#define MOVER_MARGIN 0.2f /* metres */
#define MOVES_AHEAD 8
#define AHEAD_MAX 4.0f /* metres; a longer move was a jump to somewhere else */
#define ROUNDING 1e-3f

/* How much siblings may differ in height. With 1, there is so little room to choose that a search visits twice as many
 * nodes; more than 2 gains nothing. */
enum { HEIGHT_SLACK = 2 };

static tr_bounds bounds_swept(tr_bounds bounds, tr_vec3 delta) {
    return tr_bounds_union(bounds, (tr_bounds){tr_vec3_add(bounds.low, delta), tr_vec3_add(bounds.high, delta)});
}

static float half_area(tr_bounds bounds) {
    tr_vec3 size = tr_vec3_sub(bounds.high, bounds.low);
    return size.x * size.y + size.y * size.z + size.z * size.x;
}

static uint32_t node_create(tr_tree *tree) {
    uint32_t index = tree->first_free;
    if (index) {
        tree->first_free = tree->nodes.items[index].parent;
        return index;
    }
    if (tree->nodes.count == 0) tr_vector_push(&tree->nodes, (tr_tree_node){0});
    tr_vector_push(&tree->nodes, (tr_tree_node){0});
    return tree->nodes.count - 1;
}

static void node_release(tr_tree *tree, uint32_t index) {
    tree->nodes.items[index].parent = tree->first_free;
    tree->first_free = index;
}

static void refit(tr_tree_node *nodes, uint32_t index) {
    const tr_tree_node *a = &nodes[nodes[index].children[0]], *b = &nodes[nodes[index].children[1]];
    assert(a->parent == index && b->parent == index);
    nodes[index].bounds = tr_bounds_union(a->bounds, b->bounds);
    nodes[index].height = 1 + TR_MAX(a->height, b->height);
}

static void set_child(tr_tree_node *nodes, uint32_t parent, int side, uint32_t child) {
    nodes[parent].children[side] = child;
    nodes[child].parent = parent;
}

/* The AVL rotation: swaps a child that is too short with the taller child of its sibling. */
static void balance(tr_tree_node *nodes, uint32_t index) {
    int tall_side = nodes[nodes[index].children[1]].height > nodes[nodes[index].children[0]].height;
    uint32_t tall = nodes[index].children[tall_side], low = nodes[index].children[!tall_side];
    if (nodes[tall].height <= nodes[low].height + HEIGHT_SLACK) return;

    int raised_side = nodes[nodes[tall].children[1]].height > nodes[nodes[tall].children[0]].height;
    set_child(nodes, index, !tall_side, nodes[tall].children[raised_side]);
    set_child(nodes, tall, raised_side, low);
    refit(nodes, tall);
}

static bool are_balanced(uint32_t height, uint32_t other) {
    return height <= other + HEIGHT_SLACK && other <= height + HEIGHT_SLACK;
}

/* Of the four swaps of a child with its sibling's child that keep the balance, makes the one that shrinks the boxes
 * most. Without this, the order in which leaves came would decide for good how much the boxes overlap. */
static void rotate_for_area(tr_tree_node *nodes, uint32_t index) {
    float best_saving = 0;
    int best = -1;
    for (int rotation = 0; rotation < 4; rotation++) {
        const tr_tree_node *child = &nodes[nodes[index].children[rotation & 1]];
        const tr_tree_node *sibling = &nodes[nodes[index].children[!(rotation & 1)]];
        if (sibling->height == 0) continue;
        const tr_tree_node *raised = &nodes[sibling->children[rotation >> 1]],
                           *kept = &nodes[sibling->children[!(rotation >> 1)]];
        float saving = half_area(sibling->bounds) - half_area(tr_bounds_union(child->bounds, kept->bounds));
        if (saving <= best_saving || !are_balanced(child->height, kept->height)) continue;
        if (!are_balanced(raised->height, 1 + TR_MAX(child->height, kept->height))) continue;
        best_saving = saving;
        best = rotation;
    }
    if (best < 0) return;
    uint32_t child = nodes[index].children[best & 1], sibling = nodes[index].children[!(best & 1)];
    set_child(nodes, index, best & 1, nodes[sibling].children[best >> 1]);
    set_child(nodes, sibling, best >> 1, child);
    refit(nodes, sibling);
}

static void refit_ancestors(tr_tree_node *nodes, uint32_t index) {
    for (; index; index = nodes[index].parent) {
        balance(nodes, index);
        rotate_for_area(nodes, index);
        refit(nodes, index);
    }
}

static void replace(tr_tree *tree, uint32_t old, uint32_t with) {
    tr_tree_node *nodes = tree->nodes.items;
    uint32_t parent = nodes[old].parent;
    nodes[with].parent = parent;
    if (parent) {
        nodes[parent].children[nodes[parent].children[1] == old] = with;
    } else {
        tree->root = with;
    }
}

/* How much the box would grow; between two that would not, the smaller wins. */
static float cost_of_joining(const tr_tree_node *node, tr_bounds bounds) {
    return half_area(tr_bounds_union(node->bounds, bounds)) - 0.999f * half_area(node->bounds);
}

static void attach(tr_tree *tree, uint32_t leaf) {
    if (!tree->root) {
        tree->root = leaf;
        tree->nodes.items[leaf].parent = 0;
        return;
    }
    uint32_t branch = node_create(tree), sibling = tree->root;
    tr_tree_node *nodes = tree->nodes.items;
    while (nodes[sibling].height > 0) {
        const uint32_t *children = nodes[sibling].children;
        sibling = children[cost_of_joining(&nodes[children[1]], nodes[leaf].bounds) <
                           cost_of_joining(&nodes[children[0]], nodes[leaf].bounds)];
    }
    replace(tree, sibling, branch);
    set_child(nodes, branch, 0, sibling);
    set_child(nodes, branch, 1, leaf);
    refit_ancestors(nodes, branch);
}

static void detach(tr_tree *tree, uint32_t leaf) {
    tr_tree_node *nodes = tree->nodes.items;
    assert(nodes[leaf].height == 0);
    uint32_t branch = nodes[leaf].parent;
    if (!branch) {
        tree->root = 0;
        return;
    }
    uint32_t sibling = nodes[branch].children[nodes[branch].children[0] == leaf];
    replace(tree, branch, sibling);
    node_release(tree, branch);
    refit_ancestors(nodes, nodes[sibling].parent);
}

uint32_t tr_tree_add(tr_tree *tree, tr_bounds bounds, uint32_t item) {
    uint32_t leaf = node_create(tree);
    tree->nodes.items[leaf] = (tr_tree_node){.bounds = bounds, .children = {item}};
    attach(tree, leaf);
    return leaf;
}

void tr_tree_remove(tr_tree *tree, uint32_t leaf) {
    detach(tree, leaf);
    node_release(tree, leaf);
}

void tr_tree_move(tr_tree *tree, uint32_t leaf, tr_bounds bounds, tr_vec3 displacement) {
    tr_bounds room = tree->nodes.items[leaf].bounds;
    if (tr_bounds_contain(&room, &bounds)) return;

    tr_vec3 ahead = tr_vec3_scale(displacement, MOVES_AHEAD);
    if (tr_vec3_length(ahead) <= AHEAD_MAX) bounds = bounds_swept(bounds, ahead);
    detach(tree, leaf);
    tree->nodes.items[leaf].bounds = tr_bounds_grow(bounds, MOVER_MARGIN);
    attach(tree, leaf);
}

void tr_tree_free(tr_tree *tree) {
    free(tree->nodes.items);
    *tree = (tr_tree){0};
}

static float inverse_or_zero(float value) {
    return fabsf(value) > 1e-9f ? 1 / value : 0;
}

void tr_tree_query_begin(tr_tree_query *query, tr_bounds start, tr_vec3 delta) {
    query->start = tr_bounds_grow(start, ROUNDING);
    query->swept = bounds_swept(query->start, delta);
    query->delta = delta;
    query->is_short = tr_vec3_all_at_most((tr_vec3){fabsf(delta.x), fabsf(delta.y), fabsf(delta.z)},
                                          tr_vec3_sub(start.high, start.low));
    if (!query->is_short)
        query->inverse = (tr_vec3){inverse_or_zero(delta.x), inverse_or_zero(delta.y), inverse_or_zero(delta.z)};
    query->share = 1;
    query->depth = 0;
}

void tr_tree_query_enter(tr_tree_query *query, const tr_tree *tree) {
    query->nodes = tree->nodes.items;
    query->stack[0] = tree->root;
    query->depth = tree->root && tr_bounds_overlap(&query->swept, &query->nodes[tree->root].bounds);
}

/* The slab test, for one axis. */
static void clip_to_slab(float *enter, float *leave, float to_low, float to_high, float inverse) {
    if (inverse == 0) return;
    *enter = TR_MAX(*enter, TR_MIN(to_low * inverse, to_high * inverse));
    *leave = TR_MIN(*leave, TR_MAX(to_low * inverse, to_high * inverse));
}

static bool query_meets(const tr_tree_query *query, const tr_bounds *bounds) {
    if (!tr_bounds_overlap(&query->swept, bounds)) return false;
    tr_vec3 to_low = tr_vec3_sub(bounds->low, query->start.high), to_high = tr_vec3_sub(bounds->high, query->start.low);
    float enter = 0, leave = query->share;
    clip_to_slab(&enter, &leave, to_low.x, to_high.x, query->inverse.x);
    clip_to_slab(&enter, &leave, to_low.y, to_high.y, query->inverse.y);
    clip_to_slab(&enter, &leave, to_low.z, to_high.z, query->inverse.z);
    return enter <= leave;
}

/* The stack holds only nodes that overlap. Both children are written to it, and each is kept by counting it. */
static bool next_overlapping(tr_tree_query *query, uint32_t *item) {
    const tr_tree_node *nodes = query->nodes;
    const tr_bounds swept = query->swept;
    uint32_t depth = query->depth;
    while (depth > 0) {
        const tr_tree_node *node = &nodes[query->stack[--depth]];
        uint32_t first = node->children[0], second = node->children[1];
        if (node->height == 0) {
            query->depth = depth;
            *item = first;
            return true;
        }
        assert(depth + 2 <= TR_COUNT(query->stack));
        query->stack[depth] = second;
        depth += tr_bounds_overlap(&swept, &nodes[second].bounds);
        query->stack[depth] = first;
        depth += tr_bounds_overlap(&swept, &nodes[first].bounds);
    }
    query->depth = 0;
    return false;
}

bool tr_tree_query_next(tr_tree_query *query, uint32_t *item) {
    if (query->is_short) return query->depth > 0 && next_overlapping(query, item);
    while (query->depth > 0) {
        const tr_tree_node *nodes = query->nodes, *node = &nodes[query->stack[--query->depth]];
        if (!query_meets(query, &node->bounds)) continue;
        if (node->height == 0) {
            *item = node->children[0];
            return true;
        }
        /* The nearer child comes off the stack first, so that a hit in it can rule out the other. */
        tr_vec3 between = tr_vec3_sub(nodes[node->children[1]].bounds.low, nodes[node->children[0]].bounds.low);
        int nearer = tr_vec3_dot(between, query->delta) < 0;
        assert(query->depth + 2 <= TR_COUNT(query->stack));
        query->stack[query->depth++] = node->children[!nearer];
        query->stack[query->depth++] = node->children[nearer];
    }
    return false;
}

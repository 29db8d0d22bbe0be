/* Builds a mesh's linear bounding volume hierarchy: the triangles are radix-sorted along a Morton curve, and each range
 * of them is split where its codes first differ. That takes linear time. It depends on the mesh's bytes alone, so every
 * client visits the triangles in the server's order, and settles ties alike. */
#include <assert.h>

#include "replication/physics/mesh.h"

enum {
    AXIS_BITS = 13,
    RADIX_BITS = 10,
    PASSES = 4,
    TRIANGLE_BITS = 24, /* a key is a Morton code above a triangle's number */
    RECODED_MIN = 64,
    SPLIT_DEPTH_MAX = 36, /* below this, ranges are simply halved, which bounds the tree's height */
};

_Static_assert(PASSES *RADIX_BITS >= 3 * AXIS_BITS && PASSES % 2 == 0,
               "the sort covers a code, and ends where it began");
_Static_assert(TR_MESH_TRIANGLES_MAX <= 1 << TRIANGLE_BITS, "a key has room for any triangle");

typedef struct builder {
    tr_mesh *mesh;
    uint64_t *keys, *spare;
} builder;

static const tr_bounds EMPTY = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static uint32_t triangle_of(uint64_t key) {
    return (uint32_t)(key & ((1u << TRIANGLE_BITS) - 1));
}

static tr_bounds bounds_of(const tr_mesh *mesh, uint32_t triangle) {
    const uint32_t *indices = &mesh->indices[3 * (size_t)triangle];
    tr_vec3 a = mesh->vertices[indices[0]], b = mesh->vertices[indices[1]], c = mesh->vertices[indices[2]];
    return tr_bounds_union(tr_bounds_union((tr_bounds){a, a}, (tr_bounds){b, b}), (tr_bounds){c, c});
}

/* Puts two zeros after each bit. */
static uint64_t spread_bits(float cell) {
    uint64_t bits = TR_MIN((uint32_t)cell, (1u << AXIS_BITS) - 1);
    bits = (bits | bits << 16) & 0x1f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & 0x1249249249249249;
}

/* The cells are cubes, so flat terrain is not split by height. */
static void assign_codes(const builder *b, uint64_t *keys, uint32_t count) {
    tr_bounds lows = EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        tr_vec3 low = bounds_of(b->mesh, triangle_of(keys[i])).low;
        lows = tr_bounds_union(lows, (tr_bounds){low, low});
    }
    tr_vec3 size = tr_vec3_sub(lows.high, lows.low);
    float cells_per_m = (1 << AXIS_BITS) / TR_MAX(TR_MAX(size.x, size.y), TR_MAX(size.z, 1e-6f));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t triangle = triangle_of(keys[i]);
        tr_vec3 cell = tr_vec3_scale(tr_vec3_sub(bounds_of(b->mesh, triangle).low, lows.low), cells_per_m);
        uint64_t code = spread_bits(cell.x) << 2 | spread_bits(cell.y) << 1 | spread_bits(cell.z);
        keys[i] = code << TRIANGLE_BITS | triangle;
    }
}

static void sort_by_code(uint64_t *keys, uint64_t *spare, uint32_t count) {
    for (int pass = 0; pass < PASSES; pass++) {
        const uint64_t *from = pass % 2 ? spare : keys;
        uint64_t *to = pass % 2 ? keys : spare;
        int shift = TRIANGLE_BITS + pass * RADIX_BITS;
        uint32_t starts[(1 << RADIX_BITS) + 1] = {0};
        for (uint32_t i = 0; i < count; i++) starts[(from[i] >> shift) % (1 << RADIX_BITS) + 1]++;
        for (int digit = 0; digit < 1 << RADIX_BITS; digit++) starts[digit + 1] += starts[digit];
        for (uint32_t i = 0; i < count; i++) to[starts[(from[i] >> shift) % (1 << RADIX_BITS)]++] = from[i];
    }
}

static uint64_t codes_differ(const uint64_t *keys, uint32_t count) {
    return (keys[0] ^ keys[count - 1]) >> TRIANGLE_BITS;
}

/* How many have a 0 in the highest bit in which they differ. */
static uint32_t count_low_side(const uint64_t *keys, uint32_t count) {
    uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(keys[0] ^ keys[count - 1]));
    uint32_t low = 0, high = count - 1;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(keys[middle] & bit ? &high : &low) = middle;
    }
    return high;
}

static uint32_t build(const builder *b, uint32_t first, uint32_t count, int depth) {
    assert(count > 0);
    tr_mesh *mesh = b->mesh;
    uint64_t *keys = b->keys + first;
    tr_tree_node node = {.bounds = EMPTY};
    if (count <= TR_LEAF_TRIANGLES) {
        for (uint32_t i = 0; i < count; i++) {
            mesh->order[first + i] = triangle_of(keys[i]);
            node.bounds = tr_bounds_union(node.bounds, bounds_of(mesh, triangle_of(keys[i])));
        }
        node.children[0] = first * TR_LEAF_TRIANGLES + count - 1;
    } else {
        bool may_split = depth < SPLIT_DEPTH_MAX;
        /* At first all share a cell; and later, so may the details of a wide level. They get a finer grid. */
        if (may_split && !codes_differ(keys, count) && (depth == 0 || count > RECODED_MIN)) {
            assign_codes(b, keys, count);
            sort_by_code(keys, b->spare, count);
        }
        uint32_t low_count = may_split && codes_differ(keys, count) ? count_low_side(keys, count) : count / 2;
        node.children[0] = build(b, first, low_count, depth + 1);
        node.children[1] = build(b, first + low_count, count - low_count, depth + 1);
        const tr_tree_node *low = &mesh->tree.nodes.items[node.children[0]],
                           *high = &mesh->tree.nodes.items[node.children[1]];
        node.bounds = tr_bounds_union(low->bounds, high->bounds);
        node.height = 1 + TR_MAX(low->height, high->height);
    }
    tr_vector_push(&mesh->tree.nodes, node);
    return mesh->tree.nodes.count - 1;
}

void tr_mesh_build_tree(tr_mesh *mesh) {
    uint32_t count = mesh->triangle_count;
    builder b = {mesh, tr_alloc(count, sizeof *b.keys), tr_alloc(count, sizeof *b.spare)};
    for (uint32_t i = 0; i < count; i++) b.keys[i] = i;
    mesh->order = tr_alloc(count, sizeof *mesh->order);
    tr_vector_push(&mesh->tree.nodes, (tr_tree_node){0});
    mesh->tree.root = build(&b, 0, count, 0);
    free(b.keys);
    free(b.spare);

    tr_bounds all = mesh->tree.nodes.items[mesh->tree.root].bounds;
    mesh->half_extents =
        tr_bounds_union(all, (tr_bounds){tr_vec3_scale(all.high, -1), tr_vec3_scale(all.low, -1)}).high;
}

/* A bounding volume hierarchy over a mesh's triangles, and sweeps and distances through it.
 *
 * It is built from the top by splitting at the middle of the longest axis, which takes O(n log n). It depends on the
 * mesh's bytes alone, so every client visits the triangles in the server's order, and settles ties alike. A query is
 * taken into the mesh's frame, so a mesh can move as a whole. */
#include <assert.h>

#include "replication/physics/mesh.h"

#define REACH_SPARE_M 1e-3f

enum {
    LEAF_TRIANGLES = 4,
    SPLIT_DEPTH_MAX = 32, /* below this, ranges are simply halved, which bounds the tree's height */
};

static const tr_bounds EMPTY = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static tr_bounds with_point(tr_bounds bounds, tr_vec3 point) {
    return tr_bounds_union(bounds, (tr_bounds){point, point});
}

static tr_vec3 corner(const tr_mesh *mesh, uint32_t triangle, size_t index) {
    return mesh->vertices[mesh->indices[3 * (size_t)triangle + index]];
}

/* Puts the triangles on the low side of the middle first, and returns how many those are. */
static uint32_t partition(uint32_t *order, uint32_t count, const tr_vec3 *centres) {
    tr_bounds spread = EMPTY;
    for (uint32_t i = 0; i < count; i++) spread = with_point(spread, centres[order[i]]);
    tr_vec3 size = tr_vec3_sub(spread.high, spread.low);
    tr_vec3 axis =
        size.x >= size.y && size.x >= size.z ? (tr_vec3){1, 0, 0} : (tr_vec3){0, size.y >= size.z, size.y < size.z};
    float middle = tr_vec3_dot(tr_vec3_lerp(spread.low, spread.high, 0.5f), axis);

    uint32_t low_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t triangle = order[i];
        if (tr_vec3_dot(centres[triangle], axis) >= middle) continue;
        order[i] = order[low_count];
        order[low_count++] = triangle;
    }
    return low_count;
}

static uint32_t build(tr_mesh *mesh, const tr_vec3 *centres, uint32_t first, uint32_t count, int depth) {
    assert(count > 0);
    tr_tree_node node = {.bounds = EMPTY};
    if (count <= LEAF_TRIANGLES) {
        for (uint32_t i = 0; i < 3 * count; i++)
            node.bounds = with_point(node.bounds, corner(mesh, mesh->order[first + i / 3], i % 3));
        node.children[0] = first * LEAF_TRIANGLES + count - 1;
    } else {
        uint32_t low_count = depth < SPLIT_DEPTH_MAX ? partition(mesh->order + first, count, centres) : 0;
        if (low_count == 0 || low_count == count) low_count = count / 2;
        node.children[0] = build(mesh, centres, first, low_count, depth + 1);
        node.children[1] = build(mesh, centres, first + low_count, count - low_count, depth + 1);
        const tr_tree_node *low = &mesh->tree.nodes.items[node.children[0]],
                           *high = &mesh->tree.nodes.items[node.children[1]];
        node.bounds = tr_bounds_union(low->bounds, high->bounds);
        node.height = 1 + TR_MAX(low->height, high->height);
    }
    tr_vector_push(&mesh->tree.nodes, node);
    return mesh->tree.nodes.count - 1;
}

void tr_mesh_build_tree(tr_mesh *mesh) {
    tr_vec3 *centres = tr_alloc(mesh->triangle_count, sizeof *centres);
    mesh->order = tr_alloc(mesh->triangle_count, sizeof *mesh->order);
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        tr_bounds bounds =
            with_point(with_point(with_point(EMPTY, corner(mesh, i, 0)), corner(mesh, i, 1)), corner(mesh, i, 2));
        centres[i] = tr_vec3_lerp(bounds.low, bounds.high, 0.5f);
        mesh->order[i] = i;
    }
    tr_vector_push(&mesh->tree.nodes, (tr_tree_node){0});
    mesh->tree.root = build(mesh, centres, 0, mesh->triangle_count, 0);
    free(centres);

    tr_bounds all = mesh->tree.nodes.items[mesh->tree.root].bounds;
    mesh->half_extents =
        tr_bounds_union(all, (tr_bounds){tr_vec3_scale(all.high, -1), tr_vec3_scale(all.low, -1)}).high;
}

/* The triangles that a shape may meet on its way, with both in the mesh's frame and at its scale. */
typedef struct triangle_search {
    tr_posed_mesh target;
    tr_posed_shape shape;
    tr_bounds core; /* round the shape without its radius */
    tr_vec3 delta;
    float reach; /* from the core */
    tr_tree_query query;
    uint32_t next, end; /* in the mesh's order */
} triangle_search;

static tr_vec3 unscaled(tr_vec3 v, tr_vec3 scale) {
    return (tr_vec3){v.x / scale.x, v.y / scale.y, v.z / scale.z};
}

static void search_begin(triangle_search *search, const tr_posed_shape *shape, tr_posed_mesh target, float margin,
                         tr_vec3 delta) {
    search->target = target;
    search->next = search->end = 0;
    search->shape =
        (tr_posed_shape){.centre = tr_posed_shape_point_in(target.frame, shape->centre), .shape = shape->shape};
    for (int i = 0; i < 3; i++) search->shape.axes[i] = tr_posed_shape_direction_in(target.frame, shape->axes[i]);
    tr_bounds near = tr_bounds_grow(tr_posed_shape_bounds(&search->shape), margin);
    search->core = tr_bounds_grow(tr_posed_shape_bounds(&search->shape), -shape->shape.radius);
    search->delta = delta;
    search->reach = shape->shape.radius + margin + REACH_SPARE_M;
    tr_bounds start =
        with_point(with_point(EMPTY, unscaled(near.low, target.scale)), unscaled(near.high, target.scale));
    tr_tree_query_begin(&search->query, &target.mesh->tree, start, unscaled(delta, target.scale));
}

static bool next_in_leaves(triangle_search *search, tr_triangle *triangle) {
    if (search->next == search->end) {
        uint32_t leaf;
        if (!tr_tree_query_next(&search->query, &leaf)) return false;
        search->next = leaf / LEAF_TRIANGLES;
        search->end = search->next + leaf % LEAF_TRIANGLES + 1;
    }
    tr_vec3 scale = search->target.scale;
    for (size_t i = 0; i < 3; i++) {
        tr_vec3 at = corner(search->target.mesh, search->target.mesh->order[search->next], i);
        triangle->corners[i] = (tr_vec3){at.x * scale.x, at.y * scale.y, at.z * scale.z};
    }
    search->next++;
    return true;
}

static float gap_between(float low, float high, float delta, float a, float b, float c) {
    float below = TR_MIN(a, TR_MIN(b, c)) - (high + TR_MAX(delta, 0)),
          above = low + TR_MIN(delta, 0) - TR_MAX(a, TR_MAX(b, c));
    return TR_MAX(TR_MAX(below, above), 0);
}

/* A capsule's box is far larger than its foot, so most triangles in that box are ruled out by their distance from the
 * core's. */
static bool search_next(triangle_search *search, tr_triangle *triangle) {
    tr_vec3 low = search->core.low, high = search->core.high, delta = tr_vec3_scale(search->delta, search->query.share);
    const tr_vec3 *c = triangle->corners;
    while (next_in_leaves(search, triangle)) {
        tr_vec3 gap = {gap_between(low.x, high.x, delta.x, c[0].x, c[1].x, c[2].x),
                       gap_between(low.y, high.y, delta.y, c[0].y, c[1].y, c[2].y),
                       gap_between(low.z, high.z, delta.z, c[0].z, c[1].z, c[2].z)};
        if (tr_vec3_dot(gap, gap) <= search->reach * search->reach) return true;
    }
    return false;
}

void tr_mesh_visit(const tr_posed_shape *shape, tr_posed_mesh target, void (*visit)(void *user, const tr_triangle *),
                   void *user) {
    triangle_search search;
    search_begin(&search, shape, target, 0, (tr_vec3){0, 0, 0});
    tr_triangle triangle;
    while (search_next(&search, &triangle)) {
        for (int i = 0; i < 3; i++) triangle.corners[i] = tr_posed_shape_point_out(target.frame, triangle.corners[i]);
        visit(user, &triangle);
    }
}

bool tr_mesh_sweep(const tr_posed_shape *mover, tr_vec3 delta, tr_posed_mesh target, tr_contact *contact) {
    triangle_search search;
    tr_vec3 local_delta = tr_posed_shape_direction_in(target.frame, delta);
    search_begin(&search, mover, target, 0, local_delta);
    tr_contact first = {.share = INFINITY}, met = *contact;
    tr_triangle triangle;
    while (search_next(&search, &triangle)) {
        float limit = search.query.share;
        if (!tr_triangle_sweep(&search.shape, tr_vec3_scale(local_delta, limit), &triangle, &met)) continue;
        met.share *= limit;
        if (met.share >= first.share) continue;
        first = met;
        search.query.share = met.share;
    }
    if (first.share > 1) return false;
    *contact = first;
    contact->point = tr_posed_shape_point_out(target.frame, first.point);
    contact->normal = tr_posed_shape_direction_out(target.frame, first.normal);
    return true;
}

tr_separation tr_mesh_separation(const tr_posed_shape *shape, tr_posed_mesh target, float range) {
    triangle_search search;
    search_begin(&search, shape, target, TR_MAX(range, 0), (tr_vec3){0, 0, 0});
    tr_separation best = {.distance = INFINITY};
    tr_triangle triangle;
    while (search_next(&search, &triangle)) {
        tr_separation found = tr_triangle_separation(&search.shape, &triangle, TR_MIN(range, best.distance));
        if (found.distance <= range && found.distance < best.distance) best = found;
    }
    return (tr_separation){best.distance, tr_posed_shape_direction_out(target.frame, best.normal),
                           tr_posed_shape_point_out(target.frame, best.point)};
}

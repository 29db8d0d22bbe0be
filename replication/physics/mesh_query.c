/* Sweeps and distances against a mesh. A query is taken into the mesh's frame, so a mesh can move as a whole. */
#include "replication/physics/mesh.h"

#define REACH_SPARE_M 1e-3f
#define CELL_SPARE 0.01f /* of a cell, for rounding */

enum { DIRECT_CELLS_MAX = 64 };

static tr_vec3 unscaled(tr_vec3 v, tr_vec3 scale) {
    return (tr_vec3){v.x / scale.x, v.y / scale.y, v.z / scale.z};
}

/* Along one axis of a height field, and within it. */
static uint32_t cell_at(float place_m, float spare, float spacing_m, uint32_t samples) {
    float cell = place_m / spacing_m + (float)(samples - 1) / 2 + spare;
    return cell > 0 ? (uint32_t)TR_MIN(cell, (float)(samples - 2)) : 0;
}

static bool begin_in_cells(tr_triangle_search *search) {
    const tr_mesh *mesh = search->target.mesh;
    if (!mesh->columns) return false;
    tr_bounds box = search->query.swept;
    uint32_t column = cell_at(box.low.x, -CELL_SPARE, mesh->spacing_m, mesh->columns),
             row = cell_at(box.low.y, -CELL_SPARE, mesh->spacing_m, mesh->rows);
    uint32_t columns = cell_at(box.high.x, CELL_SPARE, mesh->spacing_m, mesh->columns) - column + 1,
             rows = cell_at(box.high.y, CELL_SPARE, mesh->spacing_m, mesh->rows) - row + 1;
    if (columns - 1 >= DIRECT_CELLS_MAX || rows - 1 >= DIRECT_CELLS_MAX / columns) return false;
    search->run_length = 2 * columns;
    search->rows_left = rows - 1;
    search->next = 2 * (row * (mesh->columns - 1) + column);
    search->end = search->next + search->run_length;
    return true;
}

void tr_triangle_search_begin(tr_triangle_search *search, const tr_posed_shape *shape, tr_posed_mesh target,
                              float margin, tr_vec3 delta) {
    search->target = target;
    search->next = search->end = search->run_length = search->rows_left = 0;
    search->shape =
        (tr_posed_shape){.centre = tr_posed_shape_point_in(target.frame, shape->centre), .shape = shape->shape};
    for (int i = 0; i < 3; i++) search->shape.axes[i] = tr_posed_shape_direction_in(target.frame, shape->axes[i]);
    tr_bounds bounds = tr_posed_shape_bounds(&search->shape), near = tr_bounds_grow(bounds, margin);
    search->core = tr_bounds_grow(bounds, -shape->shape.radius);
    search->delta = delta;
    search->reach = shape->shape.radius + margin + REACH_SPARE_M;
    tr_vec3 low = unscaled(near.low, target.scale), high = unscaled(near.high, target.scale);
    tr_tree_query_begin(&search->query, tr_bounds_union((tr_bounds){low, low}, (tr_bounds){high, high}),
                        unscaled(delta, target.scale));
    if (!begin_in_cells(search)) tr_tree_query_enter(&search->query, &target.mesh->tree);
}

static bool next_run(tr_triangle_search *search) {
    if (search->rows_left) {
        search->rows_left--;
        search->end += 2 * (search->target.mesh->columns - 1);
        search->next = search->end - search->run_length;
        return true;
    }
    uint32_t leaf;
    if (!tr_tree_query_next(&search->query, &leaf)) return false;
    search->next = leaf / TR_LEAF_TRIANGLES;
    search->end = search->next + leaf % TR_LEAF_TRIANGLES + 1;
    return true;
}

static bool next_in_runs(tr_triangle_search *search, tr_triangle *triangle) {
    if (search->next == search->end && !next_run(search)) return false;
    const tr_mesh *mesh = search->target.mesh;
    const uint32_t *indices =
        &mesh->indices[3 * (size_t)(search->run_length ? search->next : mesh->order[search->next])];
    tr_vec3 scale = search->target.scale;
    for (size_t i = 0; i < 3; i++) {
        tr_vec3 at = mesh->vertices[indices[i]];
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
bool tr_triangle_search_next(tr_triangle_search *search, tr_triangle *triangle) {
    tr_vec3 low = search->core.low, high = search->core.high, delta = tr_vec3_scale(search->delta, search->query.share);
    const tr_vec3 *c = triangle->corners;
    while (next_in_runs(search, triangle)) {
        tr_vec3 gap = {gap_between(low.x, high.x, delta.x, c[0].x, c[1].x, c[2].x),
                       gap_between(low.y, high.y, delta.y, c[0].y, c[1].y, c[2].y),
                       gap_between(low.z, high.z, delta.z, c[0].z, c[1].z, c[2].z)};
        if (tr_vec3_dot(gap, gap) <= search->reach * search->reach) return true;
    }
    return false;
}

void tr_mesh_visit(const tr_posed_shape *shape, tr_posed_mesh target, void (*visit)(void *user, const tr_triangle *),
                   void *user) {
    tr_triangle_search search;
    tr_triangle_search_begin(&search, shape, target, 0, (tr_vec3){0, 0, 0});
    tr_triangle triangle;
    while (tr_triangle_search_next(&search, &triangle)) {
        for (int i = 0; i < 3; i++) triangle.corners[i] = tr_posed_shape_point_out(target.frame, triangle.corners[i]);
        visit(user, &triangle);
    }
}

bool tr_mesh_sweep(const tr_posed_shape *mover, tr_vec3 delta, tr_posed_mesh target, tr_contact *contact) {
    tr_triangle_search search;
    tr_vec3 local_delta = tr_posed_shape_direction_in(target.frame, delta);
    tr_triangle_search_begin(&search, mover, target, 0, local_delta);
    tr_contact first = {.share = INFINITY}, met = *contact;
    tr_triangle triangle;
    while (tr_triangle_search_next(&search, &triangle)) {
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
    tr_triangle_search search;
    tr_triangle_search_begin(&search, shape, target, TR_MAX(range, 0), (tr_vec3){0, 0, 0});
    tr_separation best = {.distance = INFINITY};
    tr_triangle triangle;
    while (tr_triangle_search_next(&search, &triangle)) {
        tr_separation found = tr_triangle_separation(&search.shape, &triangle, TR_MIN(range, best.distance));
        if (found.distance <= range && found.distance < best.distance) best = found;
    }
    return (tr_separation){best.distance, tr_posed_shape_direction_out(target.frame, best.normal),
                           tr_posed_shape_point_out(target.frame, best.point)};
}

/* Obstacles as triangles in the world. */
#include "replication/physics/mesh.h"
#include "server/world/navigation/bake.h"

/* A round shape has this many facets to a quarter turn, and they lie outside it. */
enum { ROUND_STEPS = 3 };
static const float ROUND_GROWTH = 1.075f;

tr_triangle tr_obstacle_triangle(const tr_obstacle *obstacle, uint32_t index) {
    tr_triangle triangle;
    tr_mesh_triangle(obstacle->mesh, index, triangle.corners);
    tr_vec3 scale = obstacle->mesh_scale;
    for (tr_vec3 *at = triangle.corners; at < triangle.corners + 3; at++)
        *at = tr_posed_shape_point_out(&obstacle->posed, (tr_vec3){at->x * scale.x, at->y * scale.y, at->z * scale.z});
    return triangle;
}

static void add_triangle(const tr_obstacle *obstacle, tr_triangle triangle, uint32_t solid, float floor_normal_z,
                         tr_bake_triangles *out) {
    const tr_vec3 *c = triangle.corners;
    tr_vec3 normal = tr_vec3_cross(tr_vec3_sub(c[1], c[0]), tr_vec3_sub(c[2], c[0]));
    float area = tr_vec3_length(normal);
    if (solid && area == 0) return;
    bool is_floor = !obstacle->refuses_riders && fabsf(normal.z) > floor_normal_z * area;
    tr_vector_push(out, (tr_bake_triangle){{c[0], c[1], c[2]}, solid, is_floor});
}

/* Every shape is a box grown by a radius: a sphere whose eight octants are drawn apart. So it is meshed as a globe in
 * which each meridian and parallel between two octants is there twice, once for each. */
static tr_vec3 globe_point(const tr_posed_shape *posed, uint32_t steps, uint32_t row, uint32_t column) {
    uint32_t half = row / (steps + 1), quarter = column / (steps + 1) % 4;
    float latitude = ((float)half - 1 + (float)(row % (steps + 1)) / (float)steps) * 90 * TR_RADIANS_PER_DEGREE;
    float longitude = ((float)quarter + (float)(column % (steps + 1)) / (float)steps) * 90 * TR_RADIANS_PER_DEGREE;
    tr_vec3 outward = {tr_cos(latitude) * tr_cos(longitude), tr_cos(latitude) * tr_sin(longitude), tr_sin(latitude)};
    tr_vec3 extents = posed->shape.half_extents;
    tr_vec3 corner = {quarter == 0 || quarter == 3 ? extents.x : -extents.x, quarter < 2 ? extents.y : -extents.y,
                      half ? extents.z : -extents.z};
    return tr_posed_shape_point_out(posed, tr_vec3_along(corner, outward, posed->shape.radius * ROUND_GROWTH));
}

static void add_quad(const tr_obstacle *obstacle, const tr_vec3 c[4], uint32_t solid, float floor_normal_z,
                     tr_bake_triangles *out) {
    add_triangle(obstacle, (tr_triangle){{c[0], c[1], c[2]}}, solid, floor_normal_z, out);
    add_triangle(obstacle, (tr_triangle){{c[0], c[2], c[3]}}, solid, floor_normal_z, out);
}

static void add_solid(const tr_obstacle *obstacle, uint32_t solid, float floor_normal_z, tr_bake_triangles *out) {
    uint32_t steps = obstacle->posed.shape.radius > 0 ? ROUND_STEPS : 1;
    uint32_t rows = 2 * (steps + 1), columns = 4 * (steps + 1);
    tr_vec3 points[2 * (ROUND_STEPS + 1)][4 * (ROUND_STEPS + 1)];
    for (uint32_t i = 0; i < rows * columns; i++)
        points[i / columns][i % columns] = globe_point(&obstacle->posed, steps, i / columns, i % columns);
    for (uint32_t i = 0; i < (rows - 1) * columns; i++) {
        const tr_vec3 *lower = points[i / columns], *upper = points[i / columns + 1];
        uint32_t left = i % columns, right = (i + 1) % columns;
        add_quad(obstacle, (tr_vec3[]){lower[left], lower[right], upper[right], upper[left]}, solid, floor_normal_z,
                 out);
    }
    for (uint32_t pole = 0; pole < 2; pole++) {
        const tr_vec3 *ring = points[pole * (rows - 1)];
        add_quad(obstacle, (tr_vec3[]){ring[0], ring[columns / 4], ring[columns / 2], ring[3 * columns / 4]}, solid,
                 floor_normal_z, out);
    }
}

void tr_obstacle_triangulate(const tr_obstacle *obstacle, tr_tile_part part, float floor_normal_z,
                             tr_bake_triangles *out) {
    if (obstacle->mesh) {
        add_triangle(obstacle, tr_obstacle_triangle(obstacle, part.triangle), 0, floor_normal_z, out);
    } else {
        add_solid(obstacle, part.obstacle + 1, floor_normal_z, out);
    }
}

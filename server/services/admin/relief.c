/* A depth buffer. Triangles are scan-converted at the cells' centres. That misses a wall, which has no area from above,
 * so the edges of steep or narrow triangles are drawn as lines too. */
#include "server/services/admin/relief.h"

#include "base/u64_map.h"

enum { WORK_MAX = 400000000, TRIANGLE_WORK = 8 }; /* in cells */

/* x and y count cells from the top left. */
typedef struct point {
    double x, y, z;
} point;

typedef struct box {
    tr_vec3 low, high;
} box;

typedef struct painter {
    tr_relief *relief;
    uint64_t work;
    TR_VECTOR(box) boxes;
    tr_u64_map boxes_by_mesh;
} painter;

static const box NO_BOX = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void include(box *bounds, tr_vec3 at) {
    bounds->low = (tr_vec3){TR_MIN(bounds->low.x, at.x), TR_MIN(bounds->low.y, at.y), TR_MIN(bounds->low.z, at.z)};
    bounds->high = (tr_vec3){TR_MAX(bounds->high.x, at.x), TR_MAX(bounds->high.y, at.y), TR_MAX(bounds->high.z, at.z)};
}

static tr_vec3 in_world(const tr_placed_mesh *placed, tr_vec3 at) {
    tr_vec3 across = tr_vec3_add(tr_vec3_scale(placed->axes[0], at.x), tr_vec3_scale(placed->axes[1], at.y));
    return tr_vec3_add(placed->origin, tr_vec3_add(across, tr_vec3_scale(placed->axes[2], at.z)));
}

static point in_picture(const tr_relief *relief, tr_vec3 at) {
    return (point){(at.x - relief->left) / relief->cell_m, (relief->top - at.y) / relief->cell_m, at.z};
}

static point between(point a, point b, double share) {
    return (point){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, a.z + (b.z - a.z) * share};
}

static void plot(painter *self, point at) {
    const tr_relief *relief = self->relief;
    self->work++;
    if (!(at.x >= 0 && at.y >= 0 && at.x < relief->columns && at.y < relief->rows)) return;
    float *height = &relief->heights[(size_t)at.y * relief->columns + (size_t)at.x];
    *height = TR_MAX(*height, (float)TR_MIN(at.z, relief->below_m));
}

/* Liang and Barsky's clipping, on one axis: narrows the shares of the line that lie from 0 to `size`. */
static void clip(double from, double to, double size, double shares[2]) {
    if (from == to) return;
    double first = -from / (to - from), second = (size - from) / (to - from);
    shares[0] = fmax(shares[0], fmin(first, second));
    shares[1] = fmin(shares[1], fmax(first, second));
}

static void draw_line(painter *self, point a, point b) {
    double shares[2] = {0, 1};
    clip(a.x, b.x, self->relief->columns, shares);
    clip(a.y, b.y, self->relief->rows, shares);
    if (!(shares[0] <= shares[1])) return;
    double length = fmax(fabs(b.x - a.x), fabs(b.y - a.y)) * (shares[1] - shares[0]);
    uint32_t steps = (uint32_t)fmin(length, self->relief->columns + self->relief->rows) + 1;
    for (uint32_t i = 0; i <= steps; i++) plot(self, between(a, b, shares[0] + (shares[1] - shares[0]) * i / steps));
}

/* The first cell whose centre is at or past that, from 0 to `count`. */
static uint32_t first_centre(double at, uint32_t count) {
    return (uint32_t)fmin(fmax(ceil(at - 0.5), 0), count);
}

static void fill_row(painter *self, uint32_t row, point from, point to) {
    uint32_t columns = self->relief->columns, end = first_centre(fmax(from.x, to.x), columns);
    self->work++;
    for (uint32_t column = first_centre(fmin(from.x, to.x), columns); column < end; column++) {
        double z = from.z + (to.z - from.z) * (column + 0.5 - from.x) / (to.x - from.x);
        if (z <= self->relief->below_m) plot(self, (point){column, row, z});
        self->work++;
    }
}

static void order_by_y(point *upper, point *lower) {
    if (upper->y <= lower->y) return;
    point swapped = *upper;
    *upper = *lower;
    *lower = swapped;
}

static void draw_triangle(painter *self, point a, point b, point c) {
    const tr_relief *relief = self->relief;
    order_by_y(&a, &b);
    order_by_y(&b, &c);
    order_by_y(&a, &b);
    double left = TR_MIN(a.x, TR_MIN(b.x, c.x)), right = TR_MAX(a.x, TR_MAX(b.x, c.x));
    double lowest = TR_MIN(a.z, TR_MIN(b.z, c.z)), highest = TR_MAX(a.z, TR_MAX(b.z, c.z));
    if (c.y < 0 || a.y > relief->rows || right < 0 || left > relief->columns || lowest > relief->below_m) return;

    for (uint32_t row = first_centre(a.y, relief->rows), end = first_centre(c.y, relief->rows); row < end; row++) {
        double y = row + 0.5;
        point bent = y < b.y ? between(a, b, (y - a.y) / (b.y - a.y)) : between(b, c, (y - b.y) / (c.y - b.y));
        fill_row(self, row, between(a, c, (y - a.y) / (c.y - a.y)), bent);
    }
    double length = TR_MAX(right - left, c.y - a.y);
    double width = fabs((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / TR_MAX(length, 1e-9);
    bool is_steep = highest - lowest > 4 * width * relief->cell_m;
    if (width >= 1 || (!is_steep && length < 8 * width)) return;
    draw_line(self, a, b);
    draw_line(self, b, c);
    draw_line(self, c, a);
}

static box bounds_in_world(painter *self, const tr_placed_mesh *placed) {
    if (tr_u64_map_get(&self->boxes_by_mesh, (uintptr_t)placed->mesh) == TR_NONE) {
        box own = NO_BOX;
        uint32_t count;
        const tr_vec3 *vertices = tr_mesh_vertices(placed->mesh, &count);
        for (uint32_t i = 0; i < count; i++) include(&own, vertices[i]);
        tr_u64_map_put(&self->boxes_by_mesh, (uintptr_t)placed->mesh, self->boxes.count);
        tr_vector_push(&self->boxes, own);
    }
    box own = self->boxes.items[tr_u64_map_get(&self->boxes_by_mesh, (uintptr_t)placed->mesh)], bounds = NO_BOX;
    for (unsigned i = 0; i < 8; i++) {
        tr_vec3 corner = {(i & 1 ? own.high : own.low).x, (i & 2 ? own.high : own.low).y,
                          (i & 4 ? own.high : own.low).z};
        include(&bounds, in_world(placed, corner));
    }
    return bounds;
}

static void draw_mesh(painter *self, const tr_placed_mesh *placed, box bounds) {
    tr_relief *relief = self->relief;
    point low = in_picture(relief, bounds.low), high = in_picture(relief, bounds.high);
    if (high.x < 0 || low.y < 0 || low.x > relief->columns || high.y > relief->rows || low.z > relief->below_m) return;
    if (high.x - low.x < 2 && low.y - high.y < 2) { /* a forest from afar */
        plot(self, (point){(low.x + high.x) / 2, (low.y + high.y) / 2, high.z});
        return;
    }
    const tr_vec3 *vertices = tr_mesh_vertices(placed->mesh, &(uint32_t){0});
    const uint32_t *indices = tr_mesh_indices(placed->mesh), count = tr_mesh_triangle_count(placed->mesh);
    for (size_t i = 0; i < count && !relief->is_partial; i++) {
        point at[3];
        for (size_t k = 0; k < 3; k++) at[k] = in_picture(relief, in_world(placed, vertices[indices[3 * i + k]]));
        draw_triangle(self, at[0], at[1], at[2]);
        self->work += TRIANGLE_WORK;
        relief->is_partial = self->work > WORK_MAX;
    }
}

void tr_relief_draw(tr_relief *relief, const tr_placed_meshes *meshes) {
    for (size_t i = 0; i < (size_t)relief->columns * relief->rows; i++) relief->heights[i] = -INFINITY;
    painter self = {.relief = relief};
    box all = NO_BOX;
    for (uint32_t i = 0; i < meshes->count; i++) {
        box bounds = bounds_in_world(&self, &meshes->items[i]);
        include(&all, bounds.low);
        include(&all, bounds.high);
        draw_mesh(&self, &meshes->items[i], bounds);
    }
    relief->low = all.low;
    relief->high = all.high;
    tr_vector_free(&self.boxes);
    tr_u64_map_free(&self.boxes_by_mesh);
}

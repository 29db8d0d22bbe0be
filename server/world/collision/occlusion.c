/* The line between the two centres gives the colliders to try. One box that fills the section by itself is the common
 * case, and is exact. Otherwise all that lies close to the plane where the line was stopped is rasterized into a mask
 * of coverage, which joins boxes that meet, and the triangles of a mesh. */
#include "server/world/collision/occlusion.h"

#define SAMPLE_M 0.125f /* a narrower gap may be missed */
#define SLAB_M 0.2f     /* what is this close to the plane, on either side, counts as part of the wall */
#define SKIN_M 0.002f   /* closes the cracks that rounding leaves between neighbours */

enum {
    CANDIDATES_MAX = 4,
    COLUMNS = 128,
    ROWS = 64,
    SPARE_COLUMNS = 12, /* on each side, so that the occluder serves for a while as the two move */
    SPARE_ROWS = 2,
    CORNERS_MAX = 6, /* of a quadrilateral that has been clipped twice */
};

__extension__ typedef unsigned __int128 row_mask;

typedef struct occlusion_query {
    const tr_scene *scene;
    const tr_probe *sight;
    const tr_sight_volume *viewer, *target;
    tr_vec3 delta;
} occlusion_query;

static float half_extent(const tr_posed_shape *box, int axis) {
    tr_vec3 half = box->shape.half_extents;
    return axis == 0 ? half.x : axis == 1 ? half.y : half.z;
}

/* Its first axis is level. */
static tr_occluder plane_through(tr_vec3 point, tr_vec3 normal) {
    tr_vec3 level = fabsf(normal.z) < 0.99f ? (tr_vec3){-normal.y, normal.x, 0} : (tr_vec3){normal.z, 0, -normal.x};
    level = tr_vec3_normalize(level);
    return (tr_occluder){
        .normal = normal, .offset = tr_vec3_dot(point, normal), .axes = {level, tr_vec3_cross(normal, level)}};
}

static tr_vec3 point_on(const tr_occluder *plane, float first, float second) {
    tr_vec3 origin = tr_vec3_scale(plane->normal, plane->offset);
    return tr_vec3_along(tr_vec3_along(origin, plane->axes[0], first), plane->axes[1], second);
}

/* Where a line is inside a box, in multiples of `direction`. If it misses, `low` is above `high`. `entry_axis` may be
 * NULL. */
static tr_extent clip_to_box(const tr_posed_shape *box, tr_vec3 start, tr_vec3 direction, int *entry_axis) {
    tr_extent inside = {-INFINITY, INFINITY};
    for (int i = 0; i < 3; i++) {
        float at = tr_vec3_dot(tr_vec3_sub(start, box->centre), box->axes[i]);
        float speed = tr_vec3_dot(direction, box->axes[i]), half = half_extent(box, i) + SKIN_M;
        if (fabsf(speed) < 1e-6f) {
            if (fabsf(at) > half) return (tr_extent){1, 0};
            continue;
        }
        float middle = -at / speed, spread = half / fabsf(speed);
        if (entry_axis && middle - spread > inside.low) *entry_axis = i;
        inside = (tr_extent){TR_MAX(inside.low, middle - spread), TR_MIN(inside.high, middle + spread)};
    }
    return inside;
}

/* One box. */

static tr_occluder face_of(const tr_posed_shape *box, int axis, tr_vec3 direction) {
    tr_vec3 normal = tr_vec3_scale(box->axes[axis], tr_vec3_dot(direction, box->axes[axis]) > 0 ? -1 : 1);
    tr_occluder face = {.normal = normal, .offset = tr_vec3_dot(box->centre, normal) + half_extent(box, axis)};
    for (int i = 0; i < 2; i++) {
        int other = (axis + 1 + i) % 3;
        float middle = tr_vec3_dot(box->centre, box->axes[other]);
        face.axes[i] = box->axes[other];
        face.filled.low[i] = middle - half_extent(box, other);
        face.filled.high[i] = middle + half_extent(box, other);
    }
    return face;
}

/* For a block that is seen corner first, so that neither face fills the section: an upright plane through its inside.
 */
static bool find_inside(const occlusion_query *query, const tr_posed_shape *box, float share, tr_occluder *found) {
    tr_vec3 back = tr_vec3_normalize((tr_vec3){-query->delta.x, -query->delta.y, 0});
    if (tr_vec3_dot(back, back) < 0.5f) return false;
    *found = plane_through(tr_vec3_along(query->viewer->centre, query->delta, share), back);
    tr_section section;
    if (!tr_occluder_section(found, query->viewer, query->target, &section)) return false;

    tr_extent width = {-INFINITY, INFINITY};
    found->filled.low[1] = section.low[1] - SAMPLE_M / 2;
    found->filled.high[1] = section.high[1] + SAMPLE_M / 2;
    for (int edge = 0; edge < 2; edge++) {
        tr_vec3 start = point_on(found, 0, edge ? found->filled.high[1] : found->filled.low[1]);
        tr_extent inside = clip_to_box(box, start, found->axes[0], NULL);
        width = (tr_extent){TR_MAX(width.low, inside.low), TR_MIN(width.high, inside.high)};
    }
    found->filled.low[0] = width.low;
    found->filled.high[0] = width.high;
    return tr_section_contains(&found->filled, &section);
}

/* Several colliders. A point of the raster is a column, a row, and metres in front of the plane. */

typedef struct raster {
    const tr_occluder *plane;
    float origin[2];
    int columns, row_count;
    row_mask rows[ROWS];
} raster;

typedef struct polygon {
    tr_vec3 corners[CORNERS_MAX];
    int count;
} polygon;

static row_mask run_of(int first, int last) {
    return (~(row_mask)0 >> (COLUMNS - 1 - last)) & (~(row_mask)0 << first);
}

static void fill_row(raster *image, int row, tr_extent span) {
    float first = ceilf(TR_MAX(span.low, 0)), last = floorf(TR_MIN(span.high, (float)image->columns - 1));
    if (first <= last) image->rows[row] |= run_of((int)first, (int)last);
}

static tr_vec3 to_raster(const raster *image, tr_vec3 point) {
    const tr_occluder *plane = image->plane;
    return (tr_vec3){(tr_vec3_dot(point, plane->axes[0]) - image->origin[0]) / SAMPLE_M,
                     (tr_vec3_dot(point, plane->axes[1]) - image->origin[1]) / SAMPLE_M,
                     tr_vec3_dot(point, plane->normal) - plane->offset};
}

/* Sutherland and Hodgman's clipping, to one side of the slab. */
static polygon clip_to_slab(const polygon *whole, float side) {
    polygon kept = {.count = 0};
    for (int i = 0; i < whole->count; i++) {
        tr_vec3 from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        float from_out = from.z * side - SLAB_M, to_out = to.z * side - SLAB_M;
        if (from_out <= 0 && kept.count < CORNERS_MAX) kept.corners[kept.count++] = from;
        if ((from_out <= 0) != (to_out <= 0) && kept.count < CORNERS_MAX)
            kept.corners[kept.count++] = tr_vec3_lerp(from, to, from_out / (from_out - to_out));
    }
    return kept;
}

/* It is convex, so each row crosses it once. */
static void fill_polygon(raster *image, const polygon *whole) {
    const float skin = SKIN_M / SAMPLE_M;
    polygon half = clip_to_slab(whole, 1), shape = clip_to_slab(&half, -1);
    if (shape.count < 3) return;
    tr_extent spans[ROWS];
    for (int row = 0; row < image->row_count; row++) spans[row] = (tr_extent){INFINITY, -INFINITY};
    for (int i = 0; i < shape.count; i++) {
        tr_vec3 from = shape.corners[i], to = shape.corners[(i + 1) % shape.count];
        float first = ceilf(TR_MAX(TR_MIN(from.y, to.y) - skin, 0));
        float last = floorf(TR_MIN(TR_MAX(from.y, to.y) + skin, (float)image->row_count - 1));
        if (!(first <= last)) continue;
        for (int row = (int)first; row <= (int)last; row++) {
            float share = to.y == from.y ? 0 : ((float)row - from.y) / (to.y - from.y);
            float x = from.x + (to.x - from.x) * TR_CLAMP(share, 0, 1);
            spans[row] = (tr_extent){TR_MIN(spans[row].low, x - skin), TR_MAX(spans[row].high, x + skin)};
        }
    }
    for (int row = 0; row < image->row_count; row++) fill_row(image, row, spans[row]);
}

static void fill_triangle(void *image, const tr_triangle *triangle) {
    polygon shape = {.count = 3};
    for (int i = 0; i < 3; i++) shape.corners[i] = to_raster(image, triangle->corners[i]);
    fill_polygon(image, &shape);
}

/* Where the plane cuts it, and the face that it turns most squarely to the plane. */
static void fill_box(raster *image, const tr_posed_shape *box) {
    const tr_occluder *plane = image->plane;
    for (int row = 0; row < image->row_count; row++) {
        tr_vec3 start = point_on(plane, image->origin[0], image->origin[1] + (float)row * SAMPLE_M);
        fill_row(image, row, clip_to_box(box, start, tr_vec3_scale(plane->axes[0], SAMPLE_M), NULL));
    }
    int axis = 0;
    for (int i = 1; i < 3; i++) {
        if (fabsf(tr_vec3_dot(box->axes[i], plane->normal)) > fabsf(tr_vec3_dot(box->axes[axis], plane->normal)))
            axis = i;
    }
    bool is_in_front = tr_vec3_dot(box->centre, plane->normal) > plane->offset;
    tr_occluder face = face_of(box, axis, tr_vec3_scale(plane->normal, is_in_front ? 1 : -1));
    polygon shape = {.count = 4};
    for (int i = 0; i < 4; i++) {
        const tr_section *edges = &face.filled;
        tr_vec3 corner =
            point_on(&face, i == 1 || i == 2 ? edges->high[0] : edges->low[0], i >= 2 ? edges->high[1] : edges->low[1]);
        shape.corners[i] = to_raster(image, corner);
    }
    fill_polygon(image, &shape);
}

/* `lone` is a box that does not fill the section, so that there is no need to draw it if it has no neighbour. */
static void draw(raster *image, const occlusion_query *query, const tr_collider *lone) {
    const tr_occluder *plane = image->plane;
    tr_vec3 half = {(float)(image->columns - 1) * SAMPLE_M / 2, (float)(image->row_count - 1) * SAMPLE_M / 2, SLAB_M};
    tr_probe slab = *query->sight;
    slab.posed = (tr_posed_shape){point_on(plane, image->origin[0] + half.x, image->origin[1] + half.y),
                                  {plane->axes[0], plane->axes[1], plane->normal},
                                  tr_shape_box(half)};
    tr_scene_search search;
    tr_scene_search_begin(&search, query->scene, &slab, 0, (tr_vec3){0, 0, 0});
    bool has_neighbour = false;
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        if (collider == lone || !tr_filters_block(slab.filter, collider->filter)) continue;
        has_neighbour = true;
        if (collider->mesh) {
            tr_posed_mesh mesh = {collider->mesh, &collider->posed, collider->mesh_scale};
            tr_mesh_visit(&slab.posed, mesh, fill_triangle, image);
        } else if (collider->posed.shape.radius == 0) {
            fill_box(image, &collider->posed);
        }
    }
    if (lone && has_neighbour) fill_box(image, &lone->posed);
}

static bool find_joined(const occlusion_query *query, const tr_collider *lone, tr_occluder *plane) {
    tr_section section;
    if (!tr_occluder_section(plane, query->viewer, query->target, &section)) return false;
    float width = (section.high[0] - section.low[0]) / SAMPLE_M, height = (section.high[1] - section.low[1]) / SAMPLE_M;
    if (!(width < COLUMNS - 2 * SPARE_COLUMNS - 2 && height < ROWS - 2 * SPARE_ROWS - 2)) return false;

    int low[2] = {SPARE_COLUMNS, SPARE_ROWS}, high[2] = {low[0] + (int)width + 1, low[1] + (int)height + 1};
    raster image = {plane,
                    {section.low[0] - SPARE_COLUMNS * SAMPLE_M, section.low[1] - SPARE_ROWS * SAMPLE_M},
                    high[0] + 1 + SPARE_COLUMNS,
                    high[1] + 1 + SPARE_ROWS,
                    {0}};
    draw(&image, query, lone);
    row_mask columns = ~(row_mask)0, needed = run_of(low[0], high[0]);
    for (int row = low[1]; row <= high[1]; row++) columns &= image.rows[row];
    if ((columns & needed) != needed) return false;

    while (low[0] > 0 && columns >> (low[0] - 1) & 1) low[0]--;
    while (high[0] + 1 < image.columns && columns >> (high[0] + 1) & 1) high[0]++;
    needed = run_of(low[0], high[0]);
    while (low[1] > 0 && (image.rows[low[1] - 1] & needed) == needed) low[1]--;
    while (high[1] + 1 < image.row_count && (image.rows[high[1] + 1] & needed) == needed) high[1]++;
    for (int i = 0; i < 2; i++) {
        plane->filled.low[i] = image.origin[i] + (float)low[i] * SAMPLE_M - SKIN_M;
        plane->filled.high[i] = image.origin[i] + (float)high[i] * SAMPLE_M + SKIN_M;
    }
    return true;
}

/* The search. */

typedef struct candidate {
    const tr_collider *lone;
    tr_occluder plane;
} candidate;

typedef struct candidates {
    candidate items[CANDIDATES_MAX];
    int count;
} candidates;

static void add_candidate(candidates *list, const tr_collider *lone, tr_vec3 point, tr_vec3 normal) {
    if (list->count < CANDIDATES_MAX) list->items[list->count++] = (candidate){lone, plane_through(point, normal)};
}

static bool try_box(const occlusion_query *query, const tr_collider *box, candidates *later, tr_occluder *found) {
    int axis = 0;
    tr_extent inside = clip_to_box(&box->posed, query->viewer->centre, query->delta, &axis);
    if (!(inside.low > 0 && inside.low <= inside.high && inside.low < 1)) return false;
    tr_occluder face = face_of(&box->posed, axis, query->delta);
    *found = face;
    if (tr_occluder_hides(found, query->viewer, query->target)) return true;
    if (find_inside(query, &box->posed, (inside.low + TR_MIN(inside.high, 1)) / 2, found)) return true;
    add_candidate(later, box, tr_vec3_scale(face.normal, face.offset), face.normal);
    return false;
}

/* Each surface that the line meets is a candidate. */
static void try_mesh(const occlusion_query *query, const tr_collider *mesh, candidates *later) {
    tr_posed_shape point = query->sight->posed;
    tr_vec3 step = tr_vec3_scale(tr_vec3_normalize(query->delta), SLAB_M);
    point.centre = query->viewer->centre;
    while (later->count < CANDIDATES_MAX) {
        tr_vec3 rest = tr_vec3_sub(query->target->centre, point.centre);
        tr_contact contact = {0};
        if (tr_vec3_dot(rest, query->delta) <= 0 || !tr_collider_sweep(&point, rest, mesh, &contact)) return;
        add_candidate(later, NULL, contact.point, contact.normal);
        point.centre = tr_vec3_add(contact.point, step);
    }
}

bool tr_scene_find_occluder(const tr_scene *scene, const tr_probe *sight, const tr_sight_volume *viewer,
                            const tr_sight_volume *target, tr_occluder *found) {
    occlusion_query query = {scene, sight, viewer, target, tr_vec3_sub(target->centre, viewer->centre)};
    if (!tr_vec3_is_finite(query.delta)) return false;
    tr_probe line = *sight;
    line.posed.centre = viewer->centre;
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, &line, 0, query.delta);
    candidates later;
    later.count = 0;
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        if (!tr_filters_block(line.filter, collider->filter)) continue;
        if (collider->mesh) {
            try_mesh(&query, collider, &later);
        } else if (collider->posed.shape.radius == 0 && try_box(&query, collider, &later, found)) {
            return true;
        }
    }
    for (int i = 0; i < later.count; i++) {
        *found = later.items[i].plane;
        if (find_joined(&query, later.items[i].lone, found)) return true;
    }
    return false;
}

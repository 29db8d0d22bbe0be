#include "server/tools/level/triangles.h"

#include "base/string_map.h"

static uint32_t weld(tr_triangles *triangles, tr_vec3 vertex) {
    vertex = tr_vec3_add(vertex, (tr_vec3){0, 0, 0}); /* turns -0 into 0 */
    for (uint64_t key = tr_hash_bytes(tr_hash_seed(), (const char *)&vertex, sizeof vertex);; key++) {
        uint32_t index = tr_u64_map_get(&triangles->welded, key);
        if (index == TR_NONE) {
            tr_u64_map_put(&triangles->welded, key, triangles->vertices.count);
            tr_vector_push(&triangles->vertices, vertex);
            return triangles->vertices.count - 1;
        }
        if (tr_vec3_equal(triangles->vertices.items[index], vertex)) return index;
    }
}

void tr_triangles_add(tr_triangles *triangles, tr_vec3 a, tr_vec3 b, tr_vec3 c) {
    if (tr_vec3_equal(a, b) || tr_vec3_equal(b, c) || tr_vec3_equal(c, a)) return;
    const tr_vec3 corners[] = {a, b, c};
    for (size_t i = 0; i < 3; i++) {
        uint32_t index = weld(triangles, corners[i]);
        tr_vector_push(&triangles->indices, index);
    }
}

static tr_vec3 raised(tr_point point, float z) {
    return (tr_vec3){(float)point.x, (float)point.y, z};
}

/* Positive if the three turn anticlockwise. */
static double turn_of(tr_point a, tr_point b, tr_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool is_same_point(tr_point a, tr_point b) {
    return a.x == b.x && a.y == b.y;
}

static bool is_ear(const tr_point *points, uint32_t count, tr_point a, tr_point b, tr_point c) {
    if (turn_of(a, b, c) <= 0) return turn_of(a, b, c) == 0;
    for (uint32_t i = 0; i < count; i++) {
        tr_point p = points[i];
        if (is_same_point(p, a) || is_same_point(p, b) || is_same_point(p, c)) continue;
        if (turn_of(a, b, p) >= 0 && turn_of(b, c, p) >= 0 && turn_of(c, a, p) >= 0) return false;
    }
    return true;
}

/* Ear clipping, which uses up an anticlockwise outline. Only one that crosses itself can run out of ears, and what is
 * left of it then stays open at the top. */
static void add_caps(tr_triangles *triangles, tr_point *points, uint32_t count) {
    for (uint32_t at = 0, tried = 0; count >= 3 && tried < count; at = (at + 1) % count) {
        tr_point a = points[(at + count - 1) % count], b = points[at], c = points[(at + 1) % count];
        tried++;
        if (!is_ear(points, count, a, b, c)) continue;
        if (turn_of(a, b, c) > 0) {
            tr_triangles_add(triangles, raised(a, 1), raised(b, 1), raised(c, 1));
            tr_triangles_add(triangles, raised(c, 0), raised(b, 0), raised(a, 0));
        }
        count--;
        memmove(points + at, points + at + 1, (count - at) * sizeof *points);
        tried = 0;
    }
}

void tr_triangles_extrude(tr_triangles *triangles, const tr_point *points, uint32_t count, bool is_closed) {
    if (count < 2) return;
    double area = 0;
    for (uint32_t i = 2; i < count; i++) area += turn_of(points[0], points[i - 1], points[i]);
    tr_point *outline = tr_alloc(count, sizeof *outline);
    for (uint32_t i = 0; i < count; i++) outline[i] = points[area < 0 ? count - 1 - i : i];

    for (uint32_t i = 0; i < (is_closed ? count : count - 1); i++) {
        tr_point from = outline[i], to = outline[(i + 1) % count];
        tr_triangles_add(triangles, raised(from, 0), raised(to, 0), raised(to, 1));
        tr_triangles_add(triangles, raised(from, 0), raised(to, 1), raised(from, 1));
    }
    if (is_closed) add_caps(triangles, outline, count);
    free(outline);
}

void tr_triangles_finish(tr_triangles *triangles) {
    tr_u64_map_free(&triangles->welded);
    tr_vec3 low = {INFINITY, INFINITY, INFINITY}, high = tr_vec3_scale(low, -1);
    for (uint32_t i = 0; i < triangles->vertices.count; i++) {
        tr_vec3 at = triangles->vertices.items[i];
        low = (tr_vec3){fminf(low.x, at.x), fminf(low.y, at.y), fminf(low.z, at.z)};
        high = (tr_vec3){fmaxf(high.x, at.x), fmaxf(high.y, at.y), fmaxf(high.z, at.z)};
    }
    triangles->low = low;
    triangles->high = high;
}

/* A bit for each face of the bounds that a vertex lies in. */
static unsigned faces_at(const tr_triangles *triangles, uint32_t index) {
    tr_vec3 at = triangles->vertices.items[index], low = triangles->low, high = triangles->high;
    return (at.x == low.x) | (at.y == low.y) << 1 | (at.z == low.z) << 2 | (at.x == high.x) << 3 |
           (at.y == high.y) << 4 | (at.z == high.z) << 5;
}

bool tr_triangles_are_a_box(const tr_triangles *triangles) {
    if (triangles->vertices.count != 8 || tr_triangles_count(triangles) != 12) return false;
    for (uint32_t i = 0; i < 8; i++) {
        if (__builtin_popcount(faces_at(triangles, i)) != 3) return false;
    }
    unsigned halves[6] = {0};
    for (const uint32_t *corners = triangles->indices.items; corners < triangles->indices.items + 36; corners += 3) {
        unsigned face =
            faces_at(triangles, corners[0]) & faces_at(triangles, corners[1]) & faces_at(triangles, corners[2]);
        if (!face || halves[__builtin_ctz(face)] == 2) return false;
        halves[__builtin_ctz(face)]++;
    }
    return true;
}

void tr_triangles_append(tr_triangles *triangles, const tr_triangles *other, const tr_affine *place) {
    uint32_t first = triangles->vertices.count;
    for (uint32_t i = 0; i < other->vertices.count; i++)
        tr_vector_push(&triangles->vertices, tr_affine_point(place, other->vertices.items[i]));
    bool is_mirrored = tr_affine_determinant(place) < 0;
    for (uint32_t i = 0; i < other->indices.count; i++)
        tr_vector_push(&triangles->indices, first + other->indices.items[is_mirrored ? i - i % 3 + 2 - i % 3 : i]);
}

void tr_triangles_free(tr_triangles *triangles) {
    tr_vector_free(&triangles->vertices);
    tr_vector_free(&triangles->indices);
    tr_u64_map_free(&triangles->welded);
}

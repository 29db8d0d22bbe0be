/* The drop-cutter method of milling: a sphere that is lowered along a vertical line rests on the highest of its
 * contacts with each face, edge and corner, and each of those has a closed form. The sphere is the capsule's lower end,
 * grown by the skin. Triangles are taken relative to the feet at the end of the way, so that line is the Z axis. */
#include "replication/physics/open_ground.h"

#include "replication/physics/push.h"

#define RISE_SPARE_M 0.01f

typedef struct dropped_sphere {
    float radius;
    float centre_z; /* on its highest contact so far */
    float normal_z; /* of that contact */
} dropped_sphere;

static float cross_z(tr_vec3 a, tr_vec3 b) {
    return a.x * b.y - a.y * b.x;
}

/* The edge's vertical plane cuts a circle from the sphere, which touches the edge's line where their slopes are equal.
 * The height is concave along the line, so beyond the edge's end it is that corner which is touched. */
static void drop_on_edge(dropped_sphere *sphere, tr_vec3 from, tr_vec3 edge) {
    float squared = sphere->radius * sphere->radius, run = edge.x * edge.x + edge.y * edge.y;
    float room = squared * run - cross_z(from, edge) * cross_z(from, edge);
    if (!(room > 0)) return;
    float along = (edge.z * sqrtf(room / (run + edge.z * edge.z)) - from.x * edge.x - from.y * edge.y) / run;
    tr_vec3 point = tr_vec3_along(from, edge, TR_CLAMP(along, 0.0f, 1.0f));
    float height_squared = squared - point.x * point.x - point.y * point.y;
    if (height_squared <= 0) return;
    float height = sqrtf(height_squared);
    if (point.z + height > sphere->centre_z)
        *sphere = (dropped_sphere){sphere->radius, point.z + height, height / sphere->radius};
}

/* `normal` points up, and the corners run anticlockwise seen from there. The sphere rests no higher on a triangle than
 * on its plane; and if it touches that outside the triangle, then on one of the edges that it is beyond. */
static void drop_on_triangle(dropped_sphere *sphere, const tr_vec3 corners[3], tr_vec3 normal) {
    float on_plane = (tr_vec3_dot(normal, corners[0]) + sphere->radius) / normal.z;
    if (on_plane <= sphere->centre_z) return;
    tr_vec3 contact = tr_vec3_scale(normal, -sphere->radius);
    bool is_inside = true;
    for (int i = 0; i < 3; i++) {
        tr_vec3 edge = tr_vec3_sub(corners[i == 2 ? 0 : i + 1], corners[i]);
        if (cross_z(edge, tr_vec3_sub(contact, corners[i])) >= 0) continue;
        is_inside = false;
        drop_on_edge(sphere, corners[i], edge);
    }
    if (is_inside) *sphere = (dropped_sphere){sphere->radius, on_plane, normal.z};
}

/* Takes it from the mesh's frame to the world's axes about `origin`, wound anticlockwise from above. Gives its normal,
 * which is zero if it has no area. */
static tr_vec3 face_up(tr_triangle *triangle, const tr_posed_shape *frame, tr_vec3 origin, bool is_turned) {
    tr_vec3 *c = triangle->corners;
    for (int i = 0; i < 3; i++) c[i] = tr_vec3_sub(c[i], origin);
    for (int i = 0; is_turned && i < 3; i++) c[i] = tr_posed_shape_direction_out(frame, c[i]);
    tr_vec3 normal = tr_vec3_normalize(tr_vec3_cross(tr_vec3_sub(c[1], c[0]), tr_vec3_sub(c[2], c[0])));
    if (normal.z >= 0) return normal;
    *triangle = (tr_triangle){{c[0], c[2], c[1]}};
    return tr_vec3_scale(normal, -1);
}

bool tr_open_ground_rise(tr_posed_mesh ground, const tr_move_settings *settings, tr_vec3 feet, tr_vec3 delta,
                         float *rise) {
    float length = tr_vec3_length(delta), cosine = settings->floor_normal_z;
    if (length > settings->radius || !(cosine > 0 && cosine <= 1)) return false;
    float rise_max = length * sqrtf(1 - cosine * cosine) / cosine + RISE_SPARE_M;
    dropped_sphere sphere = {settings->radius + TR_SKIN_M, -INFINITY, 0};

    /* This capsule holds the character's at every place that it may pass through. */
    float half_height = TR_MAX(settings->height / 2, settings->radius);
    tr_shape swept = {{0, 0, half_height - settings->radius + rise_max}, sphere.radius + length / 2};
    tr_posed_shape way = tr_posed_shape_upright(swept, tr_vec3_along(feet, delta, 0.5f));
    way.centre.z += half_height;
    tr_triangle_search search;
    tr_triangle_search_begin(&search, &way, ground, 0, (tr_vec3){0, 0, 0});

    tr_vec3 end = tr_posed_shape_point_in(ground.frame, tr_vec3_add(feet, delta));
    const tr_vec3 *axes = ground.frame->axes;
    bool is_turned = !tr_vec3_equal(axes[0], (tr_vec3){1, 0, 0}) || !tr_vec3_equal(axes[1], (tr_vec3){0, 1, 0});
    tr_triangle triangle;
    while (tr_triangle_search_next(&search, &triangle)) {
        tr_vec3 normal = face_up(&triangle, ground.frame, end, is_turned);
        bool is_underfoot = tr_vec3_dot(normal, triangle.corners[0]) <= (settings->radius + rise_max) * normal.z;
        if (normal.z < cosine || !is_underfoot) return false;
        drop_on_triangle(&sphere, triangle.corners, normal);
    }
    *rise = sphere.centre_z - settings->radius;
    return sphere.normal_z >= cosine && fabsf(*rise) <= rise_max;
}

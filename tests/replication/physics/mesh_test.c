#include "replication/physics/open_ground.h"
#include "replication/physics/push.h"
#include "tests/replication/physics/random_scene.h"
#include "tests/support/unit.h"

enum { TRIANGLES = 150 };

static tr_mesh *random_soup(tr_random *random) {
    tr_vec3 vertices[3 * TRIANGLES];
    uint32_t indices[3 * TRIANGLES];
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        vertices[i] = i % 3 ? tr_vec3_add(vertices[i - i % 3], random_point(random, 3)) : random_point(random, 10);
        indices[i] = i == 5 ? 4 : i;
    }
    return tr_mesh_create(vertices, 3 * TRIANGLES, indices, TRIANGLES, NULL);
}

static tr_collider collider_of(const tr_mesh *mesh, tr_pose pose, tr_vec3 scale) {
    tr_vec3 half = {fabsf(mesh->half_extents.x * scale.x), fabsf(mesh->half_extents.y * scale.y),
                    fabsf(mesh->half_extents.z * scale.z)};
    return (tr_collider){.id = 1,
                         .posed = tr_posed_shape_make(tr_shape_box(half), pose),
                         .filter = BLOCK_ALL,
                         .mesh = mesh,
                         .mesh_scale = scale};
}

static tr_triangle triangle_in_world(const tr_collider *collider, uint32_t index) {
    tr_triangle triangle;
    assert_true(tr_mesh_triangle(collider->mesh, index, triangle.corners));
    for (int i = 0; i < 3; i++) {
        tr_vec3 at = triangle.corners[i], scale = collider->mesh_scale;
        triangle.corners[i] =
            tr_posed_shape_point_out(&collider->posed, (tr_vec3){at.x * scale.x, at.y * scale.y, at.z * scale.z});
    }
    return triangle;
}

/* By the tests between two shapes, from a fine grid of the triangle's points. */
static float sampled_distance(const tr_posed_shape *shape, const tr_triangle *triangle) {
    enum { STEPS = 40 };
    const tr_vec3 *c = triangle->corners;
    float least = INFINITY;
    for (int u = 0; u <= STEPS; u++) {
        for (int v = 0; u + v <= STEPS; v++) {
            tr_vec3 point =
                tr_vec3_along(tr_vec3_lerp(c[0], c[1], (float)u / STEPS), tr_vec3_sub(c[2], c[0]), (float)v / STEPS);
            tr_posed_shape sample = tr_posed_shape_upright(tr_shape_sphere(0), point);
            least = fminf(least, tr_posed_shape_separation(&sample, shape).distance);
        }
    }
    return least;
}

TEST(the_distance_to_a_triangle_is_that_to_its_nearest_point) {
    tr_random random = {1};
    for (int round = 0; round < 600; round++) {
        tr_triangle triangle;
        for (int i = 0; i < 3; i++) triangle.corners[i] = random_point(&random, 2);
        tr_posed_shape shape = random_shape(&random, 3);
        float found = tr_triangle_separation(&shape, &triangle, INFINITY).distance,
              sampled = sampled_distance(&shape, &triangle);
        assert_true(found <= sampled + 1e-4f);
        assert_near(fmaxf(found, 0), fmaxf(sampled, 0), 0.07);
    }
}

/* Moller and Trumbore's test. INFINITY for a miss. */
static float ray_share(tr_vec3 from, tr_vec3 delta, const tr_triangle *triangle) {
    tr_vec3 first = tr_vec3_sub(triangle->corners[1], triangle->corners[0]),
            second = tr_vec3_sub(triangle->corners[2], triangle->corners[0]);
    tr_vec3 offset = tr_vec3_sub(from, triangle->corners[0]), across = tr_vec3_cross(delta, second),
            up = tr_vec3_cross(offset, first);
    double determinant = tr_vec3_dot(first, across);
    if (fabs(determinant) < 1e-6) return INFINITY;
    double u = tr_vec3_dot(offset, across) / determinant, v = tr_vec3_dot(delta, up) / determinant,
           share = tr_vec3_dot(second, up) / determinant;
    return u >= 0 && v >= 0 && u + v <= 1 && share >= 0 && share <= 1 ? (float)share : INFINITY;
}

TEST(traces_sweeps_and_distances_agree_with_brute_force) {
    int hits = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        tr_random random = {seed};
        tr_mesh *mesh = random_soup(&random);
        tr_vec3 at = random_point(&random, 3), axis = random_point(&random, 1);
        tr_collider collider =
            collider_of(mesh, (tr_pose){at, turn_about(axis, 70.0f * seed)}, (tr_vec3){1, seed % 2 ? -0.5f : 1, 1.5f});
        for (int round = 0; round < 150; round++) {
            tr_posed_shape shape = random_shape(&random, 12);
            if (round % 2) shape.shape = tr_shape_sphere(0);
            tr_vec3 delta = random_point(&random, 15);
            float first = INFINITY, nearest = INFINITY;
            for (uint32_t i = 0; i < TRIANGLES; i++) {
                tr_triangle triangle = triangle_in_world(&collider, i);
                tr_contact contact;
                if (round % 2) first = fminf(first, ray_share(shape.centre, delta, &triangle));
                if (round % 2 == 0 && tr_triangle_sweep(&shape, delta, &triangle, &contact))
                    first = fminf(first, contact.share);
                nearest = fminf(nearest, tr_triangle_separation(&shape, &triangle, INFINITY).distance);
            }
            tr_contact contact = {.share = 2};
            hits += tr_collider_sweep(&shape, delta, &collider, &contact);
            assert_near(contact.share, fminf(first, 2), 1e-3);
            assert_near(fminf(tr_collider_separation(&shape, &collider, 2).distance, 2), fminf(nearest, 2), 1e-3);
            if (contact.share > 1 || contact.share == 0) continue;
            shape.centre = tr_vec3_along(shape.centre, delta, contact.share);
            if (nearest > 0) assert_near(tr_collider_separation(&shape, &collider, 1).distance, 0, 1e-3);
        }
        tr_mesh_release(mesh);
    }
    assert_in_range(hits, 300, 1200);
}

static tr_mesh *rough_ground(tr_random *random, uint32_t roughness_cm) {
    enum { SAMPLES = 81 };
    static uint16_t heights[SAMPLES * SAMPLES];
    for (uint32_t i = 0; i < SAMPLES * SAMPLES; i++) heights[i] = (uint16_t)tr_random_below(random, roughness_cm + 1);
    return tr_mesh_create_height_field(heights, SAMPLES, SAMPLES, 0.5f, 0.01f, NULL);
}

TEST(no_trace_slips_between_two_triangles) {
    tr_random random = {2};
    tr_mesh *mesh = rough_ground(&random, 30);
    tr_collider ground = collider_of(mesh, tr_pose_at((tr_vec3){900, 0, 0}), (tr_vec3){1, 1, 1});
    for (int i = 0; i < 4000; i++) {
        tr_vec3 seam = mesh->vertices[81 * (10 + tr_random_below(&random, 60)) + 10 + tr_random_below(&random, 60)];
        tr_vec3 way = tr_vec3_add(random_point(&random, i % 2 ? 30 : 0), (tr_vec3){0, 0, -400});
        tr_vec3 target = {seam.x + 900 + (i % 3 ? 0.25f : 0), seam.y + (i % 3 == 2 ? 0.25f : 0), seam.z};
        tr_posed_shape point = tr_posed_shape_upright(tr_shape_sphere(0), tr_vec3_sub(target, way));
        assert_true(tr_collider_sweep(&point, tr_vec3_scale(way, 1.1f), &ground, &(tr_contact){0}));
    }
    tr_mesh_release(mesh);
}

typedef struct walker {
    tr_scene scene;
    tr_move_settings settings;
    tr_move_state state;
} walker;

static walker walker_on(const tr_mesh *mesh, tr_vec3 location) {
    walker w = {.settings = TR_MOVE_SETTINGS_INIT, .state.location = location};
    w.settings.ground_z = -INFINITY;
    tr_collider collider = collider_of(mesh, tr_pose_at((tr_vec3){0, 0, 0}), (tr_vec3){1, 1, 1});
    tr_scene_put(&w.scene, &collider);
    return w;
}

static void step(walker *w, tr_input input, int tick_hz) {
    tr_move_step(&(tr_move){
        .state = &w->state, .settings = &w->settings, .input = input, .delta_s = 1.0f / tick_hz, .scene = &w->scene});
}

TEST(a_pawn_crosses_seams_at_full_speed_and_never_falls_through) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        static const uint32_t roughness_cm[] = {0, 15, 200};
        tr_random random = {seed};
        tr_mesh *mesh = rough_ground(&random, roughness_cm[seed % 3]);
        walker w = walker_on(mesh, (tr_vec3){0, 0, 60});
        bool is_gentle = seed % 3 < 2;
        int tick_hz = seed < 6 ? 20 : 128;
        for (int tick = 0; tick < 4 * tick_hz; tick++) step(&w, (tr_input){0}, tick_hz);
        for (int tick = 0; tick < 10 * tick_hz; tick++) {
            tr_input input = {.jump = !is_gentle && tr_random_chance(&random, 0.1)};
            tr_input_set_move(&input, tr_rotation_forward((tr_rotation){.yaw = 40.0f * tick / tick_hz + seed}));
            tr_vec3 before = w.state.location;
            step(&w, input, tick_hz);
            assert_true(w.state.location.z > -0.01f);
            if (!is_gentle || tick < tick_hz) continue;
            assert_true(w.state.grounded);
            assert_near(hypotf(w.state.location.x - before.x, w.state.location.y - before.y) * tick_hz, 5, 0.05);
        }
        tr_scene_free(&w.scene);
        tr_mesh_release(mesh);
    }
}

TEST(a_height_field_answers_from_its_cells_as_its_triangles_do_from_a_tree) {
    tr_random random = {3};
    tr_mesh *field = rough_ground(&random, 200);
    tr_mesh *loose = tr_mesh_create(field->vertices, field->vertex_count, field->indices, field->triangle_count, NULL);
    tr_pose pose = {{1, 2, 0}, turn_about((tr_vec3){0.1f, 0, 1}, 30)};
    tr_collider a = collider_of(field, pose, (tr_vec3){-1, 0.8f, 1}), b = collider_of(loose, pose, a.mesh_scale);
    int hits = 0;
    for (int round = 0; round < 3000; round++) {
        tr_posed_shape shape = random_shape(&random, 23);
        shape.centre.z = 1 + shape.centre.z / 8;
        tr_vec3 delta = random_point(&random, 1.5f);
        tr_contact first = {.share = 2}, second = first;
        hits += tr_collider_sweep(&shape, delta, &a, &first);
        tr_collider_sweep(&shape, delta, &b, &second);
        assert_near(first.share, second.share, 2e-3);
        assert_near(fminf(tr_collider_separation(&shape, &a, 0.5f).distance, 0.5f),
                    fminf(tr_collider_separation(&shape, &b, 0.5f).distance, 0.5f), 1e-4);
    }
    assert_in_range(hits, 300, 2700);
    tr_mesh_release(field);
    tr_mesh_release(loose);
}

TEST(on_open_ground_the_height_is_that_at_which_a_sweep_from_above_stops) {
    tr_random random = {4};
    tr_mesh *mesh = rough_ground(&random, 20);
    tr_move_settings settings = TR_MOVE_SETTINGS_INIT;
    int open = 0;
    for (int round = 0; round < 2000; round++) {
        tr_pose pose = {{0, 0, 0}, turn_about((tr_vec3){0.05f, 0, 1}, (float)(round % 4 * 50))};
        tr_collider ground = collider_of(mesh, pose, (tr_vec3){round % 3 ? 1 : -1.5f, 1, 1});
        tr_vec3 places[2] = {random_point(&random, 13)};
        places[1] = tr_vec3_add(places[0], random_point(&random, 0.2f));
        for (int i = 0; i < 2; i++) {
            tr_posed_shape foot = tr_posed_shape_upright(tr_shape_sphere(settings.radius + TR_SKIN_M),
                                                         (tr_vec3){places[i].x, places[i].y, 5});
            tr_contact contact;
            assert_true(tr_collider_sweep(&foot, (tr_vec3){0, 0, -10}, &ground, &contact));
            places[i].z = 5 - 10 * contact.share - settings.radius;
        }
        tr_vec3 delta = {places[1].x - places[0].x, places[1].y - places[0].y, 0};
        float rise;
        if (!tr_open_ground_rise((tr_posed_mesh){mesh, &ground.posed, ground.mesh_scale}, &settings, places[0], delta,
                                 &rise))
            continue;
        open++;
        assert_near(rise, places[1].z - places[0].z, 3e-4);
    }
    assert_true(open > 1900);
    tr_mesh_release(mesh);
}

TEST(open_ground_ends_at_a_low_roof_a_brink_and_another_shape_and_one_that_stands_is_still) {
    const tr_vec3 vertices[] = {{-9, -9, 0}, {3, -9, 0}, {3, 9, 0}, {-9, 9, 0}, {-2, -9, 1}, {-2, 9, 1}, {-9, 0, 1.2f}};
    tr_mesh *mesh = tr_mesh_create(vertices, 7, (uint32_t[]){0, 1, 2, 0, 2, 3, 4, 5, 6}, 3, NULL);
    walker w = walker_on(mesh, (tr_vec3){0, 0, 0.1f});
    tr_collider post = {.id = 2,
                        .posed = tr_posed_shape_upright(tr_shape_box((tr_vec3){9, 0.1f, 2}), (tr_vec3){0, 2, 2}),
                        .filter = BLOCK_ALL};
    tr_scene_put(&w.scene, &post);
    for (int tick = 0; tick < 60; tick++) step(&w, (tr_input){.move_x = -90, .move_y = 90}, 30);
    assert_near(w.state.location.x, -1.595, 0.002);
    assert_near(w.state.location.y, 1.495, 0.002);

    for (int tick = 0; tick < 20; tick++) step(&w, (tr_input){.move_x = tick < 10 ? 90 : 0}, 30);
    tr_vec3 stood = w.state.location;
    step(&w, (tr_input){0}, 30);
    assert_true(tr_vec3_equal(w.state.location, stood));
    for (int tick = 0; tick < 60; tick++) step(&w, (tr_input){.move_x = 127}, 30);
    assert_true(!w.state.grounded && w.state.location.z < -1);
    tr_scene_free(&w.scene);
    tr_mesh_release(mesh);
}

TEST(one_far_triangle_does_not_spoil_the_tree_of_the_rest) {
    tr_random random = {5};
    tr_mesh *field = rough_ground(&random, 20);
    field->vertices[0].x = -9e4f;
    tr_mesh *mesh = tr_mesh_create(field->vertices, field->vertex_count, field->indices, field->triangle_count, NULL);
    tr_tree_query query;
    tr_tree_query_begin(&query, (tr_bounds){{5.2f, 5.2f, -1}, {5.3f, 5.3f, 1}}, (tr_vec3){0, 0, 0});
    tr_tree_query_enter(&query, &mesh->tree);
    int leaves = 0;
    for (uint32_t leaf; tr_tree_query_next(&query, &leaf);) leaves++;
    assert_in_range(leaves, 1, 2);
    tr_mesh_release(field);
    tr_mesh_release(mesh);
}

/* A strip of treads and risers, rising to the east from x = 1. */
static tr_mesh *make_stairs(float rise) {
    enum { CORNERS = 42 };
    tr_vec3 vertices[2 * CORNERS];
    uint32_t indices[6 * (CORNERS - 1)];
    for (uint32_t i = 0; i < 2 * CORNERS; i++) {
        uint32_t corner = i / 2, stair = (corner + 1) / 2, level = corner / 2;
        float x = corner == 0 ? -5 : corner == CORNERS - 1 ? 50 : 0.7f + 0.3f * stair;
        vertices[i] = (tr_vec3){x, i % 2 ? 2 : -2, rise * level};
    }
    for (uint32_t i = 0; i < 6 * (CORNERS - 1); i++) indices[i] = i / 3 + i % 3;
    return tr_mesh_create(vertices, 2 * CORNERS, indices, 2 * (CORNERS - 1), NULL);
}

TEST(stairs_of_triangles_are_climbed_as_boxes_are) {
    for (int i = 0; i < 6; i++) {
        static const float rises[] = {0.18f, 0.33f, 0.4f};
        int tick_hz = i % 2 ? 128 : 20;
        tr_mesh *stairs = make_stairs(rises[i / 2]);
        walker w = walker_on(stairs, (tr_vec3){0, 0, 0.005f});
        for (int tick = 0; tick < 2 * tick_hz; tick++) step(&w, (tr_input){.move_x = 127}, tick_hz);
        assert_near(w.state.location.x, i < 4 ? 9.7 : 0.6, 0.15);
        assert_near(w.state.location.z, i < 4 ? 20 * rises[i / 2] : 0, 0.01);
        tr_scene_free(&w.scene);
        tr_mesh_release(stairs);
    }
}

#define TRIANGLE_BYTES               \
    "TRMS\x01\0\x03\0\0\0\x01\0\0\0" \
    "\0\0\0\0\0\0\0\0\0\0\0\0"       \
    "\0\0\0\x40\0\0\0\0\0\0\0\0"     \
    "\0\0\0\0\0\0\0\x40\0\0\x80\x3f" \
    "\x04\x01\x01"
#define FIELD_BYTES "TRMS\x01\x01\x02\0\0\0\x02\0\0\0\0\0\0\x40\0\0\0\x3f\x02\x02\x03\0"

static void assert_bytes(tr_mesh *mesh, const char *golden, size_t golden_size) {
    size_t size;
    const void *bytes = tr_mesh_bytes(mesh, &size);
    assert_int_equal(size, golden_size);
    assert_memory_equal(bytes, golden, size);
    for (size_t cut = 0; cut < size; cut++) assert_null(tr_mesh_from_bytes(golden, cut, NULL));
    tr_mesh *copy = tr_mesh_from_bytes(golden, size, NULL);
    assert_string_equal(tr_mesh_hash(copy), tr_mesh_hash(mesh));
    tr_mesh_release(copy);
    tr_mesh_release(mesh);
}

TEST(version_1_bytes_are_written_and_read_and_bad_ones_are_refused) {
    const tr_vec3 vertices[] = {{0, 0, 0}, {2, 0, 0}, {0, 2, 1}, {NAN, 0, 0}};
    assert_bytes(tr_mesh_create(vertices, 3, (uint32_t[]){2, 1, 0}, 1, NULL), TRIANGLE_BYTES,
                 sizeof TRIANGLE_BYTES - 1);
    tr_mesh *field = tr_mesh_create_height_field((uint16_t[]){1, 2, 0, 0}, 2, 2, 2, 0.5f, NULL);
    assert_string_equal(tr_mesh_hash(field), "10eec57739272599e4d9e82e67c402a5");
    assert_true(tr_vec3_equal(field->vertices[1], (tr_vec3){1, -1, 1}));
    assert_bytes(field, FIELD_BYTES, sizeof FIELD_BYTES - 1);

    tr_error error;
    assert_null(tr_mesh_create(vertices, 3, (uint32_t[]){0, 1, 3}, 1, &error));
    assert_contains(error.message, "triangle 0 names a vertex");
    assert_null(tr_mesh_create(vertices, 4, (uint32_t[]){0, 1, 2}, 1, &error));
    assert_contains(error.message, "vertex 3 is not finite");
    assert_null(tr_mesh_create_height_field((uint16_t[]){0}, 65536, 65536, 1, 1, &error));
    assert_contains(error.message, "65536 by 65536 samples");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_distance_to_a_triangle_is_that_to_its_nearest_point),
        cmocka_unit_test(traces_sweeps_and_distances_agree_with_brute_force),
        cmocka_unit_test(no_trace_slips_between_two_triangles),
        cmocka_unit_test(a_pawn_crosses_seams_at_full_speed_and_never_falls_through),
        cmocka_unit_test(a_height_field_answers_from_its_cells_as_its_triangles_do_from_a_tree),
        cmocka_unit_test(on_open_ground_the_height_is_that_at_which_a_sweep_from_above_stops),
        cmocka_unit_test(open_ground_ends_at_a_low_roof_a_brink_and_another_shape_and_one_that_stands_is_still),
        cmocka_unit_test(one_far_triangle_does_not_spoil_the_tree_of_the_rest),
        cmocka_unit_test(stairs_of_triangles_are_climbed_as_boxes_are),
        cmocka_unit_test(version_1_bytes_are_written_and_read_and_bad_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/replication/physics/random_scene.h"
#include "tests/support/unit.h"

#define TICK_S (1.0f / 30)

typedef struct walker {
    tr_scene scene;
    tr_move_settings settings;
    tr_move_state state;
    uint32_t last_met;
} walker;

static const tr_input STILL = {0}, EAST = {.move_x = 127}, NORTH_EAST = {.move_x = 127, .move_y = 127};
static const tr_input JUMP = {.jump = true}, JUMP_EAST = {.move_x = 127, .jump = true};

static walker walker_at(float x, float y, float z) {
    return (walker){.settings = TR_MOVE_SETTINGS_INIT, .state.location = {x, y, z}};
}

static void run(walker *w, tr_input input, int ticks) {
    for (int i = 0; i < ticks; i++) {
        tr_move move = {.state = &w->state, .settings = &w->settings, .input = input, .delta_s = TICK_S};
        move.scene = &w->scene;
        tr_move_step(&move);
        if (move.contact_count) w->last_met = move.contacts[0].collider;
    }
}

/* It rises to the east from x = 1. */
static void put_ramp(tr_scene *scene, float degrees) {
    tr_posed_shape ramp = tr_posed_shape_make(tr_shape_box((tr_vec3){20, 5, 1}),
                                              (tr_pose){{0}, turn_about((tr_vec3){0, 1, 0}, -degrees)});
    ramp.centre = tr_vec3_along((tr_vec3){1, 0, 0}, ramp.axes[2], -1);
    put_shape(scene, 1, ramp);
}

TEST(it_walks_at_its_speed_in_any_direction_and_stops) {
    walker w = walker_at(0, 0, 0);
    run(&w, NORTH_EAST, 30);
    tr_vec3 from = w.state.location;
    run(&w, NORTH_EAST, 30);
    assert_near(tr_vec3_distance(from, w.state.location), 5, 1e-3);
    run(&w, STILL, 5);
    assert_near(tr_vec3_length(w.state.velocity), 0, 0);
    assert_near(w.state.location.z, 0, 0);
}

TEST(a_jump_reaches_its_height_and_lands) {
    walker w = walker_at(0, 0, 0);
    run(&w, STILL, 1);
    run(&w, JUMP, 15);
    assert_false(w.state.grounded);
    assert_near(w.state.location.z, 5 * 5 / (2 * 9.81), 0.01);
    run(&w, STILL, 17);
    assert_true(w.state.grounded);
    assert_near(w.state.location.z, 0, 0);
}

TEST(it_slides_along_a_wall_and_over_its_seams) {
    walker w = walker_at(0, 0, 0);
    for (uint32_t i = 0; i < 30; i++) put_block(&w.scene, i + 1, (tr_vec3){1, i, 0}, (tr_vec3){2, i + 1, 3});
    run(&w, NORTH_EAST, 30);
    for (int tick = 0; tick < 120; tick++) {
        float before = w.state.location.y;
        run(&w, NORTH_EAST, 1);
        assert_near(w.state.location.x, 0.6, 0.006);
        assert_near(w.state.location.y - before, 5 * sqrt(0.5) * TICK_S, 0.005);
    }
    assert_int_not_equal(w.last_met, 0);
    tr_scene_free(&w.scene);
}

TEST(it_comes_to_rest_in_a_corner) {
    walker w = walker_at(0, 0, 0);
    put_block(&w.scene, 1, (tr_vec3){1, -5, 0}, (tr_vec3){2, 5, 3});
    put_block(&w.scene, 2, (tr_vec3){-5, 2, 0}, (tr_vec3){5, 3, 3});
    run(&w, NORTH_EAST, 60);
    tr_vec3 rested = w.state.location;
    run(&w, NORTH_EAST, 7);
    assert_near(tr_vec3_distance(rested, w.state.location), 0, 1e-4);
    assert_near(tr_vec3_distance(rested, (tr_vec3){0.6f, 1.6f, 0}), 0, 0.01);
    tr_scene_free(&w.scene);
}

TEST(it_climbs_stairs_up_and_down_without_leaving_them) {
    walker w = walker_at(0, 0, 0);
    for (uint32_t i = 0; i < 10; i++) {
        put_block(&w.scene, i + 1, (tr_vec3){1 + 0.3f * i, -2, 0}, (tr_vec3){20, 2, 0.2f * (i + 1)});
    }
    for (int tick = 0; tick < 100; tick++) {
        run(&w, (tr_input){.move_x = tick < 40 ? 127 : -127}, 1);
        assert_true(w.state.grounded);
        if (tick == 39) assert_near(w.state.location.z, 2, 0.01);
    }
    assert_near(w.state.location.z, 0, 0);
    tr_scene_free(&w.scene);
}

TEST(a_step_over_its_limit_takes_a_jump) {
    for (int slow = 0; slow < 2; slow++) {
        tr_input east = {.move_x = slow ? 15 : 127};
        walker w = walker_at(0, 0, 0);
        put_block(&w.scene, 1, (tr_vec3){1, -2, 0}, (tr_vec3){2, 2, 0.33f});
        put_block(&w.scene, 2, (tr_vec3){2, -2, 0}, (tr_vec3){50, 2, 0.71f});
        run(&w, east, 150);
        assert_near(w.state.location.z, 0.33, 0.01);
        assert_near(w.state.location.x, 1.6, 0.01);
        run(&w, JUMP_EAST, 1);
        run(&w, EAST, 45);
        assert_near(w.state.location.z, 0.71, 0.01);
        tr_scene_free(&w.scene);
    }
}

TEST(it_walks_up_a_gentle_slope_and_cannot_climb_a_steep_one) {
    walker w = walker_at(0, 0, 0);
    put_ramp(&w.scene, 30);
    run(&w, EAST, 60);
    assert_true(w.state.grounded && w.state.location.z > 4);
    tr_vec3 stood = (run(&w, STILL, 10), w.state.location);
    run(&w, STILL, 100);
    assert_near(tr_vec3_distance(stood, w.state.location), 0, 1e-3);

    w.state = (tr_move_state){0};
    put_ramp(&w.scene, 50);
    run(&w, EAST, 90);
    assert_near(w.state.location.z, 0, 0.01);
    for (int tick = 0; tick < 200; tick++) {
        run(&w, JUMP_EAST, 1);
        assert_true(w.state.location.z < 1.3f);
    }
    tr_scene_free(&w.scene);
}

TEST(wedged_between_a_steep_slope_and_a_wall_it_can_jump) {
    walker w = walker_at(2.5f, 0, 6);
    put_ramp(&w.scene, 60);
    put_block(&w.scene, 2, (tr_vec3){0, -5, 0}, (tr_vec3){2, 5, 20});
    run(&w, STILL, 60);
    float held_at = w.state.location.z;
    assert_true(held_at > 1.5f);
    run(&w, JUMP, 12);
    assert_true(w.state.location.z > held_at + 1);
    tr_scene_free(&w.scene);
}

TEST(it_falls_off_a_ledge_and_for_ever_without_a_ground) {
    walker w = walker_at(0, 0, 2.1f);
    w.settings.ground_z = -INFINITY;
    put_block(&w.scene, 1, (tr_vec3){-1, -1, 1}, (tr_vec3){1, 1, 2});
    run(&w, STILL, 20);
    assert_int_equal(w.state.base, 1);
    run(&w, EAST, 90);
    assert_false(w.state.grounded);
    assert_true(w.state.location.z < -20);
    tr_scene_free(&w.scene);
}

TEST(it_rides_a_platform_that_moves_rises_sinks_and_turns) {
    walker w = walker_at(1, 0, 2.51f);
    tr_posed_shape platform;
    for (int tick = -5; tick < 200; tick++) {
        float t = tick < 0 ? 0 : tick * TICK_S;
        tr_pose pose = {{2 * t, 0, 2 + sinf(3 * t)}, turn_about((tr_vec3){0, 0, 1}, 40 * t)};
        platform = tr_posed_shape_make(tr_shape_box((tr_vec3){2, 2, 0.5f}), pose);
        put_shape(&w.scene, 7, platform);
        run(&w, STILL, 1);
        assert_near(tr_vec3_distance(tr_posed_shape_point_in(&platform, w.state.location), (tr_vec3){1, 0, 0.505f}), 0,
                    0.01);
    }
    platform.centre.x += 2 * TICK_S;
    put_shape(&w.scene, 7, platform);
    run(&w, JUMP, 1);
    assert_near(w.state.velocity.x, 2, 0.01);
    tr_scene_free(&w.scene);
}

TEST(a_moving_wall_pushes_it) {
    walker w = walker_at(0, 0, 0);
    for (int tick = 0; tick <= 60; tick++) {
        put_block(&w.scene, 1, (tr_vec3){-2 + tick * 0.1f, -2, 0}, (tr_vec3){-1 + tick * 0.1f, 2, 3});
        run(&w, STILL, 1);
    }
    assert_near(w.state.location.x, 5.4, 0.01);
    tr_scene_free(&w.scene);
}

/* The second walker's scene is filled in the opposite order, as a client's might be. */
TEST(in_any_scene_it_stays_outside_and_both_ends_agree_to_the_bit) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        tr_random random = {seed};
        walker server = walker_at(0, 0, 8), client = server;
        tr_posed_shape solids[60];
        for (uint32_t i = 0; i < 60; i++) {
            solids[i] = random_shape(&random, 10);
            solids[i].centre.z /= 8;
            put_shape(&server.scene, i + 1, solids[i]);
        }
        for (uint32_t i = 60; i-- > 0;) put_shape(&client.scene, i + 1, solids[i]);
        tr_input input = {0};
        for (int tick = 0; tick < 900; tick++) {
            if (tick % 30 == 0)
                tr_input_set_move(&input, tr_vec3_sub(random_point(&random, 10), server.state.location));
            input.jump = tr_random_chance(&random, 0.03);
            run(&server, input, 1);
            run(&client, input, 1);
            assert_memory_equal(&server.state.location, &client.state.location, sizeof(tr_vec3));
            tr_vec3 centre = tr_vec3_add(server.state.location, (tr_vec3){0, 0, 0.9f});
            tr_probe body = {.posed = tr_posed_shape_upright(tr_shape_capsule(0.4f, 0.9f), centre),
                             .filter = BLOCK_ALL};
            assert_null(tr_scene_nearest(&server.scene, &body, -0.01f, &(tr_separation){0}));
        }
        tr_scene_free(&server.scene);
        tr_scene_free(&client.scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_walks_at_its_speed_in_any_direction_and_stops),
        cmocka_unit_test(a_jump_reaches_its_height_and_lands),
        cmocka_unit_test(it_slides_along_a_wall_and_over_its_seams),
        cmocka_unit_test(it_comes_to_rest_in_a_corner),
        cmocka_unit_test(it_climbs_stairs_up_and_down_without_leaving_them),
        cmocka_unit_test(a_step_over_its_limit_takes_a_jump),
        cmocka_unit_test(it_walks_up_a_gentle_slope_and_cannot_climb_a_steep_one),
        cmocka_unit_test(wedged_between_a_steep_slope_and_a_wall_it_can_jump),
        cmocka_unit_test(it_falls_off_a_ledge_and_for_ever_without_a_ground),
        cmocka_unit_test(it_rides_a_platform_that_moves_rises_sinks_and_turns),
        cmocka_unit_test(a_moving_wall_pushes_it),
        cmocka_unit_test(in_any_scene_it_stays_outside_and_both_ends_agree_to_the_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "replication/physics/move.h"
#include "tests/replication/physics/random_scene.h"
#include "tests/support/unit.h"

#define TICK_S (1.0f / 30)

typedef struct walker {
    tr_scene scene;
    tr_move_settings settings;
    tr_move_state state;
    uint32_t last_met;
    float tick_s;
} walker;

static const tr_input STILL = {0}, EAST = {.move_x = 127}, NORTH_EAST = {.move_x = 127, .move_y = 127};
static const tr_input JUMP = {.jump = true}, JUMP_EAST = {.move_x = 127, .jump = true};

static walker walker_at(float x, float y, float z) {
    return (walker){.settings = TR_MOVE_SETTINGS_INIT, .state.location = {x, y, z}, .tick_s = TICK_S};
}

static void run(walker *w, tr_input input, int ticks) {
    for (int i = 0; i < ticks; i++) {
        tr_move move = {.state = &w->state, .settings = &w->settings, .input = input, .delta_s = w->tick_s};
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

/* As put_shape, for one that has got there by moving. */
static void move_shape(tr_scene *scene, uint32_t id, tr_posed_shape posed) {
    const tr_collider *before = tr_scene_find(scene, id);
    tr_collider collider = {.id = id, .posed = posed, .filter = BLOCK_ALL};
    if (before) collider.motion = tr_motion_between(&before->posed, &posed);
    tr_scene_put(scene, &collider);
}

static tr_posed_shape box_at(tr_vec3 half_extents, float x, float y, float z) {
    return tr_posed_shape_upright(tr_shape_box(half_extents), (tr_vec3){x, y, z});
}

TEST(a_standing_jump_lands_where_it_began_on_a_deck_that_speeds_up_turns_and_sinks) {
    walker w = walker_at(3, 0, 20.51f);
    for (int tick = -5; tick < 100; tick++) {
        float t = tick < 0 ? 0 : tick * TICK_S;
        tr_pose pose = {{4 * t * t, 0, 20 - t * t}, turn_about((tr_vec3){0, 0, 1}, 60 * t)};
        tr_posed_shape deck = tr_posed_shape_make(tr_shape_box((tr_vec3){4, 1, 0.5f}), pose);
        move_shape(&w.scene, 7, deck);
        run(&w, tick == 50 ? JUMP : STILL, 1);
        tr_vec3 on_deck = tr_posed_shape_point_in(&deck, w.state.location);
        assert_near(hypotf(on_deck.x - 3, on_deck.y), 0, 0.001);
        if (tick == 65) assert_near(on_deck.z, 0.5 + 1.27, 0.02);
    }
    assert_true(w.state.grounded);
    tr_scene_free(&w.scene);
}

TEST(it_jumps_between_the_cars_of_a_train_and_keeps_their_speed_when_it_jumps_off) {
    walker w = walker_at(0, 0, 5.51f);
    for (int tick = -5; tick < 100; tick++) {
        float x = tick < 0 ? 0 : 20 * tick * TICK_S;
        move_shape(&w.scene, 1, box_at((tr_vec3){1, 1, 0.5f}, x, 0, 5));
        move_shape(&w.scene, 2, box_at((tr_vec3){2, 1, 0.5f}, x + 6, 0, 5));
        tr_input input = tick >= 13 && tick < 47 ? EAST : STILL;
        input.jump = tick == 16 || tick == 70;
        input.move_y = tick >= 66 && tick < 71 ? 127 : 0;
        run(&w, input, 1);
        if (tick == 60) assert_true(w.state.grounded && w.state.base == 2);
    }
    assert_int_equal(w.state.base, 0);
    assert_near(w.state.velocity.x, 20, 0.01);
    tr_scene_free(&w.scene);
}

TEST(the_walls_of_a_fast_deck_do_not_stop_its_rider) {
    walker w = walker_at(0, 0, 5.51f);
    for (int tick = -5; tick < 60; tick++) {
        float x = tick < 0 ? 0 : 40 * tick * TICK_S;
        move_shape(&w.scene, 1, box_at((tr_vec3){4, 4, 0.5f}, x, 0, 5));
        move_shape(&w.scene, 2, box_at((tr_vec3){0.05f, 4, 2}, x - 0.5f, 0, 7));
        run(&w, STILL, 1);
        assert_near(w.state.location.x, x, 0.001);
    }
    tr_scene_free(&w.scene);
}

TEST(a_thin_fast_wall_pushes_it_and_does_not_pass_through) {
    walker w = walker_at(0, 0, 0);
    for (int tick = 0; tick <= 20; tick++) {
        move_shape(&w.scene, 1, box_at((tr_vec3){0.05f, 2, 2}, -3 + tick * 1.3f, 0, 2));
        run(&w, STILL, 1);
    }
    assert_near(w.state.location.x, 23.45, 0.01);
    tr_scene_free(&w.scene);
}

TEST(nothing_pushes_it_through_a_wall_and_what_tries_is_its_crusher) {
    tr_random random = {1};
    for (int round = 0; round < 200; round++) {
        walker w = walker_at(0, 0, round % 2 ? 1.11f : 0);
        bool is_lift = round % 2;
        float stride = (float)tr_random_between(&random, 0.01, 0.7),
              thick = (float)tr_random_between(&random, 0.02, 0.3);
        put_block(&w.scene, 1, (tr_vec3){2, -9, 0}, (tr_vec3){2 + thick, 9, 9});
        put_block(&w.scene, 2, (tr_vec3){-9, -9, 4}, (tr_vec3){9, 9, 4 + thick});
        bool was_crushed = false;
        for (int tick = -3; tick * stride < 8; tick++) {
            float gone = tick < 0 ? 0 : tick * stride;
            move_shape(&w.scene, 3,
                       is_lift ? box_at((tr_vec3){3, 3, 0.5f}, 0, 0, 0.6f + gone)
                               : box_at((tr_vec3){1, 5, 1.9f}, gone - 3, 0, 1.9f));
            run(&w, round % 4 < 2 ? STILL : JUMP_EAST, 1);
            assert_true(w.state.location.x < 1.601f && w.state.location.z < 2.201f);
            tr_pushed capsule =
                tr_move_capsule(&(tr_move){.state = &w.state, .settings = &w.settings, .scene = &w.scene});
            was_crushed |= tr_find_crusher(&capsule, &(tr_separation){0}) != NULL;
        }
        assert_true(was_crushed);
        tr_scene_free(&w.scene);
    }
}

/* How far it has got after two seconds. */
static float climb_stairs(float rise, float tread, int8_t effort, int tick_hz) {
    walker w = walker_at(0, 0, 0);
    w.tick_s = 1.0f / tick_hz;
    for (uint32_t i = 0; i < 60; i++) {
        put_block(&w.scene, i + 1, (tr_vec3){0.5f + tread * i, -2, 0}, (tr_vec3){70, 2, rise * (i + 1)});
    }
    run(&w, STILL, 1);
    run(&w, (tr_input){.move_x = effort}, 2 * tick_hz);
    tr_scene_free(&w.scene);
    return w.state.location.x;
}

TEST(stairs_climb_alike_at_any_tick_rate) {
    static const int tick_rates[] = {10, 20, 30, 60, 128, 240};
    static const float rises[] = {0.1f, 0.18f, 0.25f, 0.34f, 0.4f}, treads[] = {0.2f, 0.3f, 0.5f, 1};
    for (size_t i = 0; i < 2 * TR_COUNT(rises) * TR_COUNT(treads); i++) {
        float rise = rises[i / 8], tread = treads[i / 2 % 4];
        int8_t effort = i % 2 ? 127 : 40;
        float expected = rise > 0.35f ? 0.1f : 9.8f * effort / 127;
        for (size_t rate = 0; rate < TR_COUNT(tick_rates); rate++) {
            assert_near(climb_stairs(rise, tread, effort, tick_rates[rate]), expected, 0.11);
        }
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
        cmocka_unit_test(a_standing_jump_lands_where_it_began_on_a_deck_that_speeds_up_turns_and_sinks),
        cmocka_unit_test(it_jumps_between_the_cars_of_a_train_and_keeps_their_speed_when_it_jumps_off),
        cmocka_unit_test(the_walls_of_a_fast_deck_do_not_stop_its_rider),
        cmocka_unit_test(a_thin_fast_wall_pushes_it_and_does_not_pass_through),
        cmocka_unit_test(nothing_pushes_it_through_a_wall_and_what_tries_is_its_crusher),
        cmocka_unit_test(stairs_climb_alike_at_any_tick_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

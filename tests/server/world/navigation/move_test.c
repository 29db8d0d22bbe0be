/* An AI controller's moves. */
#include "tests/server/world/navigation/navigation_fixture.h"

static const tr_vec3 WEST = {-5, 0, 0}, EAST = {5, 0, 0};

static const Hunter *add_walker(tr_vec3 location) {
    return add_hunter(TR_CLASS(tr_default_pawn), location);
}

static tr_vec3 location_of(const Hunter *hunter) {
    return pawn_of(hunter)->base.location;
}

/* A yard of 20 m that a wall along x = 0 halves, with a gap at y = 8 and a door, which it gives, at y = 0. */
static const Block *build_yard(bool has_gap) {
    for (int side = -1; side <= 1; side += 2) {
        add_block(BLOCK_BOX, (tr_vec3){10.0f * (float)side, 0, 1.5f}, (tr_vec3){0.2f, 20, 3}, 0);
        add_block(BLOCK_BOX, (tr_vec3){0, 10.0f * (float)side, 1.5f}, (tr_vec3){20, 0.2f, 3}, 0);
    }
    add_box((tr_vec3){-0.1f, -10, 0}, (tr_vec3){0.1f, -1, 3});
    add_box((tr_vec3){-0.1f, 1, 0}, (tr_vec3){0.1f, has_gap ? 7 : 10, 3});
    return add_box((tr_vec3){-0.1f, -1, 0}, (tr_vec3){0.1f, 1, 3});
}

/* Gives the furthest north that it went. */
static float walk_until_it_arrives(const Hunter *hunter, float seconds) {
    float north = -INFINITY;
    for (int left = (int)(seconds * FIXTURE_HZ); left > 0 && hunter->base.is_moving; left--) {
        fixture_run(1);
        north = fmaxf(north, location_of(hunter).y);
    }
    assert_int_equal(hunter->base.move_result, TR_MOVE_ARRIVED);
    return north;
}

TEST(a_world_in_which_nobody_asks_for_a_path_has_no_navigation) {
    build_yard(true);
    add_walker(WEST);
    fixture_run(5);
    assert_null(fixture.world->navigation);
    assert_int_equal(fixture.bakes, 0);
}

TEST(on_open_ground_it_sets_off_in_the_next_tick_without_a_mesh) {
    fixture.bake_ticks = 1000;
    add_box((tr_vec3){0, 5, 0}, (tr_vec3){1, 6, 1});
    const Hunter *hunter = add_walker(WEST);
    fixture_run(1);
    tr_ai_controller_move_to(hunter, (tr_vec3){5, 0, 0.5f}, 1);
    fixture_run(1);
    assert_true(location_of(hunter).x > WEST.x);
    assert_int_equal(run_move(hunter, 2), TR_MOVE_ARRIVED);
    assert_near(location_of(hunter).x, 4.2, 0.25);
}

TEST(it_waits_for_the_mesh_and_walks_round_a_wall_without_touching_it) {
    fixture.bake_ticks = 200;
    build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    tr_ai_controller_move_to(hunter, EAST, 0);
    fixture_run(200);
    assert_near(location_of(hunter).x, WEST.x, 1e-6);
    for (int ticks = 0; hunter->base.is_moving; ticks++) {
        assert_true(ticks < 4.5 * FIXTURE_HZ);
        fixture_run(1);
        assert_true(tr_level_distance(location_of(hunter), (tr_vec3){0, 7, 0}) > 0.52f);
    }
    assert_near(tr_level_distance(location_of(hunter), EAST), 0, 0.1);
}

TEST(a_goal_across_a_wall_is_not_reached_by_being_near) {
    build_yard(true);
    const Hunter *hunter = add_walker((tr_vec3){-0.7f, 0, 0});
    tr_ai_controller_move_to(hunter, (tr_vec3){0.7f, 0, 0}, 2);
    assert_true(walk_until_it_arrives(hunter, 6) > 7);
}

TEST(a_goal_inside_or_above_something_is_reached_within_its_radius) {
    add_box((tr_vec3){4, -1, 0}, (tr_vec3){6, 1, 1});
    const Hunter *hunter = add_walker(WEST);
    tr_ai_controller_move_to(hunter, (tr_vec3){5, 0, 0.5f}, 2);
    assert_int_equal(run_move(hunter, 3), TR_MOVE_ARRIVED);
    tr_ai_controller_move_to(hunter, (tr_vec3){5, 0, 1}, 0.5f);
    assert_int_equal(run_move(hunter, 1), TR_MOVE_NO_PATH);
    tr_ai_controller_move_to(hunter, (tr_vec3){9, 0, 100}, 0.5f);
    assert_int_equal(run_move(hunter, 3), TR_MOVE_ARRIVED);
}

TEST(it_steps_off_a_ledge_if_that_is_the_straight_way_and_no_other_leads_down) {
    add_box((tr_vec3){-15, -2, 0}, (tr_vec3){0, 2, 2});
    add_box((tr_vec3){-15, 5, 0}, (tr_vec3){0, 6, 1});
    const Hunter *hunter = add_walker((tr_vec3){-12, 0, 2});
    tr_ai_controller_move_to(hunter, (tr_vec3){-12, 9, 0}, 0.5f);
    assert_int_equal(run_move(hunter, 1), TR_MOVE_NO_PATH);
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    assert_int_equal(run_move(hunter, 5), TR_MOVE_ARRIVED);
}

TEST(it_goes_between_places_far_beyond_the_mesh) {
    add_box((tr_vec3){-1, -8, 0}, (tr_vec3){1, 8, 3});
    const Hunter *hunter = add_walker((tr_vec3){-80, 1, 0});
    tr_ai_controller_move_to(hunter, (tr_vec3){90, 1, 0}, 0.5f);
    assert_int_equal(run_move(hunter, 36), TR_MOVE_ARRIVED);
}

TEST(a_door_that_closes_across_its_path_turns_it_before_it_gets_there) {
    const Block *door = build_yard(true);
    tr_actor_set_enable_collision(door, false);
    const Hunter *hunter = add_walker((tr_vec3){-8, 0, 0});
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    fixture_run(10);
    tr_actor_set_enable_collision(door, true);
    fixture_run(10);
    assert_true(location_of(hunter).y > 0.5f && location_of(hunter).x < -3);
    assert_true(walk_until_it_arrives(hunter, 6) > 7);
}

TEST(a_door_that_opens_shortens_its_way_and_is_baked_only_once) {
    const Block *door = build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    for (int round = 0; round < 2; round++) {
        uint32_t baked = fixture.tiles_baked;
        tr_actor_set_enable_collision(door, true);
        tr_ai_controller_move_to(hunter, round ? WEST : EAST, 0.5f);
        fixture_run(12);
        assert_true(location_of(hunter).y > 0.5f);
        tr_actor_set_enable_collision(door, false);
        assert_true(walk_until_it_arrives(hunter, 3) < 3);
        assert_int_equal(fixture.tiles_baked > baked, round == 0);
    }
}

TEST(a_door_that_has_just_opened_is_waited_for_and_a_shut_one_is_reported) {
    const Block *door = build_yard(false);
    const Hunter *hunter = add_walker((tr_vec3){-5, 5, 0});
    tr_ai_controller_move_to(hunter, (tr_vec3){5, 5, 0}, 0.5f);
    assert_int_equal(run_move(hunter, 0.2f), TR_MOVE_NO_PATH);
    fixture.bake_ticks = 20;
    tr_actor_destroy(door);
    tr_ai_controller_move_to(hunter, (tr_vec3){5, 5, 0}, 0.5f);
    assert_int_equal(run_move(hunter, 5), TR_MOVE_ARRIVED);
}

TEST(something_that_never_rests_is_not_baked_again_and_again) {
    build_yard(true);
    const Block *ferry = add_box((tr_vec3){-8, -8, 0}, (tr_vec3){-6, -6, 1});
    fixture_bake();
    for (int tick = 0; tick < 100; tick++) {
        if (tick % 3 == 0) TR_EDIT(tr_actor, ferry)->location.x += 0.1f;
        fixture_run(1);
    }
    assert_int_equal(fixture.bakes, 2);
    fixture_run(FIXTURE_HZ);
    assert_int_equal(fixture.bakes, 3);
}

TEST(it_is_stuck_at_what_the_mesh_leaves_out) {
    const Block *door = build_yard(false);
    TR_EDIT(tr_shape_component, TR_GET(tr_shape_component, door, door->shape))->affects_navigation = false;
    const Hunter *hunter = add_walker(WEST);
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    assert_int_equal(run_move(hunter, 3.5f), TR_MOVE_NONE);
    assert_int_equal(run_move(hunter, 1.5f), TR_MOVE_STUCK);

    TR_EDIT(tr_ai_controller, hunter)->move_stuck_s = 0;
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    assert_int_equal(run_move(hunter, 10), TR_MOVE_NONE);
    tr_actor_set_enable_collision(door, false);
    assert_int_equal(run_move(hunter, 3), TR_MOVE_ARRIVED);
}

TEST(two_who_meet_head_on_in_a_corridor_get_past_each_other) {
    add_box((tr_vec3){-8, 1, 0}, (tr_vec3){8, 2, 3});
    add_box((tr_vec3){-8, -2, 0}, (tr_vec3){8, -1, 3});
    const Hunter *first = add_hunter(TR_CLASS(tr_character), WEST), *second = add_hunter(TR_CLASS(tr_character), EAST);
    tr_ai_controller_move_to(first, EAST, 0.5f);
    tr_ai_controller_move_to(second, WEST, 0.5f);
    fixture_run(4 * FIXTURE_HZ);
    assert_int_equal(first->heard, TR_MOVE_ARRIVED);
    assert_int_equal(second->heard, TR_MOVE_ARRIVED);
}

TEST(those_who_block_each_other_keep_right_at_a_corner) {
    build_yard(true);
    const Hunter *hunter = add_hunter(TR_CLASS(tr_character), WEST);
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    float inner = walk_until_it_arrives(hunter, 5);
    tr_ai_controller_move_to(hunter, WEST, 0.5f);
    assert_true(walk_until_it_arrives(hunter, 5) > inner + 0.7f);
}

TEST(a_chase_ends_at_a_touch_or_with_its_target) {
    build_yard(true);
    const Hunter *hunter = add_hunter(TR_CLASS(tr_character), WEST), *prey = add_hunter(TR_CLASS(tr_character), EAST);
    movement_of(prey)->speed = 2;
    tr_ai_controller_move_to(prey, (tr_vec3){8, -9, 0}, 0.5f);
    tr_ai_controller_move_to_actor(hunter, &pawn_of(prey)->base, 0);
    assert_int_equal(run_move(hunter, 7), TR_MOVE_ARRIVED);
    assert_near(tr_level_distance(location_of(hunter), location_of(prey)), 0.85, 0.1);

    const Block *crate = add_box((tr_vec3){-8, 0, 0}, (tr_vec3){-7, 1, 1});
    tr_ai_controller_move_to_actor(hunter, &crate->base, 2);
    fixture_run(10);
    tr_actor_destroy(crate);
    assert_int_equal(run_move(hunter, 0.1f), TR_MOVE_TARGET_LOST);
}

TEST(a_goal_that_is_given_anew_in_every_tick_is_one_move) {
    build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    for (int tick = 0; !hunter->endings; tick++) {
        assert_true(tick < 7 * FIXTURE_HZ);
        tr_ai_controller_move_to(hunter, (tr_vec3){5, -0.03f * (float)tick, 0}, 0.5f);
        fixture_run(1);
    }
    assert_int_equal(hunter->heard, TR_MOVE_ARRIVED);
    assert_in_range(tr_world_view_navigation(fixture.world, NULL).searches, 2, 12);
}

TEST(one_that_is_put_elsewhere_finds_its_way_from_there) {
    build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    fixture_run(10);
    tr_actor_teleport(pawn_of(hunter), (tr_vec3){5, -8, 6});
    assert_true(walk_until_it_arrives(hunter, 4) < 1);
}

TEST(a_restored_pawn_walks_on_before_its_mesh_is_back) {
    build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    tr_id id = tr_id_of(hunter);
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    fixture_run(20);
    fixture.bake_ticks = 1000;
    fixture_save_and_restore();
    assert_int_equal(run_move((const Hunter *)tr_world_find(fixture.world, id), 4), TR_MOVE_ARRIVED);
}

TEST(it_crosses_hills_and_goes_round_a_ball) {
    fixture_mode()->has_ground = false;
    add_block(BLOCK_HILLS, (tr_vec3){0}, (tr_vec3){64, 64, 7}, 20);
    add_block(BLOCK_SPHERE, (tr_vec3){0, 0, 5}, (tr_vec3){12, 12, 12}, 0);
    const Hunter *hunter = add_walker((tr_vec3){-20, 0, 8});
    fixture_bake();
    fixture_run(2 * FIXTURE_HZ);
    for (int trip = 0; trip < 12; trip++) {
        tr_vec3 goal;
        assert_int_equal(tr_world_find_random_point(fixture.world, NULL, location_of(hunter), 50, &goal),
                         TR_PATH_FOUND);
        tr_ai_controller_move_to(hunter, goal, 0.3f);
        assert_int_equal(run_move(hunter, 25), TR_MOVE_ARRIVED);
    }
}

TEST(one_on_a_moving_deck_walks_straight_and_one_on_a_ledge_says_so) {
    fixture_mode()->has_ground = false;
    const Block *deck = add_box((tr_vec3){-8, -2, -1}, (tr_vec3){8, 2, 0});
    add_box((tr_vec3){0, 20, -1}, (tr_vec3){5, 20.3f, 0});
    const Hunter *sailor = add_walker(WEST), *climber = add_walker((tr_vec3){1, 20.15f, 0});
    tr_ai_controller_move_to(sailor, EAST, 0.5f);
    tr_ai_controller_move_to(climber, EAST, 0.5f);
    for (int tick = 0; tick < 3 * FIXTURE_HZ; tick++) {
        TR_EDIT(tr_actor, deck)->location.x += 0.01f;
        fixture_run(1);
    }
    assert_int_equal(sailor->heard, TR_MOVE_ARRIVED);
    assert_int_equal(climber->heard, TR_MOVE_OFF_MESH);
}

TEST(without_paths_it_walks_straight_at_the_wall) {
    build_yard(true);
    const Hunter *hunter = add_walker(WEST);
    TR_EDIT(tr_ai_controller, hunter)->move_along_paths = false;
    tr_ai_controller_move_to(hunter, EAST, 0.5f);
    assert_int_equal(run_move(hunter, 5), TR_MOVE_NONE);
    assert_near(location_of(hunter).x, -0.5, 0.05);
    assert_null(fixture.world->navigation);
}

/* Walls that leave a gap at alternate ends, so the one way winds through all of them. */
static void build_switchbacks(int count) {
    add_box((tr_vec3){-1, -1, -1}, (tr_vec3){2 * (float)count + 1, 5, 0});
    fixture_mode()->has_ground = false;
    for (int i = 0; i < count; i++)
        add_block(BLOCK_BOX, (tr_vec3){2 * (float)i + 1, i % 2 ? 3 : 1, 1.5f}, (tr_vec3){0.2f, 4, 3}, 0);
}

TEST(a_path_with_more_corners_than_fit_is_walked_in_parts) {
    build_switchbacks(200);
    const Hunter *hunter = add_walker((tr_vec3){0, 0, 0});
    tr_ai_controller_move_to(hunter, (tr_vec3){400, 0, 0}, 0.5f);
    fixture_run(10);
    assert_true(hunter->base.path_following.is_partial);
    assert_int_equal(run_move(hunter, 300), TR_MOVE_ARRIVED);
}

TEST(searches_keep_to_the_budget_take_turns_and_let_short_ones_by) {
    enum { FAR = 20, BUDGET = 100 };
    build_switchbacks(30);
    fixture_mode()->path_search_budget = BUDGET;
    fixture_bake();
    const Hunter *far[FAR], *near = add_walker((tr_vec3){0, 0, 0});
    for (int i = 0; i < FAR; i++) {
        far[i] = add_walker((tr_vec3){0, 0, 0});
        tr_ai_controller_move_to(far[i], (tr_vec3){60, 0, 0}, 0.5f);
    }
    fixture_run(FAR);
    tr_ai_controller_move_to(near, (tr_vec3){2, 0, 0}, 0.5f);
    fixture_run(10);
    assert_true(near->base.path_following.corners.count > 0);

    for (int i = 0; i < FAR; i++) {
        assert_true(i < 5 || far[i]->base.path_following.corners.count == 0);
        for (int ticks = 0; far[i]->base.path_following.corners.count == 0; ticks++) {
            assert_true(ticks < 20);
            fixture_run(1);
        }
    }
    uint64_t work = tr_world_view_navigation(fixture.world, NULL).work;
    assert_in_range(work, BUDGET * (fixture.tick - 15), BUDGET * (fixture.tick + 10));
}

TEST(a_long_search_ends_though_a_door_never_rests) {
    build_switchbacks(30);
    const Block *door = add_box((tr_vec3){30, 8, 0}, (tr_vec3){31, 9, 1});
    fixture_mode()->path_search_budget = 16;
    const Hunter *hunter = add_walker((tr_vec3){0, 0, 0});
    tr_ai_controller_move_to(hunter, (tr_vec3){60, 0, 0}, 0.5f);
    for (int tick = 0; hunter->base.path_following.corners.count == 0; tick++) {
        assert_true(tick < 60);
        tr_actor_set_enable_collision(door, tick % 2);
        fixture_run(1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_world_in_which_nobody_asks_for_a_path_has_no_navigation),
        FIXTURE_TEST(on_open_ground_it_sets_off_in_the_next_tick_without_a_mesh),
        FIXTURE_TEST(it_waits_for_the_mesh_and_walks_round_a_wall_without_touching_it),
        FIXTURE_TEST(a_goal_across_a_wall_is_not_reached_by_being_near),
        FIXTURE_TEST(a_goal_inside_or_above_something_is_reached_within_its_radius),
        FIXTURE_TEST(it_steps_off_a_ledge_if_that_is_the_straight_way_and_no_other_leads_down),
        FIXTURE_TEST(it_goes_between_places_far_beyond_the_mesh),
        FIXTURE_TEST(a_door_that_closes_across_its_path_turns_it_before_it_gets_there),
        FIXTURE_TEST(a_door_that_opens_shortens_its_way_and_is_baked_only_once),
        FIXTURE_TEST(a_door_that_has_just_opened_is_waited_for_and_a_shut_one_is_reported),
        FIXTURE_TEST(something_that_never_rests_is_not_baked_again_and_again),
        FIXTURE_TEST(it_is_stuck_at_what_the_mesh_leaves_out),
        FIXTURE_TEST(two_who_meet_head_on_in_a_corridor_get_past_each_other),
        FIXTURE_TEST(those_who_block_each_other_keep_right_at_a_corner),
        FIXTURE_TEST(a_chase_ends_at_a_touch_or_with_its_target),
        FIXTURE_TEST(a_goal_that_is_given_anew_in_every_tick_is_one_move),
        FIXTURE_TEST(one_that_is_put_elsewhere_finds_its_way_from_there),
        FIXTURE_TEST(a_restored_pawn_walks_on_before_its_mesh_is_back),
        FIXTURE_TEST(it_crosses_hills_and_goes_round_a_ball),
        FIXTURE_TEST(one_on_a_moving_deck_walks_straight_and_one_on_a_ledge_says_so),
        FIXTURE_TEST(without_paths_it_walks_straight_at_the_wall),
        FIXTURE_TEST(a_path_with_more_corners_than_fit_is_walked_in_parts),
        FIXTURE_TEST(searches_keep_to_the_budget_take_turns_and_let_short_ones_by),
        FIXTURE_TEST(a_long_search_ends_though_a_door_never_rests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

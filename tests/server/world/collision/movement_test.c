#include "tests/server/world/collision/collision_fixture.h"

static void walk(fixture *f, const void *pawn, tr_vec3 direction, int ticks) {
    for (int i = 0; i < ticks; i++) {
        tr_pawn_add_movement_input(pawn, direction, 1);
        fixture_run(f, 1);
    }
}

static const tr_movement_component *movement_of(const void *pawn) {
    return TR_FIND_COMPONENT(tr_movement_component, pawn);
}

FIXTURE_TEST(a_player_steers_the_default_pawn) {
    const tr_pawn *pawn = fixture_join(f, NULL, (weather){0}, NULL);
    assert_place(pawn->base.location, 0, 0, 0, 0);
    tr_input input = {.move_y = TR_INPUT_FULL};
    tr_input_set_look(&input, (tr_rotation){.pitch = 10, .yaw = 90});
    tr_client_set_input(&f->client, &input);
    fixture_run(f, 2 * FIXTURE_HZ);
    assert_place(pawn->base.location, 0, 9.5f, 0, 0.4);
    assert_true(pawn->base.rotation.yaw == 90 && pawn->base.rotation.pitch == 0);
}

FIXTURE_TEST(a_client_whose_clock_runs_fast_is_no_faster) {
    const tr_pawn *pawn = fixture_join(f, NULL, (weather){0}, NULL);
    f->clock_rate = 3;
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127, .move_y = 127});
    for (int tick = 0; tick < 200; tick++) {
        tr_vec3 before = pawn->base.location;
        fixture_run(f, 1);
        assert_true(tr_vec3_distance(before, pawn->base.location) < 5.001f / FIXTURE_HZ);
    }
    assert_in_range(f->client.sender.number, 600, 900);
    assert_true(tr_vec3_length(pawn->base.location) > 25);
}

FIXTURE_TEST(a_pawn_that_stands_still_is_not_even_compared) {
    TR_SPAWN(tr_character, f->world, .location = {0, 0, 1});
    fixture_run(f, 2 * FIXTURE_HZ);
    uint64_t compared = tr_authority_get_stats(tr_world_authority(f->world))->compared;
    fixture_run(f, 2 * FIXTURE_HZ);
    assert_in_range(tr_authority_get_stats(tr_world_authority(f->world))->compared - compared, 0, 4);
}

FIXTURE_TEST(a_start_where_a_pawn_stands_is_chosen_only_when_none_is_free) {
    enum { STARTS = 8 };
    for (int i = 0; i < STARTS; i++) TR_SPAWN(tr_player_start, f->world, .location = {3.0f * (float)i, 0, 0});
    tr_game_mode *mode = TR_EDIT(tr_game_mode, tr_world_game_mode(f->world));
    uint32_t taken = 0;
    for (int i = 0; i < STARTS; i++) {
        tr_vec3 place = tr_game_mode_ChoosePlayerStart(mode, NULL)->location;
        taken |= 1u << (int)(place.x / 3);
        TR_SPAWN(tr_character, f->world, .location = place);
    }
    assert_int_equal(taken, (1u << STARTS) - 1);
    assert_non_null(tr_game_mode_ChoosePlayerStart(mode, NULL));
}

FIXTURE_TEST(a_character_is_stopped_by_walls_and_by_others_until_its_collision_is_off) {
    const tr_actor *walker = &TR_SPAWN(tr_character, f->world, .location = {0, 0, 0})->base.base;
    const void *other = TR_SPAWN(tr_character, f->world, .location = {2, 0, 0});
    spawn_wall(f, (tr_vec3){5, 0, 1}, (tr_vec3){1, 5, 1});
    walk(f, walker, (tr_vec3){1, 0, 0}, 30);
    assert_place(walker->location, 1.2f, 0, 0, 0.01);
    tr_actor_destroy(other);
    walk(f, walker, (tr_vec3){1, 0, 0}, 30);
    assert_place(walker->location, 3.6f, 0, 0, 0.01);
    assert_contains(take_events(), "w!?");
    tr_actor_set_enable_collision(walker, false);
    walk(f, walker, (tr_vec3){1, 0, 0}, 30);
    assert_true(walker->location.x > 7);
}

FIXTURE_TEST(a_projectile_does_not_stop_it_but_can_hit_it) {
    const tr_actor *walker = &TR_SPAWN(tr_character, f->world, .location = {0, 0, 0})->base.base;
    const Recorder *bolt = spawn_recorder(f, 'b', (tr_vec3){1, 0, 1});
    add_sphere(bolt, 0.1f, TR_RESPONSE_BLOCK)->channel = TR_CHANNEL_PROJECTILE;
    walk(f, walker, (tr_vec3){1, 0, 0}, 30);
    assert_true(walker->location.x > 4 && walker->location.y == 0);
    assert_true(tr_actor_sweep(bolt, (tr_vec3){10, 0, 0}, NULL));
    assert_string_equal(take_events(), "b!?");
}

FIXTURE_TEST(its_capsule_follows_its_size_and_sets_off_triggers) {
    const tr_character *walker = TR_SPAWN(tr_character, f->world, .location = {0, 0, 0});
    add_sphere(spawn_recorder(f, 't', (tr_vec3){0, 0, 3}), 0.5f, TR_RESPONSE_OVERLAP);
    fixture_run(f, 1);
    assert_string_equal(take_events(), "");
    TR_EDIT(tr_movement_component, movement_of(walker))->height = 2.6f;
    fixture_run(f, 1);
    assert_string_equal(take_events(), "t+?");
}

FIXTURE_TEST(it_rides_a_platform_until_it_is_put_elsewhere) {
    const Recorder *platform = spawn_platform(f, (tr_vec3){0, 0, 1}, (tr_vec3){20, 0, 4}, 10);
    const tr_actor *rider = &TR_SPAWN(tr_character, f->world, .location = {1, 0, 1.2f})->base.base;
    fixture_run(f, 10);
    tr_vec3 offset = tr_vec3_sub(rider->location, platform->base.location);
    fixture_run(f, 15 * FIXTURE_HZ);
    assert_place(tr_vec3_sub(rider->location, platform->base.location), offset.x, 0, 0.105f, 0.005);
    assert_ptr_equal(tr_movement_component_floor(movement_of(rider)), platform);

    tr_actor_teleport(rider, (tr_vec3){0, 50, 0});
    fixture_run(f, 2);
    assert_place(rider->location, 0, 50, 0, 0);
    assert_null(tr_movement_component_floor(movement_of(rider)));
}

FIXTURE_TEST(it_does_not_stand_on_an_actor_that_refuses) {
    Recorder *crate = spawn_recorder(f, 'c', (tr_vec3){0, 0, 0.1f});
    crate->refuses_riders = true;
    add_box(crate, (tr_vec3){1, 1, 0.1f});
    const tr_actor *walker = &TR_SPAWN(tr_character, f->world, .location = {-3, 0, 0})->base.base;
    walk(f, walker, (tr_vec3){1, 0, 0}, 30);
    assert_true(walker->location.x < -1.3f && walker->location.z == 0);
}

FIXTURE_TEST(it_jumps_once_is_launched_and_obeys_the_game_modes_ground) {
    const tr_actor *walker = &TR_SPAWN(tr_character, f->world, .location = {0, 0, 0})->base.base;
    fixture_run(f, 1);
    tr_pawn_jump(walker);
    fixture_run(f, 15);
    assert_near(walker->location.z, 1.27, 0.01);
    fixture_run(f, 30);
    assert_true(movement_of(walker)->grounded);
    tr_movement_component_launch(movement_of(walker), (tr_vec3){3, 0, 9.81f});
    fixture_run(f, FIXTURE_HZ);
    assert_place(walker->location, 3, 0, 9.81f / 2, 0.05);
    TR_EDIT(tr_game_mode, tr_world_game_mode(f->world))->has_ground = false;
    fixture_run(f, 2 * FIXTURE_HZ);
    assert_true(walker->location.z < -10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_player_steers_the_default_pawn),
        fixture_test(a_client_whose_clock_runs_fast_is_no_faster),
        fixture_test(a_pawn_that_stands_still_is_not_even_compared),
        fixture_test(a_start_where_a_pawn_stands_is_chosen_only_when_none_is_free),
        fixture_test(a_character_is_stopped_by_walls_and_by_others_until_its_collision_is_off),
        fixture_test(a_projectile_does_not_stop_it_but_can_hit_it),
        fixture_test(its_capsule_follows_its_size_and_sets_off_triggers),
        fixture_test(it_rides_a_platform_until_it_is_put_elsewhere),
        fixture_test(it_does_not_stand_on_an_actor_that_refuses),
        fixture_test(it_jumps_once_is_launched_and_obeys_the_game_modes_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* How a client on a bad network predicts its own pawn. SEED=N draws another network. */
#include "tests/server/world/collision/collision_fixture.h"

enum { MINUTE = 60 * FIXTURE_HZ };

static void build_room(fixture *f) {
    for (int side = 0; side < 4; side++) {
        tr_rotation facing = {.yaw = 90.0f * side + 10};
        tr_vec3 centre = tr_vec3_scale(tr_rotation_forward(facing), 7);
        spawn_wall(f, centre, (tr_vec3){0.5f, 8, 3})->base.rotation = facing;
        spawn_wall(f, tr_vec3_scale(centre, 0.5f), (tr_vec3){0.5f, 0.5f, 3});
    }
}

static void wander(fixture *f) {
    tr_random *random = f->user;
    if (!tr_random_chance(random, 0.03)) return;
    tr_input input = {.actions = tr_client_get_input(&f->client).actions};
    float heading = (float)tr_random_between(random, 0, 360);
    tr_input_set_move(&input, tr_rotation_forward((tr_rotation){.yaw = heading}));
    tr_client_set_input(&f->client, &input);
}

FIXTURE_TEST(a_pawn_that_walks_and_meets_walls_is_hardly_ever_corrected) {
    build_room(f);
    fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    f->on_frame = wander;
    f->user = &(tr_random){f->up.random.state};
    int at_walls = 0;
    for (int tick = 0; tick < 5 * MINUTE; tick++) {
        fixture_run(f, 1);
        at_walls += *take_events() != '\0';
    }
    print_message("%d corrections in %d predicted ticks, %d of them at walls\n", (int)stats_of(f)->corrections,
                  (int)stats_of(f)->predicted_ticks, at_walls);
    assert_true(at_walls > MINUTE && stats_of(f)->predicted_ticks > 5 * MINUTE - FIXTURE_HZ);
    assert_true(stats_of(f)->corrections * 100 < stats_of(f)->predicted_ticks);
}

FIXTURE_TEST(the_pawn_moves_at_once_and_ends_where_the_server_has_it) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, 2);
    assert_true(drawn_place(f, pawn).x > 0 && pawn->base.location.x == 0);
    tr_client_set_input(&f->client, &(tr_input){0});
    fixture_run(f, FIXTURE_HZ);
    assert_place(drawn_place(f, pawn), pawn->base.location.x, 0, 0, 0);
}

/* It agrees once its last correction is behind it. */
FIXTURE_TEST(a_shove_is_agreed_within_a_round_trip_and_three_ticks_and_shown_smoothly) {
    const tr_pawn *pawn = fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    follower tracked;
    start_following(f, &tracked, pawn);
    int slowest = 0;
    for (int shove = 0; shove < 100; shove++) {
        tr_movement_component_launch(TR_FIND_COMPONENT(tr_movement_component, pawn),
                                     (tr_vec3){0, shove % 2 ? 6 : -6, 3});
        int agreed_after = -1;
        for (int tick = 0; tick < 2 * FIXTURE_HZ; tick++) {
            uint64_t before = stats_of(f)->corrections;
            fixture_run(f, 1);
            if (stats_of(f)->corrections > before) agreed_after = tick;
        }
        assert_true(agreed_after >= 0);
        slowest = TR_MAX(slowest, agreed_after);
    }
    print_message("agreed within %d ticks of the shove; longest step drawn %.2f m\n", slowest, tracked.longest_step);
    assert_true(slowest <= 0.150 * FIXTURE_HZ + 3);
    assert_true(tracked.longest_step < 0.6f);
}

FIXTURE_TEST(a_game_predicts_with_its_own_step_and_state) {
    build_room(f);
    tr_smoothing_options options = {sizeof options, true, dashing_step, sizeof(Dash)};
    Gunner *gunner = TR_EDIT(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, &options));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, gunner);
    gunner->dash.count = 1000;
    assert_int_equal(tr_movement_component_set_step(movement, dashing_step, gunner, 257), TR_ERR_LIMIT);
    tr_movement_component_set_step(movement, dashing_step, &gunner->dash, sizeof gunner->dash);
    fixture_run(f, FIXTURE_HZ);
    f->on_frame = wander;
    f->user = &(tr_random){1};
    tr_client_set_action(&f->client, "Dash", true, NULL);
    fixture_run(f, MINUTE);
    tr_client_set_action(&f->client, "Dash", false, NULL);
    fixture_run(f, FIXTURE_HZ);
    assert_in_range(gunner->dash.count, 1055, 1060);
    assert_int_equal(((const Dash *)tr_client_predicted_game_state(&f->client))->count, gunner->dash.count);
    assert_in_range(stats_of(f)->corrections, 0, 3);
}

FIXTURE_TEST(a_hero_and_a_cart_are_each_predicted_by_the_step_of_their_name) {
    f->steps[0] = &dash_step;
    f->steps[1] = &cart_step;
    Gunner *hero = TR_EDIT(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, hero);
    assert_int_equal(tr_movement_component_use_step(movement, &dash_step, &hero->dash), TR_OK);
    fixture_run(f, FIXTURE_HZ);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 90, .move_y = 90, .actions = 2});
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_int_equal(((const Dash *)tr_client_predicted_game_state(&f->client))->count, 3);

    const Cart *cart = TR_SPAWN(Cart, f->world, .location = {-20, 0, 0});
    tr_controller_possess(TR_GET(tr_controller, hero, hero->base.base.controller), cart);
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_true(((const Steering *)tr_client_predicted_game_state(&f->client))->heading > cart->steering.heading);
    assert_true(cart->steering.heading > 2);
    assert_int_equal(stats_of(f)->corrections, 0);

    static const tr_custom_step unknown = {.name = "glide", .function = tr_move_step};
    tr_movement_component_use_step(TR_FIND_COMPONENT(tr_movement_component, cart), &unknown, NULL);
    fixture_run(f, FIXTURE_HZ);
    assert_null(tr_client_predicted_state(&f->client));
}

static void press_for_two_inputs(fixture *f) {
    if (f->client.sender.number >= *(const uint64_t *)f->user + 2) return;
    tr_client_set_action(&f->client, "Dash", true, NULL);
    tr_client_set_action(&f->client, "Dash", false, NULL);
}

FIXTURE_TEST(presses_in_consecutive_ticks_arrive_as_two) {
    const tr_pawn *pawn = fixture_join(f, TR_CLASS(Gunner), (weather){0}, NULL);
    f->on_frame = press_for_two_inputs;
    f->user = &(uint64_t){f->client.sender.number};
    press_for_two_inputs(f);
    int presses = 0;
    for (int tick = 0; tick < FIXTURE_HZ; tick++) {
        bool was_down = pawn->input.actions;
        fixture_run(f, 1);
        presses += pawn->input.actions && !was_down;
    }
    assert_int_equal(presses, 2);
    assert_int_equal(pawn->input.actions, 0);
}

FIXTURE_TEST(a_pawn_that_cannot_be_predicted_is_interpolated) {
    Gunner *gunner = TR_EDIT(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, gunner);
    tr_world_set_paused(f->world, true);
    fixture_run(f, FIXTURE_HZ);
    assert_null(tr_client_predicted_state(&f->client));
    tr_world_set_paused(f->world, false);
    fixture_run(f, FIXTURE_HZ);
    assert_non_null(tr_client_predicted_state(&f->client));

    tr_movement_component_set_step(movement, dashing_step, &gunner->dash, sizeof gunner->dash);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, FIXTURE_HZ);
    assert_null(tr_client_predicted_state(&f->client));
    assert_true(drawn_place(f, gunner).x < gunner->base.base.base.location.x);
}

static uint32_t count_level_shapes(fixture *f) {
    uint32_t cursor = 0, count = 0;
    while (tr_client_next_level_shape(&f->client, &cursor, &(tr_level_shape){0})) count++;
    return count;
}

FIXTURE_TEST(the_client_holds_the_levels_blocking_shapes_and_no_others) {
    const tr_actor *level_geometry = TR_SPAWN(tr_actor, f->world, .location = {0, 100, 0});
    for (int i = 0; i < 3000; i++) add_box(level_geometry, (tr_vec3){1, 1, 1})->base.relative.location.x = 3.0f * i;
    add_box(level_geometry, (tr_vec3){1, 1, 1})->sent_to_clients = false;
    add_box(level_geometry, (tr_vec3){1, 1, 1})->response = TR_RESPONSE_OVERLAP;
    add_sphere(level_geometry, 1, TR_RESPONSE_BLOCK);
    const Recorder *door = spawn_wall(f, (tr_vec3){2, 0, 1}, (tr_vec3){0.5f, 2, 1});
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    fixture_run(f, 10 * FIXTURE_HZ);
    assert_int_equal(count_level_shapes(f), 3001);

    tr_actor_destroy(level_geometry);
    TR_EDIT(tr_actor, door)->location.x = 4.123f;
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_int_equal(count_level_shapes(f), 1);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, 2 * FIXTURE_HZ);
    assert_near(tr_client_predicted_state(&f->client)->location.x, 4.123 - 0.9, 0.006);
    assert_int_equal(stats_of(f)->corrections, 0);
}

FIXTURE_TEST(what_a_pawn_carries_is_in_its_way_on_neither_end) {
    const tr_pawn *pawn = fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    const Recorder *crate = spawn_wall(f, (tr_vec3){0.5f, 0, 1}, (tr_vec3){0.5f, 0.5f, 0.5f});
    tr_actor_attach(crate, pawn, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, 2 * FIXTURE_HZ);
    assert_true(pawn->base.location.x > 8);
    assert_int_equal(stats_of(f)->corrections, 0);
    assert_near(drawn_place(f, crate).x - drawn_place(f, pawn).x, 0.5, 0.011);

    tr_actor_detach(crate, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    fixture_run(f, FIXTURE_HZ);
    assert_int_equal(count_level_shapes(f), 1);
}

FIXTURE_TEST(a_client_whose_clock_gains_slows_down_and_is_not_corrected) {
    f->clock_rate = 1.005;
    fixture_join(f, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, PREDICTING);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, 3 * MINUTE);
    assert_int_equal(stats_of(f)->corrections, 0);
}

static void stall_now_and_then(fixture *f) {
    wander(f);
    if (tr_random_chance(f->user, 0.002)) f->next_frame_ns += 200 * TR_NS_PER_MS;
}

FIXTURE_TEST(a_client_that_stalls_is_seldom_corrected_and_gathers_no_delay) {
    build_room(f);
    fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    f->on_frame = stall_now_and_then;
    f->user = &(tr_random){2};
    fixture_run(f, 3 * MINUTE);
    f->on_frame = wander;
    fixture_run(f, 20 * FIXTURE_HZ);
    const tr_predictor *predictor = &f->client.motion->prediction.predictor;
    assert_in_range(predictor->newest - predictor->confirmed, 4, 11);
    assert_true(stats_of(f)->corrections * 100 < stats_of(f)->predicted_ticks);
}

FIXTURE_TEST(a_client_that_does_not_ask_is_sent_nothing_for_it) {
    build_room(f);
    fixture_join(f, NULL, (weather){0}, NULL);
    fixture_run(f, FIXTURE_HZ);
    uint64_t before = f->down.bytes;
    fixture_run(f, FIXTURE_HZ);
    assert_in_range(f->down.bytes - before, 0, 12 * FIXTURE_HZ);
}

static void count_frozen_frames(fixture *f) {
    follower *tracked = f->user;
    tr_vec3 before = tracked->last;
    follow(f);
    tracked->frozen_frames += tr_vec3_distance(before, tracked->last) < 0.005f;
}

FIXTURE_TEST(an_overloaded_server_is_followed_at_its_own_speed) {
    const Circler *circler = TR_SPAWN(Circler, f->world, .owner = NULL);
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    static const double stretches[] = {1.2, 2, 5, 1};
    for (size_t i = 0; i < TR_COUNT(stretches); i++) {
        f->tick_stretch = stretches[i];
        follower tracked;
        start_following(f, &tracked, circler);
        fixture_run(f, 10 * FIXTURE_HZ);
        uint64_t corrections = stats_of(f)->corrections;
        tracked.longest_step = 0;
        f->on_frame = count_frozen_frames;
        fixture_run(f, 10 * FIXTURE_HZ);
        assert_near(stats_of(f)->server_hz * stretches[i], FIXTURE_HZ, 0.5);
        assert_in_range(tracked.frozen_frames, 0, 6 * stretches[i]);
        assert_true(tracked.longest_step < 0.2f / stretches[i]);
        assert_int_equal(stats_of(f)->corrections, corrections);
    }
}

TEST(any_frame_rate_from_ten_up_walks_at_full_speed_at_any_tick_rate) {
    static const uint32_t tick_rates[] = {10, 30, 128, 240}, frame_rates[] = {10, 25, 300};
    for (size_t i = 0; i < TR_COUNT(tick_rates) * TR_COUNT(frame_rates); i++) {
        fixture *f = fixture_create(tick_rates[i / 3], i, NULL);
        f->frame_ns = TR_NS_PER_S / frame_rates[i % 3];
        const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
        tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
        fixture_run(f, 3 * f->tick_hz);
        float from = pawn->base.location.x;
        fixture_run(f, 20 * f->tick_hz);
        print_message("%u Hz at %u fps: %.2f m/s, %d corrections\n", f->tick_hz, frame_rates[i % 3],
                      (pawn->base.location.x - from) / 20, (int)stats_of(f)->corrections);
        assert_near((pawn->base.location.x - from) / 20, 5, 0.1);
        assert_in_range(stats_of(f)->corrections, 0, 2);
        fixture_destroy(f);
    }
}

FIXTURE_TEST(a_teleport_snaps_for_its_owner_too) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    follower tracked;
    start_following(f, &tracked, pawn);
    tr_actor_teleport(pawn, (tr_vec3){1, 0, 0});
    fixture_run(f, FIXTURE_HZ);
    assert_near(tracked.longest_step, 1, 0);
}

FIXTURE_TEST(a_walker_is_not_corrected_when_a_suspended_world_goes_on) {
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    tr_client_set_input(&f->client, &(tr_input){.move_x = 127});
    fixture_run(f, FIXTURE_HZ);
    for (int i = 0; i < 30; i++) {
        tr_world_suspend(f->world, true);
        fixture_run(f, FIXTURE_HZ);
        uint64_t corrections = stats_of(f)->corrections;
        tr_world_suspend(f->world, false);
        fixture_run(f, FIXTURE_HZ);
        assert_int_equal(stats_of(f)->corrections, corrections);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_pawn_that_walks_and_meets_walls_is_hardly_ever_corrected),
        fixture_test(the_pawn_moves_at_once_and_ends_where_the_server_has_it),
        fixture_test(a_shove_is_agreed_within_a_round_trip_and_three_ticks_and_shown_smoothly),
        fixture_test(a_game_predicts_with_its_own_step_and_state),
        fixture_test(a_hero_and_a_cart_are_each_predicted_by_the_step_of_their_name),
        fixture_test(presses_in_consecutive_ticks_arrive_as_two),
        fixture_test(a_pawn_that_cannot_be_predicted_is_interpolated),
        fixture_test(the_client_holds_the_levels_blocking_shapes_and_no_others),
        fixture_test(what_a_pawn_carries_is_in_its_way_on_neither_end),
        fixture_test(a_client_whose_clock_gains_slows_down_and_is_not_corrected),
        fixture_test(a_client_that_stalls_is_seldom_corrected_and_gathers_no_delay),
        fixture_test(a_client_that_does_not_ask_is_sent_nothing_for_it),
        fixture_test(an_overloaded_server_is_followed_at_its_own_speed),
        cmocka_unit_test(any_frame_rate_from_ten_up_walks_at_full_speed_at_any_tick_rate),
        fixture_test(a_teleport_snaps_for_its_owner_too),
        fixture_test(a_walker_is_not_corrected_when_a_suspended_world_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

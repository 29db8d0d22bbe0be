/* Play over a bad network. SEED=N draws other weather; the figures are printed. */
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

typedef struct follower {
    const void *actor;
    tr_vec3 last;
    float longest_step;
    int frozen_frames;
} follower;

static void follow(fixture *f) {
    follower *tracked = f->user;
    tr_vec3 place = drawn_place(f, tracked->actor);
    tracked->longest_step = fmaxf(tracked->longest_step, tr_vec3_distance(place, tracked->last));
    tracked->last = place;
}

static void start_following(fixture *f, follower *tracked, const void *actor) {
    *tracked = (follower){.actor = actor, .last = drawn_place(f, actor)};
    f->on_frame = follow;
    f->user = tracked;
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

FIXTURE_TEST(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    const Recorder *platform = spawn_platform(f, (tr_vec3){0, 10, 1}, (tr_vec3){100, 0, 0}, 50);
    tr_actor_teleport(pawn, (tr_vec3){0, 10, 1.11f});
    fixture_run(f, 2 * FIXTURE_HZ);
    follower tracked;
    start_following(f, &tracked, pawn);
    float offset = pawn->base.location.x - platform->base.location.x;
    uint64_t corrections = stats_of(f)->corrections;
    for (int tick = 0; tick < 10 * FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_near(drawn_place(f, pawn).x - drawn_place(f, platform).x, offset, 0.03);
    }
    assert_int_equal(stats_of(f)->corrections, corrections);

    tr_client_set_input(&f->client, &(tr_input){.jump = true});
    tr_client_set_input(&f->client, &(tr_input){0});
    for (int tick = 0; tick < 2 * FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_near(drawn_place(f, pawn).x - drawn_place(f, platform).x, offset, 0.35);
    }
    assert_true(tracked.longest_step < 0.2f);
}

typedef struct observer {
    const Circler *circler;
    TR_VECTOR(float) errors;
    tr_vec3 last;
    double server_tick, render_tick, worst_glow;
    int lag, backward_steps;
} observer;

static void watch_circler(fixture *f) {
    observer *a = f->user;
    double server_tick = tr_client_server_tick(&f->client), render_tick = tr_client_render_tick(&f->client);
    assert_true(server_tick >= a->server_tick && render_tick >= a->render_tick);
    tr_vec3 centre = {0, 15, 1.6f}, place = drawn_place(f, a->circler);
    float glow;
    const tr_replica *replica = tr_client_find(&f->client, tr_id_of(a->circler));
    assert_int_equal(tr_client_render_value(&f->client, replica, "glow", "float", &glow, NULL), TR_OK);

    a->backward_steps += tr_vec3_cross(tr_vec3_sub(a->last, centre), tr_vec3_sub(place, centre)).z < -1e-4f;
    tr_vector_push(&a->errors, tr_vec3_distance(place, circler_place(render_tick - a->lag, FIXTURE_HZ)));
    a->worst_glow = fmax(a->worst_glow, fabs(glow * FIXTURE_HZ - (render_tick - a->lag)));
    a->last = place;
    a->server_tick = server_tick;
    a->render_tick = render_tick;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Returns the 99th percentile of the error, after three seconds to settle. */
static float watch_for(fixture *f, observer *a, uint32_t ticks) {
    f->on_frame = watch_circler;
    f->user = a;
    fixture_run(f, 3 * FIXTURE_HZ);
    a->errors.count = 0;
    a->worst_glow = a->backward_steps = 0;
    fixture_run(f, ticks);
    qsort(a->errors.items, a->errors.count, sizeof(float), compare_floats);
    float error = a->errors.items[a->errors.count * 99 / 100];
    tr_vector_free(&a->errors);
    return error;
}

FIXTURE_TEST(a_mover_is_drawn_where_it_was_and_never_steps_backwards) {
    observer a = {.circler = TR_SPAWN(Circler, f->world, .owner = NULL)};
    fixture_join(f, NULL, BAD_WEATHER, WATCHING);
    float error = watch_for(f, &a, 5 * MINUTE);
    print_message("99%% of frames within %.1f mm; drawn %.0f ms after arrival\n", error * 1000,
                  stats_of(f)->delay_s * 1000);
    assert_true(error < 0.05f);
    assert_int_equal(a.backward_steps, 0);
    assert_true(a.worst_glow < 4);
    assert_near(tr_client_server_tick(&f->client), (double)f->tick, 1.2);
}

FIXTURE_TEST(the_delay_follows_the_jitter_and_the_actors_rate) {
    Circler *circler = TR_SPAWN(Circler, f->world, .owner = NULL);
    circler->base.net_update_frequency = 10;
    observer a = {.circler = circler, .lag = 2};
    fixture_join(f, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, WATCHING);
    assert_true(watch_for(f, &a, 10 * FIXTURE_HZ) < 0.02f);
    assert_true(a.worst_glow < 0.01);
    float calm_delay_s = stats_of(f)->delay_s;
    assert_true(calm_delay_s < 0.06f);

    f->down.weather = (weather){.delay_ns = 25 * TR_NS_PER_MS, .jitter_ns = 100 * TR_NS_PER_MS};
    watch_for(f, &a, 10 * FIXTURE_HZ);
    assert_true(stats_of(f)->delay_s > calm_delay_s + 0.025f);
}

FIXTURE_TEST(the_clock_follows_a_drift_and_a_change_of_route_without_stepping_back) {
    observer a = {.circler = TR_SPAWN(Circler, f->world, .owner = NULL)};
    f->clock_rate = 1.002;
    fixture_join(f, NULL, (weather){.delay_ns = 20 * TR_NS_PER_MS}, PREDICTING);
    static const uint64_t delays_ms[] = {20, 150, 450, 20};
    for (size_t i = 0; i < TR_COUNT(delays_ms); i++) {
        f->up.weather.delay_ns = f->down.weather.delay_ns = delays_ms[i] * TR_NS_PER_MS;
        watch_for(f, &a, 10 * FIXTURE_HZ);
        assert_true(watch_for(f, &a, 10 * FIXTURE_HZ) < 0.02f);
        assert_near(tr_client_server_tick(&f->client), (double)f->tick, 1.2);
    }
}

FIXTURE_TEST(in_an_outage_a_mover_runs_on_only_briefly) {
    const Circler *circler = TR_SPAWN(Circler, f->world, .owner = NULL);
    fixture_join(f, NULL, (weather){0}, WATCHING);
    follower tracked;
    start_following(f, &tracked, circler);
    fixture_run(f, FIXTURE_HZ);
    tr_vec3 last_sent = circler->base.location;
    f->down.weather.loss = 1;
    fixture_run(f, FIXTURE_HZ);
    assert_near(tr_vec3_distance(tracked.last, last_sent), 0.5, 0.05);
}

FIXTURE_TEST(a_teleport_snaps_and_a_waking_actor_does_not_glide) {
    const Recorder *sleeper = spawn_recorder(f, 's', (tr_vec3){0, 0, 0});
    fixture_join(f, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, WATCHING);
    follower tracked;
    start_following(f, &tracked, sleeper);
    fixture_run(f, 10 * FIXTURE_HZ);
    double woke = (double)f->tick;
    for (int tick = 0; tick < 20; tick++) {
        if (tick < 10) TR_EDIT(tr_actor, sleeper)->location.x += 0.1f;
        fixture_run(f, 1);
        assert_near(tracked.last.x, TR_CLAMP(tr_client_render_tick(&f->client) - woke, 0, 10) * 0.1, 0.011);
    }
    tr_actor_teleport(sleeper, (tr_vec3){1.5f, 0, 0});
    fixture_run(f, 10);
    assert_near(tracked.longest_step, 0.5, 0.001);
    TR_EDIT(tr_actor, sleeper)->location.x += 30;
    fixture_run(f, 10);
    assert_near(tracked.longest_step, 30, 0.001);
}

FIXTURE_TEST(only_properties_that_are_marked_and_can_blend_are_interpolated) {
    Circler *circler = TR_SPAWN(Circler, f->world, .owner = NULL);
    circler->tint = (tr_color){10, 20, 30, 255};
    fixture_join(f, NULL, (weather){0}, WATCHING);
    tr_client *client = &f->client;
    const tr_replica *replica = tr_client_find(client, tr_id_of(circler));
    tr_color tint;
    tr_error error;
    assert_int_equal(tr_client_render_value(client, replica, "tint", "tr_color", &tint, NULL), TR_OK);
    assert_memory_equal(&tint, &circler->tint, sizeof tint);
    assert_int_equal(tr_client_render_value(client, replica, "glow", "double", &tint, NULL), TR_ERR_TYPE);
    assert_int_equal(tr_client_render_value(client, replica, "spokes", "float[7]", &tint, NULL), TR_ERR_TYPE);
    assert_int_equal(tr_client_render_value(client, replica, "gloww", "float", &tint, NULL), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_client_render_value(client, replica, "laps", "int32", &tint, &error), TR_ERR_INVALID);
    assert_contains(error.message, "Circler.laps is not marked Interpolate");
    assert_int_equal(tr_client_enable_smoothing(client, NULL, NULL), TR_ERR_STATE);
}

/* From where its own pawn is predicted to be, at the middle of the mover as it is drawn. */
static void aim_and_fire(fixture *f) {
    const tr_move_state *own = tr_client_predicted_state(&f->client);
    tr_vec3 eye = tr_vec3_add(own ? own->location : (tr_vec3){0, 0, 0}, (tr_vec3){0, 0, 1.6f});
    tr_input input = {.actions = f->tick % 6 == 0, .move_x = f->tick % 90 < 45 ? 127 : -127};
    tr_input_set_look(&input, tr_rotation_facing(tr_vec3_sub(drawn_place(f, f->user), eye)));
    tr_client_set_input(&f->client, &input);
}

static const Gunner *shoot_at_circler(fixture *f, float frequency_hz, uint32_t ticks) {
    Circler *circler = f->user = TR_SPAWN(Circler, f->world, .owner = NULL);
    circler->base.net_update_frequency = frequency_hz;
    add_sphere(circler, 0.15f, TR_RESPONSE_BLOCK)->lag_compensated = true;
    const Gunner *gunner = TR_AS(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    follower tracked;
    start_following(f, &tracked, circler);
    fixture_run(f, 2 * FIXTURE_HZ);
    f->on_frame = aim_and_fire;
    f->user = circler;
    fixture_run(f, ticks);
    print_message("of %d shots, %d hit with compensation and %d without\n", gunner->shots, gunner->hits_as_seen,
                  gunner->hits_as_is);
    assert_true(gunner->shots > (int)ticks / 7);
    return gunner;
}

FIXTURE_TEST(well_aimed_shots_hit_with_compensation_and_mostly_miss_without) {
    const Gunner *gunner = shoot_at_circler(f, 30, 5 * MINUTE);
    assert_true(gunner->hits_as_seen * 100 >= gunner->shots * 99);
    assert_true(gunner->hits_as_is * 100 < gunner->shots * 30);
}

FIXTURE_TEST(a_slowly_updated_target_is_rewound_further) {
    const Gunner *gunner = shoot_at_circler(f, 10, MINUTE);
    assert_true(gunner->hits_as_seen * 100 >= gunner->shots * 90);
}

static void fire_by_rpc(fixture *f) {
    if (f->tick % 6) return;
    const tr_replica *pawn = tr_client_pawn(&f->client);
    tr_vec3 target = drawn_place(f, f->user);
    const tr_function *fire_at = tr_class_find_function(pawn->cls, "FireAt");
    assert_int_equal(tr_client_call(&f->client, pawn, fire_at, (void *[]){&target}, (tr_reply){0}, NULL), TR_OK);
}

/* It misses when the packet before its own was lost. */
FIXTURE_TEST(a_shot_by_rpc_is_mostly_judged_to_within_a_tick) {
    Circler *circler = f->user = TR_SPAWN(Circler, f->world, .owner = NULL);
    add_sphere(circler, 0.25f, TR_RESPONSE_BLOCK)->lag_compensated = true;
    const Gunner *gunner = TR_AS(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    f->on_frame = fire_by_rpc;
    fixture_run(f, MINUTE);
    print_message("of %d shots by RPC, %d hit\n", gunner->shots, gunner->hits_as_seen);
    assert_true(gunner->shots > 300 && gunner->hits_as_seen * 100 >= gunner->shots * 85);
}

FIXTURE_TEST(no_shot_is_rewound_past_the_game_modes_limit) {
    TR_EDIT(tr_game_mode, tr_world_game_mode(f->world))->max_rewind_s = 0.1f;
    const Gunner *gunner = shoot_at_circler(f, 30, MINUTE);
    assert_true(gunner->hits_as_seen * 100 < gunner->shots * 30);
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

FIXTURE_TEST(a_long_deck_stays_relevant_to_a_rider_far_from_its_origin) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    const tr_pawn *barge = &TR_SPAWN(tr_default_pawn, f->world, .location = {0, 9, 0})->base;
    tr_shape_component *deck = add_box(barge, (tr_vec3){200, 3, 0.1f});
    deck->channel = TR_CHANNEL_PAWN;
    deck->base.relative.location.z = 2;
    fixture_run(f, 1);
    tr_actor_teleport(pawn, (tr_vec3){190, 9, 2.11f});
    uint64_t corrections = 0;
    for (int tick = 0; tick < 6 * FIXTURE_HZ; tick++) {
        tr_pawn_add_movement_input(barge, (tr_vec3){0, 1, 0}, 1);
        fixture_run(f, 1);
        if (tick == 2 * FIXTURE_HZ) corrections = stats_of(f)->corrections;
    }
    assert_int_equal(stats_of(f)->corrections, corrections);
    float across = pawn->base.location.y - barge->base.location.y;
    assert_place(tr_vec3_sub(drawn_place(f, pawn), drawn_place(f, barge)), 190, across, 2.105f, 0.005);
}

/* It says that it drew the target two metres from where it did, and aims there. */
static void lie_and_fire(fixture *f) {
    tr_vec3 eye =
        tr_vec3_add(drawn_place(f, tr_world_find(f->world, tr_client_player(&f->client).pawn)), (tr_vec3){0, 0, 1.6f});
    tr_vec3 claimed = tr_vec3_add(drawn_place(f, f->user), (tr_vec3){0, 0, 2});
    tr_interp_track *entry =
        (tr_interp_track *)tr_interpolation_find_place(&f->client.motion->interpolation, tr_id_of(f->user));
    entry->drawn_location = claimed;
    entry->was_slow = true;
    tr_input input = {.actions = f->tick % 6 == 0};
    tr_input_set_look(&input, tr_rotation_facing(tr_vec3_sub(claimed, eye)));
    tr_client_set_input(&f->client, &input);
}

FIXTURE_TEST(a_client_cannot_move_a_target_further_than_its_updates_explain) {
    const Gunner *gunner = shoot_at_circler(f, 10, 5 * FIXTURE_HZ);
    f->on_frame = lie_and_fire;
    fixture_run(f, FIXTURE_HZ);
    int shots = gunner->shots, hits = gunner->hits_as_seen;
    fixture_run(f, 10 * FIXTURE_HZ);
    assert_true(gunner->shots > shots + 40 && gunner->hits_as_seen == hits);
}

FIXTURE_TEST(nor_can_one_that_has_the_server_believe_in_heavy_loss) {
    const Gunner *gunner = shoot_at_circler(f, 10, 5 * FIXTURE_HZ);
    f->on_frame = lie_and_fire;
    f->down.weather.loss = 0.6;
    fixture_run(f, 5 * FIXTURE_HZ);
    int shots = gunner->shots, hits = gunner->hits_as_seen;
    fixture_run(f, 10 * FIXTURE_HZ);
    assert_true(gunner->shots > shots + 30 && gunner->hits_as_seen == hits);
}

TEST(jitter_of_several_ticks_loses_few_packets_and_starves_no_slow_actor) {
    fixture *f = fixture_create(128, 0, NULL);
    Circler *circler = TR_SPAWN(Circler, f->world, .owner = NULL);
    circler->base.net_update_frequency = 5;
    fixture_join(f, NULL, (weather){.delay_ns = 55 * TR_NS_PER_MS, .jitter_ns = 40 * TR_NS_PER_MS}, PREDICTING);
    fixture_run(f, 2 * f->tick_hz);
    const tr_replica *replica = tr_client_find(&f->client, tr_id_of(circler));
    uint64_t oldest = 0;
    for (uint32_t i = 0; i < 20 * f->tick_hz; i++) {
        fixture_run(f, 1);
        oldest = TR_MAX(oldest, f->tick - replica->tick);
    }
    /* At most one of its updates in a row is missed. */
    assert_in_range(oldest, 0, (2 * 0.2 + 0.13) * f->tick_hz);
    assert_true(tr_link_get_stats(tr_connection_link(f->connection))->loss < 0.05f);
    fixture_destroy(f);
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

typedef struct voyage {
    const void *deck, *rider;
    tr_vec3 place; /* where the rider was last drawn on the deck */
    float slid_m;  /* in all, while it should have been still */
    float worst_yaw;
    bool is_still;
} voyage;

static void note_slide(fixture *f, voyage *v, bool is_still) {
    tr_transform deck = drawn_transform(f, v->deck);
    tr_vec3 place = tr_transform_inverse_point(&deck, drawn_place(f, v->rider));
    if (is_still && v->is_still) v->slid_m += tr_vec3_distance(place, v->place);
    v->place = place;
    v->is_still = is_still;
}

static void watch_body(fixture *f) {
    voyage *v = f->user;
    note_slide(f, v, true);
    const tr_actor *deck = v->deck, *body = v->rider;
    float drawn = drawn_transform(f, body).rotation.yaw - drawn_transform(f, deck).rotation.yaw;
    v->worst_yaw = fmaxf(v->worst_yaw, fabsf(remainderf(drawn - (body->rotation.yaw - deck->rotation.yaw), 360)));
}

TEST(a_body_at_rest_is_drawn_still_on_its_deck_whichever_updates_slowly) {
    for (int is_deck_slow = 0; is_deck_slow < 2; is_deck_slow++) {
        fixture *f = fixture_create(FIXTURE_HZ, 0, NULL);
        fixture_join(f, NULL, BAD_WEATHER, WATCHING);
        Recorder *deck = spawn_platform(f, (tr_vec3){9, 0, 1}, (tr_vec3){12, 0, 3}, 2);
        tr_mover_component *mover = TR_EDIT(tr_mover_component, TR_FIND_COMPONENT(tr_mover_component, deck));
        tr_mover_component_keyframes_edit(mover, 1)->rotation.yaw = is_deck_slow ? 0 : 60;
        Recorder *ball = spawn_recorder(f, 'b', (tr_vec3){10, 0, 1.26f});
        add_sphere(ball, 0.15f, TR_RESPONSE_BLOCK);
        TR_ADD_COMPONENT(tr_body_component, ball, NULL)->friction = 9;
        (is_deck_slow ? deck : ball)->base.net_update_frequency = 5;
        voyage v = {.deck = deck, .rider = ball};
        fixture_run(f, 3 * FIXTURE_HZ);
        f->user = &v;
        f->on_frame = watch_body;
        fixture_run(f, FIXTURE_HZ);
        v.worst_yaw = 0;
        fixture_run(f, 10 * FIXTURE_HZ);
        print_message("it slid %.1f mm and turned %.1f degrees\n", v.slid_m * 1000, v.worst_yaw);
        assert_true(v.slid_m < 0.01f && v.worst_yaw < 1.5f);
        fixture_destroy(f);
    }
}

/* It runs off a pier, and lets go in the air. */
static void leap_aboard(fixture *f) {
    const tr_move_state *state = tr_client_predicted_state(&f->client);
    tr_client_set_input(&f->client, &(tr_input){.move_y = state->grounded && state->location.z > 2 ? 127 : 0});
    const tr_move_state *previous = &f->client.motion->prediction.predictor.previous;
    note_slide(f, f->user, previous->grounded && previous->location.z < 2 && tr_vec3_length(previous->velocity) == 0);
}

FIXTURE_TEST(a_pawn_that_boards_a_passing_deck_is_drawn_where_it_lands_and_does_not_slide) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    spawn_wall(f, (tr_vec3){0, -6, 2.5f}, (tr_vec3){1, 3, 0.1f});
    tr_actor_teleport(pawn, (tr_vec3){0, -6, 2.61f});
    Recorder *deck = spawn_platform(f, (tr_vec3){-30, 0, 1}, (tr_vec3){1000, 0, 0}, 100);
    TR_EDIT(tr_box_component, TR_FIND_COMPONENT(tr_box_component, deck))->half_extents.x = 9;
    fixture_run(f, 2 * FIXTURE_HZ);
    voyage v = {.deck = deck, .rider = pawn};
    f->user = &v;
    f->on_frame = leap_aboard;
    fixture_run(f, 4 * FIXTURE_HZ);
    print_message("it slid %.1f mm\n", v.slid_m * 1000);
    assert_true(v.is_still && v.slid_m < 0.05f);
    assert_true(f->client.motion->prediction.boarding.lead == 0);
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
        fixture_test(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped),
        fixture_test(a_mover_is_drawn_where_it_was_and_never_steps_backwards),
        fixture_test(the_delay_follows_the_jitter_and_the_actors_rate),
        fixture_test(the_clock_follows_a_drift_and_a_change_of_route_without_stepping_back),
        fixture_test(in_an_outage_a_mover_runs_on_only_briefly),
        fixture_test(a_teleport_snaps_and_a_waking_actor_does_not_glide),
        fixture_test(only_properties_that_are_marked_and_can_blend_are_interpolated),
        fixture_test(well_aimed_shots_hit_with_compensation_and_mostly_miss_without),
        fixture_test(a_slowly_updated_target_is_rewound_further),
        fixture_test(a_shot_by_rpc_is_mostly_judged_to_within_a_tick),
        fixture_test(no_shot_is_rewound_past_the_game_modes_limit),
        fixture_test(a_client_that_does_not_ask_is_sent_nothing_for_it),
        fixture_test(an_overloaded_server_is_followed_at_its_own_speed),
        cmocka_unit_test(any_frame_rate_from_ten_up_walks_at_full_speed_at_any_tick_rate),
        fixture_test(a_teleport_snaps_for_its_owner_too),
        fixture_test(a_long_deck_stays_relevant_to_a_rider_far_from_its_origin),
        fixture_test(a_client_cannot_move_a_target_further_than_its_updates_explain),
        fixture_test(nor_can_one_that_has_the_server_believe_in_heavy_loss),
        cmocka_unit_test(jitter_of_several_ticks_loses_few_packets_and_starves_no_slow_actor),
        fixture_test(a_walker_is_not_corrected_when_a_suspended_world_goes_on),
        cmocka_unit_test(a_body_at_rest_is_drawn_still_on_its_deck_whichever_updates_slowly),
        fixture_test(a_pawn_that_boards_a_passing_deck_is_drawn_where_it_lands_and_does_not_slide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

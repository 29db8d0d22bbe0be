/* Play over a bad network. SEED=N draws other weather; the figures are printed. */
#include "tests/server/world/collision/yard.h"

#define PREDICTING (&(tr_smoothing_options)TR_SMOOTHING_OPTIONS_INIT)
#define WATCHING (&(tr_smoothing_options){.struct_size = sizeof(tr_smoothing_options)})

enum { MINUTE = 60 * YARD_HZ };

static const tr_smoothing_stats *stats_of(yard *y) {
    return tr_client_get_smoothing_stats(&y->client);
}

static tr_vec3 drawn_place(yard *y, const void *actor) {
    tr_transform transform;
    assert_true(tr_client_render_transform(&y->client, tr_client_find(&y->client, tr_id_of(actor)), &transform));
    return transform.location;
}

static void build_room(yard *y) {
    for (int side = 0; side < 4; side++) {
        tr_rotation facing = {.yaw = 90.0f * side + 10};
        tr_vec3 centre = tr_vec3_scale(tr_rotation_forward(facing), 7);
        spawn_wall(y, centre, (tr_vec3){0.5f, 8, 3})->base.rotation = facing;
        spawn_wall(y, tr_vec3_scale(centre, 0.5f), (tr_vec3){0.5f, 0.5f, 3});
    }
}

static void wander(yard *y) {
    tr_random *random = y->user;
    if (!tr_random_chance(random, 0.03)) return;
    tr_input input = {.actions = tr_client_get_input(&y->client).actions};
    float heading = (float)tr_random_between(random, 0, 360);
    tr_input_set_move(&input, tr_rotation_forward((tr_rotation){.yaw = heading}));
    tr_client_set_input(&y->client, &input);
}

YARD_TEST(a_pawn_that_walks_and_meets_walls_is_hardly_ever_corrected) {
    build_room(y);
    yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    y->on_frame = wander;
    y->user = &(tr_random){y->up.random.state};
    int at_walls = 0;
    for (int tick = 0; tick < 5 * MINUTE; tick++) {
        yard_run(y, 1);
        at_walls += *take_journal() != '\0';
    }
    print_message("%d corrections in %d predicted ticks, %d of them at walls\n", (int)stats_of(y)->corrections,
                  (int)stats_of(y)->predicted_ticks, at_walls);
    assert_true(at_walls > MINUTE && stats_of(y)->predicted_ticks > 5 * MINUTE - YARD_HZ);
    assert_true(stats_of(y)->corrections * 100 < stats_of(y)->predicted_ticks);
}

YARD_TEST(the_pawn_moves_at_once_and_ends_where_the_server_has_it) {
    const tr_pawn *pawn = yard_join(y, NULL, BAD_WEATHER, PREDICTING);
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    yard_run(y, 2);
    assert_true(drawn_place(y, pawn).x > 0 && pawn->base.location.x == 0);
    tr_client_set_input(&y->client, &(tr_input){0});
    yard_run(y, YARD_HZ);
    assert_place(drawn_place(y, pawn), pawn->base.location.x, 0, 0, 0);
}

typedef struct follower {
    const void *actor;
    tr_vec3 last;
    float longest_step;
} follower;

static void follow(yard *y) {
    follower *f = y->user;
    tr_vec3 place = drawn_place(y, f->actor);
    f->longest_step = fmaxf(f->longest_step, tr_vec3_distance(place, f->last));
    f->last = place;
}

static void start_following(yard *y, follower *f, const void *actor) {
    *f = (follower){actor, drawn_place(y, actor), 0};
    y->on_frame = follow;
    y->user = f;
}

/* It agrees once its last correction is behind it. */
YARD_TEST(a_shove_is_agreed_within_a_round_trip_and_three_ticks_and_shown_smoothly) {
    const tr_pawn *pawn = yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    follower f;
    start_following(y, &f, pawn);
    int slowest = 0;
    for (int shove = 0; shove < 100; shove++) {
        tr_movement_component_launch(TR_FIND_COMPONENT(tr_movement_component, pawn),
                                     (tr_vec3){0, shove % 2 ? 6 : -6, 3});
        int agreed_after = -1;
        for (int tick = 0; tick < 2 * YARD_HZ; tick++) {
            uint64_t before = stats_of(y)->corrections;
            yard_run(y, 1);
            if (stats_of(y)->corrections > before) agreed_after = tick;
        }
        assert_true(agreed_after >= 0);
        slowest = TR_MAX(slowest, agreed_after);
    }
    print_message("agreed within %d ticks of the shove; longest step drawn %.2f m\n", slowest, f.longest_step);
    assert_true(slowest <= 0.150 * YARD_HZ + 3);
    assert_true(f.longest_step < 0.6f);
}

YARD_TEST(a_game_predicts_with_its_own_step_and_state) {
    build_room(y);
    tr_smoothing_options options = {sizeof options, true, dashing_step, sizeof(Dash)};
    Gunner *gunner = TR_EDIT(Gunner, yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, &options));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, gunner);
    gunner->dash.count = 1000;
    assert_int_equal(tr_movement_component_set_step(movement, dashing_step, gunner, 257), TR_ERR_LIMIT);
    tr_movement_component_set_step(movement, dashing_step, &gunner->dash, sizeof gunner->dash);
    yard_run(y, YARD_HZ);
    y->on_frame = wander;
    y->user = &(tr_random){1};
    tr_client_set_action(&y->client, "Dash", true, NULL);
    yard_run(y, MINUTE);
    tr_client_set_action(&y->client, "Dash", false, NULL);
    yard_run(y, YARD_HZ);
    assert_in_range(gunner->dash.count, 1055, 1060);
    assert_int_equal(((const Dash *)tr_client_predicted_game_state(&y->client))->count, gunner->dash.count);
    assert_in_range(stats_of(y)->corrections, 0, 3);
}

static void press_for_two_inputs(yard *y) {
    if (y->client.sender.number >= *(const uint64_t *)y->user + 2) return;
    tr_client_set_action(&y->client, "Dash", true, NULL);
    tr_client_set_action(&y->client, "Dash", false, NULL);
}

YARD_TEST(presses_in_consecutive_ticks_arrive_as_two) {
    const tr_pawn *pawn = yard_join(y, TR_CLASS(Gunner), (weather){0}, NULL);
    y->on_frame = press_for_two_inputs;
    y->user = &(uint64_t){y->client.sender.number};
    press_for_two_inputs(y);
    int presses = 0;
    for (int tick = 0; tick < YARD_HZ; tick++) {
        bool was_down = pawn->input.actions;
        yard_run(y, 1);
        presses += pawn->input.actions && !was_down;
    }
    assert_int_equal(presses, 2);
    assert_int_equal(pawn->input.actions, 0);
}

YARD_TEST(a_pawn_that_cannot_be_predicted_is_interpolated) {
    Gunner *gunner = TR_EDIT(Gunner, yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, gunner);
    tr_world_set_paused(y->world, true);
    yard_run(y, YARD_HZ);
    assert_null(tr_client_predicted_state(&y->client));
    tr_world_set_paused(y->world, false);
    yard_run(y, YARD_HZ);
    assert_non_null(tr_client_predicted_state(&y->client));

    tr_movement_component_set_step(movement, dashing_step, &gunner->dash, sizeof gunner->dash);
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    yard_run(y, YARD_HZ);
    assert_null(tr_client_predicted_state(&y->client));
    assert_true(drawn_place(y, gunner).x < gunner->base.base.base.location.x);
}

static uint32_t count_level_shapes(yard *y) {
    uint32_t cursor = 0, count = 0;
    while (tr_client_next_level_shape(&y->client, &cursor, &(tr_level_shape){0})) count++;
    return count;
}

YARD_TEST(the_client_holds_the_levels_blocking_shapes_and_no_others) {
    const tr_actor *scenery = TR_SPAWN(tr_actor, y->world, .location = {0, 100, 0});
    for (int i = 0; i < 3000; i++) add_box(scenery, (tr_vec3){1, 1, 1})->base.relative.location.x = 3.0f * i;
    add_box(scenery, (tr_vec3){1, 1, 1})->sent_to_clients = false;
    add_box(scenery, (tr_vec3){1, 1, 1})->response = TR_RESPONSE_OVERLAP;
    add_sphere(scenery, 1, TR_RESPONSE_BLOCK);
    const Witness *door = spawn_wall(y, (tr_vec3){2, 0, 1}, (tr_vec3){0.5f, 2, 1});
    yard_join(y, NULL, BAD_WEATHER, PREDICTING);
    yard_run(y, 10 * YARD_HZ);
    assert_int_equal(count_level_shapes(y), 3001);

    tr_actor_destroy(scenery);
    TR_EDIT(tr_actor, door)->location.x = 4.123f;
    yard_run(y, 3 * YARD_HZ);
    assert_int_equal(count_level_shapes(y), 1);
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    yard_run(y, 2 * YARD_HZ);
    assert_near(tr_client_predicted_state(&y->client)->location.x, 4.123 - 0.9, 0.006);
    assert_int_equal(stats_of(y)->corrections, 0);
}

YARD_TEST(what_a_pawn_carries_is_in_its_way_on_neither_end) {
    const tr_pawn *pawn = yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    const Witness *crate = spawn_wall(y, (tr_vec3){0.5f, 0, 1}, (tr_vec3){0.5f, 0.5f, 0.5f});
    tr_actor_attach(crate, pawn, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    yard_run(y, 2 * YARD_HZ);
    assert_true(pawn->base.location.x > 8);
    assert_int_equal(stats_of(y)->corrections, 0);
    assert_near(drawn_place(y, crate).x - drawn_place(y, pawn).x, 0.5, 0.011);

    tr_actor_detach(crate, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    yard_run(y, YARD_HZ);
    assert_int_equal(count_level_shapes(y), 1);
}

YARD_TEST(a_client_whose_clock_gains_slows_down_and_is_not_corrected) {
    y->clock_rate = 1.005;
    yard_join(y, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, PREDICTING);
    tr_client_set_input(&y->client, &(tr_input){.move_x = 127});
    yard_run(y, 3 * MINUTE);
    assert_int_equal(stats_of(y)->corrections, 0);
}

static void stall_now_and_then(yard *y) {
    wander(y);
    if (tr_random_chance(y->user, 0.002)) y->next_frame_ns += 200 * TR_NS_PER_MS;
}

YARD_TEST(a_client_that_stalls_is_seldom_corrected_and_gathers_no_delay) {
    build_room(y);
    yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    y->on_frame = stall_now_and_then;
    y->user = &(tr_random){2};
    yard_run(y, 3 * MINUTE);
    y->on_frame = wander;
    yard_run(y, 20 * YARD_HZ);
    const tr_predictor *predictor = &y->client.motion->prediction.predictor;
    assert_in_range(predictor->newest - predictor->confirmed, 4, 11);
    assert_true(stats_of(y)->corrections * 100 < stats_of(y)->predicted_ticks);
}

YARD_TEST(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped) {
    const tr_pawn *pawn = yard_join(y, NULL, BAD_WEATHER, PREDICTING);
    const Witness *platform = spawn_platform(y, (tr_vec3){0, 10, 1}, (tr_vec3){100, 0, 0}, 50);
    tr_actor_teleport(pawn, (tr_vec3){0, 10, 1.11f});
    yard_run(y, 2 * YARD_HZ);
    follower f;
    start_following(y, &f, pawn);
    float offset = pawn->base.location.x - platform->base.location.x;
    uint64_t corrections = stats_of(y)->corrections;
    for (int tick = 0; tick < 10 * YARD_HZ; tick++) {
        yard_run(y, 1);
        assert_near(drawn_place(y, pawn).x - drawn_place(y, platform).x, offset, 0.03);
    }
    assert_int_equal(stats_of(y)->corrections, corrections);

    tr_client_set_input(&y->client, &(tr_input){.jump = true});
    tr_client_set_input(&y->client, &(tr_input){0});
    for (int tick = 0; tick < 2 * YARD_HZ; tick++) {
        yard_run(y, 1);
        assert_near(drawn_place(y, pawn).x - drawn_place(y, platform).x, offset, 0.35);
    }
    assert_true(f.longest_step < 0.2f);
}

typedef struct audience {
    const Circler *circler;
    TR_VECTOR(float) errors;
    tr_vec3 last;
    double server_tick, render_tick, worst_glow;
    int lag, backward_steps;
} audience;

static void watch_circler(yard *y) {
    audience *a = y->user;
    double server_tick = tr_client_server_tick(&y->client), render_tick = tr_client_render_tick(&y->client);
    assert_true(server_tick >= a->server_tick && render_tick >= a->render_tick);
    tr_vec3 centre = {0, 15, 1.6f}, place = drawn_place(y, a->circler);
    float glow;
    const tr_replica *replica = tr_client_find(&y->client, tr_id_of(a->circler));
    assert_int_equal(tr_client_render_value(&y->client, replica, "glow", "float", &glow, NULL), TR_OK);

    a->backward_steps += tr_vec3_cross(tr_vec3_sub(a->last, centre), tr_vec3_sub(place, centre)).z < -1e-4f;
    tr_vector_push(&a->errors, tr_vec3_distance(place, circler_place(render_tick - a->lag, YARD_HZ)));
    a->worst_glow = fmax(a->worst_glow, fabs(glow * YARD_HZ - (render_tick - a->lag)));
    a->last = place;
    a->server_tick = server_tick;
    a->render_tick = render_tick;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Returns the 99th percentile of the error, after three seconds to settle. */
static float watch_for(yard *y, audience *a, uint32_t ticks) {
    y->on_frame = watch_circler;
    y->user = a;
    yard_run(y, 3 * YARD_HZ);
    a->errors.count = 0;
    a->worst_glow = a->backward_steps = 0;
    yard_run(y, ticks);
    qsort(a->errors.items, a->errors.count, sizeof(float), compare_floats);
    float error = a->errors.items[a->errors.count * 99 / 100];
    tr_vector_free(&a->errors);
    return error;
}

YARD_TEST(a_mover_is_drawn_where_it_was_and_never_steps_backwards) {
    audience a = {.circler = TR_SPAWN(Circler, y->world, .owner = NULL)};
    yard_join(y, NULL, BAD_WEATHER, WATCHING);
    float error = watch_for(y, &a, 5 * MINUTE);
    print_message("99%% of frames within %.1f mm; drawn %.0f ms after arrival\n", error * 1000,
                  stats_of(y)->delay_s * 1000);
    assert_true(error < 0.05f);
    assert_int_equal(a.backward_steps, 0);
    assert_true(a.worst_glow < 4);
    assert_near(tr_client_server_tick(&y->client), (double)y->tick, 1.2);
}

YARD_TEST(the_delay_follows_the_jitter_and_the_actors_rate) {
    Circler *circler = TR_SPAWN(Circler, y->world, .owner = NULL);
    circler->base.net_update_frequency = 10;
    audience a = {.circler = circler, .lag = 2};
    yard_join(y, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, WATCHING);
    assert_true(watch_for(y, &a, 10 * YARD_HZ) < 0.02f);
    assert_true(a.worst_glow < 0.01);
    float calm_delay_s = stats_of(y)->delay_s;
    assert_true(calm_delay_s < 0.06f);

    y->down.weather = (weather){.delay_ns = 25 * TR_NS_PER_MS, .jitter_ns = 100 * TR_NS_PER_MS};
    watch_for(y, &a, 10 * YARD_HZ);
    assert_true(stats_of(y)->delay_s > calm_delay_s + 0.025f);
}

YARD_TEST(the_clock_follows_a_drift_and_a_change_of_route_without_stepping_back) {
    audience a = {.circler = TR_SPAWN(Circler, y->world, .owner = NULL)};
    y->clock_rate = 1.002;
    yard_join(y, NULL, (weather){.delay_ns = 20 * TR_NS_PER_MS}, PREDICTING);
    static const uint64_t delays_ms[] = {20, 150, 450, 20};
    for (size_t i = 0; i < TR_COUNT(delays_ms); i++) {
        y->up.weather.delay_ns = y->down.weather.delay_ns = delays_ms[i] * TR_NS_PER_MS;
        watch_for(y, &a, 10 * YARD_HZ);
        assert_true(watch_for(y, &a, 10 * YARD_HZ) < 0.02f);
        assert_near(tr_client_server_tick(&y->client), (double)y->tick, 1.2);
    }
}

YARD_TEST(in_an_outage_a_mover_runs_on_only_briefly) {
    const Circler *circler = TR_SPAWN(Circler, y->world, .owner = NULL);
    yard_join(y, NULL, (weather){0}, WATCHING);
    follower f;
    start_following(y, &f, circler);
    yard_run(y, YARD_HZ);
    tr_vec3 last_sent = circler->base.location;
    y->down.weather.loss = 1;
    yard_run(y, YARD_HZ);
    assert_near(tr_vec3_distance(f.last, last_sent), 0.5, 0.05);
}

YARD_TEST(a_teleport_snaps_and_a_waking_actor_does_not_glide) {
    const Witness *sleeper = spawn_witness(y, 's', (tr_vec3){0, 0, 0});
    yard_join(y, NULL, (weather){.delay_ns = 75 * TR_NS_PER_MS}, WATCHING);
    follower f;
    start_following(y, &f, sleeper);
    yard_run(y, 10 * YARD_HZ);
    double woke = (double)y->tick;
    for (int tick = 0; tick < 20; tick++) {
        if (tick < 10) TR_EDIT(tr_actor, sleeper)->location.x += 0.1f;
        yard_run(y, 1);
        assert_near(f.last.x, TR_CLAMP(tr_client_render_tick(&y->client) - woke, 0, 10) * 0.1, 0.011);
    }
    tr_actor_teleport(sleeper, (tr_vec3){1.5f, 0, 0});
    yard_run(y, 10);
    assert_near(f.longest_step, 0.5, 0.001);
    TR_EDIT(tr_actor, sleeper)->location.x += 30;
    yard_run(y, 10);
    assert_near(f.longest_step, 30, 0.001);
}

YARD_TEST(only_properties_that_are_marked_and_can_blend_are_interpolated) {
    Circler *circler = TR_SPAWN(Circler, y->world, .owner = NULL);
    circler->tint = (tr_color){10, 20, 30, 255};
    yard_join(y, NULL, (weather){0}, WATCHING);
    tr_client *client = &y->client;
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
static void aim_and_fire(yard *y) {
    const tr_move_state *own = tr_client_predicted_state(&y->client);
    tr_vec3 eye = tr_vec3_add(own ? own->location : (tr_vec3){0, 0, 0}, (tr_vec3){0, 0, 1.6f});
    tr_input input = {.actions = y->tick % 6 == 0, .move_x = y->tick % 90 < 45 ? 127 : -127};
    tr_input_set_look(&input, tr_rotation_facing(tr_vec3_sub(drawn_place(y, y->user), eye)));
    tr_client_set_input(&y->client, &input);
}

static const Gunner *shoot_at_circler(yard *y, float frequency_hz, uint32_t ticks) {
    Circler *circler = y->user = TR_SPAWN(Circler, y->world, .owner = NULL);
    circler->base.net_update_frequency = frequency_hz;
    add_sphere(circler, 0.15f, TR_RESPONSE_BLOCK)->lag_compensated = true;
    const Gunner *gunner = TR_AS(Gunner, yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    follower f;
    start_following(y, &f, circler);
    yard_run(y, 2 * YARD_HZ);
    y->on_frame = aim_and_fire;
    y->user = circler;
    yard_run(y, ticks);
    print_message("of %d shots, %d hit with compensation and %d without\n", gunner->shots, gunner->hits_as_seen,
                  gunner->hits_as_is);
    assert_true(gunner->shots > (int)ticks / 7);
    return gunner;
}

YARD_TEST(well_aimed_shots_hit_with_compensation_and_mostly_miss_without) {
    const Gunner *gunner = shoot_at_circler(y, 30, 5 * MINUTE);
    assert_true(gunner->hits_as_seen * 100 >= gunner->shots * 99);
    assert_true(gunner->hits_as_is * 100 < gunner->shots * 30);
}

YARD_TEST(a_slowly_updated_target_is_rewound_further) {
    const Gunner *gunner = shoot_at_circler(y, 10, MINUTE);
    assert_true(gunner->hits_as_seen * 100 >= gunner->shots * 90);
}

static void fire_by_rpc(yard *y) {
    if (y->tick % 6) return;
    const tr_replica *pawn = tr_client_pawn(&y->client);
    tr_vec3 target = drawn_place(y, y->user);
    const tr_function *fire_at = tr_class_find_function(pawn->cls, "FireAt");
    assert_int_equal(tr_client_call(&y->client, pawn, fire_at, (void *[]){&target}, (tr_reply){0}, NULL), TR_OK);
}

/* It misses when the packet before its own was lost. */
YARD_TEST(a_shot_by_rpc_is_mostly_judged_to_within_a_tick) {
    Circler *circler = y->user = TR_SPAWN(Circler, y->world, .owner = NULL);
    add_sphere(circler, 0.25f, TR_RESPONSE_BLOCK)->lag_compensated = true;
    const Gunner *gunner = TR_AS(Gunner, yard_join(y, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    y->on_frame = fire_by_rpc;
    yard_run(y, MINUTE);
    print_message("of %d shots by RPC, %d hit\n", gunner->shots, gunner->hits_as_seen);
    assert_true(gunner->shots > 300 && gunner->hits_as_seen * 100 >= gunner->shots * 85);
}

YARD_TEST(no_shot_is_rewound_past_the_game_modes_limit) {
    TR_EDIT(tr_game_mode, tr_world_game_mode(y->world))->max_rewind_s = 0.1f;
    const Gunner *gunner = shoot_at_circler(y, 30, MINUTE);
    assert_true(gunner->hits_as_seen * 100 < gunner->shots * 30);
}

YARD_TEST(a_client_that_does_not_ask_is_sent_nothing_for_it) {
    build_room(y);
    yard_join(y, NULL, (weather){0}, NULL);
    yard_run(y, YARD_HZ);
    uint64_t before = y->down.bytes;
    yard_run(y, YARD_HZ);
    assert_in_range(y->down.bytes - before, 0, 12 * YARD_HZ);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        yard_test(a_pawn_that_walks_and_meets_walls_is_hardly_ever_corrected),
        yard_test(the_pawn_moves_at_once_and_ends_where_the_server_has_it),
        yard_test(a_shove_is_agreed_within_a_round_trip_and_three_ticks_and_shown_smoothly),
        yard_test(a_game_predicts_with_its_own_step_and_state),
        yard_test(presses_in_consecutive_ticks_arrive_as_two),
        yard_test(a_pawn_that_cannot_be_predicted_is_interpolated),
        yard_test(the_client_holds_the_levels_blocking_shapes_and_no_others),
        yard_test(what_a_pawn_carries_is_in_its_way_on_neither_end),
        yard_test(a_client_whose_clock_gains_slows_down_and_is_not_corrected),
        yard_test(a_client_that_stalls_is_seldom_corrected_and_gathers_no_delay),
        yard_test(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped),
        yard_test(a_mover_is_drawn_where_it_was_and_never_steps_backwards),
        yard_test(the_delay_follows_the_jitter_and_the_actors_rate),
        yard_test(the_clock_follows_a_drift_and_a_change_of_route_without_stepping_back),
        yard_test(in_an_outage_a_mover_runs_on_only_briefly),
        yard_test(a_teleport_snaps_and_a_waking_actor_does_not_glide),
        yard_test(only_properties_that_are_marked_and_can_blend_are_interpolated),
        yard_test(well_aimed_shots_hit_with_compensation_and_mostly_miss_without),
        yard_test(a_slowly_updated_target_is_rewound_further),
        yard_test(a_shot_by_rpc_is_mostly_judged_to_within_a_tick),
        yard_test(no_shot_is_rewound_past_the_game_modes_limit),
        yard_test(a_client_that_does_not_ask_is_sent_nothing_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

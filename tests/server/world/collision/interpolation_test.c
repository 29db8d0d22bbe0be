/* How a client on a bad network draws other actors. SEED=N draws another network. */
#include "tests/server/world/collision/collision_fixture.h"

enum { MINUTE = 60 * FIXTURE_HZ };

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

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_mover_is_drawn_where_it_was_and_never_steps_backwards),
        fixture_test(the_delay_follows_the_jitter_and_the_actors_rate),
        fixture_test(the_clock_follows_a_drift_and_a_change_of_route_without_stepping_back),
        fixture_test(in_an_outage_a_mover_runs_on_only_briefly),
        fixture_test(a_teleport_snaps_and_a_waking_actor_does_not_glide),
        fixture_test(only_properties_that_are_marked_and_can_blend_are_interpolated),
        cmocka_unit_test(jitter_of_several_ticks_loses_few_packets_and_starves_no_slow_actor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Predicted spawns, over a bad network. */
#include "tests/server/world/collision/collision_fixture.h"

#define SPEED 20.0f

/* The player's grenade, frame by frame. */
typedef struct flight {
    uint32_t handle;
    tr_vec3 last;
    int frames, replica_frames, doubles, reappearances;
    bool is_gone;
    float longest_step;
} flight;

static void watch_grenades(fixture *f) {
    flight *watched = f->user;
    int drawn = 0;
    tr_vec3 place = watched->last;
    tr_predicted_spawn spawn;
    uint32_t cursor = 0;
    while (tr_client_next_predicted_spawn(&f->client, &cursor, &spawn)) {
        assert_int_equal(spawn.handle, watched->handle);
        place = spawn.transform.location;
        drawn++;
    }
    cursor = 0;
    for (const tr_replica *each = tr_client_next(&f->client, &cursor); each;
         each = tr_client_next(&f->client, &cursor)) {
        tr_transform transform;
        if (!tr_replica_is(each, "Grenade") || !tr_client_render_transform(&f->client, each, &transform)) continue;
        assert_int_equal(tr_client_spawn_handle(&f->client, each), watched->handle);
        place = transform.location;
        watched->replica_frames++;
        drawn++;
    }
    watched->frames += drawn > 0;
    watched->doubles += drawn > 1;
    watched->reappearances += drawn && watched->is_gone;
    watched->is_gone = drawn == 0;
    watched->longest_step = fmaxf(watched->longest_step, tr_vec3_distance(place, watched->last));
    watched->last = place;
}

static flight throw_and_watch(fixture *f, const void *pawn, float yaw) {
    tr_input input = {.move_y = 127, .actions = 1};
    tr_spawn_prediction launch = TR_SPAWN_PREDICTION_INIT;
    launch.class_name = "Grenade";
    launch.gravity = 9.81f;
    launch.rotation = (tr_rotation){.pitch = 30, .yaw = yaw};
    launch.location = tr_vec3_add(drawn_place(f, pawn), (tr_vec3){0, 0, 1.6f});
    launch.velocity = tr_vec3_scale(tr_rotation_forward(launch.rotation), SPEED);
    tr_input_set_look(&input, launch.rotation);
    tr_client_set_input(&f->client, &input);
    tr_client_set_action(&f->client, "Fire", false, NULL);

    flight watched = {.last = launch.location};
    assert_int_equal(tr_client_predict_spawn(&f->client, &launch, &watched.handle, NULL), TR_OK);
    f->on_frame = watch_grenades;
    f->user = &watched;
    fixture_run(f, 5 * FIXTURE_HZ / 2);
    f->on_frame = NULL;
    return watched;
}

FIXTURE_TEST(a_grenade_appears_at_once_and_becomes_the_servers_with_no_jump_and_no_double) {
    Gunner *gunner = TR_EDIT(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    gunner->grenades = 300;
    float longest_step = 0;
    for (int i = 0; i < 300; i++) {
        flight watched = throw_and_watch(f, gunner, 37.0f * i);
        assert_true(watched.replica_frames > 30);
        assert_true(watched.is_gone);
        assert_true(watched.doubles == 0 && watched.reappearances == 0);
        longest_step = fmaxf(longest_step, watched.longest_step);
    }
    print_message("the longest step in a frame was %.2f m, where its speed makes %.2f\n", longest_step, SPEED * 0.0169);
    assert_true(longest_step < 1.25f * SPEED * 0.0169f);
    assert_true(stats_of(f)->predicted_spawns == 300 && stats_of(f)->refused_spawns == 0);
}

FIXTURE_TEST(one_that_the_server_refuses_stops_at_a_wall_and_vanishes) {
    spawn_wall(f, (tr_vec3){3, 0, 0}, (tr_vec3){1, 50, 50});
    const tr_pawn *pawn = fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING);
    flight watched = throw_and_watch(f, pawn, 0);
    assert_in_range(watched.frames, 10, 30);
    assert_near(watched.last.x, 2, 0.01);
    assert_true(watched.is_gone && watched.replica_frames == 0 && stats_of(f)->refused_spawns == 1);
}

FIXTURE_TEST(a_bad_prediction_is_refused_with_its_cause) {
    tr_spawn_prediction launch = TR_SPAWN_PREDICTION_INIT;
    tr_error error;
    launch.class_name = "Grenada";
    assert_int_equal(tr_client_predict_spawn(&f->client, &launch, NULL, NULL), TR_ERR_STATE);
    fixture_join(f, NULL, (weather){0}, WATCHING);
    assert_int_equal(tr_client_predict_spawn(&f->client, &launch, NULL, &error), TR_ERR_NOT_FOUND);
    assert_contains(error.message, "no class Grenada");
    launch.class_name = "Grenade";
    for (int i = 0; i < 64; i++) assert_int_equal(tr_client_predict_spawn(&f->client, &launch, NULL, NULL), TR_OK);
    assert_int_equal(tr_client_predict_spawn(&f->client, &launch, NULL, NULL), TR_ERR_FULL);
    launch.velocity.x = NAN;
    assert_int_equal(tr_client_predict_spawn(&f->client, &launch, NULL, NULL), TR_ERR_RANGE);
    fixture_run(f, FIXTURE_HZ);
    assert_int_equal(stats_of(f)->refused_spawns, 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_grenade_appears_at_once_and_becomes_the_servers_with_no_jump_and_no_double),
        fixture_test(one_that_the_server_refuses_stops_at_a_wall_and_vanishes),
        fixture_test(a_bad_prediction_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Shots over a bad network, judged by what the shooter saw. SEED=N draws another network. */
#include "tests/server/world/collision/collision_fixture.h"

enum { MINUTE = 60 * FIXTURE_HZ };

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

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(well_aimed_shots_hit_with_compensation_and_mostly_miss_without),
        fixture_test(a_slowly_updated_target_is_rewound_further),
        fixture_test(a_shot_by_rpc_is_mostly_judged_to_within_a_tick),
        fixture_test(no_shot_is_rewound_past_the_game_modes_limit),
        fixture_test(a_client_cannot_move_a_target_further_than_its_updates_explain),
        fixture_test(nor_can_one_that_has_the_server_believe_in_heavy_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

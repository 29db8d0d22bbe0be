/* What moving shapes do to pawns and bodies, on the server. */
#include "tests/server/world/collision/collision_fixture.h"

static const Recorder *spawn_ball(fixture *f, tr_vec3 location) {
    Recorder *ball = spawn_recorder(f, 'b', location);
    add_sphere(ball, 0.15f, TR_RESPONSE_BLOCK);
    TR_ADD_COMPONENT(tr_body_component, ball, NULL)->generate_hit_events = false;
    return ball;
}

static tr_mover_component *mover_of(const void *actor) {
    return TR_EDIT(tr_mover_component, TR_FIND_COMPONENT(tr_mover_component, actor));
}

static tr_vec3 place_on(const void *deck, const void *rider) {
    tr_transform transform = tr_actor_world_transform(deck);
    return tr_transform_inverse_point(&transform, ((const tr_actor *)rider)->location);
}

TEST(a_body_rides_a_lift_that_rises_turns_and_sinks_at_any_tick_rate) {
    static const uint32_t tick_rates[] = {20, 30, 128};
    for (size_t i = 0; i < TR_COUNT(tick_rates); i++) {
        fixture *f = fixture_create(tick_rates[i], 0, NULL);
        const Recorder *lift = spawn_platform(f, (tr_vec3){0, 0, 1}, (tr_vec3){2, 0, 20}, 8);
        tr_mover_component_keyframes_edit(mover_of(lift), 1)->rotation.yaw = 90;
        const Recorder *ball = spawn_ball(f, (tr_vec3){1, 0, 1.5f});
        fixture_run(f, 4 * f->tick_hz);
        tr_vec3 rested = place_on(lift, ball);
        float facing = ball->base.rotation.yaw - lift->base.rotation.yaw;
        for (uint32_t tick = 0; tick < 14 * f->tick_hz; tick++) {
            fixture_run(f, 1);
            assert_place(place_on(lift, ball), rested.x, rested.y, 0.25f, 0.007);
        }
        assert_near(ball->base.rotation.yaw - lift->base.rotation.yaw, facing, 0.1);
        assert_ptr_equal(TR_GET(tr_actor, ball, ball->base.movement_base), lift);
        fixture_destroy(f);
    }
}

FIXTURE_TEST(a_body_that_leaves_its_deck_keeps_the_decks_speed) {
    spawn_platform(f, (tr_vec3){0, 0, 50}, (tr_vec3){100, 0, 0}, 50);
    const Recorder *ball = spawn_ball(f, (tr_vec3){0, 0, 50.3f});
    const tr_body_component *body = TR_FIND_COMPONENT(tr_body_component, ball);
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_place(body->velocity, 0, 0, 0, 0.001);
    tr_body_component_add_impulse(body, (tr_vec3){0, 10, 5});
    fixture_run(f, 15);
    assert_near(body->velocity.x, 2, 0.001);
    assert_int_equal(ball->base.movement_base.bits, 0);
}

FIXTURE_TEST(what_is_caught_between_a_ram_and_a_wall_stays_and_hears_of_it) {
    spawn_wall(f, (tr_vec3){2, 0, 2}, (tr_vec3){0.05f, 5, 2});
    const Recorder *ram = spawn_platform(f, (tr_vec3){-4, 0, 0.1f}, (tr_vec3){2.9f, 0, 0}, 2);
    TR_EDIT(tr_box_component, TR_FIND_COMPONENT(tr_box_component, ram))->half_extents.z = 4;
    const Gunner *gunner = TR_SPAWN(Gunner, f->world, .location = {0, 0, 0});
    const Recorder *ball = spawn_ball(f, (tr_vec3){0, 2, 0.15f});
    fixture_run(f, 40);
    assert_true(ball->base.location.x > 1 && gunner->base.base.base.location.x > 1.3f);
    assert_true(gunner->crushed_ticks == 0 && !strstr(take_events(), "bx"));
    fixture_run(f, 20);
    assert_true(ball->base.location.x < 1.8f && gunner->base.base.base.location.x < 1.55f);
    assert_true(gunner->crushed_ticks > 5);
    assert_contains(take_events(), "bxw");
}

FIXTURE_TEST(riders_keep_their_places_whichever_ticks_first) {
    const tr_character *riders[] = {TR_SPAWN(tr_character, f->world, .location = {0, 0, 1.61f}),
                                    TR_SPAWN(tr_character, f->world, .location = {0.82f, 0, 1.61f})};
    const Recorder *ship = spawn_platform(f, (tr_vec3){0, 0, 1}, (tr_vec3){200, 0, 0}, 10);
    mover_of(ship)->base.tick_enabled = false;
    mover_of(ship)->base.tick_group = TR_TICK_POST_UPDATE_WORK;
    const tr_pawn *cart = &TR_SPAWN(tr_default_pawn, f->world, .location = {-1.5f, 0, 1.11f})->base;
    add_box(cart, (tr_vec3){3, 1, 0.05f})->base.relative.location.z = 0.4f;
    fixture_run(f, FIXTURE_HZ);
    tr_mover_component_play(mover_of(ship), 1);
    for (int tick = 0; tick < 2 * FIXTURE_HZ; tick++) {
        tr_pawn_add_movement_input(cart, (tr_vec3){0, 1, 0}, 0.2f);
        fixture_run(f, 1);
        assert_near(place_on(ship, cart).x, -1.5, 0.001);
        assert_place(place_on(cart, riders[0]), 1.5f, 0, 0.455f, 0.002);
        assert_place(place_on(cart, riders[1]), 2.32f, 0, 0.455f, 0.002);
    }
    assert_true(cart->base.location.x > 35 && cart->base.location.y > 1.5f);

    TR_EDIT(tr_actor, riders[0])->location.y = 50;
    tr_world_suspend(f->world, true);
    fixture_run(f, 1);
    assert_int_equal(riders[0]->base.base.movement_base.bits, 0);
}

FIXTURE_TEST(a_floor_that_never_moves_is_not_named_to_clients) {
    spawn_wall(f, (tr_vec3){0, 0, 1}, (tr_vec3){3, 3, 0.1f});
    const tr_character *walker = TR_SPAWN(tr_character, f->world, .location = {0, 0, 1.2f});
    fixture_run(f, FIXTURE_HZ);
    assert_non_null(tr_movement_component_floor(TR_FIND_COMPONENT(tr_movement_component, walker)));
    assert_int_equal(walker->base.base.movement_base.bits, 0);
}

TEST(restarting_the_match_resets_components) {
    fixture *f = fixture_create(FIXTURE_HZ, 0, "tests/server/world/collision/restart.json");
    const tr_actor *gate = tr_world_find_named(f->world, "gate"), *train = tr_world_find_named(f->world, "train");
    for (int round = 0; round < 2; round++) {
        tr_box_component *bars = TR_EDIT(tr_box_component, TR_FIND_COMPONENT(tr_box_component, gate));
        tr_mover_component_play(mover_of(gate), 2);
        bars->half_extents.z = 9;
        bars->base.collision_enabled = false;
        tr_component_destroy(tr_actor_find_component_named(train, "deck"));
        fixture_run(f, 3 * FIXTURE_HZ);
        assert_true(gate->location.z == 3 && train->location.x == 61);

        uint8_t teleports = train->teleports;
        tr_game_mode_restart_match(tr_world_game_mode(f->world));
        fixture_run(f, 1);
        assert_place(gate->location, 0, 9, 0, 0);
        assert_true(bars->half_extents.z == 2 && bars->base.collision_enabled && mover_of(gate)->play_rate == 1);
        assert_place(train->location, 2, 0, 0, 0.001);
        assert_true(TR_FIND_COMPONENT(tr_box_component, train)->half_extents.x == 4 && train->teleports != teleports);
    }
    fixture_destroy(f);
}

TEST(restarting_the_match_makes_again_what_construction_made_and_play_destroyed) {
    fixture *f = fixture_create(FIXTURE_HZ, 0, "tests/server/world/collision/restart.json");
    const Gate *gate = TR_AS(Gate, tr_world_find_named(f->world, "gate"));
    const Cart *cart = TR_AS(Cart, tr_world_find_named(f->world, "cart"));
    const tr_character *guard = TR_AS(tr_character, tr_world_find_named(f->world, "guard"));
    for (int round = 0; round < 2; round++) {
        while (tr_actor_component_at(gate, 0)) tr_component_destroy(tr_actor_component_at(gate, 0));
        TR_EDIT(Gate, gate)->bars = (tr_ref){0};
        tr_component_destroy(TR_FIND_COMPONENT(tr_movement_component, cart));
        tr_component_destroy(TR_GET(tr_capsule_component, guard, guard->capsule));
        fixture_run(f, (uint32_t)round);

        tr_game_mode_restart_match(tr_world_game_mode(f->world));
        fixture_run(f, 1);
        assert_true(TR_GET(tr_box_component, gate, gate->bars)->half_extents.z == 2);
        tr_hit hit;
        assert_true(tr_world_line_trace(f->world, (tr_vec3){0, 9, 20}, (tr_vec3){0, 9, 0}, NULL, &hit));
        assert_near(hit.point.z, 9, 1e-3);
        assert_ptr_equal(TR_FIND_COMPONENT(tr_movement_component, cart)->game_state, &cart->steering);
        const tr_capsule_component *capsule = TR_GET(tr_capsule_component, guard, guard->capsule);
        assert_true(capsule && capsule->base.channel == TR_CHANNEL_PAWN);
        assert_int_equal(TR_FIND_COMPONENT(tr_movement_component, guard)->capsule.bits, guard->capsule.bits);

        tr_mover_component_play(mover_of(gate), 1);
        fixture_run(f, 2 * FIXTURE_HZ);
        assert_true(gate->base.location.z == 3 && !tr_actor_component_at(gate, 3));
    }
    fixture_destroy(f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_rides_a_lift_that_rises_turns_and_sinks_at_any_tick_rate),
        fixture_test(a_body_that_leaves_its_deck_keeps_the_decks_speed),
        fixture_test(what_is_caught_between_a_ram_and_a_wall_stays_and_hears_of_it),
        fixture_test(riders_keep_their_places_whichever_ticks_first),
        fixture_test(a_floor_that_never_moves_is_not_named_to_clients),
        cmocka_unit_test(restarting_the_match_resets_components),
        cmocka_unit_test(restarting_the_match_makes_again_what_construction_made_and_play_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

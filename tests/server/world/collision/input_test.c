/* Actions and look, between a real client and a world that changes the player's pawn under it. */
#include "tests/server/world/collision/collision_fixture.h"

static Listener *join_listener(fixture *f) {
    return TR_EDIT(Listener, fixture_join(f, TR_CLASS(Listener), BAD_WEATHER, NULL));
}

static void set_fire(fixture *f, bool held) {
    assert_int_equal(tr_client_set_action(&f->client, "Fire", held, NULL), TR_OK);
    fixture_run(f, FIXTURE_HZ / 2);
}

FIXTURE_TEST(an_action_held_into_another_pawn_ends_on_the_first_and_keeps_its_name) {
    const Listener *hero = join_listener(f), *driver = &TR_SPAWN(Driver, f->world, .owner = NULL)->base;
    set_fire(f, true);
    tr_controller_possess(controller_of(f), driver);
    assert_true(hero->presses == 1 && hero->releases == 1);
    fixture_run(f, FIXTURE_HZ);
    assert_int_equal(driver->held_ticks, FIXTURE_HZ);
    assert_int_equal(tr_client_get_input(&f->client).actions, 4);
    set_fire(f, false);
    assert_true(hero->releases == 1 && driver->presses == 0 && driver->releases == 0 && driver->boosts == 0);
}

FIXTURE_TEST(a_press_that_is_on_its_way_keeps_its_name) {
    join_listener(f);
    const Listener *driver = &TR_SPAWN(Driver, f->world, .owner = NULL)->base;
    tr_controller_possess(controller_of(f), driver);
    set_fire(f, true);
    set_fire(f, false);
    assert_true(driver->presses == 1 && driver->releases == 1 && driver->boosts == 0);
}

FIXTURE_TEST(a_press_that_itself_changes_the_pawn_is_released_after_it_returns) {
    Listener *hero = join_listener(f);
    const Listener *other = TR_SPAWN(Listener, f->world, .owner = NULL);
    hero->successor = tr_ref_to(other);
    set_fire(f, true);
    assert_true(hero->presses == 1 && hero->releases == 1 && other->presses == 0);
}

FIXTURE_TEST(an_action_can_be_let_go_between_two_pawns) {
    const Listener *hero = join_listener(f);
    set_fire(f, true);
    tr_actor_destroy(hero);
    assert_string_equal(take_events(), "=");
    fixture_run(f, FIXTURE_HZ);
    set_fire(f, false);
    assert_int_equal(tr_client_set_action(&f->client, "Fire", true, NULL), TR_ERR_STATE);
    const Listener *next = TR_SPAWN(Listener, f->world, .owner = NULL);
    tr_controller_possess(controller_of(f), next);
    fixture_run(f, FIXTURE_HZ);
    assert_int_equal(next->held_ticks, 0);
}

static void disturb(fixture *f, tr_random *random, Listener *listener) {
    const tr_player_controller *player =
        tr_random_chance(random, 0.5) ? TR_AS(tr_player_controller, controller_of(f)) : NULL;
    switch (tr_random_below(random, 9)) {
    case 0: tr_controller_possess(controller_of(f), listener); break;
    case 1: tr_controller_unpossess(controller_of(f)); break;
    case 2: tr_actor_enable_input(listener, player); break;
    case 3: tr_actor_disable_input(listener, player); break;
    case 4: tr_actor_clear_bindings(listener); break;
    case 5: tr_world_set_paused(f->world, tr_random_chance(random, 0.3)); break;
    case 6: tr_world_suspend(f->world, tr_random_chance(random, 0.2)); break;
    case 7: f->up.weather.loss = tr_random_chance(random, 0.2) ? 1 : 0.05; break;
    default: tr_pawn_SetupPlayerInput(&listener->base.base);
    }
}

FIXTURE_TEST(edges_pair_up_whatever_happens_between_them) {
    Listener *listeners[] = {join_listener(f), TR_SPAWN(Listener, f->world, .owner = NULL),
                             &TR_SPAWN(Driver, f->world, .owner = NULL)->base};
    tr_random random = {f->up.random.state};
    for (int tick = 0; tick < 10000; tick++) {
        if (tr_random_chance(&random, 0.2))
            tr_client_set_action(&f->client, "Fire", tr_random_chance(&random, 0.5), NULL);
        if (tr_random_chance(&random, 0.2)) disturb(f, &random, listeners[tr_random_below(&random, 3)]);
        fixture_run(f, 1);
    }
    tr_actor_destroy(controller_of(f));
    assert_null(strchr(take_events(), '#'));
    for (size_t i = 0; i < TR_COUNT(listeners); i++) {
        assert_true(listeners[i]->presses > 10);
        assert_int_equal(listeners[i]->releases, listeners[i]->presses);
        assert_int_equal(listeners[i]->boosts, 0);
    }
}

FIXTURE_TEST(a_player_faces_the_way_that_its_start_does) {
    TR_SPAWN(tr_player_start, f->world, .rotation.yaw = 90);
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    assert_true(pawn->base.rotation.yaw == 90);
    assert_near(drawn_transform(f, pawn).rotation.yaw, 90, 1e-3);
    assert_true(tr_client_was_turned(&f->client));
    assert_false(tr_client_was_turned(&f->client));
}

FIXTURE_TEST(a_look_that_was_set_before_joining_is_kept) {
    TR_SPAWN(tr_player_start, f->world, .rotation.yaw = 90);
    tr_client_set_input(&f->client, &(tr_input){.yaw = 8192});
    assert_true(fixture_join(f, NULL, BAD_WEATHER, NULL)->base.rotation.yaw == 45);
}

FIXTURE_TEST(inputs_that_are_on_their_way_do_not_undo_a_turn) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, NULL);
    tr_controller_set_control_rotation(controller_of(f), (tr_rotation){.pitch = 45, .yaw = -90});
    for (int tick = 0; tick < FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_true(tr_pawn_aim(pawn).yaw == -90 && tr_pawn_aim(pawn).pitch == 45);
    }
    tr_client_set_input(&f->client, &(tr_input){.yaw = 8192});
    fixture_run(f, FIXTURE_HZ);
    assert_true(tr_pawn_aim(pawn).yaw == 45);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_action_held_into_another_pawn_ends_on_the_first_and_keeps_its_name),
        fixture_test(a_press_that_is_on_its_way_keeps_its_name),
        fixture_test(a_press_that_itself_changes_the_pawn_is_released_after_it_returns),
        fixture_test(an_action_can_be_let_go_between_two_pawns),
        fixture_test(edges_pair_up_whatever_happens_between_them),
        fixture_test(a_player_faces_the_way_that_its_start_does),
        fixture_test(a_look_that_was_set_before_joining_is_kept),
        fixture_test(inputs_that_are_on_their_way_do_not_undo_a_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

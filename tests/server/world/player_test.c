#include "tests/server/world/fixture.h"

#define JOINING "Rules.PreLogin Rules.Login Rules.PostLogin Puppet.PossessedBy Puppet.SetupPlayerInput Puppet.Restart"
#define LEAVING "Rules.Logout Puppet.Destroyed Puppet.UnPossessed"

static const tr_player_state *state_of(const test_player *who) {
    return tr_controller_player_state_get(&player_controller(who)->base);
}

TEST(possession_releases_then_evicts_then_takes) {
    Brain *mine = SPAWN(Brain, .name = "mine"), *theirs = SPAWN(Brain, .name = "theirs");
    Puppet *old = SPAWN(Puppet, .name = "old"), *new = SPAWN(Puppet, .name = "new", .rotation = {.yaw = 30});
    tr_controller_possess(mine, old);
    tr_controller_possess(theirs, new);
    fixture_forget();
    tr_controller_possess(mine, new);
    assert_journal("old.UnPossessed mine.OnUnPossess new.UnPossessed theirs.OnUnPossess new.PossessedBy new.Restart "
                   "mine.OnPossess");
    assert_ptr_equal(tr_actor_owner_get(&new->base.base), mine);
    assert_int_equal(old->base.controller.bits | old->base.base.owner.bits | theirs->base.base.pawn.bits, 0);
    assert_near(tr_pawn_aim(new).yaw, 30, 0);
    assert_int_equal(tr_actor_remote_role(new), TR_REMOTE_SIMULATED);
    assert_int_equal(tr_actor_remote_role(mine), TR_REMOTE_NONE);
}

static void destroy_self(void *self) {
    tr_actor_destroy(self);
}

TEST(a_pawn_may_be_destroyed_while_it_is_being_possessed) {
    Brain *brain = SPAWN(Brain, .name = "brain");
    fixture_on("p.PossessedBy", destroy_self);
    tr_controller_possess(brain, SPAWN(Puppet, .name = "p"));
    assert_journal("p.PossessedBy p.Destroyed p.UnPossessed brain.OnUnPossess");
    assert_int_equal(brain->base.base.pawn.bits, 0);
}

static void take_another_pawn(void *self) {
    tr_game_mode_RestartPlayer(TR_EDIT(tr_game_mode, tr_world_game_mode(fixture.world)), self);
}

TEST(a_game_that_replaces_every_lost_pawn_can_still_travel) {
    fixture_load("{\"next\": \"first.json\"}");
    Brain *brain = SPAWN(Brain, .name = "brain");
    brain->base.base.base.survives_travel = true;
    take_another_pawn(brain);
    fixture_on("brain.OnUnPossess", take_another_pawn);
    tr_world_travel(fixture.world, NULL);
    fixture_run(1);
    assert_true(tr_is_valid(brain));
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Puppet)), 0);
}

TEST(a_controller_ticks_before_its_pawn_and_can_follow_it) {
    Puppet *pawn = SPAWN(Puppet, .name = "pawn", .location = {4, 0, 0});
    Brain *brain = SPAWN(Brain, .name = "brain");
    tr_tick_set_enabled(pawn, true);
    tr_tick_set_enabled(brain, true);
    brain->base.base.attach_to_pawn = true;
    tr_controller_possess(brain, pawn);
    tr_ai_controller_move_to(brain, (tr_vec3){4, 9, 0}, 1);
    fixture_forget();
    fixture_run(1);
    assert_journal("brain.Tick pawn.Tick");
    assert_at(tr_pawn_consume_movement_input(pawn), 0, 1, 0);
    assert_at(tr_pawn_consume_movement_input(pawn), 0, 0, 0);

    ACTOR(pawn)->location.y = 8.5f;
    assert_at(tr_actor_world_location(brain), 4, 8.5, 0);
    fixture_run(1);
    assert_journal("brain.OnMoveCompleted brain.Tick pawn.Tick");
    tr_pawn_consume_movement_input(pawn);
    tr_ai_controller_move_to(brain, (tr_vec3){40, 9, 0}, 1);
    tr_ai_controller_stop(brain);
    fixture_run(1);
    assert_journal("brain.Tick pawn.Tick");
    assert_at(tr_pawn_consume_movement_input(pawn), 0, 0, 0);
    tr_pawn_turn_off(pawn);
    fixture_run(1);
    assert_journal("brain.Tick");
}

TEST(ai_takes_placed_pawns_and_a_player_takes_the_one_that_waits) {
    fixture_load(
        "{\"actors\": [{\"class\": \"Puppet\", \"name\": \"guard\", \"props\": {\"ai_controller_class\": \"Brain\"}},"
        "{\"class\": \"Puppet\", \"name\": \"hero\", \"props\": {\"auto_possess_player\": true}}]}");
    assert_journal("Rules.InitGame guard.PossessedBy guard.Restart Brain.OnPossess Rules.MatchStarted");
    assert_int_equal(SPAWN(Puppet, .name = "spawned")->base.controller.bits, 0);
    assert_ptr_equal(player_pawn(player_join(1, "")), tr_world_find_named(fixture.world, "hero"));
    assert_false(tr_actor_is_placed(player_pawn(player_join(2, ""))));
    tr_actor_destroy(tr_world_find_named(fixture.world, "guard"));
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Brain)), 0);
}

TEST(login_and_logout_come_in_order_and_leave_nothing) {
    SPAWN(tr_player_start, .location = {5, 6, 0});
    uint32_t actors = tr_world_get_stats(fixture.world).actors;
    test_player *ann = player_join(7, "Ann");
    assert_journal(JOINING);
    assert_int_equal(player_controller(ann)->client_id, 7);
    assert_at(*(const tr_vec3 *)player_value(ann, player_pawn(ann), "location"), 5, 6, 0);
    assert_string_equal(tr_string_text(player_value(ann, state_of(ann), "player_name")), "Ann");
    assert_int_equal(tr_actor_remote_role(player_pawn(ann)), TR_REMOTE_AUTONOMOUS);

    player_drop(ann, TR_CLOSE_LEFT);
    assert_journal(LEAVING);
    assert_int_equal(tr_world_get_stats(fixture.world).actors, actors);
}

TEST(others_see_a_player_state_and_pawn_but_not_the_controller) {
    test_player *ann = player_join(1, "Ann"), *bob = player_join(2, "Bob");
    assert_non_null(player_copy(bob, state_of(ann)));
    assert_non_null(player_copy(bob, player_pawn(ann)));
    assert_null(player_copy(bob, player_controller(ann)));
}

TEST(a_game_may_do_without_player_states) {
    assert_true(fixture_reload(&(tr_game_setting){"player_state_class", "None", NULL}, NULL, NULL));
    test_player *ann = player_join(1, "Ann");
    assert_non_null(player_pawn(ann));
    assert_null(state_of(ann));
}

TEST(pre_login_refuses_with_a_reason) {
    test_player *troll = player_join(1, "troll");
    assert_journal("Rules.PreLogin");
    assert_int_equal(tr_connection_close_reason(troll->connection)->code, TR_CLOSE_REFUSED);
    assert_string_equal(tr_connection_close_reason(troll->connection)->text, "no trolls");
    assert_int_equal(tr_world_player_count(fixture.world), 0);
}

TEST(a_player_who_returns_in_time_gets_the_same_actors) {
    test_player *ann = player_join(1, "Ann");
    const Puppet *pawn = player_pawn(ann);
    const tr_player_state *ann_state = state_of(ann);
    Probe *sword = SPAWN(Probe, .owner = pawn);
    sword->secret = 4;
    fixture_forget();
    player_drop(ann, TR_CLOSE_TIMEOUT);
    assert_true(ann_state->is_away);
    assert_int_equal(tr_world_get_stats(fixture.world).players_away, 1);

    test_player *again = player_join(1, "Ann");
    assert_journal("Rules.PlayerAway Rules.PlayerReturned");
    assert_ptr_equal(player_pawn(again), pawn);
    assert_int_equal(player_int(again, sword, "secret"), 4);
    assert_false(ann_state->is_away);
}

TEST(a_player_who_stays_away_is_logged_out_when_the_grace_ends) {
    player_drop(player_join(1, "Ann"), TR_CLOSE_TIMEOUT);
    fixture_forget();
    fixture_run(FIXTURE_HZ);
    assert_journal("");
    fixture_run(1);
    assert_journal(LEAVING);
}

TEST(a_second_connection_with_the_same_id_replaces_the_first) {
    test_player *first = player_join(1, "Ann"), *second = player_join(1, "Ann");
    assert_int_equal(tr_connection_close_reason(first->connection)->code, TR_CLOSE_REPLACED);
    assert_ptr_equal(player_pawn(second), player_pawn(first));
    fixture_forget();
    player_drop(first, TR_CLOSE_REPLACED);
    fixture_run(2 * FIXTURE_HZ);
    assert_journal("");
}

TEST(destroying_a_controller_logs_its_player_out) {
    test_player *ann = player_join(1, "Ann");
    fixture_forget();
    tr_actor_destroy(player_controller(ann));
    fixture_run(1);
    player_drop(ann, TR_CLOSE_TIMEOUT);
    assert_journal(LEAVING);
    assert_int_equal(tr_world_get_stats(fixture.world).players, 0);
}

TEST(input_moves_and_aims_and_raises_each_edge_once) {
    test_player *ann = player_join(1, "Ann");
    tr_input input = {.move_y = TR_INPUT_FULL, .actions = 1};
    tr_input_set_look(&input, (tr_rotation){.yaw = 90});
    fixture_forget();
    player_hold(ann, input, 6);
    assert_journal("Puppet.Fire");
    assert_near(tr_pawn_aim(player_pawn(ann)).yaw, 90, 0.01);
    assert_at(tr_pawn_consume_movement_input(player_pawn(ann)), 0, 1, 0);
    player_hold(ann, (tr_input){0}, 6);
    assert_journal("Puppet.Cease");
}

TEST(the_top_of_the_input_stack_takes_what_it_binds) {
    test_player *ann = player_join(1, "Ann");
    Probe *turret = SPAWN(Probe, .name = "turret");
    tr_actor_bind_action(turret, "Fire", TR_ACTION_PRESSED, TR_FUNCTION(Probe_Ring));
    tr_actor_bind_axis(turret, "Throttle", TR_FUNCTION(Probe_Steer));
    tr_actor_enable_input(turret, player_controller(ann));
    fixture_forget();
    player_hold(ann, (tr_input){.actions = 1, .axes = {-TR_INPUT_FULL}}, 6);
    assert_near(turret->last_delta_s, -1, 0);
    player_hold(ann, (tr_input){0}, 6);
    assert_journal("turret.Ring");

    tr_actor_disable_input(turret, NULL);
    player_hold(ann, (tr_input){.actions = 1}, 6);
    assert_journal("Puppet.Fire");
}

static void note_caller(void *self) {
    ((Probe *)self)->value = (int32_t)tr_rpc_caller(self)->client_id;
}

TEST(an_actor_that_listens_to_everyone_knows_whose_input_it_has) {
    Probe *bell = SPAWN(Probe, .name = "bell", .deferred = true);
    bell->base.auto_receive_input = true;
    tr_actor_bind_action(bell, "Use", TR_ACTION_HELD, TR_FUNCTION(Probe_Ring));
    tr_actor_finish_spawning(bell);
    test_player *ann = player_join(9, "Ann");
    fixture_forget();
    fixture_on("bell.Ring", note_caller);
    player_hold(ann, (tr_input){.actions = 2}, 3);
    player_hold(ann, (tr_input){0}, 6);
    assert_journal("bell.Ring bell.Ring bell.Ring");
    assert_int_equal(bell->value, 9);
}

TEST(a_suspended_world_discards_input) {
    test_player *ann = player_join(1, "Ann");
    fixture_forget();
    tr_world_suspend(fixture.world, true);
    player_hold(ann, (tr_input){.actions = 1}, 6);
    player_hold(ann, (tr_input){0}, 6);
    tr_world_suspend(fixture.world, false);
    player_hold(ann, (tr_input){0}, 6);
    assert_journal("");
}

TEST(a_match_waits_starts_ends_and_restarts) {
    assert_true(fixture_reload(&(tr_game_setting){"delayed_start", "true", NULL}, NULL, NULL));
    const tr_game_mode *mode = tr_world_game_mode(fixture.world);
    test_player *ann = player_join(1, "Ann");
    SPAWN(Brain, .name = "brain");
    assert_journal("Rules.InitGame Rules.PreLogin Rules.Login Rules.PostLogin");
    tr_game_mode_start_match(mode);
    assert_journal("Rules.MatchStarted Puppet.PossessedBy Puppet.SetupPlayerInput Puppet.Restart");
    TR_EDIT(tr_player_state, state_of(ann))->player_score = 5;
    tr_game_mode_end_match(mode);
    fixture_run(2);
    assert_journal("Rules.MatchEnded brain.GameHasEnded");
    assert_int_equal(player_int(ann, tr_world_game_state(fixture.world), "match_state"), TR_MATCH_ENDED);

    tr_game_mode_restart_match(mode);
    assert_journal("Puppet.Destroyed Puppet.UnPossessed Rules.MatchStarted Puppet.PossessedBy Puppet.SetupPlayerInput "
                   "Puppet.Restart");
    assert_int_equal(state_of(ann)->player_score, 0);
}

TEST(a_cast_to_an_interface_gives_only_those_who_implement_it) {
    const Lever *lever = SPAWN(Lever, .name = "lever");
    const Idle *idle = SPAWN(Idle, .name = "idle");
    test_player *ann = player_join(1, "Ann");
    assert_ptr_equal(TR_AS_INTERFACE(Usable, lever), lever);
    assert_null(TR_AS_INTERFACE(Usable, idle));
    assert_null(TR_EDIT_INTERFACE(Usable, idle));
    assert_null(TR_EDIT_INTERFACE(Usable, NULL));
    Usable_Use(TR_EDIT_INTERFACE(Usable, lever));
    fixture_run(5);
    assert_int_equal(player_int(ann, lever, "pulls"), 1);
}

TEST(a_controller_knows_its_round_trip_while_it_is_connected) {
    test_player *ann = player_join(1, "Ann");
    const tr_player_controller *controller = player_controller(ann);
    ann->up.weather.delay_ns = ann->down.weather.delay_ns = TR_NS_PER_S / 10;
    player_hold(ann, (tr_input){0}, 10 * FIXTURE_HZ);
    assert_near(tr_player_controller_rtt_s(controller), 0.2, 2.0 / FIXTURE_HZ);
    player_drop(ann, TR_CLOSE_TIMEOUT);
    assert_near(tr_player_controller_rtt_s(controller), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(possession_releases_then_evicts_then_takes),
        FIXTURE_TEST(a_pawn_may_be_destroyed_while_it_is_being_possessed),
        FIXTURE_TEST(a_game_that_replaces_every_lost_pawn_can_still_travel),
        FIXTURE_TEST(a_controller_ticks_before_its_pawn_and_can_follow_it),
        FIXTURE_TEST(ai_takes_placed_pawns_and_a_player_takes_the_one_that_waits),
        FIXTURE_TEST(login_and_logout_come_in_order_and_leave_nothing),
        FIXTURE_TEST(others_see_a_player_state_and_pawn_but_not_the_controller),
        FIXTURE_TEST(a_game_may_do_without_player_states),
        FIXTURE_TEST(pre_login_refuses_with_a_reason),
        FIXTURE_TEST(a_player_who_returns_in_time_gets_the_same_actors),
        FIXTURE_TEST(a_player_who_stays_away_is_logged_out_when_the_grace_ends),
        FIXTURE_TEST(a_second_connection_with_the_same_id_replaces_the_first),
        FIXTURE_TEST(destroying_a_controller_logs_its_player_out),
        FIXTURE_TEST(input_moves_and_aims_and_raises_each_edge_once),
        FIXTURE_TEST(the_top_of_the_input_stack_takes_what_it_binds),
        FIXTURE_TEST(an_actor_that_listens_to_everyone_knows_whose_input_it_has),
        FIXTURE_TEST(a_suspended_world_discards_input),
        FIXTURE_TEST(a_match_waits_starts_ends_and_restarts),
        FIXTURE_TEST(a_cast_to_an_interface_gives_only_those_who_implement_it),
        FIXTURE_TEST(a_controller_knows_its_round_trip_while_it_is_connected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

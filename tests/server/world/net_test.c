/* What the game says about replication, judged by what clients come to hold. */
#include "tests/server/world/fixture.h"

static test_player *ann, *bob;

static void join_both(void) {
    ann = player_join(1, "Ann");
    bob = player_join(2, "Bob");
    fixture_forget();
}

#define assert_held_by(object, by_ann, by_bob)                      \
    do {                                                            \
        fixture_run(5);                                             \
        assert_int_equal(player_copy(ann, object) != NULL, by_ann); \
        assert_int_equal(player_copy(bob, object) != NULL, by_bob); \
    } while (0)

TEST(relevancy_follows_plain_writes) {
    join_both();
    Probe *probe = SPAWN(Probe, .location = {100, 0, 0});
    assert_held_by(probe, false, false);
    ACTOR(probe)->always_relevant = true;
    assert_held_by(probe, true, true);
    ACTOR(probe)->net_driver_name = tr_name_intern("DemoNetDriver");
    assert_held_by(probe, false, false);
    ACTOR(probe)->net_driver_name = tr_name_intern("GameNetDriver");
    ACTOR(probe)->always_relevant = false;
    ACTOR(probe)->net_cull_distance = 200;
    assert_held_by(probe, true, true);
    ACTOR(probe)->hidden = true;
    assert_held_by(probe, false, false);
    ACTOR(probe)->instigator = tr_ref_to(player_pawn(bob));
    assert_held_by(probe, false, false);
    ACTOR(probe)->owner = tr_ref_to(player_pawn(bob));
    assert_held_by(probe, false, true);
}

TEST(the_narrowest_rule_wins) {
    join_both();
    Probe *probe = SPAWN(Probe, .owner = player_pawn(bob));
    probe->base.always_relevant = probe->base.only_relevant_to_owner = true;
    assert_held_by(probe, false, true);
    ACTOR(probe)->only_relevant_to_owner = false;
    assert_held_by(probe, true, true);
    ACTOR(probe)->hidden = true;
    assert_held_by(probe, false, true);
    ACTOR(probe)->always_relevant = false;
    tr_actor_attach(probe, player_pawn(ann), NULL, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    assert_held_by(probe, false, true);
}

TEST(a_player_who_returns_gets_back_what_it_instigated) {
    join_both();
    Probe *shell = SPAWN(Probe, .location = {900, 0, 0}, .instigator = player_pawn(bob));
    assert_held_by(shell, false, true);
    player_drop(bob, TR_CLOSE_TIMEOUT);
    fixture_run(2);
    bob = player_join(2, "Bob");
    assert_held_by(shell, false, true);
}

TEST(a_view_target_moves_the_view) {
    join_both();
    Probe *far = SPAWN(Probe, .location = {900, 0, 0});
    TR_EDIT(tr_player_controller, player_controller(ann))->view_target =
        tr_ref_to(SPAWN(Idle, .location = {890, 0, 0}));
    assert_held_by(far, true, false);
}

TEST(a_new_owner_reaches_every_descendant) {
    join_both();
    Probe *bag = SPAWN(Probe, .owner = player_pawn(ann)), *coin = SPAWN(Probe, .owner = bag);
    coin->secret = 9;
    fixture_run(3);
    assert_int_equal(player_int(ann, coin, "secret"), 9);
    assert_int_equal(player_int(bob, coin, "secret"), 0);
    ACTOR(bag)->owner = tr_ref_to(player_pawn(bob));
    fixture_run(3);
    assert_int_equal(player_int(ann, coin, "secret"), 0);
    assert_int_equal(player_int(bob, coin, "secret"), 9);
    ACTOR(coin)->only_relevant_to_owner = true;
    assert_held_by(coin, false, true);
}

TEST(followers_are_relevant_where_their_leader_is) {
    join_both();
    ACTOR(player_pawn(bob))->location.x = 500;
    Probe *ship = SPAWN(Probe, .location = {500, 0, 0}), *rider = SPAWN(Probe, .location = {501, 0, 0});
    Probe *cargo = SPAWN(Probe, .owner = ship);
    cargo->base.net_use_owner_relevancy = true;
    tr_actor_attach(rider, ship, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    assert_held_by(rider, false, true);
    assert_held_by(cargo, false, true);
    assert_int_equal(((const tr_ref *)player_value(bob, rider, "attach_parent"))->bits, tr_id_of(ship));
    assert_at(*(const tr_vec3 *)player_value(bob, rider, "location"), 1, 0, 0);
}

TEST(a_component_replicates_with_its_actor) {
    join_both();
    Probe *probe = SPAWN(Probe, .owner = player_pawn(ann), .location = {100, 0, 0});
    Part *part = TR_ADD_COMPONENT(Part, probe, "part");
    part->wear = 3;
    assert_held_by(part, true, false);
    assert_int_equal(player_int(ann, part, "wear"), 3);
    assert_int_equal(((const tr_ref *)player_value(ann, part, "actor"))->bits, tr_id_of(probe));
    fixture_forget();
    assert_int_equal(player_call(ann, part, "Oil", NULL, (tr_reply){0}), TR_OK);
    assert_journal("part.Oil");
    tr_component_destroy(part);
    assert_held_by(probe, true, false);
    assert_said(&ann->heard, "destroyed");
}

TEST(groups_and_custom_conditions_choose_who_sees_a_property) {
    join_both();
    Probe *probe = SPAWN(Probe, .name = "a");
    probe->plan = probe->extra = 5;
    probe->base.net_groups = TR_EDIT(tr_player_controller, player_controller(bob))->viewer_groups = 2;
    assert_int_equal(tr_net_set_custom_condition(probe, "extra", false), TR_OK);
    assert_int_equal(tr_net_set_custom_condition(probe, "plan", false), TR_ERR_NOT_FOUND);
    fixture_run(3);
    assert_int_equal(player_int(ann, probe, "plan"), 0);
    assert_int_equal(player_int(bob, probe, "plan"), 5);
    assert_int_equal(player_int(bob, probe, "extra"), 0);
    tr_net_set_custom_condition(probe, "extra", true);
    fixture_run(3);
    assert_int_equal(player_int(ann, probe, "extra"), 5);
}

TEST(hooks_decide_for_each_player) {
    join_both();
    Picky *shy = SPAWN(Picky, .name = "shy"), *drowsy = SPAWN(Picky, .name = "drowsy");
    shy->shown_to = drowsy->awake_for = 2;
    tr_actor_set_net_dormancy(drowsy, TR_DORMANCY_PARTIAL);
    assert_held_by(shy, false, true);
    EDIT(drowsy)->base.value = 8;
    fixture_run(3);
    assert_int_equal(player_int(bob, drowsy, "value"), 8);
    assert_true(fixture.priorities_asked > 0);
}

static void count_up(void *self) {
    ((Probe *)self)->value++;
}

TEST(a_dormant_actor_that_asks_to_holds_its_own_ticks_writes_until_a_flush_or_a_wake) {
    join_both();
    Ticker *a = SPAWN(Ticker, .name = "a");
    ACTOR(a)->net_hold_writes = true;
    tr_actor_set_net_dormancy(a, TR_DORMANCY_INITIAL);
    fixture_run(3);
    fixture_on("a.Tick", count_up);
    fixture_run(5);
    assert_int_equal(player_int(ann, a, "value"), 7);
    tr_actor_flush_net_dormancy(a);
    fixture_run(5);
    assert_int_equal(player_int(ann, a, "value"), 13);
    assert_int_equal(a->base.base.net_dormancy, TR_DORMANCY_ALL);
    EDIT(a)->base.value = 50;
    fixture_run(5);
    assert_int_equal(player_int(ann, a, "value"), 51);
    tr_actor_set_net_dormancy(a, TR_DORMANCY_AWAKE);
    fixture_run(5);
    assert_int_equal(player_int(ann, a, "value"), 60);

    ACTOR(a)->net_dormancy = TR_DORMANCY_NEVER;
    tr_actor_set_net_dormancy(a, TR_DORMANCY_ALL);
    assert_int_equal(a->base.base.net_dormancy, TR_DORMANCY_NEVER);
}

TEST(a_forced_update_does_not_wait_for_the_rate) {
    join_both();
    Probe *probe = SPAWN(Probe, .deferred = true);
    probe->base.net_update_frequency = probe->base.min_net_update_frequency = 0.1f;
    tr_actor_finish_spawning(probe);
    fixture_run(3);
    for (int32_t value = 1; value <= 3; value++) {
        EDIT(probe)->value = value;
        tr_actor_force_net_update(probe);
        fixture_run(1);
        assert_int_equal(player_int(ann, probe, "value"), value);
    }
    EDIT(probe)->value = 4;
    fixture_run(3);
    assert_int_equal(player_int(ann, probe, "value"), 3);
}

TEST(a_torn_off_actor_lives_on_without_replicating) {
    join_both();
    Probe *probe = SPAWN(Probe, .name = "a");
    fixture_run(3);
    tr_actor_tear_off(probe);
    assert_held_by(probe, false, false);
    assert_said(&ann->heard, tr_removal_name(TR_REMOVAL_TORN_OFF));
    assert_true(tr_is_valid(probe));
    assert_int_equal(tr_actor_remote_role(probe), TR_REMOTE_NONE);
}

TEST(a_client_rpc_needs_an_owner_and_a_multicast_also_runs_here) {
    join_both();
    Probe *probe = SPAWN(Probe, .name = "a");
    fixture_forget();
    assert_int_equal(Probe_Tell_Send(probe), TR_ERR_DENIED);
    assert_said(&fixture.log, "Tell of Probe \"a\" was not sent: no connected player owns it");
    probe->base.owner = tr_ref_to(player_pawn(ann));
    assert_int_equal(Probe_Tell_Send(probe), TR_OK);
    Probe_Shout(probe);
    assert_journal("a.Shout");
    tr_actor_destroy(probe);
    fixture_run(5);
    assert_said(&ann->heard, "Tell Shout destroyed");
    assert_said(&bob->heard, "Shout destroyed");
}

static void keep_reply(void *user, tr_status status, const void *result) {
    *(int32_t *)user = status == TR_OK ? *(const int32_t *)result : -(int32_t)status;
}

TEST(a_server_rpc_knows_its_caller_and_runs_at_once_when_called_here) {
    join_both();
    Probe *probe = SPAWN(Probe, .name = "a", .owner = player_pawn(bob));
    int32_t number = 4, answer = 0;
    tr_call call = {
        .function = TR_FUNCTION(Probe_Ask), .self = probe, .args = (void *[]){&number}, .heap = fixture.world->heap};
    assert_int_equal(tr_call_send(&call, (tr_reply){keep_reply, &answer}), TR_OK);
    assert_int_equal(answer, 5);
    assert_int_equal(probe->secret, -1);

    fixture_run(3);
    number = 8;
    player_call(bob, probe, "Ask", call.args, (tr_reply){keep_reply, &answer});
    assert_int_equal(answer, 9);
    assert_int_equal(probe->secret, 2);
}

TEST(a_validator_rejects_or_kicks_with_a_reason) {
    join_both();
    Probe *probe = SPAWN(Probe, .name = "a", .owner = player_pawn(ann));
    fixture_run(3);
    fixture_forget();
    player_call(ann, probe, "Ask", (void *[]){&(int32_t){-3}}, (tr_reply){0});
    assert_contains(tr_string_text(&fixture.log), "-3 is negative");
    assert_int_equal(tr_connection_get_state(ann->connection), TR_CONNECTION_ATTACHED);
    player_call(ann, probe, "Ask", (void *[]){&(int32_t){666}}, (tr_reply){0});
    assert_int_equal(tr_connection_close_reason(ann->connection)->code, TR_CLOSE_KICKED);
    assert_string_equal(tr_connection_close_reason(ann->connection)->text, "cheat 666");
    assert_journal("");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(relevancy_follows_plain_writes),
        FIXTURE_TEST(the_narrowest_rule_wins),
        FIXTURE_TEST(a_player_who_returns_gets_back_what_it_instigated),
        FIXTURE_TEST(a_view_target_moves_the_view),
        FIXTURE_TEST(a_new_owner_reaches_every_descendant),
        FIXTURE_TEST(followers_are_relevant_where_their_leader_is),
        FIXTURE_TEST(a_component_replicates_with_its_actor),
        FIXTURE_TEST(groups_and_custom_conditions_choose_who_sees_a_property),
        FIXTURE_TEST(hooks_decide_for_each_player),
        FIXTURE_TEST(a_dormant_actor_that_asks_to_holds_its_own_ticks_writes_until_a_flush_or_a_wake),
        FIXTURE_TEST(a_forced_update_does_not_wait_for_the_rate),
        FIXTURE_TEST(a_torn_off_actor_lives_on_without_replicating),
        FIXTURE_TEST(a_client_rpc_needs_an_owner_and_a_multicast_also_runs_here),
        FIXTURE_TEST(a_server_rpc_knows_its_caller_and_runs_at_once_when_called_here),
        FIXTURE_TEST(a_validator_rejects_or_kicks_with_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The list of commands: each sees what the one before wrote, and the same list gives the same world. */
#include "tests/server/world/fixture.h"

static void queue_ask(test_player *who, const Probe *probe) {
    const tr_replica *copy = player_copy(who, probe);
    const tr_function *ask = tr_class_find_function(copy->object->cls, "Ask");
    assert_int_equal(tr_replica_set_call(who->replicas, copy, ask, (void *[]){&(int32_t){1}}, (tr_reply){0}, NULL),
                     TR_OK);
}

static void give_away(void *self) {
    ((Probe *)self)->base.owner = (tr_ref){0};
}

TEST(a_call_that_gives_its_object_away_stops_the_rest_of_its_burst) {
    test_player *ann = player_join(1, "Ann");
    Probe *sword = SPAWN(Probe, .name = "sword", .owner = player_controller(ann));
    fixture_run(5);
    fixture_forget();
    fixture_on("sword.Ask", give_away);
    for (int i = 0; i < 5; i++) queue_ask(ann, sword);
    fixture_run(3);
    assert_journal("sword.Ask");
}

TEST(each_player_is_first_about_as_often_as_any_other) {
    enum { PLAYERS = 3, ROUNDS = 300 };
    static const char *const names[PLAYERS] = {"a", "b", "c"};
    test_player *players[PLAYERS];
    const Probe *probes[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) {
        players[i] = player_join(1 + (uint64_t)i, names[i]);
        probes[i] = SPAWN(Probe, .name = names[i], .owner = player_controller(players[i]));
    }
    fixture_run(5);
    int firsts[PLAYERS] = {0}, a_before_b = 0;
    for (int round = 0; round < ROUNDS; round++) {
        fixture_forget();
        for (int i = 0; i < PLAYERS; i++) queue_ask(players[i], probes[i]);
        fixture_run(1);
        const char *journal = tr_string_text(&fixture.journal);
        assert_int_equal(strlen(journal), strlen("a.Ask b.Ask c.Ask"));
        firsts[journal[0] - 'a']++;
        a_before_b += strstr(journal, "a.") < strstr(journal, "b.");
    }
    for (int i = 0; i < PLAYERS; i++) assert_in_range(firsts[i], 70, 130);
    assert_in_range(a_before_b, 120, 180);
}

static tr_status write_owner(tr_world *world, void *probe) {
    TR_EDIT(Probe, probe)->base.owner = tr_ref_to(tr_world_game_mode(world));
    return TR_ERR_STATE;
}

TEST(a_hosts_write_has_taken_effect_when_its_command_returns) {
    Probe *probe = SPAWN(Probe);
    assert_int_equal(tr_world_run(fixture.world, write_owner, probe), TR_ERR_STATE);
    assert_ptr_equal(tr_actor_next_owned(fixture.world->mode, NULL), probe);
}

static tr_world *open_other(tr_id last_id) {
    tr_world_options options = {.name = "cave", .level = fixture.world->level.first, .last_id = last_id};
    return tr_world_create(fixture.game, &options);
}

static tr_id spawn_id(tr_world *world) {
    return tr_id_of(TR_SPAWN(Idle, world));
}

TEST(a_worlds_ids_do_not_depend_on_other_worlds) {
    tr_world *alone = open_other(tr_id_range_start(1, 7));
    tr_id first = spawn_id(alone), second = spawn_id(alone);
    tr_world_destroy(alone);

    fixture.other_world = open_other(tr_id_range_start(1, 7));
    assert_int_equal(spawn_id(fixture.other_world), first);
    assert_int_not_equal(tr_id_range_of(spawn_id(fixture.world)), 7);
    assert_int_equal(spawn_id(fixture.other_world), second);
}

TEST(a_world_that_uses_up_its_range_of_ids_goes_on_in_the_next_epoch) {
    fixture.other_world = open_other(tr_id_range_start(1, 8) - 4); /* the game mode and the game state take two */
    assert_int_equal(spawn_id(fixture.other_world), tr_id_range_start(1, 8) - 1);
    assert_int_equal(spawn_id(fixture.other_world), tr_id_range_start(2, 7) + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_call_that_gives_its_object_away_stops_the_rest_of_its_burst),
        FIXTURE_TEST(each_player_is_first_about_as_often_as_any_other),
        FIXTURE_TEST(a_hosts_write_has_taken_effect_when_its_command_returns),
        FIXTURE_TEST(a_worlds_ids_do_not_depend_on_other_worlds),
        FIXTURE_TEST(a_world_that_uses_up_its_range_of_ids_goes_on_in_the_next_epoch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Players who move between worlds, and what a logout leaves behind. */
#include "tests/server/world/fixture.h"

static tr_world *open_cave(void) {
    tr_world_options options = {
        .name = "cave", .level = fixture.world->level.first, .tick = fixture.tick, .last_id = tr_id_range_start(1, 1)};
    fixture.other_world = tr_world_create(fixture.game, &options);
    fixture_forget();
    return fixture.other_world;
}

static tr_status send_to(tr_world *to, const char *options) {
    return tr_world_transfer_player(fixture.world, to, &(tr_transfer){1, "cave", options, false}, NULL);
}

static void finish_arriving(test_player *who) {
    who->world = fixture.other_world;
    fixture_run(5);
    assert_int_equal(tr_connection_get_state(who->connection), TR_CONNECTION_FREE);
    assert_true(tr_world_join(who->world, who->connection, NULL, NULL));
    fixture_run(5);
}

static void assert_pawns(uint32_t in_main, uint32_t in_cave) {
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Puppet)), in_main);
    assert_int_equal(tr_world_count(fixture.other_world, TR_CLASS(Puppet)), in_cave);
}

TEST(a_game_asks_for_a_move_once_and_its_last_wish_stands) {
    test_player *ann = player_join(1, "Ann");
    tr_player_controller_send_to_world(player_controller(ann), "mine", NULL);
    tr_player_controller_send_to_world(player_controller(ann), "cave", "gold=3");
    tr_transfer wanted;
    assert_true(tr_world_take_transfer(fixture.world, &wanted));
    assert_string_equal(wanted.world, "cave");
    assert_string_equal(wanted.options, "gold=3");
    assert_false(tr_world_take_transfer(fixture.world, &wanted));
}

TEST(a_move_is_whole_at_once_and_the_connection_follows) {
    test_player *ann = player_join(1, "Ann");
    tr_id old_pawn = tr_id_of(player_pawn(ann));
    assert_int_equal(send_to(open_cave(), NULL), TR_OK);
    assert_pawns(0, 1);
    assert_contains(tr_string_text(&fixture.journal), "Rules.PreLogin Rules.Login Rules.Logout");
    fixture_forget();

    finish_arriving(ann);
    assert_journal("");
    assert_null(tr_replica_set_find(ann->replicas, old_pawn));
    assert_ptr_equal(tr_world_of(player_pawn(ann)), fixture.other_world);
}

TEST(a_client_rpc_for_a_player_on_the_way_arrives) {
    test_player *ann = player_join(1, "Ann");
    tr_world *cave = open_cave();
    send_to(cave, NULL);
    TR_EACH(tr_player_controller, controller, cave) Probe_Tell(TR_SPAWN(Probe, cave, .owner = controller));
    finish_arriving(ann);
    assert_contains(tr_string_text(&ann->heard), "Tell");
}

TEST(a_player_who_is_refused_stays_and_the_game_hears_why) {
    test_player *ann = player_join(1, "Ann");
    tr_world *cave = open_cave();
    assert_int_equal(send_to(cave, "unwelcome"), TR_ERR_DENIED);
    assert_journal("Rules.PreLogin Rules.MoveRefused(cave: not with those options)");
    assert_int_equal(send_to(NULL, NULL), TR_ERR_NOT_FOUND);
    assert_journal("Rules.MoveRefused(cave: there is no world cave)");
    assert_pawns(1, 0);
    assert_int_equal(tr_connection_get_state(ann->connection), TR_CONNECTION_ATTACHED);
}

TEST(a_connection_that_is_lost_in_mid_move_leaves_the_player_waiting_there) {
    test_player *ann = player_join(1, "Ann");
    send_to(open_cave(), NULL);
    fixture_forget();
    ann->world = fixture.other_world;
    player_drop(ann, TR_CLOSE_TIMEOUT);
    assert_journal("Rules.PlayerAway");
    assert_pawns(0, 1);
}

TEST(a_player_who_is_away_can_be_moved) {
    player_drop(player_join(1, "Ann"), TR_CLOSE_TIMEOUT);
    assert_int_equal(send_to(open_cave(), NULL), TR_OK);
    assert_pawns(0, 1);
    assert_int_equal(tr_world_get_stats(fixture.other_world).players_away, 1);
}

static tr_logout_reason heard_reason;

static void note_reason(void *mode) {
    TR_EACH(tr_player_controller, controller, tr_world_of(mode)) heard_reason = controller->logout_reason;
}

TEST(logout_is_told_its_reason) {
    fixture_on("Rules.Logout", note_reason);
    player_drop(player_join(1, "Ann"), TR_CLOSE_LEFT);
    assert_int_equal(heard_reason, TR_LOGOUT_LEFT);
    player_drop(player_join(1, "Ann"), TR_CLOSE_KICKED);
    assert_int_equal(heard_reason, TR_LOGOUT_KICKED);
    player_drop(player_join(1, "Ann"), TR_CLOSE_TIMEOUT);
    fixture_run(2 * FIXTURE_HZ);
    assert_int_equal(heard_reason, TR_LOGOUT_TIMED_OUT);
    player_drop(player_join(1, "Ann"), TR_CLOSE_SHUTDOWN);
    send_to(open_cave(), NULL);
    assert_int_equal(heard_reason, TR_LOGOUT_MOVED);
}

static void log_out_while_riding(const tr_pawn *horse) {
    test_player *ann = player_join(1, "Ann");
    tr_controller_possess(player_controller(ann), horse);
    player_drop(ann, TR_CLOSE_LEFT);
    assert_true(tr_is_valid(horse));
    assert_int_equal(horse->controller.bits, 0);
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Puppet)), 0);
}

TEST(logging_out_on_a_mount_leaves_the_mount_and_no_hero) {
    fixture_load("{\"actors\": [{\"class\": \"tr_pawn\", \"name\": \"horse\"}]}");
    log_out_while_riding(TR_AS(tr_pawn, tr_world_find_named(fixture.world, "horse")));
    log_out_while_riding(SPAWN(tr_pawn));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_game_asks_for_a_move_once_and_its_last_wish_stands),
        FIXTURE_TEST(a_move_is_whole_at_once_and_the_connection_follows),
        FIXTURE_TEST(a_client_rpc_for_a_player_on_the_way_arrives),
        FIXTURE_TEST(a_player_who_is_refused_stays_and_the_game_hears_why),
        FIXTURE_TEST(a_connection_that_is_lost_in_mid_move_leaves_the_player_waiting_there),
        FIXTURE_TEST(a_player_who_is_away_can_be_moved),
        FIXTURE_TEST(logout_is_told_its_reason),
        FIXTURE_TEST(logging_out_on_a_mount_leaves_the_mount_and_no_hero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

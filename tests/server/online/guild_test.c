/* Jobs, messages and instances on a test's clock, through the public headers alone. */
#include <stdio.h>
#include <troupe/testing.h>

#include "guild.generated.h"
#include "tests/support/unit.h"

static tr_test *test;

#define START(...)                                                                                         \
    (test = TR_TEST_START(.folder = "tests/server/online/guild", .worlds = TR_TEST_LIST("main", "cellar"), \
                          .settings = TR_TEST_LIST("backend=https://shop.example"), .is_quiet = true, __VA_ARGS__))

static int start(void **state) {
    (void)state;
    START(.seed = 1);
    return 0;
}

static int stop(void **state) {
    (void)state;
    tr_test_stop(test);
    return 0;
}

static Guild *guild(const char *world) {
    return TR_EDIT(Guild, tr_world_game_mode(tr_test_world(test, world)));
}

static Member *member(const tr_test_player *player) {
    return TR_EDIT(Member, tr_test_controller(player));
}

static const char *last_note(const char *world) {
    uint32_t count = Guild_journal_count(guild(world));
    return count ? tr_string_text(Guild_journal_at(guild(world), count - 1)) : "";
}

static const char *fetch(uint32_t count) {
    return Guild_Fetch(guild("main"), &(Errand){.url = tr_string_borrow("http://shop.example"), .count = count});
}

TEST(a_coupon_is_paid_when_the_backend_answers) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    assert_int_equal(TR_TEST_CALL(ada, Member_Redeem(member(ada), "SPRING")), TR_ERR_FULL);

    const tr_test_request *request = tr_test_request_at(test, 0);
    assert_string_equal(request->url, "https://shop.example/coupons/redeem");
    assert_string_equal(request->body, "{\"code\":\"SPRING\"}");
    tr_test_respond(test, request, 200, "{\"gold\": 25}", NULL);
    tr_test_step(test, 1);

    int32_t paid = 0;
    assert_int_equal(TR_TEST_REPLY(ada, &paid), TR_OK);
    assert_int_equal(paid, 25);
    assert_int_equal(member(ada)->gold, 125);
}

TEST(a_request_times_out_at_its_deadline_and_not_before) {
    fetch(1);
    tr_test_step(test, 1);
    tr_test_step(test, 10 * 30 - 1);
    assert_non_null(tr_test_request_at(test, 0));
    tr_test_step(test, 1);
    assert_null(tr_test_request_at(test, 0));
    assert_string_equal(last_note("main"), "TimedOut 0 0 ");
}

TEST(keys_of_an_answer_match_loosely_and_nulls_are_passed_over) {
    fetch(2);
    tr_test_step(test, 1);
    tr_test_respond(test, tr_test_request_at(test, 0), 201, "{\"Gold\": 3, \"more\": {}}", NULL);
    assert_string_equal(last_note("main"), "None 201 3 ");
    tr_test_respond(test, tr_test_request_at(test, 0), 200, "{\"gold\": null}", NULL);
    assert_string_equal(last_note("main"), "None 200 0 ");
}

TEST(a_full_queue_of_requests_refuses_more_but_holds_up_no_message) {
    assert_string_equal(fetch(4096), "ok");
    tr_test_step(test, 1);
    assert_string_equal(fetch(1), "full");
    assert_contains(tr_test_take_log(test), "tr_http_send: 4096 are under way");
    assert_int_equal(tr_topic_publish(guild("main"), "chat", TR_VALUE(Line, &(Line){0})), TR_OK);
    tr_test_fail_request(test, tr_test_request_at(test, 0), TR_FAILURE_NETWORK);
    assert_string_equal(fetch(1), "ok");
}

TEST(a_deferred_reply_ends_at_the_rpcs_timeout_and_a_late_answer_does_no_harm) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    assert_int_equal(TR_TEST_CALL(ada, Member_Wonder(member(ada))), TR_ERR_FULL);
    tr_deferred_reply reply = {.client_id = 1, .number = 1};
    assert_int_equal(TR_RPC_ANSWER(guild("main"), reply, &(int64_t){0}), TR_ERR_TYPE);
    tr_test_step(test, 26);
    assert_int_equal(tr_test_reply(ada, NULL, 0), TR_ERR_FULL);
    tr_test_step(test, 5);
    assert_int_equal(tr_test_reply(ada, NULL, 0), TR_ERR_TIMEOUT);
    assert_int_equal(TR_RPC_ANSWER(guild("main"), reply, &(int32_t){0}), TR_ERR_NOT_FOUND);
}

TEST(a_move_closes_a_deferred_reply_that_no_job_stands_behind) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    TR_TEST_CALL(ada, Member_Wonder(member(ada)));
    tr_player_controller_send_to_world(member(ada), "cellar", NULL);
    tr_test_step(test, 5);
    assert_int_equal(tr_test_reply(ada, NULL, 0), TR_ERR_CLOSED);
}

static tr_test_player *join_and_redeem(void) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    TR_TEST_CALL(ada, Member_Redeem(member(ada), "SPRING"));
    return ada;
}

static const Member *ada_in(const char *world) {
    return TR_AS(Member, tr_world_find_player(tr_test_world(test, world), 1));
}

static void pay_coupon(void) {
    assert_int_equal(tr_test_respond(test, tr_test_request_at(test, 0), 200, "{\"gold\": 25}", NULL), TR_OK);
}

TEST(a_logout_waits_for_the_players_request_and_the_next_login_for_that) {
    tr_test_leave(join_and_redeem());
    tr_test_player *again = tr_test_join(test, 1, "Ada", NULL, NULL);
    tr_test_step_s(test, 5);
    assert_null(member(again));
    pay_coupon();
    assert_int_equal(ada_in("main")->gold, 125);
    tr_test_step(test, 5);
    assert_string_equal(tr_test_request_at(test, 0)->method, "DELETE");
    assert_int_equal(member(again)->gold, 100);
}

TEST(a_move_waits_for_the_players_request) {
    tr_player_controller_send_to_world(member(join_and_redeem()), "cellar", NULL);
    tr_test_step_s(test, 5);
    pay_coupon();
    assert_int_equal(ada_in("main")->gold, 125);
    tr_test_step(test, 1);
    assert_non_null(ada_in("cellar"));
}

TEST(a_party_waits_for_a_members_request) {
    join_and_redeem();
    tr_test_join(test, 2, "Bob", NULL, NULL);
    tr_party_send_to_world(guild("main"), (uint64_t[]){2, 1}, 2, "cellar", NULL, NULL);
    tr_test_step_s(test, 5);
    assert_int_equal(tr_world_player_count(tr_test_world(test, "cellar")), 0);
    pay_coupon();
    tr_test_step(test, 1);
    assert_int_equal(tr_world_player_count(tr_test_world(test, "cellar")), 2);
}

TEST(requests_hold_a_player_for_fifteen_seconds_at_most) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL);
    Courier_Ask(TR_SPAWN(Courier, tr_test_world(test, "main"), .owner = member(ada)));
    tr_test_leave(ada);
    tr_test_step_s(test, 14.5);
    assert_non_null(ada_in("main"));
    tr_test_step_s(test, 1);
    assert_null(ada_in("main"));
}

TEST(an_actor_that_ends_hears_of_each_job_once_and_its_requests_still_go_out) {
    static const char *const NOTES[] = {"asked: ok", "Ended", "asked: state", "asked: ok", "Ended", "asked: state"};
    Courier *courier = TR_SPAWN(Courier, tr_test_world(test, "main"), .name = "courier");
    Courier_Ask(courier);
    tr_actor_destroy(courier);
    tr_test_step(test, 1);
    pay_coupon();
    pay_coupon();
    assert_int_equal(Guild_journal_count(guild("main")), 6);
    for (uint32_t i = 0; i < 6; i++) assert_string_equal(tr_string_text(Guild_journal_at(guild("main"), i)), NOTES[i]);
}

TEST(a_party_stays_if_whoever_asked_for_its_world_has_ended) {
    join_and_redeem();
    tr_test_player *bob = tr_test_join(test, 2, "Bob", NULL, NULL);
    TR_TEST_CALL(bob, Member_Delve(member(bob), 1, 7));
    tr_actor_destroy(member(bob));
    pay_coupon();
    tr_test_step(test, 5);
    assert_non_null(ada_in("main"));
    assert_null(tr_test_world_at(test, 2));
}

TEST(a_test_runs_a_held_job_or_answers_in_its_place) {
    tr_test_stop(test);
    START(.holds_jobs = true);
    Guild_Dig(guild("main"), &(Plan){.rooms = 3}, 10);
    Guild_Dig(guild("main"), &(Plan){.is_deaf = true}, 10);
    tr_test_step(test, 5);
    assert_string_equal(last_note("main"), "");
    assert_int_equal(tr_test_run_job(test), TR_OK);
    assert_string_equal(last_note("main"), "None 3 ");
    assert_int_equal(tr_test_answer_job(test, TR_VALUE(Gift, &(Gift){0})), TR_ERR_TYPE);
    assert_int_equal(tr_test_answer_job(test, TR_VALUE(Maze, &(Maze){0})), TR_OK);
    assert_string_equal(last_note("main"), "None 0 ");
    assert_int_equal(tr_test_run_job(test), TR_ERR_NOT_FOUND);
}

#define assert_refused(call, status, text)             \
    do {                                               \
        assert_int_equal(call, status);                \
        assert_contains(tr_test_take_log(test), text); \
    } while (0)

TEST(a_callback_or_value_that_does_not_fit_is_refused_with_the_cause) {
    const Guild *self = guild("main");
    const char *url = "http://shop.example";
    tr_value gift = TR_VALUE(Gift, &(Gift){0}), plan = TR_VALUE(Plan, &(Plan){0});
    assert_refused(tr_http_send(self, TR_HTTP(.url = url, .then = TR_FUNCTION(Guild_Dug)), NULL), TR_ERR_TYPE,
                   "takes a tr_http_response");
    assert_refused(tr_http_send(self, TR_HTTP(.url = url, .then = TR_FUNCTION(Guild_Fetched), .context = gift), NULL),
                   TR_ERR_TYPE, "last the context, a Gift");
    assert_refused(tr_http_send(self, TR_HTTP(.url = url, .timeout_s = NAN), NULL), TR_ERR_RANGE, "timeout_s");
    assert_refused(tr_http_send(self, &(tr_http_request){.url = url}, NULL), TR_ERR_INVALID, "struct_size");
    assert_refused(tr_job_start(self, TR_JOB(.run = TR_FUNCTION(Guild_Note), .input = plan), NULL), TR_ERR_TYPE,
                   "without self");
    assert_refused(tr_job_start(self, TR_JOB(.run = TR_FUNCTION(Maze_Dig), .input = gift), NULL), TR_ERR_TYPE,
                   "the input is a Gift, and Dig takes a Plan");
    assert_refused(
        tr_job_start(self, TR_JOB(.run = TR_FUNCTION(Maze_Dig), .input = plan, .then = TR_FUNCTION(Guild_Found)), NULL),
        TR_ERR_TYPE, "the answer is a Maze");
    assert_refused(tr_topic_subscribe(self, "chat", TR_FUNCTION(Member_Hear)), TR_ERR_TYPE, "a function of Guild");
    assert_refused(tr_topic_publish(self, "", gift), TR_ERR_INVALID, "a topic is 1 to 255 bytes");
    assert_refused(tr_topic_publish(self, "chat", TR_VALUE(tr_hit, &(tr_hit){0})), TR_ERR_TYPE, "references");
    assert_refused(tr_player_send(self, TR_PLAYER_MESSAGE(.function = TR_FUNCTION(Member_Hear), .message = gift)),
                   TR_ERR_TYPE, "take one Gift");
    assert_refused(tr_world_close(tr_world_of(self)), TR_ERR_STATE, "main is no instance");

    static char large[(1 << 20) + 1];
    memset(large, 'a', sizeof large - 1);
    assert_refused(tr_http_send(self, TR_HTTP(.url = url, .text = large), NULL), TR_ERR_LIMIT, "may have 1048576");
    assert_refused(tr_topic_publish(self, "chat", TR_VALUE(Line, &(Line){tr_string_borrow(large)})), TR_ERR_LIMIT,
                   "may have 65536");
}

TEST(a_subscriber_gets_only_its_type_and_only_until_it_unsubscribes) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", "cellar", NULL);
    tr_topic_subscribe(member(ada), "chat", TR_FUNCTION(Member_Hear));
    tr_topic_publish(guild("main"), "chat", TR_VALUE(Gift, &(Gift){1}));
    TR_TEST_CALL(ada, Member_Say(member(ada), "hi"));
    assert_string_equal(tr_test_take_calls(ada), "Hear {\"line\":{\"text\":\"hi\"}}\n");

    assert_int_equal(tr_topic_unsubscribe(member(ada), "chat", TR_FUNCTION(Member_Hear)), TR_OK);
    TR_TEST_CALL(ada, Member_Say(member(ada), "again"));
    assert_string_equal(tr_test_take_calls(ada), "");
    assert_int_equal(Guild_journal_count(guild("main")), 2);
}

TEST(subscriptions_that_have_ended_leave_room_for_others) {
    for (uint32_t i = 0; i < 70000; i++) {
        char topic[16];
        snprintf(topic, sizeof topic, "%u", i);
        assert_int_equal(tr_topic_subscribe(guild("main"), topic, TR_FUNCTION(Guild_Note)), TR_OK);
        tr_topic_unsubscribe(guild("main"), topic, TR_FUNCTION(Guild_Note));
    }
}

TEST(a_gift_reaches_a_player_who_is_away_and_comes_back_if_there_is_none) {
    tr_test_lose_connection(tr_test_join(test, 1, "Ada", "cellar", NULL));
    Guild_Award(guild("main"), 1, 5);
    Guild_Award(guild("main"), 2, 70);
    tr_test_step(test, 1);
    assert_int_equal(guild("main")->treasury, 995);
    assert_int_equal(TR_AS(Member, tr_world_find_player(tr_test_world(test, "cellar"), 1))->gold, 105);
    assert_null(tr_world_find_player(tr_test_world(test, "main"), 1));
}

TEST(an_instance_waits_for_a_player_who_is_away_and_then_for_its_empty_time) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", "cellar", NULL);
    tr_world_open(guild("cellar"),
                  TR_OPEN(.name = "crypt", .party = &(uint64_t){1}, .party_count = 1, .empty_timeout_s = 5));
    tr_test_step(test, 5);
    assert_string_equal(tr_world_home(tr_world_of(tr_test_pawn(ada))), "cellar");
    tr_test_lose_connection(ada);
    tr_test_step_s(test, 30 + 4.9);
    assert_non_null(tr_test_world(test, "crypt"));
    tr_test_step_s(test, 0.2);
    assert_null(tr_test_world(test, "crypt"));
}

TEST(an_instance_that_nobody_comes_to_closes_after_a_minute) {
    tr_world_open(guild("main"), TR_OPEN(.name = "crypt", .level = "crypt"));
    tr_test_step_s(test, 60);
    assert_string_equal(tr_world_level_name(tr_test_world(test, "crypt")), "crypt");
    tr_test_step(test, 2);
    assert_null(tr_test_world(test, "crypt"));
}

TEST(a_party_moves_together_and_can_be_sent_back) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL), *bob = tr_test_join(test, 2, "Bob", "cellar", NULL);
    assert_int_equal(TR_TEST_CALL(ada, Member_Delve(member(ada), 2, 7)), TR_OK);
    tr_string name = {0};
    TR_TEST_REPLY(ada, &name);
    assert_ptr_equal(tr_world_of(member(bob)), tr_test_world(test, name.data));
    assert_int_equal(guild(name.data)->first_difficulty, 7);

    tr_party_send_to_world(member(ada), (uint64_t[]){1, 2}, 2, "attic", NULL, TR_FUNCTION(Guild_Opened));
    assert_contains(tr_test_take_log(test), "must be a function of Member");
    tr_party_send_to_world(guild("main"), (uint64_t[]){1, 2}, 2, "attic", NULL, TR_FUNCTION(Guild_Opened));
    tr_test_step(test, 1);
    assert_string_equal(last_note("main"), "NotFound there is no world attic");
    tr_party_send_to_world(member(ada), (uint64_t[]){1, 2}, 2, "cellar", NULL, NULL);
    tr_test_step(test, 8);
    assert_true(tr_test_sees(ada, tr_test_pawn(bob)));
    assert_int_equal(tr_world_player_count(tr_test_world(test, "cellar")), 2);
    assert_null(tr_test_world(test, name.data));
    tr_string_free(&name);
}

TEST(a_client_cannot_call_on_what_it_does_not_own_and_its_input_moves_its_pawn) {
    tr_test_player *ada = tr_test_join(test, 1, "Ada", NULL, NULL), *bob = tr_test_join(test, 2, "Bob", NULL, NULL);
    assert_int_equal(TR_TEST_CALL(ada, Member_Redeem(member(bob), "SPRING")), TR_ERR_NOT_FOUND);
    tr_test_hold_input(ada, (tr_input){.move_x = TR_INPUT_FULL});
    tr_test_step_s(test, 1);
    assert_true(tr_actor_world_location(tr_test_pawn(ada)).x > 1);
    guild("main")->seats = 2;
    assert_string_equal(tr_test_close_reason(tr_test_join(test, 3, "Cy", NULL, NULL)), "There is no room");
}

TEST(a_table_is_looked_up_listed_and_picked_from_by_weight) {
    tr_test_stop(test);
    START(.graphs = "tests/server/online/guild/tables");
    tr_world *world = tr_test_world(test, "main");
    const tr_table *prizes = TR_TABLE(Prize, world, "Prizes");
    assert_int_equal(((const Prize *)tr_table_find(prizes, "gem"))->gold, 3);
    assert_string_equal(tr_table_row_name_at(prizes, 1), "coin");
    uint32_t picks[3] = {0};
    for (uint32_t i = 0; i < 4000; i++) picks[tr_table_pick(prizes, world, "gold")]++;
    assert_int_equal(picks[0], 0);
    assert_in_range(picks[1], 900, 1100);
}

TEST(a_pawn_finds_its_path_with_no_daemon_to_bake_for_it) {
    tr_world *world = tr_test_world(test, "main");
    const tr_character *walker = TR_SPAWN(tr_character, world, .location = {0, 0, 1});
    const tr_ai_controller *brain = TR_SPAWN(tr_ai_controller, world, .name = "brain");
    const tr_actor *wall = TR_SPAWN(tr_actor, world, .location = {3, 0, 1});
    TR_ADD_COMPONENT(tr_box_component, wall, NULL);
    tr_controller_possess(brain, walker);
    tr_ai_controller_move_to(brain, (tr_vec3){6, 0, 0}, 0.5f);
    tr_test_step_s(test, 5);
    assert_true(tr_actor_world_location(walker).x > 5);
}

TEST(a_wrong_setting_is_an_error_with_its_cause) {
    tr_error error;
    tr_test_options options = {sizeof options, .module = troupe_module(), .settings = TR_TEST_LIST("seat=1")};
    assert_null(tr_test_start(&options, &error));
    assert_contains(error.message, "seats");
}

#define GUILD_TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        GUILD_TEST(a_coupon_is_paid_when_the_backend_answers),
        GUILD_TEST(a_request_times_out_at_its_deadline_and_not_before),
        GUILD_TEST(keys_of_an_answer_match_loosely_and_nulls_are_passed_over),
        GUILD_TEST(a_full_queue_of_requests_refuses_more_but_holds_up_no_message),
        GUILD_TEST(a_deferred_reply_ends_at_the_rpcs_timeout_and_a_late_answer_does_no_harm),
        GUILD_TEST(a_move_closes_a_deferred_reply_that_no_job_stands_behind),
        GUILD_TEST(a_logout_waits_for_the_players_request_and_the_next_login_for_that),
        GUILD_TEST(a_move_waits_for_the_players_request),
        GUILD_TEST(a_party_waits_for_a_members_request),
        GUILD_TEST(requests_hold_a_player_for_fifteen_seconds_at_most),
        GUILD_TEST(an_actor_that_ends_hears_of_each_job_once_and_its_requests_still_go_out),
        GUILD_TEST(a_party_stays_if_whoever_asked_for_its_world_has_ended),
        GUILD_TEST(a_test_runs_a_held_job_or_answers_in_its_place),
        GUILD_TEST(a_callback_or_value_that_does_not_fit_is_refused_with_the_cause),
        GUILD_TEST(a_subscriber_gets_only_its_type_and_only_until_it_unsubscribes),
        GUILD_TEST(subscriptions_that_have_ended_leave_room_for_others),
        GUILD_TEST(a_gift_reaches_a_player_who_is_away_and_comes_back_if_there_is_none),
        GUILD_TEST(an_instance_waits_for_a_player_who_is_away_and_then_for_its_empty_time),
        GUILD_TEST(an_instance_that_nobody_comes_to_closes_after_a_minute),
        GUILD_TEST(a_party_moves_together_and_can_be_sent_back),
        GUILD_TEST(a_client_cannot_call_on_what_it_does_not_own_and_its_input_moves_its_pawn),
        GUILD_TEST(a_table_is_looked_up_listed_and_picked_from_by_weight),
        GUILD_TEST(a_pawn_finds_its_path_with_no_daemon_to_bake_for_it),
        GUILD_TEST(a_wrong_setting_is_an_error_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* RPCs: one order per object, who may call what, and replies. */
#include "replication/call.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 damage Replicated\n"
                            "    rpc Boom void NetMulticast Reliable\n"
                            "        param int32 n\n"
                            "    rpc Spark void NetMulticast Unreliable\n"
                            "        param int32 n\n"
                            "    rpc Point void NetMulticast Reliable\n"
                            "        param ref<Thing> at\n"
                            "    rpc Tell void Client Reliable\n"
                            "        param int32 n\n"
                            "    rpc Quiz int32 Client Reliable Timeout=2\n"
                            "        param int32 n\n"
                            "    rpc Use void Server Reliable WithValidation\n"
                            "        param int32 n Range=(0,1000)\n"
                            "    rpc Aim void Server Unreliable\n"
                            "        param int32 n\n"
                            "    rpc Shout void Server Reliable RateLimit=5\n"
                            "        param int32 n\n"
                            "    rpc Ask int32 Server Reliable WithValidation Timeout=2\n"
                            "        param int32 n\n";

/* By name, as on the wire. */
enum { RPC_BOOM = 2, RPC_USE = 8 };

static peer *owner, *other;
static thing *it;

static void open_fixture(void) {
    fixture_open((sim_options){.types = TYPES});
    it = spawn("it");
    owner = join();
    other = join();
    give(it, owner);
    converge();
    heard(owner), heard(other);
}

typedef struct outcome {
    int calls;
    tr_status status;
    int32_t result;
} outcome;

static void keep_outcome(void *user, tr_status status, const void *result) {
    outcome *kept = user;
    *kept = (outcome){kept->calls + 1, status, result ? *(const int32_t *)result : -1};
}

static tr_reply reply_to(outcome *kept) {
    *kept = (outcome){0};
    return (tr_reply){keep_outcome, kept};
}

static void assert_outcome(outcome kept, tr_status status, int32_t result) {
    assert_int_equal(kept.calls, 1);
    assert_int_equal(kept.status, status);
    assert_int_equal(kept.result, result);
}

/* What a client could send if it skipped its library's checks. */
static void forge_call(peer *client, uint32_t rpc, int32_t number) {
    tr_string message = {0};
    tr_call_head_write(&(tr_call_head){.kind = TR_MESSAGE_CALL, .id = it->id, .rpc = rpc}, &message);
    tr_pack_array(&message, 1);
    tr_pack_int(&message, number);
    assert_int_equal(tr_message_send(tr_replica_set_link(client->replicas), true, &message), TR_OK);
    tr_string_free(&message);
}

TEST(each_kind_of_call_reaches_its_audience) {
    open_fixture();
    assert_int_equal(call(it, "Tell", 1), TR_OK);
    assert_int_equal(call(it, "Boom", 2), TR_OK);
    converge();
    assert_int_equal(call(it, "Spark", 3), TR_OK);
    assert_int_equal(client_call(owner, it, "Use", 4, NO_REPLY), TR_OK);
    converge();
    assert_int_equal(client_call(owner, it, "Aim", 5, NO_REPLY), TR_OK);
    converge();
    assert_heard(owner, "it.Tell(1) it.Boom(2) it.Spark(3)");
    assert_heard(other, "it.Boom(2) it.Spark(3)");
    assert_string_equal(server_heard(), "it.Use(4) it.Aim(5)");
    assert_heard(join(), "+it");
}

TEST(a_multicast_skips_those_to_whom_the_object_is_not_relevant) {
    open_fixture();
    it->policy.scope = TR_SCOPE_OWNER;
    thing_touch(it, false);
    call(it, "Boom", 1);
    converge();
    assert_heard(owner, "it.Boom(1)");
    assert_heard(other, "-it:irrelevant");
}

TEST(a_lost_unreliable_call_stays_lost) {
    open_fixture();
    other->down.drop_next = 1;
    call(it, "Spark", 1);
    converge();
    assert_heard(other, "");
    assert_heard(owner, "it.Spark(1)");
}

TEST(three_reliable_calls_and_a_destroy_survive_the_loss_of_the_first_packet) {
    open_fixture();
    for (int32_t n = 1; n <= 3; n++) call(it, "Boom", n);
    thing_destroy(it);
    other->down.drop_next = 1;
    converge();
    assert_heard(other, "it.Boom(1) it.Boom(2) it.Boom(3) -it:destroyed");
}

TEST(an_object_that_lives_for_one_tick_shows_its_state_then_its_call) {
    for (uint32_t lost = 0; lost < 3; lost++) {
        open_fixture();
        thing *shell = spawn("shell");
        set(shell, "damage", "25");
        call(shell, "Boom", 1);
        thing_destroy(shell);
        other->down.drop_next = lost;
        converge();
        assert_heard(other, "+shell{damage=25} shell.Boom(1) -shell:destroyed");
    }
}

static bool is_other(void *user, const tr_object *object, tr_connection *connection) {
    (void)user, (void)object;
    return tr_connection_user(connection) == other;
}

TEST(an_object_that_lives_for_one_tick_still_obeys_its_relevancy_hook) {
    fixture_open((sim_options){.types = TYPES, .host.is_relevant = is_other});
    peer *refused = join();
    other = join();
    thing *shell = spawn("shell");
    shell->policy.flags = TR_POLICY_RELEVANCY_HOOK;
    set(shell, "damage", "25");
    call(shell, "Boom", 1);
    thing_destroy(shell);
    converge();
    assert_heard(other, "+shell{damage=25} shell.Boom(1) -shell:destroyed");
    assert_heard(refused, "");
}

TEST(a_call_that_names_an_absent_object_blocks_nothing) {
    open_fixture();
    thing *ghost = spawn("ghost");
    ghost->policy.scope = TR_SCOPE_OWNER;
    give(ghost, owner);
    converge();
    call_with(it, "Point", (void *[]){&(tr_ref){ghost->id}}, NO_REPLY);
    call(it, "Boom", 2);
    step();
    assert_heard(other, "it.Point(null) it.Boom(2)");
    assert_heard(owner, "+ghost it.Point(ghost) it.Boom(2)");
}

TEST(a_reliable_call_flushes_a_slow_dormant_object_and_follows_its_state) {
    open_fixture();
    it->policy.frequency_hz = it->policy.min_frequency_hz = 0.1f;
    it->policy.dormancy = TR_DORMANT_FOR_ALL;
    thing_touch(it, false);
    converge();
    set_number(it, "damage", 9, true);
    call(it, "Boom", 1);
    step();
    assert_heard(other, "it{damage=9} it.Boom(1)");
}

TEST(a_call_is_delivered_though_its_object_then_leaves_view) {
    open_fixture();
    call(it, "Boom", 1);
    other->down.drop_next = 2;
    step();
    it->policy.scope = TR_SCOPE_OWNER;
    thing_touch(it, false);
    converge();
    assert_heard(other, "it.Boom(1) -it:irrelevant");
}

TEST(a_delayed_call_never_reaches_the_object_that_took_the_slot) {
    open_fixture();
    owner->up.holding = true;
    client_call(owner, it, "Use", 1, NO_REPLY);
    step();
    give(thing_replace(it), owner);
    run(3);
    route_release(&owner->up, fixture->now_ns, false);
    converge();
    assert_string_equal(server_heard(), "");
    assert_int_equal(dropped_calls(TR_DROP_UNKNOWN_OBJECT), 1);
    assert_non_null(owner->connection);
}

TEST(only_the_owner_calls_and_only_server_rpcs) {
    open_fixture();
    assert_int_equal(client_call(other, it, "Use", 1, NO_REPLY), TR_ERR_DENIED);
    assert_int_equal(client_call(owner, it, "Boom", 1, NO_REPLY), TR_ERR_DENIED);
    forge_call(other, RPC_USE, 1);
    forge_call(owner, RPC_BOOM, 2);
    forge_call(owner, RPC_USE, 3);
    converge();
    assert_string_equal(server_heard(), "it.Use(3)");
    assert_int_equal(dropped_calls(TR_DROP_NOT_OWNER), 1);
    assert_int_equal(dropped_calls(TR_DROP_NOT_SERVER_RPC), 1);
    assert_heard(other, "");
}

TEST(a_client_call_without_an_owner_is_refused_and_counted) {
    open_fixture();
    give(it, NULL);
    assert_int_equal(call(it, "Tell", 1), TR_ERR_DENIED);
    assert_int_equal(dropped_calls(TR_DROP_NO_OWNER), 1);
}

TEST(ranges_are_checked_at_both_ends) {
    open_fixture();
    assert_int_equal(client_call(owner, it, "Use", 1001, NO_REPLY), TR_ERR_RANGE);
    forge_call(owner, RPC_USE, 1001);
    forge_call(owner, RPC_USE, 1000);
    converge();
    assert_string_equal(server_heard(), "it.Use(1000)");
    assert_int_equal(dropped_calls(TR_DROP_BAD_ARGUMENTS), 1);
    assert_contains(problems(), "1001");
}

TEST(a_validator_rejects_or_kicks_with_its_reason) {
    open_fixture();
    client_call(owner, it, "Use", 13, NO_REPLY);
    client_call(owner, it, "Use", 1, NO_REPLY);
    converge();
    assert_string_equal(server_heard(), "it.Use(1)");
    assert_int_equal(dropped_calls(TR_DROP_VALIDATION), 1);
    assert_contains(problems(), "unlucky");

    client_call(owner, it, "Use", 666, NO_REPLY);
    client_call(owner, it, "Use", 2, NO_REPLY);
    run(3);
    assert_string_equal(server_heard(), "");
    assert_int_equal(tr_replica_set_close_reason(owner->replicas)->code, TR_CLOSE_KICKED);
    assert_string_equal(tr_replica_set_close_reason(owner->replicas)->text, "cheating");
}

/* How many run, of `per_tick` calls in each tick of ten seconds. */
static size_t calls_run(const char *function, int per_tick) {
    for (int tick = 0; tick < 300; tick++) {
        for (int i = 0; i < per_tick; i++) assert_int_equal(client_call(owner, it, function, 1, NO_REPLY), TR_OK);
        step();
    }
    return (strlen(server_heard()) + 1) / (strlen(function) + strlen("it.(1) "));
}

TEST(a_rate_limit_from_metadata_drops_the_excess) {
    open_fixture();
    assert_in_range(calls_run("Shout", 1), 50, 55);
    assert_in_range(dropped_calls(TR_DROP_RATE_LIMIT), 245, 250);
    assert_non_null(owner->connection);
}

TEST(the_default_rate_limit_drops_unreliable_calls_and_delays_reliable_ones) {
    open_fixture();
    assert_int_equal(calls_run("Aim", 3), 900);
    assert_in_range(calls_run("Aim", 10), 1200, 1320);
    uint64_t dropped = dropped_calls(TR_DROP_RATE_LIMIT);
    size_t at_once = calls_run("Use", 6);
    assert_in_range(at_once, 1200, 1320);
    assert_int_equal(at_once + calls_run("Use", 0), 1800);
    assert_int_equal(dropped_calls(TR_DROP_RATE_LIMIT), dropped);
}

TEST(replies_come_back_each_way_under_loss) {
    open_fixture();
    outcome asked, quizzed;
    owner->up.drop_next = owner->down.drop_next = 2;
    assert_int_equal(client_call(owner, it, "Ask", 21, reply_to(&asked)), TR_OK);
    assert_int_equal(call_with(it, "Quiz", (void *[]){&(int32_t){4}}, reply_to(&quizzed)), TR_OK);
    run(120);
    assert_outcome(asked, TR_OK, 42);
    assert_outcome(quizzed, TR_OK, 8);
}

TEST(a_refused_call_is_answered_with_the_refusal) {
    open_fixture();
    outcome rejected, orphaned;
    client_call(owner, it, "Ask", 13, reply_to(&rejected));
    run(3);
    client_call(owner, it, "Ask", 1, reply_to(&orphaned));
    thing_destroy(it);
    run(3);
    assert_outcome(rejected, TR_ERR_DENIED, -1);
    assert_outcome(orphaned, TR_ERR_NOT_FOUND, -1);
}

TEST(a_reply_times_out_once_even_if_it_comes_later) {
    open_fixture();
    outcome asked, quizzed;
    owner->up.holding = true;
    client_call(owner, it, "Ask", 1, reply_to(&asked));
    call_with(it, "Quiz", (void *[]){&(int32_t){1}}, reply_to(&quizzed));
    run(57);
    assert_int_equal(asked.calls + quizzed.calls, 0);
    run(6);
    route_release(&owner->up, fixture->now_ns, false);
    converge();
    assert_outcome(asked, TR_ERR_TIMEOUT, -1);
    assert_outcome(quizzed, TR_ERR_TIMEOUT, -1);
}

TEST(a_reply_fails_when_its_connection_ends) {
    for (int steps = 0; steps < 2; steps++) {
        open_fixture();
        outcome quizzed;
        owner->up.holding = true;
        call_with(it, "Quiz", (void *[]){&(int32_t){1}}, reply_to(&quizzed));
        run(steps);
        peer_drop(owner);
        run(2);
        assert_outcome(quizzed, TR_ERR_CLOSED, -1);
    }
}

TEST(a_pause_holds_reliable_calls_and_discards_the_rest) {
    open_fixture();
    fixture->paused = true;
    client_call(owner, it, "Use", 1, NO_REPLY);
    client_call(owner, it, "Aim", 2, NO_REPLY);
    tr_replica_set_send(owner->replicas, TR_MESSAGE_HOST, false, (tr_bytes){(const uint8_t *)"abc", 3});
    set(it, "damage", "3");
    run(10);
    assert_string_equal(server_heard(), "");
    assert_heard(owner, "it{damage=3}");
    fixture->paused = false;
    converge();
    assert_string_equal(server_heard(), "it.Use(1)");
}

TEST(host_messages_pass_unread_each_way) {
    open_fixture();
    tr_bytes bytes = {(const uint8_t *)"abc", 3};
    assert_int_equal(tr_replica_set_send(owner->replicas, TR_MESSAGE_CALL, true, bytes), TR_ERR_INVALID);
    assert_int_equal(tr_replica_set_send(owner->replicas, 40, false, bytes), TR_OK);
    assert_int_equal(tr_connection_send(owner->connection, 41, true, bytes), TR_OK);
    converge();
    assert_string_equal(server_heard(), "message40<3>");
    assert_heard(owner, "message41<3>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(each_kind_of_call_reaches_its_audience),
        SCENE(a_multicast_skips_those_to_whom_the_object_is_not_relevant),
        SCENE(a_lost_unreliable_call_stays_lost),
        SCENE(three_reliable_calls_and_a_destroy_survive_the_loss_of_the_first_packet),
        SCENE(an_object_that_lives_for_one_tick_shows_its_state_then_its_call),
        SCENE(an_object_that_lives_for_one_tick_still_obeys_its_relevancy_hook),
        SCENE(a_call_that_names_an_absent_object_blocks_nothing),
        SCENE(a_reliable_call_flushes_a_slow_dormant_object_and_follows_its_state),
        SCENE(a_call_is_delivered_though_its_object_then_leaves_view),
        SCENE(a_delayed_call_never_reaches_the_object_that_took_the_slot),
        SCENE(only_the_owner_calls_and_only_server_rpcs),
        SCENE(a_client_call_without_an_owner_is_refused_and_counted),
        SCENE(ranges_are_checked_at_both_ends),
        SCENE(a_validator_rejects_or_kicks_with_its_reason),
        SCENE(a_rate_limit_from_metadata_drops_the_excess),
        SCENE(the_default_rate_limit_drops_unreliable_calls_and_delays_reliable_ones),
        SCENE(replies_come_back_each_way_under_loss),
        SCENE(a_refused_call_is_answered_with_the_refusal),
        SCENE(a_reply_times_out_once_even_if_it_comes_later),
        SCENE(a_reply_fails_when_its_connection_ends),
        SCENE(a_pause_holds_reliable_calls_and_discards_the_rest),
        SCENE(host_messages_pass_unread_each_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Counters do not wrap, what is accepted is delivered, and memory is bounded. */
#include "replication/authority/connection_state.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 count Replicated\n"
                            "    rpc Say void Client Reliable\n"
                            "        param string text\n"
                            "    rpc Announce void NetMulticast Reliable\n"
                            "        param string text\n"
                            "    rpc Post void Server Reliable\n"
                            "        param string text\n"
                            "    rpc Shout void NetMulticast Reliable\n"
                            "        param int32 n\n"
                            "    rpc Tell void Client Reliable\n"
                            "        param int32 n\n";

/* An array's header and a long string's. */
enum { ARGUMENT_OVERHEAD = 1 + 3, LONGEST_TEXT = TR_CALL_MAX - ARGUMENT_OVERHEAD };

static tr_string *text_of(uint32_t length) {
    static char letters[TR_CALL_MAX];
    static tr_string text;
    memset(letters, 'x', length);
    letters[length] = '\0';
    text = tr_string_borrow(letters);
    return &text;
}

static tr_status say(thing *it, const char *function, uint32_t length) {
    return call_with(it, function, (void *[]){text_of(length)}, NO_REPLY);
}

static tr_status post(peer *client, const thing *it, uint32_t length, tr_error *error) {
    const tr_replica *replica = replica_of(client, it);
    const tr_function *function = tr_class_find_function(replica->cls, "Post");
    return tr_replica_set_call(client->replicas, replica, function, (void *[]){text_of(length)}, NO_REPLY, error);
}

static thing *spawn_owned(peer *owner) {
    thing *it = spawn("it");
    give(it, owner);
    converge();
    heard(owner);
    return it;
}

TEST(an_object_that_was_still_for_long_changes_as_usual) {
    const uint64_t starts[] = {1, UINT16_MAX - 5, UINT32_MAX - 5};
    const uint32_t rests[] = {0, 40000, 70000};
    for (size_t start = 0; start < TR_COUNT(starts); start++) {
        fixture_open((sim_options){.types = TYPES, .first_tick = starts[start], .first_count = starts[start]});
        thing *rock = spawn("rock");
        peer *client = join();
        for (int change = 1; change <= 12; change++) {
            run(change <= 10 ? rests[0] : rests[change - 10]);
            place(rock, (float)change, 0);
            set_number(rock, "count", change, false);
            step();
            assert_int_equal(shown_number(client, rock, "count"), change);
            assert_near(((const tr_vec3 *)shown_value(client, rock, "location"))->x, change, 0);
            assert_int_equal(replica_of(client, rock)->tick, fixture->tick - 1);
        }
    }
}

TEST(two_reliable_calls_arrive_once_however_many_packets_lie_between) {
    fixture_open((sim_options){.types = TYPES});
    peer *client = join();
    thing *it = spawn_owned(client), *walker = spawn("walker");
    converge();
    heard(client);
    const uint64_t gaps[] = {32767, 32768, 32769, 65536, 0};
    for (size_t i = 0; i < TR_COUNT(gaps); i++) {
        uint64_t next_packet = client->down.packets + 1 + gaps[i];
        call(it, "Tell", 7);
        while (client->down.packets < next_packet) {
            place(walker, (float)(fixture->tick % 100), 0);
            step();
        }
        assert_heard(client, "it.Tell(7)");
    }
}

TEST(a_7_hz_object_keeps_its_rate_for_an_hour_of_uneven_ticks_after_30_days) {
    fixture_open((sim_options){.types = TYPES, .tick_hz = 60, .first_tick = UINT64_C(30) * 24 * 3600 * 60});
    fixture->late_ns = 12 * TR_NS_PER_MS;
    thing *clock = spawn("clock");
    clock->policy.frequency_hz = clock->policy.min_frequency_hz = 7;
    peer *client = join();
    for (int tick = 1; tick <= 216000; tick++) {
        set_number(clock, "count", tick, true);
        step();
    }
    assert_in_range(updates_of(client, clock), 25199, 25201);
}

TEST(the_largest_call_is_delivered_and_one_byte_more_is_refused) {
    fixture_open((sim_options){.types = TYPES});
    peer *client = join_with((peer_options){.weather.loss = 0.2});
    thing *it = spawn_owned(client);
    assert_int_equal(say(it, "Say", LONGEST_TEXT), TR_OK);
    assert_int_equal(say(it, "Say", LONGEST_TEXT + 1), TR_ERR_LIMIT);
    assert_int_equal(say(it, "Say", 10), TR_OK);

    tr_error error;
    assert_int_equal(post(client, it, LONGEST_TEXT, &error), TR_OK);
    assert_int_equal(post(client, it, LONGEST_TEXT + 1, &error), TR_ERR_LIMIT);
    assert_contains(error.message, "65536");
    assert_int_equal(post(client, it, 10, &error), TR_OK);
    converge();
    assert_heard(client, "it.Say(<65532>) it.Say(\"xxxxxxxxxx\")");
    assert_string_equal(server_heard(), "it.Post(<65532>) it.Post(\"xxxxxxxxxx\")");
}

TEST(of_12_mb_of_calls_in_one_tick_all_that_were_accepted_arrive) {
    fixture_open((sim_options){.types = TYPES});
    peer *client = join();
    thing *it = spawn_owned(client);
    uint64_t said = 0, posted = 0;
    for (int i = 0; i < 1200; i++) {
        tr_status down = say(it, "Say", 10000), up = post(client, it, 10000, NULL);
        assert_true((down == TR_OK || down == TR_ERR_FULL) && (up == TR_OK || up == TR_ERR_FULL));
        said += down == TR_OK;
        posted += up == TR_OK;
    }
    assert_in_range(said, 50, 110);
    assert_in_range(posted, 5, 110);
    assert_int_equal(dropped_calls(TR_DROP_QUEUE_FULL), 1200 - said);
    step();
    assert_true(tr_connection_get_stats(client->connection).memory < 3 << 20);
    converge();
    assert_int_equal(tr_replica_set_get_info(client->replicas)->calls_received, said);
    assert_int_equal(strlen(server_heard()) + 1, posted * strlen("it.Post(<10000>) "));
    assert_int_equal(say(it, "Say", 10000), TR_OK);
}

TEST(a_client_that_cannot_queue_a_multicast_is_closed_with_the_reason) {
    fixture_open((sim_options){.types = TYPES, .call_bytes_per_tick = 25000});
    thing *it = spawn("it");
    peer *deaf = join_with((peer_options){.queue_bytes = 100000}), *healthy = join();
    deaf->up.holding = true;
    for (int round = 0; round < 20; round++) {
        assert_int_equal(say(it, "Announce", 10000), TR_OK);
        assert_int_equal(say(it, "Announce", 20000), TR_ERR_FULL);
        run(5);
    }
    converge();
    assert_null(deaf->connection);
    assert_int_equal(deaf->close_reason.code, TR_CLOSE_OVERLOADED);
    assert_int_equal(tr_replica_set_get_info(healthy->replicas)->calls_received, 20);
}

static void count_everywhere(int ticks) {
    for (; ticks > 0; ticks--) {
        for (uint32_t i = 0; i < fixture->things.count; i++) {
            set_number(fixture->things.items[i], "count", (int64_t)fixture->tick, true);
        }
        step();
    }
}

static void check_is_current(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)changes, (void)count;
    assert_int_equal(shown_number(user, sim_find(fixture, replica->id), "count"), fixture->tick);
}

TEST(a_client_with_a_tenth_of_the_bandwidth_gets_current_values_and_troubles_nobody) {
    fixture_open((sim_options){.types = TYPES});
    for (int i = 0; i < 500; i++) spawn("ant");
    peer *fast = join(), *slow = join_with((peer_options){.rate_max = 10000, .listener.on_update = check_is_current});
    count_everywhere(60);
    size_t memory = tr_connection_get_stats(slow->connection).memory;
    count_everywhere(120);
    assert_true(tr_connection_get_stats(slow->connection).memory <= memory + memory / 4);
    for (int i = 0; i < 500; i++) {
        assert_int_equal(updates_of(fast, fixture->things.items[i]), 180);
        assert_in_range(fixture->tick - (uint64_t)shown_number(slow, fixture->things.items[i], "count"), 1, 15);
    }
}

TEST(a_client_that_acknowledges_nothing_is_closed_before_the_dead_pile_up) {
    fixture_open((sim_options){.types = TYPES});
    thing *it = spawn("it");
    peer *late = join(), *mute = join();
    late->up.weather.loss = mute->up.weather.loss = 1;
    for (int tick = 0; tick < 65 * 30; tick++) {
        if (tick == 50 * 30) late->up.weather.loss = 0;
        it = thing_replace(it);
        step();
    }
    converge();
    assert_int_equal(tr_replica_set_get_info(late->replicas)->replicas, 1);
    assert_non_null(late->connection);
    assert_int_equal(mute->close_reason.code, TR_CLOSE_OVERLOADED);
}

TEST(withholding_acks_does_not_keep_a_hidden_object_in_sight) {
    fixture_open((sim_options){.types = TYPES});
    thing *it = spawn("it");
    peer *spy = join();
    spy->up.weather.loss = 1;
    assert_int_equal(say(it, "Announce", 10), TR_OK);
    step();
    it->policy.scope = TR_SCOPE_OWNER;
    thing_touch(it, false);
    count_everywhere(55 * 30);
    assert_non_null(spy->connection);
    assert_int_equal(shown_number(spy, it, "count"), 0);
    count_everywhere(15 * 30);
    assert_null(spy->connection);
    assert_contains(spy->close_reason.text, "removal unacknowledged");
}

TEST(a_client_is_served_until_its_views_ticks_run_out_and_then_closed) {
    fixture_open((sim_options){.types = TYPES, .first_tick = UINT64_C(1) << 36});
    thing *rock = spawn("rock");
    peer *client = join();
    /* As if it had been here for that long. It has had nothing yet that the view keeps a tick of. */
    thing_destroy(rock);
    converge();
    client->connection->view.origin_tick = fixture->tick - TR_VIEW_TICKS_MAX + 60;
    rock = spawn("rock");
    for (int change = 1; change <= 50; change++) {
        set_number(rock, "count", change, false);
        step();
        assert_int_equal(shown_number(client, rock, "count"), change);
    }
    run(20);
    assert_null(client->connection);
    assert_contains(client->close_reason.text, "in one world for");
}

TEST(each_of_many_watchers_hears_a_call_once_as_others_come_and_go) {
    enum { CLIENTS = 2 * TR_GROUP_SEATS + 9 };
    fixture_open((sim_options){.types = TYPES});
    thing *beacon = spawn("beacon");
    beacon->policy.scope = TR_SCOPE_DISTANCE;
    beacon->policy.cull_distance_m = 10;
    thing_touch(beacon, false);
    peer *clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) clients[i] = arrive((peer_options){0});
    converge();
    /* Those in a range of seats are near, so whole groups empty and fill at the list's head, middle and end. */
    const int ranges[][2] = {{TR_GROUP_SEATS - 1, 2 * TR_GROUP_SEATS}, {CLIENTS - 1, CLIENTS}, {0, 64}, {63, CLIENTS}};
    for (size_t round = 0; round < TR_COUNT(ranges); round++) {
        for (int i = 0; i < CLIENTS; i++)
            look_from(clients[i], i >= ranges[round][0] && i < ranges[round][1] ? 0 : 500, 0);
        converge();
        for (int i = 0; i < CLIENTS; i++) heard(clients[i]);
        call(beacon, "Shout", 1);
        converge();
        for (int i = 0; i < CLIENTS; i++)
            assert_heard(clients[i], i >= ranges[round][0] && i < ranges[round][1] ? "beacon.Shout(1)" : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(an_object_that_was_still_for_long_changes_as_usual),
        SCENE(two_reliable_calls_arrive_once_however_many_packets_lie_between),
        SCENE(a_7_hz_object_keeps_its_rate_for_an_hour_of_uneven_ticks_after_30_days),
        SCENE(the_largest_call_is_delivered_and_one_byte_more_is_refused),
        SCENE(of_12_mb_of_calls_in_one_tick_all_that_were_accepted_arrive),
        SCENE(a_client_that_cannot_queue_a_multicast_is_closed_with_the_reason),
        SCENE(a_client_with_a_tenth_of_the_bandwidth_gets_current_values_and_troubles_nobody),
        SCENE(withholding_acks_does_not_keep_a_hidden_object_in_sight),
        SCENE(a_client_is_served_until_its_views_ticks_run_out_and_then_closed),
        SCENE(each_of_many_watchers_hears_a_call_once_as_others_come_and_go),
        SCENE(a_client_that_acknowledges_nothing_is_closed_before_the_dead_pile_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

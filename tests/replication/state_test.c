/* One path to every state; a change stays owed until it is acknowledged; an identity never names two lifetimes. */
#include "tests/replication/fixture.h"

static const char TYPES[] = "struct Purse\n"
                            "    int32 gold\n"
                            "    int32 gems\n"
                            "struct Kit\n"
                            "    Purse purse\n"
                            "    int32 scratch NotReplicated\n"
                            "class Thing Body\n"
                            "    int32 hp Replicated Default=100\n"
                            "    int32 ammo Replicated\n"
                            "    Kit kit Replicated\n"
                            "    int32 secret Replicated Condition=OwnerOnly\n"
                            "    float speed Replicated\n"
                            "    float fuel Replicated Range=(0,10) Precision=0.5\n"
                            "    ref<Thing> friend Replicated\n"
                            "    int32 unsent\n";

typedef struct kit {
    int32_t gold, gems, scratch;
} kit;

static void open_fixture(void) {
    fixture_open((sim_options){.types = TYPES});
}

static void show(thing *it, bool visible) {
    it->policy.scope = visible ? TR_SCOPE_ALWAYS : TR_SCOPE_OWNER;
    thing_touch(it, false);
}

static void set_sleep(thing *it, tr_dormancy_mode sleep) {
    it->policy.dormancy = sleep;
    thing_touch(it, false);
}

TEST(a_client_sees_a_spawn_an_update_and_a_removal) {
    open_fixture();
    peer *client = join();
    thing *door = spawn("door");
    set(door, "hp", "25");
    step();
    set(door, "ammo", "3");
    set(door, "unsent", "9");
    step();
    thing_destroy(door);
    step();
    assert_heard(client, "+door{hp=25} door{ammo=3} -door:destroyed");
}

TEST(a_late_joiner_has_all_public_state_and_only_its_own_private_state) {
    open_fixture();
    peer *a = join();
    thing *of_a = spawn("of_a"), *of_b = spawn("of_b");
    give(of_a, a);
    set(of_a, "secret", "1");
    set(of_b, "secret", "2");
    set(of_a, "kit", "(purse=(gold=5))");
    converge();
    peer *b = join();
    give(of_b, b);
    set(of_a, "kit", "(purse=(gold=5, gems=7), scratch=9)");
    converge();

    assert_memory_equal(shown_value(b, of_a, "kit"), (&(kit){5, 7, 0}), offsetof(kit, scratch));
    assert_memory_equal(shown_value(a, of_a, "kit"), (&(kit){5, 7, 0}), offsetof(kit, scratch));
    assert_string_equal(shown(b, of_a, "secret"), "0");
    assert_string_equal(shown(b, of_b, "secret"), "2");
    assert_string_equal(shown(a, of_a, "secret"), "1");
    assert_string_equal(shown(a, of_b, "secret"), "0");
}

TEST(the_client_holds_the_end_of_tick_set) {
    open_fixture();
    thing *x = spawn("x"), *y = spawn("y");
    show(x, false);
    peer *client = join();
    assert_heard(client, "+y");

    show(x, true);
    show(y, false);
    converge();
    assert_true(replica_of(client, x) && !replica_of(client, y));
    show(x, false);
    show(y, true);
    converge();
    assert_true(!replica_of(client, x) && replica_of(client, y));
    assert_int_equal(strlen(heard(client)), strlen("+x -y:irrelevant -x:irrelevant +y"));

    show(y, false);
    show(y, true);
    converge();
    assert_heard(client, "");
}

TEST(a_lost_last_position_is_repaired) {
    open_fixture();
    thing *car = spawn("car");
    peer *client = join();
    for (int metres = 1; metres <= 10; metres++) {
        place(car, (float)metres, 0);
        client->down.drop_next = metres == 10;
        step();
    }
    assert_near(((const tr_vec3 *)shown_value(client, car, "location"))->x, 9, 0);
    converge();
    assert_near(((const tr_vec3 *)shown_value(client, car, "location"))->x, 10, 0);
}

TEST(a_later_update_carries_the_field_that_was_lost) {
    open_fixture();
    thing *hero = spawn("hero");
    peer *client = join_with((peer_options){.weather.delay_ns = 50 * TR_NS_PER_MS});
    heard(client);
    set(hero, "hp", "80");
    client->down.drop_next = 1;
    step();
    set(hero, "ammo", "2");
    converge();
    assert_heard(client, "hero{hp=80 ammo=2}");
}

TEST(a_value_that_goes_back_while_in_flight_ends_where_it_began) {
    for (int reversed = 0; reversed < 2; reversed++) {
        open_fixture();
        thing *hero = spawn("hero");
        peer *client = join();
        heard(client);
        client->down.holding = true;
        set(hero, "hp", "50");
        step();
        set(hero, "hp", "100");
        step();
        route_release(&client->down, fixture->now_ns, reversed);
        converge();
        assert_heard(client, reversed ? "" : "hero{hp=50} hero{hp=100}");
    }
}

TEST(writes_through_a_pointer_and_by_block_copy_both_arrive) {
    open_fixture();
    thing *hero = spawn("hero");
    peer *client = join();
    int32_t *hp = value_of(hero, "hp");
    *hp = 7;
    memcpy(value_of(hero, "kit"), &(kit){1, 2, 0}, sizeof(kit));
    thing_touch(hero, false);
    converge();
    assert_string_equal(shown(client, hero, "hp"), "7");
    assert_memory_equal(shown_value(client, hero, "kit"), (&(kit){1, 2, 0}), sizeof(kit));
}

TEST(wake_change_sleep_arrives_once_whichever_packet_is_lost_or_late) {
    enum { REVERSED = 4 };
    for (int fault = 0; fault <= REVERSED; fault++) {
        open_fixture();
        thing *door = spawn("door");
        set_sleep(door, TR_DORMANT_FOR_ALL);
        peer *client = join();
        heard(client);
        client->down.holding = fault == REVERSED;
        for (int tick = 0; tick < REVERSED; tick++) {
            if (tick == 0) set_sleep(door, TR_DORMANT_NEVER);
            if (tick == 1) set_number(door, "ammo", 4, true);
            if (tick == 2) set_sleep(door, TR_DORMANT_FOR_ALL);
            client->down.drop_next = tick == fault;
            step();
        }
        route_release(&client->down, fixture->now_ns, true);
        converge();
        assert_heard(client, "door{ammo=4}");
    }
}

TEST(a_lost_removal_is_repaired) {
    open_fixture();
    thing *door = spawn("door");
    peer *client = join();
    thing_destroy(door);
    client->down.drop_next = 3;
    converge();
    assert_heard(client, "+door -door:destroyed");
}

TEST(an_object_in_the_storage_of_another_inherits_nothing) {
    open_fixture();
    thing *x = spawn("x");
    set(x, "hp", "5");
    set(x, "ammo", "6");
    peer *client = join();
    heard(client);
    thing *y = thing_replace(x);
    y->name = "y";
    set(y, "ammo", "6");
    converge();
    const char *transcript = heard(client);
    assert_contains(transcript, "-x:destroyed");
    assert_contains(transcript, "+y{ammo=6}");
    assert_int_equal(strlen(transcript), strlen("-x:destroyed +y{ammo=6}"));
}

static void assert_same_copies(const peer *client, const peer *fresh) {
    assert_int_equal(tr_replica_set_get_info(client->replicas)->replicas,
                     tr_replica_set_get_info(fresh->replicas)->replicas);
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_replica_set_next(fresh->replicas, &cursor));) {
        const thing *it = sim_find(fixture, replica->id);
        assert_int_equal(shown_number(client, it, "hp"), shown_number(fresh, it, "hp"));
        assert_memory_equal(shown_value(client, it, "location"), shown_value(fresh, it, "location"), sizeof(tr_vec3));
    }
}

TEST(after_each_cut_the_copy_equals_a_fresh_clients) {
    open_fixture();
    thing *walker = spawn("walker"), *fuzz_target = spawn("victim");
    peer *client = join();
    for (int cut = 0; cut < 3; cut++) {
        peer_set_weather(client, (weather){.loss = 1});
        if (cut == 1) thing_destroy(fuzz_target);
        spawn("newcomer");
        for (int tick = 0; tick < 20 + 50 * cut; tick++) {
            place(walker, (float)tick, (float)cut);
            set_number(walker, "hp", tick, false);
            step();
        }
        peer_set_weather(client, (weather){0});
        assert_same_copies(client, join());
        assert_int_equal(replica_of(client, fuzz_target) != NULL, cut < 1);
    }
}

TEST(a_settled_world_sends_only_a_heartbeat_and_the_client_nothing) {
    open_fixture();
    thing *door = spawn("door");
    peer *client = join();
    run(30);
    uint64_t bytes = state_bytes(client), down = client->down.packets, up = client->up.packets;
    for (int tick = 0; tick < 100; tick++) {
        set(door, "hp", "100");
        step();
    }
    assert_int_equal(state_bytes(client), bytes);
    assert_in_range(client->down.packets - down, 12, 14);
    assert_int_equal(client->up.packets, up);
}

TEST(odd_floats_follow_their_rules_and_are_sent_once) {
    open_fixture();
    thing *car = spawn("car");
    peer *client = join();
    const float given[] = {NAN, INFINITY, -0.0f, 1e30f, -INFINITY};
    for (size_t i = 0; i < TR_COUNT(given); i++) {
        uint32_t updates = updates_of(client, car);
        uint64_t bytes = 0;
        for (int tick = 0; tick < 10; tick++) {
            *(float *)value_of(car, "speed") = *(float *)value_of(car, "fuel") = given[i];
            place(car, given[i], 0);
            step();
            if (tick == 0) bytes = state_bytes(client);
        }
        float speed = *(const float *)shown_value(client, car, "speed");
        assert_true(isnan(given[i]) ? isnan(speed) : speed == given[i] && (speed != 0 || !signbit(speed)));
        assert_memory_equal(shown_value(client, car, "fuel"), &speed, sizeof speed);
        float x = ((const tr_vec3 *)shown_value(client, car, "location"))->x;
        assert_true(isnan(speed) ? isnan(x) : x == speed || fabsf(x / speed - 1) < 1e-6f);
        assert_int_equal(updates_of(client, car), updates + 1);
        assert_int_equal(state_bytes(client), bytes);
    }
}

TEST(notifies_give_old_values_in_declaration_order) {
    open_fixture();
    fixture_is_verbose = true;
    thing *hero = spawn("hero");
    peer *client = join();
    heard(client);
    set(hero, "ammo", "1");
    set(hero, "hp", "80");
    step();
    set(hero, "hp", "60");
    step();
    assert_heard(client, "hero{hp=100>80 ammo=0>1} hero{hp=80>60}");
}

TEST(a_reference_resolves_and_lapses_with_its_target) {
    open_fixture();
    thing *hero = spawn("hero"), *dog = spawn("dog");
    show(dog, false);
    set_ref(hero, "friend", dog);
    peer *client = join();
    assert_string_equal(shown(client, hero, "friend"), "null");
    heard(client);

    show(dog, true);
    converge();
    assert_heard(client, "hero{friend=null} +dog hero{friend=dog}"); /* its id was withheld until now */
    show(dog, false);
    converge();
    assert_heard(client, "-dog:irrelevant hero{friend=null}");
    show(dog, true);
    converge();
    thing_destroy(dog);
    converge();
    assert_heard(client, "+dog hero{friend=dog} -dog:destroyed hero{friend=null}");
}

/* On the platform the rider is near the origin, and off it, far away. */
static void check_rider(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)changes, (void)count;
    const thing *rider = sim_find(fixture, replica->id);
    bool is_riding = ((const tr_ref *)shown_value(user, rider, "friend"))->bits != 0;
    float x = ((const tr_vec3 *)shown_value(user, rider, "location"))->x;
    assert_true(is_riding ? x < 10 : x >= 5000);
    *(int *)rider->user += is_riding;
}

TEST(a_rider_never_shows_one_parent_with_the_offset_of_another) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        fixture_open((sim_options){.types = TYPES, .seed = seed});
        thing *rider = spawn("rider"), *platform = spawn("platform");
        int rides_seen = 0;
        rider->user = &rides_seen;
        place(rider, 5000, 0);
        place(platform, 5000, 0);
        show(platform, false);
        weather bad = {.loss = 0.3, .duplicates = 0.1, .delay_ns = 30 * TR_NS_PER_MS, .jitter_ns = 120 * TR_NS_PER_MS};
        peer *client = join_with((peer_options){.listener.on_update = check_rider, .weather = bad});
        for (int tick = 0; tick < 200; tick++) {
            bool is_riding = tick / 3 % 2;
            set_ref(rider, "friend", is_riding ? platform : NULL);
            place(rider, (float)(tick % 7 + (is_riding ? 0 : 5000)), 0);
            if (tick == 100) show(platform, true);
            step();
        }
        converge();
        assert_true(rides_seen > 10);
        assert_non_null(replica_of(client, platform));
    }
}

TEST(a_torn_off_object_brings_its_last_state_and_may_stay) {
    open_fixture();
    thing *corpse = spawn("corpse");
    peer *keeper = join_with((peer_options){.keep_torn_off = true}), *other = join();
    set(corpse, "hp", "0");
    thing_tear_off(corpse);
    keeper->down.drop_next = 1;
    converge();
    assert_heard(keeper, "+corpse corpse{hp=0} kept:corpse");
    assert_heard(other, "+corpse corpse{hp=0} -corpse:torn_off");
    assert_heard(join(), "");

    uint32_t cursor = 0;
    tr_replica *kept = tr_replica_set_next(keeper->replicas, &cursor);
    assert_true(kept && kept->torn_off);
    tr_replica_set_discard(keeper->replicas, kept);
    step();
    assert_null(replica_of(keeper, corpse));
}

TEST(a_write_through_a_kept_pointer_arrives_and_is_logged_once) {
    for (int checks_all = 0; checks_all < 2; checks_all++) {
        fixture_open((sim_options){.types = TYPES, .check_writes = checks_all});
        thing *heroes[2000];
        for (size_t i = 0; i < TR_COUNT(heroes); i++) heroes[i] = spawn("hero");
        peer *client = join();
        uint64_t rounds = tr_authority_get_stats(fixture->worlds[0])->write_checks;
        poke(heroes[3], "ammo", "9");
        poke(heroes[1900], "ammo", "8");
        run(checks_all ? 1 : 61);
        assert_int_equal(tr_authority_get_stats(fixture->worlds[0])->write_checks, rounds + 1);
        assert_string_equal(shown(client, heroes[3], "ammo"), "9");
        assert_string_equal(shown(client, heroes[1900], "ammo"), "8");
        const char *first = strstr(problems(), "Thing.ammo");
        assert_true(first && !strstr(first + 1, "Thing.ammo"));
        assert_int_equal(tr_authority_get_stats(fixture->worlds[0])->unannounced_writes, 2);
    }
}

TEST(check_writes_is_silent_about_held_writes_slow_objects_and_lapsed_references) {
    fixture_open((sim_options){.types = TYPES, .check_writes = true});
    thing *dormant_object = spawn("sleeper"), *slow = spawn("slow"), *hero = spawn("hero"), *dog = spawn("dog");
    dormant_object->policy.flags = TR_POLICY_HOLD_WRITES;
    set_sleep(dormant_object, TR_DORMANT_FOR_ALL);
    slow->policy.frequency_hz = slow->policy.min_frequency_hz = 2;
    set_ref(hero, "friend", dog);
    peer *client = join();
    thing_destroy(dog);
    for (int tick = 1; tick < 40; tick++) {
        set_number(dormant_object, "ammo", tick, true);
        set_number(slow, "ammo", tick, false);
        step();
    }
    assert_string_equal(problems(), "");
    assert_string_equal(shown(client, dormant_object, "ammo"), "0");
}

TEST(a_client_moves_between_worlds_and_back) {
    open_fixture();
    tr_policy policy = sim_policy(fixture);
    thing *here = spawn("here"), *there = sim_spawn(fixture, fixture->worlds[1], "Thing", &policy);
    there->name = "there";
    peer *client = join_with((peer_options){.weather = {.loss = 0.3, .jitter_ns = 100 * TR_NS_PER_MS}});
    peer_move(client, fixture->worlds[1]);
    converge();
    set(here, "hp", "1");
    set(there, "hp", "2");
    converge();
    peer_move(client, fixture->worlds[0]);
    converge();
    assert_heard(client, "+here -here:left_world +there there{hp=2} -there:left_world +here{hp=1}");
}

TEST(the_player_is_ready_once_it_holds_all_of_its_objects) {
    open_fixture();
    thing *controller = spawn("controller"), *pawn = spawn("pawn");
    show(pawn, false);
    peer *client = join();
    tr_connection_set_player(client->connection, &(tr_player_ids){.controller = controller->id, .pawn = pawn->id});
    converge();
    assert_heard(client, "+controller");
    give(pawn, client);
    converge();
    assert_heard(client, "+pawn player:pawn");
}

TEST(the_player_is_not_ready_before_its_data_has_come) {
    open_fixture();
    thing *pawn = spawn("pawn"), *data = spawn("data");
    show(data, false);
    peer *client = join();
    tr_connection_set_player(client->connection, &(tr_player_ids){.pawn = pawn->id});
    tr_connection_set_player_data(client->connection, data->id);
    converge();
    assert_heard(client, "+pawn");
    give(data, client);
    converge();
    assert_heard(client, "+data player:pawn");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_client_sees_a_spawn_an_update_and_a_removal),
        SCENE(a_late_joiner_has_all_public_state_and_only_its_own_private_state),
        SCENE(the_client_holds_the_end_of_tick_set),
        SCENE(a_lost_last_position_is_repaired),
        SCENE(a_later_update_carries_the_field_that_was_lost),
        SCENE(a_value_that_goes_back_while_in_flight_ends_where_it_began),
        SCENE(writes_through_a_pointer_and_by_block_copy_both_arrive),
        SCENE(wake_change_sleep_arrives_once_whichever_packet_is_lost_or_late),
        SCENE(a_lost_removal_is_repaired),
        SCENE(an_object_in_the_storage_of_another_inherits_nothing),
        SCENE(after_each_cut_the_copy_equals_a_fresh_clients),
        SCENE(a_settled_world_sends_only_a_heartbeat_and_the_client_nothing),
        SCENE(odd_floats_follow_their_rules_and_are_sent_once),
        SCENE(notifies_give_old_values_in_declaration_order),
        SCENE(a_reference_resolves_and_lapses_with_its_target),
        SCENE(a_rider_never_shows_one_parent_with_the_offset_of_another),
        SCENE(a_torn_off_object_brings_its_last_state_and_may_stay),
        SCENE(a_write_through_a_kept_pointer_arrives_and_is_logged_once),
        SCENE(check_writes_is_silent_about_held_writes_slow_objects_and_lapsed_references),
        SCENE(a_client_moves_between_worlds_and_back),
        SCENE(the_player_is_not_ready_before_its_data_has_come),
        SCENE(the_player_is_ready_once_it_holds_all_of_its_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

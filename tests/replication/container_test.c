/* Container deltas state results, and a value of any accepted size is delivered. */
#include "replication/record.h"
#include "replication/wire_container.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    array<string> words Replicated\n"
                            "    array<int32> numbers Replicated\n"
                            "    map<string,int32> scores Replicated\n"
                            "    set<int32> keys Replicated\n"
                            "    array<ref<Thing>> friends Replicated\n"
                            "    string blob Replicated\n"
                            "    int32 count Replicated\n"
                            "    rpc Ping void NetMulticast Reliable\n";

static void open_fixture(void) {
    fixture_open((sim_options){.types = TYPES});
}

static int32_t *fill_numbers(thing *it, uint32_t count) {
    tr_array *numbers = value_of(it, "numbers");
    tr_array_resize(property_of(it, "numbers")->type, numbers, count);
    for (uint32_t i = 0; i < count; i++) ((int32_t *)numbers->items)[i] = (int32_t)i;
    thing_touch(it, false);
    return numbers->items;
}

static void fill_blob(thing *it, size_t size, char letter) {
    char *text = memset(tr_alloc(size, 1), letter, size);
    for (size_t i = 0; i < size; i += 997) text[i] = (char)('a' + i % 26);
    tr_string_set_bytes(value_of(it, "blob"), text, size);
    free(text);
    thing_touch(it, false);
}

static bool is_current(const peer *client, const thing *it, const char *property) {
    return tr_value_equal(property_of(it, property)->type, shown_value(client, it, property), value_of(it, property));
}

static void change_and_hear(peer *client, thing *it, const char *property, const char *text, const char *transcript) {
    set(it, property, text);
    step();
    assert_heard(client, transcript);
    assert_true(is_current(client, it, property));
}

TEST(an_array_keeps_its_order_through_removals_and_insertions) {
    open_fixture();
    thing *it = spawn("it");
    set(it, "words", "(a, b, c)");
    peer *client = join();
    heard(client);
    change_and_hear(client, it, "words", "(b, c)", "it{words=(\"b\", \"c\")}");
    change_and_hear(client, it, "words", "(d, b)", "it{words=(\"d\", \"b\")}");
}

TEST(items_are_reported_as_removed_added_and_changed) {
    open_fixture();
    fixture_is_verbose = true;
    thing *it = spawn("it");
    set(it, "numbers", "(1, 2, 3)");
    set(it, "scores", "((ann, 1), (bob, 2))");
    set(it, "keys", "(5, 6)");
    peer *client = join();
    heard(client);
    change_and_hear(client, it, "numbers", "(2, 3)", "it{numbers=[-0]}");
    change_and_hear(client, it, "numbers", "(2, 9, 3)", "it{numbers=[+1]}");
    change_and_hear(client, it, "numbers", "(2, 8, 3)", "it{numbers=[~1]}");
    change_and_hear(client, it, "scores", "((ann, 1), (bob, 3))", "it{scores=[~1]}");
    change_and_hear(client, it, "scores", "((bob, 4), (cy, 1))", "it{scores=[-0 ~0 +1]}");
    change_and_hear(client, it, "keys", "(5, 7)", "it{keys=[-1 +1]}");
    change_and_hear(client, it, "keys", "()", "it{keys=[-0 -1]}");
}

TEST(a_delta_that_is_applied_twice_does_no_harm) {
    open_fixture();
    thing *it = spawn("it");
    set(it, "numbers", "(1, 1, 1)");
    peer *client = join();
    heard(client);
    client->up.holding = true;
    change_and_hear(client, it, "numbers", "(1, 1)", "it{numbers=(1, 1)}");
    change_and_hear(client, it, "numbers", "(1, 1, 2)", "it{numbers=(1, 1, 2)}");
    change_and_hear(client, it, "numbers", "(1, 1, 1)", "it{numbers=(1, 1, 1)}");
    run(60);
    route_release(&client->up, fixture->now_ns, false);
    converge();
    assert_heard(client, "");
}

static uint64_t cost_of_settling(const peer *client, thing *it) {
    uint64_t before = state_bytes(client);
    thing_touch(it, false);
    converge();
    assert_true(is_current(client, it, "numbers"));
    return state_bytes(client) - before;
}

TEST(one_element_of_10000_costs_about_one_element) {
    open_fixture();
    thing *it = spawn("it");
    int32_t *numbers = fill_numbers(it, 10000);
    const tr_type *type = property_of(it, "numbers")->type;
    peer *client = join();
    numbers[5000] = -1;
    assert_in_range(cost_of_settling(client, it), 1, 32);
    tr_array_remove(type, value_of(it, "numbers"), 0);
    assert_in_range(cost_of_settling(client, it), 1, 32);
    tr_array_insert(type, value_of(it, "numbers"), 77);
    assert_in_range(cost_of_settling(client, it), 1, 32);
}

TEST(insertions_at_one_place_outlast_the_room_between_keys) {
    open_fixture();
    thing *it = spawn("it");
    fill_numbers(it, 2);
    peer *client = join_with((peer_options){.weather.loss = 0.2});
    for (int32_t i = 0; i < 200; i++) {
        *(int32_t *)tr_array_insert(property_of(it, "numbers")->type, value_of(it, "numbers"), 1) = 100 + i;
        thing_touch(it, false);
        step();
    }
    cost_of_settling(client, it);
}

TEST(a_reference_inside_a_container_resolves_when_its_target_arrives) {
    open_fixture();
    thing *it = spawn("it"), *dog = spawn("dog");
    dog->policy.scope = TR_SCOPE_OWNER;
    thing_touch(dog, false);
    set(it, "friends", "(\"1-2\")");
    peer *client = join();
    assert_heard(client, "+it{friends=(null)}");
    give(dog, client);
    converge();
    assert_heard(client, "it{friends=(null)} +dog it{friends=(1-2)}");
}

TEST(a_16_mib_value_transfers_while_the_world_keeps_moving) {
    open_fixture();
    thing *library = spawn("library"), *clock = spawn("clock");
    peer *client = join_with((peer_options){.rate_max = 4000000, .rate_min = 4000000, .weather.loss = 0.02});
    fill_blob(library, 16 << 20, 'x');
    int ticks = 0;
    for (; ticks < 3000 && !is_current(client, library, "blob"); ticks++) {
        set_number(clock, "count", ticks + 1, true);
        assert_int_equal(((const tr_string *)shown_value(client, library, "blob"))->length, 0);
        step();
    }
    assert_in_range(ticks, 100, 400);
    assert_true(updates_of(client, clock) > 0.9 * ticks);
    assert_string_equal(problems(), "");
}

TEST(an_objects_small_fields_do_not_wait_for_its_large_one) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join();
    fill_blob(it, 500000, 'x');
    for (int tick = 1; tick <= 30; tick++) {
        set_number(it, "count", tick, false);
        step();
    }
    assert_true(shown_number(client, it, "count") >= 29);
    assert_false(is_current(client, it, "blob"));
    converge();
    assert_true(is_current(client, it, "blob"));
}

TEST(a_large_value_that_keeps_changing_still_arrives_whole) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join_with((peer_options){.weather.loss = 0.1});
    for (int tick = 0; tick < 300; tick++) {
        fill_blob(it, 50000, (char)('A' + tick % 26));
        step();
        const tr_string *blob = shown_value(client, it, "blob");
        assert_true(blob->length == 0 || (blob->length == 50000 && blob->data[1] == blob->data[49999]));
    }
    assert_true(updates_of(client, it) >= 4);
    converge();
    assert_true(is_current(client, it, "blob"));
}

TEST(a_small_value_is_not_overwritten_by_the_large_one_that_it_replaces) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join();
    fill_blob(it, 500000, 'x');
    run(5);
    set(it, "blob", "short");
    converge();
    assert_true(is_current(client, it, "blob"));
}

TEST(an_array_grows_past_the_keyed_limit_and_shrinks_again) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join_with((peer_options){.rate_max = 4000000, .rate_min = 4000000, .weather.loss = 0.1});
    const uint32_t counts[] = {5, TR_KEYED_ITEMS_MAX + 1, 7, 6};
    for (size_t i = 0; i < TR_COUNT(counts); i++) {
        fill_numbers(it, counts[i]);
        cost_of_settling(client, it);
    }
}

TEST(more_large_values_than_slots_take_turns) {
    open_fixture();
    for (int i = 0; i < 3 * TR_SLOTS; i++) fill_blob(spawn("it"), i % 16 ? 2000 : 2 * TR_NARROW_TRANSFER_MAX, 'x');
    peer *client = join_with((peer_options){.weather = {.loss = 0.2, .jitter_ns = 60 * TR_NS_PER_MS}});
    for (uint32_t i = 0; i < fixture->things.count; i++)
        assert_true(is_current(client, fixture->things.items[i], "blob"));
}

TEST(a_torn_off_object_brings_its_large_values) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join();
    fill_blob(it, 50000, 'x');
    thing_tear_off(it);
    converge();
    assert_heard(client, "+it it{blob=<50000>} -it:torn_off");
}

TEST(a_tear_off_out_of_sight_does_not_keep_a_client_in_its_world) {
    open_fixture();
    thing *it = spawn("it");
    peer *client = join();
    fill_blob(it, 50000, 'x');
    call_with(it, "Ping", NULL, NO_REPLY);
    client->up.holding = true;
    run(2);
    peer_move(client, fixture->worlds[1]);
    run(2);
    fill_blob(it, 50000, 'y');
    thing_tear_off(it);
    route_release(&client->up, fixture->now_ns, false);
    converge();
    assert_ptr_equal(tr_connection_authority(client->connection), fixture->worlds[1]);
}

TEST(a_value_over_the_limit_is_reported_and_the_rest_goes_on) {
    open_fixture();
    thing *it = spawn("it");
    set(it, "blob", "good");
    peer *client = join();
    fill_blob(it, TR_VALUE_MAX + 1, 'x');
    set(it, "count", "1");
    converge();
    assert_contains(problems(), "Thing.blob");
    assert_heard(client, "+it{blob=\"good\"} it{count=1}");
    assert_int_equal(tr_authority_get_stats(fixture->worlds[0])->oversized_values, 1);
}

enum { WIDE = 1024 };

static void check_whole(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)changes;
    const int64_t *values = shown_value(user, sim_find(fixture, replica->id), "p0");
    assert_true(count == 1 || count == WIDE);
    for (int i = 1; i < WIDE - 1; i++) assert_int_equal(values[i], values[0]);
}

TEST(a_class_of_1024_properties_updates_whole_and_cheaply) {
    tr_string types = tr_string_borrow("class Thing Body\n");
    for (int i = 0; i < WIDE; i++) tr_string_appendf(&types, "int64 p%d Replicated\n", i);
    fixture_open((sim_options){.types = types.data});
    tr_string_free(&types);
    thing *it = spawn("it");
    peer *client = join_with((peer_options){.listener.on_update = check_whole, .weather.loss = 0.2});
    int64_t *values = value_of(it, "p0");
    for (int64_t tick = 1; tick <= 60; tick++) {
        for (int i = 0; i < WIDE; i++) values[i] = tick << 40;
        thing_touch(it, false);
        step();
    }
    assert_true(shown_number(client, it, "p0") > 0);
    converge();
    assert_true(is_current(client, it, "p1023"));

    peer_set_weather(client, (weather){0});
    uint64_t before = state_bytes(client);
    set(it, "p1023", "1");
    converge();
    assert_true(is_current(client, it, "p1023"));
    assert_in_range(state_bytes(client) - before, 1, 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(an_array_keeps_its_order_through_removals_and_insertions),
        SCENE(items_are_reported_as_removed_added_and_changed),
        SCENE(a_delta_that_is_applied_twice_does_no_harm),
        SCENE(one_element_of_10000_costs_about_one_element),
        SCENE(insertions_at_one_place_outlast_the_room_between_keys),
        SCENE(a_reference_inside_a_container_resolves_when_its_target_arrives),
        SCENE(a_16_mib_value_transfers_while_the_world_keeps_moving),
        SCENE(an_objects_small_fields_do_not_wait_for_its_large_one),
        SCENE(a_large_value_that_keeps_changing_still_arrives_whole),
        SCENE(a_small_value_is_not_overwritten_by_the_large_one_that_it_replaces),
        SCENE(an_array_grows_past_the_keyed_limit_and_shrinks_again),
        SCENE(more_large_values_than_slots_take_turns),
        SCENE(a_torn_off_object_brings_its_large_values),
        SCENE(a_tear_off_out_of_sight_does_not_keep_a_client_in_its_world),
        SCENE(a_value_over_the_limit_is_reported_and_the_rest_goes_on),
        SCENE(a_class_of_1024_properties_updates_whole_and_cheaply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

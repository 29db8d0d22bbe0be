/* No cost grows faster than its work, and no size makes a value wrong. */
#include "proto/codec.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "struct Line\n"
                            "    array<Line> next\n"
                            "class Thing Body\n"
                            "    array<int32> queue Replicated\n"
                            "    array<string> words Replicated\n"
                            "    map<int32,int32> table Replicated\n"
                            "    array<ref<Thing>> friends Replicated\n"
                            "    string note Replicated\n"
                            "    Line root Replicated\n"
                            "    rpc Boom void NetMulticast Reliable\n"
                            "        param int32 n\n";

#define FAST ((peer_options){.rate_max = 4000000, .rate_min = 4000000})

static thing *it;
static peer *client;

static void open_with_queue(int32_t count) {
    fixture_open((sim_options){.types = TYPES});
    it = spawn("it");
    for (int32_t i = 0; i < count; i++)
        *(int32_t *)tr_array_add(property_of(it, "queue")->type, value_of(it, "queue")) = i;
    client = join_with(FAST);
}

static void assert_arrived(const char *property) {
    assert_true(
        tr_value_equal(property_of(it, property)->type, value_of(it, property), shown_value(client, it, property)));
}

static uint64_t bytes_for_change(void) {
    uint64_t before = state_bytes(client);
    thing_touch(it, false);
    converge();
    assert_arrived("queue");
    return state_bytes(client) - before;
}

TEST(a_queue_that_shifts_costs_what_it_gained_however_far_it_shifts) {
    const uint32_t shifts[] = {1, 32, 33, 700, 6000};
    open_with_queue(10000);
    tr_array *queue = value_of(it, "queue");
    int32_t *items = queue->items;
    for (size_t i = 0; i < TR_COUNT(shifts); i++) {
        for (uint32_t at = 0; at < queue->count; at++) items[at] += (int32_t)shifts[i];
        assert_true(bytes_for_change() < 50 + 5 * shifts[i]);
    }
    for (uint32_t at = 0; at < queue->count; at++) items[at] -= 500;
    assert_true(bytes_for_change() < 50 + 5 * 500);
}

TEST(items_changed_in_place_are_sent_alone) {
    open_with_queue(10000);
    int32_t *items = ((tr_array *)value_of(it, "queue"))->items;
    items[5000]++;
    items[9999]--;
    assert_true(bytes_for_change() < 40);
    items[7] = INT32_MAX; /* longer on the wire */
    assert_true(bytes_for_change() < 40);
    for (int i = 0; i < 10000; i += 500) items[i] = items[i + 1] = items[i + 2] = -1;
    assert_true(bytes_for_change() < 400);
}

TEST(insertions_at_one_place_cost_little_and_are_reported_singly) {
    open_with_queue(10000);
    fixture_is_verbose = true;
    uint64_t bytes = 0;
    for (int32_t i = 0; i < 200; i++) {
        *(int32_t *)tr_array_insert(property_of(it, "queue")->type, value_of(it, "queue"), 5000) = -1 - i;
        heard(client);
        bytes += bytes_for_change();
        assert_heard(client, "it{queue=[+5000]}");
    }
    assert_in_range(bytes, 0, 200 * 60);
}

static void edit_at_random(tr_random *random) {
    const tr_type *numbers = property_of(it, "queue")->type, *words = property_of(it, "words")->type;
    const tr_type *table = property_of(it, "table")->type;
    tr_array *queue = value_of(it, "queue");
    tr_map *map = value_of(it, "table");
    uint32_t places[] = {0, queue->count / 2, queue->count - 1, tr_random_below(random, queue->count)};
    uint32_t at = places[tr_random_below(random, TR_COUNT(places))], kind = tr_random_below(random, 3);
    int32_t number = (int32_t)tr_random_below(random, 1u << tr_random_below(random, 20));
    if (kind == 0) {
        tr_array_remove(numbers, queue, at);
        tr_array_remove(words, value_of(it, "words"), at);
        if (at < tr_map_count(map)) tr_map_remove(table, map, tr_map_key_at(table, map, at));
        return;
    }
    *(int32_t *)(kind == 1 ? tr_array_insert(numbers, queue, at) : tr_array_at(numbers, queue, at)) = number;
    tr_string_appendf(kind == 1 ? tr_array_insert(words, value_of(it, "words"), at)
                                : tr_array_at(words, value_of(it, "words"), at),
                      "%d", number);
    ++*(int32_t *)tr_map_put(table, map, &number);
}

TEST(long_containers_arrive_through_random_edits_and_loss) {
    open_with_queue(600);
    tr_array_resize(property_of(it, "words")->type, value_of(it, "words"), 600);
    for (int32_t key = 0; key < 600; key++) tr_map_put(property_of(it, "table")->type, value_of(it, "table"), &key);
    peer_set_weather(client, (weather){.loss = 0.2, .delay_ns = 60 * TR_NS_PER_MS});
    tr_random random = {11};
    for (int tick = 1; tick <= 1000; tick++) {
        for (uint32_t edits = tr_random_below(&random, 6); edits > 0; edits--) edit_at_random(&random);
        thing_touch(it, false);
        step();
        heard(client);
        if (tick % 50) continue;
        converge();
        assert_arrived("queue");
        assert_arrived("words");
        assert_arrived("table");
    }
}

TEST(a_reference_added_to_a_long_list_is_revealed_with_its_target) {
    open_with_queue(0);
    const tr_type *type = property_of(it, "friends")->type;
    tr_array_resize(type, value_of(it, "friends"), 1000);
    thing_touch(it, false);
    converge();
    thing *spy = spawn("spy");
    spy->policy.scope = TR_SCOPE_OWNER;
    thing_touch(spy, false);
    ((tr_ref *)tr_array_insert(type, value_of(it, "friends"), 700))->bits = spy->id;
    thing_touch(it, false);
    converge();
    assert_int_not_equal(((const tr_ref *)tr_array_at(type, shown_value(client, it, "friends"), 700))->bits, spy->id);
    give(spy, client);
    converge();
    assert_arrived("friends");
}

TEST(more_large_values_than_a_tick_looks_at_all_arrive) {
    open_with_queue(0);
    thing *things[700];
    for (size_t i = 0; i < TR_COUNT(things); i++) {
        things[i] = spawn("many");
        tr_string_appendf(value_of(things[i], "note"), "%1500zu", i);
    }
    converge();
    for (size_t i = 0; i < TR_COUNT(things); i++) {
        it = things[i];
        assert_arrived("note");
    }
}

static uint32_t shown_count(void) {
    return ((const tr_array *)shown_value(client, it, "queue"))->count;
}

static uint32_t published_count(void) {
    tr_array queue = {0};
    tr_authority_read_published(it->world, it->net, property_of(it, "queue"), &queue);
    uint32_t count = queue.count;
    tr_value_destroy(property_of(it, "queue")->type, &queue);
    return count;
}

static void resize_queue(uint32_t count) {
    tr_array_resize(property_of(it, "queue")->type, value_of(it, "queue"), count);
    thing_touch(it, false);
    step();
}

TEST(a_very_long_array_is_encoded_over_several_ticks_and_ends_as_the_game_left_it) {
    open_with_queue(3);
    resize_queue(400000);
    assert_int_equal(published_count(), 3);
    ((int32_t *)((tr_array *)value_of(it, "queue"))->items)[0] = -1;
    resize_queue(400001);
    converge();
    assert_arrived("queue");

    resize_queue(500000);
    resize_queue(5);
    converge();
    assert_int_equal(shown_count(), 5);
    assert_string_equal(problems(), "");
}

TEST(a_new_owner_never_gets_the_very_long_array_of_the_old) {
    open_with_queue(3);
    resize_queue(400000);
    give(it, client);
    step();
    assert_int_equal(published_count(), 400000);
    resize_queue(500000);
    thing_destroy(it);
    converge();
}

TEST(objects_that_come_into_view_together_enter_by_turns_unless_a_call_needs_them) {
    fixture_open((sim_options){.types = TYPES, .entries_per_tick = 8});
    client = join_with(FAST);
    thing *things[40];
    for (size_t i = 0; i < TR_COUNT(things); i++) things[i] = spawn("many");
    give(things[39], client);
    call(things[38], "Boom", 1);
    step();
    assert_in_range(tr_connection_get_stats(client->connection).held, 8, 12);
    assert_true(replica_of(client, things[39]) && !replica_of(client, things[37]));
    assert_contains(heard(client), "many.Boom(1)");
    run(4);
    for (size_t i = 0; i < TR_COUNT(things); i++) assert_non_null(replica_of(client, things[i]));
}

TEST(entries_can_be_slowed_but_the_game_state_never_waits) {
    fixture_open((sim_options){.types = TYPES, .entries_per_tick = 32});
    client = join_with(FAST);
    tr_authority_slow_entries(fixture->worlds[0], 4);
    for (int i = 0; i < 40; i++) spawn("many");
    thing *game_state = spawn("state");
    tr_connection_set_player(client->connection, &(tr_player_ids){.game_state = game_state->id});
    step();
    assert_in_range(tr_connection_get_stats(client->connection).held, 8, 12);
    assert_non_null(replica_of(client, game_state));
}

TEST(a_kept_pointer_into_a_long_value_is_found_too) {
    open_with_queue(100000);
    const tr_type *type = property_of(it, "words")->type;
    for (int i = 0; i < 5000; i++) tr_string_set(tr_array_add(type, value_of(it, "words")), "word");
    tr_string *note = value_of(it, "note");
    for (int i = 0; i < 20000; i++) tr_string_appendf(note, "0123456789");
    thing_touch(it, false);
    converge();

    ((int32_t *)((tr_array *)value_of(it, "queue"))->items)[99999] = -1;
    run(30);
    assert_arrived("queue");
    tr_string_set((void *)tr_array_at(type, value_of(it, "words"), 4999), "ward");
    run(30);
    assert_arrived("words");
    note->data[note->length - 1] = 'x';
    run(30);
    assert_arrived("note");
}

TEST(clients_that_join_at_different_times_share_few_versions_of_a_changing_value) {
    enum { SIZE = 1 << 20, CLIENTS = 60 };
    fixture_open((sim_options){.types = TYPES});
    it = spawn("it");
    tr_string *note = value_of(it, "note");
    while (note->length < SIZE) tr_string_appendf(note, "0123456789abcdef");
    for (int tick = 0; tick < 2 * CLIENTS; tick++) {
        if (tick % 2) arrive((peer_options){0});
        note->data[0] = (char)('A' + tick % 2);
        thing_touch(it, false);
        step();
    }
    size_t memory = 0;
    for (uint32_t i = 0; i < fixture->peers.count; i++)
        memory += tr_connection_get_stats(fixture->peers.items[i]->connection).memory;
    assert_true(memory < CLIENTS / 3 * SIZE);
}

static void grow_tree(int depth) {
    const tr_type *type = property_of(it, "root")->type->structure->properties[0]->type;
    tr_array *node = value_of(it, "root");
    while (node->count) node = node->items;
    for (int i = 0; i < depth; i++) node = tr_array_add(type, node);
    thing_touch(it, false);
    converge();
}

static int shown_depth(void) {
    int depth = 0;
    for (const tr_array *node = shown_value(client, it, "root"); node->count; node = node->items) depth++;
    return depth;
}

TEST(a_deep_tree_arrives_whole_or_is_reported) {
    open_with_queue(0);
    grow_tree(TR_CONTAINER_DEPTH_MAX);
    assert_int_equal(shown_depth(), TR_CONTAINER_DEPTH_MAX);
    assert_string_equal(problems(), "");
    grow_tree(1);
    assert_contains(problems(), "Thing.root");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_queue_that_shifts_costs_what_it_gained_however_far_it_shifts),
        SCENE(items_changed_in_place_are_sent_alone),
        SCENE(insertions_at_one_place_cost_little_and_are_reported_singly),
        SCENE(long_containers_arrive_through_random_edits_and_loss),
        SCENE(a_reference_added_to_a_long_list_is_revealed_with_its_target),
        SCENE(more_large_values_than_a_tick_looks_at_all_arrive),
        SCENE(a_very_long_array_is_encoded_over_several_ticks_and_ends_as_the_game_left_it),
        SCENE(a_new_owner_never_gets_the_very_long_array_of_the_old),
        SCENE(objects_that_come_into_view_together_enter_by_turns_unless_a_call_needs_them),
        SCENE(entries_can_be_slowed_but_the_game_state_never_waits),
        SCENE(a_kept_pointer_into_a_long_value_is_found_too),
        SCENE(clients_that_join_at_different_times_share_few_versions_of_a_changing_value),
        SCENE(a_deep_tree_arrives_whole_or_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

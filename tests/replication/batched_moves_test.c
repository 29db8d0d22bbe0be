/* Many things that all move in every tick, which the authority keeps in step and sends from its table of moves. */
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 count Replicated\n"
                            "    rpc Ping void NetMulticast Reliable\n"
                            "        param int32 n\n"
                            "class Other Thing\n"
                            "class Statue Thing\n";

enum { FEW = 100, MANY = 2500, RATE = 1000000 };

static peer *open_crowd(uint32_t count) {
    fixture_open((sim_options){.types = TYPES});
    for (uint32_t i = 0; i < count; i++) spawn_as(i % 3 ? "Thing" : "Other", "marcher");
    return join_with((peer_options){.rate_max = RATE, .rate_min = RATE});
}

/* Unevenly, so that a record read against the wrong baseline gives the wrong place. */
static void march(int ticks) {
    for (; ticks > 0; ticks--) {
        for (uint32_t i = 0; i < fixture->things.count; i++) {
            const tr_vec3 *at = value_of(fixture->things.items[i], "location");
            place(fixture->things.items[i], at->x + 0.25f * (float)(1 + tr_random_below(&fixture->random, 3)), 0);
        }
        step();
    }
}

static uint32_t misplaced(const peer *client) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < fixture->things.count; i++) {
        const thing *it = fixture->things.items[i];
        const tr_vec3 *seen = shown_value(client, it, "location");
        count += !tr_vec3_equal(*seen, *(const tr_vec3 *)value_of(it, "location"));
    }
    return count;
}

static uint64_t encodings(void) {
    return tr_writer_get_stats(fixture->writer)->encodings;
}

static void march_into_step(void) {
    march(40);
    uint64_t before = encodings();
    march(2);
    assert_int_equal(encodings(), before);
}

TEST(a_crowd_that_fills_several_packets_arrives_whole_each_tick) {
    peer *client = open_crowd(MANY);
    march_into_step();
    uint64_t packets = client->down.packets;
    march(1);
    assert_in_range(client->down.packets - packets, 3, 6);
    assert_int_equal(misplaced(client), 0);
}

TEST(the_coding_comes_to_fit_the_motion) {
    peer *client = open_crowd(250);
    uint64_t bytes = 0;
    for (int tick = 0; tick < 120; tick++) {
        if (tick == 100) bytes = client->down.bytes;
        for (uint32_t i = 0; i < fixture->things.count; i++) {
            thing *it = fixture->things.items[i];
            float seconds = (float)tick / 30, speed = 1 + 0.013f * (float)i, half = 0.1f * speed * seconds;
            tr_quat spin = {0.6f * sinf(half), 0.48f * sinf(half), 0.64f * sinf(half), cosf(half)};
            tr_quat start = tr_quat_from_rotation((tr_rotation){(float)(i % 80), (float)i, 0});
            *(tr_rotation *)value_of(it, "rotation") = tr_quat_to_rotation(tr_quat_multiply(spin, start));
            *(tr_vec3 *)value_of(it, "location") = tr_vec3_scale((tr_vec3){0.3f, -0.7f, 0.5f}, speed * seconds);
            thing_touch(it, true);
        }
        step();
    }
    assert_in_range((client->down.bytes - bytes) * 8 / (20 * 250), 4, 8);
}

static uint64_t bytes_of_marchers(bool with_statues) {
    peer *client = open_crowd(2);
    march(2);
    thing *marchers[600];
    for (size_t i = 0; i < TR_COUNT(marchers); i++) {
        marchers[i] = spawn_as("Thing", "marcher");
        if (with_statues) spawn_as("Statue", "statue");
    }
    converge();
    uint64_t bytes = 0;
    for (int tick = 0; tick < 60; tick++) {
        if (tick == 50) bytes = client->down.bytes;
        for (size_t i = 0; i < TR_COUNT(marchers); i++) place(marchers[i], 0.25f * (float)tick, 0);
        step();
    }
    return client->down.bytes - bytes;
}

TEST(what_stands_still_between_movers_costs_them_no_bits) {
    uint64_t alone = bytes_of_marchers(false);
    assert_in_range(bytes_of_marchers(true), alone, alone * 5 / 4);
}

TEST(those_in_a_lost_packet_keep_their_own_baseline) {
    peer *client = open_crowd(MANY);
    march_into_step();
    for (int round = 0; round < 4; round++) {
        client->down.drop_next = 1;
        march(1);
        assert_in_range(misplaced(client), 1, MANY / 2);
        for (int tick = 0; tick < 8; tick++) {
            march(1);
            assert_int_equal(misplaced(client), 0);
        }
    }
    march_into_step();
}

/* The later packets of a large one show the loss at once, while all are still in step. */
TEST(a_crowd_whose_last_step_is_lost_is_repaired) {
    for (uint32_t count = FEW; count <= 2 * MANY; count += 2 * MANY - FEW) {
        peer *client = open_crowd(count);
        march_into_step();
        client->down.drop_next = 1;
        march(1);
        assert_true(misplaced(client) >= FEW);
        converge();
        assert_int_equal(misplaced(client), 0);
    }
}

TEST(one_that_changes_a_field_or_is_called_falls_out_and_back_in) {
    peer *client = open_crowd(FEW);
    march_into_step();
    heard(client);
    set(fixture->things.items[70], "count", "5");
    assert_int_equal(call(fixture->things.items[9], "Ping", 1), TR_OK);
    march(1);
    assert_heard(client, "marcher{count=5} marcher.Ping(1)");
    march_into_step();
    assert_int_equal(misplaced(client), 0);
}

TEST(explain_knows_the_ticks_of_one_batched) {
    peer *client = open_crowd(FEW);
    march_into_step();
    tr_explanation why = tr_connection_explain(client->connection, fixture->things.items[80]->net, NULL);
    assert_int_equal(why.sent_tick, why.tick);
    assert_int_equal(why.acked_tick, why.tick - 1);
    assert_int_equal(why.reason, TR_REASON_IN_FLIGHT);
}

static double bits_of(const char *cls) {
    return (double)tr_writer_bits(fixture->writer, tr_registry_find_class(fixture->registry, cls), NULL);
}

TEST(each_class_is_charged_for_its_own_moves) {
    peer *client = open_crowd(FEW);
    march_into_step();
    double things = -bits_of("Thing"), others = -bits_of("Other"), received = -8.0 * (double)state_bytes(client);
    march(20);
    things += bits_of("Thing");
    others += bits_of("Other");
    received += 8.0 * (double)state_bytes(client);
    assert_float_equal(things / others, 2, 0.2);
    assert_float_equal((things + others) / received, 1, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_crowd_that_fills_several_packets_arrives_whole_each_tick),
        SCENE(the_coding_comes_to_fit_the_motion),
        SCENE(what_stands_still_between_movers_costs_them_no_bits),
        SCENE(those_in_a_lost_packet_keep_their_own_baseline),
        SCENE(a_crowd_whose_last_step_is_lost_is_repaired),
        SCENE(one_that_changes_a_field_or_is_called_falls_out_and_back_in),
        SCENE(explain_knows_the_ticks_of_one_batched),
        SCENE(each_class_is_charged_for_its_own_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Links on the routes that players have: thin, long, lossy, and with a small MTU. */
#include "tests/proto/link/pair.h"
#include "tests/support/unit.h"

enum { HZ = 30, PAYLOAD = 1175 };

static pair open_path(uint32_t rate_max, uint64_t delay_ms, uint64_t seed) {
    tr_link_options options = PAIR_OPTIONS;
    options.rate_max = rate_max;
    pair both = pair_open(options, seed);
    pair_set_path(&both, (tr_link_path){.payload_max = PAYLOAD});
    both.weather = (weather){.delay_ns = delay_ms * TR_NS_PER_MS, .queue_ns = 100 * TR_NS_PER_S, .overhead = 47};
    both.a.bodies_per_tick = 1000;
    both.a.body_size = TR_PAYLOAD_MAX;
    return both;
}

typedef struct measurement {
    uint64_t longest_queue_ms, bytes_per_s;
} measurement;

static measurement measure(pair *both, unsigned seconds) {
    measurement result = {0};
    uint64_t before = tr_link_get_stats(both->b.link)->bytes_received;
    for (unsigned tick = 0; tick < seconds * HZ; tick++) {
        pair_run(both, 1);
        uint64_t queue_ms = tr_elapsed(both->now_ns, both->a.way_out.bottleneck_free_ns) / TR_NS_PER_MS;
        result.longest_queue_ms = TR_MAX(result.longest_queue_ms, queue_ms);
    }
    result.bytes_per_s = (tr_link_get_stats(both->b.link)->bytes_received - before) / seconds;
    return result;
}

TEST(a_thin_route_with_a_deep_queue_is_filled_and_its_delay_stays_under_a_second) {
    const uint32_t rates[] = {100000, 10000000}, delays_ms[] = {5, 60, 200};
    for (size_t i = 0; i < TR_COUNT(rates) * TR_COUNT(delays_ms) * 2; i++) {
        pair both = open_path(rates[i % 2], delays_ms[i / 2 % 3], i);
        both.weather.bytes_per_s = 16000;
        both.weather.loss = i < 6 ? 0 : 0.05;
        assert_in_range(measure(&both, 10).longest_queue_ms, 1, 999);
        measurement later = measure(&both, 120);
        assert_in_range(later.longest_queue_ms, 1, 999);
        assert_in_range(later.bytes_per_s, 13500, 16000);
        pair_close(&both);
    }
}

TEST(the_delay_stays_under_a_second_on_a_route_of_four_kilobytes_a_second) {
    pair both = open_path(100000, 30, 1);
    both.weather.bytes_per_s = 4000;
    measure(&both, 15);
    measurement later = measure(&both, 120);
    assert_in_range(later.longest_queue_ms, 1, 999);
    assert_in_range(later.bytes_per_s, 3000, 4000);
    pair_close(&both);
}

TEST(a_route_that_turns_thin_is_drained_and_is_used_again_when_it_widens) {
    pair both = open_path(100000, 20, 1);
    assert_in_range(measure(&both, 10).bytes_per_s, 97000, 101000);
    both.weather.bytes_per_s = 16000;
    assert_in_range(measure(&both, 3).longest_queue_ms, 1, 999);
    assert_in_range(measure(&both, 20).longest_queue_ms, 1, 500);
    assert_in_range(tr_link_get_stats(both.a.link)->rate, 12000, 18000);
    both.weather.bytes_per_s = 0;
    measure(&both, 8);
    assert_in_range(measure(&both, 5).bytes_per_s, 97000, 101000);
    pair_close(&both);
}

TEST(random_loss_and_jitter_on_a_fat_route_leave_the_floor_of_the_rate) {
    const double losses[] = {0.05, 0.1, 0.3};
    for (size_t i = 0; i < 2 * TR_COUNT(losses); i++) {
        pair both = open_path(100000, i % 2 ? 150 : 20, i);
        both.weather.loss = losses[i / 2];
        both.weather.jitter_ns = 60 * TR_NS_PER_MS;
        assert_true((double)measure(&both, 60).bytes_per_s > 0.93 * 32000 * (1 - both.weather.loss));
        pair_close(&both);
    }
}

TEST(a_route_that_grows_longer_is_not_taken_for_a_queue) {
    pair both = open_path(100000, 10, 1);
    measure(&both, 5);
    both.weather.delay_ns = 300 * TR_NS_PER_MS;
    measure(&both, 8);
    assert_true(measure(&both, 5).bytes_per_s > 30000);
    pair_close(&both);
}

TEST(a_fast_long_route_reaches_its_rate) {
    pair both = open_path(2000000, 100, 1);
    measure(&both, 3);
    assert_true(measure(&both, 2).bytes_per_s > 1950000);
    pair_close(&both);
}

TEST(a_stalled_reader_on_a_reliable_path_has_only_a_moment_of_packets_queued) {
    pair both = open_path(100000, 10, 1);
    pair_set_path(&both, (tr_link_path){.payload_max = PAYLOAD, .reliable = true});
    both.a.bodies_per_tick = 1;
    both.a.body_size = 20;
    pair_run(&both, HZ);
    both.b_is_stalled = true;
    uint64_t before = both.a.tracked;
    pair_run(&both, 20 * HZ);
    assert_in_range(both.a.tracked - before, 1, HZ / 3);

    both.b_is_stalled = false;
    pair_run(&both, HZ);
    assert_true(both.a.tracked - before > HZ - 3);
    assert_int_equal(tr_link_get_stats(both.a.link)->packets_lost, 0);
    pair_close(&both);
}

TEST(packets_shrink_within_two_seconds_when_large_ones_vanish_and_grow_again_later) {
    const uint32_t mtus[] = {1150, 1000, 800, TR_PAYLOAD_MIN}, found[] = {1100, 960, 720, TR_PAYLOAD_MIN};
    for (size_t i = 0; i < TR_COUNT(mtus); i++) {
        pair both = open_path(100000, 30, i);
        pair_run(&both, HZ);
        both.weather.mtu = mtus[i];
        pair_run(&both, 2 * HZ);
        assert_int_equal(tr_link_packet_size(both.a.link), found[i]);
        measure(&both, 5);
        assert_true(measure(&both, 5).bytes_per_s > 95000);
        both.weather.mtu = 0;
        pair_run(&both, 31 * HZ);
        assert_int_equal(tr_link_packet_size(both.a.link), PAYLOAD);
        pair_close(&both);
    }
}

TEST(an_outage_does_not_shrink_packets) {
    pair both = open_path(100000, 30, 1);
    for (int tick = 0; tick < 20 * HZ; tick++) {
        both.weather.loss = tick / HZ % 5 == 3;
        pair_run(&both, 1);
        assert_int_equal(tr_link_packet_size(both.a.link), PAYLOAD);
    }
    pair_close(&both);
}

TEST(messages_that_were_cut_for_a_wider_path_get_through_a_narrow_one) {
    static const uint8_t message[3000] = {[2999] = 9};
    pair both = open_path(100000, 30, 1);
    both.a.bodies_per_tick = 0;
    both.weather.mtu = TR_PAYLOAD_MIN;
    tr_link_send_reliable(both.a.link, message, sizeof message);
    pair_run(&both, 3 * HZ);
    tr_bytes got;
    assert_true(tr_link_peek_reliable(both.b.link, &got));
    assert_memory_equal(got.data, message, sizeof message);

    tr_link_send_unreliable(both.a.link, message, TR_UNRELIABLE_MAX);
    pair_run(&both, HZ / 2);
    assert_true(tr_link_next_unreliable(both.b.link, &got));
    assert_int_equal(got.size, TR_UNRELIABLE_MAX);
    pair_close(&both);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thin_route_with_a_deep_queue_is_filled_and_its_delay_stays_under_a_second),
        cmocka_unit_test(the_delay_stays_under_a_second_on_a_route_of_four_kilobytes_a_second),
        cmocka_unit_test(a_route_that_turns_thin_is_drained_and_is_used_again_when_it_widens),
        cmocka_unit_test(random_loss_and_jitter_on_a_fat_route_leave_the_floor_of_the_rate),
        cmocka_unit_test(a_route_that_grows_longer_is_not_taken_for_a_queue),
        cmocka_unit_test(a_fast_long_route_reaches_its_rate),
        cmocka_unit_test(a_stalled_reader_on_a_reliable_path_has_only_a_moment_of_packets_queued),
        cmocka_unit_test(packets_shrink_within_two_seconds_when_large_ones_vanish_and_grow_again_later),
        cmocka_unit_test(an_outage_does_not_shrink_packets),
        cmocka_unit_test(messages_that_were_cut_for_a_wider_path_get_through_a_narrow_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

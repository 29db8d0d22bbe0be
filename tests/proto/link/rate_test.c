#include "tests/proto/link/pair.h"
#include "tests/support/unit.h"

static pair busy_pair(void) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    both.weather.delay_ns = 30 * TR_NS_PER_MS;
    both.a.bodies_per_tick = 1000;
    both.a.body_size = 1100;
    return both;
}

TEST(the_budget_gives_the_full_rate_at_any_tick_rate) {
    const unsigned tick_rates[] = {1, 7, 30, 240};
    for (size_t i = 0; i < TR_COUNT(tick_rates); i++) {
        pair both = busy_pair();
        both.tick_ns = TR_NS_PER_S / tick_rates[i];
        pair_run(&both, 10 * tick_rates[i] + 1);
        assert_near((double)tr_link_get_stats(both.a.link)->bytes_sent, 1000000, 6000);
        pair_close(&both);
    }
}

TEST(an_idle_link_saves_up_only_two_ticks) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    pair_run(&both, 300);
    assert_near((double)tr_link_send_budget(both.a.link, both.now_ns), 2 * 100000 / 30.0, 10);
    pair_close(&both);
}

TEST(loss_lowers_the_rate_to_its_floor_and_it_recovers) {
    pair both = busy_pair();
    const tr_link_stats *stats = tr_link_get_stats(both.a.link);
    both.weather.loss = 0.3;
    pair_run(&both, 300);
    assert_in_range(stats->rate, 32000, 46000);
    assert_near(stats->loss, 0.3, 0.15);
    both.weather.loss = 0;
    pair_run(&both, 150);
    assert_int_equal(stats->rate, 100000);
    pair_close(&both);
}

TEST(rare_loss_and_jitter_leave_most_of_the_rate) {
    pair both = busy_pair();
    both.weather.loss = 0.01;
    both.weather.jitter_ns = 40 * TR_NS_PER_MS;
    pair_run(&both, 900);
    assert_true(tr_link_get_stats(both.a.link)->bytes_sent > 30 * 88000);
    pair_close(&both);
}

TEST(a_growing_queue_lowers_the_rate_without_any_loss) {
    pair both = busy_pair();
    const tr_link_stats *stats = tr_link_get_stats(both.a.link);
    both.weather.bytes_per_s = 50000;
    pair_run(&both, 300);
    tr_link_stats before = *stats;
    for (int tick = 0; tick < 60 * 30; tick++) {
        pair_run(&both, 1);
        assert_true(tr_elapsed(both.now_ns, both.a.way_out.bottleneck_free_ns) < 300 * TR_NS_PER_MS);
    }
    assert_int_equal(stats->packets_lost, before.packets_lost);
    assert_true(stats->bytes_sent - before.bytes_sent > 60 * 43000);
    pair_close(&both);
}

static void pass(tr_link *from, tr_link *to, uint64_t sent_ms, uint64_t arrives_ms) {
    uint8_t bytes[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(from, sent_ms * TR_NS_PER_MS, bytes, 0);
    tr_link_end_packet(from, bytes, size, true);
    tr_packet packet;
    assert_int_equal(tr_link_parse(to, bytes, size, &packet), TR_OK);
    assert_int_equal(tr_link_accept(to, arrives_ms * TR_NS_PER_MS, &packet, NULL), TR_OK);
}

TEST(the_round_trip_leaves_out_the_time_that_the_peer_held_its_ack) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    pass(both.a.link, both.b.link, 1000, 1020);
    pass(both.b.link, both.a.link, 1090, 1110);
    assert_int_equal(tr_link_get_stats(both.a.link)->rtt_ns, 40 * TR_NS_PER_MS);
    pair_close(&both);
}

TEST(an_end_that_asks_for_no_acks_still_measures_a_long_round_trip) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    both.tick_ns = TR_NS_PER_S / 128;
    both.weather.delay_ns = 400 * TR_NS_PER_MS;
    both.a.bodies_per_tick = 1;
    pair_run(&both, 1000);
    assert_near((double)tr_link_get_stats(both.b.link)->rtt_ns / 1e6, 800, 20);
    pair_close(&both);
}

TEST(a_silent_peer_costs_bounded_memory_and_every_packet_still_gets_its_status) {
    pair both = busy_pair();
    both.a.body_size = 1;
    both.weather.loss = 1;
    pair_run(&both, 900);
    assert_true(tr_link_memory(both.a.link) < 64 << 10);
    assert_in_range(both.a.tracked - both.a.statuses, 1, 1024);
    assert_int_equal(both.a.delivered, 0);
    pair_close(&both);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_gives_the_full_rate_at_any_tick_rate),
        cmocka_unit_test(an_idle_link_saves_up_only_two_ticks),
        cmocka_unit_test(loss_lowers_the_rate_to_its_floor_and_it_recovers),
        cmocka_unit_test(rare_loss_and_jitter_leave_most_of_the_rate),
        cmocka_unit_test(a_growing_queue_lowers_the_rate_without_any_loss),
        cmocka_unit_test(the_round_trip_leaves_out_the_time_that_the_peer_held_its_ack),
        cmocka_unit_test(an_end_that_asks_for_no_acks_still_measures_a_long_round_trip),
        cmocka_unit_test(a_silent_peer_costs_bounded_memory_and_every_packet_still_gets_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

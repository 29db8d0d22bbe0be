#include "tests/proto/link/pair.h"
#include "tests/support/unit.h"

static uint8_t *patterned(size_t size, uint64_t seed) {
    uint8_t *bytes = tr_alloc(size, 1);
    tr_random random = {seed};
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)tr_random_next(&random);
    return bytes;
}

static tr_status send_patterned(tr_link *link, size_t size, uint64_t seed) {
    uint8_t *bytes = patterned(size, seed);
    tr_status status = tr_link_send_reliable(link, bytes, size);
    free(bytes);
    return status;
}

static bool pop_patterned(tr_link *link, size_t size, uint64_t seed) {
    tr_bytes message;
    if (!tr_link_peek_reliable(link, &message)) return false;
    uint8_t *expected = patterned(size, seed);
    assert_int_equal(message.size, size);
    assert_int_equal(memcmp(message.data, expected, size), 0);
    free(expected);
    tr_link_pop_reliable(link);
    return true;
}

static void await_patterned(pair *both, size_t size, uint64_t seed) {
    for (int ticks = 0; !pop_patterned(both->b.link, size, seed); ticks++) {
        assert_true(ticks < 3000);
        pair_run(both, 1);
    }
}

static tr_link_options fast_options(void) {
    tr_link_options options = PAIR_OPTIONS;
    options.rate_max = options.rate_min = 10000000;
    return options;
}

static void spoil(pair *both) {
    both->weather.loss = 0.3;
    both->weather.duplicates = 0.1;
    both->declined = 0.05;
    both->weather.delay_ns = 40 * TR_NS_PER_MS;
    both->weather.jitter_ns = 80 * TR_NS_PER_MS;
}

static void assert_falls_silent(pair *both) {
    both->a.bodies_per_tick = both->b.bodies_per_tick = 0;
    both->weather.loss = both->declined = 0;
    pair_run(both, 90);
    const tr_link_stats *a = tr_link_get_stats(both->a.link), *b = tr_link_get_stats(both->b.link);
    uint64_t sent = a->packets_sent + b->packets_sent;
    pair_run(both, 200);
    assert_int_equal(a->packets_sent + b->packets_sent, sent);
    assert_int_equal(both->a.statuses, both->a.tracked);
    assert_int_equal(both->b.statuses, both->b.tracked);
    assert_int_equal(tr_link_reliable_consumed(both->a.link), tr_link_reliable_sent(both->a.link));
}

static size_t size_of_message(unsigned index) {
    return index % 17 == 0 ? 3000 + 31 * index : 1 + index * 7 % 300;
}

TEST(reliable_messages_arrive_once_and_in_order_across_wraps_on_a_bad_network) {
    const uint64_t starts[] = {0, 65536 - 20, (UINT64_C(1) << 32) - 20};
    for (uint64_t seed = 0; seed < 12; seed++) {
        tr_link_options options = PAIR_OPTIONS;
        options.first_packet = options.first_message = starts[seed % 3];
        pair both = pair_open(options, seed);
        spoil(&both);
        both.a.bodies_per_tick = both.b.bodies_per_tick = seed % 2;
        for (unsigned sent = 0, popped = 0, ticks = 0; popped < 200; ticks++) {
            assert_true(ticks < 3000);
            if (sent < 200) assert_int_equal(send_patterned(both.a.link, size_of_message(sent), sent), TR_OK);
            sent++;
            pair_run(&both, 1);
            while (pop_patterned(both.b.link, size_of_message(popped), popped)) popped++;
        }
        assert_falls_silent(&both);
        pair_close(&both);
    }
}

TEST(two_messages_arrive_once_however_many_packets_lie_between_them) {
    const uint64_t gaps[] = {32767, 32768, 32769, 65536};
    for (size_t i = 0; i < TR_COUNT(gaps); i++) {
        pair both = pair_open(fast_options(), i);
        send_patterned(both.a.link, 10, 1);
        await_patterned(&both, 10, 1);
        const tr_link_stats *stats = tr_link_get_stats(both.a.link);
        for (uint64_t last = stats->packets_sent + gaps[i]; stats->packets_sent < last; pair_run(&both, 1)) {
            both.a.bodies_per_tick = (unsigned)TR_MIN(last - stats->packets_sent, 300);
        }
        both.a.bodies_per_tick = 0;
        send_patterned(both.a.link, 11, 2);
        await_patterned(&both, 11, 2);
        assert_falls_silent(&both);
        assert_false(pop_patterned(both.b.link, 11, 2));
        assert_int_equal(both.a.delivered, gaps[i]);
        pair_close(&both);
    }
}

TEST(numbers_stay_certain_after_an_outage_longer_than_their_short_form) {
    pair both = pair_open(fast_options(), 1);
    both.a.bodies_per_tick = 1;
    pair_run(&both, 5);
    assert_falls_silent(&both);
    for (int i = 0; i < 65536; i++) {
        uint8_t packet[TR_PAYLOAD_MAX];
        tr_link_end_packet(both.a.link, packet, tr_link_begin_packet(both.a.link, both.now_ns, packet, 0), false);
    }
    assert_true(tr_link_memory(both.a.link) < 16384);
    both.a.bodies_per_tick = 1;
    pair_run(&both, 30);
    uint64_t header_bytes = both.a.header_bytes;
    pair_run(&both, 10);
    assert_true(both.a.header_bytes - header_bytes < 80);
    assert_falls_silent(&both);
    assert_int_equal(both.a.delivered, both.a.tracked);
    pair_close(&both);
}

TEST(hundreds_of_packets_a_tick_get_true_notices_from_a_peer_that_answers_once_a_tick) {
    pair both = pair_open(fast_options(), 7);
    both.a.bodies_per_tick = 250;
    both.weather.loss = 0.3;
    pair_run(&both, 100);
    assert_falls_silent(&both);
    assert_true(both.a.tracked > 15000);
    assert_true(both.a.delivered > both.a.tracked * 45 / 100); /* 70% arrive, and 70% of the acks */
    pair_close(&both);
}

TEST(the_largest_message_arrives_and_one_byte_more_is_refused) {
    tr_link_options options = fast_options();
    options.send_message_max = options.receive_message_max = 3 << 20;
    pair both = pair_open(options, 3);
    spoil(&both);
    assert_int_equal(send_patterned(both.a.link, 3 << 20, 1), TR_OK);
    assert_int_equal(send_patterned(both.a.link, (3 << 20) + 1, 2), TR_ERR_LIMIT);
    assert_int_equal(send_patterned(both.a.link, 10, 3), TR_OK);
    await_patterned(&both, 3 << 20, 1);
    await_patterned(&both, 10, 3);
    assert_falls_silent(&both);
    pair_run(&both, 200);
    assert_true(tr_link_memory(both.a.link) < 8192);
    assert_true(tr_link_memory(both.b.link) < 16384);
    pair_close(&both);
}

TEST(a_receiver_that_stops_popping_stops_the_sender_and_loses_nothing) {
    tr_link_options options = fast_options();
    options.send_queue_max = 1 << 20;
    pair both = pair_open(options, 4);
    unsigned accepted = 0;
    while (send_patterned(both.a.link, 1000, accepted) == TR_OK) accepted++;
    assert_int_equal(accepted, (1 << 20) / tr_link_message_cost(1000));
    assert_int_equal(send_patterned(both.a.link, 1000, 0), TR_ERR_FULL);

    pair_run(&both, 100);
    assert_true(tr_link_memory(both.b.link) < 400 << 10);
    assert_false(tr_link_has_messages(both.a.link));
    assert_int_equal(tr_link_reliable_consumed(both.a.link), 0);
    for (unsigned i = 0; i < accepted; i++) await_patterned(&both, 1000, i);
    assert_falls_silent(&both);
    assert_int_equal(tr_link_queue_room(both.a.link), 1 << 20);
    pair_close(&both);
}

TEST(news_of_a_taken_message_outlasts_a_loss_and_a_long_stall) {
    pair both = pair_open(PAIR_OPTIONS, 8);
    send_patterned(both.a.link, 10, 1);
    await_patterned(&both, 10, 1);
    both.b.way_out.drop_next = 1;
    pair_run(&both, 1);
    assert_int_equal(tr_link_reliable_consumed(both.a.link), 0);
    both.now_ns += 10 * TR_NS_PER_S;
    assert_falls_silent(&both);
    pair_close(&both);
}

TEST(unreliable_messages_go_once_and_are_dropped_when_stale) {
    pair both = pair_open(PAIR_OPTIONS, 5);
    static const uint8_t large[TR_UNRELIABLE_MAX + 1];
    assert_int_equal(tr_link_send_unreliable(both.a.link, large, sizeof large), TR_ERR_LIMIT);
    tr_link_set_rates(both.a.link, 5000, 5000);
    unsigned accepted = 0, received = 0;
    while (tr_link_send_unreliable(both.a.link, large, TR_UNRELIABLE_MAX) == TR_OK) accepted++;
    pair_run(&both, 30);
    for (tr_bytes message; tr_link_next_unreliable(both.b.link, &message);) received++;
    assert_in_range(received, 1, 4);
    assert_int_equal(tr_link_get_stats(both.a.link)->unreliable_dropped, accepted - received + 1);
    pair_close(&both);
}

TEST(a_steady_link_has_small_headers_and_stops_allocating) {
    pair both = pair_open(PAIR_OPTIONS, 6);
    both.weather.delay_ns = 50 * TR_NS_PER_MS;
    both.a.bodies_per_tick = 1;
    both.a.body_size = 200;
    pair_run(&both, 30);
    size_t memory = tr_link_memory(both.a.link);
    pair_run(&both, 1000);
    assert_int_equal(tr_link_memory(both.a.link), memory);
    assert_true(memory < 2048);
    assert_near((double)both.a.header_bytes / (double)both.a.tracked, 5.2, 0.4);
    pair_close(&both);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reliable_messages_arrive_once_and_in_order_across_wraps_on_a_bad_network),
        cmocka_unit_test(two_messages_arrive_once_however_many_packets_lie_between_them),
        cmocka_unit_test(numbers_stay_certain_after_an_outage_longer_than_their_short_form),
        cmocka_unit_test(hundreds_of_packets_a_tick_get_true_notices_from_a_peer_that_answers_once_a_tick),
        cmocka_unit_test(the_largest_message_arrives_and_one_byte_more_is_refused),
        cmocka_unit_test(a_receiver_that_stops_popping_stops_the_sender_and_loses_nothing),
        cmocka_unit_test(news_of_a_taken_message_outlasts_a_loss_and_a_long_stall),
        cmocka_unit_test(unreliable_messages_go_once_and_are_dropped_when_stale),
        cmocka_unit_test(a_steady_link_has_small_headers_and_stops_allocating),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

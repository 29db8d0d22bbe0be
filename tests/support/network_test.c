#include "tests/support/network.h"

#include "tests/support/unit.h"

static void send_text(route *way, uint64_t now_ns, const char *letters) {
    for (; *letters; letters++) route_send(way, now_ns, (const uint8_t *)letters, 1);
}

static const char *arrivals(route *way, uint64_t now_ns) {
    static char letters[4096];
    size_t count = 0;
    for (datagram packet; route_receive(way, now_ns, &packet);) letters[count++] = (char)packet.bytes[0];
    letters[count] = '\0';
    return letters;
}

TEST(datagrams_keep_their_order_and_take_their_time) {
    route way = {.weather.delay_ns = 50};
    send_text(&way, 100, "abc");
    assert_string_equal(arrivals(&way, 149), "");
    assert_string_equal(arrivals(&way, 150), "abc");
    route_free(&way);
}

TEST(a_script_drops_holds_and_reverses) {
    route way = {.drop_next = 1, .holding = true};
    send_text(&way, 0, "abcd");
    assert_string_equal(arrivals(&way, 10), "");
    route_release(&way, 10, true);
    assert_string_equal(arrivals(&way, 10), "dcb");
    route_free(&way);
}

TEST(weather_loses_repeats_and_reorders) {
    route way = {.weather = {.loss = 0.3, .duplicates = 0.1, .jitter_ns = 1000}};
    for (int i = 0; i < 1000; i++) send_text(&way, 0, i < 500 ? "a" : "b");
    const char *letters = arrivals(&way, 1000);
    assert_in_range(strlen(letters), 720, 820);
    assert_contains(letters, "ba");
    route_free(&way);
}

TEST(a_bottleneck_queues_and_then_drops) {
    route way = {.weather.bytes_per_s = 4};
    send_text(&way, 0, "abcde");
    assert_string_equal(arrivals(&way, 500000000), "ab");
    assert_string_equal(arrivals(&way, UINT64_MAX), "c");
    route_free(&way);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(datagrams_keep_their_order_and_take_their_time),
        cmocka_unit_test(a_script_drops_holds_and_reverses),
        cmocka_unit_test(weather_loses_repeats_and_reorders),
        cmocka_unit_test(a_bottleneck_queues_and_then_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

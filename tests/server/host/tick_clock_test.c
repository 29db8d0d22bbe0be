#include "base/random.h"
#include "server/host/tick_clock.h"
#include "tests/support/unit.h"

#define DAY_S UINT64_C(86400)

static unsigned run_due_ticks(tr_tick_clock *clock, uint64_t now_ns) {
    unsigned count = 0;
    for (; now_ns >= tr_tick_clock_due_ns(clock); count++) tr_tick_clock_advance(clock, now_ns, 4);
    return count;
}

TEST(an_hour_of_uneven_wake_ups_after_a_month_has_every_tick) {
    tr_tick_clock clock = {.start_ns = 123456789, .hz = 60, .tick = 30 * DAY_S * 60};
    uint64_t now_ns = clock.start_ns + 30 * DAY_S * TR_NS_PER_S, end_ns = now_ns + 3600 * TR_NS_PER_S, ticks = 0;
    for (tr_random random = {1}; now_ns < end_ns; now_ns += tr_random_below(&random, 50 * TR_NS_PER_MS)) {
        ticks += run_due_ticks(&clock, now_ns);
    }
    assert_int_equal(ticks + run_due_ticks(&clock, end_ns - 1), 216000);
    assert_int_equal(clock.skipped, 0);
}

TEST(deadlines_stay_exact_for_a_century) {
    tr_tick_clock clock = {.hz = 240, .tick = 36500 * DAY_S * 240 + 120};
    assert_int_equal(tr_tick_clock_due_ns(&clock), 36500 * DAY_S * TR_NS_PER_S + TR_NS_PER_S / 2);
}

TEST(after_a_stall_a_few_ticks_catch_up_and_the_rest_are_counted) {
    tr_tick_clock clock = {.hz = 30};
    assert_int_equal(run_due_ticks(&clock, 0), 1);
    assert_int_equal(run_due_ticks(&clock, 10 * TR_NS_PER_S + 1), 1 + 4);
    assert_int_equal(clock.skipped, 300 - 5);
    assert_int_equal(clock.tick, 6);
    assert_int_equal(tr_tick_clock_due_ns(&clock), 10 * TR_NS_PER_S + TR_NS_PER_S / 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_of_uneven_wake_ups_after_a_month_has_every_tick),
        cmocka_unit_test(deadlines_stay_exact_for_a_century),
        cmocka_unit_test(after_a_stall_a_few_ticks_catch_up_and_the_rest_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

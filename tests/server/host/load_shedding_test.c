#include "server/host/load_shedding.h"
#include "tests/support/unit.h"

#define MS UINT64_C(1000000)
#define PERIOD_NS (33 * MS)

/* `writing_ms` is what writing to every client takes. Gives how long the last tick took. */
static uint64_t run_ticks(tr_load_shedder *shedder, int ticks, uint64_t game_ms, uint64_t writing_ms) {
    tr_tick_load load = {.period_ns = PERIOD_NS};
    for (int tick = 0; tick < ticks; tick++) {
        load.writing_ns = writing_ms * MS / (shedder->skipped + 1);
        load.took_ns = game_ms * MS + load.writing_ns;
        tr_load_shedder_update(shedder, load);
    }
    return load.took_ns;
}

TEST(a_server_that_keeps_up_sheds_nothing) {
    tr_load_shedder shedder = {0};
    assert_int_equal(run_ticks(&shedder, 100, 10, 23), 33 * MS);
}

TEST(one_long_tick_sheds_nothing_and_two_do) {
    tr_load_shedder shedder = {0};
    run_ticks(&shedder, 1, 10, 90);
    run_ticks(&shedder, 1, 10, 1);
    run_ticks(&shedder, 1, 10, 90);
    assert_int_equal(shedder.skipped, 0);
    run_ticks(&shedder, 1, 10, 90);
    assert_int_equal(shedder.skipped, 1);
}

TEST(an_overloaded_server_settles_within_its_period) {
    tr_load_shedder shedder = {0};
    run_ticks(&shedder, 4, 10, 64);
    for (int tick = 0; tick < 300; tick++) assert_int_equal(run_ticks(&shedder, 1, 10, 64), 26 * MS);
}

TEST(every_tick_is_sent_again_once_the_load_has_passed) {
    tr_load_shedder shedder = {0};
    run_ticks(&shedder, 30, 10, 56);
    assert_int_equal(run_ticks(&shedder, 46, 10, 18), 28 * MS);
}

TEST(slow_game_code_costs_clients_no_updates) {
    tr_load_shedder shedder = {0};
    assert_int_equal(run_ticks(&shedder, 100, 50, 5), 55 * MS);
    run_ticks(&shedder, 30, 10, 56);
    assert_int_equal(run_ticks(&shedder, 100, 50, 5), 55 * MS);
}

TEST(a_client_has_at_least_five_turns_a_second) {
    tr_load_shedder shedder = {0};
    assert_int_equal(run_ticks(&shedder, 100, 10, 600), 110 * MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_that_keeps_up_sheds_nothing),
        cmocka_unit_test(one_long_tick_sheds_nothing_and_two_do),
        cmocka_unit_test(an_overloaded_server_settles_within_its_period),
        cmocka_unit_test(every_tick_is_sent_again_once_the_load_has_passed),
        cmocka_unit_test(slow_game_code_costs_clients_no_updates),
        cmocka_unit_test(a_client_has_at_least_five_turns_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

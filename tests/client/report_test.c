#include "client/bots/report.h"

#include "proto/link/link.h"
#include "tests/support/unit.h"

/* Ten bots for two seconds, with round trips of 1 to 100 ms. */
static tr_run_results *healthy_run(void) {
    static tr_run_results results;
    results = (tr_run_results){.busiest_cpu_share = 0.2};
    uint64_t *counts = results.window.counts;
    counts[TR_COUNTER_WALL_NS] = 2 * TR_NS_PER_S;
    counts[TR_COUNTER_CLIENT_US] = 20000000;
    counts[TR_COUNTER_REPLICA_US] = 7 * counts[TR_COUNTER_CLIENT_US];
    counts[TR_COUNTER_UPDATES] = 6000;
    counts[TR_COUNTER_BYTES_RECEIVED] = 24000;
    for (uint64_t ms = 1; ms <= 100; ms++)
        tr_histogram_record(&results.window.timings[TR_TIMING_RTT], ms * TR_NS_PER_MS);
    results.whole.stages[TR_BOT_PLAYING] = 10;
    return &results;
}

static double figure(const tr_run_results *results, const char *requirement, const char *path) {
    tr_bots_options options = {.count = 10, .processes = 1, .requirements = {{requirement}, requirement != NULL}};
    json_t *report = tr_report_make(&options, results);
    double number = tr_report_number(report, path);
    json_decref(report);
    return number;
}

static bool passes(const char *requirement) {
    return figure(healthy_run(), requirement, "passed") == 1;
}

TEST(percentiles_are_within_two_percent_at_any_scale) {
    for (uint64_t us = 1; us < UINT32_MAX; us = us * 3 / 2 + 1) {
        tr_histogram histogram = {0};
        tr_histogram_record(&histogram, us * 1000);
        assert_near(tr_histogram_percentile_ms(&histogram, 50) * 1000 / (double)us, 1, 0.02);
    }
    assert_near(figure(healthy_run(), NULL, "rtt_ms.p50"), 50, 1);
    assert_near(figure(healthy_run(), NULL, "rtt_ms.p90"), 90, 2);
    assert_near(figure(healthy_run(), NULL, "rtt_ms.mean"), 50.5, 0);
}

TEST(a_window_leaves_out_what_came_before_it) {
    static tr_bot_counters before, after;
    tr_histogram_record(&before.timings[TR_TIMING_RTT], 900 * TR_NS_PER_MS);
    after = before;
    tr_histogram_record(&after.timings[TR_TIMING_RTT], 10 * TR_NS_PER_MS);
    tr_bot_counters_since(&after, &before);
    assert_near(tr_histogram_percentile_ms(&after.timings[TR_TIMING_RTT], 100), 10, 0.2);
}

TEST(rates_follow_from_the_counters) {
    assert_near(figure(healthy_run(), NULL, "updates_per_s"), 3000, 0);
    assert_near(figure(healthy_run(), NULL, "bytes_per_client_s"), 1200, 0);
    assert_near(figure(healthy_run(), NULL, "bytes_per_update"), 4, 0);
    assert_near(figure(healthy_run(), NULL, "in_view"), 7, 0);
}

TEST(each_relation_holds_on_its_own_side_of_the_bound) {
    const char *met[] = {"in_view<8", "in_view<=7", " in_view >= 7 ", "in_view>6.5", "in_view==7", "in_view!=8"};
    const char *unmet[] = {"in_view<7", "in_view<=6", "in_view>=8", "in_view>7", "in_view==8", "in_view!=7"};
    for (size_t i = 0; i < sizeof met / sizeof *met; i++) {
        assert_true(passes(met[i]));
        assert_false(passes(unmet[i]));
    }
}

TEST(a_figure_that_was_not_measured_meets_nothing) {
    assert_false(passes("rpc_ms.p99<100"));
    assert_false(passes("server_tick_ms.p99<100"));
}

TEST(a_requirement_is_checked_before_the_run) {
    tr_error error;
    assert_int_equal(tr_requirement_check("verify.mismatches==0", &error), TR_OK);
    assert_int_equal(tr_requirement_check("rtt_msec.p99<5", &error), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_requirement_check("rtt_ms<5", &error), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_requirement_check("conected>5", &error), TR_ERR_NOT_FOUND);
    assert_contains(error.message, "did you mean connected");
    const char *malformed[] = {"", "in_view", "in_view<", "in_view<>3", "in_view!3", "in_view<3ms", "in_view<nan"};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
        assert_int_equal(tr_requirement_check(malformed[i], &error), TR_ERR_INVALID);
    }
}

TEST(a_lost_bot_fails_the_run) {
    tr_run_results *results = healthy_run();
    assert_true(figure(results, NULL, "passed") == 1);
    results->whole.stages[TR_BOT_PLAYING]--;
    assert_true(figure(results, NULL, "passed") == 0);
}

TEST(busy_or_late_bots_are_named_as_the_bottleneck) {
    tr_run_results *results = healthy_run();
    assert_true(figure(results, NULL, "bots_were_bottleneck") == 0);
    results->busiest_cpu_share = 0.97;
    assert_true(figure(results, NULL, "bots_were_bottleneck") == 1);

    results = healthy_run();
    tr_histogram_record(&results->window.timings[TR_TIMING_LAG], 80 * TR_NS_PER_MS);
    assert_true(figure(results, NULL, "bots_were_bottleneck") == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_two_percent_at_any_scale),
        cmocka_unit_test(a_window_leaves_out_what_came_before_it),
        cmocka_unit_test(rates_follow_from_the_counters),
        cmocka_unit_test(each_relation_holds_on_its_own_side_of_the_bound),
        cmocka_unit_test(a_figure_that_was_not_measured_meets_nothing),
        cmocka_unit_test(a_requirement_is_checked_before_the_run),
        cmocka_unit_test(a_lost_bot_fails_the_run),
        cmocka_unit_test(busy_or_late_bots_are_named_as_the_bottleneck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

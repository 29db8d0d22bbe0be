/* Random worlds. SIM_SEEDS says how many, and SIM_SEED=N replays one and prints all that happens in it. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/sim/random_world.h"
#include "tests/support/unit.h"

#ifdef __SANITIZE_ADDRESS__
enum { DEFAULT_SEEDS = 30 };
#else
enum { DEFAULT_SEEDS = 200 };
#endif

static char replay_advice[200];

static int advise(void **state) {
    (void)state;
    return write(STDERR_FILENO, replay_advice, strlen(replay_advice)) < 0;
}

static void on_abort(int signal) {
    (void)signal;
    advise(NULL);
}

static void on_violation(const char *text) {
    fail_msg("%s", text);
}

static uint64_t number_from(const char *variable, uint64_t fallback) {
    return getenv(variable) ? strtoull(getenv(variable), NULL, 10) : fallback;
}

TEST(every_promise_holds_in_random_worlds) {
    bool replays = getenv("SIM_SEED");
    uint64_t first = number_from("SIM_SEED", 0), count = number_from("SIM_SEEDS", replays ? 1 : DEFAULT_SEEDS);
    oracle_counts counts = {0};
    for (uint64_t seed = first; seed < first + count; seed++) {
        snprintf(replay_advice, sizeof replay_advice, "Replay with: SIM_SEED=%" PRIu64 " %s\n", seed,
                 program_invocation_name);
        run_random_world(seed, replays && count == 1, on_violation, &counts);
    }
    replay_advice[0] = '\0';
    printf("%" PRIu64 " worlds: %" PRIu64 " states, %" PRIu64 " denied fields, %" PRIu64 " calls, %" PRIu64
           " replies, %" PRIu64 " removals, %" PRIu64 " converged copies\n",
           count, counts.states, counts.denied_fields, counts.calls, counts.replies, counts.removals,
           counts.converged_copies);
    if (replays) return;
    assert_true(counts.states > 200 * count && counts.denied_fields > 50 * count && counts.calls > 10 * count);
    assert_true(counts.withheld_ids > count && counts.resolved_arguments > count && counts.snapshots > count / 4);
    assert_true(counts.replies > count && counts.removals > 10 * count && counts.converged_copies > 5 * count);
}

/* So that a sanitizer's report ends with the seed too. */
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *
__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
    return "abort_on_error=1";
}

int main(void) {
    signal(SIGABRT, on_abort);
    const struct CMUnitTest tests[] = {cmocka_unit_test_teardown(every_promise_holds_in_random_worlds, advise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

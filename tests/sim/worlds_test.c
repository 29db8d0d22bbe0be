/* Random worlds. SIM_SEEDS says how many, and SIM_SEED=N replays one and prints all that happens in it. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/sim/play.h"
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
    oracle_tally tally = {0};
    for (uint64_t seed = first; seed < first + count; seed++) {
        snprintf(replay_advice, sizeof replay_advice, "Replay with: SIM_SEED=%" PRIu64 " %s\n", seed,
                 program_invocation_name);
        play_world(seed, replays && count == 1, on_violation, &tally);
    }
    replay_advice[0] = '\0';
    printf("%" PRIu64 " worlds: %" PRIu64 " states, %" PRIu64 " denied fields, %" PRIu64 " calls, %" PRIu64
           " replies, %" PRIu64 " removals, %" PRIu64 " converged copies\n",
           count, tally.states, tally.denied_fields, tally.calls, tally.replies, tally.removals,
           tally.converged_copies);
    if (replays) return;
    assert_true(tally.states > 200 * count && tally.denied_fields > 50 * count && tally.calls > 10 * count);
    assert_true(tally.replies > count && tally.removals > 10 * count && tally.converged_copies > 5 * count);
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

#include "client/core/conditioner.h"

#include "proto/link/link.h"
#include "tests/support/unit.h"

static tr_conditioner conditioned(tr_link_conditions conditions, unsigned direction) {
    tr_conditioner conditioner = {0};
    tr_conditioner_set(&conditioner, &conditions, direction);
    return conditioner;
}

static uint64_t survivors_of_64(uint32_t seed, unsigned direction) {
    tr_conditioner conditioner = conditioned((tr_link_conditions){.loss_percent = 50, .seed = seed}, direction);
    uint64_t survivors = 0;
    for (int i = 0; i < 64; i++) survivors = survivors << 1 | tr_conditioner_admit(&conditioner, 0, (uint8_t[]){1}, 1);
    return survivors;
}

TEST(loss_is_the_share_asked_for) {
    tr_conditioner conditioner = conditioned((tr_link_conditions){.loss_percent = 20}, 0);
    int passed = 0;
    for (int i = 0; i < 100000; i++) passed += tr_conditioner_admit(&conditioner, 0, (uint8_t[]){1}, 1);
    assert_near(passed, 80000, 500);
}

TEST(a_seed_repeats_its_losses_and_each_direction_has_its_own) {
    assert_int_equal(survivors_of_64(7, 0), survivors_of_64(7, 0));
    assert_int_not_equal(survivors_of_64(7, 0), survivors_of_64(8, 0));
    assert_int_not_equal(survivors_of_64(7, 0), survivors_of_64(7, 1));
}

TEST(each_way_takes_half_the_latency_and_keeps_the_order) {
    tr_conditioner conditioner = conditioned((tr_link_conditions){.latency_ms = 100}, 0);
    for (uint8_t i = 0; i < 3; i++) assert_false(tr_conditioner_admit(&conditioner, 1000, &i, 1));

    uint8_t bytes[TR_DATAGRAM_MAX];
    uint64_t due_ns = 1000 + 50 * TR_NS_PER_MS;
    assert_int_equal(tr_conditioner_deadline_ns(&conditioner), due_ns);
    assert_int_equal(tr_conditioner_release(&conditioner, due_ns - 1, bytes), 0);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(tr_conditioner_release(&conditioner, due_ns, bytes), 1);
        assert_int_equal(bytes[0], i);
    }
    assert_int_equal(tr_conditioner_deadline_ns(&conditioner), UINT64_MAX);
    tr_conditioner_clear(&conditioner);
}

TEST(jitter_reorders_within_its_bounds) {
    tr_conditioner conditioner = conditioned((tr_link_conditions){.latency_ms = 100, .jitter_ms = 20}, 0);
    for (uint8_t i = 0; i < 200; i++) tr_conditioner_admit(&conditioner, 0, &i, 1);

    uint8_t bytes[TR_DATAGRAM_MAX];
    int released = 0, displaced = 0;
    assert_int_equal(tr_conditioner_release(&conditioner, 30 * TR_NS_PER_MS - 1, bytes), 0);
    while (tr_conditioner_release(&conditioner, 70 * TR_NS_PER_MS, bytes)) displaced += bytes[0] != released++;
    assert_int_equal(released, 200);
    assert_true(displaced > 150);
    tr_conditioner_clear(&conditioner);
}

TEST(a_full_queue_drops) {
    tr_conditioner conditioner = conditioned((tr_link_conditions){.latency_ms = 100}, 0);
    for (int i = 0; i <= TR_CONDITIONER_HELD_MAX; i++) tr_conditioner_admit(&conditioner, 0, (uint8_t[]){1}, 1);
    assert_int_equal(conditioner.held.count, TR_CONDITIONER_HELD_MAX);
    tr_conditioner_clear(&conditioner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loss_is_the_share_asked_for),
        cmocka_unit_test(a_seed_repeats_its_losses_and_each_direction_has_its_own),
        cmocka_unit_test(each_way_takes_half_the_latency_and_keeps_the_order),
        cmocka_unit_test(jitter_reorders_within_its_bounds),
        cmocka_unit_test(a_full_queue_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <troupe/math.h>

#include "base/random.h"
#include "tests/support/unit.h"

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t fold(uint64_t hash, float value) {
    return (hash ^ bits_of(value)) * UINT64_C(0x100000001b3);
}

static void assert_rounds(float actual, double exact) {
    float nearest = (float)exact;
    assert_near(actual, exact, 0.501 * (nextafterf(fabsf(nearest), INFINITY) - fabsf(nearest)));
}

TEST(each_is_the_float_nearest_the_truth) {
    tr_random random = {1};
    for (int i = 0; i < 100000; i++) {
        double reach = i % 2 ? 7 : 1e5;
        float x = (float)tr_random_between(&random, -reach, reach), y = (float)tr_random_between(&random, -7, 7);
        assert_rounds(tr_sin(x), sin((double)x));
        assert_rounds(tr_cos(x), cos((double)x));
        assert_rounds(tr_atan2(y, x), atan2((double)y, (double)x));
    }
}

TEST(zeros_and_infinities_are_as_in_c) {
    static const float edges[] = {0.0f, -0.0f, 1, -1, 1e-40f, 3e38f, INFINITY, -INFINITY};
    for (int i = 0; i < 64; i++) {
        float y = edges[i / 8], x = edges[i % 8];
        assert_int_equal(bits_of(tr_atan2(y, x)), bits_of((float)atan2((double)y, (double)x)));
    }
    assert_int_equal(bits_of(tr_sin(-0.0f)), bits_of(-0.0f));
    assert_true(isnan(tr_sin(INFINITY)) && isnan(tr_cos(NAN)) && isnan(tr_atan2(NAN, 1)));
    assert_true(fabsf(tr_sin(3e38f)) <= 1);
}

/* A client of one release predicts against a server of another, so these may never change. */
TEST(the_bits_are_the_same_on_every_platform) {
    assert_int_equal(bits_of(tr_sin(1)), 0x3f576aa4);
    assert_int_equal(bits_of(tr_cos(1)), 0x3f0a5140);
    assert_int_equal(bits_of(tr_atan2(1, 2)), 0x3eed6338);

    uint64_t functions = 0, rotations = 0;
    for (int i = -5000; i < 5000; i++) {
        float x = (float)i / 64;
        functions = fold(fold(fold(functions, tr_sin(x)), tr_cos(x)), tr_atan2(x, 3 - x));
        tr_quat quat = tr_quat_from_rotation((tr_rotation){x, 3 * x, -2 * x});
        tr_rotation blended = tr_quat_to_rotation(tr_quat_slerp((tr_quat){0, 0, 0, 1}, quat, 0.25f));
        tr_rotation faced = tr_rotation_facing(tr_rotation_forward(blended));
        rotations = fold(fold(fold(rotations, faced.pitch), faced.yaw), blended.roll);
    }
    assert_int_equal(functions, UINT64_C(0xd5a7244fe3cd863b));
    assert_int_equal(rotations, UINT64_C(0xd53c75707ef09909));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_the_float_nearest_the_truth),
        cmocka_unit_test(zeros_and_infinities_are_as_in_c),
        cmocka_unit_test(the_bits_are_the_same_on_every_platform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

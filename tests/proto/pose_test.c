#include "proto/residual.h"

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/unit.h"

static const tr_pose_format USUAL = {100, 0.01, 12};
static tr_bit_writer out;

static tr_bit_reader written(void) {
    tr_bit_reader in = tr_bits_reader(out.data, tr_bits_size(&out));
    tr_bits_seek(&out, 0);
    return in;
}

static tr_pose_history empty_history(void) {
    static tr_timed_pose group[TR_HISTORY_GROUP * TR_POSE_HISTORY];
    return (tr_pose_history){.samples = group};
}

static void transmit(const tr_pose_format *format, tr_vec3 *location, tr_rotation *rotation) {
    tr_wire_pose pose = tr_pose_quantize(format, location, rotation);
    tr_pose_write(format, &pose, &out);
    tr_bit_reader in = written();
    pose = tr_pose_read(format, &in);
    tr_pose_decode(format, &pose, location, rotation);
}

TEST(zero_and_right_angles_are_exact_at_every_resolution) {
    for (unsigned bits = TR_ROTATION_BITS_MIN; bits <= TR_ROTATION_BITS_MAX; bits++) {
        tr_vec3 location = {0, 1.25f, -5000};
        tr_rotation rotation = {90, -90, 0};
        for (int trip = 0; trip < 2; trip++) transmit(&(tr_pose_format){100, 0.01, bits}, &location, &rotation);
        assert_memory_equal(&location, (&(tr_vec3){0, 1.25f, -5000}), sizeof location);
        assert_memory_equal(&rotation, (&(tr_rotation){90, -90, 0}), sizeof rotation);
    }
}

TEST(half_turns_have_one_form_of_unit_length) {
    tr_vec3 location = {0};
    tr_rotation rotation = {180, -180, 540};
    transmit(&USUAL, &location, &rotation);
    assert_memory_equal(&rotation, (&(tr_rotation){180, 180, 180}), sizeof rotation);
    tr_quat quat = tr_quat_from_rotation(rotation);
    assert_near(quat.x * quat.x + quat.y * quat.y + quat.z * quat.z + quat.w * quat.w, 1, 1e-6);
}

TEST(odd_numbers_and_far_places_arrive_as_they_are) {
    tr_vec3 location = {NAN, INFINITY, -0x1p100f};
    tr_rotation rotation = {NAN, -INFINITY, -0.0f};
    for (int trip = 0; trip < 2; trip++) {
        transmit(&USUAL, &location, &rotation);
        assert_true(isnan(location.x) && location.y == INFINITY && location.z == -0x1p100f);
        assert_true(isnan(rotation.pitch) && rotation.yaw == -INFINITY && rotation.roll == 0);
    }
}

TEST(a_pose_moves_by_at_most_half_a_step_and_then_stays) {
    tr_random random = {1};
    for (int i = 0; i < 20000; i++) {
        float x = (float)tr_random_between(&random, -9000, 9000), yaw = (float)tr_random_between(&random, -179, 179);
        tr_vec3 location = {x, 0, 0};
        tr_rotation rotation = {0, yaw, 0};
        tr_wire_pose first = tr_pose_quantize(&USUAL, &location, &rotation);
        transmit(&USUAL, &location, &rotation);
        assert_near(location.x, x, 0.006);
        assert_near(rotation.yaw, yaw, 180.01 / 4096);
        tr_wire_pose second = tr_pose_quantize(&USUAL, &location, &rotation);
        assert_true(tr_pose_equal(&first, &second));
    }
}

TEST(a_prediction_continues_the_line_through_two_baselines) {
    tr_pose_history history = empty_history();
    tr_wire_pose predicted = {0};
    for (int32_t tick = 10; tick <= 20; tick++)
        tr_pose_history_push(&history, tick, &(tr_wire_pose){.x = 7 * tick, .yaw = tick});
    assert_true(tr_pose_predict(&USUAL, &history, false, 22, (tr_baseline){4, 9}, TR_TURNING_NONE, &predicted));
    assert_true(tr_pose_equal(&predicted, &(tr_wire_pose){.x = 7 * 22, .yaw = 18}));
    assert_true(tr_pose_predict(&USUAL, &history, false, 22, (tr_baseline){4, 0}, TR_TURNING_NONE, &predicted));
    assert_int_equal(predicted.x, 7 * 18);
    assert_false(tr_pose_predict(&USUAL, &history, false, 22, (tr_baseline){4, 13}, TR_TURNING_NONE, &predicted));
}

TEST(a_spin_is_continued_the_shorter_way_round) {
    tr_wire_pose older = {.yaw = 4090, .pitch = 3}, newer = {.yaw = 2, .pitch = 4094};
    tr_wire_pose predicted = tr_pose_extrapolate(&USUAL, &older, &newer, (tr_baseline){3, 5}, TR_TURNING_STEADY);
    assert_true(tr_pose_equal(&predicted, &(tr_wire_pose){.yaw = 14, .pitch = 4086}));
}

static tr_wire_pose spun(const tr_pose_format *format, int tick) {
    float half = 0.015f * (float)tick, sine = sinf(half);
    tr_quat start = tr_quat_from_rotation((tr_rotation){40, 10, 70});
    tr_rotation rotation =
        tr_quat_to_rotation(tr_quat_multiply((tr_quat){0.6f * sine, 0.48f * sine, 0.64f * sine, cosf(half)}, start));
    return tr_pose_quantize(format, &(tr_vec3){0}, &rotation);
}

TEST(a_rigid_spin_is_predicted_far_better_than_angle_by_angle) {
    for (unsigned bits = 12; bits <= TR_ROTATION_BITS_MAX; bits += 4) {
        tr_pose_format format = {100, 0.01, bits};
        uint64_t errors[TR_TURNING_COUNT] = {0};
        for (int tick = 0; tick < 200; tick++) {
            tr_wire_pose older = spun(&format, tick), newer = spun(&format, tick + 4), pose = spun(&format, tick + 8);
            for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++) {
                tr_wire_pose predicted = tr_pose_extrapolate(&format, &older, &newer, (tr_baseline){4, 8}, turning);
                tr_residual residual;
                assert_true(tr_residual_between(&format, &predicted, &pose, &residual));
                errors[turning] += residual.pitch + residual.yaw + residual.roll;
            }
        }
        assert_true(errors[TR_TURNING_RIGID] * 3 < errors[TR_TURNING_STEADY]);
    }
}

TEST(a_full_history_still_holds_the_oldest_baseline) {
    tr_pose_history history = empty_history();
    tr_wire_pose predicted = {0};
    for (int32_t tick = 1; tick <= 100; tick++) tr_pose_history_push(&history, tick, &(tr_wire_pose){.x = tick});
    assert_true(tr_pose_predict(&USUAL, &history, false, 100, (tr_baseline){TR_BASELINE_AGE_MAX, 0}, TR_TURNING_NONE,
                                &predicted));
    assert_int_equal(predicted.x, 100 - TR_BASELINE_AGE_MAX);
    assert_int_equal(history.count, TR_POSE_HISTORY);
}

static tr_wire_pose random_pose(tr_random *random, unsigned rotation_bits, bool planar) {
    uint32_t turn = 1u << rotation_bits, reach = 1u << tr_random_below(random, 15);
    tr_wire_pose pose = {.x = (int32_t)tr_random_below(random, reach), .y = -(int32_t)tr_random_below(random, reach)};
    pose.yaw = tr_random_below(random, turn);
    if (planar) return pose;
    pose.z = (int32_t)tr_random_below(random, reach);
    pose.pitch = tr_random_below(random, turn);
    pose.roll = tr_random_below(random, turn);
    return pose;
}

TEST(a_residual_restores_the_pose_exactly) {
    tr_random random = {1};
    for (unsigned i = 0; i < 20000; i++) {
        tr_pose_format format = {100, 0.01, TR_ROTATION_BITS_MIN + i % 21};
        tr_baseline baseline = {1 + i % 29, i % 3 ? TR_BASELINE_AGE_MAX : 0};
        tr_wire_pose predicted = random_pose(&random, format.rotation_bits, i % 2);
        tr_wire_pose pose = random_pose(&random, format.rotation_bits, i % 2);
        tr_residual residual;
        if (baseline.older_age) tr_extrapolate_angles(&format, &pose, &predicted, baseline, TR_TURNING_RIGID);
        assert_true(tr_residual_between(&format, &predicted, &pose, &residual));
        tr_pose_coding coding = {(uint8_t)tr_random_below(&random, TR_RESIDUAL_ORDERS),
                                 (uint8_t)tr_random_below(&random, TR_RESIDUAL_ORDERS),
                                 (uint8_t)(i / 32 % TR_TURNING_COUNT),
                                 i & 4,
                                 i & 8,
                                 i & 16};
        tr_pose_coding_write(coding, &out);
        tr_residual_write(baseline, coding, tr_residual_is_planar(&residual), &residual, &out);
        tr_bit_reader in = written();
        tr_pose_coding stated = tr_pose_coding_read(&in);
        assert_memory_equal(&stated, &coding, sizeof coding);
        tr_residual_read(&format, baseline, stated, tr_residual_is_planar(&residual), &in, &predicted);
        assert_true(tr_pose_equal(&predicted, &pose) && !tr_bits_failed(&in));
    }
}

TEST(steady_motion_takes_a_few_bits_and_a_teleport_has_no_residual) {
    tr_residual residual;
    assert_false(
        tr_residual_between(&USUAL, &(tr_wire_pose){.x = -(1 << 30)}, &(tr_wire_pose){.x = 1 << 30}, &residual));
    assert_true(tr_residual_between(&USUAL, &(tr_wire_pose){.x = 500}, &(tr_wire_pose){.x = 501}, &residual));
    tr_residual_write((tr_baseline){1, 2}, (tr_pose_coding){0}, true, &residual, &out);
    assert_in_range(out.length, 3, 8);
    written();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zero_and_right_angles_are_exact_at_every_resolution),
        cmocka_unit_test(half_turns_have_one_form_of_unit_length),
        cmocka_unit_test(odd_numbers_and_far_places_arrive_as_they_are),
        cmocka_unit_test(a_pose_moves_by_at_most_half_a_step_and_then_stays),
        cmocka_unit_test(a_prediction_continues_the_line_through_two_baselines),
        cmocka_unit_test(a_spin_is_continued_the_shorter_way_round),
        cmocka_unit_test(a_rigid_spin_is_predicted_far_better_than_angle_by_angle),
        cmocka_unit_test(a_full_history_still_holds_the_oldest_baseline),
        cmocka_unit_test(a_residual_restores_the_pose_exactly),
        cmocka_unit_test(steady_motion_takes_a_few_bits_and_a_teleport_has_no_residual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

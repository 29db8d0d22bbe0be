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

/* The pose that needs no correction. */
static tr_wire_pose predict(tr_wire_pose older, tr_wire_pose newer, tr_baseline baseline, tr_pose_coding coding) {
    tr_pose_codec codec = tr_pose_codec_make(baseline, coding);
    return tr_residual_apply(&USUAL, &codec, (tr_pose_pair){&older, &newer}, &(tr_residual){0});
}

static tr_residual residual_of(const tr_pose_format *format, const tr_wire_pose poses[3], tr_baseline baseline,
                               tr_pose_coding coding) {
    tr_pose_codec codec = tr_pose_codec_make(baseline, coding);
    tr_residual residual;
    assert_true(tr_residual_between(format, &codec, (tr_pose_pair){&poses[0], &poses[1]}, &poses[2], &residual));
    return residual;
}

TEST(a_prediction_continues_the_line_through_two_baselines) {
    tr_pose_history history = empty_history();
    tr_pose_pair pair = {0};
    for (int32_t tick = 10; tick <= 20; tick++)
        tr_pose_history_push(&history, tick, &(tr_wire_pose){.x = 7 * tick, .yaw = tick});
    assert_true(tr_pose_history_pair(&history, 22, (tr_baseline){4, 9}, &(tr_sample_ages){1, 2}, &pair));
    tr_wire_pose predicted = predict(*pair.older, *pair.newer, (tr_baseline){4, 9}, (tr_pose_coding){0});
    assert_true(tr_pose_equal(&predicted, &(tr_wire_pose){.x = 7 * 22, .yaw = 18}));
    assert_true(tr_pose_history_pair(&history, 22, (tr_baseline){4, 0}, &(tr_sample_ages){1, 2}, &pair));
    assert_int_equal(predict(*pair.older, *pair.newer, (tr_baseline){4, 0}, (tr_pose_coding){0}).x, 7 * 18);
    assert_false(tr_pose_history_pair(&history, 22, (tr_baseline){4, 13}, &(tr_sample_ages){1, 2}, &pair));
}

TEST(a_spin_is_continued_the_shorter_way_round) {
    tr_wire_pose older = {.yaw = 4090, .pitch = 3}, newer = {.yaw = 2, .pitch = 4094};
    tr_wire_pose predicted = predict(older, newer, (tr_baseline){3, 5}, (tr_pose_coding){.turning = TR_TURNING_STEADY});
    assert_true(tr_pose_equal(&predicted, &(tr_wire_pose){.yaw = 14, .pitch = 4087}));
}

TEST(the_nearer_a_value_is_to_the_prediction_the_smaller_its_residual) {
    /* The predictions are 11.25 and -11.25. */
    const tr_wire_pose poses[][3] = {{{0}, {.x = 9, .y = -9}, {.x = 11, .y = -11}},
                                     {{0}, {.x = 9, .y = -9}, {.x = 12, .y = -12}},
                                     {{0}, {.x = 9, .y = -9}, {.x = 10, .y = -10}}};
    for (uint32_t rank = 0; rank < TR_COUNT(poses); rank++) {
        tr_residual residual = residual_of(&USUAL, poses[rank], (tr_baseline){1, 5}, (tr_pose_coding){0});
        assert_true(residual.x == rank && residual.y == rank);
    }
}

TEST(steering_follows_a_curve_to_within_rounding) {
    tr_wire_pose path[60];
    tr_vec3 location = {0};
    for (int tick = 0; tick < 60; tick++) {
        float heading = 0.04f * (float)tick;
        location = tr_vec3_add(location, (tr_vec3){0.5f * cosf(heading), 0.5f * sinf(heading), 0});
        path[tick] = tr_pose_quantize(&USUAL, &location, &(tr_rotation){.yaw = heading * 180 / TR_PI});
        if (tick < 7) continue;
        const tr_wire_pose poses[] = {path[tick - 7], path[tick - 4], path[tick]};
        tr_residual straight = residual_of(&USUAL, poses, (tr_baseline){4, 7}, (tr_pose_coding){0});
        tr_residual steered = residual_of(&USUAL, poses, (tr_baseline){4, 7}, (tr_pose_coding){.steers = true});
        assert_true(straight.x + straight.y > 50 && steered.x <= 4 && steered.y <= 4);
    }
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
            const tr_wire_pose poses[] = {spun(&format, tick), spun(&format, tick + 4), spun(&format, tick + 8)};
            for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++) {
                tr_residual residual =
                    residual_of(&format, poses, (tr_baseline){4, 8}, (tr_pose_coding){.turning = (uint8_t)turning});
                errors[turning] += residual.pitch + residual.yaw + residual.roll;
            }
        }
        assert_true(errors[TR_TURNING_RIGID] * 3 < errors[TR_TURNING_STEADY]);
    }
}

TEST(a_full_history_still_holds_the_oldest_baseline) {
    tr_pose_history history = empty_history();
    tr_pose_pair pair = {0};
    for (int32_t tick = 1; tick <= 100; tick++) tr_pose_history_push(&history, tick, &(tr_wire_pose){.x = tick});
    assert_true(
        tr_pose_history_pair(&history, 100, (tr_baseline){TR_BASELINE_AGE_MAX, 0}, &(tr_sample_ages){1, 2}, &pair));
    assert_int_equal(pair.newer->x, 100 - TR_BASELINE_AGE_MAX);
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

static tr_pose_coding random_coding(tr_random *random) {
    uint32_t bits = tr_random_below(random, 1 << 14);
    return (tr_pose_coding){bits >> 6 & 15, bits >> 10, (uint8_t)tr_random_below(random, TR_TURNING_COUNT),
                            bits & 1,       bits & 2,   bits & 4,
                            bits & 8,       bits & 16,  bits & 32};
}

TEST(a_residual_restores_the_pose_exactly) {
    tr_random random = {1};
    unsigned sent = 0;
    for (unsigned i = 0; i < 20000; i++) {
        tr_pose_format format = {100, 0.01, TR_ROTATION_BITS_MIN + i % 21};
        tr_baseline baseline = {1 + i % 29, i % 3 ? TR_BASELINE_AGE_MAX : 0};
        tr_wire_pose poses[3];
        for (int at = 0; at < 3; at++) poses[at] = random_pose(&random, format.rotation_bits, i % 2);
        tr_pose_coding coding = random_coding(&random);
        tr_pose_codec codec = tr_pose_codec_make(baseline, coding);
        tr_pose_pair pair = {&poses[0], &poses[1]};
        tr_residual residual;
        if (!tr_residual_between(&format, &codec, pair, &poses[2], &residual)) continue;
        sent++;
        tr_pose_coding_write(coding, &out);
        tr_residual_write(&codec.coding, tr_residual_is_planar(&residual), false, &residual, &out);
        tr_bit_reader in = written();
        tr_pose_coding stated = tr_pose_coding_read(&in);
        assert_memory_equal(&stated, &coding, sizeof coding);
        residual = tr_residual_read(&codec.coding, tr_residual_is_planar(&residual), &in);
        tr_wire_pose restored = tr_residual_apply(&format, &codec, pair, &residual);
        assert_true(tr_pose_equal(&restored, &poses[2]) && !tr_bits_failed(&in));
    }
    assert_true(sent > 19000);
}

TEST(a_terse_move_is_read_back_and_never_begins_as_another_record_does) {
    tr_random random = {1};
    for (uint32_t i = 0; i < 3 << 12; i++) {
        tr_pose_coding coding = random_coding(&random);
        coding.is_terse = true;
        coding.length_order %= 3;
        coding.angle_order %= 3;
        tr_residual residual = {.x = i & 3, .y = i >> 2 & 3, .yaw = i >> 4 & 3};
        if (coding.is_spatial) residual = (tr_residual){i & 3, i >> 2 & 3, i >> 4 & 3, i >> 6 & 3, i >> 8 & 3, i >> 10};
        tr_code move = tr_move_code_within(&coding, &residual, TR_BITS_AT_ONCE);
        tr_residual_write(&coding, !coding.is_spatial, true, &residual, &out);
        assert_int_equal(out.length, move.length);
        assert_int_equal(tr_move_code_within(&coding, &residual, move.length - 1).length, 0);
        tr_bit_reader in = written();
        assert_true(tr_bits_peek(&in) == move.bits && (move.bits & 7) != 4 && (move.bits || move.length >= 8));
        tr_stuffing_skip(&coding, &in);
        tr_residual read = tr_residual_read(&coding, !coding.is_spatial, &in);
        assert_memory_equal(&read, &residual, sizeof read);
        assert_int_equal(in.position, move.length);
    }
}

TEST(any_byte_begins_with_a_triples_codeword) {
    for (unsigned byte = 0; byte < 256; byte++) {
        tr_bit_reader in = tr_bits_reader((uint8_t[]){(uint8_t)byte, 255, 255, 255}, 4);
        tr_residual_read_spatial(&(tr_pose_coding){.is_spatial = true, .packs_lengths = true}, &in);
        assert_false(tr_bits_failed(&in));
    }
}

TEST(a_teleport_and_a_far_place_have_no_residual) {
    tr_pose_codec codec = tr_pose_codec_make((tr_baseline){30, 31}, (tr_pose_coding){.steers = true});
    const tr_wire_pose west = {.x = -(1 << 30), .y = -INT32_MAX}, east = {.x = (1 << 30) - 1, .yaw = 99},
                       far = {.x = (1 << 30) + 1, .yaw = 99};
    tr_residual residual;
    assert_false(tr_residual_between(&USUAL, &codec, (tr_pose_pair){&west, &east}, &west, &residual));
    assert_false(tr_residual_between(&USUAL, &codec, (tr_pose_pair){&east, &east}, &far, &residual));
    assert_true(tr_residual_between(&USUAL, &codec, (tr_pose_pair){&east, &east}, &east, &residual));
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
        cmocka_unit_test(the_nearer_a_value_is_to_the_prediction_the_smaller_its_residual),
        cmocka_unit_test(steering_follows_a_curve_to_within_rounding),
        cmocka_unit_test(a_terse_move_is_read_back_and_never_begins_as_another_record_does),
        cmocka_unit_test(any_byte_begins_with_a_triples_codeword),
        cmocka_unit_test(a_teleport_and_a_far_place_have_no_residual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

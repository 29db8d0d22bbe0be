#include "proto/pose.h"

#include "reflect/support/memory.h"

#define STEPS_MAX (INT32_C(1) << 30)
#define RESIDUAL_MAX (UINT32_C(1) << 16)

/* Rounds to the nearest, for magnitudes below 2^51, without the library call that older processors would need. */
static int64_t round_small(double real) {
    return (int64_t)((real + 0x1.8p52) - 0x1.8p52);
}

static inline int32_t quantize_length(const tr_pose_format *format, float metres) {
    double steps = metres * format->steps_per_m;
    if (fabs(steps) < STEPS_MAX) return (int32_t)round_small(steps);
    return isnan(steps) ? 0 : steps < 0 ? -STEPS_MAX : STEPS_MAX;
}

static uint32_t wrap_angle(const tr_pose_format *format, uint64_t parts) {
    return (uint32_t)tr_low_bits(parts, format->rotation_bits);
}

static inline uint32_t quantize_angle(const tr_pose_format *format, float degrees) {
    if (!(fabsf(degrees) < 1e9f)) degrees = isfinite(degrees) ? fmodf(degrees, 360) : 0;
    return wrap_angle(format, (uint64_t)round_small(degrees * (1.0 / 360) * (1 << format->rotation_bits)));
}

tr_pose tr_pose_quantize(const tr_pose_format *format, const tr_vec3 *location, const tr_rotation *rotation) {
    return (tr_pose){quantize_length(format, location->x),  quantize_length(format, location->y),
                     quantize_length(format, location->z),  quantize_angle(format, rotation->pitch),
                     quantize_angle(format, rotation->yaw), quantize_angle(format, rotation->roll)};
}

tr_timed_pose *tr_pose_samples_create(void) {
    return tr_alloc_lines(TR_POSE_HISTORY, sizeof(tr_timed_pose));
}

/* The pose in force at `tick`. The search starts at `*age` and leaves it at the answer. */
static inline const tr_pose *pose_at(const tr_pose_history *history, uint64_t tick, uint32_t *age) {
    const tr_timed_pose *sample;
    while ((sample = tr_pose_history_back(history, *age)) && sample->tick > tick) ++*age;
    return sample ? &sample->pose : NULL;
}

static inline int32_t extrapolate(int32_t older, int32_t newer, tr_baseline baseline) {
    int64_t travel = ((int64_t)newer - older) * baseline.age;
    int span = baseline.older_age - baseline.age;
    int64_t steps = newer + (span > 1 ? travel / span : travel);
    return (int32_t)TR_CLAMP(steps, -STEPS_MAX, STEPS_MAX);
}

bool tr_pose_predict(const tr_pose_history *history, uint64_t tick, tr_baseline baseline, tr_pose *predicted) {
    uint32_t age = 0;
    const tr_pose *newer = pose_at(history, tick - baseline.age, &age);
    if (!newer) return false;
    const tr_pose *older = baseline.older_age ? pose_at(history, tick - baseline.older_age, &age) : newer;
    if (!older) return false;
    *predicted = (tr_pose){extrapolate(older->x, newer->x, baseline),
                           extrapolate(older->y, newer->y, baseline),
                           extrapolate(older->z, newer->z, baseline),
                           newer->pitch,
                           newer->yaw,
                           newer->roll};
    return true;
}

static uint32_t length_residual(int32_t predicted, int32_t actual) {
    uint64_t residual = tr_zigzag((int64_t)actual - predicted);
    return (uint32_t)TR_MIN(residual, RESIDUAL_MAX);
}

/* The shorter way round. */
static uint32_t angle_residual(const tr_pose_format *format, uint32_t predicted, uint32_t actual) {
    uint32_t half_turn = 1u << (format->rotation_bits - 1);
    return (uint32_t)tr_zigzag((int64_t)wrap_angle(format, actual - predicted + half_turn) - half_turn);
}

bool tr_residual_between(const tr_pose_format *format, const tr_pose *predicted, const tr_pose *pose,
                         tr_residual *residual) {
    *residual = (tr_residual){length_residual(predicted->x, pose->x),
                              length_residual(predicted->y, pose->y),
                              length_residual(predicted->z, pose->z),
                              angle_residual(format, predicted->pitch, pose->pitch),
                              angle_residual(format, predicted->yaw, pose->yaw),
                              angle_residual(format, predicted->roll, pose->roll)};
    return (residual->x | residual->y | residual->z) < RESIDUAL_MAX;
}

/* Errors grow with the baseline's age, and are far larger without a velocity. The codes' orders follow. */
static unsigned length_order(tr_baseline baseline) {
    unsigned age_bits = tr_bit_length(baseline.age);
    return baseline.older_age ? (3 * age_bits - 2) / 2 : age_bits + 3;
}

static unsigned angle_order(const tr_pose_format *format, tr_baseline baseline) {
    return TR_MAX(format->rotation_bits, 6) - 6 + tr_bit_length(baseline.age) / 2;
}

static inline tr_code turn_code(uint32_t residual, unsigned order) {
    tr_code turned = tr_code_join((tr_code){1, 1}, tr_golomb(residual - (residual != 0), order));
    return residual ? turned : (tr_code){0, 1};
}

static void write_turn(uint32_t residual, unsigned order, tr_bit_writer *out) {
    tr_bits_put_code(out, turn_code(residual, order));
}

tr_code tr_residual_planar_code(const tr_pose_format *format, tr_baseline baseline, const tr_residual *residual,
                                unsigned length_max) {
    unsigned length_k = length_order(baseline);
    tr_code x = tr_golomb(residual->x, length_k), y = tr_golomb(residual->y, length_k);
    tr_code yaw = turn_code(residual->yaw, angle_order(format, baseline));
    if (x.length + y.length + yaw.length > length_max) return (tr_code){0, 0};
    return tr_code_join(tr_code_join(x, y), yaw);
}

void tr_residual_write(const tr_pose_format *format, tr_baseline baseline, const tr_residual *residual,
                       tr_bit_writer *out) {
    unsigned length_k = length_order(baseline), angle_k = angle_order(format, baseline);
    tr_bits_put_golomb(out, residual->x, length_k);
    tr_bits_put_golomb(out, residual->y, length_k);
    write_turn(residual->yaw, angle_k, out);
    if (tr_residual_is_planar(residual)) return;
    tr_bits_put_golomb(out, residual->z, length_k);
    write_turn(residual->pitch, angle_k, out);
    write_turn(residual->roll, angle_k, out);
}

static int32_t add_length(int32_t predicted, uint64_t residual) {
    int64_t steps = predicted + tr_unzigzag((uint32_t)residual);
    return (int32_t)TR_CLAMP(steps, -STEPS_MAX, STEPS_MAX);
}

static inline uint32_t read_turn(const tr_pose_format *format, uint32_t predicted, unsigned order, tr_bit_reader *in) {
    if (!tr_bits_get(in, 1)) return predicted;
    return wrap_angle(format, predicted + (uint64_t)tr_unzigzag(tr_bits_get_golomb(in, order) + 1));
}

void tr_residual_read(const tr_pose_format *format, tr_baseline baseline, bool planar, tr_bit_reader *in,
                      tr_pose *pose) {
    unsigned length_k = length_order(baseline), angle_k = angle_order(format, baseline);
    tr_bit_reader local = *in; /* which, unlike `in`, the stores to `pose` cannot alias */
    pose->x = add_length(pose->x, tr_bits_get_golomb(&local, length_k));
    pose->y = add_length(pose->y, tr_bits_get_golomb(&local, length_k));
    pose->yaw = read_turn(format, pose->yaw, angle_k, &local);
    *in = local;
    if (planar) return;
    pose->z = add_length(pose->z, tr_bits_get_golomb(in, length_k));
    pose->pitch = read_turn(format, pose->pitch, angle_k, in);
    pose->roll = read_turn(format, pose->roll, angle_k, in);
}

static void write_angle(const tr_pose_format *format, uint32_t angle, tr_bit_writer *out) {
    tr_bits_put(out, angle != 0, 1);
    if (angle) tr_bits_put(out, angle, format->rotation_bits);
}

void tr_pose_write(const tr_pose_format *format, const tr_pose *pose, tr_bit_writer *out) {
    tr_bits_put_number(out, tr_zigzag(pose->x));
    tr_bits_put_number(out, tr_zigzag(pose->y));
    tr_bits_put_number(out, tr_zigzag(pose->z));
    write_angle(format, pose->pitch, out);
    write_angle(format, pose->yaw, out);
    write_angle(format, pose->roll, out);
}

static uint32_t read_angle(const tr_pose_format *format, tr_bit_reader *in) {
    return tr_bits_get(in, 1) ? (uint32_t)tr_bits_get(in, format->rotation_bits) : 0;
}

tr_pose tr_pose_read(const tr_pose_format *format, tr_bit_reader *in) {
    tr_pose pose;
    pose.x = add_length(0, tr_bits_get_number(in));
    pose.y = add_length(0, tr_bits_get_number(in));
    pose.z = add_length(0, tr_bits_get_number(in));
    pose.pitch = read_angle(format, in);
    pose.yaw = read_angle(format, in);
    pose.roll = read_angle(format, in);
    return pose;
}

#include "proto/pose.h"

#include "base/memory.h"

/* Rounds to the nearest, for magnitudes below 2^51, without the library call that older processors would need. */
static int64_t round_small(double real) {
    return (int64_t)((real + 0x1.8p52) - 0x1.8p52);
}

static inline int32_t quantize_length(const tr_pose_format *format, float metres) {
    double steps = metres * format->steps_per_m;
    if (fabs(steps) < TR_POSE_STEPS_MAX) return (int32_t)round_small(steps);
    uint32_t bits;
    memcpy(&bits, &(float){isnan(metres) ? NAN : fabsf(metres)}, sizeof bits);
    int32_t magnitude = TR_POSE_STEPS_MAX + (int32_t)((bits & INT32_MAX) >> 1);
    return metres < 0 ? -magnitude : magnitude;
}

static float decode_length(const tr_pose_format *format, int32_t steps) {
    if (steps >= -TR_POSE_STEPS_MAX && steps <= TR_POSE_STEPS_MAX) return (float)(steps * format->step_m);
    float metres;
    memcpy(&metres, &(uint32_t){(uint32_t)(abs(steps) - TR_POSE_STEPS_MAX) << 1}, sizeof metres);
    return steps < 0 ? -metres : metres;
}

static float decode_angle(const tr_pose_format *format, uint32_t parts) {
    static const float NOT_FINITE[] = {NAN, INFINITY, -INFINITY, NAN};
    return parts & TR_ANGLE_NOT_FINITE ? NOT_FINITE[parts & 3] : tr_pose_degrees(format, parts);
}

void tr_pose_decode(const tr_pose_format *format, const tr_wire_pose *pose, tr_vec3 *location, tr_rotation *rotation) {
    *location =
        (tr_vec3){decode_length(format, pose->x), decode_length(format, pose->y), decode_length(format, pose->z)};
    *rotation = (tr_rotation){decode_angle(format, pose->pitch), decode_angle(format, pose->yaw),
                              decode_angle(format, pose->roll)};
}

static float nearest_length(const tr_pose_format *format, int32_t steps) {
    return isnan(decode_length(format, steps))
               ? 0
               : decode_length(format, TR_CLAMP(steps, -TR_POSE_STEPS_MAX, TR_POSE_STEPS_MAX));
}

tr_vec3 tr_pose_nearest_location(const tr_pose_format *format, const tr_wire_pose *pose) {
    return (tr_vec3){nearest_length(format, pose->x), nearest_length(format, pose->y), nearest_length(format, pose->z)};
}

static inline uint32_t quantize_angle(const tr_pose_format *format, float degrees) {
    if (!(fabsf(degrees) < 1e9f)) {
        if (!isfinite(degrees)) return TR_ANGLE_NOT_FINITE + (degrees > 0) + 2 * (degrees < 0);
        degrees = fmodf(degrees, 360);
    }
    return tr_wrap_angle(format, (uint64_t)round_small(degrees * (1.0 / 360) * (1 << format->rotation_bits)));
}

tr_wire_pose tr_pose_quantize(const tr_pose_format *format, const tr_vec3 *location, const tr_rotation *rotation) {
    return (tr_wire_pose){quantize_length(format, location->x),  quantize_length(format, location->y),
                          quantize_length(format, location->z),  quantize_angle(format, rotation->pitch),
                          quantize_angle(format, rotation->yaw), quantize_angle(format, rotation->roll)};
}

static void write_angle(const tr_pose_format *format, uint32_t angle, tr_bit_writer *out) {
    tr_bits_put(out, angle != 0, 1);
    /* Zero has a shorter form, so written in full it is an escape. */
    if (angle) tr_bits_put(out, angle & TR_ANGLE_NOT_FINITE ? 0 : angle, format->rotation_bits);
    if (angle & TR_ANGLE_NOT_FINITE) tr_bits_put(out, angle & 3, 2);
}

void tr_pose_write(const tr_pose_format *format, const tr_wire_pose *pose, tr_bit_writer *out) {
    tr_bits_put_number(out, tr_zigzag(pose->x));
    tr_bits_put_number(out, tr_zigzag(pose->y));
    tr_bits_put_number(out, tr_zigzag(pose->z));
    write_angle(format, pose->pitch, out);
    write_angle(format, pose->yaw, out);
    write_angle(format, pose->roll, out);
}

static uint32_t read_angle(const tr_pose_format *format, tr_bit_reader *in) {
    if (!tr_bits_get(in, 1)) return 0;
    uint32_t parts = (uint32_t)tr_bits_get(in, format->rotation_bits);
    return parts ? parts : TR_ANGLE_NOT_FINITE + (uint32_t)tr_bits_get(in, 2);
}

static int32_t read_length(tr_bit_reader *in) {
    int64_t steps = tr_unzigzag(tr_bits_get_number(in));
    return (int32_t)TR_CLAMP(steps, -INT32_MAX, INT32_MAX);
}

tr_wire_pose tr_pose_read(const tr_pose_format *format, tr_bit_reader *in) {
    tr_wire_pose pose;
    pose.x = read_length(in);
    pose.y = read_length(in);
    pose.z = read_length(in);
    pose.pitch = read_angle(format, in);
    pose.yaw = read_angle(format, in);
    pose.roll = read_angle(format, in);
    return pose;
}

void tr_pose_coding_write(tr_pose_coding coding, tr_bit_writer *out) {
    tr_bits_put_golomb(out, coding.length_order, 1);
    tr_bits_put_golomb(out, coding.angle_order, 1);
    tr_bits_put(out,
                coding.turning | coding.marks_turns << 2 | coding.is_spatial << 3 | coding.is_terse << 4 |
                    coding.steers << 5 | coding.packs_lengths << 6 | coding.packs_turns << 7,
                8);
}

tr_pose_coding tr_pose_coding_read(tr_bit_reader *in) {
    uint32_t length_order = tr_bits_get_golomb(in, 1), angle_order = tr_bits_get_golomb(in, 1);
    uint64_t flags = tr_bits_get(in, 8);
    in->invalid |=
        length_order >= TR_RESIDUAL_ORDERS || angle_order >= TR_RESIDUAL_ORDERS || (flags & 3) >= TR_TURNING_COUNT;
    return (tr_pose_coding){.length_order = length_order % TR_RESIDUAL_ORDERS,
                            .angle_order = angle_order % TR_RESIDUAL_ORDERS,
                            .turning = flags & 3,
                            .marks_turns = flags & 4,
                            .is_spatial = flags & 8,
                            .is_terse = flags & 16,
                            .steers = flags & 32,
                            .packs_lengths = flags & 64,
                            .packs_turns = flags & 128};
}

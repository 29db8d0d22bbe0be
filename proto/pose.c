#include "proto/pose.h"

#include "base/memory.h"

/* Rounds to the nearest, for magnitudes below 2^51, without the library call that older processors would need. */
static int64_t round_small(double real) {
    return (int64_t)((real + 0x1.8p52) - 0x1.8p52);
}

static inline int32_t quantize_length(const tr_pose_format *format, float metres) {
    double steps = metres * format->steps_per_m;
    if (fabs(steps) < TR_POSE_STEPS_MAX) return (int32_t)round_small(steps);
    return isnan(steps) ? 0 : steps < 0 ? -TR_POSE_STEPS_MAX : TR_POSE_STEPS_MAX;
}

static inline uint32_t quantize_angle(const tr_pose_format *format, float degrees) {
    if (!(fabsf(degrees) < 1e9f)) degrees = isfinite(degrees) ? fmodf(degrees, 360) : 0;
    return tr_wrap_angle(format, (uint64_t)round_small(degrees * (1.0 / 360) * (1 << format->rotation_bits)));
}

tr_wire_pose tr_pose_quantize(const tr_pose_format *format, const tr_vec3 *location, const tr_rotation *rotation) {
    return (tr_wire_pose){quantize_length(format, location->x),  quantize_length(format, location->y),
                          quantize_length(format, location->z),  quantize_angle(format, rotation->pitch),
                          quantize_angle(format, rotation->yaw), quantize_angle(format, rotation->roll)};
}

static void write_angle(const tr_pose_format *format, uint32_t angle, tr_bit_writer *out) {
    tr_bits_put(out, angle != 0, 1);
    if (angle) tr_bits_put(out, angle, format->rotation_bits);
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
    return tr_bits_get(in, 1) ? (uint32_t)tr_bits_get(in, format->rotation_bits) : 0;
}

tr_wire_pose tr_pose_read(const tr_pose_format *format, tr_bit_reader *in) {
    tr_wire_pose pose;
    pose.x = tr_add_length(0, tr_bits_get_number(in));
    pose.y = tr_add_length(0, tr_bits_get_number(in));
    pose.z = tr_add_length(0, tr_bits_get_number(in));
    pose.pitch = read_angle(format, in);
    pose.yaw = read_angle(format, in);
    pose.roll = read_angle(format, in);
    return pose;
}

#include "proto/residual.h"

static uint32_t read_turn(const tr_pose_format *format, uint32_t predicted, unsigned order, tr_bit_reader *in) {
    uint32_t residual = tr_bits_get(in, 1) ? tr_bits_get_golomb(in, order) + 1 : 0;
    return tr_wrap_angle(format, predicted + (uint64_t)tr_unzigzag(residual));
}

void tr_residual_read_version_1(const tr_pose_format *format, tr_baseline baseline, bool planar, tr_bit_reader *in,
                                tr_wire_pose *pose) {
    unsigned age_bits = tr_bit_length(baseline.age);
    unsigned length_order = baseline.older_age ? (3 * age_bits - 2) / 2 : age_bits + 3;
    unsigned angle_order = TR_MAX(format->rotation_bits, 6) - 6 + age_bits / 2;
    pose->x = tr_add_length(pose->x, tr_bits_get_golomb(in, length_order));
    pose->y = tr_add_length(pose->y, tr_bits_get_golomb(in, length_order));
    pose->yaw = read_turn(format, pose->yaw, angle_order, in);
    if (planar) return;
    pose->z = tr_add_length(pose->z, tr_bits_get_golomb(in, length_order));
    pose->pitch = read_turn(format, pose->pitch, angle_order, in);
    pose->roll = read_turn(format, pose->roll, angle_order, in);
}

/* A pose as its difference from a prediction. Nearly every record holds one, so all of this is inline. */
#pragma once

#include "proto/history.h"

/* From this on, the absolute pose is as short. */
#define TR_RESIDUAL_MAX (UINT32_C(1) << 16)

/* In zigzag form. */
typedef struct tr_residual {
    uint32_t x, y, z, pitch, yaw, roll;
} tr_residual;

static inline uint32_t tr_length_residual(int32_t predicted, int32_t actual) {
    uint64_t residual = tr_zigzag((int64_t)actual - predicted);
    return (uint32_t)TR_MIN(residual, TR_RESIDUAL_MAX);
}

/* The shorter way round. */
static inline uint32_t tr_angle_residual(const tr_pose_format *format, uint32_t predicted, uint32_t actual) {
    uint32_t half_turn = 1u << (format->rotation_bits - 1);
    return (uint32_t)tr_zigzag((int64_t)tr_wrap_angle(format, actual - predicted + half_turn) - half_turn);
}

/* False if it is too large, as it always is for a length beyond the steps, or if an angle is not finite. */
TR_ALWAYS_INLINE bool tr_residual_between(const tr_pose_format *format, const tr_wire_pose *predicted,
                                          const tr_wire_pose *pose, tr_residual *residual) {
    *residual = (tr_residual){tr_length_residual(predicted->x, pose->x),
                              tr_length_residual(predicted->y, pose->y),
                              tr_length_residual(predicted->z, pose->z),
                              tr_angle_residual(format, predicted->pitch, pose->pitch),
                              tr_angle_residual(format, predicted->yaw, pose->yaw),
                              tr_angle_residual(format, predicted->roll, pose->roll)};
    uint32_t angles = predicted->pitch | predicted->yaw | predicted->roll | pose->pitch | pose->yaw | pose->roll;
    return (residual->x | residual->y | residual->z | (angles & TR_ANGLE_NOT_FINITE)) < TR_RESIDUAL_MAX;
}

/* Most things move over the ground and turn about Z, and then the other three need no bits. */
static inline bool tr_residual_is_planar(const tr_residual *residual) {
    return (residual->z | residual->pitch | residual->roll) == 0;
}

/* Errors grow with the baseline's age, and are far larger without a velocity. The codes' orders follow. */
static inline unsigned tr_length_order(tr_baseline baseline) {
    unsigned age_bits = tr_bit_length(baseline.age);
    return baseline.older_age ? (3 * age_bits - 2) / 2 : age_bits + 3;
}

static inline unsigned tr_angle_order(const tr_pose_format *format, tr_baseline baseline) {
    return TR_MAX(format->rotation_bits, 6) - 6 + tr_bit_length(baseline.age) / 2;
}

/* Whether it turned is a coin toss to the processor, so neither this nor the reader branches on it. */
static inline tr_code tr_turn_code(uint32_t residual, unsigned order) {
    bool turned = residual != 0;
    tr_code amount = tr_golomb(residual - turned, order);
    return (tr_code){(amount.bits << 1 | 1) * turned, 1 + amount.length * turned};
}

TR_ALWAYS_INLINE uint32_t tr_turn_read(const tr_pose_format *format, uint32_t predicted, unsigned order,
                                       tr_bit_reader *in) {
    uint64_t word = tr_bits_peek(in);
    unsigned turned = word & 1, length;
    uint32_t amount = tr_golomb_decode(word >> 1 | !turned, order, &length, &in->invalid);
    in->position += 1 + length * turned;
    return tr_wrap_angle(format, predicted + (uint64_t)tr_unzigzag((amount + 1) * turned));
}

/* The bits that tr_residual_write gives a planar residual, or none if they are more than `length_max`. */
TR_ALWAYS_INLINE tr_code tr_residual_planar_code(const tr_pose_format *format, tr_baseline baseline,
                                                 const tr_residual *residual, unsigned length_max) {
    unsigned order = tr_length_order(baseline);
    tr_code x = tr_golomb(residual->x, order), y = tr_golomb(residual->y, order);
    tr_code yaw = tr_turn_code(residual->yaw, tr_angle_order(format, baseline));
    if (x.length + y.length + yaw.length > length_max) return (tr_code){0, 0};
    return tr_code_join(tr_code_join(x, y), yaw);
}

static inline void tr_residual_write(const tr_pose_format *format, tr_baseline baseline, const tr_residual *residual,
                                     tr_bit_writer *out) {
    unsigned length_order = tr_length_order(baseline), angle_order = tr_angle_order(format, baseline);
    tr_bits_put_golomb(out, residual->x, length_order);
    tr_bits_put_golomb(out, residual->y, length_order);
    tr_bits_put_code(out, tr_turn_code(residual->yaw, angle_order));
    if (tr_residual_is_planar(residual)) return;
    tr_bits_put_golomb(out, residual->z, length_order);
    tr_bits_put_code(out, tr_turn_code(residual->pitch, angle_order));
    tr_bits_put_code(out, tr_turn_code(residual->roll, angle_order));
}

/* Turns a predicted pose into the true one. */
TR_ALWAYS_INLINE void tr_residual_read(const tr_pose_format *format, tr_baseline baseline, bool planar,
                                       tr_bit_reader *in, tr_wire_pose *pose) {
    unsigned length_order = tr_length_order(baseline), angle_order = tr_angle_order(format, baseline);
    pose->x = tr_add_length(pose->x, tr_bits_get_golomb(in, length_order));
    pose->y = tr_add_length(pose->y, tr_bits_get_golomb(in, length_order));
    pose->yaw = tr_turn_read(format, pose->yaw, angle_order, in);
    if (planar) return;
    pose->z = tr_add_length(pose->z, tr_bits_get_golomb(in, length_order));
    pose->pitch = tr_turn_read(format, pose->pitch, angle_order, in);
    pose->roll = tr_turn_read(format, pose->roll, angle_order, in);
}

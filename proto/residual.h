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

static inline uint32_t tr_angle_residual(const tr_pose_format *format, uint32_t predicted, uint32_t actual) {
    return (uint32_t)tr_zigzag(tr_angle_between(format, predicted, actual));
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

/* Without a velocity, the error is the whole distance gone. */
static inline unsigned tr_length_order(tr_baseline baseline, tr_pose_coding coding) {
    return baseline.older_age ? coding.length_order : tr_bit_length(baseline.age) + 3;
}

TR_ALWAYS_INLINE tr_code tr_turn_code(uint32_t residual, unsigned order, bool is_marked) {
    if (!is_marked) return tr_rice(residual, order);
    return residual ? tr_code_join((tr_code){1, 1}, tr_rice(residual - 1, order)) : (tr_code){0, 1};
}

TR_ALWAYS_INLINE uint32_t tr_turn_read(const tr_pose_format *format, uint32_t predicted, unsigned order, bool is_marked,
                                       tr_bit_reader *in) {
    if (is_marked && !tr_bits_get(in, 1)) return predicted;
    return tr_wrap_angle(format, predicted + (uint64_t)tr_unzigzag(tr_bits_get_rice(in, order) + is_marked));
}

/* Where planar moves are usual, one that leaves the ground seldom tilts too. */
static inline bool tr_marks_tilts(tr_pose_coding coding) {
    return coding.marks_turns || !coding.is_spatial;
}

/* Joins three codes, or gives none if they take more than `length_max`. */
TR_ALWAYS_INLINE tr_code tr_code_join_within(tr_code a, tr_code b, tr_code c, unsigned length_max) {
    return a.length + b.length + c.length > length_max ? (tr_code){0, 0} : tr_code_join(tr_code_join(a, b), c);
}

/* The bits that tr_residual_write gives the coding's usual form, or none if they are more than `length_max`. */
TR_ALWAYS_INLINE tr_code tr_residual_code(tr_baseline baseline, tr_pose_coding coding, const tr_residual *residual,
                                          unsigned length_max) {
    unsigned order = tr_length_order(baseline, coding);
    tr_code planar =
        tr_code_join_within(tr_rice(residual->x, order), tr_rice(residual->y, order),
                            tr_turn_code(residual->yaw, coding.angle_order, coding.marks_turns), length_max);
    if (!coding.is_spatial || !planar.length) return planar;
    tr_code rest = tr_code_join_within(
        tr_rice(residual->z, order), tr_turn_code(residual->pitch, coding.angle_order, coding.marks_turns),
        tr_turn_code(residual->roll, coding.angle_order, coding.marks_turns), length_max - planar.length);
    return rest.length ? tr_code_join(planar, rest) : rest;
}

static inline void tr_residual_write(tr_baseline baseline, tr_pose_coding coding, bool planar,
                                     const tr_residual *residual, tr_bit_writer *out) {
    unsigned order = tr_length_order(baseline, coding);
    tr_bits_put_code(out, tr_rice(residual->x, order));
    tr_bits_put_code(out, tr_rice(residual->y, order));
    tr_bits_put_code(out, tr_turn_code(residual->yaw, coding.angle_order, coding.marks_turns));
    if (planar) return;
    tr_bits_put_code(out, tr_rice(residual->z, order));
    tr_bits_put_code(out, tr_turn_code(residual->pitch, coding.angle_order, tr_marks_tilts(coding)));
    tr_bits_put_code(out, tr_turn_code(residual->roll, coding.angle_order, tr_marks_tilts(coding)));
}

/* Turns a predicted pose into the true one. */
TR_ALWAYS_INLINE void tr_residual_read(const tr_pose_format *format, tr_baseline baseline, tr_pose_coding coding,
                                       bool planar, tr_bit_reader *in, tr_wire_pose *pose) {
    unsigned order = tr_length_order(baseline, coding);
    pose->x = tr_add_length(pose->x, tr_bits_get_rice(in, order));
    pose->y = tr_add_length(pose->y, tr_bits_get_rice(in, order));
    pose->yaw = tr_turn_read(format, pose->yaw, coding.angle_order, coding.marks_turns, in);
    if (planar) return;
    pose->z = tr_add_length(pose->z, tr_bits_get_rice(in, order));
    pose->pitch = tr_turn_read(format, pose->pitch, coding.angle_order, tr_marks_tilts(coding), in);
    pose->roll = tr_turn_read(format, pose->roll, coding.angle_order, tr_marks_tilts(coding), in);
}

/* The same for version 1, which stored replays hold. It states no coding, and has Exp-Golomb codes of fixed orders. */
void tr_residual_read_version_1(const tr_pose_format *format, tr_baseline baseline, bool planar, tr_bit_reader *in,
                                tr_wire_pose *pose);

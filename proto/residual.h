/* The bits of a residual. Nearly every record holds one, so the planar form is inline. */
#pragma once

#include "proto/extrapolation.h"

TR_ALWAYS_INLINE tr_code tr_turn_code(uint32_t residual, unsigned order, bool is_marked) {
    if (!is_marked) return tr_rice(residual, order);
    return residual ? tr_code_join((tr_code){1, 1}, tr_rice(residual - 1, order)) : (tr_code){0, 1};
}

TR_ALWAYS_INLINE uint32_t tr_turn_read(unsigned order, bool is_marked, tr_bit_reader *in) {
    if (is_marked && !tr_bits_get(in, 1)) return 0;
    return tr_bits_get_rice(in, order) + is_marked;
}

/* Steady motion leaves only the rounding of poses, which is little more than a bit for each number. A code for single
 * numbers cannot get near that, so three that are all below this share a Huffman codeword. */
enum { TR_PACKED_LIMIT = 3 };

static inline bool tr_triple_is_small(const uint32_t triple[3]) {
    return triple[0] < TR_PACKED_LIMIT && triple[1] < TR_PACKED_LIMIT && triple[2] < TR_PACKED_LIMIT;
}

/* For a triple that is not small, this is an escape, and the three follow one by one. */
tr_code tr_triple_code(const uint32_t triple[3]);

/* Under a terse coding, the usual update has no header, and `001` opens any other record. One that would begin with two
 * zeros is stuffed with a third. This gives that zero, or nothing, from the update's first code. */
static inline tr_code tr_stuffing(const tr_pose_coding *coding, tr_code first) {
    return (tr_code){0, coding->is_terse && !(first.bits & 3)};
}

static inline void tr_stuffing_skip(const tr_pose_coding *coding, tr_bit_reader *in) {
    in->position += coding->is_terse && !(tr_bits_peek(in) & 7);
}

/* None if it takes more than `length_max`. */
tr_code tr_spatial_move_code(const tr_pose_coding *coding, const tr_residual *residual, unsigned length_max);

/* The usual update, as tr_residual_write has it, or none if it takes more than `length_max`. */
TR_ALWAYS_INLINE tr_code tr_move_code_within(const tr_pose_coding *coding, const tr_residual *residual,
                                             unsigned length_max) {
    if (coding->is_spatial) return tr_spatial_move_code(coding, residual, length_max);
    tr_code x = tr_rice(residual->x, coding->length_order), y = tr_rice(residual->y, coding->length_order);
    tr_code yaw = tr_turn_code(residual->yaw, coding->angle_order, coding->marks_turns);
    x = tr_code_join(tr_stuffing(coding, x), x);
    return x.length + y.length + yaw.length > length_max ? (tr_code){0, 0} : tr_code_join(tr_code_join(x, y), yaw);
}

/* `is_move` for the usual update: the coding's own form, and no fields. */
void tr_residual_write(const tr_pose_coding *coding, bool is_planar, bool is_move, const tr_residual *residual,
                       tr_bit_writer *out);

tr_residual tr_residual_read_spatial(const tr_pose_coding *coding, tr_bit_reader *in);

TR_ALWAYS_INLINE tr_residual tr_residual_read(const tr_pose_coding *coding, bool is_planar, tr_bit_reader *in) {
    if (!is_planar) {
        tr_bit_reader copy = *in; /* so that the caller's can stay in registers */
        tr_residual residual = tr_residual_read_spatial(coding, &copy);
        *in = copy;
        return residual;
    }
    tr_residual residual = {0};
    residual.x = tr_bits_get_rice(in, coding->length_order);
    residual.y = tr_bits_get_rice(in, coding->length_order);
    residual.yaw = tr_turn_read(coding->angle_order, coding->marks_turns, in);
    return residual;
}

/* A pose of version 1, which stored replays hold. That states no coding, and has Exp-Golomb codes of fixed orders. */
tr_wire_pose tr_residual_read_version_1(const tr_pose_format *format, tr_baseline baseline, tr_pose_pair pair,
                                        bool is_planar, tr_bit_reader *in);

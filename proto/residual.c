#include "proto/residual.h"

#include <assert.h>

enum { ESCAPE = TR_PACKED_LIMIT * TR_PACKED_LIMIT * TR_PACKED_LIMIT, SPATIAL_CODES_MAX = 8 };

/* By the triple, read as a number in base 3. The code is complete: any bits begin with one of these. The rarest begin
 * with two zeros, so that few updates are stuffed. */
static const struct {
    uint8_t bits, length;
} CODEWORDS[ESCAPE + 1] = {{0x03, 2}, {0x05, 3}, {0x12, 5}, {0x01, 3}, {0x02, 5}, {0x58, 7}, {0x1c, 5},
                           {0x18, 7}, {0x68, 7}, {0x06, 3}, {0x0c, 5}, {0x28, 7}, {0x14, 5}, {0x38, 6},
                           {0x48, 7}, {0x08, 7}, {0x70, 7}, {0xc0, 8}, {0x04, 5}, {0x30, 7}, {0x50, 7},
                           {0x10, 7}, {0x60, 7}, {0x40, 8}, {0x20, 7}, {0x80, 8}, {0x00, 8}, {0x0a, 4}};

/* The likeliest first. */
static const uint8_t SEARCH_ORDER[ESCAPE + 1] = {0, 1,  3,  9,  27, 2,  4,  6,  10, 12, 18, 13, 5,  7,
                                                 8, 11, 14, 15, 16, 19, 20, 21, 22, 24, 17, 23, 25, 26};

tr_code tr_triple_code(const uint32_t triple[3]) {
    uint32_t symbol =
        tr_triple_is_small(triple) ? (triple[0] * TR_PACKED_LIMIT + triple[1]) * TR_PACKED_LIMIT + triple[2] : ESCAPE;
    return (tr_code){CODEWORDS[symbol].bits, CODEWORDS[symbol].length};
}

/* False after an escape. */
static bool read_triple(tr_bit_reader *in, uint32_t triple[3]) {
    uint64_t word = tr_bits_peek(in);
    const uint8_t *symbol = SEARCH_ORDER;
    while (tr_low_bits(word, CODEWORDS[*symbol].length) != CODEWORDS[*symbol].bits) symbol++;
    assert(symbol <= SEARCH_ORDER + ESCAPE);
    in->position += CODEWORDS[*symbol].length;
    triple[0] = *symbol / (TR_PACKED_LIMIT * TR_PACKED_LIMIT);
    triple[1] = *symbol / TR_PACKED_LIMIT % TR_PACKED_LIMIT;
    triple[2] = *symbol % TR_PACKED_LIMIT;
    return *symbol != ESCAPE;
}

/* Of yaw, pitch and roll. Where planar moves are usual, one that leaves the ground seldom tilts too. */
static bool is_marked(const tr_pose_coding *coding, unsigned angle) {
    return coding->marks_turns || (angle > 0 && !coding->is_spatial);
}

/* Gives how many. */
static unsigned list_spatial_codes(const tr_pose_coding *coding, const tr_residual *residual, tr_code *codes) {
    const uint32_t lengths[] = {residual->x, residual->y, residual->z};
    const uint32_t turns[] = {residual->yaw, residual->pitch, residual->roll};
    unsigned count = 0;
    if (coding->packs_lengths) codes[count++] = tr_triple_code(lengths);
    if (!coding->packs_lengths || !tr_triple_is_small(lengths)) {
        for (unsigned i = 0; i < 3; i++) codes[count++] = tr_rice(lengths[i], coding->length_order);
    }
    if (coding->packs_turns) codes[count++] = tr_triple_code(turns);
    if (!coding->packs_turns || !tr_triple_is_small(turns)) {
        for (unsigned i = 0; i < 3; i++)
            codes[count++] = tr_turn_code(turns[i], coding->angle_order, is_marked(coding, i));
    }
    return count;
}

tr_code tr_spatial_move_code(const tr_pose_coding *coding, const tr_residual *residual, unsigned length_max) {
    tr_code codes[SPATIAL_CODES_MAX];
    unsigned count = list_spatial_codes(coding, residual, codes);
    tr_code move = tr_stuffing(coding, codes[0]);
    for (unsigned i = 0; i < count; i++) {
        if (move.length + codes[i].length > length_max) return (tr_code){0, 0};
        move = tr_code_join(move, codes[i]);
    }
    return move;
}

void tr_residual_write(const tr_pose_coding *coding, bool is_planar, bool is_move, const tr_residual *residual,
                       tr_bit_writer *out) {
    tr_code codes[SPATIAL_CODES_MAX] = {tr_rice(residual->x, coding->length_order),
                                        tr_rice(residual->y, coding->length_order),
                                        tr_turn_code(residual->yaw, coding->angle_order, coding->marks_turns)};
    unsigned count = is_planar ? 3 : list_spatial_codes(coding, residual, codes);
    if (is_move) tr_bits_put_code(out, tr_stuffing(coding, codes[0]));
    for (unsigned i = 0; i < count; i++) tr_bits_put_code(out, codes[i]);
}

tr_residual tr_residual_read_spatial(const tr_pose_coding *coding, tr_bit_reader *in) {
    uint32_t lengths[3], turns[3];
    if (!coding->packs_lengths || !read_triple(in, lengths)) {
        for (unsigned i = 0; i < 3; i++) lengths[i] = tr_bits_get_rice(in, coding->length_order);
    }
    if (!coding->packs_turns || !read_triple(in, turns)) {
        for (unsigned i = 0; i < 3; i++) turns[i] = tr_turn_read(coding->angle_order, is_marked(coding, i), in);
    }
    return (tr_residual){
        .x = lengths[0], .y = lengths[1], .z = lengths[2], .yaw = turns[0], .pitch = turns[1], .roll = turns[2]};
}

static int32_t predict_old_length(int32_t older, int32_t newer, tr_baseline baseline) {
    if (!baseline.older_age) return newer;
    return tr_add_length(newer, ((int64_t)newer - older) * baseline.age / (baseline.older_age - baseline.age));
}

static int32_t read_old_length(int32_t predicted, unsigned order, tr_bit_reader *in) {
    return tr_add_length(predicted, tr_unzigzag(tr_bits_get_golomb(in, order)));
}

static uint32_t read_old_turn(const tr_pose_format *format, uint32_t predicted, unsigned order, tr_bit_reader *in) {
    uint32_t residual = tr_bits_get(in, 1) ? tr_bits_get_golomb(in, order) + 1 : 0;
    return tr_wrap_angle(format, predicted + (uint64_t)tr_unzigzag(residual));
}

tr_wire_pose tr_residual_read_version_1(const tr_pose_format *format, tr_baseline baseline, tr_pose_pair pair,
                                        bool is_planar, tr_bit_reader *in) {
    unsigned age_bits = tr_bit_length(baseline.age);
    unsigned length_order = baseline.older_age ? (3 * age_bits - 2) / 2 : age_bits + 3;
    unsigned angle_order = TR_MAX(format->rotation_bits, 6) - 6 + age_bits / 2;
    tr_wire_pose pose = *pair.newer;
    pose.x = read_old_length(predict_old_length(pair.older->x, pose.x, baseline), length_order, in);
    pose.y = read_old_length(predict_old_length(pair.older->y, pose.y, baseline), length_order, in);
    pose.z = predict_old_length(pair.older->z, pose.z, baseline);
    pose.yaw = read_old_turn(format, pose.yaw, angle_order, in);
    if (is_planar) return pose;
    pose.z = read_old_length(pose.z, length_order, in);
    pose.pitch = read_old_turn(format, pose.pitch, angle_order, in);
    pose.roll = read_old_turn(format, pose.roll, angle_order, in);
    return pose;
}

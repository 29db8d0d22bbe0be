/* Dead reckoning: where an object would be, had it gone on as it did between a baseline's two poses. A residual is the
 * true pose's difference from that. Both ends must agree to the last bit, so this is all in whole numbers. Nearly every
 * record needs it, so most is inline. */
#pragma once

#include "proto/history.h"

/* From this on, the absolute pose is as short. */
#define TR_RESIDUAL_MAX (UINT32_C(1) << 16)

enum {
    TR_FINE_BITS = 16,   /* a prediction has this many bits below the step */
    TR_RADIAN_BITS = 12, /* and a change of heading this many below the radian */
    TR_HALF_TURN_RADIANS = 12868,
};

/* Each counts the whole numbers that are nearer to the prediction than the true one is. */
typedef struct tr_residual {
    uint32_t x, y, z, pitch, yaw, roll;
} tr_residual;

/* Most things move over the ground and turn about Z, and then the other three need no bits. */
static inline bool tr_residual_is_planar(const tr_residual *residual) {
    return (residual->z | residual->pitch | residual->roll) == 0;
}

/* A baseline and its coding, with the divisions done that all of their records share. */
typedef struct tr_pose_codec {
    tr_baseline baseline;
    tr_pose_coding coding;              /* as it applies to this baseline */
    int32_t ratio;                      /* the age over the span, in fine steps */
    int32_t older_weight, newer_weight; /* what the yaw's change before and after the baseline does to the heading */
} tr_pose_codec;

tr_pose_codec tr_pose_codec_make(tr_baseline baseline, tr_pose_coding coding);

/* The changes that are expected since the newer pose, in fine steps. */
typedef struct tr_fine_lengths {
    int64_t x, y, z;
} tr_fine_lengths;

typedef struct tr_fine_turns {
    int64_t pitch, yaw, roll;
} tr_fine_turns;

/* For a coding whose angles do not simply stay. */
tr_fine_turns tr_extrapolate_spin(const tr_pose_format *format, const tr_pose_codec *codec, tr_pose_pair pair);

TR_ALWAYS_INLINE tr_fine_turns tr_extrapolate_turns(const tr_pose_format *format, const tr_pose_codec *codec,
                                                    tr_pose_pair pair) {
    return codec->coding.turning == TR_TURNING_NONE ? (tr_fine_turns){0} : tr_extrapolate_spin(format, codec, pair);
}

/* Within 2^47, so that steering cannot overflow. */
TR_ALWAYS_INLINE int64_t tr_extrapolate_length(const tr_pose_codec *codec, int32_t older, int32_t newer) {
    int64_t change = (int64_t)newer - older;
    return TR_CLAMP(change, -(1 << 26), 1 << 26) * codec->ratio;
}

/* Steering turns the travel by as much as the mean yaw since the baseline differs from the mean yaw within it. The
 * receiver knows the new `yaw` first, so a random turn is paid for once, and not again in x and y. */
TR_ALWAYS_INLINE tr_fine_lengths tr_extrapolate_lengths(const tr_pose_format *format, const tr_pose_codec *codec,
                                                        tr_pose_pair pair, uint32_t yaw) {
    int64_t x = tr_extrapolate_length(codec, pair.older->x, pair.newer->x);
    int64_t y = tr_extrapolate_length(codec, pair.older->y, pair.newer->y);
    int64_t z = tr_extrapolate_length(codec, pair.older->z, pair.newer->z);
    if (!codec->coding.steers) return (tr_fine_lengths){x, y, z};

    int64_t angle = ((int64_t)tr_angle_between(format, pair.older->yaw, pair.newer->yaw) * codec->older_weight +
                     (int64_t)tr_angle_between(format, pair.newer->yaw, yaw) * codec->newer_weight) >>
                    format->rotation_bits;
    int64_t sine = TR_CLAMP(angle, -(1 << TR_RADIAN_BITS), 1 << TR_RADIAN_BITS);
    int64_t cosine = (1 << TR_RADIAN_BITS) - (sine * sine >> (TR_RADIAN_BITS + 1));
    return (tr_fine_lengths){(x * cosine - y * sine) >> TR_RADIAN_BITS, (y * cosine + x * sine) >> TR_RADIAN_BITS, z};
}

static inline int64_t tr_fine_round(int64_t fine) {
    return (fine + (1 << (TR_FINE_BITS - 1))) >> TR_FINE_BITS;
}

/* Zigzag form tries -1 before 1, which is the wrong way round for a prediction that was rounded down. That is
 * as likely as not, so this has no branch. */
static inline int64_t tr_fine_mirror(int64_t fine, int64_t error) {
    int64_t mask = (tr_fine_round(fine) * (1 << TR_FINE_BITS) - fine) >> 63;
    return (error ^ mask) - mask;
}

static inline uint32_t tr_length_residual(int32_t from, int64_t fine, int32_t to) {
    uint64_t residual = tr_zigzag(tr_fine_mirror(fine, (int64_t)to - from - tr_fine_round(fine)));
    return (uint32_t)TR_MIN(residual, TR_RESIDUAL_MAX);
}

static inline uint32_t tr_angle_residual(const tr_pose_format *format, uint32_t from, int64_t fine, uint32_t to) {
    return (uint32_t)tr_zigzag(
        tr_fine_mirror(fine, tr_angle_between(format, from + (uint32_t)tr_fine_round(fine), to)));
}

/* The change that a residual stands for. */
static inline int64_t tr_fine_correct(int64_t fine, uint32_t residual) {
    return tr_fine_round(fine) + tr_fine_mirror(fine, tr_unzigzag(residual));
}

static inline int32_t tr_add_length(int32_t steps, int64_t change) {
    return (int32_t)TR_CLAMP(steps + change, -TR_POSE_STEPS_MAX, TR_POSE_STEPS_MAX);
}

/* Between three such poses, no coding predicts a change of z, pitch or roll. */
static inline bool tr_poses_are_level(const tr_wire_pose *a, const tr_wire_pose *b) {
    return (((uint32_t)a->z ^ (uint32_t)b->z) | (a->pitch ^ b->pitch) | (a->roll ^ b->roll)) == 0;
}

/* False if it is too large, or the pose is unusual. */
TR_ALWAYS_INLINE bool tr_residual_between(const tr_pose_format *format, const tr_pose_codec *codec, tr_pose_pair pair,
                                          const tr_wire_pose *pose, tr_residual *residual) {
    tr_fine_turns turns = tr_extrapolate_turns(format, codec, pair);
    tr_fine_lengths lengths = tr_extrapolate_lengths(format, codec, pair, pose->yaw);
    if (tr_poses_are_level(pair.older, pose) && tr_poses_are_level(pair.newer, pose)) {
        *residual = (tr_residual){.x = tr_length_residual(pair.newer->x, lengths.x, pose->x),
                                  .y = tr_length_residual(pair.newer->y, lengths.y, pose->y),
                                  .yaw = tr_angle_residual(format, pair.newer->yaw, turns.yaw, pose->yaw)};
        return (residual->x | residual->y) < TR_RESIDUAL_MAX && !tr_pose_is_unusual(pose);
    }
    *residual = (tr_residual){tr_length_residual(pair.newer->x, lengths.x, pose->x),
                              tr_length_residual(pair.newer->y, lengths.y, pose->y),
                              tr_length_residual(pair.newer->z, lengths.z, pose->z),
                              tr_angle_residual(format, pair.newer->pitch, turns.pitch, pose->pitch),
                              tr_angle_residual(format, pair.newer->yaw, turns.yaw, pose->yaw),
                              tr_angle_residual(format, pair.newer->roll, turns.roll, pose->roll)};
    return (residual->x | residual->y | residual->z) < TR_RESIDUAL_MAX && !tr_pose_is_unusual(pose);
}

TR_ALWAYS_INLINE tr_wire_pose tr_residual_apply(const tr_pose_format *format, const tr_pose_codec *codec,
                                                tr_pose_pair pair, const tr_residual *residual) {
    tr_fine_turns turns = tr_extrapolate_turns(format, codec, pair);
    uint32_t yaw = tr_wrap_angle(format, pair.newer->yaw + (uint64_t)tr_fine_correct(turns.yaw, residual->yaw));
    tr_fine_lengths lengths = tr_extrapolate_lengths(format, codec, pair, yaw);
    return (tr_wire_pose){
        tr_add_length(pair.newer->x, tr_fine_correct(lengths.x, residual->x)),
        tr_add_length(pair.newer->y, tr_fine_correct(lengths.y, residual->y)),
        tr_add_length(pair.newer->z, tr_fine_correct(lengths.z, residual->z)),
        tr_wrap_angle(format, pair.newer->pitch + (uint64_t)tr_fine_correct(turns.pitch, residual->pitch)),
        yaw,
        tr_wrap_angle(format, pair.newer->roll + (uint64_t)tr_fine_correct(turns.roll, residual->roll))};
}

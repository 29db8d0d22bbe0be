#include "proto/extrapolation.h"

tr_pose_codec tr_pose_codec_make(tr_baseline baseline, tr_pose_coding coding) {
    if (!baseline.older_age) {
        /* Without a velocity, the error is the whole distance gone. */
        coding.length_order = (uint8_t)(tr_bit_length(baseline.age) + 3);
        coding.turning = TR_TURNING_NONE;
        coding.steers = coding.packs_lengths = false;
        return (tr_pose_codec){.baseline = baseline, .coding = coding};
    }
    int32_t age = baseline.age, span = baseline.older_age - age;
    /* Something that turns and then moves, in each of n ticks, has on average made (n + 1) / 2n of their whole turn. */
    return (tr_pose_codec){baseline, coding, (age << TR_FINE_BITS) / span, TR_HALF_TURN_RADIANS * (span - 1) / span,
                           TR_HALF_TURN_RADIANS * (age + 1) / age};
}

/* Sines and cosines have this unit, and so has a quarter turn of pitch. A bend is in parts of BEND_UNIT. */
enum { UNIT = 1024, COSINE_MIN = UNIT / 16, BEND_UNIT = 16 };

/* Bhaskara's approximation, for up to a quarter turn either way. */
static int32_t cosine_of(int32_t angle) {
    return (UNIT * UNIT - angle * angle) * UNIT / (UNIT * UNIT + angle * angle / 4);
}

/* A steady spin bends the Euler angles, most of all near the poles. Their second derivatives follow from their rates
 * and from the pitch. This gives what those add to each angle by the new tick, in fine steps. */
static void find_bends(const tr_pose_format *format, uint32_t pitch_parts, const int64_t change[3],
                       tr_baseline baseline, int64_t bends[3]) {
    int64_t turn = INT64_C(1) << format->rotation_bits, span = baseline.older_age - baseline.age;
    int32_t pitch = (int32_t)(tr_angle_between(format, 0, pitch_parts) * (int64_t)(4 * UNIT) / turn);
    pitch = TR_CLAMP(pitch, -UNIT, UNIT);
    int64_t cosine = TR_MAX(cosine_of(pitch), COSINE_MIN), sine = (pitch < 0 ? -1 : 1) * cosine_of(UNIT - abs(pitch));
    /* Changes are within 2^23, so these are within 2^57. */
    const int64_t products[3] = {change[1] * change[2] * cosine, change[0] * (change[1] * sine - change[2] * UNIT),
                                 change[0] * (change[2] * sine - change[1] * UNIT)};
    /* 22 / 7 stands for pi, which is half the radians in a turn. */
    for (int i = 0; i < 3; i++) {
        bends[i] = products[i] * BEND_UNIT / turn * 22 * baseline.age * baseline.older_age /
                   (7 * span * span * (i ? cosine : UNIT)) * ((1 << TR_FINE_BITS) / BEND_UNIT);
    }
}

tr_fine_turns tr_extrapolate_spin(const tr_pose_format *format, const tr_pose_codec *codec, tr_pose_pair pair) {
    const int64_t change[3] = {tr_angle_between(format, pair.older->pitch, pair.newer->pitch),
                               tr_angle_between(format, pair.older->yaw, pair.newer->yaw),
                               tr_angle_between(format, pair.older->roll, pair.newer->roll)};
    int64_t bends[3] = {0};
    if (codec->coding.turning == TR_TURNING_RIGID)
        find_bends(format, pair.newer->pitch, change, codec->baseline, bends);
    return (tr_fine_turns){change[0] * codec->ratio + bends[0], change[1] * codec->ratio + bends[1],
                           change[2] * codec->ratio + bends[2]};
}

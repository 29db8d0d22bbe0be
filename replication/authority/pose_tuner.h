/* Fits the coding of poses to the way that a world moves. Walkers turn at random and wreckage spins steadily, and
 * errors grow with a baseline's age, so no one coding suits all.
 *
 * A few of each tick's changes are sampled. A sample is priced under every coding, at one of the ages that clients have
 * lately had, and each age takes the coding that has been cheapest. Packets state the codings that they use, so a poor
 * choice costs only bits.
 *
 * Invariant: codings change only as a tick begins, so all of a tick's cached records agree with its packets. */
#pragma once

#include "base/random.h"
#include "proto/extrapolation.h"

enum {
    TR_AGE_BANDS = 7,   /* near ages share a coding */
    TR_STRIDES_MAX = 4, /* a velocity is taken over at most this many acknowledged updates */
};

/* The bits that recent samples would have taken, by order. */
typedef struct tr_order_costs {
    uint16_t bits[TR_RESIDUAL_ORDERS];
} tr_order_costs;

typedef enum tr_triple_form { TR_TRIPLE_PLAIN, TR_TRIPLE_PACKED, TR_TRIPLE_MARKED, TR_TRIPLE_FORMS } tr_triple_form;

/* For a velocity over one number of updates. Only turns can be marked. */
typedef struct tr_stride_costs {
    tr_order_costs lengths[2][TR_TRIPLE_MARKED]; /* the first by whether they are steered */
    tr_order_costs turns[TR_TURNING_COUNT][TR_TRIPLE_FORMS];
} tr_stride_costs;

typedef struct tr_age_band {
    tr_stride_costs costs[TR_STRIDES_MAX];
    uint16_t changes, moves, spatial_moves; /* samples; those that were only moves; those that were not planar */
    uint16_t spatial_poses, poses;          /* the same, whether or not fields changed too */
    uint16_t fresh;                         /* samples since the last choice */
    uint8_t strides;                        /* chosen: how many updates to take a velocity over */
} tr_age_band;

typedef struct tr_pose_tuner {
    tr_pose_coding codings[TR_BASELINE_AGE_MAX + 1]; /* by age */
    uint8_t strides[TR_BASELINE_AGE_MAX + 1];        /* likewise: their bands' */

    uint32_t ages_in_use; /* a bit for each that has been seen since it was last sampled */
    uint32_t last_age;
    uint32_t changes, interval, countdown; /* this tick's; the mean between samples; those left until the next */
    tr_random random;
    tr_age_band bands[TR_AGE_BANDS];
} tr_pose_tuner;

struct tr_net_object;

void tr_pose_tuner_init(tr_pose_tuner *tuner);
void tr_pose_tuner_begin_tick(tr_pose_tuner *tuner);
void tr_pose_tuner_sample(tr_pose_tuner *tuner, const struct tr_net_object *net_object, uint64_t tick);

static inline tr_pose_codec tr_pose_tuner_codec(const tr_pose_tuner *tuner, tr_baseline baseline) {
    return tr_pose_codec_make(baseline, tuner->codings[baseline.age]);
}

/* For an age from 1 up. */
static inline unsigned tr_age_band_of(unsigned age) {
    return age <= 4 ? age - 1 : age <= 6 ? 4 : age <= 10 ? 5 : 6;
}

static inline void tr_pose_tuner_note_age(tr_pose_tuner *tuner, unsigned age) {
    tuner->ages_in_use |= (UINT32_C(1) << age) & ~UINT32_C(1);
}

/* For an object whose pose or fields were published in `tick`. */
static inline void tr_pose_tuner_note_change(tr_pose_tuner *tuner, const struct tr_net_object *net_object,
                                             uint64_t tick) {
    tuner->changes++;
    if (tuner->countdown-- == 0) tr_pose_tuner_sample(tuner, net_object, tick);
}

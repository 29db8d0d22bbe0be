#include "replication/authority/pose_tuner.h"

#include <limits.h>

#include "proto/residual.h"
#include "replication/authority/net_object.h"

enum {
    SAMPLES_PER_TICK = 4,
    INTERVAL_MIN = 64, /* changes between samples, so that a small world pays little too */
    SAMPLES_PER_CHOICE = 16,
    SAMPLES_KEPT = 512, /* at this many, a band's counts are halved */
    COST_MAX = 120,     /* bits that three residuals can count for, so that the counts cannot overflow */
    STRIDE_MARGIN = 48, /* another stride must save one part in this many */
    TERSE_PERCENT = 80, /* a terse coding saves a usual update nearly two bits, and costs any other seven */
};

_Static_assert(SAMPLES_KEPT *COST_MAX <= UINT16_MAX, "a count holds every sample that is kept");

void tr_pose_tuner_init(tr_pose_tuner *tuner) {
    *tuner = (tr_pose_tuner){.interval = INTERVAL_MIN};
    for (unsigned age = 0; age <= TR_BASELINE_AGE_MAX; age++) {
        unsigned age_bits = tr_bit_length(age | 1);
        tuner->codings[age] = (tr_pose_coding){
            .length_order = (uint8_t)(age_bits - 1), .angle_order = (uint8_t)(5 + age_bits / 2), .marks_turns = true};
        tuner->strides[age] = 1;
    }
    for (unsigned index = 0; index < TR_AGE_BANDS; index++) tuner->bands[index].strides = 1;
}

typedef struct choice {
    unsigned bits, model, order; /* the model is the steering or the turning */
    tr_triple_form form;
} choice;

static void consider(choice *best, const tr_order_costs *costs, unsigned model, tr_triple_form form) {
    for (unsigned order = 0; order < TR_RESIDUAL_ORDERS; order++) {
        if (costs->bits[order] < best->bits) *best = (choice){costs->bits[order], model, order, form};
    }
}

/* Sets all of the coding but `is_spatial` and `is_terse`, and gives its cost. */
static unsigned fit_coding(const tr_stride_costs *costs, tr_pose_coding *coding) {
    choice lengths = {.bits = UINT_MAX}, turns = lengths;
    for (tr_triple_form form = 0; form < TR_TRIPLE_FORMS; form++) {
        for (unsigned steers = 0; form != TR_TRIPLE_MARKED && steers < 2; steers++)
            consider(&lengths, &costs->lengths[steers][form], steers, form);
        for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++)
            consider(&turns, &costs->turns[turning][form], turning, form);
    }
    *coding = (tr_pose_coding){.length_order = (uint8_t)lengths.order,
                               .angle_order = (uint8_t)turns.order,
                               .turning = (uint8_t)turns.model,
                               .marks_turns = turns.form == TR_TRIPLE_MARKED,
                               .steers = lengths.model,
                               .packs_lengths = lengths.form == TR_TRIPLE_PACKED,
                               .packs_turns = turns.form == TR_TRIPLE_PACKED};
    return lengths.bits + turns.bits;
}

static void choose(tr_pose_tuner *tuner, unsigned index) {
    tr_age_band *band = &tuner->bands[index];
    tr_pose_coding best = {0};
    unsigned least = UINT_MAX, strides = 1;
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++) {
        tr_pose_coding coding = {0};
        unsigned cost = fit_coding(&band->costs[stride], &coding);
        /* A change of stride takes every channel out of its batch for a few ticks, so it must be worth that. */
        if (stride + 1 != band->strides) cost += cost / STRIDE_MARGIN;
        if (cost >= least) continue;
        least = cost;
        best = coding;
        strides = stride + 1;
    }
    band->strides = (uint8_t)strides;
    best.is_spatial = band->spatial_poses * 2 > band->poses;
    unsigned usual_moves = best.is_spatial ? band->moves : band->moves - band->spatial_moves;
    best.is_terse = usual_moves * 100 >= band->changes * (unsigned)TERSE_PERCENT;
    for (unsigned age = 1; age <= TR_BASELINE_AGE_MAX; age++) {
        if (tr_age_band_of(age) != index) continue;
        tuner->codings[age] = best;
        tuner->strides[age] = band->strides;
    }
}

void tr_pose_tuner_begin_tick(tr_pose_tuner *tuner) {
    if (tuner->changes == 0) return;
    tuner->interval = TR_MAX(tuner->changes / SAMPLES_PER_TICK, INTERVAL_MIN);
    tuner->countdown = TR_MIN(tuner->countdown, 2 * tuner->interval);
    tuner->changes = 0;
    for (unsigned index = 0; index < TR_AGE_BANDS; index++) {
        if (tuner->bands[index].fresh < SAMPLES_PER_CHOICE) continue;
        tuner->bands[index].fresh = 0;
        choose(tuner, index);
    }
}

static void halve_costs(tr_order_costs *by_form, unsigned forms) {
    for (unsigned form = 0; form < forms; form++) {
        for (unsigned order = 0; order < TR_RESIDUAL_ORDERS; order++) by_form[form].bits[order] /= 2;
    }
}

static void halve(tr_age_band *band) {
    for (tr_stride_costs *costs = band->costs; costs < band->costs + TR_STRIDES_MAX; costs++) {
        for (unsigned steers = 0; steers < 2; steers++) halve_costs(costs->lengths[steers], TR_TRIPLE_MARKED);
        for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++)
            halve_costs(costs->turns[turning], TR_TRIPLE_FORMS);
    }
    band->changes /= 2;
    band->moves /= 2;
    band->spatial_moves /= 2;
    band->poses /= 2;
    band->spatial_poses /= 2;
}

static unsigned cost_one_by_one(const uint32_t *triple, unsigned count, unsigned order, bool is_marked) {
    unsigned bits = 0;
    for (unsigned i = 0; i < count; i++) bits += tr_turn_code(triple[i], order, is_marked).length;
    return bits;
}

/* A planar residual has only the first `count`, and is never packed. */
static void add_triple(tr_order_costs *by_form, unsigned forms, const uint32_t triple[3], unsigned count) {
    unsigned codeword = count == 3 ? tr_triple_code(triple).length : 0;
    bool is_whole = count == 3 && tr_triple_is_small(triple);
    for (unsigned order = 0; order < TR_RESIDUAL_ORDERS; order++) {
        unsigned plain = cost_one_by_one(triple, count, order, false);
        unsigned marked = forms > TR_TRIPLE_MARKED ? cost_one_by_one(triple, count, order, true) : 0;
        const unsigned bits[TR_TRIPLE_FORMS] = {plain, codeword + (is_whole ? 0 : plain), marked};
        for (unsigned form = 0; form < forms; form++)
            by_form[form].bits[order] += (uint16_t)TR_MIN(bits[form], COST_MAX);
    }
}

/* Lengths do not depend on the turning, so the residual of a steady one also serves to try steering. */
static bool tries_steering(tr_turning turning) {
    return turning == TR_TURNING_STEADY;
}

static void add_costs(tr_stride_costs *costs, const tr_residual by_turning[TR_TURNING_COUNT], bool is_spatial) {
    for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++) {
        const tr_residual *it = &by_turning[turning];
        add_triple(costs->turns[turning], TR_TRIPLE_FORMS, (uint32_t[]){it->yaw, it->pitch, it->roll},
                   is_spatial ? 3 : 1);
        if (turning == TR_TURNING_RIGID) continue;
        add_triple(costs->lengths[tries_steering(turning)], TR_TRIPLE_MARKED, (uint32_t[]){it->x, it->y, it->z},
                   is_spatial ? 3 : 2);
    }
}

/* From the sample `newer_at` of its history and one `strides` before, or the oldest that a baseline could reach. */
static bool find_residuals(const tr_net_object *net_object, uint64_t tick, uint32_t newer_at, uint32_t strides,
                           tr_residual by_turning[TR_TURNING_COUNT]) {
    const tr_pose_history *history = &net_object->history;
    uint32_t older_at = TR_MIN(newer_at + strides, history->count - 1);
    while (older_at > newer_at && tick - tr_pose_history_place(history, (int)older_at)->tick > TR_BASELINE_AGE_MAX)
        older_at--;
    if (older_at <= newer_at) return false;
    const tr_timed_pose *newer = tr_pose_history_place(history, (int)newer_at);
    const tr_timed_pose *older = tr_pose_history_place(history, (int)older_at);
    const tr_pose_format *format = &net_object->layout->pose_format;
    tr_baseline baseline = {(uint8_t)(tick - newer->tick), (uint8_t)(tick - older->tick)};
    for (tr_turning turning = 0; turning < TR_TURNING_COUNT; turning++) {
        tr_pose_codec codec = tr_pose_codec_make(
            baseline, (tr_pose_coding){.turning = (uint8_t)turning, .steers = tries_steering(turning)});
        if (!tr_residual_between(format, &codec, (tr_pose_pair){&older->pose, &newer->pose}, &net_object->pose,
                                 &by_turning[turning]))
            return false;
    }
    return true;
}

/* False if the object's pose would not be sent as a residual with a velocity. */
static bool price_pose(tr_age_band *band, const tr_net_object *net_object, uint64_t tick, unsigned age,
                       bool *is_spatial) {
    if (net_object->pose_tick != tick || tick <= age) return false;
    uint32_t newer_at = tr_pose_history_find(&net_object->history, tick - age, age, 0);
    if (newer_at == net_object->history.count) return false;
    tr_residual residuals[TR_STRIDES_MAX][TR_TURNING_COUNT];
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++) {
        if (!find_residuals(net_object, tick, newer_at, stride + 1, residuals[stride])) return false;
    }
    *is_spatial = !tr_residual_is_planar(&residuals[0][0]);
    band->poses++;
    band->spatial_poses += *is_spatial;
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++)
        add_costs(&band->costs[stride], residuals[stride], band->spatial_poses * 2 > band->poses);
    return true;
}

/* The ages in use take turns. */
static unsigned take_age(tr_pose_tuner *tuner) {
    uint32_t later = tuner->ages_in_use & ~UINT32_C(1) << tuner->last_age;
    if (tuner->ages_in_use) tuner->last_age = (unsigned)__builtin_ctz(later ? later : tuner->ages_in_use);
    tuner->ages_in_use &= ~(UINT32_C(1) << tuner->last_age);
    return tuner->last_age;
}

void tr_pose_tuner_sample(tr_pose_tuner *tuner, const tr_net_object *net_object, uint64_t tick) {
    tuner->countdown = tr_random_below(&tuner->random, 2 * tuner->interval);
    /* Every client hears the codings, so they must not follow what only an owner sees. */
    bool is_shared = net_object->policy.scope != TR_SCOPE_OWNER && net_object->policy.scope != TR_SCOPE_NOWHERE;
    unsigned age = is_shared && net_object->watchers ? take_age(tuner) : 0;
    if (age == 0) return;
    tr_age_band *band = &tuner->bands[tr_age_band_of(age)];
    bool is_spatial;
    if (price_pose(band, net_object, tick, age, &is_spatial)) {
        bool is_move = net_object->fields_tick + age <= tick;
        band->moves += is_move;
        band->spatial_moves += is_move && is_spatial;
        band->fresh++;
    }
    if (++band->changes == SAMPLES_KEPT) halve(band);
}

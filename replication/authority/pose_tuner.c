#include "replication/authority/pose_tuner.h"

#include <limits.h>

#include "proto/residual.h"
#include "replication/authority/net_object.h"

enum {
    SAMPLES_PER_TICK = 4,
    INTERVAL_MIN = 64,                 /* changes between samples, so that a small world pays little too */
    ANGLE_WAYS = TR_TURNING_COUNT * 2, /* each with and without marks */
    SAMPLES_PER_CHOICE = 16,
    SAMPLES_KEPT = 256, /* at this many, a band's counts are halved */
    COST_MAX = 40,      /* bits that one residual can count for, so that the counts cannot overflow */
    STRIDE_MARGIN = 24, /* another stride must save one part in this many */
    TERSE_PERCENT = 85, /* a terse coding saves a usual update one bit, and costs any other four */
};

_Static_assert(SAMPLES_KEPT * 3 * COST_MAX <= UINT16_MAX, "a sample has three lengths and three angles");

void tr_pose_tuner_init(tr_pose_tuner *tuner) {
    *tuner = (tr_pose_tuner){.interval = INTERVAL_MIN};
    for (unsigned age = 0; age <= TR_BASELINE_AGE_MAX; age++) {
        unsigned age_bits = tr_bit_length(age | 1);
        tuner->codings[age] = (tr_pose_coding){
            .length_order = (uint8_t)(age_bits - 1), .angle_order = (uint8_t)(5 + age_bits / 2), .marks_turns = true};
    }
    for (unsigned index = 0; index < TR_AGE_BANDS; index++) tuner->bands[index].strides = 1;
}

static unsigned cheapest_order(const tr_order_costs *costs) {
    unsigned best = 0;
    for (unsigned order = 1; order < TR_RESIDUAL_ORDERS; order++) {
        if (costs->bits[order] < costs->bits[best]) best = order;
    }
    return best;
}

/* Sets the coding's orders, `turning` and `marks_turns` for a velocity over `stride` + 1 updates, and gives their cost.
 */
static unsigned fit_orders(const tr_age_band *band, unsigned stride, tr_pose_coding *coding) {
    unsigned least = UINT_MAX;
    for (unsigned way = 0; way < ANGLE_WAYS; way++) {
        const tr_order_costs *costs = &band->angles[stride][way / 2][way % 2];
        unsigned order = cheapest_order(costs);
        if (costs->bits[order] >= least) continue;
        least = costs->bits[order];
        *coding =
            (tr_pose_coding){.angle_order = (uint8_t)order, .turning = (uint8_t)(way / 2), .marks_turns = way % 2};
    }
    coding->length_order = (uint8_t)cheapest_order(&band->lengths[stride]);
    return least + band->lengths[stride].bits[coding->length_order];
}

static void choose(tr_pose_tuner *tuner, unsigned index) {
    tr_age_band *band = &tuner->bands[index];
    tr_pose_coding best = {0};
    unsigned least = UINT_MAX, strides = 1;
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++) {
        tr_pose_coding coding = {0};
        unsigned cost = fit_orders(band, stride, &coding);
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
        if (tr_age_band_of(age) == index) tuner->codings[age] = best;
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

static void halve_costs(tr_order_costs *costs) {
    for (unsigned order = 0; order < TR_RESIDUAL_ORDERS; order++) costs->bits[order] /= 2;
}

static void halve(tr_age_band *band) {
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++) {
        halve_costs(&band->lengths[stride]);
        for (unsigned way = 0; way < ANGLE_WAYS; way++) halve_costs(&band->angles[stride][way / 2][way % 2]);
    }
    band->changes /= 2;
    band->moves /= 2;
    band->spatial_moves /= 2;
    band->poses /= 2;
    band->spatial_poses /= 2;
}

static void add_cost(tr_order_costs *costs, uint32_t residual, bool is_marked) {
    for (unsigned order = 0; order < TR_RESIDUAL_ORDERS; order++)
        costs->bits[order] += (uint16_t)TR_MIN(tr_turn_code(residual, order, is_marked).length, COST_MAX);
}

static void add_costs(tr_age_band *band, unsigned stride, const tr_residual by_turning[TR_TURNING_COUNT],
                      bool is_spatial) {
    const uint32_t lengths[] = {by_turning[0].x, by_turning[0].y, by_turning[0].z};
    for (unsigned i = 0; i < (is_spatial ? 3 : 2); i++) add_cost(&band->lengths[stride], lengths[i], false);
    for (unsigned way = 0; way < ANGLE_WAYS; way++) {
        const uint32_t angles[] = {by_turning[way / 2].yaw, by_turning[way / 2].pitch, by_turning[way / 2].roll};
        for (unsigned i = 0; i < (is_spatial ? 3 : 1); i++)
            add_cost(&band->angles[stride][way / 2][way % 2], angles[i], way % 2);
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
        tr_wire_pose predicted = tr_pose_extrapolate(format, &older->pose, &newer->pose, baseline, turning);
        if (!tr_residual_between(format, &predicted, &net_object->pose, &by_turning[turning])) return false;
    }
    return true;
}

/* False if the object's pose would not be sent as a residual with a velocity. */
static bool price_pose(tr_age_band *band, const tr_net_object *net_object, uint64_t tick, unsigned age,
                       bool *is_spatial) {
    if (net_object->pose_tick != tick || tick <= age) return false;
    uint32_t newer_at = tr_pose_history_find(&net_object->history, tick - age, age);
    if (newer_at == net_object->history.count) return false;
    tr_residual residuals[TR_STRIDES_MAX][TR_TURNING_COUNT];
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++) {
        if (!find_residuals(net_object, tick, newer_at, stride + 1, residuals[stride])) return false;
    }
    *is_spatial = !tr_residual_is_planar(&residuals[0][0]);
    band->poses++;
    band->spatial_poses += *is_spatial;
    for (unsigned stride = 0; stride < TR_STRIDES_MAX; stride++)
        add_costs(band, stride, residuals[stride], band->spatial_poses * 2 > band->poses);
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
    unsigned age = is_shared && net_object->first_watcher ? take_age(tuner) : 0;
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

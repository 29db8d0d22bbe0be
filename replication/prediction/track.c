#include "replication/prediction/track.h"

#include "base/memory.h"

#define EXTRAPOLATION_MAX_S 0.1
#define COURSE_S 0.25 /* a forecast averages over this, or rounding in the samples would be magnified */
#define FORECAST_MAX_S 1.0
#define LAG_SLEW 0.25       /* ticks of lag gained or shed for each tick that passes */
#define TELEPORT_SPEED 50.0 /* metres a second */
#define TELEPORT_RATIO 4.0  /* to the speed just before */

static const tr_track_sample *sample_at(const tr_track *track, uint32_t age) {
    return &track->samples[(track->count - 1 - age) % TR_TRACK_SAMPLES];
}

static void append(tr_track *track, tr_track_sample sample) {
    track->samples[track->count++ % TR_TRACK_SAMPLES] = sample;
}

uint32_t tr_update_interval(uint32_t tick_hz, double frequency_hz) {
    return frequency_hz > 0 ? (uint32_t)lround(TR_CLAMP(tick_hz / frequency_hz, 1, tick_hz)) : 1;
}

/* The median, so that neither a lost update nor a pause changes it. */
static uint32_t usual_gap(const tr_track *track) {
    uint32_t median = UINT32_MAX;
    for (int i = 0; i < TR_TRACK_GAPS; i++) {
        int at_most = 0;
        for (int j = 0; j < TR_TRACK_GAPS; j++) at_most += track->gaps[j] <= track->gaps[i];
        if (at_most > TR_TRACK_GAPS / 2) median = TR_MIN(median, track->gaps[i]);
    }
    return median;
}

void tr_track_start(tr_track *track, uint64_t tick, const tr_blend *value, uint32_t interval) {
    *track = (tr_track){.updated_tick = tick, .lag = interval - 1, .shown.tick = -INFINITY};
    for (int i = 0; i < TR_TRACK_GAPS; i++) track->gaps[i] = (uint16_t)interval;
    append(track, (tr_track_sample){(double)tick, *value, true});
}

void tr_track_add(tr_track *track, const tr_clock *clock, uint64_t tick, const tr_blend *value, bool snaps) {
    if (tick <= track->updated_tick) {
        track->samples[(track->count - 1) % TR_TRACK_SAMPLES].value = *value;
        return;
    }
    uint64_t gap = tick - track->updated_tick, interval = usual_gap(track);
    /* Nothing is sent while a value rests, so after a long gap it has only just set off. */
    if (gap > 2 * interval + 3) {
        append(track, (tr_track_sample){(double)(tick - interval), sample_at(track, 0)->value, false});
    }
    /* If the picture ran past the samples, it carries on from where it is, and does not jump to catch up. */
    if (track->shown.tick > sample_at(track, 0)->tick && track->shown.tick < (double)tick) append(track, track->shown);
    append(track, (tr_track_sample){(double)tick, *value, snaps});

    if (gap <= clock->tick_hz) track->gaps[track->gap_count++ % TR_TRACK_GAPS] = (uint16_t)gap;
    track->updated_tick = tick;
}

static tr_vec3 location_of(const tr_track_sample *sample) {
    const double *numbers = sample->value.numbers;
    return (tr_vec3){(float)numbers[0], (float)numbers[1], (float)numbers[2]};
}

bool tr_track_is_teleport(const tr_track *track, const tr_clock *clock, uint64_t tick, tr_vec3 location) {
    const tr_track_sample *newest = sample_at(track, 0);
    double ticks = TR_CLAMP((double)tick - newest->tick, 1, usual_gap(track));
    double speed = tr_vec3_distance(location, location_of(newest)) / ticks;
    if (speed * clock->tick_hz <= TELEPORT_SPEED) return false;
    if (track->count < 2) return true;
    const tr_track_sample *older = sample_at(track, 1);
    return speed >
           TELEPORT_RATIO * tr_vec3_distance(location_of(newest), location_of(older)) / (newest->tick - older->tick);
}

/* Or beyond `to`, on the same course. */
static tr_blend between(const tr_track_sample *from, const tr_track_sample *to, double tick) {
    double share = (tick - from->tick) / (to->tick - from->tick);
    tr_blend value = {.rotation = tr_quat_slerp(from->value.rotation, to->value.rotation, (float)share)};
    for (size_t i = 0; i < TR_COUNT(value.numbers); i++) {
        value.numbers[i] = from->value.numbers[i] + (to->value.numbers[i] - from->value.numbers[i]) * share;
    }
    return value;
}

/* It guesses only while the server is silent. Once a later tick has come without news of it, it has stopped. */
static tr_blend beyond(const tr_track *track, const tr_clock *clock, double tick) {
    const tr_track_sample *newest = sample_at(track, 0);
    bool has_stopped = clock->heard_tick >= track->updated_tick + usual_gap(track);
    if (has_stopped || newest->snaps || track->never_extrapolates) return newest->value;
    return between(sample_at(track, 1), newest, TR_MIN(tick, newest->tick + EXTRAPOLATION_MAX_S * clock->tick_hz));
}

static tr_blend value_at(const tr_track *track, const tr_clock *clock, double tick) {
    if (tick >= sample_at(track, 0)->tick) return beyond(track, clock, tick);
    uint32_t kept = TR_MIN(track->count, TR_TRACK_SAMPLES);
    for (uint32_t age = 1; age < kept; age++) {
        const tr_track_sample *from = sample_at(track, age), *to = sample_at(track, age - 1);
        if (from->tick <= tick) return to->snaps ? from->value : between(from, to, tick);
    }
    return sample_at(track, kept - 1)->value;
}

tr_blend tr_track_read(tr_track *track, const tr_clock *clock) {
    double most = LAG_SLEW * TR_MAX(clock->render_tick - track->rendered_tick, 0);
    track->lag += TR_CLAMP(usual_gap(track) - 1 - track->lag, -most, most);
    track->rendered_tick = clock->render_tick;
    track->shown.tick = clock->render_tick - track->lag;
    track->shown.value = value_at(track, clock, track->shown.tick);
    return track->shown.value;
}

tr_blend tr_track_forecast(const tr_track *track, const tr_clock *clock, double tick) {
    const tr_track_sample *newest = sample_at(track, 0);
    if (tick < newest->tick) return value_at(track, clock, tick);
    if (newest->snaps || clock->heard_tick > track->updated_tick + 2 * usual_gap(track)) return newest->value;

    uint32_t age = 1, oldest = TR_MIN(track->count, TR_TRACK_SAMPLES) - 1;
    double course_start = newest->tick - COURSE_S * clock->tick_hz;
    while (age < oldest && !sample_at(track, age)->snaps && sample_at(track, age + 1)->tick >= course_start) age++;
    return between(sample_at(track, age), newest, TR_MIN(tick, newest->tick + FORECAST_MAX_S * clock->tick_hz));
}

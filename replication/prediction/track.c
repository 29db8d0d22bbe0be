/* Snapshot interpolation. A track is drawn between two samples, far enough back that the later has nearly always come.
 * If its packet was lost, the track runs on along its course; if that packet came without it, it has stopped. */
#include "replication/prediction/track.h"

#include <assert.h>

#include "base/memory.h"

#define EXTRAPOLATION_MAX_S 0.1
#define RESEND_S 0.3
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
uint32_t tr_track_interval(const tr_track *track) {
    uint32_t median = UINT32_MAX;
    for (int i = 0; i < TR_TRACK_GAPS; i++) {
        int at_most = 0;
        for (int j = 0; j < TR_TRACK_GAPS; j++) at_most += track->gaps[j] <= track->gaps[i];
        if (at_most > TR_TRACK_GAPS / 2) median = TR_MIN(median, track->gaps[i]);
    }
    return TR_MAX(median, track->least_interval);
}

const tr_track_sample *tr_track_newest(const tr_track *track) {
    return sample_at(track, 0);
}

void tr_track_set_interval(tr_track *track, uint32_t interval) {
    if (interval == track->least_interval) return;
    track->least_interval = interval;
    for (int i = 0; i < TR_TRACK_GAPS; i++) track->gaps[i] = (uint16_t)interval;
}

void tr_track_start(tr_track *track, tr_track_sample sample, uint32_t interval) {
    *track = (tr_track){.updated_tick = (uint64_t)sample.tick, .lag = interval - 1, .shown.tick = -INFINITY};
    tr_track_set_interval(track, interval);
    sample.snaps = true;
    append(track, sample);
}

static bool was_all_heard(const tr_clock *clock, uint64_t after, uint64_t last) {
    uint64_t tick = last;
    while (tick > after && tr_clock_has_heard(clock, tick)) tick--;
    return tick == after;
}

/* Whether it is known by tick `last` to have stopped: the packets in which its next update was due came without one, or
 * a lost update would have been sent again by now. A period need not be a whole number of ticks, so a slow one may be a
 * tick off. */
static bool has_stopped(const tr_track *track, const tr_clock *clock, uint64_t last) {
    uint32_t interval = tr_track_interval(track), spread = interval > 1;
    uint64_t due = track->updated_tick + interval;
    if (last < due + spread) return false;
    if (interval == 1) return last > due || tr_clock_has_heard(clock, due);
    return was_all_heard(clock, due - spread - 1, due + spread) ||
           (double)(last - due) > interval + RESEND_S * clock->tick_hz;
}

void tr_track_add(tr_track *track, const tr_clock *clock, tr_track_sample sample) {
    uint64_t tick = (uint64_t)sample.tick, interval = tr_track_interval(track);
    if (tick <= track->updated_tick) {
        tr_track_sample *newest = &track->samples[(track->count - 1) % TR_TRACK_SAMPLES];
        sample.tick = newest->tick;
        sample.snaps |= newest->snaps;
        *newest = sample;
        return;
    }
    uint64_t gap = tick - track->updated_tick;
    /* Nothing is sent while a value rests, so after a long gap it has only just set off. */
    if (gap > 2 * interval + 3 && has_stopped(track, clock, tick - 1)) {
        tr_track_sample rest = *sample_at(track, 0);
        rest.tick = (double)(tick - interval);
        rest.snaps = false;
        append(track, rest);
    }
    /* If the picture ran past the samples, it carries on from where it is, and does not jump to catch up. */
    if (track->shown.tick > sample_at(track, 0)->tick && track->shown.tick < sample.tick) append(track, track->shown);
    assert(sample.tick > sample_at(track, 0)->tick);
    append(track, sample);

    /* A gap with a lost packet in it says nothing of the rate. */
    if (gap <= clock->tick_hz && was_all_heard(clock, track->updated_tick, tick))
        track->gaps[track->gap_count++ % TR_TRACK_GAPS] = (uint16_t)gap;
    track->updated_tick = tick;
}

static tr_vec3 location_of(const tr_track_sample *sample) {
    const double *numbers = sample->value.numbers;
    return (tr_vec3){(float)numbers[0], (float)numbers[1], (float)numbers[2]};
}

bool tr_track_is_teleport(const tr_track *track, const tr_clock *clock, uint64_t tick, tr_vec3 location) {
    const tr_track_sample *newest = sample_at(track, 0);
    double ticks = TR_CLAMP((double)tick - newest->tick, 1, tr_track_interval(track));
    double speed = tr_vec3_distance(location, location_of(newest)) / ticks;
    if (speed * clock->tick_hz <= TELEPORT_SPEED) return false;
    if (track->count < 2) return true;
    const tr_track_sample *older = sample_at(track, 1);
    return speed >
           TELEPORT_RATIO * tr_vec3_distance(location_of(newest), location_of(older)) / (newest->tick - older->tick);
}

tr_blend tr_track_blend(tr_track_span span) {
    const tr_blend *from = &span.from->value, *to = &span.to->value;
    if (from == to) return *to;
    tr_blend value = {.rotation = tr_quat_slerp(from->rotation, to->rotation, (float)span.share)};
    for (size_t i = 0; i < TR_COUNT(value.numbers); i++) {
        value.numbers[i] = from->numbers[i] + (to->numbers[i] - from->numbers[i]) * span.share;
    }
    return value;
}

static tr_track_span held(const tr_track_sample *sample) {
    return (tr_track_span){sample, sample, 0};
}

static tr_track_span between(const tr_track_sample *from, const tr_track_sample *to, double tick) {
    return (tr_track_span){from, to, (tick - from->tick) / (to->tick - from->tick)};
}

/* Whether the sample of this age was reached from the one before by travel within one frame. */
static bool continues_course(const tr_track *track, uint32_t age) {
    if (age + 1 >= TR_MIN(track->count, TR_TRACK_SAMPLES) || sample_at(track, age)->snaps) return false;
    return tr_track_same_frame(sample_at(track, age), sample_at(track, age + 1));
}

/* The oldest sample on the newest one's course that is no older than `ticks`, or else the one just before the newest. A
 * guess is passed over: it may lie any distance off the course, and any fraction of a tick before the newest. */
static const tr_track_sample *course_start(const tr_track *track, double ticks) {
    const tr_track_sample *start = NULL;
    for (uint32_t age = 0; continues_course(track, age); age++) {
        const tr_track_sample *older = sample_at(track, age + 1);
        if (older->is_guess) continue;
        if (start && older->tick < sample_at(track, 0)->tick - ticks) break;
        start = older;
    }
    return start;
}

static tr_track_span beyond(const tr_track *track, const tr_clock *clock, double tick) {
    const tr_track_sample *newest = sample_at(track, 0);
    if (has_stopped(track, clock, clock->heard_tick) || !course_start(track, 0) || track->never_extrapolates)
        return held(newest);
    double reach = EXTRAPOLATION_MAX_S * clock->tick_hz;
    if (tr_track_interval(track) > 1) reach = tr_track_interval(track) + RESEND_S * clock->tick_hz;
    return between(course_start(track, 0), newest, TR_MIN(tick, newest->tick + reach));
}

static tr_track_span span_at(const tr_track *track, const tr_clock *clock, double tick) {
    if (tick >= sample_at(track, 0)->tick) return beyond(track, clock, tick);
    uint32_t kept = TR_MIN(track->count, TR_TRACK_SAMPLES);
    for (uint32_t age = 1; age < kept; age++) {
        const tr_track_sample *from = sample_at(track, age), *to = sample_at(track, age - 1);
        if (from->tick <= tick) return to->snaps ? held(from) : between(from, to, tick);
    }
    return held(sample_at(track, kept - 1));
}

tr_track_span tr_track_read(tr_track *track, const tr_clock *clock) {
    double most = LAG_SLEW * TR_MAX(clock->render_tick - track->rendered_tick, 0);
    track->lag += TR_CLAMP(tr_track_interval(track) - 1 - track->lag, -most, most);
    track->rendered_tick = clock->render_tick;
    double tick = clock->render_tick - track->lag;
    tr_track_span span = span_at(track, clock, tick);
    track->shown = (tr_track_sample){tick, tr_track_blend(span), span.to->frame, span.to->rides, true, false};
    return span;
}

tr_track_span tr_track_forecast(const tr_track *track, const tr_clock *clock, double tick) {
    const tr_track_sample *newest = sample_at(track, 0);
    if (tick < newest->tick) return span_at(track, clock, tick);
    const tr_track_sample *start = course_start(track, COURSE_S * clock->tick_hz);
    if (!start || has_stopped(track, clock, clock->heard_tick - 1)) return held(newest);
    return between(start, newest, TR_MIN(tick, newest->tick + FORECAST_MAX_S * clock->tick_hz));
}

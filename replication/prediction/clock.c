/* A second-order phase-locked loop, also known as an alpha-beta filter. `due_tick` runs at `rate`, and the error of
 * each measurement corrects both. The loop is critically damped, so after a change of rate it settles without
 * overshoot.
 *
 * A measurement is the newest tick that a poll finds. The older ones in the same poll waited for a slow frame, and say
 * nothing about the network. */
#include "replication/prediction/clock.h"

#include <assert.h>
#include <math.h>

#include "base/memory.h"

#define LOOP_BANDWIDTH 1.5 /* radians a second: it follows a new rate within 3 s, and jitter moves it by a few ms */
#define RATE_MIN 0.02      /* of tick_hz */
#define RATE_MAX 16.0      /* a replay may be played fast */
#define OUTLIER_S 0.25     /* a measurement this far off is no jitter */
#define OUTLIER_RUN_S 0.2
#define NEW_RATE_SHARE 0.3 /* over a run of outliers, jitter cannot change the measured rate by this much */
#define DELAY_MAX_S 0.3    /* longer gaps are outages, and are not waited out */
#define DELAY_SPARE 0.25f  /* ticks */
#define SLEW_MAX 0.3       /* of the rate */
#define SLEW_S 0.5         /* the time constant with which a reading approaches its target */
#define SLEW_ERROR_MAX_S 0.5

enum { OUTLIER_RUN = 5, WAITS_IGNORED = 2 };

static double seconds_between(uint64_t from_ns, uint64_t to_ns) {
    return (double)(to_ns - from_ns) * 1e-9;
}

/* The longest wait in the window, but for the worst few. */
static float usual_wait(const tr_clock *clock) {
    float longest[WAITS_IGNORED + 1] = {0};
    for (int i = 0; i < TR_CLOCK_WINDOW; i++) {
        float wait = clock->waits[i];
        for (int rank = 0; rank <= WAITS_IGNORED; rank++) {
            float shorter = TR_MIN(wait, longest[rank]);
            longest[rank] = TR_MAX(wait, longest[rank]);
            wait = shorter;
        }
    }
    return longest[WAITS_IGNORED];
}

static void start(tr_clock *clock, uint64_t tick, uint64_t now_ns) {
    clock->advanced_ns = clock->measured_ns = now_ns;
    clock->heard_tick = clock->measured_tick = tick;
    clock->measurements = 1;
    clock->rate = clock->input_rate = clock->tick_hz;
    /* Until it knows better, it allows for one lost packet. */
    for (int i = TR_CLOCK_WINDOW / 2; i < TR_CLOCK_WINDOW; i++) clock->waits[i] = 2;
    clock->delay = usual_wait(clock) + DELAY_SPARE;
    clock->server_tick = clock->due_tick = clock->input_tick = (double)tick;
    clock->render_tick = (double)tick - clock->delay;
}

void tr_clock_hear(tr_clock *clock, uint64_t tick, uint64_t now_ns) {
    if (!tr_clock_is_running(clock)) start(clock, tick, now_ns);
    if (tick > clock->heard_tick) {
        clock->heard_mask = tick - clock->heard_tick < 64 ? clock->heard_mask << (tick - clock->heard_tick) : 0;
        clock->heard_tick = tick;
    }
    if (clock->heard_tick - tick < 64) clock->heard_mask |= UINT64_C(1) << (clock->heard_tick - tick);
    assert(clock->heard_mask & 1);
}

bool tr_clock_has_heard(const tr_clock *clock, uint64_t tick) {
    if (tick > clock->heard_tick) return false;
    return clock->heard_tick - tick >= 64 || clock->heard_mask >> (clock->heard_tick - tick) & 1;
}

static void set_rate(tr_clock *clock, double rate) {
    clock->rate = TR_CLAMP(rate, RATE_MIN * clock->tick_hz, RATE_MAX * clock->tick_hz);
}

/* A run of outliers means that the loop has lost its lock: the server stalled, changed its rate a lot, or the route
 * changed. The run itself then gives the offset and the rate. */
static void take_outlier(tr_clock *clock, uint64_t now_ns) {
    if (clock->outliers++ == 0) {
        clock->first_outlier_tick = clock->heard_tick;
        clock->first_outlier_ns = now_ns;
    }
    double run_s = seconds_between(clock->first_outlier_ns, now_ns);
    if (clock->outliers < OUTLIER_RUN || run_s < OUTLIER_RUN_S) return;
    double measured = (double)(clock->heard_tick - clock->first_outlier_tick) / run_s;
    if (fabs(measured - clock->rate) > NEW_RATE_SHARE * clock->rate) set_rate(clock, measured);
    clock->due_tick = clock->input_tick = (double)clock->heard_tick;
    clock->outliers = 0;
}

/* `elapsed` is this frame's length in ticks. Nothing was drawn during it, so of a long one only a tick counts. */
static void note_wait(tr_clock *clock, double elapsed) {
    double wait = clock->due_tick - (double)clock->measured_tick - TR_MAX(elapsed - 1, 0);
    if (wait > TR_MAX(DELAY_MAX_S * clock->rate, 3)) return;
    clock->waits[clock->measurements % TR_CLOCK_WINDOW] = (float)wait;
    clock->delay = TR_MAX(usual_wait(clock), 1) + DELAY_SPARE;
}

static void measure(tr_clock *clock, uint64_t now_ns, double elapsed) {
    double error = (double)clock->heard_tick - clock->due_tick;
    if (fabs(error) > TR_MAX(OUTLIER_S * clock->rate, 2)) {
        take_outlier(clock, now_ns);
    } else {
        note_wait(clock, elapsed);
        clock->outliers = 0;
        clock->measurements++;
        double interval_s = TR_MIN(seconds_between(clock->measured_ns, now_ns), OUTLIER_S);
        /* The first measurements are simply averaged, which finds the offset sooner. */
        clock->due_tick += error * TR_MAX(2 * LOOP_BANDWIDTH * interval_s, 1.0 / (double)clock->measurements);
        set_rate(clock, clock->rate + error * LOOP_BANDWIDTH * LOOP_BANDWIDTH * interval_s);
    }
    clock->measured_tick = clock->heard_tick;
    clock->measured_ns = now_ns;
}

/* Moves a reading on, a little faster or slower to approach `target`. Far behind, it jumps. Far ahead, it stands still.
 */
static double slew(const tr_clock *clock, double reading, double seconds, double target) {
    double elapsed = seconds * clock->rate, error = target - (reading + elapsed);
    if (fabs(error) > TR_MAX(SLEW_ERROR_MAX_S * clock->rate, 4)) return TR_MAX(reading, target);
    double step = error * TR_MIN(seconds / SLEW_S, 1);
    return reading + elapsed + TR_CLAMP(step, -SLEW_MAX * elapsed, SLEW_MAX * elapsed);
}

void tr_clock_advance(tr_clock *clock, uint64_t now_ns, uint64_t rtt_ns) {
    if (!tr_clock_is_running(clock) || now_ns <= clock->advanced_ns) return;
    double seconds = seconds_between(clock->advanced_ns, now_ns);
    clock->advanced_ns = now_ns;
    clock->due_tick += seconds * clock->rate;
    if (clock->heard_tick > clock->measured_tick) measure(clock, now_ns, seconds * clock->rate);

    double one_way = seconds_between(0, rtt_ns) / 2 * clock->rate, input_tick = clock->input_tick;
    clock->server_tick = slew(clock, clock->server_tick, seconds, clock->due_tick + one_way);
    clock->render_tick = slew(clock, clock->render_tick, seconds, clock->due_tick - clock->delay);
    clock->input_tick = slew(clock, input_tick, seconds, clock->due_tick);
    double input_rate = (clock->input_tick - input_tick) / seconds;
    clock->input_rate = TR_CLAMP(input_rate, (1 - SLEW_MAX) * clock->rate, (1 + SLEW_MAX) * clock->rate);
}

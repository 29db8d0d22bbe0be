#include "replication/prediction/clock.h"

#include <math.h>

#include "base/memory.h"

#define AVERAGED_ARRIVALS 64
#define OUTLIER_S 0.25    /* an arrival this far from its time is a stall, not jitter */
#define DELAY_MAX_S 0.3   /* longer gaps are outages, and are not waited out */
#define DELAY_SPARE 0.25f /* ticks */
#define SLEW_MAX 0.1      /* of the usual rate */
#define SLEW_S 0.5        /* the time in which an error would be gone at the rate that it is being worked off */
#define LOST_S 0.5        /* an error too large to work off */

enum { OUTLIERS_BELIEVED = 5, WAITS_EXCUSED = 2 };

static double ticks_in(const tr_clock *clock, uint64_t span_ns) {
    return (double)span_ns * 1e-9 * clock->tick_hz;
}

static double due_tick(const tr_clock *clock, uint64_t now_ns) {
    return ticks_in(clock, now_ns - clock->origin_ns) + clock->arrival_offset;
}

/* The longest wait in the window, but for the worst few. */
static float usual_wait(const tr_clock *clock) {
    float longest[WAITS_EXCUSED + 1] = {0};
    for (int i = 0; i < TR_CLOCK_WINDOW; i++) {
        float wait = clock->waits[i];
        for (int rank = 0; rank <= WAITS_EXCUSED; rank++) {
            float shorter = TR_MIN(wait, longest[rank]);
            longest[rank] = TR_MAX(wait, longest[rank]);
            wait = shorter;
        }
    }
    return longest[WAITS_EXCUSED];
}

static void start(tr_clock *clock, uint64_t tick, uint64_t now_ns) {
    clock->origin_ns = clock->advanced_ns = now_ns;
    clock->arrival_offset = (double)tick;
    /* Until it knows better, it allows for one lost packet. */
    for (int i = TR_CLOCK_WINDOW / 2; i < TR_CLOCK_WINDOW; i++) clock->waits[i] = 2;
    clock->delay = usual_wait(clock) + DELAY_SPARE;
    clock->server_tick = (double)tick;
    clock->render_tick = (double)tick - clock->delay;
}

static void learn(tr_clock *clock, uint64_t tick, uint64_t now_ns) {
    double due = due_tick(clock, now_ns), early = (double)tick - due;
    if (fabs(early) > OUTLIER_S * clock->tick_hz) {
        if (++clock->outliers >= OUTLIERS_BELIEVED) clock->arrival_offset += early;
        return;
    }
    clock->outliers = 0;
    clock->arrival_offset += early / (double)TR_MIN(clock->heard_count + 1, AVERAGED_ARRIVALS);

    double wait = due - (double)clock->heard_tick;
    if (wait > TR_MAX(DELAY_MAX_S * clock->tick_hz, 3)) return;
    clock->waits[clock->heard_count % TR_CLOCK_WINDOW] = (float)wait;
    clock->delay = TR_MAX(usual_wait(clock), 1) + DELAY_SPARE;
}

void tr_clock_hear(tr_clock *clock, uint64_t tick, uint64_t now_ns) {
    if (clock->heard_count == 0) {
        start(clock, tick, now_ns);
    } else if (tick > clock->heard_tick) {
        learn(clock, tick, now_ns);
    } else {
        return;
    }
    clock->heard_tick = tick;
    clock->heard_count++;
}

/* Far behind, a reading snaps forward. Far ahead, it stands still. */
static double slew(const tr_clock *clock, double reading, double elapsed, double target) {
    double error = target - (reading + elapsed);
    if (fabs(error) > LOST_S * clock->tick_hz) return TR_MAX(reading, target);
    double step = error * TR_MIN(elapsed / (SLEW_S * clock->tick_hz), 1);
    return reading + elapsed + TR_CLAMP(step, -SLEW_MAX * elapsed, SLEW_MAX * elapsed);
}

void tr_clock_advance(tr_clock *clock, uint64_t now_ns, uint64_t rtt_ns) {
    if (clock->heard_count == 0 || now_ns <= clock->advanced_ns) return;
    double elapsed = ticks_in(clock, now_ns - clock->advanced_ns), due = due_tick(clock, now_ns);
    clock->advanced_ns = now_ns;
    clock->server_tick = slew(clock, clock->server_tick, elapsed, due + ticks_in(clock, rtt_ns) / 2);
    clock->render_tick = slew(clock, clock->render_tick, elapsed, due - clock->delay);
}

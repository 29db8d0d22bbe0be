/* A client's estimate of the server's time, in ticks with a fraction. It learns the server's rate and offset from when
 * ticks arrive, so a server that cannot keep up is followed at its own speed. No reading ever steps backwards. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TR_CLOCK_WINDOW = 128 };

/* Start it as {.tick_hz = HZ}. */
typedef struct tr_clock {
    uint32_t tick_hz;
    double server_tick; /* where the server is now */
    double render_tick; /* far enough back that the state on both sides of it has nearly always arrived */
    double rate;        /* the ticks that the server makes in a second */
    double input_rate;  /* the same, plus whatever makes up for the time that `rate` took to learn a change */

    uint64_t heard_tick;
    uint64_t heard_mask; /* bit i is set if tick heard_tick - i was heard; 0 until any was */
    uint64_t advanced_ns;

    double due_tick;   /* the one that should be arriving now */
    double input_tick; /* follows it without steps */
    uint64_t measured_tick, measured_ns, measurements;
    uint32_t outliers; /* measurements in a row that were far from due_tick */
    uint64_t first_outlier_tick, first_outlier_ns;

    float waits[TR_CLOCK_WINDOW]; /* how far due_tick had run past the newest tick, each time that a newer one came */
    float delay;                  /* ticks between due_tick and render_tick */
} tr_clock;

static inline bool tr_clock_is_running(const tr_clock *clock) {
    return clock->heard_mask != 0;
}

void tr_clock_hear(tr_clock *clock, uint64_t tick, uint64_t now_ns);
/* Whether a packet of that tick has arrived. One that is over 64 ticks old counts as having done so. */
bool tr_clock_has_heard(const tr_clock *clock, uint64_t tick);
/* Learns from what was heard since the last call, and brings the readings up to `now_ns`. */
void tr_clock_advance(tr_clock *clock, uint64_t now_ns, uint64_t rtt_ns);

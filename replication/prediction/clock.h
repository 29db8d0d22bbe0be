/* A client's idea of the server's time, in ticks with a fraction. It learns from when each tick's first packet arrives,
 * and corrects itself by running a little fast or slow: neither reading ever steps backwards. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TR_CLOCK_WINDOW = 128 };

/* Start it as {.tick_hz = HZ}. */
typedef struct tr_clock {
    uint32_t tick_hz;
    double server_tick; /* where the server is now */
    double render_tick; /* far enough back that the state on both sides of it has nearly always arrived */

    uint64_t heard_tick, heard_count;
    uint64_t origin_ns, advanced_ns;
    double arrival_offset;        /* the tick that is due to arrive, less the time since the origin in ticks */
    float waits[TR_CLOCK_WINDOW]; /* how far the due tick had run past the newest, each time that a newer one came */
    float delay;                  /* ticks between the due one and the rendered one */
    uint32_t outliers;            /* arrivals in a row that were far from when they were due */
} tr_clock;

void tr_clock_hear(tr_clock *clock, uint64_t tick, uint64_t now_ns);
/* Brings the two readings up to `now_ns`. They stay 0 until a tick is heard. */
void tr_clock_advance(tr_clock *clock, uint64_t now_ns, uint64_t rtt_ns);

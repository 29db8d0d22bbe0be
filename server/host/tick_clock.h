/* When each tick is due. Deadlines are worked out from the tick's number, so lateness never adds up. */
#pragma once

#include "base/clock.h"

typedef struct tr_tick_clock {
    uint64_t start_ns;
    uint32_t hz;
    uint64_t start_tick; /* the latest of the run that this one goes on from, or 0 */
    uint64_t tick;       /* the latest that began */
    uint64_t skipped; /* beats given up after stalls. Tick numbers have no gaps, so game time falls behind by these */
} tr_tick_clock;

uint64_t tr_tick_clock_due_ns(const tr_tick_clock *clock);
/* Begins the next tick, which must be due. At most `catch_up` more are then due at once. */
uint64_t tr_tick_clock_advance(tr_tick_clock *clock, uint64_t now_ns, uint32_t catch_up);

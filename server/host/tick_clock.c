#include "server/host/tick_clock.h"

/* Whole seconds are taken apart from the rest, so that no product overflows in centuries of uptime. */
uint64_t tr_tick_clock_due_ns(const tr_tick_clock *clock) {
    uint64_t beat = clock->tick - clock->start_tick + clock->skipped;
    return clock->start_ns + beat / clock->hz * TR_NS_PER_S + beat % clock->hz * TR_NS_PER_S / clock->hz;
}

uint64_t tr_tick_clock_advance(tr_tick_clock *clock, uint64_t now_ns, uint32_t catch_up) {
    uint64_t late_ns = tr_elapsed(tr_tick_clock_due_ns(clock), now_ns);
    uint64_t behind = late_ns / TR_NS_PER_S * clock->hz + late_ns % TR_NS_PER_S * clock->hz / TR_NS_PER_S;
    if (behind > catch_up) clock->skipped += behind - catch_up;
    return ++clock->tick;
}

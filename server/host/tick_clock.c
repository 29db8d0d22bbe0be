#include "server/host/tick_clock.h"

/* Whole seconds are taken apart from the rest, so that no product overflows in centuries of uptime. */
uint64_t tr_tick_clock_due_ns(const tr_tick_clock *cadence) {
    uint64_t beat = cadence->tick + cadence->skipped;
    return cadence->start_ns + beat / cadence->hz * TR_NS_PER_S + beat % cadence->hz * TR_NS_PER_S / cadence->hz;
}

uint64_t tr_tick_clock_advance(tr_tick_clock *cadence, uint64_t now_ns, uint32_t catch_up) {
    uint64_t late_ns = tr_elapsed(tr_tick_clock_due_ns(cadence), now_ns);
    uint64_t behind = late_ns / TR_NS_PER_S * cadence->hz + late_ns % TR_NS_PER_S * cadence->hz / TR_NS_PER_S;
    if (behind > catch_up) cadence->skipped += behind - catch_up;
    return ++cadence->tick;
}

/* When writing to clients is what makes ticks overrun, game time would slow for everyone. Instead, clients take turns:
 * each is written to in one tick of every few, and then gets all that it is owed. That also divides the kernel's work,
 * and keeps a view's channels in their batches, which a smaller budget of bytes would not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

#define TR_WRITE_INTERVAL_MAX_NS (TR_NS_PER_S / 5)

/* Zeroed sheds nothing. */
typedef struct tr_load_shedder {
    uint32_t skipped;                /* ticks between a client's turns */
    uint32_t busy_ticks, easy_ticks; /* in a row */
} tr_load_shedder;

typedef struct tr_tick_load {
    uint64_t period_ns, took_ns;
    uint64_t writing_ns; /* the part of it spent writing and sending, in CPU time */
} tr_tick_load;

void tr_load_shedder_update(tr_load_shedder *shedder, tr_tick_load load);

/* Letting objects into views is the other work that can wait. It slows by this factor. */
static inline uint32_t tr_load_shedder_entry_slowing(const tr_load_shedder *shedder) {
    return 1 + (shedder->skipped + 1) / 2;
}

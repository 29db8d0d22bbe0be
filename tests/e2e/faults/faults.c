#include <stdlib.h>
#include <unistd.h>

#include "faults.generated.h"

/* The compiler must not see through the bugs. */
static volatile bool always = true;
static int *volatile nowhere = (int *)16; /* NOLINT(performance-no-int-to-ptr) */

static int recurse(int depth) {
    volatile int frame[64] = {depth};
    return always ? recurse(depth + 1) + frame[0] : 0;
}

__attribute__((noinline)) static void commit(Fault fault) {
    if (fault == FAULT_BAD_POINTER) *nowhere = 1;
    if (fault == FAULT_RECURSION) recurse(0);
    if (fault == FAULT_ABORT) abort();
    if (fault == FAULT_SLOW) pause(); /* until the watchdog's signal */
    while (fault == FAULT_LOOP && always) usleep(1000);
}

void Bug_Tick_Implementation(Bug *self, float delta_s) {
    (void)delta_s;
    commit(self->in_tick);
    self->in_tick = FAULT_NONE;
    self->ticks++;
}

void Bug_EndPlay_Implementation(Bug *self, tr_end_reason reason) {
    (void)reason;
    commit(self->in_end_play);
}

void Bug_Trigger(Bug *self, Fault fault) {
    (void)self;
    commit(fault);
}

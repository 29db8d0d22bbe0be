/* A game with bugs on request. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Fault { FAULT_NONE, FAULT_BAD_POINTER, FAULT_RECURSION, FAULT_ABORT, FAULT_LOOP, FAULT_SLOW } Fault;

TCLASS(AlwaysRelevant)
typedef struct Bug {
    tr_actor base;
    TPROPERTY() Fault in_tick;
    TPROPERTY() Fault in_end_play;
    TPROPERTY(Replicated) uint32_t ticks;
} Bug;

TFUNCTION(Override)
void Bug_Tick(Bug *self, float delta_s);

TFUNCTION(Override)
void Bug_EndPlay(Bug *self, tr_end_reason reason);

TFUNCTION(BlueprintCallable)
void Bug_Trigger(Bug *self, Fault fault);

/* One rule in C, to compare with the same rule in graphs/graph_patrol.graph.json. */
#pragma once

#include <troupe/server.h>

/** Walks back and forth along a line, tires, and counts its turns. */
TCLASS(Abstract)
typedef struct Patrol {
    tr_actor base;
    TPROPERTY() float position;
    TPROPERTY(Default=3) float speed;
    TPROPERTY(Default=100) float energy;
    TPROPERTY() int32_t turns;
} Patrol;

/** What a tick costs with no rule at all. */
TCLASS()
typedef struct IdlePatrol {
    Patrol base;
} IdlePatrol;

TFUNCTION(Override)
void IdlePatrol_Tick(IdlePatrol *self, float delta_s);

TCLASS()
typedef struct NativePatrol {
    Patrol base;
} NativePatrol;

TFUNCTION(Override)
void NativePatrol_Tick(NativePatrol *self, float delta_s);

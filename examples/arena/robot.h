/* An opponent that the server plays. */
#pragma once

#include "fighter.h"

/** Roams between pickups, and shoots at the nearest enemy that it can see. */
TCLASS(WantsPlayerState, SurvivesTravel)
typedef struct Robot {
    tr_ai_controller base;
    /** Metres. */
    TPROPERTY(Default=20, ClampMin=0) float sight;
} Robot;

TFUNCTION(Override)
void Robot_BeginPlay(Robot *self);

TFUNCTION()
void Robot_Think(Robot *self);

/** Picks somewhere else to go. */
TFUNCTION()
void Robot_Roam(Robot *self);

TFUNCTION(Override)
void Robot_OnMoveCompleted(Robot *self);

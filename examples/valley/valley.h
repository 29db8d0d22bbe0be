/* A game on an imported level: hills round a fort with stairs, a gate and monsters. export.py stands in for an editor.
 */
#pragma once

#include <troupe/server.h>

TCLASS(NetCullDistance=100)
typedef struct Hero {
    tr_character base;
} Hero;

/** Opens for heroes. Its shape is its mesh in the editor. */
TCLASS(AlwaysRelevant)
typedef struct Gate {
    tr_actor base;
    TPROPERTY(Replicated) bool open;
    /** Metres. */
    TPROPERTY(Default=3, ClampMin=0) float reach;
} Gate;

TFUNCTION(Override)
void Gate_OnConstruction(Gate *self);

TFUNCTION(Override)
void Gate_OnBeginOverlap(Gate *self, const tr_actor *other);

TFUNCTION(Override)
void Gate_OnEndOverlap(Gate *self, const tr_actor *other);

/** Walks to the nearest hero that it can smell, round whatever is between them. */
TCLASS(NetCullDistance=100)
typedef struct Monster {
    tr_character base;
    /** Metres. */
    TPROPERTY(Default=12, ClampMin=0) float scent;
} Monster;

TFUNCTION(Override)
void Monster_BeginPlay(Monster *self);

TFUNCTION()
void Monster_Sniff(Monster *self);

TCLASS(DefaultPawnClass=Hero, DefaultLevel="valley.json")
typedef struct Valley {
    tr_game_mode base;
} Valley;

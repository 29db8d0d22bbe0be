/* A dungeon is opened for one party, and ends when the last of it has left. */
#pragma once

#include "town.h"

/** A row of the table Loot. */
TSTRUCT()
typedef struct Drop {
    TPROPERTY() int32_t gold;
    TPROPERTY() float chance;
} Drop;

/** Chases the nearest player, and bites. */
TCLASS(AutoPossessAI=Spawned)
typedef struct Monster {
    Creature base;
} Monster;

TFUNCTION(Override)
void Monster_BeginPlay(Monster *self);

TFUNCTION()
void Monster_Hunt(Monster *self);

/** Its loot goes straight to the victor, since nothing that lies in a dungeon is saved. */
TFUNCTION(Override)
void Monster_Defeated(Monster *self, const tr_controller *victor);

/** The settings that a dungeon is opened with. */
TSTRUCT()
typedef struct Difficulty {
    TPROPERTY() int32_t depth;
} Difficulty;

TCLASS(ReconnectGraceS=10)
typedef struct Dungeon {
    Rules base;
    /** There are two monsters for each. */
    TPROPERTY(Default=1, Range=(1, 5)) int32_t depth;
} Dungeon;

/** Only a party comes in. */
TFUNCTION(Override)
bool Dungeon_PreLogin(Dungeon *self, const tr_login *login);

TFUNCTION(Override)
void Dungeon_MatchStarted(Dungeon *self);

/* What Troupe knows of the game. troupe-gen reads the markers, and writes game.generated.h. */
#pragma once

#include <troupe/server.h>

/** A player's pawn. Walking, jumping and their replication come from tr_character. */
TCLASS(NetCullDistance=50)
typedef struct Hero {
    tr_character base;
    TPROPERTY(Replicated) int32_t waves;
} Hero;

/** The hero's own player calls this, and it runs on the server. It replies with the new count. */
TFUNCTION(Server, Reliable, RateLimit=5)
int32_t Hero_Wave(Hero *self);

/** A module's only game mode is used without being named. */
TCLASS(DefaultPawnClass=Hero, DefaultLevel="level.json")
typedef struct Rules {
    tr_game_mode base;
} Rules;

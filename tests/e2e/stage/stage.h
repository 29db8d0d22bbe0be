/* The game that the daemon's end-to-end tests play. */
#pragma once

#include <troupe/server.h>

/** Changes every tick, so that a client can tell that it is being served. */
TCLASS(AlwaysRelevant, NetUpdateFrequency=240)
typedef struct Metronome {
    tr_actor base;
    TPROPERTY(Replicated) tr_string world;
    TPROPERTY(Replicated) tr_string greeting;
    TPROPERTY(Replicated) uint32_t beats;
    TPROPERTY(Replicated) float dice;
} Metronome;

TFUNCTION(Override)
void Metronome_Tick(Metronome *self, float delta_s);

TCLASS()
typedef struct Guest {
    tr_player_controller base;
    TPROPERTY(Replicated) tr_string options;
    TPROPERTY(Replicated) uint32_t pokes;
} Guest;

TFUNCTION(Server, Reliable)
void Guest_Travel(Guest *self, const char *world);

/** Holds up the tick. */
TFUNCTION(Server, Reliable)
void Guest_Stall(Guest *self, uint32_t duration_ms);

TFUNCTION(Server, Reliable)
void Guest_Poke(Guest *self);

TCLASS()
typedef struct Stage {
    tr_game_mode base;
    TPROPERTY() tr_string greeting;
} Stage;

TFUNCTION(Override)
void Stage_InitGame(Stage *self);

TFUNCTION(Override)
const tr_player_controller *Stage_Login(Stage *self, const tr_login *login);

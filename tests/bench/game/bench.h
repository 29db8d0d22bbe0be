/* The benchmark's game. It does what colyseus/world.js does, through the public API: whole centimetres, 1/256 of a
 * turn, a byte of health and a name. */
#pragma once

#include <troupe/server.h>

/** Where a mover is, in the precision that the simulation keeps. */
typedef struct Course {
    double x, y, heading, side;
} Course;

TCLASS(RotationBits=8, NetDormancy=DormantAll)
typedef struct Still {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame, Default=100) uint8_t health;
    TPROPERTY(Replicated, SaveGame) tr_string label;
} Still;

TCLASS(NetDormancy=Awake)
typedef struct Mover {
    Still base;
    Course course;
} Mover;

TFUNCTION(Override)
void Mover_Tick(Mover *self, float delta_s);

/** A mover that turns as its player does. */
TCLASS(RotationBits=8, AutoPossessPlayer)
typedef struct Runner {
    tr_pawn base;
    TPROPERTY(Replicated, Default=100) uint8_t health;
    TPROPERTY(Replicated) tr_string label;
    Course course;
    float last_look;
} Runner;

TFUNCTION(Override)
void Runner_Tick(Runner *self, float delta_s);

/** Its properties are the workload: --set game.movers=10000. */
TCLASS(Defaults=(player_state_class=null, game_state_class=null, default_pawn_class=null))
typedef struct Bench {
    tr_game_mode base;
    TPROPERTY(Default=10) uint32_t clients;
    /** With one pawn for each client. */
    TPROPERTY(Default=100) uint32_t movers;
    TPROPERTY() uint32_t stills;
    TPROPERTY() float still_hits_per_tick;
    TPROPERTY(Default=200) double side;
    /** 0 lets everyone see everything. */
    TPROPERTY(Default=115) float radius;
    /** Pawns, then the other movers, then the still ones. */
    TPROPERTY(VisibleAnywhere) TARRAY(TREF(tr_actor)) actors;
} Bench;

TFUNCTION(Override)
void Bench_BeginPlay(Bench *self);

TFUNCTION(Override)
void Bench_Tick(Bench *self, float delta_s);

/* Players who wander in one room among walls, each hidden from those without a line of sight. Release 0.1.0 has nothing
 * for that, so there a Tracer does it in the relevancy hook. */
#pragma once

#include <troupe/server.h>

TCLASS()
typedef struct Tracer {
    tr_character base;
} Tracer;

TFUNCTION(Override)
bool Tracer_IsNetRelevantFor(const Tracer *self, const tr_player_controller *viewer);

/** Its `net_line_of_sight` is set by name, so that this builds on either. */
TCLASS()
typedef struct Lurker {
    tr_character base;
} Lurker;

TCLASS()
typedef struct Wall {
    tr_actor base;
} Wall;

TCLASS(Defaults=(default_pawn_class=Lurker))
typedef struct Room {
    tr_game_mode base;
} Room;

TFUNCTION(Override)
void Room_BeginPlay(Room *self);

TFUNCTION(Override)
void Lurker_OnConstruction(Lurker *self);

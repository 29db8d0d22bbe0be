/* A game of 500,000 triangles of terrain, with a flight of stairs that begins 3 m along X from the start. */
#pragma once

#include <troupe/server.h>

TCLASS(DefaultPawnClass=tr_character)
typedef struct Hike {
    tr_game_mode base;
} Hike;

TFUNCTION(Override)
void Hike_InitGame(Hike *self);

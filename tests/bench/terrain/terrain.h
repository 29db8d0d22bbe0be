/* Characters who are scattered over 120 m square: on the flat ground, or on hills of 500,000 triangles. */
#pragma once

#include <troupe/server.h>

TCLASS()
typedef struct Walker {
    tr_character base;
} Walker;

TFUNCTION(Override)
void Walker_BeginPlay(Walker *self);

TCLASS(DefaultPawnClass=Walker)
typedef struct Terrain {
    tr_game_mode base;
    TPROPERTY() bool hills;
    /** The same hills as a mesh of any shape, and not as a height field. */
    TPROPERTY() bool loose_triangles;
} Terrain;

TFUNCTION(Override)
void Terrain_InitGame(Terrain *self);

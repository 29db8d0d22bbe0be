/* A game whose pawns move by a custom step. */
#pragma once

#include <troupe/server.h>

typedef struct Odometer {
    float metres;
} Odometer;

TCLASS()
typedef struct Cart {
    tr_default_pawn base;
    Odometer odometer;
} Cart;

TFUNCTION(Override)
void Cart_OnConstruction(Cart *self);

TCLASS(DefaultPawnClass=Cart)
typedef struct Race {
    tr_game_mode base;
} Race;

/* What a level is built from. All but the platform is dormant: it costs nothing until something writes to it. */
#pragma once

#include "fighter.h"

TCLASS()
typedef struct TeamStart {
    tr_player_start base;
    TPROPERTY() Team team;
} TeamStart;

/** A box around its location. */
TCLASS(AlwaysRelevant, NetDormancy=DormantAll, CanBeDamaged=false)
typedef struct Wall {
    tr_actor base;
    TPROPERTY(VisibleAnywhere) TREF(tr_box_component) box;
    TPROPERTY(Replicated, Default=(x=1, y=1, z=1)) tr_vec3 size;
} Wall;

TFUNCTION(Override)
void Wall_OnConstruction(Wall *self);

/** A wall to stand on. The level gives it a tr_mover_component. */
TCLASS(NetDormancy=Awake)
typedef struct Platform {
    Wall base;
} Platform;

TFUNCTION(Override)
void Platform_OnConstruction(Platform *self);

/** A wall that opens for whoever comes near. */
TCLASS(AlwaysRelevant=false, NetCullDistance=60)
typedef struct Door {
    Wall base;
    TPROPERTY(Replicated) bool open;
} Door;

TFUNCTION(Override)
void Door_OnConstruction(Door *self);

TFUNCTION(Override)
void Door_OnBeginOverlap(Door *self, const tr_actor *other);

TFUNCTION(Override)
void Door_OnEndOverlap(Door *self, const tr_actor *other);

TFUNCTION(Override)
void Door_Reset(Door *self);

/** Unless someone is still near. */
TFUNCTION(BlueprintCallable)
void Door_Close(Door *self);

TCLASS(NetDormancy=DormantAll, NetCullDistance=40, CanBeDamaged=false)
typedef struct Pickup {
    tr_actor base;
    TPROPERTY(Replicated) Item item;
    TPROPERTY(Replicated, Default=true) bool available;
    TPROPERTY(Default=10, ClampMin=0) float restock_s;
} Pickup;

TFUNCTION(Override)
void Pickup_OnConstruction(Pickup *self);

TFUNCTION(Override)
void Pickup_OnBeginOverlap(Pickup *self, const tr_actor *other);

TFUNCTION(BlueprintCallable)
void Pickup_Restock(Pickup *self);

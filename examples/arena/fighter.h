/* What players and robots fight with. */
#pragma once

#include "rules.h"

enum { FULL_HEALTH = 100, ITEMS_MAX = 5 };

TENUM()
typedef enum Item { ITEM_MEDKIT, ITEM_RAIL_CELL } Item;

TCLASS(NetCullDistance=40, RotationBits=10, meta=(InputActions="Fire;Rail;Use"))
typedef struct Fighter {
    tr_character base;
    TPROPERTY(Replicated, Default=TEAM_NONE) Team team;
    TPROPERTY(Replicated, Default=FULL_HEALTH, Range=(0, FULL_HEALTH)) int32_t health;
    /** How many of each item it carries. */
    TPROPERTY(Replicated, Condition=OwnerOnly) TMAP(Item, int32_t) inventory;
    TPROPERTY() double reloaded_at_s;
} Fighter;

TFUNCTION(Override)
void Fighter_OnConstruction(Fighter *self);

TFUNCTION(Override)
void Fighter_PossessedBy(Fighter *self, const tr_controller *controller);

TFUNCTION(Override)
void Fighter_SetupPlayerInput(Fighter *self);

TFUNCTION(Override)
float Fighter_TakeDamage(Fighter *self, float amount, const tr_controller *instigator, const tr_actor *causer);

/** Shoots a bolt. */
TFUNCTION(BlueprintCallable)
void Fighter_Fire(Fighter *self);

/** Spends a cell on a shot that lands at once, on whoever the player saw in the sights. */
TFUNCTION(BlueprintCallable)
void Fighter_FireRail(Fighter *self);

/** The trail of a rail shot, for clients to draw. */
TFUNCTION(NetMulticast, Unreliable)
void Fighter_RailFired(const Fighter *self, tr_vec3 from, tr_vec3 to);

/** Replies with whether it had one, and needed it. */
TFUNCTION(Server, Reliable, RateLimit=5)
bool Fighter_UseMedkit(Fighter *self);

TFUNCTION()
void Fighter_Respawn(Fighter *self);

/* False if it carries all that it can. */
bool fighter_take(Fighter *fighter, Item item);

TCLASS(NetCullDistance=40, InitialLifeSpan=1.5, CanBeDamaged=false, RotationBits=8)
typedef struct Bolt {
    tr_actor base;
    TPROPERTY(Replicated, Condition=InitialOnly) Team team;
} Bolt;

TFUNCTION(Override)
void Bolt_OnConstruction(Bolt *self);

TFUNCTION(Override)
void Bolt_OnHit(Bolt *self, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit);

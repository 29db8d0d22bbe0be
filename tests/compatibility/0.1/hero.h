/* The players, and the rules. */
#pragma once

#include "items.h"

TCLASS(NetCullDistance = 30, meta = (InputActions = "Drink"))
typedef struct Hero {
    tr_character base;
    TPROPERTY(Replicated, SaveGame, Default=100, Range=(0, 100)) int32_t health;
    TPROPERTY(Replicated, SaveGame, Condition=OwnerOnly) TMAP(Item, int32_t) bag;
} Hero;

TFUNCTION(Override)
void Hero_SetupPlayerInput(Hero *self);

TFUNCTION(Override)
float Hero_TakeDamage(Hero *self, float amount, const tr_controller *instigator, const tr_actor *causer);

TFUNCTION()
void Hero_Drink(Hero *self);

/** Uses a chest or a door within reach. */
TFUNCTION(Server, Reliable, RateLimit = 10)
bool Hero_Interact(Hero *self, const tr_actor *target);

TFUNCTION(Server, Reliable, WithValidation)
bool Hero_Give(Hero *self, Hero *other, Stack stack);

TFUNCTION(Client, Reliable)
void Hero_Tell(const Hero *self, const char *text);

bool hero_spend(Hero *hero, Stack stack);
void hero_take(Hero *hero, Stack stack);

/** Hurts whoever steps on it. */
TCLASS()
typedef struct Spikes {
    tr_actor base;
    TPROPERTY(Default=10) float damage;
} Spikes;

TFUNCTION(Override)
void Spikes_OnConstruction(Spikes *self);

TFUNCTION(Override)
void Spikes_OnBeginOverlap(Spikes *self, const tr_actor *other);

TCLASS()
typedef struct Party {
    tr_game_state base;
    TPROPERTY(Replicated, SaveGame) int32_t doors_opened;
} Party;

TCLASS(DefaultPawnClass = Hero, GameStateClass = Party, DefaultLevel = "level.json")
typedef struct Rules {
    tr_game_mode base;
} Rules;

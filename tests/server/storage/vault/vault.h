/* A game with one of everything that a save holds. vault2 is a later build of it. The golden files were written by this
 * one, so it may only grow. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Metal { METAL_TIN, METAL_GOLD, METAL_LEAD } Metal;

TSTRUCT()
typedef struct Entry {
    TPROPERTY() tr_string who;
    TPROPERTY() int16_t amount;
    TPROPERTY(Transient) int32_t scribble;
} Entry;

TCLASS()
typedef struct Charm {
    tr_component base;
    TPROPERTY(Replicated, SaveGame) int32_t power;
} Charm;

/** Its construction adds a lid. */
TCLASS(AlwaysRelevant)
typedef struct Chest {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) int32_t coins;
    TPROPERTY(Replicated, SaveGame) Metal metal;
    TPROPERTY(Replicated, SaveGame) tr_string label;
    TPROPERTY(Replicated, SaveGame) TARRAY(Entry) ledger;
    TPROPERTY(Replicated, SaveGame) TMAP(tr_string, int32_t) stock;
    TPROPERTY(Replicated, SaveGame) TSET(int32_t) keys;
    TPROPERTY(SaveGame) TSUBCLASS(tr_actor) holds;
    TPROPERTY(Replicated) TREF(Chest) twin;
    TPROPERTY(Replicated) int32_t unsaved;
    TPROPERTY(Replicated, Condition=OwnerOnly) int32_t secret;
    TPROPERTY(Replicated, Condition=ReplayOnly) int32_t commentary;
    TPROPERTY(Replicated, Condition=InitialOnly) int32_t first_seen;
    TPROPERTY() TREF(Charm) lid;
} Chest;

TFUNCTION(Override)
void Chest_OnConstruction(Chest *self);

TFUNCTION(BlueprintCallable)
void Chest_Enchant(Chest *self, int32_t power);

TFUNCTION(BlueprintCallable)
float Chest_LifeLeft(const Chest *self);

TFUNCTION(NetMulticast, Reliable)
void Chest_Creak(const Chest *self, int32_t loudness);

/** Without the FormerName that vault2 gives the others. */
TCLASS()
typedef struct Relic {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) int32_t age;
} Relic;

/** vault2 still has all of it, but would keep none of it. */
TCLASS()
typedef struct Scale {
    tr_actor base;
    TPROPERTY(SaveGame) double weight;
    TPROPERTY(SaveGame) int32_t tare;
    TPROPERTY(SaveGame) Entry last;
} Scale;

TCLASS(Transient)
typedef struct Spark {
    tr_actor base;
} Spark;

/** Written without a thought for saves: BeginPlay spawns, adds a component, sets a timer and resets its state. */
TCLASS()
typedef struct Nest {
    tr_actor base;
    TPROPERTY(SaveGame) int32_t eggs;
    TPROPERTY(SaveGame) int32_t hatched;
    TPROPERTY() TREF(Chest) hoard;
    TPROPERTY() bool knew_in_begin_play;
    TPROPERTY() int32_t eggs_when_restored;
} Nest;

TFUNCTION(Override)
void Nest_BeginPlay(Nest *self);

TFUNCTION(Override)
void Nest_Restored(Nest *self);

TFUNCTION(BlueprintCallable)
void Nest_Hatch(Nest *self);

/** All of them count every tick, so a save of one moment has them all alike. */
TCLASS()
typedef struct Counter {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) uint32_t count;
} Counter;

TFUNCTION(Override)
void Counter_Tick(Counter *self, float delta_s);

/** It asks for a checkpoint at each sale. */
TCLASS()
typedef struct Till {
    tr_actor base;
    TPROPERTY() int32_t sales;
    TPROPERTY() int32_t durable;
    TPROPERTY() int32_t failed;
} Till;

TFUNCTION(BlueprintCallable)
void Till_Sell(Till *self);

TFUNCTION()
void Till_Saved(Till *self, bool is_durable);

TCLASS()
typedef struct Hero {
    tr_character base;
    TPROPERTY(Replicated, SaveGame) int32_t gold;
} Hero;

TCLASS(DefaultPawnClass=Hero)
typedef struct Vault {
    tr_game_mode base;
    TPROPERTY() uint32_t counters;
} Vault;

TFUNCTION(Override)
void Vault_BeginPlay(Vault *self);

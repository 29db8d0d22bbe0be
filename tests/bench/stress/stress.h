/* A game of large things, for the benchmarks of growth and of spikes. */
#pragma once

#include <troupe/server.h>

TCLASS(Replicated)
typedef struct Crate {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) int32_t number;
    TPROPERTY(Replicated, SaveGame) tr_string note;
} Crate;

TCLASS(Replicated)
typedef struct Gadget {
    tr_scene_component base;
} Gadget;

TCLASS(AlwaysRelevant)
typedef struct Store {
    tr_actor base;
    TPROPERTY(Replicated) tr_string note;
    TPROPERTY(Replicated) TARRAY(uint8_t) bytes;
    TPROPERTY(Replicated) TARRAY(int32_t) numbers;
    TPROPERTY(Replicated) TARRAY(tr_string) words;
    TPROPERTY(Replicated) TARRAY(TREF(tr_actor)) actors;
    TPROPERTY(Replicated) TMAP(int32_t, int32_t) table;
} Store;

/** Each replaces a property with that many bytes, all new. */
TFUNCTION(BlueprintCallable)
void Store_FillNote(Store *self, int32_t size);

TFUNCTION(BlueprintCallable)
void Store_FillBytes(Store *self, int32_t size);

TCLASS()
typedef struct Stress {
    tr_game_mode base;
} Stress;

/** Spawns crates in rows, 4 m apart. */
TFUNCTION(BlueprintCallable)
void Stress_Fill(Stress *self, int32_t count);

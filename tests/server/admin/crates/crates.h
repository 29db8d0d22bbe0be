/* A game for the admin API's tests: every sort of member, and an actor for each reason that explain can give. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Grade { GRADE_PLAIN, GRADE_FINE = 5 } Grade;

TSTRUCT()
typedef struct Stamp {
    TPROPERTY() tr_string by;
    TPROPERTY(Range=(0, 10)) int32_t ink;
} Stamp;

/** Holds things. */
TCLASS(NetCullDistance=50)
typedef struct Crate {
    tr_actor base;
    TPROPERTY(Replicated, Range=(0, 100)) int32_t weight;
    TPROPERTY(Replicated) bool open;
    TPROPERTY(Replicated) tr_string label;
    TPROPERTY(Replicated) Grade grade;
    TPROPERTY(Replicated) TREF(Crate) twin;
    TPROPERTY(Replicated) TARRAY(Stamp) stamps;
    TPROPERTY(Replicated) TMAP(tr_string, int32_t) stock;
    TPROPERTY(Replicated, Condition=OwnerOnly) int32_t code;
    TPROPERTY() uint64_t barcode;
    TPROPERTY() tr_string notes;
    TPROPERTY(VisibleAnywhere) int32_t weight_at_start;
} Crate;

TFUNCTION(Override)
void Crate_BeginPlay(Crate *self);

/** Returns the new weight. */
TFUNCTION(BlueprintCallable)
int32_t Crate_Load(Crate *self, TPARAM(Range=(1, 10)) int32_t amount, int32_t *before);

TFUNCTION(Server, Reliable, WithValidation)
void Crate_Unlock(Crate *self, int32_t code);

TFUNCTION(NetMulticast, Reliable)
void Crate_Ring(Crate *self, int32_t times);

TFUNCTION(Client, Reliable)
void Crate_Whisper(Crate *self, const char *text);

/** Has a component. */
TCLASS()
typedef struct Chest {
    Crate base;
} Chest;

TFUNCTION(Override)
void Chest_OnConstruction(Chest *self);

/** Changes in every tick. */
TCLASS()
typedef struct Counter {
    tr_actor base;
    TPROPERTY(Replicated) uint32_t ticks;
    TPROPERTY(Replicated) tr_string noise;
    TPROPERTY() uint32_t noise_length;
} Counter;

TFUNCTION(Override)
void Counter_Tick(Counter *self, float delta_s);

/** Never stands still. */
TCLASS()
typedef struct Walker {
    tr_actor base;
} Walker;

TFUNCTION(Override)
void Walker_Tick(Walker *self, float delta_s);

/** Never leaves the server. */
TCLASS()
typedef struct Marker {
    tr_actor base;
} Marker;

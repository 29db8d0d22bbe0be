/* A compiled class for graphs to extend and call, without the engine. */
#pragma once

#include <troupe/math.h>
#include <troupe/object.h>

TENUM()
typedef enum Gear { GEAR_REVERSE = -1, GEAR_LOW = 2, GEAR_HIGH = 9 } Gear;

TINTERFACE()
typedef struct Pokable Pokable;

TFUNCTION()
int32_t Pokable_Poke(Pokable *self);

TCLASS()
typedef struct Machine {
    tr_object base;
    TPROPERTY() tr_string journal;
    TPROPERTY() tr_vec3 place;
    TPROPERTY() TREF(tr_object) other;
    TPROPERTY(VisibleAnywhere) int32_t serial;
    TPROPERTY(Range=(0, 10)) int32_t level;
} Machine;

/** By default it writes "parent" in the journal, and gives twice `n`. */
TFUNCTION(BlueprintNativeEvent)
int32_t Machine_Run(Machine *self, int32_t n);

TFUNCTION(BlueprintImplementableEvent)
void Machine_Idle(Machine *self);

/** Writes a value in the journal, after a space if it is not the first. */
TFUNCTION(BlueprintCallable, CustomThunk, meta=(CustomStructureParam="value"))
void Machine_Say(Machine *self, int32_t value);

TFUNCTION()
void Machine_Secret(Machine *self);

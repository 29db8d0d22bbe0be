/* What can be carried, and what holds or opens with it. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Item { ITEM_GOLD, ITEM_POTION, ITEM_IRON_KEY TMETA(DisplayName = "Iron key") } Item;

TSTRUCT()
typedef struct Stack {
    TPROPERTY() Item item;
    TPROPERTY(Default=1, Range=(1, 999)) int32_t count;
} Stack;

typedef struct Hero Hero;

TINTERFACE()
typedef struct Usable Usable;

/** Whether it did anything. */
TFUNCTION(BlueprintImplementableEvent)
bool Usable_Use(Usable *self, Hero *user);

TCLASS(NetDormancy = DormantAll, NetCullDistance = 30, Implements = (Usable))
typedef struct Chest {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) TARRAY(Stack) contents;
} Chest;

TFUNCTION(Override)
bool Chest_Use(Chest *self, Hero *user);

TFUNCTION()
void Chest_Restock(Chest *self);

TCLASS(NetDormancy = DormantAll, NetCullDistance = 30, Implements = (Usable))
typedef struct Door {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame) bool open;
    TPROPERTY(Replicated, SaveGame) bool locked;
    TPROPERTY(Default=5) float linger_s;
} Door;

TFUNCTION(Override)
void Door_OnConstruction(Door *self);

TFUNCTION(Override)
bool Door_Use(Door *self, Hero *user);

TFUNCTION()
void Door_Close(Door *self);

TFUNCTION(NetMulticast, Reliable)
void Door_Creak(const Door *self, const Hero *opener);

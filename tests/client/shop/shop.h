/* The game that the client's end-to-end tests play. The folders beside this one hold other versions of it. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Mood { MOOD_CALM, MOOD_GLAD, MOOD_CROSS } Mood;

TSTRUCT()
typedef struct Purchase {
    TPROPERTY() tr_string item;
    TPROPERTY() int32_t count;
} Purchase;

TCLASS(meta=(InputActions="Fire;Wave", InputAxes="Throttle"))
typedef struct Shopper {
    tr_pawn base;
    TPROPERTY(ReplicatedUsing=OnGold, Default=100) int32_t gold;
    TPROPERTY(Replicated) Mood mood;
    TPROPERTY(Replicated, meta=(FormerName="bag")) TARRAY(Purchase) basket;
    TPROPERTY(Replicated, Condition=OwnerOnly) int32_t pin;
    TPROPERTY(Replicated) tr_string motto;
    TPROPERTY(Replicated) int32_t shots;
    TPROPERTY(Replicated) float throttle;
    TPROPERTY(Replicated) int32_t answer;
} Shopper;

TFUNCTION(Override)
void Shopper_BeginPlay(Shopper *self);

TFUNCTION(Override)
void Shopper_Tick(Shopper *self, float delta_s);

/** Returns the gold that is left. */
TFUNCTION(Server, Reliable, meta=(FormerName="Order"))
int32_t Shopper_Buy(Shopper *self, const char *item, TPARAM(Default=1, Range=(1, 10)) int32_t count);

TFUNCTION(Client, Reliable)
void Shopper_Thanked(Shopper *self, int32_t price, const char *item);

/** Has the server ask the client a question, and keep the answer. */
TFUNCTION(Server, Reliable)
void Shopper_Quiz(Shopper *self, int32_t number);

TFUNCTION(Client, Reliable)
int32_t Shopper_Double(Shopper *self, int32_t number);

TFUNCTION(Server, Reliable)
void Shopper_Say(Shopper *self, const char *text);

TFUNCTION(NetMulticast, Reliable)
void Shopper_Said(Shopper *self, const char *text);

/** Spawns a balloon two metres above the shopper, and attached to it. */
TFUNCTION(Server, Reliable)
void Shopper_Inflate(Shopper *self);

/** Tears the shopper's balloons off. */
TFUNCTION(Server, Reliable)
void Shopper_LetGo(Shopper *self);

/** Gets the caller kicked, with this as the reason. */
TFUNCTION(Server, Reliable, WithValidation)
void Shopper_Steal(Shopper *self, const char *excuse);

TCLASS()
typedef struct Balloon {
    tr_actor base;
    TPROPERTY(Replicated) bool loose;
} Balloon;

TCLASS(Defaults=(default_pawn_class=Shopper))
typedef struct Shop {
    tr_game_mode base;
} Shop;

/* A later shop, with wider gold, and a class, a property, a member, a parameter and an RPC that the server lacks. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Mood { MOOD_CALM, MOOD_BORED, MOOD_GLAD, MOOD_CROSS } Mood;

TSTRUCT()
typedef struct Purchase {
    TPROPERTY(Default=true) bool wrapped;
    TPROPERTY() int32_t count;
    TPROPERTY() tr_string item;
} Purchase;

TCLASS()
typedef struct Shopper {
    tr_pawn base;
    TPROPERTY(Replicated, Default=3) int32_t coupons;
    TPROPERTY(ReplicatedUsing=OnGold) int64_t gold;
    TPROPERTY(Replicated) Mood mood;
    TPROPERTY(Replicated) TARRAY(Purchase) basket;
} Shopper;

TFUNCTION(Server, Reliable)
int64_t Shopper_Buy(Shopper *self, bool hurry, int32_t count, const char *item);

TFUNCTION(Client, Reliable)
void Shopper_Thanked(Shopper *self, const char *item, int64_t price, TPARAM(Default=9) int32_t points);

TFUNCTION(Server, Reliable)
void Shopper_Refund(Shopper *self);

/** The server's takes text. */
TFUNCTION(Server, Reliable)
void Shopper_Say(Shopper *self, int32_t text);

TCLASS()
typedef struct Trolley {
    tr_actor base;
    TPROPERTY(Replicated) int32_t wheels;
} Trolley;

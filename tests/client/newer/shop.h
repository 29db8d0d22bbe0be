/* A later shop, with wider gold, and a class, a property, a member, a parameter and an RPC that the server lacks.
 * It has renamed a class, an entry and a parameter. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Mood { MOOD_CALM, MOOD_BORED, MOOD_HAPPY TMETA(meta = (FormerName = "MOOD_GLAD")), MOOD_CROSS } Mood;

TSTRUCT()
typedef struct Purchase {
    TPROPERTY(Default=true) bool wrapped;
    TPROPERTY() int32_t count;
    TPROPERTY() tr_string item;
} Purchase;

TCLASS(meta=(FormerName="Shopper"))
typedef struct Customer {
    tr_pawn base;
    TPROPERTY(Replicated, Default=3) int32_t coupons;
    TPROPERTY(ReplicatedUsing=OnGold) int64_t gold;
    TPROPERTY(Replicated) Mood mood;
    TPROPERTY(Replicated) TARRAY(Purchase) basket;
} Customer;

TFUNCTION(Server, Reliable)
int64_t Customer_Buy(Customer *self, bool hurry, int32_t count, TPARAM(meta=(FormerName="item")) const char *ware);

TFUNCTION(Client, Reliable)
void Customer_Thanked(Customer *self, const char *item, int64_t price, TPARAM(Default=9) int32_t points);

TFUNCTION(Server, Reliable)
void Customer_Refund(Customer *self);

/** The server's takes text. */
TFUNCTION(Server, Reliable)
void Customer_Say(Customer *self, int32_t text);

TCLASS()
typedef struct Trolley {
    tr_actor base;
    TPROPERTY(Replicated) int32_t wheels;
} Trolley;

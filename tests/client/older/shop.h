/* The shop before it had balloons, counts, prices or most of its properties. Its enum is numbered differently,
 * and the server has since renamed `bag` and Order. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Mood { MOOD_GLAD = 5, MOOD_CALM = 6 } Mood;

TSTRUCT()
typedef struct Purchase {
    TPROPERTY() tr_string item;
} Purchase;

TCLASS()
typedef struct Shopper {
    tr_pawn base;
    TPROPERTY(Replicated) TARRAY(Purchase) bag;
    TPROPERTY(Replicated, Default=MOOD_CALM) Mood mood;
    TPROPERTY(ReplicatedUsing=OnGold) int32_t gold;
} Shopper;

TFUNCTION(Server, Reliable)
int32_t Shopper_Order(Shopper *self, const char *item);

TFUNCTION(Client, Reliable)
void Shopper_Thanked(Shopper *self, const char *item);

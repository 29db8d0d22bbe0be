/* A shop that cannot play with the server's: its gold is text. */
#pragma once

#include <troupe/server.h>

TCLASS()
typedef struct Shopper {
    tr_pawn base;
    TPROPERTY(Replicated) tr_string gold;
} Shopper;

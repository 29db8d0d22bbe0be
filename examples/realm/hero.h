/* A player: what is kept of it, what others see of it, and what it can ask for. */
#pragma once

#include <troupe/server.h>

TSTRUCT()
typedef struct Purse {
    TPROPERTY() int64_t gold;
    /** How many of each, by their names in the table Loot. */
    TPROPERTY() TMAP(tr_name, int32_t) items;
} Purse;

/* Moves gold, and one item unless that is the empty name. False, and nothing moves, if `from` lacks either. */
bool Purse_pay(Purse *from, Purse *to, int64_t gold, tr_name item);

/** Kept from one visit to the next. */
TCLASS()
typedef struct Hero {
    tr_player_data base;
    TPROPERTY(Replicated, Default=(gold=100)) Purse purse;
    /** All that it has ever taken from monsters. */
    TPROPERTY(Replicated) Purse looted;
    TPROPERTY(Replicated) int32_t trades;
} Hero;

TSTRUCT()
typedef struct Offer {
    TPROPERTY() tr_name item;
    TPROPERTY(Range=(0, 1000000)) int32_t price;
} Offer;

/** What everyone in the same world knows of a player. */
TCLASS()
typedef struct Citizen {
    tr_player_state base;
    TPROPERTY(Replicated) Offer offer;
    /** Whom it will follow into a dungeon. */
    TPROPERTY(Replicated) TREF(Citizen) leader;
} Citizen;

TCLASS()
typedef struct Creature {
    tr_character base;
    TPROPERTY(Replicated, Default=10) int32_t health;
} Creature;

TFUNCTION(Override)
float Creature_TakeDamage(Creature *self, float amount, const tr_controller *instigator, const tr_actor *causer);

/** A player's creature goes home. */
TFUNCTION(BlueprintNativeEvent)
void Creature_Defeated(Creature *self, const tr_controller *victor);

TSTRUCT()
typedef struct ChatLine {
    TPROPERTY() tr_string speaker;
    TPROPERTY() tr_string text;
} ChatLine;

TCLASS()
typedef struct Adventurer {
    tr_player_controller base;
} Adventurer;

/** Puts an item up for sale. It stays in the purse until someone buys it. */
TFUNCTION(Server, RateLimit=10)
void Adventurer_Sell(Adventurer *self, Offer offer);

/** The buyer repeats the offer, so that the seller cannot change it at the last moment. */
TFUNCTION(Server, RateLimit=10)
bool Adventurer_Buy(Adventurer *self, TREF(Citizen) seller, Offer offer);

/** Gives to the town's common chest, or takes from it. */
TFUNCTION(Server, RateLimit=10)
bool Adventurer_UseChest(Adventurer *self, bool takes, TPARAM(Range=(0, 1000000)) int32_t gold, tr_name item);

/** To everyone in every world. */
TFUNCTION(Server, RateLimit=2)
void Adventurer_Say(Adventurer *self, const char *text);

TFUNCTION(Client)
void Adventurer_Hear(Adventurer *self, ChatLine line);

TFUNCTION(Server, RateLimit=10)
void Adventurer_Follow(Adventurer *self, TREF(Citizen) leader);

/** Opens a dungeon for this player and its followers. */
TFUNCTION(Server, RateLimit=1)
void Adventurer_Descend(Adventurer *self, TPARAM(Range=(1, 5)) int32_t depth);

TFUNCTION(Server, RateLimit=1)
void Adventurer_GoHome(Adventurer *self);

/** Whether the target was within reach. Only monsters can be struck. */
TFUNCTION(Server, RateLimit=4)
bool Adventurer_Strike(Adventurer *self, TREF(Creature) target);

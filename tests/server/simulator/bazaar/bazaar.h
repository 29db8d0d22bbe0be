/* A game that does a little of everything, at random, from its world's own source of numbers. No act makes or loses
 * gold. It is written without a thought for saves. */
#pragma once

#include <troupe/server.h>

TDELEGATE(Params=(int32_t amount))
typedef tr_multicast OnPaid;

/** A plain object. */
TCLASS()
typedef struct Pouch {
    tr_object base;
    TPROPERTY() int32_t gold;
} Pouch;

TCLASS(TickInterval=0.1)
typedef struct Gadget {
    tr_scene_component base;
    TPROPERTY(Replicated) float wear;
} Gadget;

TFUNCTION(Override)
void Gadget_Tick(Gadget *self, float delta_s);

TCLASS()
typedef struct Thing {
    tr_actor base;
    TPROPERTY(Replicated) int32_t gold;
    TPROPERTY(Replicated, Condition=Custom) int32_t secret;
    TPROPERTY() int32_t mood;
    TPROPERTY() TREF(Pouch) pouch;
    TPROPERTY() TARRAY(TREF(Thing)) acquaintances;
    TPROPERTY() TMAP(tr_string, int32_t) tally;
    TPROPERTY() OnPaid on_paid;
} Thing;

TFUNCTION(Override)
void Thing_OnConstruction(Thing *self);
TFUNCTION(Override)
void Thing_BeginPlay(Thing *self);
TFUNCTION(Override)
void Thing_Tick(Thing *self, float delta_s);
TFUNCTION(Override)
void Thing_EndPlay(Thing *self, tr_end_reason reason);
TFUNCTION(Override)
void Thing_Reset(Thing *self);
TFUNCTION(Override)
void Thing_OnBeginOverlap(Thing *self, const tr_actor *other);
TFUNCTION(Override)
void Thing_OnEndOverlap(Thing *self, const tr_actor *other);
TFUNCTION()
void Thing_Wake(Thing *self);
TFUNCTION()
void Thing_Pulse(Thing *self);
TFUNCTION()
void Thing_Envy(Thing *self, int32_t amount);
TFUNCTION()
void Thing_Mourn(Thing *self, TREF(tr_actor) actor);

/** It falls, bounces, and can be stood on. */
TCLASS()
typedef struct Crate {
    Thing base;
} Crate;

TFUNCTION(Override)
void Crate_OnConstruction(Crate *self);

TCLASS(Transient)
typedef struct Flame {
    tr_actor base;
} Flame;

/** It has state that no save holds, so its BeginPlay runs again. */
TCLASS()
typedef struct Lamp {
    Thing base;
    int32_t watts;
} Lamp;

TFUNCTION(Override)
void Lamp_BeginPlay(Lamp *self);
TFUNCTION(Override)
void Lamp_EndPlay(Lamp *self, tr_end_reason reason);
TFUNCTION()
void Lamp_Glow(Lamp *self);

TCLASS(AlwaysRelevant, meta=(InputActions="Fire;Use"))
typedef struct Hero {
    tr_character base;
} Hero;

TFUNCTION(Override)
void Hero_SetupPlayerInput(Hero *self);
TFUNCTION()
void Hero_Fire(Hero *self);

TCLASS()
typedef struct Savings {
    tr_player_data base;
    TPROPERTY(Replicated) int32_t gold;
    TPROPERTY() TMAP(tr_string, int32_t) visits;
} Savings;

TCLASS()
typedef struct Merchant {
    tr_player_controller base;
    TPROPERTY(Replicated) int32_t gold;
    /** What the world that it is going to has been told of. */
    TPROPERTY() int32_t gold_in_transit;
} Merchant;

TFUNCTION(Server, Reliable)
void Merchant_Haggle(Merchant *self, int32_t offer);

enum { BAZAAR_GOLD = 1000 }; /* that each world begins with */

TCLASS(DefaultPawnClass=Hero, PlayerControllerClass=Merchant, PlayerDataClass=Savings, ReconnectGraceS=1.5, TickEvenWhenPaused)
typedef struct Bazaar {
    tr_game_mode base;
    TPROPERTY(Default=1000) int32_t gold;
    /** Logins less logouts. */
    TPROPERTY() int32_t guests;
    /** Of the login that was last deferred. */
    TPROPERTY() uint64_t ticket;
} Bazaar;

TFUNCTION(Override)
void Bazaar_Tick(Bazaar *self, float delta_s);
TFUNCTION(Override)
bool Bazaar_PreLogin(Bazaar *self, const tr_login *login);
TFUNCTION(Override)
const tr_player_controller *Bazaar_Login(Bazaar *self, const tr_login *login);
TFUNCTION(Override)
void Bazaar_PostLogin(Bazaar *self, const tr_player_controller *player);
TFUNCTION(Override)
void Bazaar_Logout(Bazaar *self, const tr_player_controller *player);
TFUNCTION(Override)
void Bazaar_PlayerAway(Bazaar *self, const tr_player_controller *player);
TFUNCTION(Override)
void Bazaar_PlayerReturned(Bazaar *self, const tr_player_controller *player);
TFUNCTION(Override)
void Bazaar_MoveRefused(Bazaar *self, const tr_player_controller *player, const char *world, const char *reason);

/* The simulator hears of each event of play, outside the world, where no restore can undo it. */
void bazaar_event(const void *object, const char *event, int64_t detail);

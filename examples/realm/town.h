/* The rules that all worlds share, and the town, which lasts. */
#pragma once

#include "hero.h"

TCLASS(Abstract, PlayerDataClass=Hero, PlayerControllerClass=Adventurer, PlayerStateClass=Citizen,
       DefaultPawnClass=Creature)
typedef struct Rules {
    tr_game_mode base;
} Rules;

TFUNCTION(Override)
void Rules_PostLogin(Rules *self, const tr_player_controller *player);

/** Anyone may give to it and take from it. */
TCLASS(AlwaysRelevant)
typedef struct Chest {
    tr_actor base;
    TPROPERTY(Replicated) Purse purse;
} Chest;

/** What the backend says of an account. */
TSTRUCT()
typedef struct Account {
    TPROPERTY() bool may_play;
    TPROPERTY() tr_string reason;
} Account;

TSTRUCT()
typedef struct WaitingLogin {
    TPROPERTY() uint64_t ticket;
} WaitingLogin;

TCLASS(DefaultLevel="realm.json")
typedef struct Town {
    Rules base;
    /** The URL of the backend that checks logins, such as backend.py. Without one, everyone is let in. */
    TPROPERTY() tr_string accounts;
} Town;

TFUNCTION(Override)
bool Town_PreLogin(Town *self, const tr_login *login);

TFUNCTION()
void Town_Checked(Town *self, const tr_http_response *response, const Account *account, const WaitingLogin *login);

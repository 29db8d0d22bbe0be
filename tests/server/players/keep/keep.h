/* A game with player data. Gold moves between heroes and each world's chest, and none is made after a first login. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Rank { RANK_PAGE, RANK_SQUIRE, RANK_KNIGHT } Rank;

TSTRUCT()
typedef struct Relic {
    TPROPERTY() tr_name kind;
    TPROPERTY() int32_t charges;
    TPROPERTY(Transient) float glow;
} Relic;

/* It asks to be seen by all, which player data never is. */
TCLASS(AlwaysRelevant, OnlyRelevantToOwner=false)
typedef struct Hero {
    tr_player_data base;
    TPROPERTY(Replicated, Default=100, Range=(0, 1000000)) int32_t gold;
    TPROPERTY(Replicated) tr_string motto;
    TPROPERTY(Replicated) Rank rank;
    TPROPERTY() TARRAY(Relic) relics;
    TPROPERTY() TMAP(tr_string, uint64_t) records;
    TPROPERTY() TSUBCLASS(tr_pawn) mount;
    TPROPERTY() int32_t curses;
    TPROPERTY(VisibleAnywhere) int32_t logins;
    TPROPERTY(VisibleAnywhere) int32_t logouts;
    TPROPERTY(Transient) TREF(tr_actor) target;
} Hero;

TFUNCTION(Override)
tr_relevancy Hero_GetNetRelevancy(const Hero *self, const tr_player_controller *viewer);

TCLASS(PlayerDataClass=Hero)
typedef struct Keep {
    tr_game_mode base;
    TPROPERTY() int32_t chest;
    TPROPERTY() uint64_t ticket;
    TPROPERTY() TARRAY(tr_string) journal;
} Keep;

/** It defers a login whose options are "wait", and refuses a cursed hero. */
TFUNCTION(Override)
bool Keep_PreLogin(Keep *self, const tr_login *login);
TFUNCTION(Override)
void Keep_PostLogin(Keep *self, const tr_player_controller *player);
TFUNCTION(Override)
void Keep_Logout(Keep *self, const tr_player_controller *player);
TFUNCTION(Override)
void Keep_MoveRefused(Keep *self, const tr_player_controller *player, const char *world, const char *reason);

TFUNCTION(BlueprintCallable)
void Keep_Deposit(Keep *self, uint64_t client, int32_t gold);
TFUNCTION(BlueprintCallable)
bool Keep_Answer(Keep *self, uint64_t ticket, bool accepts);
TFUNCTION(BlueprintCallable)
void Keep_AskForCheckpoint(Keep *self);
TFUNCTION()
void Keep_Saved(Keep *self, bool is_durable);

/* A game that uses what release 0.2 added: player data, jobs, messages, instances, paths, meshes and custom steps. */
#pragma once

#include <troupe/server.h>

TCLASS()
typedef struct Profile {
    tr_player_data base;
    TPROPERTY(Replicated, Default=100) int32_t gold;
    TPROPERTY(Replicated) TARRAY(tr_string) titles;
    TPROPERTY() TMAP(tr_string, int32_t) visits;
} Profile;

TSTRUCT()
typedef struct Line {
    TPROPERTY() tr_string text;
} Line;

TSTRUCT()
typedef struct Ore {
    TPROPERTY() int32_t weight;
} Ore;

TSTRUCT()
typedef struct Voyage {
    TPROPERTY() int32_t difficulty;
} Voyage;

TCLASS()
typedef struct Member {
    tr_player_controller base;
} Member;

/** To every player in every world. */
TFUNCTION(Server)
void Member_Say(Member *self, const char *text);

TFUNCTION(Client)
void Member_Hear(Member *self, const Line *line);

/** Has a worker refine the ore, and answers with the player's gold once that is paid in. */
TFUNCTION(Server)
int32_t Member_Sell(Member *self, int32_t weight);

TFUNCTION()
Ore Ore_Refine(const Ore *ore);

TFUNCTION()
void Member_Refined(Member *self, const tr_outcome *outcome, const Ore *ore, const tr_deferred_reply *reply);

/** Opens the instance "mine", and goes there. */
TFUNCTION(Server)
void Member_Delve(Member *self, int32_t difficulty);

/** A walker that counts its steps, and is kept from the players that a wall hides it from. */
TCLASS(NetLineOfSight)
typedef struct Scout {
    tr_character base;
    struct Stride {
        int32_t ticks;
    } stride;
} Scout;

TFUNCTION(Override)
void Scout_BeginPlay(Scout *self);

/** Drives a character round the level's wall, to the beacon. */
TCLASS()
typedef struct Guard {
    tr_ai_controller base;
} Guard;

TFUNCTION(Override)
void Guard_OnMoveCompleted(Guard *self);

TCLASS(AlwaysRelevant)
typedef struct Beacon {
    tr_actor base;
    TPROPERTY(Replicated) int32_t charge;
    TPROPERTY(Replicated) tr_string motto;
    TPROPERTY(Replicated) TREF(tr_pawn) lit_by;
    TPROPERTY(Transient) int32_t visitors;
} Beacon;

TFUNCTION()
void Beacon_Summon(Beacon *self);

/** The beacon loses its charge after that long. */
TFUNCTION()
void Beacon_BurnFor(Beacon *self, float seconds);

TFUNCTION()
void Beacon_Fade(Beacon *self);

TFUNCTION()
float Beacon_TimeLeft(const Beacon *self);

/** A flat height field, 2 m above its location. */
TCLASS()
typedef struct Plateau {
    tr_actor base;
} Plateau;

TFUNCTION(Override)
void Plateau_OnConstruction(Plateau *self);

TFUNCTION()
float Plateau_Height(const Plateau *self);

TCLASS(DefaultPawnClass=Scout, PlayerControllerClass=Member, PlayerDataClass=Profile)
typedef struct Rules {
    tr_game_mode base;
    TPROPERTY() int32_t difficulty;
} Rules;

TFUNCTION(Override)
void Rules_PostLogin(Rules *self, const tr_player_controller *player);

/* The simulator's game. Gold goes round between two towns and their players, by every way that there is between worlds.
 */
#pragma once

#include <troupe/server.h>

enum { TOWN_GOLD = 1000 };

TSTRUCT()
typedef struct Parcel {
    TPROPERTY() int32_t gold;
    /** How many more times it goes to the other town. */
    TPROPERTY() uint32_t hops;
} Parcel;

TSTRUCT()
typedef struct Bulletin {
    TPROPERTY() uint32_t town;
    TPROPERTY() uint32_t number;
} Bulletin;

TSTRUCT()
typedef struct Permit {
    TPROPERTY() uint64_t ticket;
} Permit;

TSTRUCT()
typedef struct Party {
    TPROPERTY() TARRAY(uint64_t) members;
} Party;

TFUNCTION()
Parcel Parcel_Weigh(const Parcel *parcel);

TCLASS()
typedef struct Purse {
    tr_player_data base;
    TPROPERTY(Replicated) int32_t gold;
} Purse;

TCLASS()
typedef struct Trader {
    tr_player_controller base;
} Trader;

/** Sends gold to a town, from whichever world it is in. */
TFUNCTION(Server)
void Trader_Pay(Trader *self, uint32_t town, uint32_t hops);

/** Is answered when the backend has. */
TFUNCTION(Server, Timeout=1)
int32_t Trader_Ask(Trader *self, int32_t question);

TFUNCTION()
void Trader_Asked(Trader *self, const tr_http_response *response, const Parcel *echo, const tr_deferred_reply *reply);

/** Sends gold to a player, and takes it back if that fails. With `fate` 1 it then moves, and with 2 it is destroyed. */
TFUNCTION(Server)
void Trader_Give(Trader *self, uint64_t to, uint32_t fate);

TFUNCTION()
void Trader_Gave(Trader *self, const tr_outcome *outcome, const Parcel *parcel);

/** Parts with gold until the backend has answered. */
TFUNCTION(Server)
void Trader_Pledge(Trader *self, float timeout_s);

TFUNCTION()
void Trader_Pledged(Trader *self, const tr_http_response *response, const Parcel *parcel);

TFUNCTION()
void Trader_Receive(Trader *self, const Parcel *parcel);

/** The game mode of every world. Only the towns, "0" and "1", have gold. */
TCLASS(PlayerControllerClass=Trader, PlayerDataClass=Purse, ReconnectGraceS=1, LoginTimeoutS=1)
typedef struct Town {
    tr_game_mode base;
    TPROPERTY() int32_t gold;
    /** The gold of its requests and jobs that are under way. */
    TPROPERTY() int32_t escrow;
    TPROPERTY() uint32_t bulletins_sent;
    TPROPERTY() uint32_t bulletins_heard[2];
    TPROPERTY() uint32_t openings;
    /** Has InitGame run again in a restored world. */
    TPROPERTY(Transient) bool is_set_up;
} Town;

TFUNCTION(Override)
void Town_InitGame(Town *self);

TFUNCTION(Override)
bool Town_PreLogin(Town *self, const tr_login *login);

TFUNCTION()
void Town_Permitted(Town *self, const tr_http_response *response, const Permit *permit);

TFUNCTION()
void Town_Trade(Town *self, uint64_t client_id);

TFUNCTION()
void Town_Receive(Town *self, const Parcel *parcel);

TFUNCTION()
void Town_Read(Town *self, const Bulletin *bulletin);

TFUNCTION()
void Town_Gave(Town *self, const tr_outcome *outcome, const Parcel *parcel);

TFUNCTION()
void Town_Banked(Town *self, const tr_http_response *response, const Parcel *parcel);

TFUNCTION()
void Town_Weighed(Town *self, const tr_outcome *outcome, const Parcel *weighed, const Parcel *parcel);

TFUNCTION()
void Town_Opened(Town *self, const tr_outcome *outcome, const tr_opened_world *world, const Party *party);

/* The simulator's. */
void caravan_require(bool condition, const char *what);
void caravan_note_failure(tr_failure failure);
void caravan_note_party(const Party *party, const char *world);

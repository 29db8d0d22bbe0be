/* The game that the tests of jobs, messages and instances play. The manual quotes it. */
#pragma once

#include <troupe/server.h>

TSTRUCT()
typedef struct Coupon {
    TPROPERTY() tr_string code;
} Coupon;

TSTRUCT()
typedef struct Prize {
    TPROPERTY(Range=(0, 1000)) int32_t gold;
} Prize;

TSTRUCT()
typedef struct Plan {
    TPROPERTY() uint32_t rooms;
    /** It digs until nobody waits for it. */
    TPROPERTY() bool is_endless;
    /** It never looks up. */
    TPROPERTY() bool is_deaf;
} Plan;

TSTRUCT()
typedef struct Maze {
    TPROPERTY() TARRAY(uint32_t) depths;
} Maze;

TFUNCTION()
tr_status Maze_Dig(const Plan *plan, Maze *maze, tr_error *error);

TSTRUCT()
typedef struct Line {
    TPROPERTY() tr_string text;
} Line;

TSTRUCT()
typedef struct Gift {
    TPROPERTY() int32_t gold;
} Gift;

/** A request, as a test words it. */
TSTRUCT()
typedef struct Errand {
    TPROPERTY() tr_string method;
    TPROPERTY() tr_string url;
    TPROPERTY() tr_string segment;
    TPROPERTY() tr_string query;
    TPROPERTY() tr_string secret;
    TPROPERTY() float timeout_s;
    TPROPERTY() uint32_t response_bytes_max;
    TPROPERTY(Default=1) uint32_t count;
} Errand;

TSTRUCT()
typedef struct Rules {
    TPROPERTY() int32_t difficulty;
    TPROPERTY() uint32_t seats;
} Rules;

/** An opening, as a test words it. */
TSTRUCT()
typedef struct Voyage {
    TPROPERTY() tr_string name;
    TPROPERTY() tr_string level;
    TPROPERTY() TARRAY(uint64_t) party;
    TPROPERTY(Default=(difficulty=1, seats=4)) Rules rules;
    TPROPERTY() bool is_saved;
    TPROPERTY() float empty_timeout_s;
    TPROPERTY() float arrival_timeout_s;
} Voyage;

TCLASS()
typedef struct Member {
    tr_player_controller base;
    TPROPERTY(Replicated, Default=100) int32_t gold;
} Member;

/** Gives the gold that the backend says a code is worth. */
TFUNCTION(Server, Timeout=20)
int32_t Member_Redeem(Member *self, const char *code);

TFUNCTION()
void Member_Redeemed(Member *self, const tr_http_response *response, const Prize *prize,
                     const tr_deferred_reply *reply);

/** Is never answered. */
TFUNCTION(Server, Timeout=1)
int32_t Member_Wonder(Member *self);

TFUNCTION(Server)
void Member_Say(Member *self, const char *text);

TFUNCTION(Client)
void Member_Hear(Member *self, const Line *line);

TFUNCTION()
void Member_Receive(Member *self, const Gift *gift);

/** Takes a friend into a crypt of their own, and gives its name. */
TFUNCTION(Server, Timeout=40)
tr_string Member_Delve(Member *self, uint64_t friend_id, int32_t difficulty);

TFUNCTION()
void Member_Delved(Member *self, const tr_outcome *outcome, const tr_opened_world *crypt,
                   const tr_deferred_reply *reply);

TCLASS(PlayerControllerClass=Member)
typedef struct Guild {
    tr_game_mode base;
    TPROPERTY() tr_string backend;
    TPROPERTY(Range=(0, 10)) int32_t difficulty;
    TPROPERTY(Default=100) uint32_t seats;
    TPROPERTY(Default=1000) int32_t treasury;
    /** What InitGame saw. */
    TPROPERTY() int32_t first_difficulty;
    /** What has come back, a line each. */
    TPROPERTY() TARRAY(tr_string) journal;
    TPROPERTY() tr_http_response last_response;
    TPROPERTY() tr_job_id last_job;
} Guild;

TFUNCTION(Override)
void Guild_InitGame(Guild *self);

TFUNCTION(Override)
void Guild_PostLogin(Guild *self, const tr_player_controller *player);

TFUNCTION(Override)
void Guild_Logout(Guild *self, const tr_player_controller *player);

/** Gives the name of the status. */
TFUNCTION()
const char *Guild_Fetch(Guild *self, const Errand *errand);

TFUNCTION()
void Guild_Fetched(Guild *self, const tr_http_response *response, const Prize *prize, const Line *label);

TFUNCTION()
void Guild_Dig(Guild *self, const Plan *plan, TPARAM(Default=10) float timeout_s);

TFUNCTION()
void Guild_Dug(Guild *self, const tr_outcome *outcome, const Maze *maze);

TFUNCTION()
void Guild_Cancel(Guild *self);

TFUNCTION()
void Guild_Note(Guild *self, const Line *line);

/** Sends so many numbered lines to a player. */
TFUNCTION()
void Guild_Whisper(Guild *self, uint64_t to, uint32_t count);

TFUNCTION()
void Guild_Find(Guild *self, uint64_t client_id);

TFUNCTION()
void Guild_Found(Guild *self, const tr_outcome *outcome, const tr_player_location *location);

TFUNCTION(Override)
bool Guild_PreLogin(Guild *self, const tr_login *login);

/** Gives the name of the status. */
TFUNCTION()
const char *Guild_Open(Guild *self, const Voyage *voyage);

TFUNCTION()
void Guild_Opened(Guild *self, const tr_outcome *outcome, const tr_opened_world *world);

TFUNCTION()
void Guild_Finish(Guild *self);

TFUNCTION()
void Guild_Commit(Guild *self);

TFUNCTION()
void Guild_Committed(Guild *self, bool is_durable);

TFUNCTION(Override)
void Guild_EndPlay(Guild *self, tr_end_reason reason);

TFUNCTION()
void Guild_Award(Guild *self, uint64_t to, int32_t gold);

TFUNCTION()
void Guild_Awarded(Guild *self, const tr_outcome *outcome, const Gift *gift);

/** Asks the backend again after each failure, and once more as it ends. */
TCLASS()
typedef struct Courier {
    tr_actor base;
} Courier;

TFUNCTION()
void Courier_Ask(Courier *self);

TFUNCTION()
void Courier_Answered(Courier *self, const tr_http_response *response);

TFUNCTION(Override)
void Courier_EndPlay(Courier *self, tr_end_reason reason);

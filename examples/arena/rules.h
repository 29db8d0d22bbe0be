/* Two teams play rounds. The mode keeps the rules on the server; the state and the scores reach every client. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Team { TEAM_RED, TEAM_BLUE, TEAM_NONE } Team;

/** One line of the scoreboard. Its `player_score` counts kills. */
TCLASS()
typedef struct ArenaScore {
    tr_player_state base;
    TPROPERTY(Replicated, Default=TEAM_NONE) Team team;
    TPROPERTY(Replicated) int32_t deaths;
} ArenaScore;

TFUNCTION(Override)
void ArenaScore_Reset(ArenaScore *self);

TCLASS()
typedef struct ArenaState {
    tr_game_state base;
    TPROPERTY(Replicated) int32_t round;
    /** A tick and not a countdown, so that it is sent once. */
    TPROPERTY(Replicated) uint64_t round_end_tick;
    TPROPERTY(Replicated) int32_t team_kills[TEAM_NONE];
    /** Of the last round; none after a draw. */
    TPROPERTY(Replicated, Default=TEAM_NONE) Team winner;
} ArenaState;

TFUNCTION(NetMulticast, Reliable)
void ArenaState_Chat(const ArenaState *self, const char *speaker, const char *text);

TCLASS()
typedef struct ArenaPlayer {
    tr_player_controller base;
} ArenaPlayer;

/** Says something to everyone. */
TFUNCTION(Server, Reliable, WithValidation, RateLimit=2)
void ArenaPlayer_Say(ArenaPlayer *self, const char *text);

/** News for this player alone. */
TFUNCTION(Client, Reliable)
void ArenaPlayer_Notice(const ArenaPlayer *self, const char *text);

/** Each property is a setting too: --set game.robots=0 */
TCLASS(DefaultLevel="arena.json", DefaultPawnClass=Fighter, PlayerControllerClass=ArenaPlayer,
       PlayerStateClass=ArenaScore, GameStateClass=ArenaState)
typedef struct ArenaMode {
    tr_game_mode base;
    TPROPERTY(Default=6, Range=(0, 1000)) int32_t robots;
    TPROPERTY(Default=1000, ClampMin=1) int32_t players_max;
    TPROPERTY(Default=180, Range=(1, 86400)) float round_s;
    TPROPERTY(Default=5, Range=(0, 3600)) float break_s;
    TPROPERTY(Default=3, Range=(0, 3600)) float respawn_s;
} ArenaMode;

TFUNCTION(Override)
void ArenaMode_BeginPlay(ArenaMode *self);

TFUNCTION(Override)
void ArenaMode_Restored(ArenaMode *self);

TFUNCTION(Override)
bool ArenaMode_PreLogin(ArenaMode *self, const tr_login *login);

TFUNCTION(Override)
void ArenaMode_PostLogin(ArenaMode *self, const tr_player_controller *player);

TFUNCTION(Override)
const tr_actor *ArenaMode_ChoosePlayerStart(ArenaMode *self, const tr_controller *controller);

TFUNCTION(Override)
void ArenaMode_MatchStarted(ArenaMode *self);

TFUNCTION(BlueprintCallable)
void ArenaMode_EndRound(ArenaMode *self);

TFUNCTION(BlueprintCallable)
void ArenaMode_NextRound(ArenaMode *self);

/* The controller may be NULL. */
Team arena_team_of(const tr_controller *controller);
void arena_count_kill(const tr_controller *killer, const tr_controller *victim);

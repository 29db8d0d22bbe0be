/* The rules of a world. The game mode lives only on the server, and the game state tells every client about the match.
 *
 * A world's game mode is the class that the setting game.mode names, else the one that its level names, else the
 * module's only one or the only one with a DefaultLevel, else tr_game_mode. Each of its properties is a setting:
 * --set game.round_s=60. */
#pragma once

#include <troupe/controller.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** The stages of a match, in order. */
TENUM()
typedef enum tr_match_state {
    TR_MATCH_WAITING TMETA(Name = "WaitingToStart"),
    TR_MATCH_IN_PROGRESS TMETA(Name = "InProgress"),
    TR_MATCH_ENDED TMETA(Name = "WaitingPostMatch"),
} tr_match_state;

/** What every client knows about the match. */
TCLASS(AlwaysRelevant, SurvivesTravel, CanBeDamaged=false, NetUpdateFrequency=10, NetPriority=10)
typedef struct tr_game_state {
    tr_actor base;
    /** A copy of the game mode's. */
    TPROPERTY(Replicated, VisibleAnywhere) tr_match_state match_state;
    /** The name of the level that is being played. */
    TPROPERTY(Replicated, VisibleAnywhere) tr_string level_name;
    /** Game seconds for each real one. */
    TPROPERTY(Replicated, VisibleAnywhere, Default=1) float time_dilation;
    /** Whether the game has paused the world. */
    TPROPERTY(Replicated, VisibleAnywhere) bool is_paused;
} tr_game_state;

/** A place where pawns appear. */
TCLASS(CanBeDamaged=false)
typedef struct tr_player_start {
    tr_actor base;
} tr_player_start;

/** Who is asking to join. */
TSTRUCT()
typedef struct tr_login {
    /** The player's id, from the token. */
    TPROPERTY() uint64_t client_id;
    /** The player's name, from the token. It is anyone's text. */
    TPROPERTY() tr_string name;
    /** Free text from the token, or from the world that sent the player here. */
    TPROPERTY() tr_string options;
    /** The world that the player is in now. Empty for one who comes with a token. */
    TPROPERTY() tr_string from_world;
} tr_login;

/** The rules of a world. */
TCLASS(SurvivesTravel, CanBeDamaged=false)
typedef struct tr_game_mode {
    tr_actor base;
    /** The class of each player's pawn. None leaves players without one. */
    TPROPERTY(Default=tr_default_pawn) TSUBCLASS(tr_pawn) default_pawn_class;
    /** The class of each player's controller. */
    TPROPERTY(Default=tr_player_controller) TSUBCLASS(tr_player_controller) player_controller_class;
    /** The class of each player's state. With none, a very large world need not tell everyone about everyone. */
    TPROPERTY(Default=tr_player_state) TSUBCLASS(tr_player_state) player_state_class;
    /** The class of the world's game state, or none. */
    TPROPERTY(Default=tr_game_state) TSUBCLASS(tr_game_state) game_state_class;
    /** What is kept about each player. A daemon has one such class for all its worlds, so only the default counts. */
    TPROPERTY(VisibleAnywhere) TSUBCLASS(tr_player_data) player_data_class;
    /** The level of a world that is given none: a file beside the module. Only the class's default counts. */
    TPROPERTY(VisibleAnywhere) tr_string default_level;
    /** The match waits for tr_game_mode_start_match, and players for the match. */
    TPROPERTY() bool delayed_start;
    /** How long the controller and pawn of a player whose connection was lost wait for the same client id. */
    TPROPERTY(Default=30, Range=(0, 86400)) float reconnect_grace_s;
    /** How long a deferred login waits for its answer. */
    TPROPERTY(Default=10, Range=(0, 600)) float login_timeout_s;
    /** The acceleration downwards, in metres a second squared. */
    TPROPERTY(Default=9.81) float gravity;
    /** Whether there is an endless floor at `ground_z`. */
    TPROPERTY(Default=true) bool has_ground;
    /** The height of that floor, in metres. */
    TPROPERTY() float ground_z;
    /** How far back a trace may go to meet shapes where a player saw them. */
    TPROPERTY(Default=0.5, Range=(0, 1)) float max_rewind_s;
    /** For net_line_of_sight: how often a wall is looked for, and how long one must hide an actor before it leaves. */
    TPROPERTY(Default=0.25, Range=(0, 10)) float sight_interval_s;
    /** The metres a second at which players may set off. Actors are sent early enough for that. */
    TPROPERTY(Default=6, ClampMin=0) float sight_speed;
    /** The metres by which what is drawn of an actor may stick out of its shapes, sideways and upwards. */
    TPROPERTY(Default=0.3, ClampMin=0) float sight_margin;
    /** How far from its view point a player's camera may be. */
    TPROPERTY(ClampMin=0) float camera_distance;
    /** How many polygons the searches of AI controllers may visit in one tick. */
    TPROPERTY(Default=2048, Range=(16, 1000000)) uint32_t path_search_budget;
    /** The stage that the match is at. */
    TPROPERTY(VisibleAnywhere, SaveGame) tr_match_state match_state;
} tr_game_mode;

/** Its settings are in place, and the level's actors do not exist yet. It comes again with each level. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_InitGame(tr_game_mode *self);

/** Whether to let a player in: `return tr_game_mode_refuse(self, "The match is full");`. One who returns in time is
 * not asked again. */
TFUNCTION(BlueprintNativeEvent)
TR_API bool tr_game_mode_PreLogin(tr_game_mode *self, const tr_login *login);

/** Makes the player's controller: by default, a `player_controller_class`. */
TFUNCTION(BlueprintNativeEvent)
TR_API const tr_player_controller *tr_game_mode_Login(tr_game_mode *self, const tr_login *login);

/** The controller can take Client RPCs from here on. If the match is in progress, RestartPlayer follows. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_PostLogin(tr_game_mode *self, const tr_player_controller *player);

/** The player has gone for good, and its `logout_reason` says why. This comes once for each login. Its own pawn is then
 * destroyed, unless this lets go of it, and so are its controller and state. A mount, or a level's pawn, stays. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_Logout(tr_game_mode *self, const tr_player_controller *player);

/** The connection was lost, or the daemon is stopping. PlayerReturned or Logout follows. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_PlayerAway(tr_game_mode *self, const tr_player_controller *player);

/** A player who was away is back, with the same controller and pawn. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_PlayerReturned(tr_game_mode *self, const tr_player_controller *player);

/** The world that a player was sent to has refused it, or is not open. The player is still here. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_MoveRefused(tr_game_mode *self, const tr_player_controller *player, const char *world,
                                     const char *reason);

/** By default, has a controller without a pawn possess what SpawnDefaultPawnFor gives. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_RestartPlayer(tr_game_mode *self, const tr_controller *controller);

/** By default, a pawn that waits for a player, or else a new `default_pawn_class` at ChoosePlayerStart. */
TFUNCTION(BlueprintNativeEvent)
TR_API const tr_pawn *tr_game_mode_SpawnDefaultPawnFor(tr_game_mode *self, const tr_controller *controller);

/** By default, a random tr_player_start, and one of the next few if a pawn stands there. None means the origin. */
TFUNCTION(BlueprintNativeEvent)
TR_API const tr_actor *tr_game_mode_ChoosePlayerStart(tr_game_mode *self, const tr_controller *controller);

/** RestartPlayer follows for each player without a pawn. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_MatchStarted(tr_game_mode *self);

/** Each controller's GameHasEnded follows. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_game_mode_MatchEnded(tr_game_mode *self);

/* For PreLogin. The player is told the reason. Returns false. */
TR_API bool tr_game_mode_refuse(const void *self, const char *format, ...) TR_PRINTF(2, 3);

/** For PreLogin, which then returns true: the player waits until the ticket is accepted or refused, or for
 * `login_timeout_s`. One who is moving waits in the world that it is in. No ticket is ever given out twice. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API uint64_t tr_game_mode_defer_login(const void *self);

/** Login follows in the next tick. TR_ERR_NOT_FOUND if the ticket has been answered or has run out. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API tr_status tr_game_mode_accept_login(const void *self, uint64_t ticket);

/** The player is told the reason. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API tr_status tr_game_mode_refuse_login(const void *self, uint64_t ticket, const char *reason);

/* In PreLogin and Login: the data of the player who is asking, only to read and only until they return. Else NULL. */
TR_API const tr_player_data *tr_game_mode_login_data(const void *self);

/** Raises MatchStarted, unless the match is in progress. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API tr_status tr_game_mode_start_match(const void *self);

/** Raises MatchEnded, if the match is in progress. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API tr_status tr_game_mode_end_match(const void *self);

/** Plays the level again without loading it: destroys players' pawns, places the level's destroyed actors again,
 * resets every actor, and starts the match. */
TFUNCTION(BlueprintCallable, Category="Game")
TR_API tr_status tr_game_mode_restart_match(const void *self);

/* The actor that holds the world's rules. */
TR_API const tr_game_mode *tr_world_game_mode(const tr_world *world);
/* NULL if the game mode has no `game_state_class`. */
TR_API const tr_game_state *tr_world_game_state(const tr_world *world);
/* How many players it has. Those who are away count. In PreLogin, so do those of the same party whom it has
 * accepted. */
TR_API uint32_t tr_world_player_count(const tr_world *world);

TR_END_DECLS

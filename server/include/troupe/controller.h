/* A controller is the will behind a pawn: a player's or an AI's. It outlives its pawns, and ticks before them. */
#pragma once

#include <troupe/pawn.h>
#include <troupe/player_data.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** What everyone may know about a player. Its owner is the controller. */
TCLASS(AlwaysRelevant, SurvivesTravel, CanBeDamaged=false, NetUpdateFrequency=10)
typedef struct tr_player_state {
    tr_actor base;
    /** As the token gave it: anyone's text. */
    TPROPERTY(Replicated, SaveGame) tr_string player_name;
    /** Counts the world's players from 1. */
    TPROPERTY(Replicated, VisibleAnywhere) uint32_t player_number;
    /** For the game to set. Reset clears it. */
    TPROPERTY(Replicated, SaveGame) int32_t player_score;
    /** It belongs to an AI controller. */
    TPROPERTY(Replicated, VisibleAnywhere) bool is_bot;
    /** The connection was lost, and the player may yet return. */
    TPROPERTY(Replicated, VisibleAnywhere) bool is_away;
} tr_player_state;

/** Clears the score. */
TFUNCTION(Override)
TR_API void tr_player_state_Reset(tr_player_state *self);

/** Drives a pawn. */
TCLASS(CanBeDamaged=false, meta=(ReplicationBase))
typedef struct tr_controller {
    tr_actor base;
    /** The pawn that it possesses, or none. */
    TPROPERTY(Replicated, VisibleAnywhere, SaveGame) TREF(tr_pawn) pawn;
    /** What everyone may know about its player, or none. */
    TPROPERTY(Replicated, VisibleAnywhere, SaveGame) TREF(tr_player_state) player_state;
    /** Where it aims. A player's input sets it each tick. */
    TPROPERTY() tr_rotation control_rotation;
    /** Its location follows its pawn's. */
    TPROPERTY() bool attach_to_pawn;
    /** It gets the game mode's player state when it is spawned, and so a place on the scoreboard. */
    TPROPERTY() bool wants_player_state;
} tr_controller;

/** It has taken this pawn. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_controller_OnPossess(tr_controller *self, const tr_pawn *pawn);

/** Also when the pawn is being destroyed. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_controller_OnUnPossess(tr_controller *self, const tr_pawn *pawn);

/** The match has ended. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_controller_GameHasEnded(tr_controller *self);

/** Lets go of its old pawn, and takes this one from its old controller. Then come PossessedBy, SetupPlayerInput for a
 * player, Restart and OnPossess. The controller becomes the pawn's owner. */
TFUNCTION(BlueprintCallable, Category="Controller")
TR_API tr_status tr_controller_possess(const void *self, const void *pawn);

/** Raises UnPossessed, then OnUnPossess. */
TFUNCTION(BlueprintCallable, Category="Controller")
TR_API tr_status tr_controller_unpossess(const void *self);

/** Why a player is logged out. */
TENUM()
typedef enum tr_logout_reason {
    TR_LOGOUT_NONE TMETA(Name = "None"),
    TR_LOGOUT_LEFT TMETA(Name = "Left"),
    TR_LOGOUT_KICKED TMETA(Name = "Kicked"),
    TR_LOGOUT_TIMED_OUT TMETA(Name = "TimedOut"),
    TR_LOGOUT_MOVED TMETA(Name = "Moved"),
    TR_LOGOUT_LEVEL_TRANSITION TMETA(Name = "LevelTransition"),
    TR_LOGOUT_WORLD_CLOSED TMETA(Name = "WorldClosed"),
    /** While this daemon was down, the player went on in another. Its data here is blank, and is not kept. */
    TR_LOGOUT_TAKEN_OVER TMETA(Name = "TakenOver"),
} tr_logout_reason;

/** Sets where it aims. A player's client is turned too, and the inputs that are already on their way do not turn it
 * back. Possessing a pawn does this with the pawn's rotation, so a player faces the way that its player start does. */
TFUNCTION(BlueprintCallable, Category="Controller")
TR_API tr_status tr_controller_set_control_rotation(const void *self, tr_rotation rotation);

/** The engine's record of a Released binding that is to run when its action ends. */
TSTRUCT()
typedef struct tr_pending_release {
    TPROPERTY() TREF(tr_actor) listener;
    TPROPERTY() tr_name action;
    TPROPERTY() tr_name function;
} tr_pending_release;

/** Stands for one connected player, and reaches only that player's client. Destroying it disconnects the player. */
TCLASS(Replicated, OnlyRelevantToOwner, SurvivesTravel, WantsPlayerState, NetPriority=3)
typedef struct tr_player_controller {
    tr_controller base;
    /** What relevancy is measured from. Without one it is the pawn, and without a pawn the last place seen from. */
    TPROPERTY(Replicated) TREF(tr_actor) view_target;
    /** A bit for each net group that the player is in. */
    TPROPERTY() uint64_t viewer_groups;
    /** The player's id, from the token. */
    TPROPERTY(VisibleAnywhere) uint64_t client_id;
    /** The pawn that was made for it, which it may have left for a mount or a vehicle. */
    TPROPERTY(VisibleAnywhere) TREF(tr_pawn) own_pawn;
    /** Why the player is leaving. It is None until the game mode's Logout. */
    TPROPERTY(VisibleAnywhere) tr_logout_reason logout_reason;
    /** The engine's record of the actions that its player holds. */
    TPROPERTY(VisibleAnywhere) TARRAY(tr_pending_release) pending_releases;
    /** What is kept about the player. It is set before PostLogin, if the game has a PlayerDataClass. */
    TPROPERTY(Replicated, VisibleAnywhere) TREF(tr_player_data) player_data;
    struct tr_player *player; /* the engine's */
} tr_player_controller;

/** Disconnects the player, who is told the reason and is not waited for. */
TFUNCTION(BlueprintCallable, Category="Controller")
TR_API tr_status tr_player_controller_kick(const void *self, const char *reason);

/** After this tick, moves the player, connected or away, to another of the daemon's worlds. That world's PreLogin gets
 * `options`. If it agrees, Logout here and PostLogin there follow at once; if not, MoveRefused does. */
TFUNCTION(BlueprintCallable, Category="Controller")
TR_API tr_status tr_player_controller_send_to_world(const void *self, const char *world, const char *options);

/* The player's round trip in seconds. It is 0 until it is measured, and while the player is away. */
TR_API float tr_player_controller_rtt_s(const void *self);

// clang-format off
/** How a move ended. */
TENUM()
typedef enum tr_move_result {
    TR_MOVE_NONE TMETA(Name="None"),
    TR_MOVE_ARRIVED TMETA(Name="Arrived"),
    /** No way leads there. */
    TR_MOVE_NO_PATH TMETA(Name="NoPath"),
    /** The pawn is where no path can begin. */
    TR_MOVE_OFF_MESH TMETA(Name="OffMesh"),
    /** The search is too large, or the world has meshes for too many sizes of pawn. */
    TR_MOVE_LIMIT TMETA(Name="Limit"),
    /** There is a way, but the pawn got no further for `move_stuck_s`. */
    TR_MOVE_STUCK TMETA(Name="Stuck"),
    /** The actor that it chased was destroyed. */
    TR_MOVE_TARGET_LOST TMETA(Name="TargetLost"),
    /** The game stopped it. */
    TR_MOVE_STOPPED TMETA(Name="Stopped"),
} tr_move_result;

/** Why a controller waits for a search. */
TENUM()
typedef enum tr_path_request {
    TR_PATH_REQUEST_NONE TMETA(Name="None"),
    /** Its path will do meanwhile, but there may be a better one. */
    TR_PATH_REQUEST_REFRESH TMETA(Name="Refresh"),
    /** It has no path, or one that is blocked. */
    TR_PATH_REQUEST_URGENT TMETA(Name="Urgent"),
    /** Its search waits for the navigation mesh to be baked. */
    TR_PATH_REQUEST_BAKING TMETA(Name="Baking"),
} tr_path_request;
// clang-format on

/** The engine's record of a move. */
TSTRUCT()
typedef struct tr_path_following {
    TPROPERTY() TARRAY(tr_vec3) corners;
    /** The corner that the pawn makes for. */
    TPROPERTY() uint32_t next;
    /** The length of the path after that corner. */
    TPROPERTY() float beyond_m;
    /** Where the goal was when the path was found. */
    TPROPERTY() tr_vec3 planned_goal;
    TPROPERTY() bool is_partial;
    TPROPERTY() tr_path_request request;
    /** What the last search found in place of a path. */
    TPROPERTY() tr_move_result failure;
    /** The least that was left to walk, and how long ago that was. */
    TPROPERTY() float best_m;
    TPROPERTY() float stalled_s;
    /** Where it steps aside to, to get past something. */
    TPROPERTY() tr_vec3 sidestep;
    TPROPERTY() bool is_sidestepping;
    /** The graph whose AI Move To node waits for the end. */
    TPROPERTY() TREF(tr_object) waiter;
    TPROPERTY() tr_name ticket;
} tr_path_following;

/* The engine's record of a controller's place in the queue of path searches. No save holds it. */
typedef struct tr_path_queue_entry {
    uint64_t mesh_serial, awaited_changes;
    uint8_t queue;
    bool is_resuming_graph;
} tr_path_queue_entry;

/** Drives a pawn from the server. It can find its way to a place or an actor, and watch one; a subclass adds the
 * thinking. */
TCLASS()
typedef struct tr_ai_controller {
    tr_controller base;
    /** What it aims at. Without one, it faces the way that it walks. */
    TPROPERTY() TREF(tr_actor) focus;
    /** Without this it walks straight at its goal, as it does with a pawn that has no tr_movement_component, no
     * gravity or no collision. */
    TPROPERTY(Default=true) bool move_along_paths;
    /** How long it tries to get past something that is in its way. At 0 it never gives up. */
    TPROPERTY(Default=3, ClampMin=0) float move_stuck_s;
    /** Whether it has a goal that it has neither reached nor given up. */
    TPROPERTY(VisibleAnywhere) bool is_moving;
    /** Where it is going. */
    TPROPERTY(VisibleAnywhere) tr_vec3 move_goal;
    /** The actor that it chases, whose location is then the goal. */
    TPROPERTY(VisibleAnywhere) TREF(tr_actor) move_goal_actor;
    /** Within this many metres of the goal, it has arrived. */
    TPROPERTY(VisibleAnywhere) float acceptance_radius;
    /** How its last move ended, or None while it moves. */
    TPROPERTY(VisibleAnywhere) tr_move_result move_result;
    TPROPERTY(VisibleAnywhere) tr_path_following path_following;
    tr_path_queue_entry path_queue_entry;
} tr_ai_controller;

/** Steers and aims, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_ai_controller_Tick(tr_ai_controller *self, float delta_s);

/** Its pawn has reached the goal. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_ai_controller_OnMoveCompleted(tr_ai_controller *self);

/** It has given up the goal. This does not come when the game stops a move, or begins another. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_ai_controller_OnMoveFailed(tr_ai_controller *self, tr_move_result cause);

/** Walks its pawn round whatever is in the way, until it is within `radius` of `goal`, seen from above. The goal's
 * height picks the nearest floor. It may be called in every tick, with a goal that moves. */
TFUNCTION(BlueprintCallable, Category="AI")
TR_API tr_status tr_ai_controller_move_to(const void *self, tr_vec3 goal, float radius);

/** The same, after an actor, wherever that goes. With a pawn, touching it counts as arriving too. */
TFUNCTION(BlueprintCallable, Category="AI", Keywords="chase follow")
TR_API tr_status tr_ai_controller_move_to_actor(const void *self, const tr_actor *target, float radius);

/** Gives up the goal. */
TFUNCTION(BlueprintCallable, Category="AI")
TR_API tr_status tr_ai_controller_stop(const void *self);

TR_END_DECLS

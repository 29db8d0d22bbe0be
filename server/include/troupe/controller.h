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
    TPROPERTY(Replicated, SaveGame) int32_t player_score;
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
    TPROPERTY(Replicated, VisibleAnywhere, SaveGame) TREF(tr_pawn) pawn;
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

/** A Released binding that is to run when its action ends. */
TSTRUCT()
typedef struct tr_owed_release {
    TPROPERTY() TREF(tr_actor) listener;
    TPROPERTY() tr_name action;
    TPROPERTY() tr_name function;
} tr_owed_release;

/** Stands for one connected player, and reaches only that player's client. Destroying it disconnects the player. */
TCLASS(Replicated, OnlyRelevantToOwner, SurvivesTravel, WantsPlayerState, NetPriority=3)
typedef struct tr_player_controller {
    tr_controller base;
    /** What relevancy is measured from. Without one it is the pawn, and without a pawn the last place seen from. */
    TPROPERTY(Replicated) TREF(tr_actor) view_target;
    /** A bit for each net group that the player is in. */
    TPROPERTY() uint64_t viewer_groups;
    TPROPERTY(VisibleAnywhere) uint64_t client_id;
    /** The pawn that was made for it, which it may have left for a mount or a vehicle. */
    TPROPERTY(VisibleAnywhere) TREF(tr_pawn) own_pawn;
    /** For the game mode's Logout; None until then. */
    TPROPERTY(VisibleAnywhere) tr_logout_reason logout_reason;
    /** For the actions that its player holds. */
    TPROPERTY(VisibleAnywhere) TARRAY(tr_owed_release) owed_releases;
    /** From before PostLogin, if the game has a PlayerDataClass. */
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

/* 0 until it is measured, and while the player is away. */
TR_API float tr_player_controller_rtt_s(const void *self);

/** Drives a pawn from the server. It can walk in a straight line and watch an actor; a subclass adds the thinking. */
TCLASS()
typedef struct tr_ai_controller {
    tr_controller base;
    /** What it aims at. Without one, it faces the way that it walks. */
    TPROPERTY() TREF(tr_actor) focus;
    TPROPERTY(VisibleAnywhere) bool is_moving;
    TPROPERTY(VisibleAnywhere) tr_vec3 move_goal;
    TPROPERTY(VisibleAnywhere) float acceptance_radius;
} tr_ai_controller;

/** Steers and aims, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_ai_controller_Tick(tr_ai_controller *self, float delta_s);

/** Its pawn has reached the goal. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_ai_controller_OnMoveCompleted(tr_ai_controller *self);

/** Walks its pawn until it is within `radius` of `goal`, measured on the level. */
TFUNCTION(BlueprintCallable, Category="AI")
TR_API tr_status tr_ai_controller_move_to(const void *self, tr_vec3 goal, float radius);

/** Gives up the goal. */
TFUNCTION(BlueprintCallable, Category="AI")
TR_API tr_status tr_ai_controller_stop(const void *self);

TR_END_DECLS

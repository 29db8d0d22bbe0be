/* A pawn is an actor that a player or an AI can possess. Its class names the actions and axes that its player sends:
 * meta=(InputActions="Fire;Use", InputAxes="Throttle"). */
#pragma once

#include <troupe/actor.h>
#include <troupe/motion.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

typedef struct tr_player_state tr_player_state;

/** Which pawns get an AI controller by themselves: those that a level places, those that are spawned, both or none. */
TENUM()
typedef enum tr_auto_possess {
    TR_AUTO_POSSESS_DISABLED TMETA(Name = "Disabled"),
    TR_AUTO_POSSESS_PLACED TMETA(Name = "PlacedInWorld"),
    TR_AUTO_POSSESS_SPAWNED TMETA(Name = "Spawned"),
    TR_AUTO_POSSESS_ALWAYS TMETA(Name = "PlacedInWorldOrSpawned"),
} tr_auto_possess;

/** An actor that a player or an AI can possess. */
TCLASS(Replicated, NetPriority=3)
typedef struct tr_pawn {
    tr_actor base;
    /** The controller that possesses it, or none. */
    TPROPERTY(VisibleAnywhere, SaveGame) TREF(tr_controller) controller;
    /** That controller's player state, by which clients know whose pawn it is. */
    TPROPERTY(Replicated, VisibleAnywhere) TREF(tr_player_state) player_state;
    /** The controller that last damaged it. */
    TPROPERTY(VisibleAnywhere) TREF(tr_controller) last_hit_by;
    /** The class of the AI controller that it gets. */
    TPROPERTY(Default=tr_ai_controller) TSUBCLASS(tr_controller) ai_controller_class;
    /** When it gets an AI controller by itself. */
    TPROPERTY(Default=TR_AUTO_POSSESS_PLACED) tr_auto_possess auto_possess_ai;
    /** The next player who needs a pawn takes this one, and no AI does. */
    TPROPERTY() bool auto_possess_player;
    /** Metres above its location, for its view point. */
    TPROPERTY() float eye_height;

    tr_input input; /* for reading: what its player does this tick; neutral without one */

    /* The engine's. */
    tr_vec3 player_movement, added_movement;
    uint8_t input_source;
    bool jump_wanted;
} tr_pawn;

/** A controller has taken it. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_pawn_PossessedBy(tr_pawn *self, const tr_controller *controller);

/** Its controller has let go. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_pawn_UnPossessed(tr_pawn *self, const tr_controller *controller);

/** The last step of a possession. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_pawn_Restart(tr_pawn *self);

/** A player has taken it: bind its actions and axes here. The bindings go when the player does. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_pawn_SetupPlayerInput(tr_pawn *self);

/** From its eyes, the way that it aims. */
TFUNCTION(Override)
TR_API void tr_pawn_GetViewPoint(const tr_pawn *self, tr_vec3 *location, tr_rotation *rotation);

/** Asks it to move along a direction in the world. A negative scale reverses that. */
TFUNCTION(BlueprintCallable, Category="Pawn")
TR_API tr_status tr_pawn_add_movement_input(const void *self, tr_vec3 direction, float scale);

/* Takes what its player asks this tick plus what was added, no longer than 1, and leaves zero. A movement component
 * does this; a pawn without one may do it in its own Tick. */
TR_API tr_vec3 tr_pawn_consume_movement_input(const void *self);

/** Asks its movement component to jump once. */
TFUNCTION(BlueprintCallable, Category="Pawn")
TR_API tr_status tr_pawn_jump(const void *self);

/** Its controller's rotation or, without one, its own. */
TFUNCTION(BlueprintPure, Category="Pawn")
TR_API tr_rotation tr_pawn_aim(const void *self);

/** Has a new `ai_controller_class` possess it, unless it has a controller. That one ends with the pawn. */
TFUNCTION(BlueprintCallable, Category="Pawn")
TR_API tr_status tr_pawn_spawn_default_controller(const void *self);

/** Freezes it: it and its components stop ticking, and it stops colliding. */
TFUNCTION(BlueprintCallable, Category="Pawn")
TR_API tr_status tr_pawn_turn_off(const void *self);

TR_END_DECLS

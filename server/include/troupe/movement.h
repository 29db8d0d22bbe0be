/* Pawns that walk. The step is the one in <troupe/motion.h>, so a player's client can run it too, ahead of the server.
 * A walking pawn's location is the lowest point of its capsule. */
#pragma once

#include <troupe/collision.h>
#include <troupe/pawn.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** Walks its pawn by its movement input, one step a tick, unless the pawn is attached to something. What it runs into
 * or lands on raises OnHit. */
TCLASS(TickGroup=DuringPhysics)
typedef struct tr_movement_component {
    tr_component base;
    /** The radius of the pawn's capsule, in metres. */
    TPROPERTY(Default=0.4, ClampMin=0.01) float radius;
    /** The whole height of that capsule, in metres. */
    TPROPERTY(Default=1.8, ClampMin=0.02) float height;
    /** The highest ledge that it walks up, in metres. */
    TPROPERTY(Default=0.35, ClampMin=0) float step_height;
    /** The steepest slope that it can stand on, in degrees. It slides off anything steeper. */
    TPROPERTY(Default=45, Range=(0, 89)) float max_slope;
    /** Its top walking speed, in metres a second. */
    TPROPERTY(Default=5, ClampMin=0) float speed;
    /** Its upward speed as it jumps, in metres a second. */
    TPROPERTY(Default=5, ClampMin=0) float jump_speed;
    /** How fast it speeds up and brakes, in metres a second squared. */
    TPROPERTY(Default=40, ClampMin=0) float acceleration;
    /** The share of that acceleration which it has in the air. */
    TPROPERTY(Default=0.3, Range=(0, 1)) float air_control;
    /** Multiplies the game mode's gravity. */
    TPROPERTY(Default=1) float gravity_scale;
    /** Turns the pawn to the yaw of its aim. */
    TPROPERTY(Default=true) bool face_aim;
    /** It still falls and rides, but neither walks nor jumps. */
    TPROPERTY(SaveGame) bool ignore_input;
    /** Kept to `radius` and `height`, and says what blocks the pawn. Without one the pawn is stopped by whatever
     * blocks the Pawn channel, and nothing can touch it. */
    TPROPERTY() TREF(tr_capsule_component) capsule;

    /** Metres a second, relative to what it stands on, or has jumped from and is still over. */
    TPROPERTY(SaveGame) tr_vec3 velocity;
    /** Whether it stands on something. */
    TPROPERTY(VisibleAnywhere) bool grounded;
    TPROPERTY(VisibleAnywhere) tr_based_movement based_movement;

    /* The engine's. */
    tr_custom_step step; /* without a function, the built-in one */
    void *game_state;
    float step_s;
} tr_movement_component;

/* Fits the capsule to `radius` and `height`, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_movement_component_OnRegister(tr_movement_component *self);

/* Takes one step by the pawn's input, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_movement_component_Tick(tr_movement_component *self, float delta_s);

/** Adds to its velocity: a shove, a blast, a spring. */
TFUNCTION(BlueprintCallable, Category="Movement")
TR_API tr_status tr_movement_component_launch(const void *self, tr_vec3 velocity);

/** What it stands on; none in the air and on the ground plane. */
TFUNCTION(BlueprintPure, Category="Movement")
TR_API const tr_actor *tr_movement_component_floor(const void *self);

/* Replaces the step with one of the game's own, or with NULL restores it. A client predicts the pawn if it has added a
 * step of that name. `step` must outlast the component. `game_state` is that step's state, inside the pawn or this
 * component, or NULL if it has none. A refusal is also logged, with its cause. */
TR_API tr_status tr_movement_component_use_step(const void *self, const tr_custom_step *step, void *game_state);

/* The same for a game with one step, which then needs no name: its clients pass the function in tr_smoothing_options.
 * The state travels as it lies in memory, so its members must have fixed widths. TR_ERR_LIMIT if it is larger than
 * TR_GAME_STATE_MAX. */
TR_API tr_status tr_movement_component_set_step(const void *self, tr_move_function step, void *game_state, size_t size);

/** A pawn that walks, and that nothing can touch. Players get one unless the game mode says otherwise. */
TCLASS(EyeHeight=1.6)
typedef struct tr_default_pawn {
    tr_pawn base;
} tr_default_pawn;

/** By default it adds a tr_movement_component named "movement". */
TFUNCTION(Override)
TR_API void tr_default_pawn_OnConstruction(tr_default_pawn *self);

/** A pawn that walks, and has a capsule on the Pawn channel. */
TCLASS(EyeHeight=1.6)
typedef struct tr_character {
    tr_pawn base;
    /** The shape that others collide with. */
    TPROPERTY(VisibleAnywhere) TREF(tr_capsule_component) capsule;
    /** The component that walks it. */
    TPROPERTY(VisibleAnywhere) TREF(tr_movement_component) movement;
} tr_character;

/** By default it adds those two, named "capsule" and "movement", so an override calls this first. */
TFUNCTION(Override)
TR_API void tr_character_OnConstruction(tr_character *self);

TR_END_DECLS

/* Moves its actor along keyframes: a lift, a platform, a sliding door. */
#pragma once

#include <troupe/component.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** A place to be at a time, from where the actor was when the mover began play. */
TSTRUCT()
typedef struct tr_keyframe {
    /** The seconds from the start. */
    TPROPERTY(ClampMin=0) float time_s;
    TPROPERTY() tr_vec3 location;
    TPROPERTY() tr_rotation rotation;
} tr_keyframe;

/** What happens at the last keyframe: the mover stops, starts again, or plays backwards. */
TENUM()
typedef enum tr_mover_mode {
    TR_MOVER_ONCE TMETA(Name = "Once"),
    TR_MOVER_LOOP TMETA(Name = "Loop"),
    TR_MOVER_PING_PONG TMETA(Name = "PingPong"),
} tr_mover_mode;

/** Moves its actor along keyframes, before the actor ticks. It plays while `tick_enabled` is set. */
TCLASS()
typedef struct tr_mover_component {
    tr_component base;
    /** The places to pass through, in order of time. */
    TPROPERTY() TARRAY(tr_keyframe) keyframes;
    /** What it does at the last one. */
    TPROPERTY() tr_mover_mode mode;
    /** Multiplies its speed. Below 0 it plays backwards. */
    TPROPERTY(Default=1, SaveGame) float play_rate;
    /** Slows into and out of each keyframe. */
    TPROPERTY() bool eased;
    /** How far it has played, in the keyframes' seconds. */
    TPROPERTY(SaveGame) float position_s;
    /** Where the actor was when the mover began play. */
    TPROPERTY(VisibleAnywhere, SaveGame) tr_vec3 start_location;
    /** How the actor was turned then. */
    TPROPERTY(VisibleAnywhere, SaveGame) tr_rotation start_rotation;
} tr_mover_component;

/* Takes the actor's place as the start of the keyframes, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_mover_component_BeginPlay(tr_mover_component *self);

/* Starts the keyframes over. */
TFUNCTION(Override)
TR_API void tr_mover_component_OnReset(tr_mover_component *self);

/* Moves the actor along the keyframes, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_mover_component_Tick(tr_mover_component *self, float delta_s);

/** Plays on from where it is. One that plays once stops by itself at either end. */
TFUNCTION(BlueprintCallable, Category="Mover")
TR_API tr_status tr_mover_component_play(const void *self, float rate);

TR_END_DECLS

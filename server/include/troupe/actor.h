/* An actor is a thing in a world. The world owns it, from its spawn until it is destroyed.
 *
 * Its properties are plain fields: write them through a writable pointer, and what follows from them (ownership,
 * relevancy, shapes, ticking) is brought up to date when the running tick group ends. The engine does its own work
 * outside the events, so an override needs to call its _Super only for the default that the event's comment states. */
#pragma once

#include <troupe/tick.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

typedef struct tr_pawn tr_pawn;
typedef struct tr_shape_component tr_shape_component;
typedef struct tr_controller tr_controller;
typedef struct tr_player_controller tr_player_controller;

/** Whether an actor is checked for changes. A dormant one stays on clients, and costs almost nothing. */
TENUM()
typedef enum __attribute__((packed)) tr_dormancy {
    /** Always awake, even if it is told to sleep. */
    TR_DORMANCY_NEVER TMETA(Name = "Never"),
    /** It replicates as usual. */
    TR_DORMANCY_AWAKE TMETA(Name = "Awake"),
    /** Dormant for every player. */
    TR_DORMANCY_ALL TMETA(Name = "DormantAll"),
    /** GetNetDormancy decides for each player. */
    TR_DORMANCY_PARTIAL TMETA(Name = "DormantPartial"),
    /** Dormant from the start. */
    TR_DORMANCY_INITIAL TMETA(Name = "Initial"),
} tr_dormancy;

/** Why an actor's or a component's play ends. */
TENUM()
typedef enum tr_end_reason {
    TR_END_DESTROYED TMETA(Name = "Destroyed"),
    /** Its world is changing level. */
    TR_END_LEVEL_TRANSITION TMETA(Name = "LevelTransition"),
    /** Its world is closing. */
    TR_END_QUIT TMETA(Name = "Quit"),
} tr_end_reason;

/* The engine's own record of an actor or a component. */
typedef struct tr_engine_state {
    tr_id id;
    struct tr_cold_data *cold;
    uint32_t net, tick_slot, class_slot;
    uint16_t flags;
    uint8_t stage;
} tr_engine_state;

/** A thing in a world. It is the root of its own components' transforms. */
TCLASS(meta=(ReplicationBase))
typedef struct tr_actor {
    tr_object base;
    tr_engine_state engine;

    /** Metres, in the world or, while it is attached, from its parent's socket. */
    TPROPERTY(Replicated, NetMotion=Location, SaveGame) tr_vec3 location;
    /** Degrees, in the same frame as its location. */
    TPROPERTY(Replicated, NetMotion=Rotation, SaveGame) tr_rotation rotation;

    /** A chain of owners that reaches a player's controller makes the actor that player's. */
    TPROPERTY(Replicated, SaveGame) TREF(tr_actor) owner;
    /** The actor that gets the credit for the damage that this one does, such as the pawn that fired it. */
    TPROPERTY() TREF(tr_actor) instigator;
    /** The actor that it is attached to and moves with, or none. */
    TPROPERTY(Replicated, SaveGame) TREF(tr_actor) attach_parent;
    /** A bit for each group whose players see its Condition=NetGroup properties. */
    TPROPERTY() uint64_t net_groups;
    /** The name of one of the parent's scene components, or none for the parent itself. */
    TPROPERTY(Replicated, SaveGame) tr_name attach_socket;

    /** None or GameNetDriver for players, and DemoNetDriver for replays only. */
    TPROPERTY() tr_name net_driver_name;
    /** The most updates that it sends in a second. Clients draw a slower actor further in the past. */
    TPROPERTY(Replicated, Default=100, ClampMin=0) float net_update_frequency;
    /** The lowest that its update rate falls to while its own tick changes nothing. At 0 the rate stays as it is. */
    TPROPERTY(ClampMin=0) float min_net_update_frequency;
    /** When a client's bandwidth runs short, an actor with twice the priority is updated about twice as often. */
    TPROPERTY(Default=1, ClampMin=0) float net_priority;
    /** A player who is further away than this many metres does not get it. */
    TPROPERTY(Default=150, ClampMin=0) float net_cull_distance;

    /** The least seconds between its ticks. */
    TPROPERTY(ClampMin=0) float tick_interval;
    /** Scales the time that it and its components are given in Tick. */
    TPROPERTY(Default=1, ClampMin=0) float custom_time_dilation;
    /** The earliest group that it ticks in. */
    TPROPERTY() tr_tick_group tick_group;
    /** Without this it never ticks, even if its class overrides Tick. */
    TPROPERTY(Default=true) bool can_ever_tick;
    /** Switches its ticking on and off during play. */
    TPROPERTY(Default=true, SaveGame) bool tick_enabled;
    /** It goes on ticking while the game has paused the world. */
    TPROPERTY() bool tick_even_when_paused;
    /** IsFinished is asked after each tick, and the actor is destroyed once that is true. */
    TPROPERTY() bool auto_destroy_when_finished;

    /** Whether it is awake or dormant. */
    TPROPERTY(Default=TR_DORMANCY_AWAKE) tr_dormancy net_dormancy;
    /** A hidden actor is relevant only to its owner. */
    TPROPERTY(Replicated, SaveGame) bool hidden;
    /** Every player gets it, at any distance. */
    TPROPERTY() bool always_relevant;
    /** Only the player who owns it gets it. */
    TPROPERTY() bool only_relevant_to_owner;
    /** Exactly those players get it who get its owner. */
    TPROPERTY() bool net_use_owner_relevancy;
    /** It is kept from the players that a wall hides it from. */
    TPROPERTY() bool net_line_of_sight;
    /** While it is dormant, what its own Tick writes waits for a flush or a wake. */
    TPROPERTY() bool net_hold_writes;
    /** Without this, none of its shapes collide. */
    TPROPERTY(Default=true, SaveGame) bool enable_collision;

    /** Counts tr_actor_teleport, so that clients know not to draw it on the way. */
    TPROPERTY(Replicated, VisibleAnywhere) uint8_t teleports;
    /** Without this, tr_actor_apply_damage does nothing to it. */
    TPROPERTY(Default=true) bool can_be_damaged;
    /** Puts it on every player's input stack from BeginPlay. */
    TPROPERTY() bool auto_receive_input;
    /** It stays when the world travels to another level. */
    TPROPERTY() bool survives_travel;
    /** The low bits of the tick in which it last moved, so that a resent update is drawn at the right time. The engine
     * keeps it only for actors that update slowly and that shots depend on. */
    TPROPERTY(Replicated, VisibleAnywhere, Transient) uint16_t last_move_tick;
    /** Seconds from BeginPlay until it is destroyed; 0 is for ever. */
    TPROPERTY(ClampMin=0) float initial_life_span;
    /** Tags for the game's own use. */
    TPROPERTY() TARRAY(tr_name) layers;

    /** The moving actor that it stands or lies on. Clients draw it in that one's frame. */
    TPROPERTY(Replicated, VisibleAnywhere) TREF(tr_actor) movement_base;
    /** Its location in that frame. */
    TPROPERTY(Replicated, VisibleAnywhere, Precision=0.001) tr_vec3 movement_base_offset;

    uint32_t applied; /* the engine's: names its copy of the fields from `owner` to `enable_collision` */
} tr_actor;

/** Its properties are set. Add its components here. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnConstruction(tr_actor *self);

/** Its components are registered. Every actor of a level gets this far before any begins play. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_PostInitializeComponents(tr_actor *self);

/** It is in play, and so are its components. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_BeginPlay(tr_actor *self);

/** Its world has started from a save, and all that a save holds is as it was. Set up anything else here. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_Restored(tr_actor *self);

/** Overriding this is what makes an actor tick. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_Tick(tr_actor *self, float delta_s);

/** It is leaving play, ahead of its components. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_EndPlay(tr_actor *self, tr_end_reason reason);

/** Follows EndPlay when it was destroyed, and not when its level or world ended. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_Destroyed(tr_actor *self);

/** By default it is destroyed. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_LifeSpanExpired(tr_actor *self);

/** By default, whether it has no timer and no ticking component. */
TFUNCTION(BlueprintNativeEvent)
TR_API bool tr_actor_IsFinished(const tr_actor *self);

/** The level starts over. By default a level's actor gets back its place and the game's properties, as loaded,
 * and its components get OnReset. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_Reset(tr_actor *self);

/** Returns how much of it was taken: by default, all. The instigator and the causer may be none. */
TFUNCTION(BlueprintNativeEvent)
TR_API float tr_actor_TakeDamage(tr_actor *self, float amount, const tr_controller *instigator, const tr_actor *causer);

/** Where a player who watches it sees from. By default, its own place in the world. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_GetViewPoint(const tr_actor *self, tr_vec3 *location, tr_rotation *rotation);

/* Constructs an actor that was spawned with `deferred`, and begins its play. It does nothing to any other. */
TR_API tr_status tr_actor_finish_spawning(const void *self);

/** Ends its play now. References to it lapse, and a pointer stays safe to use until the callback returns. */
TFUNCTION(BlueprintCallable, Category="Actor")
TR_API tr_status tr_actor_destroy(const void *self);

/* False for NULL, and from the moment that an actor or component starts to be destroyed. */
TR_API bool tr_is_valid(const void *object);
/* Whether its play has begun. */
TR_API bool tr_actor_has_begun_play(const void *self);
/* Whether it came from a save. It is known from OnConstruction on. */
TR_API bool tr_actor_was_restored(const void *self);
/* Whether a level file placed it. */
TR_API bool tr_actor_is_placed(const void *self);

/** Seconds from now; 0 or less lets it live on. */
TFUNCTION(BlueprintCallable, Category="Actor")
TR_API tr_status tr_actor_set_life_span(const void *self, float seconds);
/* What is left of it, or 0. */
TR_API float tr_actor_life_span_s(const void *self);

/* Changes its owner at once; NULL clears it. TR_ERR_INVALID if the actor would own itself. */
TR_API tr_status tr_actor_set_owner(const void *self, const void *owner);
/* The actors that it owns: the first for a NULL `previous`, and NULL after the last. */
TR_API const tr_actor *tr_actor_next_owned(const void *self, const tr_actor *previous);

/** Raises TakeDamage, and credits the controller of the cause's instigator, or else its own. The cause is an actor, one
 * of its components, or none. Returns how much was taken. */
TFUNCTION(BlueprintCallable, Category="Actor")
TR_API float tr_actor_apply_damage(const void *self, float amount, const void *cause);

/* Adds a name to its `layers`, which are tags for the game's own use. Adding one twice keeps one. */
TR_API tr_status tr_actor_add_layer(const void *self, const char *layer);
/* Removes a name from its `layers`, if it is there. */
TR_API tr_status tr_actor_remove_layer(const void *self, const char *layer);
/* Whether its `layers` have that name. */
TR_API bool tr_actor_is_in_layer(const void *self, const char *layer);

TDELEGATE(Params=(TREF(tr_actor) actor, tr_end_reason reason))
typedef tr_multicast tr_on_end_play;

TDELEGATE(Params=(TREF(tr_actor) actor))
typedef tr_multicast tr_on_destroyed;

TDELEGATE(Params=(TREF(tr_actor) actor, float amount, TREF(tr_actor) causer))
typedef tr_multicast tr_on_damaged;

/** Where a trace, a sweep or a move was stopped. */
TSTRUCT()
typedef struct tr_hit {
    /** The actor that was hit, or none for the ground. */
    TPROPERTY() TREF(tr_actor) actor;
    /** The shape of that actor that was hit. */
    TPROPERTY() TREF(tr_shape_component) shape;
    /** The point of contact, on the surface that was hit. */
    TPROPERTY() tr_vec3 point;
    /** The direction out of that surface. */
    TPROPERTY() tr_vec3 normal;
    /** Where the thing that moved came to rest. */
    TPROPERTY() tr_vec3 location;
    /** How many metres it got. */
    TPROPERTY() float distance;
    /** Above 0 if it began that far inside. */
    TPROPERTY() float depth;
} tr_hit;

TDELEGATE(Params=(TREF(tr_actor) actor, TREF(tr_actor) other))
typedef tr_multicast tr_on_overlap;

TDELEGATE(Params=(TREF(tr_actor) actor, TREF(tr_actor) other, tr_vec3 impulse, const tr_hit *hit))
typedef tr_multicast tr_on_hit;

/** How other objects hear of an actor's events. Each is raised after the event itself. */
TSTRUCT()
typedef struct tr_actor_signals {
    TPROPERTY() tr_on_end_play on_end_play;
    TPROPERTY() tr_on_destroyed on_destroyed;
    TPROPERTY() tr_on_damaged on_damaged;
    TPROPERTY() tr_on_overlap on_begin_overlap;
    TPROPERTY() tr_on_overlap on_end_overlap;
    TPROPERTY() tr_on_hit on_hit;
} tr_actor_signals;

/* The actor's delegates, for tr_multicast_add. They are made on first use, so an actor that nobody listens to does not
 * carry them. */
TR_API tr_actor_signals *tr_actor_get_signals(const void *self);

TR_END_DECLS

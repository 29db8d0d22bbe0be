/* A component is a part of an actor, and ends with it. One whose class has a replicated property or an RPC reaches the
 * same clients as its actor, at the same rate, and is owned by the same player. */
#pragma once

#include <troupe/actor.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** A part of an actor. */
TCLASS(meta=(ReplicationBase))
typedef struct tr_component {
    tr_object base;
    tr_engine_state engine;

    /** The actor that it is part of. */
    TPROPERTY(Replicated, VisibleAnywhere) TREF(tr_actor) actor;
    /** Its name within that actor. */
    TPROPERTY(Replicated, VisibleAnywhere) tr_name component_name;

    /** The earliest group that it ticks in. */
    TPROPERTY() tr_tick_group tick_group;
    /** The least seconds between its ticks. */
    TPROPERTY(ClampMin=0) float tick_interval;
    /** Without this it never ticks, even if its class overrides Tick. */
    TPROPERTY(Default=true) bool can_ever_tick;
    /** Switches its ticking on and off during play. */
    TPROPERTY(Default=true, SaveGame) bool tick_enabled;
    /** It goes on ticking while the game has paused the world. */
    TPROPERTY() bool tick_even_when_paused;
} tr_component;

/** The world knows of it from now on. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_OnRegister(tr_component *self);

/** It is in play, ahead of its actor. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_BeginPlay(tr_component *self);

/** Overriding this is what makes a component tick. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_Tick(tr_component *self, float delta_s);

/** Its actor's default Reset has run. By default one that the level or OnConstruction made gets back its properties, as
 * they left them. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_OnReset(tr_component *self);

/** It is leaving play. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_EndPlay(tr_component *self, tr_end_reason reason);

/** The world knows of it no more. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_component_OnUnregister(tr_component *self);

/** A component with a place. Its name is a socket that other actors can attach to. */
TCLASS(meta=(ReplicationBase))
typedef struct tr_scene_component {
    tr_component base;
    /** From its parent, or without one from its actor. */
    TPROPERTY(Replicated, SaveGame) tr_transform relative;
    /** Another scene component of the same actor, or none. */
    TPROPERTY(Replicated, SaveGame) TREF(tr_scene_component) attach_parent;
} tr_scene_component;

/** Its place in the world, one of its properties or its actor's enable_collision may have changed. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_scene_component_OnUpdated(const tr_scene_component *self);

/** A scene component that clients get, so that they can place what is attached to it. */
TCLASS(Replicated)
typedef struct tr_socket_component {
    tr_scene_component base;
} tr_socket_component;

/* A writable component, or NULL if `cls` is not a component class or the actor is gone. `name` may be NULL. Added in
 * OnConstruction, it is registered when that returns; added later, at once. */
TR_API void *tr_actor_add_component(const void *self, const tr_class *cls, const char *name);
/* The same, but it does nothing until tr_component_register, so its properties can be set first. */
TR_API void *tr_actor_add_component_deferred(const void *self, const tr_class *cls, const char *name);
/* Brings a component from tr_actor_add_component_deferred into play. */
TR_API tr_status tr_component_register(const void *self);

/** Ends its play now. The scene components under it pass to its parent, and stay where they are. */
TFUNCTION(BlueprintCallable, Category="Component")
TR_API tr_status tr_component_destroy(const void *self);

/* The actor that it is part of, or NULL once that is gone. */
TR_API const tr_actor *tr_component_actor(const void *self);

/* Its first component of that class, or NULL. */
TR_API const void *tr_actor_find_component(const void *self, const tr_class *cls);
/* Its component of that name, or NULL. */
TR_API const tr_component *tr_actor_find_component_named(const void *self, const char *name);
/* In the order of adding; NULL past the last. */
TR_API const tr_component *tr_actor_component_at(const void *self, uint32_t index);

#define TR_ADD_COMPONENT(Class, actor, name) ((Class *)tr_actor_add_component(actor, TR_CLASS(Class), name))
#define TR_FIND_COMPONENT(Class, actor) ((const Class *)tr_actor_find_component(actor, TR_CLASS(Class)))

TR_END_DECLS

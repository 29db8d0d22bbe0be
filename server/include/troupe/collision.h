/* Shapes, the events between them, and questions about them. An actor without a shape takes no part, and a shape that
 * rests costs nothing. Shapes stay on the server, but for the level's blocking ones, which predicting clients get.
 *
 * The ground is an endless plane that the game mode places. It blocks whatever blocks WorldStatic, and is no actor. */
#pragma once

#include <troupe/component.h>
#include <troupe/mesh.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

// clang-format off
/** What sort of thing a shape or a trace is. A shape has a response to each channel. */
TENUM()
typedef enum tr_channel {
    TR_CHANNEL_STATIC TMETA(Name="WorldStatic"),
    TR_CHANNEL_DYNAMIC TMETA(Name="WorldDynamic"),
    TR_CHANNEL_PAWN TMETA(Name="Pawn"),
    TR_CHANNEL_BODY TMETA(Name="PhysicsBody"),
    TR_CHANNEL_PROJECTILE TMETA(Name="Projectile"),
    TR_CHANNEL_TRIGGER TMETA(Name="Trigger"),
    TR_CHANNEL_VISIBILITY TMETA(Name="Visibility"),
    TR_CHANNEL_WEAPON TMETA(Name="Weapon"),
    TR_CHANNEL_GAME_1 TMETA(Name="Game1"),
    TR_CHANNEL_GAME_2 TMETA(Name="Game2"),
    TR_CHANNEL_GAME_3 TMETA(Name="Game3"),
    TR_CHANNEL_GAME_4 TMETA(Name="Game4"),
    TR_CHANNEL_GAME_5 TMETA(Name="Game5"),
    TR_CHANNEL_GAME_6 TMETA(Name="Game6"),
    TR_CHANNEL_GAME_7 TMETA(Name="Game7"),
    TR_CHANNEL_GAME_8 TMETA(Name="Game8"),
} tr_channel;

/** What a shape does about a channel: lets it through unnoticed, lets it through with an event, or stops it. */
TENUM()
typedef enum tr_response {
    TR_RESPONSE_IGNORE TMETA(Name="Ignore"),
    TR_RESPONSE_OVERLAP TMETA(Name="Overlap"),
    TR_RESPONSE_BLOCK TMETA(Name="Block"),
} tr_response;
// clang-format on

/* The engine's own record of a shape. */
typedef struct tr_shape_record {
    const tr_actor *actor;
    uint32_t collider, first_pair, audience;
    uint64_t made_tick, moved_tick;
    uint64_t resting_tick; /* from which it may hide actors again, after a change */
    tr_pose sent_pose;
    tr_vec3 home; /* where it was when play began */
    uint8_t sharing, teleports;
    bool is_obstacle, is_in_motion, has_carried_pawn, is_unrecorded;
    bool dirty, unsent, senses, has_home, has_moved;
} tr_shape_record;

/** How a shape moved in the last tick that it did. The engine keeps it for walls and for what can be stood on. */
TSTRUCT()
typedef struct tr_shape_motion {
    /** The metres that it moved. */
    TPROPERTY() tr_vec3 linear;
    /** The axis that it turned about, times the radians. */
    TPROPERTY() tr_vec3 angular;
    /** Whether that was in this tick. */
    TPROPERTY() bool is_fresh;
} tr_shape_motion;

/** Takes up space, centred on its own transform. Between two shapes, the weaker response wins. */
TCLASS(Abstract)
typedef struct tr_shape_component {
    tr_scene_component base;
    /** The channel that other shapes respond to when they meet it. */
    TPROPERTY() tr_channel channel;
    /** Its response to every channel that `ignores`, `overlaps` and `blocks` do not name. */
    TPROPERTY(Default=TR_RESPONSE_BLOCK) tr_response response;
    /** The TR_CHANNEL_BIT of each channel that it ignores. */
    TPROPERTY() uint32_t ignores;
    /** The TR_CHANNEL_BIT of each channel that it overlaps. */
    TPROPERTY() uint32_t overlaps;
    /** The TR_CHANNEL_BIT of each channel that it blocks. */
    TPROPERTY() uint32_t blocks;
    /** Without this, nothing meets it. */
    TPROPERTY(Default=true, SaveGame) bool collision_enabled;
    /** An overlap raises events only if both shapes have this. */
    TPROPERTY(Default=true) bool generate_overlap_events;
    /** Whether it can be a pawn's floor. */
    TPROPERTY(Default=true) bool can_be_stood_on;
    /** It remembers where it has been, for traces that are `as_seen_by` a player. */
    TPROPERTY() bool lag_compensated;
    /** Predicting clients get it, wherever they are, if it is WorldStatic or WorldDynamic and blocks. */
    TPROPERTY(Default=true) bool sent_to_clients;
    /** Paths lead round it and over it. Clear this for a door that opens for whoever comes. */
    TPROPERTY(Default=true) bool affects_navigation;
    /** The engine's record of its last move. */
    TPROPERTY(VisibleAnywhere) tr_shape_motion motion;
    tr_shape_record record;
} tr_shape_component;

/* Adds the shape to the world's collision, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_shape_component_OnRegister(tr_shape_component *self);

/* Takes the shape out of the world's collision and ends its overlaps, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_shape_component_OnUnregister(tr_shape_component *self);

/* Brings the world's collision up to date with the shape, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_shape_component_OnUpdated(const tr_shape_component *self);

/** Traces see the change at once. */
TFUNCTION(BlueprintCallable, Category="Collision")
TR_API tr_status tr_shape_component_set_response(const void *self, tr_channel channel, tr_response response);

/** A sphere. */
TCLASS()
typedef struct tr_sphere_component {
    tr_shape_component base;
    /** In metres. */
    TPROPERTY(Default=0.5, ClampMin=0) float radius;
} tr_sphere_component;

/** A capsule along its Z axis. */
TCLASS()
typedef struct tr_capsule_component {
    tr_shape_component base;
    /** In metres. */
    TPROPERTY(Default=0.4, ClampMin=0) float radius;
    /** The metres from its centre to a tip. */
    TPROPERTY(Default=0.9, ClampMin=0) float half_height;
} tr_capsule_component;

/** A box. */
TCLASS()
typedef struct tr_box_component {
    tr_shape_component base;
    /** The metres from its centre to its faces. */
    TPROPERTY(Default=(x=0.5, y=0.5, z=0.5)) tr_vec3 half_extents;
} tr_box_component;

/** A triangle mesh or a height field, about its own origin. It collides once it has been given one. */
TCLASS()
typedef struct tr_mesh_component {
    tr_shape_component base;
    /** One of the level's `meshes`, or "level:name" for that of another level. */
    TPROPERTY(SaveGame) tr_name mesh;
    tr_name reported; /* the engine's: the last name that the log has called unknown */
} tr_mesh_component;

/* For a mesh that was made in code, in place of one that `mesh` names. The component keeps a reference of its own; NULL
 * takes the mesh away. A save does not hold it, so give it in OnConstruction. */
TR_API tr_status tr_mesh_component_set_mesh(const void *self, const tr_mesh *mesh);

/* Overlaps are brought up to date once a tick, before PostPhysics, and also along the way of a sweep. Each Begin that
 * an actor gets is followed by one End, unless that actor is itself destroyed. In an End or a hit, `other` is
 * NULL if it was destroyed while it heard of the same event. */

/** The first of its shapes has begun to overlap one of the other's. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnBeginOverlap(tr_actor *self, const tr_actor *other);

/** The last such pair has parted, or the other is being destroyed. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnEndOverlap(tr_actor *self, const tr_actor *other);

/** For each pair of shapes, before the event for the actors. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnShapeBeginOverlap(tr_actor *self, const tr_shape_component *own,
                                         const tr_shape_component *other);

/** The two shapes have parted, or one is gone. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnShapeEndOverlap(tr_actor *self, const tr_shape_component *own, const tr_shape_component *other);

/** A move was blocked: what it met hears first, then the mover. `other` is none for the ground. `impulse` is what a
 * body gave or took, in newton seconds. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnHit(tr_actor *self, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit);

/** Something that moves has pressed this pawn or body against a wall, and is inside it. It comes on each such tick. By
 * default nothing happens: the actor stays on its side of the wall, and `crusher` passes through it. */
TFUNCTION(BlueprintNativeEvent)
TR_API void tr_actor_OnCrushed(tr_actor *self, const tr_actor *crusher, const tr_hit *hit);

/** By default, true. If not, its shapes cannot be stood on, whatever they say. It is asked when they change. */
TFUNCTION(BlueprintNativeEvent)
TR_API bool tr_actor_CanBeStoodOn(const tr_actor *self);

/** Traces see the change at once, where they see a write to `enable_collision` when the running tick group ends. */
TFUNCTION(BlueprintCallable, Category="Collision")
TR_API tr_status tr_actor_set_enable_collision(const void *self, bool enabled);

/* Moves it by `delta` in the world, or until one of its shapes is blocked. Then it raises OnHit, fills `hit`, which may
 * be NULL, and gives true. The events may destroy the actor. */
TR_API bool tr_actor_sweep(const void *self, tr_vec3 delta, tr_hit *hit);

/** Puts it there at once: clients do not show it travelling, and it can no longer be shot where it was. */
TFUNCTION(BlueprintCallable, Category="Actor")
TR_API tr_status tr_actor_teleport(const void *self, tr_vec3 location);

/* Which shapes a trace, a sweep or an overlap test can meet. Make it with TR_QUERY. */
typedef struct tr_query {
    uint32_t struct_size;
    tr_channel channel; /* shapes answer it as they would answer a shape of this channel */
    uint32_t only;      /* TR_CHANNEL_BIT of each channel whose shapes count; 0 for all */
    const void *ignore; /* an actor, or NULL */
    /* A player's pawn or controller, or NULL. A trace or a sweep then meets lag_compensated shapes where that player
     * saw them on making this tick's input, but no further back than the game mode's max_rewind_s. One that starts
     * within 3 m of the pawn's eyes is moved to start from where the player saw the pawn. */
    const void *as_seen_by;
    bool (*accepts)(void *user, const tr_shape_component *shape); /* passed to `accepts` */
    void *user;
} tr_query;

/* tr_world_line_trace(world, eye, end, TR_QUERY(.channel = TR_CHANNEL_WEAPON, .ignore = self), &hit) */
#define TR_QUERY(...) (&(tr_query){.struct_size = sizeof(tr_query), __VA_ARGS__})

/* Whether something blocks the line, and if so the first such `hit`, which may be NULL. A NULL `query` asks on the
 * Visibility channel. A line that starts inside a shape is blocked by it only if it leads further in. */
TR_API bool tr_world_line_trace(const tr_world *world, tr_vec3 from, tr_vec3 to, const tr_query *query, tr_hit *hit);
/* As tr_world_line_trace, for a shape that moves without turning. */
TR_API bool tr_world_sweep(const tr_world *world, tr_shape shape, tr_pose from, tr_vec3 to, const tr_query *query,
                           tr_hit *hit);

/* These give how many there are, and store up to `capacity` of them. */

/* The shapes that block or overlap the query's channel, and that `shape` would touch at `pose`. */
TR_API uint32_t tr_world_overlap_shapes(const tr_world *world, tr_shape shape, tr_pose pose, const tr_query *query,
                                        const tr_shape_component **shapes, uint32_t capacity);
/* The actors that those shapes belong to. */
TR_API uint32_t tr_world_overlap_actors(const tr_world *world, tr_shape shape, tr_pose pose, const tr_query *query,
                                        const tr_actor **actors, uint32_t capacity);
/* The shapes that overlap its own, as of the last overlap events. */
TR_API uint32_t tr_actor_overlapping_shapes(const void *self, const tr_shape_component **shapes, uint32_t capacity);
/* The actors that those shapes belong to: all of them, or if `cls` is not NULL, those of that class. */
TR_API uint32_t tr_actor_overlapping_actors(const void *self, const tr_class *cls, const tr_actor **actors,
                                            uint32_t capacity);

/** Whether any of its shapes overlaps one of the other's. */
TFUNCTION(BlueprintPure, Category="Collision")
TR_API bool tr_actor_is_overlapping(const void *self, const tr_actor *other);

/* Against this actor's shapes alone. */
TR_API bool tr_actor_line_trace(const void *self, tr_vec3 from, tr_vec3 to, tr_channel channel, tr_hit *hit);
/* To the nearest of its shapes that block the channel: 0 from inside, and below 0 if it has none. `nearest` may be
 * NULL. */
TR_API float tr_actor_distance_to_collision(const void *self, tr_vec3 point, tr_channel channel, tr_vec3 *nearest);

/** Whether nothing else blocks Visibility between its view point and the other's. */
TFUNCTION(BlueprintPure, Category="Collision")
TR_API bool tr_actor_can_see(const void *self, const tr_actor *other);

/** The engine's record of the base of a pawn or a body: the shape that it stands on and moves with. */
TSTRUCT()
typedef struct tr_based_movement {
    /** That shape, or none. */
    TPROPERTY() TREF(tr_shape_component) base;
    /** The actor's location in that shape's frame. */
    TPROPERTY() tr_vec3 offset;
    /** Where the engine last put the actor. If the game has put it elsewhere since, it has no base. */
    TPROPERTY() tr_vec3 location;
} tr_based_movement;

/** Flies its actor under gravity and bounces it off whatever blocks its shapes: a bullet, a grenade, a ball. It does
 * not spin, and does not push what it hits. It rides what it lies on, and moving walls push it. */
TCLASS(TickGroup=DuringPhysics)
typedef struct tr_body_component {
    tr_component base;
    /** Metres a second, relative to what it lies or bounces on. */
    TPROPERTY(SaveGame) tr_vec3 velocity;
    /** Multiplies the game mode's gravity. At 0 it flies straight. */
    TPROPERTY(Default=1) float gravity_scale;
    /** The share of its speed into a surface that it gets back. */
    TPROPERTY(Default=0.5, Range=(0, 1)) float bounce;
    /** The speed that it loses along a surface, for each unit that the surface takes from it. */
    TPROPERTY(Default=0.3, ClampMin=0) float friction;
    /** In kilograms. An impulse moves a heavier body less. */
    TPROPERTY(Default=1, ClampMin=0.001) float mass;
    /** Without this it stays where it is. */
    TPROPERTY(Default=true) bool simulate_physics;
    /** Whether a bounce raises OnHit. Lying or sliding on something never does. */
    TPROPERTY(Default=true) bool generate_hit_events;
    TPROPERTY(VisibleAnywhere) tr_based_movement based_movement;
} tr_body_component;

/* Flies and bounces its actor, so an override calls this. */
TFUNCTION(Override)
TR_API void tr_body_component_Tick(tr_body_component *self, float delta_s);

/** In newton seconds. */
TFUNCTION(BlueprintCallable, Category="Collision")
TR_API tr_status tr_body_component_add_impulse(const void *self, tr_vec3 impulse);

/** Clears simulate_physics on each of its bodies. */
TFUNCTION(BlueprintCallable, Category="Collision")
TR_API tr_status tr_actor_disable_physics(const void *self);

TR_END_DECLS

/* A world holds actors, a clock and one level. The daemon owns it; a game reaches it through any of its objects. */
#pragma once

#include <troupe/call.h>
#include <troupe/math.h>
#include <troupe/serialize.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/* One running level with its actors and players. A daemon holds many. */
typedef struct tr_world tr_world;
typedef struct tr_actor tr_actor;

/* The world that an actor, a component or any other of its objects is in. */
static inline tr_world *tr_world_of(const void *object) {
    return (tr_world *)tr_heap_user(((const tr_object *)object)->heap);
}

/* The reference to keep. NULL gives the one that names nothing. */
static inline tr_ref tr_ref_to(const void *object) {
    tr_ref none = {0};
    return object ? ((const tr_object *)object)->ref : none;
}

/* What TR_EDIT calls. */
static inline void *tr_edit_as(const void *object, const tr_class *cls) {
    return object && tr_object_cast(object, cls) ? tr_object_edit(object) : NULL;
}

/* Each gives NULL for NULL, and for an object of another class. `self` is any object of the same world. */
#define TR_AS(Class, object) ((const Class *)tr_object_cast(object, TR_CLASS(Class)))
#define TR_EDIT(Class, object) ((Class *)tr_edit_as(object, TR_CLASS(Class)))
#define TR_GET(Class, self, ref) ((const Class *)tr_heap_get(((const tr_object *)(self))->heap, ref, TR_CLASS(Class)))

/* What TR_AS_INTERFACE calls. */
static inline const void *tr_as_interface(const void *object, const tr_interface *interface) {
    return object && tr_class_implements(((const tr_object *)object)->cls, interface) ? object : NULL;
}

/* What TR_EDIT_INTERFACE calls. */
static inline void *tr_edit_as_interface(const void *object, const tr_interface *interface) {
    return tr_as_interface(object, interface) ? tr_object_edit(object) : NULL;
}

/* The same for an interface: Usable *usable = TR_EDIT_INTERFACE(Usable, target); if (usable) Usable_Use(usable); */
#define TR_AS_INTERFACE(Name, object) ((const Name *)tr_as_interface(object, Name##_interface()))
#define TR_EDIT_INTERFACE(Name, object) ((Name *)tr_edit_as_interface(object, Name##_interface()))

/* Make it with TR_SPAWN. Zero is each field's default. */
typedef struct tr_spawn_options {
    uint32_t struct_size;
    bool deferred;    /* stop before OnConstruction, until tr_actor_finish_spawning */
    tr_vec3 location; /* zero leaves the class's default, as does a zero rotation */
    tr_rotation rotation;
    const void *owner, *instigator; /* actors, or NULL */
    const char *name; /* for tr_world_find_named. Names are interned for ever, so make no new ones in play */
} tr_spawn_options;

/* A writable actor, which may already have destroyed itself. NULL only if `cls` is not an actor class that can be
 * spawned. Safe inside any callback but the const ones. `options` may be NULL. */
TR_API void *tr_world_spawn(tr_world *world, const tr_class *cls, const tr_spawn_options *options);

/* Bolt *bolt = TR_SPAWN(Bolt, world, .location = muzzle, .owner = self); */
#define TR_SPAWN(Class, world, ...) ((Class *)TR_SPAWN_CLASS(TR_CLASS(Class), world, __VA_ARGS__))
#define TR_SPAWN_CLASS(cls, world, ...) \
    tr_world_spawn(world, cls, &(tr_spawn_options){.struct_size = sizeof(tr_spawn_options), __VA_ARGS__})

/** Spawns an actor of a class. */
TFUNCTION(BlueprintCallable, Category="World")
TR_API const tr_actor *tr_world_spawn_at(TPARAM(Context) tr_world *world, const tr_class *cls, tr_vec3 location);

/* A place in a walk with tr_world_next. Zeroed is the start. */
typedef struct tr_cursor {
    uint32_t cls, index;
    bool ended;
    tr_id last_id; /* the world's, when the walk began */
} tr_cursor;

/* The next living actor or component of `cls` or a subclass, or NULL. It costs nothing for those of other classes.
 * What is spawned on the way is not visited, and nor is what has been destroyed. A cursor lasts until the callback
 * returns. */
TR_API const void *tr_world_next(const tr_world *world, const tr_class *cls, tr_cursor *cursor);

/* TR_EACH(Door, door, world) { ... } */
#define TR_EACH(Class, name, world)                                                                    \
    for (tr_cursor name##_cursor = {0, 0, false, 0}; !name##_cursor.ended; name##_cursor.ended = true) \
        for (const Class *(name); ((name) = (const Class *)tr_world_next(world, TR_CLASS(Class), &name##_cursor));)

/** How many living actors or components are of a class. */
TFUNCTION(BlueprintPure, Category="World")
TR_API uint32_t tr_world_count(TPARAM(Context) tr_world *world, const tr_class *cls);

/** The actor that the level or its spawner gave this name, or none. */
TFUNCTION(BlueprintPure, Category="World")
TR_API const tr_actor *tr_world_find_named(TPARAM(Context) tr_world *world, const char *name);

/* The public id of an actor or component: the same on every client, and never used again. */
TR_API tr_id tr_id_of(const void *object);
/* The actor or component with that public id, or NULL. */
TR_API const tr_object *tr_world_find(const tr_world *world, tr_id id);

/* The name by which tokens, operators and other worlds know it, such as "main". */
TR_API const char *tr_world_name(const tr_world *world);
/* The heap that holds its objects. */
TR_API tr_heap *tr_world_heap(const tr_world *world);

/* The daemon's tick, which goes on during a pause, and from where it was after a restart. */
TR_API uint64_t tr_world_tick_number(const tr_world *world);
/* The daemon's ticks a second. */
TR_API uint32_t tr_world_tick_hz(const tr_world *world);

/** Game time in seconds since the world began. It is dilated, and stands still during a pause. */
TFUNCTION(BlueprintPure, Category="World")
TR_API double tr_world_time_s(TPARAM(Context) tr_world *world);

/** Game seconds for each real one, from 0.0001 to 20. It applies from the next tick. */
TFUNCTION(BlueprintCallable, Category="World")
TR_API tr_status tr_world_set_time_dilation(TPARAM(Context) tr_world *world, float dilation);
/* Game seconds for each real one. */
TR_API float tr_world_time_dilation(const tr_world *world);

/** Stops game time, timers and ticks, but for those that tick even when paused. RPCs and replication go on. */
TFUNCTION(BlueprintCallable, Category="World")
TR_API tr_status tr_world_set_paused(TPARAM(Context) tr_world *world, bool paused);
/* Whether the game has paused it. An operator's pause does not count. */
TR_API bool tr_world_is_paused(const tr_world *world);

/* At the end of this tick, changes to the level of that name (its file's, without .json), or with NULL to the level's
 * "next". TR_ERR_NOT_FOUND unless the first level leads to it through "next" and "exits". */
TR_API tr_status tr_world_travel(tr_world *world, const char *level);
/* The name of its level, or "" without one. */
TR_API const char *tr_world_level_name(const tr_world *world);

/** A number from `low` up to `high`, from the world's seeded source. */
TFUNCTION(BlueprintCallable, Category="World")
TR_API float tr_world_random(TPARAM(Context) tr_world *world, float low, float high);
/* From 0 up to, but not including, `limit`. */
TR_API uint32_t tr_world_random_below(tr_world *world, uint32_t limit);

/* Asks for a checkpoint after this tick. `function` is NULL, or one of that actor's or component's reflected functions
 * that takes a bool: true once all that has happened so far is on the disk, and false if that failed or saving is off.
 * If the daemon stops in between, the restored world gets the answer. */
TR_API tr_status tr_checkpoint_request(const void *object, const tr_function *function);

/* How grave a line of the log is. */
typedef enum tr_log_level { TR_LOG_DEBUG, TR_LOG_INFO, TR_LOG_WARNING, TR_LOG_ERROR } tr_log_level;

/* One line in the daemon's log, cut at 1,000 bytes. */
TR_API void tr_world_log(const tr_world *world, tr_log_level level, const char *format, ...) TR_PRINTF(3, 4);

TR_END_DECLS

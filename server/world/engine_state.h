/* What the world keeps about each actor and component. Writing it does not touch the object. */
#pragma once

#include <troupe/server.h>

#include "base/memory.h"

typedef enum tr_stage {
    TR_STAGE_NONE, /* not made by a world: a class default object, say */
    TR_STAGE_DEFERRED,
    TR_STAGE_CONSTRUCTING,
    TR_STAGE_REGISTERED,
    TR_STAGE_PLAYING,
    TR_STAGE_ENDED,
} tr_stage;

enum {
    TR_FLAG_ACTOR = 1 << 0,
    TR_FLAG_SCENE = 1 << 1, /* a scene component */
    TR_FLAG_REGISTERED = 1 << 2,
    TR_FLAG_BEGUN = 1 << 3,
    TR_FLAG_TORN_OFF = 1 << 4,
    TR_FLAG_AUTONOMOUS = 1 << 5,
    TR_FLAG_GUARDS_SHAPES = 1 << 6, /* some shape has gone only to the clients that see this actor */
    TR_FLAG_PHYSICS = 1 << 7,
    TR_FLAG_ENDS_WITH_PAWN = 1 << 8,
    TR_FLAG_HAS_HAD_CHILD = 1 << 9, /* another scene component has had it as its parent */
    TR_FLAG_RESTORED = 1 << 10,
    TR_FLAG_BUILT_IN = 1 << 11,       /* a component that its level or OnConstruction made */
    TR_FLAG_GIVEN = 1 << 12,          /* a component that the spawner added before OnConstruction */
    TR_FLAG_PREREQUISITE = 1 << 13,   /* it has been a tick prerequisite */
    TR_FLAG_SETS_UP = 1 << 14,        /* its set-up events do something that no save holds, so a restore raises them */
    TR_FLAG_AWAITS_NO_MORE = 1 << 15, /* it is ending, and no further `then` of it could run */
};

typedef enum tr_hierarchy { TR_HIERARCHY_OWNER, TR_HIERARCHY_ATTACHMENT, TR_HIERARCHY_COUNT } tr_hierarchy;

/* An actor's place in the tree of owners, or of attachments. */
typedef struct tr_hierarchy_node {
    tr_actor *parent, *first, *last, *next, *previous;
} tr_hierarchy_node;

typedef struct tr_input_binding {
    const tr_function *function;
    tr_name name;
    tr_action_event event;
    bool is_axis;
    bool is_set_up; /* made by OnConstruction or SetupPlayerInput, so a new build makes its own */
} tr_input_binding;

/* What most objects never need. */
typedef struct tr_cold_data {
    TR_VECTOR(tr_component *)
    components;              /* one that is destroyed leaves a NULL until the actor's writes are next applied */
    uint32_t component_gaps; /* how many those are */
    uint32_t last_gap;
    tr_vec3 propagated_location; /* what its components and attached actors last heard */
    tr_rotation propagated_rotation;
    tr_hierarchy_node nodes[TR_HIERARCHY_COUNT];
    const tr_actor *controller_above; /* the nearest player controller among its owners */
    TR_VECTOR(tr_ref) prerequisites;
    TR_VECTOR(tr_input_binding) bindings;
    struct tr_timer *timers;
    tr_actor_signals *signals;
    uint64_t custom_off;
    bool is_orphan;         /* its parent has ended, and what hangs on it hears of that when writes are next applied */
    bool is_unmeasured;     /* for line of sight */
    bool is_rewound_slowly; /* lag compensation records it, and it updates less often than every tick */
    const tr_mesh *mesh;    /* of a mesh component; a reference */
    float reach_m;          /* how far its decks extend; relevancy reaches that much further */
} tr_cold_data;

_Static_assert(offsetof(tr_actor, engine) == offsetof(tr_component, engine), "one accessor serves both");

static inline tr_engine_state *tr_engine_state_of(const void *object) {
    return (tr_engine_state *)((const char *)object + offsetof(tr_actor, engine));
}

static inline const tr_class *tr_class_of(const void *object) {
    return ((const tr_object *)object)->cls;
}

static inline bool tr_class_is_transient(const tr_class *cls) {
    return tr_class_meta(cls, "Transient") != NULL;
}

static inline bool tr_has_flag(const void *object, unsigned flag) {
    return tr_engine_state_of(object)->flags & flag;
}

/* For an object that is known to be an actor or a component. */
static inline bool tr_is_alive(const void *object) {
    uint8_t stage = tr_engine_state_of(object)->stage;
    return stage != TR_STAGE_NONE && stage != TR_STAGE_ENDED;
}

/* NULL if nobody ever listened. */
static inline tr_actor_signals *tr_signals_of(const tr_actor *actor) {
    return actor->engine.cold ? actor->engine.cold->signals : NULL;
}

/* Start `cursor` at 0. Adding and destroying components on the way are safe. */
static inline tr_component *tr_next_component(const tr_actor *actor, uint32_t *cursor) {
    const tr_cold_data *cold = actor->engine.cold;
    while (cold && *cursor < cold->components.count) {
        tr_component *component = cold->components.items[(*cursor)++];
        if (component) return component;
    }
    return NULL;
}

#define TR_EACH_COMPONENT(name, actor)                            \
    for (uint32_t name##_at = 0, name##_once = 1; name##_once--;) \
        for (tr_component * (name); ((name) = tr_next_component(actor, &name##_at));)

/* Made on first use. They last until the object is freed. */
tr_cold_data *tr_cold_data_of(const void *object);
/* The object itself if it is an actor, or else the component's actor. */
tr_actor *tr_owning_actor(const void *object);

tr_id tr_world_next_id(tr_world *world);
/* Makes an actor or a component, at TR_STAGE_DEFERRED. An `id` of 0 takes the next. */
void *tr_world_create_object(tr_world *world, const tr_class *cls, tr_id id, tr_ref outer, tr_name name);
/* Takes it out of the world and kills it. Its memory lasts until tr_world_free_pending. */
void tr_world_remove_object(const void *object);
void tr_world_free_pending(tr_world *world);
void tr_world_free_cold_data(tr_world *world);

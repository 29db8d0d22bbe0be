/* Places in the world, and what hangs on what. An attached actor's `location` and `rotation` are its offset from its
 * parent's socket; they replicate in one update with the parent, and it is relevant wherever the parent is. */
#pragma once

#include <troupe/component.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/* What happens to an actor's place when it is attached or detached. */
typedef enum tr_attach_rule {
    TR_ATTACH_KEEP_RELATIVE,  /* the numbers stay, so it moves */
    TR_ATTACH_KEEP_WORLD,     /* it stays, so the numbers change */
    TR_ATTACH_SNAP_TO_TARGET, /* it moves onto the socket */
} tr_attach_rule;

/* Actors have no scale of their own, so that rule is for components. */
typedef struct tr_attach_rules {
    tr_attach_rule location, rotation, scale;
} tr_attach_rules;

/* One rule for all three. */
static inline tr_attach_rules tr_attach_rules_all(tr_attach_rule rule) {
    tr_attach_rules rules = {rule, rule, rule};
    return rules;
}

/** Its place in the world, attached or not. */
TFUNCTION(BlueprintPure, Category="Actor")
TR_API tr_vec3 tr_actor_world_location(const void *self);
/* Its location and rotation in the world, attached or not. */
TR_API tr_transform tr_actor_world_transform(const void *self);

/** Moves it there, through anything in the way. Traces see it at once. */
TFUNCTION(BlueprintCallable, Category="Actor")
TR_API tr_status tr_actor_set_world_location(const void *self, tr_vec3 location);
/* Turns it to that rotation in the world, attached or not. */
TR_API tr_status tr_actor_set_world_rotation(const void *self, tr_rotation rotation);

/* Attaches it to another actor. `socket` names one of the parent's scene components, or is NULL. TR_ERR_NOT_FOUND if it
 * has no such, and TR_ERR_INVALID for a cycle. The owner does not change. When a parent is destroyed, its children stay
 * where they are. */
TR_API tr_status tr_actor_attach(const void *self, const void *parent, const char *socket, tr_attach_rules rules);
/* Detaches it from its parent, if it has one. */
TR_API tr_status tr_actor_detach(const void *self, tr_attach_rules rules);
/* The actors attached to it: the first for a NULL `previous`, and NULL after the last. */
TR_API const tr_actor *tr_actor_next_attached(const void *self, const tr_actor *previous);

/* Its transform in the world, through its parents and its actor. */
TR_API tr_transform tr_scene_component_world_transform(const void *self);
/* `parent` is a scene component of the same actor, or NULL for the actor itself. TR_ERR_INVALID otherwise, or for a
 * cycle. */
TR_API tr_status tr_scene_component_attach(const void *self, const void *parent, tr_attach_rules rules);

TR_END_DECLS

/* The steps of an actor's and a component's life, and the trees that actors form. */
#pragma once

#include "server/world/engine_state.h"

/* actor.c: a spawn is create, initialize, begin play. Each does nothing out of its turn. */

tr_actor *tr_actor_create(tr_world *world, const tr_class *cls, tr_id id, tr_name name);
void tr_actor_initialize(tr_actor *actor);
void tr_actor_begin_play(tr_actor *actor);
void tr_actor_end(tr_actor *actor, tr_end_reason reason);

/* component.c */

tr_component *tr_component_create(tr_actor *actor, const tr_class *cls, tr_id id, tr_name name);
void tr_component_begin_play(tr_component *component);
void tr_component_end_play(tr_component *component, tr_end_reason reason);
void tr_component_remove(tr_component *component);

/* apply_writes.c */

/* Acts on writes to the actor's fields, its place apart, without waiting for tr_world_apply_writes. */
void tr_actor_apply_writes(tr_actor *actor);
bool tr_actor_has_unapplied_writes(const tr_actor *actor);
void tr_actor_reset_applied(tr_actor *actor);
void tr_actor_forget_applied(tr_actor *actor);
void tr_actor_set_flag(const tr_actor *actor, unsigned flag, bool set);

/* hierarchy.c */

tr_actor *tr_hierarchy_parent(const tr_actor *actor, tr_hierarchy kind);
/* The first for a NULL `previous`. */
tr_actor *tr_hierarchy_next_child(const tr_actor *actor, const tr_actor *previous, tr_hierarchy kind);
/* Walks the tree under `root`, parents first. Start with `root` itself. */
tr_actor *tr_hierarchy_next_descendant(const tr_actor *root, const tr_actor *previous, tr_hierarchy kind);
bool tr_hierarchy_would_loop(const tr_actor *actor, const tr_actor *parent, tr_hierarchy kind);
void tr_hierarchy_set_parent(tr_actor *actor, tr_actor *parent, tr_hierarchy kind);
/* The actor if it is a player controller, or else the nearest among its owners, or NULL. It takes constant time. */
const tr_actor *tr_hierarchy_controller(const tr_actor *actor);

/* attachment.c */

/* Logs an attachment that will not work as meant. */
void tr_actor_check_attachment(const tr_actor *actor);
/* Raises OnUpdated on every scene component that moves with the actor. */
void tr_actor_propagate_transform(tr_actor *actor);
/* The same for one scene component's own change. It first clears a parent that the component cannot have. */
void tr_scene_component_propagate(tr_scene_component *component);
/* Lets go of what hangs on it, and leaves that in place. */
void tr_scene_component_release(const tr_scene_component *component);

/* pawn.c and controller.c: their part in the steps above. */

void tr_pawn_initialize(tr_pawn *pawn);
void tr_pawn_lose_controller(tr_pawn *pawn);
void tr_controller_initialize(tr_controller *controller);
/* Takes up a possession that a save has put into the fields of both. */
void tr_controller_resume(tr_controller *controller);
void tr_controller_let_go(tr_controller *controller);

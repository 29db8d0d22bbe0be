/* The steps of an actor's and a component's life, and the trees that actors form. */
#pragma once

#include "server/world/engine_state.h"

/* actor.c: a spawn is create, initialize, begin play. Each does nothing out of its turn. */

tr_actor *tr_actor_create(tr_world *world, const tr_class *cls, tr_id id, tr_name name);
void tr_actor_initialize(tr_actor *actor);
void tr_actor_begin_play(tr_actor *actor);
void tr_actor_end(tr_actor *actor, tr_end_reason reason);

/* Whether it came from the save that its world is now starting from. */
bool tr_is_being_restored(const void *object);

/* Raises a set-up event: PostInitializeComponents, BeginPlay, InitGame, or those of possession. One that does something
 * which no save can hold gives its object TR_FLAG_SETS_UP, and a restore raises them only for such objects. */
#define TR_SET_UP(object, raise)                                                                                      \
    do {                                                                                                              \
        uint32_t acts_before = tr_world_of(object)->unsavable_acts;                                                   \
        if (!tr_is_being_restored(object) || tr_has_flag(object, TR_FLAG_SETS_UP)) (raise);                           \
        if (tr_world_of(object)->unsavable_acts != acts_before) tr_engine_state_of(object)->flags |= TR_FLAG_SETS_UP; \
    } while (0)

/* component.c */

/* During a restore, this makes the saved component that it stands for. */
tr_component *tr_component_create(tr_actor *actor, const tr_class *cls, tr_name name);
/* An `id` of 0 takes the next. */
tr_component *tr_component_create_with_id(tr_actor *actor, const tr_class *cls, tr_id id, tr_name name);
/* Destroys it, even during a restore. */
void tr_component_end(tr_component *component);
void tr_component_begin_play(tr_component *component);
void tr_component_end_play(tr_component *component, tr_end_reason reason);
void tr_component_remove(tr_component *component);

/* apply_writes.c */

/* Acts on writes to the actor's fields, its place apart, without waiting for tr_world_apply_writes. */
void tr_actor_apply_writes(tr_actor *actor);
bool tr_actor_has_unapplied_writes(const tr_actor *actor);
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
/* Among its siblings. */
void tr_hierarchy_move_last(tr_actor *actor, tr_hierarchy kind);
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
/* Raises the events of a possession that a save has put into the fields of both. */
void tr_controller_resume(tr_controller *controller);
void tr_pawn_set_up_input(tr_pawn *pawn);
void tr_controller_let_go(tr_controller *controller);

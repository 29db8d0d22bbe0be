/* Named actions and axes. The class of a player's pawn lists the names, or else the class of the controller does.
 *
 * Each player has a stack of actors that listen: those enabled for that player, newest first, then those enabled for
 * everyone, then the controller, then the pawn. The first that has bound a name gets it, and those below do not.
 *
 * An actor that gets a Pressed gets exactly one Released: when the action ends, or just before the actor stops hearing,
 * because it is unpossessed, disabled or destroyed or its bindings are cleared. */
#pragma once

#include <troupe/controller.h>

TR_BEGIN_DECLS

/* When a bound function is called. */
typedef enum tr_action_event {
    TR_ACTION_PRESSED,
    TR_ACTION_RELEASED,
    TR_ACTION_HELD, /* each tick, from the press on */
} tr_action_event;

/* Calls `function` on that event of an action. It is one of the actor's reflected functions, without parameters. */
TR_API tr_status tr_actor_bind_action(const void *self, const char *action, tr_action_event event,
                                      const tr_function *function);
/* Calls `function` in each tick with the value of an axis, a float from -1 to 1. */
TR_API tr_status tr_actor_bind_axis(const void *self, const char *axis, const tr_function *function);
/* Removes all its bindings of actions and axes. */
TR_API tr_status tr_actor_clear_bindings(const void *self);

/* Puts the actor on top of a player's input stack. A NULL `player` means every player, now and to come. */
TR_API tr_status tr_actor_enable_input(const void *self, const tr_player_controller *player);
/* Undoes tr_actor_enable_input. */
TR_API tr_status tr_actor_disable_input(const void *self, const tr_player_controller *player);

TR_END_DECLS

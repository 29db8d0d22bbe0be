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

typedef enum tr_action_event {
    TR_ACTION_PRESSED,
    TR_ACTION_RELEASED,
    TR_ACTION_HELD, /* each tick, from the press on */
} tr_action_event;

/* `function` is one of the actor's reflected functions, without parameters. */
TR_API tr_status tr_actor_bind_action(const void *self, const char *action, tr_action_event event,
                                      const tr_function *function);
/* `function` takes one float, from -1 to 1, each tick. */
TR_API tr_status tr_actor_bind_axis(const void *self, const char *axis, const tr_function *function);
TR_API tr_status tr_actor_clear_bindings(const void *self);

/* A NULL `player` means every player, now and to come. */
TR_API tr_status tr_actor_enable_input(const void *self, const tr_player_controller *player);
TR_API tr_status tr_actor_disable_input(const void *self, const tr_player_controller *player);

TR_END_DECLS

/* Where a world meets its authority: actors become policies, and RPCs and hooks find their way. */
#pragma once

#include <stdarg.h>

#include "replication/authority/authority.h"
#include "server/world/engine_state.h"

/* Makes the world's links and its authority. */
void tr_net_start(tr_world *world);

/* For actors and components. They do nothing for one that does not replicate. */
void tr_net_add(const void *object);
void tr_net_remove(const void *object);

/* Gives the authority the policies of an actor and its components as they are now; or of all those under it too. */
void tr_net_refresh(const tr_actor *actor);
void tr_net_refresh_tree(const tr_actor *root, tr_hierarchy kind);
/* Or of those that take their relevancy from it, directly or not. */
void tr_net_refresh_followers(const tr_actor *actor);

/* Whether some rule of its own, other than distance and `hidden`, may keep it from a player. */
TR_INTERNAL bool tr_actor_is_restricted(const tr_actor *actor);

/* Whether it is an actor's class whose defaults or hook keep it from some players. */
bool tr_class_is_secret(const tr_class *cls);

/* rpc.c */

tr_status tr_rpc_route(tr_call *call, tr_reply reply);
void tr_rpc_report_problem(void *user, tr_connection *connection, const char *text);
void tr_world_set_reject_reason(tr_world *world, const char *format, va_list arguments) TR_PRINTF(2, 0);

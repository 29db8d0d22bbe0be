/* What a game can say about replication, beyond the net_ properties of tr_actor. */
#pragma once

#include <troupe/actor.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

// clang-format off
/** The answer of GetNetRelevancy. With Usual, the usual rules decide. */
TENUM()
typedef enum tr_relevancy {
    TR_RELEVANCY_USUAL TMETA(Name="Usual"),
    TR_RELEVANCY_ALWAYS TMETA(Name="Always"),
    TR_RELEVANCY_NEVER TMETA(Name="Never"),
} tr_relevancy;
// clang-format on

/* The hooks cost nothing unless a class overrides them, and then run each tick for each player in range. They must
 * change nothing. */

/** Widens or narrows who gets it, so it is asked about every player of the world. Always beats distance, walls, a
 * parent and only_relevant_to_owner, but not `hidden`. */
TFUNCTION(BlueprintNativeEvent)
TR_API tr_relevancy tr_actor_GetNetRelevancy(const tr_actor *self, const tr_player_controller *viewer);

/** Narrows who gets it, among the players that it would otherwise reach. */
TFUNCTION(BlueprintNativeEvent)
TR_API bool tr_actor_IsNetRelevantFor(const tr_actor *self, const tr_player_controller *viewer);

/** `usual` is net_priority, weighed by distance and by where the viewer looks. */
TFUNCTION(BlueprintNativeEvent)
TR_API float tr_actor_GetNetPriority(const tr_actor *self, const tr_player_controller *viewer, float usual);

/** Under DormantPartial, whether it sleeps for this player. */
TFUNCTION(BlueprintNativeEvent)
TR_API bool tr_actor_GetNetDormancy(const tr_actor *self, const tr_player_controller *viewer);

/** Makes it and its components due this tick, whatever their rate or dormancy. */
TFUNCTION(BlueprintCallable, Category="Networking")
TR_API tr_status tr_actor_force_net_update(const void *self);

/** Sends at once what a dormant actor's own tick has written, even under net_hold_writes, and lets it sleep on. Any
 * other write does this by itself. */
TFUNCTION(BlueprintCallable, Category="Networking")
TR_API tr_status tr_actor_flush_net_dormancy(const void *self);

/** Wakes it or puts it to sleep. An actor whose dormancy is Never stays so. */
TFUNCTION(BlueprintCallable, Category="Networking")
TR_API tr_status tr_actor_set_net_dormancy(const void *self, tr_dormancy dormancy);

/** Clients that hold it get its last state and keep their copies. It lives on here, and never replicates again. */
TFUNCTION(BlueprintCallable, Category="Networking")
TR_API tr_status tr_actor_tear_off(const void *self);

/* Switches a Condition=Custom property of an actor or component on or off, for all players. They start on. */
TR_API tr_status tr_net_set_custom_condition(const void *object, const char *property, bool on);

/* The server is always the authority. This is what an actor is on clients: autonomous for the player who possesses
 * it, if there is one, and simulated for the rest. */
typedef enum tr_remote_role { TR_REMOTE_NONE, TR_REMOTE_SIMULATED, TR_REMOTE_AUTONOMOUS } tr_remote_role;

/* What the actor is on clients. */
TR_API tr_remote_role tr_actor_remote_role(const void *self);
/* The player at the top of its chain of owners, or NULL. */
TR_API const tr_player_controller *tr_actor_owning_player(const void *self);

/* The player whose Server RPC, validator or input binding is running, or NULL. */
TR_API const tr_player_controller *tr_rpc_caller(const void *self);

/* For a validator: `return tr_rpc_reject(self, "no slot %d", slot);`. Drops the call, logs the reason, and returns
 * false. */
TR_API bool tr_rpc_reject(const void *self, const char *format, ...) TR_PRINTF(2, 3);
/* As tr_rpc_reject, but it also disconnects the caller, who is told the reason. */
TR_API bool tr_rpc_kick(const void *self, const char *format, ...) TR_PRINTF(2, 3);

/* A reply may come after the object that asked is gone, so pass this ticket as an RPC's `user`, and not a pointer. */
TR_API void *tr_ticket_for(const void *object);
/* The ticket's object, writable, or NULL if it is gone. Redeem a ticket exactly once: in the callback, or straight
 * after a refusal. */
TR_API void *tr_ticket_redeem(void *ticket);

TR_END_DECLS

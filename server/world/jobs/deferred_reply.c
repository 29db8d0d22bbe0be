/* Server RPCs that answer later. The caller's connection keeps what is owed, so that it ends with the connection. */
#include "server/world/world.h"

tr_deferred_reply tr_rpc_defer(const void *self) {
    if (TR_GUARD_ANY(TR_ENDS, self) != TR_OK) return (tr_deferred_reply){0};
    tr_world *world = tr_world_of(self);
    uint64_t number = tr_authority_defer_reply(world->authority, world->jobs.last_number + 1);
    if (!number) return (tr_deferred_reply){0};
    world->jobs.last_number = TR_MAX(world->jobs.last_number, number);
    return (tr_deferred_reply){tr_connection_client_id(tr_authority_caller(world->authority)), number};
}

/* NULL if the client no longer waits. */
static tr_connection *find_caller(const void *self, tr_deferred_reply reply) {
    const tr_player *player = tr_player_find(&tr_world_of(self)->players, reply.client_id);
    bool waits = player && player->connection && tr_connection_deferred_rpc(player->connection, reply.number);
    return waits ? player->connection : NULL;
}

tr_status tr_rpc_answer(const void *self, tr_deferred_reply reply, const void *result, size_t size) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    TR_TRY(TR_GUARD_GIVEN(result));
    tr_connection *caller = find_caller(self, reply);
    if (!caller) return TR_ERR_NOT_FOUND;
    const tr_function *rpc = tr_connection_deferred_rpc(caller, reply.number);
    if (size != rpc->result->type->size) {
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_TYPE, "%s returns a %s, which is not of %zu bytes",
                               rpc->name, rpc->result->type->name, size);
    }
    return tr_connection_send_deferred(caller, reply.number, TR_OK, result);
}

tr_status tr_rpc_fail(const void *self, tr_deferred_reply reply, tr_status status) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    if (status == TR_OK) return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_INVALID, "TR_OK is no failure");
    tr_connection *caller = find_caller(self, reply);
    return caller ? tr_connection_send_deferred(caller, reply.number, status, NULL) : TR_ERR_NOT_FOUND;
}

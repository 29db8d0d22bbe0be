#include "client/common/rpc_target.h"

#include "base/memory.h"
#include "base/suggest.h"

static bool serves(const tr_replica *replica, const char *name, tr_near_miss *miss) {
    for (uint32_t i = 0; replica && tr_replica_is_owned(replica) && i < replica->cls->function_count; i++) {
        const tr_function *function = replica->cls->functions[i];
        if (!(function->flags & TR_FUNCTION_SERVER)) continue;
        if (strcmp(function->name, name) == 0) return true;
        tr_near_miss_offer(miss, function->name);
    }
    return false;
}

static const tr_replica *search(const tr_client *client, const char *function, tr_error *error) {
    tr_near_miss miss = {.word = function};
    tr_player_ids player = tr_client_player(client);
    const tr_id likeliest[] = {player.controller, player.pawn, player.player_state};
    for (size_t i = 0; i < TR_COUNT(likeliest); i++) {
        const tr_replica *replica = tr_client_find(client, likeliest[i]);
        if (serves(replica, function, &miss)) return replica;
    }
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(client, &cursor));) {
        if (serves(replica, function, &miss)) return replica;
    }
    tr_fail(error, TR_ERR_NOT_FOUND, "nothing that the player owns has the Server RPC %s%s", function,
            tr_near_miss_hint(&miss).text);
    return NULL;
}

const tr_replica *tr_find_rpc_target(const tr_client *client, const char *target, const char *function,
                                     tr_error *error) {
    if (!target) return search(client, function, error);

    tr_player_ids player = tr_client_player(client);
    tr_id id = 0;
    if (strcmp(target, "controller") == 0) id = player.controller;
    if (strcmp(target, "pawn") == 0) id = player.pawn;
    if (strcmp(target, "player_state") == 0) id = player.player_state;
    const tr_replica *replica = id || tr_id_parse(target, &id) ? tr_client_find(client, id) : NULL;
    if (!replica) tr_fail(error, TR_ERR_NOT_FOUND, "the client holds no %s", target);
    return replica;
}

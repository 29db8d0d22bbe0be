/* Chooses the replica that a person means when they name only an RPC. */
#pragma once

#include <troupe/client.h>

/* `target` is an id, "controller", "pawn" or "player_state". If it is NULL, those three are tried in that order, and
 * then anything else that the player owns. */
const tr_replica *tr_find_rpc_target(const tr_client *client, const char *target, const char *function,
                                     tr_error *error);

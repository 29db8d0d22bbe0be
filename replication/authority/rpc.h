/* RPCs, on the server. A client's call passes rpc_authorization.c, which checks its owner and rate, and is run by
 * rpc_receive.c. The server's own calls and replies go through rpc_send.c. */
#pragma once

#include "replication/authority/connection_state.h"

/* A client's call, while it is checked and run. */
typedef struct tr_incoming_call {
    tr_connection *connection;
    tr_call_head head;
    tr_unpacker arguments;
    tr_net_index net;
    const tr_rpc *rpc;
    tr_frame *frame;
    bool wants_reply;
    uint64_t ticket;   /* if its body has deferred the reply */
    tr_call_drop drop; /* TR_DROP_COUNT unless it was refused */
    tr_error error;
} tr_incoming_call;

static inline tr_status tr_rpc_refuse(tr_incoming_call *call, tr_call_drop drop, tr_status status) {
    call->drop = drop;
    return status;
}

/* rpc_authorization.c */

/* Finds the call's object and RPC. Refuses unless it is a Server RPC of an object that the caller owns. */
tr_status tr_rpc_check_owner(tr_incoming_call *call);
/* False if the connection is over its rate for this RPC. */
bool tr_rpc_take_rate_token(tr_connection *connection, const tr_rpc *rpc, uint64_t tick);
/* For reading a client's arguments and replies. A reference resolves only if the client may name its target. */
tr_links tr_rpc_argument_links(tr_connection *connection);

/* rpc_receive.c */

/* False if it must wait for a later tick. */
bool tr_connection_receive_call(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick);
bool tr_connection_has_room_for_reply(const tr_connection *connection);

/* rpc_defer.c */

/* Fails the deferred replies that are due by that tick. */
void tr_connection_expire_deferred(tr_connection *connection, uint64_t tick, tr_status status);

/* rpc_send.c */

void tr_authority_queue_reply(tr_connection *connection, tr_net_index net, uint32_t number, const tr_frame *frame,
                              tr_status status);
void tr_authority_send_calls(tr_authority *authority);
void tr_authority_cancel_calls(tr_authority *authority, const tr_connection *connection);

/* Replies that a Server RPC sends after its body has returned. A connection keeps those that it is owed. */
#include <math.h>

#include "replication/authority/rpc.h"

static uint64_t earliest_deadline(const tr_connection *connection) {
    uint64_t earliest = UINT64_MAX;
    for (uint32_t i = 0; i < connection->owed_replies.count; i++)
        earliest = TR_MIN(earliest, connection->owed_replies.items[i].deadline);
    return earliest;
}

uint64_t tr_authority_defer_reply(tr_authority *authority, uint64_t ticket) {
    tr_incoming_call *call = authority->incoming;
    if (!call || !call->wants_reply || !call->rpc->function->result || call->connection->leaving) return 0;
    if (call->ticket) return call->ticket;
    tr_connection *connection = call->connection;
    /* No client awaits more, so it has given up on the one that is due first. */
    if (connection->owed_replies.count == TR_REPLIES_MAX)
        tr_connection_expire_deferred(connection, earliest_deadline(connection), TR_ERR_TIMEOUT);
    call->ticket = ticket;
    uint64_t deadline = authority->tick + 1 + (uint64_t)ceilf(call->rpc->timeout_s * (float)authority->options.tick_hz);
    tr_vector_push(&connection->owed_replies,
                   (tr_owed_reply){ticket, deadline, call->head.id, call->rpc->function, call->head.reply_number});
    authority->stats.replies_deferred++;
    return ticket;
}

static tr_owed_reply *find(const tr_connection *connection, uint64_t ticket) {
    for (uint32_t i = 0; i < connection->owed_replies.count; i++) {
        if (connection->owed_replies.items[i].ticket == ticket) return &connection->owed_replies.items[i];
    }
    return NULL;
}

const tr_function *tr_connection_deferred_rpc(const tr_connection *connection, uint64_t ticket) {
    const tr_owed_reply *owed = connection->close_reason ? NULL : find(connection, ticket);
    return owed ? owed->function : NULL;
}

static void send_and_forget(tr_connection *connection, tr_owed_reply *owed, tr_status status, const void *result) {
    tr_frame frame = {.function = owed->function, .result = (void *)result};
    tr_authority_queue_reply(connection, tr_authority_find(connection->authority, owed->id), owed->number, &frame,
                             status);
    tr_vector_swap_remove(&connection->owed_replies, owed - connection->owed_replies.items);
}

tr_status tr_connection_send_deferred(tr_connection *connection, uint64_t ticket, tr_status status,
                                      const void *result) {
    if (!tr_connection_has_room_for_reply(connection)) return TR_ERR_FULL;
    send_and_forget(connection, find(connection, ticket), status, result);
    return TR_OK;
}

void tr_connection_expire_deferred(tr_connection *connection, uint64_t tick, tr_status status) {
    for (uint32_t i = connection->owed_replies.count; i-- > 0;) {
        tr_owed_reply *owed = &connection->owed_replies.items[i];
        if (tick < owed->deadline) continue;
        connection->authority->stats.replies_expired++;
        send_and_forget(connection, owed, status, NULL);
    }
}

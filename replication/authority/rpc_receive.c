/* Runs a client's calls, once rpc_authorization.c has let them through, and takes its replies. */

#include "replication/authority/rpc.h"

const char *tr_call_drop_name(tr_call_drop drop) {
    static const char *const names[TR_DROP_COUNT] = {"unknown_object", "not_server_rpc", "not_owner",
                                                     "rate_limit",     "bad_arguments",  "validation",
                                                     "no_owner",       "too_large",      "queue_full"};
    return names[drop];
}

tr_connection *tr_authority_caller(const tr_authority *authority) {
    return authority->caller;
}

static tr_msgpack_options format_from(const tr_connection *connection, const tr_links *links) {
    return (tr_msgpack_options){links, tr_schema_omitted_flags(connection->options.schema),
                                .client_id = &connection->options.client_id};
}

static tr_status run(tr_incoming_call *call) {
    tr_authority *authority = call->connection->authority;
    const tr_function *function = call->rpc->function;
    tr_links links = tr_rpc_argument_links(call->connection);
    tr_msgpack_options format = format_from(call->connection, &links);
    call->frame = tr_frames_get(&authority->frames, authority->options.schema, call->rpc);
    tr_status status = tr_arguments_read(call->frame, call->arguments, &format, &call->error);
    if (status == TR_OK) status = tr_arguments_check(function, call->frame->args, &call->error);
    if (status != TR_OK) return tr_rpc_refuse(call, TR_DROP_BAD_ARGUMENTS, status);

    const tr_object *object = tr_net_object_at(authority, call->net)->object;
    tr_call validation = tr_frame_call(call->frame, object, object->heap, &call->error), body = validation;
    tr_fail(&call->error, TR_ERR_DENIED, "its validator refused it");
    authority->caller = call->connection;
    authority->called = call->rpc;
    status = function->validate ? function->validate(&validation) : TR_OK;
    if (status == TR_OK && (call->connection->close_reason || !tr_net_object_at(authority, call->net)->object))
        status = TR_ERR_DENIED;
    authority->incoming = call;
    status = status == TR_OK ? tr_call_run(&body) : tr_rpc_refuse(call, TR_DROP_VALIDATION, status);
    authority->incoming = NULL;
    authority->caller = NULL;
    return status;
}

static void count_refusal(const tr_incoming_call *call) {
    tr_authority *authority = call->connection->authority;
    authority->stats.calls_dropped[call->drop]++;
    /* A call that crossed its object's removal is nobody's mistake. */
    if (call->drop == TR_DROP_UNKNOWN_OBJECT) return;
    tr_authority_report(authority, call->connection, "refused %s on %s: %s",
                        call->rpc ? call->rpc->function->name : "a call", tr_id_format(call->head.id).text,
                        call->error.message);
}

bool tr_connection_has_room_for_reply(const tr_connection *connection) {
    size_t largest = tr_link_message_cost(TR_CALL_HEAD_MAX + TR_CALL_MAX);
    return tr_connection_room(connection) >= TR_MIN(largest, connection->options.queue_bytes / 2);
}

bool tr_connection_receive_call(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick) {
    tr_authority *authority = connection->authority;
    tr_incoming_call call = {.connection = connection, .drop = TR_DROP_COUNT};
    if (!tr_call_head_read(message, &call.head, &call.arguments)) {
        tr_connection_close(connection, TR_CLOSE_PROTOCOL, "a call or reply is malformed");
        return true;
    }
    if (call.head.kind == TR_MESSAGE_REPLY) {
        tr_links links = tr_rpc_argument_links(connection);
        tr_msgpack_options format = format_from(connection, &links);
        tr_replies_deliver(&connection->replies, &call.head, call.arguments, &format);
        return true;
    }
    call.wants_reply = reliable && call.head.reply_number;
    if (call.wants_reply && !tr_connection_has_room_for_reply(connection)) return false;

    tr_status status = tr_rpc_check_owner(&call);
    if (status == TR_OK && !tr_backpressure_admits(connection, call.rpc)) {
        if (reliable) return false;
        status =
            tr_rpc_refuse(&call, TR_DROP_RATE_LIMIT,
                          tr_fail(&call.error, TR_ERR_FULL, "other clients have yet to take what it has sent them"));
    }
    if (status == TR_OK && !tr_rpc_take_rate_token(connection, call.rpc, tick)) {
        /* The game's own limit is a rule of play. The default one only guards the server, so it delays and loses
         * nothing. */
        if (reliable && call.rpc->rate_limit_hz == 0) return false;
        status =
            tr_rpc_refuse(&call, TR_DROP_RATE_LIMIT, tr_fail(&call.error, TR_ERR_FULL, "it is over its rate limit"));
    }
    if (status == TR_OK) status = run(&call);
    authority->stats.calls_received++;
    if (call.drop != TR_DROP_COUNT) count_refusal(&call);
    if (call.wants_reply && !call.ticket)
        tr_authority_queue_reply(connection, call.net, call.head.reply_number, call.frame, status);
    return true;
}

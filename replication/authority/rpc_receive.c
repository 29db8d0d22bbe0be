/* A client's calls, and every check between the wire and the game's code. */
#include "replication/authority/view.h"

const char *tr_call_drop_name(tr_call_drop drop) {
    static const char *const names[TR_DROP_COUNT] = {"unknown_object", "not_server_rpc", "not_owner",
                                                     "rate_limit",     "bad_arguments",  "validation",
                                                     "no_owner",       "too_large",      "queue_full"};
    return names[drop];
}

tr_connection *tr_authority_caller(const tr_authority *authority) {
    return authority->caller;
}

/* What the client names may have gone since, so an id that does not relevancy update is null and no fault. */
static tr_status lenient_ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    const tr_links *links = user;
    (void)error;
    if (!links->ref_of || links->ref_of(links->user, id, target, ref, NULL) != TR_OK) *ref = (tr_ref){0};
    return TR_OK;
}

static tr_links lenient_links(tr_authority *authority) {
    return (tr_links){.registry = tr_schema_registry(authority->options.schema),
                      .ref_of = lenient_ref_of,
                      .user = &authority->options.host.links};
}

/* Allows a second's worth at once, and the steady rate after that. */
static bool take_rate_token(tr_connection *connection, const tr_rpc *rpc, uint64_t tick) {
    if (!connection->call_clocks) {
        connection->call_clocks =
            tr_alloc(tr_schema_rpc_count(connection->options.schema), sizeof *connection->call_clocks);
    }
    double tick_hz = connection->options.tick_hz;
    double spacing = tick_hz / (rpc->rate_limit_hz > 0 ? rpc->rate_limit_hz : (double)connection->options.calls_per_s);
    double now = (double)tick, *clock = &connection->call_clocks[rpc->number];
    if (*clock - now > TR_MAX(tick_hz - spacing, 0) + 1e-3) return false;
    *clock = TR_MAX(*clock, now) + spacing;
    return true;
}

typedef struct incoming {
    tr_connection *connection;
    tr_call_head head;
    tr_unpacker arguments;
    tr_net_index net;
    const tr_rpc *rpc;
    tr_frame *frame;
    tr_call_drop drop; /* TR_DROP_COUNT unless it was refused */
    tr_error error;
} incoming;

static tr_status refuse(incoming *call, tr_call_drop drop, tr_status status) {
    call->drop = drop;
    return status;
}

static tr_status find_target(incoming *call) {
    const tr_authority *authority = call->connection->authority;
    uint32_t net = call->connection->leaving ? TR_NONE : tr_u64_map_get(&authority->net_by_id, call->head.id);
    if (net == TR_NONE) return refuse(call, TR_DROP_UNKNOWN_OBJECT, TR_ERR_NOT_FOUND);

    const tr_net_object *net_object = tr_net_object_at(authority, net);
    if (call->head.rpc < net_object->layout->rpcs.count) call->rpc = &net_object->layout->rpcs.items[call->head.rpc];
    if (!call->rpc || !(call->rpc->function->flags & TR_FUNCTION_SERVER)) {
        return refuse(call, TR_DROP_NOT_SERVER_RPC, tr_fail(&call->error, TR_ERR_DENIED, "it is not a Server RPC"));
    }
    if (net_object->policy.owner != call->connection || call->connection->options.observer) {
        return refuse(call, TR_DROP_NOT_OWNER,
                      tr_fail(&call->error, TR_ERR_DENIED, "the client does not own the object"));
    }
    call->net = net;
    return TR_OK;
}

static tr_status run(incoming *call) {
    tr_authority *authority = call->connection->authority;
    const tr_function *function = call->rpc->function;
    tr_links links = lenient_links(authority);
    call->frame = tr_frames_get(&authority->frames, authority->options.schema, call->rpc);
    tr_status status = tr_arguments_read(call->frame, call->arguments, &links, &call->error);
    if (status == TR_OK) status = tr_arguments_check(function, call->frame->args, &call->error);
    if (status != TR_OK) return refuse(call, TR_DROP_BAD_ARGUMENTS, status);

    const tr_object *object = tr_net_object_at(authority, call->net)->object;
    tr_call validation = tr_frame_call(call->frame, object, object->heap, &call->error), body = validation;
    tr_fail(&call->error, TR_ERR_DENIED, "its validator refused it");
    authority->caller = call->connection;
    status = function->validate ? function->validate(&validation) : TR_OK;
    if (status == TR_OK && (call->connection->close_reason || !tr_net_object_at(authority, call->net)->object))
        status = TR_ERR_DENIED;
    status = status == TR_OK ? tr_call_run(&body) : refuse(call, TR_DROP_VALIDATION, status);
    authority->caller = NULL;
    return status;
}

static void count_refusal(const incoming *call) {
    tr_authority *authority = call->connection->authority;
    authority->stats.calls_dropped[call->drop]++;
    /* A call that crossed its object's removal is nobody's mistake. */
    if (call->drop == TR_DROP_UNKNOWN_OBJECT) return;
    tr_authority_report(authority, call->connection, "refused %s on %s: %s",
                        call->rpc ? call->rpc->function->name : "a call", tr_id_format(call->head.id).text,
                        call->error.message);
}

static bool has_room_for_reply(const tr_connection *connection) {
    size_t largest = tr_link_message_cost(TR_CALL_HEAD_MAX + TR_CALL_MAX);
    return tr_connection_room(connection) >= TR_MIN(largest, connection->options.queue_bytes / 2);
}

bool tr_connection_receive_call(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick) {
    tr_authority *authority = connection->authority;
    incoming call = {.connection = connection, .drop = TR_DROP_COUNT};
    if (!tr_call_head_read(message, &call.head, &call.arguments)) {
        tr_connection_close(connection, TR_CLOSE_PROTOCOL, "a call or reply is malformed");
        return true;
    }
    if (call.head.kind == TR_MESSAGE_REPLY) {
        tr_links links = lenient_links(authority);
        tr_replies_deliver(&connection->replies, &call.head, call.arguments, &links);
        return true;
    }
    bool wants_reply = reliable && call.head.reply_number;
    if (wants_reply && !has_room_for_reply(connection)) return false;

    tr_status status = find_target(&call);
    if (status == TR_OK && !take_rate_token(connection, call.rpc, tick)) {
        /* The game's own limit is a rule of play. The default one only guards the server, so it delays and loses
         * nothing. */
        if (reliable && call.rpc->rate_limit_hz == 0) return false;
        status = refuse(&call, TR_DROP_RATE_LIMIT, tr_fail(&call.error, TR_ERR_FULL, "it is over its rate limit"));
    }
    if (status == TR_OK) status = run(&call);
    authority->stats.calls_received++;
    if (call.drop != TR_DROP_COUNT) count_refusal(&call);
    if (wants_reply) tr_authority_queue_reply(connection, call.net, call.head.reply_number, call.frame, status);
    return true;
}

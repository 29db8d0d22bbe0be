/* Calls and replies on their way to clients. They wait for the end of the tick, because only then is it known who holds
 * the object, and in what state. A reliable one pins its channel, so that the object is on the client when it runs. */
#include <assert.h>

#include "replication/authority/rpc.h"

static size_t cost_of(const tr_outgoing *outgoing) {
    return tr_link_message_cost(TR_CALL_HEAD_MAX + outgoing->size);
}

/* Notes where each id of a call's arguments lies, as they are written. */
static tr_id note_id(void *user, tr_ref ref) {
    tr_authority *authority = user;
    const tr_links *links = &authority->options.host.links;
    tr_id id = links->id_of(links->user, ref);
    if (id)
        tr_vector_push(&authority->outgoing_refs,
                       (tr_outgoing_ref){authority->outgoing_bytes.length, tr_authority_find(authority, id)});
    return id;
}

static tr_links noting_links(tr_authority *authority) {
    return (tr_links){.registry = authority->options.host.links.registry, .id_of = note_id, .user = authority};
}

/* The target may lose sight of the object before the tick ends, and then needs the state that it could last see. */
static void pin_early(tr_connection *target, tr_net_index net) {
    if (!tr_connection_sees(target, net)) return;
    tr_view_pin(target, tr_view_find(&target->view, net), target->authority->tick + 1);
}

static void enqueue(tr_authority *authority, tr_outgoing outgoing) {
    outgoing.ref_count = authority->outgoing_refs.count - outgoing.first_ref;
    if (outgoing.target && outgoing.reliable) outgoing.target->reserved_bytes += cost_of(&outgoing);
    if (outgoing.net) {
        tr_net_object *net_object = tr_net_object_at(authority, outgoing.net);
        outgoing.head.id = net_object->id;
        net_object->flags |= TR_NET_CALLED;
        if (outgoing.reliable) tr_authority_force(authority, outgoing.net);
        if (outgoing.reliable && outgoing.target) pin_early(outgoing.target, outgoing.net);
    }
    tr_vector_push(&authority->outgoing, outgoing);
}

static tr_status refuse(tr_authority *authority, tr_call_drop drop, tr_status status) {
    authority->stats.calls_dropped[drop]++;
    return status;
}

static tr_status check_room(const tr_authority *authority, const tr_outgoing *outgoing, const tr_call *call) {
    size_t queued = authority->outgoing_bytes.length + (size_t)(authority->outgoing.count + 1) * TR_CALL_HEAD_MAX;
    if (queued > authority->options.call_bytes_per_tick) {
        return tr_fail(call->error, TR_ERR_FULL, "%s: this tick's calls have reached the world's limit of %u bytes",
                       call->function->name, authority->options.call_bytes_per_tick);
    }
    if (outgoing->target && outgoing->reliable && tr_connection_room(outgoing->target) < cost_of(outgoing)) {
        return tr_fail(call->error, TR_ERR_FULL, "%s: the client has not yet taken its earlier reliable calls",
                       call->function->name);
    }
    return TR_OK;
}

static tr_status await_reply(tr_authority *authority, tr_outgoing *outgoing, const tr_rpc *rpc, const tr_call *call,
                             tr_reply reply) {
    if (!reply.callback || !rpc->function->result || !outgoing->target || !outgoing->reliable) return TR_OK;
    uint64_t deadline = authority->tick + 1 + (uint64_t)ceilf(rpc->timeout_s * (float)authority->options.tick_hz);
    outgoing->head.reply_number = tr_replies_await(&outgoing->target->replies, rpc->function, reply, deadline);
    if (outgoing->head.reply_number) return TR_OK;
    return tr_fail(call->error, TR_ERR_FULL, "%s: the client owes %d replies already", rpc->function->name,
                   TR_REPLIES_MAX);
}

static tr_connection *reachable_owner(const tr_authority *authority, const tr_net_object *net_object) {
    tr_connection *owner = net_object->policy.owner;
    return owner && owner->authority == authority && !owner->close_reason &&
                   net_object->policy.scope != TR_SCOPE_NOWHERE
               ? owner
               : NULL;
}

tr_status tr_authority_call(tr_authority *authority, tr_net_index net, const tr_call *call, tr_reply reply) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_function *function = call->function;
    const tr_rpc *rpc = net_object->object ? tr_layout_find_rpc(net_object->layout, function) : NULL;
    if (!rpc || function->flags & TR_FUNCTION_SERVER) {
        return tr_fail(call->error, TR_ERR_INVALID, "%s is not a Client or NetMulticast RPC of a replicated object",
                       function->name);
    }
    tr_outgoing outgoing = {.head = {.kind = TR_MESSAGE_CALL, .rpc = (uint32_t)(rpc - net_object->layout->rpcs.items)},
                            .net = net,
                            .reliable = function->flags & TR_FUNCTION_RELIABLE,
                            .offset = authority->outgoing_bytes.length,
                            .first_ref = authority->outgoing_refs.count};
    if (function->flags & TR_FUNCTION_CLIENT) {
        outgoing.target = reachable_owner(authority, net_object);
        if (!outgoing.target) {
            return refuse(authority, TR_DROP_NO_OWNER,
                          tr_fail(call->error, TR_ERR_DENIED, "%s: no client owns this %s", function->name,
                                  net_object->layout->cls->name));
        }
    }
    tr_links links = noting_links(authority);
    tr_msgpack_options format = {.links = &links, .omitted_flags = tr_schema_omitted_flags(authority->options.schema)};
    tr_status status = tr_arguments_write(function, call->args, &format, &authority->outgoing_bytes, call->error);
    outgoing.size = authority->outgoing_bytes.length - outgoing.offset;
    if (status == TR_OK) status = check_room(authority, &outgoing, call);
    if (status == TR_OK) status = await_reply(authority, &outgoing, rpc, call, reply);
    if (status != TR_OK) {
        authority->outgoing_bytes.length = outgoing.offset;
        authority->outgoing_refs.count = outgoing.first_ref;
        return refuse(authority, status == TR_ERR_LIMIT ? TR_DROP_TOO_LARGE : TR_DROP_QUEUE_FULL, status);
    }
    outgoing.is_relayed = outgoing.reliable && authority->caller && outgoing.target != authority->caller;
    if (outgoing.is_relayed) {
        outgoing.caller_id = authority->caller->options.client_id;
        tr_backpressure_charge(authority, cost_of(&outgoing));
    }
    enqueue(authority, outgoing);
    return TR_OK;
}

void tr_authority_queue_reply(tr_connection *connection, tr_net_index net, uint32_t number, const tr_frame *frame,
                              tr_status status) {
    tr_authority *authority = connection->authority;
    tr_outgoing outgoing = {.head = {.kind = TR_MESSAGE_REPLY, .reply_number = number},
                            .target = connection,
                            .reliable = true,
                            .offset = authority->outgoing_bytes.length,
                            .first_ref = authority->outgoing_refs.count};
    tr_links links = noting_links(authority);
    tr_msgpack_options format = {.links = &links, .omitted_flags = tr_schema_omitted_flags(authority->options.schema)};
    outgoing.head.status = tr_result_write(frame, status, &format, &authority->outgoing_bytes);
    if (outgoing.head.status != TR_OK) authority->outgoing_refs.count = outgoing.first_ref;
    outgoing.size = authority->outgoing_bytes.length - outgoing.offset;
    /* So that whoever awaits the reply sees what the call did to its object. */
    if (status == TR_OK && tr_net_object_at(authority, net)->object && tr_connection_sees(connection, net))
        outgoing.net = net;
    enqueue(authority, outgoing);
}

/* Builds the message, with the ids that this connection may not learn withheld. */
static void build_message(tr_connection *connection, const tr_outgoing *outgoing, tr_string *message) {
    const tr_authority *authority = connection->authority;
    const char *bytes = authority->outgoing_bytes.data;
    uint32_t copied = outgoing->offset, end = outgoing->offset + outgoing->size;
    tr_call_head_write(&outgoing->head, message);
    for (uint32_t i = 0; i < outgoing->ref_count; i++) {
        tr_outgoing_ref ref = authority->outgoing_refs.items[outgoing->first_ref + i];
        tr_unpacker in = tr_unpacker_make(bytes + ref.offset, end - ref.offset);
        if (tr_disclose_id(connection, ref.net, tr_unpack_uint(&in))) continue;
        tr_string_append(message, bytes + copied, ref.offset - copied);
        tr_pack_uint(message, tr_id_withheld_key(i));
        copied = (uint32_t)((const char *)in.at - bytes);
    }
    tr_string_append(message, bytes + copied, end - copied);
}

static void send_to(tr_connection *connection, uint32_t channel_id, const tr_outgoing *outgoing) {
    tr_authority *authority = connection->authority;
    if (connection->close_reason) return;
    if (outgoing->ref_count || authority->message.length == 0) build_message(connection, outgoing, &authority->message);
    /* A multicast may not use room that was promised to this client's own calls. */
    size_t cost = tr_link_message_cost(authority->message.length);
    bool fits = !outgoing->reliable || tr_connection_multicast_room(connection) >= cost;
    if (fits && tr_message_send(connection->link, outgoing->reliable, &authority->message) == TR_OK) {
        if (outgoing->is_relayed && outgoing->caller_id != connection->options.client_id)
            connection->relayed.backlog += (uint32_t)cost;
        authority->stats.calls_sent += outgoing->head.kind == TR_MESSAGE_CALL;
        if (outgoing->reliable && channel_id != TR_NONE) tr_view_pin(connection, channel_id, authority->tick);
        return;
    }
    authority->stats.calls_dropped[TR_DROP_QUEUE_FULL]++;
    if (outgoing->reliable) {
        tr_connection_close(connection, TR_CLOSE_OVERLOADED,
                            "it could not keep up with reliable calls: %u bytes wait for it",
                            tr_link_get_stats(connection->link)->queued_bytes);
    }
}

static void send_to_target(const tr_outgoing *outgoing) {
    tr_connection *connection = outgoing->target;
    if (!outgoing->reliable) {
        if (tr_connection_sees(connection, outgoing->net)) send_to(connection, TR_NONE, outgoing);
        return;
    }
    /* It was accepted, so it arrives even if the object has left the client's view since. */
    assert(connection->reserved_bytes >= cost_of(outgoing));
    connection->reserved_bytes -= cost_of(outgoing);
    send_to(connection, outgoing->net && !connection->close_reason ? tr_view_open(connection, outgoing->net) : TR_NONE,
            outgoing);
}

static void send_to_watchers(tr_authority *authority, const tr_outgoing *outgoing) {
    TR_EACH_WATCHER (watcher, authority, outgoing->net) {
        unsigned relevancy_flags = watcher.connection->view.channels.items[watcher.channel_id].relevancy_flags;
        if (relevancy_flags & TR_RELEVANCY_WANTED) send_to(watcher.connection, watcher.channel_id, outgoing);
    }
}

void tr_authority_send_calls(tr_authority *authority) {
    for (uint32_t i = 0; i < authority->outgoing.count; i++) {
        tr_outgoing *outgoing = &authority->outgoing.items[i];
        tr_net_object_at(authority, outgoing->net)->flags &= ~(uint32_t)TR_NET_CALLED;
        if (outgoing->cancelled) continue;
        outgoing->head.tick = outgoing->reliable && outgoing->net ? authority->tick : 0;
        authority->message.length = 0;
        if (outgoing->target) {
            send_to_target(outgoing);
        } else {
            send_to_watchers(authority, outgoing);
        }
    }
    authority->outgoing.count = 0;
    authority->outgoing_bytes.length = 0;
    authority->outgoing_refs.count = 0;
}

void tr_authority_cancel_calls(tr_authority *authority, const tr_connection *connection) {
    for (uint32_t i = 0; i < authority->outgoing.count; i++) {
        if (authority->outgoing.items[i].target == connection) authority->outgoing.items[i].cancelled = true;
    }
}

/* A client's calls and replies, both ways. */
#include "reflect/serialize/id_refs.h"
#include "replication/replica/internal.h"

static tr_id id_as_held(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static tr_id id_if_here(void *user, tr_ref ref) {
    return tr_replica_set_find(user, ref.bits) ? ref.bits : 0;
}

tr_links tr_replica_set_links(const tr_replica_set *set) {
    const tr_registry *registry = set->info.schema ? tr_schema_registry(set->info.schema) : NULL;
    return (tr_links){registry, id_if_here, tr_id_as_ref, (void *)set};
}

/* The server may well have what this client does not. */
static tr_links wire_links(const tr_replica_set *set) {
    tr_links links = tr_replica_set_links(set);
    links.id_of = id_as_held;
    return links;
}

static tr_status send_call(tr_replica_set *set, tr_call_head head, const tr_function *function, void *const *args,
                           tr_error *error) {
    tr_links links = wire_links(set);
    tr_call_head_write(&head, &set->message);
    tr_status status = tr_arguments_write(function, args, &(tr_msgpack_options){.links = &links}, &set->message, error);
    if (status != TR_OK) return status;
    status = tr_message_send(set->link, function->flags & TR_FUNCTION_RELIABLE, &set->message);
    return status == TR_OK
               ? TR_OK
               : tr_fail(error, status, "%s: the server has not yet taken the earlier calls", function->name);
}

tr_status tr_replica_set_call(tr_replica_set *set, const tr_replica *replica, const tr_function *function,
                              void *const *args, tr_reply reply, tr_error *error) {
    const tr_layout *layout = tr_entry_of(replica)->layout;
    const tr_rpc *rpc = tr_layout_find_rpc(layout, function);
    if (set->close_reason) return tr_fail(error, TR_ERR_CLOSED, "the connection is closed");
    if (!rpc || !(function->flags & TR_FUNCTION_SERVER)) {
        return tr_fail(error, TR_ERR_DENIED, "%s is not a Server RPC of %s", function->name, replica->cls->name);
    }
    if (!(replica->audience & TR_AUDIENCE_OWNER) || replica->torn_off) {
        return tr_fail(error, TR_ERR_DENIED, "%s: this client does not own %s %s", function->name, replica->cls->name,
                       tr_id_format(replica->id).text);
    }
    tr_status status = tr_arguments_check(function, args, error);
    if (status != TR_OK) return status;

    tr_call_head head = {.kind = TR_MESSAGE_CALL, .id = replica->id, .rpc = (uint32_t)(rpc - layout->rpcs.items)};
    if (reply.callback && function->result) {
        uint64_t deadline_ns = set->now_ns + (uint64_t)((double)rpc->timeout_s * TR_NS_PER_S);
        head.reply_number = tr_replies_await(&set->replies, function, reply, deadline_ns);
        if (!head.reply_number)
            return tr_fail(error, TR_ERR_FULL, "%s: %d replies are awaited already", function->name, TR_REPLIES_MAX);
    }
    status = send_call(set, head, function, args, error);
    if (status != TR_OK && head.reply_number) set->replies.awaited.count--;
    return status;
}

uint32_t tr_replica_set_defer_reply(tr_replica_set *set) {
    uint32_t number = set->reply_owed;
    set->reply_owed = 0;
    return number;
}

tr_status tr_replica_set_reply(tr_replica_set *set, uint32_t number, const tr_frame *frame, tr_status status) {
    tr_links links = wire_links(set);
    tr_call_head head = {.kind = TR_MESSAGE_REPLY, .reply_number = number, .status = status};
    tr_call_head_write(&head, &set->message);
    head.status = tr_result_write(frame, status, &(tr_msgpack_options){.links = &links}, &set->message);
    if (head.status != status) {
        tr_call_head_write(&head, &set->message);
        tr_pack_nil(&set->message);
    }
    return tr_message_send(set->link, true, &set->message);
}

static void run(tr_replica_set *set, tr_replica *replica, const tr_call_head *head, tr_unpacker arguments) {
    const tr_replica_set_listener *listener = &set->options.listener;
    const tr_layout *layout = tr_entry_of(replica)->layout;
    if (head->rpc >= layout->rpcs.count) {
        tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "the server called a function that %s lacks", replica->cls->name);
        return;
    }
    tr_error error;
    tr_links links = wire_links(set);
    tr_frame *frame = tr_frames_get(&set->frames, set->info.schema, &layout->rpcs.items[head->rpc]);
    set->reply_owed = head->reply_number;
    tr_status status = tr_arguments_read(frame, arguments, &(tr_msgpack_options){.links = &links}, &error);
    if (status == TR_OK) {
        tr_call call = tr_frame_call(frame, replica->object, NULL, &error);
        set->info.calls_received++;
        status = listener->on_call ? listener->on_call(listener->user, replica, &call) : TR_ERR_NOT_FOUND;
    }
    if (set->reply_owed) tr_replica_set_reply(set, tr_replica_set_defer_reply(set), frame, status);
}

bool tr_replica_set_take_call(tr_replica_set *set, tr_bytes message, bool reliable) {
    tr_call_head head;
    tr_unpacker rest;
    if (!tr_call_head_read(message, &head, &rest)) {
        tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "a call or reply is malformed");
        return true;
    }
    tr_replica *replica = tr_replica_set_find(set, head.id);
    if (reliable && head.id && (!replica || replica->tick < head.tick)) return false;

    if (head.kind == TR_MESSAGE_REPLY) {
        tr_links links = wire_links(set);
        tr_replies_deliver(&set->replies, &head, rest, &(tr_msgpack_options){.links = &links});
    } else if (replica && !replica->torn_off) {
        if (head.reply_number && tr_link_queue_room(set->link) < tr_link_message_cost(TR_CALL_HEAD_MAX + TR_CALL_MAX))
            return !reliable;
        run(set, replica, &head, rest);
    }
    return true;
}

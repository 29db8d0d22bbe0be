#include "replication/call.h"

#include <inttypes.h>

#include "base/error_path.h"

void tr_message_begin(tr_string *out, uint8_t kind) {
    tr_string_set_bytes(out, (const char *)&kind, 1);
}

tr_unpacker tr_message_rest(tr_bytes message) {
    return tr_unpacker_make(message.data + 1, message.size - 1);
}

tr_status tr_message_send(tr_link *link, bool reliable, const tr_string *message) {
    return (reliable ? tr_link_send_reliable : tr_link_send_unreliable)(link, message->data, message->length);
}

static size_t size_limit(bool reliable) {
    return reliable ? TR_CALL_MAX : TR_UNRELIABLE_CALL_MAX;
}

tr_status tr_host_message_build(tr_string *out, uint8_t kind, bool reliable, tr_bytes content) {
    if (kind < TR_MESSAGE_HOST) return TR_ERR_INVALID;
    if (content.size > size_limit(reliable)) return TR_ERR_LIMIT;
    tr_message_begin(out, kind);
    if (content.size) tr_string_append(out, (const char *)content.data, content.size);
    return TR_OK;
}

void tr_call_head_write(const tr_call_head *head, tr_string *out) {
    bool is_call = head->kind == TR_MESSAGE_CALL;
    tr_message_begin(out, (uint8_t)head->kind);
    tr_pack_uint(out, head->id);
    tr_pack_uint(out, head->tick);
    tr_pack_uint(out, is_call ? head->rpc : head->reply_number);
    tr_pack_uint(out, is_call ? head->reply_number : (uint32_t)head->status);
}

bool tr_call_head_read(tr_bytes message, tr_call_head *head, tr_unpacker *rest) {
    *rest = tr_message_rest(message);
    *head = (tr_call_head){.kind = (tr_message_kind)message.data[0]};
    head->id = tr_unpack_uint(rest);
    head->tick = tr_unpack_uint(rest);
    if (head->kind == TR_MESSAGE_CALL) head->rpc = tr_unpack_uint32(rest);
    head->reply_number = tr_unpack_uint32(rest);
    if (head->kind == TR_MESSAGE_REPLY) head->status = (tr_status)(uint8_t)tr_unpack_uint32(rest);
    return !rest->failed;
}

tr_status tr_arguments_write(const tr_function *function, void *const *args, const tr_msgpack_options *format,
                             tr_string *out, tr_error *error) {
    size_t start = out->length, limit = size_limit(function->flags & TR_FUNCTION_RELIABLE);
    tr_pack_array(out, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_msgpack_write(function->params[i]->type, args[i], format, out);
    }
    if (out->length - start <= limit) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "the arguments of %s take %zu bytes; the limit is %zu", function->name,
                   out->length - start, limit);
}

static tr_status read_value(const tr_type *type, void *value, tr_unpacker *in, const tr_msgpack_options *format,
                            tr_error *error) {
    tr_bytes bytes = tr_unpack_skip(in);
    if (in->failed) return tr_fail(error, TR_ERR_INVALID, "the value is cut short");
    return tr_msgpack_read(type, value, bytes, format, error);
}

tr_status tr_arguments_read(tr_frame *frame, tr_unpacker in, const tr_msgpack_options *format, tr_error *error) {
    const tr_function *function = frame->function;
    uint32_t count = tr_unpack_array(&in);
    if (in.failed || count != function->param_count) {
        return tr_fail(error, TR_ERR_INVALID, "%" PRIu32 " arguments; expected %" PRIu32, count, function->param_count);
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_status status = read_value(function->params[i]->type, frame->args[i], &in, format, error);
        if (status != TR_OK) return tr_fail_in_value(error, status, function->params[i]->name);
    }
    return tr_unpack_finished(&in) ? TR_OK : tr_fail(error, TR_ERR_INVALID, "bytes follow the arguments");
}

tr_status tr_arguments_check(const tr_function *function, void *const *args, tr_error *error) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < function->param_count && status == TR_OK; i++) {
        status = tr_property_check(function->params[i], args[i], error);
    }
    return status;
}

tr_status tr_result_write(const tr_frame *frame, tr_status status, const tr_msgpack_options *format, tr_string *out) {
    uint32_t start = out->length;
    if (status == TR_OK && !frame->function->result) status = TR_ERR_TYPE;
    if (status == TR_OK) {
        tr_msgpack_write(frame->function->result->type, frame->result, format, out);
        if (out->length - start <= TR_CALL_MAX) return TR_OK;
        out->length = start;
        status = TR_ERR_LIMIT;
    }
    tr_pack_nil(out);
    return status;
}

tr_frame *tr_frames_get(tr_frames *frames, const tr_schema *schema, const tr_rpc *rpc) {
    if (!frames->by_number) {
        frames->count = tr_schema_rpc_count(schema);
        frames->by_number = tr_alloc(frames->count, sizeof *frames->by_number);
    }
    tr_frame **place = &frames->by_number[rpc->number];
    if (!*place) {
        *place = tr_alloc(1, sizeof **place);
        tr_frame_init(*place, rpc->function, NULL, NULL);
    }
    tr_frame *frame = *place;
    frame->function = rpc->function;
    /* One caller's result must never reach the next. */
    const tr_property *result = rpc->function->result;
    if (result) {
        tr_value_destroy(result->type, frame->result);
        tr_value_init(result->type, frame->result);
    }
    return frame;
}

void tr_frames_free(tr_frames *frames) {
    for (uint32_t i = 0; i < frames->count; i++) {
        if (frames->by_number[i]) tr_frame_destroy(frames->by_number[i]);
        free(frames->by_number[i]);
    }
    free(frames->by_number);
    *frames = (tr_frames){0};
}

uint32_t tr_replies_await(tr_replies *replies, const tr_function *function, tr_reply reply, uint64_t deadline) {
    if (replies->awaited.count == TR_REPLIES_MAX) return 0;
    replies->last_number = replies->last_number % UINT32_MAX + 1;
    tr_vector_push(&replies->awaited, (tr_awaited){replies->last_number, deadline, function, reply});
    return replies->last_number;
}

/* It leaves the list before its callback runs, since that may call again. */
static tr_awaited take(tr_replies *replies, uint32_t index) {
    tr_awaited awaited = replies->awaited.items[index];
    tr_vector_swap_remove(&replies->awaited, index);
    return awaited;
}

void tr_replies_deliver(tr_replies *replies, const tr_call_head *head, tr_unpacker in,
                        const tr_msgpack_options *format) {
    uint32_t index = 0;
    while (index < replies->awaited.count && replies->awaited.items[index].number != head->reply_number) index++;
    if (index == replies->awaited.count) return;

    tr_awaited awaited = take(replies, index);
    const tr_type *type = awaited.function->result->type;
    max_align_t small[8];
    void *result = type->size <= sizeof small ? small : tr_alloc(1, type->size);
    tr_value_init(type, result);
    tr_status status = head->status == TR_OK ? read_value(type, result, &in, format, NULL) : head->status;
    if (status == TR_OK && format->client_id) status = tr_property_check(awaited.function->result, result, NULL);
    awaited.reply.callback(awaited.reply.user, status, status == TR_OK ? result : NULL);
    tr_value_destroy(type, result);
    if (result != small) free(result);
}

void tr_replies_expire(tr_replies *replies, uint64_t now, tr_status status) {
    for (uint32_t i = 0; i < replies->awaited.count;) {
        if (replies->awaited.items[i].deadline > now) {
            i++;
            continue;
        }
        tr_awaited awaited = take(replies, i);
        awaited.reply.callback(awaited.reply.user, status, NULL);
    }
}

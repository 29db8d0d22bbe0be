/* RPCs in both directions. A reply comes as an event, and goes whenever the host has its answer. */
#include "base/try.h"
#include "client/core/flat/internal.h"
#include "reflect/serialize/msgpack.h"

typedef struct awaited_reply {
    tr_flat *flat;
    uint32_t tag;
    const tr_type *type;
} awaited_reply;

static void on_reply(void *user, tr_status status, const void *result) {
    awaited_reply *awaited = user;
    tr_string *out = tr_flat_begin_event(awaited->flat, TR_FLAT_REPLY, 3);
    tr_pack_uint(out, awaited->tag);
    tr_pack_text(out, tr_status_name(status));
    if (result) {
        tr_flat_pack_value(awaited->flat, awaited->type, result, out);
    } else {
        tr_pack_nil(out);
    }
    free(awaited);
}

static tr_status read_arguments(tr_flat *flat, tr_frame *frame, tr_unpacker in) {
    const tr_function *function = frame->function;
    uint32_t count = tr_unpack_array(&in);
    if (in.failed || count > function->param_count) {
        return tr_fail(&flat->error, TR_ERR_INVALID, "expected up to %u arguments", function->param_count);
    }
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        if (i >= count && !param->default_value)
            return tr_fail(&flat->error, TR_ERR_INVALID, "%s is missing", param->name);
        if (i >= count || tr_msgpack_take_default(&in, param)) continue;
        tr_status status = tr_flat_unpack_value(flat, param->type, frame->args[i], tr_unpack_skip(&in));
        if (status != TR_OK) return tr_fail_within(&flat->error, status, "%s", param->name);
    }
    return TR_OK;
}

static tr_status send_frame(tr_flat *flat, const tr_replica *replica, const tr_frame *frame, uint32_t tag) {
    const tr_property *result = frame->function->result;
    awaited_reply *awaited = result ? tr_alloc(1, sizeof *awaited) : NULL;
    if (awaited) *awaited = (awaited_reply){flat, tag, result->type};
    tr_reply reply = {awaited ? on_reply : NULL, awaited};
    tr_status status = tr_client_call(flat->client, replica, frame->function, frame->args, reply, &flat->error);
    if (status != TR_OK) free(awaited);
    return status;
}

tr_status tr_flat_call(tr_flat *flat, uint32_t handle, uint32_t function, const void *args, uint32_t size,
                       uint32_t tag) {
    const tr_replica *replica = tr_flat_find(flat, handle);
    if (!replica) return TR_ERR_NOT_FOUND;
    if (function >= replica->cls->function_count) {
        return tr_fail(&flat->error, TR_ERR_NOT_FOUND, "%s has no function number %u", replica->cls->name, function);
    }
    tr_frame frame;
    const tr_function *callee = replica->cls->functions[function];
    tr_status status = tr_frame_init(&frame, callee, NULL, &flat->error);
    if (status == TR_OK) status = read_arguments(flat, &frame, tr_unpacker_make(args, size));
    if (status == TR_OK) {
        status = send_frame(flat, replica, &frame, tag);
    } else {
        tr_fail_within(&flat->error, status, "%s.%s", replica->cls->name, callee->name);
    }
    tr_frame_destroy(&frame);
    return status;
}

static void forget_unanswered(tr_flat *flat, uint32_t index) {
    tr_flat_unanswered *items = flat->unanswered.items;
    flat->unanswered.count--;
    memmove(&items[index], &items[index + 1], (flat->unanswered.count - index) * sizeof *items);
}

/* The numbers are our own, because the wire's start again after a rejoin. A server awaits at most TR_REPLIES_MAX, so
 * beyond that it has given up on the oldest. */
static uint32_t defer_reply(tr_flat *flat, const tr_function *function) {
    uint32_t wire_number = tr_client_defer_reply(flat->client);
    if (!wire_number) return 0;
    if (flat->unanswered.count == TR_REPLIES_MAX) forget_unanswered(flat, 0);
    flat->last_call_number = flat->last_call_number % INT32_MAX + 1;
    tr_vector_push(&flat->unanswered, (tr_flat_unanswered){flat->last_call_number, wire_number, function});
    return flat->last_call_number;
}

tr_status tr_flat_on_call(void *user, tr_client *client, tr_replica *replica, tr_call *call) {
    (void)client;
    const tr_function *function = call->function;
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_CALL, 4);
    tr_pack_uint(out, tr_flat_handle_of(replica));
    tr_pack_uint(out, function->slot);
    tr_pack_array(out, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_flat_pack_value(user, function->params[i]->type, call->args[i], out);
    }
    tr_pack_uint(out, defer_reply(user, function));
    return TR_OK;
}

tr_status tr_flat_reply(tr_flat *flat, uint32_t number, tr_status status, const void *result, uint32_t size) {
    uint32_t index = 0;
    while (index < flat->unanswered.count && flat->unanswered.items[index].number != number) index++;
    if (index == flat->unanswered.count) return tr_fail(&flat->error, TR_ERR_NOT_FOUND, "no call awaits that reply");
    if ((unsigned)status > TR_ERR_IO) return tr_fail(&flat->error, TR_ERR_RANGE, "%d is not a status", (int)status);
    tr_flat_unanswered call = flat->unanswered.items[index];

    tr_frame frame;
    tr_status outcome = tr_frame_init(&frame, call.function, NULL, &flat->error);
    if (outcome == TR_OK && status == TR_OK && frame.result) {
        outcome = tr_flat_unpack_value(flat, call.function->result->type, frame.result, (tr_bytes){result, size});
    }
    if (outcome == TR_OK) outcome = tr_client_reply(flat->client, call.wire_number, &frame, status, &flat->error);
    if (outcome == TR_OK) forget_unanswered(flat, index);
    tr_frame_destroy(&frame);
    return outcome;
}

/* The route that calls an actor's function, as the game itself would on the server. */
#include <troupe/json.h>

#include "base/try.h"
#include "server/services/admin/members.h"
#include "server/services/admin/routes.h"

static json_t *describe_outcome(const tr_frame *frame, const tr_links *links) {
    const tr_function *function = frame->function;
    json_t *outputs = json_object();
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        if (!(param->flags & (TR_PARAM_OUT | TR_PARAM_REF))) continue;
        json_object_set_new(outputs, param->name, tr_value_to_jansson(param->type, frame->args[i], links));
    }
    bool has_result = function->result && !(function->flags & TR_FUNCTION_CLIENT);
    json_t *result = has_result ? tr_value_to_jansson(function->result->type, frame->result, links) : json_null();
    return json_pack("{s:o, s:o}", "result", result, "out", outputs);
}

/* A body may count on its validator, so an operator's arguments pass it too. */
static tr_status run(tr_call call) {
    const tr_function *function = call.function;
    if (function->flags & (TR_FUNCTION_CLIENT | TR_FUNCTION_MULTICAST)) return tr_call_send(&call, (tr_reply){0});
    tr_call check = call;
    if (function->validate && function->validate(&check) != TR_OK) {
        return tr_fail(call.error, TR_ERR_INVALID, "its validator refused these arguments");
    }
    return tr_call_run(&call);
}

static tr_status call_with(tr_exchange *exchange, tr_frame *frame, const json_t *args) {
    const tr_links *links = tr_world_links(exchange->world);
    if (tr_frame_from_jansson(frame, args, links, exchange->error) != TR_OK) return TR_ERR_INVALID;

    tr_status status = run(tr_frame_call(frame, exchange->object, tr_world_heap(exchange->world), exchange->error));
    if (status == TR_OK) return tr_exchange_answer(exchange, describe_outcome(frame, links));
    if (!*exchange->error->message)
        tr_fail(exchange->error, status, "the world refused it (%s); the log may say why", tr_status_name(status));
    /* The route was found, and the operator is allowed: it is the world that says no. */
    bool conflict = status == TR_ERR_DENIED || status == TR_ERR_NOT_FOUND;
    return tr_fail_within(exchange->error, conflict ? TR_ERR_STATE : status, "%s", frame->function->name);
}

tr_status tr_route_call(tr_exchange *exchange) {
    const tr_function *function;
    if (tr_lookup_function(exchange->object->cls, exchange->name, &function, exchange->error) != TR_OK)
        return TR_ERR_NOT_FOUND;
    json_t *args = NULL;
    TR_TRY(tr_field_object(exchange->body, "args", &args, exchange->error));

    tr_frame frame;
    TR_TRY(tr_frame_init(&frame, function, NULL, exchange->error));
    tr_status status = call_with(exchange, &frame, args);
    tr_frame_destroy(&frame);
    return status;
}

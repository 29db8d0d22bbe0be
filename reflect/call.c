#include <troupe/call.h>

#include "reflect/heap.h"
#include "reflect/registry_internal.h"
#include "reflect/wildcard.h"

static tr_status refuse(const tr_call *call, tr_status status, const char *cause) {
    return tr_fail(call->error, status, "%s.%s %s", call->function->scope, call->function->name, cause);
}

/* What self's class runs for the function, or NULL if it has no such function. */
static const tr_function *override_in(const tr_class *cls, const tr_function *function) {
    if (function->owner) return tr_class_is(cls, function->owner) ? cls->functions[function->slot] : NULL;
    const tr_function *named = tr_class_find_function(cls, function->name);
    for (const tr_function *base = named; base; base = base->overrides) {
        if (base == function) return named;
    }
    /* An inherited function can serve an interface without overriding anything. */
    for (uint32_t i = 0; i < cls->interface_count; i++) {
        const tr_interface *interface = cls->interfaces[i];
        if (function->slot < interface->function_count && interface->functions[function->slot] == function) {
            return named;
        }
    }
    return NULL;
}

static tr_status run_thunk(tr_call *call) {
    tr_heap *heap = call->heap;
    if (!heap) return call->function->thunk(call);
    const tr_object *self = call->self;
    tr_running outer = heap->running;
    heap->running = (tr_running){self ? self->cls : NULL, call->function};
    tr_status status = call->function->thunk(call);
    heap->running = outer;
    return status;
}

static tr_status run_body(tr_call *call, const tr_function *body) {
    if (!body->thunk) return body->flags & TR_FUNCTION_EVENT ? TR_OK : refuse(call, TR_ERR_STATE, "has no body here");
    if (body->flags & TR_FUNCTION_WILDCARDS) TR_TRY(tr_wildcards_check(body, call->types, call->error));

    tr_object *self = call->self;
    if (self && !(body->flags & (TR_FUNCTION_CONST | TR_FUNCTION_STATIC))) {
        if (self == self->cls->defaults) return refuse(call, TR_ERR_DENIED, "would change a class default object");
        tr_object_touch(self);
    }
    if (self && !call->heap) call->heap = self->heap;

    const tr_function *called = call->function;
    call->function = body;
    call->args_read = 0;
    tr_status status = run_thunk(call);
    call->function = called;
    return status;
}

static tr_status run(tr_call *call, bool exact) {
    if (call->function->flags & TR_FUNCTION_STATIC) return run_body(call, call->function);
    const tr_object *self = call->self;
    if (!self) return refuse(call, TR_ERR_NOT_FOUND, "needs an object");
    const tr_function *body = override_in(self->cls, call->function);
    if (!body) {
        return tr_fail(call->error, TR_ERR_TYPE, "%s.%s cannot be called on a %s", call->function->scope,
                       call->function->name, self->cls->name);
    }
    return run_body(call, exact ? call->function : body);
}

tr_status tr_call_run(tr_call *call) {
    return run(call, false);
}

tr_status tr_call_run_exact(tr_call *call) {
    return run(call, true);
}

void tr_heap_set_rpc_sender(tr_heap *heap, tr_rpc_sender sender) {
    heap->rpc_sender = sender;
}

static tr_status run_and_reply(tr_call *call, tr_reply reply) {
    const tr_property *result = call->function->result;
    tr_call local = *call;
    if (result && !call->result) local.result = tr_alloc_aligned(result->type->size, result->type->align);
    tr_status status = tr_call_run(&local);
    if (status == TR_OK) reply.callback(reply.user, TR_OK, local.result);
    if (result && !call->result) {
        tr_value_destroy(result->type, local.result);
        free(local.result);
    }
    return status;
}

tr_status tr_call_send(tr_call *call, tr_reply reply) {
    const tr_object *self = call->self;
    if (!self) return refuse(call, TR_ERR_NOT_FOUND, "needs an object");
    if (!call->heap) call->heap = self->heap;
    if (call->heap && call->heap->rpc_sender) return call->heap->rpc_sender(call, reply);
    return reply.callback ? run_and_reply(call, reply) : tr_call_run(call);
}

/* Calling reflected functions. Arguments are borrowed for the length of the call. */
#pragma once

#include <troupe/object.h>

TR_BEGIN_DECLS

struct tr_call {
    const tr_function *function;
    void *self;                  /* NULL for a static function */
    void *const *args;           /* the address of each parameter's value */
    const tr_type *const *types; /* of each argument, where the function has wildcards; else may be NULL */
    void *result;                /* a valid value of the result's type, or NULL to discard it */
    tr_heap *heap;               /* resolves references among the arguments; may be NULL */
    tr_error *error;
    uint32_t args_read; /* a custom thunk's place in the arguments; start it at 0 */
};

/* Runs the function's body here, even if it is an RPC: the override in self's class, after touching self unless the
 * function is const. An event without a body does nothing. */
TR_API tr_status tr_call_run(tr_call *call);

/* Receives the outcome of an RPC that returns a value, exactly once. `result` is borrowed, and NULL unless TR_OK. */
typedef struct tr_reply {
    void (*callback)(void *user, tr_status status, const void *result);
    void *user;
} tr_reply;

/* The heap's host decides where an RPC goes. Without a sender, it runs here. */
typedef tr_status (*tr_rpc_sender)(tr_call *call, tr_reply reply);
TR_API void tr_heap_set_rpc_sender(tr_heap *heap, tr_rpc_sender sender);
/* What generated RPC senders call. After a refusal the reply's callback is not called. */
TR_API tr_status tr_call_send(tr_call *call, tr_reply reply);

TR_END_DECLS

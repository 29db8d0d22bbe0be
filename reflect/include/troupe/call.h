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

/* The same, but with exactly call->function's body: how an override calls the function that it overrides. */
TR_API tr_status tr_call_run_exact(tr_call *call);

/* Owns the arguments and the result of a call that is put together at run time. */
typedef struct tr_frame {
    const tr_function *function;
    void *args[TR_PARAMS_MAX];
    const tr_type *types[TR_PARAMS_MAX];
    void *result; /* NULL if the function has none */
    void *memory;
} tr_frame;

/* Each argument starts at its default. `types` is as for tr_function_resolve and must decide every wildcard; without
 * wildcards it may be NULL, and then this cannot fail. Destroying a frame that failed is harmless. */
TR_API tr_status tr_frame_init(tr_frame *frame, const tr_function *function, const tr_type *const *types,
                               tr_error *error);
/* Frees the arguments and the result. */
TR_API void tr_frame_destroy(tr_frame *frame);
/* A call on the frame's values, to run or send. `self` is NULL for a static function. */
TR_API tr_call tr_frame_call(tr_frame *frame, const void *self, tr_heap *heap, tr_error *error);

/* An argument or the result of a call by name. `value` points to the caller's own variable. */
typedef struct tr_named_arg {
    const char *name; /* a parameter's, or "return" */
    const tr_type *type;
    void *value;
} tr_named_arg;

/* Runs a function with arguments in any order, checking their types. An input that is left out takes its default, and
 * an output is discarded. */
TR_API tr_status tr_function_call(const tr_function *function, const void *self, tr_heap *heap,
                                  const tr_named_arg *args, uint32_t count, tr_error *error);
/* As tr_function_call, for the function of that name in the object's class. */
TR_API tr_status tr_object_call(const void *self, const char *function, const tr_named_arg *args, uint32_t count,
                                tr_error *error);

/* Receives the outcome of an RPC that returns a value, exactly once. `result` is borrowed, and NULL unless TR_OK. */
typedef struct tr_reply {
    void (*callback)(void *user, tr_status status, const void *result);
    void *user;
} tr_reply;

/* What generated RPC senders call. After a refusal the reply's callback is not called. */
TR_API tr_status tr_call_send(tr_call *call, tr_reply reply);

TR_END_DECLS

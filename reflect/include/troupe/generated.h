/* What the code that troupe-gen writes is built on. A game has no need to call any of it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <troupe/delegate.h>
#include <troupe/registry.h>
#include <troupe/thunk.h>

TR_BEGIN_DECLS

typedef enum tr_generated_sort {
    TR_GENERATED_TYPE,
    TR_GENERATED_CLASS,
    TR_GENERATED_INTERFACE,
    TR_GENERATED_FUNCTION,
} tr_generated_sort;

#ifdef __GNUC__
#define TR_GENERATED_COLD __attribute__((cold, noinline, unused))
#define TR_GENERATED_LOAD(cache) __atomic_load_n(cache, __ATOMIC_ACQUIRE)
#define TR_GENERATED_STORE(cache, value) __atomic_store_n(cache, value, __ATOMIC_RELEASE)
#else /* MSVC, whose volatile accesses acquire and release under /volatile:ms, its default on x86 and x64 */
#define TR_GENERATED_COLD
#define TR_GENERATED_LOAD(cache) (*(const void *volatile *)(cache))
#define TR_GENERATED_STORE(cache, value) (*(const void *volatile *)(cache) = (value))
#endif

/* A NULL `module` is the core. Whoever loads a module reports a bad one first, so a miss here is a broken build. */
TR_GENERATED_COLD static const void *tr_generated_look_up(const tr_module *(*module)(void), tr_generated_sort sort,
                                                          const char *name) {
    tr_error error = {TR_ERR_NOT_FOUND, "it is not in its module"};
    const tr_registry *registry = module ? tr_module_registry(module(), &error) : tr_registry_core();
    const void *found = NULL;
    if (registry && sort == TR_GENERATED_TYPE) found = tr_registry_type(registry, name, &error);
    if (registry && sort == TR_GENERATED_CLASS) found = tr_registry_find_class(registry, name);
    if (registry && sort == TR_GENERATED_INTERFACE) found = tr_registry_find_interface(registry, name);
    if (registry && sort == TR_GENERATED_FUNCTION) found = tr_registry_find_function(registry, name);
    if (found) return found;
    fprintf(stderr, "troupe: cannot describe %s: %s\n", name, error.message);
    abort();
}

/* Threads that race here store the same pointer. */
static inline const void *tr_generated_find(const void **cache, const tr_module *(*module)(void),
                                            tr_generated_sort sort, const char *name) {
    const void *found = TR_GENERATED_LOAD(cache);
    if (found) return found;
    found = tr_generated_look_up(module, sort, name);
    TR_GENERATED_STORE(cache, found);
    return found;
}

static inline tr_heap *tr_generated_heap_of(const void *object) {
    return object ? ((const tr_object *)object)->heap : NULL;
}

static inline tr_heap *tr_generated_heap(const tr_call *call) {
    return call->heap ? call->heap : tr_generated_heap_of(call->self);
}

static inline tr_ref tr_generated_ref(const void *object) {
    tr_ref none = {0};
    return object ? ((const tr_object *)object)->ref : none;
}

/* A null reference needs neither a heap nor its class. */
static inline const void *tr_generated_get(const tr_heap *heap, tr_ref ref, const tr_class *cls) {
    return heap && ref.bits ? tr_heap_get(heap, ref, cls) : NULL;
}

static inline void *tr_generated_edit(tr_heap *heap, tr_ref ref, const tr_class *cls) {
    return heap && ref.bits ? tr_heap_edit(heap, ref, cls) : NULL;
}

/* Borrowed items are copied first. */
static inline void *tr_generated_array_edit(const tr_type *type, tr_array *array, uint32_t index) {
    if (array->capacity == 0) tr_array_resize(type, array, array->count);
    return tr_array_at(type, array, index);
}

static inline tr_status tr_generated_require_host(tr_call *call) {
    tr_heap *heap = tr_generated_heap(call);
    if (heap && tr_heap_user(heap)) return TR_OK;
    return tr_fail(call->error, TR_ERR_STATE, "%s.%s can only be called in a world", call->function->scope,
                   call->function->name);
}

/* A thunk lends its strings and containers to the game's function, which may assign them to properties, outputs or its
 * result. When the loan ends, those places get copies of their own, and what they held before is freed. `view` is a
 * bytewise copy of argument `index`; `result` may be NULL. */
typedef struct tr_loan tr_loan;
/* Starts the loan for one call. */
TR_API tr_loan *tr_loan_begin(const tr_call *call);
/* Lends one argument. */
TR_API void tr_loan_lend(tr_loan *loan, uint32_t index, void *view);
/* Ends the loan, after the game's function has returned. */
TR_API void tr_loan_end(tr_loan *loan, void *result);

/* Moves a result that owns memory to the caller, or frees it if the caller wants none. */
static inline void tr_generated_hand_over(tr_call *call, void *result) {
    const tr_type *type = call->function->result->type;
    tr_value_destroy(type, call->result ? call->result : result);
    if (call->result) memcpy(call->result, result, type->size);
}

static inline tr_status tr_generated_validated(tr_call *call, bool valid) {
    if (valid) return TR_OK;
    return tr_fail(call->error, TR_ERR_DENIED, "%s.%s failed validation", call->function->scope, call->function->name);
}

/* A typed reply callback, waiting for its RPC's outcome. The function that relays the outcome frees it. */
typedef struct tr_generated_reply {
    void (*callback)(void);
    void *user;
} tr_generated_reply;

static inline tr_reply tr_generated_reply_to(void (*relay)(void *, tr_status, const void *), void (*callback)(void),
                                             void *user) {
    tr_reply reply = {NULL, NULL};
    if (!callback) return reply;
    tr_generated_reply *waiting = (tr_generated_reply *)malloc(sizeof *waiting);
    if (!waiting) abort();
    waiting->callback = callback;
    waiting->user = user;
    reply.callback = relay;
    reply.user = waiting;
    return reply;
}

static inline tr_generated_reply tr_generated_reply_take(void *waiting) {
    tr_generated_reply reply = *(tr_generated_reply *)waiting;
    free(waiting);
    return reply;
}

/* A refused call gets no outcome, so nothing else would free its reply. */
static inline tr_status tr_generated_sent(tr_status status, tr_reply reply) {
    if (status != TR_OK) free(reply.user);
    return status;
}

TR_END_DECLS

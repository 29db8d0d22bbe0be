/* Delegates: values that name a function of an object. A binding to an object that is gone does nothing.
 * `type` is the delegate's own, and `args` holds the address of each argument. */
#pragma once

#include <troupe/call.h>

TR_BEGIN_DECLS

/* Makes the delegate name a function of an object. Refuses a function that the object lacks, or whose signature
 * differs. To unbind, zero the delegate. */
TR_API tr_status tr_delegate_bind(const tr_type *type, tr_delegate *delegate, const void *object, const char *function,
                                  tr_error *error);
/* Calls the bound function. TR_ERR_NOT_FOUND if nothing living is bound. `result` may be NULL. */
TR_API tr_status tr_delegate_call(const tr_type *type, const tr_delegate *delegate, tr_heap *heap, void *const *args,
                                  void *result, tr_error *error);

/* Adds a function of an object as a listener. Adding it twice keeps one. It also drops the bindings of objects that are
 * gone. */
TR_API tr_status tr_multicast_add(const tr_type *type, tr_multicast *multicast, const void *object,
                                  const char *function, tr_error *error);
/* Removes a listener. False if it was not bound. */
TR_API bool tr_multicast_remove(const tr_type *type, tr_multicast *multicast, const void *object, const char *function);
/* Calls, in order, all that were bound when it began, so a listener may change the list. Returns the first failure. */
TR_API tr_status tr_multicast_broadcast(const tr_type *type, const tr_multicast *multicast, tr_heap *heap,
                                        void *const *args, tr_error *error);

TR_END_DECLS

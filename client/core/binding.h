/* Joins the types that a program was compiled with to those that its server sent, by name, and keeps a view of each
 * replica in the program's own layout. */
#pragma once

#include <troupe/client.h>

typedef struct tr_binding tr_binding;

/* NULL if a property that both have cannot be carried over; the error names its class and itself. */
tr_binding *tr_binding_create(tr_client *client, const tr_registry *local, const tr_registry *remote, tr_error *error);
void tr_binding_destroy(tr_binding *binding);

void tr_binding_spawn(tr_binding *binding, tr_replica *replica);
void tr_binding_update(tr_binding *binding, const tr_replica *replica, const tr_change *changes, uint32_t count);
void tr_binding_remove(tr_binding *binding, const tr_replica *replica);

/* Runs the program's version of the server's call. TR_ERR_NOT_FOUND if it has none. */
tr_status tr_binding_run(tr_binding *binding, const tr_replica *replica, tr_call *call);
/* Sends the server's version of the program's `function`. */
tr_status tr_binding_call(tr_binding *binding, const tr_replica *replica, const tr_function *function,
                          void *const *args, tr_reply reply, tr_error *error);

/* Run-time types from a few lines of text, so that a test shows its schema and a random one can be printed.
 *
 *     enum Lock NONE CODE
 *     struct Visit
 *         float seconds Range=(0,600) Precision=0.1
 *     class Door Body RotationBits=8
 *         int32 code Replicated Condition=OwnerOnly
 *         rpc Unlock bool Server Reliable
 *             param int32 code Range=(0,9999)
 *
 * Spaces separate words. A class names its parent, and an RPC its result or `void`. Every set of types has `Body`, a
 * class with a location and a rotation. */
#pragma once

#include <troupe/registry.h>

typedef struct rpc_bodies {
    tr_thunk run, validate; /* the second for those marked WithValidation */
    void *data;
} rpc_bodies;

/* Aborts, with the cause, on a mistake. */
tr_registry *declare_types(const char *text, rpc_bodies bodies);

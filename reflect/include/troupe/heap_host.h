/* For the host of a heap only: whoever called tr_heap_create. A world is the host of its heap, so a game must not call
 * these on it. It would take changes away from replication, or end an actor without its EndPlay. */
#pragma once

#include <troupe/type.h>

TR_BEGIN_DECLS

/* The owner of a set of objects. */
typedef struct tr_heap tr_heap;
struct tr_object;
struct tr_reply;

/* From now on its references resolve to nothing. Its memory goes at the next tr_heap_reclaim. */
TR_API void tr_object_kill(const void *object);
/* Frees killed objects, in time proportional to their number. */
TR_API void tr_heap_reclaim(tr_heap *heap);

/* While an object is the routine one (a world names the actor whose tick is running), touches of it are routine.
 * Returns the one before. */
TR_API const void *tr_heap_set_routine(tr_heap *heap, const void *object);
/* Takes the next living object off the touched list, or gives NULL. `routine` says that all its touches were. */
TR_API struct tr_object *tr_heap_take_touched(tr_heap *heap, bool *routine);

/* How much one call may collect: for `duration_ns` by the clock or, if `now_ns` is NULL, `work` units. A unit is one
 * object scanned or one slot passed. Without a clock, the same calls always kill the same objects at the same moment.
 */
typedef struct tr_budget {
    uint64_t (*now_ns)(void *user);
    void *user;
    uint64_t duration_ns;
    uint64_t work;
} tr_budget;

/* Reclaims, then works on a collection until the budget is spent; NULL is no limit. Returns whether none is left under
 * way. Objects may change between calls, but no writable pointer may be kept across one. So that it ends, each call
 * first catches up with the objects touched since the last, and does at least 64 units, whatever the budget. Between
 * collections this costs nothing. */
TR_API bool tr_heap_collect(tr_heap *heap, const tr_budget *budget);

/* Decides where an RPC goes. Without a sender, it runs here. */
typedef tr_status (*tr_rpc_sender)(tr_call *call, struct tr_reply reply);
/* Sets the function that the RPCs of this heap's objects are handed to. */
TR_API void tr_heap_set_rpc_sender(tr_heap *heap, tr_rpc_sender sender);

TR_END_DECLS

/* A heap's insides. A tr_ref is a slot's generation above its index. */
#pragma once

#include <troupe/call.h>

#include "base/block_pool.h"
#include "base/export.h"
#include "base/u64_map.h"

/* tr_object.flags */
enum {
    TR_OBJECT_TOUCHED = 1 << 0,
    TR_OBJECT_NOT_ROUTINE = 1 << 1,
    TR_OBJECT_KILLED = 1 << 2,
    TR_OBJECT_ROOT = 1 << 3,
    TR_OBJECT_MARK = 1 << 4,   /* reached, if it equals the collector's `mark` */
    TR_OBJECT_QUEUED = 1 << 5, /* waits to be scanned */
};

/* The touched list runs through the slots, so it cannot outgrow them even if nobody drains it. */
#define TR_SLOT_UNLISTED (TR_NONE - 1)

typedef struct tr_slot {
    tr_object *object;     /* NULL once killed */
    uint32_t generation;   /* starts at 1; a slot that would wrap is retired */
    uint32_t next_touched; /* TR_NONE at the end of the list */
} tr_slot;

typedef struct tr_collector {
    bool running, requested;
    uint32_t mark; /* flips with each collection, which unmarks everything at once */
    uint32_t root_cursor, sweep_cursor;
    uint32_t survivors; /* of the last collection, without the roots */
    uint32_t backlog;   /* work that the program has caused since the last step */
    TR_VECTOR(tr_ref) queue;
} tr_collector;

/* The innermost reflected call that has not returned, for a report of a crash or a hang. */
typedef struct tr_running {
    const tr_class *cls;         /* of its object; NULL for a static function */
    const tr_function *function; /* NULL when nothing runs */
} tr_running;

struct tr_heap {
    TR_VECTOR(tr_slot) slots;
    const tr_object *routine;
    uint32_t first_touched, last_touched;
    tr_collector collector;
    uint32_t living, roots;
    TR_VECTOR(uint32_t) free_slots;
    TR_VECTOR(tr_object *) killed;
    tr_u64_map named; /* the hash of an outer and a name, to a slot */
    TR_VECTOR(tr_block_pool) pools;
    tr_u64_map pool_by_size;
    struct tr_loan *loan;       /* the innermost call that has lent its arguments, or NULL */
    struct tr_loan *spare_loan; /* a list */
    tr_running running;
    tr_rpc_sender rpc_sender;
    void *user;
};

/* The write barrier: tells a running collection that an object has changed, or has become a root. */
void tr_collector_notice(tr_heap *heap, tr_object *object);
/* Tells a loan that an object may be written. */
void tr_loan_notice(struct tr_loan *loan, tr_object *object);
void tr_loans_free(struct tr_loan *first);
void tr_heap_touch_first(tr_heap *heap, tr_object *object);

static inline void tr_object_touch(tr_object *object) {
    tr_heap *heap = object->heap;
    if (!heap || object->flags & TR_OBJECT_KILLED) return;
    if (!(object->flags & TR_OBJECT_TOUCHED)) tr_heap_touch_first(heap, object);
    if (object != heap->routine) object->flags |= TR_OBJECT_NOT_ROUTINE;
    if (heap->collector.running) tr_collector_notice(heap, object);
    if (heap->loan) tr_loan_notice(heap->loan, object);
}

/* Before an actor's own tick: makes it the routine object, and touches it without putting it on the touched list, so
 * that the world can handle the tick's writes while the actor is still in the cache. False if it is on the list
 * already; otherwise tr_object_end_touch must follow. */
TR_INTERNAL bool tr_object_begin_touch(tr_object *object);
/* Puts it on the touched list, unless the caller has already handled its writes. */
TR_INTERNAL void tr_object_end_touch(tr_object *object, bool is_handled);

static inline bool tr_object_touch_is_routine(const tr_object *object) {
    return !(object->flags & (TR_OBJECT_NOT_ROUTINE | TR_OBJECT_KILLED));
}

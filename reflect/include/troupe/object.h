/* Objects and the heap that owns them. A heap belongs to one thread at a time.
 *
 * Writable means touched: reading gives a const pointer, and each way to a writable one puts the object on the heap's
 * touched list. Keep a tr_ref, not a pointer; a pointer to a killed object lasts only until the next collection. */
#pragma once

#include <troupe/markup.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

TMODULE(tr_core)

typedef struct tr_heap tr_heap;

/** The root of every class. Its members are for reading. */
TCLASS()
typedef struct tr_object {
    const tr_class *cls;
    tr_heap *heap; /* NULL in a class default object or a replica */
    tr_ref ref;
    tr_ref outer;
    tr_name name;
    uint32_t flags; /* the heap's */
} tr_object;

/* `user` is for the heap's host, such as a world. */
TR_API tr_heap *tr_heap_create(void *user);
TR_API void tr_heap_destroy(tr_heap *heap);
TR_API void *tr_heap_user(const tr_heap *heap);

/* A touched copy of the class default object, from a pool. Its address never changes. */
TR_API void *tr_object_create(tr_heap *heap, const tr_class *cls, tr_ref outer, tr_name name);
/* From now on its references resolve to nothing. Its memory goes at the next collection. */
TR_API void tr_object_kill(const void *object);
TR_API bool tr_object_is_pending_kill(const void *object);

/* NULL if the object is gone, or is not a `cls`. A NULL `cls` accepts any. */
TR_API const void *tr_heap_get(const tr_heap *heap, tr_ref ref, const tr_class *cls);
TR_API void *tr_heap_edit(tr_heap *heap, tr_ref ref, const tr_class *cls);
TR_API void *tr_object_edit(const void *object);
TR_API const void *tr_object_cast(const void *object, const tr_class *cls);

/* While an object is the routine one (a world names the actor whose tick is running), touches of it are routine.
 * Returns the one before. */
TR_API const void *tr_heap_set_routine(tr_heap *heap, const void *object);
/* Takes the next living object off the touched list, or gives NULL. `routine` says that all its touches were. */
TR_API tr_object *tr_heap_take_touched(tr_heap *heap, bool *routine);

/* An object in memory of the caller's, outside any heap. */
TR_API void tr_object_init(const tr_class *cls, void *memory);
TR_API void tr_object_deinit(void *object);

TR_END_DECLS

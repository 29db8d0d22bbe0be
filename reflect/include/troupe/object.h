/* Objects and the heap that owns them. A heap belongs to one thread at a time.
 *
 * Reading gives a const pointer. Getting a writable one touches the object, which means that it goes on the heap's
 * touched list. Keep a tr_ref, not a pointer; a pointer to a killed object lasts only until the heap reclaims it. */
#pragma once

#include <troupe/heap_host.h>
#include <troupe/markup.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

TMODULE(tr_core)

/** The root of every class. Its members are for reading. */
TCLASS()
typedef struct tr_object {
    const tr_class *cls;
    tr_heap *heap;  /* NULL in a class default object or a replica */
    tr_ref ref;     /* the reference that names it */
    tr_ref outer;   /* the object that it is part of, or none */
    tr_name name;   /* within its outer; may be empty */
    uint32_t flags; /* the heap's */
} tr_object;

/* An empty heap. `user` is for its host, such as a world. */
TR_API tr_heap *tr_heap_create(void *user);
/* Frees the heap and all its objects. */
TR_API void tr_heap_destroy(tr_heap *heap);
/* What tr_heap_create was given. */
TR_API void *tr_heap_user(const tr_heap *heap);

/* A touched copy of the class default object, from a pool. Its address never changes. */
TR_API void *tr_object_create(tr_heap *heap, const tr_class *cls, tr_ref outer, tr_name name);
/* Whether it has been killed, and waits for its memory to be reclaimed. */
TR_API bool tr_object_is_pending_kill(const void *object);

/* The object that a reference names, to read. NULL if it is gone, or is not a `cls`. A NULL `cls` accepts any. */
TR_API const void *tr_heap_get(const tr_heap *heap, tr_ref ref, const tr_class *cls);
/* As tr_heap_get, but writable, so the object is touched. */
TR_API void *tr_heap_edit(tr_heap *heap, tr_ref ref, const tr_class *cls);
/* Touches the object, and gives a writable pointer to it. NULL gives NULL. */
TR_API void *tr_object_edit(const void *object);
/* The object if it is a `cls`, and else NULL. */
TR_API const void *tr_object_cast(const void *object, const tr_class *cls);

/* Small and dense, for tables by object. Another object may have it once this one's memory has been reclaimed. */
static inline uint32_t tr_ref_index(tr_ref ref) {
    return (uint32_t)ref.bits;
}

/* Living objects, in no set order: start `cursor` at 0, and stop at NULL. */
TR_API const void *tr_heap_next(const tr_heap *heap, uint32_t *cursor);
/* How many objects are living. */
TR_API uint32_t tr_heap_count(const tr_heap *heap);
/* The living object that last took this name within `outer`, or NULL. */
TR_API const void *tr_heap_find(const tr_heap *heap, tr_ref outer, tr_name name);
/* Refuses a name that is taken, and an outer that is gone or lies within the object. */
TR_API tr_status tr_object_rename(const void *object, tr_ref outer, tr_name name, tr_error *error);
/* The nearest of its outers that is a `cls`, or NULL. */
TR_API const void *tr_object_find_outer(const void *object, const tr_class *cls);

/* A collection kills what no root reaches through outers and reflected references. A new object is not a root. */
TR_API void tr_object_set_root(const void *object, bool root);
/* Asks for a garbage collection. One also begins by itself when the objects that are not roots have doubled. */
TR_API void tr_heap_request_collection(tr_heap *heap);

/* Makes an object in memory of the caller's, outside any heap. */
TR_API void tr_object_init(const tr_class *cls, void *memory);
/* Frees what an object from tr_object_init owns, but not the caller's memory. */
TR_API void tr_object_deinit(void *object);

TR_END_DECLS

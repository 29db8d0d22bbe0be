/* A world's actors and components, by id and by class. Zeroed is empty. */
#pragma once

#include <troupe/world.h>

#include "base/memory.h"
#include "base/u64_map.h"

/* The objects of exactly one class, oldest first. A removal leaves a NULL, so that cursors stay good. */
typedef struct tr_class_list {
    const tr_class *cls;
    TR_VECTOR(tr_object *) members;
    uint32_t holes;
} tr_class_list;

typedef struct tr_object_index {
    TR_VECTOR(tr_object *) all;
    tr_u64_map by_id; /* into `all` */
    TR_VECTOR(tr_class_list) classes;
    tr_u64_map by_class; /* into `classes` */
    bool wants_compacting;
} tr_object_index;

void tr_object_index_add(tr_object_index *objects, tr_object *object);
void tr_object_index_remove(tr_object_index *objects, const tr_object *object);
/* Closes the holes of classes that are half holes. No cursor may be in use. */
void tr_object_index_compact(tr_object_index *objects);
/* Gives a class its place in the order of a walk, before it has any objects. */
void tr_object_index_add_class(tr_object_index *objects, const tr_class *cls);
void tr_object_index_free(tr_object_index *objects);

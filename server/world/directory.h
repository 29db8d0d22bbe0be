/* A world's actors and components, by id and by class. Zeroed is empty. */
#pragma once

#include <troupe/world.h>

#include "base/memory.h"
#include "base/u64_map.h"

/* The objects of exactly one class, oldest first. A removal leaves a NULL, so that cursors stay good. */
typedef struct tr_roster {
    const tr_class *cls;
    TR_VECTOR(tr_object *) members;
    uint32_t holes;
} tr_roster;

typedef struct tr_directory {
    TR_VECTOR(tr_object *) all;
    tr_u64_map by_id; /* into `all` */
    TR_VECTOR(tr_roster) rosters;
    tr_u64_map by_class; /* into `rosters` */
    bool wants_compacting;
} tr_directory;

void tr_directory_add(tr_directory *directory, tr_object *object);
void tr_directory_remove(tr_directory *directory, const tr_object *object);
/* Closes the holes of rosters that are half holes. No cursor may be in use. */
void tr_directory_compact(tr_directory *directory);
void tr_directory_free(tr_directory *directory);

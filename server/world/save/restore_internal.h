/* What the files that restore a world share. */
#pragma once

#include "server/world/save/restore.h"
#include "server/world/save/saved_world.h"

typedef struct tr_restored_object {
    tr_ref ref;
    tr_object *copy;        /* as it was before set-up events ran; only if the save is not exact */
    uint32_t next_built_in; /* where to look first */
} tr_restored_object;

typedef struct tr_restore {
    tr_world *world;
    tr_save *save;
    tr_links links;                          /* for the save's ids */
    tr_restored_object *objects;             /* by the save's index */
    bool *is_claimed;                        /* by the index of a built-in component */
    int8_t *has_unsaved_state;               /* by class: 0 until it is known, then 1 or -1 */
    tr_ref_list destroyed;                   /* components that construction has made again */
    TR_VECTOR(const tr_property *) unplayed; /* of the object at hand */
    uint32_t stage, next_object;
    bool is_gradual;
} tr_restore;

/* The living object that has this id in the save, if it is a `cls`. */
void *tr_restore_find(const tr_restore *restore, tr_id id, const tr_class *cls);

/* restore_order.c */

void tr_restore_bind_players(tr_restore *restore);
void tr_restore_timers(tr_restore *restore);
void tr_restore_walk_order(tr_restore *restore);
/* After those two: listeners, overlaps, and the order in which objects do things. */
void tr_restore_schedule(tr_restore *restore);
/* Raises PlayerAway for each who was connected. */
void tr_restore_announce_players(tr_restore *restore);

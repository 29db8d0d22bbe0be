/* Level files, checked and ready to be put into any number of worlds. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>

#include "reflect/support/table.h"
#include "server/world/game.h"
#include "server/world/presence.h"

/* An actor of a level, or a component, which follows its actor. */
typedef struct tr_placement {
    const tr_class *cls;
    tr_name name;
    uint32_t actor; /* for a component; else TR_NONE */
    json_t *props;  /* or NULL. A reference in them is an id, whose serial is a placement's index plus 1 */
} tr_placement;

struct tr_level {
    char *path, *name;
    json_t *json; /* holds the props */
    const tr_class *mode;
    json_t *mode_props;
    TR_VECTOR(tr_placement) placements;
    const tr_level *next;

    /* Only in the one that was asked for, which owns the others. */
    TR_VECTOR(tr_level *) campaign;
    atomic_uint references;
};

/* level_parse.c: fills a level from its `json`, except for the levels that it leads to. */
tr_status tr_level_parse(const tr_game *game, tr_level *level, tr_error *error);
/* A member by its key in any letter case. */
json_t *tr_level_member(const json_t *object, const char *key);
/* Writes each member of `props`, which may be NULL, into the object. */
tr_status tr_level_write_props(void *object, const json_t *props, const tr_links *links, tr_error *error);

static inline uint32_t tr_placement_index(tr_id id) {
    return (uint32_t)id - 1;
}

/* scenery.c: a world's level. */

typedef struct tr_scenery {
    tr_level *first;
    const tr_level *level, *destination;
    TR_VECTOR(tr_ref) placed; /* by placement */
    tr_table placements;      /* by an actor's reference */
} tr_scenery;

void tr_scenery_open(tr_world *world, tr_level *level);
void tr_scenery_travel_if_asked(tr_world *world);
/* Ends every actor. */
void tr_scenery_close(tr_world *world);

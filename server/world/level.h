/* Level files, checked and ready to be put into any number of worlds. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>

#include "base/u64_map.h"
#include "server/world/engine_state.h"
#include "server/world/game.h"
#include "server/world/level_meshes.h"

enum { TR_LEVEL_VERSION = 2, TR_LEVEL_SIZE_MAX = 64 << 20 };

/* What an actor without a name is known by. Each is a hash that saves hold, so its method cannot change. */
typedef enum tr_fingerprint {
    TR_FINGERPRINT_WHOLE,
    TR_FINGERPRINT_LOCATION,
    TR_FINGERPRINT_REST, /* all but its location and rotation */
    TR_FINGERPRINT_COUNT,
} tr_fingerprint;

/* An actor of a level, or a component, which follows its actor. */
typedef struct tr_placement {
    const tr_class *cls;
    tr_name name;
    uint32_t actor; /* for a component; else TR_NONE */
    json_t *props;  /* or NULL. A reference in them is an id, whose serial is a placement's index plus 1 */
    uint64_t fingerprints[TR_FINGERPRINT_COUNT];
} tr_placement;

struct tr_level {
    char *path, *name;
    json_t *json; /* holds the props */
    const tr_class *mode;
    json_t *mode_props;
    TR_VECTOR(tr_placement) placements;
    tr_level_meshes meshes;
    const tr_level *next;
    uint64_t fingerprint; /* of the whole file, and its meshes */

    /* Only in the one that was asked for, which owns the others. */
    TR_VECTOR(tr_level *) reachable;
    atomic_uint references;
};

/* level_parse.c: fills a level from its `json`, except for the levels that it leads to. */
tr_status tr_level_parse(const tr_game *game, tr_level *level, tr_error *error);
/* Its version and its keys, which need no game. */
TR_INTERNAL tr_status tr_level_check_format(const json_t *json, tr_error *error);
/* fingerprint.c. Neither the order and letter case of keys, nor how a number is spelt, makes a difference. */
TR_INTERNAL uint64_t tr_fingerprint_json(const json_t *json);
TR_INTERNAL uint64_t tr_fingerprint_text(uint64_t hash, const char *text);
/* From its JSON as it was written, with names where there will be ids. */
void tr_placement_fingerprint(tr_placement *placement, const json_t *components);

/* A member by its key in any letter case. */
TR_INTERNAL json_t *tr_level_member(const json_t *object, const char *key);
/* Writes each member of `props`, which may be NULL, into the object. */
tr_status tr_level_write_props(void *object, const json_t *props, const tr_links *links, tr_error *error);

static inline uint32_t tr_placement_index(tr_id id) {
    return (uint32_t)id - 1;
}

/* level_instance.c: a world's level. */

typedef struct tr_level_instance {
    tr_level *first;
    const tr_level *current, *destination;
    TR_VECTOR(tr_ref) placed;        /* by placement */
    tr_u64_map placements;           /* by an actor's reference */
    tr_u64_map component_placements; /* likewise */
} tr_level_instance;

/* `saved` may be NULL. */
void tr_level_instance_open(tr_world *world, const tr_world_options *options);
void tr_level_instance_travel_if_asked(tr_world *world);
/* Places the level's destroyed actors again, as new ones. */
void tr_level_instance_respawn(tr_world *world);
/* Ends every actor. */
void tr_level_instance_close(tr_world *world);

/* The steps of loading, which a restore takes in an order of its own. */

/* Gives the game mode, which it makes if there is none, the level's properties and the settings. */
void tr_level_instance_configure_mode(tr_world *world);
void tr_level_instance_init_game(tr_world *world);
void tr_level_instance_assign(tr_world *world, uint32_t placement, const tr_actor *actor);
/* Makes what has not been assigned, except the keys of `left_out`, and gives all of it the level's properties. */
void tr_level_instance_fill(tr_world *world, const tr_u64_map *left_out);
void tr_level_instance_initialize(tr_world *world);
void tr_level_instance_begin_play(tr_world *world);

/* The level of that name among those that `first` leads to, or NULL. */
const tr_level *tr_level_find(const tr_level *first, const char *name);
/* The current level's mesh of that name, or any level's by its full name; or NULL. */
const tr_level_mesh *tr_level_instance_find_mesh(const tr_level_instance *instance, tr_name name);
/* TR_NONE for an actor that no level placed. */
uint32_t tr_placement_of(const tr_actor *actor);
/* TR_NONE unless the level file made it. */
uint32_t tr_component_placement(const tr_component *component);
/* Writes the properties that the level file gives it, if any. */
void tr_level_instance_write_component(const tr_component *component);
/* Those before it are the engine's. */
uint32_t tr_first_game_property(const tr_class *cls);

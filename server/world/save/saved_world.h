/* A save that has been checked and matched with a game, so that restoring it cannot fail. Version 1 is read into the
 * same form, with the parts that it lacks left empty. */
#pragma once

#include "server/world/save/migration.h"

/* An actor; a component, which follows its actor; or a plain object. */
typedef struct tr_saved_object {
    tr_id id, outer;
    const tr_class *cls;
    const tr_class *former; /* its class as the save describes it */
    tr_name name;
    unsigned flags;               /* TR_SAVED_ */
    tr_bytes played, constructed; /* maps of values: what play changed, and what else is not a default */
    tr_bytes details;             /* empty if there are none */
    uint32_t placement;           /* or TR_NONE */
    uint32_t component_count, first_built_in, built_in_count;
    uint32_t collider;
} tr_saved_object;

typedef struct tr_saved_built_in {
    const tr_class *cls;
    tr_name name;
    tr_id id; /* 0 if it was destroyed */
} tr_saved_built_in;

typedef struct tr_saved_timer {
    tr_id object;
    const tr_function *function;
    uint64_t due_ns, period_ns;
    tr_name ticket; /* these two for a graph's wait */
    tr_string kept;
} tr_saved_timer;

typedef struct tr_saved_request {
    tr_id object;
    const tr_function *function;
} tr_saved_request;

typedef struct tr_saved_section {
    tr_bytes key;
    tr_unpacker value;
} tr_saved_section;

struct tr_save {
    tr_save_options options;
    uint32_t version;
    tr_unpacker fields;
    tr_migration migration;
    bool is_malformed;

    tr_level *first;
    const tr_level *level;
    bool owns_level;
    /* The build, the level and the settings are those that it was written with. So every value is restored, where
     * otherwise those that play did not change follow the new ones. */
    bool is_exact;

    tr_id last_id, mode, state;
    uint64_t seed, random;
    tr_game_clock clock;
    uint32_t tick_hz, players_numbered, last_collider;

    TR_VECTOR(tr_saved_object) objects; /* actors with their components, and then plain objects */
    uint32_t first_plain;
    tr_u64_map by_id; /* into `objects` */
    TR_VECTOR(tr_saved_built_in) built_ins;
    TR_VECTOR(tr_saved_section) sections; /* of `fields`, so that finding one does not pass over all the actors */
    TR_VECTOR(tr_saved_timer) timers;
    TR_VECTOR(tr_saved_request) requests;
    tr_u64_map tickets;   /* its keys are those that the graphs had */
    tr_u64_map destroyed; /* its keys are placements */
};

static inline const tr_saved_object *tr_save_find(const tr_save *save, tr_id id) {
    uint32_t index = tr_u64_map_get(&save->by_id, id);
    return index == TR_NONE ? NULL : &save->objects.items[index];
}

/* It has failed if there is no such section. */
static inline tr_unpacker tr_save_section(const tr_save *save, const char *key) {
    for (uint32_t i = 0; i < save->sections.count; i++) {
        if (tr_bytes_equal_text(save->sections.items[i].key, key)) return save->sections.items[i].value;
    }
    tr_unpacker none = save->fields;
    tr_unpack_require(&none, false);
    return none;
}

/* The text lasts until the next is read. */
static inline const char *tr_save_text(tr_save *save, tr_unpacker *in) {
    return tr_unpack_text(in, &save->migration.text);
}

/* Reads one of its maps of values into the object. With a NULL `object` it only finds the losses. */
void tr_save_read_values(tr_save *save, const tr_saved_object *saved, tr_bytes values, void *object,
                         const tr_links *links);

/* read_objects.c */
void tr_save_read_objects(tr_save *save);
/* For version 1, which keeps a timer with its object, and the time that it has left. */
void tr_save_read_old_timers(tr_save *save, tr_unpacker *in, const tr_saved_object *object);

/* placements.c: where the level now places each of the save's actors that it placed. */

typedef struct tr_saved_place {
    const tr_class *cls; /* or NULL */
    tr_name name;
    uint64_t keys[TR_FINGERPRINT_COUNT]; /* in version 1, the first is its number among the unnamed of its class */
    uint32_t placement;                  /* the result, or TR_NONE */
} tr_saved_place;

void tr_match_placements(const tr_level *level, uint32_t version, tr_saved_place *places, uint32_t count);

/* details.c: reads an object's bindings, signals and the like. With a NULL `object` it only finds the losses. */
void tr_save_read_details(tr_save *save, const tr_saved_object *saved, void *object, const tr_links *links);

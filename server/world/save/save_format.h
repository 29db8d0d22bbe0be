/* What the writer and the reader of saves agree on. */
#pragma once

#include "base/checked_record.h"
#include "server/world/save/save.h"
#include "server/world/world.h"

#define TR_SAVE_TAG "troupe-save"

enum { TR_SAVE_VERSION = 2 };
enum { TR_SAVE_ACTOR_FIELDS = 10, TR_SAVE_COMPONENT_FIELDS = 8, TR_SAVE_OBJECT_FIELDS = 6, TR_SAVE_DETAIL_FIELDS = 5 };
enum { TR_SAVE_1_ACTOR_FIELDS = 8, TR_SAVE_1_COMPONENT_FIELDS = 6 };

enum {
    TR_SAVED_TORN_OFF = 1 << 0,
    TR_SAVED_ENDS_WITH_PAWN = 1 << 1,
    TR_SAVED_GIVEN = 1 << 2,
    TR_SAVED_OPTIONAL = 1 << 3, /* a component of which play has changed nothing */
    TR_SAVED_AUTONOMOUS = 1 << 4,
    TR_SAVED_PHYSICS = 1 << 5,
    TR_SAVED_SETS_UP = 1 << 6,
    TR_SAVED_ROOT = 1 << 7, /* a plain object that the collector leaves alone */
};

uint16_t tr_flags_from_saved(unsigned saved);
unsigned tr_flags_to_saved(uint16_t flags);

/* Plain objects have no ids, so a save numbers them from 1, in epoch 0. References that have lapsed are numbered from
 * here, so that two of them stay two keys of a map. */
#define TR_SAVE_LAPSED ((tr_id)1 << (TR_ID_SERIAL_BITS - 1))

static inline bool tr_save_id_has_lapsed(tr_id id) {
    return id >= TR_SAVE_LAPSED && id < 2 * TR_SAVE_LAPSED;
}

/* Differs whenever constructing the level anew might come out otherwise. */
uint64_t tr_save_basis(const tr_game *game, const tr_level *level);

static inline bool tr_property_is_transient(const tr_property *property) {
    return property->flags & TR_PROPERTY_TRANSIENT;
}

/* Bytes of the game's own part of a class that no property covers. */
typedef struct tr_gap {
    uint32_t offset, size;
} tr_gap;

typedef TR_VECTOR(tr_gap) tr_gaps;

/* Whether the game's part of an actor or component class has a Transient property or an unreflected member. A small
 * member can hide in padding, so `padding`, if it is not NULL, gets what only an object can answer for. */
bool tr_class_has_unsaved_state(const tr_class *cls, tr_gaps *padding);

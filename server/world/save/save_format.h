/* What the writer and the reader of saves agree on. */
#pragma once

#include "base/checked_record.h"
#include "server/world/save/restore.h"
#include "server/world/save/save.h"

#define TR_SAVE_TAG "troupe-save"

enum { TR_SAVE_VERSION = 1, TR_SAVE_ACTOR_FIELDS = 8, TR_SAVE_COMPONENT_FIELDS = 6 };

enum {
    TR_SAVED_TORN_OFF = 1 << 0,
    TR_SAVED_ENDS_WITH_PAWN = 1 << 1,
    TR_SAVED_GIVEN = 1 << 2,
    TR_SAVED_OPTIONAL = 1 << 3,
};

uint16_t tr_flags_from_saved(unsigned saved);
unsigned tr_flags_to_saved(uint16_t engine);

/* A level's actor is known by its name, or without one by its class and how many unnamed ones of that class come
 * before it. This gives that number for each placement. Free it. */
uint32_t *tr_placement_ordinals(const tr_level *level);

/* A reference, or a container of them. These are saved without SaveGame. */
bool tr_type_is_of_references(const tr_type *type);

static inline bool tr_property_is_transient(const tr_property *property) {
    return property->meta.count && tr_meta_find(&property->meta, "Transient");
}

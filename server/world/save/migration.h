/* From the types that a save describes to the game's, by the rules of <troupe/compatible.h>. What finds no place is
 * listed as a loss. */
#pragma once

#include "server/world/save/save_format.h"

enum { TR_LOSSES_MAX = 1000 };

typedef struct tr_member_binding {
    const void *target;
    const tr_property **members; /* by the saved index; NULL where there is none */
} tr_member_binding;

typedef struct tr_migration {
    const tr_registry *game;
    tr_registry *saved;
    const tr_class **classes; /* by the saved index */
    TR_VECTOR(tr_member_binding) bindings;
    tr_u64_map binding_by_source;
    TR_VECTOR(char *) losses;
    bool keeps_only_save_game; /* version 1 promised no more, so that nothing else of it counts as a loss */
    tr_string text;            /* scratch */
} tr_migration;

/* Free it whatever this returns. */
tr_status tr_migration_init(tr_migration *migration, const tr_registry *game, tr_bytes description, tr_error *error);
void tr_migration_free(tr_migration *migration);
/* Each text is kept once. */
void tr_migration_lose(tr_migration *migration, const char *format, ...) TR_PRINTF(2, 3);

/* These give NULL for what the game no longer has. */
const tr_class *tr_migration_class(const tr_migration *migration, const tr_class *former);
const tr_function *tr_migration_function(const tr_class *cls, const char *name);
const tr_property *const *tr_migration_properties(tr_migration *migration, const tr_class *former, const tr_class *cls);
const tr_property *const *tr_migration_members(tr_migration *migration, const tr_struct *former,
                                               const tr_struct *structure);

/* migrate_value.c */

/* Reads an object's map of values. With a NULL `object` it only finds the losses. A reference that `links` refuses is a
 * loss if the status is TR_ERR_TYPE, and leaves what was there. */
void tr_migrate_values(tr_migration *migration, tr_unpacker *in, const tr_class *former, const tr_class *cls,
                       void *object, const tr_links *links);

/* Reading values from files that people and spreadsheets write. */
#pragma once

#include <troupe/json.h>

#include "base/export.h"

/* The member with that name; or else the one whose name or DisplayName differs only in case, spaces and underscores. */
TR_INTERNAL const tr_property *tr_struct_find_loosely(const tr_struct *structure, const char *name);

/* As tr_value_from_jansson_with_defaults, but keys match loosely, and a string may hold any value in its text form. */
TR_INTERNAL tr_status tr_value_from_file_json(const tr_type *type, void *value, const void *defaults,
                                              const struct json_t *json, const tr_links *links, tr_error *error);

/* For what another program sends: keys match loosely, and a member that is unknown or null is passed over. */
TR_INTERNAL tr_status tr_value_from_foreign_json(const tr_type *type, void *value, const char *json, size_t size,
                                                 const tr_links *links, tr_error *error);

/* For what a daemon has stored: its names were the game's own, so the limits on those from outside do not apply. */
TR_INTERNAL tr_status tr_value_from_own_json(const tr_type *type, void *value, const void *defaults,
                                             const struct json_t *json, const tr_links *links, tr_error *error);

/* Reading a property's value when only a part of a struct is given. The rest comes from `defaults`, a value of the same
 * type, unless that is NULL. */
#pragma once

#include <troupe/json.h>
#include <troupe/path.h>

#include "base/export.h"

TR_INTERNAL tr_status tr_value_from_jansson_with_defaults(const tr_type *type, void *value, const void *defaults,
                                                          const struct json_t *json, const tr_links *links,
                                                          tr_error *error);
TR_INTERNAL tr_status tr_value_from_text_with_defaults(const tr_type *type, void *value, const void *defaults,
                                                       const char *text, const tr_links *links, tr_error *error);

/* What a new object of the class holds at the path. Where it holds nothing there, such as in an array's later items,
 * the Default of the last property on the way; or else NULL. */
TR_INTERNAL const void *tr_class_default_at(const tr_class *cls, const char *path, const tr_place *place);

/* JSON from the admin API, laid out for a terminal. All text is made inert. */
#pragma once

#include <jansson.h>

#define TR_WORLD_COLUMNS "name", "level", "paused", "clients", "actors", "replicated", "dormant"

/* One line for each object of `rows`, with a column for each of `keys`, which ends with NULL. A key may be
 * "outer.inner". */
void tr_print_table(const json_t *rows, const char *const *keys);
/* One line for each member of `object`. */
void tr_print_members(const json_t *object);
/* Text without its quotes, and anything else as JSON. */
void tr_print_value(const json_t *value);

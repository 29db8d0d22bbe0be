/* What the custom properties of an editor's node or object mean. Values stay as they were typed, for the level's
 * reader. */
#pragma once

#include <jansson.h>
#include <troupe/status.h>

typedef enum tr_blocking { TR_BLOCKING_UNSAID, TR_BLOCKING_YES, TR_BLOCKING_NO } tr_blocking;

/* It owns its trees. Those that were not given are NULL, but for `props` and `shape_props`. */
typedef struct tr_custom_properties {
    json_t *cls, *name, *comment, *components;
    json_t *props;
    tr_blocking blocking;
    json_t *shape_props;
    const char *ignored;  /* a key that is not among the `props` that were given as such; it points into the source */
    const char *misspelt; /* likewise, one that is nearly "class" or "collision" */
} tr_custom_properties;

/* `source` is an object, or NULL. The result shares its strings. Free it whatever this returns. */
tr_status tr_custom_properties_read(tr_custom_properties *custom, const json_t *source, tr_error *error);
void tr_custom_properties_free(tr_custom_properties *custom);
/* Only whether it blocks. */
tr_status tr_custom_properties_read_blocking(const json_t *source, tr_blocking *blocking, tr_error *error);
/* Those of a whole scene or map: adds "game_mode", "settings", "next" and "exits" to `keys`. */
tr_status tr_custom_properties_read_level(json_t *keys, const json_t *source, tr_error *error);

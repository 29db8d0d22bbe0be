/* Text into and out of jansson trees, without the cases in which jansson gives NULL. */
#pragma once

#include <jansson.h>
#include <string.h>
#include <troupe/json_tree.h>

#include "base/text.h"

/* Anyone's text: bytes that are not UTF-8 become U+FFFD. */
static inline json_t *tr_json_bytes(const char *bytes, size_t size) {
    tr_string repaired = {0};
    tr_string_append_repaired(&repaired, bytes, size);
    json_t *json = json_stringn_nocheck(tr_string_text(&repaired), repaired.length);
    tr_string_free(&repaired);
    return json;
}

static inline json_t *tr_json_text(const char *text) {
    return tr_json_bytes(text, text ? strlen(text) : 0);
}

/* "" unless that member is a string. */
static inline const char *tr_json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

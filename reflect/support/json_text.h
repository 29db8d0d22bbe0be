/* Text into and out of jansson trees, without the cases in which jansson gives NULL. */
#pragma once

#include <jansson.h>
#include <troupe/json.h>

/* Anyone's text: bytes that are not UTF-8 become U+FFFD. */
static inline json_t *tr_json_text(const char *text) {
    json_t *valid = json_string(text);
    if (valid) return valid;
    tr_string string = tr_string_borrow(text);
    return tr_value_to_jansson(tr_registry_type(tr_registry_core(), "string", NULL), &string, NULL);
}

/* "" unless that member is a string. */
static inline const char *tr_json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

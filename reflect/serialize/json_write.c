#include <troupe/json.h>

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "base/json_text.h"
#include "base/number.h"
#include "reflect/value_internal.h"

/* Beyond this, JavaScript rounds. */
#define EXACT_MAX (INT64_C(1) << 53)

static json_t *write_integer(const tr_type *type, const void *value) {
    int64_t number = tr_value_get_int(type, value);
    const tr_enum_entry *entry = type->enumeration ? tr_enum_find_value(type->enumeration, number) : NULL;
    if (entry) return json_string(entry->name);
    if (!(type->flags & TR_TYPE_SIGNED) && number < 0) return json_sprintf("%" PRIu64, (uint64_t)number);
    return number < -EXACT_MAX || number > EXACT_MAX ? json_sprintf("%" PRId64, number) : json_integer(number);
}

static json_t *write_real(double number) {
    return isfinite(number) ? json_real(number) : json_string(tr_number_format(number).text);
}

static json_t *write_members(const tr_struct *structure, const void *value, const tr_links *links) {
    json_t *object = json_object();
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        json_object_set_new(object, member->name,
                            tr_value_to_jansson(member->type, tr_member_at(value, member), links));
    }
    return object;
}

/* jansson cannot read a key that holds a NUL, so such a map is written as pairs. */
static bool keys_suit_an_object(const tr_type *type, const tr_sequence_view *entries) {
    if (!type->key || !tr_type_is_textual(type->key)) return false;
    for (uint32_t i = 0; i < entries->count; i++) {
        tr_string key = tr_value_get_string(type->key, tr_sequence_key(entries, i));
        if (memchr(key.data, 0, key.length)) return false;
    }
    return true;
}

static json_t *write_items(const tr_type *type, const void *value, const tr_links *links) {
    tr_sequence_view items = tr_sequence_of(type, value);
    bool as_object = keys_suit_an_object(type, &items);
    json_t *json = as_object ? json_object() : json_array();
    for (uint32_t i = 0; i < items.count; i++) {
        json_t *key = type->key ? tr_value_to_jansson(type->key, tr_sequence_key(&items, i), links) : NULL;
        json_t *element = tr_value_to_jansson(type->element, tr_sequence_element(&items, i), links);
        if (as_object) {
            json_object_set_new(json, json_string_value(key), element);
        } else {
            json_array_append_new(json, key ? json_pack("[Oo]", key, element) : element);
        }
        json_decref(key);
    }
    return json;
}

json_t *tr_value_to_jansson(const tr_type *type, const void *value, const tr_links *links) {
    if (type->structure) return write_members(type->structure, value, links);
    if (type->element) return write_items(type, value, links);
    if (tr_type_is_textual(type)) {
        tr_string text = tr_value_get_string(type, value);
        return tr_json_bytes(text.data, text.length);
    }
    switch (type->kind) {
    case TR_KIND_BOOL: return json_boolean(*(const bool *)value);
    case TR_KIND_FLOAT: return write_real(tr_number_widen(*(const float *)value));
    case TR_KIND_DOUBLE: return write_real(*(const double *)value);
    case TR_KIND_REF: {
        tr_id id = tr_links_id(links, *(const tr_ref *)value);
        return id ? json_string(tr_id_format(id).text) : json_null();
    }
    case TR_KIND_CLASS_REF: {
        const tr_class *cls = *(const tr_class_ref *)value;
        return cls ? json_string(cls->name) : json_null();
    }
    default: return write_integer(type, value);
    }
}

void tr_value_to_json(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    json_t *json = tr_value_to_jansson(type, value, links);
    tr_json_print(json, 0, out);
    json_decref(json);
}

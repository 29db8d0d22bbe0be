#include <troupe/json.h>

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "reflect/number.h"
#include "reflect/support/pack.h"
#include "reflect/values.h"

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

static json_t *write_string(tr_string text) {
    tr_string repaired = {0};
    tr_string_append_repaired(&repaired, text.data, text.length);
    json_t *json = json_stringn_nocheck(tr_string_text(&repaired), repaired.length);
    tr_string_free(&repaired);
    return json;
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
    if (tr_type_is_textual(type)) return write_string(tr_value_get_string(type, value));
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

void tr_string_append_quoted(tr_string *out, const char *bytes, size_t size) {
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    tr_string_append(out, "\"", 1);
    size_t done = 0;
    for (size_t at = 0; at < size; at++) {
        unsigned char byte = (unsigned char)bytes[at];
        const char *known = memchr(escaped, byte, sizeof escaped - 1);
        if (!known && byte >= 0x20 && byte != 0x7f) continue;
        tr_string_append_repaired(out, bytes + done, at - done);
        tr_string_appendf(out, known ? "\\%c" : "\\u%04x", known ? letters[known - escaped] : byte);
        done = at + 1;
    }
    tr_string_append_repaired(out, bytes + done, size - done);
    tr_string_append(out, "\"", 1);
}

static void print(const json_t *json, unsigned indent, unsigned depth, tr_string *out);

static void break_line(unsigned indent, unsigned depth, tr_string *out) {
    if (indent) tr_string_appendf(out, "\n%*s", (int)(indent * depth), "");
}

static void print_container(json_t *json, unsigned indent, unsigned depth, tr_string *out) {
    bool is_object = json_is_object(json);
    size_t count = is_object ? json_object_size(json) : json_array_size(json);
    void *member = json_object_iter(json);
    tr_string_append(out, is_object ? "{" : "[", 1);
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(json, member)) {
        if (i > 0) tr_string_append(out, ",", 1);
        break_line(indent, depth + 1, out);
        if (is_object) {
            tr_string_append_quoted(out, json_object_iter_key(member), strlen(json_object_iter_key(member)));
            tr_string_append(out, ": ", indent ? 2 : 1);
        }
        print(is_object ? json_object_iter_value(member) : json_array_get(json, i), indent, depth + 1, out);
    }
    if (count > 0) break_line(indent, depth, out);
    tr_string_append(out, is_object ? "}" : "]", 1);
}

static void print(const json_t *json, unsigned indent, unsigned depth, tr_string *out) {
    switch (json ? json_typeof(json) : JSON_NULL) {
    case JSON_OBJECT:
    case JSON_ARRAY: print_container((json_t *)json, indent, depth, out); break;
    case JSON_STRING: tr_string_append_quoted(out, json_string_value(json), json_string_length(json)); break;
    case JSON_INTEGER: tr_string_appendf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(json)); break;
    case JSON_REAL: tr_string_appendf(out, "%s", tr_number_format(json_real_value(json)).text); break;
    case JSON_TRUE: tr_string_appendf(out, "true"); break;
    case JSON_FALSE: tr_string_appendf(out, "false"); break;
    case JSON_NULL: tr_string_appendf(out, "null"); break;
    }
}

void tr_json_print(const json_t *json, unsigned indent, tr_string *out) {
    print(json, indent, 0, out);
}

void tr_value_to_json(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    json_t *json = tr_value_to_jansson(type, value, links);
    tr_json_print(json, 0, out);
    json_decref(json);
}

/* Reads a tree into a value. The tree is JSON, or the text form, in which every leaf is a string. */
#include <troupe/json.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <strings.h>
#include <troupe/math.h>

#include "base/error_path.h"
#include "base/number.h"
#include "base/spelling.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "reflect/property_defaults.h"
#include "reflect/serialize/file_values.h"
#include "reflect/value_internal.h"

/* "{}" can stand for a struct of any size, so the input's own size does not bound the value's. */
enum { ITEM_BYTES_MAX = 256 << 20 };

typedef struct reader {
    const tr_links *links;
    bool from_text;
    bool from_file;  /* JSON that a person wrote */
    bool is_own;     /* JSON that a daemon wrote */
    bool is_foreign; /* JSON of another program's, which may hold more than the type */
    tr_error *error;
    bool placed;
    uint64_t item_bytes;
} reader;

static tr_status read_value(reader *from, const tr_type *type, void *value, const json_t *json, int depth);

static tr_status refuse(const reader *from, tr_status status, const char *expected, const json_t *json) {
    tr_string found = {0};
    if (json_is_object(json) || json_is_array(json)) {
        tr_string_set(&found, from->from_text ? "a list" : json_is_array(json) ? "an array" : "an object");
    } else {
        tr_json_print(json, 0, &found);
    }
    int shown = (int)tr_utf8_valid_length(found.data, TR_MIN(found.length, 64));
    tr_fail(from->error, status, "expected %s, not %.*s", expected, shown, found.data);
    tr_string_free(&found);
    return status;
}

/* A string's text, or NULL if the value is no string or holds a NUL. */
static const char *word_of(const json_t *json) {
    const char *text = json_string_value(json);
    return text && strlen(text) == json_string_length(json) ? text : NULL;
}

static bool is_word(const reader *from, const json_t *json, const char *word) {
    return from->from_text && word_of(json) && strcasecmp(word_of(json), word) == 0;
}

static tr_status read_bool(const reader *from, bool *value, const json_t *json) {
    /* Editors without a switch among their custom properties write 0 and 1. */
    bool is_digit =
        from->from_file && json_is_number(json) && (json_number_value(json) == 0 || json_number_value(json) == 1);
    *value = json_is_true(json) || (is_digit && json_number_value(json) == 1);
    if (is_digit) return TR_OK;
    if (json_is_boolean(json) || (from->from_text && word_of(json) && tr_spelling_read_bool(word_of(json), value)))
        return TR_OK;
    return refuse(from, TR_ERR_TYPE, "true or false", json);
}

typedef struct integer {
    uint64_t bits;
    bool negative;
} integer;

static tr_status integer_of_real(double real, integer *number) {
    if (real != floor(real)) return TR_ERR_TYPE;
    if (fabs(real) > 0x1p53) return TR_ERR_RANGE;
    *number = (integer){(uint64_t)(int64_t)real, real < 0};
    return TR_OK;
}

static tr_status integer_of_text(const char *text, integer *number) {
    bool minus = *text == '-';
    const char *digits = text + (minus || *text == '+');
    if (!isdigit((unsigned char)*digits)) return TR_ERR_TYPE;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    double real;
    if (end[strspn(end, "uUlL")]) return tr_number_parse(text, &real) ? integer_of_real(real, number) : TR_ERR_TYPE;
    if (errno || (minus && magnitude > (uint64_t)INT64_MAX + 1)) return TR_ERR_RANGE;
    *number = (integer){minus ? -magnitude : magnitude, minus && magnitude};
    return TR_OK;
}

/* Only types that can pass 2^53 take their number as a JSON string. */
static tr_status read_integer(const reader *from, const tr_type *type, void *value, const json_t *json) {
    integer number = {(uint64_t)json_integer_value(json), json_integer_value(json) < 0};
    tr_status status = json_is_integer(json) ? TR_OK : TR_ERR_TYPE;
    if (json_is_real(json)) status = integer_of_real(json_real_value(json), &number);
    if (word_of(json) && (from->from_text || type->size == 8)) {
        tr_plain_number plain;
        TR_TRY(tr_spelling_plain_number(word_of(json), '\0', &plain, from->error));
        /* 100% would pass for 1. */
        if (!strchr(word_of(json), '%')) status = integer_of_text(plain.text, &number);
    }
    if (status == TR_OK && !tr_type_holds_int(type, number.bits, number.negative)) status = TR_ERR_RANGE;
    if (status != TR_OK) return refuse(from, status, type->name, json);
    tr_value_set_int(type, value, (int64_t)number.bits);
    return TR_OK;
}

static tr_status read_real(const reader *from, const tr_type *type, void *value, const json_t *json) {
    double number = json_number_value(json);
    const char *word = word_of(json);
    tr_plain_number plain;
    if (word && from->from_text) {
        TR_TRY(tr_spelling_plain_number(word, '.', &plain, from->error));
        word = plain.text;
    }
    bool spelt = word && tr_number_parse(word, &number) && (from->from_text || !isfinite(number));
    if (!spelt && !json_is_number(json)) return refuse(from, TR_ERR_TYPE, "a number", json);
    tr_value_set_real(type, value, number);
    bool overflowed = isinf(tr_value_get_real(type, value)) && (!word || strpbrk(word, "0123456789"));
    return overflowed ? refuse(from, TR_ERR_RANGE, type->name, json) : TR_OK;
}

/* DormantAll is short for TR_DORMANT_ALL: the last words of the name, in any case. */
static bool abbreviates(const char *word, const char *name) {
    const char *word_at = word + strlen(word), *name_at = name + strlen(name);
    while (word_at > word && name_at > name) {
        if (name_at[-1] == '_' && word_at[-1] != '_') {
            name_at--;
        } else if (tolower((unsigned char)*--word_at) != tolower((unsigned char)*--name_at)) {
            return false;
        }
    }
    return *word && word_at == word && (name_at == name || name_at[-1] == '_');
}

/* By its name; or else by its display name or an abbreviation, if only one value has it. */
static const tr_enum_entry *find_entry(const tr_enum *enumeration, const char *word) {
    const tr_enum_entry *found = tr_enum_find_name(enumeration, word);
    if (found) return found;
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        const tr_enum_entry *entry = enumeration->entries[i];
        if (strcasecmp(entry->display_name, word) != 0 && !abbreviates(word, entry->name)) continue;
        if (found && found->value != entry->value) return NULL;
        found = entry;
    }
    return found;
}

static tr_status read_enum(const reader *from, const tr_type *type, void *value, const json_t *json) {
    const char *word = word_of(json);
    if (!word || integer_of_text(word, &(integer){0}) == TR_OK) return read_integer(from, type, value, json);
    const tr_enum *enumeration = type->enumeration;
    const char *scope_end = strstr(word, "::"); /* as in Unreal's ELock::Code */
    const tr_enum_entry *entry = find_entry(enumeration, scope_end ? scope_end + 2 : word);
    if (entry) {
        tr_value_set_int(type, value, entry->value);
        return TR_OK;
    }
    tr_near_miss miss = {.word = word};
    for (uint32_t i = 0; i < enumeration->entry_count; i++) tr_near_miss_offer(&miss, enumeration->entries[i]->name);
    return tr_fail(from->error, TR_ERR_RANGE, "%s has no entry \"%.128s\"%s", type->name, word,
                   tr_near_miss_hint(&miss).text);
}

static tr_status read_string(const reader *from, const tr_type *type, void *value, const json_t *json) {
    if (!json_is_string(json)) return refuse(from, TR_ERR_TYPE, "a string", json);
    const char *text = json_string_value(json);
    if (type->kind == TR_KIND_NAME && from->is_own) {
        *(tr_name *)value = tr_name_intern(text);
        return TR_OK;
    }
    if (type->kind == TR_KIND_NAME) return tr_name_intern_untrusted(text, json_string_length(json), value, from->error);
    tr_string_set_bytes(value, text, json_string_length(json));
    return TR_OK;
}

static tr_status read_reference(const reader *from, const tr_type *type, void *value, const json_t *json) {
    memset(value, 0, type->size);
    if (json_is_null(json) || is_word(from, json, "null") || is_word(from, json, "None")) return TR_OK;
    const char *word = word_of(json);
    if (type->kind == TR_KIND_CLASS_REF) {
        if (!word) return refuse(from, TR_ERR_TYPE, "the name of a class, or null", json);
        return tr_links_class(from->links, type, word, strlen(word), value, from->error);
    }
    tr_id id;
    if (!tr_id_parse(word, &id)) return refuse(from, TR_ERR_TYPE, "an id or null", json);
    return tr_links_ref(from->links, type, id, value, from->error);
}

static tr_status read_member(reader *from, const tr_property *member, void *value, const json_t *json, int depth) {
    tr_status status = read_value(from, member->type, tr_member_at(value, member), json, depth + 1);
    return status == TR_OK ? TR_OK : tr_fail_in_member(from->error, status, &from->placed, member->name);
}

static tr_status refuse_struct(const reader *from, const tr_type *type, const json_t *json) {
    if (from->from_text || type->structure->property_count == 0) return refuse(from, TR_ERR_TYPE, type->name, json);
    char expected[160];
    snprintf(expected, sizeof expected, "%.64s, as {\"%.64s\": ...}", type->name, type->structure->properties[0]->name);
    return refuse(from, TR_ERR_TYPE, expected, json);
}

const tr_property *tr_struct_find_loosely(const tr_struct *structure, const char *name) {
    const tr_property *found = tr_struct_find_property(structure, name);
    for (uint32_t i = 0; i < structure->property_count && !found; i++) {
        const tr_property *member = structure->properties[i];
        const char *shown = tr_meta_find(&member->meta, "DisplayName");
        if (tr_spelling_same_name(member->name, name) || (shown && tr_spelling_same_name(shown, name))) found = member;
    }
    return found;
}

static tr_status find_member(const reader *from, const tr_struct *structure, json_t *object, const char *name,
                             const tr_property **member) {
    *member = tr_struct_find_property(structure, name);
    if (*member) return TR_OK;
    if (from->from_text || from->from_file || from->is_foreign) *member = tr_struct_find_loosely(structure, name);
    if (!*member)
        return tr_properties_miss(structure->properties, structure->property_count, structure->name, name, from->error);
    const char *other;
    json_t *given;
    json_object_foreach(object, other, given) {
        if (other == name || tr_struct_find_loosely(structure, other) != *member) continue;
        return tr_fail(from->error, TR_ERR_EXISTS, "\"%.64s\" and \"%.64s\" are both %s", name, other, (*member)->name);
    }
    return TR_OK;
}

static tr_status read_hex_color(const reader *from, tr_color *color, const json_t *json) {
    const char *digits = word_of(json) + 1;
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if ((count != 6 && count != 8) || digits[count]) return refuse(from, TR_ERR_INVALID, "#RRGGBB or #RRGGBBAA", json);
    uint32_t bits = (uint32_t)strtoul(digits, NULL, 16);
    if (count == 6) bits = bits << 8 | 0xff;
    *color = (tr_color){(uint8_t)(bits >> 24), (uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits};
    return TR_OK;
}

/* As Godot and Unreal write one: (1.0, 0.0, 0.0, 1.0), which would pass for nearly black. */
static bool is_color_of_fractions(const json_t *json) {
    bool has_fraction = false;
    void *member = json_object_iter((json_t *)json);
    for (size_t i = 0; i < json_array_size(json) + json_object_size(json); i++) {
        const char *word = word_of(member ? json_object_iter_value(member) : json_array_get(json, i));
        double number;
        if (!word || !tr_number_parse(word, &number) || number > 1) return false;
        has_fraction |= number > 0 && strchr(word, '.');
        member = json_object_iter_next((json_t *)json, member);
    }
    return has_fraction;
}

static tr_status read_members(reader *from, const tr_type *type, void *value, const json_t *json, int depth) {
    const tr_struct *structure = type->structure;
    if (word_of(json) && word_of(json)[0] == '#' && strcmp(type->name, "tr_color") == 0)
        return read_hex_color(from, value, json);
    if (from->from_text && strcmp(type->name, "tr_color") == 0 && is_color_of_fractions(json))
        return tr_fail(from->error, TR_ERR_RANGE, "a colour's parts go from 0 to 255, not to 1; write it as #RRGGBB");
    /* Editors write a vector as an array. Their rotations and colours are arrays too, but in other orders and units. */
    bool is_vector =
        from->from_file && json_array_size(json) == structure->property_count && strcmp(type->name, "tr_vec3") == 0;
    if (is_vector || (from->from_text && json_is_array(json) && json_array_size(json) <= structure->property_count)) {
        for (size_t i = 0; i < json_array_size(json); i++) {
            TR_TRY(read_member(from, structure->properties[i], value, json_array_get(json, i), depth));
        }
        return TR_OK;
    }
    if (!json_is_object(json)) return refuse_struct(from, type, json);
    const char *name;
    json_t *given;
    json_object_foreach((json_t *)json, name, given) {
        if (from->is_foreign && (json_is_null(given) || !tr_struct_find_loosely(structure, name))) continue;
        const tr_property *member;
        TR_TRY(find_member(from, structure, (json_t *)json, name, &member));
        TR_TRY(read_member(from, member, value, given, depth));
    }
    return TR_OK;
}

static tr_status make_room(reader *from, const tr_type *type, size_t count) {
    from->item_bytes += count * ((uint64_t)type->element->size + (type->key ? type->key->size : 0));
    if (from->item_bytes <= ITEM_BYTES_MAX) return TR_OK;
    return tr_fail(from->error, TR_ERR_LIMIT, "the value would take more than %d bytes", ITEM_BYTES_MAX);
}

static tr_status read_elements(reader *from, const tr_type *type, void *value, const json_t *json, int depth) {
    if (!json_is_array(json)) return refuse(from, TR_ERR_TYPE, type->name, json);
    size_t count = json_array_size(json);
    if (type->kind != TR_KIND_FIXED_ARRAY) {
        TR_TRY(make_room(from, type, count));
        tr_array_resize(type, value, 0);
        tr_array_resize(type, value, (uint32_t)count);
    } else if (count > type->length || (count < type->length && !from->from_text)) {
        return tr_fail(from->error, TR_ERR_TYPE, "expected %" PRIu32 " items, not %zu", type->length, count);
    }
    tr_sequence_view items = tr_sequence_of(type, value);
    for (uint32_t i = 0; i < count; i++) {
        tr_status status =
            read_value(from, type->element, tr_sequence_element(&items, i), json_array_get(json, i), depth + 1);
        if (status != TR_OK) return tr_fail_in_item(from->error, status, &from->placed, i);
    }
    return TR_OK;
}

/* `element` is NULL for a set. Equal keys merge, as they must when several references have lapsed to null. */
static tr_status read_entry(reader *from, const tr_type *type, tr_map *map, const json_t *key, const json_t *element,
                            int depth) {
    const tr_type *key_type = type->key ? type->key : type->element;
    tr_scratch scratch;
    tr_value_init(key_type, tr_scratch_begin(&scratch, key_type));
    tr_status status = read_value(from, key_type, scratch.value, key, depth + 1);
    if (status == TR_OK && !element) tr_map_put_zeroed(type, map, scratch.value);
    if (status == TR_OK && element) {
        status = read_value(from, type->element, tr_map_put(type, map, scratch.value), element, depth + 1);
    }
    tr_scratch_end(&scratch);
    return status;
}

static tr_status read_listed_entry(reader *from, const tr_type *type, tr_map *map, const json_t *item, int depth) {
    if (!type->key) return read_entry(from, type, map, item, NULL, depth);
    if (json_array_size(item) != 2) return refuse(from, TR_ERR_TYPE, "a key and a value", item);
    return read_entry(from, type, map, json_array_get(item, 0), json_array_get(item, 1), depth);
}

static tr_status read_entries(reader *from, const tr_type *type, tr_map *map, const json_t *json, int depth) {
    if (!json_is_array(json) && !(type->key && json_is_object(json)))
        return refuse(from, TR_ERR_TYPE, type->name, json);
    TR_TRY(make_room(from, type, json_array_size(json) + json_object_size(json)));
    tr_map_clear(type, map);
    for (uint32_t i = 0; i < json_array_size(json); i++) {
        tr_status status = read_listed_entry(from, type, map, json_array_get(json, i), depth);
        if (status != TR_OK) return tr_fail_in_item(from->error, status, &from->placed, i);
    }
    const char *name;
    json_t *element;
    json_object_foreach((json_t *)json, name, element) {
        json_t *key = json_string(name);
        tr_status status = read_entry(from, type, map, key, element, depth);
        json_decref(key);
        if (status != TR_OK) return tr_fail_in_member(from->error, status, &from->placed, name);
    }
    return TR_OK;
}

/* A string in a file's JSON that stands for a value of another type. */
static tr_status read_text_form(const reader *from, const tr_type *type, void *value, const json_t *json) {
    return tr_value_from_text_with_defaults(type, value, value, word_of(json), from->links, from->error);
}

static tr_status read_value(reader *from, const tr_type *type, void *value, const json_t *json, int depth) {
    bool takes_string = tr_type_is_textual(type) || type->enumeration || type->target;
    if (from->from_file && word_of(json) && !takes_string) return read_text_form(from, type, value, json);
    if (depth > TR_DEPTH_MAX) return tr_fail(from->error, TR_ERR_LIMIT, "nested more than %d deep", TR_DEPTH_MAX);
    if (type->structure) return read_members(from, type, value, json, depth);
    if (type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET) return read_entries(from, type, value, json, depth);
    if (type->element) return read_elements(from, type, value, json, depth);
    if (type->enumeration) return read_enum(from, type, value, json);
    if (type->target) return read_reference(from, type, value, json);
    if (tr_type_is_textual(type)) return read_string(from, type, value, json);
    if (tr_type_is_real(type)) return read_real(from, type, value, json);
    return type->kind == TR_KIND_BOOL ? read_bool(from, value, json) : read_integer(from, type, value, json);
}

static tr_status replace(reader *from, const tr_type *type, void *value, const void *defaults, const json_t *json) {
    tr_scratch fresh;
    tr_value_init(type, tr_scratch_begin(&fresh, type));
    if (defaults) tr_value_copy(type, fresh.value, defaults);
    tr_status status = read_value(from, type, fresh.value, json, 0);
    if (status == TR_OK) tr_scratch_swap(&fresh, value);
    tr_scratch_end(&fresh);
    return status;
}

tr_status tr_value_from_jansson(const tr_type *type, void *value, const json_t *json, const tr_links *links,
                                tr_error *error) {
    return tr_value_from_jansson_with_defaults(type, value, NULL, json, links, error);
}

tr_status tr_value_from_jansson_with_defaults(const tr_type *type, void *value, const void *defaults,
                                              const json_t *json, const tr_links *links, tr_error *error) {
    return replace(&(reader){.links = links, .error = error}, type, value, defaults, json);
}

tr_status tr_value_from_own_json(const tr_type *type, void *value, const void *defaults, const json_t *json,
                                 const tr_links *links, tr_error *error) {
    return replace(&(reader){.links = links, .is_own = true, .error = error}, type, value, defaults, json);
}

tr_status tr_value_from_file_json(const tr_type *type, void *value, const void *defaults, const json_t *json,
                                  const tr_links *links, tr_error *error) {
    return replace(&(reader){.links = links, .from_file = true, .error = error}, type, value, defaults, json);
}

tr_status tr_value_from_text_tree(const tr_type *type, void *value, const void *defaults, const json_t *tree,
                                  const tr_links *links, tr_error *error) {
    return replace(&(reader){.links = links, .from_text = true, .error = error}, type, value, defaults, tree);
}

tr_status tr_value_from_json(const tr_type *type, void *value, const char *json, size_t size, const tr_links *links,
                             tr_error *error) {
    json_t *tree = tr_json_parse(json, size, error);
    if (!tree) return TR_ERR_INVALID;
    tr_status status = tr_value_from_jansson(type, value, tree, links, error);
    json_decref(tree);
    return status;
}

tr_status tr_value_from_foreign_json(const tr_type *type, void *value, const char *json, size_t size,
                                     const tr_links *links, tr_error *error) {
    json_t *tree = tr_json_parse(json, size, error);
    if (!tree) return TR_ERR_INVALID;
    tr_status status = replace(&(reader){.links = links, .is_foreign = true, .error = error}, type, value, NULL, tree);
    json_decref(tree);
    return status;
}

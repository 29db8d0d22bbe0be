/* The text form: a bare word, a string in quotes, or a list in parentheses whose items are all values or all
 * name=value. A map is a list of (key, value). */
#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>

#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"
#include "reflect/property_defaults.h"
#include "reflect/value_internal.h"

static void write_members(const tr_struct *structure, const void *value, const tr_links *links, tr_string *out) {
    tr_string_append(out, "(", 1);
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        tr_string_appendf(out, "%s%s=", i ? ", " : "", member->name);
        tr_value_to_text(member->type, tr_member_at(value, member), links, out);
    }
    tr_string_append(out, ")", 1);
}

static void write_items(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    tr_sequence_view items = tr_sequence_of(type, value);
    tr_string_append(out, "(", 1);
    for (uint32_t i = 0; i < items.count; i++) {
        if (i) tr_string_append(out, ", ", 2);
        if (type->key) {
            tr_string_append(out, "(", 1);
            tr_value_to_text(type->key, tr_sequence_key(&items, i), links, out);
            tr_string_append(out, ", ", 2);
        }
        tr_value_to_text(type->element, tr_sequence_element(&items, i), links, out);
        if (type->key) tr_string_append(out, ")", 1);
    }
    tr_string_append(out, ")", 1);
}

static void write_integer(const tr_type *type, const void *value, tr_string *out) {
    int64_t number = tr_value_get_int(type, value);
    const tr_enum_entry *entry = type->enumeration ? tr_enum_find_value(type->enumeration, number) : NULL;
    if (entry) {
        tr_string_appendf(out, "%s", entry->name);
    } else {
        tr_string_appendf(out, type->flags & TR_TYPE_SIGNED ? "%" PRId64 : "%" PRIu64, number);
    }
}

static void write_word(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    if (type->kind == TR_KIND_BOOL) {
        tr_string_appendf(out, "%s", *(const bool *)value ? "true" : "false");
    } else if (tr_type_is_real(type)) {
        double number = type->kind == TR_KIND_FLOAT ? tr_number_widen(*(const float *)value) : *(const double *)value;
        tr_string_appendf(out, "%s", tr_number_format(number).text);
    } else if (type->kind == TR_KIND_REF) {
        tr_id id = tr_links_id(links, *(const tr_ref *)value);
        tr_string_appendf(out, "%s", id ? tr_id_format(id).text : "null");
    } else if (type->kind == TR_KIND_CLASS_REF) {
        const tr_class *cls = *(const tr_class_ref *)value;
        tr_string_appendf(out, "%s", cls ? cls->name : "null");
    } else {
        write_integer(type, value, out);
    }
}

void tr_value_to_text(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    if (type->structure) {
        write_members(type->structure, value, links, out);
    } else if (type->element) {
        write_items(type, value, links, out);
    } else if (tr_type_is_textual(type)) {
        tr_string text = tr_value_get_string(type, value);
        tr_string_append_quoted(out, text.data, text.length);
    } else {
        write_word(type, value, links, out);
    }
}

#define SPACES " \t\r\n"

typedef struct parser {
    const char *start, *at;
    tr_error *error;
} parser;

static json_t *parse_value(parser *in, int depth);

static json_t *expected(const parser *in, const char *what) {
    tr_fail(in->error, TR_ERR_INVALID, "expected %s at character %td", what, in->at - in->start + 1);
    return NULL;
}

static bool take(parser *in, char wanted) {
    in->at += strspn(in->at, SPACES);
    if (*in->at != wanted) return false;
    in->at += wanted != '\0';
    return true;
}

static json_t *parse_quoted(parser *in) {
    const char *end = in->at + 1;
    while (*end && *end != '"') end += end[0] == '\\' && end[1] ? 2 : 1;
    json_t *string =
        *end ? json_loadb(in->at, (size_t)(end + 1 - in->at), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    if (!string) return expected(in, "a closed string with JSON's escapes");
    in->at = end + 1;
    return string;
}

static json_t *parse_word(parser *in) {
    size_t length = strcspn(in->at, "(){},=\"");
    while (length > 0 && strchr(SPACES, in->at[length - 1])) length--;
    bool is_null = length == 4 && memcmp(in->at, "null", 4) == 0;
    json_t *word = is_null ? json_null() : length ? json_stringn(in->at, length) : NULL;
    if (!word) return expected(in, "a value");
    in->at += length;
    return word;
}

/* Unreal writes nothing after the "=" for an empty list. */
static json_t *parse_named_value(parser *in, int depth) {
    in->at += strspn(in->at, SPACES);
    return *in->at == ',' || *in->at == ')' ? json_array() : parse_value(in, depth);
}

/* The first item decides whether `*list` is an array or an object. */
static bool parse_item(parser *in, json_t **list, int depth) {
    json_t *first = parse_value(in, depth + 1);
    if (!first) return false;
    bool named = json_is_string(first) && take(in, '=');
    if (!*list) *list = named ? json_object() : json_array();
    if (!named && json_is_array(*list)) return json_array_append_new(*list, first) == 0;

    bool fresh = named && json_is_object(*list) && !json_object_get(*list, json_string_value(first));
    json_t *value =
        fresh ? parse_named_value(in, depth + 1) : expected(in, "items that all have distinct names, or none");
    if (value) json_object_set_new(*list, json_string_value(first), value);
    json_decref(first);
    return value != NULL;
}

static json_t *parse_list(parser *in, char closer, int depth) {
    json_t *list = NULL;
    bool may_go_on = true;
    while (!take(in, closer)) {
        if (!may_go_on || !parse_item(in, &list, depth)) {
            json_decref(list);
            return may_go_on ? NULL : expected(in, "a comma or the end of the list");
        }
        may_go_on = take(in, ',');
    }
    return list ? list : json_array();
}

static json_t *parse_value(parser *in, int depth) {
    if (depth > 2 * TR_DEPTH_MAX) return expected(in, "less nesting");
    if (take(in, '(')) return parse_list(in, ')', depth);
    if (take(in, '{')) return parse_list(in, '}', depth);
    return *in->at == '"' ? parse_quoted(in) : parse_word(in);
}

json_t *tr_text_parse(const char *text, tr_error *error) {
    parser in = {text, text, error};
    json_t *tree = parse_value(&in, 0);
    if (!tree || take(&in, '\0')) return tree;
    json_decref(tree);
    return expected(&in, "the end");
}

/* As in (0,5, 2,5): between digits, some commas have a space after them and some do not. */
static bool has_decimal_commas_in_list(const tr_type *type, const char *text) {
    if (!type->element && !type->structure) return false;
    bool has_tight = false, has_spaced = false, is_quoted = false;
    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted || !isdigit((unsigned char)at[0]) || at[1] != ',') continue;
        has_tight |= isdigit((unsigned char)at[2]) != 0;
        has_spaced |= at[2] == ' ' && (isdigit((unsigned char)at[3]) || at[3] == '-');
    }
    return has_tight && has_spaced && !strchr(text, '.') && tr_type_holds_reals(type);
}

tr_status tr_value_from_text(const tr_type *type, void *value, const char *text, const tr_links *links,
                             tr_error *error) {
    return tr_value_from_text_with_defaults(type, value, NULL, text, links, error);
}

tr_status tr_value_from_text_with_defaults(const tr_type *type, void *value, const void *defaults, const char *text,
                                           const tr_links *links, tr_error *error) {
    if (!tr_utf8_valid(text, strlen(text))) return tr_fail(error, TR_ERR_INVALID, "the text is not UTF-8");
    if (has_decimal_commas_in_list(type, text)) {
        return tr_fail(error, TR_ERR_INVALID,
                       "\"%.60s\" could be read in two ways; in a list, write decimals with a point", text);
    }
    /* A string on its own needs no quotes, and a number on its own may hold a comma. */
    bool verbatim = (tr_type_is_textual(type) || tr_type_is_integer(type) || tr_type_is_real(type)) && *text != '"';
    json_t *tree = verbatim ? json_string(text) : tr_text_parse(text, error);
    if (!tree) return TR_ERR_INVALID;
    tr_status status = tr_value_from_text_tree(type, value, defaults, tree, links, error);
    json_decref(tree);
    return status;
}

#include "server/tools/level/custom_properties.h"

#include <ctype.h>
#include <strings.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "base/suggest.h"
#include "reflect/markup/specifiers.h"

enum { KEY_DOTS_MAX = 16 };

/* Blender and the add-ons that come with it keep these on objects. So do others, under a leading underscore. */
static const char *const EDITORS_KEYS = "cycles cycles_visibility ant_landscape targetNames";

static json_t *trimmed(const char *text, size_t length) {
    while (length > 0 && isspace((unsigned char)text[length - 1])) length--;
    size_t skipped = 0;
    while (skipped < length && isspace((unsigned char)text[skipped])) skipped++;
    return tr_json_bytes(text + skipped, length - skipped);
}

/* Copies containers, so that they can be added to. Blender writes a link to an object as its name and type. */
static json_t *copy_value(const json_t *value) {
    if (json_object_size(value) == 2 && strcmp(tr_json_text_at(value, "type"), "Object") == 0 &&
        *tr_json_text_at(value, "name"))
        return json_incref(json_object_get(value, "name"));
    if (!json_is_object(value) && !json_is_array(value)) return json_incref((json_t *)value);
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *member;
    const char *key;
    json_object_foreach((json_t *)value, key, member) json_object_set_new(copy, key, copy_value(member));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, copy_value(json_array_get(value, i)));
    return copy;
}

/* An editor that has no nested values holds them as JSON in a string. */
static tr_status read_container(const json_t *value, json_type type, json_t **container, tr_error *error) {
    const char *text = json_string_value(value);
    json_t *parsed = text && *text ? tr_json_parse(text, json_string_length(value), error) : NULL;
    if (text && *text && !parsed) return TR_ERR_INVALID;
    if (text && !*text) parsed = type == JSON_ARRAY ? json_array() : json_object();
    *container = copy_value(parsed ? parsed : value);
    json_decref(parsed);
    if (json_typeof(*container) == type) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "expected %s", type == JSON_ARRAY ? "an array" : "an object");
}

/* "stats.health" is a member of "stats". */
static tr_status set_at_path(json_t *object, const char *path, const json_t *value, tr_error *error) {
    int dots = 0;
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(path, '.')) {
        size_t length = (size_t)(dot - path);
        if (!json_object_getn(object, path, length)) json_object_setn_new(object, path, length, json_object());
        object = json_object_getn(object, path, length);
        if (!json_is_object(object))
            return tr_fail(error, TR_ERR_EXISTS, "\"%.*s\" is also given whole", (int)TR_MIN(length, 64), path);
        dots++;
        if (dots > KEY_DOTS_MAX) return tr_fail(error, TR_ERR_LIMIT, "it has over %d dots", KEY_DOTS_MAX);
        path = dot + 1;
    }
    if (json_object_get(object, path)) return tr_fail(error, TR_ERR_EXISTS, "it is given twice");
    json_object_set_new(object, path, copy_value(value));
    return TR_OK;
}

/* If `key` is `word` or starts with it and a dot, in any letter case: what follows those. Else NULL. */
static const char *after_word(const char *key, const char *word) {
    size_t length = strlen(word);
    if (strncasecmp(key, word, length) != 0 || (key[length] && key[length] != '.')) return NULL;
    return key + length + (key[length] == '.');
}

static const char *after_collision(const char *key) {
    static const char *const WORDS[] = {"collision", "collides", "blocking"};
    for (size_t i = 0; i < TR_COUNT(WORDS); i++) {
        if (after_word(key, WORDS[i])) return after_word(key, WORDS[i]);
    }
    return NULL;
}

/* One member at `path`, or if that is empty, all that `value` holds. */
static tr_status add_members(json_t *object, const char *path, const json_t *value, tr_error *error) {
    if (*path) return set_at_path(object, path, value, error);
    json_t *members = NULL, *member;
    tr_status status = read_container(value, JSON_OBJECT, &members, error);
    const char *key;
    json_object_foreach(members, key, member) {
        if (status == TR_OK) status = set_at_path(object, key, member, error);
    }
    json_decref(members);
    return status;
}

static tr_status read_word(json_t **word, const json_t *value, tr_error *error) {
    const char *text = json_string_value(value);
    if (!text || strlen(text) != json_string_length(value)) return tr_fail(error, TR_ERR_TYPE, "expected text");
    if (*word) return tr_fail(error, TR_ERR_EXISTS, "it is given twice");
    *word = trimmed(text, strlen(text));
    if (json_string_length(*word) > 0) return TR_OK;
    json_decref(*word);
    *word = NULL;
    return TR_OK;
}

static bool read_switch(const json_t *value, bool *is_on) {
    *is_on = json_is_true(value) || json_number_value(value) == 1;
    if (json_is_boolean(value) || (json_is_number(value) && (*is_on || json_number_value(value) == 0))) return true;
    json_t *word = trimmed(json_is_string(value) ? json_string_value(value) : "", json_string_length(value));
    bool is_read =
        strcasecmp(json_string_value(word), "none") == 0 || tr_spelling_read_bool(json_string_value(word), is_on);
    json_decref(word);
    return is_read;
}

static tr_status read_collision(tr_custom_properties *custom, const char *path, const json_t *value, tr_error *error) {
    bool is_on;
    if (!*path && read_switch(value, &is_on)) {
        custom->blocking = is_on ? TR_BLOCKING_YES : TR_BLOCKING_NO;
        return TR_OK;
    }
    if (!*path && !json_is_object(value) && !(json_is_string(value) && strchr(json_string_value(value), '{')))
        return tr_fail(error, TR_ERR_TYPE, "expected true, false, or an object of a shape's properties");
    if (custom->blocking == TR_BLOCKING_UNSAID) custom->blocking = TR_BLOCKING_YES;
    return add_members(custom->shape_props, path, value, error);
}

static void note_misspelling(tr_custom_properties *custom, const char *key) {
    tr_near_miss miss = {.word = key};
    tr_near_miss_offer(&miss, "class");
    tr_near_miss_offer(&miss, "collision");
    if (miss.best) custom->misspelt = key;
}

static tr_status read_member(tr_custom_properties *custom, const char *key, const json_t *value, bool has_props,
                             tr_error *error) {
    if (json_is_null(value) || *key == '_' || tr_word_among(key, EDITORS_KEYS)) return TR_OK;
    if (strcasecmp(key, "class") == 0) return read_word(&custom->cls, value, error);
    if (strcasecmp(key, "name") == 0) return read_word(&custom->name, value, error);
    if (strcasecmp(key, "comment") == 0) return read_word(&custom->comment, value, error);
    if (strcasecmp(key, "components") == 0) {
        return custom->components ? tr_fail(error, TR_ERR_EXISTS, "it is given twice")
                                  : read_container(value, JSON_ARRAY, &custom->components, error);
    }
    if (after_word(key, "props")) return add_members(custom->props, after_word(key, "props"), value, error);
    if (after_collision(key)) return read_collision(custom, after_collision(key), value, error);
    if (has_props) custom->ignored = key;
    return has_props ? TR_OK : set_at_path(custom->props, key, value, error);
}

tr_status tr_custom_properties_read(tr_custom_properties *custom, const json_t *source, tr_error *error) {
    *custom = (tr_custom_properties){.props = json_object(), .shape_props = json_object()};
    bool has_class = false, has_props = false;
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)source, key, value) {
        has_class |= strcasecmp(key, "class") == 0 && !json_is_null(value);
        has_props |= strcasecmp(key, "props") == 0 && !json_is_null(value);
    }
    if (has_props && !has_class) return tr_fail(error, TR_ERR_INVALID, "it has \"props\", but no \"class\"");
    json_object_foreach((json_t *)source, key, value) {
        /* Without a class, the other keys are another program's business, and may hold anything. */
        if (!has_class && !after_collision(key)) {
            note_misspelling(custom, key);
        } else if (read_member(custom, key, value, has_props, error) != TR_OK) {
            return tr_fail_within(error, TR_ERR_INVALID, "%.64s", key);
        }
    }
    return TR_OK;
}

void tr_custom_properties_free(tr_custom_properties *custom) {
    json_t *trees[] = {custom->cls,        custom->name,  custom->comment,
                       custom->components, custom->props, custom->shape_props};
    for (size_t i = 0; i < TR_COUNT(trees); i++) json_decref(trees[i]);
}

tr_status tr_custom_properties_read_blocking(const json_t *source, tr_blocking *blocking, tr_error *error) {
    tr_custom_properties custom;
    tr_status status = tr_custom_properties_read(&custom, source, error);
    *blocking = custom.blocking;
    tr_custom_properties_free(&custom);
    return status;
}

static tr_status read_exits(json_t **exits, const json_t *value, tr_error *error) {
    const char *text = json_string_value(value);
    if (!text || *text == '[') return read_container(value, JSON_ARRAY, exits, error);
    *exits = json_array();
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        json_array_append_new(*exits, trimmed(text, strcspn(text, ",")));
        text += strcspn(text, ",");
    }
    return TR_OK;
}

static tr_status read_level_member(json_t *keys, const char *key, const json_t *value, tr_error *error) {
    if (after_word(key, "settings")) {
        if (!json_object_get(keys, "settings")) json_object_set_new(keys, "settings", json_object());
        return add_members(json_object_get(keys, "settings"), after_word(key, "settings"), value, error);
    }
    static const char *const KEYS[] = {"game_mode", "next", "exits"};
    for (size_t i = 0; i < TR_COUNT(KEYS); i++) {
        if (!tr_spelling_same_name(key, KEYS[i])) continue;
        json_t *read = NULL;
        tr_status status = (strcmp(KEYS[i], "exits") == 0 ? read_exits : read_word)(&read, value, error);
        if (read) json_object_set_new(keys, KEYS[i], read);
        return status;
    }
    return TR_OK;
}

tr_status tr_custom_properties_read_level(json_t *keys, const json_t *source, tr_error *error) {
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)source, key, value) {
        if (read_level_member(keys, key, value, error) != TR_OK)
            return tr_fail_within(error, TR_ERR_INVALID, "%.64s", key);
    }
    return TR_OK;
}

#include <troupe/path.h>

#include <inttypes.h>

#include "base/error_path.h"
#include "reflect/property_defaults.h"
#include "reflect/value_internal.h"

typedef struct walker {
    const char *path, *at;
    tr_place place;
    tr_error *error;
    /* With `may_add`, a last step to a key that its map lacks leaves the map and the key here. */
    bool may_add;
    tr_value map;
    tr_scratch key;
} walker;

static tr_status step_to_member(walker *walk, const char *holder, const tr_property *const *members, uint32_t count) {
    size_t length = strcspn(walk->at, ".[");
    char name[TR_IDENTIFIER_MAX + 2] = {0};
    memcpy(name, walk->at, TR_MIN(length, sizeof name - 1));
    walk->at += length;
    const tr_property *member = tr_properties_find(members, count, name);
    if (!member) return tr_properties_miss(members, count, holder, name, walk->error);
    walk->place.value = (tr_value){member->type, tr_member_at(walk->place.value.data, member)};
    walk->place.property = member;
    if (member->has_range) walk->place.ranged = member;
    walk->place.read_only |= (member->flags & TR_PROPERTY_READ_ONLY) != 0;
    return TR_OK;
}

static tr_status step_to_index(walker *walk, const char *text) {
    const tr_type *type = walk->place.value.type;
    tr_sequence_view items = tr_sequence_of(type, walk->place.value.data);
    if (!*text || text[strspn(text, "0123456789")]) {
        return tr_fail(walk->error, TR_ERR_INVALID, "\"%.64s\" is not an index", text);
    }
    unsigned long long index = strtoull(text, NULL, 10);
    if (index >= items.count) {
        return tr_fail(walk->error, TR_ERR_RANGE, "index %.64s is past its %" PRIu32 " items", text, items.count);
    }
    walk->place.value = (tr_value){type->element, tr_sequence_element(&items, (uint32_t)index)};
    walk->place.read_only |= type->kind == TR_KIND_SET; /* a set finds an item by its value */
    return TR_OK;
}

static tr_status step_to_key(walker *walk, const char *text) {
    tr_value map = walk->place.value;
    void *key = tr_scratch_begin(&walk->key, map.type->key);
    tr_status status = tr_value_from_text(map.type->key, key, text, NULL, walk->error);
    walk->place.value = (tr_value){map.type->element, status == TR_OK ? tr_map_find(map.type, map.data, key) : NULL};
    if (status == TR_OK && !walk->place.value.data && walk->may_add && !*walk->at) {
        walk->map = map;
        return TR_OK;
    }
    tr_scratch_end(&walk->key);
    if (status != TR_OK || walk->place.value.data) return status;
    return tr_fail(walk->error, TR_ERR_NOT_FOUND, "there is no key %.128s", text);
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing_bracket(const char *open) {
    bool quoted = false;
    for (const char *at = open; *at; at++) {
        if (*at == ']' && !quoted) return at;
        if (*at == '"') quoted = !quoted;
        if (*at == '\\' && quoted && at[1]) at++;
    }
    return NULL;
}

static tr_status step_into_brackets(walker *walk) {
    const tr_type *type = walk->place.value.type;
    const char *close = closing_bracket(walk->at);
    if (!close) return tr_fail(walk->error, TR_ERR_INVALID, "a bracket is not closed");
    if (!type->element) return tr_fail(walk->error, TR_ERR_TYPE, "%s has no items", type->name);
    tr_string inside = {0};
    tr_string_append(&inside, walk->at + 1, (size_t)(close - walk->at - 1));
    walk->at = close + 1;
    tr_status status = type->key ? step_to_key(walk, inside.data) : step_to_index(walk, inside.data);
    tr_string_free(&inside);
    return status;
}

static tr_status step(walker *walk) {
    if (*walk->at == '[') return step_into_brackets(walk);
    if (walk->at > walk->path && *walk->at++ != '.') return tr_fail(walk->error, TR_ERR_INVALID, "expected . or [");
    const tr_type *type = walk->place.value.type;
    if (!type->structure) return tr_fail(walk->error, TR_ERR_TYPE, "%s has no members", type->name);
    return step_to_member(walk, type->name, type->structure->properties, type->structure->property_count);
}

static tr_status walk_on(walker *walk, tr_status status) {
    while (status == TR_OK && *walk->at) status = step(walk);
    return status == TR_OK ? TR_OK : tr_fail_within(walk->error, status, "%.200s", walk->path);
}

static tr_status walk_object(walker *walk, const tr_object *object) {
    if (!object) return tr_fail(walk->error, TR_ERR_NOT_FOUND, "%.200s: there is no object", walk->path);
    walk->place.value.data = (void *)object;
    const tr_class *cls = object->cls;
    return walk_on(walk, step_to_member(walk, cls->name, cls->properties, cls->property_count));
}

tr_status tr_value_find_path(const tr_type *type, const void *value, const char *path, tr_place *place,
                             tr_error *error) {
    walker walk = {.path = path, .at = path, .place.value = {type, (void *)value}, .error = error};
    TR_TRY(walk_on(&walk, TR_OK));
    *place = walk.place;
    return TR_OK;
}

tr_status tr_object_find_path(const void *object, const char *path, tr_place *place, tr_error *error) {
    walker walk = {.path = path, .at = path, .error = error};
    TR_TRY(walk_object(&walk, object));
    *place = walk.place;
    return TR_OK;
}

const void *tr_class_default_at(const tr_class *cls, const char *path, const tr_place *place) {
    tr_place in_defaults;
    if (tr_object_find_path(cls->defaults, path, &in_defaults, NULL) == TR_OK) return in_defaults.value.data;
    return place->property && place->property->type == place->value.type ? place->property->default_value : NULL;
}

tr_status tr_place_check_type(const tr_place *place, const tr_type *type, const char *path, tr_error *error) {
    if (place->value.type == type) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%.200s is %s, not %s", path, place->value.type->name, type->name);
}

tr_status tr_object_get(const void *object, const char *path, tr_value out, tr_error *error) {
    tr_place place;
    TR_TRY(tr_object_find_path(object, path, &place, error));
    TR_TRY(tr_place_check_type(&place, out.type, path, error));
    tr_value_copy(out.type, out.data, place.value.data);
    return TR_OK;
}

/* What to store: a value, or else text. */
typedef struct source {
    tr_value value;
    const char *text;
    const tr_links *links;
} source;

static tr_status prepare(const walker *walk, const tr_class *cls, const source *from, void *fresh) {
    const tr_place *place = &walk->place;
    if (place->read_only) return tr_fail(walk->error, TR_ERR_DENIED, "%.200s is read-only", walk->path);
    if (from->text) {
        const void *defaults = tr_class_default_at(cls, walk->path, place);
        tr_status status =
            tr_value_from_text_with_defaults(place->value.type, fresh, defaults, from->text, from->links, walk->error);
        if (status != TR_OK) return tr_fail_in_value(walk->error, status, walk->path);
    } else {
        TR_TRY(tr_place_check_type(place, from->value.type, walk->path, walk->error));
        tr_value_copy(place->value.type, fresh, from->value.data);
    }
    tr_property rules = *(place->ranged ? place->ranged : place->property);
    rules.name = walk->path;
    rules.type = place->value.type;
    return tr_property_check(&rules, fresh, walk->error);
}

static tr_status set(const tr_object *object, const char *path, const source *from, tr_error *error) {
    walker walk = {.path = path, .at = path, .error = error, .may_add = true};
    TR_TRY(walk_object(&walk, object));
    walk.place.read_only |= object == object->cls->defaults;
    tr_scratch fresh;
    tr_status status = prepare(&walk, object->cls, from, tr_scratch_begin(&fresh, walk.place.value.type));
    if (status == TR_OK) {
        tr_object_edit(object);
        tr_value map = walk.map;
        tr_scratch_swap(&fresh, map.type ? tr_map_put(map.type, map.data, walk.key.value) : walk.place.value.data);
    }
    tr_scratch_end(&fresh);
    if (walk.map.type) tr_scratch_end(&walk.key);
    return status;
}

tr_status tr_object_set(const void *object, const char *path, tr_value value, tr_error *error) {
    return set(object, path, &(source){.value = value}, error);
}

tr_status tr_object_set_text(const void *object, const char *path, const char *text, const tr_links *links,
                             tr_error *error) {
    return set(object, path, &(source){.text = text, .links = links}, error);
}

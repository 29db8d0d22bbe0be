/* Checks one level's JSON. Classes and names come first, so that a property may name an actor further down. Then each
 * name in a property becomes an id, and every property is tried on a scratch object. */
#include <strings.h>
#include <troupe/collision.h>
#include <troupe/json.h>

#include "base/error_path.h"
#include "base/suggest.h"
#include "reflect/serialize/file_values.h"
#include "reflect/serialize/id_refs.h"
#include "server/world/level.h"

static const char *const LEVEL_KEYS[] = {"actors", "meshes",  "game_mode", "settings", "next",
                                         "exits",  "version", "comment",   "imported", NULL};
static const char *const ACTOR_KEYS[] = {"class", "name", "props", "components", "comment", "source", NULL};
static const char *const COMPONENT_KEYS[] = {"class", "name", "props", "comment", NULL};

typedef struct parser {
    const tr_game *game;
    tr_level *level;
    tr_u64_map by_name; /* by name_key */
    uint32_t actor;     /* whose components need no prefix; TR_NONE in the settings */
    TR_VECTOR(uint32_t) parents[TR_HIERARCHY_COUNT];
    tr_error *error;
} parser;

json_t *tr_level_member(const json_t *object, const char *key) {
    const char *found;
    json_t *value;
    json_object_foreach((json_t *)object, found, value) {
        if (strcasecmp(found, key) == 0) return json_is_null(value) ? NULL : value;
    }
    return NULL;
}

static tr_status check_keys(const json_t *object, const char *const *known, tr_error *error) {
    if (!json_is_object(object)) return tr_fail(error, TR_ERR_TYPE, "expected an object");
    uint32_t seen = 0;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        tr_near_miss miss = {.word = key};
        uint32_t i = 0;
        while (known[i] && strcasecmp(known[i], key) != 0) tr_near_miss_offer(&miss, known[i++]);
        if (!known[i]) {
            const char *mend = known == LEVEL_KEYS || miss.best ? "" : "; a property goes in \"props\"";
            return tr_fail(error, TR_ERR_NOT_FOUND, "unknown key \"%s\"%s%s", key, tr_near_miss_hint(&miss).text, mend);
        }
        if (seen & 1u << i) return tr_fail(error, TR_ERR_EXISTS, "\"%s\" is given twice", known[i]);
        seen |= 1u << i;
    }
    return TR_OK;
}

/* Actors share one set of names, and each actor's components another. */
static uint64_t name_key(uint32_t actor, tr_name name) {
    return (uint64_t)actor << 32 | name.id;
}

static tr_status read_name(parser *p, const json_t *json, tr_placement *placement) {
    if (!json) return TR_OK;
    if (json_string_length(json) == 0) return tr_fail(p->error, TR_ERR_TYPE, "name: expected some text");
    tr_status status =
        tr_name_intern_untrusted(json_string_value(json), json_string_length(json), &placement->name, p->error);
    if (status != TR_OK) return tr_fail_within(p->error, status, "name");

    uint64_t key = name_key(placement->actor, placement->name);
    if (tr_u64_map_get(&p->by_name, key) != TR_NONE) {
        return tr_fail(p->error, TR_ERR_EXISTS, "the name \"%s\" is taken", json_string_value(json));
    }
    tr_u64_map_put(&p->by_name, key, p->level->placements.count);
    return TR_OK;
}

static tr_status read_class(parser *p, const json_t *json, tr_placement *placement) {
    if (!json_is_string(json)) return tr_fail(p->error, TR_ERR_TYPE, "expected a \"class\" with a class's name");
    bool is_actor = placement->actor == TR_NONE;
    const tr_class *cls = tr_game_find_class(p->game, json_string_value(json),
                                             is_actor ? TR_CLASS(tr_actor) : TR_CLASS(tr_component), p->error);
    if (!cls) return TR_ERR_NOT_FOUND;
    placement->cls = cls;
    if (tr_meta_find(&cls->meta, "Abstract")) return tr_fail(p->error, TR_ERR_TYPE, "%s is abstract", cls->name);
    return is_actor ? tr_class_check_spawnable(cls, p->error) : TR_OK;
}

static tr_status declare_all(parser *p, const json_t *list, uint32_t actor);

static tr_status declare(parser *p, const json_t *json, uint32_t actor) {
    tr_placement placement = {.actor = actor, .props = tr_level_member(json, "props")};
    tr_status status = check_keys(json, actor == TR_NONE ? ACTOR_KEYS : COMPONENT_KEYS, p->error);
    if (status == TR_OK) status = read_class(p, tr_level_member(json, "class"), &placement);
    if (status == TR_OK) status = read_name(p, tr_level_member(json, "name"), &placement);
    if (status != TR_OK) return status;

    if (actor == TR_NONE && !placement.name.id)
        tr_placement_fingerprint(&placement, tr_level_member(json, "components"));
    tr_vector_push(&p->level->placements, placement);
    return declare_all(p, tr_level_member(json, "components"), p->level->placements.count - 1);
}

static tr_status declare_all(parser *p, const json_t *list, uint32_t actor) {
    const char *key = actor == TR_NONE ? "actors" : "components";
    if (list && !json_is_array(list)) return tr_fail(p->error, TR_ERR_TYPE, "%s: expected an array", key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        tr_status status = declare(p, json_array_get(list, i), actor);
        if (status == TR_OK) continue;
        /* Whoever made it in an editor knows it by where it is there. */
        const char *source = json_string_value(tr_level_member(json_array_get(list, i), "source"));
        if (source && *source) return tr_fail_within(p->error, status, "%s[%zu] (%.100s)", key, i, source);
        return tr_fail_within(p->error, status, "%s[%zu]", key, i);
    }
    return TR_OK;
}

/* An actor, a component of the same actor, or "actor.component". */
static uint32_t find_placement(const parser *p, const char *text) {
    uint32_t index = tr_u64_map_get(&p->by_name, name_key(p->actor, tr_name_find(text)));
    if (index == TR_NONE) index = tr_u64_map_get(&p->by_name, name_key(TR_NONE, tr_name_find(text)));
    const char *dot = strrchr(text, '.');
    if (index != TR_NONE || !dot) return index;

    char *prefix = tr_strdup(text);
    prefix[dot - text] = '\0';
    uint32_t actor = tr_u64_map_get(&p->by_name, name_key(TR_NONE, tr_name_find(prefix)));
    free(prefix);
    return actor == TR_NONE ? TR_NONE : tr_u64_map_get(&p->by_name, name_key(actor, tr_name_find(dot + 1)));
}

static tr_status link_name(parser *p, const tr_class *target, json_t *json) {
    const char *text = json_string_value(json);
    uint32_t index = find_placement(p, text);
    if (index == TR_NONE) {
        tr_near_miss miss = {.word = text};
        for (uint32_t i = 0; i < p->level->placements.count; i++) {
            tr_name name = p->level->placements.items[i].name;
            if (name.id) tr_near_miss_offer(&miss, tr_name_text(name));
        }
        return tr_fail(p->error, TR_ERR_NOT_FOUND, "nothing is named \"%s\"%s", text, tr_near_miss_hint(&miss).text);
    }
    const tr_class *cls = p->level->placements.items[index].cls;
    if (target && !tr_class_is(cls, target)) {
        return tr_fail(p->error, TR_ERR_TYPE, "\"%s\" is a %s, not a %s", text, cls->name, target->name);
    }
    json_string_set(json, tr_id_format((tr_id)1 << TR_ID_SERIAL_BITS | (index + 1)).text);
    return TR_OK;
}

static const tr_type *type_of_member(const tr_type *type, const char *key) {
    if (type->kind == TR_KIND_MAP) return type->element;
    const tr_property *member = type->structure ? tr_struct_find_loosely(type->structure, key) : NULL;
    return member ? member->type : NULL;
}

/* JSON of the wrong shape is left alone here, for the reader of values to report. */
static tr_status link_names(parser *p, const tr_type *type, json_t *json) {
    if (!type || !(type->flags & TR_TYPE_HAS_REFS)) return TR_OK;
    if (type->kind == TR_KIND_REF) return json_is_string(json) ? link_name(p, type->target, json) : TR_OK;

    tr_status status = TR_OK;
    const char *key;
    json_t *member;
    json_object_foreach(json, key, member) {
        if (status == TR_OK) status = link_names(p, type_of_member(type, key), member);
    }
    for (size_t i = 0; status == TR_OK && i < json_array_size(json); i++) {
        json_t *item = json_array_get(json, i);
        if (type->kind == TR_KIND_MAP) status = link_names(p, type->key, json_array_get(item, 0));
        if (status == TR_OK) {
            status = link_names(p, type->element, type->kind == TR_KIND_MAP ? json_array_get(item, 1) : item);
        }
    }
    return status;
}

static tr_status link_props(parser *p, const tr_class *cls, json_t *props) {
    if (props && !json_is_object(props)) return tr_fail(p->error, TR_ERR_TYPE, "expected an object of properties");
    const char *key;
    json_t *value;
    json_object_foreach(props, key, value) {
        const tr_property *property = tr_class_find_writable(cls, key, p->error);
        if (!property) return TR_ERR_NOT_FOUND;
        tr_status status = link_names(p, property->type, value);
        if (status != TR_OK) return tr_fail_within(p->error, status, "%s", key);
    }
    return TR_OK;
}

tr_status tr_level_write_props(void *object, const json_t *props, const tr_links *links, tr_error *error) {
    const char *key;
    json_t *json;
    json_object_foreach((json_t *)props, key, json) {
        const tr_property *property = tr_class_find_writable(tr_class_of(object), key, error);
        if (!property) return TR_ERR_NOT_FOUND;
        void *value = (char *)object + property->offset;
        const void *defaults = (const char *)tr_class_of(object)->defaults + property->offset;
        tr_status status = tr_value_from_file_json(property->type, value, defaults, json, links, error);
        if (status != TR_OK) return tr_fail_in_value(error, status, key);
        status = tr_property_check(property, value, error);
        if (status != TR_OK) return status;
    }
    return TR_OK;
}

static void note_parents(parser *p, const void *scratch) {
    const tr_actor *actor = TR_AS(tr_actor, scratch);
    const tr_scene_component *component = TR_AS(tr_scene_component, scratch);
    tr_ref hangs_on = actor ? actor->attach_parent : component ? component->attach_parent : (tr_ref){0};
    tr_vector_push(&p->parents[TR_HIERARCHY_OWNER], tr_placement_index(actor ? actor->owner.bits : 0));
    tr_vector_push(&p->parents[TR_HIERARCHY_ATTACHMENT], tr_placement_index(hangs_on.bits));
}

static tr_status check_mesh(parser *p, const tr_mesh_component *component) {
    const tr_level_meshes *meshes = &p->level->meshes;
    if (!component || !component->mesh.id || tr_level_meshes_find(meshes, component->mesh)) return TR_OK;
    tr_near_miss miss = {.word = tr_name_text(component->mesh)};
    for (uint32_t i = 0; i < meshes->all.count; i++) tr_near_miss_offer(&miss, tr_name_text(meshes->all.items[i].name));
    return tr_fail(p->error, TR_ERR_NOT_FOUND, "mesh: \"meshes\" does not list \"%s\"%s", miss.word,
                   tr_near_miss_hint(&miss).text);
}

static tr_status check_props(parser *p, const tr_class *cls, json_t *props) {
    tr_status status = link_props(p, cls, props);
    if (status != TR_OK) return status;

    void *scratch = tr_alloc(1, cls->size);
    tr_object_init(cls, scratch);
    tr_links links = {.registry = tr_game_registry(p->game), .ref_of = tr_id_as_ref};
    status = tr_level_write_props(scratch, props, &links, p->error);
    if (status == TR_OK && TR_AS(tr_game_mode, scratch)) status = tr_game_mode_check_classes(scratch, p->error);
    if (status == TR_OK) status = check_mesh(p, TR_AS(tr_mesh_component, scratch));
    note_parents(p, scratch);
    tr_object_deinit(scratch);
    free(scratch);
    return status;
}

static tr_status fail_at(parser *p, tr_status status, uint32_t index) {
    const tr_placement *placements = p->level->placements.items, *placement = &placements[index];
    uint32_t position = 0;
    for (uint32_t i = 0; i < index; i++) position += placements[i].actor == placement->actor;
    tr_fail_within(p->error, status, "%s[%u] (%s)", placement->actor == TR_NONE ? "actors" : "components", position,
                   placement->name.id ? tr_name_text(placement->name) : placement->cls->name);
    return placement->actor == TR_NONE ? status : fail_at(p, status, placement->actor);
}

/* Walks up from each, marking the way with where the walk began; meeting its own mark is a cycle. */
static tr_status check_tree(parser *p, tr_hierarchy kind) {
    uint32_t count = p->level->placements.count, looped = TR_NONE;
    uint32_t *marks = tr_alloc(count + 1, sizeof *marks);
    for (uint32_t start = 0; start < count && looped == TR_NONE; start++) {
        uint32_t at = start;
        for (; at != TR_NONE && !marks[at]; at = p->parents[kind].items[at]) marks[at] = start + 1;
        if (at != TR_NONE && marks[at] == start + 1) looped = at;
    }
    free(marks);
    if (looped == TR_NONE) return TR_OK;
    tr_fail(p->error, TR_ERR_INVALID, "%s leads back to it", kind == TR_HIERARCHY_OWNER ? "owner" : "attach_parent");
    return fail_at(p, TR_ERR_INVALID, looped);
}

static tr_status check_placements(parser *p) {
    for (uint32_t i = 0; i < p->level->placements.count; i++) {
        const tr_placement *placement = &p->level->placements.items[i];
        p->actor = placement->actor == TR_NONE ? i : placement->actor;
        tr_status status = check_props(p, placement->cls, placement->props);
        if (status != TR_OK) return fail_at(p, status, i);
    }
    tr_status status = check_tree(p, TR_HIERARCHY_OWNER);
    return status == TR_OK ? check_tree(p, TR_HIERARCHY_ATTACHMENT) : status;
}

static tr_status read_mode(parser *p) {
    const json_t *name = tr_level_member(p->level->json, "game_mode");
    if (name && !json_is_string(name)) return tr_fail(p->error, TR_ERR_TYPE, "game_mode: expected a class's name");
    const tr_class *named =
        name ? tr_game_find_class(p->game, json_string_value(name), TR_CLASS(tr_game_mode), p->error) : NULL;
    if (name && !named) return tr_fail_within(p->error, TR_ERR_NOT_FOUND, "game_mode");
    p->level->mode = tr_game_choose_mode(p->game, named, p->error);
    if (!p->level->mode) return TR_ERR_INVALID;

    /* The game mode comes before the level's actors, so its settings cannot name them. */
    p->level->mode_props = tr_level_member(p->level->json, "settings");
    tr_status status = check_props(p, p->level->mode, p->level->mode_props);
    for (tr_hierarchy kind = TR_HIERARCHY_OWNER; kind < TR_HIERARCHY_COUNT; kind++) p->parents[kind].count = 0;
    return status == TR_OK ? TR_OK : tr_fail_within(p->error, status, "settings");
}

tr_status tr_level_check_format(const json_t *json, tr_error *error) {
    const json_t *version = tr_level_member(json, "version");
    if (version && json_number_value(version) != 1 && json_number_value(version) != TR_LEVEL_VERSION)
        return tr_fail(error, TR_ERR_VERSION, "version: this server reads only versions 1 and %d", TR_LEVEL_VERSION);
    return check_keys(json, LEVEL_KEYS, error);
}

tr_status tr_level_parse(const tr_game *game, tr_level *level, tr_error *error) {
    parser p = {.game = game, .level = level, .actor = TR_NONE, .error = error};
    tr_status status = tr_level_check_format(level->json, error);
    if (status == TR_OK) status = read_mode(&p);
    if (status == TR_OK)
        status = tr_level_meshes_read(&level->meshes, tr_level_member(level->json, "meshes"), level->path, level->name,
                                      error);
    if (status == TR_OK) status = declare_all(&p, tr_level_member(level->json, "actors"), TR_NONE);
    if (status == TR_OK) status = check_placements(&p);
    for (tr_hierarchy kind = TR_HIERARCHY_OWNER; kind < TR_HIERARCHY_COUNT; kind++) tr_vector_free(&p.parents[kind]);
    tr_u64_map_free(&p.by_name);
    return status;
}

/* The routes that list, read, spawn, write and destroy actors. They know no class of any game. */
#include <troupe/component.generated.h>
#include <troupe/json.h>
#include <troupe/path.h>

#include "base/error_path.h"
#include "base/try.h"
#include "server/services/admin/members.h"
#include "server/services/admin/page.h"
#include "server/services/admin/routes.h"

enum { OBJECTS_PER_LOOK_AT_THE_CLOCK = 256 };

static json_t *describe_object(const tr_object *object) {
    const tr_links *links = tr_world_links(tr_world_of(object));
    json_t *props = json_object();
    for (uint32_t i = 0; i < object->cls->property_count; i++) {
        const tr_property *property = object->cls->properties[i];
        json_object_set_new_nocheck(
            props, property->name, tr_value_to_jansson(property->type, (const char *)object + property->offset, links));
    }
    json_t *json = json_pack("{s:o, s:s}", "id", tr_json_id(tr_id_of(object)), "class", object->cls->name);
    if (object->name.id) json_object_set_new(json, "name", tr_json_text(tr_name_text(object->name)));
    json_object_set_new(json, "props", props);
    return json;
}

tr_status tr_route_get_actor(tr_exchange *exchange) {
    json_t *json = describe_object(exchange->object);
    if (TR_AS(tr_actor, exchange->object)) {
        json_t *components = json_array();
        const tr_component *component;
        for (uint32_t i = 0; (component = tr_actor_component_at(exchange->object, i)); i++) {
            json_array_append_new(components, describe_object(&component->base));
        }
        json_object_set_new(json, "components", components);
    }
    return tr_exchange_answer(exchange, json);
}

/* Listing: first the ids of the page, then its actors. Either may take many turns. */

typedef struct listing {
    tr_page page;
    const tr_class *cls;
    uint32_t cursor;
} listing;

static tr_status begin_listing(tr_exchange *exchange, listing *self) {
    const char *name = tr_request_query(exchange->request, "class"),
               *after = tr_request_query(exchange->request, "after");
    self->page.has_after = after != NULL;
    if (after && !tr_id_parse(after, &self->page.after)) {
        return tr_fail(exchange->error, TR_ERR_INVALID, "after is \"%.40s\"; expected an actor's id", after);
    }
    self->cls = TR_CLASS(tr_actor);
    TR_TRY(tr_exchange_limit(exchange, &self->page.limit));
    if (!name) return TR_OK;

    TR_TRY(tr_lookup_class(tr_game_registry(tr_host_game(exchange->host)->game), name, &self->cls, exchange->error));
    if (tr_class_is(self->cls, TR_CLASS(tr_actor)) || tr_class_is(self->cls, TR_CLASS(tr_component))) return TR_OK;
    return tr_fail(exchange->error, TR_ERR_TYPE, "%s is not a class of actors or components", name);
}

/* False if it needs another turn. */
static bool choose_actors(tr_exchange *exchange, listing *self) {
    const tr_heap *heap = tr_world_heap(exchange->world);
    const tr_object *object;
    for (uint32_t seen = 1; (object = tr_heap_next(heap, &self->cursor)); seen++) {
        if (tr_class_is(object->cls, self->cls)) tr_page_offer(&self->page, tr_id_of(object));
        if (seen % OBJECTS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request)) return false;
    }
    tr_page_finish(&self->page);
    json_t *next = tr_json_id(self->page.has_more ? self->page.ids.items[self->page.limit - 1] : 0);
    tr_exchange_begin_list(exchange, json_pack("{s:o}", "next", next), "actors");
    return true;
}

tr_status tr_route_list_actors(tr_exchange *exchange) {
    listing *self = tr_request_state(exchange->request, sizeof *self, tr_page_clear);
    if (!self->cls) TR_TRY(begin_listing(exchange, self));
    if (!tr_exchange_has_begun_list(exchange) && !choose_actors(exchange, self))
        return tr_request_yield(exchange->request);

    while (self->page.taken < self->page.ids.count) {
        const tr_object *object = tr_world_find(exchange->world, self->page.ids.items[self->page.taken++]);
        if (object) tr_exchange_add_item(exchange, describe_object(object));
        if (tr_request_is_late(exchange->request)) return tr_request_yield(exchange->request);
    }
    return tr_exchange_end_list(exchange);
}

tr_status tr_route_list_names(tr_exchange *exchange) {
    uint32_t *cursor = tr_request_state(exchange->request, sizeof *cursor, NULL);
    if (!tr_exchange_has_begun_list(exchange)) tr_exchange_begin_list(exchange, json_object(), "actors");
    const tr_object *object;
    for (uint32_t seen = 1; (object = tr_heap_next(tr_world_heap(exchange->world), cursor)); seen++) {
        if (object->name.id && TR_AS(tr_actor, object)) {
            tr_exchange_add_item(exchange, json_pack("{s:o, s:o}", "id", tr_json_id(tr_id_of(object)), "name",
                                                     tr_json_text(tr_name_text(object->name))));
        }
        if (seen % OBJECTS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request)) {
            return tr_request_yield(exchange->request);
        }
    }
    return tr_exchange_end_list(exchange);
}

/* Writing: every value is read and checked on the side, and only then moved into the object. */

typedef struct staged {
    const tr_property *property;
    void *value;
} staged;

typedef TR_VECTOR(staged) staging;

static void clear_staging(void *state) {
    staging *values = state;
    for (uint32_t i = 0; i < values->count; i++) {
        tr_value_destroy(values->items[i].property->type, values->items[i].value);
        free(values->items[i].value);
    }
    tr_vector_free(values);
}

/* The property's value on the side. It starts as a copy of `source`'s, or empty without one. */
static void *staged_value(staging *values, const tr_property *property, const void *source) {
    for (uint32_t i = 0; i < values->count; i++) {
        if (values->items[i].property == property) return values->items[i].value;
    }
    void *value = tr_alloc(1, property->type->size);
    if (source) tr_value_copy(property->type, value, (const char *)source + property->offset);
    tr_vector_push(values, (staged){property, value});
    return value;
}

/* `path` is a property's name, or leads into one, as location.x and stamps[2] do. */
static tr_status stage_value(tr_exchange *exchange, staging *values, const tr_object *source, const char *path,
                             const json_t *json) {
    const char *inner = path + strcspn(path, ".[");
    char name[sizeof exchange->name];
    snprintf(name, sizeof name, "%.*s", (int)(inner - path), path);
    const tr_property *property;
    TR_TRY(tr_lookup_property(source->cls, name, &property, exchange->error));

    tr_place place;
    void *value = staged_value(values, property, *inner ? source : NULL);
    inner += inner[0] == '.' && inner[1];
    tr_status status = tr_value_find_path(property->type, value, inner, &place, exchange->error);
    if (status != TR_OK) return tr_fail_in_value(exchange->error, status, name);
    if (property->flags & TR_PROPERTY_READ_ONLY || place.read_only) {
        return tr_fail(exchange->error, TR_ERR_INVALID, "%.200s is read-only", path);
    }
    const void *defaults = tr_class_default_at(source->cls, path, &place);
    status = tr_value_from_jansson_with_defaults(place.value.type, place.value.data, defaults, json,
                                                 tr_world_links(exchange->world), exchange->error);
    return status == TR_OK ? TR_OK : tr_fail_in_value(exchange->error, status, path);
}

static tr_status check_staged(tr_exchange *exchange, const staging *values) {
    const tr_actor *actor = exchange->object ? TR_AS(tr_actor, exchange->object) : NULL;
    for (uint32_t i = 0; i < values->count; i++) {
        staged item = values->items[i];
        TR_TRY(tr_property_check(item.property, item.value, exchange->error));
        if (actor) TR_TRY(tr_actor_check_write(actor, item.property, item.value, exchange->error));
    }
    return TR_OK;
}

/* Whatever is wrong lies in the body, even a reference to an actor that is not found. */
static tr_status stage_props(tr_exchange *exchange, staging *values, const tr_object *source) {
    json_t *props = NULL, *json;
    const char *path;
    TR_TRY(tr_field_object(exchange->body, "props", &props, exchange->error));
    json_object_foreach(props, path, json) {
        if (stage_value(exchange, values, source, path, json) != TR_OK) return TR_ERR_INVALID;
    }
    return check_staged(exchange, values) == TR_OK ? TR_OK : TR_ERR_INVALID;
}

static void apply_staged(const staging *values, void *object) {
    for (uint32_t i = 0; i < values->count; i++) {
        const tr_property *property = values->items[i].property;
        void *place = (char *)object + property->offset;
        tr_value_destroy(property->type, place);
        memcpy(place, values->items[i].value, property->type->size);
        memset(values->items[i].value, 0, property->type->size);
    }
}

/* The answer has only the id: printing a large value that nobody asked for would hold up the loop. */
static json_t *describe_id(const void *object) {
    return json_pack("{s:o}", "id", tr_json_id(tr_id_of(object)));
}

tr_status tr_route_patch_actor(tr_exchange *exchange) {
    if (!json_is_object(json_object_get(exchange->body, "props"))) {
        return tr_fail(exchange->error, TR_ERR_INVALID, "the body must be {\"props\": {NAME: VALUE, ...}}");
    }
    staging *values = tr_request_state(exchange->request, sizeof *values, clear_staging);
    TR_TRY(stage_props(exchange, values, exchange->object));
    apply_staged(values, tr_object_edit(exchange->object));
    return tr_exchange_answer(exchange, describe_id(exchange->object));
}

tr_status tr_route_spawn(tr_exchange *exchange) {
    const char *name = NULL;
    TR_TRY(tr_field_text(exchange->body, "class", sizeof exchange->name, &name, exchange->error));
    if (!name) return tr_fail(exchange->error, TR_ERR_INVALID, "\"class\" is missing");

    const tr_class *cls;
    staging *values = tr_request_state(exchange->request, sizeof *values, clear_staging);
    TR_TRY(tr_lookup_class(tr_game_registry(tr_host_game(exchange->host)->game), name, &cls, exchange->error));
    if (tr_class_check_spawnable(cls, exchange->error) != TR_OK) return TR_ERR_INVALID;
    TR_TRY(stage_props(exchange, values, cls->defaults));

    void *actor = TR_SPAWN_CLASS(cls, exchange->world, .deferred = true);
    apply_staged(values, actor);
    tr_exchange_answer_created(exchange, describe_id(actor));
    tr_actor_finish_spawning(actor);
    return TR_OK;
}

tr_status tr_route_destroy_actor(tr_exchange *exchange) {
    const tr_actor *actor = TR_AS(tr_actor, exchange->object);
    if (!actor) {
        tr_component_destroy(exchange->object);
    } else if (tr_actor_is_essential(actor)) {
        return tr_fail(exchange->error, TR_ERR_STATE, "the world cannot do without its %s",
                       exchange->object->cls->name);
    } else {
        tr_actor_destroy(actor);
    }
    return TR_OK;
}

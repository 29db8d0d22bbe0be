/* The routes that list, read, spawn, write and destroy actors. They know no class of any game. */
#include <troupe/component.generated.h>
#include <troupe/json.h>
#include <troupe/player_data.generated.h>

#include "base/try.h"
#include "server/services/admin/members.h"
#include "server/services/admin/page.h"
#include "server/services/admin/staging.h"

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

/* Writing */

/* The answer has only the id: printing a large value that nobody asked for would hold up the loop. */
static json_t *describe_id(const void *object) {
    return json_pack("{s:o}", "id", tr_json_id(tr_id_of(object)));
}

tr_status tr_route_patch_actor(tr_exchange *exchange) {
    TR_TRY(tr_staging_require_props(exchange));
    if (tr_staging_prepare(exchange, exchange->object->cls)) return tr_request_defer(exchange->request);
    TR_TRY(tr_staging_read(exchange, exchange->object));
    tr_staging_apply(exchange, tr_object_edit(exchange->object));
    return tr_exchange_answer(exchange, describe_id(exchange->object));
}

tr_status tr_route_spawn(tr_exchange *exchange) {
    const char *name = NULL;
    TR_TRY(tr_field_text(exchange->body, "class", sizeof exchange->name, &name, exchange->error));
    if (!name) return tr_fail(exchange->error, TR_ERR_INVALID, "\"class\" is missing");

    const tr_class *cls;
    TR_TRY(tr_lookup_class(tr_game_registry(tr_host_game(exchange->host)->game), name, &cls, exchange->error));
    if (tr_class_check_spawnable(cls, exchange->error) != TR_OK) return TR_ERR_INVALID;
    if (tr_staging_prepare(exchange, cls)) return tr_request_defer(exchange->request);
    TR_TRY(tr_staging_read(exchange, cls->defaults));

    void *actor = TR_SPAWN_CLASS(cls, exchange->world, .deferred = true);
    tr_staging_apply(exchange, actor);
    tr_exchange_answer_created(exchange, describe_id(actor));
    tr_actor_finish_spawning(actor);
    return TR_OK;
}

tr_status tr_route_destroy_actor(tr_exchange *exchange) {
    const tr_actor *actor = TR_AS(tr_actor, exchange->object);
    if (!actor) {
        tr_component_destroy(exchange->object);
    } else if (tr_actor_is_essential(actor)) {
        return tr_fail(exchange->error, TR_ERR_STATE, "the %s cannot do without its %s",
                       TR_AS(tr_player_data, actor) ? "player" : "world", exchange->object->cls->name);
    } else {
        tr_actor_destroy(actor);
    }
    return TR_OK;
}

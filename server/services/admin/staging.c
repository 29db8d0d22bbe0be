#include "server/services/admin/staging.h"

#include <troupe/actor.generated.h>
#include <troupe/json.h>
#include <troupe/path.h>

#include "base/error_path.h"
#include "base/try.h"
#include "reflect/property_defaults.h"
#include "server/services/admin/members.h"

typedef struct staged {
    const tr_property *property;
    void *value;
    bool is_checked;
} staged;

typedef TR_VECTOR(staged) staging;

typedef struct staging_state {
    staging values;
    staging prepared; /* by a worker */
    uv_work_t work;
    tr_request *request;
    const tr_class *cls; /* that they were prepared for; NULL until then */
    const tr_registry *registry;
    tr_status status;
} staging_state;

enum { LARGE_BODY_BYTES = 64 * 1024 };

static void clear_staging(staging *values) {
    for (uint32_t i = 0; i < values->count; i++) {
        tr_value_destroy(values->items[i].property->type, values->items[i].value);
        free(values->items[i].value);
    }
    tr_vector_free(values);
}

static void clear_state(void *state) {
    clear_staging(&((staging_state *)state)->values);
    clear_staging(&((staging_state *)state)->prepared);
}

static staging_state *state_of(const tr_exchange *exchange) {
    return tr_request_state(exchange->request, sizeof(staging_state), clear_state);
}

static staged *find_staged(const staging *values, const tr_property *property) {
    for (uint32_t i = 0; i < values->count; i++) {
        if (values->items[i].property == property) return &values->items[i];
    }
    return NULL;
}

/* The property's value on the side. It starts as a copy of `source`'s, or empty without one. */
static staged *stage(staging *values, const tr_property *property, const void *source) {
    staged *known = find_staged(values, property);
    if (known) return known;
    void *value = tr_alloc(1, property->type->size);
    if (source) tr_value_copy(property->type, value, (const char *)source + property->offset);
    tr_vector_push(values, (staged){property, value, false});
    return &tr_vector_last(values);
}

/* References are left for the loop, since only a world can resolve them. */
static void prepare_on_worker(uv_work_t *work) {
    staging_state *self = work->data;
    tr_error *error = &self->request->error;
    const char *name;
    json_t *json;
    json_object_foreach(json_object_get(self->request->body, "props"), name, json) {
        const tr_property *property = tr_class_find_property(self->cls, name);
        if (!property || property->type->flags & TR_TYPE_HAS_REFS || property->flags & TR_PROPERTY_READ_ONLY) continue;
        void *value = stage(&self->prepared, property, NULL)->value;
        self->status = tr_value_from_jansson_with_defaults(property->type, value,
                                                           (const char *)self->cls->defaults + property->offset, json,
                                                           &(tr_links){.registry = self->registry}, error);
        if (self->status != TR_OK) tr_fail_in_value(error, self->status, name);
        if (self->status == TR_OK) self->status = tr_property_check(property, value, error);
        if (self->status != TR_OK) return;
    }
}

static void on_prepared(uv_work_t *work, int unused) {
    (void)unused;
    const staging_state *self = work->data;
    if (self->status == TR_OK) {
        tr_request_retry(self->request);
    } else {
        tr_request_finish(self->request, TR_ERR_INVALID);
    }
}

bool tr_staging_prepare(tr_exchange *exchange, const tr_class *cls) {
    staging_state *self = state_of(exchange);
    if (self->cls || tr_request_body_size(exchange->request) < LARGE_BODY_BYTES) return false;
    self->work.data = self;
    self->request = exchange->request;
    self->cls = cls;
    self->registry = tr_game_registry(tr_host_game(exchange->host)->game);
    uv_queue_work(tr_host_loop(exchange->host), &self->work, prepare_on_worker, on_prepared);
    return true;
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
    staged *target = stage(values, property, *inner ? source : NULL);
    staged *prepared = *inner ? NULL : find_staged(&state_of(exchange)->prepared, property);
    target->is_checked = prepared && state_of(exchange)->cls == source->cls;
    void *value = target->value;
    if (target->is_checked) {
        target->value = prepared->value;
        prepared->value = value;
        return TR_OK;
    }
    inner += inner[0] == '.' && inner[1];
    tr_status status = tr_value_find_path(property->type, value, inner, &place, exchange->error);
    if (status != TR_OK) return tr_fail_in_value(exchange->error, status, name);
    if (!exchange->writes_read_only && (property->flags & TR_PROPERTY_READ_ONLY || place.read_only)) {
        return tr_fail(exchange->error, TR_ERR_INVALID, "%.200s is read-only", path);
    }
    tr_links classes = {.registry = tr_game_registry(tr_host_game(exchange->host)->game)};
    const void *defaults = tr_class_default_at(source->cls, path, &place);
    status = tr_value_from_jansson_with_defaults(place.value.type, place.value.data, defaults, json,
                                                 exchange->world ? tr_world_links(exchange->world) : &classes,
                                                 exchange->error);
    return status == TR_OK ? TR_OK : tr_fail_in_value(exchange->error, status, path);
}

static tr_status check_staged(tr_exchange *exchange, const staging *values) {
    const tr_actor *actor = exchange->object ? TR_AS(tr_actor, exchange->object) : NULL;
    for (uint32_t i = 0; i < values->count; i++) {
        staged item = values->items[i];
        if (!item.is_checked) TR_TRY(tr_property_check(item.property, item.value, exchange->error));
        if (actor) TR_TRY(tr_actor_check_write(actor, item.property, item.value, exchange->error));
    }
    return TR_OK;
}

tr_status tr_staging_require_props(tr_exchange *exchange) {
    if (json_is_object(json_object_get(exchange->body, "props"))) return TR_OK;
    return tr_fail(exchange->error, TR_ERR_INVALID, "the body must be {\"props\": {NAME: VALUE, ...}}");
}

/* Whatever is wrong lies in the body, even a reference to an actor that is not found. */
tr_status tr_staging_read(tr_exchange *exchange, const tr_object *source) {
    staging *values = &state_of(exchange)->values;
    json_t *props = NULL, *json;
    const char *path;
    TR_TRY(tr_field_object(exchange->body, "props", &props, exchange->error));
    json_object_foreach(props, path, json) {
        if (stage_value(exchange, values, source, path, json) != TR_OK) return TR_ERR_INVALID;
    }
    return check_staged(exchange, values) == TR_OK ? TR_OK : TR_ERR_INVALID;
}

void tr_staging_apply(tr_exchange *exchange, void *object) {
    const staging *values = &state_of(exchange)->values;
    for (uint32_t i = 0; i < values->count; i++) {
        const tr_property *property = values->items[i].property;
        void *place = (char *)object + property->offset;
        tr_value_destroy(property->type, place);
        memcpy(place, values->items[i].value, property->type->size);
        memset(values->items[i].value, 0, property->type->size);
    }
}

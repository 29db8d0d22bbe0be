#include "client/core/binding.h"

#include <stdalign.h>
#include <troupe/compatible.h>

#include "base/u64_map.h"
#include "client/core/internal.h"
#include "reflect/match.h"

typedef struct bound_property {
    const tr_property *local;  /* NULL if only the server has it */
    const tr_function *notify; /* or NULL */
} bound_property;

typedef struct bound_class {
    const tr_class *local;      /* NULL if the program knows neither it nor a parent */
    bound_property *properties; /* by the server's index */
    void *before;               /* an object that holds the old values while notifies run */
} bound_class;

typedef struct view {
    tr_client *client;
    tr_replica *replica;
    alignas(max_align_t) char object[];
} view;

struct tr_binding {
    tr_client *client;
    const tr_registry *local, *remote;
    bound_class *classes; /* by the server's index */
    uint32_t class_count;
    TR_VECTOR(view *) views;
    tr_u64_map places; /* in `views`, by id */
};

static const tr_class *nearest_local_class(const tr_binding *binding, const tr_class *remote) {
    for (; remote->parent; remote = remote->parent) {
        const tr_class *found = tr_registry_match_class(binding->local, binding->remote, remote->name);
        if (found) return found;
    }
    return NULL;
}

static const tr_function *notify_of(const tr_class *cls, const tr_property *property) {
    const char *name = tr_meta_find(&property->meta, "ReplicatedUsing");
    const tr_function *notify = name ? tr_class_find_function(cls, name) : NULL;
    if (!notify || !notify->thunk || notify->param_count > 1) return NULL;
    return notify->param_count == 0 || notify->params[0]->type == property->type ? notify : NULL;
}

static tr_status bind_class(bound_class *bound, const tr_binding *binding, const tr_class *remote, tr_error *error) {
    bound->local = nearest_local_class(binding, remote);
    if (!bound->local) return TR_OK;

    bound->before = tr_alloc(1, bound->local->size);
    tr_object_init(bound->local, bound->before);
    bound->properties = tr_alloc(remote->property_count + 1, sizeof *bound->properties);
    for (uint32_t i = 0; i < remote->property_count; i++) {
        const tr_property *theirs = remote->properties[i];
        const tr_property *ours = tr_class_match_property(bound->local, remote, theirs->name);
        if (!ours) continue;
        if (tr_type_check_compatible(ours->type, theirs->type, error)) {
            return tr_fail_within(error, TR_ERR_VERSION, "this client does not fit the server: %s.%s",
                                  bound->local->name, ours->name);
        }
        bound->properties[i] = (bound_property){ours, notify_of(bound->local, ours)};
    }
    return TR_OK;
}

tr_binding *tr_binding_create(tr_client *client, const tr_registry *local, const tr_registry *remote, tr_error *error) {
    tr_binding *binding = tr_alloc(1, sizeof *binding);
    *binding = (tr_binding){.client = client, .local = local, .remote = remote};
    binding->class_count = tr_registry_class_count(remote);
    binding->classes = tr_alloc(binding->class_count, sizeof *binding->classes);
    for (uint32_t i = 0; i < binding->class_count; i++) {
        if (bind_class(&binding->classes[i], binding, tr_registry_class_at(remote, i), error)) {
            tr_binding_destroy(binding);
            return NULL;
        }
    }
    return binding;
}

static void view_destroy(view *gone) {
    tr_object_deinit(gone->object);
    free(gone);
}

void tr_binding_destroy(tr_binding *binding) {
    if (!binding) return;

    for (uint32_t i = 0; i < binding->views.count; i++) view_destroy(binding->views.items[i]);
    for (uint32_t i = 0; i < binding->class_count; i++) {
        if (binding->classes[i].before) tr_object_deinit(binding->classes[i].before);
        free(binding->classes[i].before);
        free(binding->classes[i].properties);
    }
    tr_vector_free(&binding->views);
    tr_u64_map_free(&binding->places);
    free(binding->classes);
    free(binding);
}

static void *object_of(const tr_binding *binding, const tr_replica *replica) {
    uint32_t place = tr_u64_map_get(&binding->places, replica->id);
    return place == TR_NONE ? NULL : binding->views.items[place]->object;
}

static void *value_in(const void *object, const tr_property *property) {
    return (char *)object + property->offset;
}

static void carry_over(const tr_binding *binding, const tr_replica *replica, void *object, const tr_property *theirs) {
    const bound_class *bound = &binding->classes[replica->cls->index];
    const bound_property *property = &bound->properties[theirs->index];
    const tr_property *ours = property->local;
    if (!ours) return;

    if (property->notify) tr_value_copy(ours->type, value_in(bound->before, ours), value_in(object, ours));
    tr_value_convert(ours->type, value_in(object, ours), theirs->type, value_in(replica->object, theirs),
                     binding->local);
}

static void run_notify(const bound_class *bound, const bound_property *property, void *object) {
    void *args[] = {value_in(bound->before, property->local)};
    tr_call call = {.function = property->notify, .self = object, .args = args};
    property->notify->thunk(&call);
}

/* On arrival, a property has changed if it differs from the default that the program was built with. */
static void notify_of_spawn(const bound_class *bound, const tr_replica *replica, void *object) {
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const bound_property *property = &bound->properties[i];
        if (!property->notify) continue;
        const tr_property *ours = property->local;
        if (tr_value_equal(ours->type, value_in(bound->before, ours), value_in(object, ours))) continue;
        run_notify(bound, property, object);
    }
}

void tr_binding_spawn(tr_binding *binding, tr_replica *replica) {
    const bound_class *bound = &binding->classes[replica->cls->index];
    if (!bound->local) return;

    view *made = tr_alloc(1, sizeof *made + bound->local->size);
    made->client = binding->client;
    made->replica = replica;
    tr_object_init(bound->local, made->object);
    ((tr_object *)made->object)->ref.bits = replica->id;
    tr_u64_map_put(&binding->places, replica->id, binding->views.count);
    tr_vector_push(&binding->views, made);

    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        carry_over(binding, replica, made->object, replica->cls->properties[i]);
    }
    notify_of_spawn(bound, replica, made->object);
}

void tr_binding_update(tr_binding *binding, const tr_replica *replica, const tr_change *changes, uint32_t count) {
    void *object = object_of(binding, replica);
    if (!object) return;

    for (uint32_t i = 0; i < count; i++) carry_over(binding, replica, object, changes[i].property);
    const bound_class *bound = &binding->classes[replica->cls->index];
    for (uint32_t i = 0; i < count; i++) {
        const bound_property *property = &bound->properties[changes[i].property->index];
        if (property->notify) run_notify(bound, property, object);
    }
}

void tr_binding_remove(tr_binding *binding, const tr_replica *replica) {
    uint32_t place = tr_u64_map_get(&binding->places, replica->id);
    if (place == TR_NONE) return;

    tr_u64_map_swap_remove(&binding->places, replica->id, tr_vector_last(&binding->views)->replica->id);
    view_destroy(binding->views.items[place]);
    tr_vector_swap_remove(&binding->views, place);
}

/* Makes a frame for `callee` from the arguments of a call to `caller`. */
static tr_status translate_call(tr_frame *frame, const tr_function *callee, const tr_function *caller,
                                void *const *args, const tr_registry *registry, tr_error *error) {
    *frame = (tr_frame){0};
    if (tr_function_check_compatible(callee, caller, error)) {
        return tr_fail_within(error, TR_ERR_VERSION, "the server's %s.%s differs", callee->scope, callee->name);
    }
    tr_status status = tr_frame_init(frame, callee, NULL, error);
    for (uint32_t to = 0; !status && to < callee->param_count; to++) {
        const tr_property *given = tr_function_match_param(caller, callee, callee->params[to]->name);
        if (given)
            tr_value_convert(callee->params[to]->type, frame->args[to], given->type, args[given->index], registry);
    }
    return status;
}

tr_status tr_binding_run(tr_binding *binding, const tr_replica *replica, tr_call *call) {
    const tr_object *object = object_of(binding, replica);
    const tr_function *ours = object ? tr_class_match_function(object->cls, replica->cls, call->function->name) : NULL;
    if (!ours || !ours->thunk) return TR_ERR_NOT_FOUND;

    tr_frame frame;
    tr_status status = translate_call(&frame, ours, call->function, call->args, binding->local, call->error);
    if (!status) {
        tr_call local_call = tr_frame_call(&frame, object, NULL, call->error);
        status = ours->thunk(&local_call);
    }
    if (!status && call->result && frame.result) {
        tr_value_convert(call->function->result->type, call->result, ours->result->type, frame.result, binding->remote);
    }
    tr_frame_destroy(&frame);
    return status;
}

typedef struct awaited_reply {
    tr_reply reply;
    const tr_type *ours, *theirs;
    const tr_registry *registry;
} awaited_reply;

static void translate_reply(void *user, tr_status status, const void *result) {
    awaited_reply *awaited = user;
    void *ours = result ? tr_alloc(1, awaited->ours->size) : NULL;
    if (ours) {
        tr_value_init(awaited->ours, ours);
        tr_value_convert(awaited->ours, ours, awaited->theirs, result, awaited->registry);
    }
    awaited->reply.callback(awaited->reply.user, status, ours);
    if (ours) tr_value_destroy(awaited->ours, ours);
    free(ours);
    free(awaited);
}

static tr_status send_frame(tr_binding *binding, const tr_replica *replica, const tr_frame *frame,
                            const tr_function *ours, tr_reply reply, tr_error *error) {
    const tr_function *theirs = frame->function;
    awaited_reply *awaited = NULL;
    if (reply.callback && ours->result && theirs->result) {
        awaited = tr_alloc(1, sizeof *awaited);
        *awaited = (awaited_reply){reply, ours->result->type, theirs->result->type, binding->local};
    }
    tr_reply translated = {awaited ? translate_reply : NULL, awaited};
    tr_status status = tr_replica_set_call(binding->client->replicas, replica, theirs, frame->args, translated, error);
    if (status) free(awaited);
    return status;
}

tr_status tr_binding_call(tr_binding *binding, const tr_replica *replica, const tr_function *function,
                          void *const *args, tr_reply reply, tr_error *error) {
    const tr_function *theirs = tr_class_match_function(replica->cls, function->owner, function->name);
    if (!theirs) {
        return tr_fail(error, TR_ERR_NOT_FOUND, "the server's %s has no RPC %s", replica->cls->name, function->name);
    }
    tr_frame frame;
    tr_status status = translate_call(&frame, theirs, function, args, binding->remote, error);
    if (!status) status = send_frame(binding, replica, &frame, function, reply, error);
    tr_frame_destroy(&frame);
    return status;
}

const void *tr_client_view(const tr_client *client, const tr_replica *replica, const tr_class *cls) {
    const tr_object *object = replica && client->binding ? object_of(client->binding, replica) : NULL;
    return object && tr_class_is(object->cls, cls) ? object : NULL;
}

static const view *view_of(const void *object) {
    return (const view *)((const char *)object - offsetof(view, object));
}

tr_client *tr_view_client(const void *object) {
    return view_of(object)->client;
}

tr_replica *tr_view_replica(const void *object) {
    return view_of(object)->replica;
}

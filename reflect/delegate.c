#include <troupe/delegate.h>

#include "reflect/registry_internal.h"

/* A binding may have been read from outside, so this is checked again at each call. */
static tr_status find_listener(const tr_type *type, const tr_object *object, const char *name,
                               const tr_function **function, tr_error *error) {
    if (!object) return tr_fail(error, TR_ERR_NOT_FOUND, "%s is not bound to a living object", type->name);
    *function = tr_class_find_function(object->cls, name);
    if (!*function) return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no function %s", object->cls->name, name);
    if (tr_function_same_signature(*function, type->signature)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s.%s does not have the signature of %s", object->cls->name, name, type->name);
}

tr_status tr_delegate_bind(const tr_type *type, tr_delegate *delegate, const void *object, const char *function,
                           tr_error *error) {
    const tr_function *listener;
    TR_TRY(find_listener(type, object, function, &listener, error));
    *delegate = (tr_delegate){((const tr_object *)object)->ref, tr_name_intern(function)};
    return TR_OK;
}

tr_status tr_delegate_call(const tr_type *type, const tr_delegate *delegate, tr_heap *heap, void *const *args,
                           void *result, tr_error *error) {
    tr_call call = {.args = args, .result = result, .heap = heap, .error = error};
    call.self = (void *)tr_heap_get(heap, delegate->object, NULL);
    TR_TRY(find_listener(type, call.self, tr_name_text(delegate->function), &call.function, error));
    return tr_call_run(&call);
}

static uint32_t find_binding(const tr_multicast *multicast, tr_ref object, const char *function) {
    const tr_delegate *bindings = multicast->bindings.items;
    for (uint32_t i = 0; i < multicast->bindings.count; i++) {
        if (tr_ref_equal(bindings[i].object, object) && strcmp(tr_name_text(bindings[i].function), function) == 0) {
            return i;
        }
    }
    return TR_NONE;
}

static void drop_lapsed(const tr_type *type, tr_array *bindings, const tr_heap *heap) {
    for (uint32_t i = bindings->count; i-- > 0;) {
        const tr_delegate *binding = tr_array_at(type, bindings, i);
        if (!tr_heap_get(heap, binding->object, NULL)) tr_array_remove(type, bindings, i);
    }
}

tr_status tr_multicast_add(const tr_type *type, tr_multicast *multicast, const void *object, const char *function,
                           tr_error *error) {
    tr_delegate binding;
    TR_TRY(tr_delegate_bind(type, &binding, object, function, error));
    drop_lapsed(type, &multicast->bindings, ((const tr_object *)object)->heap);
    if (find_binding(multicast, binding.object, function) == TR_NONE) {
        *(tr_delegate *)tr_array_add(type, &multicast->bindings) = binding;
    }
    return TR_OK;
}

bool tr_multicast_remove(const tr_type *type, tr_multicast *multicast, const void *object, const char *function) {
    uint32_t index = object ? find_binding(multicast, ((const tr_object *)object)->ref, function) : TR_NONE;
    return tr_array_remove(type, &multicast->bindings, index);
}

tr_status tr_multicast_broadcast(const tr_type *type, const tr_multicast *multicast, tr_heap *heap, void *const *args,
                                 tr_error *error) {
    uint32_t count = multicast->bindings.count;
    if (count == 0) return TR_OK;
    tr_delegate few[32];
    tr_delegate *bindings = count <= TR_COUNT(few) ? few : tr_alloc(count, sizeof *bindings);
    memcpy(bindings, multicast->bindings.items, count * sizeof *bindings);

    tr_status first_failure = TR_OK;
    for (uint32_t i = 0; i < count; i++) {
        if (!tr_heap_get(heap, bindings[i].object, NULL)) continue;
        tr_status status = tr_delegate_call(type, &bindings[i], heap, args, NULL, first_failure ? NULL : error);
        if (first_failure == TR_OK) first_failure = status;
    }
    if (bindings != few) free(bindings);
    return first_failure;
}

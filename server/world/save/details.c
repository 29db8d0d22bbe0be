/* What a save holds of an object besides its properties: whom it ticks after, its input bindings, who listens to it,
 * its custom conditions, and the variables that a reload gave to its graph.
 *
 * Restoring has constructed the object, and perhaps set it up. What that added gives way to the save, except for what
 * only a new build could have added. */
#include <troupe/delegate.h>
#include <troupe/json.h>

#include "server/world/save/saved_world.h"

typedef struct reader {
    tr_save *save;
    const tr_saved_object *saved;
    void *object; /* NULL while it only checks */
    const tr_links *links;
    tr_unpacker in;
} reader;

static const tr_object *find(const reader *from, tr_id id) {
    tr_ref ref = {0};
    if (!from->object || from->links->ref_of(from->links->user, id, NULL, &ref, NULL) != TR_OK) return NULL;
    return tr_heap_get(((tr_object *)from->object)->heap, ref, NULL);
}

static bool is_new_function(const tr_save *save, const void *object, const char *name) {
    const tr_saved_object *saved = tr_save_find(save, tr_id_of(object));
    return !save->is_exact && (!saved || !tr_class_find_function(saved->former, name));
}

static void clear_signal(const tr_save *save, const tr_heap *heap, const tr_type *type, tr_multicast *signal) {
    for (uint32_t i = signal->bindings.count; i-- > 0;) {
        tr_delegate binding = ((const tr_delegate *)signal->bindings.items)[i];
        const tr_object *listener = tr_heap_get(heap, binding.object, NULL);
        const char *function = tr_name_text(binding.function);
        bool stays = listener && (tr_class_is_transient(listener->cls) || is_new_function(save, listener, function));
        if (!stays) tr_array_remove(type, &signal->bindings, i);
    }
}

static void clear(const reader *from) {
    tr_cold_data *cold = tr_engine_state_of(from->object)->cold;
    if (!cold) return;
    if (from->save->is_exact) cold->prerequisites.count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; !from->save->is_exact && i < cold->bindings.count; i++) {
        if (cold->bindings.items[i].is_set_up) cold->bindings.items[kept++] = cold->bindings.items[i];
    }
    cold->bindings.count = kept;

    const tr_struct *signals = TR_TYPE(tr_actor_signals)->structure;
    for (uint32_t i = 0; cold->signals && i < signals->property_count; i++) {
        const tr_property *signal = signals->properties[i];
        clear_signal(from->save, ((tr_object *)from->object)->heap, signal->type,
                     (tr_multicast *)((char *)cold->signals + signal->offset));
    }
    const tr_property *const *properties =
        tr_migration_properties(&from->save->migration, from->saved->former, from->saved->cls);
    for (uint32_t i = 0; cold->custom_off && i < from->saved->former->property_count; i++) {
        if (properties[i]) cold->custom_off &= ~tr_policy_custom_bit(from->saved->cls, properties[i]);
    }
}

static void read_prerequisites(reader *from) {
    for (uint32_t left = tr_unpack_array(&from->in); left > 0 && !from->in.failed; left--) {
        const tr_object *first = find(from, tr_unpack_uint(&from->in));
        if (tr_id_of(first)) tr_tick_add_prerequisite(from->object, first);
    }
}

static void read_binding(reader *from) {
    tr_save *save = from->save;
    tr_unpack_tuple(&from->in, 5);
    tr_name function = tr_name_intern(tr_save_text(save, &from->in));
    tr_input_binding binding = {.function = tr_migration_function(from->saved->cls, tr_name_text(function))};
    binding.name = tr_name_intern(tr_save_text(save, &from->in));
    binding.is_axis = tr_unpack_bool(&from->in);
    uint32_t event = tr_unpack_uint32(&from->in);
    binding.is_set_up = tr_unpack_bool(&from->in);
    tr_unpack_require(&from->in, event <= TR_ACTION_HELD);
    if (from->in.failed || (binding.is_set_up && !save->is_exact)) return;

    binding.event = event;
    if (!tr_function_takes_just(binding.function, binding.is_axis ? "float" : NULL)) {
        tr_migration_lose(&save->migration, "%s: a binding of %s to %s, which %s cannot run", from->saved->former->name,
                          tr_name_text(binding.name), tr_name_text(function), from->saved->cls->name);
    } else if (from->object) {
        tr_cold_data *cold = tr_cold_data_of(from->object);
        tr_vector_push(&cold->bindings, binding);
    }
}

static void read_listener(reader *from, const tr_property *signal) {
    tr_save *save = from->save;
    tr_unpack_tuple(&from->in, 2);
    tr_id id = tr_unpack_uint(&from->in);
    const char *name = tr_save_text(save, &from->in);
    const tr_saved_object *listener = tr_save_find(save, id);
    if (!listener || from->in.failed) return;
    const tr_function *function = tr_migration_function(listener->cls, name);
    if (!function || !signal || function->param_count != signal->type->signature->param_count) {
        tr_migration_lose(&save->migration, "%s: it listens with %s, which %s cannot run", listener->former->name, name,
                          listener->cls->name);
    } else if (find(from, id) && TR_AS(tr_actor, from->object)) {
        tr_multicast *list = (tr_multicast *)((char *)tr_actor_get_signals(from->object) + signal->offset);
        tr_multicast_add(signal->type, list, find(from, id), function->name, NULL);
    }
}

static void read_signals(reader *from) {
    for (uint32_t left = tr_unpack_map(&from->in); left > 0 && !from->in.failed; left--) {
        const char *name = tr_save_text(from->save, &from->in);
        const tr_property *signal = tr_struct_find_property(TR_TYPE(tr_actor_signals)->structure, name);
        for (uint32_t count = tr_unpack_array(&from->in); count > 0 && !from->in.failed; count--)
            read_listener(from, signal);
    }
}

/* A property that was held back must not be let out because it has lost its condition unnoticed. */
static void read_conditions(reader *from) {
    const tr_saved_object *saved = from->saved;
    const tr_property *const *properties = tr_migration_properties(&from->save->migration, saved->former, saved->cls);
    for (uint32_t left = tr_unpack_array(&from->in); left > 0 && !from->in.failed; left--) {
        uint32_t index = tr_unpack_uint32(&from->in);
        tr_unpack_require(&from->in, index < saved->former->property_count);
        if (from->in.failed || !properties[index] || !(properties[index]->flags & TR_PROPERTY_REPLICATED)) continue;
        uint64_t bit = tr_policy_custom_bit(saved->cls, properties[index]);
        if (bit && from->object) tr_cold_data_of(from->object)->custom_off |= bit;
        if (bit) continue;
        tr_migration_lose(&from->save->migration, "%s.%s: it is switched off, and no longer has Condition=Custom",
                          saved->former->name, properties[index]->name);
    }
}

static void read_variable(const reader *from, const char *name, const json_t *json) {
    const tr_property *property = tr_class_find_property(from->saved->cls, name);
    void *value = property ? tr_alloc_aligned(property->type->size, property->type->align) : NULL;
    if (value) tr_value_init(property->type, value);
    if (!value || tr_value_from_jansson(property->type, value, json, from->links, NULL) != TR_OK) {
        tr_migration_lose(&from->save->migration, "%s.%s: %s has no such variable", from->saved->former->name, name,
                          from->saved->cls->name);
    } else if (from->object) {
        tr_value_copy(property->type, (char *)from->object + property->offset, value);
    }
    if (value) tr_value_destroy(property->type, value);
    free(value);
}

static void read_added_variables(reader *from) {
    tr_bytes text = tr_unpack_string(&from->in);
    json_t *variables = text.size ? tr_json_parse((const char *)text.data, text.size, NULL) : NULL, *json;
    const char *name;
    json_object_foreach(variables, name, json) read_variable(from, name, json);
    json_decref(variables);
}

void tr_save_read_details(tr_save *save, const tr_saved_object *saved, void *object, const tr_links *links) {
    reader from = {save, saved, object, links, tr_unpacker_make(saved->details.data, saved->details.size)};
    if (object) clear(&from);
    if (!saved->details.size) return;
    tr_unpack_tuple(&from.in, TR_SAVE_DETAIL_FIELDS);
    read_prerequisites(&from);
    for (uint32_t left = tr_unpack_array(&from.in); left > 0 && !from.in.failed; left--) read_binding(&from);
    read_signals(&from);
    read_conditions(&from);
    read_added_variables(&from);
    save->is_malformed |= !tr_unpack_finished(&from.in);
}

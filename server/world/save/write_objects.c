/* Writes actors, components and plain objects, each with its values. */
#include <troupe/json.h>

#include "reflect/heap.h"
#include "server/world/save/writer.h"

static void write_value(tr_save_writer *to, const tr_type *type, const void *value);

static void write_members(tr_save_writer *to, const tr_struct *structure, const char *value) {
    tr_pack_array(to->out, structure->property_count);
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        if (tr_property_is_transient(member)) {
            tr_pack_nil(to->out);
        } else {
            write_value(to, member->type, value + member->offset);
        }
    }
}

static void write_entries(tr_save_writer *to, const tr_type *type, const tr_map *map) {
    tr_pack_map(to->out, tr_map_count(map));
    for (uint32_t i = 0; i < tr_map_count(map); i++) {
        write_value(to, type->key, tr_map_key_at(type, map, i));
        write_value(to, type->element, tr_map_value_at(type, map, i));
    }
}

static const void *element_at(const tr_type *type, const void *value, uint32_t index) {
    if (type->kind == TR_KIND_FIXED_ARRAY) return (const char *)value + (size_t)index * type->element->size;
    return type->kind == TR_KIND_SET ? tr_set_at(type, value, index) : tr_array_at(type, value, index);
}

static void write_elements(tr_save_writer *to, const tr_type *type, const void *value) {
    uint32_t count = type->kind == TR_KIND_FIXED_ARRAY ? type->length
                     : type->kind == TR_KIND_SET       ? tr_set_count(value)
                                                       : ((const tr_array *)value)->count;
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < count; i++) write_value(to, type->element, element_at(type, value, i));
}

/* As tr_value_to_msgpack, but for Transient members. */
static void write_value(tr_save_writer *to, const tr_type *type, const void *value) {
    if (type->structure) {
        write_members(to, type->structure, value);
    } else if (type->key) {
        write_entries(to, type, value);
    } else if (type->element) {
        write_elements(to, type, value);
    } else {
        tr_value_to_msgpack(type, value, &to->links, to->out);
    }
}

static const tr_class_plan *plan_of(const tr_save_writer *to, const void *object) {
    return &to->plan->classes.items[tr_class_of(object)->index];
}

/* A graph keeps some of an object's state beside it, in an object of a class that only the graphs know. */
static const tr_object *side_object_at(const tr_save_writer *to, const tr_object *object, const tr_property *property) {
    if (property->type->kind != TR_KIND_REF) return NULL;
    const tr_object *target =
        tr_heap_get(object->heap, *(const tr_ref *)((const char *)object + property->offset), NULL);
    const tr_registry *registry = to->links.registry;
    bool is_known = !target || (target->cls->index < tr_registry_class_count(registry) &&
                                tr_registry_class_at(registry, target->cls->index) == target->cls);
    return is_known ? NULL : target;
}

static void sort_properties(tr_save_writer *to, const tr_object *object) {
    const tr_class_plan *plan = plan_of(to, object);
    to->played.count = to->constructed.count = 0;
    for (uint32_t i = 0; i < plan->properties.count; i++) {
        const tr_property *property = plan->properties.items[i];
        if (tr_is_at_baseline(object, property)) {
            if (!tr_is_at_default(object, property)) tr_vector_push(&to->constructed, property);
        } else if (!side_object_at(to, object, property)) {
            tr_vector_push(&to->played, property);
        }
    }
}

static void write_values(tr_save_writer *to, const tr_object *object, const tr_property *const *properties,
                         uint32_t count) {
    tr_pack_map(to->out, count);
    for (uint32_t i = 0; i < count; i++) {
        tr_pack_uint(to->out, properties[i]->index);
        write_value(to, properties[i]->type, (const char *)object + properties[i]->offset);
    }
}

static void write_sorted_values(tr_save_writer *to, const tr_object *object) {
    write_values(to, object, to->played.items, to->played.count);
    write_values(to, object, to->constructed.items, to->constructed.count);
}

static bool has_member_in_padding(const tr_save_writer *to, const tr_object *object) {
    const tr_gaps *padding = &plan_of(to, object)->padding;
    for (uint32_t i = 0; i < padding->count; i++) {
        tr_gap gap = padding->items[i];
        if (memcmp((const char *)object + gap.offset, (const char *)object->cls->defaults + gap.offset, gap.size) != 0)
            return true;
    }
    return false;
}

static void write_identity(tr_save_writer *to, const tr_object *object, unsigned flags) {
    if (tr_is_actor_or_component(to->world, object)) {
        flags |= tr_flags_to_saved(tr_engine_state_of(object)->flags);
        if (has_member_in_padding(to, object)) flags |= TR_SAVED_SETS_UP;
    }
    tr_save_write_ref(to, object->ref);
    tr_pack_text(to->out, object->cls->name);
    tr_pack_text(to->out, tr_name_text(object->name));
    tr_pack_uint(to->out, flags);
}

static void write_bindings(tr_save_writer *to, const tr_cold_data *cold) {
    tr_pack_array(to->out, cold->bindings.count);
    for (uint32_t i = 0; i < cold->bindings.count; i++) {
        const tr_input_binding *binding = &cold->bindings.items[i];
        tr_pack_array(to->out, 5);
        tr_pack_text(to->out, binding->function->name);
        tr_pack_text(to->out, tr_name_text(binding->name));
        tr_pack_bool(to->out, binding->is_axis);
        tr_pack_uint(to->out, binding->event);
        tr_pack_bool(to->out, binding->is_set_up);
    }
}

static void write_signals(tr_save_writer *to, const tr_actor_signals *signals) {
    const tr_struct *structure = TR_TYPE(tr_actor_signals)->structure;
    tr_pack_map(to->out, signals ? structure->property_count : 0);
    for (uint32_t i = 0; signals && i < structure->property_count; i++) {
        const tr_property *signal = structure->properties[i];
        tr_pack_text(to->out, signal->name);
        write_value(to, signal->type, (const char *)signals + signal->offset);
    }
}

static void write_conditions(tr_save_writer *to, const tr_class *cls, uint64_t off) {
    tr_pack_array(to->out, (uint32_t)__builtin_popcountll(off));
    for (uint32_t i = 0; off && i < cls->property_count; i++) {
        if (tr_policy_custom_bit(cls, cls->properties[i]) & off) tr_pack_uint(to->out, i);
    }
}

/* The variables that a reload gave to a running graph class. At the next start they are properties like the others. The
 * first property of a side object is for waits, which are saved with the timers. */
static json_t *added_variables(tr_save_writer *to, const tr_object *object) {
    json_t *values = NULL;
    for (uint32_t i = 0; to->plan->resume && i < object->cls->property_count; i++) {
        const tr_object *side = side_object_at(to, object, object->cls->properties[i]);
        for (uint32_t j = 1; side && j < side->cls->property_count; j++) {
            const tr_property *variable = side->cls->properties[j];
            if (tr_property_is_transient(variable) || tr_is_at_default(side, variable)) continue;
            if (!values) values = json_object();
            const void *value = (const char *)side + variable->offset;
            json_object_set_new(values, variable->name, tr_value_to_jansson(variable->type, value, &to->links));
        }
    }
    return values;
}

static void write_details(tr_save_writer *to, const tr_object *object) {
    static const tr_cold_data none;
    const tr_cold_data *cold = tr_engine_state_of(object)->cold ? tr_engine_state_of(object)->cold : &none;
    json_t *added = added_variables(to, object);
    if (!cold->prerequisites.count && !cold->bindings.count && !cold->signals && !cold->custom_off && !added) {
        tr_pack_nil(to->out);
        return;
    }
    tr_pack_array(to->out, TR_SAVE_DETAIL_FIELDS);
    tr_save_write_refs(to, cold->prerequisites.items, cold->prerequisites.count);
    write_bindings(to, cold);
    write_signals(to, cold->signals);
    write_conditions(to, object->cls, cold->custom_off);
    tr_string text = {0};
    if (added) tr_json_print(added, 0, &text);
    tr_pack_text(to->out, tr_string_text(&text));
    tr_string_free(&text);
    json_decref(added);
}

static void write_place(const tr_save_writer *to, uint32_t index) {
    if (index == TR_NONE) {
        tr_pack_nil(to->out);
        return;
    }
    const tr_placement *placement = &to->world->level.current->placements.items[index];
    tr_pack_array(to->out, 2 + TR_FINGERPRINT_COUNT);
    tr_pack_text(to->out, placement->cls->name);
    tr_pack_text(to->out, tr_name_text(placement->name));
    for (int i = 0; i < TR_FINGERPRINT_COUNT; i++) tr_pack_uint(to->out, placement->fingerprints[i]);
}

static void write_built_ins(const tr_save_writer *to, const tr_actor *actor) {
    const tr_baseline *baseline = tr_baseline_of(actor);
    tr_pack_array(to->out, baseline->built_ins.count);
    for (uint32_t i = 0; i < baseline->built_ins.count; i++) {
        tr_built_in built_in = baseline->built_ins.items[i];
        tr_pack_array(to->out, 3);
        tr_pack_text(to->out, built_in.cls->name);
        tr_pack_text(to->out, tr_name_text(built_in.name));
        tr_pack_uint(to->out, tr_id_of(tr_heap_get(to->world->heap, built_in.ref, NULL)));
    }
}

static void write_components(tr_save_writer *to, const tr_actor *actor) {
    uint32_t count = 0;
    TR_EACH_COMPONENT(component, actor) count += tr_save_holds(to, component);
    tr_pack_array(to->out, count);
    TR_EACH_COMPONENT(component, actor) {
        if (!tr_save_holds(to, component)) continue;
        const tr_shape_component *shape = TR_AS(tr_shape_component, component);
        sort_properties(to, &component->base);
        bool is_optional = tr_has_flag(component, TR_FLAG_BUILT_IN) && to->played.count == 0;
        tr_pack_array(to->out, TR_SAVE_COMPONENT_FIELDS);
        write_identity(to, &component->base, is_optional ? TR_SAVED_OPTIONAL : 0);
        write_sorted_values(to, &component->base);
        write_details(to, &component->base);
        tr_pack_uint(to->out, shape ? shape->record.collider : 0);
    }
}

static void write_actor(tr_save_writer *to, const tr_actor *actor) {
    sort_properties(to, &actor->base);
    tr_pack_array(to->out, TR_SAVE_ACTOR_FIELDS);
    write_identity(to, &actor->base, 0);
    write_place(to, tr_placement_of(actor));
    write_sorted_values(to, &actor->base);
    write_details(to, &actor->base);
    write_built_ins(to, actor);
    write_components(to, actor);
}

void tr_save_write_actors(tr_save_writer *to) {
    uint32_t count = 0;
    TR_EACH(tr_actor, actor, to->world) count += tr_save_holds(to, actor);
    tr_pack_array(to->out, count);
    TR_EACH(tr_actor, actor, to->world) {
        if (tr_save_holds(to, actor)) write_actor(to, actor);
    }
}

static bool is_destroyed(const tr_world *world, uint32_t index) {
    return world->level.current->placements.items[index].actor == TR_NONE &&
           !tr_heap_get(world->heap, world->level.placed.items[index], NULL);
}

void tr_save_write_destroyed(tr_save_writer *to) {
    uint32_t count = 0, placed = to->world->level.placed.count;
    for (uint32_t i = 0; i < placed; i++) count += is_destroyed(to->world, i);
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < placed; i++) {
        if (is_destroyed(to->world, i)) write_place(to, i);
    }
}

/* One that nothing names, that is no root and that has no name of its own is garbage. */
static void name_findable_objects(tr_save_writer *to) {
    uint32_t cursor = 0;
    for (const tr_object *object = tr_heap_next(to->world->heap, &cursor); object;
         object = tr_heap_next(to->world->heap, &cursor)) {
        if (tr_is_actor_or_component(to->world, object)) continue;
        if (object->flags & TR_OBJECT_ROOT || object->name.id) to->links.id_of(to, object->ref);
    }
}

/* The list grows as those on it name others, so its length is known only at the end. */
void tr_save_write_plain_objects(tr_save_writer *to) {
    name_findable_objects(to);
    tr_string *whole = to->out, items = {0};
    to->out = &items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < to->plain.count; i++) {
        const tr_object *object = to->plain.items[i];
        if (!tr_save_holds(to, object)) continue;
        count++;
        sort_properties(to, object);
        tr_pack_array(to->out, TR_SAVE_OBJECT_FIELDS);
        write_identity(to, object, object->flags & TR_OBJECT_ROOT ? TR_SAVED_ROOT : 0);
        tr_save_write_ref(to, object->outer);
        write_values(to, object, to->played.items, to->played.count);
    }
    to->out = whole;
    tr_pack_array(whole, count);
    tr_string_append(whole, items.data, items.length);
    tr_string_free(&items);
}

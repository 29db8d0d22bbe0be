/* Putting the components of a level's actor back as they were loaded. */
#include "server/world/world.h"

static bool is_resettable(const tr_property *property) {
    return property->offset != offsetof(tr_component, actor) &&
           property->offset != offsetof(tr_component, component_name);
}

static void *value_in(const void *object, const tr_property *property) {
    return (char *)object + property->offset;
}

/* OnConstruction does not run again, so what it changed from the class's defaults is kept. */
void tr_component_remember_construction(const tr_component *component) {
    const tr_class *cls = tr_class_of(component);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        const void *value = value_in(component, property);
        if (!is_resettable(property) || tr_value_equal(property->type, value, value_in(cls->defaults, property)))
            continue;
        tr_constructed_value kept = {property, tr_alloc(1, property->type->size)};
        tr_value_copy(property->type, kept.value, value);
        tr_cold_data *cold = tr_cold_data_of(component);
        tr_vector_push(&cold->constructed, kept);
    }
}

void tr_constructed_values_free(tr_cold_data *cold) {
    for (uint32_t i = 0; i < cold->constructed.count; i++) {
        tr_value_destroy(cold->constructed.items[i].property->type, cold->constructed.items[i].value);
        free(cold->constructed.items[i].value);
    }
    tr_vector_free(&cold->constructed);
}

void tr_component_OnReset_Implementation(tr_component *self) {
    if (!tr_has_flag(self, TR_FLAG_BUILT_IN) || !tr_actor_is_placed(tr_owning_actor(self))) return;
    const tr_class *cls = tr_class_of(self);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (is_resettable(property))
            tr_value_copy(property->type, value_in(self, property), value_in(cls->defaults, property));
    }
    const tr_cold_data *cold = self->engine.cold;
    for (uint32_t i = 0; cold && i < cold->constructed.count; i++) {
        const tr_constructed_value *kept = &cold->constructed.items[i];
        tr_value_copy(kept->property->type, value_in(self, kept->property), kept->value);
    }
    tr_level_instance_write_component(self);
}

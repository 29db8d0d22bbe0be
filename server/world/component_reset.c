/* Putting the components of a level's actor back as they were loaded. OnConstruction does not run again, since it may
 * spawn and bind. So what it made of each component is kept with the actor, where it outlasts that component. */
#include "replication/physics/mesh.h"
#include "server/world/world.h"

typedef struct constructed_value {
    const tr_property *property;
    void *value; /* owned */
} constructed_value;

struct tr_component_template {
    TR_VECTOR(constructed_value) values;      /* those that differ from the class's defaults */
    TR_VECTOR(const tr_property *) referrers; /* the actor's properties that name it */

    /* What the engine's components are given by a call, and not by a property. */
    const tr_mesh *mesh; /* a reference */
    tr_custom_step step;
    void *game_state;         /* NULL if it lies in the component itself... */
    size_t game_state_offset; /* ...and is then here */
};

static bool is_resettable(const tr_property *property) {
    return property->offset != offsetof(tr_component, actor) &&
           property->offset != offsetof(tr_component, component_name);
}

static void *value_in(const void *object, const tr_property *property) {
    return (char *)object + property->offset;
}

static void remember_values(tr_component_template *made, const tr_component *component) {
    const tr_class *cls = tr_class_of(component);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!is_resettable(property) || tr_is_at_default(component, property)) continue;
        constructed_value kept = {property, tr_alloc(1, property->type->size)};
        tr_value_copy(property->type, kept.value, value_in(component, property));
        tr_vector_push(&made->values, kept);
    }
}

static void remember_referrers(tr_component_template *made, const tr_component *component) {
    const tr_actor *actor = tr_owning_actor(component);
    const tr_class *cls = tr_class_of(actor);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (property->type->kind == TR_KIND_REF &&
            tr_ref_equal(*(tr_ref *)value_in(actor, property), component->base.ref))
            tr_vector_push(&made->referrers, property);
    }
}

static const tr_mesh *given_mesh(const tr_component *component) {
    const tr_cold_data *cold = component->engine.cold;
    return cold ? cold->mesh : NULL;
}

tr_component_template *tr_component_template_create(const tr_component *component) {
    tr_component_template *made = tr_alloc(1, sizeof *made);
    remember_values(made, component);
    remember_referrers(made, component);
    made->mesh = tr_mesh_retain(given_mesh(component));
    const tr_movement_component *movement = TR_AS(tr_movement_component, component);
    if (!movement) return made;

    made->step = movement->step;
    size_t offset = (uintptr_t)movement->game_state - (uintptr_t)movement;
    if (offset < tr_class_of(movement)->size) {
        made->game_state_offset = offset;
    } else {
        made->game_state = movement->game_state;
    }
    return made;
}

void tr_component_template_destroy(tr_component_template *made) {
    if (!made) return;
    for (uint32_t i = 0; i < made->values.count; i++) {
        tr_value_destroy(made->values.items[i].property->type, made->values.items[i].value);
        free(made->values.items[i].value);
    }
    tr_vector_free(&made->values);
    tr_vector_free(&made->referrers);
    tr_mesh_release(made->mesh);
    free(made);
}

static void apply_template(const tr_component_template *made, tr_component *component) {
    if (given_mesh(component) != made->mesh) tr_mesh_component_set_mesh(component, made->mesh);
    tr_movement_component *movement = TR_EDIT(tr_movement_component, component);
    if (movement) {
        movement->step = made->step;
        movement->game_state = made->game_state_offset ? (char *)movement + made->game_state_offset : made->game_state;
    }
    for (uint32_t i = 0; i < made->values.count; i++) {
        const constructed_value *kept = &made->values.items[i];
        tr_value_copy(kept->property->type, value_in(component, kept->property), kept->value);
    }
    for (uint32_t i = 0; i < made->referrers.count; i++) {
        tr_actor *actor = tr_object_edit(tr_owning_actor(component));
        *(tr_ref *)value_in(actor, made->referrers.items[i]) = component->base.ref;
    }
}

static const tr_component_template *template_of(const tr_component *component) {
    const tr_baseline *baseline = tr_baseline_of(tr_owning_actor(component));
    for (uint32_t i = 0; i < baseline->built_ins.count; i++) {
        if (tr_ref_equal(baseline->built_ins.items[i].ref, component->base.ref))
            return baseline->built_ins.items[i].made;
    }
    return NULL;
}

void tr_component_OnReset_Implementation(tr_component *self) {
    if (!tr_has_flag(self, TR_FLAG_BUILT_IN) || !tr_actor_is_placed(tr_owning_actor(self))) return;
    const tr_class *cls = tr_class_of(self);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (is_resettable(property))
            tr_value_copy(property->type, value_in(self, property), value_in(cls->defaults, property));
    }
    const tr_component_template *made = template_of(self);
    if (made) apply_template(made, self);
    tr_level_instance_write_component(self);
}

void tr_component_template_redirect(tr_component_template *made, tr_ref from, tr_ref to) {
    for (uint32_t i = 0; made && i < made->values.count; i++) {
        const constructed_value *kept = &made->values.items[i];
        if (kept->property->type->kind == TR_KIND_REF && tr_ref_equal(*(tr_ref *)kept->value, from))
            *(tr_ref *)kept->value = to;
    }
}

/* All are made before any is filled, because they may name each other. */
void tr_actor_remake_constructed(tr_actor *actor) {
    for (uint32_t i = 0; i < tr_baseline_of(actor)->built_ins.count; i++) {
        tr_built_in old = tr_baseline_of(actor)->built_ins.items[i];
        if (!old.made || tr_is_valid(tr_heap_get(actor->base.heap, old.ref, NULL))) continue;
        tr_component *component = tr_component_create(actor, old.cls, old.name);
        component->engine.flags |= TR_FLAG_BUILT_IN;
        tr_baseline_replace_built_in(component, i);
    }
}

void tr_actor_register_remade(tr_actor *actor) {
    TR_EACH_COMPONENT(component, actor) {
        if (!tr_has_flag(component, TR_FLAG_BUILT_IN) || component->engine.stage >= TR_STAGE_REGISTERED) continue;
        tr_component_OnReset_Implementation(tr_object_edit(component));
        tr_component_register(component);
    }
}

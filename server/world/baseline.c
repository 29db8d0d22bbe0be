#include "server/world/world.h"

const tr_baseline *tr_baseline_of(const void *object) {
    static const tr_baseline none;
    const tr_baselines *all = &tr_world_of(object)->baselines;
    uint32_t slot = tr_ref_index(tr_ref_to(object));
    return slot < all->count ? &all->items[slot] : &none;
}

static tr_baseline *edit_baseline(const void *object) {
    tr_baselines *all = &tr_world_of(object)->baselines;
    uint32_t slot = tr_ref_index(tr_ref_to(object));
    while (all->count <= slot) tr_vector_push(all, (tr_baseline){0});
    return &all->items[slot];
}

static const void *value_of(const void *object, const tr_property *property) {
    return (const char *)object + property->offset;
}

/* Plain values go by their bits, which tell 0 from -0. */
static uint64_t digest_of(const void *object, const tr_property *property) {
    const tr_type *type = property->type;
    const char *value = value_of(object, property);
    if (!(type->flags & TR_TYPE_PLAIN)) return tr_value_hash(type, value);
    uint64_t digest = 0;
    for (uint32_t at = 0; at < type->size; at += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, value + at, TR_MIN(type->size - at, sizeof word));
        digest = tr_random_next(&(tr_random){digest ^ word});
    }
    return digest;
}

bool tr_is_at_default(const void *object, const tr_property *property) {
    const void *value = value_of(object, property), *usual = value_of(tr_class_of(object)->defaults, property);
    if (property->type->flags & TR_TYPE_PLAIN) return memcmp(value, usual, property->type->size) == 0;
    return tr_value_equal(property->type, value, usual);
}

static uint32_t find_value(const tr_baseline *baseline, const tr_property *property) {
    for (uint32_t i = 0; i < baseline->values.count; i++) {
        if (baseline->values.items[i].property == property->index) return i;
    }
    return TR_NONE;
}

bool tr_is_at_baseline(const void *object, const tr_property *property) {
    const tr_baseline *baseline = tr_baseline_of(object);
    uint32_t index = find_value(baseline, property);
    if (index == TR_NONE) return tr_is_at_default(object, property);
    return baseline->values.items[index].digest == digest_of(object, property);
}

void tr_baseline_accept(const void *object, const tr_property *property) {
    uint32_t index = find_value(tr_baseline_of(object), property);
    if (index != TR_NONE) tr_vector_swap_remove(&edit_baseline(object)->values, index);
    if (tr_is_at_default(object, property)) return;
    tr_baseline *baseline = edit_baseline(object);
    tr_vector_push(&baseline->values, (tr_baseline_value){property->index, digest_of(object, property)});
}

static void forget_built_ins(tr_baseline *baseline) {
    while (baseline->built_ins.count) tr_component_template_destroy(tr_vector_pop(&baseline->built_ins).made);
}

void tr_baseline_forget(const void *object) {
    if (tr_baseline_of(object)->values.count) edit_baseline(object)->values.count = 0;
    if (!tr_is_alive(object) && tr_baseline_of(object)->built_ins.count) forget_built_ins(edit_baseline(object));
}

void tr_baseline_replace_built_in(const tr_component *component, uint32_t index) {
    tr_baseline *baseline = edit_baseline(tr_owning_actor(component));
    tr_ref old = baseline->built_ins.items[index].ref;
    baseline->built_ins.items[index].ref = tr_ref_to(component);
    for (uint32_t i = 0; i < baseline->built_ins.count; i++)
        tr_component_template_redirect(baseline->built_ins.items[i].made, old, tr_ref_to(component));
}

void tr_baseline_renew_built_in(const tr_component *component) {
    tr_baseline *baseline = edit_baseline(tr_owning_actor(component));
    for (uint32_t i = 0; i < baseline->built_ins.count; i++) {
        const tr_built_in *old = &baseline->built_ins.items[i];
        if (old->made || old->cls != tr_class_of(component) || old->name.id != component->base.name.id ||
            tr_is_valid(tr_heap_get(component->base.heap, old->ref, NULL)))
            continue;
        tr_baseline_replace_built_in(component, i);
        return;
    }
}

void tr_baselines_free(tr_baselines *baselines) {
    for (uint32_t i = 0; i < baselines->count; i++) {
        tr_vector_free(&baselines->items[i].values);
        forget_built_ins(&baselines->items[i]);
        tr_vector_free(&baselines->items[i].built_ins);
    }
    tr_vector_free(baselines);
}

static uint32_t watched_count(const tr_actor *actor) {
    if (!tr_overrides(actor, TR_FUNCTION(tr_actor_OnConstruction))) return 0;
    return TR_MIN(tr_class_of(actor)->property_count, TR_BASELINE_PROPERTIES_MAX);
}

void tr_construction_begin(tr_construction *construction, const tr_actor *actor) {
    construction->random = tr_world_of(actor)->random.state;
    uint32_t count = watched_count(actor);
    memset(construction->was_at_baseline, 0, (count + 63) / 64 * sizeof(uint64_t));
    for (uint32_t i = 0; i < count; i++) {
        construction->was_at_baseline[i / 64] |= (uint64_t)tr_is_at_baseline(actor, tr_class_of(actor)->properties[i])
                                                 << i % 64;
    }
}

/* A restore takes back what construction spawns, so a reference to that would not be made good. */
static bool can_be_constructed_again(const void *object, const tr_property *property, const tr_actor *actor) {
    if (!(property->type->flags & TR_TYPE_HAS_REFS)) return true;
    if (property->type->kind != TR_KIND_REF) return false;
    const tr_object *target = tr_heap_get(actor->base.heap, *(const tr_ref *)value_of(object, property), NULL);
    return target && tr_is_actor_or_component(tr_world_of(actor), target) && tr_owning_actor(target) == actor;
}

static void accept_if_constructed(const void *object, const tr_property *property, const tr_actor *actor) {
    if (!tr_is_at_baseline(object, property) && can_be_constructed_again(object, property, actor)) {
        tr_baseline_accept(object, property);
    }
}

/* A construction that drew random numbers would come out differently the next time, so what it wrote is play's. */
void tr_construction_end(const tr_construction *construction, const tr_actor *actor) {
    bool is_repeatable = construction->random == tr_world_of(actor)->random.state;
    for (uint32_t i = 0; is_repeatable && i < watched_count(actor); i++) {
        bool was_at_baseline = construction->was_at_baseline[i / 64] >> i % 64 & 1;
        if (was_at_baseline) accept_if_constructed(actor, tr_class_of(actor)->properties[i], actor);
    }
    TR_EACH_COMPONENT(component, actor) {
        if (!tr_has_flag(component, TR_FLAG_BUILT_IN)) continue;
        const tr_class *cls = tr_class_of(component);
        for (uint32_t i = 0; is_repeatable && i < cls->property_count; i++) {
            accept_if_constructed(component, cls->properties[i], actor);
        }
        tr_built_in built_in = {cls, component->base.name, tr_ref_to(component), NULL};
        if (tr_actor_is_placed(actor) && tr_component_placement(component) == TR_NONE)
            built_in.made = tr_component_template_create(component);
        tr_baseline *baseline = edit_baseline(actor);
        tr_vector_push(&baseline->built_ins, built_in);
    }
}

#include "server/world/world.h"

tr_cold_data *tr_cold_data_of(const void *object) {
    tr_engine_state *engine = tr_engine_state_of(object);
    if (!engine->cold) engine->cold = tr_block_take(&tr_world_of(object)->spare_cold_data, sizeof(tr_cold_data));
    return engine->cold;
}

tr_actor *tr_owning_actor(const void *object) {
    if (tr_has_flag(object, TR_FLAG_ACTOR)) return (tr_actor *)object;
    const tr_object *component = object;
    return (tr_actor *)tr_heap_get(component->heap, component->outer, NULL);
}

bool tr_is_valid(const void *object) {
    if (!object || !((const tr_object *)object)->heap) return false;
    return tr_is_actor_or_component(tr_world_of(object), object) ? tr_is_alive(object)
                                                                 : !tr_object_is_pending_kill(object);
}

tr_id tr_id_of(const void *object) {
    if (!object || !((const tr_object *)object)->heap) return 0;
    return tr_is_actor_or_component(tr_world_of(object), object) ? tr_engine_state_of(object)->id : 0;
}

tr_id tr_world_next_id(tr_world *world) {
    uint32_t range = tr_id_range_of(world->last_id);
    if (tr_id_range_of(world->last_id + 1) != range) {
        world->last_id = tr_id_range_start((uint32_t)(world->last_id >> TR_ID_SERIAL_BITS) + 1, range);
    }
    return ++world->last_id;
}

tr_id tr_world_last_id(const tr_world *world) {
    return world->last_id;
}

void *tr_world_create_object(tr_world *world, const tr_class *cls, tr_id id, tr_ref outer, tr_name name) {
    tr_object *object = tr_object_create(world->heap, cls, outer, name);
    tr_object_set_root(object, true);
    world->unsavable_acts += tr_class_is_transient(cls);
    *tr_engine_state_of(object) =
        (tr_engine_state){.id = id ? id : tr_world_next_id(world), .stage = TR_STAGE_DEFERRED};
    tr_object_index_add(&world->objects, object);
    return object;
}

void tr_world_remove_object(const void *object) {
    tr_world *world = tr_world_of(object);
    tr_ticks_refresh(&world->ticks, object);
    tr_timers_clear_all(&world->timers, object);
    tr_object_index_remove(&world->objects, object);
    tr_baseline_forget(object);
    tr_object_kill(object);
    tr_vector_push(&world->pending_free, (tr_object *)object);
}

/* The vectors keep their memory for the next user. */
static void recycle_cold_data(tr_world *world, tr_cold_data *cold) {
    if (cold->signals) tr_value_destroy(TR_TYPE(tr_actor_signals), cold->signals);
    free(cold->signals);
    tr_mesh_release(cold->mesh);
    cold->components.count = cold->prerequisites.count = cold->bindings.count = 0;
    *cold = (tr_cold_data){
        .components = cold->components, .prerequisites = cold->prerequisites, .bindings = cold->bindings};
    tr_block_give(&world->spare_cold_data, cold);
}

void tr_world_free_pending(tr_world *world) {
    while (world->pending_free.count) {
        tr_object *object = tr_vector_pop(&world->pending_free);
        tr_engine_state *engine = tr_engine_state_of(object);
        if (engine->cold) recycle_cold_data(world, engine->cold);
        if (engine->flags & TR_FLAG_ACTOR) tr_actor_forget_applied((tr_actor *)object);
    }
    tr_object_index_compact(&world->objects);
}

void tr_world_free_cold_data(tr_world *world) {
    while (world->spare_cold_data.spare.count > 0) {
        tr_cold_data *cold = tr_block_take(&world->spare_cold_data, sizeof(tr_cold_data));
        tr_vector_free(&cold->components);
        tr_vector_free(&cold->prerequisites);
        tr_vector_free(&cold->bindings);
    }
    tr_block_pool_free(&world->spare_cold_data);
}

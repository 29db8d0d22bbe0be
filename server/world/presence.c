#include "server/world/world.h"

tr_extras *tr_extras_of(const void *object) {
    tr_presence *presence = tr_presence_of(object);
    if (!presence->extras) presence->extras = tr_block_take(&tr_world_of(object)->spare_extras, sizeof(tr_extras));
    return presence->extras;
}

tr_actor *tr_actor_behind(const void *object) {
    if (tr_has_flag(object, TR_PRESENCE_ACTOR)) return (tr_actor *)object;
    const tr_object *component = object;
    return (tr_actor *)tr_heap_get(component->heap, component->outer, NULL);
}

bool tr_is_valid(const void *object) {
    if (!object || !((const tr_object *)object)->heap) return false;
    return tr_world_holds(tr_world_of(object), object) ? tr_is_alive(object) : !tr_object_is_pending_kill(object);
}

tr_id tr_id_of(const void *object) {
    if (!object || !((const tr_object *)object)->heap) return 0;
    return tr_world_holds(tr_world_of(object), object) ? tr_presence_of(object)->id : 0;
}

void *tr_presence_create(tr_world *world, const tr_class *cls, tr_id id, tr_ref outer, tr_name name) {
    tr_object *object = tr_object_create(world->heap, cls, outer, name);
    tr_object_set_root(object, true);
    *tr_presence_of(object) = (tr_presence){.id = id ? id : tr_game_next_id(world->game), .stage = TR_STAGE_DEFERRED};
    tr_directory_add(&world->directory, object);
    return object;
}

void tr_presence_remove(const void *object) {
    tr_world *world = tr_world_of(object);
    tr_ticks_refresh(&world->ticks, object);
    tr_timers_clear_all(&world->timers, object);
    tr_directory_remove(&world->directory, object);
    tr_object_kill(object);
    tr_vector_push(&world->graveyard, (tr_object *)object);
}

/* The vectors keep their memory for the next user. */
static void recycle_extras(tr_world *world, tr_extras *extras) {
    if (extras->signals) tr_value_destroy(TR_TYPE(tr_actor_signals), extras->signals);
    free(extras->signals);
    extras->components.count = extras->prerequisites.count = extras->bindings.count = 0;
    *extras = (tr_extras){
        .components = extras->components, .prerequisites = extras->prerequisites, .bindings = extras->bindings};
    tr_block_give(&world->spare_extras, extras);
}

void tr_world_bury(tr_world *world) {
    while (world->graveyard.count) {
        tr_object *object = tr_vector_pop(&world->graveyard);
        tr_presence *presence = tr_presence_of(object);
        if (presence->extras) recycle_extras(world, presence->extras);
        if (presence->flags & TR_PRESENCE_ACTOR) tr_actor_forget_applied((tr_actor *)object);
    }
    tr_directory_compact(&world->directory);
}

void tr_world_free_extras(tr_world *world) {
    for (uint32_t i = 0; i < world->spare_extras.count; i++) {
        tr_extras *extras = world->spare_extras.items[i];
        tr_vector_free(&extras->components);
        tr_vector_free(&extras->prerequisites);
        tr_vector_free(&extras->bindings);
    }
    tr_block_pool_free(&world->spare_extras);
}

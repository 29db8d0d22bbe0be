#include "server/world/world.h"

static tr_class_list *list_of(tr_object_index *objects, const tr_class *cls) {
    uint32_t index = tr_u64_map_get(&objects->by_class, (uintptr_t)cls);
    if (index == TR_NONE) {
        index = objects->classes.count;
        tr_vector_push(&objects->classes, (tr_class_list){.cls = cls});
        tr_u64_map_put(&objects->by_class, (uintptr_t)cls, index);
    }
    return &objects->classes.items[index];
}

static bool is_half_holes(const tr_class_list *list) {
    return list->holes > list->members.count / 2;
}

void tr_object_index_add(tr_object_index *objects, tr_object *object) {
    tr_class_list *list = list_of(objects, object->cls);
    tr_engine_state_of(object)->class_slot = list->members.count;
    tr_vector_push(&list->members, object);
    tr_u64_map_put(&objects->by_id, tr_engine_state_of(object)->id, objects->all.count);
    tr_vector_push(&objects->all, object);
}

void tr_object_index_add_class(tr_object_index *objects, const tr_class *cls) {
    list_of(objects, cls);
}

void tr_object_index_remove(tr_object_index *objects, const tr_object *object) {
    const tr_engine_state *engine = tr_engine_state_of(object);
    tr_class_list *list = list_of(objects, object->cls);
    list->members.items[engine->class_slot] = NULL;
    list->holes++;
    objects->wants_compacting |= is_half_holes(list);

    tr_id last_id = tr_engine_state_of(tr_vector_last(&objects->all))->id;
    uint32_t index = tr_u64_map_swap_remove(&objects->by_id, engine->id, last_id);
    tr_vector_swap_remove(&objects->all, index);
}

static void close_holes(tr_class_list *list) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->members.count; i++) {
        tr_object *object = list->members.items[i];
        if (!object) continue;
        tr_engine_state_of(object)->class_slot = kept;
        list->members.items[kept++] = object;
    }
    list->members.count = kept;
    list->holes = 0;
}

void tr_object_index_compact(tr_object_index *objects) {
    if (!objects->wants_compacting) return;
    objects->wants_compacting = false;
    for (uint32_t i = 0; i < objects->classes.count; i++) {
        if (is_half_holes(&objects->classes.items[i])) close_holes(&objects->classes.items[i]);
    }
}

void tr_object_index_free(tr_object_index *objects) {
    for (uint32_t i = 0; i < objects->classes.count; i++) tr_vector_free(&objects->classes.items[i].members);
    tr_vector_free(&objects->classes);
    tr_vector_free(&objects->all);
    tr_u64_map_free(&objects->by_class);
    tr_u64_map_free(&objects->by_id);
}

const void *tr_world_next(const tr_world *world, const tr_class *cls, tr_cursor *cursor) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK || TR_GUARD_GIVEN(cls) != TR_OK || TR_GUARD_GIVEN(cursor) != TR_OK)
        return NULL;
    if (!cursor->last_id) cursor->last_id = world->last_id;
    for (; cursor->cls < world->objects.classes.count; cursor->cls++, cursor->index = 0) {
        const tr_class_list *list = &world->objects.classes.items[cursor->cls];
        if (cursor->index == 0 && !tr_class_is(list->cls, cls)) continue;
        while (cursor->index < list->members.count) {
            const tr_object *object = list->members.items[cursor->index++];
            if (object && tr_is_alive(object) && tr_engine_state_of(object)->id <= cursor->last_id) return object;
        }
    }
    return NULL;
}

uint32_t tr_world_count(tr_world *world, const tr_class *cls) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK || TR_GUARD_GIVEN(cls) != TR_OK) return 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < world->objects.classes.count; i++) {
        const tr_class_list *list = &world->objects.classes.items[i];
        if (tr_class_is(list->cls, cls)) count += list->members.count - list->holes;
    }
    return count;
}

const tr_object *tr_world_find(const tr_world *world, tr_id id) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return NULL;
    uint32_t index = tr_u64_map_get(&world->objects.by_id, id);
    return index == TR_NONE ? NULL : world->objects.all.items[index];
}

const tr_actor *tr_world_find_named(tr_world *world, const char *name) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK || TR_GUARD_GIVEN(name) != TR_OK) return NULL;
    tr_name known = tr_name_find(name);
    return known.id ? TR_AS(tr_actor, tr_heap_find(world->heap, (tr_ref){0}, known)) : NULL;
}

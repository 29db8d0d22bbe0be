#include "server/world/world.h"

static tr_roster *roster_of(tr_directory *directory, const tr_class *cls) {
    uint32_t index = tr_u64_map_get(&directory->by_class, (uintptr_t)cls);
    if (index == TR_NONE) {
        index = directory->rosters.count;
        tr_vector_push(&directory->rosters, (tr_roster){.cls = cls});
        tr_u64_map_put(&directory->by_class, (uintptr_t)cls, index);
    }
    return &directory->rosters.items[index];
}

static bool is_half_holes(const tr_roster *roster) {
    return roster->holes > roster->members.count / 2;
}

void tr_directory_add(tr_directory *directory, tr_object *object) {
    tr_roster *roster = roster_of(directory, object->cls);
    tr_presence_of(object)->class_slot = roster->members.count;
    tr_vector_push(&roster->members, object);
    tr_u64_map_put(&directory->by_id, tr_presence_of(object)->id, directory->all.count);
    tr_vector_push(&directory->all, object);
}

void tr_directory_remove(tr_directory *directory, const tr_object *object) {
    const tr_presence *presence = tr_presence_of(object);
    tr_roster *roster = roster_of(directory, object->cls);
    roster->members.items[presence->class_slot] = NULL;
    roster->holes++;
    directory->wants_compacting |= is_half_holes(roster);

    uint32_t index = tr_u64_map_get(&directory->by_id, presence->id);
    tr_vector_swap_remove(&directory->all, index);
    tr_u64_map_put(&directory->by_id, tr_presence_of(directory->all.items[index])->id, index);
    tr_u64_map_remove(&directory->by_id, presence->id);
}

static void close_holes(tr_roster *roster) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < roster->members.count; i++) {
        tr_object *object = roster->members.items[i];
        if (!object) continue;
        tr_presence_of(object)->class_slot = kept;
        roster->members.items[kept++] = object;
    }
    roster->members.count = kept;
    roster->holes = 0;
}

void tr_directory_compact(tr_directory *directory) {
    if (!directory->wants_compacting) return;
    directory->wants_compacting = false;
    for (uint32_t i = 0; i < directory->rosters.count; i++) {
        if (is_half_holes(&directory->rosters.items[i])) close_holes(&directory->rosters.items[i]);
    }
}

void tr_directory_free(tr_directory *directory) {
    for (uint32_t i = 0; i < directory->rosters.count; i++) tr_vector_free(&directory->rosters.items[i].members);
    tr_vector_free(&directory->rosters);
    tr_vector_free(&directory->all);
    tr_u64_map_free(&directory->by_class);
    tr_u64_map_free(&directory->by_id);
}

const void *tr_world_next(const tr_world *world, const tr_class *cls, tr_cursor *cursor) {
    for (; cursor->cls < world->directory.rosters.count; cursor->cls++, cursor->index = 0) {
        const tr_roster *roster = &world->directory.rosters.items[cursor->cls];
        if (cursor->index == 0 && !tr_class_is(roster->cls, cls)) continue;
        while (cursor->index < roster->members.count) {
            const tr_object *object = roster->members.items[cursor->index++];
            if (object && tr_is_alive(object)) return object;
        }
    }
    return NULL;
}

uint32_t tr_world_count(tr_world *world, const tr_class *cls) {
    uint32_t count = 0;
    for (uint32_t i = 0; cls && i < world->directory.rosters.count; i++) {
        const tr_roster *roster = &world->directory.rosters.items[i];
        if (tr_class_is(roster->cls, cls)) count += roster->members.count - roster->holes;
    }
    return count;
}

const tr_object *tr_world_find(const tr_world *world, tr_id id) {
    uint32_t index = tr_u64_map_get(&world->directory.by_id, id);
    return index == TR_NONE ? NULL : world->directory.all.items[index];
}

const tr_actor *tr_world_find_named(tr_world *world, const char *name) {
    tr_name known = tr_name_find(name);
    return known.id ? TR_AS(tr_actor, tr_heap_find(world->heap, (tr_ref){0}, known)) : NULL;
}

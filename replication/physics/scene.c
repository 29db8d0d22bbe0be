#include "replication/physics/scene.h"

void tr_scene_put(tr_scene *scene, const tr_collider *collider) {
    tr_bounds bounds = tr_solid_bounds(&collider->solid);
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, collider->id);
    if (index == TR_NONE) {
        index = scene->slots.count;
        tr_u64_map_put(&scene->slot_by_id, collider->id, index);
        tr_vector_push(&scene->slots, (tr_scene_slot){*collider, tr_tree_add(&scene->tree, bounds, index)});
        return;
    }
    tr_scene_slot *slot = &scene->slots.items[index];
    tr_tree_move(&scene->tree, slot->leaf, bounds, tr_vec3_sub(collider->solid.centre, slot->collider.solid.centre));
    slot->collider = *collider;
}

void tr_scene_remove(tr_scene *scene, uint32_t id) {
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, id);
    if (index == TR_NONE) return;
    tr_tree_remove(&scene->tree, scene->slots.items[index].leaf);
    tr_u64_map_remove(&scene->slot_by_id, id);
    tr_vector_swap_remove(&scene->slots, index);
    if (index == scene->slots.count) return;

    const tr_scene_slot *moved = &scene->slots.items[index];
    tr_u64_map_put(&scene->slot_by_id, moved->collider.id, index);
    scene->tree.nodes.items[moved->leaf].children[0] = index;
}

const tr_collider *tr_scene_find(const tr_scene *scene, uint32_t id) {
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, id);
    return index == TR_NONE ? NULL : &scene->slots.items[index].collider;
}

void tr_scene_free(tr_scene *scene) {
    tr_vector_free(&scene->slots);
    tr_u64_map_free(&scene->slot_by_id);
    tr_tree_free(&scene->tree);
}

bool tr_probe_considers(const tr_probe *probe, const tr_collider *collider) {
    if (!tr_filters_meet(probe->filter, collider->filter) || collider->id == probe->skipped_id) return false;
    if (probe->skipped_owner && collider->owner == probe->skipped_owner) return false;
    if (probe->skipped_bearer && collider->bearer == probe->skipped_bearer) return false;
    return !probe->accepts || probe->accepts(probe->user, collider);
}

void tr_scene_search_begin(tr_scene_search *search, const tr_scene *scene, const tr_probe *probe, float margin,
                           tr_vec3 delta) {
    search->scene = scene;
    search->probe = probe;
    tr_tree_walk_begin(&search->walk, &scene->tree, tr_bounds_grow(tr_solid_bounds(&probe->solid), margin), delta);
}

const tr_collider *tr_scene_search_next(tr_scene_search *search) {
    for (uint32_t index; tr_tree_walk_next(&search->walk, &index);) {
        const tr_collider *collider = &search->scene->slots.items[index].collider;
        if (tr_probe_considers(search->probe, collider)) return collider;
    }
    return NULL;
}

void tr_probe_sweep(const tr_probe *probe, tr_vec3 delta, const tr_collider *collider, tr_contact *contact) {
    tr_contact met = {.collider = collider->id};
    if (!tr_filters_block(probe->filter, collider->filter)) return;
    if (!tr_solid_sweep(&probe->solid, delta, &collider->solid, &met)) return;
    if (met.share < contact->share || (met.share == contact->share && met.collider < contact->collider)) *contact = met;
}

bool tr_scene_sweep(const tr_scene *scene, const tr_probe *probe, tr_vec3 delta, tr_contact *contact) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, 0, delta);
    *contact = (tr_contact){.share = INFINITY};
    for (const tr_collider *collider; (collider = tr_scene_search_next(&search));) {
        tr_probe_sweep(probe, delta, collider, contact);
        search.walk.share = TR_MIN(contact->share, 1);
    }
    return contact->share <= 1;
}

const tr_collider *tr_scene_nearest(const tr_scene *scene, const tr_probe *probe, float range, tr_gap *gap) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, range, (tr_vec3){0, 0, 0});
    const tr_collider *best = NULL;
    for (const tr_collider *collider; (collider = tr_scene_search_next(&search));) {
        if (!tr_filters_block(probe->filter, collider->filter)) continue;
        tr_gap found = tr_solid_gap(&probe->solid, &collider->solid);
        if (found.distance > range || (best && found.distance == range && collider->id > best->id)) continue;
        best = collider;
        *gap = found;
        range = found.distance;
    }
    return best;
}

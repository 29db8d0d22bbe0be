#include "replication/physics/scene.h"

#include <assert.h>

/* For a turn by an angle about an axis, the cross products of old and new axes sum to 2 sin(angle) times that axis. */
tr_collider_motion tr_motion_between(const tr_posed_shape *before, const tr_posed_shape *after) {
    tr_collider_motion motion = {.linear = tr_vec3_sub(after->centre, before->centre)};
    for (int i = 0; i < 3; i++) {
        motion.angular = tr_vec3_along(motion.angular, tr_vec3_cross(before->axes[i], after->axes[i]), 0.5f);
    }
    return motion;
}

float tr_collider_motion_bound(const tr_collider *collider) {
    float reach = tr_shape_reach(collider->posed.shape);
    return tr_vec3_length(collider->motion.linear) + tr_vec3_length(collider->motion.angular) * reach;
}

static tr_posed_mesh mesh_of(const tr_collider *collider) {
    return (tr_posed_mesh){collider->mesh, &collider->posed, collider->mesh_scale};
}

tr_separation tr_collider_separation(const tr_posed_shape *shape, const tr_collider *collider, float range) {
    return collider->mesh ? tr_mesh_separation(shape, mesh_of(collider), range)
                          : tr_posed_shape_separation(shape, &collider->posed);
}

bool tr_collider_sweep(const tr_posed_shape *mover, tr_vec3 delta, const tr_collider *collider, tr_contact *contact) {
    if (collider->mesh) return tr_mesh_sweep(mover, delta, mesh_of(collider), contact);
    return tr_posed_shape_sweep(mover, delta, &collider->posed, contact);
}

static tr_scene_layer *layer_of(tr_scene *scene, const tr_collider *collider) {
    assert(collider->filter.channel < TR_SCENE_CHANNELS);
    return &scene->layers[collider->filter.channel];
}

void tr_scene_put(tr_scene *scene, const tr_collider *collider) {
    assert(collider->id != 0);
    if (tr_collider_is_moving(collider))
        scene->motion_max_m = TR_MAX(scene->motion_max_m, tr_collider_motion_bound(collider));
    tr_bounds bounds = tr_posed_shape_bounds(&collider->posed);
    tr_scene_layer *layer = layer_of(scene, collider);
    layer->answers |= collider->filter.blocks | collider->filter.overlaps;
    layer->has_structure |= tr_collider_is_structure(collider);
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, collider->id);
    tr_scene_slot *slot = index == TR_NONE ? NULL : &scene->slots.items[index];
    if (slot && slot->collider.filter.channel == collider->filter.channel) {
        tr_vec3 displacement = tr_vec3_sub(collider->posed.centre, slot->collider.posed.centre);
        tr_tree_move(&layer->tree, slot->leaf, bounds, displacement);
        slot->collider = *collider;
        return;
    }
    tr_scene_slot added = {.collider = *collider};
    tr_scene_remove(scene, collider->id);
    added.leaf = tr_tree_add(&layer->tree, bounds, scene->slots.count);
    scene->occupied |= TR_CHANNEL_BIT(added.collider.filter.channel);
    tr_u64_map_put(&scene->slot_by_id, added.collider.id, scene->slots.count);
    tr_vector_push(&scene->slots, added);
}

void tr_scene_remove(tr_scene *scene, uint32_t id) {
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, id);
    if (index == TR_NONE) return;
    const tr_scene_slot *slot = &scene->slots.items[index];
    tr_scene_layer *layer = layer_of(scene, &slot->collider);
    tr_tree_remove(&layer->tree, slot->leaf);
    if (!layer->tree.root) {
        layer->answers = 0;
        layer->has_structure = false;
        scene->occupied &= ~TR_CHANNEL_BIT(slot->collider.filter.channel);
    }
    tr_u64_map_remove(&scene->slot_by_id, id);
    tr_vector_swap_remove(&scene->slots, index);
    if (index == scene->slots.count) return;

    tr_u64_map_put(&scene->slot_by_id, slot->collider.id, index);
    layer_of(scene, &slot->collider)->tree.nodes.items[slot->leaf].children[0] = index;
}

const tr_collider *tr_scene_find(const tr_scene *scene, uint32_t id) {
    uint32_t index = tr_u64_map_get(&scene->slot_by_id, id);
    return index == TR_NONE ? NULL : &scene->slots.items[index].collider;
}

void tr_scene_free(tr_scene *scene) {
    tr_vector_free(&scene->slots);
    tr_u64_map_free(&scene->slot_by_id);
    for (int i = 0; i < TR_SCENE_CHANNELS; i++) tr_tree_free(&scene->layers[i].tree);
    scene->occupied = 0;
}

bool tr_probe_considers(const tr_probe *probe, const tr_collider *collider) {
    if (!tr_filters_meet(probe->filter, collider->filter) || collider->id == probe->skipped_id) return false;
    if (probe->skipped_owner && collider->owner == probe->skipped_owner) return false;
    if (probe->skipped_root && collider->attach_root == probe->skipped_root) return false;
    if (probe->only_structure && !tr_collider_is_structure(collider)) return false;
    return !probe->accepts || probe->accepts(probe->user, collider);
}

static void search_within(tr_scene_search *search, const tr_scene *scene, const tr_probe *probe, tr_bounds start,
                          tr_vec3 delta) {
    search->scene = scene;
    search->probe = probe;
    search->layers_left = scene->occupied & (probe->filter.blocks | probe->filter.overlaps);
    tr_tree_query_begin(&search->query, start, delta);
    search->neighbours_left = 0;
    if (!scene->neighbourhood || !tr_bounds_contain(&scene->neighbourhood->bounds, &search->query.swept)) return;
    search->neighbours_left = scene->neighbourhood->count;
    search->layers_left = 0;
}

void tr_scene_search_begin(tr_scene_search *search, const tr_scene *scene, const tr_probe *probe, float margin,
                           tr_vec3 delta) {
    search_within(search, scene, probe, tr_bounds_grow(tr_posed_shape_bounds(&probe->posed), margin), delta);
}

/* The level's channels come first, so a wall shortens the way before the pawns are searched. */
static bool enter_next_layer(tr_scene_search *search) {
    while (search->layers_left) {
        const tr_scene_layer *layer = &search->scene->layers[__builtin_ctz(search->layers_left)];
        search->layers_left &= search->layers_left - 1;
        if (!(layer->answers & TR_CHANNEL_BIT(search->probe->filter.channel))) continue;
        if (search->probe->only_structure && !layer->has_structure) continue;
        tr_tree_query_enter(&search->query, &layer->tree);
        return true;
    }
    return false;
}

bool tr_scene_search_next(tr_scene_search *search, const tr_collider **found) {
    const tr_neighbourhood *near = search->scene->neighbourhood;
    while (search->neighbours_left) {
        uint32_t index = --search->neighbours_left;
        *found = near->items[index].collider;
        if (tr_bounds_overlap(&near->items[index].bounds, &search->query.swept) &&
            tr_probe_considers(search->probe, *found))
            return true;
    }
    do {
        uint32_t index;
        while (tr_tree_query_next(&search->query, &index)) {
            *found = &search->scene->slots.items[index].collider;
            if (tr_probe_considers(search->probe, *found)) return true;
        }
    } while (enter_next_layer(search));
    return false;
}

bool tr_scene_find_neighbours(const tr_scene *scene, const tr_probe *probe, tr_vec3 margin, tr_neighbourhood *found) {
    tr_bounds own = tr_posed_shape_bounds(&probe->posed);
    found->bounds = (tr_bounds){tr_vec3_sub(own.low, margin), tr_vec3_add(own.high, margin)};
    found->count = 0;
    tr_scene_search search;
    search_within(&search, scene, probe, found->bounds, (tr_vec3){0, 0, 0});
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        tr_bounds bounds = tr_posed_shape_bounds(&collider->posed);
        if (!tr_bounds_overlap(&bounds, &found->bounds)) continue;
        if (found->count == TR_NEIGHBOURS_MAX) return false;
        found->items[found->count].bounds = bounds;
        found->items[found->count++].collider = collider;
    }
    return true;
}

void tr_probe_sweep(const tr_probe *probe, tr_vec3 delta, const tr_collider *collider, tr_contact *contact) {
    tr_contact met = {.collider = collider->id};
    if (!tr_filters_block(probe->filter, collider->filter)) return;
    if (!tr_collider_sweep(&probe->posed, delta, collider, &met)) return;
    /* Ties go to the lower id, so that the order of the search does not matter. */
    if (met.share < contact->share || (met.share == contact->share && met.collider < contact->collider)) *contact = met;
}

bool tr_scene_sweep(const tr_scene *scene, const tr_probe *probe, tr_vec3 delta, tr_contact *contact) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, 0, delta);
    *contact = (tr_contact){.share = INFINITY};
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        tr_probe_sweep(probe, delta, collider, contact);
        search.query.share = TR_MIN(contact->share, 1);
    }
    return contact->share <= 1;
}

const tr_collider *tr_scene_nearest(const tr_scene *scene, const tr_probe *probe, float range, tr_separation *gap) {
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, TR_MAX(range, 0), (tr_vec3){0, 0, 0});
    const tr_collider *best = NULL;
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        if (!tr_filters_block(probe->filter, collider->filter)) continue;
        tr_separation found = tr_collider_separation(&probe->posed, collider, range);
        if (found.distance > range || (best && found.distance == range && collider->id > best->id)) continue;
        best = collider;
        *gap = found;
        range = found.distance;
    }
    return best;
}

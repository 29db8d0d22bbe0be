#include "server/world/collision/placed_meshes.h"

#include "server/world/collision/collision.h"

void tr_world_copy_meshes(const tr_world *world, tr_placed_meshes *meshes) {
    const tr_scene *scene = &world->collision->scene;
    for (uint32_t i = 0; i < scene->slots.count; i++) {
        const tr_collider *collider = &scene->slots.items[i].collider;
        if (!collider->mesh || !collider->filter.blocks) continue;
        const tr_vec3 *axes = collider->posed.axes, scale = collider->mesh_scale;
        tr_placed_mesh placed = {
            tr_mesh_retain(collider->mesh),
            collider->posed.centre,
            {tr_vec3_scale(axes[0], scale.x), tr_vec3_scale(axes[1], scale.y), tr_vec3_scale(axes[2], scale.z)}};
        tr_vector_push(meshes, placed);
    }
}

void tr_placed_meshes_free(tr_placed_meshes *meshes) {
    for (uint32_t i = 0; i < meshes->count; i++) tr_mesh_release(meshes->items[i].mesh);
    tr_vector_free(meshes);
}

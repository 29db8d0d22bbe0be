/* A mesh's bytes, as a client gets them from a server or a cache, and then a character dropped onto whatever they hold.
 */
#include "replication/physics/scene.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tr_mesh *mesh = tr_mesh_from_bytes(data, size, NULL);
    if (!mesh) return 0;
    tr_scene scene = {0};
    tr_posed_shape box = tr_posed_shape_upright(tr_shape_box(mesh->half_extents), (tr_vec3){0, 0, 0});
    tr_scene_put(
        &scene,
        &(tr_collider){.id = 1, .posed = box, .filter.blocks = TR_CHANNELS_ALL, .mesh = mesh, .mesh_scale = {1, 1, 1}});
    tr_move_settings settings = TR_MOVE_SETTINGS_INIT;
    tr_move_state state = {.location = {0, 0, 1}};
    for (int tick = 0; tick < 30; tick++) {
        tr_move_step(
            &(tr_move){.state = &state, .settings = &settings, .input.move_x = 40, .delta_s = 0.05f, .scene = &scene});
    }
    tr_scene_free(&scene);
    tr_mesh_release(mesh);
    return 0;
}

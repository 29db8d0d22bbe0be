#include "navigation_actors.generated.h"

enum { HILL_SAMPLES = 65 };

static tr_mesh *make_ramp(tr_vec3 half) {
    tr_vec3 corners[] = {
        {-half.x, -half.y, -half.z}, {half.x, -half.y, half.z}, {half.x, half.y, half.z}, {-half.x, half.y, -half.z}};
    return tr_mesh_create(corners, 4, (uint32_t[]){0, 1, 2, 0, 3, 2}, 2, NULL);
}

static tr_mesh *make_hills(tr_vec3 size) {
    uint16_t heights[HILL_SAMPLES * HILL_SAMPLES];
    for (int y = 0; y < HILL_SAMPLES; y++) {
        for (int x = 0; x < HILL_SAMPLES; x++)
            heights[y * HILL_SAMPLES + x] = (uint16_t)(500 + 500 * tr_sin(0.3f * (float)x) * tr_sin(0.23f * (float)y));
    }
    return tr_mesh_create_height_field(heights, HILL_SAMPLES, HILL_SAMPLES, size.x / (HILL_SAMPLES - 1), size.z / 1000,
                                       NULL);
}

void Block_OnConstruction_Implementation(Block *self) {
    tr_vec3 half = tr_vec3_scale(self->size, 0.5f);
    if (self->form == BLOCK_BOX) {
        tr_box_component *box = TR_ADD_COMPONENT(tr_box_component, self, "shape");
        box->half_extents = half;
        self->shape = tr_ref_to(box);
    } else if (self->form == BLOCK_SPHERE) {
        tr_sphere_component *sphere = TR_ADD_COMPONENT(tr_sphere_component, self, "shape");
        sphere->radius = half.x;
        self->shape = tr_ref_to(sphere);
    } else {
        tr_mesh_component *component = TR_ADD_COMPONENT(tr_mesh_component, self, "shape");
        tr_mesh *mesh = self->form == BLOCK_RAMP ? make_ramp(half) : make_hills(self->size);
        tr_mesh_component_set_mesh(component, mesh);
        tr_mesh_release(mesh);
        self->shape = tr_ref_to(component);
    }
}

void Hunter_OnMoveCompleted_Implementation(Hunter *self) {
    self->endings++;
    self->heard = TR_MOVE_ARRIVED;
}

void Hunter_OnMoveFailed_Implementation(Hunter *self, tr_move_result cause) {
    self->endings++;
    self->heard = cause;
}

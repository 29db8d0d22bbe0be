#include <stdlib.h>

#include "hills.generated.h"

#define TREAD_M 0.35f
#define RISER_M 0.2f

enum { SAMPLES = 501, STEPS = 12, CORNERS = 2 * STEPS + 1 };

/* Between 0 and 0.6 m high. */
static tr_mesh *make_terrain(void) {
    uint16_t *heights = calloc((size_t)SAMPLES * SAMPLES, sizeof *heights);
    for (int row = 0; heights && row < SAMPLES; row++) {
        for (int column = 0; column < SAMPLES; column++)
            heights[row * SAMPLES + column] =
                (uint16_t)(31 + 15 * (tr_sin((float)column / 2) + tr_cos((float)row / 3)));
    }
    tr_mesh *terrain = tr_mesh_create_height_field(heights, SAMPLES, SAMPLES, 0.5f, 0.01f, NULL);
    free(heights);
    return terrain;
}

/* A strip that is folded into risers and treads. */
static tr_mesh *make_stairs(void) {
    tr_vec3 vertices[CORNERS][2];
    uint32_t indices[CORNERS - 1][6];
    for (uint32_t i = 0; i < CORNERS; i++) {
        uint32_t treads = i / 2, risers = i - treads;
        vertices[i][0] = (tr_vec3){TREAD_M * (float)treads, -4, RISER_M * (float)risers};
        vertices[i][1] = (tr_vec3){TREAD_M * (float)treads, 4, RISER_M * (float)risers};
        for (uint32_t k = 0; i + 1 < CORNERS && k < 6; k++) indices[i][k] = 2 * i + k % 3 + k / 3;
    }
    return tr_mesh_create(vertices[0], 2 * CORNERS, indices[0], 2 * (CORNERS - 1), NULL);
}

static void place(tr_world *world, tr_mesh *mesh, tr_vec3 location) {
    const tr_actor *actor = TR_SPAWN(tr_actor, world, .location = location);
    tr_mesh_component_set_mesh(TR_ADD_COMPONENT(tr_mesh_component, actor, NULL), mesh);
    tr_mesh_release(mesh);
}

void Hike_InitGame_Implementation(Hike *self) {
    tr_world *world = tr_world_of(self);
    self->base.has_ground = false;
    place(world, make_terrain(), (tr_vec3){0, 0, 0});
    place(world, make_stairs(), (tr_vec3){3, 0, 0});
    TR_SPAWN(tr_player_start, world, .location = {0, 0, 1});
}

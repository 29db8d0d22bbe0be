#include <stdlib.h>

#include "terrain.generated.h"

enum { SAMPLES = 501, SCATTER_M = 60, DROP_M = 9 };

void Walker_BeginPlay_Implementation(Walker *self) {
    Walker_BeginPlay_Super(self);
    tr_world *world = tr_world_of(self);
    float x = tr_world_random(world, -SCATTER_M, SCATTER_M), y = tr_world_random(world, -SCATTER_M, SCATTER_M);
    tr_actor_teleport(self, (tr_vec3){x, y, DROP_M});
}

/* Up to 8 m high, with half a metre between samples. */
static tr_mesh *make_hills(void) {
    uint16_t *heights = calloc((size_t)SAMPLES * SAMPLES, sizeof *heights);
    for (int row = 0; heights && row < SAMPLES; row++) {
        for (int column = 0; column < SAMPLES; column++)
            heights[row * SAMPLES + column] =
                (uint16_t)(401 + 200 * (tr_sin((float)column / 9) + tr_cos((float)row / 13)));
    }
    tr_mesh *hills = tr_mesh_create_height_field(heights, SAMPLES, SAMPLES, 0.5f, 0.01f, NULL);
    free(heights);
    return hills;
}

void Terrain_InitGame_Implementation(Terrain *self) {
    if (!self->hills) return;
    tr_mesh *hills = make_hills(), *loose = NULL;
    uint32_t count;
    const tr_vec3 *vertices = tr_mesh_vertices(hills, &count);
    if (self->loose_triangles)
        loose = tr_mesh_create(vertices, count, tr_mesh_indices(hills), tr_mesh_triangle_count(hills), NULL);
    const tr_actor *land = TR_SPAWN(tr_actor, tr_world_of(self), .owner = NULL);
    tr_mesh_component_set_mesh(TR_ADD_COMPONENT(tr_mesh_component, land, NULL), loose ? loose : hills);
    tr_mesh_release(loose);
    tr_mesh_release(hills);
}

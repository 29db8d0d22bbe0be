/* A world's meshes and where they stand, as a copy that another thread may read. */
#pragma once

#include <troupe/mesh.h>
#include <troupe/world.h>

#include "base/export.h"
#include "base/memory.h"

typedef struct tr_placed_mesh {
    const tr_mesh *mesh; /* a reference */
    tr_vec3 origin;
    tr_vec3 axes[3]; /* with their scale */
} tr_placed_mesh;

typedef TR_VECTOR(tr_placed_mesh) tr_placed_meshes;

/* Adds those that block something. */
TR_INTERNAL void tr_world_copy_meshes(const tr_world *world, tr_placed_meshes *meshes);
TR_INTERNAL void tr_placed_meshes_free(tr_placed_meshes *meshes);

/* The meshes that a level file names. */
#pragma once

#include <jansson.h>
#include <troupe/mesh.h>
#include <troupe/value.h>

#include "base/export.h"
#include "base/memory.h"
#include "base/u64_map.h"

typedef struct tr_level_mesh {
    tr_name name;
    tr_name full_name; /* "level:name", which means the same in every level */
    const tr_mesh *mesh;
} tr_level_mesh;

/* Zeroed is empty. */
typedef struct tr_level_meshes {
    TR_VECTOR(tr_level_mesh) all;
    tr_u64_map by_name; /* by the id of either name */
} tr_level_meshes;

/* Reads the files of `listed`, which is {"name": "path"} or NULL. It blocks, and is safe on any thread. Free the meshes
 * whatever this returns. */
TR_INTERNAL tr_status tr_level_meshes_read(tr_level_meshes *meshes, const json_t *listed, const char *level_path,
                                           const char *level_name, tr_error *error);
TR_INTERNAL void tr_level_meshes_free(tr_level_meshes *meshes);
/* By either name; or NULL. */
const tr_level_mesh *tr_level_meshes_find(const tr_level_meshes *meshes, tr_name name);

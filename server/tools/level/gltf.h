/* The inside of the reader of glTF 2.0. Only what the scene's blocking geometry uses is read, so a missing texture or a
 * broken animation does no harm. */
#pragma once

#include "server/tools/level/fields.h"
#include "server/tools/level/import.h"

typedef struct tr_gltf {
    tr_import *import;
    tr_error *error;
    const char *path;
    const json_t *json;
    tr_blob binary_chunk; /* borrowed; NULL unless a GLB has one */
    tr_blob *buffers;     /* each is read when it is first needed */
    tr_model **models;    /* by mesh; likewise */
} tr_gltf;

/* Elements of numbers, within bounds that have been checked. */
typedef struct tr_gltf_array {
    const uint8_t *data; /* NULL for zeros */
    uint32_t stride, type;
} tr_gltf_array;

typedef struct tr_gltf_accessor {
    uint32_t count, width;
    bool is_normalized;
    tr_gltf_array dense;
    uint32_t sparse_count;
    tr_gltf_array sparse_indices, sparse_values;
} tr_gltf_accessor;

/* gltf_accessor.c */
/* The item of a top-level array, such as "meshes". */
tr_status tr_gltf_item(const tr_gltf *gltf, const char *list, uint32_t index, tr_fields *item);
/* `width` is 1, 3 or 4: the numbers in each element. */
tr_status tr_gltf_accessor_open(tr_gltf *gltf, uint32_t index, uint32_t width, tr_gltf_accessor *accessor);
bool tr_gltf_accessor_holds_indices(const tr_gltf_accessor *accessor);
/* `index` is below its count. */
void tr_gltf_accessor_read(const tr_gltf_accessor *accessor, uint32_t index, double *numbers);

/* gltf_mesh.c: in Troupe's axes. `weights` are a node's own for the morph targets, or NULL. */
tr_status tr_gltf_model(tr_gltf *gltf, uint32_t mesh, const json_t *weights, tr_model **model);

/* gltf.c: the "extras" of a node, mesh, primitive or scene, as a new object. */
json_t *tr_gltf_extras(const json_t *owner);

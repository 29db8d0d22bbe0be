/* Triangle meshes and height fields, for level geometry. Metres; Z is up.
 *
 * A mesh never changes, so any number of shapes, worlds, clients and threads may share one. It is counted: whatever is
 * given one keeps a reference of its own. It is a surface with two sides, and has no inside. */
#pragma once

#include <troupe/motion.h>

TR_BEGIN_DECLS

typedef struct tr_mesh tr_mesh;

enum { TR_MESH_TRIANGLES_MAX = 1 << 23 };

/* Each gives NULL, and the cause, for what is empty, too large, not finite or over 100 km from the origin. */

/* `indices` has three for each triangle. A triangle without area is allowed, and acts as its edges. */
TR_API tr_mesh *tr_mesh_create(const tr_vec3 *vertices, uint32_t vertex_count, const uint32_t *indices,
                               uint32_t triangle_count, tr_error *error);
/* A grid that is centred on the origin, with `spacing_m` between samples, row by row from the lowest y. A sample is
 * `step_m` times its number above the origin. */
TR_API tr_mesh *tr_mesh_create_height_field(const uint16_t *heights, uint32_t columns, uint32_t rows, float spacing_m,
                                            float step_m, tr_error *error);
/* From what tr_mesh_bytes gave, which it copies. */
TR_API tr_mesh *tr_mesh_from_bytes(const void *bytes, size_t size, tr_error *error);
/* Gives up a reference. The last one frees the mesh. NULL is allowed. */
TR_API void tr_mesh_release(const tr_mesh *mesh);

/* What to keep in a file or a cache. They last as long as the mesh. */
TR_API const void *tr_mesh_bytes(const tr_mesh *mesh, size_t *size);
/* The hash of those bytes, as 32 hexadecimal digits. A server names a mesh to its clients by it. */
TR_API const char *tr_mesh_hash(const tr_mesh *mesh);

/* How many triangles it has. */
TR_API uint32_t tr_mesh_triangle_count(const tr_mesh *mesh);
/* Its vertices, for drawing. They last as long as the mesh. */
TR_API const tr_vec3 *tr_mesh_vertices(const tr_mesh *mesh, uint32_t *count);
/* Three indices into those for each triangle. They last as long as the mesh. */
TR_API const uint32_t *tr_mesh_indices(const tr_mesh *mesh);

TR_END_DECLS

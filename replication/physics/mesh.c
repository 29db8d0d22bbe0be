/* A mesh's bytes, little-endian. Every mesh is made by reading them, so there is one place that checks.
 *
 *   "TRMS", u8 version 1, u8 kind
 *   kind 0, triangles      u32 vertices, u32 triangles; three f32 for each vertex; then the indices
 *   kind 1, height field   u32 columns, u32 rows, f32 spacing, f32 step; then the heights
 *
 * Each index or height is its difference from the one before, in zigzag form, as a LEB128 varint. */
#include "replication/physics/mesh.h"

#include <sodium.h>

#include "base/byte_cursor.h"
#include "base/try.h"

#define COORDINATE_MAX_M 1e5f

enum { VERSION = 1, HEADER_SIZE = 22, VARINT_MAX = 5 };
enum { KIND_TRIANGLES, KIND_HEIGHT_FIELD };

static uint8_t *put_float(uint8_t *at, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return tr_put_uint(at, bits, sizeof bits);
}

static float take_float(tr_byte_cursor *in) {
    uint32_t bits = (uint32_t)tr_take_uint(in, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint8_t *put_difference(uint8_t *at, uint32_t value, uint32_t before) {
    return tr_put_leb128(at, value >= before ? 2 * (uint64_t)(value - before) : 2 * (uint64_t)(before - value) - 1);
}

static int64_t take_difference(tr_byte_cursor *in, uint32_t before) {
    uint64_t zigzag = tr_take_leb128(in);
    return zigzag & 1 ? before - (int64_t)(zigzag / 2) - 1 : before + (int64_t)(zigzag / 2);
}

static uint8_t *put_header(uint8_t *at, unsigned kind, uint32_t first, uint32_t second) {
    at = tr_put_uint(tr_put_uint(tr_put_raw(at, "TRMS", 4), VERSION, 1), kind, 1);
    return tr_put_uint(tr_put_uint(at, first, 4), second, 4);
}

static tr_status check_triangles(uint32_t vertex_count, uint32_t triangle_count, tr_error *error) {
    if (triangle_count > 0 && triangle_count <= TR_MESH_TRIANGLES_MAX && vertex_count <= TR_MESH_TRIANGLES_MAX)
        return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "a mesh has %u triangles and %u vertices; expected 1 to %d of each",
                   (unsigned)triangle_count, (unsigned)vertex_count, TR_MESH_TRIANGLES_MAX);
}

static tr_status check_grid(uint32_t columns, uint32_t rows, tr_error *error) {
    if (columns >= 2 && rows >= 2 && (uint64_t)(columns - 1) * (rows - 1) <= TR_MESH_TRIANGLES_MAX / 2) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT,
                   "a height field has %u by %u samples; expected at least 2 by 2, and at most %d cells",
                   (unsigned)columns, (unsigned)rows, TR_MESH_TRIANGLES_MAX / 2);
}

static tr_status cut_short(tr_error *error) {
    return tr_fail(error, TR_ERR_INVALID, "a mesh's bytes are cut short");
}

static tr_status read_triangles(tr_mesh *mesh, tr_byte_cursor *in, uint32_t vertex_count, uint32_t triangle_count,
                                tr_error *error) {
    TR_TRY(check_triangles(vertex_count, triangle_count, error));
    if (in->left < 12 * (size_t)vertex_count + 3 * (size_t)triangle_count) return cut_short(error);
    mesh->vertex_count = vertex_count;
    mesh->triangle_count = triangle_count;
    mesh->vertices = tr_alloc(TR_MAX(vertex_count, 1), sizeof *mesh->vertices);
    mesh->indices = tr_alloc(3 * (size_t)triangle_count, sizeof *mesh->indices);
    for (uint32_t i = 0; i < vertex_count; i++) {
        float x = take_float(in), y = take_float(in), z = take_float(in);
        mesh->vertices[i] = (tr_vec3){x, y, z};
    }
    for (uint32_t i = 0; i < 3 * triangle_count; i++) {
        int64_t index = take_difference(in, i ? mesh->indices[i - 1] : 0);
        if (index < 0 || index >= vertex_count) {
            return tr_fail(error, TR_ERR_RANGE, "triangle %u names a vertex that the mesh lacks", (unsigned)i / 3);
        }
        mesh->indices[i] = (uint32_t)index;
    }
    return TR_OK;
}

static void triangulate_grid(tr_mesh *mesh, uint32_t columns, uint32_t rows) {
    mesh->triangle_count = 2 * (columns - 1) * (rows - 1);
    mesh->indices = tr_alloc(3 * (size_t)mesh->triangle_count, sizeof *mesh->indices);
    for (uint32_t cell = 0; cell < mesh->triangle_count / 2; cell++) {
        uint32_t low = cell + cell / (columns - 1), high = low + columns;
        const uint32_t corners[] = {low, low + 1, high + 1, low, high + 1, high};
        memcpy(&mesh->indices[6 * (size_t)cell], corners, sizeof corners);
    }
}

static tr_status read_height_field(tr_mesh *mesh, tr_byte_cursor *in, uint32_t columns, uint32_t rows,
                                   tr_error *error) {
    float spacing_m = take_float(in), step_m = take_float(in);
    TR_TRY(check_grid(columns, rows, error));
    if (in->left < (size_t)columns * rows) return cut_short(error);
    if (!(spacing_m > 0)) return tr_fail(error, TR_ERR_RANGE, "a height field's spacing must be above 0");
    mesh->columns = columns;
    mesh->rows = rows;
    mesh->spacing_m = spacing_m;
    mesh->vertex_count = columns * rows;
    mesh->vertices = tr_alloc(mesh->vertex_count, sizeof *mesh->vertices);
    int64_t height = 0;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        height = take_difference(in, (uint32_t)height);
        if (height < 0 || height > UINT16_MAX)
            return tr_fail(error, TR_ERR_RANGE, "height %u has over 16 bits", (unsigned)i);
        uint32_t column = i % columns, row = i / columns;
        float x = (float)column - (float)(columns - 1) / 2, y = (float)row - (float)(rows - 1) / 2;
        mesh->vertices[i] = (tr_vec3){x * spacing_m, y * spacing_m, (float)height * step_m};
    }
    triangulate_grid(mesh, columns, rows);
    return TR_OK;
}

static tr_status read_mesh(tr_mesh *mesh, tr_error *error) {
    tr_byte_cursor in = {.at = mesh->bytes, .left = mesh->size};
    const uint8_t *magic = tr_take_span(&in, 4);
    if (!magic || memcmp(magic, "TRMS", 4) != 0) return tr_fail(error, TR_ERR_INVALID, "these bytes are not a mesh");
    unsigned version = (unsigned)tr_take_uint(&in, 1), kind = (unsigned)tr_take_uint(&in, 1);
    uint32_t first = (uint32_t)tr_take_uint(&in, 4), second = (uint32_t)tr_take_uint(&in, 4);
    if (in.failed) return cut_short(error);
    if (version != VERSION || kind > KIND_HEIGHT_FIELD) {
        return tr_fail(error, TR_ERR_VERSION, "a mesh of version %u and kind %u needs a newer Troupe", version, kind);
    }
    TR_TRY((kind == KIND_TRIANGLES ? read_triangles : read_height_field)(mesh, &in, first, second, error));
    if (in.failed) return cut_short(error);
    if (in.left) return tr_fail(error, TR_ERR_INVALID, "a mesh has bytes past its end");

    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        if (tr_vec3_length(mesh->vertices[i]) <= COORDINATE_MAX_M) continue;
        return tr_fail(error, TR_ERR_RANGE, "vertex %u is not finite, or is over 100 km out", (unsigned)i);
    }
    return TR_OK;
}

/* Takes `bytes`. */
static tr_mesh *adopt(uint8_t *bytes, size_t size, tr_error *error) {
    tr_mesh *mesh = tr_alloc(1, sizeof *mesh);
    *mesh = (tr_mesh){.references = 1, .bytes = tr_realloc(bytes, size + 1, 1), .size = size};
    if (read_mesh(mesh, error) != TR_OK) {
        tr_mesh_release(mesh);
        return NULL;
    }
    crypto_generichash(mesh->hash, sizeof mesh->hash, mesh->bytes, size, NULL, 0);
    sodium_bin2hex(mesh->hash_text, sizeof mesh->hash_text, mesh->hash, sizeof mesh->hash);
    tr_mesh_build_tree(mesh);
    return mesh;
}

tr_mesh *tr_mesh_create(const tr_vec3 *vertices, uint32_t vertex_count, const uint32_t *indices,
                        uint32_t triangle_count, tr_error *error) {
    if (check_triangles(vertices ? vertex_count : 0, vertices && indices ? triangle_count : 0, error) != TR_OK)
        return NULL;
    uint8_t *bytes = tr_alloc(HEADER_SIZE + 12 * (size_t)vertex_count + (size_t)triangle_count * 3 * VARINT_MAX, 1);
    uint8_t *at = put_header(bytes, KIND_TRIANGLES, vertex_count, triangle_count);
    for (uint32_t i = 0; i < vertex_count; i++)
        at = put_float(put_float(put_float(at, vertices[i].x), vertices[i].y), vertices[i].z);
    for (uint32_t i = 0; i < 3 * triangle_count; i++) at = put_difference(at, indices[i], i ? indices[i - 1] : 0);
    return adopt(bytes, (size_t)(at - bytes), error);
}

tr_mesh *tr_mesh_create_height_field(const uint16_t *heights, uint32_t columns, uint32_t rows, float spacing_m,
                                     float step_m, tr_error *error) {
    if (check_grid(heights ? columns : 0, rows, error) != TR_OK) return NULL;
    uint8_t *bytes = tr_alloc(HEADER_SIZE + (size_t)columns * rows * VARINT_MAX, 1);
    uint8_t *at = put_float(put_float(put_header(bytes, KIND_HEIGHT_FIELD, columns, rows), spacing_m), step_m);
    for (uint32_t i = 0; i < columns * rows; i++) at = put_difference(at, heights[i], i ? heights[i - 1] : 0);
    return adopt(bytes, (size_t)(at - bytes), error);
}

tr_mesh *tr_mesh_from_bytes(const void *bytes, size_t size, tr_error *error) {
    if (!bytes || size > TR_MESH_BYTES_MAX) {
        tr_fail(error, TR_ERR_LIMIT, "a mesh needs its bytes, and has at most %d MiB", TR_MESH_BYTES_MAX >> 20);
        return NULL;
    }
    uint8_t *copy = tr_alloc(size + 1, 1);
    memcpy(copy, bytes, size);
    return adopt(copy, size, error);
}

const tr_mesh *tr_mesh_retain(const tr_mesh *mesh) {
    if (mesh) __atomic_add_fetch(&((tr_mesh *)mesh)->references, 1, __ATOMIC_RELAXED);
    return mesh;
}

void tr_mesh_release(const tr_mesh *shared) {
    tr_mesh *mesh = (tr_mesh *)shared;
    if (!mesh || __atomic_sub_fetch(&mesh->references, 1, __ATOMIC_ACQ_REL) > 0) return;
    tr_tree_free(&mesh->tree);
    free(mesh->order);
    free(mesh->indices);
    free(mesh->vertices);
    free(mesh->bytes);
    free(mesh);
}

const void *tr_mesh_bytes(const tr_mesh *mesh, size_t *size) {
    if (size) *size = mesh ? mesh->size : 0;
    return mesh ? mesh->bytes : NULL;
}

const char *tr_mesh_hash(const tr_mesh *mesh) {
    return mesh ? mesh->hash_text : "";
}

uint32_t tr_mesh_triangle_count(const tr_mesh *mesh) {
    return mesh ? mesh->triangle_count : 0;
}

const tr_vec3 *tr_mesh_vertices(const tr_mesh *mesh, uint32_t *count) {
    if (count) *count = mesh ? mesh->vertex_count : 0;
    return mesh ? mesh->vertices : NULL;
}

const uint32_t *tr_mesh_indices(const tr_mesh *mesh) {
    return mesh ? mesh->indices : NULL;
}

bool tr_mesh_triangle(const tr_mesh *mesh, uint32_t index, tr_vec3 corners[3]) {
    if (index >= tr_mesh_triangle_count(mesh) || !corners) return false;
    for (size_t i = 0; i < 3; i++) corners[i] = mesh->vertices[mesh->indices[3 * (size_t)index + i]];
    return true;
}

/* The level's geometry: where a flat client gets its meshes, and how its host reads them. */
#include "base/try.h"
#include "client/core/flat/internal.h"
#include "client/core/smoothing.h"

static void on_wanted(void *flat, tr_client *client, const char *hash) {
    (void)client;
    tr_pack_text(tr_flat_begin_event(flat, TR_FLAT_MESH_WANTED, 1), hash);
}

static void on_fetched(void *flat, tr_client *client, const tr_mesh *mesh) {
    (void)client;
    tr_pack_text(tr_flat_begin_event(flat, TR_FLAT_MESH_FETCHED, 1), tr_mesh_hash(mesh));
}

tr_status tr_flat_listen_for_meshes(tr_flat *flat, tr_client *client) {
    tr_mesh_cache cache = {sizeof cache, on_wanted, on_fetched, flat};
    return tr_client_set_mesh_cache(client, &cache, &flat->error);
}

tr_status tr_flat_add_mesh(tr_flat *flat, const void *bytes, uint32_t size) {
    TR_TRY(tr_flat_check_started(flat));
    tr_mesh *mesh = tr_mesh_from_bytes(bytes, size, &flat->error);
    tr_status status = mesh ? tr_client_add_mesh(flat->client, mesh, &flat->error) : flat->error.status;
    tr_mesh_release(mesh);
    return status;
}

static const tr_mesh *find_mesh(tr_flat *flat, const char *hash) {
    const tr_mesh *mesh = flat->client ? tr_client_find_mesh(flat->client, hash) : NULL;
    if (!mesh) tr_fail(&flat->error, TR_ERR_NOT_FOUND, "the client has no mesh with the hash %s", hash ? hash : "NULL");
    return mesh;
}

static uint32_t output_raw(tr_flat *flat, const void *bytes, size_t size) {
    tr_string *out = tr_flat_begin_output(flat);
    if (size) tr_string_append(out, bytes, size);
    return out->length;
}

uint32_t tr_flat_mesh_bytes(tr_flat *flat, const char *hash) {
    size_t size;
    const void *bytes = tr_mesh_bytes(find_mesh(flat, hash), &size);
    return output_raw(flat, bytes, size);
}

uint32_t tr_flat_mesh_vertices(tr_flat *flat, const char *hash) {
    uint32_t count;
    const tr_vec3 *vertices = tr_mesh_vertices(find_mesh(flat, hash), &count);
    return output_raw(flat, vertices, count * sizeof *vertices);
}

uint32_t tr_flat_mesh_indices(tr_flat *flat, const char *hash) {
    const tr_mesh *mesh = find_mesh(flat, hash);
    return output_raw(flat, tr_mesh_indices(mesh), 3 * sizeof(uint32_t) * tr_mesh_triangle_count(mesh));
}

static void pack_shape(tr_string *out, const tr_collider *drawn, const tr_replica *carrier) {
    tr_pack_array(out, 8);
    tr_pack_uint(out, drawn->id);
    tr_flat_pack_vec3(out, drawn->posed.centre);
    tr_pack_array(out, 3);
    for (int i = 0; i < 3; i++) tr_flat_pack_vec3(out, drawn->posed.axes[i]);
    tr_flat_pack_vec3(out, drawn->posed.shape.half_extents);
    tr_pack_float(out, drawn->posed.shape.radius);
    tr_pack_uint(out, carrier ? tr_flat_handle_of(carrier) : 0);
    if (drawn->mesh) {
        tr_pack_text(out, tr_mesh_hash(drawn->mesh));
    } else {
        tr_pack_nil(out);
    }
    tr_flat_pack_vec3(out, drawn->mesh ? drawn->mesh_scale : (tr_vec3){1, 1, 1});
}

uint32_t tr_flat_level_shapes(tr_flat *flat, bool only_carried) {
    tr_string *out = tr_flat_begin_output(flat);
    tr_collider drawn;
    tr_id carrier;
    uint32_t cursor = 0;
    while (flat->client && tr_prediction_next_shape(flat->client, only_carried, &cursor, &drawn, &carrier))
        pack_shape(out, &drawn, tr_client_find(flat->client, carrier));
    return out->length;
}

uint32_t tr_flat_level_revision(const tr_flat *flat) {
    return flat->client ? tr_client_level_revision(flat->client) : 0;
}

/* The meshes of the level's shapes. The server names each by its hash. One that the program has not added is fetched,
 * one at a time, and the shapes that need it wait meanwhile. */
#include "client/core/smoothing.h"

enum { FETCHED_KEPT = 256 }; /* past this many, those that no shape uses are dropped */

void tr_meshes_restart(tr_meshes *meshes) {
    meshes->waiting.count = 0;
    meshes->is_fetching = false;
    tr_string_free(&meshes->fetched);
}

void tr_meshes_free(tr_meshes *meshes) {
    tr_meshes_restart(meshes);
    while (meshes->known.count) tr_mesh_release(tr_vector_pop(&meshes->known).mesh);
    tr_vector_free(&meshes->known);
    tr_vector_free(&meshes->waiting);
}

static const tr_mesh *find_mesh(const tr_meshes *meshes, const uint8_t *hash) {
    for (uint32_t i = 0; i < meshes->known.count; i++) {
        if (memcmp(meshes->known.items[i].mesh->hash, hash, TR_MESH_HASH_SIZE) == 0) return meshes->known.items[i].mesh;
    }
    return NULL;
}

void tr_meshes_forget_shape(tr_meshes *meshes, uint32_t id) {
    for (uint32_t i = meshes->waiting.count; i-- > 0;) {
        if (meshes->waiting.items[i].id == id) tr_vector_swap_remove(&meshes->waiting, i);
    }
}

bool tr_meshes_resolve(tr_meshes *meshes, tr_shape_update *update) {
    if (!update->has_mesh) return true;
    update->mesh = find_mesh(meshes, update->mesh_hash);
    if (!update->mesh) tr_vector_push(&meshes->waiting, *update);
    return update->mesh != NULL;
}

static bool is_used(const tr_prediction *prediction, const tr_mesh *mesh) {
    for (uint32_t i = 0; i < prediction->scene.slots.count; i++) {
        if (prediction->scene.slots.items[i].collider.mesh == mesh) return true;
    }
    for (uint32_t i = 0; i < prediction->moving.count; i++) {
        if (prediction->moving.items[i].update.mesh == mesh) return true;
    }
    return false;
}

static void drop_unused(tr_client_motion *motion) {
    tr_meshes *meshes = &motion->meshes;
    for (uint32_t i = meshes->known.count; i-- > 0;) {
        if (!meshes->known.items[i].was_fetched || is_used(&motion->prediction, meshes->known.items[i].mesh)) continue;
        tr_mesh_release(meshes->known.items[i].mesh);
        tr_vector_swap_remove(&meshes->known, i);
    }
}

static void keep(tr_client *client, const tr_mesh *mesh, bool was_fetched) {
    tr_meshes *meshes = &client->motion->meshes;
    if (find_mesh(meshes, mesh->hash)) return;
    if (was_fetched && ++meshes->fetched_count % FETCHED_KEPT == 0) drop_unused(client->motion);
    tr_vector_push(&meshes->known, ((tr_known_mesh){tr_mesh_retain(mesh), was_fetched}));
    for (uint32_t i = meshes->waiting.count; i-- > 0;) {
        tr_shape_update update = meshes->waiting.items[i];
        if (memcmp(update.mesh_hash, mesh->hash, TR_MESH_HASH_SIZE) != 0) continue;
        tr_vector_swap_remove(&meshes->waiting, i);
        update.mesh = mesh;
        tr_prediction_put_shape(&client->motion->prediction, &update);
    }
}

tr_status tr_client_add_mesh(tr_client *client, const tr_mesh *mesh, tr_error *error) {
    if (!client->motion) return tr_fail(error, TR_ERR_STATE, "meshes are added after smoothing is enabled");
    if (!mesh) return tr_fail(error, TR_ERR_INVALID, "the mesh is NULL");
    keep(client, mesh, false);
    return TR_OK;
}

const tr_mesh *tr_client_next_mesh(const tr_client *client, uint32_t *cursor) {
    if (!client->motion || *cursor >= client->motion->meshes.known.count) return NULL;
    return client->motion->meshes.known.items[(*cursor)++].mesh;
}

void tr_meshes_request(tr_client *client) {
    tr_meshes *meshes = &client->motion->meshes;
    if (meshes->is_fetching || meshes->waiting.count == 0) return;
    meshes->request.shape = meshes->waiting.items[0].id;
    memcpy(meshes->request.hash, meshes->waiting.items[0].mesh_hash, TR_MESH_HASH_SIZE);
    tr_mesh_request_write(&client->motion->message, &meshes->request);
    meshes->is_fetching = tr_smoothing_send(client, TR_MESSAGE_MESH_REQUEST, true) == TR_OK;
}

/* A refusal means that the shape has changed or gone. The news of that follows, and ends its wait. */
bool tr_meshes_on_chunk(tr_client *client, tr_bytes message) {
    tr_meshes *meshes = &client->motion->meshes;
    tr_mesh_chunk chunk;
    if (!tr_mesh_chunk_read(message, &chunk)) return false;
    if (!meshes->is_fetching || memcmp(chunk.hash, meshes->request.hash, TR_MESH_HASH_SIZE) != 0) return true;
    if (chunk.offset == 0) meshes->fetched.length = 0;
    if (chunk.offset != meshes->fetched.length) return true;
    tr_string_append(&meshes->fetched, tr_bytes_chars(chunk.bytes), chunk.bytes.size);
    if (meshes->fetched.length < chunk.size) return true;

    meshes->is_fetching = false;
    if (chunk.size == 0) return true;
    tr_mesh *mesh = tr_mesh_from_bytes(meshes->fetched.data, meshes->fetched.length, NULL);
    tr_string_free(&meshes->fetched);
    bool is_right = mesh && memcmp(mesh->hash, chunk.hash, TR_MESH_HASH_SIZE) == 0;
    if (is_right) keep(client, mesh, true);
    tr_mesh_release(mesh);
    return is_right;
}

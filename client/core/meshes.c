/* The meshes of the level's shapes. The server names each by its hash, and the shapes that need one wait for it.
 *
 *   named by a shape -> the program's cache is asked -> a poll later, the server is -> here
 *
 * The program may add a mesh at any point on that way, which withdraws a request. Many requests are out at once, so a
 * level of small meshes does not take a round trip for each. */
#include <sodium.h>

#include "base/try.h"
#include "client/core/smoothing.h"

enum { UNUSED_KEPT = 256 }; /* about this many that the server named and no shape uses any more */

void tr_meshes_restart(tr_meshes *meshes) {
    for (uint32_t i = 0; i < meshes->known.count; i++) meshes->known.items[i].is_requested = false;
    meshes->request_count = meshes->waiting.count = 0;
    tr_u64_map_clear(&meshes->waiting_by_id);
    tr_string_free(&meshes->fetched);
}

void tr_meshes_free(tr_meshes *meshes) {
    while (meshes->known.count) tr_mesh_release(tr_vector_pop(&meshes->known).mesh);
    free(meshes->folder);
    tr_vector_free(&meshes->known);
    tr_vector_free(&meshes->waiting);
    tr_u64_map_free(&meshes->known_by_hash);
    tr_u64_map_free(&meshes->waiting_by_id);
    tr_string_free(&meshes->fetched);
}

/* The key that a hash is filed under, or would be: its first eight bytes, or if another has those, the next free. */
static uint64_t key_of(const tr_meshes *meshes, const uint8_t *hash) {
    uint64_t key;
    memcpy(&key, hash, sizeof key);
    while (true) {
        uint32_t index = tr_u64_map_get(&meshes->known_by_hash, key);
        if (index == TR_NONE || memcmp(meshes->known.items[index].hash, hash, TR_MESH_HASH_SIZE) == 0) return key;
        key++;
    }
}

/* The pointer lasts until another is listed. */
static tr_known_mesh *find(const tr_meshes *meshes, const uint8_t *hash) {
    uint32_t index = tr_u64_map_get(&meshes->known_by_hash, key_of(meshes, hash));
    return index == TR_NONE ? NULL : &meshes->known.items[index];
}

static void list(tr_meshes *meshes, tr_known_mesh known) {
    tr_u64_map_put(&meshes->known_by_hash, key_of(meshes, known.hash), meshes->known.count);
    tr_vector_push(&meshes->known, known);
}

static void mark_used(const tr_meshes *meshes, const tr_mesh *mesh) {
    if (mesh) find(meshes, mesh->hash)->is_used = true;
}

/* Mark and sweep. It runs when the list has doubled, so it costs a constant for each mesh. */
static void drop_unused(tr_meshes *meshes, const tr_prediction *prediction) {
    for (uint32_t i = 0; i < prediction->scene.slots.count; i++)
        mark_used(meshes, prediction->scene.slots.items[i].collider.mesh);
    for (uint32_t i = 0; i < prediction->moving.count; i++) mark_used(meshes, prediction->moving.items[i].update.mesh);
    for (uint32_t i = 0; i < meshes->waiting.count; i++)
        find(meshes, meshes->waiting.items[i].mesh_hash)->is_used = true;

    uint32_t count = meshes->known.count;
    meshes->known.count = 0;
    tr_u64_map_clear(&meshes->known_by_hash);
    for (uint32_t i = 0; i < count; i++) {
        tr_known_mesh known = meshes->known.items[i];
        bool stays = known.is_used || known.is_requested || !known.was_named;
        known.is_used = false;
        if (stays) list(meshes, known);
        if (!stays) tr_mesh_release(known.mesh);
    }
    meshes->kept_count = meshes->known.count;
}

static void ask_cache(tr_client *client, const uint8_t *hash) {
    tr_meshes *meshes = &client->motion->meshes;
    if (meshes->known.count >= 2 * meshes->kept_count + UNUSED_KEPT) drop_unused(meshes, &client->motion->prediction);
    tr_known_mesh known = {.was_named = true, .named_ns = client->now_ns};
    memcpy(known.hash, hash, sizeof known.hash);
    list(meshes, known);

    char text[2 * TR_MESH_HASH_SIZE + 1];
    sodium_bin2hex(text, sizeof text, hash, TR_MESH_HASH_SIZE);
    if (meshes->cache.on_wanted) meshes->cache.on_wanted(meshes->cache.user, client, text);
}

bool tr_meshes_resolve(tr_client *client, tr_shape_update *update) {
    tr_meshes *meshes = &client->motion->meshes;
    if (!update->has_mesh) return true;
    if (!find(meshes, update->mesh_hash)) ask_cache(client, update->mesh_hash);
    update->mesh = find(meshes, update->mesh_hash)->mesh;
    if (update->mesh) return true;
    tr_u64_map_put(&meshes->waiting_by_id, update->id, meshes->waiting.count);
    tr_vector_push(&meshes->waiting, *update);
    return false;
}

void tr_meshes_forget_shape(tr_meshes *meshes, uint32_t id) {
    if (tr_u64_map_get(&meshes->waiting_by_id, id) == TR_NONE) return;
    uint32_t index = tr_u64_map_swap_remove(&meshes->waiting_by_id, id, tr_vector_last(&meshes->waiting).id);
    tr_vector_swap_remove(&meshes->waiting, index);
}

static bool send_request(tr_client *client, uint32_t shape, const uint8_t *hash) {
    tr_mesh_request request = {.shape = shape};
    memcpy(request.hash, hash, sizeof request.hash);
    tr_mesh_request_write(&client->motion->message, &request);
    return tr_smoothing_send(client, TR_MESSAGE_MESH_REQUEST, true) == TR_OK;
}

static void end_request(tr_meshes *meshes, tr_known_mesh *known) {
    meshes->request_count -= known->is_requested;
    known->is_requested = false;
}

void tr_meshes_advance(tr_client *client) {
    tr_meshes *meshes = &client->motion->meshes;
    for (uint32_t i = meshes->waiting.count; i-- > 0;) {
        tr_shape_update update = meshes->waiting.items[i];
        tr_known_mesh *known = find(meshes, update.mesh_hash);
        update.mesh = known->mesh;
        if (update.mesh) {
            tr_meshes_forget_shape(meshes, update.id);
            tr_prediction_put_shape(&client->motion->prediction, &update);
            client->motion->level_revision++;
        } else if (!known->is_requested && known->named_ns < client->now_ns &&
                   meshes->request_count < TR_MESH_REQUESTS_MAX) {
            known->is_requested = send_request(client, update.id, known->hash);
            meshes->request_count += known->is_requested;
        }
    }
}

static bool take_fetched(tr_client *client, tr_known_mesh *known) {
    tr_meshes *meshes = &client->motion->meshes;
    tr_mesh *mesh = tr_mesh_from_bytes(meshes->fetched.data, meshes->fetched.length, NULL);
    tr_string_free(&meshes->fetched);
    end_request(meshes, known);
    if (!mesh || memcmp(mesh->hash, known->hash, TR_MESH_HASH_SIZE) != 0) {
        tr_mesh_release(mesh);
        return false;
    }
    known->mesh = mesh;
    client->motion->stats.fetched_meshes++;
    if (meshes->cache.on_fetched) meshes->cache.on_fetched(meshes->cache.user, client, mesh);
    return true;
}

/* The server sends one mesh after the other. A refusal means that the shape has changed or gone; the news of that
 * follows, and ends its wait. */
bool tr_meshes_on_chunk(tr_client *client, tr_bytes message) {
    tr_meshes *meshes = &client->motion->meshes;
    tr_mesh_chunk chunk;
    if (!tr_mesh_chunk_read(message, &chunk)) return false;
    tr_known_mesh *known = find(meshes, chunk.hash);
    if (!known || !known->is_requested) return true;
    if (chunk.size == 0) {
        end_request(meshes, known);
        return true;
    }
    if (chunk.offset == 0) {
        meshes->fetched.length = 0;
        memcpy(meshes->fetched_hash, chunk.hash, TR_MESH_HASH_SIZE);
    }
    if (chunk.offset != meshes->fetched.length || memcmp(meshes->fetched_hash, chunk.hash, TR_MESH_HASH_SIZE) != 0)
        return true;
    tr_string_append(&meshes->fetched, tr_bytes_chars(chunk.bytes), chunk.bytes.size);
    return meshes->fetched.length < chunk.size || take_fetched(client, known);
}

static tr_status check_smoothing(const tr_client *client, tr_error *error) {
    return client->motion ? TR_OK : tr_fail(error, TR_ERR_STATE, "a client has meshes once smoothing is enabled");
}

tr_status tr_client_set_mesh_cache(tr_client *client, const tr_mesh_cache *cache, tr_error *error) {
    TR_TRY(check_smoothing(client, error));
    tr_mesh_cache known = TR_MESH_CACHE_INIT;
    if (cache) TR_TRY(tr_sized_read(&known, sizeof known, cache, "tr_mesh_cache", error));
    client->motion->meshes.cache = known;
    return TR_OK;
}

tr_status tr_client_add_mesh(tr_client *client, const tr_mesh *mesh, tr_error *error) {
    TR_TRY(check_smoothing(client, error));
    if (!mesh) return tr_fail(error, TR_ERR_INVALID, "the mesh is NULL");
    tr_meshes *meshes = &client->motion->meshes;
    if (!find(meshes, mesh->hash)) {
        tr_known_mesh added = {0};
        memcpy(added.hash, mesh->hash, sizeof added.hash);
        list(meshes, added);
    }
    tr_known_mesh *known = find(meshes, mesh->hash);
    if (!known->mesh) known->mesh = tr_mesh_retain(mesh);
    if (known->is_requested) send_request(client, 0, known->hash);
    end_request(meshes, known);
    return TR_OK;
}

const tr_mesh *tr_client_find_mesh(const tr_client *client, const char *hash) {
    uint8_t bytes[TR_MESH_HASH_SIZE];
    if (!client->motion || !hash || strlen(hash) != 2 * sizeof bytes) return NULL;
    if (sodium_hex2bin(bytes, sizeof bytes, hash, 2 * sizeof bytes, NULL, NULL, NULL) != 0) return NULL;
    const tr_known_mesh *known = find(&client->motion->meshes, bytes);
    return known ? known->mesh : NULL;
}

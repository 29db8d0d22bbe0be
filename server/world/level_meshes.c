/* Worlds that are opened one by one each load their level, so a table for the whole process makes equal bytes one mesh.
 * A mesh never changes, and nothing but memory and time can tell that it is shared. */
#include "server/world/level_meshes.h"

#include <assert.h>

#include "base/file.h"
#include "base/mutex.h"
#include "base/string_map.h"
#include "base/try.h"
#include "replication/physics/mesh.h"

typedef struct shared_mesh {
    uint64_t key;
    const tr_mesh *mesh;
    uint32_t users;
} shared_mesh;

/* The loop's thread takes the lock to release a level, so it is never held while a mesh is built or freed. */
static struct {
    tr_mutex mutex;
    TR_VECTOR(shared_mesh) all;
    tr_u64_map by_bytes, by_address;
} shared = {.mutex = TR_MUTEX_INIT};

static bool has_bytes(const tr_mesh *mesh, const char *bytes, size_t size) {
    size_t own_size;
    const void *own = tr_mesh_bytes(mesh, &own_size);
    return own_size == size && memcmp(own, bytes, size) == 0;
}

/* Counts a new user of the mesh with that key. If there is none, `offered` becomes it, unless that is NULL. */
static const tr_mesh *share(uint64_t key, const tr_mesh *offered) {
    tr_mutex_lock(&shared.mutex);
    uint32_t index = tr_u64_map_get(&shared.by_bytes, key);
    const tr_mesh *mesh = index == TR_NONE ? offered : shared.all.items[index].mesh;
    if (index != TR_NONE) {
        shared.all.items[index].users++;
    } else if (offered) {
        tr_u64_map_put(&shared.by_bytes, key, shared.all.count);
        tr_u64_map_put(&shared.by_address, (uintptr_t)offered, shared.all.count);
        tr_vector_push(&shared.all, ((shared_mesh){key, offered, 1}));
    }
    tr_mutex_unlock(&shared.mutex);
    return mesh;
}

static void stop_sharing(const tr_mesh *mesh) {
    tr_mutex_lock(&shared.mutex);
    uint32_t index = tr_u64_map_get(&shared.by_address, (uintptr_t)mesh);
    assert(index != TR_NONE);
    shared_mesh *entry = &shared.all.items[index];
    entry->users--;
    bool was_last = entry->users == 0;
    if (was_last) {
        tr_u64_map_swap_remove(&shared.by_bytes, entry->key, tr_vector_last(&shared.all).key);
        tr_u64_map_swap_remove(&shared.by_address, (uintptr_t)mesh, (uintptr_t)tr_vector_last(&shared.all).mesh);
        tr_vector_swap_remove(&shared.all, index);
    }
    tr_mutex_unlock(&shared.mutex);
    if (was_last) tr_mesh_release(mesh);
}

/* If other bytes have the same key, it goes on to the next. */
static const tr_mesh *share_bytes(const char *bytes, size_t size, tr_error *error) {
    for (uint64_t key = tr_hash_bytes(tr_hash_seed(), bytes, size);; key++) {
        const tr_mesh *mesh = share(key, NULL);
        if (!mesh) {
            tr_mesh *built = tr_mesh_from_bytes(bytes, size, error);
            if (!built) return NULL;
            mesh = share(key, built);
            if (mesh == built) return mesh;
            tr_mesh_release(built); /* another thread was quicker */
        }
        if (has_bytes(mesh, bytes, size)) return mesh;
        stop_sharing(mesh);
    }
}

static tr_status read_file(const char *path, const tr_mesh **mesh, tr_error *error) {
    char *bytes;
    size_t size;
    TR_TRY(tr_file_read_regular(path, TR_MESH_BYTES_MAX, &bytes, &size, error));
    *mesh = share_bytes(bytes, size, error);
    free(bytes);
    return *mesh ? TR_OK : tr_fail_within(error, TR_ERR_INVALID, "%s", path);
}

static tr_status intern_names(tr_level_mesh *entry, const char *level_name, const char *name, tr_error *error) {
    if (!*name || strchr(name, ':')) return tr_fail(error, TR_ERR_INVALID, "expected a name, without a colon");
    TR_TRY(tr_name_intern_untrusted(name, strlen(name), &entry->name, error));
    tr_string full = {0};
    tr_string_appendf(&full, "%s:%s", level_name, name);
    tr_status status = tr_name_intern_untrusted(full.data, full.length, &entry->full_name, error);
    tr_string_free(&full);
    return status;
}

static tr_status read_entry(tr_level_meshes *meshes, tr_level_mesh entry, const json_t *json, const char *level_path,
                            tr_error *error) {
    const char *file = json_string_value(json);
    if (!file || !*file) return tr_fail(error, TR_ERR_TYPE, "expected the name of a mesh's file");
    if (tr_level_meshes_find(meshes, entry.name)) return tr_fail(error, TR_ERR_EXISTS, "the name is taken");
    TR_TRY(read_file(*file == '/' ? file : tr_file_in(tr_folder_of(level_path).text, file).text, &entry.mesh, error));
    tr_u64_map_put(&meshes->by_name, entry.name.id, meshes->all.count);
    tr_u64_map_put(&meshes->by_name, entry.full_name.id, meshes->all.count);
    tr_vector_push(&meshes->all, entry);
    return TR_OK;
}

tr_status tr_level_meshes_read(tr_level_meshes *meshes, const json_t *listed, const char *level_path,
                               const char *level_name, tr_error *error) {
    if (listed && !json_is_object(listed))
        return tr_fail(error, TR_ERR_TYPE, "meshes: expected an object, as {\"hills\": \"hills.mesh\"}");
    const char *name;
    const json_t *file;
    json_object_foreach((json_t *)listed, name, file) {
        tr_level_mesh entry = {0};
        tr_status status = intern_names(&entry, level_name, name, error);
        if (status == TR_OK) status = read_entry(meshes, entry, file, level_path, error);
        if (status != TR_OK) return tr_fail_within(error, status, "meshes: \"%.100s\"", name);
    }
    return TR_OK;
}

void tr_level_meshes_free(tr_level_meshes *meshes) {
    for (uint32_t i = 0; i < meshes->all.count; i++) stop_sharing(meshes->all.items[i].mesh);
    tr_vector_free(&meshes->all);
    tr_u64_map_free(&meshes->by_name);
}

const tr_level_mesh *tr_level_meshes_find(const tr_level_meshes *meshes, tr_name name) {
    uint32_t index = tr_u64_map_get(&meshes->by_name, name.id);
    return index == TR_NONE ? NULL : &meshes->all.items[index];
}

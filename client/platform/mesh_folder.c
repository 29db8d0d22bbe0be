/* A cache of meshes in a folder. A file is believed only if its bytes have the hash that was asked for, so one that is
 * cut short or damaged is fetched and written again, and writing needs neither a lock nor a sync. */
#include <stdio.h>

#include "base/try.h"
#include "client/core/smoothing.h"
#include "client/platform/driver.h"

enum { PATH_SIZE = 4096 };

static FILE *open_mesh(const tr_client *client, const char *hash, bool for_writing) {
    const char *folder = client->motion->meshes.folder;
    char path[PATH_SIZE];
    return snprintf(path, sizeof path, "%s/%s.mesh", folder, hash) < PATH_SIZE
               ? tr_platform_open_file(path, for_writing)
               : NULL;
}

static tr_mesh *read_mesh(FILE *file) {
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size <= 0 || size > TR_MESH_BYTES_MAX || fseek(file, 0, SEEK_SET) != 0) return NULL;
    void *bytes = tr_alloc((size_t)size, 1);
    tr_mesh *mesh = tr_mesh_from_bytes(bytes, fread(bytes, 1, (size_t)size, file), NULL);
    free(bytes);
    return mesh;
}

static void load(void *user, tr_client *client, const char *hash) {
    (void)user;
    FILE *file = open_mesh(client, hash, false);
    if (!file) return;
    tr_mesh *mesh = read_mesh(file);
    fclose(file);
    if (strcmp(tr_mesh_hash(mesh), hash) == 0) tr_client_add_mesh(client, mesh, NULL);
    tr_mesh_release(mesh);
}

static void store(void *user, tr_client *client, const tr_mesh *mesh) {
    (void)user;
    FILE *file = open_mesh(client, tr_mesh_hash(mesh), true);
    if (!file) return;
    fwrite(mesh->bytes, 1, mesh->size, file);
    fclose(file);
}

tr_status tr_client_use_mesh_folder(tr_client *client, const char *folder, tr_error *error) {
    if (!folder || !*folder) return tr_fail(error, TR_ERR_INVALID, "a cache of meshes needs a folder");
    TR_TRY(tr_client_set_mesh_cache(client, &(tr_mesh_cache){sizeof(tr_mesh_cache), load, store, NULL}, error));
    free(client->motion->meshes.folder);
    client->motion->meshes.folder = tr_strdup(folder);
    return TR_OK;
}

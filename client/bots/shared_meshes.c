#include "client/bots/shared_meshes.h"

#include "replication/physics/mesh.h"

static void give_to_all(void *user, tr_client *client, const tr_mesh *mesh) {
    (void)client;
    tr_worker *worker = user;
    tr_vector_push(&worker->meshes, tr_mesh_retain(mesh));
    for (uint32_t i = 0; i < worker->slot_count; i++) {
        if (worker->slots[i].bot.client) tr_client_add_mesh(worker->slots[i].bot.client, mesh, NULL);
    }
}

void tr_bots_share_meshes(tr_worker *worker, tr_client *client) {
    tr_client_set_mesh_cache(client, &(tr_mesh_cache){sizeof(tr_mesh_cache), NULL, give_to_all, worker}, NULL);
    for (uint32_t i = 0; i < worker->meshes.count; i++) tr_client_add_mesh(client, worker->meshes.items[i], NULL);
}

void tr_bots_release_meshes(tr_worker *worker) {
    while (worker->meshes.count) tr_mesh_release(tr_vector_pop(&worker->meshes));
    tr_vector_free(&worker->meshes);
}

/* Finding replicas and reading them. */
#include "client/core/binding.h"
#include "client/core/smoothing.h"

uint64_t tr_client_id(const tr_client *client) {
    return client->replicas ? tr_replica_set_get_info(client->replicas)->client_id : 0;
}

const tr_registry *tr_client_types(const tr_client *client) {
    const tr_schema *schema = client->replicas ? tr_replica_set_get_info(client->replicas)->schema : NULL;
    return schema ? tr_schema_registry(schema) : NULL;
}

tr_player_ids tr_client_player(const tr_client *client) {
    return client->replicas ? tr_replica_set_get_info(client->replicas)->player : (tr_player_ids){0};
}

tr_replica *tr_client_find(const tr_client *client, tr_id id) {
    return client->replicas && id ? tr_replica_set_find(client->replicas, id) : NULL;
}

tr_replica *tr_client_pawn(const tr_client *client) {
    return tr_client_find(client, tr_client_player(client).pawn);
}

tr_replica *tr_client_next(const tr_client *client, uint32_t *cursor) {
    return client->replicas ? tr_replica_set_next(client->replicas, cursor) : NULL;
}

void tr_client_discard(tr_client *client, tr_replica *torn_off) {
    if (!client->replicas || !torn_off || !torn_off->torn_off) return;
    if (client->binding) tr_binding_remove(client->binding, torn_off);
    if (client->motion) tr_interpolation_forget(client, torn_off->id);
    tr_attachments_remove(&client->attachments, torn_off);
    tr_replica_set_discard(client->replicas, torn_off);
}

tr_links tr_client_links(const tr_client *client) {
    return client->replicas ? tr_replica_set_links(client->replicas) : (tr_links){0};
}

tr_replica_role tr_replica_get_role(const tr_replica *replica) {
    if (replica->torn_off) return TR_REPLICA_AUTHORITY;
    return replica->audience & TR_AUDIENCE_AUTONOMOUS ? TR_REPLICA_AUTONOMOUS : TR_REPLICA_SIMULATED;
}

bool tr_replica_is_owned(const tr_replica *replica) {
    return replica->audience & TR_AUDIENCE_OWNER;
}

bool tr_replica_is(const tr_replica *replica, const char *class_name) {
    for (const tr_class *cls = replica ? replica->cls : NULL; cls; cls = cls->parent) {
        if (strcmp(cls->name, class_name) == 0) return true;
    }
    return false;
}

const void *tr_replica_get(const tr_replica *replica, const char *property, const char *type) {
    const tr_property *found = replica ? tr_class_find_property(replica->cls, property) : NULL;
    if (!found || strcmp(found->type->name, type) != 0) return NULL;
    return (const char *)replica->object + found->offset;
}

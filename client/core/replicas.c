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

static tr_id id_in(const tr_replica *replica, const char *property, const char *type) {
    const tr_ref *ref = tr_replica_get(replica, property, type);
    return ref ? ref->bits : 0;
}

static tr_id socket_of(const tr_client *client, tr_id actor, tr_name socket) {
    uint32_t cursor = 0;
    for (const tr_replica *part; socket.id && (part = tr_client_next(client, &cursor));) {
        if (id_in(part, "actor", "ref<tr_actor>") != actor) continue;
        const tr_name *name = tr_replica_get(part, "component_name", "name");
        if (name && name->id == socket.id) return part->id;
    }
    return actor;
}

static bool read_actor_place(const tr_client *client, const tr_replica *actor, tr_transform *relative, tr_id *parent) {
    const tr_vec3 *location = tr_replica_get(actor, "location", "tr_vec3");
    const tr_rotation *rotation = tr_replica_get(actor, "rotation", "tr_rotation");
    if (!location || !rotation) return false;

    *relative = (tr_transform){*location, *rotation, {1, 1, 1}};
    *parent = id_in(actor, "attach_parent", "ref<tr_actor>");
    const tr_name *socket = *parent ? tr_replica_get(actor, "attach_socket", "name") : NULL;
    if (socket) *parent = socket_of(client, *parent, *socket);
    return true;
}

bool tr_client_read_place(const tr_client *client, const tr_replica *replica, tr_transform *relative, tr_id *parent) {
    if (!tr_replica_is(replica, "tr_scene_component")) return read_actor_place(client, replica, relative, parent);

    const tr_transform *given = tr_replica_get(replica, "relative", "tr_transform");
    *parent = id_in(replica, "attach_parent", "ref<tr_scene_component>");
    if (!*parent) *parent = id_in(replica, "actor", "ref<tr_actor>");
    if (given) *relative = *given;
    return given && *parent;
}

bool tr_client_locate(const tr_client *client, const tr_replica *replica, tr_transform *transform) {
    tr_id parent;
    if (!tr_client_read_place(client, replica, transform, &parent)) return false;

    for (int depth = 0; parent && depth < TR_ATTACHMENT_DEPTH_MAX; depth++) {
        tr_transform outer;
        if (!tr_client_read_place(client, tr_client_find(client, parent), &outer, &parent)) return false;
        *transform = tr_transform_compose(&outer, transform);
    }
    return parent == 0;
}

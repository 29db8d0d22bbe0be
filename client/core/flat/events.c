/* Turns the client's callbacks into queued events, and its replicas into handles. An event carries its values, so it
 * can be read whatever has happened to the replica since. */
#include <assert.h>

#include "client/core/flat/internal.h"
#include "reflect/serialize/msgpack.h"

tr_string *tr_flat_begin_event(tr_flat *flat, tr_flat_event kind, uint32_t field_count) {
    if (flat->events.length > TR_FLAT_EVENTS_MAX && flat->client) {
        tr_client_abort(flat->client, TR_CLOSE_OVERLOADED, "the program does not take the client's events");
    }
    tr_pack_array(&flat->events, 1 + field_count);
    tr_pack_uint(&flat->events, kind);
    return &flat->events;
}

/* A replica gets its handle when it is first mentioned, which may be in a reference just before its own spawn. */
static uint32_t mention(tr_flat *flat, tr_replica *replica) {
    if (!replica) return 0;
    if (!replica->user) {
        flat->last_handle = flat->last_handle % INT32_MAX + 1;
        replica->user = (void *)(uintptr_t)flat->last_handle; /* NOLINT(performance-no-int-to-ptr) */
        tr_u64_map_put(&flat->index_by_handle, flat->last_handle, flat->replicas.count);
        tr_vector_push(&flat->replicas, (tr_flat_replica){flat->last_handle, replica->id});
    }
    uint32_t handle = tr_flat_handle_of(replica);
    return tr_u64_map_get(&flat->index_by_handle, handle) == TR_NONE ? 0 : handle;
}

static void release(tr_flat *flat, uint32_t handle) {
    uint32_t index = tr_u64_map_get(&flat->index_by_handle, handle);
    assert(index != TR_NONE);
    tr_flat_replica last = tr_vector_pop(&flat->replicas);
    if (last.handle != handle) {
        flat->replicas.items[index] = last;
        tr_u64_map_put(&flat->index_by_handle, last.handle, index);
    }
    tr_u64_map_remove(&flat->index_by_handle, handle);
}

tr_replica *tr_flat_find(tr_flat *flat, uint32_t handle) {
    uint32_t index = tr_u64_map_get(&flat->index_by_handle, handle);
    tr_replica *replica = index == TR_NONE ? NULL : tr_client_find(flat->client, flat->replicas.items[index].id);
    if (!replica) tr_fail(&flat->error, TR_ERR_NOT_FOUND, "the actor has been removed");
    return replica;
}

static tr_id handle_of_ref(void *user, tr_ref ref) {
    tr_flat *flat = user;
    return mention(flat, tr_client_find(flat->client, ref.bits));
}

static tr_status ref_of_handle(void *user, tr_id handle, const tr_class *target, tr_ref *ref, tr_error *error) {
    const tr_replica *replica = handle <= UINT32_MAX ? tr_flat_find(user, (uint32_t)handle) : NULL;
    if (!replica) return tr_fail(error, TR_ERR_NOT_FOUND, "the actor has been removed");
    if (target && !tr_class_is(replica->cls, target)) {
        return tr_fail(error, TR_ERR_TYPE, "expected a %s, not a %s", target->name, replica->cls->name);
    }
    ref->bits = replica->id;
    return TR_OK;
}

static tr_links links_of(tr_flat *flat) {
    return (tr_links){tr_client_types(flat->client), handle_of_ref, ref_of_handle, flat};
}

void tr_flat_pack_value(tr_flat *flat, const tr_type *type, const void *value, tr_string *out) {
    tr_links links = links_of(flat);
    tr_value_to_msgpack(type, value, &links, out);
}

tr_status tr_flat_unpack_value(tr_flat *flat, const tr_type *type, void *value, tr_bytes bytes) {
    tr_links links = links_of(flat);
    tr_msgpack_options options = {.links = &links, .nil_is_default = true};
    return tr_msgpack_read(type, value, bytes, &options, &flat->error);
}

static void pack_property(tr_flat *flat, const tr_replica *replica, const tr_property *property) {
    tr_flat_pack_value(flat, property->type, (const char *)replica->object + property->offset, &flat->events);
}

static void pack_role(tr_string *out, const tr_replica *replica) {
    tr_pack_uint(out, tr_replica_get_role(replica));
    tr_pack_bool(out, tr_replica_is_owned(replica));
}

static void on_state(void *user, tr_client *client, tr_client_state state) {
    tr_flat *flat = user;
    if (state == TR_CLIENT_REJOINING || state == TR_CLIENT_CLOSED) flat->unanswered.count = 0;
    tr_string *out = tr_flat_begin_event(flat, TR_FLAT_STATE, 3);
    tr_pack_text(out, tr_client_state_name(state));
    tr_pack_text(out, tr_close_code_name(tr_client_close_code(client)));
    tr_pack_text(out, tr_client_close_reason(client));
}

static void on_schema(void *user, tr_client *client, const tr_registry *types) {
    tr_pack_uint(tr_flat_begin_event(user, TR_FLAT_SCHEMA, 1), tr_client_get_stats(client)->tick_hz);
    tr_flat_describe(user, types);
}

static void on_ready(void *user, tr_client *client, const tr_player_ids *player) {
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_PLAYER, 5);
    tr_pack_uint(out, tr_client_id(client));
    const tr_id ids[] = {player->controller, player->pawn, player->player_state, player->game_state};
    for (size_t i = 0; i < TR_COUNT(ids); i++) tr_pack_uint(out, mention(user, tr_client_find(client, ids[i])));
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    (void)client;
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_SPAWN, 6);
    tr_pack_uint(out, mention(user, replica));
    tr_pack_uint(out, replica->cls->index);
    tr_pack_text(out, tr_id_format(replica->id).text);
    pack_role(out, replica);
    tr_pack_array(out, replica->cls->property_count);
    for (uint32_t i = 0; i < replica->cls->property_count; i++)
        pack_property(user, replica, replica->cls->properties[i]);
}

static void on_update(void *user, tr_client *client, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)client;
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_UPDATE, 2);
    tr_pack_uint(out, mention(user, replica));
    tr_pack_array(out, 2 * count);
    for (uint32_t i = 0; i < count; i++) {
        tr_pack_uint(out, changes[i].property->index);
        pack_property(user, replica, changes[i].property);
    }
}

static void on_role(void *user, tr_client *client, tr_replica *replica) {
    (void)client;
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_ROLE, 3);
    tr_pack_uint(out, mention(user, replica));
    pack_role(out, replica);
}

static void on_remove(void *user, tr_client *client, tr_replica *replica, tr_removal reason) {
    (void)client;
    uint32_t handle = mention(user, replica);
    if (!handle) return;
    tr_string *out = tr_flat_begin_event(user, TR_FLAT_REMOVE, 2);
    tr_pack_uint(out, handle);
    tr_pack_text(out, tr_removal_name(reason));
    release(user, handle);
}

const tr_client_events tr_flat_listener = {
    .struct_size = sizeof(tr_client_events),
    .on_state = on_state,
    .on_schema = on_schema,
    .on_ready = on_ready,
    .on_spawn = on_spawn,
    .on_update = on_update,
    .on_role = on_role,
    .on_remove = on_remove,
    .on_call = tr_flat_on_call,
};

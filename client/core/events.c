/* Passes what the replica set reports to the typed views, and then to the program. */
#include "client/core/binding.h"
#include "client/core/smoothing.h"

static tr_status on_schema(void *user, tr_schema *schema, tr_error *error) {
    tr_client *client = user;
    const tr_registry *types = tr_schema_registry(schema);
    if (client->module) {
        client->binding = tr_binding_create(client, client->module, types, error);
        if (!client->binding) return TR_ERR_VERSION;
    }
    tr_attachments_init(&client->attachments, types);
    tr_client_offer_schema(client, schema);
    if (client->events.on_schema) client->events.on_schema(client->user, client, types);
    return TR_OK;
}

static void on_player(void *user, const tr_player_ids *ids) {
    tr_client *client = user;
    tr_client_update_input_names(client);
    tr_client_set_state(client, TR_CLIENT_READY);
    if (client->events.on_ready) client->events.on_ready(client->user, client, ids);
}

static void on_spawn(void *user, tr_replica *replica) {
    tr_client *client = user;
    tr_attachments_add(&client->attachments, replica);
    tr_player_ids player = tr_client_player(client);
    if (replica->id == player.pawn || replica->id == player.controller) tr_client_update_input_names(client);
    if (client->binding) tr_binding_spawn(client->binding, replica);
    if (client->events.on_spawn) client->events.on_spawn(client->user, client, replica);
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    tr_client *client = user;
    if (client->motion) tr_interpolation_on_update(client, replica);
    if (client->binding) tr_binding_update(client->binding, replica, changes, count);
    if (client->events.on_update) client->events.on_update(client->user, client, replica, changes, count);
}

static void on_audience(void *user, tr_replica *replica, unsigned old_audience) {
    tr_client *client = user;
    bool changed = (replica->audience ^ old_audience) & (TR_AUDIENCE_OWNER | TR_AUDIENCE_AUTONOMOUS);
    if (changed && client->events.on_role) client->events.on_role(client->user, client, replica);
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    tr_client *client = user;
    if (client->events.on_remove) client->events.on_remove(client->user, client, replica, reason);
    tr_attachments_remove(&client->attachments, replica);
    if (client->binding) tr_binding_remove(client->binding, replica);
    if (client->motion) tr_interpolation_forget(client, replica->id);
}

static void on_torn_off(void *user, tr_replica *replica) {
    tr_client *client = user;
    client->events.on_torn_off(client->user, client, replica);
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    tr_client *client = user;
    tr_status status = client->binding ? tr_binding_run(client->binding, replica, call) : TR_ERR_NOT_FOUND;
    if (client->events.on_call) return client->events.on_call(client->user, client, replica, call);
    return call->function->result ? status : TR_OK;
}

static void on_message(void *user, uint8_t kind, tr_bytes message) {
    tr_client *client = user;
    bool is_valid = kind == TR_MESSAGE_LOOK ? tr_client_take_look_message(client, message)
                                            : !client->motion || tr_smoothing_on_message(client, kind, message);
    if (is_valid) return;
    tr_replica_set_close(client->replicas, TR_CLOSE_PROTOCOL, "the server sent a malformed message of kind %u", kind);
}

tr_replica_set *tr_client_create_replica_set(tr_client *client) {
    /* Without a listener for updates, the replica set need not keep old values. */
    bool wants_changes = client->module || client->motion || client->events.on_update;
    tr_replica_set_options options = {
        .listener = {.user = client,
                     .on_schema = on_schema,
                     .on_player = on_player,
                     .on_spawn = on_spawn,
                     .on_update = wants_changes ? on_update : NULL,
                     .on_audience = on_audience,
                     .on_remove = on_remove,
                     .on_torn_off = on_torn_off,
                     .on_call = on_call,
                     .on_message = on_message,
                     .on_tick = client->motion ? tr_smoothing_on_tick : NULL},
        .known_schema = client->known_schema,
        .reorders = true,
        .packet_overhead = TR_NETCODE_OVERHEAD,
        .keep_torn_off = client->events.on_torn_off != NULL,
    };
    return tr_replica_set_create(&options);
}

void tr_client_set_on_update(tr_client *client,
                             void (*listener)(void *, tr_client *, tr_replica *, const tr_change *, uint32_t)) {
    client->events.on_update = listener;
    if (listener && client->replicas) tr_replica_set_hear_updates(client->replicas, on_update);
}

void tr_client_report_all_removed(tr_client *client) {
    uint32_t cursor = 0;
    for (tr_replica *replica; (replica = tr_client_next(client, &cursor));) {
        on_remove(client, replica, TR_REMOVAL_DISCONNECTED);
    }
}

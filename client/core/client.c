/* Making and ending a client, and asking it about itself. */
#include "base/try.h"
#include "client/core/smoothing.h"

static tr_status read_events(tr_client *client, const tr_client_events *events, tr_error *error) {
    if (!events) return TR_OK;
    return tr_sized_read(&client->events, sizeof client->events, events, "tr_client_events", error);
}

static tr_status start(tr_client *client, const tr_client_options *options, tr_error *error) {
    client->user = options->user;
    tr_client_set_token_source(client, options->token_source, options->user);
    client->rejoin.limit_ns = options->rejoin_ms * TR_NS_PER_MS;
    client->rejoin.random.state = client->now_ns;

    TR_TRY(read_events(client, options->events, error));
    TR_TRY(tr_client_set_conditions(client, &options->conditions, error));
    if (options->module) {
        client->module = tr_module_registry(options->module, error);
        if (!client->module) return TR_ERR_INVALID;
    }

    if (options->token) return tr_client_dial(client, options->token, options->token_size, error);
    if (options->token_source) return tr_client_dial_from_source(client, error);
    return tr_fail(error, TR_ERR_INVALID, "a client needs a token or a token_source");
}

tr_client *tr_client_create_over(tr_transport *transport, const tr_client_options *options, uint64_t now_ns,
                                 uint64_t unix_s, tr_error *error) {
    tr_client *client = tr_alloc(1, sizeof *client);
    client->datagrams.transport = transport;
    client->now_ns = client->datagrams.now_ns = client->created_ns = now_ns;
    client->created_unix_s = unix_s;

    tr_client_options known = TR_CLIENT_OPTIONS_INIT;
    tr_status status = tr_sized_read(&known, sizeof known, options, "tr_client_options", error);
    if (status == TR_OK && start(client, &known, error) == TR_OK) return client;
    tr_client_destroy(client);
    return NULL;
}

void tr_client_destroy(tr_client *client) {
    if (!client) return;

    client->state = TR_CLIENT_CLOSED;
    tr_client_disconnect(client);
    tr_client_drop_replicas(client);
    if (client->motion) tr_smoothing_destroy(client);
    tr_client_offer_schema(client, NULL);
    tr_datagrams_close(&client->datagrams);
    client->datagrams.transport->destroy(client->datagrams.transport);
    tr_client_free_input(client);
    free(client);
}

void *tr_client_user(const tr_client *client) {
    return client->user;
}

void tr_client_set_token_source(tr_client *client, tr_token_source source, void *user) {
    client->rejoin.source = source;
    client->rejoin.user = user;
}

void tr_client_offer_schema(tr_client *client, tr_schema *schema) {
    if (schema) tr_schema_retain(schema);
    if (client->known_schema) tr_schema_release(client->known_schema);
    client->known_schema = schema;
}

tr_schema *tr_client_schema(const tr_client *client) {
    return client->known_schema;
}

tr_transport *tr_client_transport(const tr_client *client) {
    return client->datagrams.transport;
}

const char *tr_client_unreachable_cause(const tr_client *client) {
    return client->unreachable;
}

const tr_address *tr_client_server_address(const tr_client *client) {
    return &client->datagrams.server;
}

uint64_t tr_client_polled_ns(const tr_client *client) {
    return client->now_ns;
}

uint64_t tr_client_deadline_ns(const tr_client *client) {
    return client->deadline_ns;
}

tr_client_state tr_client_get_state(const tr_client *client) {
    return client->state;
}

const char *tr_client_state_name(tr_client_state state) {
    static const char *const names[] = {"connecting", "joining", "ready", "rejoining", "closed"};
    return (size_t)state < TR_COUNT(names) ? names[state] : "unknown";
}

void tr_client_close(tr_client *client) {
    if (client->state == TR_CLIENT_CLOSED) return;
    client->leaving = true;
    tr_client_write_soon(client);
}

void tr_client_abort(tr_client *client, tr_close_code code, const char *reason) {
    if (client->replicas) tr_replica_set_close(client->replicas, code, "%s", reason);
}

const char *tr_client_close_reason(const tr_client *client) {
    return client->close_reason.text;
}

tr_close_code tr_client_close_code(const tr_client *client) {
    return client->close_reason.code;
}

const tr_client_stats *tr_client_get_stats(tr_client *client) {
    static const tr_replica_set_info no_info;
    static const tr_link_stats no_link;
    const tr_replica_set_info *info = client->replicas ? tr_replica_set_get_info(client->replicas) : &no_info;
    const tr_link_stats *link = client->replicas ? tr_link_get_stats(tr_replica_set_link(client->replicas)) : &no_link;

    client->stats = (tr_client_stats){
        .bytes_received = client->datagrams.bytes_received,
        .bytes_sent = client->datagrams.bytes_sent,
        .packets_received = client->datagrams.packets_received,
        .packets_sent = client->datagrams.packets_sent,
        .updates = client->earlier_updates + info->updates,
        .tick = info->tick,
        .rtt_ns = link->rtt_ns,
        .jitter_ns = link->jitter_ns,
        .loss = link->loss,
        .tick_hz = info->tick_hz,
        .replicas = info->replicas,
        .rejoins = client->stats.rejoins,
    };
    return &client->stats;
}

tr_status tr_client_set_conditions(tr_client *client, const tr_link_conditions *conditions, tr_error *error) {
    TR_TRY(tr_link_conditions_check(conditions, error));
    tr_conditioner_set(&client->datagrams.incoming, conditions, 0);
    tr_conditioner_set(&client->datagrams.outgoing, conditions, 1);
    return TR_OK;
}

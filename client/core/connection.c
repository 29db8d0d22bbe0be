/* A client's connections, one after another: the handshake, the flow of packets, closing, and rejoining.
 *
 *     CONNECTING --> JOINING --> READY
 *                     ^   |        |
 *                     |   v        |    a shutdown or a timeout, if there is a token source
 *                   REJOINING <----+
 *
 * Any state may end in CLOSED. `netcode` exists during an attempt or a connection, and `replicas` from the end of the
 * handshake; a closed client keeps its last replicas. */
#include <assert.h>
#include <stdio.h>

#include "base/try.h"
#include "client/core/binding.h"
#include "client/core/smoothing.h"

enum {
    CLOSE_REPEATS = 3,
    /* A token minted just as the server stopped names an address that will never answer, so attempts are short. */
    ATTEMPT_MS = 2000,
    RETRY_MIN_MS = 100,
    RETRY_SPREAD_MS = 400, /* so that a server's players do not all return at once */
};

void tr_client_set_state(tr_client *client, tr_client_state state) {
    if (client->state == state) return;

    client->state = state;
    if (state == TR_CLIENT_READY && client->rejoin.give_up_ns) {
        client->rejoin.give_up_ns = 0;
        client->stats.rejoins++;
    }
    if (client->events.on_state) client->events.on_state(client->user, client, state);
}

void tr_client_write_soon(tr_client *client) {
    client->write_now = true;
    client->deadline_ns = 0;
}

tr_status tr_client_dial(tr_client *client, const void *token, size_t size, tr_error *error) {
    tr_token parsed;
    assert(!client->netcode);
    TR_TRY(tr_token_read(token, size, &parsed, error));
    TR_TRY(tr_datagrams_open(&client->datagrams, &parsed.shared.servers.items[0], error));

    uint64_t age_s = tr_elapsed(client->created_ns, client->now_ns) / TR_NS_PER_S;
    uint64_t unix_s = client->created_unix_s ? client->created_unix_s + age_s : 0;
    client->netcode = tr_netcode_client_create(&parsed, tr_datagrams_sink(&client->datagrams), client->now_ns, unix_s);
    return TR_OK;
}

tr_status tr_client_dial_from_source(tr_client *client, tr_error *error) {
    tr_error cause = {.message = "the program has no token"};
    tr_string token = {0};
    tr_status status = client->rejoin.source(client->rejoin.user, &token, &cause);
    if (!status) status = tr_client_dial(client, tr_string_text(&token), token.length, &cause);
    tr_string_free(&token);
    return status ? tr_fail(error, status, "%s", cause.message) : TR_OK;
}

static void send_payload(void *user, const uint8_t *payload, size_t size) {
    tr_client *client = user;
    tr_netcode_client_send(client->netcode, client->now_ns, payload, size);
}

static void write_packets(tr_client *client) {
    client->write_now = false;
    tr_replica_set_write(client->replicas, client->now_ns, (tr_packet_sink){send_payload, client});
}

static void send_close(tr_client *client) {
    const tr_close_reason *close_reason = tr_replica_set_close_reason(client->replicas);
    if (!close_reason) write_packets(client);

    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_write_close(packet, close_reason ? close_reason->code : TR_CLOSE_LEFT,
                                      close_reason ? close_reason->text : "");
    for (int i = 0; i < CLOSE_REPEATS; i++) send_payload(client, packet, size);
}

void tr_client_disconnect(tr_client *client) {
    if (!client->netcode) return;

    if (client->replicas) send_close(client);
    client->unreachable = tr_netcode_client_unreachable_cause(client->netcode);
    tr_netcode_client_disconnect(client->netcode);
    tr_datagrams_drain(&client->datagrams);
    tr_netcode_client_destroy(client->netcode);
    client->netcode = NULL;
}

/* The set is unhooked first, because the replies that it fails may call back in. */
void tr_client_drop_replicas(tr_client *client) {
    tr_replica_set *replicas = client->replicas;
    if (!replicas) return;

    client->replicas = NULL;
    client->earlier_updates += tr_replica_set_get_info(replicas)->updates;
    tr_replica_set_destroy(replicas);
    tr_attachments_free(&client->attachments);
    tr_binding_destroy(client->binding);
    client->binding = NULL;
    if (client->motion) tr_smoothing_restart(client);
}

/* A closed replica set fails the replies that are still awaited, and keeps its replicas. */
static void finish(tr_client *client) {
    assert(!client->netcode);
    if (client->replicas) {
        tr_replica_set_close(client->replicas, client->close_reason.code, "%s", client->close_reason.text);
        tr_replica_set_write(client->replicas, client->now_ns, (tr_packet_sink){NULL, NULL});
    }
    tr_datagrams_close(&client->datagrams);
    tr_client_set_state(client, TR_CLIENT_CLOSED);
}

static void retry_soon(tr_client *client) {
    uint32_t wait_ms = RETRY_MIN_MS + tr_random_below(&client->rejoin.random, RETRY_SPREAD_MS);
    client->rejoin.retry_ns = client->now_ns + wait_ms * TR_NS_PER_MS;
}

static void begin_rejoin(tr_client *client) {
    if (!client->rejoin.give_up_ns) client->rejoin.give_up_ns = client->now_ns + client->rejoin.limit_ns;
    tr_fail(&client->rejoin.last_failure, TR_ERR_TIMEOUT, "the server did not answer");
    retry_soon(client);
    tr_client_set_state(client, TR_CLIENT_REJOINING);
    tr_client_report_all_removed(client);
    tr_client_drop_replicas(client);
}

static bool may_rejoin(const tr_client *client) {
    bool is_temporary = client->close_reason.code == TR_CLOSE_SHUTDOWN || client->close_reason.code == TR_CLOSE_TIMEOUT;
    return is_temporary && client->replicas && client->rejoin.source && client->rejoin.limit_ns;
}

static void end_connection(tr_client *client, tr_close_code code, const char *text) {
    client->close_reason.code = code;
    snprintf(client->close_reason.text, sizeof client->close_reason.text, "%.*s", TR_CLOSE_TEXT_MAX,
             *text ? text : tr_close_code_name(code));
    tr_client_disconnect(client);
    if (may_rejoin(client)) {
        begin_rejoin(client);
    } else {
        finish(client);
    }
}

static tr_close_code close_code_of(tr_netcode_state state) {
    switch (state) {
    case TR_NETCODE_DISCONNECTED: return TR_CLOSE_SHUTDOWN; /* only a server that cannot wait to be heard sends this */
    case TR_NETCODE_DENIED:
    case TR_NETCODE_TOKEN_EXPIRED: return TR_CLOSE_REFUSED;
    default: return TR_CLOSE_TIMEOUT;
    }
}

/* During a rejoin, a failed attempt is followed by another. */
static void fail_attempt(tr_client *client, tr_close_code code, const char *reason) {
    if (client->state != TR_CLIENT_REJOINING) {
        end_connection(client, code, reason);
        return;
    }
    tr_fail(&client->rejoin.last_failure, TR_ERR_CLOSED, "%s", reason);
    tr_client_disconnect(client);
    retry_soon(client);
}

static void netcode_ended(tr_client *client) {
    tr_error failure = {0};
    tr_netcode_client_failure(client->netcode, &failure);
    fail_attempt(client, close_code_of(tr_netcode_client_state(client->netcode)), failure.message);
}

static void give_up(tr_client *client) {
    tr_error reason;
    tr_fail(&reason, TR_ERR_TIMEOUT, "%s; could not rejoin: %s", client->close_reason.text,
            client->rejoin.last_failure.message);
    end_connection(client, client->close_reason.code, reason.message);
}

static void step_rejoin(tr_client *client) {
    if (client->now_ns >= client->rejoin.give_up_ns) {
        give_up(client);
    } else if (client->now_ns >= client->rejoin.retry_ns) {
        tr_client_disconnect(client);
        if (client->unreachable) tr_fail(&client->rejoin.last_failure, TR_ERR_TIMEOUT, "%s", client->unreachable);
        client->rejoin.retry_ns = client->now_ns + ATTEMPT_MS * TR_NS_PER_MS;
        if (tr_client_dial_from_source(client, &client->rejoin.last_failure)) retry_soon(client);
    }
}

static void begin_joining(tr_client *client) {
    assert(client->state == TR_CLIENT_CONNECTING || client->state == TR_CLIENT_REJOINING);
    client->replicas = tr_client_create_replica_set(client);
    tr_link_path path = client->datagrams.transport->path;
    if (path.payload_max == 0) path.payload_max = TR_NETCODE_UDP_PAYLOAD_MAX;
    tr_link_set_path(tr_replica_set_link(client->replicas), client->now_ns, path);
    tr_client_restart_input(client);
    client->next_input_ns = client->now_ns;
    tr_client_set_state(client, TR_CLIENT_JOINING);
}

static void take_datagram(tr_client *client, const uint8_t *datagram, size_t size) {
    if (!client->netcode) return;

    uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    size =
        tr_netcode_client_receive(client->netcode, client->now_ns, &client->datagrams.server, datagram, size, payload);
    if (!client->replicas && tr_netcode_client_state(client->netcode) == TR_NETCODE_CONNECTED) begin_joining(client);
    if (size == 0 || !client->replicas) return;

    tr_replica_set_receive(client->replicas, client->now_ns, payload, size);
    if (client->state == TR_CLIENT_JOINING) client->write_now = true;
    if (tr_link_ack_is_urgent(tr_replica_set_link(client->replicas))) write_packets(client);
}

static void set_time(tr_client *client, uint64_t now_ns) {
    client->now_ns = client->datagrams.now_ns = now_ns;
}

void tr_client_receive(tr_client *client, uint64_t now_ns, const uint8_t *datagram, size_t size) {
    if (client->state == TR_CLIENT_CLOSED) return;
    set_time(client, now_ns);
    if (tr_datagrams_admit(&client->datagrams, datagram, size)) take_datagram(client, datagram, size);
}

static void take_delayed_datagrams(tr_client *client) {
    uint8_t datagram[TR_DATAGRAM_MAX];
    while (tr_datagrams_deadline_ns(&client->datagrams) <= client->now_ns) {
        size_t size = tr_datagrams_release(&client->datagrams, datagram);
        if (size) take_datagram(client, datagram, size);
    }
}

/* A server that closes a stream has usually said why just before, so that goes first, even if it is being delayed. */
void tr_client_transport_failed(tr_client *client, uint64_t now_ns, const char *reason) {
    if (!client->netcode) return;
    set_time(client, now_ns);
    uint8_t datagram[TR_DATAGRAM_MAX];
    while (client->datagrams.incoming.held.count) {
        take_datagram(client, datagram, tr_conditioner_release(&client->datagrams.incoming, UINT64_MAX - 1, datagram));
    }

    bool knows_why = (client->replicas && tr_replica_set_close_reason(client->replicas)) ||
                     tr_netcode_client_state(client->netcode) <= TR_NETCODE_DISCONNECTED;
    if (!knows_why) fail_attempt(client, TR_CLOSE_TIMEOUT, reason);
}

static void take_unreachable(tr_client *client) {
    tr_transport *transport = client->datagrams.transport;
    if (transport->unreachable) tr_netcode_client_unreachable(client->netcode, client->now_ns, transport->unreachable);
    transport->unreachable = NULL;
}

/* Returns when netcode next has something to do. */
static uint64_t step_connection(tr_client *client) {
    const tr_close_reason *close_reason = client->replicas ? tr_replica_set_close_reason(client->replicas) : NULL;
    if (close_reason) {
        end_connection(client, close_reason->code, close_reason->text);
        return UINT64_MAX;
    }
    if (client->replicas && (tr_client_step_input(client) || client->write_now)) write_packets(client);

    take_unreachable(client);
    uint64_t due_ns = tr_netcode_client_update(client->netcode, client->now_ns);
    tr_datagrams_flush(&client->datagrams);
    if (client->datagrams.transport->unreachable) due_ns = client->now_ns;
    if (tr_netcode_client_state(client->netcode) > TR_NETCODE_DISCONNECTED) return due_ns;
    netcode_ended(client);
    return UINT64_MAX;
}

static uint64_t next_deadline_ns(const tr_client *client, uint64_t netcode_ns) {
    if (client->state == TR_CLIENT_CLOSED) return UINT64_MAX;
    if (client->leaving || (client->replicas && client->write_now)) return 0;

    uint64_t own_ns = client->replicas ? client->next_input_ns : UINT64_MAX;
    if (client->state == TR_CLIENT_REJOINING) own_ns = TR_MIN(client->rejoin.retry_ns, client->rejoin.give_up_ns);
    return TR_MIN(TR_MIN(own_ns, netcode_ns), tr_datagrams_deadline_ns(&client->datagrams));
}

tr_client_state tr_client_advance(tr_client *client, uint64_t now_ns) {
    if (client->state == TR_CLIENT_CLOSED) return client->state;
    set_time(client, now_ns);

    take_delayed_datagrams(client);
    if (client->replicas) tr_replica_set_advance(client->replicas, now_ns);
    if (client->leaving) end_connection(client, TR_CLOSE_LEFT, "left");
    if (client->state == TR_CLIENT_REJOINING) step_rejoin(client);
    uint64_t netcode_ns = client->netcode ? step_connection(client) : UINT64_MAX;
    if (client->motion) tr_smoothing_advance(client);
    client->deadline_ns = next_deadline_ns(client, netcode_ns);
    return client->state;
}

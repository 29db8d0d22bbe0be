#include "proto/netcode/client.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>

#include "base/clock.h"
#include "base/memory.h"
#include "proto/netcode/packet.h"
#include "proto/netcode/window.h"

#define EXPIRED_TRIAL_NS TR_NS_PER_S

struct tr_netcode_client {
    tr_netcode_state state;
    bool left_by_choice;
    tr_path path;
    tr_datagram_sink sink;
    uint64_t sequence;
    uint64_t started_ns, heard_ns, send_due_ns;
    tr_window window;
    uint32_t attempt;       /* indexes the token's servers */
    uint64_t expired_for_s; /* by the local date when connecting began; 0 if it had not */
    tr_token token;
    uint8_t challenge[TR_NETCODE_CHALLENGE_SIZE];
};

static void begin_attempt(tr_netcode_client *client, uint64_t now_ns) {
    client->state = TR_NETCODE_REQUESTING;
    client->path.remote = client->token.shared.servers.items[client->attempt];
    client->heard_ns = client->send_due_ns = now_ns;
    client->window = (tr_window){0};
}

static void fail_attempt(tr_netcode_client *client, uint64_t now_ns, tr_netcode_state state) {
    client->state = state;
    if (client->attempt + 1 == client->token.shared.servers.count) return;
    client->attempt++;
    begin_attempt(client, now_ns);
}

tr_netcode_client *tr_netcode_client_create(const tr_token *token, tr_datagram_sink sink, uint64_t now_ns,
                                            uint64_t unix_s) {
    tr_netcode_start();
    tr_netcode_client *client = tr_alloc(1, sizeof *client);
    client->token = *token;
    client->sink = sink;
    client->started_ns = now_ns;
    if (unix_s >= token->sealed.expires_s) client->expired_for_s = TR_MAX(unix_s - token->sealed.expires_s, 1);
    begin_attempt(client, now_ns);
    return client;
}

void tr_netcode_client_destroy(tr_netcode_client *client) {
    if (client) sodium_memzero(client, sizeof *client);
    free(client);
}

tr_netcode_state tr_netcode_client_state(const tr_netcode_client *client) {
    return client->state;
}

static tr_status describe_expiry(const tr_netcode_client *client, const char *server, tr_error *error) {
    if (client->expired_for_s == 0) {
        return tr_fail(error, TR_ERR_DENIED, "the token expired before %s let us in; get a new one", server);
    }
    return tr_fail(error, TR_ERR_DENIED, "the token expired %" PRIu64 " s ago; get a new one", client->expired_for_s);
}

tr_status tr_netcode_client_failure(const tr_netcode_client *client, tr_error *error) {
    if (client->state > TR_NETCODE_DISCONNECTED) return TR_OK;
    tr_address_text server = tr_address_format(&client->path.remote);
    int timeout_s = client->token.shared.timeout_s;
    switch (client->state) {
    case TR_NETCODE_TOKEN_EXPIRED: return describe_expiry(client, server.text, error);
    case TR_NETCODE_DENIED: return tr_fail(error, TR_ERR_FULL, "the server at %s is full", server.text);
    case TR_NETCODE_CONNECTION_TIMED_OUT:
        return tr_fail(error, TR_ERR_TIMEOUT, "timed out: nothing came from %s for %d s", server.text, timeout_s);
    case TR_NETCODE_RESPONSE_TIMED_OUT:
        return tr_fail(error, TR_ERR_TIMEOUT, "%s accepted the token, then fell silent for %d s", server.text,
                       timeout_s);
    case TR_NETCODE_REQUEST_TIMED_OUT:
        return tr_fail(error, TR_ERR_TIMEOUT,
                       "no answer from %s in %d s: the server is down, UDP is blocked, or the token is wrong (already "
                       "used, expired, or made with another key, protocol id or server address)",
                       server.text, timeout_s);
    default: return tr_fail(error, TR_ERR_CLOSED, client->left_by_choice ? "disconnected" : "the server hung up");
    }
}

static void send_sealed(tr_netcode_client *client, tr_netcode_type type, const uint8_t *body, size_t size) {
    tr_netcode_packet packet = {.type = type, .sequence = client->sequence++, .body = body, .size = size};
    tr_netcode_seal(&packet, client->token.sealed.protocol_id, &client->token.shared.client_key, &client->path,
                    &client->sink);
}

static void send_periodic(tr_netcode_client *client, uint64_t now_ns) {
    static const uint8_t keep_alive[TR_NETCODE_KEEP_ALIVE_SIZE];
    client->send_due_ns = now_ns + TR_NETCODE_RESEND_NS;
    if (client->state == TR_NETCODE_REQUESTING) {
        uint8_t *datagram = client->sink.reserve(client->sink.context, &client->path, TR_NETCODE_REQUEST_SIZE);
        tr_netcode_write_request(datagram, &client->token.sealed);
    } else if (client->state == TR_NETCODE_RESPONDING) {
        send_sealed(client, TR_NETCODE_RESPONSE, client->challenge, sizeof client->challenge);
    } else {
        send_sealed(client, TR_NETCODE_KEEP_ALIVE, keep_alive, sizeof keep_alive);
    }
}

static bool token_has_run_out(const tr_netcode_client *client, uint64_t now_ns) {
    uint64_t spent_ns = tr_elapsed(client->started_ns, now_ns);
    if (client->expired_for_s && client->state == TR_NETCODE_REQUESTING && spent_ns >= EXPIRED_TRIAL_NS) return true;
    return spent_ns / TR_NS_PER_S >= client->token.sealed.expires_s - client->token.created_s;
}

static void check_deadlines(tr_netcode_client *client, uint64_t now_ns) {
    int32_t timeout_s = client->token.shared.timeout_s;
    bool silent = timeout_s > 0 && tr_elapsed(client->heard_ns, now_ns) > (uint64_t)timeout_s * TR_NS_PER_S;
    if (client->state == TR_NETCODE_CONNECTED) {
        if (silent) client->state = TR_NETCODE_CONNECTION_TIMED_OUT;
    } else if (token_has_run_out(client, now_ns)) {
        client->state = TR_NETCODE_TOKEN_EXPIRED;
    } else if (silent) {
        bool requesting = client->state == TR_NETCODE_REQUESTING;
        fail_attempt(client, now_ns, requesting ? TR_NETCODE_REQUEST_TIMED_OUT : TR_NETCODE_RESPONSE_TIMED_OUT);
    }
}

uint64_t tr_netcode_client_update(tr_netcode_client *client, uint64_t now_ns) {
    if (client->state > TR_NETCODE_DISCONNECTED) check_deadlines(client, now_ns);
    if (client->state <= TR_NETCODE_DISCONNECTED) return UINT64_MAX;
    if (now_ns >= client->send_due_ns) send_periodic(client, now_ns);
    return client->send_due_ns;
}

static tr_drop unseal(tr_netcode_client *client, const tr_netcode_packet *packet, uint8_t *body) {
    bool windowed = packet->type >= TR_NETCODE_KEEP_ALIVE;
    if (windowed && !tr_window_is_fresh(&client->window, packet->sequence, TR_WINDOW_SPAN)) return TR_DROP_REPLAYED;
    if (!tr_netcode_open(packet, client->token.sealed.protocol_id, &client->token.shared.server_key, body)) {
        return TR_DROP_FORGED;
    }
    if (windowed) tr_window_add(&client->window, packet->sequence);
    return TR_DROP_NONE;
}

static tr_drop advance_handshake(tr_netcode_client *client, uint64_t now_ns, tr_netcode_type type,
                                 const uint8_t *body) {
    if (type == TR_NETCODE_DENIAL) {
        fail_attempt(client, now_ns, TR_NETCODE_DENIED);
    } else if (type == TR_NETCODE_CHALLENGE && client->state == TR_NETCODE_REQUESTING) {
        memcpy(client->challenge, body, sizeof client->challenge);
        client->state = TR_NETCODE_RESPONDING;
        send_periodic(client, now_ns);
    } else if (type == TR_NETCODE_KEEP_ALIVE && client->state == TR_NETCODE_RESPONDING) {
        client->state = TR_NETCODE_CONNECTED;
    } else {
        return TR_DROP_LATE;
    }
    return TR_DROP_NONE;
}

static tr_drop act_on(tr_netcode_client *client, uint64_t now_ns, tr_netcode_type type, const uint8_t *body) {
    if (client->state != TR_NETCODE_CONNECTED) return advance_handshake(client, now_ns, type, body);
    if (type == TR_NETCODE_DISCONNECT) client->state = TR_NETCODE_DISCONNECTED;
    return type >= TR_NETCODE_KEEP_ALIVE ? TR_DROP_NONE : TR_DROP_LATE;
}

static tr_drop check_datagram(const tr_netcode_client *client, const tr_address *from, const uint8_t *datagram,
                              size_t size, tr_netcode_packet *packet) {
    if (client->state <= TR_NETCODE_DISCONNECTED) return TR_DROP_LATE;
    if (!tr_address_equal(from, &client->path.remote)) return TR_DROP_UNKNOWN_SENDER;
    bool sound = tr_netcode_frame(datagram, size, packet) && packet->type != TR_NETCODE_RESPONSE;
    return sound ? TR_DROP_NONE : TR_DROP_MALFORMED;
}

size_t tr_netcode_client_receive(tr_netcode_client *client, uint64_t now_ns, const tr_address *from,
                                 const uint8_t *datagram, size_t size, uint8_t payload[TR_NETCODE_PAYLOAD_MAX]) {
    tr_netcode_packet packet;
    tr_drop drop = check_datagram(client, from, datagram, size, &packet);
    if (!drop) drop = unseal(client, &packet, payload);
    if (!drop) drop = act_on(client, now_ns, packet.type, payload);
    if (drop) return 0;
    client->heard_ns = now_ns;
    return packet.type == TR_NETCODE_PAYLOAD ? packet.size : 0;
}

void tr_netcode_client_send(tr_netcode_client *client, uint64_t now_ns, const uint8_t *payload, size_t size) {
    assert(size >= 1 && size <= TR_NETCODE_PAYLOAD_MAX);
    if (client->state != TR_NETCODE_CONNECTED) return;
    send_sealed(client, TR_NETCODE_PAYLOAD, payload, size);
    client->send_due_ns = now_ns + TR_NETCODE_RESEND_NS;
}

void tr_netcode_client_disconnect(tr_netcode_client *client) {
    if (client->state <= TR_NETCODE_DISCONNECTED) return;
    for (int i = 0; i < TR_NETCODE_DISCONNECT_COPIES; i++) send_sealed(client, TR_NETCODE_DISCONNECT, NULL, 0);
    client->state = TR_NETCODE_DISCONNECTED;
    client->left_by_choice = true;
}

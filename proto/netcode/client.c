#include "proto/netcode/client.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>

#include "base/clock.h"
#include "base/memory.h"
#include "proto/netcode/packet.h"
#include "proto/netcode/window.h"

#define EXPIRED_TRIAL_NS TR_NS_PER_S

enum {
    RESPONSES_PER_REQUEST = 10,
    /* Hosts limit how often they report an unreachable port, usually to once a second. */
    UNREACHABLE_REQUESTS_MAX = 20,
};

/* Why an address of the token failed, from the least telling to the most. */
typedef enum failure {
    FAILURE_NONE,
    FAILURE_UNREACHABLE,
    FAILURE_NO_ANSWER,
    FAILURE_FELL_SILENT,
    FAILURE_WRONG_ADDRESS,
    FAILURE_FULL,
    FAILURE_EXPIRED,
} failure;

typedef struct attempt {
    bool begun;
    failure failure;
    uint64_t begun_ns;
    const char *unreachable; /* the latest report, or NULL */
    uint32_t sent;           /* since that report, or since the challenge */
} attempt;

struct tr_netcode_client {
    tr_netcode_state state;
    bool left_by_choice;
    tr_path path;
    tr_datagram_sink sink;
    uint64_t sequence;
    uint64_t started_ns, heard_ns, send_due_ns;
    tr_window window;

    uint32_t slot;
    uint64_t probe_due_ns, probe_until_ns; /* the second, since the server says that it does not hear us */
    bool has_cookie;
    uint8_t cookie[TR_NETCODE_COOKIE_SIZE];

    uint32_t current; /* indexes the token's servers */
    attempt attempts[TR_TOKEN_ADDRESSES_MAX];
    uint64_t expired_for_s; /* by the local date when connecting began; 0 if it had not */
    tr_token token;
    uint8_t challenge[TR_NETCODE_CHALLENGE_SIZE];
};

/* An address has one timeout in all, however often it is returned to. */
static void dial(tr_netcode_client *client, uint32_t index, uint64_t now_ns) {
    attempt *next = &client->attempts[index];
    client->send_due_ns = next->begun ? now_ns + TR_NETCODE_RESEND_NS : now_ns;
    if (!next->begun) *next = (attempt){.begun = true, .begun_ns = now_ns};
    client->current = index;
    client->state = TR_NETCODE_REQUESTING;
    client->path.remote = client->token.shared.servers.items[index];
    client->heard_ns = next->begun_ns;
    client->window = (tr_window){0};
}

/* False if no other address is left. */
static bool dial_next(tr_netcode_client *client, uint64_t now_ns) {
    uint32_t count = client->token.shared.servers.count;
    for (uint32_t step = 1; step < count; step++) {
        uint32_t index = (client->current + step) % count;
        if (client->attempts[index].failure) continue;
        dial(client, index, now_ns);
        return true;
    }
    return false;
}

static void fail_attempt(tr_netcode_client *client, uint64_t now_ns, failure why) {
    static const tr_netcode_state final_states[] = {
        [FAILURE_UNREACHABLE] = TR_NETCODE_REQUEST_TIMED_OUT,
        [FAILURE_NO_ANSWER] = TR_NETCODE_REQUEST_TIMED_OUT,
        [FAILURE_FELL_SILENT] = TR_NETCODE_RESPONSE_TIMED_OUT,
        [FAILURE_WRONG_ADDRESS] = TR_NETCODE_DENIED,
        [FAILURE_FULL] = TR_NETCODE_DENIED,
        [FAILURE_EXPIRED] = TR_NETCODE_TOKEN_EXPIRED,
    };
    client->attempts[client->current].failure = why;
    if (dial_next(client, now_ns)) return;

    for (uint32_t i = 0; i < client->token.shared.servers.count; i++) {
        if (client->attempts[i].failure > client->attempts[client->current].failure) client->current = i;
    }
    client->path.remote = client->token.shared.servers.items[client->current];
    client->state = final_states[client->attempts[client->current].failure];
}

void tr_netcode_client_unreachable(tr_netcode_client *client, uint64_t now_ns, const char *cause) {
    if (client->state != TR_NETCODE_REQUESTING) return;
    client->attempts[client->current].unreachable = cause;
    client->attempts[client->current].sent = 0;
    dial_next(client, now_ns);
}

static bool is_unreachable(const attempt *tried) {
    return tried->unreachable && tried->sent < UNREACHABLE_REQUESTS_MAX;
}

const char *tr_netcode_client_unreachable_cause(const tr_netcode_client *client) {
    const attempt *tried = &client->attempts[client->current];
    return is_unreachable(tried) ? tried->unreachable : NULL;
}

tr_netcode_client *tr_netcode_client_create(const tr_token *token, tr_datagram_sink sink, uint64_t now_ns,
                                            uint64_t unix_s) {
    tr_netcode_start();
    tr_netcode_client *client = tr_alloc(1, sizeof *client);
    client->token = *token;
    client->sink = sink;
    client->started_ns = now_ns;
    if (unix_s >= token->sealed.expires_s) client->expired_for_s = TR_MAX(unix_s - token->sealed.expires_s, 1);
    dial(client, 0, now_ns);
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
    if (client->expired_for_s == 0 && client->attempts[client->current].failure == FAILURE_EXPIRED) {
        return tr_fail(
            error, TR_ERR_DENIED,
            "the token has expired by the clock of %s; get a new one, or correct the clock there or at the issuer",
            server);
    }
    if (client->expired_for_s == 0) {
        return tr_fail(error, TR_ERR_DENIED, "the token expired before %s let us in; get a new one", server);
    }
    return tr_fail(error, TR_ERR_DENIED, "the token expired %" PRIu64 " s ago; get a new one", client->expired_for_s);
}

tr_status tr_netcode_client_failure(const tr_netcode_client *client, tr_error *error) {
    if (client->state > TR_NETCODE_DISCONNECTED) return TR_OK;
    tr_address_text server = tr_address_format(&client->path.remote);
    int timeout_s = client->token.shared.timeout_s;
    const attempt *last = &client->attempts[client->current];
    if (last->failure == FAILURE_WRONG_ADDRESS) {
        return tr_fail(error, TR_ERR_DENIED,
                       "the server at %s does not know itself by that address; start it with --public-address",
                       server.text);
    }
    if (is_unreachable(last) && client->expired_for_s == 0 && last->failure <= FAILURE_UNREACHABLE &&
        !client->left_by_choice) {
        return tr_fail(error, TR_ERR_TIMEOUT, "no answer from %s: %s", server.text, last->unreachable);
    }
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
    tr_netcode_packet packet = {
        .type = type, .sequence = client->sequence++, .body = body, .size = size, .slot = client->slot};
    tr_netcode_seal(&packet, client->token.sealed.protocol_id, &client->token.shared.client_key, &client->path,
                    &client->sink);
}

static void send_request(tr_netcode_client *client) {
    uint8_t *datagram = client->sink.reserve(client->sink.context, &client->path, TR_NETCODE_REQUEST_SIZE);
    tr_netcode_write_request(datagram, &client->token.sealed);
}

static void send_periodic(tr_netcode_client *client, uint64_t now_ns) {
    static const uint8_t keep_alive[TR_NETCODE_KEEP_ALIVE_SIZE];
    client->send_due_ns = now_ns + TR_NETCODE_RESEND_NS;
    if (client->state == TR_NETCODE_CONNECTED) {
        send_sealed(client, TR_NETCODE_KEEP_ALIVE, keep_alive, sizeof keep_alive);
        return;
    }
    /* A server that ignores responses may have dropped the handshake, or may now see us at another address. */
    uint32_t sent = ++client->attempts[client->current].sent;
    if (client->state == TR_NETCODE_REQUESTING || sent % RESPONSES_PER_REQUEST == 0) {
        send_request(client);
    } else {
        send_sealed(client, TR_NETCODE_RESPONSE, client->challenge, sizeof client->challenge);
    }
}

/* migration.c describes the exchange. */
static void send_path_probe(tr_netcode_client *client, uint64_t now_ns) {
    client->probe_due_ns = now_ns + TR_NETCODE_RESEND_NS;
    send_sealed(client, TR_NETCODE_PATH_PROBE, client->cookie, sizeof client->cookie);
}

/* Only the first cookie is returned out of turn, so that the two ends cannot set each other off without end. */
static void on_path_challenge(tr_netcode_client *client, uint64_t now_ns, const uint8_t *cookie) {
    bool is_cookie = !sodium_is_zero(cookie, TR_NETCODE_COOKIE_SIZE);
    client->probe_until_ns = now_ns + TR_NETCODE_PATH_SILENCE_NS;
    if (is_cookie) memcpy(client->cookie, cookie, sizeof client->cookie);
    if (now_ns >= client->probe_due_ns || (is_cookie && !client->has_cookie)) send_path_probe(client, now_ns);
    client->has_cookie = is_cookie;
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
        failure unanswered =
            is_unreachable(&client->attempts[client->current]) ? FAILURE_UNREACHABLE : FAILURE_NO_ANSWER;
        fail_attempt(client, now_ns, client->state == TR_NETCODE_REQUESTING ? unanswered : FAILURE_FELL_SILENT);
    }
}

uint64_t tr_netcode_client_update(tr_netcode_client *client, uint64_t now_ns) {
    if (client->state > TR_NETCODE_DISCONNECTED) check_deadlines(client, now_ns);
    if (client->state <= TR_NETCODE_DISCONNECTED) return UINT64_MAX;
    if (now_ns >= client->send_due_ns) send_periodic(client, now_ns);

    bool suspects_path =
        now_ns < client->probe_until_ns || tr_elapsed(client->heard_ns, now_ns) >= TR_NETCODE_PATH_SILENCE_NS;
    if (client->state == TR_NETCODE_CONNECTED && suspects_path && now_ns >= client->probe_due_ns)
        send_path_probe(client, now_ns);
    return client->send_due_ns;
}

static tr_drop unseal(tr_netcode_client *client, const tr_netcode_packet *packet, uint8_t *body) {
    bool windowed = packet->type >= TR_NETCODE_KEEP_ALIVE && packet->type != TR_NETCODE_REFUSAL;
    if (windowed && !tr_window_is_fresh(&client->window, packet->sequence, TR_WINDOW_SPAN)) return TR_DROP_REPLAYED;
    if (!tr_netcode_open(packet, client->token.sealed.protocol_id, &client->token.shared.server_key, body)) {
        return TR_DROP_FORGED;
    }
    if (windowed) tr_window_add(&client->window, packet->sequence);
    return TR_DROP_NONE;
}

static void on_challenge(tr_netcode_client *client, uint64_t now_ns, const uint8_t *body) {
    memcpy(client->challenge, body, sizeof client->challenge);
    if (client->state == TR_NETCODE_RESPONDING) return;
    client->state = TR_NETCODE_RESPONDING;
    client->heard_ns = now_ns;
    client->attempts[client->current] = (attempt){.begun = true, .begun_ns = now_ns};
    send_periodic(client, now_ns);
}

static void receive_in_handshake(tr_netcode_client *client, uint64_t now_ns, tr_netcode_type type,
                                 const uint8_t *body) {
    if (type == TR_NETCODE_DENIAL) {
        fail_attempt(client, now_ns, FAILURE_FULL);
    } else if (type == TR_NETCODE_REFUSAL && client->state == TR_NETCODE_REQUESTING) {
        fail_attempt(client, now_ns, body[0] == TR_REFUSAL_EXPIRED ? FAILURE_EXPIRED : FAILURE_WRONG_ADDRESS);
    } else if (type == TR_NETCODE_CHALLENGE) {
        on_challenge(client, now_ns, body);
    } else if (type == TR_NETCODE_KEEP_ALIVE && client->state == TR_NETCODE_RESPONDING) {
        client->state = TR_NETCODE_CONNECTED;
        client->heard_ns = now_ns;
        client->slot = (uint32_t)tr_take_uint(&(tr_byte_cursor){.at = body, .left = 4}, 4);
    }
}

static void receive_connected(tr_netcode_client *client, uint64_t now_ns, tr_netcode_type type, const uint8_t *body) {
    if (type == TR_NETCODE_PATH_CHALLENGE) {
        on_path_challenge(client, now_ns, body);
    } else if (type == TR_NETCODE_DISCONNECT) {
        client->state = TR_NETCODE_DISCONNECTED;
    } else if (type == TR_NETCODE_KEEP_ALIVE || type == TR_NETCODE_PAYLOAD) {
        client->heard_ns = now_ns;
        client->has_cookie = false;
    }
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
    if (drop) return 0;
    if (client->state != TR_NETCODE_CONNECTED) {
        receive_in_handshake(client, now_ns, packet.type, payload);
        return 0;
    }
    receive_connected(client, now_ns, packet.type, payload);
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

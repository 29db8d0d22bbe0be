#include "proto/netcode/server.h"

#include <assert.h>
#include <sodium.h>

#include "base/clock.h"
#include "base/prefetch.h"
#include "proto/netcode/admission.h"
#include "proto/netcode/window.h"

enum { HANDSHAKE_MAX_S = 30 };

typedef struct peer {
    bool live;
    bool confirmed; /* it has shown that it knows it is connected */
    uint64_t sent_ns, heard_ns, timeout_ns;
    uint64_t sequence, client_id;
    tr_path path;
    tr_key server_key, client_key;
    tr_window window;
} peer;

struct tr_netcode_server {
    tr_netcode_server_options options;
    TR_VECTOR(peer) slots;
    TR_VECTOR(uint32_t) free_slots;
    tr_u64_map slot_by_address, slot_by_id; /* keyed through the admission's hash */
    uint64_t handshake_sequence, challenge_sequence;
    tr_key challenge_key;
    uint64_t expiry_due_ns;
    tr_netcode_server_stats stats;
    tr_admission admission;
};

tr_netcode_server *tr_netcode_server_create(const tr_netcode_server_options *options) {
    tr_netcode_start();
    tr_netcode_server *server = tr_alloc(1, sizeof *server);
    server->options = *options;
    server->challenge_key = tr_key_generate();
    tr_admission_init(&server->admission);

    /* Handshakes and slots seal with the same key, and so may other servers that the token names. The top bit keeps
     * these nonces from the slots', and the random start from those servers'. */
    randombytes_buf(&server->handshake_sequence, sizeof server->handshake_sequence);
    server->handshake_sequence = server->handshake_sequence >> 2 | UINT64_C(1) << 63;
    return server;
}

void tr_netcode_server_destroy(tr_netcode_server *server) {
    if (!server) return;
    if (server->slots.count > 0) sodium_memzero(server->slots.items, server->slots.count * sizeof(peer));
    tr_vector_free(&server->slots);
    tr_vector_free(&server->free_slots);
    tr_u64_map_free(&server->slot_by_address);
    tr_u64_map_free(&server->slot_by_id);
    tr_admission_free(&server->admission);
    sodium_memzero(server, sizeof *server);
    free(server);
}

void tr_netcode_server_set_policy(tr_netcode_server *server, const tr_netcode_policy *policy) {
    server->options.policy = *policy;
}

tr_netcode_server_stats tr_netcode_server_get_stats(const tr_netcode_server *server) {
    tr_netcode_server_stats stats = server->stats;
    stats.pending = server->admission.pending.count;
    stats.tokens_remembered = server->admission.token_uses.count;
    return stats;
}

static uint64_t id_key(const tr_netcode_server *server, uint64_t client_id) {
    return tr_admission_hash(&server->admission, &client_id, sizeof client_id);
}

static uint64_t address_key(const tr_netcode_server *server, const tr_address *address) {
    return tr_admission_hash(&server->admission, address, sizeof *address);
}

uint32_t tr_netcode_server_find(const tr_netcode_server *server, uint64_t client_id) {
    return tr_u64_map_get(&server->slot_by_id, id_key(server, client_id));
}

uint32_t tr_netcode_server_slot_at(const tr_netcode_server *server, const tr_address *address) {
    return tr_u64_map_get(&server->slot_by_address, address_key(server, address));
}

void tr_netcode_server_prefetch(const tr_netcode_server *server, uint32_t slot) {
    tr_prefetch(&server->slots.items[slot], sizeof(peer));
}

const tr_address *tr_netcode_server_address(const tr_netcode_server *server, uint32_t slot) {
    return &server->slots.items[slot].path.remote;
}

static void send_to_slot(tr_netcode_server *server, uint32_t slot, tr_netcode_packet *packet,
                         const tr_datagram_sink *sink) {
    peer *client = &server->slots.items[slot];
    assert(client->live);
    packet->sequence = client->sequence++;
    tr_netcode_seal(packet, server->options.protocol_id, &client->server_key, &client->path, sink);
}

static void send_keep_alive(tr_netcode_server *server, uint32_t slot, const tr_datagram_sink *sink) {
    uint8_t body[TR_NETCODE_KEEP_ALIVE_SIZE];
    tr_put_uint(tr_put_uint(body, slot, 4), TR_MAX(server->options.policy.clients_max, server->slots.count), 4);
    send_to_slot(server, slot, &(tr_netcode_packet){.type = TR_NETCODE_KEEP_ALIVE, .body = body, .size = sizeof body},
                 sink);
}

void tr_netcode_server_send(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, const uint8_t *payload,
                            size_t size, const tr_datagram_sink *sink) {
    assert(size >= 1 && size <= TR_NETCODE_PAYLOAD_MAX);
    if (!server->slots.items[slot].confirmed) send_keep_alive(server, slot, sink);
    send_to_slot(server, slot, &(tr_netcode_packet){.type = TR_NETCODE_PAYLOAD, .body = payload, .size = size}, sink);
    server->slots.items[slot].sent_ns = now_ns;
}

static void free_slot(tr_netcode_server *server, uint32_t slot) {
    peer *client = &server->slots.items[slot];
    tr_u64_map_remove(&server->slot_by_address, address_key(server, &client->path.remote));
    tr_u64_map_remove(&server->slot_by_id, id_key(server, client->client_id));
    sodium_memzero(client, sizeof *client);
    tr_vector_push(&server->free_slots, slot);
    server->stats.clients--;
}

void tr_netcode_server_disconnect(tr_netcode_server *server, uint32_t slot) {
    for (int i = 0; i < TR_NETCODE_DISCONNECT_COPIES; i++) {
        send_to_slot(server, slot, &(tr_netcode_packet){.type = TR_NETCODE_DISCONNECT}, &server->options.sink);
    }
    free_slot(server, slot);
}

static void remove_client(tr_netcode_server *server, uint32_t slot, tr_netcode_leave why) {
    if (slot == TR_NONE) return;
    server->options.handlers.leaving(server->options.handlers.context, slot, why);
    if (why == TR_NETCODE_LEFT_REPLACED) {
        tr_netcode_server_disconnect(server, slot);
    } else {
        free_slot(server, slot);
    }
}

static void send_handshake(tr_netcode_server *server, const tr_path *path, const tr_key *key,
                           tr_netcode_packet packet) {
    packet.sequence = server->handshake_sequence++;
    tr_netcode_seal(&packet, server->options.protocol_id, key, path, &server->options.sink);
}

/* One who takes the place of an earlier connection needs no free slot. */
static bool deny_if_full(tr_netcode_server *server, const tr_path *path, uint64_t client_id, const tr_key *key) {
    if (server->stats.clients < server->options.policy.clients_max) return false;
    if (tr_netcode_server_find(server, client_id) != TR_NONE ||
        tr_netcode_server_slot_at(server, &path->remote) != TR_NONE)
        return false;
    send_handshake(server, path, key, (tr_netcode_packet){.type = TR_NETCODE_DENIAL});
    return true;
}

static bool lists_meet(const tr_address_list *a, const tr_address_list *b) {
    for (uint32_t i = 0; i < a->count; i++) {
        for (uint32_t j = 0; j < b->count; j++) {
            if (tr_address_equal(&a->items[i], &b->items[j])) return true;
        }
    }
    return false;
}

static tr_drop check_token(const tr_netcode_server *server, const tr_sealed_token *sealed, uint64_t unix_s,
                           tr_private_token *private_token) {
    const tr_netcode_policy *policy = &server->options.policy;
    if (sealed->protocol_id != server->options.protocol_id) return TR_DROP_PROTOCOL_ID;
    if (sealed->expires_s <= unix_s) return TR_DROP_TOKEN_EXPIRED;
    tr_status status = tr_token_open(sealed, &policy->key, private_token);
    if (status == TR_ERR_DENIED && policy->has_old_key) status = tr_token_open(sealed, &policy->old_key, private_token);
    if (status != TR_OK) return status == TR_ERR_DENIED ? TR_DROP_TOKEN_KEY : TR_DROP_MALFORMED;
    return lists_meet(&private_token->shared.servers, &policy->addresses) ? TR_DROP_NONE : TR_DROP_TOKEN_ADDRESS;
}

static tr_drop challenge(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                         const tr_private_token *private_token, uint64_t token) {
    const tr_token_shared_data *shared = &private_token->shared;
    if (deny_if_full(server, path, private_token->client_id, &shared->server_key)) return TR_DROP_SERVER_FULL;
    tr_pending *pending = tr_admission_begin(&server->admission, &path->remote);
    if (!pending) return TR_DROP_HANDSHAKES_FULL;

    uint64_t wait_s = shared->timeout_s > 0 ? TR_MIN(shared->timeout_s, HANDSHAKE_MAX_S) : HANDSHAKE_MAX_S;
    pending->token = token;
    pending->deadline_ns = now_ns + wait_s * TR_NS_PER_S;
    pending->timeout_s = shared->timeout_s;
    pending->client_key = shared->client_key;
    pending->server_key = shared->server_key;
    pending->identity.client_id = private_token->client_id;
    memcpy(pending->identity.user_data, private_token->user_data, TR_USER_DATA_SIZE);

    uint8_t body[TR_NETCODE_CHALLENGE_SIZE];
    tr_challenge_seal(&pending->identity, server->challenge_sequence++, &server->challenge_key, body);
    send_handshake(server, path, &shared->server_key,
                   (tr_netcode_packet){.type = TR_NETCODE_CHALLENGE, .body = body, .size = sizeof body});
    return TR_DROP_NONE;
}

static tr_drop receive_request(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                               const uint8_t *datagram, size_t size) {
    tr_sealed_token sealed;
    tr_drop drop = tr_netcode_read_request(datagram, size, &sealed);
    if (drop) return drop;
    if (!tr_admission_allows(&server->admission, now_ns, &path->remote, server->options.policy.handshakes_per_s)) {
        return TR_DROP_HANDSHAKE_RATE;
    }

    tr_private_token private_token;
    uint64_t token;
    drop = check_token(server, &sealed, unix_s, &private_token);
    if (!drop) drop = tr_admission_use_token(&server->admission, &sealed, &path->remote, &token);
    if (!drop) drop = challenge(server, now_ns, path, &private_token, token);
    sodium_memzero(&private_token, sizeof private_token);
    return drop == TR_DROP_TOKEN_USED && tr_netcode_server_slot_at(server, &path->remote) != TR_NONE ? TR_DROP_LATE
                                                                                                     : drop;
}

static uint32_t grant_slot(tr_netcode_server *server, uint64_t now_ns, const tr_path *path, const tr_pending *pending) {
    if (server->free_slots.count == 0) {
        tr_vector_push(&server->free_slots, server->slots.count);
        tr_vector_push(&server->slots, (peer){0});
    }
    uint32_t slot = tr_vector_pop(&server->free_slots);
    server->slots.items[slot] = (peer){
        .live = true,
        .sent_ns = now_ns,
        .heard_ns = now_ns,
        .timeout_ns = pending->timeout_s > 0 ? (uint64_t)pending->timeout_s * TR_NS_PER_S : UINT64_MAX,
        .client_id = pending->identity.client_id,
        .path = *path,
        .server_key = pending->server_key,
        .client_key = pending->client_key,
    };
    tr_u64_map_put(&server->slot_by_address, address_key(server, &path->remote), slot);
    tr_u64_map_put(&server->slot_by_id, id_key(server, pending->identity.client_id), slot);
    server->stats.clients++;
    server->stats.joins++;
    return slot;
}

/* The standard makes a returning client wait for its old connection to time out. Here the answer to a challenge proves
 * that it is live and holds a new token, so it takes over at once. */
static tr_drop receive_response(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                                const tr_netcode_packet *packet) {
    tr_pending *pending = tr_admission_find(&server->admission, &path->remote);
    if (!pending)
        return tr_netcode_server_slot_at(server, &path->remote) == TR_NONE ? TR_DROP_UNKNOWN_SENDER : TR_DROP_LATE;
    if (!tr_admission_allows(&server->admission, now_ns, &path->remote, server->options.policy.handshakes_per_s)) {
        return TR_DROP_HANDSHAKE_RATE;
    }
    uint8_t body[TR_NETCODE_CHALLENGE_SIZE];
    tr_challenge echo;
    if (!tr_netcode_open(packet, server->options.protocol_id, &pending->client_key, body)) return TR_DROP_FORGED;
    if (!tr_challenge_open(body, &server->challenge_key, &echo)) return TR_DROP_CHALLENGE;
    if (memcmp(&echo, &pending->identity, sizeof echo) != 0) return TR_DROP_CHALLENGE;
    if (deny_if_full(server, path, echo.client_id, &pending->server_key)) return TR_DROP_SERVER_FULL;

    remove_client(server, tr_netcode_server_find(server, echo.client_id), TR_NETCODE_LEFT_REPLACED);
    remove_client(server, tr_netcode_server_slot_at(server, &path->remote), TR_NETCODE_LEFT_REPLACED);
    uint32_t slot = grant_slot(server, now_ns, path, pending);
    tr_admission_finish(&server->admission, pending);
    send_keep_alive(server, slot, &server->options.sink);
    server->options.handlers.joined(server->options.handlers.context, slot, echo.client_id, echo.user_data);
    return TR_DROP_NONE;
}

static tr_drop receive_from_slot(tr_netcode_server *server, uint64_t now_ns, uint32_t slot,
                                 const tr_netcode_packet *packet) {
    if (slot == TR_NONE) return packet->type == TR_NETCODE_DISCONNECT ? TR_DROP_LATE : TR_DROP_UNKNOWN_SENDER;
    peer *client = &server->slots.items[slot];
    uint8_t body[TR_NETCODE_PAYLOAD_MAX];
    if (!tr_window_is_fresh(&client->window, packet->sequence, TR_WINDOW_SPAN)) return TR_DROP_REPLAYED;
    if (!tr_netcode_open(packet, server->options.protocol_id, &client->client_key, body)) return TR_DROP_FORGED;
    tr_window_add(&client->window, packet->sequence);
    client->heard_ns = now_ns;
    client->confirmed = true;

    const tr_netcode_handlers *handlers = &server->options.handlers;
    if (packet->type == TR_NETCODE_PAYLOAD) handlers->payload(handlers->context, slot, body, packet->size);
    if (packet->type == TR_NETCODE_DISCONNECT) remove_client(server, slot, TR_NETCODE_LEFT_GOODBYE);
    return TR_DROP_NONE;
}

tr_drop tr_netcode_server_receive(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                                  const uint8_t *datagram, size_t size) {
    tr_netcode_packet packet;
    tr_drop drop;
    if (size > 0 && datagram[0] == TR_NETCODE_REQUEST) {
        drop = receive_request(server, now_ns, unix_s, path, datagram, size);
    } else if (!tr_netcode_frame(datagram, size, &packet) || packet.type < TR_NETCODE_RESPONSE) {
        drop = TR_DROP_MALFORMED;
    } else if (packet.type == TR_NETCODE_RESPONSE) {
        drop = receive_response(server, now_ns, path, &packet);
    } else {
        drop = receive_from_slot(server, now_ns, tr_netcode_server_slot_at(server, &path->remote), &packet);
    }
    if (drop) server->stats.drops[drop]++;
    return drop;
}

void tr_netcode_server_update(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s) {
    for (uint32_t slot = 0; slot < server->slots.count; slot++) {
        peer *client = &server->slots.items[slot];
        if (!client->live) continue;
        if (tr_elapsed(client->heard_ns, now_ns) >= client->timeout_ns) {
            remove_client(server, slot, TR_NETCODE_LEFT_TIMED_OUT);
        } else if (tr_elapsed(client->sent_ns, now_ns) >= TR_NETCODE_RESEND_NS) {
            send_keep_alive(server, slot, &server->options.sink);
            client->sent_ns = now_ns;
        }
    }
    if (now_ns < server->expiry_due_ns) return;
    server->expiry_due_ns = now_ns + TR_NS_PER_S;
    tr_admission_expire(&server->admission, now_ns, unix_s);
}

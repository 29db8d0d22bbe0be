/* The server's half of netcode's handshake: request, challenge, response.
 *
 * A request proves nothing, since anyone may copy it or forge its source. It only earns a challenge, which is smaller
 * than the request. The challenge is bound to the path that it was sent to, so a response proves both that the client
 * has the token's keys and that it receives there. Only then is the token spent, and a slot opened. */
#include <sodium.h>

#include "proto/netcode/server_internal.h"

enum { HANDSHAKE_MAX_S = 30 };

static void send_unconnected(tr_netcode_server *server, const tr_path *path, const tr_key *key,
                             tr_netcode_packet packet) {
    packet.sequence = server->handshake_sequence++;
    tr_netcode_seal(&packet, server->options.protocol_id, key, path, &server->options.sink);
}

static bool is_occupied(const tr_netcode_server *server, uint32_t slot) {
    return slot != TR_NONE && !server->slots.items[slot].lingers;
}

/* A client that takes the place of an earlier connection needs no free slot. */
static bool deny_if_full(tr_netcode_server *server, const tr_path *path, uint64_t client_id, const tr_key *key) {
    if (server->stats.clients - server->lingering_count < server->options.policy.clients_max) return false;
    if (is_occupied(server, tr_netcode_server_find(server, client_id)) ||
        is_occupied(server, tr_netcode_server_slot_at(server, path))) {
        return false;
    }
    send_unconnected(server, path, key, (tr_netcode_packet){.type = TR_NETCODE_DENIAL});
    return true;
}

static void refuse(tr_netcode_server *server, const tr_path *path, const tr_private_token *token, uint8_t reason) {
    tr_netcode_packet packet = {.type = TR_NETCODE_REFUSAL, .body = &reason, .size = 1};
    send_unconnected(server, path, &token->shared.server_key, packet);
}

static bool lists_meet(const tr_address_list *a, const tr_address_list *b) {
    for (uint32_t i = 0; i < a->count; i++) {
        for (uint32_t j = 0; j < b->count; j++) {
            if (tr_address_equal(&a->items[i], &b->items[j])) return true;
        }
    }
    return false;
}

static tr_drop open_token(const tr_netcode_server *server, const tr_sealed_token *sealed, tr_private_token *token) {
    const tr_netcode_policy *policy = &server->options.policy;
    if (sealed->protocol_id != server->options.protocol_id) return TR_DROP_PROTOCOL_ID;
    tr_status status = tr_token_open(sealed, &policy->key, token);
    if (status == TR_ERR_DENIED && policy->has_old_key) status = tr_token_open(sealed, &policy->old_key, token);
    if (status == TR_OK) return TR_DROP_NONE;
    return status == TR_ERR_DENIED ? TR_DROP_TOKEN_KEY : TR_DROP_MALFORMED;
}

static void send_challenge(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                           const tr_private_token *token, tr_token_id id) {
    const tr_token_shared_data *shared = &token->shared;
    uint64_t wait_s = shared->timeout_s > 0 ? TR_MIN(shared->timeout_s, HANDSHAKE_MAX_S) : HANDSHAKE_MAX_S;
    tr_pending *pending = tr_admission_begin(&server->admission, tr_admission_path_key(&server->admission, path));
    pending->token = id;
    pending->deadline_ns = now_ns + wait_s * TR_NS_PER_S;
    pending->timeout_s = shared->timeout_s;
    pending->client_key = shared->client_key;
    pending->server_key = shared->server_key;
    pending->identity = (tr_challenge){.client_id = token->client_id, .binding = pending->path_key ^ id.token};
    memcpy(pending->identity.user_data, token->user_data, TR_USER_DATA_SIZE);

    uint8_t body[TR_NETCODE_CHALLENGE_SIZE];
    tr_challenge_seal(&pending->identity, server->challenge_sequence++, &server->challenge_key, body);
    send_unconnected(server, path, &shared->server_key,
                     (tr_netcode_packet){.type = TR_NETCODE_CHALLENGE, .body = body, .size = sizeof body});
}

/* A spent token gets no answer, because what shows it is most likely a replay. */
static tr_drop answer_token(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                            const tr_sealed_token *sealed, const tr_private_token *token) {
    if (sealed->expires_s <= unix_s) {
        refuse(server, path, token, TR_REFUSAL_EXPIRED);
        return TR_DROP_TOKEN_EXPIRED;
    }
    if (!lists_meet(&token->shared.servers, &server->options.policy.addresses)) {
        refuse(server, path, token, TR_REFUSAL_ADDRESS);
        return TR_DROP_TOKEN_ADDRESS;
    }
    const uint8_t *tag = sealed->bytes + sizeof sealed->bytes - TR_NETCODE_TAG_SIZE;
    tr_token_id id = {.client = tr_netcode_id_key(server, token->client_id),
                      .token = tr_admission_hash(&server->admission, tag, TR_NETCODE_TAG_SIZE),
                      .expires_s = sealed->expires_s};
    if (tr_spent_tokens_has(&server->spent_tokens, id))
        return tr_slot_at(server, path) == TR_NONE ? TR_DROP_TOKEN_USED : TR_DROP_LATE;
    if (deny_if_full(server, path, token->client_id, &token->shared.server_key)) return TR_DROP_SERVER_FULL;
    send_challenge(server, now_ns, path, token, id);
    return TR_DROP_NONE;
}

tr_drop tr_handshake_on_request(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                                const uint8_t *datagram, size_t size) {
    tr_sealed_token sealed;
    tr_drop drop = tr_netcode_read_request(datagram, size, &sealed);
    if (drop) return drop;
    if (!tr_admission_allows(&server->admission, now_ns, path, server->options.policy.handshakes_per_s)) {
        return TR_DROP_HANDSHAKE_RATE;
    }

    tr_private_token token;
    drop = open_token(server, &sealed, &token);
    if (!drop) drop = answer_token(server, now_ns, unix_s, path, &sealed, &token);
    sodium_memzero(&token, sizeof token);
    return drop;
}

static tr_drop check_response(tr_netcode_server *server, const tr_pending *pending, const tr_netcode_packet *packet) {
    uint8_t body[TR_NETCODE_CHALLENGE_SIZE];
    tr_challenge echo;
    if (!tr_netcode_open(packet, server->options.protocol_id, &pending->client_key, body)) return TR_DROP_FORGED;
    if (!tr_challenge_open(body, &server->challenge_key, &echo)) return TR_DROP_CHALLENGE;
    if (memcmp(&echo, &pending->identity, sizeof echo) != 0) return TR_DROP_CHALLENGE;
    return tr_spent_tokens_has(&server->spent_tokens, pending->token) ? TR_DROP_TOKEN_USED : TR_DROP_NONE;
}

/* The standard makes a returning client wait for its old connection to time out. Here the response proves that it is
 * live and holds a new token, so it takes over at once. */
static void replace_earlier(tr_netcode_server *server, const tr_path *path, uint64_t client_id) {
    uint32_t same_id = tr_netcode_server_find(server, client_id);
    if (same_id != TR_NONE) tr_slot_leave(server, same_id, TR_NETCODE_LEFT_REPLACED);
    uint32_t same_path = tr_netcode_server_slot_at(server, path);
    if (same_path != TR_NONE) tr_slot_leave(server, same_path, TR_NETCODE_LEFT_REPLACED);
}

tr_drop tr_handshake_on_response(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                                 const tr_netcode_packet *packet) {
    const tr_pending *pending = tr_admission_find(&server->admission, tr_admission_path_key(&server->admission, path));
    if (!pending) return tr_slot_at(server, path) == TR_NONE ? TR_DROP_UNKNOWN_SENDER : TR_DROP_LATE;
    if (!tr_admission_allows(&server->admission, now_ns, path, server->options.policy.handshakes_per_s)) {
        return TR_DROP_HANDSHAKE_RATE;
    }
    tr_drop drop = check_response(server, pending, packet);
    if (drop) return drop;
    tr_challenge identity = pending->identity;
    if (deny_if_full(server, path, identity.client_id, &pending->server_key)) return TR_DROP_SERVER_FULL;

    replace_earlier(server, path, identity.client_id);
    uint32_t slot = tr_slot_open(server, now_ns, path, pending);
    tr_spent_tokens_add(&server->spent_tokens, pending->token);
    tr_admission_forget(&server->admission, pending);
    tr_slot_send_keep_alive(server, slot, &server->options.sink);
    if (tr_closing_redeliver(server, slot, now_ns)) return TR_DROP_NONE;

    server->stats.joins++;
    server->options.handlers.joined(server->options.handlers.context, slot, identity.client_id, identity.user_data);
    return TR_DROP_NONE;
}

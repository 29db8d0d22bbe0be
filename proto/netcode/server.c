#include <assert.h>
#include <sodium.h>

#include "proto/netcode/server_internal.h"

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
    for (uint32_t slot = 0; slot < server->slots.count; slot++) {
        if (server->slots.items[slot].state != TR_SLOT_FREE) tr_slot_free(server, slot);
    }
    tr_vector_free(&server->slots);
    tr_vector_free(&server->free_slots);
    tr_u64_map_free(&server->slot_by_path);
    tr_u64_map_free(&server->open_by_id);
    tr_u64_map_free(&server->closing_by_id);
    tr_spent_tokens_free(&server->spent_tokens);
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
    stats.closing = server->closing_by_id.count;
    stats.tokens_remembered = server->spent_tokens.count;
    return stats;
}

/* Slots */

uint32_t tr_netcode_server_find(const tr_netcode_server *server, uint64_t client_id) {
    return tr_u64_map_get(&server->open_by_id, tr_netcode_id_key(server, client_id));
}

uint32_t tr_slot_at(const tr_netcode_server *server, const tr_path *path) {
    return tr_u64_map_get(&server->slot_by_path, tr_admission_path_key(&server->admission, path));
}

uint32_t tr_netcode_server_slot_at(const tr_netcode_server *server, const tr_path *path) {
    uint32_t slot = tr_slot_at(server, path);
    return slot != TR_NONE && server->slots.items[slot].state == TR_SLOT_OPEN ? slot : TR_NONE;
}

const tr_path *tr_netcode_server_path(const tr_netcode_server *server, uint32_t slot) {
    return &server->slots.items[slot].path;
}

static void drop_path(tr_netcode_server *server, uint32_t slot) {
    tr_netcode_slot *client = &server->slots.items[slot];
    if (client->has_path)
        tr_u64_map_remove(&server->slot_by_path, tr_admission_path_key(&server->admission, &client->path));
    client->has_path = false;
}

/* A NAT may give one client's old port to another. The first keeps its slot, and has until its timeout to move. */
void tr_slot_set_path(tr_netcode_server *server, uint32_t slot, const tr_path *path) {
    uint32_t earlier = tr_slot_at(server, path);
    if (earlier != TR_NONE) drop_path(server, earlier);
    drop_path(server, slot);

    tr_netcode_slot *client = &server->slots.items[slot];
    client->path = *path;
    client->has_path = true;
    client->path_serial = ++server->path_serial;
    tr_u64_map_put(&server->slot_by_path, tr_admission_path_key(&server->admission, path), slot);
}

uint32_t tr_slot_open(tr_netcode_server *server, uint64_t now_ns, const tr_path *path, const tr_pending *pending) {
    if (server->free_slots.count == 0) {
        tr_vector_push(&server->free_slots, server->slots.count);
        tr_vector_push(&server->slots, (tr_netcode_slot){0});
    }
    uint32_t slot = tr_vector_pop(&server->free_slots);
    server->slots.items[slot] = (tr_netcode_slot){
        .state = TR_SLOT_OPEN,
        .sent_ns = now_ns,
        .heard_ns = now_ns,
        .timeout_ns = pending->timeout_s > 0 ? (uint64_t)pending->timeout_s * TR_NS_PER_S : UINT64_MAX,
        .client_id = pending->identity.client_id,
        .server_key = pending->server_key,
        .client_key = pending->client_key,
    };
    tr_slot_set_path(server, slot, path);
    tr_u64_map_put(&server->open_by_id, tr_netcode_id_key(server, pending->identity.client_id), slot);
    server->stats.clients++;
    assert(server->stats.clients == server->open_by_id.count);
    return slot;
}

void tr_slot_unlist(tr_netcode_server *server, uint32_t slot) {
    const tr_netcode_slot *client = &server->slots.items[slot];
    tr_u64_map_remove(&server->open_by_id, tr_netcode_id_key(server, client->client_id));
    server->stats.clients--;
    server->lingering_count -= client->lingers;
}

void tr_slot_free(tr_netcode_server *server, uint32_t slot) {
    tr_netcode_slot *client = &server->slots.items[slot];
    assert(client->state != TR_SLOT_FREE);
    drop_path(server, slot);
    if (client->state == TR_SLOT_OPEN) {
        tr_slot_unlist(server, slot);
    } else {
        tr_closing_release(server, slot);
    }
    sodium_memzero(client, sizeof *client);
    tr_vector_push(&server->free_slots, slot);
}

void tr_slot_leave(tr_netcode_server *server, uint32_t slot, tr_netcode_leave why) {
    const tr_netcode_slot *client = &server->slots.items[slot];
    assert(client->state == TR_SLOT_OPEN);
    bool is_replaced = why == TR_NETCODE_LEFT_REPLACED;
    if (is_replaced || !client->lingers) server->options.handlers.leaving(server->options.handlers.context, slot, why);
    if (client->state != TR_SLOT_OPEN) return;
    if (is_replaced || !client->lingers) {
        tr_slot_free(server, slot);
    } else if (why == TR_NETCODE_LEFT_GOODBYE) {
        drop_path(server, slot);
    }
}

void tr_netcode_server_linger(tr_netcode_server *server, uint32_t slot) {
    tr_netcode_slot *client = &server->slots.items[slot];
    assert(client->state == TR_SLOT_OPEN && !client->lingers);
    client->lingers = true;
    server->lingering_count++;
}

/* Sending */

static void seal(tr_netcode_server *server, tr_netcode_slot *client, const tr_path *path, tr_netcode_packet packet,
                 const tr_datagram_sink *sink) {
    assert(client->state != TR_SLOT_FREE);
    packet.sequence = client->sequence++;
    tr_netcode_seal(&packet, server->options.protocol_id, &client->server_key, path, sink);
}

void tr_slot_send(tr_netcode_server *server, uint32_t slot, const tr_path *path, tr_netcode_packet packet) {
    seal(server, &server->slots.items[slot], path, packet, &server->options.sink);
}

void tr_slot_send_keep_alive(tr_netcode_server *server, uint32_t slot, const tr_datagram_sink *sink) {
    tr_netcode_slot *client = &server->slots.items[slot];
    if (!client->has_path) return;
    uint8_t body[TR_NETCODE_KEEP_ALIVE_SIZE];
    tr_put_uint(tr_put_uint(body, slot, 4), TR_MAX(server->options.policy.clients_max, server->slots.count), 4);
    seal(server, client, &client->path,
         (tr_netcode_packet){.type = TR_NETCODE_KEEP_ALIVE, .body = body, .size = sizeof body}, sink);
}

void tr_netcode_server_send(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, const uint8_t *payload,
                            size_t size, const tr_datagram_sink *sink) {
    assert(size >= 1 && size <= TR_NETCODE_PAYLOAD_MAX);
    tr_netcode_slot *client = &server->slots.items[slot];
    client->sent_ns = now_ns;
    if (!client->has_path) return;
    if (!client->confirmed) tr_slot_send_keep_alive(server, slot, sink);
    seal(server, client, &client->path, (tr_netcode_packet){.type = TR_NETCODE_PAYLOAD, .body = payload, .size = size},
         sink);
}

/* Receiving */

tr_drop tr_slot_unseal(tr_netcode_server *server, uint32_t slot, const tr_netcode_packet *packet, uint8_t *body) {
    tr_netcode_slot *client = &server->slots.items[slot];
    if (!tr_window_is_fresh(&client->window, packet->sequence, TR_WINDOW_SPAN)) return TR_DROP_REPLAYED;
    if (!tr_netcode_open(packet, server->options.protocol_id, &client->client_key, body)) return TR_DROP_FORGED;
    tr_window_add(&client->window, packet->sequence);
    client->confirmed = true;
    return TR_DROP_NONE;
}

static tr_drop receive_connected(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                                 const tr_netcode_packet *packet) {
    uint32_t slot = tr_slot_at(server, path);
    if (slot == TR_NONE) return packet->type == TR_NETCODE_DISCONNECT ? TR_DROP_LATE : TR_DROP_UNKNOWN_SENDER;
    uint8_t body[TR_NETCODE_PAYLOAD_MAX];
    tr_drop drop = tr_slot_unseal(server, slot, packet, body);
    if (drop) return drop;
    server->slots.items[slot].heard_ns = now_ns;

    const tr_netcode_handlers *handlers = &server->options.handlers;
    if (server->slots.items[slot].state != TR_SLOT_OPEN) {
        if (packet->type == TR_NETCODE_DISCONNECT) tr_slot_free(server, slot);
    } else if (packet->type == TR_NETCODE_PAYLOAD) {
        handlers->payload(handlers->context, slot, body, packet->size);
    } else if (packet->type == TR_NETCODE_DISCONNECT) {
        tr_slot_leave(server, slot, TR_NETCODE_LEFT_GOODBYE);
    }
    return TR_DROP_NONE;
}

static tr_drop receive(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                       const uint8_t *datagram, size_t size) {
    if (size > 0 && datagram[0] == TR_NETCODE_REQUEST)
        return tr_handshake_on_request(server, now_ns, unix_s, path, datagram, size);
    tr_netcode_packet packet;
    if (!tr_netcode_frame(datagram, size, &packet)) return TR_DROP_MALFORMED;
    switch (packet.type) {
    case TR_NETCODE_RESPONSE: return tr_handshake_on_response(server, now_ns, path, &packet);
    case TR_NETCODE_PATH_PROBE: return tr_migration_on_probe(server, now_ns, path, &packet);
    case TR_NETCODE_KEEP_ALIVE:
    case TR_NETCODE_PAYLOAD:
    case TR_NETCODE_DISCONNECT: return receive_connected(server, now_ns, path, &packet);
    default: return TR_DROP_MALFORMED;
    }
}

tr_drop tr_netcode_server_receive(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                                  const uint8_t *datagram, size_t size) {
    tr_drop drop = receive(server, now_ns, unix_s, path, datagram, size);
    if (drop) server->stats.drops[drop]++;
    return drop;
}

void tr_netcode_server_path_closed(tr_netcode_server *server, uint64_t now_ns, const tr_path *path) {
    uint32_t slot = tr_slot_at(server, path);
    if (slot == TR_NONE) return;
    drop_path(server, slot);
    if (server->slots.items[slot].state == TR_SLOT_OPEN) {
        tr_slot_leave(server, slot, TR_NETCODE_LEFT_PATH_CLOSED);
    } else {
        tr_closing_abandon(server, slot, now_ns);
    }
}

static void update_open(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    tr_netcode_slot *client = &server->slots.items[slot];
    if (client->lingers) return;
    if (tr_elapsed(client->heard_ns, now_ns) >= client->timeout_ns) {
        tr_slot_leave(server, slot, TR_NETCODE_LEFT_TIMED_OUT);
        return;
    }
    if (tr_elapsed(client->sent_ns, now_ns) >= TR_NETCODE_RESEND_NS) {
        tr_slot_send_keep_alive(server, slot, &server->options.sink);
        client->sent_ns = now_ns;
    }
    tr_migration_update(server, slot, now_ns);
}

void tr_netcode_server_update(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s) {
    for (uint32_t slot = 0; slot < server->slots.count; slot++) {
        tr_slot_state state = server->slots.items[slot].state;
        if (state == TR_SLOT_OPEN) {
            update_open(server, slot, now_ns);
        } else if (state != TR_SLOT_FREE) {
            tr_closing_update(server, slot, now_ns);
        }
    }
    if (now_ns < server->expiry_due_ns) return;
    server->expiry_due_ns = now_ns + TR_NS_PER_S;
    tr_admission_expire(&server->admission, now_ns);
    tr_spent_tokens_expire(&server->spent_tokens, unix_s);
}

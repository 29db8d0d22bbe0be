/* The closing state, after RFC 9000, section 10.2. Netcode's own disconnect packet has no room for a reason, and a
 * client that sees one takes it for a shutdown and comes back. So a closed slot sends only its farewell, the payload
 * with the reason, and repeats it until the client answers with a disconnect of its own.
 *
 * A client that hears none of that times out, and may also come back. If the farewell is binding, as a kick's is, the
 * slot therefore stays, silent, and hands the farewell on to that client's next connection.
 *
 * A client id has at most one such slot. Binding and other farewells have a limit each, so neither can crowd out the
 * other; beyond it a farewell is sent a few times and forgotten. */
#include <assert.h>

#include "proto/netcode/server_internal.h"

#define CLOSING_MAX_NS (30 * TR_NS_PER_S)
#define UNDELIVERED_NS (600 * TR_NS_PER_S)

enum { SPARE_CLOSING_SLOTS = 4096, LAST_COPIES = 5 };

typedef struct tr_netcode_closing {
    uint64_t deadline_ns;
    bool binding;
    size_t size;
    uint8_t payload[];
} closing;

static void send_farewell(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    const closing *farewell = server->slots.items[slot].closing;
    tr_netcode_server_send(server, slot, now_ns, farewell->payload, farewell->size, &server->options.sink);
}

static void send_disconnects(tr_netcode_server *server, uint32_t slot) {
    const tr_netcode_slot *client = &server->slots.items[slot];
    for (int i = 0; client->has_path && i < TR_NETCODE_DISCONNECT_COPIES; i++) {
        tr_slot_send(server, slot, &client->path, (tr_netcode_packet){.type = TR_NETCODE_DISCONNECT});
    }
}

static void finish_now(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    for (int i = 0; i < LAST_COPIES; i++) send_farewell(server, slot, now_ns);
    send_disconnects(server, slot);
    tr_slot_free(server, slot);
}

static bool is_over_limit(const tr_netcode_server *server, bool binding) {
    uint32_t count = binding ? server->binding_count : server->closing_by_id.count - server->binding_count;
    return count > (uint64_t)server->options.policy.clients_max + SPARE_CLOSING_SLOTS;
}

void tr_netcode_server_close(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, tr_netcode_farewell farewell) {
    tr_netcode_slot *client = &server->slots.items[slot];
    assert(client->state == TR_SLOT_OPEN);
    client->closing = tr_alloc(1, sizeof(closing) + farewell.size);
    client->closing->deadline_ns = now_ns + TR_MIN(client->timeout_ns, CLOSING_MAX_NS);
    client->closing->binding = farewell.binding;
    client->closing->size = farewell.size;
    memcpy(client->closing->payload, farewell.payload, farewell.size);

    uint64_t key = tr_netcode_id_key(server, client->client_id);
    uint32_t earlier = tr_u64_map_get(&server->closing_by_id, key);
    if (earlier != TR_NONE) tr_slot_free(server, earlier);
    client->state = TR_SLOT_CLOSING;
    tr_slot_unlist(server, slot);
    tr_u64_map_put(&server->closing_by_id, key, slot);
    server->binding_count += farewell.binding;

    if (client->lingers && !client->has_path) {
        tr_closing_abandon(server, slot, now_ns);
    } else if (is_over_limit(server, farewell.binding)) {
        finish_now(server, slot, now_ns);
    } else {
        send_farewell(server, slot, now_ns);
    }
}

void tr_netcode_server_finish_closing(tr_netcode_server *server, uint64_t now_ns) {
    for (uint32_t slot = 0; slot < server->slots.count; slot++) {
        if (server->slots.items[slot].state == TR_SLOT_CLOSING) finish_now(server, slot, now_ns);
    }
}

void tr_closing_abandon(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    tr_netcode_slot *client = &server->slots.items[slot];
    if (!client->closing->binding) {
        tr_slot_free(server, slot);
    } else if (client->state == TR_SLOT_CLOSING) {
        client->state = TR_SLOT_UNDELIVERED;
        client->closing->deadline_ns = now_ns + UNDELIVERED_NS;
    }
}

void tr_closing_update(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    const tr_netcode_slot *client = &server->slots.items[slot];
    bool is_over = now_ns >= client->closing->deadline_ns;
    if (client->state == TR_SLOT_UNDELIVERED) {
        if (is_over) tr_slot_free(server, slot);
    } else if (is_over) {
        send_disconnects(server, slot);
        tr_closing_abandon(server, slot, now_ns);
    } else if (tr_elapsed(client->sent_ns, now_ns) >= TR_NETCODE_RESEND_NS) {
        send_farewell(server, slot, now_ns);
    }
}

void tr_closing_release(tr_netcode_server *server, uint32_t slot) {
    const tr_netcode_slot *client = &server->slots.items[slot];
    tr_u64_map_remove(&server->closing_by_id, tr_netcode_id_key(server, client->client_id));
    server->binding_count -= client->closing->binding;
    free(client->closing);
}

/* It binds only once, or a client that never answers could never return. */
bool tr_closing_redeliver(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    uint32_t earlier =
        tr_u64_map_get(&server->closing_by_id, tr_netcode_id_key(server, server->slots.items[slot].client_id));
    const closing *farewell = earlier == TR_NONE ? NULL : server->slots.items[earlier].closing;
    if (!farewell || !farewell->binding) return false;
    tr_netcode_server_close(server, slot, now_ns,
                            (tr_netcode_farewell){.payload = farewell->payload, .size = farewell->size});
    return true;
}

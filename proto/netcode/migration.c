/* Connection migration with path validation, after RFC 9000, sections 8.2 and 9. A client's address changes when its
 * NAT rebinds or it leaves Wi-Fi. Its ordinary packets then come from a stranger, and are dropped unread.
 *
 *     client                                     server
 *     probe: slot, no cookie     ------------>   authentic, and from another path
 *                                <------------   challenge, to that path: a cookie
 *     probe: slot, the cookie    ------------>   the slot moves
 *
 * A probe is sealed and passes the replay window, so it cannot be forged or used twice. The cookie is a MAC of the path
 * and the slot's serial, so only someone who holds the keys and receives at that path can return it, and only until the
 * slot next moves. Until then the path gets one challenge for each probe, which is no larger, and no state. A slot
 * that is still heard on its old path stays there, so an eavesdropper that races copies of probes gains nothing. */
#include <sodium.h>

#include "proto/netcode/server_internal.h"

#define OLD_PATH_SILENT_NS (200 * TR_NS_PER_MS)
#define COOKIE_LIFE_NS (5 * TR_NS_PER_S)

/* When it was made, then the MAC. */
static void make_cookie(const tr_netcode_server *server, uint32_t slot, const tr_path *path, uint64_t made_ns,
                        uint8_t cookie[TR_NETCODE_COOKIE_SIZE]) {
    uint64_t facts[] = {made_ns, server->slots.items[slot].path_serial,
                        tr_admission_path_key(&server->admission, path)};
    tr_put_uint(tr_put_uint(cookie, made_ns, 8), tr_admission_hash(&server->admission, facts, sizeof facts), 8);
}

static bool cookie_is_valid(const tr_netcode_server *server, uint32_t slot, const tr_path *path, uint64_t now_ns,
                            const uint8_t cookie[TR_NETCODE_COOKIE_SIZE]) {
    uint64_t made_ns = tr_take_uint(&(tr_byte_cursor){.at = cookie, .left = 8}, 8);
    uint8_t expected[TR_NETCODE_COOKIE_SIZE];
    make_cookie(server, slot, path, made_ns, expected);
    return sodium_memcmp(cookie, expected, sizeof expected) == 0 && tr_elapsed(made_ns, now_ns) < COOKIE_LIFE_NS;
}

static void send_challenge(tr_netcode_server *server, uint32_t slot, const tr_path *path,
                           const uint8_t cookie[TR_NETCODE_COOKIE_SIZE]) {
    tr_slot_send(
        server, slot, path,
        (tr_netcode_packet){.type = TR_NETCODE_PATH_CHALLENGE, .body = cookie, .size = TR_NETCODE_COOKIE_SIZE});
}

static void move(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, const tr_path *path) {
    tr_netcode_slot *client = &server->slots.items[slot];
    tr_path from = client->path;
    tr_slot_set_path(server, slot, path);
    client->heard_ns = now_ns;
    server->stats.migrations++;
    tr_slot_send_keep_alive(server, slot, &server->options.sink);
    if (client->state == TR_SLOT_OPEN) server->options.handlers.moved(server->options.handlers.context, slot, &from);
}

tr_drop tr_migration_on_probe(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                              const tr_netcode_packet *packet) {
    uint32_t slot = packet->slot;
    if (slot >= server->slots.count || server->slots.items[slot].state == TR_SLOT_FREE) return TR_DROP_UNKNOWN_SENDER;
    tr_netcode_slot *client = &server->slots.items[slot];
    bool is_newest = packet->sequence >= client->window.end;
    uint8_t cookie[TR_NETCODE_COOKIE_SIZE];
    tr_drop drop = tr_slot_unseal(server, slot, packet, cookie);
    if (drop) return drop;

    if (tr_slot_at(server, path) == slot) {
        client->heard_ns = now_ns;
    } else if (!is_newest || tr_elapsed(client->heard_ns, now_ns) < OLD_PATH_SILENT_NS) {
        return TR_DROP_LATE;
    } else if (cookie_is_valid(server, slot, path, now_ns, cookie)) {
        move(server, slot, now_ns, path);
    } else {
        make_cookie(server, slot, path, now_ns, cookie);
        send_challenge(server, slot, path, cookie);
    }
    return TR_DROP_NONE;
}

/* Some NATs go on delivering to the old address, so that the client notices nothing. A challenge with no cookie tells
 * it. */
void tr_migration_update(tr_netcode_server *server, uint32_t slot, uint64_t now_ns) {
    static const uint8_t no_cookie[TR_NETCODE_COOKIE_SIZE];
    tr_netcode_slot *client = &server->slots.items[slot];
    if (tr_elapsed(TR_MAX(client->heard_ns, client->prompted_ns), now_ns) < TR_NETCODE_PATH_SILENCE_NS) return;
    client->prompted_ns = now_ns;
    if (client->has_path && client->path.connection == 0) send_challenge(server, slot, &client->path, no_cookie);
}

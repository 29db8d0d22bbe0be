#include "tests/proto/netcode/lobby.h"

#include "tests/support/unit.h"

enum { STEP_MS = 50 };

static const tr_address SERVER = {.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 1}, .port = 7777};

static uint8_t *reserve_for_server(void *context, const tr_path *path, size_t size) {
    lobby *room = context;
    assert_true(size <= TR_DATAGRAM_MAX);
    tr_vector_push(&room->letters, (letter){.from = SERVER, .to = path->remote, .size = size});
    return room->letters.items[room->letters.count - 1].bytes;
}

static uint8_t *reserve_for_guest(void *context, const tr_path *path, size_t size) {
    guest *sender = context;
    uint8_t *bytes = reserve_for_server(sender->room, path, size);
    sender->room->letters.items[sender->room->letters.count - 1].from = sender->address;
    return bytes;
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    (void)user_data;
    assert_int_equal(tr_netcode_server_find(((lobby *)context)->server, client_id), slot);
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    lobby *room = context;
    room->payloads++;
    tr_netcode_server_send(room->server, slot, room->now_ns, payload, size,
                           &(tr_datagram_sink){reserve_for_server, room});
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    (void)slot;
    ((lobby *)context)->left[why]++;
}

lobby *lobby_open(uint32_t clients_max) {
    lobby *room = tr_alloc(1, sizeof *room);
    room->now_ns = 100 * TR_NS_PER_S;
    room->policy = (tr_netcode_policy){
        .key = tr_key_generate(), .clients_max = clients_max, .handshakes_per_s = 20000, .addresses = {1, {SERVER}}};
    room->server =
        tr_netcode_server_create(&(tr_netcode_server_options){.protocol_id = TR_PROTOCOL_ID_DEFAULT,
                                                              .policy = room->policy,
                                                              .handlers = {room, on_joined, on_payload, on_leaving},
                                                              .sink = {reserve_for_server, room}});
    return room;
}

void lobby_close(lobby *room) {
    for (uint32_t i = 0; i < room->guests.count; i++) {
        tr_netcode_client_destroy(room->guests.items[i]->client);
        free(room->guests.items[i]);
    }
    tr_netcode_server_destroy(room->server);
    tr_vector_free(&room->guests);
    tr_vector_free(&room->letters);
    free(room);
}

uint64_t lobby_unix_s(const lobby *room) {
    return 1700000000 + room->now_ns / TR_NS_PER_S;
}

tr_token_options lobby_token_options(const lobby *room, uint64_t client_id) {
    return (tr_token_options){
        .client_id = client_id, .now_s = lobby_unix_s(room), .timeout_s = 5, .servers = &SERVER, .server_count = 1};
}

tr_token lobby_mint(tr_token_options options, const tr_key *key) {
    uint8_t bytes[TR_TOKEN_SIZE];
    tr_token token;
    assert_int_equal(tr_token_mint(&options, key, bytes, NULL), TR_OK);
    assert_int_equal(tr_token_read(bytes, sizeof bytes, &token, NULL), TR_OK);
    return token;
}

guest *lobby_invite(lobby *room, tr_token token) {
    guest *added = tr_alloc(1, sizeof *added);
    added->room = room;
    added->address =
        (tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 2}, .port = (uint16_t)room->guests.count};
    added->client = tr_netcode_client_create(&token, (tr_datagram_sink){reserve_for_guest, added}, room->now_ns,
                                             lobby_unix_s(room));
    tr_vector_push(&room->guests, added);
    return added;
}

guest *lobby_invite_id(lobby *room, uint64_t client_id) {
    return lobby_invite(room, lobby_mint(lobby_token_options(room, client_id), &room->policy.key));
}

tr_drop lobby_post(lobby *room, const letter *datagram) {
    return tr_netcode_server_receive(room->server, room->now_ns, lobby_unix_s(room),
                                     &(tr_path){.remote = datagram->from}, datagram->bytes, datagram->size);
}

static guest *guest_at(const lobby *room, const tr_address *address) {
    for (uint32_t i = address->port; i < room->guests.count; i++) {
        guest *candidate = room->guests.items[i];
        if (!candidate->dead && tr_address_equal(&candidate->address, address)) return candidate;
    }
    return NULL;
}

static void deliver(lobby *room, letter datagram) {
    guest *sender = guest_at(room, &datagram.from), *receiver = guest_at(room, &datagram.to);
    uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    if (sender) sender->last_sent = datagram;
    if (tr_random_chance(&room->random, room->loss)) return;
    if (tr_address_equal(&datagram.to, &SERVER)) lobby_post(room, &datagram);
    if (!receiver) return;
    receiver->payloads += tr_netcode_client_receive(receiver->client, room->now_ns, &datagram.from, datagram.bytes,
                                                    datagram.size, payload) > 0;
}

void lobby_run(lobby *room, unsigned duration_ms) {
    for (unsigned spent_ms = 0; spent_ms < duration_ms; spent_ms += STEP_MS) {
        room->now_ns += STEP_MS * TR_NS_PER_MS;
        for (uint32_t i = 0; i < room->guests.count; i++) {
            if (!room->guests.items[i]->dead) tr_netcode_client_update(room->guests.items[i]->client, room->now_ns);
        }
        tr_netcode_server_update(room->server, room->now_ns, lobby_unix_s(room));
        for (uint32_t i = 0; i < room->letters.count; i++) deliver(room, room->letters.items[i]);
        room->letters.count = 0;
    }
}

uint64_t lobby_drops(const lobby *room, tr_drop drop) {
    return tr_netcode_server_get_stats(room->server).drops[drop];
}

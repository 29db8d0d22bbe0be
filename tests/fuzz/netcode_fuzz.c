/* A netcode server and client against datagrams from a few addresses. Random bytes would never pass a tag, so the input
 * is a list of steps, most of which seal its bytes with a real token's keys, or bend what the other end has just said.
 */
#include <assert.h>

#include "base/clock.h"
#include "proto/netcode/client.h"
#include "proto/netcode/packet.h"
#include "proto/netcode/server.h"

enum { UNIX_S = 1700000000, TOKENS = 4, CLIENTS_MAX = 2, PORTS = 3 };

static const tr_address SERVER = {.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 1}, .port = 7777};
static const tr_key KEY = {{1}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct captured {
    size_t size;
    uint8_t bytes[TR_DATAGRAM_MAX];
} captured;

typedef struct scene {
    tr_netcode_server *server;
    tr_netcode_client *client;
    tr_token token;
    uint64_t now_ns;
    uint32_t sessions;
    captured to_server, to_client; /* the latest each way */
} scene;

static uint8_t *capture(void *context, const tr_path *path, size_t size) {
    (void)path;
    captured *datagram = context;
    assert(size <= TR_DATAGRAM_MAX);
    datagram->size = size;
    return datagram->bytes;
}

static void close_slot(scene *on, uint32_t slot, bool binding) {
    tr_netcode_server_close(on->server, slot, on->now_ns, (tr_netcode_farewell){(const uint8_t *)"bye", 3, binding});
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    scene *on = context;
    tr_user_data data;
    tr_user_data_read(user_data, &data, NULL);
    assert(tr_netcode_server_find(on->server, client_id) == slot);
    on->sessions++;
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    scene *on = context;
    tr_netcode_server_send(on->server, slot, on->now_ns, payload, size, &(tr_datagram_sink){capture, &on->to_client});
    if (payload[0] > 1) return;
    close_slot(on, slot, payload[0]);
    on->sessions--;
}

static void on_moved(void *context, uint32_t slot, const tr_path *from) {
    (void)from;
    const scene *on = context;
    assert(tr_netcode_server_slot_at(on->server, tr_netcode_server_path(on->server, slot)) == slot);
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    scene *on = context;
    on->sessions--;
    if (why == TR_NETCODE_LEFT_REPLACED) close_slot(on, slot, false);
}

static void restart_client(scene *on, uint64_t client_id, const uint8_t *user_data) {
    uint8_t bytes[TR_TOKEN_SIZE];
    tr_token_options options = {.client_id = client_id,
                                .now_s = UNIX_S,
                                .timeout_s = 2,
                                .servers = &SERVER,
                                .server_count = 1,
                                .user_data = user_data};
    tr_token_mint(&options, &KEY, bytes, NULL);
    tr_token_read(bytes, sizeof bytes, &on->token, NULL);
    tr_netcode_client_destroy(on->client);
    on->client = tr_netcode_client_create(&on->token, (tr_datagram_sink){capture, &on->to_server}, on->now_ns, UNIX_S);
    tr_netcode_client_update(on->client, on->now_ns);
}

static void exchange(scene *on, const tr_path *path) {
    captured datagram = on->to_server;
    uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    tr_netcode_server_receive(on->server, on->now_ns, UNIX_S + on->now_ns / TR_NS_PER_S, path, datagram.bytes,
                              datagram.size);
    datagram = on->to_client;
    tr_netcode_client_receive(on->client, on->now_ns, &SERVER, datagram.bytes, datagram.size, payload);
}

static void seal_input(scene *on, tr_byte_cursor *input, const tr_key *key, captured *out) {
    uint8_t body[TR_NETCODE_PAYLOAD_MAX];
    tr_netcode_packet packet = {.type = tr_take_uint(input, 1) % 16, .body = body};
    packet.sequence = tr_take_uint(input, (unsigned)(1 + tr_take_uint(input, 1) % 8));
    packet.slot = (uint32_t)tr_take_uint(input, 1);
    packet.size = tr_take_uint(input, 2) % (sizeof body + 1);
    tr_take_raw(input, body, packet.size);
    tr_netcode_seal(&packet, on->token.sealed.protocol_id, key, NULL, &(tr_datagram_sink){capture, out});
}

static void step(scene *on, tr_byte_cursor *input) {
    uint8_t choice = (uint8_t)tr_take_uint(input, 1), user_data[TR_USER_DATA_SIZE] = {1};
    tr_path path = {.remote = {.family = TR_ADDRESS_IPV4, .port = choice / 16 % PORTS}};
    captured *datagram = choice & 128 ? &on->to_client : &on->to_server;
    switch (choice % 16) {
    case 0:
        datagram->size = tr_take_uint(input, 2) % (TR_DATAGRAM_MAX + 1);
        tr_take_raw(input, datagram->bytes, datagram->size);
        break;
    case 1: datagram->bytes[tr_take_uint(input, 2) % TR_DATAGRAM_MAX] ^= 1 << choice / 32; break;
    case 2: seal_input(on, input, &on->token.shared.client_key, &on->to_server); break;
    case 3: seal_input(on, input, &on->token.shared.server_key, &on->to_client); break;
    case 4:
        tr_take_raw(input, user_data, 4);
        restart_client(on, tr_take_uint(input, 1) % TOKENS, user_data);
        break;
    case 5: tr_netcode_client_send(on->client, on->now_ns, &(uint8_t){(uint8_t)tr_take_uint(input, 1)}, 1); break;
    case 6: tr_netcode_server_path_closed(on->server, on->now_ns, &path); break;
    case 7: tr_netcode_client_unreachable(on->client, on->now_ns, "unreachable"); break;
    case 8:
    case 9:
        on->now_ns += tr_take_uint(input, 1) * 4 * TR_NS_PER_MS;
        tr_netcode_server_update(on->server, on->now_ns, UNIX_S + on->now_ns / TR_NS_PER_S);
        tr_netcode_client_update(on->client, on->now_ns);
        break;
    default: break;
    }
    exchange(on, &path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scene on = {0};
    tr_token_read(data, size, &on.token, NULL);
    on.server = tr_netcode_server_create(&(tr_netcode_server_options){
        .protocol_id = TR_PROTOCOL_ID_DEFAULT,
        .policy = {.key = KEY, .clients_max = CLIENTS_MAX, .handshakes_per_s = 1000, .addresses = {1, {SERVER}}},
        .handlers = {&on, on_joined, on_payload, on_moved, on_leaving},
        .sink = {capture, &on.to_client}});
    restart_client(&on, 0, NULL);
    tr_byte_cursor input = {.at = data, .left = size};
    while (input.left > 0) {
        step(&on, &input);
        tr_netcode_server_stats stats = tr_netcode_server_get_stats(on.server);
        assert(stats.clients == on.sessions && stats.clients <= CLIENTS_MAX && stats.closing <= TOKENS);
    }
    tr_netcode_client_failure(on.client, &(tr_error){0});
    tr_netcode_client_destroy(on.client);
    tr_netcode_server_destroy(on.server);
    return 0;
}

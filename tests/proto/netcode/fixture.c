#include "tests/proto/netcode/fixture.h"

#include "tests/support/unit.h"

enum { STEP_MS = 50 };

static const tr_address SERVER = {.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 1}, .port = 7777};

static uint8_t *reserve_for_server(void *context, const tr_path *path, size_t size) {
    fixture *net = context;
    assert_true(size <= TR_DATAGRAM_MAX);
    tr_vector_push(&net->datagrams, (test_datagram){.from = SERVER, .to = path->remote, .size = size});
    return net->datagrams.items[net->datagrams.count - 1].bytes;
}

static uint8_t *reserve_for_client(void *context, const tr_path *path, size_t size) {
    test_client *sender = context;
    uint8_t *bytes = reserve_for_server(sender->net, path, size);
    sender->net->datagrams.items[sender->net->datagrams.count - 1].from = sender->address;
    return bytes;
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    (void)user_data;
    assert_int_equal(tr_netcode_server_find(((fixture *)context)->server, client_id), slot);
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    fixture *net = context;
    net->payloads++;
    tr_netcode_server_send(net->server, slot, net->now_ns, payload, size, &(tr_datagram_sink){reserve_for_server, net});
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    fixture *net = context;
    net->left[why]++;
    if (why == TR_NETCODE_LEFT_REPLACED) {
        tr_netcode_server_close(net->server, slot, net->now_ns,
                                (tr_netcode_farewell){&(uint8_t){FAREWELL_REPLACED}, 1, false});
    } else if (net->lingers) {
        tr_netcode_server_linger(net->server, slot);
    }
}

static void on_moved(void *context, uint32_t slot, const tr_path *from) {
    (void)slot, (void)from;
    ((fixture *)context)->moves++;
}

void fixture_close_slot(fixture *net, uint64_t client_id, uint8_t farewell, bool binding) {
    uint32_t slot = tr_netcode_server_find(net->server, client_id);
    tr_netcode_server_close(net->server, slot, net->now_ns, (tr_netcode_farewell){&farewell, 1, binding});
}

fixture *fixture_open(uint32_t clients_max) {
    fixture *net = tr_alloc(1, sizeof *net);
    net->now_ns = 100 * TR_NS_PER_S;
    net->policy = (tr_netcode_policy){
        .key = tr_key_generate(), .clients_max = clients_max, .handshakes_per_s = 20000, .addresses = {1, {SERVER}}};
    net->server = tr_netcode_server_create(
        &(tr_netcode_server_options){.protocol_id = TR_PROTOCOL_ID_DEFAULT,
                                     .policy = net->policy,
                                     .handlers = {net, on_joined, on_payload, on_moved, on_leaving},
                                     .sink = {reserve_for_server, net}});
    return net;
}

void fixture_close(fixture *net) {
    for (uint32_t i = 0; i < net->clients.count; i++) {
        tr_netcode_client_destroy(net->clients.items[i]->client);
        free(net->clients.items[i]);
    }
    tr_netcode_server_destroy(net->server);
    tr_vector_free(&net->clients);
    tr_vector_free(&net->datagrams);
    free(net);
}

uint64_t fixture_unix_s(const fixture *net) {
    return 1700000000 + net->now_ns / TR_NS_PER_S;
}

tr_token_options fixture_token_options(const fixture *net, uint64_t client_id) {
    return (tr_token_options){
        .client_id = client_id, .now_s = fixture_unix_s(net), .timeout_s = 5, .servers = &SERVER, .server_count = 1};
}

tr_token fixture_mint(tr_token_options options, const tr_key *key) {
    uint8_t bytes[TR_TOKEN_SIZE];
    tr_token token;
    assert_int_equal(tr_token_mint(&options, key, bytes, NULL), TR_OK);
    assert_int_equal(tr_token_read(bytes, sizeof bytes, &token, NULL), TR_OK);
    return token;
}

test_client *fixture_add_client(fixture *net, tr_token token) {
    test_client *added = tr_alloc(1, sizeof *added);
    added->net = net;
    added->address =
        (tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 2}, .port = (uint16_t)net->clients.count};
    added->client = tr_netcode_client_create(&token, (tr_datagram_sink){reserve_for_client, added}, net->now_ns,
                                             fixture_unix_s(net));
    tr_vector_push(&net->clients, added);
    return added;
}

test_client *fixture_add_client_id(fixture *net, uint64_t client_id) {
    return fixture_add_client(net, fixture_mint(fixture_token_options(net, client_id), &net->policy.key));
}

tr_drop fixture_inject(fixture *net, const test_datagram *datagram) {
    return tr_netcode_server_receive(net->server, net->now_ns, fixture_unix_s(net),
                                     &(tr_path){.remote = datagram->from}, datagram->bytes, datagram->size);
}

static test_client *client_at(const fixture *net, const tr_address *address) {
    if (tr_address_equal(address, &SERVER)) return NULL;
    for (uint32_t i = 0; i < net->clients.count; i++) {
        test_client *candidate = net->clients.items[(address->port + i) % net->clients.count];
        bool lives_there =
            tr_address_equal(&candidate->address, address) || tr_address_equal(&candidate->old_address, address);
        if (!candidate->dead && lives_there) return candidate;
    }
    return NULL;
}

static void deliver(fixture *net, test_datagram datagram) {
    test_client *sender = client_at(net, &datagram.from), *receiver = client_at(net, &datagram.to);
    uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    if (sender) sender->last_sent = datagram;
    if (net->tap) net->tap(net, &datagram);
    if ((sender && sender->is_cut_off) || (receiver && receiver->is_cut_off)) return;
    if (tr_random_chance(&net->random, net->loss)) return;
    if (tr_address_equal(&datagram.to, &SERVER)) fixture_inject(net, &datagram);
    if (!receiver) return;
    if (!tr_netcode_client_receive(receiver->client, net->now_ns, &datagram.from, datagram.bytes, datagram.size,
                                   payload))
        return;
    receiver->payloads++;
    receiver->last_payload = payload[0];
}

void fixture_run(fixture *net, unsigned duration_ms) {
    for (unsigned spent_ms = 0; spent_ms < duration_ms; spent_ms += STEP_MS) {
        net->now_ns += STEP_MS * TR_NS_PER_MS;
        for (uint32_t i = 0; i < net->clients.count; i++) {
            if (!net->clients.items[i]->dead) tr_netcode_client_update(net->clients.items[i]->client, net->now_ns);
        }
        tr_netcode_server_update(net->server, net->now_ns, fixture_unix_s(net));
        for (uint32_t i = 0; i < net->datagrams.count; i++) deliver(net, net->datagrams.items[i]);
        net->datagrams.count = 0;
    }
}

uint64_t fixture_drops(const fixture *net, tr_drop drop) {
    return tr_netcode_server_get_stats(net->server).drops[drop];
}

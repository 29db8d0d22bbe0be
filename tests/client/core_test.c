/* The client's core with no socket and no clock. Its transport is two queues in memory, and its server is netcode's. */
#include "base/clock.h"
#include "base/memory.h"
#include "client/core/transport.h"
#include "proto/netcode/server.h"
#include "tests/support/unit.h"

enum { UNIX_S = 1700000000, CLIENT_ID = 7 };

typedef struct datagram {
    uint8_t bytes[TR_DATAGRAM_MAX];
    size_t size;
} datagram;

typedef struct fixture {
    tr_transport transport;
    TR_VECTOR(datagram) up, down;
    uint32_t opens, closes, destroys, payloads;
    bool has_token;
    uint64_t now_ns;
    tr_key key;
    tr_address address;
    tr_netcode_server *server;
    tr_client *client;
} fixture;

static tr_status open_transport(tr_transport *transport, const tr_address *server, tr_error *error) {
    (void)error;
    fixture *f = (fixture *)transport;
    assert_true(tr_address_equal(server, &f->address));
    f->opens++;
    f->up.count = f->down.count = 0;
    return TR_OK;
}

static void send_up(tr_transport *transport, const uint8_t *bytes, size_t size) {
    fixture *f = (fixture *)transport;
    tr_vector_push(&f->up, (datagram){.size = size});
    memcpy(f->up.items[f->up.count - 1].bytes, bytes, size);
}

static void close_transport(tr_transport *transport) {
    ((fixture *)transport)->closes++;
}

static void destroy_transport(tr_transport *transport) {
    ((fixture *)transport)->destroys++;
}

static uint8_t *reserve_down(void *context, const tr_path *path, size_t size) {
    (void)path;
    fixture *f = context;
    tr_vector_push(&f->down, (datagram){.size = size});
    return f->down.items[f->down.count - 1].bytes;
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    (void)context, (void)slot, (void)user_data;
    assert_int_equal(client_id, CLIENT_ID);
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    (void)slot, (void)payload, (void)size;
    ((fixture *)context)->payloads++;
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    (void)context, (void)slot, (void)why;
}

static tr_status mint(void *user, tr_string *token, tr_error *error) {
    fixture *f = user;
    if (!f->has_token) return tr_fail(error, TR_ERR_IO, "the issuer is down");
    uint8_t bytes[TR_TOKEN_SIZE];
    tr_token_options options = {.client_id = CLIENT_ID, .now_s = UNIX_S, .servers = &f->address, .server_count = 1};
    assert_int_equal(tr_token_mint(&options, &f->key, bytes, NULL), TR_OK);
    tr_string_set_bytes(token, (const char *)bytes, sizeof bytes);
    return TR_OK;
}

static int open_fixture(void **state) {
    fixture *f = *state = tr_alloc(1, sizeof *f);
    f->transport =
        (tr_transport){.open = open_transport, .send = send_up, .close = close_transport, .destroy = destroy_transport};
    f->key = tr_key_generate();
    f->has_token = true;
    f->address = (tr_address){.ip = {127, 0, 0, 1}, .port = 7777, .family = TR_ADDRESS_IPV4};
    f->server = tr_netcode_server_create(&(tr_netcode_server_options){
        .protocol_id = TR_PROTOCOL_ID_DEFAULT,
        .policy = {.key = f->key, .clients_max = 4, .handshakes_per_s = 1000, .addresses = {1, {f->address}}},
        .handlers = {.context = f, .joined = on_joined, .payload = on_payload, .leaving = on_leaving},
        .sink = {reserve_down, f},
    });
    return 0;
}

static int close_fixture(void **state) {
    fixture *f = *state;
    tr_client_destroy(f->client);
    assert_int_equal(f->destroys, 1);
    tr_netcode_server_destroy(f->server);
    tr_vector_free(&f->up);
    tr_vector_free(&f->down);
    free(f);
    return 0;
}

static void create(fixture *f, uint32_t rejoin_ms, float latency_ms) {
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.token_source = mint;
    options.user = f;
    options.rejoin_ms = rejoin_ms;
    options.conditions.latency_ms = latency_ms;
    f->client = tr_client_create_over(&f->transport, &options, f->now_ns, UNIX_S, NULL);
    assert_non_null(f->client);
}

/* Datagrams take no time, so the clock moves only when there are none, and then straight to the client's deadline. */
static void step(fixture *f) {
    if (f->up.count == 0) f->now_ns = TR_MAX(f->now_ns, tr_client_deadline_ns(f->client));
    tr_path path = {.remote = {.ip = {127, 0, 0, 1}, .port = (uint16_t)(1000 + f->opens), .family = TR_ADDRESS_IPV4}};
    for (uint32_t i = 0; i < f->up.count; i++) {
        tr_netcode_server_receive(f->server, f->now_ns, UNIX_S, &path, f->up.items[i].bytes, f->up.items[i].size);
    }
    f->up.count = 0;
    for (uint32_t i = 0; i < f->down.count; i++) {
        tr_client_receive(f->client, f->now_ns, f->down.items[i].bytes, f->down.items[i].size);
    }
    f->down.count = 0;
    tr_client_advance(f->client, f->now_ns);
}

static void run_until(fixture *f, tr_client_state wanted) {
    for (int i = 0; i < 1000 && tr_client_get_state(f->client) != wanted; i++) step(f);
    assert_int_equal(tr_client_get_state(f->client), wanted);
}

TEST(it_shakes_hands_and_greets_in_no_time_at_all) {
    fixture *f = *state;
    create(f, 0, 0);
    run_until(f, TR_CLIENT_JOINING);
    step(f);
    assert_int_equal(f->now_ns, 0);
    assert_true(f->payloads > 0);

    tr_client_close(f->client);
    run_until(f, TR_CLIENT_CLOSED);
    assert_int_equal(f->closes, 1);
    assert_int_equal(tr_client_deadline_ns(f->client), UINT64_MAX);
}

TEST(its_deadline_covers_datagrams_that_the_conditioner_delays) {
    fixture *f = *state;
    create(f, 0, 40);
    run_until(f, TR_CLIENT_JOINING);
    assert_int_equal(f->now_ns, 2 * 40 * TR_NS_PER_MS);
}

TEST(a_datagram_that_is_too_long_is_ignored) {
    fixture *f = *state;
    create(f, 0, 40);
    static const uint8_t oversized[4 * TR_DATAGRAM_MAX];
    tr_client_receive(f->client, 0, oversized, sizeof oversized);
    assert_int_equal(tr_client_get_stats(f->client)->packets_received, 0);
    run_until(f, TR_CLIENT_JOINING);
}

TEST(a_failed_transport_closes_the_client_with_its_reason) {
    fixture *f = *state;
    create(f, 0, 0);
    run_until(f, TR_CLIENT_JOINING);
    tr_client_transport_failed(f->client, f->now_ns, "the stream was reset");
    assert_int_equal(tr_client_advance(f->client, f->now_ns), TR_CLIENT_CLOSED);
    assert_string_equal(tr_client_close_reason(f->client), "the stream was reset");
}

TEST(a_failed_transport_is_opened_again_once_there_is_a_token) {
    fixture *f = *state;
    create(f, 30000, 0);
    run_until(f, TR_CLIENT_JOINING);
    f->has_token = false;
    tr_client_transport_failed(f->client, f->now_ns, "the stream was reset");
    while (f->now_ns < 5 * TR_NS_PER_S) step(f);
    assert_int_equal(tr_client_get_state(f->client), TR_CLIENT_REJOINING);
    assert_int_equal(f->opens, 1);

    f->has_token = true;
    run_until(f, TR_CLIENT_JOINING);
    assert_int_equal(f->opens, 2);
}

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(it_shakes_hands_and_greets_in_no_time_at_all),
        FIXTURE_TEST(its_deadline_covers_datagrams_that_the_conditioner_delays),
        FIXTURE_TEST(a_datagram_that_is_too_long_is_ignored),
        FIXTURE_TEST(a_failed_transport_closes_the_client_with_its_reason),
        FIXTURE_TEST(a_failed_transport_is_opened_again_once_there_is_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

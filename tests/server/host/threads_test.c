/* What the daemon's threads share: the pool, the log, the socket and netcode's sealing. It also runs under TSan. */
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/thread_pool.h"
#include "proto/netcode/client.h"
#include "proto/netcode/packet.h"
#include "proto/netcode/server.h"
#include "server/host/log.h"
#include "server/host/udp.h"
#include "tests/support/unit.h"

enum { WORKERS = 4, ITEMS = 1000, CLIENTS = 8 };

static void run_on_pool(tr_parallel_for job) {
    tr_thread_pool *pool = tr_thread_pool_create(WORKERS, NULL);
    tr_thread_pool_run(pool, job);
    tr_thread_pool_destroy(pool);
}

typedef struct visit_counts {
    unsigned by_item[ITEMS], by_worker[WORKERS];
} visit_counts;

static void count_items(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    visit_counts *counts = context;
    for (uint32_t i = begin; i < end; i++) counts->by_item[i]++;
    counts->by_worker[worker] += end - begin;
}

TEST(each_item_is_done_once_and_its_result_is_visible) {
    tr_thread_pool *pool = tr_thread_pool_create(WORKERS, NULL);
    visit_counts counts = {0};
    for (uint32_t count = 0; count < ITEMS; count++)
        tr_thread_pool_run(pool, (tr_parallel_for){count_items, &counts, count, 1 + count % 7});
    for (uint32_t i = 0; i < ITEMS; i++) assert_int_equal(counts.by_item[i], ITEMS - 1 - i);
    tr_thread_pool_destroy(pool);
}

/* Returns only once all workers are inside it, so that what follows really runs side by side. */
static void meet(atomic_uint *present) {
    atomic_fetch_add(present, 1);
    while (atomic_load(present) < WORKERS) sched_yield();
}

typedef struct log_writers {
    atomic_uint present;
    tr_log *log;
} log_writers;

static void write_lines(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)begin, (void)end;
    log_writers *all = context;
    meet(&all->present);
    for (int i = 0; i < 1000; i++) tr_log_say(all->log, TR_LOG_INFO, "%u %0200d", worker, i);
}

TEST(a_log_that_nobody_reads_drops_lines_and_holds_up_no_thread) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    log_writers all = {.log = tr_log_open(ends[1])};
    run_on_pool((tr_parallel_for){write_lines, &all, WORKERS, 1});
    uint64_t lines = tr_log_dropped(all.log);
    assert_true(lines > 1000);
    for (char block[4096]; lines < WORKERS * 1000;) {
        ssize_t size = read(ends[0], block, sizeof block);
        for (ssize_t i = 0; i < size; i++) lines += block[i] == '\n';
    }
    assert_int_equal(lines, WORKERS * 1000);
    tr_log_close(all.log);
    close(ends[0]);
    close(ends[1]);
}

typedef struct endpoint {
    tr_udp *udp;
    tr_udp_sender *sender;
    tr_netcode_client *client;
    size_t bytes_received;
} endpoint;

typedef struct exchange {
    atomic_uint present;
    endpoint server_endpoint, clients[CLIENTS];
    tr_udp_sender *outboxes[WORKERS];
    tr_netcode_server *server;
    unsigned joined;
} exchange;

static endpoint open_endpoint(const char *text) {
    tr_udp_options options = {.buffer_bytes = 1 << 20, .gso = true};
    assert_int_equal(tr_address_parse(text, &options.address, NULL), TR_OK);
    tr_udp *udp = tr_udp_open(&options, NULL);
    assert_non_null(udp);
    return (endpoint){.udp = udp, .sender = tr_udp_sender_create(udp)};
}

static void close_endpoint(endpoint *place) {
    tr_netcode_client_destroy(place->client);
    tr_udp_sender_destroy(place->sender);
    tr_udp_close(place->udp);
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    (void)slot, (void)client_id, (void)user_data;
    ((exchange *)context)->joined++;
}

static void pump(exchange *all, endpoint *place) {
    tr_datagram datagrams[TR_DATAGRAM_BATCH];
    uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    uint32_t count = tr_udp_receive(place->udp, datagrams);
    for (const tr_datagram *in = datagrams; in < datagrams + count; in++) {
        if (place->client) {
            place->bytes_received +=
                tr_netcode_client_receive(place->client, 0, &in->path.remote, in->bytes, in->size, payload);
        } else {
            tr_netcode_server_receive(all->server, in->arrived_ns, 0, &in->path, in->bytes, in->size);
        }
    }
    if (place->client) tr_netcode_client_update(place->client, 0);
    tr_udp_sender_flush(place->sender);
}

static void connect_all(exchange *all) {
    all->server_endpoint = open_endpoint("127.0.0.1:0");
    tr_netcode_server_options options = {.protocol_id = TR_PROTOCOL_ID_DEFAULT,
                                         .policy = {.key = tr_key_generate(),
                                                    .clients_max = CLIENTS,
                                                    .handshakes_per_s = 1000,
                                                    .addresses = {1, {*tr_udp_address(all->server_endpoint.udp)}}},
                                         .handlers = {.context = all, .joined = on_joined},
                                         .sink = tr_udp_sender_sink(all->server_endpoint.sender)};
    all->server = tr_netcode_server_create(&options);
    for (unsigned i = 0; i < CLIENTS; i++) {
        uint8_t bytes[TR_TOKEN_SIZE];
        tr_token token;
        tr_token_mint(&(tr_token_options){.client_id = i, .servers = options.policy.addresses.items, .server_count = 1},
                      &options.policy.key, bytes, NULL);
        tr_token_read(bytes, sizeof bytes, &token, NULL);
        endpoint *place = &all->clients[i];
        *place = open_endpoint("127.0.0.1:0");
        place->client = tr_netcode_client_create(&token, tr_udp_sender_sink(place->sender), 0, 0);
        while (tr_netcode_client_state(place->client) != TR_NETCODE_CONNECTED) {
            pump(all, place);
            pump(all, &all->server_endpoint);
        }
        tr_netcode_client_update(place->client, TR_NETCODE_RESEND_NS);
        pump(all, place);
    }
    pump(all, &all->server_endpoint);
}

/* Equal sizes, a shorter one, and a longer one: trains start, grow and end. */
static const size_t SIZES[] = {1200, 1200, 1200, 700, 700, 701, 1};

static void send_to_clients(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    static const uint8_t payload[TR_NETCODE_PAYLOAD_MAX];
    exchange *all = context;
    tr_datagram_sink sink = tr_udp_sender_sink(all->outboxes[worker]);
    meet(&all->present);
    for (uint32_t slot = begin; slot < end; slot++) {
        for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++)
            tr_netcode_server_send(all->server, slot, 0, payload, SIZES[i], &sink);
    }
    tr_udp_sender_flush(all->outboxes[worker]);
}

TEST(workers_seal_and_send_on_one_socket_and_every_datagram_arrives_whole) {
    exchange all = {0};
    connect_all(&all);
    assert_int_equal(all.joined, CLIENTS);
    for (int i = 0; i < WORKERS; i++) all.outboxes[i] = tr_udp_sender_create(all.server_endpoint.udp);
    run_on_pool((tr_parallel_for){send_to_clients, &all, CLIENTS, CLIENTS / WORKERS});
    for (endpoint *place = all.clients; place < all.clients + CLIENTS; place++) {
        while (place->bytes_received < 5702) pump(&all, place);
        assert_int_equal(place->bytes_received, 5702);
        close_endpoint(place);
    }
    for (int i = 0; i < WORKERS; i++) tr_udp_sender_destroy(all.outboxes[i]);
    tr_netcode_server_destroy(all.server);
    close_endpoint(&all.server_endpoint);
}

int main(void) {
    alarm(120); /* these tests fail by waiting for ever */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_done_once_and_its_result_is_visible),
        cmocka_unit_test(a_log_that_nobody_reads_drops_lines_and_holds_up_no_thread),
        cmocka_unit_test(workers_seal_and_send_on_one_socket_and_every_datagram_arrives_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

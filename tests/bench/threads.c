/* The speed-up from worker threads, without sockets: the benchmark's `crowd` on the daemon's worlds, connections, pool
 * and encryption. Mirrors decode every packet between ticks, off the clock. It prints one line of JSON, and fails
 * unless each number of threads sent the same bytes. */
#include <sched.h>
#include <sodium.h>
#include <stdio.h>
#include <uv.h>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "bench.generated.h"
#include "proto/netcode/packet.h"
#include "replication/replica/replica_set.h"
#include "server/world/hosting.h"

enum {
    TICK_HZ = 30,
    CLIENTS = 1000,
    WORLDS_MAX = 4,
    THREADS_MAX = 2,
    WARMUP_TICKS = 30,
    MEASURED_ROUNDS = 75,
    MEASURED_TICKS = MEASURED_ROUNDS * THREADS_MAX, /* a round is one tick from each CPU */
    CHUNK = 32
};

typedef struct sealed_payload {
    uint8_t plain[TR_PAYLOAD_MAX], sealed[TR_PAYLOAD_MAX + 32];
    size_t size;
} sealed_payload;

typedef struct bench_client {
    tr_connection *connection;
    tr_replica_set *mirror;
    tr_world *world;
    TR_VECTOR(sealed_payload) sent;
    uint64_t sequence, now_ns;
} bench_client;

typedef struct bench_server {
    tr_game *game;
    tr_world *worlds[WORLDS_MAX];
    uint32_t world_count, threads;
    bench_client clients[CLIENTS];
    tr_thread_pool *pool;
    tr_writer *writers[THREADS_MAX];
    uint64_t tick;
    crypto_generichash_state digest;
    double tick_ms[MEASURED_ROUNDS], worlds_ms[MEASURED_ROUNDS], connections_ms[MEASURED_ROUNDS]; /* means */
} bench_server;

static uint64_t now_of(const bench_server *server) {
    return server->tick * TR_NS_PER_S / TICK_HZ;
}

static void *require(void *made, const tr_error *error) {
    if (made) return made;
    fprintf(stderr, "threads: %s\n", error->message);
    exit(1);
}

static void log_line(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)user, (void)by_client;
    if (level >= TR_LOG_WARNING) fprintf(stderr, "%s: %s\n", world, text);
}

static void open_worlds(bench_server *server) {
    char clients[16], movers[16], side[32];
    snprintf(clients, sizeof clients, "%u", CLIENTS / server->world_count);
    snprintf(movers, sizeof movers, "%u", 10 * CLIENTS / server->world_count);
    snprintf(side, sizeof side, "%g", 2000 / sqrt(server->world_count));
    const tr_game_setting settings[] = {{"clients", clients, NULL}, {"movers", movers, NULL}, {"side", side, NULL}};

    tr_error error;
    const tr_registry *registry = require((void *)tr_module_registry(bench_module(), &error), &error);
    tr_game_options options = {.registry = registry,
                               .tick_hz = TICK_HZ,
                               .settings = settings,
                               .setting_count = TR_COUNT(settings),
                               .log = log_line};
    server->game = require(tr_game_create(&options, &error), &error);
    tr_level *level = require(tr_level_load(server->game, NULL, &error), &error);
    for (uint32_t i = 0; i < server->world_count; i++) {
        server->worlds[i] = tr_world_create(
            server->game,
            &(tr_world_options){.name = "bench", .level = level, .seed = i + 1, .last_id = tr_id_range_start(1, i)});
    }
    tr_level_release(level);
}

static bench_server *start(uint32_t world_count, uint32_t threads) {
    tr_error error;
    bench_server *server = tr_alloc(1, sizeof *server);
    server->world_count = world_count;
    server->threads = threads;
    server->pool = require(tr_thread_pool_create(threads, &error), &error);
    open_worlds(server);
    crypto_generichash_init(&server->digest, NULL, 0, crypto_generichash_BYTES);

    tr_schema *schema = tr_game_schema(server->game);
    for (uint32_t i = 0; i < THREADS_MAX; i++) server->writers[i] = tr_writer_create(schema);
    for (uint32_t i = 0; i < CLIENTS; i++) {
        tr_connection_options options = {
            .schema = schema, .client_id = i + 1, .tick_hz = TICK_HZ, .rate_max = 100000, .rate_min = 32000};
        server->clients[i].connection = tr_connection_create(&options);
        server->clients[i].mirror = tr_replica_set_create(&(tr_replica_set_options){.known_schema = schema});
        server->clients[i].world = server->worlds[i * world_count / CLIENTS];
    }
    return server;
}

static void stop(bench_server *server) {
    for (bench_client *client = server->clients; client < server->clients + CLIENTS; client++) {
        tr_world_leave(client->world, client->connection);
        tr_connection_destroy(client->connection);
        tr_replica_set_destroy(client->mirror);
        tr_vector_free(&client->sent);
    }
    for (uint32_t i = 0; i < server->world_count; i++) tr_world_destroy(server->worlds[i]);
    for (uint32_t i = 0; i < THREADS_MAX; i++) tr_writer_destroy(server->writers[i]);
    tr_game_destroy(server->game);
    tr_thread_pool_destroy(server->pool);
    free(server);
}

static void simulate(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    bench_server *server = context;
    for (uint32_t i = begin * CLIENTS / server->world_count; i < end * CLIENTS / server->world_count; i++) {
        tr_connection_dispatch(server->clients[i].connection, server->tick, false);
    }
    for (uint32_t i = begin; i < end; i++) {
        tr_world_tick(server->worlds[i], server->tick);
        tr_world_begin_publish(server->worlds[i], server->threads > 1 ? TR_SHARED_COMPARISONS_MIN : UINT32_MAX);
    }
}

static void compare_objects(void *world, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    tr_world_compare(world, begin, end);
}

static void end_publish(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    for (uint32_t i = begin; i < end; i++) tr_world_end_publish(((bench_server *)context)->worlds[i]);
}

static void survey(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    for (uint32_t i = begin; i < end; i++)
        tr_connection_query_interest(((bench_server *)context)->clients[i].connection);
}

static void resolve(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    for (uint32_t i = begin; i < end; i++)
        tr_authority_update_relevancy(tr_world_authority(((bench_server *)context)->worlds[i]));
}

static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    (void)path, (void)size;
    return ((sealed_payload *)context)->sealed;
}

static void seal(void *user, const uint8_t *payload, size_t size) {
    static const tr_key key;
    bench_client *client = user;
    tr_vector_reserve(&client->sent, client->sent.count + 1);
    sealed_payload *kept = &client->sent.items[client->sent.count++];
    kept->size = size;
    memcpy(kept->plain, payload, size);
    tr_netcode_packet packet = {
        .type = TR_NETCODE_PAYLOAD, .sequence = client->sequence++, .body = payload, .size = size};
    tr_netcode_seal(&packet, 1, &key, &(tr_path){0}, &(tr_datagram_sink){reserve, kept});
}

static void write_packets(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    bench_server *server = context;
    for (bench_client *client = server->clients + begin; client < server->clients + end; client++) {
        tr_connection_write(client->connection, server->writers[worker], server->tick, now_of(server),
                            (tr_packet_sink){seal, client});
    }
}

static void answer(void *user, const uint8_t *payload, size_t size) {
    const bench_client *client = user;
    tr_connection_receive(client->connection, client->now_ns, payload, size);
}

static void run_clients(bench_server *server) {
    for (bench_client *client = server->clients; client < server->clients + CLIENTS; client++) {
        client->now_ns = now_of(server) + TR_NS_PER_MS;
        for (const sealed_payload *payload = client->sent.items; client->sent.count; payload++, client->sent.count--) {
            tr_replica_set_receive(client->mirror, client->now_ns, payload->plain, payload->size);
            crypto_generichash_update(&server->digest, payload->sealed, payload->size);
        }
        tr_replica_set_write(client->mirror, client->now_ns, (tr_packet_sink){answer, client});
        const tr_close_reason *closure = tr_replica_set_close_reason(client->mirror);
        if (closure) exit(fprintf(stderr, "threads: %s\n", closure->text) > 0);
        if (tr_connection_get_state(client->connection) == TR_CONNECTION_FREE)
            tr_world_join(client->world, client->connection, NULL, NULL);
    }
}

static double timed_ms(bench_server *server, tr_parallel_for job) {
    uint64_t start_ns = uv_hrtime();
    tr_thread_pool_run(server->pool, job);
    return (double)(uv_hrtime() - start_ns) / TR_NS_PER_MS;
}

static void run_tick(bench_server *server) {
    server->tick++;
    double worlds_ms = timed_ms(server, (tr_parallel_for){simulate, server, server->world_count, 1});
    double shared_ms = 0;
    for (tr_world **world = server->worlds; world < server->worlds + server->world_count; world++) {
        shared_ms += timed_ms(server, (tr_parallel_for){compare_objects, *world, tr_world_shared_comparisons(*world),
                                                        TR_COMPARISONS_PER_CHUNK});
    }
    worlds_ms += timed_ms(server, (tr_parallel_for){end_publish, server, server->world_count, 1});
    double connections_ms = timed_ms(server, (tr_parallel_for){survey, server, CLIENTS, CHUNK});
    worlds_ms += timed_ms(server, (tr_parallel_for){resolve, server, server->world_count, 1});
    connections_ms += timed_ms(server, (tr_parallel_for){write_packets, server, CLIENTS, CHUNK});
    run_clients(server);
    if (server->tick <= WARMUP_TICKS) return;
    uint64_t round = (server->tick - WARMUP_TICKS - 1) / THREADS_MAX;
    server->tick_ms[round] += (worlds_ms + shared_ms + connections_ms) / THREADS_MAX;
    server->worlds_ms[round] += worlds_ms / THREADS_MAX;
    server->connections_ms[round] += connections_ms / THREADS_MAX;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[MEASURED_ROUNDS]) {
    qsort(times, MEASURED_ROUNDS, sizeof *times, compare_times);
    return times[MEASURED_ROUNDS / 2];
}

static void run_on_cpus(int first, int last) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int cpu = first; cpu <= last; cpu++) CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) exit(fputs("threads: it needs CPUs 0 and 1\n", stderr) >= 0);
}

/* The two take turns, tick by tick, so that whatever else slows the machine slows both. The main thread also takes
 * turns on the CPUs, since a virtual machine's are seldom equally fast. */
static bool compare(const char *name, uint32_t world_count) {
    run_on_cpus(0, THREADS_MAX - 1);
    bench_server *one = start(world_count, 1), *two = start(world_count, THREADS_MAX);
    while (one->tick < WARMUP_TICKS + MEASURED_TICKS) {
        int cpu = (int)(one->tick % THREADS_MAX);
        run_on_cpus(cpu, cpu);
        run_tick(one);
        run_tick(two);
    }
    uint8_t digests[2][crypto_generichash_BYTES];
    crypto_generichash_final(&one->digest, digests[0], sizeof digests[0]);
    crypto_generichash_final(&two->digest, digests[1], sizeof digests[1]);
    printf("\"%s\":{\"tick_ms\":%.2f,\"per_world_steps_ms\":%.2f,\"tick_speedup\":%.2f,\"connections_speedup\":%.2f},",
           name, median(one->tick_ms), median(two->worlds_ms), median(one->tick_ms) / median(two->tick_ms),
           median(one->connections_ms) / median(two->connections_ms));
    stop(one);
    stop(two);
    return memcmp(digests[0], digests[1], sizeof digests[0]) == 0;
}

int main(void) {
    tr_netcode_start();
    printf("{");
    bool same = compare("one_world", 1);
    same &= compare("four_worlds", WORLDS_MAX);
    printf("\"same_bytes\":%s}\n", same ? "true" : "false");
    return !same;
}

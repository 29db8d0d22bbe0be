#include "tests/bench/growth/rig.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "replication/authority/inspect.h"

enum { TICK_HZ = 30, RATE = 10000000, SETTLE_TICKS_MAX = 100000 };

const tr_module *troupe_module(void);

static void give_up(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static uint64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * TR_NS_PER_S + (uint64_t)now.tv_nsec;
}

void rig_start_clock(rig *self) {
    self->clients_ns = self->sent_bytes = 0;
    self->started_ns = cpu_ns();
}

uint64_t rig_server_ns(const rig *self) {
    return cpu_ns() - self->started_ns - self->clients_ns;
}

void rig_open(rig *self) {
    tr_error error;
    tr_game_options options = {.registry = tr_module_registry(troupe_module(), &error), .tick_hz = TICK_HZ};
    *self = (rig){.game = options.registry ? tr_game_create(&options, &error) : NULL};
    tr_level *level = self->game ? tr_level_load(self->game, NULL, &error) : NULL;
    if (!level) give_up(error.message);
    self->world = tr_world_create(self->game, &(tr_world_options){.name = "main", .level = level});
    self->writer = tr_writer_create(tr_game_schema(self->game));
    tr_level_release(level);
}

void rig_close(rig *self) {
    while (self->clients.count) {
        rig_client *client = tr_vector_pop(&self->clients);
        tr_connection_close(client->connection, TR_CLOSE_SHUTDOWN, "done");
        tr_world_leave(self->world, client->connection);
        tr_connection_destroy(client->connection);
        tr_replica_set_destroy(client->replicas);
        route_free(&client->up);
        route_free(&client->down);
        free(client);
    }
    tr_vector_free(&self->clients);
    tr_world_destroy(self->world);
    tr_writer_destroy(self->writer);
    tr_game_destroy(self->game);
}

static void send_on(void *way, const uint8_t *payload, size_t size) {
    route_send(way, 0, payload, size);
}

static void run_clients(rig *self, uint64_t now_ns) {
    uint64_t start_ns = cpu_ns();
    for (uint32_t i = 0; i < self->clients.count; i++) {
        rig_client *client = self->clients.items[i];
        for (datagram in; route_receive(&client->down, now_ns, &in);) {
            tr_replica_set_receive(client->replicas, now_ns, in.bytes, in.size);
            self->sent_bytes += in.size;
        }
        tr_replica_set_write(client->replicas, now_ns, (tr_packet_sink){send_on, &client->up});
    }
    self->clients_ns += cpu_ns() - start_ns;
}

static void receive_from(rig *self, rig_client *client, uint64_t now_ns) {
    for (datagram in; route_receive(&client->up, now_ns, &in);)
        tr_connection_receive(client->connection, now_ns, in.bytes, in.size);
    tr_connection_state state = tr_connection_get_state(client->connection);
    if (state == TR_CONNECTION_CLOSED) give_up("a client was closed");
    if (state == TR_CONNECTION_HANDSHAKING) tr_connection_dispatch(client->connection, self->tick, false);
    if (state == TR_CONNECTION_FREE) tr_world_join(self->world, client->connection, "bot", NULL);
}

void rig_step(rig *self) {
    uint64_t now_ns = ++self->tick * TR_NS_PER_S / TICK_HZ;
    rig_client **clients = self->clients.items;
    for (uint32_t i = 0; i < self->clients.count; i++) receive_from(self, clients[i], now_ns);
    tr_world_receive(self->world, self->tick);
    tr_world_tick(self->world, self->tick);
    tr_world_publish(self->world);
    for (uint32_t i = 0; i < self->clients.count; i++) tr_connection_query_interest(clients[i]->connection);
    tr_world_update_relevancy(self->world);
    for (uint32_t i = 0; i < self->clients.count; i++) {
        tr_connection_write(clients[i]->connection, self->writer, self->tick, now_ns,
                            (tr_packet_sink){send_on, &clients[i]->down});
    }
    run_clients(self, now_ns);
}

static bool is_settled(rig *self) {
    uint64_t start_ns = cpu_ns();
    bool settled = true;
    for (uint32_t i = 0; settled && i < self->clients.count; i++) {
        const tr_connection *connection = self->clients.items[i]->connection;
        settled = tr_connection_get_state(connection) == TR_CONNECTION_ATTACHED &&
                  tr_connection_get_stats(connection).caught_up;
    }
    self->clients_ns += cpu_ns() - start_ns;
    return settled;
}

void rig_settle(rig *self) {
    uint64_t last_tick = self->tick + SETTLE_TICKS_MAX;
    do {
        rig_step(self);
        if (self->tick == last_tick) give_up("traffic never ends");
    } while (!is_settled(self));
}

void rig_join(rig *self, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        rig_client *client = tr_alloc(1, sizeof *client);
        client->connection = tr_connection_create(&(tr_connection_options){.schema = tr_game_schema(self->game),
                                                                           .client_id = self->clients.count + 1,
                                                                           .tick_hz = TICK_HZ,
                                                                           .rate_max = RATE,
                                                                           .rate_min = RATE});
        client->replicas = tr_replica_set_create(&(tr_replica_set_options){0});
        tr_vector_push(&self->clients, client);
    }
    rig_settle(self);
}

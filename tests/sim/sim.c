#include "tests/sim/sim.h"

#define EPOCH (UINT64_C(1) << TR_ID_SERIAL_BITS)

thing *sim_find(const simulator *sim, tr_id id) {
    return id > EPOCH && id - EPOCH <= sim->things.count ? sim->things.items[id - EPOCH - 1] : NULL;
}

thing *sim_object_of(const simulator *sim, const void *object) {
    return sim_find(sim, ((const tr_object *)object)->ref.bits);
}

/* As in a world, a reference to what is gone is null. */
static tr_id id_of(void *user, tr_ref ref) {
    const thing *target = sim_find(user, ref.bits);
    return target && target->object ? target->id : 0;
}

static tr_status ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)target, (void)error;
    ref->bits = id_of(user, (tr_ref){id});
    return TR_OK;
}

static uint64_t time_of(const simulator *sim, uint64_t tick) {
    uint32_t hz = sim->options.tick_hz;
    return tick / hz * TR_NS_PER_S + tick % hz * TR_NS_PER_S / hz;
}

simulator *sim_create(const sim_options *options) {
    simulator *sim = tr_alloc(1, sizeof *sim);
    sim->options = *options;
    if (!options->tick_hz) sim->options.tick_hz = 30;
    sim->random.state = options->seed;
    sim->tick = TR_MAX(options->first_tick, 1);
    sim->now_ns = time_of(sim, sim->tick);
    sim->schema = options->schema ? tr_schema_retain(options->schema)
                                  : tr_schema_create(declare_types(options->types, options->bodies), NULL);
    if (!sim->schema) abort();
    sim->registry = tr_schema_registry(sim->schema);
    sim->writer = tr_writer_create(sim->schema);
    if (!options->host.links.id_of) sim->options.host.links = (tr_links){NULL, id_of, ref_of, sim};
    sim->options.host.links.registry = sim->registry;

    tr_authority_options world = {.schema = sim->schema,
                                  .host = sim->options.host,
                                  .tick_hz = sim->options.tick_hz,
                                  .call_bytes_per_tick = options->call_bytes_per_tick,
                                  .entries_per_tick = options->entries_per_tick,
                                  .check_writes = options->check_writes};
    for (int i = 0; i < SIM_WORLDS; i++) sim->worlds[i] = tr_authority_create(&world);
    return sim;
}

static void free_object(thing *it) {
    if (it->object) tr_object_deinit(it->object);
    free(it->object);
    it->object = NULL;
}

void sim_destroy(simulator *sim) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        peer *client = sim->peers.items[i];
        peer_drop(client);
        tr_replica_set_destroy(client->replicas);
        route_free(&client->up);
        route_free(&client->down);
    }
    for (int i = 0; i < SIM_WORLDS; i++) tr_authority_destroy(sim->worlds[i]);
    while (sim->peers.count) free(tr_vector_pop(&sim->peers));
    while (sim->things.count) {
        thing *it = tr_vector_pop(&sim->things);
        free_object(it);
        free(it);
    }
    tr_vector_free(&sim->peers);
    tr_vector_free(&sim->things);
    tr_writer_destroy(sim->writer);
    tr_schema_release(sim->schema);
    if (!sim->options.schema) tr_registry_destroy((tr_registry *)sim->registry);
    free(sim);
}

peer *sim_connect(simulator *sim, const peer_options *options) {
    peer *client = tr_alloc(1, sizeof *client);
    *client = (peer){.sim = sim, .world = sim->worlds[0], .server_ns = sim->now_ns, .client_ns = sim->now_ns};
    tr_vector_push(&sim->peers, client);
    client->up.random.state = tr_random_next(&sim->random);
    client->down.random.state = tr_random_next(&sim->random);
    peer_set_weather(client, options->weather);
    client->skipped_ticks = options->skipped_ticks;

    uint32_t rate_max = options->rate_max ? options->rate_max : 100000;
    client->connection = tr_connection_create(&(tr_connection_options){
        .schema = sim->schema,
        .client_id = sim->peers.count,
        .tick_hz = sim->options.tick_hz,
        .rate_max = rate_max,
        .rate_min = options->rate_min ? options->rate_min : TR_MIN(rate_max, 32000),
        .packet_overhead = SIM_PACKET_OVERHEAD,
        .queue_bytes = options->queue_bytes,
        .calls_per_s = options->calls_per_s,
        .observer = options->observer,
        .first_packet = sim->options.first_count,
        .first_message = sim->options.first_count,
        .user = client,
    });
    tr_replica_set_options replicas = {.listener = options->listener,
                                       .known_schema = options->known_schema,
                                       .packet_overhead = SIM_PACKET_OVERHEAD,
                                       .keep_torn_off = options->keep_torn_off,
                                       .first_packet = sim->options.first_count,
                                       .first_message = sim->options.first_count};
    replicas.listener.user = client;
    client->replicas = tr_replica_set_create(&replicas);
    return client;
}

static void disown_all(peer *client) {
    for (uint32_t i = 0; i < client->sim->things.count; i++) {
        tr_policy *policy = &client->sim->things.items[i]->policy;
        if (policy->owner == client->connection) policy->owner = NULL;
        if (policy->instigator == client->connection) policy->instigator = NULL;
    }
}

void peer_drop(peer *client) {
    if (!client->connection) return;
    disown_all(client);
    tr_connection_destroy(client->connection);
    client->connection = NULL;
}

void peer_move(peer *client, tr_authority *world) {
    disown_all(client);
    tr_connection_detach(client->connection);
    client->world = world;
}

void peer_set_weather(peer *client, weather both_ways) {
    client->up.weather = client->down.weather = both_ways;
}

void peer_change_path(peer *client, weather both_ways, tr_link_path path) {
    route_free(&client->up);
    route_free(&client->down);
    client->up.bottleneck_free_ns = client->down.bottleneck_free_ns = 0;
    peer_set_weather(client, both_ways);
    tr_link_set_path(tr_connection_link(client->connection), client->server_ns, path);
    tr_link_set_path(tr_replica_set_link(client->replicas), client->client_ns, path);
}

static void send_down(void *user, const uint8_t *payload, size_t size) {
    peer *client = user;
    route_send(&client->down, client->server_ns, payload, size);
}

static void send_up(void *user, const uint8_t *payload, size_t size) {
    peer *client = user;
    route_send(&client->up, client->client_ns, payload, size);
}

static void say_goodbye(const tr_close_reason *close_reason, tr_packet_sink sink) {
    uint8_t packet[TR_PAYLOAD_MAX];
    sink.send(sink.user, packet, tr_link_write_close(packet, (uint8_t)close_reason->code, close_reason->text));
}

static void server_write(peer *client) {
    simulator *sim = client->sim;
    tr_packet_sink sink = {send_down, client};
    if (sim->tick % (client->skipped_ticks + 1) != 0) return;
    tr_connection_write(client->connection, sim->writer, sim->tick, client->server_ns, sink);
    if (tr_connection_get_state(client->connection) != TR_CONNECTION_CLOSED) return;
    client->close_reason = *tr_connection_close_reason(client->connection);
    say_goodbye(&client->close_reason, sink);
    peer_drop(client);
}

static void server_read(peer *client) {
    simulator *sim = client->sim;
    for (datagram packet; route_receive(&client->up, sim->now_ns, &packet);) {
        client->server_ns = TR_MAX(client->server_ns, packet.arrives_ns);
        if (sim->tap) sim->tap(client, false, (tr_bytes){packet.bytes, packet.size});
        tr_connection_receive(client->connection, client->server_ns, packet.bytes, packet.size);
    }
    client->server_ns = sim->now_ns;
    tr_connection_dispatch(client->connection, sim->tick, sim->paused);
    if (tr_connection_get_state(client->connection) == TR_CONNECTION_FREE && client->world) {
        tr_connection_attach(client->connection, client->world);
    }
}

static void client_poll(peer *client, uint64_t now_ns) {
    tr_packet_sink sink = {send_up, client};
    for (datagram packet; route_receive(&client->down, now_ns, &packet);) {
        client->client_ns = TR_MAX(client->client_ns, packet.arrives_ns);
        if (client->sim->tap) client->sim->tap(client, true, (tr_bytes){packet.bytes, packet.size});
        tr_replica_set_receive(client->replicas, client->client_ns, packet.bytes, packet.size);
        if (tr_link_ack_is_urgent(tr_replica_set_link(client->replicas))) {
            tr_replica_set_write(client->replicas, client->client_ns, sink);
        }
    }
    client->client_ns = now_ns;
    tr_replica_set_write(client->replicas, now_ns, sink);
    if (client->connection && tr_replica_set_close_reason(client->replicas))
        say_goodbye(tr_replica_set_close_reason(client->replicas), sink);
}

static void each_connected(simulator *sim, void (*action)(peer *client)) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        if (sim->peers.items[i]->connection) action(sim->peers.items[i]);
    }
}

static void query_interest(peer *client) {
    if (tr_connection_authority(client->connection)) tr_connection_query_interest(client->connection);
}

void sim_step(simulator *sim) {
    for (int i = 0; i < SIM_WORLDS; i++) tr_authority_publish(sim->worlds[i], sim->tick);
    each_connected(sim, query_interest);
    for (int i = 0; i < SIM_WORLDS; i++) tr_authority_update_relevancy(sim->worlds[i]);
    each_connected(sim, server_write);
    for (int i = 0; sim->options.asserts_invariants && i < SIM_WORLDS; i++)
        tr_authority_assert_invariants(sim->worlds[i]);

    uint64_t next_ns = time_of(sim, sim->tick + 1) + tr_random_below(&sim->random, (uint32_t)sim->late_ns);
    for (uint32_t i = 0; i < sim->peers.count; i++) client_poll(sim->peers.items[i], (sim->now_ns + next_ns) / 2);
    sim->tick++;
    sim->now_ns = next_ns;
    each_connected(sim, server_read);
}

void sim_run(simulator *sim, uint32_t ticks) {
    while (ticks--) sim_step(sim);
}

bool sim_is_converged(const simulator *sim) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        const peer *client = sim->peers.items[i];
        if (!client->connection) continue;
        tr_connection_state place = client->world ? TR_CONNECTION_ATTACHED : TR_CONNECTION_FREE;
        if (tr_connection_get_state(client->connection) != place) return false;
        if (!tr_connection_get_stats(client->connection).caught_up) return false;
        if (tr_link_get_stats(tr_replica_set_link(client->replicas))->queued_bytes) return false;
    }
    return tr_authority_is_idle(sim->worlds[0]) && tr_authority_is_idle(sim->worlds[1]);
}

/* Twice running, since a connection that was just attached has yet to learn what it is owed. */
bool sim_converge(simulator *sim, uint32_t ticks_max) {
    for (uint32_t converged_for = 0; ticks_max > 0; ticks_max--) {
        sim_step(sim);
        converged_for = sim_is_converged(sim) ? converged_for + 1 : 0;
        if (converged_for == 2) return true;
    }
    return false;
}

tr_policy sim_policy(const simulator *sim) {
    float hz = (float)sim->options.tick_hz;
    return (tr_policy){
        .frequency_hz = hz, .min_frequency_hz = hz, .priority = 1, .cull_distance_m = 100, .scope = TR_SCOPE_ALWAYS};
}

static thing *add_thing(simulator *sim, tr_authority *world, const tr_class *cls, void *memory,
                        const tr_policy *policy) {
    thing *it = tr_alloc(1, sizeof *it);
    tr_vector_push(&sim->things, it);
    *it = (thing){.sim = sim, .world = world, .object = memory, .id = EPOCH + sim->things.count, .policy = *policy};
    tr_object_init(cls, memory);
    it->object->ref.bits = it->id;
    it->net = tr_authority_add(world, it->object, it->id, policy);
    return it;
}

thing *sim_spawn(simulator *sim, tr_authority *world, const char *cls, const tr_policy *policy) {
    const tr_class *found = tr_registry_find_class(sim->registry, cls);
    return add_thing(sim, world, found, tr_alloc(1, found->size), policy);
}

/* The slot may go to another object, which its children must not follow. */
static void orphan_children(const thing *parent) {
    for (uint32_t i = 0; i < parent->sim->things.count; i++) {
        thing *other = parent->sim->things.items[i];
        if (other->world != parent->world || other->policy.parent != parent->net) continue;
        other->policy.parent = 0;
        other->orphaned_tick = parent->sim->tick;
    }
}

thing *thing_replace(thing *old) {
    tr_object *memory = old->object;
    const tr_class *cls = memory->cls;
    tr_authority_remove(old->world, old->net);
    orphan_children(old);
    tr_object_deinit(memory);
    old->object = NULL;
    return add_thing(old->sim, old->world, cls, memory, &old->policy);
}

void thing_destroy(thing *it) {
    tr_authority_remove(it->world, it->net);
    orphan_children(it);
    free_object(it);
}

void thing_tear_off(thing *it) {
    tr_authority_tear_off(it->world, it->net);
    orphan_children(it);
    free_object(it);
}

void thing_touch(thing *it, bool own_tick) {
    tr_authority_touch(it->world, it->net, own_tick, &it->policy);
}

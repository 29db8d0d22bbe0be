#include "tests/sim/rig.h"

#define EPOCH (UINT64_C(1) << TR_ID_SERIAL_BITS)

thing *rig_find(const rig *sim, tr_id id) {
    return id > EPOCH && id - EPOCH <= sim->things.count ? sim->things.items[id - EPOCH - 1] : NULL;
}

thing *rig_thing_of(const rig *sim, const void *object) {
    return rig_find(sim, ((const tr_object *)object)->ref.bits);
}

/* As in a world, a reference to what is gone is null. */
static tr_id id_of(void *user, tr_ref ref) {
    const thing *target = rig_find(user, ref.bits);
    return target && target->object ? target->id : 0;
}

static tr_status ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)target, (void)error;
    ref->bits = id_of(user, (tr_ref){id});
    return TR_OK;
}

static uint64_t time_of(const rig *sim, uint64_t tick) {
    uint32_t hz = sim->options.tick_hz;
    return tick / hz * TR_NS_PER_S + tick % hz * TR_NS_PER_S / hz;
}

rig *rig_create(const rig_options *options) {
    rig *sim = tr_alloc(1, sizeof *sim);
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
                                  .check_writes = options->check_writes};
    for (int i = 0; i < RIG_WORLDS; i++) sim->worlds[i] = tr_authority_create(&world);
    return sim;
}

static void free_object(thing *it) {
    if (it->object) tr_object_deinit(it->object);
    free(it->object);
    it->object = NULL;
}

void rig_destroy(rig *sim) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        peer *client = sim->peers.items[i];
        peer_drop(client);
        tr_replica_set_destroy(client->mirror);
        route_free(&client->up);
        route_free(&client->down);
    }
    for (int i = 0; i < RIG_WORLDS; i++) tr_authority_destroy(sim->worlds[i]);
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

peer *rig_connect(rig *sim, const peer_options *options) {
    peer *client = tr_alloc(1, sizeof *client);
    *client = (peer){.rig = sim, .world = sim->worlds[0], .server_ns = sim->now_ns, .client_ns = sim->now_ns};
    tr_vector_push(&sim->peers, client);
    client->up.random.state = tr_random_next(&sim->random);
    client->down.random.state = tr_random_next(&sim->random);
    peer_set_weather(client, options->weather);

    uint32_t rate_max = options->rate_max ? options->rate_max : 100000;
    client->connection = tr_connection_create(&(tr_connection_options){
        .schema = sim->schema,
        .client_id = sim->peers.count,
        .tick_hz = sim->options.tick_hz,
        .rate_max = rate_max,
        .rate_min = options->rate_min ? options->rate_min : TR_MIN(rate_max, 32000),
        .packet_overhead = RIG_PACKET_OVERHEAD,
        .queue_bytes = options->queue_bytes,
        .calls_per_s = options->calls_per_s,
        .observer = options->observer,
        .first_packet = sim->options.first_count,
        .first_message = sim->options.first_count,
        .user = client,
    });
    tr_replica_set_options mirror = {.listener = options->listener,
                                     .known_schema = options->known_schema,
                                     .packet_overhead = RIG_PACKET_OVERHEAD,
                                     .keep_torn_off = options->keep_torn_off,
                                     .first_packet = sim->options.first_count,
                                     .first_message = sim->options.first_count};
    mirror.listener.user = client;
    client->mirror = tr_replica_set_create(&mirror);
    return client;
}

static void disown_all(peer *client) {
    for (uint32_t i = 0; i < client->rig->things.count; i++) {
        tr_policy *policy = &client->rig->things.items[i]->policy;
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

static void send_down(void *user, const uint8_t *payload, size_t size) {
    peer *client = user;
    route_send(&client->down, client->server_ns, payload, size);
}

static void send_up(void *user, const uint8_t *payload, size_t size) {
    peer *client = user;
    route_send(&client->up, client->client_ns, payload, size);
}

static void say_goodbye(const tr_close_reason *closure, tr_packet_sink sink) {
    uint8_t packet[TR_PAYLOAD_MAX];
    sink.send(sink.user, packet, tr_link_write_close(packet, (uint8_t)closure->code, closure->text));
}

static void server_write(peer *client) {
    rig *sim = client->rig;
    tr_packet_sink sink = {send_down, client};
    tr_connection_write(client->connection, sim->writer, sim->tick, client->server_ns, sink);
    if (tr_connection_get_state(client->connection) != TR_CONNECTION_CLOSED) return;
    client->closure = *tr_connection_close_reason(client->connection);
    say_goodbye(&client->closure, sink);
    peer_drop(client);
}

static void server_read(peer *client) {
    rig *sim = client->rig;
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
        if (client->rig->tap) client->rig->tap(client, true, (tr_bytes){packet.bytes, packet.size});
        tr_replica_set_receive(client->mirror, client->client_ns, packet.bytes, packet.size);
        if (tr_link_ack_is_urgent(tr_replica_set_link(client->mirror))) {
            tr_replica_set_write(client->mirror, client->client_ns, sink);
        }
    }
    client->client_ns = now_ns;
    tr_replica_set_write(client->mirror, now_ns, sink);
    if (client->connection && tr_replica_set_close_reason(client->mirror))
        say_goodbye(tr_replica_set_close_reason(client->mirror), sink);
}

static void each_connected(rig *sim, void (*action)(peer *client)) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        if (sim->peers.items[i]->connection) action(sim->peers.items[i]);
    }
}

static void survey(peer *client) {
    if (tr_connection_authority(client->connection)) tr_connection_query_interest(client->connection);
}

void rig_step(rig *sim) {
    for (int i = 0; i < RIG_WORLDS; i++) tr_authority_publish(sim->worlds[i], sim->tick);
    each_connected(sim, survey);
    for (int i = 0; i < RIG_WORLDS; i++) tr_authority_update_relevancy(sim->worlds[i]);
    each_connected(sim, server_write);

    uint64_t next_ns = time_of(sim, sim->tick + 1) + tr_random_below(&sim->random, (uint32_t)sim->late_ns);
    for (uint32_t i = 0; i < sim->peers.count; i++) client_poll(sim->peers.items[i], (sim->now_ns + next_ns) / 2);
    sim->tick++;
    sim->now_ns = next_ns;
    each_connected(sim, server_read);
}

void rig_run(rig *sim, uint32_t ticks) {
    while (ticks--) rig_step(sim);
}

bool rig_is_settled(const rig *sim) {
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        const peer *client = sim->peers.items[i];
        if (!client->connection) continue;
        tr_connection_state place = client->world ? TR_CONNECTION_ATTACHED : TR_CONNECTION_FREE;
        if (tr_connection_get_state(client->connection) != place) return false;
        if (!tr_connection_get_stats(client->connection).settled) return false;
        if (tr_link_get_stats(tr_replica_set_link(client->mirror))->queued_bytes) return false;
    }
    return tr_authority_is_settled(sim->worlds[0]) && tr_authority_is_settled(sim->worlds[1]);
}

/* Twice running, since a connection that was just attached has yet to learn what it is owed. */
bool rig_settle(rig *sim, uint32_t ticks_max) {
    for (uint32_t settled_for = 0; ticks_max > 0; ticks_max--) {
        rig_step(sim);
        settled_for = rig_is_settled(sim) ? settled_for + 1 : 0;
        if (settled_for == 2) return true;
    }
    return false;
}

tr_policy rig_policy(const rig *sim) {
    float hz = (float)sim->options.tick_hz;
    return (tr_policy){
        .frequency_hz = hz, .min_frequency_hz = hz, .priority = 1, .cull_distance_m = 100, .scope = TR_SCOPE_ALWAYS};
}

static thing *add_thing(rig *sim, tr_authority *world, const tr_class *cls, void *memory, const tr_policy *policy) {
    thing *it = tr_alloc(1, sizeof *it);
    tr_vector_push(&sim->things, it);
    *it = (thing){.rig = sim, .world = world, .object = memory, .id = EPOCH + sim->things.count, .policy = *policy};
    tr_object_init(cls, memory);
    it->object->ref.bits = it->id;
    it->net = tr_authority_add(world, it->object, it->id, policy);
    return it;
}

thing *rig_spawn(rig *sim, tr_authority *world, const char *cls, const tr_policy *policy) {
    const tr_class *found = tr_registry_find_class(sim->registry, cls);
    return add_thing(sim, world, found, tr_alloc(1, found->size), policy);
}

/* The slot may go to another object, which its followers must not follow. */
static void release_followers(const thing *leader) {
    for (uint32_t i = 0; i < leader->rig->things.count; i++) {
        thing *other = leader->rig->things.items[i];
        if (other->world == leader->world && other->policy.parent == leader->net) other->policy.parent = 0;
    }
}

thing *thing_replace(thing *old) {
    tr_object *memory = old->object;
    const tr_class *cls = memory->cls;
    tr_authority_remove(old->world, old->net);
    release_followers(old);
    tr_object_deinit(memory);
    old->object = NULL;
    return add_thing(old->rig, old->world, cls, memory, &old->policy);
}

void thing_destroy(thing *it) {
    tr_authority_remove(it->world, it->net);
    release_followers(it);
    free_object(it);
}

void thing_tear_off(thing *it) {
    tr_authority_tear_off(it->world, it->net);
    release_followers(it);
    free_object(it);
}

void thing_touch(thing *it, bool routine) {
    tr_authority_touch(it->world, it->net, routine, &it->policy);
}

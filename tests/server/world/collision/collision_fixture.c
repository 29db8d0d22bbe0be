#include "tests/server/world/collision/collision_fixture.h"

#include <troupe/registry.h>

#define FRAME_NS UINT64_C(16900000)

int fixture_open(void **state) {
    fixture *f = *state = tr_alloc(1, sizeof *f);
    tr_error error = {0};
    tr_game_options options = {.registry = tr_module_registry(collision_actors_module(), &error),
                               .tick_hz = FIXTURE_HZ};
    if (!options.registry || !(f->game = tr_game_create(&options, &error))) fail_msg("%s", error.message);
    tr_level *level = tr_level_load(f->game, NULL, &error);
    if (!level) fail_msg("%s", error.message);
    f->world = tr_world_create(f->game, &(tr_world_options){.name = "fixture", .level = level});
    tr_level_release(level);
    f->writer = tr_writer_create(tr_game_schema(f->game));
    f->clock_rate = 1;

    const char *seed = getenv("SEED");
    f->up.random.state = seed ? strtoull(seed, NULL, 10) * 2 : 0;
    f->down.random.state = f->up.random.state + 1;
    take_events();
    return 0;
}

int fixture_close(void **state) {
    fixture *f = *state;
    if (f->connection) {
        tr_world_leave(f->world, f->connection);
        tr_connection_destroy(f->connection);
        tr_client_drop_replicas(&f->client);
        tr_client_offer_schema(&f->client, NULL);
        if (f->client.motion) tr_smoothing_destroy(&f->client);
    }
    route_free(&f->up);
    route_free(&f->down);
    tr_writer_destroy(f->writer);
    tr_world_destroy(f->world);
    tr_game_destroy(f->game);
    free(f);
    return 0;
}

static void send_up(void *user, const uint8_t *payload, size_t size) {
    fixture *f = user;
    route_send(&f->up, f->now_ns, payload, size);
}

static void send_down(void *user, const uint8_t *payload, size_t size) {
    fixture *f = user;
    route_send(&f->down, f->now_ns, payload, size);
}

/* What tr_client_poll does, without the socket and the handshake. */
static void run_frame(fixture *f) {
    tr_client *client = &f->client;
    client->now_ns = (uint64_t)((double)f->now_ns * f->clock_rate);
    for (datagram in; route_receive(&f->down, f->now_ns, &in);) {
        tr_replica_set_receive(client->replicas, client->now_ns, in.bytes, in.size);
    }
    if (tr_client_step_input(client))
        tr_replica_set_write(client->replicas, client->now_ns, (tr_packet_sink){send_up, f});
    if (client->motion) tr_smoothing_advance(client);
    if (f->on_frame) f->on_frame(f);
}

static void serve(fixture *f) {
    tr_connection *connection = f->connection;
    for (datagram in; route_receive(&f->up, f->now_ns, &in);)
        tr_connection_receive(connection, f->now_ns, in.bytes, in.size);
    if (tr_connection_get_state(connection) == TR_CONNECTION_FREE) tr_world_join(f->world, connection, "guest", NULL);
    tr_connection_dispatch(connection, f->tick, tr_world_is_suspended(f->world));
}

static void run_tick(fixture *f) {
    uint64_t tick_ns = ++f->tick * TR_NS_PER_S / FIXTURE_HZ;
    for (; f->connection && f->next_frame_ns < tick_ns; f->next_frame_ns += FRAME_NS) {
        f->now_ns = f->next_frame_ns;
        run_frame(f);
    }
    f->now_ns = tick_ns;
    if (f->connection) serve(f);
    tr_world_tick(f->world, f->tick);
    tr_world_publish(f->world);
    if (f->connection) tr_connection_query_interest(f->connection);
    tr_authority_update_relevancy(tr_world_authority(f->world));
    if (f->connection)
        tr_connection_write(f->connection, f->writer, f->tick, f->now_ns, (tr_packet_sink){send_down, f});
}

void fixture_run(fixture *f, uint32_t ticks) {
    while (ticks-- > 0) run_tick(f);
}

const tr_pawn *fixture_join(fixture *f, const tr_class *pawn, weather both_ways,
                            const tr_smoothing_options *smoothing) {
    if (pawn) TR_EDIT(tr_game_mode, tr_world_game_mode(f->world))->default_pawn_class = pawn;
    f->up.weather = f->down.weather = both_ways;
    f->connection = tr_connection_create(&(tr_connection_options){.schema = tr_game_schema(f->game),
                                                                  .client_id = 1,
                                                                  .tick_hz = FIXTURE_HZ,
                                                                  .rate_max = 100000,
                                                                  .rate_min = 32000});
    if (smoothing) assert_int_equal(tr_client_enable_smoothing(&f->client, smoothing, NULL), TR_OK);
    for (size_t i = 0; i < TR_COUNT(f->steps) && f->steps[i]; i++) {
        assert_int_equal(tr_client_add_step(&f->client, f->steps[i], NULL), TR_OK);
    }
    f->client.replicas = tr_client_create_replica_set(&f->client);
    f->client.state = TR_CLIENT_JOINING;
    f->next_frame_ns = f->client.next_input_ns = f->now_ns;

    for (int i = 0; i < 20 * FIXTURE_HZ && f->client.state != TR_CLIENT_READY; i++) run_tick(f);
    assert_int_equal(f->client.state, TR_CLIENT_READY);
    fixture_run(f, FIXTURE_HZ);
    return (const tr_pawn *)tr_world_find(f->world, tr_client_player(&f->client).pawn);
}

Recorder *spawn_recorder(fixture *f, char letter, tr_vec3 location) {
    Recorder *recorder = TR_SPAWN(Recorder, f->world, .location = location);
    recorder->letter = (unsigned char)letter;
    return recorder;
}

tr_shape_component *add_sphere(const void *actor, float radius, tr_response response) {
    tr_sphere_component *sphere = tr_actor_add_component_deferred(actor, TR_CLASS(tr_sphere_component), NULL);
    sphere->radius = radius;
    sphere->base.response = response;
    sphere->base.channel = TR_CHANNEL_BODY;
    tr_component_register(sphere);
    return &sphere->base;
}

tr_shape_component *add_box(const void *actor, tr_vec3 half_extents) {
    tr_box_component *box = tr_actor_add_component_deferred(actor, TR_CLASS(tr_box_component), NULL);
    box->half_extents = half_extents;
    tr_component_register(box);
    return &box->base;
}

Recorder *spawn_wall(fixture *f, tr_vec3 location, tr_vec3 half_extents) {
    Recorder *wall = spawn_recorder(f, 'w', location);
    add_box(wall, half_extents);
    return wall;
}

Recorder *spawn_platform(fixture *f, tr_vec3 location, tr_vec3 travel, float seconds) {
    Recorder *platform = spawn_wall(f, location, (tr_vec3){3, 3, 0.1f});
    tr_mover_component *mover = TR_ADD_COMPONENT(tr_mover_component, platform, "mover");
    mover->mode = TR_MOVER_PING_PONG;
    tr_mover_component_keyframes_resize(mover, 2);
    *tr_mover_component_keyframes_edit(mover, 1) = (tr_keyframe){.time_s = seconds, .location = travel};
    return platform;
}

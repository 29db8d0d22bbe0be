#include "tests/server/world/collision/yard.h"

#include <troupe/registry.h>

#define FRAME_NS UINT64_C(16900000)

int yard_open(void **state) {
    yard *y = *state = tr_alloc(1, sizeof *y);
    tr_error error = {0};
    tr_game_options options = {.registry = tr_module_registry(props_module(), &error), .epoch = 1, .tick_hz = YARD_HZ};
    if (!options.registry || !(y->game = tr_game_create(&options, &error))) fail_msg("%s", error.message);
    tr_level *level = tr_level_load(y->game, NULL, &error);
    if (!level) fail_msg("%s", error.message);
    y->world = tr_world_create(y->game, &(tr_world_options){.name = "yard", .level = level});
    tr_level_release(level);
    y->writer = tr_writer_create(tr_game_schema(y->game));
    y->clock_rate = 1;

    const char *seed = getenv("SEED");
    y->up.random.state = seed ? strtoull(seed, NULL, 10) * 2 : 0;
    y->down.random.state = y->up.random.state + 1;
    take_journal();
    return 0;
}

int yard_close(void **state) {
    yard *y = *state;
    if (y->connection) {
        tr_world_leave(y->world, y->connection);
        tr_connection_destroy(y->connection);
        tr_client_drop_replicas(&y->client);
        tr_client_offer_schema(&y->client, NULL);
        if (y->client.motion) tr_smoothing_destroy(&y->client);
    }
    route_free(&y->up);
    route_free(&y->down);
    tr_writer_destroy(y->writer);
    tr_world_destroy(y->world);
    tr_game_destroy(y->game);
    free(y);
    return 0;
}

static void send_up(void *user, const uint8_t *payload, size_t size) {
    yard *y = user;
    route_send(&y->up, y->now_ns, payload, size);
}

static void send_down(void *user, const uint8_t *payload, size_t size) {
    yard *y = user;
    route_send(&y->down, y->now_ns, payload, size);
}

/* What tr_client_poll does, without the socket and the handshake. */
static void run_frame(yard *y) {
    tr_client *client = &y->client;
    client->now_ns = (uint64_t)((double)y->now_ns * y->clock_rate);
    for (datagram in; route_receive(&y->down, y->now_ns, &in);) {
        tr_replica_set_receive(client->replicas, client->now_ns, in.bytes, in.size);
    }
    if (tr_client_step_input(client))
        tr_replica_set_write(client->replicas, client->now_ns, (tr_packet_sink){send_up, y});
    if (client->motion) tr_smoothing_advance(client);
    if (y->on_frame) y->on_frame(y);
}

static void serve(yard *y) {
    tr_connection *connection = y->connection;
    for (datagram in; route_receive(&y->up, y->now_ns, &in);)
        tr_connection_receive(connection, y->now_ns, in.bytes, in.size);
    if (tr_connection_get_state(connection) == TR_CONNECTION_FREE) tr_world_join(y->world, connection, "guest", NULL);
    tr_connection_dispatch(connection, y->tick, tr_world_is_suspended(y->world));
}

static void run_tick(yard *y) {
    uint64_t tick_ns = ++y->tick * TR_NS_PER_S / YARD_HZ;
    for (; y->connection && y->next_frame_ns < tick_ns; y->next_frame_ns += FRAME_NS) {
        y->now_ns = y->next_frame_ns;
        run_frame(y);
    }
    y->now_ns = tick_ns;
    if (y->connection) serve(y);
    tr_world_tick(y->world, y->tick);
    tr_world_publish(y->world);
    if (y->connection) tr_connection_query_interest(y->connection);
    tr_authority_update_relevancy(tr_world_authority(y->world));
    if (y->connection)
        tr_connection_write(y->connection, y->writer, y->tick, y->now_ns, (tr_packet_sink){send_down, y});
}

void yard_run(yard *y, uint32_t ticks) {
    while (ticks-- > 0) run_tick(y);
}

const tr_pawn *yard_join(yard *y, const tr_class *pawn, weather both_ways, const tr_smoothing_options *smoothing) {
    if (pawn) TR_EDIT(tr_game_mode, tr_world_game_mode(y->world))->default_pawn_class = pawn;
    y->up.weather = y->down.weather = both_ways;
    y->connection = tr_connection_create(&(tr_connection_options){
        .schema = tr_game_schema(y->game), .client_id = 1, .tick_hz = YARD_HZ, .rate_max = 100000, .rate_min = 32000});
    if (smoothing) assert_int_equal(tr_client_enable_smoothing(&y->client, smoothing, NULL), TR_OK);
    y->client.replicas = tr_client_create_replica_set(&y->client);
    y->client.state = TR_CLIENT_JOINING;
    y->next_frame_ns = y->client.next_input_ns = y->now_ns;

    for (int i = 0; i < 20 * YARD_HZ && y->client.state != TR_CLIENT_READY; i++) run_tick(y);
    assert_int_equal(y->client.state, TR_CLIENT_READY);
    yard_run(y, YARD_HZ);
    return (const tr_pawn *)tr_world_find(y->world, tr_client_player(&y->client).pawn);
}

Witness *spawn_witness(yard *y, char letter, tr_vec3 location) {
    Witness *witness = TR_SPAWN(Witness, y->world, .location = location);
    witness->letter = (unsigned char)letter;
    return witness;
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

Witness *spawn_wall(yard *y, tr_vec3 location, tr_vec3 half_extents) {
    Witness *wall = spawn_witness(y, 'w', location);
    add_box(wall, half_extents);
    return wall;
}

Witness *spawn_platform(yard *y, tr_vec3 location, tr_vec3 travel, float seconds) {
    Witness *platform = spawn_wall(y, location, (tr_vec3){3, 3, 0.1f});
    tr_mover_component *mover = TR_ADD_COMPONENT(tr_mover_component, platform, "mover");
    mover->mode = TR_MOVER_PING_PONG;
    tr_mover_component_keyframes_resize(mover, 2);
    *tr_mover_component_keyframes_edit(mover, 1) = (tr_keyframe){.time_s = seconds, .location = travel};
    return platform;
}

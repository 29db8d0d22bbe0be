#include "tests/server/world/collision/collision_fixture.h"

#include <troupe/registry.h>

#define FRAME_NS UINT64_C(16900000)

static void seed_routes(fixture *f, uint64_t seed) {
    f->up.random.state = 3 * seed;
    f->down.random.state = 3 * seed + 1;
    f->frames.state = 3 * seed + 2;
}

fixture *fixture_create(uint32_t tick_hz, uint64_t seed, const char *level_path) {
    fixture *f = tr_alloc(1, sizeof *f);
    *f = (fixture){.tick_hz = tick_hz, .tick_stretch = 1, .client_id = 1, .frame_ns = FRAME_NS, .clock_rate = 1};
    tr_error error = {0};
    tr_game_options options = {.registry = tr_module_registry(collision_actors_module(), &error), .tick_hz = tick_hz};
    if (!options.registry || !(f->game = tr_game_create(&options, &error))) fail_msg("%s", error.message);
    tr_level *level = tr_level_load(f->game, level_path, &error);
    if (!level) fail_msg("%s", error.message);
    f->world = tr_world_create(f->game, &(tr_world_options){.name = "fixture", .level = level});
    tr_level_release(level);
    f->writer = tr_writer_create(tr_game_schema(f->game));
    seed_routes(f, seed);
    take_events();
    return f;
}

static void disconnect(fixture *f) {
    if (f->connection) {
        tr_world_leave(f->world, f->connection);
        tr_connection_destroy(f->connection);
        tr_client_drop_replicas(&f->client);
        tr_client_free_input(&f->client);
        tr_client_offer_schema(&f->client, NULL);
        if (f->client.motion) tr_smoothing_destroy(&f->client);
    }
    route_free(&f->up);
    route_free(&f->down);
}

void fixture_destroy(fixture *f) {
    if (f->onlooker) disconnect(f->onlooker);
    disconnect(f);
    tr_writer_destroy(f->writer);
    tr_world_destroy(f->world);
    tr_game_destroy(f->game);
    free(f->onlooker);
    free(f);
}

int fixture_open(void **state) {
    const char *seed = getenv("SEED");
    *state = fixture_create(FIXTURE_HZ, seed ? strtoull(seed, NULL, 10) : 0, NULL);
    return 0;
}

int fixture_close(void **state) {
    fixture_destroy(*state);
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
    tr_replica_set_advance(client->replicas, client->now_ns);
    if (tr_client_step_input(client))
        tr_replica_set_write(client->replicas, client->now_ns, (tr_packet_sink){send_up, f});
    if (client->motion) tr_smoothing_advance(client);
    if (f->on_frame) f->on_frame(f);
}

static void run_frames_until(fixture *f, uint64_t end_ns) {
    while (f->connection && f->next_frame_ns < end_ns) {
        f->now_ns = f->next_frame_ns;
        double share = f->frame_jitter > 0 ? tr_random_between(&f->frames, 1 - f->frame_jitter, 1) : 1;
        f->next_frame_ns += (uint64_t)((double)f->frame_ns * share);
        run_frame(f);
    }
    f->now_ns = end_ns;
}

static void receive(fixture *f) {
    tr_connection *connection = f->connection;
    datagram in;
    while (route_receive(&f->up, f->now_ns, &in)) tr_connection_receive(connection, f->now_ns, in.bytes, in.size);
    if (tr_connection_get_state(connection) != TR_CONNECTION_ATTACHED)
        tr_connection_dispatch(connection, f->tick, false);
    if (tr_connection_get_state(connection) == TR_CONNECTION_FREE) tr_world_join(f->world, connection, "guest", NULL);
}

static void run_tick(fixture *f) {
    f->tick++;
    f->elapsed_ticks += f->tick_stretch;
    uint64_t tick_ns = (uint64_t)(f->elapsed_ticks * TR_NS_PER_S / f->tick_hz);
    for (fixture *each = f; each; each = each->onlooker) {
        each->tick = f->tick;
        run_frames_until(each, tick_ns);
        if (each->connection) receive(each);
    }
    tr_world_receive(f->world, f->tick);
    tr_world_tick(f->world, f->tick);
    tr_world_publish(f->world);
    for (fixture *each = f; each && each->connection; each = each->onlooker) {
        tr_connection_query_interest(each->connection);
    }
    tr_world_update_relevancy(f->world);
    for (fixture *each = f; each && each->connection; each = each->onlooker) {
        tr_connection_write(each->connection, f->writer, f->tick, f->now_ns, (tr_packet_sink){send_down, each});
    }
}

void fixture_run(fixture *f, uint32_t ticks) {
    while (ticks-- > 0) run_tick(f);
}

/* `host` runs the world. */
static const tr_pawn *join(fixture *host, fixture *f, weather both_ways, const tr_smoothing_options *smoothing) {
    f->up.weather = f->down.weather = both_ways;
    f->connection = tr_connection_create(&(tr_connection_options){.schema = tr_game_schema(f->game),
                                                                  .client_id = f->client_id,
                                                                  .tick_hz = f->tick_hz,
                                                                  .rate_max = 100000,
                                                                  .rate_min = 32000});
    if (smoothing) assert_int_equal(tr_client_enable_smoothing(&f->client, smoothing, NULL), TR_OK);
    for (size_t i = 0; i < TR_COUNT(f->steps) && f->steps[i]; i++) {
        assert_int_equal(tr_client_add_step(&f->client, f->steps[i], NULL), TR_OK);
    }
    if (f->mesh) assert_int_equal(tr_client_add_mesh(&f->client, f->mesh, NULL), TR_OK);
    f->client.replicas = tr_client_create_replica_set(&f->client);
    f->client.state = TR_CLIENT_JOINING;
    f->next_frame_ns = f->client.next_input_ns = f->now_ns;

    for (uint32_t i = 0; i < 20 * f->tick_hz && f->client.state != TR_CLIENT_READY; i++) run_tick(host);
    assert_int_equal(f->client.state, TR_CLIENT_READY);
    fixture_run(host, f->tick_hz);
    return (const tr_pawn *)tr_world_find(f->world, tr_client_player(&f->client).pawn);
}

const tr_pawn *fixture_join(fixture *f, const tr_class *pawn, weather both_ways,
                            const tr_smoothing_options *smoothing) {
    if (pawn) TR_EDIT(tr_game_mode, tr_world_game_mode(f->world))->default_pawn_class = pawn;
    return join(f, f, both_ways, smoothing);
}

const tr_pawn *fixture_join_onlooker(fixture *f, const tr_smoothing_options *smoothing) {
    fixture *other = f->onlooker = tr_alloc(1, sizeof *other);
    *other = (fixture){.game = f->game,
                       .world = f->world,
                       .tick_hz = f->tick_hz,
                       .now_ns = f->now_ns,
                       .client_id = 2,
                       .frame_ns = FRAME_NS,
                       .clock_rate = 1};
    seed_routes(other, tr_random_next(&f->frames));
    return join(f, other, f->down.weather, smoothing);
}

const tr_controller *controller_of(const fixture *f) {
    return (const tr_controller *)tr_world_find(f->world, tr_client_player(&f->client).controller);
}

const tr_smoothing_stats *stats_of(fixture *f) {
    return tr_client_get_smoothing_stats(&f->client);
}

tr_transform drawn_transform(fixture *f, const void *actor) {
    tr_transform transform;
    assert_true(tr_client_render_transform(&f->client, tr_client_find(&f->client, tr_id_of(actor)), &transform));
    return transform;
}

tr_vec3 drawn_place(fixture *f, const void *actor) {
    return drawn_transform(f, actor).location;
}

void follow(fixture *f) {
    follower *tracked = f->user;
    tr_vec3 place = drawn_place(f, tracked->actor);
    tracked->longest_step = fmaxf(tracked->longest_step, tr_vec3_distance(place, tracked->last));
    tracked->last = place;
}

void start_following(fixture *f, follower *tracked, const void *actor) {
    *tracked = (follower){.actor = actor, .last = drawn_place(f, actor)};
    f->on_frame = follow;
    f->user = tracked;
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

tr_shape_component *add_mesh(const void *actor, const tr_mesh *mesh) {
    tr_mesh_component *shape = TR_ADD_COMPONENT(tr_mesh_component, actor, NULL);
    tr_mesh_component_set_mesh(shape, mesh);
    return &shape->base;
}

tr_mesh *make_hills(uint32_t samples) {
    uint16_t *heights = tr_alloc((size_t)samples * samples, sizeof *heights);
    for (uint32_t i = 0; i < samples * samples; i++) {
        uint32_t column = i % samples, row = i / samples;
        heights[i] = (uint16_t)(400 + 200 * tr_sin((float)column / 9) + 200 * tr_cos((float)row / 13));
    }
    tr_mesh *hills = tr_mesh_create_height_field(heights, samples, samples, 0.5f, 0.01f, NULL);
    free(heights);
    return hills;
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

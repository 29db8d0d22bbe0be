/* A real world and the real client library in one process, joined by a simulated network under a fake clock. */
#pragma once

#include "client/core/smoothing.h"
#include "collision_actors.generated.h"
#include "server/world/hosting.h"
#include "tests/support/network.h"
#include "tests/support/unit.h"

enum { FIXTURE_HZ = 30 };

/* A round trip of 150 ms; each way, 20 ms of jitter either side of that, and 5% loss. */
#define BAD_WEATHER ((weather){.loss = 0.05, .delay_ns = 55 * TR_NS_PER_MS, .jitter_ns = 40 * TR_NS_PER_MS})

#define PREDICTING (&(tr_smoothing_options)TR_SMOOTHING_OPTIONS_INIT)
#define WATCHING (&(tr_smoothing_options){.struct_size = sizeof(tr_smoothing_options)})

typedef struct fixture {
    tr_game *game;
    tr_world *world;
    tr_writer *writer;
    uint32_t tick_hz;
    uint64_t tick, now_ns;
    double tick_stretch; /* above 1, the server is overloaded and its ticks take that much longer */
    double elapsed_ticks;
    struct fixture *onlooker; /* a second player of the same world, or NULL */

    /* One player, after fixture_join. Its program draws at about 60 Hz, out of step with the ticks. */
    tr_client client;
    tr_connection *connection;
    route up, down;
    uint64_t client_id;
    uint64_t frame_ns, next_frame_ns;
    double frame_jitter; /* each frame is shorter by up to this share */
    tr_random frames;
    const tr_custom_step *steps[2]; /* for its client to add, or NULL */
    const tr_mesh *mesh;            /* likewise */
    double clock_rate;              /* of the client's clock to the server's */
    void (*on_frame)(struct fixture *f);
    void *user;
} fixture;

/* `level_path` may be NULL. */
fixture *fixture_create(uint32_t tick_hz, uint64_t seed, const char *level_path);
void fixture_destroy(fixture *f);

/* For cmocka: the state is the fixture. */
int fixture_open(void **state);
int fixture_close(void **state);

void fixture_run(fixture *f, uint32_t ticks);
/* Runs until the player has a pawn of class `pawn`, or with NULL the default, and returns it. `smoothing` may be NULL.
 */
const tr_pawn *fixture_join(fixture *f, const tr_class *pawn, weather both_ways, const tr_smoothing_options *smoothing);

/* After fixture_join, and in the same weather. */
const tr_pawn *fixture_join_onlooker(fixture *f, const tr_smoothing_options *smoothing);

const tr_controller *controller_of(const fixture *f);
const tr_smoothing_stats *stats_of(fixture *f);
tr_transform drawn_transform(fixture *f, const void *actor);
tr_vec3 drawn_place(fixture *f, const void *actor);

/* Watches where an actor is drawn, from frame to frame. */
typedef struct follower {
    const void *actor;
    tr_vec3 last;
    float longest_step;
    int frozen_frames;
} follower;

/* Makes `follow` the fixture's on_frame, and `tracked` its user. */
void start_following(fixture *f, follower *tracked, const void *actor);
void follow(fixture *f);

Recorder *spawn_recorder(fixture *f, char letter, tr_vec3 location);
tr_shape_component *add_sphere(const void *actor, float radius, tr_response response);
tr_shape_component *add_box(const void *actor, tr_vec3 half_extents);
tr_shape_component *add_mesh(const void *actor, const tr_mesh *mesh);
/* Rolling hills from 0 to 8 m high, with half a metre between `samples` by `samples` heights. */
tr_mesh *make_hills(uint32_t samples);
Recorder *spawn_wall(fixture *f, tr_vec3 location, tr_vec3 half_extents);
/* It slides to and fro by `travel`, taking `seconds` each way. */
Recorder *spawn_platform(fixture *f, tr_vec3 location, tr_vec3 travel, float seconds);

#define FIXTURE_TEST(name)             \
    static void name##_in(fixture *f); \
    static void name(void **state) {   \
        name##_in(*state);             \
    }                                  \
    static void name##_in(fixture *f)
#define fixture_test(name) cmocka_unit_test_setup_teardown(name, fixture_open, fixture_close)

#define assert_place(actual, x, y, z, tolerance) assert_near(tr_vec3_distance(actual, (tr_vec3){x, y, z}), 0, tolerance)

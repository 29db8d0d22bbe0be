/* A real world and the real client library in one process, joined by a simulated network under a fake clock. */
#pragma once

#include "client/core/smoothing.h"
#include "props.generated.h"
#include "server/world/hosting.h"
#include "tests/support/network.h"
#include "tests/support/unit.h"

enum { YARD_HZ = 30 };

/* A round trip of 150 ms; each way, 20 ms of jitter either side of that, and 5% loss. */
#define BAD_WEATHER ((weather){.loss = 0.05, .delay_ns = 55 * TR_NS_PER_MS, .jitter_ns = 40 * TR_NS_PER_MS})

typedef struct yard {
    tr_game *game;
    tr_world *world;
    tr_writer *writer;
    uint64_t tick, now_ns;

    /* One player, after yard_join. Its program draws at about 60 Hz, out of step with the ticks. */
    tr_client client;
    tr_connection *connection;
    route up, down;
    uint64_t next_frame_ns;
    double clock_rate; /* of the client's clock to the server's */
    void (*on_frame)(struct yard *y);
    void *user;
} yard;

/* For cmocka: the state is the yard. */
int yard_open(void **state);
int yard_close(void **state);

void yard_run(yard *y, uint32_t ticks);
/* Runs until the player has a pawn of class `pawn`, or with NULL the default, and returns it. `smoothing` may be NULL.
 */
const tr_pawn *yard_join(yard *y, const tr_class *pawn, weather both_ways, const tr_smoothing_options *smoothing);

Witness *spawn_witness(yard *y, char letter, tr_vec3 location);
tr_shape_component *add_sphere(const void *actor, float radius, tr_response response);
tr_shape_component *add_box(const void *actor, tr_vec3 half_extents);
Witness *spawn_wall(yard *y, tr_vec3 location, tr_vec3 half_extents);
/* It slides to and fro by `travel`, taking `seconds` each way. */
Witness *spawn_platform(yard *y, tr_vec3 location, tr_vec3 travel, float seconds);

#define YARD_TEST(name)              \
    static void name##_in(yard *y);  \
    static void name(void **state) { \
        name##_in(*state);           \
    }                                \
    static void name##_in(yard *y)
#define yard_test(name) cmocka_unit_test_setup_teardown(name, yard_open, yard_close)

#define assert_place(actual, x, y, z, tolerance) assert_near(tr_vec3_distance(actual, (tr_vec3){x, y, z}), 0, tolerance)

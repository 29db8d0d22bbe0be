/* A world without clients, whose bakes are done between ticks as a daemon's worker would do them. */
#pragma once

#include "navigation_actors.generated.h"
#include "server/world/navigation/inspect.h"
#include "server/world/navigation/navigation.h"
#include "server/world/save/save.h"
#include "tests/support/unit.h"

enum { FIXTURE_HZ = 30 };

typedef struct fixture_state {
    tr_game *game;
    tr_level *level;
    tr_save_plan *plan;
    tr_world *world;
    uint64_t tick;
    uint32_t epoch;
    tr_string log;

    tr_tile_cache *cache;
    tr_bake *bake; /* that is out */
    uint64_t bake_due_tick;
    uint32_t bake_ticks; /* how long each takes */
    uint32_t bakes, tiles_baked;
    tr_string file; /* of the last whole bake */
} fixture_state;

extern fixture_state fixture;

int fixture_open(void **state);
int fixture_close(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_open, fixture_close)

/* Each replaces the world, and keeps the cache. */
void fixture_new_world(uint64_t seed);
void fixture_save_and_restore(void);
void fixture_clear_cache(void);
void fixture_run(uint32_t ticks);
/* Runs until the default pawn's mesh is current. */
void fixture_bake(void);
tr_game_mode *fixture_mode(void);

const Block *add_block(BlockForm form, tr_vec3 centre, tr_vec3 size, float yaw);
/* From one corner to the other. */
const Block *add_box(tr_vec3 low, tr_vec3 high);
/* With a pawn of that class. */
const Hunter *add_hunter(const tr_class *cls, tr_vec3 location);
const tr_pawn *pawn_of(const Hunter *hunter);
tr_movement_component *movement_of(const Hunter *hunter);
/* Runs until its move ends, or gives None after so long. */
tr_move_result run_move(const Hunter *hunter, float seconds);

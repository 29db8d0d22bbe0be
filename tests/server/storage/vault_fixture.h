/* A world of the vault game, ticked as a daemon ticks it. */
#pragma once

#include "base/checked_record.h"
#include "server/world/save/save.h"
#include "tests/support/unit.h"
#include "vault.generated.h"

enum { FIXTURE_HZ = 30 };

typedef struct vault_fixture {
    tr_game *game;
    tr_level *level;
    tr_world *world;
    uint64_t tick;
} vault_fixture;

extern vault_fixture fixture;

int fixture_open(void **state);
int fixture_close(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_open, fixture_close)

void fixture_tick(void);
tr_string write_world(const tr_world *world);
/* The first `size` bytes, as a save of the fixture's game and level. */
tr_save *read_bytes(const tr_string *bytes, size_t size, tr_error *error);
/* Destroys the save. */
tr_world *restore(tr_save *save);
/* Gives the record from `start` to `end` the checksum of what it now holds. */
void reseal(tr_string *bytes, uint32_t start, uint32_t end);

/* A world of the vault game, ticked as a daemon ticks it. */
#pragma once

#include "base/checked_record.h"
#include "server/world/hosting.h"
#include "tests/support/unit.h"
#include "vault.generated.h"

enum { SITE_HZ = 30 };

typedef struct test_site {
    tr_game *game;
    tr_level *level;
    tr_world *world;
    uint64_t tick;
} test_site;

extern test_site site;

int site_open(void **state);
int site_close(void **state);
#define SITE_TEST(name) cmocka_unit_test_setup_teardown(name, site_open, site_close)

void site_tick(void);
/* Gives the parcel from `start` to `end` the checksum of what it now holds. */
void reseal(tr_string *bytes, uint32_t start, uint32_t end);

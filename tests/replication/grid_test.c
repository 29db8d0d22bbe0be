#include "base/random.h"
#include "replication/authority/edge_cache.h"
#include "tests/support/unit.h"

enum { ITEMS = 2000, TICKS = 1000 };

typedef struct scene {
    tr_vec3 viewer, places[ITEMS];
    float radii[ITEMS];
    bool held[ITEMS], absent[ITEMS];
} scene;

static bool should_hold(const scene *world, uint32_t item) {
    float radius = world->radii[item];
    return !world->absent[item] &&
           tr_within(world->viewer, world->places[item], world->held[item] ? radius * TR_VIEW_MARGIN : radius);
}

static void look_again(void *user, uint32_t item, bool inside) {
    scene *world = user;
    if (inside != world->held[item]) world->held[item] = should_hold(world, item);
}

static void put(tr_grid *grid, scene *world, uint32_t item) {
    world->absent[item] = false;
    if (tr_grid_put(grid, item, world->places[item], world->radii[item]) && world->held[item])
        look_again(world, item, false);
}

static void put_anywhere(tr_grid *grid, scene *world, uint32_t item, tr_random *random) {
    world->places[item] =
        tr_vec3_make((float)tr_random_between(random, -20, 20), (float)tr_random_between(random, -20, 20),
                     (float)tr_random_between(random, 0, 2));
    world->radii[item] = item % 3 ? 12 : 3; /* small, so that the margin is less than the skin */
    put(grid, world, item);
}

/* Each keeps its heading, as the worst case is an item and a viewer that walk straight at each other. */
static void walk_items(tr_grid *grid, scene *world, float step) {
    for (uint32_t item = 0; item < ITEMS; item++) {
        if (world->absent[item]) continue;
        world->places[item].x += step * cosf((float)item);
        world->places[item].y += step * sinf((float)item);
        put(grid, world, item);
    }
}

static void come_and_go(tr_grid *grid, scene *world, int jumps, tr_random *random) {
    for (int i = 0; i < jumps; i++) put_anywhere(grid, world, tr_random_below(random, ITEMS), random);
    uint32_t leaving = tr_random_below(random, ITEMS);
    tr_grid_remove(grid, leaving);
    world->absent[leaving] = true;
    world->held[leaving] = false;
}

static void compare_with_a_search_of_all(float viewer_step, float item_step) {
    scene *world = tr_alloc(1, sizeof *world);
    tr_grid grid = {0};
    tr_edge_cache cache = {0};
    tr_random random = {7};
    for (uint32_t item = 0; item < ITEMS; item++) put_anywhere(&grid, world, item, &random);

    float heading = 0;
    uint32_t ticks_on_edge_cache = 0, largest_edge_cache = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        if (item_step > 0 && tick % 13) walk_items(&grid, world, tick % 170 == 9 ? 1 : item_step);
        come_and_go(&grid, world, tick % 197 == 0 ? 200 : tick % 4, &random);
        float step = viewer_step * (float)(tick % 150 == 7 ? 10 : tick % 11 != 0);
        heading += (float)tr_random_between(&random, -0.2, 0.25);
        world->viewer = tr_vec3_add(world->viewer, tr_vec3_make(step * cosf(heading), step * sinf(heading), 0));

        tr_edge_cache before = cache;
        tr_edge_cache_find_crossings(&cache, &grid, world->viewer, tick ? step : INFINITY, look_again, world);
        tr_grid_end_tick(&grid);
        ticks_on_edge_cache +=
            cache.slack_m > 0 && cache.travel_m == before.travel_m && cache.built_at.x == before.built_at.x;
        largest_edge_cache = TR_MAX(largest_edge_cache, cache.count);
        for (uint32_t item = 0; item < ITEMS; item++) assert_int_equal(world->held[item], should_hold(world, item));
    }
    assert_true(ticks_on_edge_cache > TICKS / 2);
    assert_in_range(largest_edge_cache, 1, ITEMS / 4);
    tr_edge_cache_free(&cache);
    tr_grid_free(&grid);
    free(world);
}

TEST(a_walker_among_resting_items_holds_what_a_search_of_all_would_find) {
    compare_with_a_search_of_all(0.1f, 0);
}

TEST(so_does_one_among_items_that_walk) {
    compare_with_a_search_of_all(0.04f, 0.03f);
}

TEST(so_does_one_who_stands_while_items_walk_or_only_jump) {
    compare_with_a_search_of_all(0, 0.03f);
    compare_with_a_search_of_all(0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walker_among_resting_items_holds_what_a_search_of_all_would_find),
        cmocka_unit_test(so_does_one_among_items_that_walk),
        cmocka_unit_test(so_does_one_who_stands_while_items_walk_or_only_jump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

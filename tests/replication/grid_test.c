#include "reflect/support/random.h"
#include "replication/authority/grid.h"
#include "tests/support/unit.h"

enum { ITEMS = 2000, TICKS = 1500 };

typedef struct scene {
    tr_vec3 viewer, places[ITEMS];
    float radii[ITEMS];
    bool held[ITEMS];
} scene;

static bool should_hold(const scene *world, uint32_t item) {
    float radius = world->radii[item];
    return tr_within(world->viewer, world->places[item], world->held[item] ? radius * TR_VIEW_MARGIN : radius);
}

static void look_again(void *user, uint32_t item, bool inside) {
    (void)inside;
    scene *world = user;
    world->held[item] = should_hold(world, item);
}

static void put_anywhere(tr_grid *grid, scene *world, uint32_t item, tr_random *random) {
    world->places[item] =
        tr_vec3_make((float)tr_random_between(random, -20, 20), (float)tr_random_between(random, -20, 20),
                     (float)tr_random_between(random, 0, 2));
    world->radii[item] = item % 3 ? 12 : 3; /* small, so that the margin is less than the skin */
    if (tr_grid_put(grid, item, world->places[item], world->radii[item]) && world->held[item])
        look_again(world, item, false);
}

TEST(a_walker_among_resting_items_holds_what_a_search_of_all_would_find) {
    static scene world;
    tr_grid grid = {0};
    tr_fringe fringe = {0};
    tr_random random = {7};
    for (uint32_t item = 0; item < ITEMS; item++) put_anywhere(&grid, &world, item, &random);

    float heading = 0;
    uint32_t ticks_on_fringe = 0, largest_fringe = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick % 97 == 0) put_anywhere(&grid, &world, tr_random_below(&random, ITEMS), &random);
        float step = tick % 50 == 7 ? 1 : tick % 11 ? 0.2f : 0;
        heading += (float)tr_random_between(&random, -0.2, 0.25);
        world.viewer = tr_vec3_add(world.viewer, tr_vec3_make(step * cosf(heading), step * sinf(heading), 0));
        tr_grid_survey_resting(&grid, &fringe, world.viewer, tick ? step : INFINITY, look_again, &world);
        tr_grid_settle(&grid);

        largest_fringe = TR_MAX(largest_fringe, fringe.count);
        ticks_on_fringe += fringe.skin > 0;
        for (uint32_t item = 0; item < ITEMS; item++) assert_int_equal(world.held[item], should_hold(&world, item));
    }
    assert_true(ticks_on_fringe > TICKS / 2);
    assert_in_range(largest_fringe, 1, ITEMS / 4);
    tr_vector_free(&fringe.blocks);
    tr_grid_free(&grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walker_among_resting_items_holds_what_a_search_of_all_would_find),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

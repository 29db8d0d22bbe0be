#include <pthread.h>

#include "tests/server/world/fixture.h"

enum { TICKS = 200 };

static void *play(void *world) {
    for (uint64_t tick = 1; tick <= TICKS; tick++) {
        TR_SPAWN(Drifter, world, .location = {tr_world_random(world, 0, 100), 0, 0});
        tr_world_tick(world, tick);
        tr_world_publish(world);
        tr_authority_update_relevancy(tr_world_authority(world));
    }
    return NULL;
}

TEST(worlds_on_two_threads_play_alike_and_share_no_id) {
    fixture.other_world = tr_world_create(
        fixture.game,
        &(tr_world_options){.name = "other", .last_id = tr_id_range_start(1, 1), .level = fixture.world->level.first});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, play, fixture.other_world), 0);
    play(fixture.world);
    pthread_join(thread, NULL);

    assert_int_equal(tr_world_count(fixture.other_world, TR_CLASS(Drifter)), TICKS);
    tr_cursor cursor = {0};
    TR_EACH(Drifter, drifter, fixture.world) {
        const Drifter *twin = tr_world_next(fixture.other_world, TR_CLASS(Drifter), &cursor);
        assert_near(twin->base.location.x, drifter->base.location.x, 0);
        assert_null(tr_world_find(fixture.other_world, tr_id_of(drifter)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(worlds_on_two_threads_play_alike_and_share_no_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

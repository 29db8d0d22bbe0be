/* What actors cost. With --measure it prints times, which no test depends on. */
#include <malloc.h>
#include <stdio.h>
#include <time.h>

#include "tests/server/world/fixture.h"

static void churn(uint32_t count) {
    for (uint32_t done = 0; done < count; done += 100) {
        Probe *owner = SPAWN(Probe, .location = {1, 0, 0});
        for (int i = 1; i < 100; i++) {
            Ticker *ticker = SPAWN(Ticker, .owner = i % 3 ? NULL : owner);
            if (i % 10 == 0) tr_actor_add_component(ticker, TR_CLASS(Part), "part");
            tr_actor_set_life_span(ticker, 0.05f);
        }
        tr_actor_destroy(owner);
        fixture_run(1);
    }
}

static size_t bytes_in_use(void) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

TEST(a_million_spawns_and_destroys_leave_memory_flat) {
    /* A sanitizer has an allocator of its own, and looks for leaks by itself. */
    uint32_t count = bytes_in_use() ? 1000000 : 10000;
    fixture.quiet = true;
    fixture_load(NULL);
    churn(count / 20);
    size_t before = bytes_in_use();
    churn(count);
    assert_in_range(bytes_in_use(), 0, before + 16384);
    assert_in_range(tr_world_get_stats(fixture.world).destroyed, count, 2 * count);
}

static void spawn_grid(const tr_class *cls, int count) {
    for (int i = 0; i < count; i++) TR_SPAWN_CLASS(cls, fixture.world, .location = {i % 250, i / 250.0f, 0});
    fixture_run(3);
}

TEST(idle_actors_are_in_no_list_that_a_tick_reads) {
    fixture.quiet = true;
    fixture_load(NULL);
    spawn_grid(TR_CLASS(Still), 50000);
    uint64_t compared = tr_authority_get_stats(fixture.world->authority)->compared;
    fixture_run(100);
    assert_int_equal(tr_world_get_stats(fixture.world).ticking, 0);
    assert_int_equal(tr_authority_get_stats(fixture.world->authority)->compared, compared);
    TR_EACH(Still, still, fixture.world) assert_null(still->base.engine.cold);
    assert_in_range(sizeof(tr_actor), 0, 224);
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The best of several batches, for the world's tick alone or with publishing. */
static double tick_ns(uint32_t ticks, bool with_publishing) {
    double best = INFINITY;
    for (int batch = 0; batch < 20; batch++) {
        double start = cpu_ns();
        for (uint32_t i = 0; i < ticks; i++) {
            if (with_publishing) {
                fixture_run(1);
            } else {
                tr_world_tick(fixture.world, fixture.tick);
            }
        }
        best = fmin(best, (cpu_ns() - start) / ticks);
    }
    return best;
}

static int measure(void) {
    fixture.quiet = true;
    fixture_load(NULL);
    printf("empty world:          %6.0f ns a tick\n", tick_ns(2000, true));
    size_t before = bytes_in_use();
    double start = cpu_ns();
    spawn_grid(TR_CLASS(Still), 50000);
    double spawn_ns = (cpu_ns() - start) / 50000;
    printf("50,000 idle actors:   %6.0f ns a tick; each took %.0f ns to spawn, and holds %zu bytes\n",
           tick_ns(2000, true), spawn_ns, (bytes_in_use() - before) / 50000);
    spawn_grid(TR_CLASS(Drifter), 10000);
    printf("10,000 moving actors: %6.1f ns each a tick, ", tick_ns(10, false) / 10000);
    printf("and %.1f ns with publishing\n", tick_ns(10, true) / 10000);
    return fixture_close(NULL);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--measure") == 0) return measure();
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_million_spawns_and_destroys_leave_memory_flat),
        FIXTURE_TEST(idle_actors_are_in_no_list_that_a_tick_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

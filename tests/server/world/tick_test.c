#include "tests/server/world/fixture.h"

static Ticker *ticker(const char *name, tr_tick_group group) {
    Ticker *made = SPAWN(Ticker, .name = name);
    made->base.base.tick_group = group;
    fixture_forget();
    return made;
}

static Probe *probe(const char *name) {
    Probe *made = SPAWN(Probe, .name = name);
    fixture_forget();
    return made;
}

TEST(only_a_class_that_overrides_tick_ticks_and_only_while_enabled) {
    probe("still");
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS);
    fixture_run(1);
    assert_journal("a.Tick");
    ACTOR(a)->tick_enabled = false;
    fixture_run(1);
    assert_journal("");
    tr_tick_set_enabled(a, true);
    fixture_run(1);
    assert_journal("a.Tick");
    ACTOR(a)->can_ever_tick = false;
    tr_tick_set_enabled(a, true);
    assert_false(tr_tick_is_enabled(a));
}

TEST(groups_run_in_order_with_timers_before_the_last) {
    ticker("last", TR_TICK_POST_UPDATE_WORK);
    ticker("post", TR_TICK_POST_PHYSICS);
    ticker("during", TR_TICK_DURING_PHYSICS);
    tr_timer_set(ticker("pre", TR_TICK_PRE_PHYSICS), TR_FUNCTION(Probe_Ring), 0);
    fixture_run(1);
    assert_journal("pre.Tick during.Tick post.Tick pre.Ring last.Tick");
}

TEST(a_prerequisite_runs_first_and_can_push_a_tick_into_a_later_group) {
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS), *b = ticker("b", TR_TICK_PRE_PHYSICS),
           *c = ticker("c", TR_TICK_POST_PHYSICS);
    ticker("between", TR_TICK_DURING_PHYSICS);
    assert_int_equal(tr_tick_add_prerequisite(a, b), TR_OK);
    assert_int_equal(tr_tick_add_prerequisite(a, b), TR_OK);
    fixture_run(1);
    assert_journal("b.Tick a.Tick between.Tick c.Tick");
    tr_tick_add_prerequisite(b, c);
    fixture_run(1);
    assert_journal("between.Tick c.Tick b.Tick a.Tick");
    tr_tick_remove_prerequisite(a, b);
    tr_actor_destroy(c);
    fixture_forget();
    fixture_run(1);
    assert_journal("a.Tick b.Tick between.Tick");
}

TEST(a_prerequisite_that_starts_to_tick_later_still_runs_first) {
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS), *b = ticker("b", TR_TICK_PRE_PHYSICS);
    tr_tick_set_enabled(b, false);
    tr_tick_add_prerequisite(a, b);
    fixture_run(2);
    assert_journal("a.Tick a.Tick");
    tr_tick_set_enabled(b, true);
    fixture_run(2);
    assert_journal("b.Tick a.Tick b.Tick a.Tick");
}

static void stop_ticking(void *self) {
    ((tr_actor *)self)->tick_enabled = false;
}

TEST(a_plain_write_in_an_actors_own_tick_has_its_consequences) {
    ticker("a", TR_TICK_PRE_PHYSICS);
    fixture_run(1);
    fixture_on("a.Tick", stop_ticking);
    fixture_run(3);
    assert_journal("a.Tick a.Tick");
}

TEST(a_cycle_of_prerequisites_is_refused_by_name) {
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS), *b = ticker("b", TR_TICK_PRE_PHYSICS),
           *c = ticker("c", TR_TICK_PRE_PHYSICS);
    tr_tick_add_prerequisite(b, a);
    tr_tick_add_prerequisite(c, b);
    assert_int_equal(tr_tick_add_prerequisite(a, c), TR_ERR_INVALID);
    assert_said(&fixture.log, "a tick prerequisite would close a cycle: Ticker \"a\", then Ticker \"b\", then "
                              "Ticker \"c\", then Ticker \"a\"");
    fixture_run(1);
    assert_journal("a.Tick b.Tick c.Tick");
}

TEST(an_interval_spaces_ticks_and_passes_the_time_since_the_last) {
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS);
    a->base.base.tick_interval = 0.1f;
    fixture_run(2);
    assert_journal("");
    fixture_run(7);
    assert_journal("a.Tick a.Tick a.Tick");
    assert_near(a->base.last_delta_s, 0.1, 1e-5);
}

TEST(dilations_multiply_and_timers_follow_the_world_alone) {
    Ticker *a = ticker("a", TR_TICK_PRE_PHYSICS);
    a->base.base.custom_time_dilation = 3;
    tr_world_set_time_dilation(fixture.world, 0.5f);
    tr_timer_set(a, TR_FUNCTION(Probe_Ring), 0.05f);
    fixture_run(3);
    assert_journal("a.Tick a.Tick a.Tick a.Ring");
    assert_near(a->base.last_delta_s, 1.5 / FIXTURE_HZ, 1e-6);
    assert_near(tr_world_time_s(fixture.world), 0.05, 1e-6);
    assert_near(tr_world_game_state(fixture.world)->time_dilation, 0.5, 0);
    assert_near(tr_world_time_dilation(fixture.world), 0.5, 0);
}

TEST(a_pause_stops_game_time_and_a_suspension_stops_everything) {
    tr_timer_set(ticker("a", TR_TICK_PRE_PHYSICS), TR_FUNCTION(Probe_Ring), 0);
    ticker("menu", TR_TICK_PRE_PHYSICS)->base.base.tick_even_when_paused = true;
    tr_world_set_paused(fixture.world, true);
    fixture_run(2);
    assert_journal("menu.Tick menu.Tick");
    tr_world_suspend(fixture.world, true);
    fixture_run(2);
    assert_journal("");
    assert_near(tr_world_time_s(fixture.world), 0, 0);
    assert_int_equal(tr_world_tick_number(fixture.world), 4);

    tr_world_suspend(fixture.world, false);
    tr_world_set_paused(fixture.world, false);
    fixture_run(1);
    assert_journal("a.Tick menu.Tick a.Ring");
}

static void replace_b(void *self) {
    (void)self;
    fixture.quiet = true;
    tr_actor_destroy(tr_world_find_named(fixture.world, "b"));
    for (int i = 0; i < 100; i++) SPAWN(Idle, .location = {1, 0, 0})->base.auto_destroy_when_finished = true;
    SPAWN(Ticker, .name = "new");
    fixture.quiet = false;
    fixture.trigger = NULL;
}

TEST(what_a_tick_destroys_does_not_tick_and_what_it_spawns_starts_next_time) {
    ticker("a", TR_TICK_PRE_PHYSICS);
    ticker("b", TR_TICK_PRE_PHYSICS);
    ticker("c", TR_TICK_PRE_PHYSICS);
    fixture_on("a.Tick", replace_b);
    fixture_run(1);
    assert_journal("a.Tick c.Tick");
    fixture_run(2);
    assert_journal("a.Tick c.Tick new.Tick a.Tick c.Tick new.Tick");
    assert_int_equal(tr_world_get_stats(fixture.world).ticking, 3);
}

TEST(timers_run_by_due_time_then_in_the_order_set) {
    Probe *a = probe("a"), *b = probe("b");
    tr_timer_set(b, TR_FUNCTION(Probe_Knock), 5);
    tr_timer_set(b, TR_FUNCTION(Probe_Ring), 0.02f);
    tr_timer_set(a, TR_FUNCTION(Probe_Ring), 0.02f);
    tr_timer_set(b, TR_FUNCTION(Probe_Knock), 0.01f);
    tr_timer_set(a, TR_FUNCTION(Probe_Knock), 0.01f);
    tr_timer_clear(a, TR_FUNCTION(Probe_Knock));
    fixture_run(200);
    assert_journal("b.Knock b.Ring a.Ring");
}

TEST(many_timers_each_run_on_their_own_tick) {
    enum { COUNT = 200 };
    tr_random random = {5};
    Probe *probes[COUNT];
    uint32_t due[COUNT];
    for (int i = 0; i < COUNT; i++) probes[i] = probe(NULL);
    for (int i = 0; i < 2 * COUNT; i++) {
        due[i % COUNT] = 1 + tr_random_below(&random, 50);
        tr_timer_set(probes[i % COUNT], TR_FUNCTION(Probe_Ring), (float)due[i % COUNT] / FIXTURE_HZ);
    }
    for (uint32_t tick = 1; tick <= 50; tick++) {
        fixture_run(1);
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(tr_timer_is_set(probes[i], TR_FUNCTION(Probe_Ring)), due[i] > tick);
    }
}

static void count_ring(void *self) {
    ((Probe *)self)->plan++;
    fixture_forget();
}

TEST(a_repeating_timer_does_not_drift) {
    Probe *a = probe("a");
    fixture_on("a.Ring", count_ring);
    tr_timer_repeat(a, TR_FUNCTION(Probe_Ring), 1.0f / 7);
    fixture_run(3600 * FIXTURE_HZ);
    assert_in_range(a->plan, 25199, 25200);
}

static void ring_again(void *self) {
    tr_timer_set(self, TR_FUNCTION(Probe_Ring), 0);
}

TEST(a_timer_that_sets_itself_runs_once_a_tick_and_ends_with_its_actor) {
    Probe *a = probe("a");
    fixture_on("a.Ring", ring_again);
    ring_again(a);
    fixture_run(2);
    assert_journal("a.Ring a.Ring");
    tr_actor_destroy(a);
    assert_int_equal(tr_world_get_stats(fixture.world).timers, 0);
}

TEST(a_timer_refuses_a_function_that_it_cannot_call) {
    tr_timer_set(probe("a"), TR_FUNCTION(Probe_Steer), 0);
    tr_timer_set(probe("b"), TR_FUNCTION(Puppet_Fire), 0);
    assert_contains(tr_string_text(&fixture.log), "a function of Probe that takes nothing, and was given Steer");
    assert_int_equal(tr_world_get_stats(fixture.world).timers, 0);
}

TEST(an_idle_world_keeps_time_and_wakes_for_a_timer_or_a_player) {
    fixture.quiet = true; /* which also ends the check of every write, so that a world can be idle */
    fixture_load(NULL);
    fixture.quiet = false;
    tr_timer_set(probe("bell"), TR_FUNCTION(Probe_Ring), 2);
    fixture_run(2 * FIXTURE_HZ - 1);
    assert_true(fixture.world->is_idle);
    assert_journal("");
    fixture_run(1);
    assert_journal("bell.Ring");
    assert_near(tr_world_time_s(fixture.world), 2, 1e-6);

    fixture_run(300);
    assert_true(fixture.world->is_idle);
    const void *bell = tr_world_find_named(fixture.world, "bell");
    assert_non_null(player_copy(player_join(1, "Ann"), bell));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(only_a_class_that_overrides_tick_ticks_and_only_while_enabled),
        FIXTURE_TEST(groups_run_in_order_with_timers_before_the_last),
        FIXTURE_TEST(a_prerequisite_runs_first_and_can_push_a_tick_into_a_later_group),
        FIXTURE_TEST(a_prerequisite_that_starts_to_tick_later_still_runs_first),
        FIXTURE_TEST(a_plain_write_in_an_actors_own_tick_has_its_consequences),
        FIXTURE_TEST(a_cycle_of_prerequisites_is_refused_by_name),
        FIXTURE_TEST(an_interval_spaces_ticks_and_passes_the_time_since_the_last),
        FIXTURE_TEST(dilations_multiply_and_timers_follow_the_world_alone),
        FIXTURE_TEST(a_pause_stops_game_time_and_a_suspension_stops_everything),
        FIXTURE_TEST(what_a_tick_destroys_does_not_tick_and_what_it_spawns_starts_next_time),
        FIXTURE_TEST(timers_run_by_due_time_then_in_the_order_set),
        FIXTURE_TEST(many_timers_each_run_on_their_own_tick),
        FIXTURE_TEST(a_repeating_timer_does_not_drift),
        FIXTURE_TEST(an_idle_world_keeps_time_and_wakes_for_a_timer_or_a_player),
        FIXTURE_TEST(a_timer_that_sets_itself_runs_once_a_tick_and_ends_with_its_actor),
        FIXTURE_TEST(a_timer_refuses_a_function_that_it_cannot_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

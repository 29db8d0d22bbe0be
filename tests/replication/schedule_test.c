/* Each rule of scheduling and relevancy, judged by what a client receives. */
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 count Replicated\n"
                            "    double[8] load Replicated\n";

enum { HZ = 30 };

static void open_fixture(void) {
    fixture_open((sim_options){.types = TYPES});
}

static void set_rates(thing *it, float hz, float min_hz) {
    it->policy.frequency_hz = hz;
    it->policy.min_frequency_hz = min_hz;
    thing_touch(it, false);
}

static void set_scope(thing *it, tr_scope scope, const thing *parent) {
    it->policy.scope = scope;
    it->policy.parent = parent ? parent->net : 0;
    thing_touch(it, false);
}

static thing *spawn_dormant(const char *name, tr_dormancy_mode sleep) {
    tr_policy policy = sim_policy(fixture);
    policy.dormancy = sleep;
    thing *it = sim_spawn(fixture, fixture->worlds[0], "Thing", &policy);
    it->name = name;
    return it;
}

static thing *spawn_at(const char *name, float x, float y) {
    thing *it = spawn(name);
    set_scope(it, TR_SCOPE_DISTANCE, NULL);
    place(it, x, y);
    return it;
}

static void count_for(thing *it, int ticks) {
    while (ticks--) {
        set_number(it, "count", (int64_t)fixture->tick, true);
        step();
    }
}

/* Gives every thing some 70 bytes of news in each tick. */
static void churn(int ticks) {
    for (; ticks > 0; ticks--) {
        for (uint32_t i = 0; i < fixture->things.count; i++) {
            double *load = value_of(fixture->things.items[i], "load");
            for (int part = 0; part < 8; part++) load[part] = (double)fixture->tick + part;
            set_number(fixture->things.items[i], "count", (int64_t)fixture->tick, true);
        }
        step();
    }
}

/* Of the even things to the odd ones. None may starve. */
static double update_ratio(const peer *client) {
    double updates[2] = {0};
    for (uint32_t i = 0; i < fixture->things.count; i++) {
        assert_true(updates_of(client, fixture->things.items[i]) > 3);
        updates[i % 2] += updates_of(client, fixture->things.items[i]);
    }
    return updates[0] / updates[1];
}

static uint64_t comparisons(void) {
    return tr_authority_get_stats(fixture->worlds[0])->compared;
}

static tr_reason reason_for(const peer *client, const thing *it) {
    return tr_connection_explain(client->connection, it->net, NULL).reason;
}

TEST(a_5_hz_object_gives_each_of_three_clients_5_updates_a_second) {
    open_fixture();
    thing *clock = spawn("clock");
    set_rates(clock, 5, 5);
    peer *clients[] = {join(), join(), join()};
    count_for(clock, 10 * HZ);
    for (size_t i = 0; i < TR_COUNT(clients); i++) assert_in_range(updates_of(clients[i], clock), 50, 51);
}

TEST(a_slow_object_at_rest_sends_its_first_change_at_once) {
    open_fixture();
    thing *score = spawn("score");
    set_rates(score, 1, 1);
    peer *client = join();
    run(2 * HZ + 7);
    set(score, "count", "1");
    step();
    assert_string_equal(shown(client, score, "count"), "1");
}

TEST(a_forced_update_does_not_wait_for_its_turn) {
    open_fixture();
    thing *score = spawn("score");
    set_rates(score, 1, 1);
    peer *client = join();
    set(score, "count", "1");
    converge();
    set(score, "count", "2");
    step();
    assert_string_equal(shown(client, score, "count"), "1");
    assert_int_equal(reason_for(client, score), TR_REASON_NOT_DUE);
    tr_authority_force(score->world, score->net);
    step();
    assert_string_equal(shown(client, score, "count"), "2");
}

static uint64_t comparisons_while_idling(thing *it, int ticks) {
    uint64_t before = comparisons();
    while (ticks--) {
        thing_touch(it, true);
        step();
    }
    return comparisons() - before;
}

TEST(an_idle_objects_rate_sinks_and_a_change_restores_it) {
    open_fixture();
    thing *guard = spawn("guard");
    set_rates(guard, HZ, 2);
    peer *client = join();
    comparisons_while_idling(guard, 20 * HZ);
    assert_in_range(comparisons_while_idling(guard, 5 * HZ), 9, 11);
    assert_near(tr_connection_explain(client->connection, guard->net, NULL).frequency_hz, 2, 0.01);

    count_for(guard, HZ / 2 + 1);
    uint32_t updates = updates_of(client, guard);
    assert_true(updates > 0);
    count_for(guard, HZ);
    assert_int_equal(updates_of(client, guard), updates + HZ);
}

TEST(a_write_from_outside_does_not_wait_for_a_sunken_rate) {
    open_fixture();
    thing *guard = spawn("guard");
    set_rates(guard, HZ, 0.5f);
    peer *client = join();
    comparisons_while_idling(guard, 20 * HZ + 11);
    set(guard, "count", "1");
    step();
    assert_string_equal(shown(client, guard, "count"), "1");
}

TEST(an_untouched_object_is_never_compared) {
    open_fixture();
    spawn("rock");
    join();
    uint64_t before = comparisons();
    run(100);
    assert_int_equal(comparisons(), before);
}

TEST(under_a_tight_budget_priority_3_is_sent_three_times_as_often_as_priority_1) {
    open_fixture();
    for (int i = 0; i < 60; i++) spawn("cart")->policy.priority = i % 2 ? 1 : 3;
    peer *client = join_with((peer_options){.rate_max = 10000});
    uint64_t before = client->down.bytes;
    churn(20 * HZ);
    assert_near(update_ratio(client), 3, 0.4);
    assert_in_range(client->down.bytes - before, 20 * 8500, 20 * 10200);
}

TEST(a_low_priority_does_not_starve_beside_one_a_hundred_times_higher) {
    open_fixture();
    for (int i = 0; i < 40; i++) spawn("cart")->policy.priority = i % 2 ? 0.1f : 10;
    peer *client = join_with((peer_options){.rate_max = 10000});
    churn(60 * HZ);
    assert_true(update_ratio(client) > 5);
}

TEST(what_is_near_is_sent_more_often_than_what_is_far) {
    open_fixture();
    for (int i = 0; i < 60; i++) spawn_at("cart", i % 2 ? 90 : 3, 0);
    peer *client = join_with((peer_options){.rate_max = 10000});
    churn(10 * HZ);
    assert_true(update_ratio(client) > 1.5);
}

TEST(what_is_ahead_is_sent_more_often_than_what_is_behind) {
    open_fixture();
    for (int i = 0; i < 60; i++) spawn_at("cart", i % 2 ? -40 : 40, 0);
    peer *client = join_with((peer_options){.rate_max = 10000});
    tr_connection_set_viewer(client->connection, &(tr_viewer){.forward = {1, 0, 0}});
    churn(20 * HZ);
    assert_true(update_ratio(client) > 1.5);
}

TEST(the_view_target_is_relevant_anywhere_and_goes_first) {
    open_fixture();
    for (int i = 0; i < 60; i++) spawn("cart");
    thing *pawn = spawn_at("pawn", 5000, 0);
    peer *client = join_with((peer_options){.rate_max = 10000});
    tr_connection_set_viewer(client->connection, &(tr_viewer){.target = pawn->net});
    churn(10 * HZ);
    assert_true(updates_of(client, pawn) > 3 * updates_of(client, fixture->things.items[0]));
}

static int ticks_until_update(const peer *client, thing *it) {
    int ticks = 0;
    for (uint64_t seen = updates_of(client, it); updates_of(client, it) == seen; ticks++) churn(1);
    return ticks;
}

TEST(a_waiting_object_goes_sooner_when_the_viewer_turns_to_it) {
    open_fixture();
    for (int i = 0; i < 300; i++) spawn_at("cart", 0, 3);
    thing *far = spawn_at("cart", -40, 0);
    peer *client = join_with((peer_options){.rate_max = 20000});
    tr_connection_set_viewer(client->connection, &(tr_viewer){.forward = {1, 0, 0}});
    ticks_until_update(client, far);
    int while_behind = ticks_until_update(client, far);
    churn(2);
    tr_connection_set_viewer(client->connection, &(tr_viewer){.forward = {-1, 0, 0}});
    assert_true(4 * ticks_until_update(client, far) < while_behind);
}

static float favour_even(void *user, const tr_object *object, tr_connection *connection, float usual) {
    (void)user, (void)connection;
    return sim_object_of(fixture, object)->id % 2 ? 4 * usual : usual;
}

TEST(a_priority_hook_has_the_last_word) {
    fixture_open((sim_options){.types = TYPES, .host.priority = favour_even});
    for (int i = 0; i < 60; i++) spawn("cart")->policy.flags = TR_POLICY_PRIORITY_HOOK;
    peer *client = join_with((peer_options){.rate_max = 10000});
    churn(20 * HZ);
    assert_near(update_ratio(client), 4, 0.6);
}

static thing *spawn_holding(const char *name, tr_dormancy_mode mode) {
    thing *it = spawn_dormant(name, mode);
    it->policy.flags |= TR_POLICY_HOLD_WRITES;
    thing_touch(it, false);
    return it;
}

TEST(a_dormant_object_costs_nothing_stays_and_reaches_a_late_joiner) {
    open_fixture();
    thing *chest = spawn_holding("chest", TR_DORMANT_FOR_ALL);
    set(chest, "count", "1");
    peer *client = join();
    uint64_t bytes = state_bytes(client), compared = comparisons();
    count_for(chest, 100);
    assert_int_equal(state_bytes(client), bytes);
    assert_int_equal(comparisons(), compared);
    assert_int_equal(tr_authority_get_stats(fixture->worlds[0])->dormant, 1);
    assert_int_equal(reason_for(client, chest), TR_REASON_DORMANT);
    assert_heard(client, "+chest{count=1}");
    assert_heard(join(), "+chest{count=1}");
}

TEST(a_flush_sends_held_writes_once_and_a_wake_for_good) {
    open_fixture();
    thing *chest = spawn_holding("chest", TR_DORMANT_FOR_ALL);
    peer *client = join();
    set_number(chest, "count", 1, true);
    run(5);
    tr_authority_force(chest->world, chest->net);
    step();
    set_number(chest, "count", 2, true);
    run(5);
    assert_heard(client, "+chest chest{count=1}");

    chest->policy.dormancy = TR_DORMANT_NEVER;
    thing_touch(chest, true);
    step();
    set_number(chest, "count", 3, true);
    step();
    assert_heard(client, "chest{count=2} chest{count=3}");
}

TEST(a_write_from_outside_flushes_a_dormant_object_once) {
    open_fixture();
    thing *chest = spawn_holding("chest", TR_DORMANT_FOR_ALL);
    peer *client = join();
    set(chest, "count", "1");
    step();
    count_for(chest, 10);
    assert_heard(client, "+chest chest{count=1}");
}

TEST(an_object_that_falls_dormant_sends_its_last_writes_first) {
    open_fixture();
    thing *ball = spawn("ball");
    set_rates(ball, 1, 1);
    peer *client = join();
    count_for(ball, 5);
    ball->policy.dormancy = TR_DORMANT_FOR_ALL;
    set_number(ball, "count", -1, true);
    converge();
    assert_string_equal(shown(client, ball, "count"), "-1");
}

TEST(a_dormant_object_enters_and_leaves_with_the_viewer) {
    open_fixture();
    thing *chest = spawn_at("chest", 500, 0);
    chest->policy.dormancy = TR_DORMANT_FOR_ALL;
    set(chest, "count", "1");
    peer *client = join();
    look_from(client, 450, 0);
    run(HZ);
    look_from(client, 0, 0);
    run(HZ);
    assert_heard(client, "+chest{count=1} -chest:irrelevant");
}

static const peer *singled_out;

static bool is_singled_out(void *user, const tr_object *object, tr_connection *connection) {
    (void)user, (void)object;
    return tr_connection_user(connection) == singled_out;
}

TEST(partial_dormancy_is_decided_for_each_connection) {
    fixture_open((sim_options){.types = TYPES, .host.is_dormant = is_singled_out});
    thing *mill = spawn_holding("mill", TR_DORMANT_PER_CONNECTION);
    singled_out = NULL;
    peer *near = join(), *far = join();
    singled_out = far;
    run(3);
    count_for(mill, 20);
    assert_int_equal(updates_of(near, mill), 20);
    assert_int_equal(updates_of(far, mill), 0);
    assert_int_equal(reason_for(far, mill), TR_REASON_DORMANT);

    singled_out = NULL;
    converge();
    assert_int_equal(shown_number(far, mill, "count"), shown_number(near, mill, "count"));
}

TEST(a_relevancy_hook_narrows_the_scope_for_each_connection) {
    fixture_open((sim_options){.types = TYPES, .host.is_relevant = is_singled_out});
    peer *a = join(), *b = join();
    thing *ghost = spawn_at("ghost", 0, 0), *distant = spawn_at("distant", 900, 0);
    ghost->policy.flags = distant->policy.flags = TR_POLICY_RELEVANCY_HOOK;
    thing_touch(ghost, false);
    thing_touch(distant, false);
    singled_out = a;
    run(HZ);
    assert_int_equal(reason_for(b, ghost), TR_REASON_NOT_RELEVANT);
    singled_out = b;
    run(HZ);
    assert_heard(a, "+ghost -ghost:irrelevant");
    assert_heard(b, "+ghost");
}

static void move_and_wait(thing *it, float x) {
    place(it, x, 0);
    run(HZ);
}

TEST(an_object_enters_at_its_cull_distance_and_leaves_only_past_a_margin) {
    open_fixture();
    thing *deer = spawn_at("deer", 101, 0);
    peer *client = join();
    assert_heard(client, "");
    tr_explanation why = tr_connection_explain(client->connection, deer->net, NULL);
    assert_int_equal(why.reason, TR_REASON_OUT_OF_RANGE);
    assert_near(why.distance_m, 101, 0.01);
    assert_near(why.cull_distance_m, 100, 0);

    for (int i = 0; i < 6; i++) move_and_wait(deer, i % 2 ? 101 : 99.5f);
    assert_heard(client, "+deer");
    move_and_wait(deer, 130);
    move_and_wait(deer, 101);
    assert_heard(client, "-deer:irrelevant");
}

TEST(each_object_has_its_own_cull_distance_in_three_dimensions) {
    open_fixture();
    thing *coin = spawn_at("coin", 30, 0), *tower = spawn_at("tower", -3000, 3000), *bird = spawn_at("bird", 0, 0);
    coin->policy.cull_distance_m = 10;
    tower->policy.cull_distance_m = 5000;
    set(bird, "location", "(z=300)");
    thing_touch(coin, false);
    thing_touch(tower, false);
    assert_heard(join(), "+tower");
}

TEST(owner_and_instigator_see_it_from_anywhere_and_nobody_else_a_private_one) {
    open_fixture();
    peer *owner = join(), *instigator = join(), *other = join();
    thing *rocket = spawn_at("rocket", 900, 0), *wallet = spawn("wallet");
    rocket->policy.instigator = instigator->connection;
    give(rocket, owner);
    run(HZ);
    assert_heard(instigator, "+rocket +wallet");
    set_scope(wallet, TR_SCOPE_OWNER, NULL);
    give(wallet, owner);
    run(HZ);
    assert_true(replica_of(owner, rocket) && replica_of(owner, wallet));
    assert_heard(other, "+wallet -wallet:irrelevant");
    assert_int_equal(reason_for(other, wallet), TR_REASON_NOT_RELEVANT);
}

TEST(followers_are_relevant_where_their_parent_is) {
    open_fixture();
    thing *ship = spawn_at("ship", 900, 0), *gun = spawn_at("gun", 0, 0), *sight = spawn_at("sight", 0, 0);
    set_scope(gun, TR_SCOPE_PARENT, ship);
    set_scope(sight, TR_SCOPE_PARENT, gun);
    peer *client = join();
    assert_heard(client, "");
    move_and_wait(ship, 50);
    assert_int_equal(tr_replica_set_get_info(client->replicas)->replicas, 3);
    move_and_wait(ship, 900);
    assert_int_equal(tr_replica_set_get_info(client->replicas)->replicas, 0);
}

TEST(a_part_never_arrives_before_its_parent) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        fixture_open((sim_options){.types = TYPES, .seed = seed});
        peer *client = join_with((peer_options){.rate_max = 4000, .weather.loss = 0.3});
        thing *engine = spawn("engine");
        for (int i = 0; i < 30; i++) spawn("cart");
        thing *ship = spawn("ship");
        engine->policy.priority = 10;
        set_scope(engine, TR_SCOPE_SUBOBJECT, ship);
        for (int tick = 0; tick < 10 * HZ && !replica_of(client, engine); tick++) churn(1);
        assert_true(replica_of(client, engine) && replica_of(client, ship));
        const char *transcript = heard(client);
        assert_true(strstr(transcript, "+ship") < strstr(transcript, "+engine"));
    }
}

TEST(an_observer_sees_everything_that_is_recorded) {
    open_fixture();
    thing *far = spawn_at("far", 9000, 0), *camera = spawn("camera"), *cursor = spawn("cursor");
    set_scope(camera, TR_SCOPE_NOWHERE, NULL);
    cursor->policy.flags = TR_POLICY_NOT_RECORDED;
    peer *player = join();
    give(camera, player);
    give(cursor, player);
    peer *observer = join_with((peer_options){.observer = true});
    assert_true(replica_of(observer, far) && replica_of(observer, camera) && !replica_of(observer, cursor));
    assert_heard(player, "+cursor");
}

TEST(of_two_clients_that_are_far_behind_each_gets_the_fields_that_it_lacks) {
    open_fixture();
    thing *cart = spawn("cart");
    peer *ahead = join(), *behind = join();
    behind->skipped_ticks = 1000;
    set(cart, "count", "7");
    run(2 * HZ);
    behind->skipped_ticks = 0;
    place(cart, 5, 0);
    step();
    assert_string_equal(shown(ahead, cart, "count"), "7");
    assert_string_equal(shown(behind, cart, "count"), "7");
}

TEST(explain_follows_an_update_from_the_budget_to_its_ack) {
    open_fixture();
    for (int i = 0; i < 60; i++) spawn("cart");
    peer *client = join_with((peer_options){.rate_max = 10000});
    assert_int_equal(reason_for(client, fixture->things.items[0]), TR_REASON_CURRENT);
    client->up.holding = true;
    churn(1);
    uint32_t reasons[TR_REASON_IN_FLIGHT + 1] = {0};
    for (int i = 0; i < 60; i++) reasons[reason_for(client, fixture->things.items[i])]++;
    assert_true(reasons[TR_REASON_OVER_BUDGET] > 0 && reasons[TR_REASON_IN_FLIGHT] > 0);
    assert_int_equal(reasons[TR_REASON_OVER_BUDGET] + reasons[TR_REASON_IN_FLIGHT], 60);
    assert_int_equal(tr_connection_get_stats(client->connection).deferred, reasons[TR_REASON_OVER_BUDGET]);
    route_release(&client->up, fixture->now_ns, false);
    converge();
    for (int i = 0; i < 60; i++) assert_int_equal(reason_for(client, fixture->things.items[i]), TR_REASON_CURRENT);
}

static uint64_t bytes_per_s_sent(peer *client, int seconds) {
    uint64_t before = client->down.bytes;
    churn(seconds * HZ);
    return (client->down.bytes - before) / (uint64_t)seconds;
}

TEST(the_budget_backs_off_at_a_bottleneck_and_recovers) {
    open_fixture();
    for (int i = 0; i < 80; i++) spawn("cart");
    peer *client = join_with((peer_options){.rate_min = 10000, .weather.delay_ns = 20 * TR_NS_PER_MS});
    assert_true(bytes_per_s_sent(client, 3) > 85000);
    client->down.weather.bytes_per_s = 30000;
    churn(5 * HZ);
    assert_in_range(bytes_per_s_sent(client, 5), 15000, 34000);
    client->down.weather.bytes_per_s = 0;
    churn(20 * HZ);
    assert_true(bytes_per_s_sent(client, 3) > 85000);
}

TEST(the_budget_backs_off_on_heavy_loss_but_not_below_its_floor) {
    open_fixture();
    for (int i = 0; i < 80; i++) spawn("cart");
    peer *client = join();
    client->down.weather.loss = 0.4;
    churn(10 * HZ);
    assert_in_range(bytes_per_s_sent(client, 5), 29000, 50000);
}

TEST(what_a_dormant_objects_own_tick_writes_arrives_within_half_a_second) {
    for (tr_dormancy_mode mode = TR_DORMANT_FOR_ALL; mode <= TR_DORMANT_PER_CONNECTION; mode++) {
        fixture_open((sim_options){.types = TYPES, .host.is_dormant = is_singled_out});
        thing *door = spawn_dormant("door", mode);
        singled_out = NULL;
        peer *client = join();
        singled_out = client;
        run(2 * HZ);
        uint64_t compared = comparisons();
        for (int tick = 0; tick < 10 * HZ; tick++) {
            set_number(door, "count", 0, true);
            step();
        }
        if (mode == TR_DORMANT_FOR_ALL) assert_int_equal(comparisons() - compared, 20);
        set_number(door, "count", 1, true);
        run(HZ / 2);
        assert_int_equal(shown_number(client, door, "count"), 1);
    }
}

TEST(without_a_least_frequency_an_idle_object_stays_quick) {
    open_fixture();
    thing *guard = spawn("guard");
    set_rates(guard, HZ, 0);
    peer *client = join();
    for (int tick = 1; tick <= 10 * HZ + 7; tick++) {
        set_number(guard, "count", tick == 10 * HZ + 7, true);
        step();
    }
    assert_int_equal(shown_number(client, guard, "count"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_5_hz_object_gives_each_of_three_clients_5_updates_a_second),
        SCENE(a_slow_object_at_rest_sends_its_first_change_at_once),
        SCENE(a_forced_update_does_not_wait_for_its_turn),
        SCENE(an_idle_objects_rate_sinks_and_a_change_restores_it),
        SCENE(a_write_from_outside_does_not_wait_for_a_sunken_rate),
        SCENE(an_untouched_object_is_never_compared),
        SCENE(under_a_tight_budget_priority_3_is_sent_three_times_as_often_as_priority_1),
        SCENE(a_low_priority_does_not_starve_beside_one_a_hundred_times_higher),
        SCENE(what_is_near_is_sent_more_often_than_what_is_far),
        SCENE(what_is_ahead_is_sent_more_often_than_what_is_behind),
        SCENE(the_view_target_is_relevant_anywhere_and_goes_first),
        SCENE(a_waiting_object_goes_sooner_when_the_viewer_turns_to_it),
        SCENE(a_priority_hook_has_the_last_word),
        SCENE(a_dormant_object_costs_nothing_stays_and_reaches_a_late_joiner),
        SCENE(a_flush_sends_held_writes_once_and_a_wake_for_good),
        SCENE(a_write_from_outside_flushes_a_dormant_object_once),
        SCENE(an_object_that_falls_dormant_sends_its_last_writes_first),
        SCENE(a_dormant_object_enters_and_leaves_with_the_viewer),
        SCENE(partial_dormancy_is_decided_for_each_connection),
        SCENE(a_relevancy_hook_narrows_the_scope_for_each_connection),
        SCENE(an_object_enters_at_its_cull_distance_and_leaves_only_past_a_margin),
        SCENE(each_object_has_its_own_cull_distance_in_three_dimensions),
        SCENE(owner_and_instigator_see_it_from_anywhere_and_nobody_else_a_private_one),
        SCENE(followers_are_relevant_where_their_parent_is),
        SCENE(a_part_never_arrives_before_its_parent),
        SCENE(an_observer_sees_everything_that_is_recorded),
        SCENE(of_two_clients_that_are_far_behind_each_gets_the_fields_that_it_lacks),
        SCENE(explain_follows_an_update_from_the_budget_to_its_ack),
        SCENE(the_budget_backs_off_at_a_bottleneck_and_recovers),
        SCENE(the_budget_backs_off_on_heavy_loss_but_not_below_its_floor),
        SCENE(what_a_dormant_objects_own_tick_writes_arrives_within_half_a_second),
        SCENE(without_a_least_frequency_an_idle_object_stays_quick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

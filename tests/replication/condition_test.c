/* One function decides who may see a field. */
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 none Replicated\n"
                            "    int32 never Replicated Condition=Never\n"
                            "    int32 custom Replicated Condition=Custom\n"
                            "    int32 initial Replicated Condition=InitialOnly\n"
                            "    int32 initial_or_owner Replicated Condition=InitialOrOwner\n"
                            "    int32 owner Replicated Condition=OwnerOnly\n"
                            "    int32 skip_owner Replicated Condition=SkipOwner\n"
                            "    int32 simulated Replicated Condition=SimulatedOnly\n"
                            "    int32 autonomous Replicated Condition=AutonomousOnly\n"
                            "    int32 physics Replicated Condition=SimulatedOrPhysics\n"
                            "    int32 simulated_live Replicated Condition=SimulatedOnlyNoReplay\n"
                            "    int32 physics_live Replicated Condition=SimulatedOrPhysicsNoReplay\n"
                            "    int32 replay_or_owner Replicated Condition=ReplayOrOwner\n"
                            "    int32 replay Replicated Condition=ReplayOnly\n"
                            "    int32 skip_replay Replicated Condition=SkipReplay\n"
                            "    int32 group Replicated Condition=NetGroup\n"
                            "class Safe Body\n"
                            "    string notice Replicated Condition=SkipOwner Default=shut\n"
                            "    string code Replicated Condition=OwnerOnly Default=unset\n"
                            "    array<int32> contents Replicated Condition=OwnerOnly\n";

static void set_all(thing *it, int32_t number) {
    for (uint32_t i = it->object->cls->parent->property_count; i < it->object->cls->property_count; i++) {
        set_number(it, it->object->cls->properties[i]->name, number, false);
    }
}

/* The names of the properties in which the client sees `number`. */
static const char *showing(const peer *client, const thing *it, int32_t number) {
    static char names[512];
    const tr_replica *replica = replica_of(client, it);
    char *end = names;
    *end = '\0';
    for (uint32_t i = replica->cls->parent->property_count; i < replica->cls->property_count; i++) {
        const char *name = replica->cls->properties[i]->name;
        if (shown_number(client, it, name) == number) end = stpcpy(stpcpy(end, end == names ? "" : " "), name);
    }
    return names;
}

static void set_groups(peer *client, uint64_t groups) {
    tr_connection_set_viewer(client->connection, &(tr_viewer){.groups = groups});
}

TEST(each_condition_admits_its_audience) {
    static const struct {
        bool owns, observes;
        uint16_t flags;
        uint64_t groups;
        const char *sees;
    } cases[] = {
        {.sees = "skip_owner simulated physics simulated_live physics_live skip_replay"},
        {.groups = 6, .sees = "skip_owner simulated physics simulated_live physics_live skip_replay group"},
        {.flags = TR_POLICY_AUTONOMOUS, .sees = "skip_owner simulated physics simulated_live physics_live skip_replay"},
        {.owns = true,
         .sees = "initial_or_owner owner simulated physics simulated_live physics_live replay_or_owner skip_replay"},
        {.owns = true,
         .flags = TR_POLICY_AUTONOMOUS,
         .sees = "initial_or_owner owner autonomous replay_or_owner skip_replay"},
        {.owns = true,
         .flags = TR_POLICY_AUTONOMOUS | TR_POLICY_PHYSICS,
         .sees = "initial_or_owner owner autonomous physics physics_live replay_or_owner skip_replay"},
        {.observes = true, .sees = "skip_owner simulated physics replay_or_owner replay group"},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        fixture_open((sim_options){.types = TYPES});
        peer *client = join_with((peer_options){.observer = cases[i].observes});
        set_groups(client, cases[i].groups);
        thing *it = spawn("it");
        it->policy.flags = cases[i].flags;
        it->policy.groups = 3;
        give(it, cases[i].owns ? client : NULL);
        set_all(it, 1);
        converge();
        set_all(it, 2);
        converge();
        assert_string_equal(showing(client, it, 2) + strlen("none custom "), cases[i].sees);
        assert_string_equal(showing(client, it, 1), cases[i].owns ? "initial" : "initial initial_or_owner");
    }
}

TEST(an_initial_value_is_the_one_at_each_clients_arrival) {
    fixture_open((sim_options){.types = TYPES});
    thing *it = spawn("it");
    set(it, "initial", "1");
    peer *early = join();
    set(it, "initial", "2");
    peer *late = join();
    assert_heard(early, "+it{initial=1}");
    assert_heard(late, "+it{initial=2}");
    give(it, early);
    give(it, NULL);
    set(it, "none", "1");
    converge();
    assert_heard(early, "it{none=1}");
}

TEST(a_change_of_owner_leaves_an_initial_value_alone) {
    fixture_open((sim_options){.types = TYPES});
    thing *it = spawn("it");
    set(it, "initial", "1");
    peer *client = join();
    set(it, "initial", "2");
    give(it, client);
    converge();
    assert_heard(client, "+it{initial=1}");
}

TEST(joining_and_leaving_a_group_reveals_and_resets) {
    fixture_open((sim_options){.types = TYPES});
    thing *flag = spawn("flag");
    flag->policy.groups = 1;
    set(flag, "group", "7");
    peer *client = join();
    tr_explanation why = tr_connection_explain(client->connection, flag->net, property_of(flag, "group"));
    assert_int_equal(why.reason, TR_REASON_CONDITION);
    set_groups(client, 1);
    converge();
    flag->policy.groups = 2;
    thing_touch(flag, true);
    converge();
    set_groups(client, 2);
    converge();
    assert_heard(client, "+flag flag{group=7} flag{group=0} flag{group=7}");
}

TEST(a_custom_condition_switches_a_property_off_and_on) {
    fixture_open((sim_options){.types = TYPES});
    thing *it = spawn("it");
    set(it, "custom", "1");
    peer *client = join();
    assert_int_equal(tr_policy_custom_bit(it->object->cls, property_of(it, "none")), 0);
    it->policy.custom_off = tr_policy_custom_bit(it->object->cls, property_of(it, "custom"));
    set(it, "custom", "2");
    converge();
    tr_explanation why = tr_connection_explain(client->connection, it->net, property_of(it, "custom"));
    assert_int_equal(why.reason, TR_REASON_CONDITION);
    assert_non_null(strstr(why.detail, "custom condition"));
    it->policy.custom_off = 0;
    thing_touch(it, false);
    converge();
    assert_heard(client, "+it{custom=1} it{custom=0} it{custom=2}");
}

/* Text need not begin on a byte boundary. */
static bool payload_holds(tr_bytes payload, const char *text) {
    uint8_t shifted[TR_PAYLOAD_MAX];
    for (unsigned shift = 0; shift < 8; shift++) {
        for (size_t i = 0; i < payload.size; i++) {
            unsigned next = i + 1 < payload.size ? payload.data[i + 1] : 0;
            shifted[i] = (uint8_t)((payload.data[i] | next << 8) >> shift);
        }
        if (memmem(shifted, payload.size, text, strlen(text))) return true;
    }
    return false;
}

static const peer *final_owner;
static int secrets_seen;

static void watch_traffic(peer *client, bool to_client, tr_bytes payload) {
    if (!to_client) return;
    assert_false(payload_holds(payload, client == final_owner ? "for-others" : "for-owner"));
    secrets_seen += payload_holds(payload, client == final_owner ? "for-owner" : "for-others");
}

TEST(traffic_holds_only_what_the_owner_at_the_end_of_the_tick_allows) {
    for (int owner_first = 0; owner_first < 2; owner_first++) {
        fixture_open((sim_options){.types = TYPES});
        peer *old = join(), *new = join();
        thing *safe = spawn_as("Safe", "safe");
        give(safe, old);
        set(safe, "code", "old");
        set(safe, "notice", "open");
        converge();
        heard(old), heard(new);
        final_owner = new;
        secrets_seen = 0;
        fixture->tap = watch_traffic;

        if (owner_first) give(safe, new);
        set(safe, "notice", "\"for-others\"");
        set(safe, "code", "\"for-owner\"");
        if (!owner_first) give(safe, new);
        converge();
        assert_heard(old, "safe{notice=\"for-others\" code=\"\"}");
        assert_heard(new, "safe{notice=\"\" code=\"for-owner\"}");
        assert_true(secrets_seen >= 2);
    }
}

TEST(a_lost_secret_is_not_resent_to_one_who_is_no_longer_the_owner) {
    fixture_open((sim_options){.types = TYPES});
    peer *old = join();
    thing *safe = spawn_as("Safe", "safe");
    give(safe, old);
    converge();
    set(safe, "code", "\"for-owner\"");
    old->down.drop_next = 1;
    step();
    final_owner = NULL;
    fixture->tap = watch_traffic;
    give(safe, NULL);
    converge();
    assert_heard(old, "+safe{code=\"unset\"} safe{notice=\"shut\" code=\"\"}");
}

TEST(a_large_secret_stops_streaming_when_it_is_denied) {
    fixture_open((sim_options){.types = TYPES});
    peer *old = join();
    thing *safe = spawn_as("Safe", "safe");
    give(safe, old);
    tr_array_resize(property_of(safe, "contents")->type, value_of(safe, "contents"), 100000);
    run(3);
    give(safe, NULL);
    converge();
    assert_heard(old, "+safe{code=\"unset\"} safe{notice=\"shut\" code=\"\"}");
}

TEST(ownership_that_comes_back_before_the_news_is_acknowledged_restores_the_field) {
    for (uint32_t lost = 0; lost < 3; lost++) {
        fixture_open((sim_options){.types = TYPES});
        peer *client = join_with((peer_options){.weather.delay_ns = 100 * TR_NS_PER_MS});
        thing *it = spawn("it");
        give(it, client);
        set(it, "owner", "5");
        converge();
        for (uint32_t tick = 0; tick < 2; tick++) {
            give(it, tick ? client : NULL);
            client->down.drop_next = tick == lost;
            step();
        }
        converge();
        assert_string_equal(shown(client, it, "owner"), "5");
        assert_int_equal(replica_of(client, it)->audience, TR_AUDIENCE_OWNER);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(each_condition_admits_its_audience),
        SCENE(an_initial_value_is_the_one_at_each_clients_arrival),
        SCENE(a_change_of_owner_leaves_an_initial_value_alone),
        SCENE(joining_and_leaving_a_group_reveals_and_resets),
        SCENE(a_custom_condition_switches_a_property_off_and_on),
        SCENE(traffic_holds_only_what_the_owner_at_the_end_of_the_tick_allows),
        SCENE(a_lost_secret_is_not_resent_to_one_who_is_no_longer_the_owner),
        SCENE(a_large_secret_stops_streaming_when_it_is_denied),
        SCENE(ownership_that_comes_back_before_the_news_is_acknowledged_restores_the_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

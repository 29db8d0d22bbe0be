/* A client learns only what it may see: through references, pending calls and its own calls. */
#include "proto/scalar.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    int32 plan Replicated\n"
                            "    int32 rumour Replicated Condition=SkipOwner\n"
                            "    string note Replicated\n"
                            "    ref<Thing> target Replicated\n"
                            "    ref<Thing> maker Replicated Condition=InitialOnly\n"
                            "    map<ref<Thing>,int32> scores Replicated\n"
                            "    array<ref<Thing>> squad Replicated\n"
                            "    rpc Smoke void NetMulticast Reliable\n"
                            "    rpc Tell void Client Reliable\n"
                            "    rpc Point void NetMulticast Reliable\n"
                            "        param ref<Thing> at\n"
                            "    rpc Track void Server Reliable\n"
                            "        param ref<Thing> at\n";

static peer *client;
static thing *hero, *rogue;

static void set_scope(thing *it, tr_scope scope) {
    it->policy.scope = scope;
    thing_touch(it, false);
}

static void open_with(tr_authority_host host) {
    fixture_open((sim_options){.types = TYPES, .host = host});
    hero = spawn("hero");
    rogue = spawn("rogue");
    client = join();
    give(hero, client);
    converge();
    heard(client);
}

static void open_with_rogue_in(tr_scope scope) {
    open_with((tr_authority_host){0});
    set_scope(rogue, scope);
    converge();
    heard(client);
}

static tr_id raw_id(const thing *it, const char *property) {
    return ((const tr_ref *)shown_value(client, it, property))->bits;
}

TEST(a_secret_objects_id_is_withheld_until_it_comes_into_view) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    peer *owner = join();
    give(rogue, owner);
    set_ref(hero, "target", rogue);
    converge();
    assert_int_equal(raw_id(hero, "target"), TR_ID_WITHHELD);
    assert_string_equal(shown(owner, hero, "target"), "rogue");

    set_scope(rogue, TR_SCOPE_ALWAYS);
    client->down.drop_next = 3;
    converge();
    assert_int_equal(raw_id(hero, "target"), rogue->id);
}

TEST(clients_share_a_record_only_if_the_same_ids_are_secret_from_them) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    peer *owner = join(), *other = join(), *another = join();
    give(rogue, owner);
    converge();
    uint64_t encodings = tr_writer_get_stats(fixture->writer)->encodings;
    thing *trap = spawn("trap");
    set_ref(trap, "target", rogue);
    converge();
    assert_int_equal(tr_writer_get_stats(fixture->writer)->encodings - encodings, 2);
    assert_int_equal(raw_id(trap, "target"), TR_ID_WITHHELD);
    assert_string_equal(shown(owner, trap, "target"), "rogue");
    assert_int_equal(((const tr_ref *)shown_value(another, trap, "target"))->bits, TR_ID_WITHHELD);

    give(rogue, other);
    converge();
    assert_string_equal(shown(other, trap, "target"), "rogue");
}

TEST(an_object_that_is_only_far_away_is_named) {
    open_with_rogue_in(TR_SCOPE_DISTANCE);
    place(rogue, 900, 0);
    set_ref(hero, "target", rogue);
    converge();
    assert_null(replica_of(client, rogue));
    assert_int_equal(raw_id(hero, "target"), rogue->id);
}

TEST(an_initial_only_reference_is_revealed_too) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    thing *trap = spawn("trap");
    set_ref(trap, "maker", rogue);
    converge();
    assert_int_equal(raw_id(trap, "maker"), TR_ID_WITHHELD);
    set_scope(rogue, TR_SCOPE_ALWAYS);
    converge();
    assert_int_equal(raw_id(trap, "maker"), rogue->id);
}

TEST(withheld_keys_do_not_merge) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    thing *spy = spawn("spy");
    set_scope(spy, TR_SCOPE_OWNER);
    const tr_type *type = property_of(hero, "scores")->type;
    *(int32_t *)tr_map_put(type, value_of(hero, "scores"), &(tr_ref){rogue->id}) = 5;
    *(int32_t *)tr_map_put(type, value_of(hero, "scores"), &(tr_ref){spy->id}) = 7;
    thing_touch(hero, false);
    converge();
    assert_int_equal(tr_map_count(shown_value(client, hero, "scores")), 2);
    assert_null(tr_map_find(type, shown_value(client, hero, "scores"), &(tr_ref){spy->id}));

    set_scope(spy, TR_SCOPE_ALWAYS);
    converge();
    assert_int_equal(*(const int32_t *)tr_map_find(type, shown_value(client, hero, "scores"), &(tr_ref){spy->id}), 7);
}

TEST(revealing_one_item_of_a_large_array_sends_only_that) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    const tr_type *type = property_of(hero, "squad")->type;
    for (int i = 0; i < 30000; i++)
        ((tr_ref *)tr_array_add(type, value_of(hero, "squad")))->bits = i == 77 ? rogue->id : hero->id;
    thing_touch(hero, false);
    converge();
    assert_int_equal(((const tr_ref *)tr_array_at(type, shown_value(client, hero, "squad"), 77))->bits, TR_ID_WITHHELD);

    uint64_t before = state_bytes(client);
    set_scope(rogue, TR_SCOPE_ALWAYS);
    converge();
    assert_int_equal(((const tr_ref *)tr_array_at(type, shown_value(client, hero, "squad"), 77))->bits, rogue->id);
    assert_true(state_bytes(client) - before < 60);
}

static void cut_off(bool is_cut) {
    client->down.weather.loss = is_cut;
}

TEST(a_pending_call_brings_the_last_state_that_the_client_could_see) {
    open_with_rogue_in(TR_SCOPE_ALWAYS);
    cut_off(true);
    set(rogue, "plan", "1");
    set(rogue, "note", "\"hello\"");
    call_with(rogue, "Smoke", NULL, NO_REPLY);
    run(3);
    set(rogue, "plan", "2");
    set(rogue, "note", "\"the cellar\"");
    set_scope(rogue, TR_SCOPE_OWNER);
    run(3);
    set(rogue, "plan", "3");
    thing_destroy(rogue);
    run(30);
    cut_off(false);
    converge();
    assert_heard(client, "rogue{plan=1 note=\"hello\"} rogue.Smoke() -rogue:irrelevant");
}

TEST(an_object_that_returns_while_its_call_is_pending_catches_up) {
    open_with_rogue_in(TR_SCOPE_ALWAYS);
    client->up.weather.loss = 1;
    call_with(rogue, "Smoke", NULL, NO_REPLY);
    step();
    set(rogue, "plan", "2");
    set_scope(rogue, TR_SCOPE_OWNER);
    run(10);
    assert_int_equal(shown_number(client, rogue, "plan"), 0);
    client->up.weather.loss = 0;
    set_scope(rogue, TR_SCOPE_ALWAYS);
    converge();
    assert_int_equal(shown_number(client, rogue, "plan"), 2);
}

TEST(a_call_to_an_owner_who_loses_the_object_in_that_tick_brings_nothing_new) {
    open_with_rogue_in(TR_SCOPE_ALWAYS);
    set(hero, "rumour", "4");
    set_scope(hero, TR_SCOPE_OWNER);
    converge();
    call_with(hero, "Tell", NULL, NO_REPLY);
    give(hero, NULL);
    set(hero, "plan", "9");
    converge();
    assert_heard(client, "hero.Tell() -hero:irrelevant");
}

static bool is_unplanned(void *user, const tr_object *object, tr_connection *connection) {
    (void)user, (void)connection;
    return *(const int32_t *)value_of(sim_object_of(fixture, object), "plan") == 0;
}

TEST(the_hook_is_asked_about_an_objects_last_calls) {
    open_with((tr_authority_host){.is_relevant = is_unplanned});
    rogue->policy.flags = TR_POLICY_RELEVANCY_HOOK;
    thing_touch(rogue, false);
    converge();
    set(rogue, "plan", "5");
    call_with(rogue, "Smoke", NULL, NO_REPLY);
    thing_destroy(rogue);
    converge();
    assert_heard(client, "-rogue:irrelevant");
}

static tr_id pointed_at;

static tr_status note_argument(void *user, tr_replica *replica, tr_call *made) {
    (void)user, (void)replica;
    pointed_at = ((const tr_ref *)made->args[0])->bits;
    return TR_OK;
}

TEST(a_multicast_names_a_secret_object_only_to_those_who_see_it) {
    open_with_rogue_in(TR_SCOPE_OWNER);
    give(rogue, client);
    arrive((peer_options){.listener.on_call = note_argument});
    converge();
    heard(client);
    call_with(hero, "Point", (void *[]){&(tr_ref){rogue->id}}, NO_REPLY);
    converge();
    assert_heard(client, "hero.Point(rogue)");
    assert_true(tr_id_is_withheld(pointed_at));
}

static const char *track_rogue(void) {
    const tr_replica *replica = replica_of(client, hero);
    const tr_function *track = tr_class_find_function(replica->cls, "Track");
    tr_replica_set_call(client->replicas, replica, track, (void *[]){&(tr_ref){rogue->id}}, NO_REPLY, NULL);
    converge();
    return server_heard();
}

TEST(an_argument_resolves_only_if_the_caller_holds_its_target_or_just_did) {
    open_with_rogue_in(TR_SCOPE_DISTANCE);
    assert_string_equal(track_rogue(), "hero.Track(rogue)");
    place(rogue, 900, 0);
    run(45);
    assert_null(replica_of(client, rogue));
    assert_string_equal(track_rogue(), "hero.Track(rogue)");
    run(20);
    assert_string_equal(track_rogue(), "hero.Track(null)");
}

static bool is_vault(const tr_class *cls) {
    return strcmp(cls->name, "Vault") == 0;
}

TEST(the_schema_holds_nothing_that_a_client_has_no_use_for_or_right_to) {
    static const char types[] = "enum SECRET_Mood CALM\n"
                                "struct Lock\n"
                                "    string code Default=\"SECRET\"\n"
                                "struct Loot\n"
                                "    string label Default=\"shown\" ToolTip=SECRET\n"
                                "    SECRET_Mood SECRET_mood NotReplicated\n"
                                "class Door Body ToolTip=SECRET Ticket=SECRET FormerName=Gate\n"
                                "    string SECRET_plan Default=\"SECRET\"\n"
                                "    string pin Replicated Condition=OwnerOnly Default=\"SECRET\"\n"
                                "    string hint Replicated Condition=Custom Default=\"SECRET\"\n"
                                "    Lock lock Replicated Condition=NetGroup\n"
                                "    Loot loot Replicated Category=SECRET\n"
                                "    rpc Knock void Server ToolTip=SECRET\n"
                                "class Vault Body\n"
                                "    string contents Replicated Default=\"SECRET\"\n";
    tr_registry *registry = declare_types(types, (rpc_bodies){0});
    tr_schema *schema = tr_schema_create_with(registry, is_vault, NULL);
    tr_bytes sent = tr_schema_description(schema);
    assert_null(memmem(sent.data, sent.size, "SECRET", strlen("SECRET")));
    assert_non_null(memmem(sent.data, sent.size, "shown", strlen("shown")));
    assert_non_null(memmem(sent.data, sent.size, "Gate", strlen("Gate")));

    tr_schema *received = tr_schema_read(sent, NULL);
    assert_int_equal(tr_schema_audit(tr_schema_registry(received), NULL), TR_OK);
    assert_int_equal(tr_schema_audit(registry, NULL), TR_ERR_DENIED);
    tr_schema_release(received);
    tr_schema_release(schema);
    tr_registry_destroy(registry);
}

TEST(a_member_that_is_not_replicated_stays_behind_in_calls) {
    fixture_open((sim_options){.types = "struct Item\n"
                                        "    int32 kind\n"
                                        "    int32 curse NotReplicated Default=3\n"
                                        "class Thing Body\n"
                                        "    rpc Found void NetMulticast Reliable\n"
                                        "        param Item item\n"
                                        "    rpc Use void Server Reliable\n"
                                        "        param Item item\n"});
    hero = spawn("hero");
    client = join();
    give(hero, client);
    call_with(hero, "Found", (void *[]){(int32_t[]){1, 666}}, NO_REPLY);
    converge();
    assert_heard(client, "+hero hero.Found((kind=1))");
    client_call(client, hero, "Use", 2, NO_REPLY);
    converge();
    assert_string_equal(server_heard(), "hero.Use((kind=2, curse=3))");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_secret_objects_id_is_withheld_until_it_comes_into_view),
        SCENE(clients_share_a_record_only_if_the_same_ids_are_secret_from_them),
        SCENE(an_object_that_is_only_far_away_is_named),
        SCENE(an_initial_only_reference_is_revealed_too),
        SCENE(withheld_keys_do_not_merge),
        SCENE(revealing_one_item_of_a_large_array_sends_only_that),
        SCENE(a_pending_call_brings_the_last_state_that_the_client_could_see),
        SCENE(an_object_that_returns_while_its_call_is_pending_catches_up),
        SCENE(a_call_to_an_owner_who_loses_the_object_in_that_tick_brings_nothing_new),
        SCENE(the_hook_is_asked_about_an_objects_last_calls),
        SCENE(a_multicast_names_a_secret_object_only_to_those_who_see_it),
        SCENE(an_argument_resolves_only_if_the_caller_holds_its_target_or_just_did),
        SCENE(the_schema_holds_nothing_that_a_client_has_no_use_for_or_right_to),
        SCENE(a_member_that_is_not_replicated_stays_behind_in_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

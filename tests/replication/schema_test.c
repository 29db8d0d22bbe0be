/* Nothing is decoded before the schema is agreed. */
#include "tests/replication/fixture.h"

#define ENUM "enum Lock NONE CODE\n"
#define STRUCT "struct Visit\n Lock lock\n"
#define THING "class Thing Body\n Visit visit Replicated\n int32 hp Replicated\n"
#define LAMP "class Lamp Body\n bool lit Replicated\n rpc Flick void Server Reliable\n"

static const char TYPES[] = ENUM STRUCT THING LAMP;

static bool have_one_schema(const char *types, const char *other_types) {
    tr_registry *registries[] = {declare_types(types, (rpc_bodies){0}), declare_types(other_types, (rpc_bodies){0})};
    tr_schema *one = tr_schema_create(registries[0], NULL), *other = tr_schema_create(registries[1], NULL);
    bool same = memcmp(tr_schema_hash(one), tr_schema_hash(other), TR_SCHEMA_HASH_SIZE) == 0;
    tr_schema_release(one);
    tr_schema_release(other);
    tr_registry_destroy(registries[0]);
    tr_registry_destroy(registries[1]);
    return same;
}

TEST(declarations_in_another_order_give_the_same_schema) {
    assert_true(have_one_schema(TYPES, LAMP THING STRUCT ENUM));
    assert_false(have_one_schema(TYPES, LAMP THING " int32 ammo Replicated\n" STRUCT ENUM));
}

TEST(what_does_not_replicate_is_not_in_the_schema) {
    assert_true(have_one_schema(TYPES, ENUM STRUCT THING " int32 plan\n" LAMP "class Brain Body\n int32 mood\n"));
}

TEST(a_class_that_cannot_replicate_is_named_with_the_cause) {
    static const char *const cases[][2] = {
        {"class Bad Body\n int32 x Replicated Condition=Sometimes\n", "Bad.x: unknown Condition Sometimes"},
        {"class Bad Body Replicated RotationBits=99\n", "Bad: RotationBits is 99"},
        {"class Bad Body Replicated LocationPrecision=0\n", "Bad: LocationPrecision is 0"},
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_registry *registry = declare_types(cases[i][0], (rpc_bodies){0});
        tr_error error;
        assert_null(tr_schema_create(registry, &error));
        assert_contains(error.message, cases[i][1]);
        tr_registry_destroy(registry);
    }
}

TEST(a_client_that_knows_the_schema_is_not_sent_it) {
    fixture_open((sim_options){.types = TYPES});
    spawn("it");
    peer *stranger = join(), *regular = join_with((peer_options){.known_schema = fixture->schema});
    assert_ptr_equal(tr_replica_set_get_info(regular->replicas)->schema, fixture->schema);
    assert_true(regular->down.bytes + tr_schema_description(fixture->schema).size - 20 <= stranger->down.bytes);
    assert_heard(regular, "+it");
}

TEST(a_client_that_knows_an_older_schema_plays_with_the_servers) {
    tr_registry *registry = declare_types("class Thing Body\n int32 hp Replicated\n", (rpc_bodies){0});
    tr_schema *older = tr_schema_create(registry, NULL);
    fixture_open((sim_options){.types = TYPES});
    set(spawn("it"), "hp", "3");
    assert_heard(join_with((peer_options){.known_schema = older}), "+it{hp=3}");
    fixture_close(NULL);
    tr_schema_release(older);
    tr_registry_destroy(registry);
}

static tr_status refuse(void *user, tr_schema *schema, tr_error *error) {
    (void)user, (void)schema;
    return tr_fail(error, TR_ERR_TYPE, "Thing.hp is not a string");
}

TEST(a_client_that_refuses_the_schema_gets_no_state_and_says_why) {
    fixture_open((sim_options){.types = TYPES});
    spawn("it");
    peer *client = arrive((peer_options){.listener.on_schema = refuse});
    run(10);
    assert_heard(client, "");
    assert_int_equal(state_bytes(client), 0);
    assert_int_equal(client->close_reason.code, TR_CLOSE_VERSION);
    assert_contains(client->close_reason.text, "Thing.hp is not a string");
}

TEST(every_truncated_schema_is_refused) {
    fixture_open((sim_options){.types = TYPES});
    tr_bytes whole = tr_schema_description(fixture->schema);
    for (size_t size = 0; size < whole.size; size++) {
        tr_error error = {0};
        assert_null(tr_schema_read((tr_bytes){whole.data, size}, &error));
        assert_string_not_equal(error.message, "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(declarations_in_another_order_give_the_same_schema),
        SCENE(what_does_not_replicate_is_not_in_the_schema),
        SCENE(a_class_that_cannot_replicate_is_named_with_the_cause),
        SCENE(a_client_that_knows_the_schema_is_not_sent_it),
        SCENE(a_client_that_knows_an_older_schema_plays_with_the_servers),
        SCENE(a_client_that_refuses_the_schema_gets_no_state_and_says_why),
        SCENE(every_truncated_schema_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A recorded conversation that uses every kind of record. The server must still say exactly this, and a replica set
 * must still understand it so. After a change to what the server sends that docs/operations/compatibility.md allows,
 * run this from the repository's root with UPDATE_GOLDEN=1.
 *
 * A line is "S" or "C" and a payload in hex, from the server or the client, or "=" and an event that the payload before
 * it caused on the client, in JSON. */
#include <sodium.h>
#include <stdio.h>

#include "replication/authority/authority_state.h"
#include "tests/replication/fixture.h"

static const char PATH[] = "tests/replication/conversation.txt";
/* As the first release had it. Nothing writes this one. */
static const char FROZEN_PATH[] = "tests/compatibility/0.1/conversation.txt";

static const char TYPES[] = "enum Lock NONE KEY CODE\n"
                            "struct Visit\n"
                            "    string who\n"
                            "    float seconds Range=(0,600) Precision=0.5\n"
                            "    int32 scratch NotReplicated\n"
                            "class Walker Body RotationBits=8\n"
                            "    int32 hp Replicated Range=(0,100) Default=100\n"
                            "    int64 score Replicated\n"
                            "    uint8 level Replicated\n"
                            "    float speed Replicated\n"
                            "    double wealth Replicated Condition=OwnerOnly\n"
                            "    name team Replicated Condition=InitialOnly\n"
                            "    ref<Door> door Replicated\n"
                            "    rpc Wave void NetMulticast Reliable\n"
                            "        param int32 times\n"
                            "    rpc Ask int32 Server Reliable\n"
                            "        param int32 number\n"
                            "class Door Body\n"
                            "    bool open Replicated\n"
                            "    Lock lock Replicated Default=CODE\n"
                            "    Visit last Replicated\n"
                            "    int16[2] hinges Replicated\n"
                            "    array<Visit> visits Replicated\n"
                            "    map<string,int32> knocks Replicated\n"
                            "    set<uint32> keys Replicated\n"
                            "    string front Replicated\n"
                            "    string back Replicated\n";

static tr_string record;

static tr_id id_itself(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static void print_member(const tr_property *property, const void *value, bool is_first) {
    tr_string_appendf(&record, "%s\"%s\":", is_first ? "" : ",", property->name);
    tr_value_to_json(property->type, value, &(tr_links){.id_of = id_itself}, &record);
}

static void begin_event(const char *event, const tr_replica *replica) {
    tr_string_appendf(&record, "= {\"event\":\"%s\",\"id\":\"%s\",", event, tr_id_format(replica->id).text);
}

static void on_spawn(void *user, tr_replica *replica) {
    (void)user;
    begin_event("spawn", replica);
    tr_string_appendf(&record, "\"class\":\"%s\",\"props\":{", replica->cls->name);
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        print_member(replica->cls->properties[i], value_in(replica->object, replica->cls->properties[i]), i == 0);
    }
    tr_string_appendf(&record, "}}\n");
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)user;
    begin_event("update", replica);
    tr_string_appendf(&record, "\"props\":{");
    for (uint32_t i = 0; i < count; i++) {
        print_member(changes[i].property, value_in(replica->object, changes[i].property), i == 0);
    }
    tr_string_appendf(&record, "}}\n");
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    (void)user;
    begin_event("remove", replica);
    tr_string_appendf(&record, "\"reason\":\"%s\"}\n", tr_removal_name(reason));
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *made) {
    (void)user;
    begin_event("rpc", replica);
    tr_string_appendf(&record, "\"function\":\"%s\",\"args\":{", made->function->name);
    for (uint32_t i = 0; i < made->function->param_count; i++)
        print_member(made->function->params[i], made->args[i], i == 0);
    tr_string_appendf(&record, "}}\n");
    return TR_OK;
}

static const tr_replica_set_listener RECORDER = {
    .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};

static void record_payload(peer *client, bool to_client, tr_bytes payload) {
    (void)client;
    tr_string_appendf(&record, to_client ? "S " : "C ");
    for (size_t i = 0; i < payload.size; i++) tr_string_appendf(&record, "%02x", payload.data[i]);
    tr_string_appendf(&record, "\n");
}

static void write_letters(thing *it, const char *property, int count) {
    tr_string_set(value_of(it, property), "");
    for (int i = 0; i < count; i++) tr_string_appendf(value_of(it, property), "%c", 'a' + (i + count) % 26);
    thing_touch(it, false);
}

static void play_motion(peer *client, thing *hero, thing *rival) {
    for (int tick = 1; tick <= 8; tick++) {
        place(hero, 10 + 0.25f * (float)tick, -3);
        place(rival, 0.125f * (float)(tick * tick), (float)-tick);
        if (tick == 3) set(hero, "rotation", "(yaw=90)");
        if (tick == 4) set(rival, "hp", "80");
        if (tick == 6) set(rival, "rotation", "(pitch=-45, roll=180)");
        if (tick == 7) set(hero, "location", "(x=9000, y=1, z=2.5)");
        client->down.drop_next = tick == 4;
        step();
    }
}

/* A world takes hundreds of moves to choose a coding, so these are set by hand. */
static void play_codings(thing *hero, thing *rival, thing *door) {
    const tr_pose_coding codings[] = {
        {1, 2, TR_TURNING_STEADY, .is_terse = true, .steers = true},
        {0, 1, TR_TURNING_RIGID, .is_spatial = true, .is_terse = true},
        {2, 0, TR_TURNING_RIGID, .marks_turns = true, .is_spatial = true},
        {0, 3, TR_TURNING_STEADY, .is_spatial = true, .is_terse = true, .packs_lengths = true, .packs_turns = true}};
    tr_pose_tuner *tuner = &fixture->worlds[0]->pose_tuner;
    for (int tick = 0; tick < 16; tick++) {
        for (unsigned age = 1; age <= TR_BASELINE_AGE_MAX; age++) tuner->codings[age] = codings[tick / 4];
        tuner->strides[1] = 3;
        place(hero, 0.3f * (float)tick, 2);
        place(rival, 5, -0.01f * (float)(tick * tick));
        *(tr_rotation *)value_of(hero, "rotation") = (tr_rotation){.yaw = 7 * (float)tick};
        *(tr_rotation *)value_of(rival, "rotation") =
            (tr_rotation){11 * (float)tick - 85, 170 + 9 * (float)tick, -13 * (float)tick};
        if (tick == 6) set(rival, "hp", "70");
        step();
    }
    /* One of the three rests at a time, so that some move skips a channel. */
    thing *const movers[] = {hero, rival, door};
    for (int tick = 0; tick < 18; tick++) {
        for (int i = 0; i < 3; i++) {
            if (i != tick / 6) place(movers[i], 0.25f * (float)tick, (float)i);
        }
        step();
    }
}

static void play_values(thing *hero, thing *door) {
    set(hero, "score", "-5000000000");
    set(hero, "level", "200");
    set(hero, "speed", "1.5");
    set_ref(hero, "door", door);
    set(door, "open", "true");
    set(door, "lock", "KEY");
    set(door, "last", "(who=ann, seconds=12.5)");
    set(door, "hinges", "(-1, 300)");
    set(door, "keys", "(7, 9, 11)");
    step();
    set(door, "visits", "((who=bob, seconds=2), (who=dee), (who=cy, seconds=600), (who=eve))");
    set(door, "knocks", "((ann, 1), (bob, 3))");
    set(door, "keys", "(9, 11)");
    step();
}

static void play_transfers(const peer *client, thing *door) {
    write_letters(door, "front", 600);
    write_letters(door, "back", 601);
    converge();
    give(door, client);
    converge();
    write_letters(door, "back", 1100);
    converge();
}

static void ignore_reply(void *user, tr_status status, const void *result) {
    (void)user, (void)status, (void)result;
}

static void play(void) {
    fixture_open((sim_options){.types = TYPES, .first_tick = 65530});
    fixture->tap = record_payload;
    thing *hero = spawn_as("Walker", "hero"), *rival = spawn_as("Walker", "rival"), *door = spawn_as("Door", "door");
    set(hero, "team", "red");
    set(hero, "wealth", "0.1");
    set(door, "visits", "((who=ann, seconds=1), (who=bob, seconds=2), (who=cy, seconds=600))");
    set(door, "knocks", "((ann, 1), (bob, 2))");
    peer *client = arrive((peer_options){.listener = RECORDER});
    converge();
    give(hero, client);
    tr_connection_set_player(client->connection, &(tr_player_ids){.pawn = hero->id});
    play_motion(client, hero, rival);
    play_codings(hero, rival, door);
    play_values(hero, door);
    client_call(client, hero, "Ask", 21, (tr_reply){ignore_reply, NULL});
    play_transfers(client, door);
    give(hero, NULL);
    call(rival, "Wave", 3);
    thing_destroy(rival);
    door->policy.scope = TR_SCOPE_OWNER;
    give(door, NULL);
    converge();
}

static char *read_golden(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) fail_msg("cannot open %s; run this from the repository's root", path);
    char *text = NULL;
    size_t capacity = 0;
    assert_true(getdelim(&text, &capacity, '\0', file) > 0);
    fclose(file);
    return text;
}

static void assert_record_is(const char *path) {
    char *golden = read_golden(path);
    size_t same = 0, line = 1;
    for (; golden[same] && golden[same] == record.data[same]; same++) line += golden[same] == '\n';
    if (golden[same] || record.data[same])
        fail_msg("%s:%zu differs; it is now: %.200s", path, line, record.data + same);
    free(golden);
    tr_string_free(&record);
}

TEST(the_server_says_what_was_recorded) {
    play();
    if (getenv("UPDATE_GOLDEN")) {
        FILE *file = fopen(PATH, "w");
        assert_true(file && fputs(record.data, file) >= 0 && fclose(file) == 0);
    }
    assert_record_is(PATH);
}

/* The recorded server acknowledges the recorded client's packets and messages, so this one must send as many. */
static void keep_pace(tr_link *link) {
    uint8_t packet[TR_PAYLOAD_MAX];
    tr_link_send_reliable(link, "?", 1);
    tr_link_end_packet(link, packet, tr_link_begin_packet(link, TR_NS_PER_S, packet, TR_PAYLOAD_MAX), false);
}

static void replay_line(tr_replica_set *replicas, const char *line) {
    uint8_t payload[TR_PAYLOAD_MAX];
    size_t size = 0;
    assert_int_equal(sodium_hex2bin(payload, sizeof payload, line + 2, strcspn(line + 2, "\n"), NULL, &size, NULL), 0);
    record_payload(NULL, *line == 'S', (tr_bytes){payload, size});
    if (*line == 'S') {
        tr_replica_set_receive(replicas, TR_NS_PER_S, payload, size);
    } else {
        keep_pace(tr_replica_set_link(replicas));
    }
}

static void assert_client_understands(const char *path) {
    char *golden = read_golden(path);
    tr_replica_set *replicas = tr_replica_set_create(&(tr_replica_set_options){.listener = RECORDER});
    tr_string_set(&record, "");
    for (const char *line = golden; *line; line = strchr(line, '\n') + 1) {
        if (*line != '=') replay_line(replicas, line);
    }
    if (tr_replica_set_close_reason(replicas)) fail_msg("%s", tr_replica_set_close_reason(replicas)->text);
    tr_replica_set_destroy(replicas);
    assert_contains(record.data, "\"score\":-5000000000,\"level\":200,\"speed\":1.5,\"door\":\"1-3\"");
    free(golden);
    assert_record_is(path);
}

TEST(a_mirror_understands_the_recording_as_it_did) {
    assert_client_understands(PATH);
}

TEST(a_mirror_understands_a_server_of_the_first_release) {
    assert_client_understands(FROZEN_PATH);
}

TEST(a_client_of_the_first_release_is_told_which_version_it_needs) {
    char *frozen = read_golden(FROZEN_PATH);
    uint8_t hello[TR_PAYLOAD_MAX];
    size_t size = 0;
    assert_int_equal(sodium_hex2bin(hello, sizeof hello, frozen + 2, strcspn(frozen + 2, "\n"), NULL, &size, NULL), 0);
    fixture_open((sim_options){.types = TYPES});
    peer *client = arrive((peer_options){0});
    client->up.weather.loss = 1;
    tr_connection_receive(client->connection, fixture->now_ns, hello, size);
    run(2);
    assert_int_equal(client->close_reason.code, TR_CLOSE_VERSION);
    assert_contains(client->close_reason.text, "version 1, and the server 2");
    free(frozen);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(the_server_says_what_was_recorded),
        SCENE(a_mirror_understands_the_recording_as_it_did),
        SCENE(a_mirror_understands_a_server_of_the_first_release),
        SCENE(a_client_of_the_first_release_is_told_which_version_it_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

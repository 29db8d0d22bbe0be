#include "tests/server/world/fixture.h"

#include <ftw.h>
#include <stdio.h>

fixture_state fixture;

static void add_word(tr_string *text, const char *word) {
    tr_string_appendf(text, "%s%s", text->length ? " " : "", word);
}

void fixture_note(const void *self, const char *event) {
    if (fixture.quiet) return;
    const tr_object *object = self;
    char entry[128];
    snprintf(entry, sizeof entry, "%s.%s", object->name.id ? tr_name_text(object->name) : object->cls->name, event);
    add_word(&fixture.journal, entry);
    if (fixture.trigger && strcmp(fixture.trigger, entry) == 0) fixture.on_trigger((void *)self);
}

void fixture_on(const char *trigger, void (*on_trigger)(void *self)) {
    fixture.trigger = trigger;
    fixture.on_trigger = on_trigger;
}

void fixture_forget(void) {
    tr_string_set(&fixture.journal, "");
}

static void keep_log(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)user, (void)world, (void)level, (void)by_client;
    add_word(&fixture.log, text);
}

static void close_game(void) {
    fixture.trigger = NULL;
    for (uint32_t i = 0; i < fixture.player_count; i++) {
        test_player *who = &fixture.players[i];
        if (who->connection) player_drop(who, TR_CLOSE_SHUTDOWN);
        tr_replica_set_destroy(who->replicas);
        route_free(&who->up);
        route_free(&who->down);
        tr_string_free(&who->heard);
    }
    tr_world_destroy(fixture.world);
    tr_world_destroy(fixture.other_world);
    if (fixture.writer) tr_writer_destroy(fixture.writer);
    tr_game_destroy(fixture.game);
    fixture.player_count = 0;
    fixture.world = fixture.other_world = NULL;
    fixture.writer = NULL;
    fixture.game = NULL;
}

bool fixture_reload(const tr_game_setting *setting, const char *path, tr_error *error) {
    close_game();
    fixture_forget();
    tr_game_options options = {
        .registry = tr_module_registry(tests_server_world_module(), error),
        .tick_hz = FIXTURE_HZ,
        .check_writes = !fixture.quiet,
        .settings = setting,
        .setting_count = setting != NULL,
        .log = keep_log,
    };
    fixture.game = options.registry ? tr_game_create(&options, error) : NULL;
    tr_level *level = fixture.game ? tr_level_load(fixture.game, path, error) : NULL;
    if (!level) return false;
    fixture.world =
        tr_world_create(fixture.game, &(tr_world_options){.name = "main", .level = level, .tick = fixture.tick});
    fixture.writer = tr_writer_create(tr_game_schema(fixture.game));
    tr_level_release(level);
    return true;
}

const char *fixture_write(const char *name, const char *text) {
    static char path[256];
    if (!fixture.folder[0]) assert_non_null(mkdtemp(strcpy(fixture.folder, "/tmp/troupe-levels-XXXXXX")));
    snprintf(path, sizeof path, "%s/%s", fixture.folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

void fixture_load(const char *json) {
    tr_error error;
    if (!fixture_reload(NULL, json ? fixture_write("first.json", json) : NULL, &error)) fail_msg("%s", error.message);
}

int fixture_open(void **state) {
    (void)state;
    fixture_load(NULL);
    fixture_forget();
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int fixture_close(void **state) {
    (void)state;
    bool wrote_unseen = fixture.world && tr_authority_get_stats(fixture.world->authority)->unannounced_writes;
    if (wrote_unseen) print_error("%s\n", tr_string_text(&fixture.log));
    close_game();
    if (fixture.folder[0]) nftw(fixture.folder, remove_entry, 4, FTW_DEPTH);
    tr_string_free(&fixture.journal);
    tr_string_free(&fixture.log);
    fixture = (fixture_state){0};
    return wrote_unseen;
}

static uint64_t now_ns(void) {
    return fixture.tick * TR_NS_PER_S / FIXTURE_HZ;
}

static void send_on(void *way, const uint8_t *payload, size_t size) {
    route_send(way, now_ns(), payload, size);
}

static void receive_from(test_player *who) {
    tr_replica_set_write(who->replicas, now_ns(), (tr_packet_sink){send_on, &who->up});
    for (datagram in; route_receive(&who->up, now_ns(), &in);) {
        tr_connection_receive(who->connection, now_ns(), in.bytes, in.size);
    }
    if (tr_connection_get_state(who->connection) != TR_CONNECTION_ATTACHED) {
        tr_connection_dispatch(who->connection, fixture.tick, false);
    }
}

static void send_to(test_player *who) {
    tr_connection_write(who->connection, fixture.writer, fixture.tick, now_ns(), (tr_packet_sink){send_on, &who->down});
    for (datagram in; route_receive(&who->down, now_ns(), &in);) {
        tr_replica_set_receive(who->replicas, now_ns(), in.bytes, in.size);
    }
}

static void query_interest(test_player *who) {
    tr_connection_query_interest(who->connection);
}

static void each_player(void (*step)(test_player *who)) {
    for (uint32_t i = 0; i < fixture.player_count; i++) {
        if (fixture.players[i].connection) step(&fixture.players[i]);
    }
}

void fixture_run(uint32_t ticks) {
    tr_world *worlds[] = {fixture.world, fixture.other_world, NULL};
    while (ticks-- > 0) {
        fixture.tick++;
        each_player(receive_from);
        for (tr_world **world = worlds; *world; world++) {
            tr_world_receive(*world, fixture.tick);
            tr_world_tick(*world, fixture.tick);
            tr_world_publish(*world);
        }
        each_player(query_interest);
        for (tr_world **world = worlds; *world; world++) tr_world_update_relevancy(*world);
        each_player(send_to);
    }
}

static tr_status hear_call(void *user, tr_replica *replica, tr_call *call) {
    (void)replica;
    add_word(&((test_player *)user)->heard, call->function->name);
    return TR_OK;
}

static void hear_removal(void *user, tr_replica *replica, tr_removal reason) {
    (void)replica;
    add_word(&((test_player *)user)->heard, tr_removal_name(reason));
}

test_player *player_join(uint64_t client_id, const char *name) {
    assert_true(fixture.player_count < PLAYERS_MAX);
    test_player *who = &fixture.players[fixture.player_count++];
    tr_connection_options options = {.schema = tr_game_schema(fixture.game),
                                     .client_id = client_id,
                                     .tick_hz = FIXTURE_HZ,
                                     .rate_max = 1000000,
                                     .rate_min = 1000000};
    tr_replica_set_options replicas = {.listener = {.user = who, .on_call = hear_call, .on_remove = hear_removal}};
    *who = (test_player){.connection = tr_connection_create(&options), .replicas = tr_replica_set_create(&replicas)};
    for (int left = 100; tr_connection_get_state(who->connection) != TR_CONNECTION_FREE; left--) {
        assert_true(left > 0);
        fixture_run(1);
    }
    if (tr_world_join(fixture.world, who->connection, name, NULL)) who->world = fixture.world;
    fixture_run(5);
    return who;
}

void player_drop(test_player *who, tr_close_code code) {
    tr_connection_close(who->connection, code, "dropped");
    if (who->world) tr_world_leave(who->world, who->connection);
    tr_connection_destroy(who->connection);
    who->connection = NULL;
}

const tr_player_controller *player_controller(const test_player *who) {
    return TR_AS(tr_player_controller,
                 tr_world_find(who->world, tr_replica_set_get_info(who->replicas)->player.controller));
}

const Puppet *player_pawn(const test_player *who) {
    return TR_AS(Puppet, tr_world_find(who->world, tr_replica_set_get_info(who->replicas)->player.pawn));
}

const tr_replica *player_copy(const test_player *who, const void *object) {
    return tr_replica_set_find(who->replicas, tr_id_of(object));
}

const void *player_value(const test_player *who, const void *object, const char *property) {
    const tr_replica *copy = player_copy(who, object);
    assert_non_null(copy);
    return (const char *)copy->object + tr_class_find_property(copy->object->cls, property)->offset;
}

int32_t player_int(const test_player *who, const void *object, const char *property) {
    return *(const int32_t *)player_value(who, object, property);
}

tr_status player_call(test_player *who, const void *object, const char *function, void *const *args, tr_reply reply) {
    const tr_replica *copy = player_copy(who, object);
    assert_non_null(copy);
    tr_status status = tr_replica_set_call(who->replicas, copy, tr_class_find_function(copy->object->cls, function),
                                           args, reply, NULL);
    fixture_run(3);
    return status;
}

void player_hold(test_player *who, tr_input input, uint32_t ticks) {
    while (ticks-- > 0) {
        uint8_t message[TR_INPUT_MESSAGE_MAX];
        tr_input_sender_add(&who->inputs, (tr_input_entry){.input = input});
        tr_input_sender_begin_packet(&who->inputs, 30);
        size_t size = tr_input_sender_write(&who->inputs, message);
        assert_int_equal(tr_replica_set_send(who->replicas, TR_MESSAGE_INPUT, false, (tr_bytes){message, size}), TR_OK);
        fixture_run(1);
    }
}

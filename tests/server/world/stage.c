#include "tests/server/world/stage.h"

#include <ftw.h>
#include <stdio.h>

stage_state stage;

static void add_word(tr_string *text, const char *word) {
    tr_string_appendf(text, "%s%s", text->length ? " " : "", word);
}

void stage_note(const void *self, const char *event) {
    if (stage.quiet) return;
    const tr_object *object = self;
    char entry[128];
    snprintf(entry, sizeof entry, "%s.%s", object->name.id ? tr_name_text(object->name) : object->cls->name, event);
    add_word(&stage.journal, entry);
    if (stage.cue && strcmp(stage.cue, entry) == 0) stage.on_cue((void *)self);
}

void stage_on(const char *cue, void (*on_cue)(void *self)) {
    stage.cue = cue;
    stage.on_cue = on_cue;
}

void stage_forget(void) {
    tr_string_set(&stage.journal, "");
}

static void keep_log(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)user, (void)world, (void)level, (void)by_client;
    add_word(&stage.log, text);
}

static void close_game(void) {
    stage.cue = NULL;
    for (uint32_t i = 0; i < stage.guest_count; i++) {
        guest *who = &stage.guests[i];
        if (who->connection) guest_drop(who, TR_CLOSE_SHUTDOWN);
        tr_replica_set_destroy(who->mirror);
        route_free(&who->up);
        route_free(&who->down);
        tr_string_free(&who->heard);
    }
    tr_world_destroy(stage.world);
    tr_world_destroy(stage.other_world);
    if (stage.writer) tr_writer_destroy(stage.writer);
    tr_game_destroy(stage.game);
    stage.guest_count = 0;
    stage.world = stage.other_world = NULL;
    stage.writer = NULL;
    stage.game = NULL;
}

bool stage_reload(const tr_game_setting *setting, const char *path, tr_error *error) {
    close_game();
    stage_forget();
    tr_game_options options = {
        .registry = tr_module_registry(tests_server_world_module(), error),
        .epoch = 1,
        .tick_hz = STAGE_HZ,
        .check_writes = !stage.quiet,
        .settings = setting,
        .setting_count = setting != NULL,
        .log = keep_log,
    };
    stage.game = options.registry ? tr_game_create(&options, error) : NULL;
    tr_level *level = stage.game ? tr_level_load(stage.game, path, error) : NULL;
    if (!level) return false;
    stage.world = tr_world_create(stage.game, &(tr_world_options){.name = "main", .level = level, .tick = stage.tick});
    stage.writer = tr_writer_create(tr_game_schema(stage.game));
    tr_level_release(level);
    return true;
}

const char *stage_write(const char *name, const char *text) {
    static char path[256];
    if (!stage.folder[0]) assert_non_null(mkdtemp(strcpy(stage.folder, "/tmp/troupe-levels-XXXXXX")));
    snprintf(path, sizeof path, "%s/%s", stage.folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

void stage_load(const char *json) {
    tr_error error;
    if (!stage_reload(NULL, json ? stage_write("first.json", json) : NULL, &error)) fail_msg("%s", error.message);
}

int stage_open(void **state) {
    (void)state;
    stage_load(NULL);
    stage_forget();
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int stage_close(void **state) {
    (void)state;
    bool wrote_unseen = stage.world && tr_authority_get_stats(stage.world->authority)->unannounced_writes;
    if (wrote_unseen) print_error("%s\n", tr_string_text(&stage.log));
    close_game();
    if (stage.folder[0]) nftw(stage.folder, remove_entry, 4, FTW_DEPTH);
    tr_string_free(&stage.journal);
    tr_string_free(&stage.log);
    stage = (stage_state){0};
    return wrote_unseen;
}

static uint64_t now_ns(void) {
    return stage.tick * TR_NS_PER_S / STAGE_HZ;
}

static void send_on(void *way, const uint8_t *payload, size_t size) {
    route_send(way, now_ns(), payload, size);
}

static void hear_guest(guest *who) {
    tr_replica_set_write(who->mirror, now_ns(), (tr_packet_sink){send_on, &who->up});
    for (datagram in; route_receive(&who->up, now_ns(), &in);) {
        tr_connection_receive(who->connection, now_ns(), in.bytes, in.size);
    }
    tr_connection_dispatch(who->connection, stage.tick, who->world && tr_world_is_suspended(who->world));
}

static void tell_guest(guest *who) {
    tr_connection_write(who->connection, stage.writer, stage.tick, now_ns(), (tr_packet_sink){send_on, &who->down});
    for (datagram in; route_receive(&who->down, now_ns(), &in);) {
        tr_replica_set_receive(who->mirror, now_ns(), in.bytes, in.size);
    }
}

static void survey_for_guest(guest *who) {
    tr_connection_query_interest(who->connection);
}

static void each_guest(void (*step)(guest *who)) {
    for (uint32_t i = 0; i < stage.guest_count; i++) {
        if (stage.guests[i].connection) step(&stage.guests[i]);
    }
}

void stage_run(uint32_t ticks) {
    tr_world *worlds[] = {stage.world, stage.other_world, NULL};
    while (ticks-- > 0) {
        stage.tick++;
        each_guest(hear_guest);
        for (tr_world **world = worlds; *world; world++) {
            tr_world_tick(*world, stage.tick);
            tr_world_publish(*world);
        }
        each_guest(survey_for_guest);
        for (tr_world **world = worlds; *world; world++) tr_authority_update_relevancy(tr_world_authority(*world));
        each_guest(tell_guest);
    }
}

static tr_status hear_call(void *user, tr_replica *replica, tr_call *call) {
    (void)replica;
    add_word(&((guest *)user)->heard, call->function->name);
    return TR_OK;
}

static void hear_removal(void *user, tr_replica *replica, tr_removal reason) {
    (void)replica;
    add_word(&((guest *)user)->heard, tr_removal_name(reason));
}

guest *guest_join(uint64_t client_id, const char *name) {
    assert_true(stage.guest_count < GUESTS_MAX);
    guest *who = &stage.guests[stage.guest_count++];
    tr_connection_options options = {.schema = tr_game_schema(stage.game),
                                     .client_id = client_id,
                                     .tick_hz = STAGE_HZ,
                                     .rate_max = 1000000,
                                     .rate_min = 1000000};
    tr_replica_set_options mirror = {.listener = {.user = who, .on_call = hear_call, .on_remove = hear_removal}};
    *who = (guest){.connection = tr_connection_create(&options), .mirror = tr_replica_set_create(&mirror)};
    for (int left = 100; tr_connection_get_state(who->connection) != TR_CONNECTION_FREE; left--) {
        assert_true(left > 0);
        stage_run(1);
    }
    if (tr_world_join(stage.world, who->connection, name, NULL)) who->world = stage.world;
    stage_run(5);
    return who;
}

void guest_drop(guest *who, tr_close_code code) {
    tr_connection_close(who->connection, code, "dropped");
    if (who->world) tr_world_leave(who->world, who->connection);
    tr_connection_destroy(who->connection);
    who->connection = NULL;
}

const tr_player_controller *guest_controller(const guest *who) {
    return TR_AS(tr_player_controller,
                 tr_world_find(who->world, tr_replica_set_get_info(who->mirror)->player.controller));
}

const Puppet *guest_pawn(const guest *who) {
    return TR_AS(Puppet, tr_world_find(who->world, tr_replica_set_get_info(who->mirror)->player.pawn));
}

const tr_replica *guest_copy(const guest *who, const void *object) {
    return tr_replica_set_find(who->mirror, tr_id_of(object));
}

const void *guest_value(const guest *who, const void *object, const char *property) {
    const tr_replica *copy = guest_copy(who, object);
    assert_non_null(copy);
    return (const char *)copy->object + tr_class_find_property(copy->object->cls, property)->offset;
}

int32_t guest_int(const guest *who, const void *object, const char *property) {
    return *(const int32_t *)guest_value(who, object, property);
}

tr_status guest_call(guest *who, const void *object, const char *function, void *const *args, tr_reply reply) {
    const tr_replica *copy = guest_copy(who, object);
    assert_non_null(copy);
    tr_status status =
        tr_replica_set_call(who->mirror, copy, tr_class_find_function(copy->object->cls, function), args, reply, NULL);
    stage_run(3);
    return status;
}

void guest_hold(guest *who, tr_input input, uint32_t ticks) {
    while (ticks-- > 0) {
        uint8_t message[TR_INPUT_MESSAGE_MAX];
        size_t size = tr_input_send(&who->inputs, &input, message);
        assert_int_equal(tr_replica_set_send(who->mirror, TR_MESSAGE_INPUT, false, (tr_bytes){message, size}), TR_OK);
        stage_run(1);
    }
}

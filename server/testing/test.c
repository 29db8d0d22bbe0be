/* A test's life, and the order of its tick. */
#include <math.h>
#include <stdio.h>

#include "base/sized.h"
#include "base/try.h"
#include "server/graph/waits.h"
#include "server/graph/world_support.h"
#include "server/testing/internal.h"
#include "server/world/activity.h"
#include "server/world/navigation/baking.h"

enum { TICK_HZ_USUAL = 30, TICK_HZ_MAX = 240, LOG_BYTES_MAX = 16 << 20, TILE_BYTES_MAX = 512 << 20 };

void tr_test_die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("troupe: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void keep_log(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)level, (void)by_client;
    tr_test *test = user;
    if (!test->options.is_quiet) fprintf(stderr, "%s: %s\n", world, text);
    if (test->log.length < LOG_BYTES_MAX) tr_string_appendf(&test->log, "%s\n", text);
}

const char *tr_test_take_log(tr_test *test) {
    tr_string_set(&test->taken_log, tr_string_text(&test->log));
    tr_string_set(&test->log, "");
    return tr_string_text(&test->taken_log);
}

static const tr_registry *load_types(tr_test *test, tr_error *error) {
    const tr_registry *registry = tr_module_registry(test->options.module, error);
    if (!registry || !test->options.graphs) return registry;
    tr_graph_options options = {registry, .log = tr_world_log_for_graph};
    test->graphs = tr_graph_set_open(&options, "", test->options.graphs, error);
    return test->graphs ? tr_graph_set_registry(test->graphs) : NULL;
}

static tr_game *create_game(tr_test *test, const tr_registry *registry, tr_error *error) {
    TR_VECTOR(tr_game_setting) settings = {0};
    for (const char *const *text = test->options.settings; text && *text; text++) {
        char *key = tr_strdup(*text), *value = key + strcspn(key, "=");
        if (*value) *value++ = '\0';
        tr_vector_push(&settings, (tr_game_setting){key, value, NULL});
    }
    tr_game *game = tr_game_create(&(tr_game_options){.registry = registry,
                                                      .folder = test->options.folder,
                                                      .tick_hz = test->options.tick_hz,
                                                      .waits = test->graphs ? &tr_graph_wait_codec : NULL,
                                                      .graphs = test->graphs,
                                                      .settings = settings.items,
                                                      .setting_count = settings.count,
                                                      .log = keep_log,
                                                      .user = test},
                                   error);
    while (settings.count) free((char *)tr_vector_pop(&settings).key);
    tr_vector_free(&settings);
    return game;
}

static tr_status start(tr_test *test, const tr_test_options *given, tr_error *error) {
    tr_test_options *options = &test->options;
    TR_TRY(tr_sized_read(options, sizeof *options, given, "tr_test_options", error));
    if (!options->module) return tr_fail(error, TR_ERR_INVALID, "the options name no module");
    if (options->tick_hz > TICK_HZ_MAX) return tr_fail(error, TR_ERR_RANGE, "tick_hz is at most %d", TICK_HZ_MAX);
    if (!options->tick_hz) options->tick_hz = TICK_HZ_USUAL;

    const tr_registry *registry = load_types(test, error);
    test->game = registry ? create_game(test, registry, error) : NULL;
    test->level = test->game ? tr_level_load(test->game, options->level, error) : NULL;
    if (!test->level) return TR_ERR_INVALID;
    test->plan = tr_save_plan_create(test->game);
    test->writer = tr_writer_create(tr_game_schema(test->game));
    test->tiles = tr_tile_cache_create(TILE_BYTES_MAX);
    test->epoch = 1;
    const char *const *usual = TR_TEST_LIST("main");
    for (const char *const *name = options->worlds ? options->worlds : usual; *name; name++) {
        TR_TRY(tr_world_name_check(*name, error));
        if (tr_test_world(test, *name)) return tr_fail(error, TR_ERR_EXISTS, "the world %s is named twice", *name);
        tr_test_open_world(test, *name, test->level, NULL);
    }
    return TR_OK;
}

tr_test *tr_test_start(const tr_test_options *options, tr_error *error) {
    tr_test *test = tr_alloc(1, sizeof *test);
    tr_error cause;
    if (start(test, options, &cause) == TR_OK) return test;
    tr_test_stop(test);
    if (!error) tr_test_die("%s", cause.message);
    *error = cause;
    return NULL;
}

void tr_test_stop(tr_test *test) {
    if (!test) return;
    tr_test_drop_worlds(test);
    tr_test_players_free(test);
    tr_test_folders_free(test);
    for (uint32_t i = 0; i < test->levels.count; i++) {
        free(test->levels.items[i].name);
        tr_level_release(test->levels.items[i].level);
    }
    tr_vector_free(&test->levels);
    if (test->writer) tr_writer_destroy(test->writer);
    if (test->tiles) tr_tile_cache_destroy(test->tiles);
    if (test->plan) tr_save_plan_destroy(test->plan);
    tr_level_release(test->level);
    tr_game_destroy(test->game);
    tr_graph_set_destroy(test->graphs);
    tr_string_free(&test->log);
    tr_string_free(&test->taken_log);
    free(test);
}

static bool wants_checkpoint(const tr_test *test) {
    for (uint32_t i = 0; i < test->worlds.count; i++) {
        if (tr_world_wants_checkpoint(test->worlds.items[i])) return true;
    }
    return false;
}

/* The clock stands still meanwhile, so a path is there in the same tick on any machine. */
static void bake_navigation(const tr_test *test, tr_world *world) {
    for (tr_bake *bake = tr_world_take_bake(world); bake; bake = tr_world_take_bake(world)) {
        tr_bake_step(bake, test->tiles, UINT32_MAX);
        tr_world_give_bake(world, bake);
    }
}

static void run_tick(tr_test *test) {
    test->tick++;
    tr_test_players_receive(test);
    for (uint32_t i = 0; i < test->worlds.count; i++) {
        tr_world_receive(test->worlds.items[i], test->tick);
        tr_world_tick(test->worlds.items[i], test->tick);
        tr_world_publish(test->worlds.items[i]);
    }
    tr_test_players_query_interest(test);
    for (uint32_t i = 0; i < test->worlds.count; i++) tr_world_update_relevancy(test->worlds.items[i]);
    tr_activity_set_world(NULL);
    tr_test_players_send(test);
    tr_test_run_transfers(test);
    for (uint32_t i = 0; i < test->worlds.count; i++) bake_navigation(test, test->worlds.items[i]);
    if (wants_checkpoint(test)) tr_test_checkpoint(test);
    tr_test_advance_jobs(test);
    tr_test_advance_instances(test);
}

void tr_test_step(tr_test *test, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) run_tick(test);
}

/* 0.1 s is a hair over three ticks of a thirtieth, and should not take four. */
void tr_test_step_s(tr_test *test, double seconds) {
    double ticks = ceil(seconds * test->options.tick_hz - 1e-3);
    if (!(seconds >= 0 && ticks <= UINT32_MAX)) tr_test_die("tr_test_step_s cannot run %g seconds", seconds);
    tr_test_step(test, (uint32_t)fmax(ticks, 0));
}

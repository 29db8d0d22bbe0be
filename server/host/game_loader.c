#include "server/host/game_loader.h"

#include <troupe/registry.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"
#include "base/string_map.h"
#include "base/try.h"
#include "server/graph/waits.h"
#include "server/graph/world_support.h"
#include "server/host/module_detach.h"
#include "server/host/sanitized_game.h"

/* Where bundled games are, from the program's folder: in the build tree, and once installed. */
static const char *const GAME_FOLDERS[] = {"../games", "../lib/troupe/games"};

static tr_status find_module(const char *game, tr_file_name *path, tr_error *error) {
    snprintf(path->text, sizeof path->text, "%s", game);
    if (strpbrk(game, "./")) return TR_OK;

    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){sizeof program});
    for (size_t i = 0; i < TR_COUNT(GAME_FOLDERS); i++) {
        char within[PATH_MAX];
        snprintf(within, sizeof within, "%s/%.200s.so", GAME_FOLDERS[i], game);
        *path = tr_file_in(tr_folder_of(program).text, within);
        if (access(path->text, F_OK) == 0) return TR_OK;
    }
    return tr_fail(error, TR_ERR_NOT_FOUND, "no game called %.100s comes with Troupe; give the path of a .so", game);
}

tr_status tr_find_game_module(const char *game, tr_file_name *path, tr_error *error) {
    TR_TRY(find_module(game, path, error));
    return tr_preload_sanitizer_for(path->text, error);
}

static void log_for_game(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    tr_log_entry entry = {.level = level, .topic = by_client ? TR_TOPIC_GAME : TR_TOPIC_UNLIMITED, .world = world};
    tr_log_write(user, entry, "%s", text);
}

/* The module's types with those of its graphs. */
static const tr_registry *load_graphs(tr_loaded_game *loaded, const char *given, const tr_registry *registry,
                                      const char *path, tr_error *error) {
    tr_string_set(&loaded->graph_folder, given);
    if (!*given) tr_graph_folder_beside(path, &loaded->graph_folder);
    loaded->graph_stamp = tr_graph_folder_stamp(tr_string_text(&loaded->graph_folder));
    tr_graph_options options = {registry, .log = tr_world_log_for_graph};
    loaded->graphs = tr_graph_set_open(&options, path, *given ? given : NULL, error);
    return loaded->graphs ? tr_graph_set_registry(loaded->graphs) : NULL;
}

static tr_status hash_build(const tr_loaded_game *loaded, const char *path, uint64_t *build, tr_error *error) {
    char *bytes;
    size_t size;
    TR_TRY(tr_file_read_regular(path, INT32_MAX, &bytes, &size, error));
    *build = tr_hash_bytes(tr_hash_bytes(loaded->graph_stamp, TR_VERSION, sizeof TR_VERSION), bytes, size);
    free(bytes);
    return TR_OK;
}

static tr_game *create_game(tr_loaded_game *loaded, const tr_settings *wanted, tr_log *log, const char *path,
                            tr_error *error) {
    const tr_module *module = tr_module_open(path, error);
    /* perf and valgrind find a function's name through the file that its code is mapped from. */
    tr_error exposed;
    if (module && !wanted->server.debug && tr_module_detach(path, &exposed) != TR_OK) {
        tr_log_say(log, TR_LOG_WARNING, "%s; do not overwrite that file while the game runs", exposed.message);
    }
    const tr_registry *registry = module ? tr_module_registry(module, error) : NULL;
    if (registry) registry = load_graphs(loaded, wanted->server.graphs, registry, path, error);
    uint64_t build;
    if (!registry || hash_build(loaded, path, &build, error) != TR_OK) return NULL;

    const tr_game_settings *given = &wanted->game;
    tr_game_setting settings[TR_GAME_SETTINGS_MAX];
    for (uint32_t i = 0; i < given->count; i++)
        settings[i] = (tr_game_setting){given->items[i].key, given->items[i].value, given->items[i].place};
    tr_file_name folder = tr_folder_of(path);
    return tr_game_create(&(tr_game_options){.registry = registry,
                                             .build = build,
                                             .waits = &tr_graph_wait_codec,
                                             .graphs = loaded->graphs,
                                             .folder = folder.text,
                                             .tick_hz = wanted->server.tick_rate,
                                             .check_writes = wanted->server.check_writes,
                                             .settings = settings,
                                             .setting_count = given->count,
                                             .log = log ? log_for_game : NULL,
                                             .user = log},
                          error);
}

tr_status tr_game_load(tr_loaded_game *loaded, const tr_settings *settings, tr_log *log, tr_error *error) {
    tr_file_name path;
    tr_status status = tr_find_game_module(settings->server.game, &path, error);
    if (status != TR_OK) return status;
    loaded->game = create_game(loaded, settings, log, path.text, error);
    const char *level = settings->server.level;
    if (loaded->game) loaded->level = tr_level_load(loaded->game, *level ? level : NULL, error);
    return loaded->level ? TR_OK : TR_ERR_INVALID;
}

tr_status tr_game_load_classes(tr_loaded_game *loaded, const char *game, tr_error *error) {
    static const tr_settings SETTINGS = {.server = {.tick_rate = 30, .debug = true}};
    tr_file_name path;
    TR_TRY(tr_find_game_module(game, &path, error));
    loaded->game = create_game(loaded, &SETTINGS, NULL, path.text, error);
    return loaded->game ? TR_OK : TR_ERR_INVALID;
}

void tr_game_unload(tr_loaded_game *loaded) {
    if (loaded->level) tr_level_release(loaded->level);
    if (loaded->game) tr_game_destroy(loaded->game);
    tr_graph_set_destroy(loaded->graphs);
    tr_string_free(&loaded->graph_folder);
}

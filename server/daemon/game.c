#include "server/daemon/game.h"

#include <troupe/registry.h>
#include <unistd.h>

#include "server/graph/world_support.h"

/* Where bundled games are, from the program's folder: in the build tree, and once installed. */
static const char *const GAME_FOLDERS[] = {"../games", "../lib/troupe/games"};

tr_status tr_find_game_module(const char *game, tr_file_name *path, tr_error *error) {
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

static void log_for_game(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    const tr_daemon *daemon = user;
    tr_log_entry entry = {.level = level, .topic = by_client ? TR_TOPIC_GAME : TR_TOPIC_UNLIMITED, .world = world};
    tr_log_write(daemon->log, entry, "%s", text);
}

static uint64_t read_clock(void *user) {
    (void)user;
    return uv_hrtime();
}

/* The module's types with those of its graphs. */
static const tr_registry *load_graphs(tr_daemon *daemon, const tr_registry *registry, const char *path,
                                      tr_error *error) {
    const char *given = daemon->settings.server.graphs;
    tr_string_set(&daemon->graph_folder, given);
    if (!*given) tr_graph_folder_beside(path, &daemon->graph_folder);
    daemon->graph_stamp = tr_graph_folder_stamp(tr_string_text(&daemon->graph_folder));
    tr_graph_options options = {registry, .log = tr_world_log_for_graph};
    daemon->graphs = tr_graph_set_open(&options, path, *given ? given : NULL, error);
    return daemon->graphs ? tr_graph_set_registry(daemon->graphs) : NULL;
}

static tr_game *create_game(tr_daemon *daemon, const char *path, tr_error *error) {
    const tr_module *module = tr_module_open(path, error);
    const tr_registry *registry = module ? tr_module_registry(module, error) : NULL;
    if (registry) registry = load_graphs(daemon, registry, path, error);
    if (!registry) return NULL;

    const tr_game_settings *given = &daemon->settings.game;
    tr_game_setting settings[TR_GAME_SETTINGS_MAX];
    for (uint32_t i = 0; i < given->count; i++)
        settings[i] = (tr_game_setting){given->items[i].key, given->items[i].value};
    tr_file_name folder = tr_folder_of(path);
    return tr_game_create(&(tr_game_options){.registry = registry,
                                             .folder = folder.text,
                                             .epoch = daemon->epoch,
                                             .tick_hz = daemon->settings.server.tick_rate,
                                             .check_writes = daemon->settings.server.check_writes,
                                             .collection = {.now_ns = read_clock, .duration_ns = TR_NS_PER_MS},
                                             .settings = settings,
                                             .setting_count = given->count,
                                             .log = log_for_game,
                                             .user = daemon},
                          error);
}

tr_status tr_daemon_load_game(tr_daemon *daemon, tr_error *error) {
    tr_file_name path;
    tr_status status = tr_find_game_module(daemon->settings.server.game, &path, error);
    if (status != TR_OK) return status;
    daemon->game = create_game(daemon, path.text, error);
    const char *level = daemon->settings.server.level;
    if (daemon->game) daemon->level = tr_level_load(daemon->game, *level ? level : NULL, error);
    return daemon->level ? TR_OK : TR_ERR_INVALID;
}

void tr_daemon_unload_game(tr_daemon *daemon) {
    if (daemon->level) tr_level_release(daemon->level);
    if (daemon->game) tr_game_destroy(daemon->game);
    tr_graph_set_destroy(daemon->graphs);
    tr_string_free(&daemon->graph_folder);
}

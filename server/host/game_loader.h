/* From the settings to a loaded game. */
#pragma once

#include "base/file.h"
#include "server/host/log.h"
#include "server/host/settings/settings.h"
#include "server/world/hosting.h"

typedef struct tr_loaded_game {
    tr_game *game;
    tr_level *level; /* of worlds that are given no other */
    struct tr_graph_set *graphs;
    tr_string graph_folder;
    uint64_t graph_stamp; /* of that folder, when the graphs were first read */
} tr_loaded_game;

/* `game` is a path, or the bare name of a game that comes with Troupe. For a module that was built with
 * AddressSanitizer, it may start the program again; see sanitized_game.h. */
tr_status tr_find_game_module(const char *game, tr_file_name *path, tr_error *error);

/* It fails with one line on the module, a game setting or the level. Unload it whatever this returns. */
tr_status tr_game_load(tr_loaded_game *loaded, const tr_settings *settings, tr_log *log, tr_error *error);
/* For a tool: the same with no settings, no log and no level. */
tr_status tr_game_load_classes(tr_loaded_game *loaded, const char *game, tr_error *error);
void tr_game_unload(tr_loaded_game *loaded);

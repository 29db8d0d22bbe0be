/* From the settings to a loaded game. */
#pragma once

#include "base/file.h"
#include "server/daemon/daemon.h"

/* `game` is a path, or the bare name of a game that comes with Troupe. */
tr_status tr_find_game_module(const char *game, tr_file_name *path, tr_error *error);

/* Sets daemon->game and daemon->level, or fails with one line on the module, a game setting or the level. */
tr_status tr_daemon_load_game(tr_daemon *daemon, tr_error *error);
void tr_daemon_unload_game(tr_daemon *daemon);

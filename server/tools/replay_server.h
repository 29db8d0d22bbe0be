/* Serves a replay to ordinary clients. It keeps a key and a server.json in a data folder, as a daemon does, so the same
 * tools and tokens reach it. */
#pragma once

#include "server/services/replays/playback.h"

typedef struct tr_replay_server_options {
    const char *data, *listen;
    const char *public_address; /* or NULL */
    uint64_t last_tick;
    uint32_t awaited; /* spectators, before it starts to play */
    uint32_t rate;    /* bytes a second for each */
} tr_replay_server_options;

/* Plays from where the playback stands. Returns at the end, or when a signal comes. */
tr_status tr_replay_server_run(tr_playback *playback, const tr_replay_server_options *options, tr_error *error);

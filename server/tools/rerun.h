/* A replay as an authority of its own, for spectators' connections to attach to. */
#pragma once

#include "replication/authority/connection.h"
#include "server/storage/playback.h"

typedef struct tr_rerun tr_rerun;

/* It starts with what the playback holds now, and moves that on. */
tr_rerun *tr_rerun_create(tr_playback *playback);
/* After its connections. */
void tr_rerun_destroy(tr_rerun *rerun);
/* The connection must be FREE, and an observer. */
void tr_rerun_admit(tr_rerun *rerun, tr_connection *connection);
/* Plays to the end of that tick, publishes and resolves. Past `last_tick` nothing changes. */
tr_status tr_rerun_tick(tr_rerun *rerun, uint64_t tick, uint64_t last_tick, tr_error *error);

/* A replay as an authority of its own, for spectators' connections to attach to. */
#pragma once

#include "replication/authority/connection.h"
#include "server/services/replays/playback.h"

typedef struct tr_replay_authority tr_replay_authority;

/* It starts with what the playback holds now, and moves that on. */
tr_replay_authority *tr_replay_authority_create(tr_playback *playback);
/* After its connections. */
void tr_replay_authority_destroy(tr_replay_authority *self);
/* The connection must be FREE, and an observer. */
void tr_replay_authority_admit(tr_replay_authority *self, tr_connection *connection);
/* Plays to the end of that tick, publishes and resolves. Past `last_tick` nothing changes. */
tr_status tr_replay_authority_tick(tr_replay_authority *self, uint64_t tick, uint64_t last_tick, tr_error *error);

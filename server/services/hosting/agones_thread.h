/* A thread that keeps the Agones sidecar informed, so that a slow or absent one never holds up a tick. */
#pragma once

#include "server/host/log.h"
#include "server/services/hosting/sidecar.h"

typedef struct tr_agones_thread tr_agones_thread;

/* What the sidecar is told of the daemon. */
typedef struct tr_agones_status {
    uint64_t ticks;
    uint32_t players, capacity;
    bool has_address; /* tokens for its public address will be accepted */
} tr_agones_status;

tr_agones_thread *tr_agones_thread_start(uint16_t port, tr_log *log, tr_error *error);
/* Gives the thread the daemon's status, and takes the GameServer as it was last read. It never waits: if the thread
 * holds the lock, it does nothing. */
void tr_agones_thread_exchange(tr_agones_thread *thread, const tr_agones_status *state, tr_game_server *server);
/* Tells the sidecar of the shutdown, ends the thread and frees it. Blocks for a few seconds at most. */
void tr_agones_thread_finish(tr_agones_thread *thread);

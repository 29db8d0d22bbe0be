/* A thread that keeps the Agones sidecar informed, so that a slow or absent one never holds up a tick. */
#pragma once

#include "server/host/log.h"
#include "server/services/hosting/sidecar.h"

typedef struct tr_envoy tr_envoy;

/* How the daemon stands. */
typedef struct tr_envoy_brief {
    uint64_t ticks;
    uint32_t players, capacity;
    bool has_address; /* tokens for its public address will be accepted */
} tr_envoy_brief;

tr_envoy *tr_envoy_start(uint16_t port, tr_log *log, tr_error *error);
/* Leaves a brief, and takes the GameServer as it was last read. Does nothing if the thread is just now at either. */
void tr_envoy_exchange(tr_envoy *envoy, const tr_envoy_brief *brief, tr_game_server *server);
/* Tells the sidecar of the shutdown, ends the thread and frees it. Blocks for a few seconds at most. */
void tr_envoy_finish(tr_envoy *envoy);

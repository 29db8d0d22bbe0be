/* Calls to the Agones sidecar's REST API, always on 127.0.0.1. Each blocks for up to 2 s, so not on the loop. */
#pragma once

#include "proto/netcode/address.h"

typedef struct tr_sidecar tr_sidecar;

typedef enum tr_game_server_state {
    TR_GAME_SERVER_STARTING, /* it has not asked to be ready */
    TR_GAME_SERVER_READY,
    TR_GAME_SERVER_ALLOCATED,
    TR_GAME_SERVER_OTHER,
} tr_game_server_state;

/* What matters here of the GameServer object. */
typedef struct tr_game_server {
    tr_game_server_state state;
    uint16_t web_port;        /* 0 if it has none */
    tr_address address;       /* that players dial; no family until there is a numeric one, and a port */
    char allocated_at[64];    /* changes with each allocation */
    uint32_t health_period_s; /* 0 if it is not given */
} tr_game_server;

tr_sidecar *tr_sidecar_create(uint16_t port);
void tr_sidecar_destroy(tr_sidecar *sidecar);

/* These give TR_ERR_IO if it is worth trying again, and TR_ERR_DENIED if the sidecar refused. */
tr_status tr_sidecar_post(tr_sidecar *sidecar, const char *path, tr_error *error);
tr_status tr_sidecar_read(tr_sidecar *sidecar, tr_game_server *server, tr_error *error);
tr_status tr_sidecar_count_players(tr_sidecar *sidecar, uint32_t count, uint32_t capacity, tr_error *error);

/* Two worlds of the bazaar and their clients, driven as a daemon drives them, on a perfect network and a fake clock. */
#pragma once

#include "bazaar.generated.h"
#include "replication/replica/replica_set.h"
#include "server/world/save/player_codec.h"
#include "server/world/save/save.h"
#include "tests/support/network.h"

enum { SIM_HZ = 30, SIM_WORLDS = 2, SIM_CLIENTS = 4 };

typedef struct sim_game {
    tr_game *game;
    tr_level *level;
    tr_save_plan *plan;
    tr_player_codec *codec;
} sim_game;

sim_game sim_game_load(void);
void sim_game_unload(sim_game *game);

typedef struct sim_client {
    tr_connection *connection; /* or NULL */
    tr_world *world;           /* NULL until it has logged in */
    uint32_t wanted_world;
    tr_replica_set *replicas;
    route up, down;
    tr_input_sender inputs;
} sim_client;

typedef struct sim_server {
    const sim_game *game; /* its own, since that holds the players' data */
    tr_writer *writer;    /* new at each start: it caches by tick, and after a crash ticks come again */
    tr_world *worlds[SIM_WORLDS];
    sim_client clients[SIM_CLIENTS]; /* a client's id is its index plus 1 */
    uint64_t tick;
    uint32_t epoch;
    tr_string events; /* of play, a line each, since it was last emptied */
} sim_server;

typedef struct sim_checkpoint {
    uint64_t tick;
    tr_string saves[SIM_WORLDS];
    tr_string players[SIM_CLIENTS]; /* empty for one who has never logged in */
} sim_checkpoint;

/* From the checkpoint, or with NULL afresh. */
void sim_server_start(sim_server *server, uint64_t seed, const sim_checkpoint *checkpoint);
void sim_server_stop(sim_server *server);
void sim_server_tick(sim_server *server);
void sim_server_checkpoint(const sim_server *server, sim_checkpoint *checkpoint);

void sim_client_connect(sim_server *server, sim_client *client, uint32_t world);
void sim_client_drop(sim_server *server, sim_client *client, tr_close_code code);
void sim_client_input(sim_client *client, tr_input input);
/* Its copy of its controller, or NULL. */
const tr_replica *sim_client_controller(const sim_client *client);

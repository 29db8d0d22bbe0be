/* One world and its clients in one thread, on a perfect network, with a clock that counts only the server's CPU time.
 */
#pragma once

#include "replication/replica/replica_set.h"
#include "server/world/hosting.h"
#include "stress.generated.h"
#include "tests/support/network.h"

typedef struct rig_client {
    tr_connection *connection;
    tr_replica_set *replicas;
    route up, down;
} rig_client;

typedef struct rig {
    tr_game *game;
    tr_world *world;
    tr_writer *writer;
    TR_VECTOR(rig_client *) clients;
    uint64_t tick;
    uint64_t started_ns, clients_ns, sent_bytes; /* since rig_start_clock */
} rig;

void rig_open(rig *self);
void rig_close(rig *self);
void rig_step(rig *self);
/* Steps until no client is owed anything. */
void rig_settle(rig *self);
/* Adds clients, and settles. */
void rig_join(rig *self, uint32_t count);

void rig_start_clock(rig *self);
uint64_t rig_server_ns(const rig *self);

/* One process's share of the bots. */
#pragma once

#include <poll.h>
#include <troupe/smoothing.h>

#include "base/memory.h"
#include "client/bots/bots.h"
#include "client/bots/shared_stats.h"
#include "replication/schema.h"

typedef struct tr_bot_slot {
    tr_bot bot; /* first, so that a bot is its slot */
    tr_bot_stage stage;
    bool started, finished; /* the behaviour, for this client */
    uint64_t client_id;
    uint64_t dialled_ns, progress_ns, tick_heard_ns;
    tr_client_stats counted; /* what the counters already has */
    tr_smoothing_stats counted_smoothing;
} tr_bot_slot;

struct tr_worker {
    const tr_bots_options *options;
    const tr_behaviour *behaviour;
    tr_bot_slot *slots;
    uint64_t *due_ns;       /* for each slot; apart, so that looking for those due reads little memory */
    struct pollfd *sockets; /* likewise */
    uint32_t slot_count;
    tr_schema *schema;                 /* from the first bot to get one; later bots share it */
    TR_VECTOR(const tr_mesh *) meshes; /* likewise */
    uint64_t replicas;                 /* that all its bots hold */
    tr_run_phase phase;
    tr_bot_counters counters;
};

/* Runs the bots whose numbers leave `index` when divided by the number of processes, until the shared says to leave. */
int tr_worker_run(const tr_bots_options *options, const tr_behaviour *behaviour, tr_shared_stats *shared,
                  uint32_t index);

/* slot.c */
void tr_bot_slot_init(tr_bot_slot *slot, tr_worker *worker, uint32_t number);
/* Starts a client for a new player. */
void tr_bot_slot_fill(tr_bot_slot *slot, tr_bot_stage stage);
void tr_bot_slot_clear(tr_bot_slot *slot, tr_bot_stage stage);
void tr_bot_slot_poll(tr_bot_slot *slot, bool readable, uint64_t now_ns);
/* Records its round trip and staleness as they are now. */
void tr_bot_slot_sample(tr_bot_slot *slot, uint64_t now_ns);

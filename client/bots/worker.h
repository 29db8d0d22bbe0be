/* One process's share of the bots. */
#pragma once

#include <poll.h>
#include <troupe/smoothing.h>

#include "client/bots/shared_stats.h"
#include "client/bots/bots.h"
#include "replication/schema.h"

typedef struct tr_seat {
    tr_bot bot; /* first, so that a bot is its seat */
    tr_bot_stage stage;
    bool started, finished; /* the behaviour, for this client */
    uint64_t client_id;
    uint64_t dialled_ns, tick_heard_ns;
    tr_client_stats counted; /* what the tally already has */
    tr_smoothing_stats counted_smoothing;
} tr_seat;

struct tr_crew {
    const tr_bots_options *options;
    const tr_behaviour *behaviour;
    tr_seat *seats;
    uint64_t *due_ns;       /* for each seat; apart, so that looking for those due reads little memory */
    struct pollfd *sockets; /* likewise */
    uint32_t seat_count;
    tr_schema *schema; /* from the first bot to get one; later bots share it */
    uint64_t replicas; /* that all its bots hold */
    tr_run_phase phase;
    tr_tally tally;
};

/* Runs the bots whose numbers leave `index` when divided by the number of processes, until the board says to leave. */
int tr_crew_run(const tr_bots_options *options, const tr_behaviour *behaviour, tr_board *board, uint32_t index);

/* seat.c */
void tr_seat_init(tr_seat *seat, tr_crew *crew, uint32_t number);
/* Seats a new player. */
void tr_seat_fill(tr_seat *seat, tr_bot_stage stage);
void tr_seat_vacate(tr_seat *seat, tr_bot_stage stage);
void tr_seat_serve(tr_seat *seat, bool readable, uint64_t now_ns);
/* Records its round trip and staleness as they are now. */
void tr_seat_sample(tr_seat *seat, uint64_t now_ns);

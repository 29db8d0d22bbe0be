/* The oracle of a random world. It keeps every state that each thing had at the end of a tick, works out from the
 * documented rules who may see what, and holds each event on each client against that. It asks the authority nothing
 * and shares no code with it. */
#pragma once

#include "tests/sim/sim.h"

enum { ORACLE_PEERS_MAX = 16 };

typedef struct sim_oracle sim_oracle;

/* Is told the first broken promise, and must not return. */
typedef void (*violation_handler)(const char *text);

/* What the game decides. */
typedef struct oracle_game {
    bool (*hook_allows)(const thing *it, const peer *client);
    tr_override (*override)(const thing *it, const peer *client);
    bool (*is_behind_wall)(const thing *it, const peer *client);
    uint32_t sight_interval_ticks;
} oracle_game;

/* It takes the `user` of every thing and peer. */
sim_oracle *oracle_create(simulator *sim, violation_handler on_violation, oracle_game game);
/* And its simulator. */
void oracle_destroy(sim_oracle *oracle);
peer *oracle_connect(sim_oracle *oracle, peer_options options);

/* The game changed the thing or its policy, and touched it. */
void oracle_note_write(sim_oracle *oracle, thing *it, bool own_tick);
/* Just before a removal. */
void oracle_note_end(sim_oracle *oracle, thing *it);
/* Just before sim_step. */
void oracle_end_tick(sim_oracle *oracle);

/* These make the call too. */
void oracle_call(sim_oracle *oracle, thing *it, const char *function, tr_id about);
void oracle_ask(peer *client, const tr_replica *replica, tr_id about);
/* The body of the Server RPC. */
tr_status oracle_on_ask(sim_oracle *oracle, tr_call *call);

/* Once writes and loss have stopped and the simulator has converged. */
void oracle_check_converged(sim_oracle *oracle);

/* How much was checked, so that a test can tell that its worlds were not empty. */
typedef struct oracle_counts {
    uint64_t states, denied_fields, calls, replies, removals, converged_copies;
    uint64_t withheld_ids, resolved_arguments, snapshots;
} oracle_counts;

void oracle_add_counts(const sim_oracle *oracle, oracle_counts *sum);

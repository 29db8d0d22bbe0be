/* The judge of a random world. It keeps every state that each thing had at the end of a tick, works out from the
 * documented rules who may see what, and holds each event on each client against that. It asks the authority nothing
 * and shares no code with it. */
#pragma once

#include "tests/sim/rig.h"

enum { ORACLE_PEERS_MAX = 16 };

typedef struct oracle oracle;

/* Is told the first broken promise, and must not return. */
typedef void (*verdict)(const char *text);

/* It takes the `user` of every thing and peer. `hook_allows` is the game's relevancy hook. */
oracle *oracle_create(rig *sim, verdict on_violation, bool (*hook_allows)(const thing *it, const peer *client));
/* And its rig. */
void oracle_destroy(oracle *judge);
peer *oracle_connect(oracle *judge, peer_options options);

/* The game changed the thing or its policy, and touched it. */
void oracle_note_write(oracle *judge, thing *it, bool routine);
/* Just before a removal. */
void oracle_note_end(oracle *judge, thing *it);
/* Just before rig_step. */
void oracle_end_tick(oracle *judge);

/* These make the call too. */
void oracle_call(oracle *judge, thing *it, const char *function);
void oracle_ask(peer *client, const tr_replica *replica);
/* The body of the Server RPC. */
tr_status oracle_on_ask(oracle *judge, tr_call *call);

/* Once writes and loss have stopped and the rig has settled. */
void oracle_check_converged(oracle *judge);

/* How much was checked, so that a test can tell that its worlds were not empty. */
typedef struct oracle_tally {
    uint64_t states, denied_fields, calls, replies, removals, converged_copies;
} oracle_tally;

void oracle_add_tally(const oracle *judge, oracle_tally *sum);

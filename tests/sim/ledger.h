/* What the oracle remembers, and the rules by which it reads that. */
#pragma once

#include "tests/sim/digest.h"
#include "tests/sim/invent.h"
#include "tests/sim/oracle.h"

/* A thing, from the end of one tick until its next state. */
typedef struct state {
    uint64_t tick;
    tr_policy policy;
    const peer *owner;
    uint64_t hashes[INVENTED_PROPERTIES_MAX];
} state;

/* What one client has shown of one thing. */
typedef struct sighting {
    bool held, was_in_scope;
    uint32_t state;                             /* the earliest that fits all that it has shown */
    uint64_t hashes[INVENTED_PROPERTIES_MAX];   /* as last reported */
    uint64_t resolved[INVENTED_PROPERTIES_MAX]; /* the same, with absent targets as null */
} sighting;

typedef struct life {
    thing *thing;
    const tr_class *cls;
    const char *conditions[INVENTED_PROPERTIES_MAX];
    uint64_t defaults[INVENTED_PROPERTIES_MAX];
    uint32_t large; /* a bit for each property that may have streamed, and so applies by itself */
    TR_VECTOR(state) states;
    bool written;
    uint64_t owed_tick; /* of the last write that dormancy does not hold */
    uint64_t end_tick;  /* of its removal, after which it is frozen; or 0 */
    sighting sightings[ORACLE_PEERS_MAX];
} life;

typedef struct sent_call {
    const life *on;
    const char *function;
    uint64_t tick;
    const peer *only_for;
    uint32_t owed, heard; /* a bit for each client */
} sent_call;

typedef struct question {
    const peer *from;
    bool ran, answered;
    int32_t number;
} question;

typedef struct witness {
    oracle *judge;
    uint32_t index;
    bool observer;
    uint64_t first_tick;
    TR_VECTOR(uint64_t) groups;  /* for each tick from the first */
    int32_t last_call, last_ask; /* the newest reliable ones that ran */
} witness;

struct oracle {
    rig *rig;
    verdict on_violation;
    bool (*hook_allows)(const thing *it, const peer *client);
    TR_VECTOR(life *) lives;
    TR_VECTOR(sent_call) calls; /* by argument, less one */
    TR_VECTOR(question *) questions;
    oracle_tally tally;
};

/* `client` and `it` may be NULL. */
void violation(const oracle *judge, const peer *client, const thing *it, const char *format, ...) TR_PRINTF(4, 5);

/* The index of the state in force at the end of that tick. */
uint32_t state_at(const life *story, uint64_t tick);

typedef enum access { ACCESS_DENIED, ACCESS_INITIAL, ACCESS_LIVE } access;

access access_at(const life *story, uint32_t property, const peer *client, uint64_t tick);

/* In rising order of certainty that the client holds it. */
typedef enum presence { MUST_LACK, MAY_HOLD, MUST_HOLD } presence;

presence presence_of(const oracle *judge, const thing *it, const peer *client);

/* What witness.c does for oracle.c. */
tr_replica_set_listener witness_listener(void);
void witness_check_converged(const life *story, const peer *client);
void witness_check_notified(const life *story, const peer *client);

/* What the oracle remembers, and the rules by which it reads that. */
#pragma once

#include "tests/sim/digest.h"
#include "tests/sim/generate.h"
#include "tests/sim/oracle.h"

/* A thing, from the end of one tick until its next state. */
typedef struct state {
    uint64_t tick;
    tr_policy policy;
    const peer *owner;
    uint64_t hashes[GENERATED_PROPERTIES_MAX];
} state;

/* What one client has shown of one thing. */
typedef struct client_record {
    bool held, was_nameable;
    uint64_t in_sight_tick;                      /* the last in which no wall was between the two; or 0 */
    uint32_t state;                              /* the earliest that fits all that it has shown */
    uint64_t hashes[GENERATED_PROPERTIES_MAX];   /* as last reported */
    uint64_t resolved[GENERATED_PROPERTIES_MAX]; /* the same, with absent targets as null */
} client_record;

/* Who could see a thing in one tick. Each has a bit for every client. */
typedef struct tick_access {
    uint32_t may_see, must_see, may_name;
} tick_access;

typedef struct object_history {
    thing *thing;
    const tr_class *cls;
    const char *conditions[GENERATED_PROPERTIES_MAX];
    uint64_t defaults[GENERATED_PROPERTIES_MAX];
    uint32_t large; /* a bit for each property that may have gone out of band, and so applies by itself */
    TR_VECTOR(state) states;
    TR_VECTOR(tick_access) accesses; /* for each tick from that of its first state */
    bool was_told;                   /* it has had a Client call, which may come with no state */
    bool written;
    uint64_t owed_tick; /* of the last write that dormancy does not hold */
    uint64_t end_tick;  /* of its removal, after which it is frozen; or 0 */
    client_record client_records[ORACLE_PEERS_MAX];
} object_history;

typedef struct sent_call {
    const object_history *on;
    const char *function;
    uint64_t tick;
    tr_id about;
    const peer *only_for;
    uint32_t owed, heard; /* a bit for each client */
} sent_call;

typedef struct question {
    const peer *from;
    bool ran, answered;
    int32_t number;
} question;

typedef struct oracle_client {
    sim_oracle *oracle;
    uint32_t index;
    bool observer;
    uint64_t first_tick;
    TR_VECTOR(uint64_t) groups;  /* for each tick from the first */
    int32_t last_call, last_ask; /* the newest reliable ones that ran */
} oracle_client;

struct sim_oracle {
    simulator *sim;
    violation_handler on_violation;
    oracle_game game;
    TR_VECTOR(object_history *) histories;
    TR_VECTOR(sent_call) calls; /* by argument, less one */
    TR_VECTOR(question *) questions;
    oracle_counts counts;
};

/* `client` and `it` may be NULL. */
void violation(const sim_oracle *oracle, const peer *client, const thing *it, const char *format, ...) TR_PRINTF(4, 5);

/* The index of the state in force at the end of that tick. */
uint32_t state_at(const object_history *history, uint64_t tick);

tick_access access_in(const object_history *history, uint64_t tick);

typedef enum access { ACCESS_DENIED, ACCESS_INITIAL, ACCESS_LIVE } access;

access access_at(const object_history *history, uint32_t property, const peer *client, uint64_t tick);

/* In rising order of certainty that the client holds it. */
typedef enum presence { MUST_LACK, MAY_HOLD, MUST_HOLD } presence;

presence presence_of(const sim_oracle *oracle, const thing *it, const peer *client);

/* The same, but distance never decides, because it goes by a published location that may be older. */
presence secrecy_of(const sim_oracle *oracle, const thing *it, const peer *client);
/* Whether nothing but distance keeps it from any client. */
bool is_public(const thing *it);

/* What oracle_checks.c does for oracle.c. */
tr_replica_set_listener oracle_client_listener(void);
void oracle_client_check_converged(const object_history *history, const peer *client);
void oracle_client_check_schema(const peer *client);
void oracle_client_check_notified(const object_history *history, const peer *client);

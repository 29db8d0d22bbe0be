/* Questions about replication, for people and for checks. They change nothing, cost nothing until asked, and are
 * asked between ticks. */
#pragma once

#include "base/memory.h"
#include "replication/authority/connection.h"

typedef enum tr_reason {
    TR_REASON_CURRENT,
    TR_REASON_OUT_OF_RANGE,
    TR_REASON_NOT_RELEVANT,
    TR_REASON_CONDITION,
    TR_REASON_DORMANT,
    TR_REASON_NOT_DUE,
    TR_REASON_OVER_BUDGET,
    TR_REASON_IN_FLIGHT,
} tr_reason;

const char *tr_reason_name(tr_reason reason);

/* A tick of 0 means never. */
typedef struct tr_explanation {
    tr_reason reason;
    const char *detail; /* a constant sentence */
    float distance_m, cull_distance_m;
    float frequency_hz;          /* as it is now, perhaps lowered */
    float priority, accumulated; /* the second is the first times the ticks that it has waited */
    unsigned audience;
    uint64_t tick, changed_tick, due_tick, sent_tick, acked_tick;
    uint32_t rate, deferred; /* the connection's bytes a second, and how many updates did not fit last tick */
} tr_explanation;

/* With a NULL property, explains the object as a whole. */
tr_explanation tr_connection_explain(const tr_connection *connection, tr_net_index net, const tr_property *property);

typedef struct tr_held_object {
    const tr_object *object;
    tr_net_index net;
    tr_id id;
    bool owed;
    uint64_t waited_ticks; /* since it was last sent, if it is owed */
} tr_held_object;

/* Steps through the living objects that the connection has in view. Start `cursor` at 0. */
bool tr_connection_next_held(const tr_connection *connection, uint32_t *cursor, tr_held_object *held);

typedef struct tr_connection_stats {
    uint32_t held, deferred;
    uint64_t updates;
    bool caught_up; /* nothing is owed or unacknowledged: no state, no removal, no reliable call */
    size_t memory;  /* bytes, its link included */
} tr_connection_stats;

tr_connection_stats tr_connection_get_stats(const tr_connection *connection);
/* Whether objects wait to enter its view, because too many came at once. */
bool tr_connection_awaits_entries(const tr_connection *connection);
/* Whether no write waits to be published, held ones apart. */
bool tr_authority_is_idle(const tr_authority *authority);

/* For verification: what the rules say, worked out afresh, without what was sent. */

typedef enum tr_expectation {
    TR_EXPECT_ABSENT,
    TR_EXPECT_EITHER /* in the margin */,
    TR_EXPECT_PRESENT
} tr_expectation;

tr_expectation tr_connection_expects(const tr_connection *connection, tr_net_index net);

typedef TR_VECTOR(tr_id) tr_id_list;

/* Fills the list with every object that may be expected, and some that are not, in order. It takes time in proportion
 * to those, by asking the grid. So that the grid is checked too, a world's first connection gets all objects. */
void tr_connection_list_candidates(const tr_connection *connection, tr_id_list *ids);
unsigned tr_connection_audience(const tr_connection *connection, tr_net_index net);
/* Whether the object holds back its own tick's writes from this connection, so that its copy may be older. */
bool tr_connection_may_lack_writes(const tr_connection *connection, tr_net_index net);
/* Of a Condition=Custom property. */
bool tr_authority_is_switched_off(const tr_authority *authority, tr_net_index net, const tr_property *property);
/* Overwrites a valid value with the last published one, as a client decodes it: quantized, and with each reference's
 * bits being the id. */
void tr_authority_read_published(const tr_authority *authority, tr_net_index net, const tr_property *property,
                                 void *value);

/* Asserts what this folder's comments claim of every object and channel. It reads them all, so it is for simulators.
 * Call it once the tick's packets are written. */
void tr_authority_assert_invariants(const tr_authority *authority);

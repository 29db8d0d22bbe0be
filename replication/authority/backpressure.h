/* A client's call can make the game send reliable calls to others, as a chat line does. Those are relayed calls. If
 * they come faster than the others take them, it is the senders that wait, and not the receivers that are closed.
 *
 * The world's backlog is the most relayed bytes that wait for any one healthy client. An RPC that is known to relay
 * runs only while that is below the caller's threshold, which falls with what the caller has relayed lately. So the
 * heaviest senders wait first, and a quiet player is hardly delayed.
 *
 * A client is healthy while it takes at least a quarter of its least rate. One that does not could stall everybody, so
 * it is not waited for, and is closed when its queue is full. */
#pragma once

#include "replication/authority/connection.h"
#include "replication/layout.h"

/* An authority's. */
typedef struct tr_backpressure {
    size_t backlog; /* as of the last tick, plus all that has been relayed in this one */
    bool *relays;   /* by RPC */
} tr_backpressure;

/* A connection's, as a receiver. */
typedef struct tr_relayed {
    uint32_t backlog;
    uint32_t last_queued_bytes;
    int32_t shortfall; /* bytes that it should have taken, and has not */
    uint32_t stalled_ticks;
    uint64_t last_delivered;
} tr_relayed;

/* A connection's, as a sender. */
typedef struct tr_relay_usage {
    double bytes; /* it decays */
    uint64_t tick;
} tr_relay_usage;

/* Whether the connection's call of this RPC may run now. */
bool tr_backpressure_admits(tr_connection *caller, const tr_rpc *rpc);
/* The running call has queued a reliable call of that size for others. */
void tr_backpressure_charge(tr_authority *authority, size_t bytes);
/* For a connection with a backlog: before the tick's calls are sent, and after. */
void tr_backpressure_note_drained(tr_connection *connection);
void tr_backpressure_note_backlog(tr_connection *connection);

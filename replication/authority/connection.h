/* One client, as the server sees it. It outlives its place in any one world. authority.h gives the order of a tick. */
#pragma once

#include "replication/authority/authority.h"

typedef struct tr_connection_options {
    tr_schema *schema;
    uint64_t client_id;
    uint32_t tick_hz;
    uint32_t rate_max, rate_min; /* bytes a second */
    uint32_t packet_overhead;    /* the transport's, per packet */
    uint32_t queue_bytes;        /* of reliable calls on their way to the client; 0 means 1 MiB */
    uint32_t calls_per_s;        /* for each Server RPC without a RateLimit of its own; 0 means 120 */
    bool observer; /* a recorder or spectator: sees every object, as the replay audience, and calls nothing */
    uint64_t first_packet, first_message; /* see tr_link_options */
    void *user;
} tr_connection_options;

tr_connection *tr_connection_create(const tr_connection_options *options);
/* Also clears it from every policy. */
void tr_connection_destroy(tr_connection *connection);
void *tr_connection_user(const tr_connection *connection);
uint64_t tr_connection_client_id(const tr_connection *connection);
/* For its figures, and to change its rates. */
tr_link *tr_connection_link(const tr_connection *connection);

typedef enum tr_connection_state {
    TR_CONNECTION_HANDSHAKING, /* agreeing on the schema; the host should limit how long that may take */
    TR_CONNECTION_FREE,        /* in no world: log it in, and attach it */
    TR_CONNECTION_ATTACHED,
    TR_CONNECTION_LEAVING, /* detached, and becomes FREE when the client has let go of everything */
    TR_CONNECTION_CLOSED,  /* send tr_link_write_close with its close reason, and destroy it */
} tr_connection_state;

tr_connection_state tr_connection_get_state(const tr_connection *connection);
/* The first reason stands. Safe inside any callback. */
void tr_connection_close(tr_connection *connection, tr_close_code code, const char *format, ...) TR_PRINTF(3, 4);
const tr_close_reason *tr_connection_close_reason(const tr_connection *connection);

void tr_connection_attach(tr_connection *connection, tr_authority *authority);
/* Clears it from every policy. It stays with its authority, for the steps of the tick, until it is FREE. */
void tr_connection_detach(tr_connection *connection);
tr_authority *tr_connection_authority(const tr_connection *connection);

/* Takes one payload, between ticks. It runs no game code. */
void tr_connection_receive(tr_connection *connection, uint64_t now_ns, const uint8_t *payload, size_t size);
/* Every connection needs this and tr_connection_write each tick, in a world or not. With `paused`, reliable calls
 * wait in their bounded queue, and unreliable calls and host messages are discarded. */
void tr_connection_dispatch(tr_connection *connection, uint64_t tick, bool paused);

typedef struct tr_viewer {
    tr_vec3 location, forward; /* `forward` is of unit length, or zero */
    tr_net_index target;       /* what it watches, usually its pawn: always relevant, with the highest priority */
    uint64_t groups;
    float reach_m, rise_m, drop_m; /* how far from `location` the client may look from: sideways, up and down */
} tr_viewer;

void tr_connection_set_viewer(tr_connection *connection, const tr_viewer *viewer);
const tr_viewer *tr_connection_get_viewer(const tr_connection *connection);
/* Tells the client, if they changed. It is ready once it holds them all. */
void tr_connection_set_player(tr_connection *connection, const tr_player_ids *ids);
/* One more object that it must hold to be ready, or 0. */
void tr_connection_set_player_data(tr_connection *connection, tr_id id);
/* Tells it even if they did not, which makes a spectator ready although it has no objects of its own. */
void tr_connection_announce_player(tr_connection *connection, const tr_player_ids *ids);
/* Whether the client may see the object now. A host's message that tells of an object must ask this. */
bool tr_connection_sees(const tr_connection *connection, tr_net_index net);
/* `kind` is TR_MESSAGE_HOST or above. */
tr_status tr_connection_send(tr_connection *connection, uint8_t kind, bool reliable, tr_bytes message);

/* One thread's scratch memory, shared encodings and counters. It may serve many worlds of one schema. */
typedef struct tr_writer tr_writer;

tr_writer *tr_writer_create(tr_schema *schema);
void tr_writer_destroy(tr_writer *writer);

typedef struct tr_writer_stats {
    uint64_t updates, spawns, removals; /* records written; `updates` includes spawns */
    uint64_t deferred;                  /* updates that were owed and did not fit, counted each tick */
    uint64_t encodings;                 /* updates encoded afresh; the others were shared */
    uint64_t streamed_bytes;
} tr_writer_stats;

const tr_writer_stats *tr_writer_get_stats(const tr_writer *writer);
/* Bits written for objects of exactly this class: for one property, or with NULL for all, headers included. */
uint64_t tr_writer_bits(const tr_writer *writer, const tr_class *cls, const tr_property *property);

typedef enum tr_tick_step {
    TR_STEP_RECEIVE,
    TR_STEP_DISPATCH,
    TR_STEP_QUERY_INTEREST,
    TR_STEP_UPDATE_RELEVANCY,
    TR_STEP_WRITE,
} tr_tick_step;

#define TR_PREFETCH_DEPTHS 4

/* For a loop over connections: starts to fetch what that step will need. Call it with each depth from 0 up, some time
 * apart; each follows the pointers that the one before fetched. */
void tr_connection_prefetch(const tr_connection *connection, tr_tick_step step, unsigned depth);

void tr_connection_query_interest(tr_connection *connection);
void tr_connection_write(tr_connection *connection, tr_writer *writer, uint64_t tick, uint64_t now_ns,
                         tr_packet_sink sink);

/* A connection's fields, for the files of this folder. They are ordered by the steps of the tick that read them. */
#pragma once

#include "replication/authority/acks.h"
#include "replication/authority/authority_state.h"
#include "replication/authority/channel.h"
#include "replication/authority/edge_cache.h"
#include "replication/authority/entry_queue.h"
#include "replication/authority/large_value.h"

/* An object that has come into a viewer's range, or gone out of it. */
typedef struct tr_crossing {
    tr_net_index net;
    uint32_t channel_id;
    bool inside;
} tr_crossing;

typedef enum tr_schema_handshake { TR_AWAITING_HELLO, TR_AWAITING_ACCEPT, TR_SCHEMA_AGREED } tr_schema_handshake;

/* A reply that its Server RPC has deferred. */
typedef struct tr_owed_reply {
    uint64_t ticket, deadline;
    tr_id id; /* of the RPC's object */
    const tr_function *function;
    uint32_t number;
} tr_owed_reply;

struct tr_connection {
    tr_link *link;
    tr_authority *authority;
    tr_close_reason *close_reason;
    tr_schema_handshake handshake;
    bool leaving;
    uint32_t seat; /* among its authority's watchers */
    TR_VECTOR(tr_owed_reply) owed_replies;
    tr_replies replies;
    tr_connection_options options;

    tr_view view;
    tr_relayed relayed;
    tr_sent_log log;
    tr_large_values *large_values; /* from its first large value */
    uint64_t last_packet_tick;
    uint64_t updates;
    uint32_t owed, deferred; /* channels, last tick */
    float queue_step;        /* about how far the fair queue's clock moves in a tick */
    tr_baseline usual_baseline;

    tr_viewer viewer;
    tr_vec3 queried_from;
    tr_net_index queried_target;
    bool queried, review_all, holds_target, player_owed;
    TR_VECTOR(tr_crossing) crossings; /* found by the interest query */
    tr_player_ids player;
    tr_id player_data;
    tr_edge_cache edge_cache, dormant_edge_cache;
    tr_entry_queue entering;
    tr_sight_lines sight;
    tr_u64_map shown; /* the nets that the override hook last showed it */

    tr_recently_held recently_held;
    tr_snapshots snapshots;
    tr_u64_map owned_objects; /* the nets whose policy names it */
    tr_authority *owns_in;

    tr_relay_usage relay_usage;
    size_t reserved_bytes; /* of the link's queue, for calls accepted this tick */
    double *call_clocks;   /* by RPC: the tick until which its rate limit is used up */
    tr_string message;
};

/* As tr_view_find, and quicker if there is no channel: all connections read the same watchers, so those are at hand,
 * and a view's own map seldom is. */
static inline uint32_t tr_connection_find_channel(const tr_connection *connection, tr_net_index net) {
    const tr_authority *authority = connection->authority;
    bool watches =
        tr_watchers_contain(&authority->watchers, tr_net_object_at(authority, net)->watchers, connection->seat);
    return watches ? tr_view_find(&connection->view, net) : TR_NONE;
}

/* Leaves its authority at once. */
void tr_connection_abandon(tr_connection *connection);
/* Tells the client of a new player, and lets a connection that is leaving go once it is empty. */
void tr_connection_finish_tick(tr_connection *connection);
/* Bytes of the reliable queue that are neither used nor promised. */
size_t tr_connection_room(const tr_connection *connection);
/* The same for a multicast, which cannot be refused and so may also use the queue's spare room. */
size_t tr_connection_multicast_room(const tr_connection *connection);

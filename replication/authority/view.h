/* Inside a connection. Its view has an channel for each net object that it holds or should hold. An channel's index is
 * its channel, the short name that the wire uses; it is reused only after the client has acknowledged the removal. */
#pragma once

#include "replication/authority/edge_cache.h"
#include "replication/authority/large_value.h"
#include "replication/authority/net_object.h"

/* What an channel needs beyond the usual, which is an update when its net object has changed. */
enum {
    TR_DUTY_IDLE = 1 << 0, /* the client does not hold it, and is not to */
    TR_DUTY_FULL = 1 << 1, /* no baseline: it is new to the client, or its audience has changed */
    TR_DUTY_REMOVE = 1 << 2,
    TR_SEND_OWED = 1 << 3,         /* owed, whether or not the net object has changed */
    TR_SEND_DORMANT = 1 << 4,      /* changes do not make it owed */
    TR_SEND_LARGE_UPDATE = 1 << 5, /* an update is on its way in fragments, and nothing may overtake it */
    TR_SEND_OUT_OF_BAND = 1 << 6,  /* some of its fields go by stream */
    TR_SEND_DEFERRED = 1 << 7,     /* it has accumulated priority, to be reset when it is sent */
    TR_DUTY_UNSETTLED = TR_DUTY_IDLE | TR_DUTY_FULL | TR_DUTY_REMOVE,
};

enum {
    TR_RELEVANCY_IN_SCOPE = 1 << 0,
    TR_RELEVANCY_WANTED = 1 << 1, /* in scope, and the relevancy hook agrees */
    TR_RELEVANCY_PINNED = 1 << 2, /* it stays, wanted or not, until the client has run its reliable calls */
    TR_RELEVANCY_SENT = 1 << 3,   /* the client may hold it */
    TR_RELEVANCY_HELD = 1 << 4,   /* the client does */
};

/* While it is in step, its block has its last three fields. */
typedef struct tr_channel {
    tr_net_index net; /* 0 if the channel is free */
    uint8_t send_flags, relevancy_flags, audience;
    uint8_t older_gap;   /* ticks from the acknowledged update before the last, to the last; 0 for none */
    uint64_t acked_tick; /* the baseline: the client holds the net object as of this tick, or a later one */
    uint64_t sent_tick;
} tr_channel;

typedef struct tr_channel_extra {
    uint64_t since_tick; /* when it last became FULL, REMOVE or IDLE; news of earlier packets is about something else */
    uint64_t required_tick; /* a reliable call needs the client to hold the net object as of this tick */
    uint64_t last_message;  /* the count of reliable messages, up to its last call */
    float accumulated;      /* priority, while it waits */
    float hook_priority;
    uint32_t watcher;
    uint32_t out_of_band_fields;
} tr_channel_extra;

/* A block is 64 neighbouring channels. Those that get a plain move every tick are all sent together and acknowledged
 * together, so they are kept in step: the block has one baseline for them all, and a tick reads none of their channels.
 */
enum { TR_BLOCK_CHANNELS = 64 };

typedef struct tr_channel_block {
    uint64_t batched; /* each is active, has no duty, and is not pinned */
    uint64_t acked_tick, sent_tick;
    uint8_t older_gap;
    tr_net_index nets[TR_BLOCK_CHANNELS]; /* a copy, close together */
} tr_channel_block;

typedef TR_VECTOR(uint32_t) tr_channel_list;
typedef TR_VECTOR(uint64_t) tr_channel_set;

typedef struct tr_view {
    TR_VECTOR(tr_channel) channels;
    TR_VECTOR(tr_channel_extra) extras;
    TR_VECTOR(tr_channel_block) blocks;
    tr_channel_set active; /* those that may be owed; the rest cost nothing */
    tr_channel_set vacant;
    uint32_t first_vacant_word;
    tr_u64_map channel_by_net;
    tr_channel_list pinned;
    tr_channel_list removed; /* the client has let go of these, and the world's thread is to free them */
} tr_view;

/* A packet in flight, and how many items of the log are its. */
typedef struct tr_sent_packet {
    uint64_t tick;
    uint32_t item_count;
} tr_sent_packet;

/* Some channels of one block, or with none, a fragment of a stream. */
typedef struct tr_sent_item {
    uint64_t members;
    uint32_t block, fragment;
} tr_sent_item;

/* What the packets in flight carried, oldest first. */
typedef struct tr_sent_log {
    TR_VECTOR(tr_sent_packet) packets;
    TR_VECTOR(tr_sent_item) items;
    uint32_t first_packet, first_item;
} tr_sent_log;

typedef struct tr_crossing {
    tr_net_index net;
    uint32_t channel_id;
    bool inside;
} tr_crossing;

typedef enum tr_schema_handshake { TR_AWAITING_HELLO, TR_AWAITING_ACCEPT, TR_SCHEMA_AGREED } tr_schema_handshake;

struct tr_connection {
    tr_link *link;
    tr_authority *authority;
    tr_close_reason *close_reason;
    tr_schema_handshake handshake;
    bool leaving;
    tr_replies replies;
    tr_connection_options options;

    tr_view view;
    tr_sent_log log;
    tr_large_values *large_values; /* from its first large value */
    uint64_t last_packet_tick;
    uint64_t updates;
    uint32_t owed, deferred; /* channels, last tick */
    tr_baseline usual_baseline;

    tr_viewer viewer;
    tr_vec3 queried_from;
    tr_net_index queried_target;
    bool queried, review_all, holds_target, player_owed;
    TR_VECTOR(tr_crossing) crossings; /* found by the interest query */
    tr_player_ids player;
    tr_edge_cache edge_cache, dormant_edge_cache;

    tr_u64_map owned_objects; /* the nets whose policy names it */
    tr_authority *owns_in;

    size_t reserved_bytes; /* of the link's queue, for calls accepted this tick */
    double *call_clocks;   /* by RPC: the tick until which its rate limit is used up */
    tr_string message;
};

static inline uint64_t tr_channel_bit(uint32_t channel_id) {
    return UINT64_C(1) << channel_id % TR_BLOCK_CHANNELS;
}

/* The lowest of some channels of a block. */
static inline uint32_t tr_first_channel(uint32_t block, uint64_t members) {
    return block * TR_BLOCK_CHANNELS + (uint32_t)__builtin_ctzll(members);
}

static inline void tr_view_activate(tr_view *view, uint32_t channel_id) {
    view->active.items[channel_id / TR_BLOCK_CHANNELS] |= tr_channel_bit(channel_id);
}

/* Those of the channels that are in step fall out, and have their own baselines again. */
static inline void tr_view_unbatch(tr_view *view, uint32_t block_index, uint64_t members) {
    tr_channel_block *block = &view->blocks.items[block_index];
    for (uint64_t rest = members & block->batched; rest; rest &= rest - 1) {
        tr_channel *channel = &view->channels.items[tr_first_channel(block_index, rest)];
        channel->older_gap = block->older_gap;
        channel->acked_tick = block->acked_tick;
        channel->sent_tick = block->sent_tick;
    }
    block->batched &= ~members;
}

/* The channel, out of step, for a caller that will give it a duty or pin it. */
static inline tr_channel *tr_view_edit(tr_view *view, uint32_t channel_id) {
    tr_view_unbatch(view, channel_id / TR_BLOCK_CHANNELS, tr_channel_bit(channel_id));
    return &view->channels.items[channel_id];
}

/* A copy that is whole, in step or not. */
static inline tr_channel tr_view_read(const tr_view *view, uint32_t channel_id) {
    tr_channel channel = view->channels.items[channel_id];
    const tr_channel_block *block = &view->blocks.items[channel_id / TR_BLOCK_CHANNELS];
    if (block->batched & tr_channel_bit(channel_id)) {
        channel.older_gap = block->older_gap;
        channel.acked_tick = block->acked_tick;
        channel.sent_tick = block->sent_tick;
    }
    return channel;
}

static inline uint32_t tr_view_find(const tr_view *view, tr_net_index net) {
    return tr_u64_map_get(&view->channel_by_net, net);
}

static inline bool tr_view_has(const tr_view *view, tr_net_index net, unsigned relevancy_flags) {
    uint32_t channel_id = tr_view_find(view, net);
    return channel_id != TR_NONE && view->channels.items[channel_id].relevancy_flags & relevancy_flags;
}

static inline bool tr_channel_is_owed(const tr_channel *channel, uint64_t changed_tick) {
    if (channel->send_flags & (TR_DUTY_IDLE | TR_SEND_LARGE_UPDATE)) return false;
    if (channel->send_flags & TR_SEND_OWED) return true;
    return changed_tick > channel->sent_tick && !(channel->send_flags & (TR_SEND_DORMANT | TR_DUTY_REMOVE));
}

/* view.c */

/* The net object's channel, made IDLE if it had none. TR_NONE, with the connection closed, if there are too many. */
uint32_t tr_view_open(tr_connection *connection, tr_net_index net);
/* Starts a spawn or a removal, or frees the channel, as its standing now asks. */
void tr_view_update_state(tr_connection *connection, uint32_t channel_id);
void tr_view_set_audience(tr_connection *connection, uint32_t channel_id, unsigned audience);
void tr_view_set_dormant(tr_connection *connection, uint32_t channel_id, bool dormant);
/* Makes it owed if it lacks a change, even if it is dormant. */
void tr_view_catch_up(tr_connection *connection, uint32_t channel_id);
/* Keeps it until the client has the state of this tick, and has taken every reliable message so far. */
void tr_view_pin(tr_connection *connection, uint32_t channel_id);
/* Whether it was torn off while in view. A client that had already lost sight of it does not get the last state. */
bool tr_view_sees_tear_off(const tr_connection *connection, uint32_t channel_id);
/* Settles the channels that acknowledgements have released. */
void tr_view_release_acked(tr_connection *connection);
/* Frees every channel at once, and tells the client nothing. */
void tr_view_clear(tr_connection *connection);
void tr_view_free(tr_view *view);

/* delivery.c */

/* The client has the channel's record of that tick. */
void tr_channel_acknowledge(tr_connection *connection, uint32_t channel_id, uint64_t tick);
void tr_connection_process_acks(tr_connection *connection, uint64_t now_ns);

/* interest.c */

unsigned tr_audience_of(const tr_connection *connection, const tr_net_object *net_object);
/* Whether it is the connection's own: owned, instigated or watched by it. */
bool tr_concerns_directly(const tr_connection *connection, tr_net_index net);
/* These two ask the hooks. */
bool tr_hook_allows(const tr_connection *connection, tr_net_index net);
bool tr_hook_makes_dormant(const tr_connection *connection, tr_net_index net);
/* For an object that goes before its first relevancy update, while there is still one to ask about. */
void tr_hook_ask_early(tr_authority *authority, tr_net_index net);

/* priority.c */

/* What the net object gains for this connection in a tick of waiting, before any hook. */
float tr_usual_priority(const tr_connection *connection, tr_net_index net);
float tr_channel_priority(const tr_connection *connection, uint32_t channel_id);

/* connection.c */

/* Leaves its authority at once. */
void tr_connection_abandon(tr_connection *connection);
/* Tells the client of a new player, and lets a connection that is leaving go once it is empty. */
void tr_connection_finish_tick(tr_connection *connection);
/* Bytes of the reliable queue that are neither used nor promised. */
size_t tr_connection_room(const tr_connection *connection);

/* incoming.c */

/* False if it must wait for a later tick. */
bool tr_connection_receive_call(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick);

/* outgoing.c */

void tr_authority_queue_reply(tr_connection *connection, tr_net_index net, uint32_t number, const tr_frame *frame,
                              tr_status status);
void tr_authority_send_calls(tr_authority *authority);
void tr_authority_cancel_calls(tr_authority *authority, const tr_connection *connection);

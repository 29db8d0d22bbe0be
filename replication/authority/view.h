/* Inside a connection. Its view has an entry for each subject that it holds or should hold. An entry's index is its
 * channel, the short name that the wire uses; it is reused only after the client has acknowledged the removal. */
#pragma once

#include "replication/authority/fringe.h"
#include "replication/authority/stream.h"
#include "replication/authority/subject.h"

/* What an entry needs beyond the usual, which is an update when its subject has changed. */
enum {
    TR_DUTY_IDLE = 1 << 0, /* the client does not hold it, and is not to */
    TR_DUTY_FULL = 1 << 1, /* no baseline: it is new to the client, or its audience has changed */
    TR_DUTY_REMOVE = 1 << 2,
    TR_DUTY_SEND = 1 << 3,      /* owed, whether or not the subject has changed */
    TR_DUTY_ASLEEP = 1 << 4,    /* changes do not make it owed */
    TR_DUTY_STREAMING = 1 << 5, /* an update is on its way in pieces, and nothing may overtake it */
    TR_DUTY_DETACHED = 1 << 6,  /* some of its fields go by stream */
    TR_DUTY_WAITED = 1 << 7,    /* it has accumulated priority, to be reset when it is sent */
    TR_DUTY_UNSETTLED = TR_DUTY_IDLE | TR_DUTY_FULL | TR_DUTY_REMOVE,
};

enum {
    TR_STANDING_IN_SCOPE = 1 << 0,
    TR_STANDING_WANTED = 1 << 1, /* in scope, and the relevancy hook agrees */
    TR_STANDING_PINNED = 1 << 2, /* it stays, wanted or not, until the client has run its reliable calls */
    TR_STANDING_SENT = 1 << 3,   /* the client may hold it */
    TR_STANDING_HELD = 1 << 4,   /* the client does */
};

/* While it is in step, its rank has its last three fields. */
typedef struct tr_entry {
    tr_net_index net; /* 0 if the channel is free */
    uint8_t duty, standing, audience;
    uint8_t older_gap;   /* ticks from the acknowledged update before the last, to the last; 0 for none */
    uint64_t acked_tick; /* the baseline: the client holds the subject as of this tick, or a later one */
    uint64_t sent_tick;
} tr_entry;

typedef struct tr_entry_extra {
    uint64_t since_tick; /* when it last became FULL, REMOVE or IDLE; news of earlier packets is about something else */
    uint64_t required_tick; /* a reliable call needs the client to hold the subject as of this tick */
    uint64_t last_message;  /* the count of reliable messages, up to its last call */
    float accumulated;      /* priority, while it waits */
    float hook_priority;
    uint32_t watcher;
    uint32_t detached_fields;
} tr_entry_extra;

/* A rank is 64 neighbouring channels. Those that get a plain move every tick are all sent together and acknowledged
 * together, so they are kept in step: the rank has one baseline for them all, and a tick reads none of their entries.
 */
enum { TR_RANK_SIZE = 64 };

typedef struct tr_rank {
    uint64_t in_step; /* each is active, has no duty, and is not pinned */
    uint64_t acked_tick, sent_tick;
    uint8_t older_gap;
    tr_net_index nets[TR_RANK_SIZE]; /* a copy, close together */
} tr_rank;

typedef TR_VECTOR(uint32_t) tr_channel_list;
typedef TR_VECTOR(uint64_t) tr_channel_set;

typedef struct tr_view {
    TR_VECTOR(tr_entry) entries;
    TR_VECTOR(tr_entry_extra) extras;
    TR_VECTOR(tr_rank) ranks;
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

/* Some channels of one rank, or with none, a piece of a stream. */
typedef struct tr_sent_item {
    uint64_t channels;
    uint32_t rank, piece;
} tr_sent_item;

/* What the packets in flight carried, oldest first. */
typedef struct tr_sent_log {
    TR_VECTOR(tr_sent_packet) packets;
    TR_VECTOR(tr_sent_item) items;
    uint32_t first_packet, first_item;
} tr_sent_log;

typedef struct tr_crossing {
    tr_net_index net;
    uint32_t channel;
    bool inside;
} tr_crossing;

typedef enum tr_greeting { TR_AWAITING_HELLO, TR_AWAITING_ACCEPT, TR_GREETED } tr_greeting;

struct tr_connection {
    tr_link *link;
    tr_authority *authority;
    tr_close_reason *closure;
    tr_greeting greeting;
    bool leaving;
    tr_replies replies;
    tr_connection_options options;

    tr_view view;
    tr_sent_log log;
    tr_streams *streams; /* from its first large value */
    uint64_t last_packet_tick;
    uint64_t updates;
    uint32_t owed, deferred; /* entries, last tick */
    tr_baseline usual_baseline;

    tr_viewer viewer;
    tr_vec3 surveyed_from;
    tr_net_index surveyed_target;
    bool surveyed, review_all, holds_target, player_owed;
    TR_VECTOR(tr_crossing) crossers; /* found by the survey */
    tr_player_ids player;
    tr_fringe fringe, resting_fringe;

    tr_u64_map claims; /* the nets whose policy names it */
    tr_authority *claimed_in;

    size_t reserved_bytes; /* of the link's queue, for calls accepted this tick */
    double *call_clocks;   /* by RPC: the tick until which its rate limit is used up */
    tr_string message;
};

static inline uint64_t tr_channel_bit(uint32_t channel) {
    return UINT64_C(1) << channel % TR_RANK_SIZE;
}

/* The lowest of some channels of a rank. */
static inline uint32_t tr_first_channel(uint32_t rank, uint64_t channels) {
    return rank * TR_RANK_SIZE + (uint32_t)__builtin_ctzll(channels);
}

static inline void tr_view_activate(tr_view *view, uint32_t channel) {
    view->active.items[channel / TR_RANK_SIZE] |= tr_channel_bit(channel);
}

/* Those of the channels that are in step fall out, and have their own baselines again. */
static inline void tr_view_break_step(tr_view *view, uint32_t rank_index, uint64_t channels) {
    tr_rank *rank = &view->ranks.items[rank_index];
    for (uint64_t rest = channels & rank->in_step; rest; rest &= rest - 1) {
        tr_entry *entry = &view->entries.items[tr_first_channel(rank_index, rest)];
        entry->older_gap = rank->older_gap;
        entry->acked_tick = rank->acked_tick;
        entry->sent_tick = rank->sent_tick;
    }
    rank->in_step &= ~channels;
}

/* The entry, out of step, for a caller that will give it a duty or pin it. */
static inline tr_entry *tr_view_edit(tr_view *view, uint32_t channel) {
    tr_view_break_step(view, channel / TR_RANK_SIZE, tr_channel_bit(channel));
    return &view->entries.items[channel];
}

/* A copy that is whole, in step or not. */
static inline tr_entry tr_view_read(const tr_view *view, uint32_t channel) {
    tr_entry entry = view->entries.items[channel];
    const tr_rank *rank = &view->ranks.items[channel / TR_RANK_SIZE];
    if (rank->in_step & tr_channel_bit(channel)) {
        entry.older_gap = rank->older_gap;
        entry.acked_tick = rank->acked_tick;
        entry.sent_tick = rank->sent_tick;
    }
    return entry;
}

static inline uint32_t tr_view_find(const tr_view *view, tr_net_index net) {
    return tr_u64_map_get(&view->channel_by_net, net);
}

static inline bool tr_view_has(const tr_view *view, tr_net_index net, unsigned standing) {
    uint32_t channel = tr_view_find(view, net);
    return channel != TR_NONE && view->entries.items[channel].standing & standing;
}

static inline bool tr_entry_is_owed(const tr_entry *entry, uint64_t changed_tick) {
    if (entry->duty & (TR_DUTY_IDLE | TR_DUTY_STREAMING)) return false;
    if (entry->duty & TR_DUTY_SEND) return true;
    return changed_tick > entry->sent_tick && !(entry->duty & (TR_DUTY_ASLEEP | TR_DUTY_REMOVE));
}

/* view.c */

/* The subject's channel, made IDLE if it had none. TR_NONE, with the connection closed, if there are too many. */
uint32_t tr_view_open(tr_connection *connection, tr_net_index net);
/* Starts a spawn or a removal, or frees the channel, as its standing now asks. */
void tr_view_settle(tr_connection *connection, uint32_t channel);
void tr_view_set_audience(tr_connection *connection, uint32_t channel, unsigned audience);
void tr_view_set_asleep(tr_connection *connection, uint32_t channel, bool asleep);
/* Makes it owed if it lacks a change, even if it is asleep. */
void tr_view_catch_up(tr_connection *connection, uint32_t channel);
/* Keeps it until the client has the state of this tick, and has taken every reliable message so far. */
void tr_view_pin(tr_connection *connection, uint32_t channel);
/* Whether it was torn off while in view. A client that had already lost sight of it does not get the last state. */
bool tr_view_sees_tear_off(const tr_connection *connection, uint32_t channel);
/* Settles the entries that acknowledgements have released. */
void tr_view_tidy(tr_connection *connection);
/* Frees every channel at once, and tells the client nothing. */
void tr_view_clear(tr_connection *connection);
void tr_view_free(tr_view *view);

/* delivery.c */

/* The client has the entry's record of that tick. */
void tr_entry_acknowledge(tr_connection *connection, uint32_t channel, uint64_t tick);
void tr_connection_take_notices(tr_connection *connection, uint64_t now_ns);

/* interest.c */

unsigned tr_audience_of(const tr_connection *connection, const tr_subject *subject);
/* Whether it is the connection's own: owned, instigated or watched by it. */
bool tr_concerns_directly(const tr_connection *connection, tr_net_index net);
/* These two ask the hooks. */
bool tr_hook_allows(const tr_connection *connection, tr_net_index net);
bool tr_hook_puts_asleep(const tr_connection *connection, tr_net_index net);
/* For an object that goes before its first resolve, while there is still one to ask about. */
void tr_hook_ask_early(tr_authority *authority, tr_net_index net);

/* priority.c */

/* What the subject gains for this connection in a tick of waiting, before any hook. */
float tr_usual_priority(const tr_connection *connection, tr_net_index net);
float tr_entry_priority(const tr_connection *connection, uint32_t channel);

/* connection.c */

/* Leaves its authority at once. */
void tr_connection_abandon(tr_connection *connection);
/* Tells the client of a new player, and lets a connection that is leaving go once it is empty. */
void tr_connection_finish_tick(tr_connection *connection);
/* Bytes of the reliable queue that are neither used nor promised. */
size_t tr_connection_room(const tr_connection *connection);

/* incoming.c */

/* False if it must wait for a later tick. */
bool tr_connection_take_call(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick);

/* outgoing.c */

void tr_authority_queue_reply(tr_connection *connection, tr_net_index net, uint32_t number, const tr_frame *frame,
                              tr_status status);
void tr_authority_send_calls(tr_authority *authority);
void tr_authority_cancel_calls(tr_authority *authority, const tr_connection *connection);

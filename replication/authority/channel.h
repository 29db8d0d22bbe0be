/* A connection's view: one channel for each net object that the client holds or should hold. A channel's id is the
 * object's short name on the wire. It is reused only after the client has acknowledged the removal.
 *
 * A channel keeps one baseline, the tick that the client last acknowledged, and nothing for each field. An update is
 * every field that changed after the baseline, so a lost packet needs no resend: the next update covers it. */
#pragma once

#include "base/memory.h"
#include "base/prefetch.h"
#include "replication/authority/channel_map.h"
#include "replication/authority/net_object.h"

/* "Needed" means wanted or pinned.
 *
 *     opened    +------+   needed    +------+      acknowledged      +------+
 *     --------> | IDLE | ----------> | FULL | ---------------------> | OPEN |
 *               |      | <---------- |      | <--------------------- |      |
 *               +------+  not needed +------+      new audience      +------+
 *     freed      |    ^   and never    ^  |                              |
 *     <----------+    |   sent  needed |  | not needed                   | not needed
 *     out of scope    |                |  v                              |
 *                     |             +--------+                           |
 *                     +------------ | REMOVE | <-------------------------+
 *                      acknowledged +--------+
 *
 * Acknowledgements arrive on whichever thread writes the connection. The other transitions are the world thread's. */
typedef enum tr_channel_state {
    TR_CHANNEL_IDLE,   /* the client does not hold the object, and is sent nothing */
    TR_CHANNEL_FULL,   /* there is no baseline, so each record carries the whole state */
    TR_CHANNEL_OPEN,   /* each record carries the changes since the baseline */
    TR_CHANNEL_REMOVE, /* each record says that the object is gone */
} tr_channel_state;

/* Exceptions to the usual rule, which is that a channel is owed a record when its object has changed. */
enum {
    TR_SEND_OWED = 1 << 0,         /* owed even if the object has not changed */
    TR_SEND_DORMANT = 1 << 1,      /* changes do not make it owed */
    TR_SEND_LARGE_UPDATE = 1 << 2, /* an update is on its way in fragments, and nothing may overtake it */
    TR_SEND_OUT_OF_BAND = 1 << 3,  /* some of its fields travel as large values, outside its records */
    TR_SEND_REVEALING = 1 << 4,    /* references that were withheld are owed again: see disclosure.h */
    TR_SEND_FROZEN = 1 << 5,       /* it is out of view, and gets only its snapshot: see freeze.h */
};

enum {
    TR_RELEVANCY_IN_SCOPE = 1 << 0, /* the object's policy reaches this connection */
    TR_RELEVANCY_WANTED = 1 << 1,   /* in scope, and the relevancy hook agrees */
    TR_RELEVANCY_PINNED = 1 << 2,   /* it stays, wanted or not, until the client has run its reliable calls */
    TR_RELEVANCY_SENT = 1 << 3,     /* a record has gone out, so the client may hold the object */
    TR_RELEVANCY_HELD = 1 << 4,     /* a record was acknowledged, so the client does hold it */
    TR_RELEVANCY_ALLOWED = 1 << 5,  /* the relevancy hook's last answer */
    TR_RELEVANCY_WITHHELD = 1 << 6, /* some reference in its records has been withheld */
    TR_RELEVANCY_SAW_END = 1 << 7,  /* it was wanted when its object was removed */
};

/* A world of N players has N * N channels or more, so their ticks take 32 bits: they count from the view's origin, and
 * 0 stands for 0. A connection is closed before they run out, after more than four years at 30 ticks a second. */
typedef struct tr_short_tick {
    uint32_t since_origin;
} tr_short_tick;

#define TR_VIEW_TICKS_MAX UINT32_C(4000000000)

/* While a channel is batched, its last three fields are stale and its block has the true ones. */
typedef struct tr_net_channel {
    tr_net_index net;  /* 0 if the channel is free */
    uint8_t state : 2; /* tr_channel_state */
    uint8_t audience : TR_AUDIENCE_BITS;
    bool initial_refs_changed : 1; /* since the client took them, so the shadow state no longer has what was withheld */
    uint8_t send_flags, relevancy_flags;
    uint8_t older_gap;   /* from the baseline back to an earlier acknowledged update; see tr_gap_span */
    tr_short_tick acked; /* the baseline: the client holds the object as of this tick, or a later one */
    tr_short_tick sent;
} tr_net_channel;

/* What most ticks do not read. */
typedef struct tr_channel_extra {
    tr_short_tick since;    /* its last restart. The fate of an earlier packet says nothing of this state */
    tr_short_tick revealed; /* when an object that it refers to last came into view */
} tr_channel_extra;

/* What most channels never have. A block gets room for these when the first of its channels needs it. */
typedef struct tr_channel_rare {
    uint64_t required_tick; /* a reliable call needs the client to hold the object as of this tick */
    uint64_t last_message;  /* how many reliable messages had been sent, up to its last call */
    float hook_priority;
    uint16_t out_of_band_fields;
} tr_channel_rare;

/* Batching. A block is 64 neighbouring channels. Those whose objects only move, every tick, are sent together and
 * acknowledged together, so they have the same baseline. The block stores it once for them all. A tick then reads none
 * of those channels, and an ack is one write. */
enum { TR_BLOCK_CHANNELS = 64 };

/* After the first, a block has channels of one kind. Those that move then lie side by side, with no gaps to state. */
typedef enum tr_channel_kind { TR_KIND_STILL, TR_KIND_MOVING, TR_KIND_COUNT } tr_channel_kind;

typedef struct tr_channel_block {
    uint64_t batched; /* each is OPEN and active, has no send flag, and is not pinned */
    uint64_t waiting; /* in the fair queue */
    uint64_t acked_tick, sent_tick;
    uint8_t older_gap;
    uint8_t kind;          /* tr_channel_kind */
    tr_channel_rare *rare; /* by channel, or NULL */
} tr_channel_block;

/* What a channel takes in a view's four arrays together. */
enum { TR_CHANNEL_SIZE = sizeof(tr_net_channel) + sizeof(tr_channel_extra) + sizeof(tr_net_index) + sizeof(float) };

typedef TR_VECTOR(uint32_t) tr_channel_list;
typedef TR_VECTOR(uint64_t) tr_channel_set;

typedef struct tr_view {
    uint64_t origin_tick; /* before any that its channels know of */
    /* These four share one allocation, which only tr_view_reserve may grow. */
    TR_VECTOR(tr_net_channel) channels;
    TR_VECTOR(tr_net_index) nets; /* the channels' objects again, packed for the hot loops */
    TR_VECTOR(tr_channel_extra) extras;
    TR_VECTOR(float) deadlines; /* in the fair queue */
    TR_VECTOR(tr_channel_block) blocks;
    tr_channel_set active; /* those that may be owed; a tick does not look at the rest */
    tr_channel_set vacant;
    uint32_t first_vacant_block[TR_KIND_COUNT]; /* none before it has room for that kind */
    tr_channel_map channel_by_net;
    tr_channel_list pinned;
    tr_channel_list removed; /* the client has let go of these, and the world's thread is to free them */
} tr_view;

static inline uint64_t tr_view_tick(const tr_view *view, tr_short_tick tick) {
    return tick.since_origin ? view->origin_tick + tick.since_origin : 0;
}

static inline tr_short_tick tr_view_shorten(const tr_view *view, uint64_t tick) {
    return (tr_short_tick){tick ? (uint32_t)(tick - view->origin_tick) : 0};
}

static inline tr_channel_rare tr_view_rare(const tr_view *view, uint32_t channel_id) {
    const tr_channel_rare *rare = view->blocks.items[channel_id / TR_BLOCK_CHANNELS].rare;
    return rare ? rare[channel_id % TR_BLOCK_CHANNELS] : (tr_channel_rare){0};
}

tr_channel_rare *tr_view_edit_rare(tr_view *view, uint32_t channel_id);

static inline uint64_t tr_channel_bit(uint32_t channel_id) {
    return UINT64_C(1) << channel_id % TR_BLOCK_CHANNELS;
}

/* `members` has a bit for each of some channels of a block. Gives the lowest one's id. */
static inline uint32_t tr_first_channel(uint32_t block, uint64_t members) {
    return block * TR_BLOCK_CHANNELS + (uint32_t)__builtin_ctzll(members);
}

static inline const tr_net_index *tr_view_block_nets(const tr_view *view, uint32_t block) {
    return &view->nets.items[(size_t)block * TR_BLOCK_CHANNELS];
}

static inline void tr_view_activate(tr_view *view, uint32_t channel_id) {
    view->active.items[channel_id / TR_BLOCK_CHANNELS] |= tr_channel_bit(channel_id);
}

/* For a channel that is not owed. */
static inline void tr_view_deactivate_if_quiet(tr_view *view, uint32_t channel_id, uint64_t unchanged_ticks) {
    if (unchanged_ticks >= TR_QUIET_TICKS)
        view->active.items[channel_id / TR_BLOCK_CHANNELS] &= ~tr_channel_bit(channel_id);
}

enum { TR_GAP_SPAN_BITS = 5 };

/* An `older_gap` holds the ticks between the two updates that give a velocity, or 0 for none. Above those bits, it
 * counts the acknowledged updates that lie evenly spaced between them. */
static inline unsigned tr_gap_span(uint8_t older_gap) {
    return older_gap % (1u << TR_GAP_SPAN_BITS);
}

/* Takes these channels out of their block's batch, and gives each its own baseline again. */
static inline void tr_view_unbatch(tr_view *view, uint32_t block_index, uint64_t members) {
    tr_channel_block *block = &view->blocks.items[block_index];
    for (uint64_t rest = members & block->batched; rest; rest &= rest - 1) {
        tr_net_channel *channel = &view->channels.items[tr_first_channel(block_index, rest)];
        channel->older_gap = block->older_gap;
        channel->acked = tr_view_shorten(view, block->acked_tick);
        channel->sent = tr_view_shorten(view, block->sent_tick);
    }
    block->batched &= ~members;
}

/* For a caller that will change the channel's state or flags, so that the next write looks at it afresh. */
static inline tr_net_channel *tr_view_edit(tr_view *view, uint32_t channel_id) {
    view->blocks.items[channel_id / TR_BLOCK_CHANNELS].waiting &= ~tr_channel_bit(channel_id);
    tr_view_unbatch(view, channel_id / TR_BLOCK_CHANNELS, tr_channel_bit(channel_id));
    return &view->channels.items[channel_id];
}

/* A copy with the true baseline, whether or not it is batched. */
static inline tr_net_channel tr_view_read(const tr_view *view, uint32_t channel_id) {
    tr_net_channel channel = view->channels.items[channel_id];
    const tr_channel_block *block = &view->blocks.items[channel_id / TR_BLOCK_CHANNELS];
    if (block->batched & tr_channel_bit(channel_id)) {
        channel.older_gap = block->older_gap;
        channel.acked = tr_view_shorten(view, block->acked_tick);
        channel.sent = tr_view_shorten(view, block->sent_tick);
    }
    return channel;
}

static inline uint32_t tr_view_find(const tr_view *view, tr_net_index net) {
    return tr_channel_map_get(&view->channel_by_net, view->nets.items, net);
}

static inline void tr_view_prefetch_find(const tr_view *view, tr_net_index net) {
    const tr_channel_map *map = &view->channel_by_net;
    if (map->count) tr_prefetch_line(&map->cells[tr_channel_map_home(map, net)]);
}

static inline bool tr_view_has(const tr_view *view, tr_net_index net, unsigned relevancy_flags) {
    uint32_t channel_id = tr_view_find(view, net);
    return channel_id != TR_NONE && view->channels.items[channel_id].relevancy_flags & relevancy_flags;
}

static inline bool tr_channel_carries_state(const tr_net_channel *channel) {
    return channel->state == TR_CHANNEL_FULL || channel->state == TR_CHANNEL_OPEN;
}

/* Whether the client may be sent what the object has now. */
static inline bool tr_channel_sees_state(const tr_net_channel *channel) {
    return channel->relevancy_flags & (TR_RELEVANCY_WANTED | TR_RELEVANCY_SAW_END);
}

static inline bool tr_channel_is_owed(const tr_view *view, const tr_net_channel *channel, uint64_t changed_tick) {
    if (channel->state == TR_CHANNEL_IDLE || channel->send_flags & TR_SEND_LARGE_UPDATE) return false;
    if (channel->send_flags & TR_SEND_FROZEN && channel->state == TR_CHANNEL_OPEN) return false;
    if (channel->send_flags & TR_SEND_OWED) return true;
    return changed_tick > tr_view_tick(view, channel->sent) && !(channel->send_flags & TR_SEND_DORMANT) &&
           channel->state != TR_CHANNEL_REMOVE;
}

void tr_view_reserve(tr_view *view, uint32_t channels);
/* The net object's channel, made IDLE if it had none. TR_NONE, with the connection closed, if there are too many. */
uint32_t tr_view_open(tr_connection *connection, tr_net_index net);
/* Starts to fetch what that will write. */
void tr_view_prefetch_open(const tr_connection *connection, tr_net_index net);
/* Enters a state that has no baseline. */
void tr_view_restart(tr_connection *connection, uint32_t channel_id, tr_channel_state state);
/* Starts a spawn or a removal, or frees the channel, as its relevancy flags now ask. */
void tr_view_update_state(tr_connection *connection, uint32_t channel_id);
void tr_view_set_audience(tr_connection *connection, uint32_t channel_id, unsigned audience);
void tr_view_set_dormant(tr_connection *connection, uint32_t channel_id, bool dormant);
/* Makes it owed if it lacks a change, even if it is dormant. */
void tr_view_catch_up(tr_connection *connection, uint32_t channel_id);
/* Keeps it until the client has the state of `tick`, and has taken every reliable message so far. */
void tr_view_pin(tr_connection *connection, uint32_t channel_id, uint64_t tick);

/* Frees the channels whose removal has been acknowledged, and unpins those whose calls have run. */
void tr_view_release_acked(tr_connection *connection);
/* Frees every channel at once, and tells the client nothing. */
void tr_view_clear(tr_connection *connection);
void tr_view_free(tr_view *view);

/* A writer's fields: one thread's cache of encodings, and the plan for the connection that it is writing. */
#pragma once

#include "replication/authority/encode.h"

enum {
    TR_ENCODING_EMPTY = 1 << 0,
    TR_ENCODING_USES_BASELINE = 1 << 1,
    TR_ENCODING_STORED = 1 << 2,    /* in the writer's store; else in `bits` */
    TR_ENCODING_OVERSIZED = 1 << 3, /* too large for a packet, so it goes in fragments */
    TR_ENCODING_MOVE = 1 << 4,      /* the usual update, without its first bit */
};

/* The most that fits `bits` together with the shortest record header. */
#define TR_ENCODING_INLINE_MAX (TR_BITS_AT_ONCE - 1)

typedef struct tr_encoding {
    union {
        uint64_t bits;
        struct {
            uint32_t offset, first_property_bits; /* the second list ends with an item of no bits */
        };
    };
    uint32_t counter; /* its class's */
    uint16_t length;  /* bits */
    uint8_t flags;
} tr_encoding;

/* Everything that an encoding depends on, within one tick of one authority. */
typedef struct tr_encoding_key {
    uint64_t acked_tick;
    uint64_t rest; /* net, older gap, audience, whether held, and the writer's generation */
} tr_encoding_key;

typedef struct tr_cached_encoding {
    tr_encoding_key key;
    tr_encoding encoding;
} tr_cached_encoding;

/* A record to be written, or a run of them. A run is a block's batched channels, up to the next channel that is planned
 * by itself. Its bits are in the move cache, so its `encoding` has only flags, and a length: the block's first run
 * carries the total for all of them. */
typedef struct tr_planned {
    uint32_t channel_id; /* the first */
    uint64_t run;
    int slot; /* for a run: its baseline's slot in the move cache */
    bool encoded, chosen;
    tr_baseline baseline;
    tr_encoding encoding;
    uint64_t key_rest;
    tr_cached_encoding *cached; /* where its encoding is, if anywhere */
} tr_planned;

typedef struct tr_candidate {
    float priority;
    uint32_t index; /* in the plan */
} tr_candidate;

struct tr_writer {
    tr_schema *schema;
    tr_writer_stats stats;
    uint64_t *bits; /* by counter */

    const tr_authority *authority;
    uint64_t tick;
    uint16_t generation; /* rises with each change of those two, which empties the cache */
    tr_cached_encoding *cache;
    uint32_t cache_mask;
    tr_disclosed_field disclosed;
    tr_bit_writer store;
    tr_property_bits_list property_bits;

    TR_VECTOR(tr_planned) plan; /* by channel */
    TR_VECTOR(uint32_t) misses; /* in the plan: those not in the cache */
    TR_VECTOR(tr_candidate) candidates;
    tr_bit_writer packet;
    tr_code run_headers[2][TR_BLOCK_CHANNELS]; /* by whether the coding is terse, and by gap */
};

/* Empties the cache if the world or the tick is another than last time. */
void tr_writer_begin(tr_writer *writer, const tr_authority *authority);

static inline void tr_writer_plan(const tr_writer *writer, const tr_view *view, uint32_t channel_id,
                                  tr_planned *planned) {
    const tr_net_channel *channel = &view->channels.items[channel_id];
    uint64_t variant =
        channel->older_gap | (uint32_t)(channel->audience | (channel->relevancy_flags & TR_RELEVANCY_HELD) << 1) << 8;
    /* Nets are dense, so those with one baseline and audience never collide. */
    uint32_t scatter =
        (uint32_t)(((writer->tick - tr_view_tick(view, channel->acked)) << 16 ^ variant) * 0x9e3779b97f4a7c15u >> 40);
    planned->channel_id = channel_id;
    planned->run = 0;
    planned->encoded = planned->chosen = false;
    planned->baseline = tr_channel_baseline(view, channel, writer->tick);
    planned->key_rest = channel->net | variant << 32 | (uint64_t)writer->generation << 48;
    planned->cached = &writer->cache[(channel->net + scatter) & writer->cache_mask];
}

/* Takes the encoding from the cache, if it is there. */
static inline bool tr_writer_find_cached(tr_planned *planned, const tr_view *view) {
    const tr_net_channel *channel = &view->channels.items[planned->channel_id];
    const tr_cached_encoding *cached = planned->cached;
    planned->encoding = cached->encoding;
    bool is_shareable = !(channel->send_flags & TR_SEND_UNSHARED) && channel->state != TR_CHANNEL_REMOVE;
    planned->encoded = is_shareable && cached->key.rest == planned->key_rest &&
                       cached->key.acked_tick == tr_view_tick(view, channel->acked);
    return planned->encoded;
}

/* Encodes afresh, and caches the result if others can share it. */
void tr_writer_encode(tr_writer *writer, tr_connection *connection, tr_planned *planned);

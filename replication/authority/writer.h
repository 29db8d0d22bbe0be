/* A writer's fields: one thread's cache of encodings, and the plan for the connection that it is writing. */
#pragma once

#include "replication/authority/encode.h"
#include "replication/authority/fair_queue.h"

enum {
    TR_ENCODING_EMPTY = 1 << 0,
    TR_ENCODING_USES_BASELINE = 1 << 1,
    TR_ENCODING_STORED = 1 << 2,    /* in the writer's store; else in `bits` */
    TR_ENCODING_OVERSIZED = 1 << 3, /* too large for a packet, so it goes in fragments */
    TR_ENCODING_MOVE = 1 << 4,      /* the usual update, without its first bit */
    TR_ENCODING_WITHHOLDS = 1 << 5, /* some ids; it is STORED */
};

/* The most that fits `bits` together with the shortest record header. */
#define TR_ENCODING_INLINE_MAX (TR_BITS_AT_ONCE - 1)

typedef struct tr_stored_record {
    uint32_t offset, first_property_bits; /* the second list ends with an item of no bits */
    tr_withheld withheld;
} tr_stored_record;

typedef struct tr_encoding {
    union {
        uint64_t bits;
        uint32_t stored; /* its place among the writer's stored records */
    };
    uint32_t counter; /* its class's */
    uint16_t length;  /* bits */
    uint8_t flags;
} tr_encoding;

/* Everything that an encoding depends on, within one tick of one authority, but for which ids it withholds. */
typedef struct tr_encoding_key {
    uint64_t acked_tick; /* or another that gives the same record */
    uint64_t rest;       /* net, older age, audience, whether held, and the writer's generation */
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
    bool chosen;
    tr_baseline baseline;
    tr_encoding encoding;
    tr_encoding_key key;
    tr_cached_encoding *cached; /* where its encoding is, if anywhere */
} tr_planned;

typedef struct tr_block_rank {
    uint64_t members; /* the block's planned channels */
    uint32_t before;  /* how many the blocks before it have */
} tr_block_rank;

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
    TR_VECTOR(tr_stored_record) stored;
    tr_property_bits_list property_bits;

    TR_VECTOR(tr_planned) plan;     /* by channel */
    TR_VECTOR(uint32_t) misses;     /* in the plan: those not in the cache */
    TR_VECTOR(tr_planned) unsorted; /* what was chosen from a fair queue, by deadline */
    TR_VECTOR(tr_block_rank) ranks;
    tr_queued_list queued, queued_scratch;
    tr_bit_writer packet;
    /* By whether the coding is terse, and by gap: a move's header, and the start of one that states a baseline. */
    tr_code run_headers[2][TR_BLOCK_CHANNELS], openings[2][TR_BLOCK_CHANNELS];
};

/* Empties the cache if the world or the tick is another than last time. */
void tr_writer_begin(tr_writer *writer, const tr_authority *authority);

/* A baseline that is too old to predict a pose from says only which changes the client lacks. So all those since the
 * fields last changed are alike, which lets clients that are far behind share records too. */
static inline uint64_t tr_stale_baseline_key(const tr_net_object *net_object, uint64_t acked_tick) {
    bool lacks_only_pose = net_object->fields_tick <= acked_tick && acked_tick < net_object->pose_tick;
    return lacks_only_pose ? UINT64_MAX : acked_tick;
}

static inline void tr_writer_plan(const tr_writer *writer, const tr_connection *connection, uint32_t channel_id,
                                  tr_planned *planned) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    tr_baseline baseline = tr_channel_baseline(&connection->view, channel, writer->tick);
    uint64_t acked_tick = tr_view_tick(&connection->view, channel->acked);
    if (baseline.age == 0 && channel->state == TR_CHANNEL_OPEN)
        acked_tick = tr_stale_baseline_key(tr_net_object_at(connection->authority, channel->net), acked_tick);
    uint64_t variant =
        baseline.older_age | (uint32_t)(channel->audience | (channel->relevancy_flags & TR_RELEVANCY_HELD) << 1) << 8;
    /* Nets are dense, so those with one baseline and audience never collide. */
    uint32_t scatter = (uint32_t)((acked_tick << 16 ^ variant) * 0x9e3779b97f4a7c15u >> 40);
    planned->channel_id = channel_id;
    planned->run = 0;
    planned->chosen = false;
    planned->baseline = baseline;
    planned->key = (tr_encoding_key){acked_tick, channel->net | variant << 32 | (uint64_t)writer->generation << 48};
    planned->cached = &writer->cache[(channel->net + scatter) & writer->cache_mask];
}

/* Takes the encoding from the cache, if it is there. */
static inline bool tr_writer_find_cached(const tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    const tr_net_channel *channel = &connection->view.channels.items[planned->channel_id];
    const tr_cached_encoding *cached = planned->cached;
    if (channel->send_flags & TR_SEND_UNSHARED || channel->state == TR_CHANNEL_REMOVE) return false;
    if (cached->key.rest != planned->key.rest || cached->key.acked_tick != planned->key.acked_tick) return false;
    planned->encoding = cached->encoding;
    return !(cached->encoding.flags & TR_ENCODING_WITHHOLDS) ||
           tr_disclosure_withhold_alike(connection, planned->channel_id,
                                        &writer->stored.items[cached->encoding.stored].withheld);
}

/* Encodes afresh, and caches the result if others can share it. */
void tr_writer_encode(tr_writer *writer, tr_connection *connection, tr_planned *planned);

/* Most records say only that something moved, and most connections have one of a few baselines. Each
 * of those baselines gets a slot. A move is encoded for every slot as it is published, while its history is at hand.
 * Writing such a record is then one look-up, in memory that the players nearby have just read too. The bits are the
 * same as encode.c gives. */
#pragma once

#include "base/memory.h"
#include "replication/authority/pose_tuner.h"

enum {
    TR_BASELINE_SLOTS = 7,
    TR_NO_SLOT = -1,
    TR_BASELINES_COUNTED = 64,
    TR_MOVE_BITS_MAX = 40,
    TR_MOVE_LENGTH_BITS = 6,
    TR_MOVE_COUNTER_BITS = 64 - TR_MOVE_BITS_MAX - TR_MOVE_LENGTH_BITS,
};

/* From the lowest bit: its length, its class's counter, and its bits. 0 if there is no such record. */
typedef uint64_t tr_cached_move;

/* A decaying count of the records that have wanted a baseline. */
typedef struct tr_baseline_hits {
    tr_baseline baseline;
    uint32_t count;
} tr_baseline_hits;

/* Zeroed has no slots. */
typedef struct tr_move_cache {
    TR_VECTOR(tr_cached_move) by_net[TR_BASELINE_SLOTS]; /* apart, so that a connection reads only its own slot's */
    tr_pose_codec codecs[TR_BASELINE_SLOTS];
    uint32_t slot_count;
    uint32_t ages_read;                                /* a bit for each age of a pose that some slot reads */
    uint8_t slot_of[TR_POSE_HISTORY][TR_POSE_HISTORY]; /* by age and older age: its index plus 1, or 0 */
    TR_VECTOR(uint32_t) moved;                         /* the nets that the cache holds */
    uint32_t hit_count;
    tr_baseline_hits hits[TR_BASELINES_COUNTED]; /* the most first, as of the tick's beginning */
} tr_move_cache;

struct tr_net_object;

void tr_move_cache_free(tr_move_cache *move_cache);
/* A connection was owed about that many records with that baseline. */
void tr_move_cache_count_hits(tr_move_cache *move_cache, tr_baseline baseline, uint32_t count);
/* Empties the cache, and gives its slots to the baselines with enough hits to repay the work. */
void tr_move_cache_begin_tick(tr_move_cache *move_cache, uint32_t net_count, const tr_pose_tuner *tuner);
/* Several threads may encode at once, each for other nets. The world's thread must then list each of them. */
void tr_move_cache_encode(tr_move_cache *move_cache, uint32_t net, const struct tr_net_object *net_object,
                          uint64_t tick);

static inline void tr_move_cache_list(tr_move_cache *move_cache, uint32_t net) {
    tr_vector_push(&move_cache->moved, net);
}

/* May be TR_NO_SLOT. */
static inline int tr_move_cache_slot(const tr_move_cache *move_cache, tr_baseline baseline) {
    return move_cache->slot_of[baseline.age][baseline.older_age] - 1;
}

/* 0 for no record. */
static inline unsigned tr_move_length(tr_cached_move move) {
    return (unsigned)tr_low_bits(move, TR_MOVE_LENGTH_BITS);
}

static inline uint32_t tr_move_counter(tr_cached_move move) {
    return (uint32_t)tr_low_bits(move >> TR_MOVE_LENGTH_BITS, TR_MOVE_COUNTER_BITS);
}

static inline tr_code tr_move_code(tr_cached_move move) {
    return (tr_code){move >> (64 - TR_MOVE_BITS_MAX), tr_move_length(move)};
}

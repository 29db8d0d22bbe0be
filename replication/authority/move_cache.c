#include "replication/authority/move_cache.h"

#include "replication/authority/encode.h"

enum {
    DECAY = 8,   /* a count of hits loses one part in this many each tick, and so covers about as many ticks */
    PAYBACK = 6, /* a record that finds no slot costs about this many times what one in a slot does */
};

void tr_move_cache_free(tr_move_cache *move_cache) {
    for (unsigned slot = 0; slot < TR_BASELINE_SLOTS; slot++) tr_vector_free(&move_cache->by_net[slot]);
    tr_vector_free(&move_cache->moved);
}

/* If there is no room for another baseline, it takes the place of the rarest. */
void tr_move_cache_count_hits(tr_move_cache *move_cache, tr_baseline baseline, uint32_t count) {
    if (baseline.age == 0 || count == 0) return;
    tr_baseline_hits *hits = move_cache->hits, *end = hits + move_cache->hit_count;
    while (hits < end && !tr_baseline_equal(hits->baseline, baseline)) hits++;
    if (hits == end) {
        move_cache->hit_count = TR_MIN(move_cache->hit_count + 1, TR_BASELINES_COUNTED);
        hits = &move_cache->hits[move_cache->hit_count - 1];
        *hits = (tr_baseline_hits){baseline, 0};
    }
    hits->count += count;
}

/* An insertion sort, since the order seldom changes. */
static void sort_hits(tr_move_cache *move_cache) {
    for (uint32_t i = 1; i < move_cache->hit_count; i++) {
        tr_baseline_hits moving = move_cache->hits[i];
        uint32_t at = i;
        for (; at > 0 && move_cache->hits[at - 1].count < moving.count; at--)
            move_cache->hits[at] = move_cache->hits[at - 1];
        move_cache->hits[at] = moving;
    }
    while (move_cache->hit_count && move_cache->hits[move_cache->hit_count - 1].count == 0) move_cache->hit_count--;
}

static void empty_slots(tr_move_cache *move_cache) {
    for (uint32_t slot = 0; slot < move_cache->slot_count; slot++) {
        tr_cached_move *by_net = move_cache->by_net[slot].items;
        for (uint32_t i = 0; i < move_cache->moved.count; i++) by_net[move_cache->moved.items[i]] = 0;
        tr_baseline baseline = move_cache->codecs[slot].baseline;
        move_cache->slot_of[baseline.age][baseline.older_age] = 0;
    }
    move_cache->moved.count = move_cache->slot_count = move_cache->ages_read = 0;
}

static void add_slot(tr_move_cache *move_cache, tr_baseline baseline, uint32_t net_count, const tr_pose_tuner *tuner) {
    uint32_t slot = move_cache->slot_count++;
    while (move_cache->by_net[slot].count < net_count) tr_vector_push(&move_cache->by_net[slot], 0);
    move_cache->codecs[slot] = tr_pose_tuner_codec(tuner, baseline);
    move_cache->slot_of[baseline.age][baseline.older_age] = (uint8_t)move_cache->slot_count;
    move_cache->ages_read |= 1u << baseline.age | 1u << TR_MAX(baseline.age, baseline.older_age);
}

void tr_move_cache_begin_tick(tr_move_cache *move_cache, uint32_t net_count, const tr_pose_tuner *tuner) {
    uint64_t least = (uint64_t)move_cache->moved.count * DECAY / PAYBACK;
    empty_slots(move_cache);
    sort_hits(move_cache);
    if (move_cache->hit_count == 0) return;
    /* All of them, so that a slot's first use needs no memory. */
    for (uint32_t slot = 0; slot < TR_BASELINE_SLOTS; slot++) tr_vector_reserve(&move_cache->by_net[slot], net_count);
    for (tr_baseline_hits *hits = move_cache->hits; hits < move_cache->hits + move_cache->hit_count; hits++) {
        if (move_cache->slot_count < TR_BASELINE_SLOTS && hits->count > least)
            add_slot(move_cache, hits->baseline, net_count, tuner);
        hits->count -= (hits->count + DECAY - 1) / DECAY;
    }
}

void tr_move_cache_encode(tr_move_cache *move_cache, uint32_t net, const tr_net_object *net_object, uint64_t tick) {
    uint64_t counter = net_object->layout->first_counter;
    if (counter >> TR_MOVE_COUNTER_BITS) return;
    for (uint32_t slot = 0; slot < move_cache->slot_count; slot++) {
        const tr_pose_codec *codec = &move_cache->codecs[slot];
        if (tick <= codec->baseline.age) continue;
        tr_code code = tr_net_object_encode_move(net_object, tick, tick - codec->baseline.age, codec, TR_MOVE_BITS_MAX);
        if (!code.length) continue;
        move_cache->by_net[slot].items[net] =
            (code.bits << TR_MOVE_COUNTER_BITS | counter) << TR_MOVE_LENGTH_BITS | code.length;
    }
}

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

void tr_move_cache_count_hits(tr_move_cache *move_cache, tr_baseline baseline, uint32_t count) {
    unsigned gap = baseline.older_age ? baseline.older_age - baseline.age : 0;
    if (baseline.age == 0 || baseline.age >= TR_MOVE_AGES || gap >= TR_MOVE_GAPS) return;
    move_cache->hits[baseline.age][gap] += count;
    move_cache->has_hits = true;
}

/* Gives the next slot to the baseline with the most hits that has none. False if those are `least` or fewer. */
static bool assign_slot(tr_move_cache *move_cache, uint64_t least, const tr_pose_tuner *tuner) {
    unsigned best_age = 0, best_gap = 0;
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++) {
            if (move_cache->slot_of[age][gap] || move_cache->hits[age][gap] <= move_cache->hits[best_age][best_gap])
                continue;
            best_age = age;
            best_gap = gap;
        }
    }
    if (move_cache->hits[best_age][best_gap] <= least) return false;
    tr_baseline baseline = {(uint8_t)best_age, best_gap ? (uint8_t)(best_age + best_gap) : 0};
    move_cache->codecs[move_cache->slot_count++] = tr_pose_tuner_codec(tuner, baseline);
    move_cache->slot_of[best_age][best_gap] = (uint8_t)move_cache->slot_count;
    move_cache->ages_read |= 1u << best_age | 1u << (best_age + best_gap);
    return true;
}

void tr_move_cache_begin_tick(tr_move_cache *move_cache, uint32_t net_count, const tr_pose_tuner *tuner) {
    for (uint32_t slot = 0; slot < move_cache->slot_count; slot++) {
        tr_cached_move *by_net = move_cache->by_net[slot].items;
        for (uint32_t i = 0; i < move_cache->moved.count; i++) by_net[move_cache->moved.items[i]] = 0;
    }
    uint64_t least = (uint64_t)move_cache->moved.count * DECAY / PAYBACK;
    move_cache->moved.count = move_cache->slot_count = move_cache->ages_read = 0;
    memset(move_cache->slot_of, 0, sizeof move_cache->slot_of);
    if (!move_cache->has_hits) return;
    move_cache->has_hits = false;

    while (move_cache->slot_count < TR_BASELINE_SLOTS && assign_slot(move_cache, least, tuner)) continue;
    /* All of them, so that a slot's first use needs no memory. */
    for (uint32_t slot = 0; slot < TR_BASELINE_SLOTS; slot++) tr_vector_reserve(&move_cache->by_net[slot], net_count);
    for (uint32_t slot = 0; slot < move_cache->slot_count; slot++) {
        while (move_cache->by_net[slot].count < net_count) tr_vector_push(&move_cache->by_net[slot], 0);
    }
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++)
            move_cache->hits[age][gap] -= (move_cache->hits[age][gap] + DECAY - 1) / DECAY;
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

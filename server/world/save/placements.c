/* Finds the actors of a save in a level that may have been edited since.
 *
 * One with a name is found by that. One without is found by its JSON: first among those that are just as they were, and
 * then by what is left of it, which is its location if its other properties were edited, and those if it was moved.
 * That counts only if it leads from one saved actor to one placement, and no other way leads to either. So state never
 * lands on a guess: the caller lists what stays unmatched. */
#include "server/world/save/saved_world.h"

#define SEVERAL (TR_NONE - 1)

typedef struct matcher {
    const tr_level *level;
    tr_saved_place *places;
    uint32_t count;
    bool *is_taken; /* by placement */
} matcher;

static uint64_t key_of(const tr_class *cls, tr_name name, uint64_t fingerprint) {
    if (name.id) return name.id;
    return tr_random_next(&(tr_random){fingerprint + ((uint64_t)cls->index << 40)}) | UINT64_C(1) << 63;
}

static bool can_be_found(const tr_saved_place *place) {
    return place->placement == TR_NONE && (place->name.id || place->cls);
}

/* Version 1 knew an unnamed actor by how many unnamed ones of its class came before it. */
static uint64_t *exact_keys(const tr_level *level, uint32_t version) {
    uint64_t *keys = tr_alloc(level->placements.count + 1, sizeof *keys);
    tr_u64_map seen = {0};
    for (uint32_t i = 0; i < level->placements.count; i++) {
        const tr_placement *placement = &level->placements.items[i];
        if (placement->actor != TR_NONE) continue;
        uint32_t before = tr_u64_map_get(&seen, placement->cls->index), ordinal = before == TR_NONE ? 0 : before + 1;
        if (!placement->name.id) tr_u64_map_put(&seen, placement->cls->index, ordinal);
        keys[i] = key_of(placement->cls, placement->name,
                         version == 1 ? ordinal : placement->fingerprints[TR_FINGERPRINT_WHOLE]);
    }
    tr_u64_map_free(&seen);
    return keys;
}

/* Placements that are alike in everything can stand for each other, so they are handed out in order. */
static void match_unchanged(matcher *self, uint32_t version) {
    uint32_t count = self->level->placements.count, *next = tr_alloc(count + 1, sizeof *next);
    uint64_t *keys = exact_keys(self->level, version);
    tr_u64_map first = {0};
    for (uint32_t i = count; i-- > 0;) {
        if (!keys[i]) continue;
        next[i] = tr_u64_map_get(&first, keys[i]);
        tr_u64_map_put(&first, keys[i], i);
    }
    for (tr_saved_place *place = self->places; place < self->places + self->count; place++) {
        if (!can_be_found(place)) continue;
        uint64_t key = key_of(place->cls, place->name, place->keys[TR_FINGERPRINT_WHOLE]);
        place->placement = tr_u64_map_get(&first, key);
        if (place->placement == TR_NONE) continue;
        self->is_taken[place->placement] = true;
        tr_u64_map_remove(&first, key);
        if (next[place->placement] != TR_NONE) tr_u64_map_put(&first, key, next[place->placement]);
    }
    tr_u64_map_free(&first);
    free(keys);
    free(next);
}

static void put_once(tr_u64_map *map, uint64_t key, uint32_t value) {
    tr_u64_map_put(map, key, tr_u64_map_get(map, key) == TR_NONE ? value : SEVERAL);
}

/* For each place, the one free placement that shares this fingerprint with it alone; or TR_NONE. */
static uint32_t *find_candidates(const matcher *self, tr_fingerprint by) {
    tr_u64_map placements = {0}, places = {0};
    for (uint32_t i = 0; i < self->level->placements.count; i++) {
        const tr_placement *placement = &self->level->placements.items[i];
        if (placement->actor != TR_NONE || placement->name.id || self->is_taken[i]) continue;
        put_once(&placements, key_of(placement->cls, placement->name, placement->fingerprints[by]), i);
    }
    for (uint32_t i = 0; i < self->count; i++) {
        const tr_saved_place *place = &self->places[i];
        if (can_be_found(place)) put_once(&places, key_of(place->cls, place->name, place->keys[by]), i);
    }
    uint32_t *candidates = tr_alloc(self->count + 1, sizeof *candidates);
    for (uint32_t i = 0; i < self->count; i++) {
        const tr_saved_place *place = &self->places[i];
        uint64_t key = can_be_found(place) ? key_of(place->cls, place->name, place->keys[by]) : 0;
        uint32_t found = tr_u64_map_get(&places, key) == i ? tr_u64_map_get(&placements, key) : TR_NONE;
        candidates[i] = found == SEVERAL ? TR_NONE : found;
    }
    tr_u64_map_free(&placements);
    tr_u64_map_free(&places);
    return candidates;
}

static void match_edited(matcher *self) {
    uint32_t *in_place = find_candidates(self, TR_FINGERPRINT_LOCATION),
             *moved = find_candidates(self, TR_FINGERPRINT_REST);
    tr_u64_map claims = {0};
    for (uint32_t i = 0; i < self->count; i++) {
        if (in_place[i] != TR_NONE) put_once(&claims, in_place[i], i);
        if (moved[i] != TR_NONE && moved[i] != in_place[i]) put_once(&claims, moved[i], i);
    }
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t found = in_place[i] != TR_NONE ? in_place[i] : moved[i];
        bool ways_agree = moved[i] == TR_NONE || moved[i] == found;
        if (found != TR_NONE && ways_agree && tr_u64_map_get(&claims, found) == i) self->places[i].placement = found;
    }
    tr_u64_map_free(&claims);
    free(in_place);
    free(moved);
}

void tr_match_placements(const tr_level *level, uint32_t version, tr_saved_place *places, uint32_t count) {
    matcher self = {level, places, count, tr_alloc(level->placements.count + 1, sizeof(bool))};
    match_unchanged(&self, version);
    if (version > 1) match_edited(&self);
    free(self.is_taken);
}

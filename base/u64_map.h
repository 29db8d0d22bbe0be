/* A hash table from 64-bit keys to 32-bit values. Zeroed is empty. Its hash is not keyed, so keys that a stranger
 * chooses freely must go through a keyed hash first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TR_NONE UINT32_MAX

typedef struct __attribute__((packed, aligned(4))) tr_u64_map_cell {
    uint64_t key;
    uint32_t value; /* TR_NONE in an empty cell */
} tr_u64_map_cell;

typedef struct tr_u64_map {
    tr_u64_map_cell *cells;
    uint32_t count, capacity;
} tr_u64_map;

static inline uint32_t tr_u64_map_home(const tr_u64_map *map, uint64_t key) {
    return (uint32_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15u) >> 32) & (map->capacity - 1);
}

/* TR_NONE if the key is absent. */
static inline uint32_t tr_u64_map_get(const tr_u64_map *map, uint64_t key) {
    if (map->count == 0) return TR_NONE;
    uint32_t at = tr_u64_map_home(map, key);
    while (map->cells[at].value != TR_NONE && map->cells[at].key != key) at = (at + 1) & (map->capacity - 1);
    return map->cells[at].value;
}

/* Adds or replaces. `value` must not be TR_NONE. */
void tr_u64_map_put(tr_u64_map *map, uint64_t key, uint32_t value);
bool tr_u64_map_remove(tr_u64_map *map, uint64_t key);
void tr_u64_map_reserve(tr_u64_map *map, uint32_t count);
void tr_u64_map_clear(tr_u64_map *map);
void tr_u64_map_free(tr_u64_map *map);

/* For a map that gives each item's index in a vector. Removes `key`, and files `last_key`, the key of the vector's last
 * item, under the index that this frees. Returns that index, for tr_vector_swap_remove. */
uint32_t tr_u64_map_swap_remove(tr_u64_map *map, uint64_t key, uint64_t last_key);

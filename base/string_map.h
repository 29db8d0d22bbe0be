/* Hashing that a stranger cannot predict, and a map from text to pointers that uses it. */
#pragma once

#include "base/export.h"
#include "base/memory.h"
#include "base/u64_map.h"

/* Drawn afresh by each process. Nothing that can be observed may depend on it. */
TR_INTERNAL uint64_t tr_hash_seed(void);
/* Starting from a constant, it gives the same in every run. */
TR_INTERNAL uint64_t tr_hash_bytes(uint64_t hash, const char *bytes, size_t size);

static inline uint64_t tr_hash_mix(uint64_t hash, uint64_t word) {
    const uint64_t factor = 0x9e3779b97f4a7c15u, mixed = hash ^ word;
#ifdef __SIZEOF_INT128__
    uint64_t high = (uint64_t)((__uint128_t)mixed * factor >> 64);
#else
    uint64_t high = (mixed >> 32) * (factor >> 32); /* all but the carries, which a hash can do without */
#endif
    return (mixed * factor ^ high) + hash * 0xbf58476d1ce4e5b9u;
}

typedef struct tr_string_map_entry {
    const char *key;
    void *value;
} tr_string_map_entry;

/* Zeroed is empty. It borrows its keys, and keeps its entries in the order of insertion. */
typedef struct tr_string_map {
    TR_VECTOR(tr_string_map_entry) entries;
    tr_u64_map index;
} tr_string_map;

/* The entry's index, or TR_NONE. */
uint32_t tr_string_map_index(const tr_string_map *map, const char *key, size_t length);
TR_INTERNAL void *tr_string_map_get(const tr_string_map *map, const char *key);
/* False, with no change, if the key is there already. */
TR_INTERNAL bool tr_string_map_add(tr_string_map *map, const char *key, const void *value);
/* Forgets all but the first `count` entries. */
void tr_string_map_truncate(tr_string_map *map, uint32_t count);
TR_INTERNAL void tr_string_map_free(tr_string_map *map);

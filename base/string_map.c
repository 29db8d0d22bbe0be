#include "base/string_map.h"

#include "base/entropy.h"

static uint64_t seed;

/* Early, because another constructor may intern a name. */
__attribute__((constructor(101))) static void draw_seed(void) {
    if (!tr_entropy_draw(&seed, sizeof seed)) seed = (uintptr_t)&seed;
}

uint64_t tr_hash_seed(void) {
    return seed;
}

uint64_t tr_hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, TR_MIN(size - at, sizeof word));
        hash = tr_hash_mix(hash, word);
    }
    return tr_hash_mix(hash, size);
}

/* The hash under which `key` is filed, or would be. Keys that collide take the following numbers. */
static uint64_t hash_for(const tr_string_map *map, const char *key, size_t length) {
    for (uint64_t hash = tr_hash_bytes(seed, key, length);; hash++) {
        uint32_t index = tr_u64_map_get(&map->index, hash);
        if (index == TR_NONE) return hash;
        const char *known = map->entries.items[index].key;
        if (strlen(known) == length && memcmp(known, key, length) == 0) return hash;
    }
}

uint32_t tr_string_map_index(const tr_string_map *map, const char *key, size_t length) {
    return tr_u64_map_get(&map->index, hash_for(map, key, length));
}

void *tr_string_map_get(const tr_string_map *map, const char *key) {
    uint32_t index = tr_string_map_index(map, key, strlen(key));
    return index == TR_NONE ? NULL : map->entries.items[index].value;
}

bool tr_string_map_add(tr_string_map *map, const char *key, const void *value) {
    uint64_t hash = hash_for(map, key, strlen(key));
    if (tr_u64_map_get(&map->index, hash) != TR_NONE) return false;
    tr_u64_map_put(&map->index, hash, map->entries.count);
    tr_vector_push(&map->entries, (tr_string_map_entry){key, (void *)value});
    return true;
}

void tr_string_map_truncate(tr_string_map *map, uint32_t count) {
    while (map->entries.count > count) {
        const char *key = map->entries.items[map->entries.count - 1].key;
        tr_u64_map_remove(&map->index, hash_for(map, key, strlen(key)));
        map->entries.count--;
    }
}

void tr_string_map_free(tr_string_map *map) {
    tr_vector_free(&map->entries);
    tr_u64_map_free(&map->index);
}

#include "reflect/dictionary.h"

#include <sys/random.h>

static uint64_t seed;

/* Early, because another constructor may intern a name. */
__attribute__((constructor(101))) static void draw_seed(void) {
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed) seed = (uintptr_t)&seed;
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
static uint64_t hash_for(const tr_dictionary *dictionary, const char *key, size_t length) {
    for (uint64_t hash = tr_hash_bytes(seed, key, length);; hash++) {
        uint32_t index = tr_u64_map_get(&dictionary->index, hash);
        if (index == TR_NONE) return hash;
        const char *known = dictionary->entries.items[index].key;
        if (strlen(known) == length && memcmp(known, key, length) == 0) return hash;
    }
}

uint32_t tr_dictionary_index(const tr_dictionary *dictionary, const char *key, size_t length) {
    return tr_u64_map_get(&dictionary->index, hash_for(dictionary, key, length));
}

void *tr_dictionary_get(const tr_dictionary *dictionary, const char *key) {
    uint32_t index = tr_dictionary_index(dictionary, key, strlen(key));
    return index == TR_NONE ? NULL : dictionary->entries.items[index].value;
}

bool tr_dictionary_add(tr_dictionary *dictionary, const char *key, const void *value) {
    uint64_t hash = hash_for(dictionary, key, strlen(key));
    if (tr_u64_map_get(&dictionary->index, hash) != TR_NONE) return false;
    tr_u64_map_put(&dictionary->index, hash, dictionary->entries.count);
    tr_vector_push(&dictionary->entries, (tr_dictionary_entry){key, (void *)value});
    return true;
}

void tr_dictionary_truncate(tr_dictionary *dictionary, uint32_t count) {
    while (dictionary->entries.count > count) {
        const char *key = dictionary->entries.items[dictionary->entries.count - 1].key;
        tr_u64_map_remove(&dictionary->index, hash_for(dictionary, key, strlen(key)));
        dictionary->entries.count--;
    }
}

void tr_dictionary_free(tr_dictionary *dictionary) {
    tr_vector_free(&dictionary->entries);
    tr_u64_map_free(&dictionary->index);
}

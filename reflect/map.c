/* Maps and sets. Entries lie in order in an array whose capacity is a power of two. Twice as many buckets, probed in
 * line, each hold an entry's index plus one, or 0. A set's entry is a key alone. */
#include <assert.h>

#include "base/buffer.h"
#include "reflect/value_internal.h"

enum { BUCKETS_PER_LOOKUP = 128 }; /* a pass over this many buckets takes about as long as one lookup */

static const tr_type *key_type(const tr_type *type) {
    return type->key ? type->key : type->element;
}

static uint32_t bucket_mask(const tr_map *map) {
    return (map->entries.capacity & ~TR_MAP_BORROWED) * 2 - 1;
}

static uint32_t home_of(const tr_type *type, const tr_map *map, const void *key) {
    return (uint32_t)tr_value_hash_keyed(key_type(type), key, tr_hash_seed()) & bucket_mask(map);
}

/* The bucket that holds `key`, or the empty one where it belongs. The map must have capacity. */
static uint32_t *bucket_for(const tr_type *type, const tr_map *map, const void *key) {
    tr_sequence_view entries = tr_sequence_of(type, map);
    for (uint32_t at = home_of(type, map, key);; at = (at + 1) & bucket_mask(map)) {
        uint32_t *bucket = &map->buckets[at];
        if (!*bucket || tr_value_equal(key_type(type), tr_sequence_key(&entries, *bucket - 1), key)) return bucket;
    }
}

/* Returns the old entries for the caller to free, since the key being added may lie among them. */
static void *grow(const tr_type *type, tr_map *map) {
    tr_sequence_view old = tr_sequence_of(type, map);
    uint32_t capacity = TR_MAX(map->entries.capacity * 2, 2);
    assert((capacity & (capacity - 1)) == 0 && capacity < TR_MAP_BORROWED);
    size_t align = TR_MAX(key_type(type)->align, type->element->align);
    map->entries.items = tr_alloc_aligned(tr_size_product(capacity, old.stride), align);
    map->entries.capacity = capacity;
    if (old.count) memcpy(map->entries.items, old.items, (size_t)old.count * old.stride);

    tr_buffer_release(map->buckets, true);
    map->buckets = tr_alloc((size_t)capacity * 2, sizeof *map->buckets);
    tr_buffer_acquired(map, map->entries.items, (size_t)capacity * old.stride);
    tr_buffer_acquired(map, map->buckets, 0);
    for (uint32_t i = 0; i < old.count; i++) *bucket_for(type, map, tr_sequence_key(&old, i)) = i + 1;
    return old.items;
}

void *(tr_map_find)(const tr_type *type, const tr_map *map, const void *key) {
    uint32_t found = map->entries.count ? *bucket_for(type, map, key) : 0;
    return found ? (void *)tr_map_value_at(type, map, found - 1) : NULL;
}

/* Before any change. */
static void take_ownership(const tr_type *type, tr_map *map) {
    if (!(map->entries.capacity & TR_MAP_BORROWED)) return;
    tr_map borrowed = *map;
    tr_map_clear(type, map);
    tr_value_copy(type, map, &borrowed);
}

void *tr_map_put_zeroed(const tr_type *type, tr_map *map, const void *key) {
    take_ownership(type, map);
    void *found = tr_map_find(type, map, key);
    if (found) return found;

    void *outgrown = map->entries.count == map->entries.capacity ? grow(type, map) : NULL;
    tr_sequence_view entries = tr_sequence_of(type, map);
    tr_value_copy(key_type(type), memset(tr_sequence_key(&entries, entries.count), 0, entries.stride), key);
    *bucket_for(type, map, key) = entries.count + 1;
    map->entries.count++;
    tr_buffer_release(outgrown, true);
    return tr_sequence_element(&entries, entries.count);
}

void *tr_map_put(const tr_type *type, tr_map *map, const void *key) {
    uint32_t before = map->entries.count;
    void *value = tr_map_put_zeroed(type, map, key);
    if (map->entries.count > before) tr_value_init(type->element, value);
    return value;
}

/* Pulls back the entries that had probed past the bucket, so that no search stops short of them. */
static void empty_bucket(const tr_type *type, tr_map *map, uint32_t hole) {
    uint32_t mask = bucket_mask(map);
    for (uint32_t at = (hole + 1) & mask; map->buckets[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(type, map, tr_map_key_at(type, map, map->buckets[at] - 1));
        if (((at - home) & mask) < ((at - hole) & mask)) continue;
        map->buckets[hole] = map->buckets[at];
        hole = at;
    }
    map->buckets[hole] = 0;
}

static void destroy_entry(const tr_type *type, const tr_sequence_view *entries, uint32_t index) {
    if (type->key) tr_value_destroy(type->key, tr_sequence_key(entries, index));
    tr_value_destroy(type->element, tr_sequence_element(entries, index));
}

/* The `count` entries from `first` on have each moved down by one. If they are few, each one's bucket is looked up.
 * Otherwise every bucket is passed over, four at a time so that the compiler uses vector instructions. */
static void renumber(const tr_type *type, tr_map *map, uint32_t first, uint32_t count) {
    uint32_t *buckets = map->buckets, mask = bucket_mask(map);
    if (count <= mask / BUCKETS_PER_LOOKUP) {
        for (uint32_t i = first; i < first + count; i++) {
            uint32_t at = home_of(type, map, tr_map_key_at(type, map, i));
            while (buckets[at] != i + 2) at = (at + 1) & mask;
            buckets[at]--;
        }
        return;
    }
    assert((mask + 1) % 4 == 0);
    for (uint32_t *four = buckets; four < buckets + mask; four += 4) {
        for (int i = 0; i < 4; i++) four[i] -= four[i] > first;
    }
}

bool tr_map_remove(const tr_type *type, tr_map *map, const void *key) {
    take_ownership(type, map);
    uint32_t *bucket = map->entries.count ? bucket_for(type, map, key) : NULL;
    if (!bucket || !*bucket) return false;
    uint32_t index = *bucket - 1;
    empty_bucket(type, map, (uint32_t)(bucket - map->buckets));

    tr_sequence_view entries = tr_sequence_of(type, map);
    destroy_entry(type, &entries, index);
    uint32_t later = --map->entries.count - index;
    if (later == 0) return true;
    memmove(tr_sequence_key(&entries, index), tr_sequence_key(&entries, index + 1), (size_t)later * entries.stride);
    renumber(type, map, index, later);
    return true;
}

void tr_map_clear(const tr_type *type, tr_map *map) {
    if (map->entries.capacity & TR_MAP_BORROWED) {
        tr_buffer_release(map->entries.items, false);
        *map = (tr_map){0};
    }
    tr_sequence_view entries = tr_sequence_of(type, map);
    if (entries.count == 0) return;
    for (uint32_t i = 0; i < entries.count; i++) destroy_entry(type, &entries, i);
    memset(map->buckets, 0, ((size_t)bucket_mask(map) + 1) * sizeof *map->buckets);
    map->entries.count = 0;
}

void tr_map_free(const tr_type *type, tr_map *map) {
    tr_map_clear(type, map);
    tr_buffer_release(map->entries.items, true);
    tr_buffer_release(map->buckets, true);
    *map = (tr_map){0};
}

const void *tr_map_key_at(const tr_type *type, const tr_map *map, uint32_t index) {
    tr_sequence_view entries = tr_sequence_of(type, map);
    return index < entries.count ? tr_sequence_key(&entries, index) : NULL;
}

void *(tr_map_value_at)(const tr_type *type, const tr_map *map, uint32_t index) {
    tr_sequence_view entries = tr_sequence_of(type, map);
    return index < entries.count ? tr_sequence_element(&entries, index) : NULL;
}

bool tr_set_has(const tr_type *type, const tr_set *set, const void *item) {
    return tr_map_find(type, &set->map, item) != NULL;
}

bool tr_set_add(const tr_type *type, tr_set *set, const void *item) {
    uint32_t before = tr_set_count(set);
    tr_map_put_zeroed(type, &set->map, item);
    return tr_set_count(set) > before;
}

bool tr_set_remove(const tr_type *type, tr_set *set, const void *item) {
    return tr_map_remove(type, &set->map, item);
}

void tr_set_clear(const tr_type *type, tr_set *set) {
    tr_map_clear(type, &set->map);
}

const void *tr_set_at(const tr_type *type, const tr_set *set, uint32_t index) {
    return tr_map_key_at(type, &set->map, index);
}

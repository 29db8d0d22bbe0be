/* Maps and sets. Entries lie in order in an array whose capacity is a power of two. Twice as many buckets, probed in
 * line, each hold an entry's slot in that array plus one, or 0. A set's entry is a key alone.
 *
 * A removal closes its gap from the nearer end, so the array may begin with vacant slots. `entries.items` points past
 * those, and their count follows the buckets. */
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

static uint32_t *vacant_of(const tr_map *map) {
    return &map->buckets[bucket_mask(map) + 1];
}

static uint32_t index_in(const tr_map *map, uint32_t bucket) {
    return bucket - 1 - *vacant_of(map);
}

void *tr_map_buffer(const tr_type *type, const tr_map *map) {
    if (!map->buckets || map->entries.capacity & TR_MAP_BORROWED) return map->entries.items;
    return (char *)map->entries.items - (size_t)*vacant_of(map) * tr_sequence_of(type, map).stride;
}

static uint32_t home_of(const tr_type *type, const tr_map *map, const void *key) {
    return (uint32_t)tr_value_hash_keyed(key_type(type), key, tr_hash_seed()) & bucket_mask(map);
}

/* The bucket that holds `key`, or the empty one where it belongs. The map must have capacity. */
static uint32_t *bucket_for(const tr_type *type, const tr_map *map, const void *key) {
    tr_sequence_view entries = tr_sequence_of(type, map);
    for (uint32_t at = home_of(type, map, key);; at = (at + 1) & bucket_mask(map)) {
        uint32_t *bucket = &map->buckets[at];
        if (!*bucket || tr_value_equal(key_type(type), tr_sequence_key(&entries, index_in(map, *bucket)), key))
            return bucket;
    }
}

/* Makes room at the end. Returns the old entries for the caller to free, since the key being added may lie among them.
 */
static void *grow(const tr_type *type, tr_map *map) {
    tr_sequence_view old = tr_sequence_of(type, map);
    void *old_buffer = tr_map_buffer(type, map);
    uint32_t capacity = TR_MAX(map->entries.capacity * (old.count > map->entries.capacity / 2 ? 2 : 1), 2);
    assert((capacity & (capacity - 1)) == 0 && capacity < TR_MAP_BORROWED);
    size_t align = TR_MAX(key_type(type)->align, type->element->align);
    map->entries.items = tr_alloc_aligned(tr_size_product(capacity, old.stride), align);
    map->entries.capacity = capacity;
    if (old.count) memcpy(map->entries.items, old.items, (size_t)old.count * old.stride);

    tr_buffer_release(map->buckets, true);
    map->buckets = tr_alloc((size_t)capacity * 2 + 1, sizeof *map->buckets);
    tr_buffer_acquired(map, map->entries.items, (size_t)capacity * old.stride);
    tr_buffer_acquired(map, map->buckets, 0);
    for (uint32_t i = 0; i < old.count; i++) *bucket_for(type, map, tr_sequence_key(&old, i)) = i + 1;
    return old_buffer;
}

void *(tr_map_find)(const tr_type *type, const tr_map *map, const void *key) {
    uint32_t found = map->entries.count ? *bucket_for(type, map, key) : 0;
    return found ? (void *)tr_map_value_at(type, map, index_in(map, found)) : NULL;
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

    bool is_full = !map->buckets || *vacant_of(map) + map->entries.count == map->entries.capacity;
    void *outgrown = is_full ? grow(type, map) : NULL;
    tr_sequence_view entries = tr_sequence_of(type, map);
    tr_value_copy(key_type(type), memset(tr_sequence_key(&entries, entries.count), 0, entries.stride), key);
    *bucket_for(type, map, key) = *vacant_of(map) + entries.count + 1;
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
        uint32_t home = home_of(type, map, tr_map_key_at(type, map, index_in(map, map->buckets[at])));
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

/* The `count` entries from `first` on are about to move by one slot, up or down. If they are few, each one's bucket is
 * looked up, beginning next to the gap so that no two buckets ever agree. Otherwise every bucket is passed over, four
 * at a time so that the compiler uses vector instructions. */
static void renumber(const tr_type *type, tr_map *map, uint32_t first, uint32_t count, bool up) {
    uint32_t *buckets = map->buckets, mask = bucket_mask(map), lowest = *vacant_of(map) + first + 1;
    uint32_t change = up ? 1 : UINT32_MAX;
    if (count <= mask / BUCKETS_PER_LOOKUP) {
        for (uint32_t done = 0; done < count; done++) {
            uint32_t i = up ? count - 1 - done : done, at = home_of(type, map, tr_map_key_at(type, map, first + i));
            while (buckets[at] != lowest + i) at = (at + 1) & mask;
            buckets[at] += change;
        }
        return;
    }
    assert((mask + 1) % 4 == 0);
    for (uint32_t *four = buckets; four < buckets + mask; four += 4) {
        for (int i = 0; i < 4; i++) four[i] += four[i] - lowest < count ? change : 0;
    }
}

bool tr_map_remove(const tr_type *type, tr_map *map, const void *key) {
    take_ownership(type, map);
    uint32_t *bucket = map->entries.count ? bucket_for(type, map, key) : NULL;
    if (!bucket || !*bucket) return false;
    uint32_t index = index_in(map, *bucket);
    empty_bucket(type, map, (uint32_t)(bucket - map->buckets));

    tr_sequence_view entries = tr_sequence_of(type, map);
    destroy_entry(type, &entries, index);
    uint32_t later = entries.count - 1 - index;
    if (later <= index) {
        renumber(type, map, index + 1, later, false);
        memmove(tr_sequence_key(&entries, index), tr_sequence_key(&entries, index + 1), (size_t)later * entries.stride);
    } else {
        renumber(type, map, 0, index, true);
        map->entries.items = memmove(tr_sequence_key(&entries, 1), entries.items, (size_t)index * entries.stride);
        ++*vacant_of(map);
    }
    map->entries.count--;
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
    map->entries.items = tr_map_buffer(type, map);
    memset(map->buckets, 0, ((size_t)bucket_mask(map) + 2) * sizeof *map->buckets);
    map->entries.count = 0;
}

void tr_map_free(const tr_type *type, tr_map *map) {
    tr_map_clear(type, map);
    tr_buffer_release(tr_map_buffer(type, map), true);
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

/* Maps and sets. Entries lie in order in an array whose capacity is a power of two. Twice as many buckets, probed in
 * line, each hold an entry's slot in that array plus one, or 0. A set's entry is a key alone.
 *
 * A removal leaves a zeroed hole, whose record follows the buckets. Holes are closed together once they are a fixed
 * share of the entries, so a removal moves a few entries on average. Reading changes nothing. */
#include <assert.h>

#include "base/buffer.h"
#include "reflect/value_internal.h"

enum { ENTRIES_PER_HOLE_MIN = 4 };

static const tr_type *key_type(const tr_type *type) {
    return type->key ? type->key : type->element;
}

static uint32_t capacity_of(const tr_map *map) {
    return map->entries.capacity & ~TR_MAP_BORROWED;
}

static uint32_t bucket_mask(const tr_map *map) {
    return capacity_of(map) * 2 - 1;
}

static tr_holes *holes_of(const tr_map *map) {
    return (tr_holes *)&map->buckets[bucket_mask(map) + 1];
}

static size_t table_size(uint32_t capacity) {
    return (size_t)capacity * 2 * sizeof(uint32_t) + tr_holes_size(capacity);
}

const tr_holes *tr_map_holes(const tr_map *map) {
    return map->buckets && holes_of(map)->count ? holes_of(map) : NULL;
}

/* The entries with the holes among them, indexed by slot. */
static tr_sequence_view slots_of(const tr_type *type, const tr_map *map) {
    tr_sequence_view slots = tr_sequence_of(type, map);
    slots.count = tr_sequence_slots(&slots);
    slots.holes = NULL;
    return slots;
}

void tr_sequence_gather(const tr_sequence_view *sequence, void *to) {
    uint32_t end = tr_sequence_slots(sequence);
    for (uint32_t slot = 0; slot < end;) {
        uint32_t hole = sequence->holes ? tr_holes_next(sequence->holes, slot, end) : end;
        size_t size = (size_t)(hole - slot) * sequence->stride;
        to = (char *)memmove(to, sequence->items + (size_t)slot * sequence->stride, size) + size;
        slot = hole + 1;
    }
}

static uint32_t home_of(const tr_type *type, const tr_map *map, const void *key) {
    return (uint32_t)tr_value_hash_keyed(key_type(type), key, tr_hash_seed()) & bucket_mask(map);
}

/* The bucket that holds `key`, or the empty one where it belongs. The map must have capacity. */
static uint32_t *bucket_for(const tr_type *type, const tr_map *map, const void *key) {
    tr_sequence_view slots = slots_of(type, map);
    for (uint32_t at = home_of(type, map, key);; at = (at + 1) & bucket_mask(map)) {
        uint32_t *bucket = &map->buckets[at];
        if (!*bucket || tr_value_equal(key_type(type), tr_sequence_key(&slots, *bucket - 1), key)) return bucket;
    }
}

/* Doubles the room. Returns the old entries for the caller to free, since the key being added may lie among them. */
static void *grow(const tr_type *type, tr_map *map) {
    tr_sequence_view old = tr_sequence_of(type, map);
    uint32_t capacity = TR_MAX(map->entries.capacity * 2, 2);
    assert((capacity & (capacity - 1)) == 0 && capacity < TR_MAP_BORROWED);
    size_t align = TR_MAX(key_type(type)->align, type->element->align);
    map->entries.items = tr_alloc_aligned(tr_size_product(capacity, old.stride), align);
    map->entries.capacity = capacity;
    tr_sequence_gather(&old, map->entries.items);

    tr_buffer_release(map->buckets, true);
    map->buckets = tr_alloc(1, table_size(capacity));
    tr_buffer_acquired(map, map->entries.items, (size_t)capacity * old.stride);
    tr_buffer_acquired(map, map->buckets, 0);
    for (uint32_t i = 0; i < old.count; i++) *bucket_for(type, map, tr_map_key_at(type, map, i)) = i + 1;
    return old.items;
}

void *(tr_map_find)(const tr_type *type, const tr_map *map, const void *key) {
    uint32_t found = map->entries.count ? *bucket_for(type, map, key) : 0;
    if (!found) return NULL;
    tr_sequence_view slots = slots_of(type, map);
    return tr_sequence_element(&slots, found - 1);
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

    void *outgrown = slots_of(type, map).count == map->entries.capacity ? grow(type, map) : NULL;
    tr_sequence_view slots = slots_of(type, map);
    tr_value_copy(key_type(type), memset(tr_sequence_key(&slots, slots.count), 0, slots.stride), key);
    *bucket_for(type, map, key) = slots.count + 1;
    map->entries.count++;
    tr_buffer_release(outgrown, true);
    return tr_sequence_element(&slots, slots.count);
}

void *tr_map_put(const tr_type *type, tr_map *map, const void *key) {
    uint32_t before = map->entries.count;
    void *value = tr_map_put_zeroed(type, map, key);
    if (map->entries.count > before) tr_value_init(type->element, value);
    return value;
}

/* Pulls back the entries that had probed past the bucket, so that no search stops short of them. */
static void empty_bucket(const tr_type *type, tr_map *map, uint32_t empty) {
    tr_sequence_view slots = slots_of(type, map);
    uint32_t mask = bucket_mask(map);
    for (uint32_t at = (empty + 1) & mask; map->buckets[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(type, map, tr_sequence_key(&slots, map->buckets[at] - 1));
        if (((at - home) & mask) < ((at - empty) & mask)) continue;
        map->buckets[empty] = map->buckets[at];
        empty = at;
    }
    map->buckets[empty] = 0;
}

static void destroy_entry(const tr_type *type, const tr_sequence_view *entries, uint32_t index) {
    if (type->key) tr_value_destroy(type->key, tr_sequence_key(entries, index));
    tr_value_destroy(type->element, tr_sequence_element(entries, index));
}

/* Entries move down in order, so no two buckets ever agree. */
static void close_holes(const tr_type *type, tr_map *map) {
    tr_sequence_view entries = tr_sequence_of(type, map), slots = slots_of(type, map);
    uint32_t index = tr_holes_next(entries.holes, 0, slots.count);
    for (uint32_t slot = index + 1; slot < slots.count; slot++) {
        for (uint32_t hole = tr_holes_next(entries.holes, slot, slots.count); slot < hole; slot++) {
            uint32_t at = home_of(type, map, tr_sequence_key(&slots, slot));
            while (map->buckets[at] != slot + 1) at = (at + 1) & bucket_mask(map);
            map->buckets[at] = ++index;
        }
    }
    assert(index == entries.count);
    tr_sequence_gather(&entries, entries.items);
    tr_holes_clear(holes_of(map), capacity_of(map), slots.count);
}

bool tr_map_remove(const tr_type *type, tr_map *map, const void *key) {
    take_ownership(type, map);
    uint32_t *bucket = map->entries.count ? bucket_for(type, map, key) : NULL;
    if (!bucket || !*bucket) return false;
    uint32_t slot = *bucket - 1;
    empty_bucket(type, map, (uint32_t)(bucket - map->buckets));

    tr_sequence_view slots = slots_of(type, map);
    destroy_entry(type, &slots, slot);
    map->entries.count--;
    if (slot + 1 < slots.count) tr_holes_add(holes_of(map), capacity_of(map), slot);
    if (holes_of(map)->count > map->entries.count / ENTRIES_PER_HOLE_MIN) close_holes(type, map);
    return true;
}

void tr_map_clear(const tr_type *type, tr_map *map) {
    if (map->entries.capacity & TR_MAP_BORROWED) {
        tr_buffer_release(map->entries.items, false);
        *map = (tr_map){0};
    }
    tr_sequence_view slots = slots_of(type, map);
    if (slots.count == 0) return;
    for (uint32_t slot = 0; slot < slots.count; slot++) destroy_entry(type, &slots, slot);
    memset(map->buckets, 0, table_size(capacity_of(map)));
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

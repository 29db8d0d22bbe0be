#include "base/u64_map.h"

#include <assert.h>

#include "base/memory.h"

static tr_u64_map_cell *probe(const tr_u64_map *map, uint64_t key) {
    uint32_t at = tr_u64_map_home(map, key);
    while (map->cells[at].value != TR_NONE && map->cells[at].key != key) at = (at + 1) & (map->capacity - 1);
    return &map->cells[at];
}

void tr_u64_map_reserve(tr_u64_map *map, uint32_t count) {
    uint32_t capacity = TR_MAX(map->capacity, 16);
    while (count > capacity / 8 * 5) capacity *= 2;
    if (capacity == map->capacity) return;

    tr_u64_map old = *map;
    map->cells = tr_realloc(NULL, capacity, sizeof *map->cells);
    map->capacity = capacity;
    memset(map->cells, 0xff, capacity * sizeof *map->cells);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.cells[i].value != TR_NONE) *probe(map, old.cells[i].key) = old.cells[i];
    }
    free(old.cells);
}

void tr_u64_map_put(tr_u64_map *map, uint64_t key, uint32_t value) {
    assert(value != TR_NONE);
    tr_u64_map_reserve(map, map->count + 1);
    tr_u64_map_cell *cell = probe(map, key);
    if (cell->value == TR_NONE) map->count++;
    *cell = (tr_u64_map_cell){key, value};
}

/* Later cells shift back into the hole, so churn leaves no tombstones and never forces a rebuild. */
bool tr_u64_map_remove(tr_u64_map *map, uint64_t key) {
    if (map->count == 0) return false;
    uint32_t mask = map->capacity - 1;
    uint32_t hole = (uint32_t)(probe(map, key) - map->cells);
    if (map->cells[hole].value == TR_NONE) return false;

    for (uint32_t at = (hole + 1) & mask; map->cells[at].value != TR_NONE; at = (at + 1) & mask) {
        uint32_t from_home = (at - tr_u64_map_home(map, map->cells[at].key)) & mask;
        if (from_home < ((at - hole) & mask)) continue;
        map->cells[hole] = map->cells[at];
        hole = at;
    }
    map->cells[hole].value = TR_NONE;
    map->count--;
    return true;
}

uint32_t tr_u64_map_swap_remove(tr_u64_map *map, uint64_t key, uint64_t last_key) {
    uint32_t index = tr_u64_map_get(map, key);
    assert(index != TR_NONE && tr_u64_map_get(map, last_key) != TR_NONE);
    probe(map, last_key)->value = index;
    tr_u64_map_remove(map, key);
    return index;
}

void tr_u64_map_clear(tr_u64_map *map) {
    if (map->count) memset(map->cells, 0xff, map->capacity * sizeof *map->cells);
    map->count = 0;
}

void tr_u64_map_free(tr_u64_map *map) {
    free(map->cells);
    *map = (tr_u64_map){0};
}

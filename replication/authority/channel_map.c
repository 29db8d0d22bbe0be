#include "replication/authority/channel_map.h"

#include <assert.h>

#include "base/memory.h"

void tr_channel_map_reserve(tr_channel_map *map, const uint32_t *nets, uint32_t count) {
    /* Views grow in small steps, and growing this one means hashing everything again. */
    if (count + count / 4 < map->capacity) return;
    uint32_t capacity = count + count * 3 / 4 + 1;
    tr_channel_map old = *map;
    *map = (tr_channel_map){.cells = tr_alloc(capacity, sizeof *map->cells), .capacity = capacity};
    for (uint32_t at = 0; at < old.capacity; at++) {
        if (old.cells[at]) tr_channel_map_add(map, nets, old.cells[at] % TR_PROBE);
    }
    free(old.cells);
}

void tr_channel_map_add(tr_channel_map *map, const uint32_t *nets, uint32_t channel_id) {
    assert(map->count + 1 < map->capacity);
    uint32_t at = tr_channel_map_home(map, nets[channel_id]), moving = channel_id + TR_PROBE;
    while (map->cells[at]) {
        uint32_t resident = map->cells[at];
        map->cells[at] = TR_MAX(resident, moving);
        moving = TR_MIN(resident, moving) + TR_PROBE;
        /* With a fifth of the cells empty, distances are around a hundred at most, and a cell has room for 4,095. */
        assert(moving >= TR_PROBE);
        at = tr_channel_map_next(map, at);
    }
    map->cells[at] = moving;
    map->count++;
}

void tr_channel_map_remove(tr_channel_map *map, const uint32_t *nets, uint32_t channel_id) {
    uint32_t at = tr_channel_map_place(map, nets, nets[channel_id]);
    assert(at != TR_NONE);
    for (uint32_t next = tr_channel_map_next(map, at); map->cells[next] >= 2 * TR_PROBE;
         next = tr_channel_map_next(map, at)) {
        map->cells[at] = map->cells[next] - TR_PROBE;
        at = next;
    }
    map->cells[at] = 0;
    map->count--;
}

void tr_channel_map_clear(tr_channel_map *map) {
    if (map->count) memset(map->cells, 0, map->capacity * sizeof *map->cells);
    map->count = 0;
}

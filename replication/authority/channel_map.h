/* Finds a view's channel by its net object. There is a cell for every object in every view, so a cell is only the
 * channel's id and its distance from home: the view has the keys already. This is Robin Hood hashing with linear
 * probes.
 *
 * Invariant: along a run of full cells, homes never go back. So a search ends at a cell that is nearer to its own home
 * than the key would be, and only a cell at exactly that distance can be the key's. */
#pragma once

#include "base/u64_map.h"
#include "replication/protocol.h"

/* A cell is 0, or a channel id plus this for each probe that it takes to find. */
enum { TR_PROBE = TR_CHANNELS_MAX };

/* Zeroed is empty. */
typedef struct tr_channel_map {
    uint32_t *cells;
    uint32_t count, capacity;
} tr_channel_map;

static inline uint32_t tr_channel_map_home(const tr_channel_map *map, uint32_t net) {
    uint64_t mixed = net * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32) * map->capacity >> 32);
}

static inline uint32_t tr_channel_map_next(const tr_channel_map *map, uint32_t at) {
    return at + 1 == map->capacity ? 0 : at + 1;
}

/* `nets` is by channel. Gives the place of the net's cell, or TR_NONE. */
static inline uint32_t tr_channel_map_place(const tr_channel_map *map, const uint32_t *nets, uint32_t net) {
    if (map->count == 0) return TR_NONE;
    uint32_t at = tr_channel_map_home(map, net);
    for (uint32_t probes = TR_PROBE; map->cells[at] >= probes; probes += TR_PROBE) {
        if (map->cells[at] - probes < TR_PROBE && nets[map->cells[at] - probes] == net) return at;
        at = tr_channel_map_next(map, at);
    }
    return TR_NONE;
}

/* TR_NONE if the net has no channel. */
static inline uint32_t tr_channel_map_get(const tr_channel_map *map, const uint32_t *nets, uint32_t net) {
    uint32_t at = tr_channel_map_place(map, nets, net);
    return at == TR_NONE ? TR_NONE : map->cells[at] % TR_PROBE;
}

/* Adding and removing need no memory while it holds at most `count`. */
void tr_channel_map_reserve(tr_channel_map *map, const uint32_t *nets, uint32_t count);
/* The channel's net must not be in it yet. */
void tr_channel_map_add(tr_channel_map *map, const uint32_t *nets, uint32_t channel_id);
void tr_channel_map_remove(tr_channel_map *map, const uint32_t *nets, uint32_t channel_id);
void tr_channel_map_clear(tr_channel_map *map);

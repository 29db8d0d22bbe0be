#include "server/world/navigation/tile_cache.h"

#include "base/checked_record.h"
#include "base/memory.h"
#include "base/try.h"
#include "base/u64_map.h"

static const char TAG[] = "troupe-navmesh";

typedef struct generation {
    tr_u64_map offsets;
    tr_string tiles; /* each after its size, as a uint32_t */
} generation;

/* Two generations stand in for an order of use: a tile that is found in the old one is copied to the young. */
struct tr_tile_cache {
    generation young, old;
    size_t bytes_max;
};

static void generation_free(generation *tiles) {
    tr_u64_map_free(&tiles->offsets);
    tr_string_free(&tiles->tiles);
}

static bool generation_get(const generation *tiles, uint64_t key, tr_string *out) {
    uint32_t offset = tr_u64_map_get(&tiles->offsets, key), size;
    if (offset == TR_NONE) return false;
    memcpy(&size, tiles->tiles.data + offset, sizeof size);
    tr_string_append(out, tiles->tiles.data + offset + sizeof size, size);
    return true;
}

tr_tile_cache *tr_tile_cache_create(size_t bytes_max) {
    tr_tile_cache *cache = tr_alloc(1, sizeof *cache);
    cache->bytes_max = bytes_max;
    return cache;
}

void tr_tile_cache_destroy(tr_tile_cache *cache) {
    generation_free(&cache->young);
    generation_free(&cache->old);
    free(cache);
}

void tr_tile_cache_put(tr_tile_cache *cache, uint64_t key, tr_bytes tile) {
    generation *young = &cache->young;
    if (tr_u64_map_get(&young->offsets, key) != TR_NONE) return;
    if (young->tiles.length + young->offsets.capacity * sizeof(tr_u64_map_cell) + tile.size > cache->bytes_max / 2) {
        generation_free(&cache->old);
        cache->old = *young;
        *young = (generation){0};
    }
    uint32_t size = (uint32_t)tile.size;
    tr_u64_map_put(&young->offsets, key, young->tiles.length);
    tr_string_append(&young->tiles, (const char *)&size, sizeof size);
    tr_string_append(&young->tiles, tr_bytes_chars(tile), size);
}

bool tr_tile_cache_get(tr_tile_cache *cache, uint64_t key, tr_string *out) {
    uint32_t start = out->length;
    if (generation_get(&cache->young, key, out)) return true;
    if (!generation_get(&cache->old, key, out)) return false;
    tr_tile_cache_put(cache, key, (tr_bytes){(const uint8_t *)tr_string_text(out) + start, out->length - start});
    return true;
}

tr_status tr_tile_cache_read(tr_tile_cache *cache, tr_bytes file, tr_error *error) {
    tr_unpacker in = tr_unpacker_make(file.data, file.size), item;
    TR_TRY(tr_checked_record_take_head(&in, TAG, &(uint32_t){TR_NAVMESH_VERSION}, &item, error));
    while (in.at < in.end) {
        if (tr_checked_record_take(&in, &item) != TR_CHECKED_RECORD_WHOLE)
            return tr_fail(error, TR_ERR_INVALID, "it is damaged after %td bytes", in.at - file.data);
        tr_unpack_tuple(&item, 2);
        uint64_t key = tr_unpack_uint(&item);
        tr_bytes tile = tr_unpack_binary(&item);
        if (!tr_unpack_finished(&item)) return tr_fail(error, TR_ERR_INVALID, "it holds something that is no tile");
        tr_tile_cache_put(cache, key, tile);
    }
    return TR_OK;
}

void tr_tile_file_begin(tr_string *out) {
    uint32_t opened = tr_checked_record_open(out);
    tr_checked_record_write_head(out, TAG, TR_NAVMESH_VERSION, 0);
    tr_checked_record_seal(out, opened);
}

void tr_tile_file_add(tr_string *out, uint64_t key, tr_bytes tile) {
    uint32_t opened = tr_checked_record_open(out);
    tr_pack_array(out, 2);
    tr_pack_uint(out, key);
    tr_pack_binary(out, tile.data, tile.size);
    tr_checked_record_seal(out, opened);
}

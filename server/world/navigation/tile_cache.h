/* Baked tiles, by a hash of all that they were baked from, and the files that keep them between runs.
 *
 * A file is checked records: a head, ["troupe-navmesh", 1, {}], and then [key, bytes] for each tile. The bytes are
 * Detour's, and are empty for a tile without floor. */
#pragma once

#include <troupe/string.h>

#include "base/bytes.h"
#include "base/export.h"

/* It rises with any change to how tiles are baked, and is part of each key. */
enum { TR_NAVMESH_VERSION = 1 };

/* For one thread at a time. */
typedef struct tr_tile_cache tr_tile_cache;

/* Beyond `bytes_max`, it forgets the half that was used longest ago. */
TR_INTERNAL tr_tile_cache *tr_tile_cache_create(size_t bytes_max);
TR_INTERNAL void tr_tile_cache_destroy(tr_tile_cache *cache);
/* Appends the tile to `out`, if it has it. */
bool tr_tile_cache_get(tr_tile_cache *cache, uint64_t key, tr_string *out);
void tr_tile_cache_put(tr_tile_cache *cache, uint64_t key, tr_bytes tile);

/* Takes a file's tiles, up to the first that is damaged. */
TR_INTERNAL tr_status tr_tile_cache_read(tr_tile_cache *cache, tr_bytes file, tr_error *error);
void tr_tile_file_begin(tr_string *out);
void tr_tile_file_add(tr_string *out, uint64_t key, tr_bytes tile);

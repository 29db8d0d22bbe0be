/* The levels that games have asked for. Each file is read once, on a worker thread, and shared by all its worlds. */
#pragma once

#include "server/host/host.h"

typedef struct tr_level_cache tr_level_cache;

tr_level_cache *tr_level_cache_create(tr_host *host);
/* It frees itself as the loop runs on. */
void tr_level_cache_close(tr_level_cache *cache);

/* TR_ERR_FULL while it is being read: ask again in the next tick. The level is lent until the tick ends. */
tr_status tr_level_cache_get(tr_level_cache *cache, const char *path, tr_level **level, tr_error *error);
/* After all who were waiting have asked again: forgets the failures, so that a mended file is read anew, and the levels
 * that have gone unused the longest, if there are too many. */
void tr_level_cache_end_tick(tr_level_cache *cache);

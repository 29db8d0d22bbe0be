#include "server/services/instances/level_cache.h"

enum { LEVELS_KEPT = 256 };

typedef struct entry {
    char *path;
    tr_level *level; /* NULL if it could not be read */
    tr_error error;
    uint64_t used_tick;
} entry;

struct tr_level_cache {
    tr_host *host;
    TR_VECTOR(entry) entries;
    uv_work_t work;
    const tr_game *game;
    entry loading; /* one at a time, since libuv's few workers also write the saves */
    bool is_loading, is_closed;
};

tr_level_cache *tr_level_cache_create(tr_host *host) {
    tr_level_cache *cache = tr_alloc(1, sizeof *cache);
    *cache = (tr_level_cache){.host = host, .work.data = cache, .game = tr_host_game(host)->game};
    return cache;
}

static void remove_entry(tr_level_cache *cache, uint32_t index) {
    free(cache->entries.items[index].path);
    tr_level_release(cache->entries.items[index].level);
    tr_vector_swap_remove(&cache->entries, index);
}

void tr_level_cache_close(tr_level_cache *cache) {
    cache->is_closed = true;
    if (cache->is_loading) return;
    while (cache->entries.count) remove_entry(cache, 0);
    tr_vector_free(&cache->entries);
    free(cache);
}

static void load_on_worker(uv_work_t *work) {
    tr_level_cache *cache = work->data;
    cache->loading.level = tr_level_load(cache->game, cache->loading.path, &cache->loading.error);
}

static void on_loaded(uv_work_t *work, int unused) {
    (void)unused;
    tr_level_cache *cache = work->data;
    cache->is_loading = false;
    tr_vector_push(&cache->entries, cache->loading);
    if (cache->is_closed) tr_level_cache_close(cache);
}

tr_status tr_level_cache_get(tr_level_cache *cache, const char *path, tr_level **level, tr_error *error) {
    for (uint32_t i = 0; i < cache->entries.count; i++) {
        entry *known = &cache->entries.items[i];
        if (strcmp(known->path, path) != 0) continue;
        known->used_tick = tr_host_tick(cache->host);
        *level = known->level;
        return known->level ? TR_OK : tr_fail(error, TR_ERR_NOT_FOUND, "%s", known->error.message);
    }
    if (!cache->is_loading) {
        cache->is_loading = true;
        cache->loading = (entry){.path = tr_strdup(path), .used_tick = tr_host_tick(cache->host)};
        uv_queue_work(tr_host_loop(cache->host), &cache->work, load_on_worker, on_loaded);
    }
    return TR_ERR_FULL;
}

void tr_level_cache_end_tick(tr_level_cache *cache) {
    for (uint32_t i = cache->entries.count; i-- > 0;) {
        if (!cache->entries.items[i].level) remove_entry(cache, i);
    }
    if (cache->entries.count <= LEVELS_KEPT) return;
    uint32_t oldest = 0;
    for (uint32_t i = 1; i < cache->entries.count; i++) {
        if (cache->entries.items[i].used_tick < cache->entries.items[oldest].used_tick) oldest = i;
    }
    remove_entry(cache, oldest);
}

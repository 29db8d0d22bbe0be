/* Bakes navigation meshes on one of libuv's workers. Bakes take turns, a few tiles each, so that a door in one world
 * does not wait for another's whole level. The worker has the cache to itself, which all worlds share through it.
 *
 * The data folder keeps one file for each level and size of pawn, with the tiles of its last whole bake. */
#include "server/services/navigation/baker.h"

#include <inttypes.h>

#include "base/file.h"
#include "server/world/navigation/baking.h"

enum { TILES_PER_TURN = 4, CACHE_BYTES_MAX = 512 << 20, FILE_BYTES_MAX = CACHE_BYTES_MAX / 2 };

typedef struct job {
    tr_world *world; /* NULL once it has closed */
    tr_bake *bake;
    bool has_read_file, is_done;
    uint64_t baking_ns;
} job;

typedef struct baker {
    tr_host *host;
    tr_log *log;
    tr_file_name folder;
    tr_tile_cache *cache;
    TR_VECTOR(job) waiting; /* at most one for each mesh of each world */
    uv_work_t work;
    job current; /* the worker's, but for its `world` */
    bool is_working, is_stopping;
} baker;

static tr_file_name file_of(const baker *self, const tr_bake *bake) {
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64 ".navmesh", tr_bake_file_key(bake));
    return tr_file_in(self->folder.text, name);
}

static void read_file(const baker *self, const tr_bake *bake) {
    tr_file_name path = file_of(self, bake);
    char *bytes;
    size_t size;
    tr_error error;
    tr_status status = tr_file_read_regular(path.text, FILE_BYTES_MAX, &bytes, &size, &error);
    if (status == TR_ERR_NOT_FOUND) return;
    if (status == TR_OK) {
        status = tr_tile_cache_read(self->cache, (tr_bytes){(const uint8_t *)bytes, size}, &error);
        free(bytes);
    }
    if (status != TR_OK) tr_log_say(self->log, TR_LOG_WARNING, "%s will be baked again: %s", path.text, error.message);
}

static void write_file(const baker *self, const tr_bake *bake) {
    tr_string bytes = {0};
    tr_bake_write_file(bake, &bytes);
    tr_error error;
    if (tr_folder_make(self->folder.text, &error) != TR_OK ||
        tr_file_replace(file_of(self, bake).text, bytes.data, bytes.length, 0600, &error) != TR_OK) {
        tr_log_say(self->log, TR_LOG_WARNING, "a navigation mesh will be baked again at the next start: %s",
                   error.message);
    }
    tr_string_free(&bytes);
}

/* The file is read only if the cache lacks a tile, and written only if the file did too. */
static void take_turn(uv_work_t *work) {
    baker *self = work->data;
    job *current = &self->current;
    uint64_t began_ns = uv_hrtime();
    bool has_file = tr_bake_file_key(current->bake) != 0;
    if (has_file && !current->has_read_file && !tr_bake_step(current->bake, self->cache, 0))
        read_file(self, current->bake);
    current->has_read_file = true;
    current->is_done = tr_bake_step(current->bake, self->cache, TILES_PER_TURN);
    current->baking_ns += uv_hrtime() - began_ns;
    if (current->is_done && has_file && tr_bake_miss_count(current->bake)) write_file(self, current->bake);
}

static void destroy(baker *self) {
    for (uint32_t i = 0; i < self->waiting.count; i++) tr_bake_destroy(self->waiting.items[i].bake);
    tr_vector_free(&self->waiting);
    tr_tile_cache_destroy(self->cache);
    free(self);
}

static void take_bakes(baker *self, tr_world *world) {
    for (tr_bake *bake = tr_world_take_bake(world); bake; bake = tr_world_take_bake(world))
        tr_vector_push(&self->waiting, (job){.world = world, .bake = bake});
}

static void give_bake(baker *self, job done) {
    if (tr_bake_file_key(done.bake) && tr_bake_miss_count(done.bake)) {
        tr_log_say(self->log, TR_LOG_INFO, "baked %u tiles of a navigation mesh for world %s in %.2f s",
                   tr_bake_miss_count(done.bake), tr_world_name(done.world), (double)done.baking_ns / TR_NS_PER_S);
    }
    tr_world_give_bake(done.world, done.bake);
}

static void begin_turn(baker *self);

static void end_turn(uv_work_t *work, int status) {
    (void)status;
    baker *self = work->data;
    job current = self->current;
    self->is_working = false;
    if (!current.world || self->is_stopping) {
        tr_bake_destroy(current.bake);
    } else if (current.is_done) {
        give_bake(self, current);
    } else {
        tr_vector_push(&self->waiting, current);
    }
    if (self->is_stopping) {
        destroy(self);
    } else {
        begin_turn(self);
    }
}

static void begin_turn(baker *self) {
    if (self->is_working || self->waiting.count == 0) return;
    self->current = self->waiting.items[0];
    self->waiting.count--;
    memmove(self->waiting.items, self->waiting.items + 1, self->waiting.count * sizeof(job));
    self->is_working = true;
    uv_queue_work(tr_host_loop(self->host), &self->work, take_turn, end_turn);
}

static void after_tick(void *state) {
    baker *self = state;
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) take_bakes(self, worlds->items[i]->world);
    begin_turn(self);
}

static void world_closing(void *state, tr_hosted_world *hosted) {
    baker *self = state;
    if (self->current.world == hosted->world) self->current.world = NULL;
    for (uint32_t i = self->waiting.count; i-- > 0;) {
        if (self->waiting.items[i].world != hosted->world) continue;
        tr_bake_destroy(self->waiting.items[i].bake);
        tr_vector_swap_remove(&self->waiting, i);
    }
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    baker *self = *state = tr_alloc(1, sizeof *self);
    self->host = host;
    self->log = tr_host_log(host);
    self->folder = tr_file_in(tr_host_settings(host)->server.data, "navigation");
    self->cache = tr_tile_cache_create(CACHE_BYTES_MAX);
    self->work.data = self;
    return TR_OK;
}

static void stop(void *state) {
    baker *self = state;
    self->is_stopping = true;
    if (!self->is_working) destroy(self);
}

const tr_service tr_baker_service = {
    .start = start, .world_closing = world_closing, .after_tick = after_tick, .stop = stop};

/* When worlds are saved and restored. One save is written at a time, on a worker thread, in the order of taking. */
#include <inttypes.h>

#include "base/try.h"
#include "server/host/host.h"
#include "server/services/saves/open_worlds.h"
#include "server/services/saves/save_folder.h"
#include "server/services/saves/saves.h"
#include "server/services/saves/snapshot.h"

/* Up to here, encoding a world costs the tick less than a fork would. */
enum { SMALL_OBJECTS = 2048, SMALL_BYTES = 512 * 1024 };

typedef struct kept_world {
    const tr_world *world;
    uint64_t saved_ns; /* or opened */
    uint32_t last_size;
    tr_waiters waiters; /* for a snapshot that has yet to be taken */
    char *level_file;   /* of a world that is on the roster, or else NULL */
} kept_world;

typedef struct save_job {
    char world[64];
    tr_file_name folder, path;
    bool has_snapshot, closes; /* without one, it only sees to the roster */
    tr_snapshot snapshot;
    char *level_file;
    uint32_t keep;
    uint64_t began_ns, held_ns;
    tr_write_result stored;
    tr_waiters waiters;
    bool is_last; /* of a daemon that is stopping */
} save_job;

typedef struct saves {
    uv_work_t work;
    tr_host *host;
    tr_save_plan *plan;
    TR_VECTOR(kept_world) worlds;
    TR_VECTOR(save_job *) jobs;
    save_job *writing;       /* the first of them */
    tr_shelved_save opening; /* from world_opening to world_opened */
    bool has_ticked, stopped;
} saves;

static tr_file_name saves_folder(const tr_host *host) {
    return tr_file_in(tr_host_settings(host)->server.data, "saves");
}

static tr_file_name folder_of(const tr_host *host, const char *world) {
    return tr_file_in(saves_folder(host).text, world);
}

static kept_world *find_world(const saves *self, const tr_world *world) {
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        if (self->worlds.items[i].world == world) return &self->worlds.items[i];
    }
    return NULL;
}

static void destroy(saves *self) {
    if (self->plan) tr_save_plan_destroy(self->plan);
    tr_shelved_save_free(&self->opening);
    for (uint32_t i = 0; i < self->worlds.count; i++) free(self->worlds.items[i].level_file);
    tr_vector_free(&self->worlds);
    tr_vector_free(&self->jobs);
    free(self);
}

static void store_snapshot(save_job *job) {
    if (tr_snapshot_collect(&job->snapshot, &job->stored.error) == TR_OK) {
        tr_shelf_store(job->folder.text, &job->snapshot.bytes, job->keep, &job->path, &job->stored.error);
    }
    job->stored.path = job->path.text;
    job->stored.bytes = job->snapshot.bytes.length;
    tr_string_free(&job->snapshot.bytes);
}

/* Every save sees to the roster, so that a failure there is made good by the next. */
static void write_on_worker(uv_work_t *work) {
    save_job *job = ((saves *)work->data)->writing;
    if (job->has_snapshot) store_snapshot(job);
    tr_error *error = job->stored.error.status == TR_OK ? &job->stored.error : &(tr_error){0};
    if (job->closes) {
        tr_roster_remove(job->folder.text, error);
    } else if (job->level_file) {
        tr_roster_add(job->folder.text, job->level_file, error);
    }
}

static void report(const saves *self, const save_job *job) {
    tr_host *host = self->host;
    if (job->stored.error.status != TR_OK) {
        tr_host_counters(host)->saves_failed++;
        if (job->is_last) tr_host_note_failure(host);
        tr_log_write(tr_host_log(host), (tr_log_entry){.level = TR_LOG_ERROR, .world = job->world},
                     "the save failed, and the older ones stand: %s", job->stored.error.message);
        return;
    }
    if (!job->has_snapshot) return;
    tr_host_counters(host)->saves++;
    tr_log_level level = job->waiters.count || job->is_last ? TR_LOG_INFO : TR_LOG_DEBUG;
    tr_log_write(tr_host_log(host), (tr_log_entry){.level = level, .world = job->world},
                 "saved %s: %" PRIu64 " bytes in %.1f ms, %.1f ms of them between ticks", job->path.text,
                 job->stored.bytes, (double)(uv_hrtime() - job->began_ns) / TR_NS_PER_MS,
                 (double)job->held_ns / TR_NS_PER_MS);
}

static void note_size(const saves *self, const save_job *job) {
    const tr_hosted_world *hosted = tr_host_find_world(self->host, job->world);
    kept_world *kept = hosted ? find_world(self, hosted->world) : NULL;
    if (kept && job->has_snapshot) kept->last_size = (uint32_t)job->stored.bytes;
}

static void write_next(saves *self);

static void on_written(uv_work_t *work, int unused) {
    (void)unused;
    saves *self = work->data;
    save_job *job = self->writing;
    self->writing = NULL;
    tr_vector_remove_item(&self->jobs, job);
    report(self, job);
    note_size(self, job);
    tr_waiters_tell(&job->waiters, &job->stored);
    free(job->level_file);
    free(job);
    write_next(self);
    if (self->stopped && !self->writing) destroy(self);
}

static void write_next(saves *self) {
    if (self->writing || self->jobs.count == 0) return;
    self->writing = self->jobs.items[0];
    uv_queue_work(tr_host_loop(self->host), &self->work, write_on_worker, on_written);
}

static bool is_large(const kept_world *kept) {
    tr_world_stats stats = tr_world_get_stats(kept->world);
    return stats.actors + stats.components > SMALL_OBJECTS || kept->last_size > SMALL_BYTES;
}

/* It must be filled in before write_next. */
static save_job *add_job(saves *self, const kept_world *kept) {
    save_job *job = tr_alloc(1, sizeof *job);
    snprintf(job->world, sizeof job->world, "%s", tr_world_name(kept->world));
    job->folder = folder_of(self->host, job->world);
    job->level_file = kept->level_file ? tr_strdup(kept->level_file) : NULL;
    tr_vector_push(&self->jobs, job);
    return job;
}

static void take_snapshot(saves *self, kept_world *kept, save_job *job) {
    tr_host *host = self->host;
    job->has_snapshot = true;
    job->keep = tr_host_settings(host)->save.keep;
    job->stored.tick = tr_host_tick(host);
    job->is_last = self->stopped;
    job->waiters = kept->waiters;
    kept->waiters = (tr_waiters){0};

    kept->saved_ns = job->began_ns = uv_hrtime();
    if (!tr_snapshot_take(&job->snapshot, self->plan, kept->world, !self->stopped && is_large(kept))) {
        tr_log_say(tr_host_log(host), TR_LOG_WARNING, "a save held up the tick, because the daemon cannot fork: %m");
    }
    job->held_ns = uv_hrtime() - job->began_ns;
}

static void save(saves *self, kept_world *kept) {
    take_snapshot(self, kept, add_job(self, kept));
    write_next(self);
}

/* Of the worlds that are asked for or due, the one that has gone longest without. */
static kept_world *choose_world(const saves *self) {
    uint64_t interval_ns = tr_host_settings(self->host)->save.interval * TR_NS_PER_S, now_ns = uv_hrtime();
    kept_world *chosen = NULL;
    for (kept_world *kept = self->worlds.items; kept < self->worlds.items + self->worlds.count; kept++) {
        bool is_due = kept->waiters.count || (interval_ns && now_ns - kept->saved_ns >= interval_ns);
        if (is_due && (!chosen || kept->saved_ns < chosen->saved_ns)) chosen = kept;
    }
    return chosen;
}

static void after_tick(void *state) {
    saves *self = state;
    self->has_ticked = true;
    kept_world *chosen = self->writing || self->worlds.count == 0 ? NULL : choose_world(self);
    if (chosen) save(self, chosen);
}

static save_job *last_job_for(const saves *self, const char *world) {
    for (uint32_t i = self->jobs.count; i-- > 0;) {
        if (strcmp(self->jobs.items[i]->world, world) == 0) return self->jobs.items[i];
    }
    return NULL;
}

static tr_status load(const tr_host *host, const char *world, tr_level *level, tr_shelved_save *loaded,
                      tr_error *error) {
    tr_file_name folder = folder_of(host, world);
    tr_shelf_options options = {.folder = folder.text,
                                .world = world,
                                .game = tr_host_game(host)->game,
                                .level = level,
                                .accepts_loss = tr_host_settings(host)->save.accept_data_loss,
                                .only_checks = !tr_host_net(host),
                                .log = tr_host_log(host)};
    return tr_shelf_load(&options, loaded, error);
}

static tr_status check_world(tr_host *host, const char *world, tr_level *level, tr_error *error) {
    tr_shelved_save loaded;
    tr_status status = load(host, world, level ? level : tr_host_game(host)->level, &loaded, error);
    tr_shelved_save_free(&loaded);
    return status;
}

static tr_status check(tr_host *host, tr_error *error) {
    if (!tr_host_settings(host)->save.enabled) return TR_OK;
    for (tr_world_cursor world = {0}; tr_settings_next_world(tr_host_settings(host), &world);) {
        TR_TRY(check_world(host, world.name, NULL, error));
    }
    return tr_roster_visit(host, saves_folder(host).text, check_world, error);
}

static tr_status reopen_world(tr_host *host, const char *world, tr_level *level, tr_error *error) {
    return tr_host_open_world(host, world, level, NULL, error);
}

static tr_status worlds_opened(void *state, tr_error *error) {
    tr_host *host = ((saves *)state)->host;
    if (!tr_host_settings(host)->save.enabled) return TR_OK;
    return tr_roster_visit(host, saves_folder(host).text, reopen_world, error);
}

void tr_saves_enrol(tr_host *host, const tr_world *world, const char *level_file) {
    saves *self = tr_host_service_state(host, &tr_save_service);
    kept_world *kept = find_world(self, world);
    if (!kept) return;
    kept->level_file = tr_strdup(level_file);
    add_job(self, kept);
    write_next(self);
}

static tr_status world_opening(void *state, tr_world_options *options, tr_error *error) {
    saves *self = state;
    tr_host *host = self->host;
    if (!self->plan) return TR_OK;
    if (last_job_for(self, options->name)) return tr_fail(error, TR_ERR_STATE, "%s is being saved", options->name);

    tr_shelved_save_free(&self->opening);
    tr_status status = load(host, options->name, options->level, &self->opening, error);
    if (!self->opening.save) return status;
    tr_save_fill_options(self->opening.save, (float)tr_host_settings(host)->save.rejoin, options);
    return tr_host_pass_ids(host, tr_save_last_id(self->opening.save), error);
}

static tr_status world_opened(void *state, tr_hosted_world *hosted, tr_error *error) {
    (void)error;
    saves *self = state;
    tr_shelved_save_free(&self->opening);
    if (self->plan) tr_vector_push(&self->worlds, (kept_world){.world = hosted->world, .saved_ns = uv_hrtime()});
    return TR_OK;
}

static void world_closing(void *state, tr_hosted_world *hosted) {
    saves *self = state;
    kept_world *kept = find_world(self, hosted->world);
    if (!kept) return;
    save_job *job = add_job(self, kept);
    job->closes = true;
    if (self->has_ticked) take_snapshot(self, kept, job);
    write_next(self);
    free(kept->level_file);
    tr_vector_swap_remove(&self->worlds, kept - self->worlds.items);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    saves *self = *state = tr_alloc(1, sizeof *self);
    self->work.data = self;
    self->host = host;
    if (tr_host_settings(host)->save.enabled) self->plan = tr_save_plan_create(tr_host_game(host)->game);
    return TR_OK;
}

/* A start that failed saves nothing, so that trying again and again pushes out no older save. */
static void stop(void *state) {
    saves *self = state;
    self->stopped = true;
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        if (self->has_ticked || self->worlds.items[i].waiters.count) save(self, &self->worlds.items[i]);
    }
    if (!self->writing) destroy(self);
}

const tr_service tr_save_service = {
    .check = check,
    .start = start,
    .worlds_opened = worlds_opened,
    .world_opening = world_opening,
    .world_opened = world_opened,
    .world_closing = world_closing,
    .after_tick = after_tick,
    .stop = stop,
};

tr_status tr_saves_request(tr_host *host, const tr_world *world, tr_waiter waiter, tr_error *error) {
    kept_world *kept = find_world(tr_host_service_state(host, &tr_save_service), world);
    if (!kept) return tr_fail(error, TR_ERR_STATE, "saving is switched off; see save.enabled");
    tr_vector_push(&kept->waiters, waiter);
    return TR_OK;
}

bool tr_saves_await_closed(tr_host *host, const char *name, tr_waiter waiter) {
    save_job *job = last_job_for(tr_host_service_state(host, &tr_save_service), name);
    if (!job || tr_host_find_world(host, name)) return false;
    tr_vector_push(&job->waiters, waiter);
    return true;
}

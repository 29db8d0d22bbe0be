/* Where a world comes from when it opens, and what must be on the disk before it has opened or closed. */
#include <assert.h>

#include "base/try.h"
#include "server/services/saves/internal.h"
#include "server/services/saves/open_worlds.h"

tr_kept_world *tr_saves_find(const tr_saves *self, const tr_hosted_world *hosted) {
    for (uint32_t i = self->worlds.count; i-- > 0;) {
        if (self->worlds.items[i]->hosted == hosted) return self->worlds.items[i];
    }
    return NULL;
}

tr_load_options tr_saves_load_options(const tr_host *host, const char *world, tr_level *level, tr_file_name *folder) {
    const tr_settings *settings = tr_host_settings(host);
    const tr_loaded_game *game = tr_host_game(host);
    *folder = tr_file_in(tr_file_in(settings->server.data, "saves").text, world);
    return (tr_load_options){.folder = folder->text,
                             .world = world,
                             .save = {.game = game->game,
                                      .level = level,
                                      .level_was_given = level != game->level || (*settings->server.level &&
                                                                                  tr_world_is_in_settings(host, world)),
                                      .rejoin_s = (float)settings->save.rejoin},
                             .accepts_loss = settings->save.accept_data_loss,
                             .only_checks = !tr_host_net(host),
                             .log = tr_host_log(host)};
}

static tr_status check_world(tr_host *host, const char *world, const char *level_file, tr_level *level,
                             const tr_instance *instance, tr_error *error) {
    (void)level_file, (void)instance;
    tr_loaded_save loaded;
    tr_file_name folder;
    tr_load_options options = tr_saves_load_options(host, world, level ? level : tr_host_game(host)->level, &folder);
    tr_status status = tr_world_folder_load(&options, &loaded, error);
    tr_loaded_save_free(&loaded);
    return status;
}

tr_status tr_saves_check(tr_host *host, tr_error *error) {
    const tr_settings *settings = tr_host_settings(host);
    if (!settings->save.enabled) return TR_OK;
    for (tr_world_cursor world = {0}; tr_settings_next_world(settings, &world);) {
        TR_TRY(check_world(host, world.name, NULL, NULL, NULL, error));
    }
    return tr_open_worlds_visit(host, tr_file_in(settings->server.data, "saves").text, check_world, error);
}

static tr_status reopen_world(tr_host *host, const char *world, const char *level_file, tr_level *level,
                              const tr_instance *instance, tr_error *error) {
    tr_hosted_world *opened;
    TR_TRY(tr_host_open_instance(host, world, level, instance, &opened, error));
    tr_saves_find(tr_host_service_state(host, &tr_save_service), opened)->level_file =
        tr_strdup(level_file ? level_file : "");
    return TR_OK;
}

tr_status tr_saves_worlds_opened(void *state, tr_error *error) {
    tr_saves *self = state;
    tr_status status = self->plan ? tr_open_worlds_visit(self->host, self->folder.text, reopen_world, error) : TR_OK;
    tr_checkpoint_free(&self->recovered);
    return status;
}

static tr_checkpoint_world *find_recovered(const tr_saves *self, const char *name) {
    for (uint32_t i = 0; i < self->recovered.worlds.count; i++) {
        if (strcmp(self->recovered.worlds.items[i].name, name) == 0) return &self->recovered.worlds.items[i];
    }
    return NULL;
}

tr_status tr_saves_world_opening(void *state, tr_world_options *options, tr_error *error) {
    tr_saves *self = state;
    if (!self->plan || (options->instance && options->instance->is_transient)) return TR_OK;
    tr_loaded_save_free(&self->opening);
    tr_checkpoint_world *recovered = find_recovered(self, options->name);
    tr_file_name folder;
    tr_load_options load = tr_saves_load_options(self->host, options->name, options->level, &folder);
    if (recovered) {
        load.read_number = recovered->save;
        load.read = &recovered->encoded;
    }
    TR_TRY(tr_world_folder_load(&load, &self->opening, error));
    tr_save *save = self->opening.save;
    if (!save) return TR_OK;
    if (recovered && recovered->save == self->opening.number) tr_save_set_clock_ticks(save, recovered->clock_ticks);
    tr_save_fill_options(save, options);
    return tr_host_pass_ids(self->host, tr_save_last_id(save), error);
}

tr_status tr_saves_world_opened(void *state, tr_hosted_world *hosted, tr_error *error) {
    (void)error;
    tr_saves *self = state;
    if (!self->plan || tr_world_is_transient(hosted->world)) return TR_OK;
    tr_kept_world *kept = tr_alloc(1, sizeof *kept);
    *kept = (tr_kept_world){
        .hosted = hosted, .stage = TR_STAGE_OPEN, .last_number = self->opening.last_number, .entry = TR_NONE};
    tr_vector_push(&self->worlds, kept);
    tr_loaded_save_free(&self->opening);
    tr_host_remove_duplicate_players(self->host, hosted);
    return TR_OK;
}

void tr_saves_world_closing(void *state, tr_hosted_world *hosted) {
    tr_saves *self = state;
    tr_kept_world *kept = tr_saves_find(self, hosted);
    if (!kept) return;
    assert(kept->entry == TR_NONE && kept->waiting.count + kept->closing.count == 0);
    tr_vector_remove_item(&self->worlds, kept);
    free(kept->level_file);
    tr_string_free(&kept->prepared);
    free(kept);
}

/* It forgets the world itself, because a service that has stopped hears no hook. */
static void close_world(tr_saves *self, const tr_kept_world *kept) {
    tr_hosted_world *hosted = kept->hosted;
    tr_saves_world_closing(self, hosted);
    tr_host_close_world(self->host, hosted);
}

typedef struct marker_job {
    uv_work_t work;
    tr_saves *saves;
    tr_kept_world *kept;
    tr_file_name folder;
    json_t *instance; /* or NULL */
    tr_waiter waiter;
    tr_write_result result;
} marker_job;

static void write_marker(uv_work_t *work) {
    marker_job *job = work->data;
    tr_open_worlds_replace(job->folder.text, job->kept->level_file, job->instance, &job->result.error);
}

static void on_marker_written(uv_work_t *work, int unused) {
    (void)unused;
    marker_job *job = work->data;
    tr_saves *self = job->saves;
    job->kept->stage = TR_STAGE_OPEN;
    job->kept->hosted->is_hidden = false;
    job->result.path = strrchr(job->folder.text, '/') + 1;
    if (job->result.error.status != TR_OK) {
        close_world(self, job->kept);
        if (self->stopped) job->result.error.status = TR_ERR_CLOSED;
    }
    job->waiter.done(job->waiter.user, &job->result);
    json_decref(job->instance);
    free(job);
    self->worlds_opening--;
    tr_saves_advance_stop(self);
}

void tr_saves_keep_open(tr_saves *self, tr_hosted_world *hosted, const char *level_file, tr_waiter waiter) {
    tr_kept_world *kept = tr_saves_find(self, hosted);
    kept->level_file = tr_strdup(level_file);
    kept->stage = TR_STAGE_OPENING;
    hosted->is_hidden = true;
    marker_job *job = tr_alloc(1, sizeof *job);
    *job = (marker_job){.work.data = job,
                        .saves = self,
                        .kept = kept,
                        .folder = tr_file_in(self->folder.text, tr_world_name(hosted->world)),
                        .instance = tr_open_worlds_describe(tr_world_instance(hosted->world)),
                        .waiter = waiter};
    self->worlds_opening++;
    uv_queue_work(tr_host_loop(self->host), &job->work, write_marker, on_marker_written);
}

static void keep_after_all(tr_kept_world *kept, const tr_write_result *result) {
    if (kept->stage == TR_STAGE_EMPTIED) tr_world_suspend(kept->hosted->world, kept->was_suspended);
    kept->hosted->is_hidden = kept->hosted->is_closing = false;
    kept->stage = TR_STAGE_OPEN;
    tr_waiters_tell(&kept->closing, result);
}

static void empty(tr_saves *self, tr_kept_world *kept) {
    kept->hosted->is_hidden = true;
    kept->stage = TR_STAGE_EMPTIED;
    tr_host_empty_world(self->host, kept->hosted);
    kept->was_suspended = tr_world_is_suspended(kept->hosted->world);
    tr_world_suspend(kept->hosted->world, true);
}

void tr_saves_close_world(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter) {
    tr_saves *self = tr_host_service_state(host, &tr_save_service);
    tr_kept_world *kept = tr_saves_find(self, hosted);
    tr_vector_push(&kept->closing, waiter);
    kept->stage = TR_STAGE_PROBING;
    kept->hosted->is_closing = true;
    if (!tr_world_player_at(hosted->world, 0, &(uint64_t){0})) empty(self, kept);
}

void tr_saves_advance_closing(tr_saves *self, tr_kept_world *kept, const tr_write_result *result) {
    bool was_last_save = self->checkpoint.worlds.items[kept->entry].closes;
    kept->entry = TR_NONE;
    if (result->error.status != TR_OK) {
        keep_after_all(kept, result);
    } else if (was_last_save) {
        tr_waiters closing = kept->closing;
        kept->closing = (tr_waiters){0};
        close_world(self, kept);
        tr_waiters_tell(&closing, result);
    } else if (kept->stage == TR_STAGE_PROBING) {
        empty(self, kept);
    }
}

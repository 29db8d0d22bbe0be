/* An opening waits for its level, opens its world or finds it, waits until that is visible, has its party admitted, and
 * then moves it. Each step gives TR_ERR_FULL to be asked again in the next tick, and fails the job with any other
 * error.
 */
#include "base/try.h"
#include "server/services/instances/internal.h"
#include "server/services/saves/saves.h"

enum { OPENINGS_MAX = TR_WORLDS_MAX };

/* No further world is made in a tick once this has gone on making them. */
static const uint64_t OPENING_SLICE_NS = 2 * TR_NS_PER_MS;

void tr_openings_take(tr_instances *self, tr_hosted_world *from) {
    tr_counters *counters = tr_host_counters(self->host);
    counters->opens_failed += tr_world_take_jobs(from->world, TR_QUEUE_WORLDS, &self->taken);
    for (uint32_t i = 0; i < self->taken.count; i++) {
        tr_job *job = self->taken.items[i];
        if (self->openings.count < OPENINGS_MAX) {
            tr_vector_push(&self->openings, (tr_opening){.job = job, .from = from, .began_ns = uv_hrtime()});
            continue;
        }
        counters->opens_failed++;
        tr_world_fail_job(from->world, job, TR_FAILURE_BUSY, "too many worlds are being opened");
        tr_job_destroy(job);
    }
    self->taken.count = 0;
}

void tr_instances_send_party(tr_host *host, tr_job *job, tr_hosted_world *opened, tr_waiter waiter) {
    tr_instances *self = tr_host_service_state(host, &tr_instances_service);
    job->open.must_be_open = true;
    tr_string_set(&job->open.name, tr_world_name(opened->world));
    tr_vector_push(&self->openings, (tr_opening){job, NULL, waiter, opened, true, uv_hrtime()});
}

/* Also one that is hidden. */
static tr_hosted_world *find_named(const tr_host *host, const char *name) {
    const tr_hosted_world_list *worlds = tr_host_worlds(host);
    for (uint32_t i = 0; *name && i < worlds->count; i++) {
        if (strcmp(tr_world_name(worlds->items[i]->world), name) == 0) return worlds->items[i];
    }
    return NULL;
}

static tr_status get_level(const tr_instances *self, tr_job *job, tr_string *path, tr_level **level) {
    *level = NULL;
    if (!job->open.level.length) return TR_OK;
    tr_game_level_path(tr_host_game(self->host)->game, job->open.level.data, path);
    tr_error cause;
    tr_status status = tr_level_cache_get(self->levels, path->data, level, &cause);
    if (status == TR_ERR_NOT_FOUND) tr_job_fail(job, TR_FAILURE_NOT_FOUND, "%s", cause.message);
    return status;
}

static void on_saved_world_opened(void *host, const tr_write_result *result) {
    if (result->error.status == TR_OK || result->error.status == TR_ERR_CLOSED) return;
    tr_log_say(tr_host_log(host), TR_LOG_ERROR, "a world could not be opened: %s", result->error.message);
    const tr_instances *self = tr_host_service_state(host, &tr_instances_service);
    for (uint32_t i = 0; i < self->openings.count; i++) {
        tr_job *job = self->openings.items[i].job;
        if (job->open.must_be_open && strcmp(tr_string_text(&job->open.name), result->path) == 0)
            tr_job_fail(job, TR_FAILURE_REFUSED, "%s", result->error.message);
    }
}

/* One that is saved is not there yet afterwards, and is found by its name once it is. */
static tr_status open_world(const tr_instances *self, tr_opening *opening, tr_level *level, const char *path) {
    tr_open_job *open = &opening->job->open;
    const char *name = open->name.length ? open->name.data : NULL;
    tr_error cause;
    tr_status status = !open->instance.is_transient && tr_host_settings(self->host)->save.enabled
                           ? tr_saves_open_world(self->host, tr_string_text(&open->name), level, path, &open->instance,
                                                 (tr_waiter){on_saved_world_opened, self->host}, &cause)
                           : tr_host_open_instance(self->host, name, level, &open->instance, &opening->to, &cause);
    if (status != TR_OK) {
        tr_job_fail(opening->job, status == TR_ERR_LIMIT ? TR_FAILURE_BUSY : TR_FAILURE_REFUSED, "%s", cause.message);
        return TR_ERR_STATE;
    }
    opening->has_opened = open->must_be_open = true;
    if (!opening->to) return TR_ERR_FULL;
    tr_string_set(&open->name, tr_world_name(opening->to->world));
    return TR_OK;
}

static tr_status find_or_open(const tr_instances *self, tr_opening *opening, uint64_t *opening_ns) {
    tr_job *job = opening->job;
    const char *name = tr_string_text(&job->open.name);
    opening->to = *name || !job->open.must_be_open ? find_named(self->host, name) : tr_host_find_world(self->host, "");
    if (opening->to) return TR_OK;
    if (tr_host_is_opening(self->host, name)) return TR_ERR_FULL;
    if (job->open.must_be_open) {
        tr_job_fail(job, TR_FAILURE_NOT_FOUND, "there is no world %s", name);
        return TR_ERR_NOT_FOUND;
    }
    tr_string path = {0};
    tr_level *level;
    tr_status status = get_level(self, job, &path, &level);
    if (status == TR_OK && *opening_ns >= OPENING_SLICE_NS) status = TR_ERR_FULL;
    uint64_t began_ns = uv_hrtime();
    if (status == TR_OK) status = open_world(self, opening, level, tr_string_text(&path));
    *opening_ns += status == TR_OK ? uv_hrtime() - began_ns : 0;
    tr_string_free(&path);
    return status;
}

static tr_status admit_party(tr_instances *self, const tr_opening *opening) {
    const tr_hosted_world_list *hosted = tr_host_worlds(self->host);
    self->worlds.count = 0;
    for (uint32_t i = 0; opening->job->open.party.count && i < hosted->count; i++)
        tr_vector_push(&self->worlds, hosted->items[i]->world);
    return tr_party_admit(opening->job, opening->to->world, self->worlds.items, self->worlds.count);
}

/* A world that is closing is waited out, and then opened anew. */
static tr_status advance(tr_instances *self, tr_opening *opening, uint64_t *opening_ns) {
    if (!opening->to) TR_TRY(find_or_open(self, opening, opening_ns));
    const tr_hosted_world *to = opening->to;
    if (to->is_hidden || to->is_closing || to->is_evicting) return TR_ERR_FULL;
    tr_open_job_set_answer(opening->job, to->world, !opening->has_opened);
    return admit_party(self, opening);
}

static void tell_operator(const tr_opening *opening) {
    tr_write_result result = {0};
    if (opening->job->failure != TR_FAILURE_NONE)
        tr_fail(&result.error, TR_ERR_STATE, "%s", opening->job->error.message);
    if (opening->waiter.done) opening->waiter.done(opening->waiter.user, &result);
}

static bool is_unused(const tr_hosted_world *hosted) {
    return tr_world_is_transient(hosted->world) && !tr_world_player_count(hosted->world);
}

static void finish(const tr_instances *self, const tr_opening *opening) {
    tr_job *job = opening->job;
    if (opening->from) tr_world_finish_job(opening->from->world, job);
    if (job->failure == TR_FAILURE_NONE) {
        tr_host_move_party(self->host, &job->open, opening->to);
    } else {
        tr_host_counters(self->host)->opens_failed++;
        if (opening->to && opening->has_opened && is_unused(opening->to)) opening->to->is_evicting = true;
    }
    tell_operator(opening);
    tr_job_destroy(job);
}

/* Gives whether it has ended. A hidden world may have had its last save, so its code must not run. */
static bool take_step(tr_instances *self, tr_opening *opening, uint64_t *opening_ns) {
    if (opening->from && opening->from->is_hidden) return false;
    if (opening->from) tr_job_fail_if_withdrawn(opening->job, opening->from->world);
    if (opening->job->failure == TR_FAILURE_NONE && advance(self, opening, opening_ns) == TR_ERR_FULL) {
        if (tr_elapsed(opening->began_ns, uv_hrtime()) < opening->job->timeout_ns) return false;
        tr_job_fail(opening->job, TR_FAILURE_TIMED_OUT, "the world was not ready for the party in time");
    }
    finish(self, opening);
    return true;
}

void tr_openings_advance(tr_instances *self) {
    uint64_t opening_ns = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < self->openings.count; i++) {
        tr_opening opening = self->openings.items[i];
        if (!take_step(self, &opening, &opening_ns)) self->openings.items[kept++] = opening;
    }
    self->openings.count = kept;
}

void tr_openings_forget_world(tr_instances *self, const tr_hosted_world *hosted) {
    for (uint32_t i = 0; i < self->openings.count; i++) {
        tr_opening *opening = &self->openings.items[i];
        if (opening->from == hosted) {
            tr_job_fail_if_withdrawn(opening->job, hosted->world);
            opening->from = NULL;
        }
        if (opening->to != hosted) continue;
        opening->to = NULL;
        opening->has_opened = false;
        tr_party_forget_admissions(&opening->job->open);
    }
}

bool tr_openings_await_world(const tr_instances *self, const tr_hosted_world *hosted) {
    for (uint32_t i = 0; i < self->openings.count; i++) {
        if (self->openings.items[i].to == hosted) return true;
    }
    return false;
}

void tr_openings_abandon(tr_instances *self) {
    while (self->openings.count) {
        tr_opening opening = tr_vector_pop(&self->openings);
        tr_job_fail(opening.job, TR_FAILURE_RESTARTED, TR_SHUTDOWN_REASON);
        tell_operator(&opening);
        tr_job_destroy(opening.job);
    }
    tr_vector_free(&self->openings);
}

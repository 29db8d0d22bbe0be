/* When checkpoints are taken, and who hears of them. One is stored at a time, on a worker thread. */
#include <inttypes.h>

#include "base/try.h"
#include "server/services/saves/internal.h"
#include "server/services/saves/manifest.h"

/* Among many worlds a fork is dear: each of them then faults on the pages that its next tick writes. So there, saves of
 * small worlds are made on the loop, those of idle ones over the ticks before the checkpoint. */
enum { MANY_WORLDS = 256, SMALL_OBJECTS = 500, SLICES_PER_PERIOD = 8 };

static bool needs_save(const tr_kept_world *kept) {
    return !kept->save || kept->waiting.count || kept->stage == TR_STAGE_EMPTIED ||
           tr_world_change_count(kept->hosted->world) != kept->change_count;
}

static uint32_t objects_in(const tr_world *world) {
    tr_world_stats stats = tr_world_get_stats(world);
    return stats.actors + stats.components;
}

/* Gives whether it needs another tick. */
static bool prepare_idle_worlds(tr_saves *self) {
    if (self->worlds.count < MANY_WORLDS) return false;
    uint64_t end_ns = uv_hrtime() + TR_NS_PER_S / tr_host_settings(self->host)->server.tick_rate / SLICES_PER_PERIOD;
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        tr_kept_world *kept = self->worlds.items[i];
        const tr_world *world = kept->hosted->world;
        if (kept->prepared.length || kept->stage != TR_STAGE_OPEN || !needs_save(kept)) continue;
        if (!tr_world_is_idle(world) || objects_in(world) > SMALL_OBJECTS) continue;
        tr_save_write(self->plan, world, &kept->prepared);
        kept->prepared_count = tr_world_change_count(world);
        if (uv_hrtime() >= end_ns) return true;
    }
    return false;
}

/* Only the clock may have moved since, which the manifest holds. */
static tr_string take_prepared(tr_kept_world *kept) {
    const tr_world *world = kept->hosted->world;
    bool is_current = kept->stage == TR_STAGE_OPEN && tr_world_change_count(world) == kept->prepared_count &&
                      !tr_world_wants_checkpoint(world) && !kept->waiting.count;
    if (!is_current) tr_string_free(&kept->prepared);
    tr_string prepared = kept->prepared;
    kept->prepared = (tr_string){0};
    return prepared;
}

static bool is_worth_a_fork(const tr_checkpoint *checkpoint) {
    uint64_t objects = 0;
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (world->to_encode && !world->encoded.length) objects += objects_in(world->to_encode);
    }
    return checkpoint->worlds.count < MANY_WORLDS || objects > SMALL_OBJECTS;
}

static void add_world(tr_checkpoint *checkpoint, tr_kept_world *kept) {
    tr_world *world = kept->hosted->world;
    bool has_changed = needs_save(kept);
    if (has_changed) {
        kept->save = ++kept->last_number;
        kept->written_in = checkpoint->number;
        kept->change_count = tr_world_change_count(world);
    }
    tr_checkpoint_world entry = {.save = kept->save,
                                 .clock_ticks = tr_world_clock_ticks(world),
                                 .is_written = kept->written_in == checkpoint->number,
                                 .level_file = kept->level_file ? tr_strdup(kept->level_file) : NULL,
                                 .encoded = take_prepared(kept),
                                 .to_encode = has_changed ? world : NULL,
                                 .closes = kept->stage == TR_STAGE_EMPTIED};
    snprintf(entry.name, sizeof entry.name, "%s", tr_world_name(world));
    kept->entry = checkpoint->worlds.count;
    tr_vector_push(&checkpoint->worlds, entry);
    kept->storing = kept->waiting;
    kept->waiting = (tr_waiters){0};
    tr_world_begin_checkpoint(world);
}

static void store_on_worker(uv_work_t *work) {
    tr_saves *self = work->data;
    self->error = (tr_error){0};
    tr_checkpoint_store(&self->checkpoint, self->folder.text, self->keep, &self->error);
}

static void report(const tr_saves *self) {
    tr_host *host = self->host;
    if (self->error.status != TR_OK) {
        tr_host_counters(host)->saves_failed++;
        if (self->is_last) tr_host_note_failure(host);
        tr_log_say(tr_host_log(host), TR_LOG_ERROR, "the save failed, and the older ones stand: %s",
                   self->error.message);
        return;
    }
    uint64_t written = 0, bytes = 0;
    for (uint32_t i = 0; i < self->checkpoint.worlds.count; i++) {
        written += self->checkpoint.worlds.items[i].to_encode != NULL;
        bytes += self->checkpoint.worlds.items[i].size;
    }
    tr_host_counters(host)->saves += written;
    uint64_t took_ns = uv_hrtime() - self->began_ns, interval_ns = tr_host_settings(host)->save.interval * TR_NS_PER_S;
    bool is_late = interval_ns && took_ns > interval_ns;
    tr_log_say(tr_host_log(host),
               is_late         ? TR_LOG_WARNING
               : self->is_last ? TR_LOG_INFO
                               : TR_LOG_DEBUG,
               "saved %" PRIu64 " of %u worlds: %" PRIu64 " bytes in %.1f ms, %.1f ms of them between ticks%s", written,
               self->checkpoint.worlds.count, bytes, (double)took_ns / TR_NS_PER_MS,
               (double)self->held_ns / TR_NS_PER_MS, is_late ? "; that is longer than save.interval" : "");
}

static void tell_world(tr_saves *self, tr_kept_world *kept) {
    const tr_checkpoint_world *entry = &self->checkpoint.worlds.items[kept->entry];
    bool is_durable = self->error.status == TR_OK;
    if (!is_durable && entry->to_encode) kept->save = 0;
    /* After a world's last save, the requests that it holds are answered when it is restored. */
    if (!is_durable || !(self->is_last || entry->closes)) tr_world_end_checkpoint(kept->hosted->world, is_durable);
    if (kept->storing.count || kept->hosted->is_closing) {
        tr_file_name path = tr_save_path(tr_file_in(self->folder.text, entry->name).text, entry->save);
        tr_write_result result = {self->error, path.text, self->checkpoint.tick, entry->size};
        tr_waiters_tell(&kept->storing, &result);
        if (kept->hosted->is_closing) {
            tr_saves_advance_closing(self, kept, &result);
            return;
        }
    }
    kept->entry = TR_NONE;
}

static void on_stored(uv_work_t *work, int unused) {
    (void)unused;
    tr_saves *self = work->data;
    report(self);
    tr_saves_unsaved_end_checkpoint(self);
    for (uint32_t i = self->worlds.count; i-- > 0;) {
        if (self->worlds.items[i]->entry != TR_NONE) tell_world(self, self->worlds.items[i]);
    }
    if (self->players) tr_player_commit_end(self->players, &(tr_write_result){.error = self->error});
    tr_checkpoint_free(&self->checkpoint);
    self->is_storing = false;
    tr_saves_advance_stop(self);
}

static void take_checkpoint(tr_saves *self) {
    tr_host *host = self->host;
    self->began_ns = uv_hrtime();
    tr_host_run_transfers(host);
    tr_saves_unsaved_begin_checkpoint(self);
    self->keep = self->plan ? tr_host_settings(host)->save.keep : 0;
    bool has_rows = self->players && tr_player_commit_begin(self->players, self->keep, self->is_last);
    bool has_changed = has_rows;
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        has_changed |= self->worlds.items[i]->stage != TR_STAGE_OPENING && needs_save(self->worlds.items[i]);
    }
    /* If only clocks have moved, it replaces the last, so that a quiet hour pushes out no checkpoint to go back to. */
    self->last_number += has_changed;
    self->checkpoint =
        (tr_checkpoint){.number = self->last_number, .tick = tr_host_tick(host), .players = self->players};
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        if (self->worlds.items[i]->stage != TR_STAGE_OPENING) add_world(&self->checkpoint, self->worlds.items[i]);
    }
    bool in_child = has_changed && !self->stopped && (has_rows || is_worth_a_fork(&self->checkpoint));
    if (!tr_checkpoint_take(&self->checkpoint, self->plan, self->folder.text, in_child)) {
        tr_log_say(tr_host_log(host), TR_LOG_WARNING, "a save held up the tick, because the daemon cannot fork: %m");
    }
    self->held_ns = uv_hrtime() - self->began_ns;
    self->is_storing = true;
    uv_queue_work(tr_host_loop(host), &self->work, store_on_worker, on_stored);
}

static bool is_due(const tr_saves *self) {
    uint64_t interval_ns = tr_host_settings(self->host)->save.interval * TR_NS_PER_S;
    if (interval_ns && uv_hrtime() - self->began_ns >= interval_ns) return true;
    if (self->players && tr_player_commit_is_due(self->players)) return true;
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        const tr_kept_world *kept = self->worlds.items[i];
        if (kept->stage == TR_STAGE_OPENING) continue;
        if (kept->waiting.count || kept->hosted->is_closing || tr_world_wants_checkpoint(kept->hosted->world))
            return true;
    }
    return tr_saves_unsaved_wants_checkpoint(self);
}

static void refuse_requests(const tr_host *host) {
    const tr_hosted_world_list *worlds = tr_host_worlds(host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        tr_world_begin_checkpoint(worlds->items[i]->world);
        tr_world_end_checkpoint(worlds->items[i]->world, false);
    }
}

static void after_tick(void *state) {
    tr_saves *self = state;
    self->has_ticked = true;
    tr_saves_continue_restores(self);
    if (!self->plan && !self->players) {
        refuse_requests(self->host);
    } else if (!self->is_storing && is_due(self) && !prepare_idle_worlds(self)) {
        take_checkpoint(self);
    }
}

static void destroy(tr_saves *self) {
    if (self->plan) tr_save_plan_destroy(self->plan);
    tr_loaded_save_free(&self->opening);
    tr_checkpoint_free(&self->recovered);
    while (self->worlds.count) tr_saves_world_closing(self, self->worlds.items[self->worlds.count - 1]->hosted);
    tr_vector_free(&self->worlds);
    free(self);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    tr_file_name folder = tr_file_in(tr_host_settings(host)->server.data, "saves");
    bool is_enabled = tr_host_settings(host)->save.enabled;
    tr_checkpoint recovered = {0};
    tr_player_store *players = tr_host_player_store(host);
    if (is_enabled) TR_TRY(tr_manifests_recover(folder.text, players, tr_host_log(host), &recovered, error));
    tr_host_resume_at(host, recovered.tick);

    tr_saves *self = tr_alloc(1, sizeof *self);
    *self = (tr_saves){.host = host,
                       .folder = folder,
                       .plan = is_enabled ? tr_save_plan_create(tr_host_game(host)->game) : NULL,
                       .players = players,
                       .recovered = recovered,
                       .work.data = self,
                       .last_number = recovered.number,
                       .began_ns = uv_hrtime()};
    *state = self;
    return TR_OK;
}

static bool has_waiters(const tr_saves *self) {
    for (uint32_t i = 0; i < self->worlds.count; i++) {
        if (self->worlds.items[i]->waiting.count || self->worlds.items[i]->hosted->is_closing) return true;
    }
    return false;
}

/* A start that failed saves nothing, so that trying again and again pushes out no older save. */
void tr_saves_advance_stop(tr_saves *self) {
    if (!self->stopped || self->is_storing || self->worlds_opening) return;
    if (has_waiters(self) || ((self->plan || self->players) && self->has_ticked && !self->is_last)) {
        self->is_last = true;
        take_checkpoint(self);
    } else {
        destroy(self);
    }
}

static void stop(void *state) {
    tr_saves *self = state;
    self->stopped = true;
    tr_saves_abandon_restores(self);
    tr_saves_advance_stop(self);
}

const tr_service tr_save_service = {
    .check = tr_saves_check,
    .start = start,
    .worlds_opened = tr_saves_worlds_opened,
    .world_opening = tr_saves_world_opening,
    .world_opened = tr_saves_world_opened,
    .world_closing = tr_saves_world_closing,
    .after_tick = after_tick,
    .stop = stop,
};

void tr_saves_request(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter) {
    tr_vector_push(&tr_saves_find(tr_host_service_state(host, &tr_save_service), hosted)->waiting, waiter);
}

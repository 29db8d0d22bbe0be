/* Opens a lasting world while others run. A worker reads and checks its save, and the loop restores it in slices
 * between ticks. So its game code never runs beside another world's, unless --threads says so.
 *
 *     read --> restore --> join the host, hidden --> write open.json --> visible
 */
#include "base/try.h"
#include "server/services/saves/internal.h"

enum { SLICES_PER_PERIOD = 8 }; /* the share of a tick's period that all restoring may take */

struct tr_opening_world {
    uv_work_t work;
    tr_saves *saves;
    char *name, *level_file;
    tr_instance instance;
    tr_world_options options;
    tr_waiter waiter;

    /* The worker's, until it has read. */
    tr_file_name folder;
    tr_load_options load;
    tr_loaded_save loaded;
    tr_error error;

    tr_world *world; /* while it is restored */
};

static void end_opening(tr_opening_world *self) {
    tr_saves *saves = self->saves;
    tr_host_end_reservation(saves->host, self->name);
    if (self->error.status != TR_OK)
        self->waiter.done(self->waiter.user, &(tr_write_result){.error = self->error, .path = self->name});
    tr_loaded_save_free(&self->loaded);
    tr_level_release(self->options.level);
    tr_instance_free(&self->instance);
    free(self->name);
    free(self->level_file);
    free(self);
    saves->worlds_opening--;
}

static void join_host(tr_opening_world *self) {
    tr_saves *saves = self->saves;
    tr_hosted_world *hosted;
    saves->opening.last_number = self->loaded.last_number;
    if (tr_host_add_world(saves->host, self->world, &hosted, &self->error) == TR_OK)
        tr_saves_keep_open(saves, hosted, self->level_file, self->waiter);
    end_opening(self);
}

static void read_on_worker(uv_work_t *work) {
    tr_opening_world *self = work->data;
    if (tr_world_folder_load(&self->load, &self->loaded, &self->error) == TR_OK) self->error.status = TR_OK;
}

static void on_read(uv_work_t *work, int unused) {
    (void)unused;
    tr_opening_world *self = work->data;
    tr_saves *saves = self->saves;
    tr_save *save = self->loaded.save;
    if (saves->stopped) tr_fail(&self->error, TR_ERR_CLOSED, TR_SHUTDOWN_REASON);
    if (self->error.status == TR_OK && save) tr_host_pass_ids(saves->host, tr_save_last_id(save), &self->error);
    if (self->error.status != TR_OK) {
        end_opening(self);
        tr_saves_advance_stop(saves);
        return;
    }
    tr_world_options options = self->options;
    if (save) tr_save_fill_options(save, &options);
    self->world = tr_host_create_world(saves->host, options);
    if (save) {
        tr_vector_push(&saves->restoring, self);
    } else {
        join_host(self);
    }
}

tr_status tr_saves_open_world(tr_host *host, const char *name, tr_level *level, const char *level_file,
                              const tr_instance *instance, tr_waiter waiter, tr_error *error) {
    char *own_name = tr_strdup(name);
    tr_world_options options = {.name = own_name, .level = level, .instance = instance, .restores_gradually = true};
    tr_status status = tr_host_reserve_world(host, &options, error);
    if (status != TR_OK) {
        free(own_name);
        return status;
    }
    tr_opening_world *self = tr_alloc(1, sizeof *self);
    *self = (tr_opening_world){.work.data = self,
                               .saves = tr_host_service_state(host, &tr_save_service),
                               .name = own_name,
                               .level_file = tr_strdup(level_file),
                               .options = options,
                               .waiter = waiter};
    tr_level_retain(options.level);
    if (instance) {
        self->instance = tr_instance_copy(instance);
        self->options.instance = &self->instance;
    }
    self->load = tr_saves_load_options(host, own_name, options.level, &self->folder);
    self->saves->worlds_opening++;
    uv_queue_work(tr_host_loop(host), &self->work, read_on_worker, on_read);
    return TR_OK;
}

/* They take turns by the tick, so a small world does not wait for a large one. */
void tr_saves_continue_restores(tr_saves *self) {
    if (self->restoring.count == 0) return;
    uint64_t period_ns = TR_NS_PER_S / tr_host_settings(self->host)->server.tick_rate;
    uint64_t end_ns = uv_hrtime() + period_ns / SLICES_PER_PERIOD, tick = tr_host_tick(self->host);
    do {
        tr_opening_world *opening = self->restoring.items[tick % self->restoring.count];
        if (tr_world_continue_restore(opening->world, tick)) continue;
        tr_vector_remove_item(&self->restoring, opening);
        join_host(opening);
    } while (self->restoring.count && uv_hrtime() < end_ns);
}

/* A world that is half restored cannot be taken apart, so each is finished first. Its save stands. */
void tr_saves_abandon_restores(tr_saves *self) {
    while (self->restoring.count) {
        tr_opening_world *opening = tr_vector_pop(&self->restoring);
        while (tr_world_continue_restore(opening->world, tr_host_tick(self->host))) continue;
        tr_world_destroy_saved(opening->world);
        tr_fail(&opening->error, TR_ERR_CLOSED, TR_SHUTDOWN_REASON);
        end_opening(opening);
    }
    tr_vector_free(&self->restoring);
}

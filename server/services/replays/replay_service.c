/* When worlds are recorded, and the way of their bytes to the disk, which is through a worker thread. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "server/daemon/services.h"
#include "server/host/storage.h"
#include "server/services/replays/replay_writer.h"

#define WRITE_INTERVAL_NS (100 * TR_NS_PER_MS)
#define SYNC_INTERVAL_NS (5 * TR_NS_PER_S)

enum { BACKLOG_MAX = 256 << 20 };

/* One replay file. It frees itself once it is closed. */
typedef struct reel {
    uv_work_t work;
    struct recorder *recorder; /* NULL once recording has ended */
    tr_daemon *daemon;
    const tr_world *world;
    tr_recording recording;
    tr_file_name path;
    tr_string backlog;
    tr_waiters starting, stopping;
    tr_stored stored;
    uint64_t written_ns;
    bool is_writing;

    /* The worker's, while it writes. */
    tr_string writing;
    tr_error failure;
    int file;
    uint64_t synced_ns;
    bool closes;
} reel;

typedef struct recorder {
    tr_daemon *daemon;
    TR_VECTOR(reel *) reels;
    bool records_all; /* the setting, as it was last acted on */
    uint32_t begun;
} recorder;

static tr_status write_out(reel *self) {
    const char *path = self->path.text;
    if (self->file < 0) {
        if (tr_folder_make(tr_folder_of(path).text, &self->failure) != TR_OK) return TR_ERR_IO;
        self->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    bool done = self->file >= 0 && tr_write_all(self->file, self->writing.data, self->writing.length);
    if (done && (self->closes || uv_hrtime() - self->synced_ns >= SYNC_INTERVAL_NS)) {
        done = fdatasync(self->file) == 0 && (self->synced_ns || tr_folder_sync(tr_folder_of(path).text));
        self->synced_ns = uv_hrtime();
    }
    return done ? TR_OK : tr_fail(&self->failure, TR_ERR_IO, "cannot write %s: %m", path);
}

static void write_on_worker(uv_work_t *work) {
    reel *self = work->data;
    if (self->failure.status == TR_OK) write_out(self);
    if (self->closes && self->file >= 0) close(self->file);
}

static void end_recording(reel *self) {
    if (!self->recorder) return;
    tr_recording_end(&self->recording, &self->backlog);
    tr_list_remove(&self->recorder->reels, self);
    self->recorder = NULL;
}

static void finish(reel *self) {
    tr_daemon *daemon = self->daemon;
    const tr_stored *stored = &self->stored;
    if (stored->error.status == TR_OK) {
        tr_log_say(daemon->log, TR_LOG_INFO, "recorded %s: %" PRIu64 " bytes", stored->path, stored->bytes);
    } else {
        daemon->counters.replays_failed++;
        tr_log_say(daemon->log, TR_LOG_ERROR, "the replay %s ends early: %s", stored->path, stored->error.message);
    }
    tr_waiters_tell(&self->stopping, stored);
    tr_string_free(&self->backlog);
    tr_string_free(&self->writing);
    free(self);
}

static void write_backlog(reel *self);

static void on_written(uv_work_t *work, int unused) {
    (void)unused;
    reel *self = work->data;
    self->is_writing = false;
    if (self->failure.status != TR_OK) {
        self->stored.error = self->failure;
        end_recording(self);
    }
    tr_waiters_tell(&self->starting, &self->stored);
    if (self->closes) {
        finish(self);
    } else if (!self->recorder) {
        write_backlog(self);
    }
}

static void write_backlog(reel *self) {
    if (self->is_writing) return;
    tr_string spare = self->writing;
    self->writing = self->backlog;
    self->backlog = spare;
    tr_string_set(&self->backlog, "");
    self->stored.bytes += self->writing.length;
    self->stored.tick = self->recording.tick;
    self->closes = !self->recorder;
    self->is_writing = true;
    self->written_ns = uv_hrtime();
    uv_queue_work(&self->daemon->loop, &self->work, write_on_worker, on_written);
}

static void stop_reel(reel *self) {
    end_recording(self);
    write_backlog(self);
}

static tr_file_name name_file(recorder *self, const tr_world *world) {
    char name[160], date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    snprintf(name, sizeof name, "replays/%s-%s-%u-%u.replay", tr_world_name(world), date, self->daemon->epoch,
             ++self->begun);
    return tr_file_in(self->daemon->settings.server.data, name);
}

static reel *start_reel(recorder *self, const tr_world *world) {
    reel *made = tr_alloc(1, sizeof *made);
    *made = (reel){.work.data = made, .recorder = self, .daemon = self->daemon, .world = world, .file = -1};
    made->path = name_file(self, world);
    made->stored.path = made->path.text;
    tr_vector_push(&self->reels, made);
    tr_recording_start(&made->recording, self->daemon->game, world, tr_unix_s(), &made->backlog);
    tr_log_write(self->daemon->log, (tr_log_entry){.level = TR_LOG_INFO, .world = tr_world_name(world)},
                 "recording to %s", made->path.text);
    write_backlog(made);
    return made;
}

static reel *find_reel(const recorder *self, const tr_world *world) {
    for (uint32_t i = 0; i < self->reels.count; i++) {
        if (self->reels.items[i]->world == world) return self->reels.items[i];
    }
    return NULL;
}

static tr_status record_tick(reel *self, tr_error *error) {
    const tr_settings *settings = &self->daemon->settings;
    if (self->backlog.length > BACKLOG_MAX) return tr_fail(error, TR_ERR_IO, "the disk is 256 MiB behind");
    if (self->stored.bytes >> 20 >= settings->replay.size_max) {
        return tr_fail(error, TR_ERR_LIMIT, "it has reached replay.size_max");
    }
    uint64_t checkpoint_ticks = (uint64_t)settings->replay.checkpoint_interval * settings->server.tick_rate;
    return tr_recording_add_tick(&self->recording, self->daemon->cadence.tick, checkpoint_ticks, &self->backlog, error);
}

static void stop_all(recorder *self) {
    while (self->reels.count) stop_reel(self->reels.items[self->reels.count - 1]);
}

static void follow_setting(recorder *self) {
    const tr_daemon *daemon = self->daemon;
    if (self->records_all == daemon->settings.replay.record) return;
    self->records_all = daemon->settings.replay.record;
    if (!self->records_all) stop_all(self);
    for (uint32_t i = 0; self->records_all && i < daemon->worlds.count; i++) {
        if (!find_reel(self, daemon->worlds.items[i]->world)) start_reel(self, daemon->worlds.items[i]->world);
    }
}

static void after_tick(void *state) {
    recorder *self = state;
    for (uint32_t i = self->reels.count; i-- > 0;) {
        reel *running = self->reels.items[i];
        if (record_tick(running, &running->stored.error) != TR_OK) {
            stop_reel(running);
        } else if (running->backlog.length && uv_hrtime() - running->written_ns >= WRITE_INTERVAL_NS) {
            write_backlog(running);
        }
    }
    follow_setting(self);
}

static tr_status world_opened(void *state, tr_hosted_world *hosted, tr_error *error) {
    (void)error;
    recorder *self = state;
    if (self->records_all) start_reel(self, hosted->world);
    return TR_OK;
}

static void world_closing(void *state, tr_hosted_world *hosted) {
    reel *running = find_reel(state, hosted->world);
    if (running) stop_reel(running);
}

static tr_status start(tr_daemon *daemon, void **state, tr_error *error) {
    (void)error;
    recorder *self = *state = tr_alloc(1, sizeof *self);
    *self = (recorder){.daemon = daemon, .records_all = daemon->settings.replay.record};
    return TR_OK;
}

static void stop(void *state) {
    recorder *self = state;
    stop_all(self);
    tr_vector_free(&self->reels);
    free(self);
}

const tr_service tr_replay_service = {
    .start = start,
    .world_opened = world_opened,
    .world_closing = world_closing,
    .after_tick = after_tick,
    .stop = stop,
};

tr_status tr_replay_start(tr_daemon *daemon, tr_world *world, tr_waiter waiter, tr_error *error) {
    recorder *self = tr_services_state(daemon, &tr_replay_service);
    reel *running = find_reel(self, world);
    if (running) return tr_fail(error, TR_ERR_EXISTS, "it is already being recorded, to %s", running->path.text);
    running = start_reel(self, world);
    tr_vector_push(&running->starting, waiter);
    return TR_OK;
}

tr_status tr_replay_stop(tr_daemon *daemon, const tr_world *world, tr_waiter waiter, tr_error *error) {
    reel *running = find_reel(tr_services_state(daemon, &tr_replay_service), world);
    if (!running) return tr_fail(error, TR_ERR_STATE, "%s is not being recorded", tr_world_name(world));
    tr_vector_push(&running->stopping, waiter);
    stop_reel(running);
    return TR_OK;
}

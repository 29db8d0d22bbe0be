/* When worlds are recorded, and the way of their bytes to the disk, which is through a worker thread. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "server/services/replays/replay_writer.h"
#include "server/services/replays/replays.h"

#define WRITE_INTERVAL_NS (100 * TR_NS_PER_MS)
#define SYNC_INTERVAL_NS (5 * TR_NS_PER_S)

enum { BACKLOG_MAX = 256 << 20 };

/* One replay file. It frees itself once it is closed. */
typedef struct replay_file {
    uv_work_t work;
    struct replay_service *service; /* NULL once recording has ended */
    tr_host *host;
    const tr_world *world;
    tr_replay_writer recording;
    tr_file_name path;
    tr_string backlog;
    tr_waiters starting, stopping;
    tr_write_result stored;
    uint64_t written_ns;
    bool is_writing;

    /* The worker's, while it writes. */
    tr_string writing;
    tr_error failure;
    int file;
    uint64_t synced_ns;
    bool closes;
} replay_file;

typedef struct replay_service {
    tr_host *host;
    TR_VECTOR(replay_file *) files;
    bool records_all; /* the setting, as it was last acted on */
    uint32_t begun;
} replay_service;

static tr_status write_out(replay_file *self) {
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
    replay_file *self = work->data;
    if (self->failure.status == TR_OK) write_out(self);
    if (self->closes && self->file >= 0) close(self->file);
}

static void end_recording(replay_file *self) {
    if (!self->service) return;
    tr_replay_writer_end(&self->recording, &self->backlog);
    tr_vector_remove_item(&self->service->files, self);
    self->service = NULL;
}

static void finish(replay_file *self) {
    tr_host *host = self->host;
    const tr_write_result *stored = &self->stored;
    if (stored->error.status == TR_OK) {
        tr_log_say(tr_host_log(host), TR_LOG_INFO, "recorded %s: %" PRIu64 " bytes", stored->path, stored->bytes);
    } else {
        tr_host_counters(host)->replays_failed++;
        tr_log_say(tr_host_log(host), TR_LOG_ERROR, "the replay %s ends early: %s", stored->path,
                   stored->error.message);
    }
    tr_waiters_tell(&self->stopping, stored);
    tr_string_free(&self->backlog);
    tr_string_free(&self->writing);
    free(self);
}

static void write_backlog(replay_file *self);

static void on_written(uv_work_t *work, int unused) {
    (void)unused;
    replay_file *self = work->data;
    self->is_writing = false;
    if (self->failure.status != TR_OK) {
        self->stored.error = self->failure;
        end_recording(self);
    }
    tr_waiters_tell(&self->starting, &self->stored);
    if (self->closes) {
        finish(self);
    } else if (!self->service) {
        write_backlog(self);
    }
}

static void write_backlog(replay_file *self) {
    if (self->is_writing) return;
    tr_string spare = self->writing;
    self->writing = self->backlog;
    self->backlog = spare;
    tr_string_set(&self->backlog, "");
    self->stored.bytes += self->writing.length;
    self->stored.tick = self->recording.tick;
    self->closes = !self->service;
    self->is_writing = true;
    self->written_ns = uv_hrtime();
    uv_queue_work(tr_host_loop(self->host), &self->work, write_on_worker, on_written);
}

static void stop_file(replay_file *self) {
    end_recording(self);
    write_backlog(self);
}

static tr_file_name name_file(replay_service *self, const tr_world *world) {
    char name[160], date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    snprintf(name, sizeof name, "replays/%s-%s-%u-%u.replay", tr_world_name(world), date, tr_host_epoch(self->host),
             ++self->begun);
    return tr_file_in(tr_host_settings(self->host)->server.data, name);
}

static replay_file *start_file(replay_service *self, const tr_world *world) {
    replay_file *made = tr_alloc(1, sizeof *made);
    *made = (replay_file){.work.data = made, .service = self, .host = self->host, .world = world, .file = -1};
    made->path = name_file(self, world);
    made->stored.path = made->path.text;
    tr_vector_push(&self->files, made);
    tr_replay_writer_start(&made->recording, tr_host_game(self->host)->game, world, tr_unix_s(), &made->backlog);
    tr_log_write(tr_host_log(self->host), (tr_log_entry){.level = TR_LOG_INFO, .world = tr_world_name(world)},
                 "recording to %s", made->path.text);
    write_backlog(made);
    return made;
}

static replay_file *find_file(const replay_service *self, const tr_world *world) {
    for (uint32_t i = 0; i < self->files.count; i++) {
        if (self->files.items[i]->world == world) return self->files.items[i];
    }
    return NULL;
}

static tr_status record_tick(replay_file *self, tr_error *error) {
    const tr_settings *settings = tr_host_settings(self->host);
    if (self->backlog.length > BACKLOG_MAX) return tr_fail(error, TR_ERR_IO, "the disk is 256 MiB behind");
    if (self->stored.bytes >> 20 >= settings->replay.size_max) {
        return tr_fail(error, TR_ERR_LIMIT, "it has reached replay.size_max");
    }
    uint64_t checkpoint_ticks = (uint64_t)settings->replay.checkpoint_interval * settings->server.tick_rate;
    return tr_replay_writer_add_tick(&self->recording, tr_host_tick(self->host), checkpoint_ticks, &self->backlog,
                                     error);
}

static void stop_all(replay_service *self) {
    while (self->files.count) stop_file(self->files.items[self->files.count - 1]);
}

/* A transient world leaves nothing on disk unless that is asked for, since a game may open any number of them. */
static void record_if_wanted(replay_service *self, tr_world *world) {
    if (!self->records_all || find_file(self, world)) return;
    if (!tr_world_is_transient(world) || tr_host_settings(self->host)->replay.transient_worlds) start_file(self, world);
}

static void follow_setting(replay_service *self) {
    const tr_host *host = self->host;
    if (self->records_all == tr_host_settings(host)->replay.record) return;
    self->records_all = tr_host_settings(host)->replay.record;
    if (!self->records_all) stop_all(self);
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++)
        record_if_wanted(self, tr_host_worlds(host)->items[i]->world);
}

static void after_tick(void *state) {
    replay_service *self = state;
    for (uint32_t i = self->files.count; i-- > 0;) {
        replay_file *running = self->files.items[i];
        if (record_tick(running, &running->stored.error) != TR_OK) {
            stop_file(running);
        } else if (running->backlog.length && uv_hrtime() - running->written_ns >= WRITE_INTERVAL_NS) {
            write_backlog(running);
        }
    }
    follow_setting(self);
}

static tr_status world_opened(void *state, tr_hosted_world *hosted, tr_error *error) {
    (void)error;
    record_if_wanted(state, hosted->world);
    return TR_OK;
}

static void world_closing(void *state, tr_hosted_world *hosted) {
    replay_file *running = find_file(state, hosted->world);
    if (running) stop_file(running);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    replay_service *self = *state = tr_alloc(1, sizeof *self);
    *self = (replay_service){.host = host, .records_all = tr_host_settings(host)->replay.record};
    return TR_OK;
}

static void stop(void *state) {
    replay_service *self = state;
    stop_all(self);
    tr_vector_free(&self->files);
    free(self);
}

const tr_service tr_replay_service = {
    .start = start,
    .world_opened = world_opened,
    .world_closing = world_closing,
    .after_tick = after_tick,
    .stop = stop,
};

tr_status tr_replay_start(tr_host *host, tr_world *world, tr_waiter waiter, tr_error *error) {
    replay_service *self = tr_host_service_state(host, &tr_replay_service);
    replay_file *running = find_file(self, world);
    if (running) return tr_fail(error, TR_ERR_EXISTS, "it is already being recorded, to %s", running->path.text);
    running = start_file(self, world);
    tr_vector_push(&running->starting, waiter);
    return TR_OK;
}

tr_status tr_replay_stop(tr_host *host, const tr_world *world, tr_waiter waiter, tr_error *error) {
    replay_file *running = find_file(tr_host_service_state(host, &tr_replay_service), world);
    if (!running) return tr_fail(error, TR_ERR_STATE, "%s is not being recorded", tr_world_name(world));
    tr_vector_push(&running->stopping, waiter);
    stop_file(running);
    return TR_OK;
}

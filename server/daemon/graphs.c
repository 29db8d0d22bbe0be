/* Watches the folder of graphs. Changed files are read and compiled on another thread, and installed between ticks. */
#include "server/daemon/services.h"
#include "server/graph/world_support.h"
#include "server/host/worlds.h"

enum { LOOK_INTERVAL_MS = 250 };

typedef struct watcher {
    tr_daemon *daemon;
    uv_timer_t timer;
    uv_work_t work;
    bool working, stopping;

    /* The worker's, while it works. */
    uint64_t loaded_stamp, seen_stamp;
    tr_graph_revision *revision;
    tr_error error;
} watcher;

/* It waits for the folder to look the same twice, so as not to read files that are still being written. */
static void look(uv_work_t *work) {
    watcher *watch = work->data;
    const char *folder = tr_string_text(&watch->daemon->graph_folder);
    uint64_t stamp = tr_graph_folder_stamp(folder), before = watch->seen_stamp;
    watch->seen_stamp = stamp;
    if (stamp == watch->loaded_stamp || stamp != before) return;
    watch->loaded_stamp = stamp;
    tr_graph_files files;
    if (tr_graph_files_read(folder, &files, &watch->error) != TR_OK) return;
    watch->revision = tr_graph_set_revise(watch->daemon->graphs, files, &watch->error);
    tr_graph_files_free(&files);
}

static void free_watcher(uv_handle_t *timer) {
    free(timer->data);
}

static void install(tr_daemon *daemon, tr_graph_revision *revision) {
    tr_graph_set_install(daemon->graphs, revision);
    for (uint32_t i = 0; i < daemon->worlds.count; i++) tr_world_refresh_graphs(daemon->worlds.items[i]->world);
    tr_log_say(daemon->log, TR_LOG_INFO, "graphs reloaded from %s", tr_string_text(&daemon->graph_folder));
}

static void after_look(uv_work_t *work, int status) {
    (void)status;
    watcher *watch = work->data;
    watch->working = false;
    if (watch->stopping) {
        tr_graph_revision_discard(watch->revision);
        uv_close((uv_handle_t *)&watch->timer, free_watcher);
        return;
    }
    if (watch->revision) install(watch->daemon, watch->revision);
    if (watch->error.status != TR_OK) {
        tr_log_say(watch->daemon->log, TR_LOG_ERROR, "graphs not reloaded, the old ones go on: %s",
                   watch->error.message);
    }
    watch->revision = NULL;
    watch->error.status = TR_OK;
}

static void on_timer(uv_timer_t *timer) {
    watcher *watch = timer->data;
    if (!watch->working) watch->working = uv_queue_work(timer->loop, &watch->work, look, after_look) == 0;
}

static tr_status start(tr_daemon *daemon, void **state, tr_error *error) {
    (void)error;
    watcher *watch = *state = tr_alloc(1, sizeof *watch);
    watch->daemon = daemon;
    watch->loaded_stamp = daemon->graph_stamp;
    uv_timer_init(&daemon->loop, &watch->timer);
    watch->timer.data = watch->work.data = watch;
    bool has_graphs = tr_graph_set_count(daemon->graphs) > 0;
    if (has_graphs && daemon->settings.server.reload_graphs) {
        uv_timer_start(&watch->timer, on_timer, LOOK_INTERVAL_MS, LOOK_INTERVAL_MS);
    }
    return TR_OK;
}

static void stop(void *state) {
    watcher *watch = state;
    watch->stopping = true;
    uv_timer_stop(&watch->timer);
    if (!watch->working) uv_close((uv_handle_t *)&watch->timer, free_watcher);
}

const tr_service tr_graphs_service = {.start = start, .stop = stop};

/* Watches the folder of graphs. Changed files are read and compiled on another thread, and installed between ticks. */
#include "server/services/graphs/graph_reload.h"
#include "server/graph/world_support.h"

enum { LOOK_INTERVAL_MS = 250 };

typedef struct watcher {
    tr_host *host;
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
    const char *folder = tr_string_text(&tr_host_game(watch->host)->graph_folder);
    uint64_t stamp = tr_graph_folder_stamp(folder), before = watch->seen_stamp;
    watch->seen_stamp = stamp;
    if (stamp == watch->loaded_stamp || stamp != before) return;
    watch->loaded_stamp = stamp;
    tr_graph_files files;
    if (tr_graph_files_read(folder, &files, &watch->error) != TR_OK) return;
    watch->revision = tr_graph_set_revise(tr_host_game(watch->host)->graphs, files, &watch->error);
    tr_graph_files_free(&files);
}

static void free_watcher(uv_handle_t *timer) {
    free(timer->data);
}

static bool refuse_lost_waits(tr_host *host, const tr_graph_revision *revision) {
    tr_string losses = {0};
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        tr_world_list_lost_waits(tr_host_worlds(host)->items[i]->world, revision, &losses);
    }
    bool loses = losses.length > 0;
    if (loses) {
        tr_log_say(
            tr_host_log(host), TR_LOG_ERROR,
            "graphs not reloaded, the old ones go on: these waits would be lost, so save again once they are over: %s",
            losses.data);
    }
    tr_string_free(&losses);
    return loses;
}

static tr_status refresh(tr_world *world, void *user) {
    (void)user;
    tr_world_refresh_graphs(world);
    return TR_OK;
}

static void install(tr_host *host, tr_graph_revision *revision) {
    if (refuse_lost_waits(host, revision)) {
        tr_graph_revision_discard(revision);
        return;
    }
    tr_graph_set_install(tr_host_game(host)->graphs, revision);
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++)
        tr_world_run(tr_host_worlds(host)->items[i]->world, refresh, NULL);
    tr_log_say(tr_host_log(host), TR_LOG_INFO, "graphs reloaded from %s",
               tr_string_text(&tr_host_game(host)->graph_folder));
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
    /* A world that is being restored is not yet among those that a reload brings up to date. So it is read again later.
     */
    if (watch->revision && tr_host_is_opening(watch->host, NULL)) {
        tr_graph_revision_discard(watch->revision);
        watch->revision = NULL;
        watch->loaded_stamp = ~watch->seen_stamp;
    }
    if (watch->revision) install(watch->host, watch->revision);
    if (watch->error.status != TR_OK) {
        tr_log_say(tr_host_log(watch->host), TR_LOG_ERROR, "graphs not reloaded, the old ones go on: %s",
                   watch->error.message);
    }
    watch->revision = NULL;
    watch->error.status = TR_OK;
}

static void on_timer(uv_timer_t *timer) {
    watcher *watch = timer->data;
    if (!watch->working) watch->working = uv_queue_work(timer->loop, &watch->work, look, after_look) == 0;
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    watcher *watch = *state = tr_alloc(1, sizeof *watch);
    watch->host = host;
    watch->loaded_stamp = tr_host_game(host)->graph_stamp;
    uv_timer_init(tr_host_loop(host), &watch->timer);
    watch->timer.data = watch->work.data = watch;
    bool has_graphs =
        tr_graph_set_count(tr_host_game(host)->graphs) > 0 || tr_graph_set_table_at(tr_host_game(host)->graphs, 0);
    if (has_graphs && tr_host_settings(host)->server.reload_graphs) {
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

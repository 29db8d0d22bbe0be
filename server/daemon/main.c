/* trouped: its settings, its services, its signals and its exit status. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/try.h"
#include "server/host/lifecycle.h"
#include "server/services/admin/admin.h"
#include "server/services/graphs/graph_reload.h"
#include "server/services/hosting/hosting.h"
#include "server/services/replays/replays.h"
#include "server/services/saves/saves.h"
#include "server/services/status/status_line.h"

enum { EXIT_USAGE = 2, DESCRIPTORS_WANTED = 1 << 17 };

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

static const tr_service *const SERVICES[] = {
    &tr_status_line_service, &tr_graphs_service, &tr_save_service,   &tr_replay_service,
    &tr_admin_service,       &tr_drain_service,  &tr_agones_service, &tr_systemd_service,
};

typedef struct program {
    tr_invocation invocation;
    tr_settings settings; /* as they were last read; the host has those in force */
    tr_log *log;
    uv_loop_t loop;
    uv_signal_t signals[TR_COUNT(SIGNALS)];
    tr_host *host;
} program;

static void reload(program *self) {
    tr_error error;
    if (tr_settings_load(&self->settings, &self->invocation, &error) == TR_OK &&
        tr_host_reload(self->host, &self->settings, &error) == TR_OK) {
        tr_host_counters(self->host)->reloads++;
        tr_log_say(self->log, TR_LOG_INFO, "reloaded the settings and secrets");
    } else {
        tr_host_counters(self->host)->reloads_refused++;
        tr_log_say(self->log, TR_LOG_ERROR, "the reload changed nothing: %s", error.message);
    }
}

static void on_signal(uv_signal_t *handle, int number) {
    program *self = handle->data;
    if (number == SIGHUP) {
        if (tr_host_is_ready(self->host)) reload(self);
    } else if (number == SIGTERM && tr_host_settings(self->host)->server.drain > 0) {
        tr_host_begin_draining(self->host);
    } else {
        tr_host_request_stop(self->host, TR_SHUTDOWN_REASON);
    }
}

static void watch_signals(program *self) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if a launcher left it ignored, a forked save's outcome could not be read */
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) {
        uv_signal_init(&self->loop, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], on_signal, SIGNALS[i]);
    }
}

/* A repeated signal must not cut short a last save, and supervisors and shells do repeat them. So they stay caught
 * until the loop has run dry. */
static void finish_loop(program *self) {
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) uv_unref((uv_handle_t *)&self->signals[i]);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        signal(SIGNALS[i], SIG_IGN);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
}

/* The usual soft limit of 1,024 exists for programs that use select(), which this does not. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = TR_MAX(limit.rlim_cur, TR_MIN(limit.rlim_max, DESCRIPTORS_WANTED));
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void create_host(program *self) {
    self->host = tr_host_create(&(tr_host_options){.loop = &self->loop,
                                                   .log = self->log,
                                                   .settings = &self->settings,
                                                   .services = SERVICES,
                                                   .service_count = TR_COUNT(SERVICES)});
}

static tr_status serve(program *self, tr_error *error) {
    raise_descriptor_limit();
    int failure = uv_loop_init(&self->loop);
    if (failure) return tr_fail(error, TR_ERR_IO, "cannot start an event loop: %s", uv_strerror(failure));
    create_host(self);
    watch_signals(self);
    tr_status status = tr_host_start(self->host, error);
    if (status == TR_OK) uv_run(&self->loop, UV_RUN_DEFAULT);
    tr_host_stop(self->host);
    finish_loop(self);
    return status;
}

static tr_status check(program *self, tr_error *error) {
    create_host(self);
    tr_status status = tr_host_check(self->host, error);
    if (status == TR_OK) puts("The settings, the game and its level are valid.");
    return status;
}

static tr_status run(program *self, tr_error *error) {
    TR_TRY(tr_settings_load(&self->settings, &self->invocation, error));
    tr_log_configure(self->log, self->settings.log.level, self->settings.log.format);
    switch (self->invocation.mode) {
    case TR_RUN_SERVE: return serve(self, error);
    case TR_RUN_CHECK: return check(self, error);
    case TR_RUN_HELP: tr_settings_print_help(stdout); break;
    case TR_RUN_REFERENCE: tr_settings_print_reference(stdout); break;
    case TR_RUN_VERSION: puts("trouped " TR_VERSION); break;
    }
    return TR_OK;
}

int main(int argc, char **argv) {
    program *self = tr_alloc(1, sizeof *self);
    self->invocation = (tr_invocation){.argc = argc, .argv = argv, .environment = environ};
    self->log = tr_log_open(STDERR_FILENO);

    tr_error error = {0};
    tr_status status = run(self, &error);
    bool has_failed = status != TR_OK || (self->host && tr_host_has_failed(self->host));
    if (self->host) tr_host_destroy(self->host);
    if (status != TR_OK) {
        tr_log_write(self->log, (tr_log_entry){.level = TR_LOG_ERROR, .last_word = true}, "%s", error.message);
    }

    int exit_status = !has_failed ? EXIT_SUCCESS : self->invocation.wrong_usage ? EXIT_USAGE : EXIT_FAILURE;
    tr_log_close(self->log);
    free(self);
    return exit_status;
}

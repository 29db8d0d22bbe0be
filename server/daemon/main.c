/* trouped: its settings, its services, its signals and its exit status. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/try.h"
#include "server/host/lifecycle.h"
#include "server/services/admin/admin.h"
#include "server/services/diagnostics/diagnostics.h"
#include "server/services/graphs/graph_reload.h"
#include "server/services/hosting/hosting.h"
#include "server/services/instances/instances.h"
#include "server/services/jobs/jobs.h"
#include "server/services/navigation/baker.h"
#include "server/services/players/players.h"
#include "server/services/replays/replays.h"
#include "server/services/saves/saves.h"
#include "server/services/status/status_line.h"

enum { EXIT_USAGE = 2, DESCRIPTORS_WANTED = 1 << 17 };

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

/* They stop in reverse. The watchdog must have stopped before the jobs wait for their last answers. */
static const tr_service *const SERVICES[] = {
    &tr_crash_service,     &tr_status_line_service, &tr_graphs_service,   &tr_baker_service,   &tr_player_service,
    &tr_save_service,      &tr_jobs_service,        &tr_watchdog_service, &tr_replay_service,  &tr_admin_service,
    &tr_instances_service, &tr_drain_service,       &tr_agones_service,   &tr_systemd_service,
};

typedef struct program {
    tr_invocation invocation;
    tr_settings settings; /* as they were last read; the host has those in force */
    tr_log *log;
    uv_loop_t loop;
    tr_host *host;
} program;

/* Signals are caught here rather than by libuv, so that the watchdog hears of them even if the loop is stuck. */
static uv_async_t signal_wakeup;
static atomic_bool is_pending[NSIG];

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

static void act_on_signal(program *self, int number) {
    if (number == SIGHUP) {
        if (tr_host_is_ready(self->host)) reload(self);
    } else if (number == SIGTERM && tr_host_settings(self->host)->server.drain > 0) {
        tr_host_begin_draining(self->host);
    } else {
        tr_host_request_stop(self->host, TR_SHUTDOWN_REASON);
    }
}

static void on_signal_wakeup(uv_async_t *handle) {
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) {
        if (atomic_exchange(&is_pending[SIGNALS[i]], false)) act_on_signal(handle->data, SIGNALS[i]);
    }
}

static void catch_signal(int number) {
    int saved_errno = errno;
    is_pending[number] = true;
    if (number != SIGHUP) tr_watchdog_note_stop_signal();
    uv_async_send(&signal_wakeup);
    errno = saved_errno;
}

static void note_late_signal(int number) {
    if (number != SIGHUP) tr_watchdog_note_stop_signal();
}

static void set_signal_handler(void (*handler)(int number)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) sigaction(SIGNALS[i], &action, NULL);
}

static void watch_signals(program *self) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if a launcher left it ignored, a forked save's outcome could not be read */
    uv_async_init(&self->loop, &signal_wakeup, on_signal_wakeup);
    signal_wakeup.data = self;
    set_signal_handler(catch_signal);
}

/* A repeated signal must not cut short a last save, and supervisors and shells do repeat them. So they stay caught. */
static void finish_loop(program *self) {
    set_signal_handler(note_late_signal);
    uv_unref((uv_handle_t *)&signal_wakeup);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&signal_wakeup, NULL);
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
                                                   .service_count = TR_COUNT(SERVICES),
                                                   .prepare_thread = tr_diagnostics_prepare_thread});
}

static tr_status serve(program *self, tr_error *error) {
    /* Early, since it may start the program again. A missing module is reported by the host. */
    tr_file_name module;
    tr_find_game_module(self->settings.server.game, &module, NULL);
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
    tr_watchdog_end();
    tr_crash_handler_end();
    if (status != TR_OK) {
        tr_log_write(self->log, (tr_log_entry){.level = TR_LOG_ERROR, .last_word = true}, "%s", error.message);
    }

    int exit_status = !has_failed ? EXIT_SUCCESS : self->invocation.wrong_usage ? EXIT_USAGE : EXIT_FAILURE;
    tr_log_close(self->log);
    free(self);
    return exit_status;
}

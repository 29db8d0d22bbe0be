/* The program: its errands, its signals and its exit status. */
#include <signal.h>
#include <unistd.h>

#include "server/daemon/game.h"
#include "server/daemon/lifecycle.h"
#include "server/host/storage.h"

enum { EXIT_USAGE = 2 };

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct program {
    tr_daemon daemon; /* first, so that each leads to the other */
    uv_signal_t signals[TR_COUNT(SIGNALS)];
    char stop_reason[TR_CLOSE_TEXT_MAX + 1];
    bool stop_requested;
} program;

void tr_daemon_request_stop(tr_daemon *daemon, const char *reason) {
    program *self = (program *)daemon;
    if (self->stop_requested) return;
    self->stop_requested = true;
    snprintf(self->stop_reason, sizeof self->stop_reason, "%s", reason);
    uv_stop(&daemon->loop);
}

static void reload(tr_daemon *daemon) {
    tr_error error;
    if (tr_daemon_reload(daemon, &error) == TR_OK) {
        daemon->counters.reloads++;
        tr_log_say(daemon->log, TR_LOG_INFO, "reloaded the settings and secrets");
    } else {
        daemon->counters.reloads_refused++;
        tr_log_say(daemon->log, TR_LOG_ERROR, "the reload changed nothing: %s", error.message);
    }
}

static void on_signal(uv_signal_t *handle, int number) {
    tr_daemon *daemon = handle->data;
    if (number == SIGHUP) {
        if (daemon->ready) reload(daemon);
    } else if (number == SIGTERM && daemon->settings.server.drain > 0) {
        daemon->draining = true;
    } else {
        tr_daemon_request_stop(daemon, TR_SHUTDOWN_REASON);
    }
}

static void watch_signals(program *self) {
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) {
        uv_signal_init(&self->daemon.loop, &self->signals[i]);
        self->signals[i].data = &self->daemon;
        uv_signal_start(&self->signals[i], on_signal, SIGNALS[i]);
    }
}

/* A repeated signal must not cut short a last save, and supervisors and shells do repeat them. So they stay caught
 * until the loop has run dry. */
static void finish_loop(program *self) {
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) uv_unref((uv_handle_t *)&self->signals[i]);
    uv_run(&self->daemon.loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < TR_COUNT(SIGNALS); i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        signal(SIGNALS[i], SIG_IGN);
    }
    uv_run(&self->daemon.loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->daemon.loop);
}

static tr_status serve(program *self, tr_error *error) {
    tr_daemon *daemon = &self->daemon;
    int failure = uv_loop_init(&daemon->loop);
    if (failure) return tr_fail(error, TR_ERR_IO, "cannot start an event loop: %s", uv_strerror(failure));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if a launcher left it ignored, a forked save's outcome could not be read */
    watch_signals(self);

    tr_status status = tr_daemon_start(daemon, error);
    if (status == TR_OK) {
        uv_run(&daemon->loop, UV_RUN_DEFAULT);
        tr_log_say(daemon->log, TR_LOG_INFO, "stopping, with %u clients: %s", daemon->peers.count, self->stop_reason);
    }
    self->stop_requested = true;
    tr_daemon_stop(daemon, self->stop_reason);
    finish_loop(self);
    tr_daemon_free(daemon);
    return status;
}

/* Writes nothing and binds nothing, so it is safe beside a running daemon. */
static tr_status check(tr_daemon *daemon, tr_error *error) {
    daemon->epoch = 1;
    tr_status status = tr_secrets_load(&daemon->settings, TR_ABSENT_IS_FINE, &daemon->secrets, error);
    if (status == TR_OK) status = tr_daemon_load_game(daemon, error);
    if (status == TR_OK) status = tr_saves_check(daemon, error);
    tr_daemon_unload_game(daemon);
    if (status == TR_OK) puts("The settings, the game and its level are valid.");
    return status;
}

static tr_status run_errand(program *self, tr_error *error) {
    switch (self->daemon.invocation.errand) {
    case TR_ERRAND_RUN: return serve(self, error);
    case TR_ERRAND_CHECK: return check(&self->daemon, error);
    case TR_ERRAND_HELP: tr_settings_print_help(stdout); break;
    case TR_ERRAND_REFERENCE: tr_settings_print_reference(stdout); break;
    case TR_ERRAND_VERSION: puts("trouped " TR_VERSION); break;
    }
    return TR_OK;
}

int tr_daemon_main(int argc, char **argv) {
    program *self = tr_alloc(1, sizeof *self);
    tr_daemon *daemon = &self->daemon;
    daemon->lock = -1;
    daemon->invocation = (tr_invocation){.argc = argc, .argv = argv, .environment = environ};
    daemon->log = tr_log_open(STDERR_FILENO);

    tr_error error = {0};
    tr_status status = tr_settings_load(&daemon->settings, &daemon->invocation, &error);
    if (status == TR_OK) {
        tr_log_configure(daemon->log, daemon->settings.log.level, daemon->settings.log.format);
        status = run_errand(self, &error);
    }
    if (status != TR_OK)
        tr_log_write(daemon->log, (tr_log_entry){.level = TR_LOG_ERROR, .last_word = true}, "%s", error.message);

    int exit_status = status == TR_OK ? EXIT_SUCCESS : daemon->invocation.wrong_usage ? EXIT_USAGE : EXIT_FAILURE;
    if (daemon->has_failed) exit_status = EXIT_FAILURE;
    tr_log_close(daemon->log);
    free(self);
    return exit_status;
}

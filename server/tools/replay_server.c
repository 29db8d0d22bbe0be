#include "server/tools/replay_server.h"

#include <unistd.h>
#include <uv.h>

#include "base/console.h"
#include "base/try.h"
#include "replication/authority/inspect.h"
#include "server/host/sessions.h"
#include "server/host/tick_clock.h"
#include "server/tools/replay_authority.h"

enum { LINGER_S = 5 };

typedef struct replay_server {
    const tr_replay_server_options *options;
    tr_settings settings; /* the daemon's defaults, but for the options */
    tr_secrets secrets;
    int lock;
    tr_log *log;
    tr_sessions *sessions;
    tr_replay_authority *authority;
    uint32_t admitted;
    uint64_t tick;
} replay_server;

static void admit(replay_server *self) {
    const tr_session_list *all = tr_sessions_all(self->sessions);
    for (uint32_t i = 0; i < all->count; i++) {
        tr_connection *connection = all->items[i]->connection;
        tr_connection_dispatch(connection, self->tick, false);
        if (tr_connection_get_state(connection) != TR_CONNECTION_FREE) continue;
        tr_replay_authority_admit(self->authority, connection);
        self->admitted++;
    }
    tr_sessions_remove_closed(self->sessions);
}

/* It waits a little for those who have yet to hear how it ends. */
static bool is_over(const replay_server *self) {
    if (self->tick <= self->options->last_tick) return false;
    if (self->tick - self->options->last_tick > (uint64_t)LINGER_S * self->settings.server.tick_rate) return true;
    const tr_session_list *all = tr_sessions_all(self->sessions);
    for (uint32_t i = 0; i < all->count; i++) {
        if (!tr_connection_get_stats(all->items[i]->connection).caught_up) return false;
    }
    return true;
}

static void wait_for_tick(tr_tick_clock *clock, uint32_t catch_up) {
    uint64_t due_ns = tr_tick_clock_due_ns(clock);
    struct timespec due = {(time_t)(due_ns / TR_NS_PER_S), (long)(due_ns % TR_NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    tr_tick_clock_advance(clock, TR_MAX(uv_hrtime(), due_ns), catch_up);
}

static tr_status play(replay_server *self, tr_error *error) {
    tr_tick_clock clock = {.hz = self->settings.server.tick_rate, .start_ns = uv_hrtime()};
    while (!tr_console_interrupted()) {
        wait_for_tick(&clock, self->settings.server.catch_up_ticks);
        uint64_t now_ns = uv_hrtime();
        tr_sessions_receive(self->sessions);
        admit(self);
        bool is_playing = self->admitted >= self->options->awaited;
        if (is_playing) TR_TRY(tr_replay_authority_tick(self->authority, self->tick, self->options->last_tick, error));
        tr_sessions_write(self->sessions, 0, 0, tr_sessions_all(self->sessions)->count, self->tick);
        tr_sessions_finish_tick(self->sessions, now_ns);
        if (is_playing && is_over(self)) break;
        self->tick += is_playing;
    }
    return TR_OK;
}

static tr_status read_settings(replay_server *self, uint32_t tick_hz, tr_error *error) {
    const tr_replay_server_options *options = self->options;
    tr_settings *settings = &self->settings;
    tr_settings_reset(settings);
    settings->server.tick_rate = tick_hz;
    settings->net.rate_max = options->rate;
    TR_TRY(tr_settings_assign(settings, "server.data", options->data, (tr_setting_origin){0}, error));
    TR_TRY(tr_settings_assign(settings, "net.listen", options->listen, (tr_setting_origin){0}, error));
    if (!options->public_address) return TR_OK;
    return tr_settings_assign(settings, "net.public_address", options->public_address, (tr_setting_origin){0}, error);
}

static tr_status start(replay_server *self, const tr_replay_summary *summary, tr_error *error) {
    const tr_settings *settings = &self->settings;
    TR_TRY(read_settings(self, summary->tick_hz, error));
    TR_TRY(tr_data_lock(settings->server.data, &self->lock, error));
    TR_TRY(tr_secrets_load(settings, TR_ABSENT_IS_MADE, &self->secrets, error));
    tr_udp *udp = tr_udp_open(&(tr_udp_options){settings->net.listen, settings->net.socket_buffer, true}, error);
    if (!udp) return TR_ERR_IO;
    self->sessions = tr_sessions_create(&(tr_sessions_options){.settings = settings,
                                                               .secrets = &self->secrets,
                                                               .log = self->log,
                                                               .udp = udp,
                                                               .schema = summary->schema,
                                                               .observers = true});
    json_t *info = tr_sessions_describe(self->sessions);
    tr_status status = tr_server_info_write(settings->server.data, info, error);
    json_decref(info);
    if (status != TR_OK) return status;
    tr_console_print(stderr, "Serving on %s. To watch: troupe join --data %s",
                     tr_address_format(tr_udp_address(udp)).text, self->options->data);
    return TR_OK;
}

static void stop(replay_server *self) {
    if (self->sessions) tr_sessions_disconnect_all(self->sessions, TR_CLOSE_SHUTDOWN, "the replay has ended");
    tr_sessions_destroy(self->sessions);
    if (self->lock < 0) return;
    tr_server_info_remove(self->options->data);
    close(self->lock);
}

tr_status tr_replay_server_run(tr_playback *playback, const tr_replay_server_options *options, tr_error *error) {
    replay_server *self = tr_alloc(1, sizeof *self);
    self->options = options;
    self->tick = tr_playback_tick(playback);
    self->lock = -1;
    self->log = tr_log_open(STDERR_FILENO);
    self->authority = tr_replay_authority_create(playback);
    tr_console_catch_signals();

    tr_status status = start(self, tr_playback_summary(playback), error);
    if (status == TR_OK) status = play(self, error);
    stop(self);
    tr_replay_authority_destroy(self->authority);
    tr_log_close(self->log);
    free(self);
    return status;
}

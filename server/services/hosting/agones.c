/* The loop's side of Agones. It does nothing unless the sidecar's variable is set. */
#include "server/host/host.h"
#include "server/services/hosting/agones_thread.h"
#include "server/services/hosting/hosting.h"

typedef struct agones {
    tr_host *host;
    tr_agones_thread *thread;
    tr_game_server server;
    bool has_address;
    uint64_t empty_since_ns; /* since when it has been allocated and empty, or 0 */
    uv_work_t shutdown;
} agones;

static tr_status start(tr_host *host, void **state, tr_error *error) {
    const char *text = getenv("AGONES_SDK_HTTP_PORT");
    if (!text || !*text) return TR_OK;
    char *end;
    long port = strtol(text, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX) {
        return tr_fail(error, TR_ERR_INVALID, "AGONES_SDK_HTTP_PORT is \"%.100s\"; expected 1 to 65535", text);
    }
    tr_agones_thread *thread = tr_agones_thread_start((uint16_t)port, tr_host_log(host), error);
    if (!thread) return TR_ERR_LIMIT;
    tr_host_expect_public_address(host);
    agones *self = *state = tr_alloc(1, sizeof *self);
    *self =
        (agones){.host = host, .thread = thread, .has_address = tr_host_settings(host)->net.public_address.count > 0};
    return TR_OK;
}

static void take_address(agones *self) {
    self->has_address = true;
    tr_host_set_public_address(self->host, &self->server.address);
    tr_host_set_public_web_port(self->host, self->server.web_port);
    tr_log_say(tr_host_log(self->host), TR_LOG_INFO, "Agones: tokens name %s",
               tr_address_format(&self->server.address).text);
}

/* Agones never reclaims an allocated server, so one that stays empty must stop by itself. */
static void stop_if_idle(agones *self, bool allocated_anew) {
    tr_host *host = self->host;
    uint64_t now_ns = uv_hrtime(), timeout_ns = tr_host_settings(host)->agones.idle_timeout * TR_NS_PER_S;
    if (self->server.state != TR_GAME_SERVER_ALLOCATED || tr_host_sessions(host)->count > 0) {
        self->empty_since_ns = 0;
    } else if (!self->empty_since_ns || allocated_anew) {
        self->empty_since_ns = now_ns;
    } else if (timeout_ns && now_ns - self->empty_since_ns >= timeout_ns) {
        tr_host_request_stop(host, "it is allocated, and has had no players for agones.idle_timeout");
    }
}

static void after_tick(void *state) {
    agones *self = state;
    if (!self) return;
    const tr_host *host = self->host;
    uint32_t players = tr_host_sessions(host)->count,
             seats = tr_host_is_draining(host) ? 0 : tr_host_settings(host)->server.max_clients;
    tr_agones_status wanted = {tr_host_counters(host)->ticks.count, players, TR_MAX(players, seats), self->has_address};
    tr_game_server before = self->server;
    tr_agones_thread_exchange(self->thread, &wanted, &self->server);
    if (!self->has_address && self->server.address.family != TR_ADDRESS_NONE) take_address(self);
    stop_if_idle(self, strcmp(before.allocated_at, self->server.allocated_at) != 0);
}

static void finish_thread(uv_work_t *work) {
    const agones *self = work->data;
    tr_agones_thread_finish(self->thread);
}

static void on_finished(uv_work_t *work, int status) {
    (void)status;
    free(work->data);
}

static void stop(void *state) {
    agones *self = state;
    if (!self) return;
    self->shutdown.data = self;
    uv_queue_work(tr_host_loop(self->host), &self->shutdown, finish_thread, on_finished);
}

const tr_service tr_agones_service = {.start = start, .after_tick = after_tick, .stop = stop};

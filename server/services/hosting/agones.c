/* The loop's side of Agones. It does nothing unless the sidecar's variable is set. */
#include "server/daemon/lifecycle.h"
#include "server/services/hosting/envoy.h"
#include "server/services/hosting/hosting.h"

typedef struct agones {
    tr_daemon *daemon;
    tr_envoy *envoy;
    tr_game_server server;
    bool has_address;
    uint64_t deserted_ns; /* since when it has been allocated and empty, or 0 */
    uv_work_t farewell;
} agones;

static tr_status start(tr_daemon *daemon, void **state, tr_error *error) {
    const char *text = getenv("AGONES_SDK_HTTP_PORT");
    if (!text || !*text) return TR_OK;
    char *end;
    long port = strtol(text, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX) {
        return tr_fail(error, TR_ERR_INVALID, "AGONES_SDK_HTTP_PORT is \"%.100s\"; expected 1 to 65535", text);
    }
    tr_envoy *envoy = tr_envoy_start((uint16_t)port, daemon->log, error);
    if (!envoy) return TR_ERR_LIMIT;
    agones *self = *state = tr_alloc(1, sizeof *self);
    *self = (agones){.daemon = daemon, .envoy = envoy, .has_address = daemon->settings.net.public_address.count > 0};
    return TR_OK;
}

static void take_address(agones *self) {
    self->has_address = true;
    tr_daemon_set_public_address(self->daemon, &self->server.address);
    tr_log_say(self->daemon->log, TR_LOG_INFO, "Agones: tokens name %s", tr_address_format(&self->server.address).text);
}

/* Nothing else would ever give an allocated server back. */
static void stop_if_deserted(agones *self, bool allocated_anew) {
    tr_daemon *daemon = self->daemon;
    uint64_t now_ns = uv_hrtime(), patience_ns = daemon->settings.agones.idle_timeout * TR_NS_PER_S;
    if (self->server.state != TR_GAME_SERVER_ALLOCATED || daemon->peers.count > 0) {
        self->deserted_ns = 0;
    } else if (!self->deserted_ns || allocated_anew) {
        self->deserted_ns = now_ns;
    } else if (patience_ns && now_ns - self->deserted_ns >= patience_ns) {
        tr_daemon_request_stop(daemon, "it is allocated, and has had no players for agones.idle_timeout");
    }
}

static void after_tick(void *state) {
    agones *self = state;
    if (!self) return;
    const tr_daemon *daemon = self->daemon;
    uint32_t players = daemon->peers.count, seats = daemon->draining ? 0 : daemon->settings.server.max_clients;
    tr_envoy_brief brief = {daemon->counters.ticks.count, players, TR_MAX(players, seats), self->has_address};
    tr_game_server before = self->server;
    tr_envoy_exchange(self->envoy, &brief, &self->server);
    if (!self->has_address && self->server.address.family != TR_ADDRESS_NONE) take_address(self);
    stop_if_deserted(self, strcmp(before.allocated_at, self->server.allocated_at) != 0);
}

static void finish_envoy(uv_work_t *work) {
    const agones *self = work->data;
    tr_envoy_finish(self->envoy);
}

static void on_finished(uv_work_t *work, int status) {
    (void)status;
    free(work->data);
}

static void stop(void *state) {
    agones *self = state;
    if (!self) return;
    self->farewell.data = self;
    uv_queue_work(&self->daemon->loop, &self->farewell, finish_envoy, on_finished);
}

const tr_service tr_agones_service = {.start = start, .after_tick = after_tick, .stop = stop};

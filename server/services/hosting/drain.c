/* Between SIGTERM and the stop: newcomers are refused, and those who are in may play on for server.drain seconds. */
#include "server/services/hosting/hosting.h"

typedef struct drain {
    tr_daemon *daemon;
    uint64_t began_ns;
    TR_VECTOR(uint64_t) remaining; /* client ids, so that one whose connection breaks can come back */
} drain;

static tr_status start(tr_daemon *daemon, void **state, tr_error *error) {
    (void)error;
    drain *self = *state = tr_alloc(1, sizeof *self);
    self->daemon = daemon;
    return TR_OK;
}

static void begin(drain *self) {
    const tr_daemon *daemon = self->daemon;
    self->began_ns = uv_hrtime();
    for (uint32_t i = 0; i < daemon->peers.count; i++) {
        tr_vector_push(&self->remaining, daemon->peers.items[i]->client_id);
    }
    tr_log_say(daemon->log, TR_LOG_INFO, "draining: %u clients have %u s to leave", daemon->peers.count,
               daemon->settings.server.drain);
}

static tr_status admit(void *state, const tr_peer *peer, tr_error *error) {
    const drain *self = state;
    if (!self->daemon->draining) return TR_OK;
    for (uint32_t i = 0; i < self->remaining.count; i++) {
        if (self->remaining.items[i] == peer->client_id) return TR_OK;
    }
    return tr_fail(error, TR_ERR_CLOSED, "the server is shutting down, and takes no new players");
}

static void after_tick(void *state) {
    drain *self = state;
    tr_daemon *daemon = self->daemon;
    if (!daemon->draining) return;
    if (!self->began_ns) begin(self);
    if (daemon->peers.count == 0 || uv_hrtime() - self->began_ns >= daemon->settings.server.drain * TR_NS_PER_S) {
        tr_daemon_request_stop(daemon, TR_SHUTDOWN_REASON);
    }
}

static void stop(void *state) {
    drain *self = state;
    tr_vector_free(&self->remaining);
    free(self);
}

const tr_service tr_drain_service = {.start = start, .admit = admit, .after_tick = after_tick, .stop = stop};

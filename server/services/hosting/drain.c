/* Between SIGTERM and the stop: newcomers are refused, and those who are in may play on for server.drain seconds. */
#include "server/services/hosting/hosting.h"

typedef struct drain {
    tr_host *host;
    uint64_t began_ns;
    TR_VECTOR(uint64_t) remaining; /* client ids, so that a player whose connection breaks can come back */
} drain;

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    drain *self = *state = tr_alloc(1, sizeof *self);
    self->host = host;
    return TR_OK;
}

static void begin(drain *self) {
    const tr_host *host = self->host;
    self->began_ns = uv_hrtime();
    for (uint32_t i = 0; i < tr_host_sessions(host)->count; i++) {
        tr_vector_push(&self->remaining, tr_host_sessions(host)->items[i]->client_id);
    }
    tr_log_say(tr_host_log(host), TR_LOG_INFO, "draining: %u clients have %u s to leave", tr_host_sessions(host)->count,
               tr_host_settings(host)->server.drain);
}

static tr_status admit(void *state, const tr_session *session, tr_error *error) {
    const drain *self = state;
    if (!tr_host_is_draining(self->host)) return TR_OK;
    for (uint32_t i = 0; i < self->remaining.count; i++) {
        if (self->remaining.items[i] == session->client_id) return TR_OK;
    }
    return tr_fail(error, TR_ERR_CLOSED, "the server is shutting down, and takes no new players");
}

static void after_tick(void *state) {
    drain *self = state;
    tr_host *host = self->host;
    if (!tr_host_is_draining(host)) return;
    if (!self->began_ns) begin(self);
    if (tr_host_sessions(host)->count == 0 ||
        uv_hrtime() - self->began_ns >= tr_host_settings(host)->server.drain * TR_NS_PER_S) {
        tr_host_request_stop(host, TR_SHUTDOWN_REASON);
    }
}

static void stop(void *state) {
    drain *self = state;
    tr_vector_free(&self->remaining);
    free(self);
}

const tr_service tr_drain_service = {.start = start, .admit = admit, .after_tick = after_tick, .stop = stop};

#include <errno.h>

#include "base/memory.h"
#include "base/try.h"
#include "client/common/web_driver.h"
#include "proto/web/webtransport.h"

enum { BATCH = 8, BATCHES_MAX = 64, RECEIVE_BUFFER_BYTES = 1024 * 1024 };

typedef struct webtransport_driver {
    tr_web_driver web;
    tr_webtransport *session; /* NULL while there is no socket */
    size_t staged_size;
    uint8_t staged[TR_WEBTRANSPORT_RECEIVED_MAX];
} webtransport_driver;

static void note_error(webtransport_driver *self) {
    if (errno == ECONNREFUSED) self->web.base.transport.unreachable = "nothing listens on its WebTransport port";
}

static void send_staged(webtransport_driver *self) {
    if (self->staged_size > 0 && send(self->web.base.descriptor, self->staged, self->staged_size, 0) < 0)
        note_error(self);
    self->staged_size = 0;
}

static uint8_t *stage(void *context, const tr_path *path, size_t size) {
    (void)path;
    webtransport_driver *self = context;
    send_staged(self);
    self->staged_size = size;
    return self->staged;
}

static void flush(webtransport_driver *self) {
    tr_webtransport_flush(self->session, tr_client_now_ns(), &(tr_datagram_sink){stage, self});
    send_staged(self);
}

static void close_connection(tr_transport *transport) {
    webtransport_driver *self = (webtransport_driver *)transport;
    if (self->session) {
        tr_webtransport_close(self->session);
        flush(self);
    }
    tr_web_driver_close_socket(&self->web);
    tr_webtransport_destroy(self->session);
    self->session = NULL;
}

static tr_status open_connection(tr_transport *transport, const tr_address *server, tr_error *error) {
    (void)server;
    webtransport_driver *self = (webtransport_driver *)transport;
    TR_TRY(tr_web_driver_dial(&self->web, SOCK_DGRAM, error));
    setsockopt(self->web.base.descriptor, SOL_SOCKET, SO_RCVBUF, &(int){RECEIVE_BUFFER_BYTES}, sizeof(int));
    tr_webtransport_options options = {.credentials = self->web.credentials,
                                       .handlers = tr_web_driver_handlers(&self->web),
                                       .path.remote = self->web.server,
                                       .now_ns = tr_client_now_ns()};
    self->session = tr_webtransport_connect(&options, &self->web.target);
    if (self->session) return TR_OK;
    tr_web_driver_close_socket(&self->web);
    return tr_fail(error, TR_ERR_IO, "cannot start a QUIC connection");
}

/* Netcode sends at least ten times a second, which is often enough for QUIC's timers and acks. */
static void send_datagram(tr_transport *transport, const uint8_t *datagram, size_t size) {
    webtransport_driver *self = (webtransport_driver *)transport;
    if (!self->session) return;
    if (!tr_webtransport_send(self->session, tr_client_now_ns(), (tr_bytes){datagram, size},
                              &(tr_datagram_sink){stage, self}))
        flush(self);
    send_staged(self);
}

/* Returns whether more may be waiting. */
static bool receive_batch(webtransport_driver *self, tr_client *client, uint64_t now_ns) {
    uint8_t packets[BATCH][TR_WEBTRANSPORT_RECEIVED_MAX];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){packets[i], sizeof packets[i]};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }
    int count = recvmmsg(self->web.base.descriptor, messages, BATCH, 0, NULL);
    if (count < 0) note_error(self);

    bool was_open = tr_webtransport_state(self->session) == TR_WEB_OPEN;
    for (int i = 0; i < count; i++) {
        tr_webtransport_receive(self->session, now_ns, &(tr_path){.remote = self->web.server},
                                (tr_bytes){packets[i], messages[i].msg_len});
    }
    if (!was_open) flush(self);
    const char *failure = tr_webtransport_failure(self->session);
    tr_web_driver_deliver(&self->web, client, now_ns);
    if (failure) tr_web_driver_fail(&self->web, client, now_ns, failure);
    return count == BATCH && self->session;
}

static void receive(tr_driver *driver, tr_client *client, uint64_t now_ns) {
    for (int batch = 0; batch < BATCHES_MAX; batch++) {
        if (!receive_batch((webtransport_driver *)driver, client, now_ns)) return;
    }
}

tr_web_driver *tr_webtransport_driver_create(void) {
    webtransport_driver *self = tr_alloc(1, sizeof *self);
    self->web.base.transport = (tr_transport){.open = open_connection,
                                              .send = send_datagram,
                                              .close = close_connection,
                                              .destroy = tr_web_driver_destroy,
                                              .path.payload_max = TR_WEBTRANSPORT_PAYLOAD_MAX};
    self->web.base.receive = receive;
    return &self->web;
}

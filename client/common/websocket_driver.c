#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "base/memory.h"
#include "base/try.h"
#include "client/common/web_driver.h"
#include "proto/web/websocket.h"

enum { READ_SIZE = 16384, READS_MAX = 32 };

typedef struct websocket_driver {
    tr_web_driver web;
    tr_websocket *websocket; /* NULL while there is no socket */
    int write_error;
} websocket_driver;

/* Returns whether the socket took it all. A connection that is still being made takes nothing, and is tried again at
 * netcode's next send. */
static bool write_output(websocket_driver *self) {
    tr_bytes output = tr_websocket_output(self->websocket);
    ssize_t written = output.size > 0 ? send(self->web.base.descriptor, output.data, output.size, MSG_NOSIGNAL) : 0;
    if (written > 0) tr_websocket_drop_output(self->websocket, (size_t)written);
    if (written < 0 && errno != EAGAIN && !self->write_error) self->write_error = errno;
    return written == (ssize_t)output.size;
}

static void close_connection(tr_transport *transport) {
    websocket_driver *self = (websocket_driver *)transport;
    if (!self->websocket) return;
    tr_websocket_close(self->websocket);
    write_output(self);
    recv(self->web.base.descriptor, NULL, 1 << 20, MSG_TRUNC); /* or closing would reset the connection */
    tr_web_driver_close_socket(&self->web);
    tr_websocket_destroy(self->websocket);
    self->websocket = NULL;
}

static tr_status open_connection(tr_transport *transport, const tr_address *server, tr_error *error) {
    (void)server;
    websocket_driver *self = (websocket_driver *)transport;
    TR_TRY(tr_web_driver_dial(&self->web, SOCK_STREAM, error));
    setsockopt(self->web.base.descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    self->write_error = 0;
    self->websocket = tr_websocket_create(&self->web.target, self->web.credentials, tr_web_driver_handlers(&self->web));
    return TR_OK;
}

static void send_datagram(tr_transport *transport, const uint8_t *datagram, size_t size) {
    websocket_driver *self = (websocket_driver *)transport;
    if (!self->websocket || !write_output(self)) return;
    tr_websocket_send(self->websocket, (tr_bytes){datagram, size});
    write_output(self);
}

/* Returns whether more may be waiting. */
static bool read_once(websocket_driver *self, tr_client *client, uint64_t now_ns) {
    uint8_t bytes[READ_SIZE];
    ssize_t size = recv(self->web.base.descriptor, bytes, sizeof bytes, 0);
    int error = size < 0 ? errno : self->write_error;
    if (size < 0 && error == EAGAIN) return false;
    if (size <= 0) {
        tr_web_driver_fail(&self->web, client, now_ns, error ? strerror(error) : "the server closed the connection");
        return false;
    }
    tr_websocket_receive(self->websocket, (tr_bytes){bytes, (size_t)size});
    write_output(self);
    const char *failure = tr_websocket_failure(self->websocket);
    tr_web_driver_deliver(&self->web, client, now_ns);
    if (failure) tr_web_driver_fail(&self->web, client, now_ns, failure);
    return size == READ_SIZE && self->websocket;
}

static void receive(tr_driver *driver, tr_client *client, uint64_t now_ns) {
    for (int i = 0; i < READS_MAX; i++) {
        if (!read_once((websocket_driver *)driver, client, now_ns)) return;
    }
}

tr_web_driver *tr_websocket_driver_create(void) {
    websocket_driver *self = tr_alloc(1, sizeof *self);
    self->web.base.transport = (tr_transport){.open = open_connection,
                                              .send = send_datagram,
                                              .close = close_connection,
                                              .destroy = tr_web_driver_destroy,
                                              .path = {.payload_max = TR_NETCODE_PAYLOAD_MAX, .reliable = true}};
    self->web.base.receive = receive;
    return &self->web;
}

/* What the WebSocket and WebTransport drivers share. */
#pragma once

#include "client/common/drivers.h"
#include "proto/link/unreliable_queue.h"
#include "proto/web/tls.h"

/* The first member of each one's own struct. */
typedef struct tr_web_driver {
    tr_driver base;
    tr_transport_kind kind;
    const char *data_dir; /* or NULL */
    tr_web_target target;
    tr_address server;
    tr_credentials *credentials; /* NULL without TLS */
    tr_unreliable_queue arrived; /* since the core must not run inside a connection's handlers */
} tr_web_driver;

tr_web_driver *tr_websocket_driver_create(void);
tr_web_driver *tr_webtransport_driver_create(void);

/* Finds the server, and replaces the driver's socket with a new one of that type, which is connecting to it. */
tr_status tr_web_driver_dial(tr_web_driver *driver, int type, tr_error *error);
tr_web_handlers tr_web_driver_handlers(tr_web_driver *driver);
/* Gives the core what has arrived. */
void tr_web_driver_deliver(tr_web_driver *driver, tr_client *client, uint64_t now_ns);
/* Closes the connection, and tells the core why. */
void tr_web_driver_fail(tr_web_driver *driver, tr_client *client, uint64_t now_ns, const char *cause);
void tr_web_driver_close_socket(tr_web_driver *driver);
void tr_web_driver_destroy(tr_transport *transport);

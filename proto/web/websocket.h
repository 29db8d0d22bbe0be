/* One end of a WebSocket connection, with or without TLS. Each binary message is one datagram. */
#pragma once

#include "proto/web/tls.h"

/* Output beyond this, which the peer has not taken, closes the connection. */
enum { TR_WEBSOCKET_OUTPUT_MAX = 256 << 10 };

typedef struct tr_websocket tr_websocket;

/* A client if there is a target, else a server. With credentials, which it retains, it speaks TLS. */
tr_websocket *tr_websocket_create(const tr_web_target *target, tr_credentials *credentials, tr_web_handlers handlers);
void tr_websocket_destroy(tr_websocket *self);

tr_web_state tr_websocket_state(const tr_websocket *self);
/* A constant that says why it closed, or NULL. Its last output should still be sent. */
const char *tr_websocket_failure(const tr_websocket *self);

/* Takes bytes from the stream, cut anywhere, and calls the handlers. */
void tr_websocket_receive(tr_websocket *self, tr_bytes bytes);
/* 1 to TR_DATAGRAM_MAX bytes. Does nothing unless it is open. */
void tr_websocket_send(tr_websocket *self, tr_bytes datagram);
void tr_websocket_close(tr_websocket *self);

/* What is waiting to be written to the stream. It lasts until any other call. Datagrams that were sent since the last
 * call share a TLS record. */
tr_bytes tr_websocket_output(tr_websocket *self);
void tr_websocket_drop_output(tr_websocket *self, size_t size);

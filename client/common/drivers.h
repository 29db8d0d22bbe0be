/* The transports that the tools speak, so that a load test can use what its players do. The client library itself
 * has only UDP, and so needs no TLS. */
#pragma once

#include <jansson.h>

#include "client/platform/driver.h"

typedef enum tr_transport_kind {
    TR_TRANSPORT_UDP,
    TR_TRANSPORT_WEBSOCKET,
    TR_TRANSPORT_WEBTRANSPORT
} tr_transport_kind;

/* The value of --transport. NULL stands for UDP. */
tr_status tr_transport_kind_parse(const char *name, tr_transport_kind *kind, tr_error *error);

/* A server's ticket, but for the token, from its data folder: the one for players, or the one for this machine. A new
 * reference, or NULL if the server has no web listener. */
json_t *tr_ticket_read(const char *data_dir, bool is_local, tr_error *error);

/* Finds the server by `ticket`, or if that is NULL by the data folder, which it reads again for each connection. It
 * keeps the folder's name. NULL if the server does not offer that transport. */
tr_driver *tr_driver_create(tr_transport_kind kind, const json_t *ticket, const char *data_dir, tr_error *error);

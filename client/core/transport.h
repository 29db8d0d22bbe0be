/* The edge of the client's core. The core has no socket, clock, file or thread: a driver tells it the time, hands it
 * datagrams, carries away those that it sends, and calls again by tr_client_deadline_ns.
 *
 *     driver --tr_client_receive, tr_client_transport_failed, tr_client_advance--> core
 *     driver <--------------------- open, send, close, destroy ------------------- core
 *
 * A datagram is one netcode packet, whatever carries it. The core never runs inside one of the transport's functions,
 * so those must not call back into it. */
#pragma once

#include <troupe/client.h>

#include "proto/link/link.h"
#include "proto/netcode/netcode.h"

typedef struct tr_transport tr_transport;

/* A driver puts this at the start of a struct of its own. */
struct tr_transport {
    /* Starts a connection afresh, and abandons any earlier one. `server` is an address from the token; a transport
     * that has a URL may ignore it. A server that cannot be reached is no error here, since it may be later. */
    tr_status (*open)(tr_transport *transport, const tr_address *server, tr_error *error);
    /* Never blocks. A datagram that cannot go now is lost, like any other. */
    void (*send)(tr_transport *transport, const uint8_t *datagram, size_t size);
    /* The client has closed, and will send nothing more. */
    void (*close)(tr_transport *transport);
    void (*destroy)(tr_transport *transport);

    tr_link_path path; /* zero for UDP's */
    /* The transport sets this to a constant that says why, when it learns that the server cannot be reached. The core
     * clears it, and tries the token's next address. */
    const char *unreachable;
};

/* tr_client_create over any transport. The client owns `transport` from here on, even if this fails. `now_ns` is on a
 * monotonic clock of the driver's choice; `unix_s` is the date, or 0 if it is unknown. */
tr_client *tr_client_create_over(tr_transport *transport, const tr_client_options *options, uint64_t now_ns,
                                 uint64_t unix_s, tr_error *error);
tr_transport *tr_client_transport(const tr_client *client);

/* Takes one datagram, and runs its events. Call tr_client_advance after the last that has arrived. */
void tr_client_receive(tr_client *client, uint64_t now_ns, const uint8_t *datagram, size_t size);
/* For a transport that learns that its connection is gone, as a stream does. The client acts as it would after a
 * timeout, without the wait. Call tr_client_advance afterwards. */
void tr_client_transport_failed(tr_client *client, uint64_t now_ns, const char *reason);
/* Sends what is due, notices timeouts, and sets the deadline. */
tr_client_state tr_client_advance(tr_client *client, uint64_t now_ns);

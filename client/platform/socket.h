/* A client's UDP socket, with a conditioner on each direction. It is connected, so the kernel filters out strangers
 * and remembers the route. */
#pragma once

#include "client/core/conditioner.h"

typedef struct tr_socket {
    int descriptor; /* -1 until the first dial */
    tr_address server;
    uint64_t now_ns;
    uint64_t bytes_received, bytes_sent, packets_received, packets_sent;
    tr_conditioner incoming, outgoing;
    size_t staged_size;
    uint8_t staged[TR_DATAGRAM_MAX];
} tr_socket;

typedef void (*tr_datagram_handler)(void *user, const uint8_t *datagram, size_t size);

/* Moves to a fresh port, under a descriptor with another number, and forgets what was in flight. An address that
 * cannot be reached is no error: it just never answers. */
tr_status tr_socket_dial(tr_socket *udp, const tr_address *server, tr_error *error);
void tr_socket_close(tr_socket *udp);

/* What is put into the sink leaves at the next flush, at the latest. */
tr_datagram_sink tr_socket_sink(tr_socket *udp);
void tr_socket_flush(tr_socket *udp);
/* Sends what the conditioner holds, due or not: a client that has closed is not polled again. */
void tr_socket_drain(tr_socket *udp);

/* Reads what has arrived. It stops after a few hundred datagrams, so that a flood cannot hold up a frame. */
void tr_socket_receive(tr_socket *udp, tr_datagram_handler handler, void *user);
/* Passes on what the conditioners have held until now. */
void tr_socket_release(tr_socket *udp, tr_datagram_handler handler, void *user);
uint64_t tr_socket_deadline_ns(const tr_socket *udp);

/* The way of a datagram between netcode and the transport: it is counted, and passes a conditioner in each direction.
 */
#pragma once

#include "client/core/conditioner.h"
#include "client/core/transport.h"

typedef struct tr_datagrams {
    tr_transport *transport;
    tr_address server;
    uint64_t now_ns;
    uint64_t bytes_received, bytes_sent, packets_received, packets_sent;
    tr_conditioner incoming, outgoing;
    size_t staged_size; /* netcode fills `staged` after it has reserved it, so sending waits for the next call */
    uint8_t staged[TR_DATAGRAM_MAX];
} tr_datagrams;

/* Both forget what was in flight. */
tr_status tr_datagrams_open(tr_datagrams *datagrams, const tr_address *server, tr_error *error);
void tr_datagrams_close(tr_datagrams *datagrams);

/* What is put into the sink leaves at the next flush, at the latest. */
tr_datagram_sink tr_datagrams_sink(tr_datagrams *datagrams);
void tr_datagrams_flush(tr_datagrams *datagrams);
/* Sends what the conditioner holds, due or not: a client that has closed is not polled again. */
void tr_datagrams_drain(tr_datagrams *datagrams);

/* True if a datagram that has arrived is to be read now. Otherwise the conditioner has lost it, or holds it. */
bool tr_datagrams_admit(tr_datagrams *datagrams, const uint8_t *datagram, size_t size);
/* Sends the delayed datagrams that are due. Returns the size of the next delayed one that is due to be read, or 0. */
size_t tr_datagrams_release(tr_datagrams *datagrams, uint8_t datagram[TR_DATAGRAM_MAX]);
uint64_t tr_datagrams_deadline_ns(const tr_datagrams *datagrams);

/* The game's socket, read and written in batches. */
#pragma once

#include "server/host/transport.h"

typedef struct tr_udp tr_udp;

typedef struct tr_udp_options {
    tr_address address;
    uint32_t buffer_bytes;
    bool gso; /* hand the kernel a client's consecutive datagrams as one, where it can take them */
} tr_udp_options;

tr_udp *tr_udp_open(const tr_udp_options *options, tr_error *error);
void tr_udp_close(tr_udp *udp);
/* With the port that was picked. */
const tr_address *tr_udp_address(const tr_udp *udp);
/* Where a client on this machine finds it. */
tr_address tr_udp_local_address(const tr_udp *udp);
/* What tokens name: those that are given, with its own port for 0, or else the local one. */
tr_address_list tr_udp_public_addresses(const tr_udp *udp, const tr_address_list *given);

typedef struct tr_udp_backlog {
    uint32_t used, capacity; /* of the kernel's receive buffer, in its bytes */
    uint32_t dropped;        /* datagrams that found it full, so far */
} tr_udp_backlog;

tr_udp_backlog tr_udp_get_backlog(const tr_udp *udp);

/* How long before `date_ns`, which is from tr_date_ns, a message arrived on a socket with SO_TIMESTAMPNS; 0 if unknown.
 */
uint64_t tr_message_age_ns(struct msghdr *message, uint64_t date_ns);
uint64_t tr_date_ns(void);

/* Never waits. Fewer than TR_DATAGRAM_BATCH means that no more are there. */
uint32_t tr_udp_receive(tr_udp *udp, tr_datagram datagrams[TR_DATAGRAM_BATCH]);

/* One thread's datagrams on their way out. It sends by itself when it fills. */
typedef struct tr_udp_sender tr_udp_sender;

tr_udp_sender *tr_udp_sender_create(tr_udp *udp);
void tr_udp_sender_destroy(tr_udp_sender *sender);
tr_datagram_sink tr_udp_sender_sink(tr_udp_sender *sender);
void tr_udp_sender_flush(tr_udp_sender *sender);
const tr_send_stats *tr_udp_sender_get_stats(const tr_udp_sender *sender);

/* The socket as a transport, which takes it over. */
tr_transport *tr_udp_transport_create(tr_udp *udp, uint32_t workers);

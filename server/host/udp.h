/* The game's socket, read and written in batches. */
#pragma once

#include "proto/netcode/netcode.h"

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

typedef struct tr_datagram {
    tr_path path;
    uint64_t arrived_ns; /* on the clock of uv_hrtime */
    uint32_t size;       /* one more than TR_DATAGRAM_MAX for any that was too large */
    uint8_t bytes[TR_DATAGRAM_MAX + 1];
} tr_datagram;

enum { TR_UDP_BATCH = 32 };

/* Never waits. Fewer than TR_UDP_BATCH means that no more are there. */
uint32_t tr_udp_receive(tr_udp *udp, tr_datagram datagrams[TR_UDP_BATCH]);

/* One thread's datagrams on their way out. It sends by itself when it fills. */
typedef struct tr_outbox tr_outbox;

typedef struct tr_outbox_stats {
    uint64_t datagrams, bytes; /* that the kernel took; UDP payloads */
    uint64_t refused;          /* datagrams */
    uint64_t sending_ns;
} tr_outbox_stats;

tr_outbox *tr_outbox_create(tr_udp *udp);
void tr_outbox_destroy(tr_outbox *outbox);
tr_datagram_sink tr_outbox_sink(tr_outbox *outbox);
void tr_outbox_flush(tr_outbox *outbox);
const tr_outbox_stats *tr_outbox_get_stats(const tr_outbox *outbox);

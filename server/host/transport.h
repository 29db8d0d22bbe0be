/* The seam below sessions: something that carries netcode datagrams to and from clients. A transport knows nothing of
 * tokens, players or worlds. It is the first member of its implementation's own struct.
 *
 * Everything runs on the loop's thread, except `reserve` and `flush`, which each worker calls with its own number while
 * a tick is sent. The loop's thread is worker 0. */
#pragma once

#include "proto/link/link.h"
#include "proto/netcode/netcode.h"

enum { TR_TRANSPORTS_MAX = 4, TR_RECEIVED_MAX = 1472 /* the most that UDP carries over Ethernet */ };

typedef struct tr_datagram {
    tr_path path;
    uint64_t arrived_ns; /* on the clock of uv_hrtime */
    uint32_t size;       /* one more than TR_RECEIVED_MAX for any that was too large */
    uint8_t bytes[TR_RECEIVED_MAX + 1];
} tr_datagram;

enum { TR_DATAGRAM_BATCH = 32 };

/* These may send. They are called only from within `receive`. */
typedef struct tr_datagram_handler {
    /* Takes up to TR_DATAGRAM_BATCH at a time. */
    void (*handle)(void *user, tr_datagram *datagrams, uint32_t count);
    /* For a transport that has connections: whether that one carries a session, and that it has gone. */
    bool (*has_session)(void *user, const tr_path *path);
    void (*closed)(void *user, const tr_path *path);
    void *user;
} tr_datagram_handler;

typedef struct tr_send_stats {
    uint64_t datagrams, bytes; /* that the kernel took, without the transport's own headers */
    uint64_t refused;          /* datagrams */
    uint64_t sending_ns;
} tr_send_stats;

typedef struct tr_transport tr_transport;

struct tr_transport {
    const char *name;
    tr_link_path path;
    /* Hands over what has arrived. Under a flood it stops at a limit that suits that many clients, so ticks still run.
     */
    void (*receive)(tr_transport *transport, uint32_t clients, tr_datagram_handler handler);
    /* When `receive` must next be called, if no tick comes first. */
    uint64_t (*receive_due_ns)(const tr_transport *transport);
    /* As tr_datagram_sink's. What is reserved leaves by the worker's next `flush`. */
    uint8_t *(*reserve)(tr_transport *transport, uint32_t worker, const tr_path *path, size_t size);
    void (*flush)(tr_transport *transport, uint32_t worker);
    tr_send_stats (*get_stats)(const tr_transport *transport, uint32_t worker);
    void (*destroy)(tr_transport *transport);
};

/* What the two web transports share. */
#pragma once

#include <sys/queue.h>

#include "base/clock.h"
#include "base/memory.h"
#include "proto/web/tls.h"
#include "server/host/udp.h"
#include "server/host/web/web.h"

/* The least of each receive that may go to connections that have no session, whose TLS handshakes are costly. */
#define TR_WEB_HANDSHAKE_BUDGET_NS (2 * TR_NS_PER_MS)

struct tr_web {
    const tr_settings *settings;
    tr_log *log;
    tr_address address, public_address;
    int listener; /* these two until the transports take them */
    tr_udp *udp;
    tr_credentials *from_files;     /* NULL if there are none */
    tr_credentials *self_signed[2]; /* the one in use, and the next; NULL if WebTransport has no need of them */
    uint64_t rotation_due_s;
    char *description; /* for GET /web.json */
    tr_web_stats stats;
    uint64_t logged_paid_ns[TR_WEB_REFUSAL_COUNT]; /* see tr_pace_allows */
};

/* What a new WebTransport connection presents. */
tr_credentials *tr_web_quic_credentials(const tr_web *web);
/* Counts it, and logs one of each kind a second. */
void tr_web_note_refusal(tr_web *web, tr_web_refusal refusal, const tr_address *from, const char *reason);

/* access.c */

tr_status tr_web_check_access(const tr_settings *settings, tr_error *error);
bool tr_web_allows_origin(const tr_settings *settings, const char *origin);
bool tr_web_is_proxy(const tr_settings *settings, const tr_address *address);
/* The player's address: that of the peer, unless it is a trusted proxy that names another. */
tr_address tr_web_client_address(const tr_settings *settings, const tr_address *peer, const char *forwarded_for);

/* connection_table.c */

enum { TR_WEB_HOST_BUCKETS = 1 << 14 };

/* The first member of each transport's own struct. */
typedef struct tr_web_connection {
    struct tr_web_table *table;
    tr_path path;
    bool has_session, was_refused;
    uint16_t host; /* its bucket */
    uint64_t waiting_since_ns;
    TAILQ_ENTRY(tr_web_connection) waiting;
} tr_web_connection;

typedef struct tr_web_table {
    tr_web *web;
    void (*close)(tr_web_connection *connection);           /* must end by calling tr_web_table_remove */
    void (*session_changed)(tr_web_connection *connection); /* or NULL */
    uint32_t connections_max;

    tr_datagram_handler handler; /* that of the receive under way */
    uint32_t inbox_count;
    tr_datagram inbox[TR_DATAGRAM_BATCH];

    TR_VECTOR(tr_web_connection *) by_number; /* less one; with holes */
    TR_VECTOR(uint32_t) free_numbers;
    TAILQ_HEAD(, tr_web_connection) waiting; /* those with no session, the oldest first */
    uint32_t waiting_count;
    uint64_t sweep_due_ns, handshakes_began_ns;
    uint8_t hash_key[16];
    uint32_t waiting_by_host[TR_WEB_HOST_BUCKETS];
} tr_web_table;

/* The members above `handler` must be set, and the rest zero. */
void tr_web_table_init(tr_web_table *table);
/* Closes every connection. */
void tr_web_table_free(tr_web_table *table);

/* Whether a connection from there may be added. It may close another to make room. */
bool tr_web_table_make_room(tr_web_table *table, const tr_address *from);
/* Gives the connection its number, in its path. */
void tr_web_table_add(tr_web_table *table, tr_web_connection *connection, const tr_path *path, uint64_t now_ns);
/* Tells the handler, if there is one. */
void tr_web_table_remove(tr_web_connection *connection);
/* NULL if there is none. */
tr_web_connection *tr_web_table_find(const tr_web_table *table, uint32_t number);
/* For tr_web_handlers: checks the origin, and takes the address that a proxy gives. */
bool tr_web_table_on_request(void *connection, const tr_web_request *request);
/* Logs why a connection ended before it had opened. */
void tr_web_table_note_failure(tr_web_connection *connection, const char *reason);

/* When the receive under way must stop working on connections that have no session. */
uint64_t tr_web_table_handshake_deadline_ns(tr_web_table *table, uint64_t now_ns);

/* Puts a datagram in the inbox, or drops it if that is full. */
void tr_web_table_collect(const tr_web_connection *connection, uint64_t arrived_ns, tr_bytes datagram);
/* Gives the inbox to the handler. */
void tr_web_table_hand_over(tr_web_table *table);
/* Several times a second: sees which connections have a session, and closes those that have had none for too long.
 * Returns whether it ran. */
bool tr_web_table_sweep(tr_web_table *table, uint64_t now_ns);

/* The transports. Each takes its socket over. */

tr_transport *tr_websocket_transport_create(tr_web *web, int listener);
tr_transport *tr_webtransport_transport_create(tr_web *web, tr_udp *udp);

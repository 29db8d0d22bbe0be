/* Who gives way when the HTTP server runs out of connections, or of memory for answers.
 *
 * Waiting for a timeout would let slow clients keep out everyone else, health checks included. So the connection that
 * has kept the server waiting longest is evicted, and one without the token goes first. A connection that waits for
 * the server is never evicted: when most do, the server is merely busy, and newcomers wait in the kernel's backlog. */
#pragma once

#include "base/clock.h"
#include "base/memory.h"

enum {
    TR_HTTP_ANSWERS_MAX = 64 << 20,  /* bytes, of all large answers that are being built or sent */
    TR_HTTP_SMALL_ANSWER = 32 << 10, /* up to this size, the limit on connections bounds them well enough */
};

/* How long any client may take over a step, such as sending its request, before it can be evicted. */
#define TR_HTTP_GRACE_NS TR_NS_PER_S
/* How long an answer may stay unsent while others need its memory. */
#define TR_HTTP_UNREAD_NS (2 * TR_NS_PER_S)

typedef enum tr_http_wait {
    TR_HTTP_WAITS_FOR_STRANGER, /* to send or read; so does every connection that is between requests */
    TR_HTTP_WAITS_FOR_OPERATOR, /* the same, within a request that has the token */
    TR_HTTP_WAITS_FOR_SERVER,
    TR_HTTP_EVICTED, /* its socket is shut down, and about to be closed */
} tr_http_wait;

typedef struct tr_http_connection {
    int socket;
    tr_http_wait wait;
    bool is_new; /* to this wait, so what it has sent or is owed may not have had a pass yet */
    bool has_shown_token;
    uint64_t since_ns; /* the start of this wait; but until it shows the token, of the connection */
    size_t answer_bytes;
} tr_http_connection;

typedef struct tr_http_connections {
    TR_VECTOR(tr_http_connection *) all;
    uint32_t limit;
    size_t answer_bytes;
    uint64_t evictions;
} tr_http_connections;

tr_http_connection *tr_http_connections_add(tr_http_connections *connections, int socket, uint64_t now_ns);
void tr_http_connections_remove(tr_http_connections *connections, tr_http_connection *connection);
void tr_http_connection_set_wait(tr_http_connection *connection, tr_http_wait wait, uint64_t now_ns);

/* At the limit, evicts one if it may, so that the next can be accepted. Call it after each pass of reading. */
void tr_http_connections_make_room(tr_http_connections *connections, uint64_t now_ns);

/* Notes the size of its answer so far, and evicts unread answers if that is needed. False if it still does not fit. An
 * answer of any size fits when it is the only large one. */
bool tr_http_connections_hold_answer(tr_http_connections *connections, tr_http_connection *connection, size_t bytes,
                                     uint64_t now_ns);
/* Whether the answers are within their limit, once unread ones have been evicted as needed. */
bool tr_http_connections_have_memory(tr_http_connections *connections, uint64_t now_ns);

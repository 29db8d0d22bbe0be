/* An HTTP server that shares a libuv loop with the tick, and keeps out of its way.
 *
 *     route on the headers -> take the body -> parse it -> run the handler -> print the answer -> send
 *             loop                 loop       worker thread    loop            worker thread      loop
 *
 * Handlers take turns, one for each pass of the loop, so a tick that falls due waits for one turn at most. A handler
 * with much to do watches tr_request_is_late and yields. */
#pragma once

#include <jansson.h>
#include <troupe/value.h>
#include <uv.h>

#include "proto/netcode/address.h"

enum {
    TR_HTTP_BODY_MAX = 16 * 1024 * 1024,
    TR_HTTP_BODIES_MAX = 4 * TR_HTTP_BODY_MAX, /* of all requests under way */
    TR_HTTP_CONNECTIONS_MAX = 768, /* or a quarter of the descriptors; http_connections.h says who gives way */
    TR_HTTP_IDLE_S = 15,
    TR_HTTP_TURN_NS = 1000 * 1000,
};

typedef struct tr_http tr_http;

typedef struct tr_request {
    const char *method, *path;
    const void *route;  /* the router's */
    bool takes_body;    /* set by the router; any other body is dropped unread */
    bool is_authorized; /* set by the router: it has the token */
    json_t *body;       /* an object; empty if nothing was sent */
    tr_error error;

    /* The answer is `json`, which the request owns, or `text` of `content_type`; or with neither, 204. */
    unsigned code; /* 0 for the one that fits the handler's status */
    json_t *json;
    tr_string text;
    const char *content_type;
    const char *header_name; /* of one more header, or NULL */
    char header_value[64];
} tr_request;

typedef struct tr_http_handlers {
    void *user;
    /* Sees only the request line and the headers, so that a refused request's body is never kept. */
    tr_status (*route)(void *user, tr_request *request);
    /* A failure is answered with {"error": request->error.message}. */
    tr_status (*handle)(void *user, tr_request *request);
    /* The answer's code is known. */
    void (*answered)(void *user, const tr_request *request);
    /* The last call, after tr_http_close, once deferred requests have finished. */
    void (*closed)(void *user);
} tr_http_handlers;

tr_http *tr_http_open(uv_loop_t *loop, const tr_address *address, const tr_http_handlers *handlers, tr_error *error);
uint16_t tr_http_port(const tr_http *http);
uint64_t tr_http_evictions(const tr_http *http);
/* Requests that wait for a turn are refused. The server frees itself as the loop runs. */
void tr_http_close(tr_http *http);

/* NULL if it is absent. */
const char *tr_request_header(const tr_request *request, const char *name);
/* NULL if it is absent or empty. */
const char *tr_request_query(const tr_request *request, const char *key);
/* The keys of the query in turn, then NULL. */
const char *tr_request_query_key(const tr_request *request, unsigned index);

/* Whether the handler has used up its turn. */
bool tr_request_is_late(const tr_request *request);
/* As it was sent. */
size_t tr_request_body_size(const tr_request *request);
/* `return tr_request_yield(request);` has the handler called again, perhaps after a tick. */
tr_status tr_request_yield(tr_request *request);
/* Memory that lasts across yields, zeroed at first. `clear` may be NULL. */
void *tr_request_state(tr_request *request, size_t size, void (*clear)(void *state));

/* `return tr_request_defer(request);` keeps the request, even if its client leaves, until one of the other two is
 * called on the loop: to answer it, or to have its handler called again. */
tr_status tr_request_defer(tr_request *request);
void tr_request_finish(tr_request *request, tr_status status);
void tr_request_retry(tr_request *request);

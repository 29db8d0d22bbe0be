/* What WebSocket and WebTransport have in common here. Each carries netcode datagrams, one to a message, for either
 * end. Neither touches a socket: bytes go in, and bytes come out. */
#pragma once

#include "base/bytes.h"
#include "proto/netcode/netcode.h"

enum { TR_WEB_HEADER_MAX = 256, TR_CERTIFICATE_HASH_SIZE = 32, TR_CERTIFICATE_HASHES_MAX = 4 };

typedef struct tr_certificate_hash {
    uint8_t bytes[TR_CERTIFICATE_HASH_SIZE]; /* SHA-256 of the DER form */
} tr_certificate_hash;

/* What a client connects to. */
typedef struct tr_web_target {
    bool secure;
    char host[TR_WEB_HEADER_MAX];      /* a name or an IP address, without brackets */
    char authority[TR_WEB_HEADER_MAX]; /* the host and port as the URL has them */
    char path[TR_WEB_HEADER_MAX];
    uint16_t port;
    uint32_t hash_count; /* with any, the certificate must be one of these, and no authority is asked */
    tr_certificate_hash hashes[TR_CERTIFICATE_HASHES_MAX];
} tr_web_target;

/* Reads a ws, wss or https URL. */
tr_status tr_web_target_parse(const char *url, tr_web_target *target, tr_error *error);

/* The headers that a server decides by. Each is empty if it was absent. */
typedef struct tr_web_request {
    char origin[TR_WEB_HEADER_MAX];
    char forwarded_for[TR_WEB_HEADER_MAX]; /* the end of X-Forwarded-For, which is the part that proxies wrote */
} tr_web_request;

/* These may send on the connection, but not destroy it. */
typedef struct tr_web_handlers {
    void *user;
    void (*on_datagram)(void *user, tr_bytes datagram);
    /* The rest are a server's. False refuses the request, with status 403. */
    bool (*on_request)(void *user, const tr_web_request *request);
    /* The JSON that answers GET /web.json. */
    const char *(*describe)(void *user);
} tr_web_handlers;

/*    CONNECTING --> OPEN --> CLOSED, or straight from the first to the last. */
typedef enum tr_web_state { TR_WEB_CONNECTING, TR_WEB_OPEN, TR_WEB_CLOSED } tr_web_state;

/* The listener for browsers: WebSocket on a TCP port, and WebTransport on the UDP port of the same number. It owns
 * their certificates, and says what a ticket holds. */
#pragma once

#include <jansson.h>

#include "server/host/log.h"
#include "server/host/settings/settings.h"
#include "server/host/transport.h"

typedef struct tr_web tr_web;

/* For --check, and before a reload: whether the settings and the files that they name are sound. */
tr_status tr_web_check(const tr_settings *settings, tr_error *error);
/* web.listen must be on. The settings and the log outlive it. */
tr_web *tr_web_open(const tr_settings *settings, tr_log *log, tr_error *error);
/* After its transports. */
void tr_web_close(tr_web *web);
/* Call it once. The caller owns them; there are one or two. */
uint32_t tr_web_create_transports(tr_web *web, tr_transport *transports[2]);

/* After the settings have changed: reads the certificate files again. Open connections keep the certificate they had.
 */
void tr_web_apply_settings(tr_web *web);
/* Replaces its own certificate when that is due. Returns whether it did, and so changed the tickets. */
bool tr_web_rotate_certificate(tr_web *web, uint64_t unix_s);
/* Where players reach it. A port of 0 leaves the one that it has. */
void tr_web_set_public_address(tr_web *web, const tr_address *address);

/* With the port that was picked. */
const tr_address *tr_web_address(const tr_web *web);
/* Adds what a ticket has beside its token: "websocket", "webtransport" and "certificate_hashes". `web` may be NULL. */
void tr_web_describe_ticket(const tr_web *web, json_t *ticket);
/* The same for tools on this machine, which go past any proxy and trust the certificate files by their hash. */
void tr_web_describe_local_ticket(const tr_web *web, json_t *ticket);

typedef enum tr_web_refusal {
    TR_WEB_REFUSED_ORIGIN,
    TR_WEB_REFUSED_TIMEOUT,
    TR_WEB_REFUSED_LIMIT,
    TR_WEB_REFUSED_PROTOCOL,
    TR_WEB_REFUSAL_COUNT,
} tr_web_refusal;

/* A constant word, such as "origin". */
const char *tr_web_refusal_name(tr_web_refusal refusal);

typedef struct tr_web_stats {
    uint32_t waiting; /* connections that have no session */
    uint64_t refusals[TR_WEB_REFUSAL_COUNT];
} tr_web_stats;

/* Zeros if `web` is NULL. */
tr_web_stats tr_web_get_stats(const tr_web *web);

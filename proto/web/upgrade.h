/* WebSocket's opening handshake (RFC 6455, section 4): one HTTP/1.1 request, and its response. A "head" is either of
 * those up to and including its empty line, as a C string. */
#pragma once

#include "proto/link/queue.h"
#include "proto/web/web.h"

enum { TR_UPGRADE_HEAD_MAX = 16384, TR_UPGRADE_KEY_SIZE = 24 };

/* Appends the response to `out`. Returns why the connection must close, or NULL if it is now a WebSocket. */
const char *tr_upgrade_answer(const char *head, const tr_web_handlers *handlers, tr_queue *out);

/* Appends a request to `out`, and gives its random key. */
void tr_upgrade_request(const tr_web_target *target, char key[TR_UPGRADE_KEY_SIZE + 1], tr_queue *out);
/* Returns why the response is a refusal, or NULL. */
const char *tr_upgrade_check_response(const char *head, const char *key);

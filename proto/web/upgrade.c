#include "proto/web/upgrade.h"

#include <gnutls/crypto.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define DESCRIPTION_PATH "/web.json"

enum { SHA1_SIZE = 20, ACCEPT_SIZE = 28, OUTPUT_MAX = 4096 };

typedef struct span {
    const char *text;
    size_t size;
} span;

static void append(tr_queue *out, const char *format, ...) TR_PRINTF(2, 3);
static void append(tr_queue *out, const char *format, ...) {
    char text[OUTPUT_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    assert(size > 0 && size < OUTPUT_MAX);
    memcpy(tr_queue_extend(out, (size_t)size), text, (size_t)size);
}

static span trimmed(const char *text, size_t size) {
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\t')) size--;
    size_t blank = TR_MIN(strspn(text, " \t"), size);
    return (span){text + blank, size - blank};
}

static bool equals(span value, const char *word) {
    return value.size == strlen(word) && strncasecmp(value.text, word, value.size) == 0;
}

/* Finds the next header with that name, in the lines after the one that `*at` is in. */
static bool next_header(const char **at, const char *name, span *value) {
    size_t name_size = strlen(name);
    for (const char *line = strchr(*at, '\n'); line; line = strchr(line + 1, '\n')) {
        if (strncasecmp(line + 1, name, name_size) != 0 || line[1 + name_size] != ':') continue;
        *at = line + 2 + name_size;
        *value = trimmed(*at, strcspn(*at, "\r\n"));
        return true;
    }
    return false;
}

static span header(const char *head, const char *name) {
    span value = {"", 0};
    next_header(&head, name, &value);
    return value;
}

static bool header_lists(const char *head, const char *name, const char *word) {
    span list;
    while (next_header(&head, name, &list)) {
        const char *end = list.text + list.size;
        for (const char *item = list.text; item < end; item += strcspn(item, ",\r\n") + 1) {
            if (equals(trimmed(item, strcspn(item, ",\r\n")), word)) return true;
        }
    }
    return false;
}

/* Repeats of the header make one list. What a client put at its start may be cut off. */
static void read_forwarded_for(const char *head, char list[TR_WEB_HEADER_MAX]) {
    span value;
    while (next_header(&head, "X-Forwarded-For", &value)) {
        size_t added = TR_MIN(value.size, TR_WEB_HEADER_MAX - 2), had = strlen(list);
        size_t kept = TR_MIN(had, TR_WEB_HEADER_MAX - 2 - added);
        memmove(list, list + had - kept, kept);
        if (kept > 0) list[kept++] = ',';
        memcpy(list + kept, value.text + value.size - added, added);
        list[kept + added] = '\0';
    }
}

static void make_accept(const char *key, char accept[ACCEPT_SIZE + 1]) {
    char text[TR_UPGRADE_KEY_SIZE + sizeof ACCEPT_SUFFIX];
    uint8_t digest[SHA1_SIZE] = {0};
    snprintf(text, sizeof text, "%.*s" ACCEPT_SUFFIX, TR_UPGRADE_KEY_SIZE, key);
    gnutls_hash_fast(GNUTLS_DIG_SHA1, text, strlen(text), digest);
    sodium_bin2base64(accept, ACCEPT_SIZE + 1, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
}

static void respond(tr_queue *out, const char *status, const char *type, const char *body) {
    append(out,
           "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nCache-Control: no-store\r\n"
           "Sec-WebSocket-Version: 13\r\nConnection: close\r\n\r\n%s\n",
           status, type, strlen(body) + 1, body);
}

static const char *refuse(tr_queue *out, const char *status, const char *reason) {
    respond(out, status, "text/plain", reason);
    return reason;
}

/* A proxy may put the server under any prefix. */
static bool asks_for_description(const char *head) {
    const char *path = head + strlen("GET ");
    size_t size = strcspn(path, " ?\r\n"), wanted = strlen(DESCRIPTION_PATH);
    return size >= wanted && strncmp(path + size - wanted, DESCRIPTION_PATH, wanted) == 0;
}

const char *tr_upgrade_answer(const char *head, const tr_web_handlers *handlers, tr_queue *out) {
    if (strncmp(head, "GET ", 4) != 0) return refuse(out, "400 Bad Request", "the request is not an HTTP GET");
    if (!header_lists(head, "Upgrade", "websocket") || !header_lists(head, "Connection", "upgrade")) {
        if (!asks_for_description(head)) {
            return refuse(out, "426 Upgrade Required",
                          "this is a game server's WebSocket port, and has no page; `troupe web` serves one. "
                          "A proxy must pass on the Upgrade and Connection headers");
        }
        respond(out, "200 OK", "application/json", handlers->describe(handlers->user));
        return "it asked only for " DESCRIPTION_PATH;
    }
    span key = header(head, "Sec-WebSocket-Key"), origin = header(head, "Origin");
    if (!equals(header(head, "Sec-WebSocket-Version"), "13"))
        return refuse(out, "426 Upgrade Required", "the WebSocket version is not 13");
    if (key.size != TR_UPGRADE_KEY_SIZE || origin.size >= TR_WEB_HEADER_MAX)
        return refuse(out, "400 Bad Request", "the WebSocket key or the origin is malformed");

    tr_web_request request = {0};
    memcpy(request.origin, origin.text, origin.size);
    read_forwarded_for(head, request.forwarded_for);
    if (!handlers->on_request(handlers->user, &request))
        return refuse(out, "403 Forbidden", "the server does not allow this origin or address");

    char accept[ACCEPT_SIZE + 1];
    make_accept(key.text, accept);
    append(out,
           "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
           "%s\r\n\r\n",
           accept);
    return NULL;
}

void tr_upgrade_request(const tr_web_target *target, char key[TR_UPGRADE_KEY_SIZE + 1], tr_queue *out) {
    uint8_t nonce[16];
    randombytes_buf(nonce, sizeof nonce);
    sodium_bin2base64(key, TR_UPGRADE_KEY_SIZE + 1, nonce, sizeof nonce, sodium_base64_VARIANT_ORIGINAL);
    append(out,
           "GET %s HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: %s\r\n"
           "Sec-WebSocket-Version: 13\r\n\r\n",
           target->path, target->authority, key);
}

const char *tr_upgrade_check_response(const char *head, const char *key) {
    if (strncmp(head, "HTTP/1.1 403", 12) == 0) return "the server does not allow this origin or address";
    char accept[ACCEPT_SIZE + 1];
    make_accept(key, accept);
    span given = header(head, "Sec-WebSocket-Accept");
    bool accepted = strncmp(head, "HTTP/1.1 101", 12) == 0 && given.size == ACCEPT_SIZE &&
                    memcmp(given.text, accept, ACCEPT_SIZE) == 0;
    return accepted ? NULL : "the server, or a proxy before it, did not switch to WebSocket";
}

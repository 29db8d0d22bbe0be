#include <stdio.h>
#include <stdlib.h>

#include "proto/web/web.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define IPV6_CHARACTERS "abcdefABCDEF0123456789.:"

static const char *skip_scheme(const char *url, bool *secure) {
    static const char *const schemes[] = {"ws://", "wss://", "https://"};
    for (int i = 0; i < 3; i++) {
        *secure = i > 0;
        if (strncmp(url, schemes[i], strlen(schemes[i])) == 0) return url + strlen(schemes[i]);
    }
    return NULL;
}

/* Returns what follows the host and the port, or NULL. */
static const char *parse_authority(const char *start, tr_web_target *target) {
    bool bracketed = *start == '[';
    size_t size = strspn(start + bracketed, bracketed ? IPV6_CHARACTERS : HOST_CHARACTERS);
    if (size == 0 || (bracketed && start[1 + size] != ']')) return NULL;
    snprintf(target->host, sizeof target->host, "%.*s", (int)size, start + bracketed);

    const char *at = start + size + (bracketed ? 2 : 0);
    unsigned long port = target->secure ? 443 : 80;
    if (*at == ':') {
        size_t digits = strspn(at + 1, "0123456789");
        port = digits > 0 ? strtoul(at + 1, NULL, 10) : 0;
        at += 1 + digits;
    }
    target->port = (uint16_t)port;
    snprintf(target->authority, sizeof target->authority, "%.*s", (int)(at - start), start);
    return port >= 1 && port <= UINT16_MAX ? at : NULL;
}

/* It goes into a request as it is. */
static bool is_plain_path(const char *path) {
    for (const char *at = path; *at; at++) {
        if (*at <= ' ' || *at > '~' || *at == '#') return false;
    }
    return *path == '\0' || *path == '/';
}

tr_status tr_web_target_parse(const char *url, tr_web_target *target, tr_error *error) {
    *target = (tr_web_target){0};
    const char *authority = strlen(url) < TR_WEB_HEADER_MAX ? skip_scheme(url, &target->secure) : NULL;
    const char *path = authority ? parse_authority(authority, target) : NULL;
    if (!path || !is_plain_path(path)) {
        return tr_fail(error, TR_ERR_INVALID,
                       "\"%.100s\" is not a URL such as wss://play.example.com/ or https://192.0.2.1:7778/", url);
    }
    snprintf(target->path, sizeof target->path, "%s", *path ? path : "/");
    return TR_OK;
}

#include "server/services/hosting/sidecar.h"

#include <curl/curl.h>
#include <jansson.h>
#include <troupe/value.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/try.h"

enum { TIMEOUT_MS = 2000, ANSWER_MAX = 4 << 20, HTTP_OK = 200, HTTP_UNAVAILABLE = 503 };

struct tr_sidecar {
    CURL *curl;
    struct curl_slist *headers;
    uint16_t port;
    tr_string answer;
};

static size_t keep_answer(char *bytes, size_t size, size_t count, void *user) {
    tr_sidecar *sidecar = user;
    if (size * count > ANSWER_MAX - sidecar->answer.length) return 0;
    tr_string_append(&sidecar->answer, bytes, size * count);
    return size * count;
}

tr_sidecar *tr_sidecar_create(uint16_t port) {
    tr_sidecar *sidecar = tr_alloc(1, sizeof *sidecar);
    *sidecar = (tr_sidecar){curl_easy_init(), curl_slist_append(NULL, "Content-Type: application/json"), port, {0}};
    if (!sidecar->curl) abort();
    /* No proxy that the environment names, and libcurl follows no redirect unless asked: calls stay on loopback. */
    curl_easy_setopt(sidecar->curl, CURLOPT_PROXY, "");
    /* On a kept connection that breaks, libcurl would send the call again by itself, and /ready must not be. */
    curl_easy_setopt(sidecar->curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(sidecar->curl, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(sidecar->curl, CURLOPT_WRITEDATA, sidecar);
    curl_easy_setopt(sidecar->curl, CURLOPT_HTTPHEADER, sidecar->headers);
    curl_easy_setopt(sidecar->curl, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(sidecar->curl, CURLOPT_NOSIGNAL, 1L);
    return sidecar;
}

void tr_sidecar_destroy(tr_sidecar *sidecar) {
    curl_easy_cleanup(sidecar->curl);
    curl_slist_free_all(sidecar->headers);
    tr_string_free(&sidecar->answer);
    free(sidecar);
}

static tr_status call(tr_sidecar *sidecar, const char *method, const char *path, const char *body, tr_error *error) {
    char url[128];
    snprintf(url, sizeof url, "http://127.0.0.1:%u%s", sidecar->port, path);
    curl_easy_setopt(sidecar->curl, CURLOPT_URL, url);
    curl_easy_setopt(sidecar->curl, CURLOPT_HTTPGET, 1L);
    if (body) curl_easy_setopt(sidecar->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(sidecar->curl, CURLOPT_CUSTOMREQUEST, method);
    tr_string_set(&sidecar->answer, "");

    CURLcode failure = curl_easy_perform(sidecar->curl);
    if (failure) return tr_fail(error, TR_ERR_IO, "%s %s: %s", method, url, curl_easy_strerror(failure));
    long code = 0;
    curl_easy_getinfo(sidecar->curl, CURLINFO_RESPONSE_CODE, &code);
    if (code == HTTP_OK) return TR_OK;
    return tr_fail(error, code == HTTP_UNAVAILABLE ? TR_ERR_IO : TR_ERR_DENIED, "%s %s: %ld %.200s", method, url, code,
                   tr_string_text(&sidecar->answer));
}

tr_status tr_sidecar_post(tr_sidecar *sidecar, const char *path, tr_error *error) {
    return call(sidecar, "POST", path, "{}", error);
}

tr_status tr_sidecar_count_players(tr_sidecar *sidecar, uint32_t count, uint32_t capacity, tr_error *error) {
    char body[64];
    snprintf(body, sizeof body, "{\"count\":\"%u\",\"capacity\":\"%u\"}", count, capacity);
    return call(sidecar, "PATCH", "/v1beta1/counters/players", body, error);
}

/* The first item of the list whose `key` is `text`. */
static const json_t *item_with(const json_t *list, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (strcmp(tr_json_text_at(json_array_get(list, i), key), text) == 0) return json_array_get(list, i);
    }
    return NULL;
}

static json_int_t public_port(const json_t *ports) {
    const json_t *chosen = item_with(ports, "name", "game");
    if (!chosen) chosen = item_with(ports, "name", "game-udp");
    if (!chosen) chosen = json_array_get(ports, 0);
    return json_integer_value(json_object_get(chosen, "port"));
}

/* Agones makes two ports of one whose protocol is TCPUDP, with the same number. */
static uint16_t web_port(const json_t *ports) {
    const json_t *chosen = item_with(ports, "name", "web-tcp");
    return (uint16_t)json_integer_value(json_object_get(chosen ? chosen : item_with(ports, "name", "web"), "port"));
}

/* The first of that type, but an IPv4 one before any other: more players can reach it. */
static const json_t *address_of_type(const json_t *addresses, const char *type) {
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const json_t *item = json_array_get(addresses, i);
        if (strcmp(tr_json_text_at(item, "type"), type) == 0 && !strchr(tr_json_text_at(item, "address"), ':'))
            return item;
    }
    return item_with(addresses, "type", type);
}

/* Tokens hold numeric addresses, and status.address may be a name. */
static tr_address public_address(const json_t *status) {
    const json_t *addresses = json_object_get(status, "addresses");
    const json_t *holders[] = {address_of_type(addresses, "ExternalIP"), address_of_type(addresses, "InternalIP"),
                               status};
    json_int_t port = public_port(json_object_get(status, "ports"));
    for (size_t i = 0; i < TR_COUNT(holders) && port > 0; i++) {
        const char *host = tr_json_text_at(holders[i], "address");
        char text[sizeof(tr_address_text)];
        snprintf(text, sizeof text, strchr(host, ':') ? "[%s]:%lld" : "%s:%lld", host, port);
        tr_address address;
        if (tr_address_parse(text, &address, NULL) == TR_OK) return address;
    }
    return (tr_address){0};
}

static tr_game_server_state state_named(const char *name) {
    static const char *const EARLY[] = {"", "PortAllocation", "Creating", "Starting", "Scheduled"};
    for (size_t i = 0; i < TR_COUNT(EARLY); i++) {
        if (strcmp(name, EARLY[i]) == 0) return TR_GAME_SERVER_STARTING;
    }
    if (strcmp(name, "Ready") == 0) return TR_GAME_SERVER_READY;
    return strcmp(name, "Allocated") == 0 ? TR_GAME_SERVER_ALLOCATED : TR_GAME_SERVER_OTHER;
}

static tr_game_server game_server_from(const json_t *object) {
    const json_t *status = json_object_get(object, "status");
    const json_t *health = json_object_get(json_object_get(object, "spec"), "health");
    const json_t *annotations = json_object_get(json_object_get(object, "object_meta"), "annotations");
    tr_game_server server = {.state = state_named(tr_json_text_at(status, "state")), .address = public_address(status)};
    server.web_port = web_port(json_object_get(status, "ports"));
    server.health_period_s = (uint32_t)json_integer_value(json_object_get(health, "period_seconds"));
    snprintf(server.allocated_at, sizeof server.allocated_at, "%s",
             tr_json_text_at(annotations, "agones.dev/last-allocated"));
    return server;
}

tr_status tr_sidecar_read(tr_sidecar *sidecar, tr_game_server *server, tr_error *error) {
    TR_TRY(call(sidecar, "GET", "/gameserver", NULL, error));
    tr_status status = TR_OK;
    json_t *object = json_loads(tr_string_text(&sidecar->answer), 0, NULL);
    if (json_is_object(json_object_get(object, "status"))) {
        *server = game_server_from(object);
    } else {
        status = tr_fail(error, TR_ERR_IO, "GET /gameserver: the answer is not a GameServer");
    }
    json_decref(object);
    return status;
}

/* From a request to its handler: the token, the route, and what the path names. */
#include <sodium.h>
#include <strings.h>
#include <troupe/actor.generated.h>

#include "base/suggest.h"
#include "base/try.h"
#include "server/services/admin/routes.h"

#define BEARER "Bearer "

/* Hashing first hides the token's length as well as its bytes. */
static bool tokens_equal(const char *a, const char *b) {
    uint8_t hash_a[crypto_generichash_BYTES], hash_b[crypto_generichash_BYTES];
    crypto_generichash(hash_a, sizeof hash_a, (const uint8_t *)a, strlen(a), NULL, 0);
    crypto_generichash(hash_b, sizeof hash_b, (const uint8_t *)b, strlen(b), NULL, 0);
    return sodium_memcmp(hash_a, hash_b, sizeof hash_a) == 0;
}

static tr_status check_token(const tr_admin *admin, tr_request *request) {
    const char *header = tr_request_header(request, "Authorization");
    const char *token = header && strncasecmp(header, BEARER, strlen(BEARER)) == 0 ? header + strlen(BEARER) : NULL;
    request->is_authorized =
        token && tokens_equal(token + strspn(token, " "), tr_host_secrets(admin->host)->admin_token);
    if (request->is_authorized) return TR_OK;

    request->code = 401;
    request->header_name = "WWW-Authenticate";
    snprintf(request->header_value, sizeof request->header_value, "Bearer");
    return tr_fail(&request->error, TR_ERR_DENIED, "%s; send \"Authorization: Bearer\" and the content of admin.token",
                   token ? "the token is wrong" : "the token is missing");
}

static bool needs_token(const char *path) {
    return strncmp(path, "/v1", strlen("/v1")) == 0;
}

/* Metrics say more with the token. A wrong one is refused, so that a scraper does not silently get less. */
static bool offers_token_for_metrics(const tr_request *request) {
    const char *header = tr_request_header(request, "Authorization");
    return strncmp(request->path, "/metrics", strlen("/metrics")) == 0 && header &&
           strncasecmp(header, BEARER, strlen(BEARER)) == 0;
}

/* Advances the pattern and the path to their next segments. False when either has no more. */
static bool next_segments(const char **pattern, const char **path, size_t *pattern_size, size_t *path_size) {
    *pattern += *pattern_size;
    *path += *path_size;
    if (**pattern != '/' || **path != '/') return false;
    *pattern_size = strcspn(++*pattern, "/");
    *path_size = strcspn(++*path, "/");
    return true;
}

static bool path_matches(const char *pattern, const char *path) {
    size_t pattern_size = 0, path_size = 0;
    while (next_segments(&pattern, &path, &pattern_size, &path_size)) {
        bool same = pattern_size == path_size && memcmp(pattern, path, path_size) == 0;
        if (*pattern == '{' ? path_size == 0 : !same) return false;
    }
    return !*pattern && (!*path || strcmp(path, "/") == 0);
}

static tr_status refuse_path(tr_request *request) {
    char *allowed = request->header_value;
    for (const tr_route *route = tr_routes; route->pattern; route++) {
        if (!path_matches(route->pattern, request->path)) continue;
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof request->header_value - used, "%s%s", used ? ", " : "", route->method);
    }
    if (!*allowed) return tr_fail(&request->error, TR_ERR_NOT_FOUND, "there is no route %.200s", request->path);
    request->code = 405;
    request->header_name = "Allow";
    return tr_fail(&request->error, TR_ERR_INVALID, "%.200s takes %s, not %.20s", request->path, allowed,
                   request->method);
}

tr_status tr_router_route(void *user, tr_request *request) {
    if (needs_token(request->path) || offers_token_for_metrics(request)) TR_TRY(check_token(user, request));

    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    for (const tr_route *route = tr_routes; route->pattern; route++) {
        if (strcmp(route->method, method) != 0 || !path_matches(route->pattern, request->path)) continue;
        request->route = route;
        request->takes_body = strcmp(method, "GET") != 0;
        return TR_OK;
    }
    return refuse_path(request);
}

static tr_status check_key(const char *sort, const char *key, const char *const *known, tr_error *error) {
    tr_near_miss miss = {.word = key};
    char list[160] = "none";
    for (size_t used = 0; *known; known++) {
        if (strcmp(*known, key) == 0) return TR_OK;
        tr_near_miss_offer(&miss, *known);
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", *known);
    }
    return tr_fail(error, TR_ERR_INVALID, "unknown %s \"%.64s\" (this route takes %s)%s", sort, key, list,
                   tr_near_miss_hint(&miss).text);
}

static tr_status check_keys(const tr_route *route, tr_request *request) {
    const char *key;
    for (unsigned i = 0; (key = tr_request_query_key(request, i)); i++) {
        if (i == TR_ROUTE_KEYS_MAX) return tr_fail(&request->error, TR_ERR_INVALID, "the query is too long");
        TR_TRY(check_key("parameter", key, route->query, &request->error));
    }
    json_t *value;
    json_object_foreach(request->body, key, value) {
        TR_TRY(check_key("field", key, route->fields, &request->error));
    }
    return TR_OK;
}

/* NULL unless there is exactly one. */
static const tr_object *only_one_of(const tr_world *world, const tr_class *cls) {
    tr_cursor cursor = {0};
    const tr_object *first = tr_world_next(world, cls, &cursor);
    return first && !tr_world_next(world, cls, &cursor) ? first : NULL;
}

static const tr_class *find_actor_class(const tr_world *world, const char *name) {
    const tr_class *cls = tr_registry_find_class(tr_world_links(world)->registry, name);
    return cls && tr_class_is(cls, TR_CLASS(tr_actor)) ? cls : NULL;
}

const tr_object *tr_admin_find_object(const tr_world *world, const char *id_or_name) {
    tr_id id;
    if (tr_id_parse(id_or_name, &id)) return tr_world_find(world, id);
    const tr_actor *named = tr_world_find_named((tr_world *)world, id_or_name);
    if (named) return &named->base;
    const tr_class *cls = find_actor_class(world, id_or_name);
    return cls ? only_one_of(world, cls) : NULL;
}

tr_status tr_exchange_find_session(tr_exchange *exchange, const char *client_id) {
    uint64_t id;
    exchange->session = tr_parse_count("client", client_id, &id, NULL) == TR_OK
                            ? tr_sessions_find(tr_host_net(exchange->host), id)
                            : NULL;
    return exchange->session
               ? TR_OK
               : tr_fail(exchange->error, TR_ERR_NOT_FOUND, "no client \"%.40s\" is connected", client_id);
}

static tr_status find_world(tr_exchange *exchange, const char *name) {
    exchange->hosted = tr_host_find_world(exchange->host, name);
    if (!exchange->hosted) return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "there is no world \"%s\"", name);
    exchange->world = exchange->hosted->world;
    return TR_OK;
}

static tr_status find_object(tr_exchange *exchange, const char *id) {
    exchange->object = tr_admin_find_object(exchange->world, id);
    if (exchange->object) return TR_OK;
    const tr_class *cls = find_actor_class(exchange->world, id);
    if (cls) {
        return tr_fail(exchange->error, TR_ERR_NOT_FOUND,
                       "world %s has %u actors of the class %s; a class can stand for only one",
                       tr_world_name(exchange->world), tr_world_count(exchange->world, cls), id);
    }
    return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "world %s has no actor \"%s\"", tr_world_name(exchange->world),
                   id);
}

static tr_status resolve_path(tr_exchange *exchange, const char *pattern, const char *path) {
    size_t pattern_size = 0, path_size = 0;
    while (next_segments(&pattern, &path, &pattern_size, &path_size)) {
        if (*pattern != '{') continue;
        snprintf(exchange->name, sizeof exchange->name, "%.*s", (int)path_size, path);
        if (strncmp(pattern, "{world}", pattern_size) == 0) TR_TRY(find_world(exchange, exchange->name));
        if (strncmp(pattern, "{actor}", pattern_size) == 0) TR_TRY(find_object(exchange, exchange->name));
        if (strncmp(pattern, "{client}", pattern_size) == 0) TR_TRY(tr_exchange_find_session(exchange, exchange->name));
    }
    return TR_OK;
}

static tr_status run_handler(tr_world *world, void *user) {
    (void)world;
    tr_exchange *exchange = user;
    return ((const tr_route *)exchange->request->route)->handler(exchange);
}

tr_status tr_router_handle(void *user, tr_request *request) {
    tr_admin *admin = user;
    const tr_route *route = request->route;
    tr_exchange exchange = {request, admin, admin->host, request->body, .error = &request->error};
    TR_TRY(resolve_path(&exchange, route->pattern, request->path));
    /* Probes and browsers add parameters of their own to the open routes. */
    if (needs_token(route->pattern)) TR_TRY(check_keys(route, request));
    return route->writes_world ? tr_world_run(exchange.world, run_handler, &exchange) : route->handler(&exchange);
}

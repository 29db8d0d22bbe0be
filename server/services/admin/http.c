#include "server/services/admin/http.h"

#include <assert.h>
#include <errno.h>
#include <microhttpd.h>
#include <sys/resource.h>
#include <troupe/json.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/try.h"
#include "server/services/admin/fields.h"
#include "server/services/admin/http_connections.h"

enum {
    RECHECK_MS = 20,  /* at the limit on connections, for one whose grace has ended */
    PRINTING_MAX = 4, /* answers at the worker threads, whose size is not known yet */
    SEND_BUFFER =
        128 << 10, /* of each socket. Left alone, the kernel would grow it to megabytes for an unread answer */
};

/*     RECEIVING -> WAITING <-> RUNNING
 *         |           |
 *      REFUSED     ANSWERED */
typedef enum stage {
    STAGE_RECEIVING,
    STAGE_REFUSED, /* its body is read and dropped, since a client that is still sending would miss the answer */
    STAGE_RUNNING,
    STAGE_WAITING, /* for a worker thread, its turn, or whoever deferred it */
    STAGE_ANSWERED,
} stage;

/* One request and its answer. From the end of the body until the answer is ready, its connection is suspended. */
typedef struct transaction {
    tr_request request;
    tr_http *http;
    struct MHD_Connection *connection;
    tr_http_connection *tracked;
    struct transaction *next; /* in the queue for a turn */
    stage stage;
    bool has_run; /* its handler has had a turn */
    tr_status status;
    TR_VECTOR(char) upload;      /* which grows by realloc, and so without copying megabytes at once */
    size_t received, body_bytes; /* bytes of body, and those that count against TR_HTTP_BODIES_MAX */
    uint64_t turn_end_ns;
    uv_work_t work;
    void *state;
    void (*clear_state)(void *state);
} transaction;

struct tr_http {
    tr_http_handlers handlers;
    struct MHD_Daemon *server;
    uv_poll_t poll;
    uv_timer_t timer;
    uv_idle_t idle;
    transaction *first, *last;
    uint64_t waiting_since_ns; /* the end of the last turn, or when the queue stopped being empty */
    size_t body_bytes;
    tr_http_connections connections;
    unsigned suspended, printing, open_handles;
    bool closing, closed_a_connection;
};

static void on_idle(uv_idle_t *idle);

static transaction *transaction_of(const tr_request *request) {
    return (transaction *)request;
}

static void wake(tr_http *http) {
    uv_idle_start(&http->idle, on_idle);
}

static void wait_for_client(transaction *self) {
    tr_http_wait wait = self->request.is_authorized ? TR_HTTP_WAITS_FOR_OPERATOR : TR_HTTP_WAITS_FOR_STRANGER;
    tr_http_connection_set_wait(self->tracked, wait, uv_hrtime());
}

/* Answering. */

/* Borrowed text takes no memory. */
static bool hold_answer(transaction *self) {
    const tr_string *text = &self->request.text;
    size_t bytes = text->capacity ? text->length : 0;
    return tr_http_connections_hold_answer(&self->http->connections, self->tracked, bytes, uv_hrtime());
}

static tr_status fail_for_memory(tr_request *request) {
    request->code = 0;
    return tr_fail(&request->error, TR_ERR_FULL, "too many large answers are under way; try again");
}

static unsigned code_of(tr_status status) {
    switch (status) {
    case TR_OK: return MHD_HTTP_OK;
    case TR_ERR_NOT_FOUND: return MHD_HTTP_NOT_FOUND;
    case TR_ERR_DENIED: return MHD_HTTP_FORBIDDEN;
    case TR_ERR_EXISTS:
    case TR_ERR_STATE: return MHD_HTTP_CONFLICT;
    case TR_ERR_LIMIT: return 413; /* its name differs between versions of the library */
    case TR_ERR_FULL:
    case TR_ERR_CLOSED: return MHD_HTTP_SERVICE_UNAVAILABLE;
    case TR_ERR_TIMEOUT:
    case TR_ERR_IO: return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default: return MHD_HTTP_BAD_REQUEST;
    }
}

/* Safe on any thread. Freeing a large tree takes as long as printing it, so that is done here too. */
static void print_answer(transaction *self) {
    tr_request *request = &self->request;
    if (self->status != TR_OK) {
        json_decref(request->json);
        request->json = json_pack("{s:o}", "error", tr_json_text(request->error.message));
        tr_string_free(&request->text);
    }
    if (request->json) {
        tr_json_print(request->json, 0, &request->text);
        tr_string_append(&request->text, "\n", 1);
        request->content_type = "application/json";
    }
    if (!request->code) request->code = request->content_type ? code_of(self->status) : MHD_HTTP_NO_CONTENT;
    json_decref(request->json);
    json_decref(request->body);
    request->json = request->body = NULL;
}

static enum MHD_Result send_answer(transaction *self) {
    tr_request *request = &self->request;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(request->text.length, request->text.data, MHD_RESPMEM_PERSISTENT);
    if (!response) return MHD_NO;
    if (request->content_type) MHD_add_response_header(response, "Content-Type", request->content_type);
    if (request->header_name) MHD_add_response_header(response, request->header_name, request->header_value);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
    enum MHD_Result result = MHD_queue_response(self->connection, request->code, response);
    MHD_destroy_response(response);
    self->http->handlers.answered(self->http->handlers.user, request);
    return result;
}

static void resume(transaction *self) {
    assert(self->stage == STAGE_WAITING && self->http->suspended > 0);
    /* A change that has been made must be answered. Changes are held back before they run; see check_memory. */
    if (!hold_answer(self) && !self->request.takes_body) {
        self->status = fail_for_memory(&self->request);
        print_answer(self);
        hold_answer(self);
    }
    wait_for_client(self);
    self->stage = STAGE_ANSWERED;
    self->http->suspended--;
    MHD_resume_connection(self->connection);
    wake(self->http);
}

static void print_on_worker(uv_work_t *work) {
    print_answer(work->data);
}

static void on_printed(uv_work_t *work, int status) {
    (void)status;
    transaction *self = work->data;
    self->http->printing--;
    resume(self);
}

void tr_request_finish(tr_request *request, tr_status status) {
    transaction *self = transaction_of(request);
    self->status = status;
    self->stage = STAGE_WAITING;
    if (request->json || self->body_bytes > 0) {
        self->http->printing++;
        uv_queue_work(self->http->idle.loop, &self->work, print_on_worker, on_printed);
    } else { /* a health check must not wait for a worker that is stuck on a disk */
        print_answer(self);
        resume(self);
    }
}

/* Taking turns. */

void tr_request_retry(tr_request *request) {
    transaction *self = transaction_of(request);
    tr_http *http = self->http;
    self->stage = STAGE_WAITING;
    self->next = NULL;
    if (!http->first) http->waiting_since_ns = uv_hrtime();
    *(http->first ? &http->last->next : &http->first) = self;
    http->last = self;
    wake(http);
}

tr_status tr_request_yield(tr_request *request) {
    tr_request_retry(request);
    return TR_OK;
}

tr_status tr_request_defer(tr_request *request) {
    transaction_of(request)->stage = STAGE_WAITING;
    return TR_OK;
}

bool tr_request_is_late(const tr_request *request) {
    return uv_hrtime() >= transaction_of(request)->turn_end_ns;
}

size_t tr_request_body_size(const tr_request *request) {
    return transaction_of(request)->body_bytes;
}

void *tr_request_state(tr_request *request, size_t size, void (*clear)(void *state)) {
    transaction *self = transaction_of(request);
    if (!self->state) self->state = tr_alloc(1, size);
    self->clear_state = clear;
    return self->state;
}

/* When ticks overrun there is one pass of the loop for each, and that is when an operator most needs answers. So a turn
 * may grow to a tenth of the wait for it. */
static uint64_t turn_end_ns(const tr_http *http) {
    uint64_t now_ns = uv_hrtime();
    return now_ns + TR_CLAMP((now_ns - http->waiting_since_ns) / 10, TR_HTTP_TURN_NS, 10 * TR_HTTP_TURN_NS);
}

/* The link to the first in the queue that may run. While the workers are behind, only the open routes may: those do not
 * use them. `*before` becomes the one before it, or NULL. */
static transaction **find_runnable(tr_http *http, transaction **before) {
    transaction **link = &http->first;
    while (*link && (*link)->request.is_authorized && http->printing >= PRINTING_MAX) {
        if (before) *before = *link;
        link = &(*link)->next;
    }
    return link;
}

/* A read is refused when its own answer, so far, does not fit. A change is refused when memory is short already. */
static tr_status check_memory(transaction *self) {
    tr_http_connections *connections = &self->http->connections;
    bool fits = self->request.takes_body ? self->has_run || tr_http_connections_have_memory(connections, uv_hrtime())
                                         : hold_answer(self);
    return fits ? TR_OK : fail_for_memory(&self->request);
}

static tr_status run_handler(transaction *self) {
    const tr_http *http = self->http;
    if (http->closing) return tr_fail(&self->request.error, TR_ERR_CLOSED, "the server is stopping");
    TR_TRY(check_memory(self));
    self->has_run = true;
    return http->handlers.handle(http->handlers.user, &self->request);
}

static void give_turn(tr_http *http) {
    transaction *before = NULL, **link = find_runnable(http, &before), *self = *link;
    if (!self) return;
    *link = self->next;
    if (http->last == self) http->last = before;
    self->stage = STAGE_RUNNING;
    self->turn_end_ns = turn_end_ns(http);
    tr_status status = run_handler(self);
    if (self->stage == STAGE_RUNNING) tr_request_finish(&self->request, status);
    http->waiting_since_ns = uv_hrtime();
}

/* Receiving. */

static void parse_on_worker(uv_work_t *work) {
    transaction *self = work->data;
    tr_request *request = &self->request;
    request->body = tr_json_parse(self->upload.items, self->upload.count, &request->error);
    tr_vector_free(&self->upload);
    if (!request->body) {
        self->status = tr_fail_within(&request->error, TR_ERR_INVALID, "the body is not JSON");
    } else if (!json_is_object(request->body)) {
        self->status = tr_fail(&request->error, TR_ERR_TYPE, "the body must be a JSON object");
    }
}

static void on_parsed(uv_work_t *work, int status) {
    (void)status;
    transaction *self = work->data;
    if (self->status == TR_OK) {
        tr_request_retry(&self->request);
    } else {
        tr_request_finish(&self->request, self->status);
    }
}

static void suspend_and_handle(transaction *self) {
    self->stage = STAGE_WAITING;
    self->http->suspended++;
    tr_http_connection_set_wait(self->tracked, TR_HTTP_WAITS_FOR_SERVER, uv_hrtime());
    MHD_suspend_connection(self->connection);
    if (self->body_bytes > 0) {
        uv_queue_work(self->http->idle.loop, &self->work, parse_on_worker, on_parsed);
    } else {
        self->request.body = json_object();
        tr_request_retry(&self->request);
    }
}

static void refuse(transaction *self, tr_status status) {
    self->stage = STAGE_REFUSED;
    self->status = status;
    self->http->body_bytes -= self->body_bytes;
    self->body_bytes = 0;
    tr_vector_free(&self->upload);
    print_answer(self);
}

static tr_status check_body_size(tr_request *request, uint64_t size) {
    if (size <= TR_HTTP_BODY_MAX) return TR_OK;
    return tr_fail(&request->error, TR_ERR_LIMIT, "the body is over the limit of %d MiB", TR_HTTP_BODY_MAX >> 20);
}

static enum MHD_Result receive_body(transaction *self, const char *piece, size_t size) {
    self->received += size;
    bool wanted = self->stage == STAGE_RECEIVING && self->request.takes_body;
    if (!wanted) return self->received <= TR_HTTP_BODIES_MAX ? MHD_YES : MHD_NO;

    tr_status status = check_body_size(&self->request, self->received);
    if (status == TR_OK && self->http->body_bytes + size > TR_HTTP_BODIES_MAX) {
        status = tr_fail(&self->request.error, TR_ERR_FULL, "too many large requests are under way; try again");
    }
    if (status != TR_OK) {
        refuse(self, status);
        return MHD_YES;
    }
    tr_vector_reserve(&self->upload, self->upload.count + size);
    memcpy(self->upload.items + self->upload.count, piece, size);
    self->upload.count += (uint32_t)size;
    self->body_bytes += size;
    self->http->body_bytes += size;
    return MHD_YES;
}

static tr_status route(const tr_http *http, tr_request *request, uint64_t body_size) {
    TR_TRY(http->handlers.route(http->handlers.user, request));
    return check_body_size(request, body_size);
}

static enum MHD_Result receive_headers(transaction *self) {
    tr_request *request = &self->request;
    const tr_http *http = self->http;
    const char *length = tr_request_header(request, "Content-Length");
    uint64_t size = length ? strtoull(length, NULL, 10) : 0;

    tr_status status = route(http, request, size);
    if (request->is_authorized) wait_for_client(self);
    if (status == TR_OK) return MHD_YES;
    refuse(self, status);
    return size > TR_HTTP_BODIES_MAX || tr_request_header(request, "Expect") ? send_answer(self) : MHD_YES;
}

/* Called for the headers, for each piece of the body, at its end, and again when the connection is resumed. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *piece, size_t *piece_size, void **slot) {
    (void)version;
    tr_http *http = user;
    transaction *self = *slot;
    if (self && self->stage == STAGE_ANSWERED) return send_answer(self);
    if (http->closing) return MHD_NO;
    if (!self) {
        *slot = self = tr_alloc(1, sizeof *self);
        *self = (transaction){.request = {.method = method, .path = path}, .http = http, .connection = connection};
        self->work.data = self;
        self->tracked = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return receive_headers(self);
    }
    if (*piece_size > 0) {
        size_t size = *piece_size;
        *piece_size = 0;
        return receive_body(self, piece, size);
    }
    if (self->stage == STAGE_REFUSED) return send_answer(self);
    if (self->stage == STAGE_RECEIVING) suspend_and_handle(self);
    return MHD_YES;
}

static void on_completed(void *user, struct MHD_Connection *connection, void **slot,
                         enum MHD_RequestTerminationCode why) {
    (void)connection;
    (void)why;
    tr_http *http = user;
    transaction *self = *slot;
    if (!self) return;
    http->body_bytes -= self->body_bytes;
    tr_http_connections_hold_answer(&http->connections, self->tracked, 0, uv_hrtime());
    tr_http_connection_set_wait(self->tracked, TR_HTTP_WAITS_FOR_STRANGER, uv_hrtime());
    if (self->clear_state) self->clear_state(self->state);
    free(self->state);
    tr_vector_free(&self->upload);
    tr_string_free(&self->request.text);
    free(self);
    *slot = NULL;
}

static void on_connection(void *user, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode what) {
    tr_http *http = user;
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *slot = tr_http_connections_add(&http->connections, socket, uv_hrtime());
    } else {
        tr_http_connections_remove(&http->connections, *slot);
        http->closed_a_connection = true;
    }
}

/* A decoded zero would end the text early, and so name something else. Left encoded, it names nothing. */
static size_t unescape(void *user, struct MHD_Connection *connection, char *text) {
    (void)user, (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

const char *tr_request_header(const tr_request *request, const char *name) {
    return MHD_lookup_connection_value(transaction_of(request)->connection, MHD_HEADER_KIND, name);
}

const char *tr_request_query(const tr_request *request, const char *key) {
    const char *value = MHD_lookup_connection_value(transaction_of(request)->connection, MHD_GET_ARGUMENT_KIND, key);
    return value && *value ? value : NULL;
}

typedef struct key_search {
    unsigned to_skip;
    const char *key;
} key_search;

static enum MHD_Result visit_key(void *user, enum MHD_ValueKind kind, const char *key, const char *value) {
    (void)kind;
    (void)value;
    key_search *search = user;
    if (!*key || search->to_skip-- > 0) return MHD_YES;
    search->key = key;
    return MHD_NO;
}

const char *tr_request_query_key(const tr_request *request, unsigned index) {
    key_search search = {.to_skip = index};
    MHD_get_connection_values(transaction_of(request)->connection, MHD_GET_ARGUMENT_KIND, visit_key, &search);
    return search.key;
}

/* The loop. */

static void on_handle_closed(uv_handle_t *handle) {
    tr_http *http = handle->data;
    if (--http->open_handles > 0) return;
    MHD_stop_daemon(http->server);
    tr_vector_free(&http->connections.all);
    http->handlers.closed(http->handlers.user);
    free(http);
}

static void on_timer(uv_timer_t *timer) {
    wake(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    wake(poll->data);
}

/* An idle handle lets the loop poll, and so tick, between any two calls; a timer of 0 ms would not. */
static void on_idle(uv_idle_t *idle) {
    tr_http *http = idle->data;
    give_turn(http);
    bool drained = http->closing && http->suspended == 0;
    http->closed_a_connection = false;
    MHD_run(http->server);
    tr_http_connections_make_room(&http->connections, uv_hrtime());
    if (drained) {
        uv_close((uv_handle_t *)&http->poll, on_handle_closed);
        uv_close((uv_handle_t *)&http->timer, on_handle_closed);
        uv_close((uv_handle_t *)&http->idle, on_handle_closed);
        return;
    }
    MHD_UNSIGNED_LONG_LONG wait_ms = TR_HTTP_IDLE_S * 1000;
    MHD_get_timeout(http->server, &wait_ms);
    /* At its limit the library stops listening, and only listens again in the run after a connection has closed. */
    if (wait_ms == 0 || http->closed_a_connection || *find_runnable(http, NULL)) return;
    if (http->connections.all.count >= http->connections.limit) wait_ms = TR_MIN(wait_ms, RECHECK_MS);
    uv_idle_stop(idle);
    uv_timer_start(&http->timer, on_timer, wait_ms, 0);
}

/* Ours rather than the library's, which would not say why it failed. */
static int listen_on(const tr_address *address, tr_error *error) {
    struct sockaddr_storage where;
    socklen_t size = tr_address_to_socket(address, (struct sockaddr *)&where);
    int fd = socket(where.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), yes = 1;
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&where, size) == 0 && listen(fd, SOMAXCONN) == 0) {
        return fd;
    }
    int cause = errno;
    tr_fail(error, TR_ERR_IO, "cannot listen on %s: %s%s", tr_address_format(address).text, strerror(cause),
            cause == EADDRINUSE ? "; stop the other server, or give this one its own --admin and --listen" : "");
    if (fd >= 0) close(fd);
    return -1;
}

static void join_loop(tr_http *http, uv_loop_t *loop) {
    uv_poll_init(loop, &http->poll, MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &http->timer);
    uv_idle_init(loop, &http->idle);
    http->poll.data = http->timer.data = http->idle.data = http;
    http->open_handles = 3;
    uv_poll_start(&http->poll, UV_READABLE, on_readable);
    wake(http);
}

/* Three quarters of the process's descriptors stay free for saves, replays and players. */
static uint32_t connection_limit(void) {
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (uint32_t)TR_MIN(descriptors.rlim_cur / 4, TR_HTTP_CONNECTIONS_MAX);
}

tr_http *tr_http_open(uv_loop_t *loop, const tr_address *address, const tr_http_handlers *handlers, tr_error *error) {
    int fd = listen_on(address, error);
    if (fd < 0) return NULL;
    tr_http *http = tr_alloc(1, sizeof *http);
    http->handlers = *handlers;
    http->connections.limit = connection_limit();
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, http->connections.limit, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, TR_HTTP_IDLE_S, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    http->server =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http, MHD_OPTION_ARRAY,
                         options, MHD_OPTION_NOTIFY_COMPLETED, on_completed, http, MHD_OPTION_NOTIFY_CONNECTION,
                         on_connection, http, MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL, MHD_OPTION_END);
    if (!http->server) {
        tr_fail(error, TR_ERR_IO, "cannot start the HTTP server on %s", tr_address_format(address).text);
        free(http);
        return NULL;
    }
    join_loop(http, loop);
    return http;
}

uint16_t tr_http_port(const tr_http *http) {
    return MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_BIND_PORT)->port;
}

uint64_t tr_http_evictions(const tr_http *http) {
    return http->connections.evictions;
}

void tr_http_close(tr_http *http) {
    http->closing = true;
    wake(http);
}

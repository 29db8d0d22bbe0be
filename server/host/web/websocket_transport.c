/* WebSocket as a transport. Its sockets are in epoll sets of its own, which are read just before each tick, as UDP is:
 * the loop never wakes for a message. Each worker writes to its own clients' sockets, with one call for a client's
 * whole tick.
 *
 * Nothing is queued for a slow reader. While a socket has not taken all of the last write, new datagrams are dropped
 * like any lost packet, and the link sends current values later. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#include "proto/web/websocket.h"
#include "server/host/web/internal.h"

#define READ_GAP_MAX_NS (50 * TR_NS_PER_MS)

enum {
    READ_SIZE = 16384,  /* from one client, in one receive; TCP holds back the rest */
    WRITE_SIZE = 32768, /* a longer burst is written in parts */
    PLAYER_EVENTS = 256,
    WAITING_EVENTS = 8,
    SPARE_DESCRIPTORS = 1024, /* for saves, logs and the admin API */
};

typedef struct connection {
    tr_web_connection base;
    int descriptor;
    bool is_blocked;
    bool has_opened;
    uint64_t arrived_ns;
    tr_websocket *websocket;
} connection;

/* What each thread has to itself. */
typedef struct writer {
    connection *to;
    size_t staged_size, unwritten; /* the second counts datagrams' bytes */
    tr_send_stats stats;
    uint8_t staged[TR_DATAGRAM_MAX];
} writer;

typedef struct websocket_transport {
    tr_transport base;
    int listener;
    int players, waiting; /* epoll sets: connections with a session, and the rest with the listener */
    uint64_t read_due_ns;
    writer *writers;
    tr_web_table table;
} websocket_transport;

static websocket_transport *transport_of(const tr_web_connection *base) {
    return (websocket_transport *)((char *)base->table - offsetof(websocket_transport, table));
}

/* Writing */

/* An error shows again when the socket is read, and closes it then. */
static void write_output(connection *to) {
    tr_bytes output = tr_websocket_output(to->websocket);
    ssize_t written = output.size > 0 ? send(to->descriptor, output.data, output.size, MSG_NOSIGNAL) : 0;
    if (written > 0) tr_websocket_drop_output(to->websocket, (size_t)written);
    to->is_blocked = written != (ssize_t)output.size;
}

static void frame_staged(writer *own) {
    if (own->staged_size == 0) return;
    if (!own->to || own->to->is_blocked) {
        own->stats.refused++;
    } else {
        tr_websocket_send(own->to->websocket, (tr_bytes){own->staged, own->staged_size});
        own->unwritten += own->staged_size;
        own->stats.datagrams++;
        own->stats.bytes += own->staged_size;
    }
    own->staged_size = 0;
}

static void flush(tr_transport *transport, uint32_t worker) {
    writer *own = &((websocket_transport *)transport)->writers[worker];
    frame_staged(own);
    if (own->to) {
        uint64_t start_ns = uv_hrtime();
        write_output(own->to);
        own->stats.sending_ns += uv_hrtime() - start_ns;
    }
    own->to = NULL;
    own->unwritten = 0;
}

static uint8_t *reserve(tr_transport *transport, uint32_t worker, const tr_path *path, size_t size) {
    websocket_transport *self = (websocket_transport *)transport;
    writer *own = &self->writers[worker];
    connection *to = (connection *)tr_web_table_find(&self->table, path->connection);
    frame_staged(own);
    if (to != own->to || own->unwritten >= WRITE_SIZE) flush(transport, worker);
    if (to && to->is_blocked) write_output(to);
    own->to = to;
    own->staged_size = size;
    return own->staged;
}

/* Connections */

/* Closing a socket with unread bytes resets it, and the peer could lose our last words. */
static void close_connection(tr_web_connection *base) {
    connection *self = (connection *)base;
    tr_web_table_hand_over(base->table);
    flush(&transport_of(base)->base, 0);
    tr_websocket_close(self->websocket);
    write_output(self);
    recv(self->descriptor, NULL, 1 << 20, MSG_TRUNC);

    /* A forked save may hold a copy of the descriptor, so closing it is not enough. */
    epoll_ctl(base->has_session ? transport_of(base)->players : transport_of(base)->waiting, EPOLL_CTL_DEL,
              self->descriptor, NULL);
    shutdown(self->descriptor, SHUT_WR);
    close(self->descriptor);
    tr_web_table_remove(base);
    tr_websocket_destroy(self->websocket);
    free(self);
}

/* Events name a connection by its number, since one may be closed while its event is still in a batch. */
static void watch(int set, int descriptor, uint32_t number) {
    epoll_ctl(set, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN, .data.u32 = number});
}

static void on_session_changed(tr_web_connection *base) {
    const websocket_transport *self = transport_of(base);
    int descriptor = ((connection *)base)->descriptor;
    epoll_ctl(base->has_session ? self->waiting : self->players, EPOLL_CTL_DEL, descriptor, NULL);
    watch(base->has_session ? self->players : self->waiting, descriptor, base->path.connection);
}

static void on_datagram(void *user, tr_bytes datagram) {
    const connection *from = user;
    if (from->base.table->inbox_count == TR_DATAGRAM_BATCH) tr_web_table_hand_over(from->base.table);
    tr_web_table_collect(&from->base, from->arrived_ns, datagram);
}

static bool on_request(void *user, const tr_web_request *request) {
    connection *from = user;
    from->has_opened = tr_web_table_on_request(user, request);
    return from->has_opened;
}

static const char *describe(void *user) {
    connection *from = user;
    from->has_opened = true;
    return from->base.table->web->description;
}

static void accept_connection(websocket_transport *self) {
    struct sockaddr_in6 address = {0};
    int descriptor = accept4(self->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address},
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0) return;
    tr_path path = {.remote = tr_address_from_socket((struct sockaddr *)&address)};
    if (!tr_web_table_make_room(&self->table, &path.remote)) {
        close(descriptor);
        return;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));

    connection *added = tr_alloc(1, sizeof *added);
    tr_web_table_add(&self->table, &added->base, &path, uv_hrtime());
    added->descriptor = descriptor;
    added->websocket = tr_websocket_create(NULL, self->table.web->from_files,
                                           (tr_web_handlers){added, on_datagram, on_request, describe});
    watch(self->waiting, descriptor, added->base.path.connection);
}

/* Reading */

static void read_connection(connection *from) {
    uint8_t bytes[READ_SIZE];
    union {
        struct cmsghdr align;
        char bytes[CMSG_SPACE(sizeof(struct timespec))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(from->descriptor, &message, 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size > 0) {
        from->arrived_ns = uv_hrtime() - tr_message_age_ns(&message, tr_date_ns());
        tr_websocket_receive(from->websocket, (tr_bytes){bytes, (size_t)size});
    }

    const char *failure = tr_websocket_failure(from->websocket);
    if (failure && !from->has_opened) tr_web_table_note_failure(&from->base, failure);
    if (size <= 0 || failure) {
        close_connection(&from->base);
    } else {
        write_output(from); /* the handshake's answers, and pongs */
    }
}

/* Returns how many events there were. epoll puts what it has reported at the back, so all get their turn. */
static int read_ready(websocket_transport *self, int set, int count) {
    struct epoll_event events[PLAYER_EVENTS];
    count = epoll_wait(set, events, count, 0);
    for (int i = 0; i < count; i++) {
        connection *from = (connection *)tr_web_table_find(&self->table, events[i].data.u32);
        if (from) read_connection(from);
        if (events[i].data.u32 == 0) accept_connection(self);
    }
    return count;
}

static void receive(tr_transport *transport, uint32_t clients, tr_datagram_handler handler) {
    websocket_transport *self = (websocket_transport *)transport;
    self->table.handler = handler;
    int64_t allowed = clients;
    while (allowed > 0 && read_ready(self, self->players, PLAYER_EVENTS) == PLAYER_EVENTS) allowed -= PLAYER_EVENTS;

    uint64_t now_ns = uv_hrtime(), until_ns = tr_web_table_handshake_deadline_ns(&self->table, now_ns);
    bool has_more = true;
    while (has_more && now_ns < until_ns) {
        has_more = read_ready(self, self->waiting, WAITING_EVENTS) > 0;
        now_ns = uv_hrtime();
    }
    tr_web_table_hand_over(&self->table);
    tr_web_table_sweep(&self->table, now_ns);
    self->read_due_ns = now_ns + (has_more ? 2 * TR_WEB_HANDSHAKE_BUDGET_NS : READ_GAP_MAX_NS);
}

static uint64_t receive_due_ns(const tr_transport *transport) {
    return ((const websocket_transport *)transport)->read_due_ns;
}

/* The whole */

static tr_send_stats get_stats(const tr_transport *transport, uint32_t worker) {
    return ((const websocket_transport *)transport)->writers[worker].stats;
}

static void destroy(tr_transport *transport) {
    websocket_transport *self = (websocket_transport *)transport;
    tr_web_table_free(&self->table);
    close(self->listener);
    close(self->players);
    close(self->waiting);
    free(self->writers);
    free(self);
}

static uint32_t descriptors_allowed(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    uint32_t all = (uint32_t)TR_MIN(limit.rlim_cur, UINT32_MAX);
    return all - TR_MIN(all / 2, SPARE_DESCRIPTORS);
}

tr_transport *tr_websocket_transport_create(tr_web *web, int listener) {
    websocket_transport *self = tr_alloc(1, sizeof *self);
    self->base = (tr_transport){"websocket", {.payload_max = TR_NETCODE_PAYLOAD_MAX, .reliable = true},
                                receive,     receive_due_ns,
                                reserve,     flush,
                                get_stats,   destroy};
    self->table.web = web;
    self->table.close = close_connection;
    self->table.session_changed = on_session_changed;
    self->table.connections_max = descriptors_allowed();
    tr_web_table_init(&self->table);
    self->writers = tr_alloc(web->settings->server.threads, sizeof *self->writers);
    self->listener = listener;
    self->players = epoll_create1(EPOLL_CLOEXEC);
    self->waiting = epoll_create1(EPOLL_CLOEXEC);
    watch(self->waiting, listener, 0);
    return &self->base;
}

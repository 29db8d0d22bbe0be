/* UDP on Linux. The socket is connected, so the kernel filters out strangers and remembers the route. */
#include "base/memory.h"
#include "client/platform/driver.h"
#include "client/platform/sockets.h"

enum { BATCH = 8, BATCHES_MAX = 64, SENDS_PER_ROUTE_CHECK = 16 };

typedef struct udp_driver {
    tr_driver base;
    tr_address server;
    uint32_t unanswered; /* datagrams sent since one last arrived */
} udp_driver;

static void udp_close(tr_transport *transport) {
    tr_driver *udp = (tr_driver *)transport;
    if (udp->descriptor >= 0) close(udp->descriptor);
    udp->descriptor = -1;
}

static bool connect_socket(int descriptor, const tr_address *server) {
    struct sockaddr_storage address;
    socklen_t size = tr_address_to_socket(server, (struct sockaddr *)&address);
    return connect(descriptor, (struct sockaddr *)&address, size) == 0;
}

/* The new socket opens before the old one closes, so its number differs and an event loop sees the change. */
static tr_status udp_open(tr_transport *transport, const tr_address *server, tr_error *error) {
    udp_driver *udp = (udp_driver *)transport;
    int descriptor = tr_socket_open_for(server);
    if (descriptor < 0) return tr_fail(error, TR_ERR_IO, "cannot open a socket: %s", strerror(errno));
    connect_socket(descriptor, server);

    udp_close(transport);
    udp->base.descriptor = descriptor;
    udp->server = *server;
    transport->unreachable = NULL;
    return TR_OK;
}

static tr_address source_of(int descriptor) {
    struct sockaddr_storage address = {0};
    getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    tr_address source = tr_address_from_socket((struct sockaddr *)&address);
    source.port = 0;
    return source;
}

/* A connected socket keeps the source address that it was given, even when the machine has left that network, and has
 * none if there was no route. So it is connected again if a new socket would now get another. */
static void follow_route(udp_driver *udp) {
    int trial = tr_socket_open_for(&udp->server), descriptor = udp->base.descriptor;
    if (trial < 0) return;
    if (connect_socket(trial, &udp->server)) {
        tr_address best = source_of(trial), current = source_of(descriptor);
        if (!tr_address_equal(&best, &current)) {
            (void)connect(descriptor, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr));
            connect_socket(descriptor, &udp->server);
        }
    } else {
        tr_socket_note_error(&udp->base.transport);
    }
    close(trial);
}

static void udp_send(tr_transport *transport, const uint8_t *datagram, size_t size) {
    udp_driver *udp = (udp_driver *)transport;
    if (++udp->unanswered % SENDS_PER_ROUTE_CHECK == 0) follow_route(udp);
    if (send(udp->base.descriptor, datagram, size, 0) >= 0 || errno == EAGAIN) return;
    tr_socket_note_error(&udp->base.transport);
    follow_route(udp);
}

static void udp_destroy(tr_transport *transport) {
    udp_close(transport);
    free(transport);
}

/* Returns whether more may be waiting. A batch that is not full shows that the socket is empty, which saves the call
 * that would say so. */
static bool receive_batch(udp_driver *udp, tr_client *client, uint64_t now_ns) {
    uint8_t datagrams[BATCH][TR_DATAGRAM_MAX];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){datagrams[i], TR_DATAGRAM_MAX};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }

    int count = recvmmsg(udp->base.descriptor, messages, BATCH, 0, NULL);
    if (count < 0) {
        bool is_empty = errno == EAGAIN;
        tr_socket_note_error(&udp->base.transport);
        return !is_empty; /* an error is reported ahead of the datagrams that are waiting */
    }
    udp->unanswered = 0;
    for (int i = 0; i < count; i++) {
        if (messages[i].msg_hdr.msg_flags & MSG_TRUNC) continue;
        tr_client_receive(client, now_ns, datagrams[i], messages[i].msg_len);
    }
    return count == BATCH;
}

static void udp_receive(tr_driver *udp, tr_client *client, uint64_t now_ns) {
    for (int batch = 0; batch < BATCHES_MAX; batch++) {
        if (!receive_batch((udp_driver *)udp, client, now_ns)) return;
    }
}

tr_driver *tr_udp_driver_create(void) {
    udp_driver *udp = tr_alloc(1, sizeof *udp);
    udp->base =
        (tr_driver){.transport = {.open = udp_open, .send = udp_send, .close = udp_close, .destroy = udp_destroy},
                    .receive = udp_receive,
                    .descriptor = -1};
    return &udp->base;
}

#include "client/platform/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

enum { BATCH = 8, BATCHES_MAX = 64, RECEIVE_BUFFER_BYTES = 1024 * 1024 };

tr_status tr_socket_dial(tr_socket *udp, const tr_address *server, tr_error *error) {
    struct sockaddr_storage address;
    socklen_t size = tr_address_to_socket(server, (struct sockaddr *)&address);
    int descriptor = socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 && errno == EAFNOSUPPORT) descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (descriptor < 0) return tr_fail(error, TR_ERR_IO, "cannot open a socket: %s", strerror(errno));

    int buffer_bytes = RECEIVE_BUFFER_BYTES;
    (void)setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
    (void)connect(descriptor, (struct sockaddr *)&address, size);

    tr_socket_close(udp);
    udp->descriptor = descriptor;
    udp->server = *server;
    return TR_OK;
}

void tr_socket_close(tr_socket *udp) {
    if (udp->descriptor >= 0) close(udp->descriptor);
    udp->descriptor = -1;
    udp->staged_size = 0;
    tr_conditioner_clear(&udp->incoming);
    tr_conditioner_clear(&udp->outgoing);
}

/* A failure is a loss like any other. An ICMP refusal is too easily forged to end a connection on. */
static void transmit(tr_socket *udp, const uint8_t *datagram, size_t size) {
    (void)send(udp->descriptor, datagram, size, 0);
}

void tr_socket_flush(tr_socket *udp) {
    size_t size = udp->staged_size;
    if (size == 0) return;

    udp->staged_size = 0;
    udp->packets_sent++;
    udp->bytes_sent += size;
    if (tr_conditioner_admit(&udp->outgoing, udp->now_ns, udp->staged, size)) transmit(udp, udp->staged, size);
}

static uint8_t *reserve(void *context, const tr_path *path, size_t size) {
    tr_socket *udp = context;
    tr_socket_flush(udp);
    bool reachable = tr_address_equal(&path->remote, &udp->server) || !tr_socket_dial(udp, &path->remote, NULL);
    udp->staged_size = reachable ? size : 0;
    return udp->staged;
}

tr_datagram_sink tr_socket_sink(tr_socket *udp) {
    return (tr_datagram_sink){reserve, udp};
}

static void release_outgoing(tr_socket *udp, uint64_t now_ns) {
    uint8_t datagram[TR_DATAGRAM_MAX];
    for (size_t size; (size = tr_conditioner_release(&udp->outgoing, now_ns, datagram));) {
        transmit(udp, datagram, size);
    }
}

void tr_socket_drain(tr_socket *udp) {
    tr_socket_flush(udp);
    release_outgoing(udp, UINT64_MAX - 1);
}

static void deliver(tr_socket *udp, const uint8_t *datagram, size_t size, tr_datagram_handler handler, void *user) {
    udp->packets_received++;
    udp->bytes_received += size;
    handler(user, datagram, size);
}

/* A batch that is not full shows that the socket is empty, which saves the call that would say so. */
static bool receive_batch(tr_socket *udp, tr_datagram_handler handler, void *user) {
    uint8_t datagrams[BATCH][TR_DATAGRAM_MAX];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){datagrams[i], TR_DATAGRAM_MAX};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }

    int count = recvmmsg(udp->descriptor, messages, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        size_t size = messages[i].msg_len;
        if (size == 0 || messages[i].msg_hdr.msg_flags & MSG_TRUNC) continue;
        if (tr_conditioner_admit(&udp->incoming, udp->now_ns, datagrams[i], size)) {
            deliver(udp, datagrams[i], size, handler, user);
        }
    }
    return count == BATCH || (count < 0 && errno == ECONNREFUSED);
}

void tr_socket_receive(tr_socket *udp, tr_datagram_handler handler, void *user) {
    for (int batch = 0; batch < BATCHES_MAX; batch++) {
        if (!receive_batch(udp, handler, user)) return;
    }
}

void tr_socket_release(tr_socket *udp, tr_datagram_handler handler, void *user) {
    if (tr_socket_deadline_ns(udp) > udp->now_ns) return;

    release_outgoing(udp, udp->now_ns);
    uint8_t datagram[TR_DATAGRAM_MAX];
    for (size_t size; (size = tr_conditioner_release(&udp->incoming, udp->now_ns, datagram));) {
        deliver(udp, datagram, size, handler, user);
    }
}

uint64_t tr_socket_deadline_ns(const tr_socket *udp) {
    return TR_MIN(tr_conditioner_deadline_ns(&udp->incoming), tr_conditioner_deadline_ns(&udp->outgoing));
}

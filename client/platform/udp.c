/* UDP on Linux. The socket is connected, so the kernel filters out strangers and remembers the route. */
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/platform/driver.h"

enum { BATCH = 8, BATCHES_MAX = 64, RECEIVE_BUFFER_BYTES = 1024 * 1024 };

static void udp_close(tr_transport *transport) {
    tr_driver *udp = (tr_driver *)transport;
    if (udp->descriptor >= 0) close(udp->descriptor);
    udp->descriptor = -1;
}

/* The new socket opens before the old one closes, so its number differs and an event loop sees the change. */
static tr_status udp_open(tr_transport *transport, const tr_address *server, tr_error *error) {
    struct sockaddr_storage address;
    socklen_t size = tr_address_to_socket(server, (struct sockaddr *)&address);
    int descriptor = socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 && errno == EAFNOSUPPORT) descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (descriptor < 0) return tr_fail(error, TR_ERR_IO, "cannot open a socket: %s", strerror(errno));

    int buffer_bytes = RECEIVE_BUFFER_BYTES;
    (void)setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
    (void)connect(descriptor, (struct sockaddr *)&address, size);

    udp_close(transport);
    ((tr_driver *)transport)->descriptor = descriptor;
    return TR_OK;
}

/* A failure is a loss like any other. An ICMP refusal is too easily forged to end a connection on. */
static void udp_send(tr_transport *transport, const uint8_t *datagram, size_t size) {
    (void)send(((tr_driver *)transport)->descriptor, datagram, size, 0);
}

static void udp_destroy(tr_transport *transport) {
    udp_close(transport);
    free(transport);
}

/* Returns whether more may be waiting. A batch that is not full shows that the socket is empty, which saves the call
 * that would say so. */
static bool receive_batch(const tr_driver *udp, tr_client *client, uint64_t now_ns) {
    uint8_t datagrams[BATCH][TR_DATAGRAM_MAX];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){datagrams[i], TR_DATAGRAM_MAX};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }

    int count = recvmmsg(udp->descriptor, messages, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        if (messages[i].msg_hdr.msg_flags & MSG_TRUNC) continue;
        tr_client_receive(client, now_ns, datagrams[i], messages[i].msg_len);
    }
    return count == BATCH || (count < 0 && errno == ECONNREFUSED);
}

static void udp_receive(tr_driver *udp, tr_client *client, uint64_t now_ns) {
    for (int batch = 0; batch < BATCHES_MAX; batch++) {
        if (!receive_batch(udp, client, now_ns)) return;
    }
}

tr_driver *tr_udp_driver_create(void) {
    tr_driver *udp = tr_alloc(1, sizeof *udp);
    *udp = (tr_driver){{udp_open, udp_send, udp_close, udp_destroy}, udp_receive, -1};
    return udp;
}

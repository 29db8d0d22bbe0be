/* UDP on any system. The socket is not connected, so each datagram takes the route of the moment, and a player who
 * changes networks keeps playing. */
#include "base/memory.h"
#include "client/platform/driver.h"
#include "client/platform/sockets.h"

enum { RECEIVES_MAX = 512 };

typedef struct udp_driver {
    tr_driver base;
    tr_address server;
    bool has_sockets;
} udp_driver;

static void udp_close(tr_transport *transport) {
    tr_driver *udp = (tr_driver *)transport;
    if (udp->descriptor >= 0) tr_socket_close(udp->descriptor);
    udp->descriptor = -1;
}

static tr_status udp_open(tr_transport *transport, const tr_address *server, tr_error *error) {
    udp_driver *udp = (udp_driver *)transport;
    int descriptor = tr_socket_open_for(server);
    if (descriptor < 0) return tr_fail(error, TR_ERR_IO, "cannot open a socket: error %d", tr_socket_last_error());

    udp_close(transport);
    udp->base.descriptor = descriptor;
    udp->server = *server;
    transport->unreachable = NULL;
    return TR_OK;
}

static void udp_send(tr_transport *transport, const uint8_t *datagram, size_t size) {
    udp_driver *udp = (udp_driver *)transport;
    struct sockaddr_storage address;
    socklen_t address_size = tr_address_to_socket(&udp->server, (struct sockaddr *)&address);
    if (sendto(udp->base.descriptor, (const char *)datagram, (int)size, 0, (struct sockaddr *)&address, address_size) <
        0)
        tr_socket_note_error(transport);
}

static void udp_destroy(tr_transport *transport) {
    udp_close(transport);
    if (((udp_driver *)transport)->has_sockets) tr_sockets_stop();
    free(transport);
}

static void udp_receive(tr_driver *driver, tr_client *client, uint64_t now_ns) {
    udp_driver *udp = (udp_driver *)driver;
    for (int i = 0; i < RECEIVES_MAX; i++) {
        uint8_t datagram[TR_DATAGRAM_MAX + 1]; /* so that one that was cut short shows */
        struct sockaddr_storage address;
        int size = (int)recvfrom(driver->descriptor, (char *)datagram, sizeof datagram, 0, (struct sockaddr *)&address,
                                 &(socklen_t){sizeof address});
        if (size >= 0) {
            tr_address sender = tr_address_from_socket((struct sockaddr *)&address);
            if (size <= TR_DATAGRAM_MAX && tr_address_equal(&sender, &udp->server))
                tr_client_receive(client, now_ns, datagram, (size_t)size);
            continue;
        }
        /* These two are about one datagram, and others may be waiting behind it. */
        int error = tr_socket_last_error();
        tr_socket_note_error(&driver->transport);
        if (error != TR_SOCKET_ERROR(ECONNRESET) && error != TR_SOCKET_ERROR(EMSGSIZE)) return;
    }
}

tr_driver *tr_udp_driver_create(void) {
    udp_driver *udp = tr_alloc(1, sizeof *udp);
    udp->base =
        (tr_driver){.transport = {.open = udp_open, .send = udp_send, .close = udp_close, .destroy = udp_destroy},
                    .receive = udp_receive,
                    .descriptor = -1};
    udp->has_sockets = tr_sockets_start();
    return &udp->base;
}

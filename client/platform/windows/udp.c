/* UDP on Windows. The socket is not connected, so each datagram takes the route of the moment, and a player who changes
 * networks keeps playing. A SOCKET is a handle, which always fits in an int. */
#include <ws2tcpip.h>

#include "base/memory.h"
#include "client/platform/driver.h"

enum { RECEIVES_MAX = 512, RECEIVE_BUFFER_BYTES = 1024 * 1024 };

typedef struct udp_driver {
    tr_driver base;
    tr_address server;
    bool has_winsock;
} udp_driver;

static void udp_close(tr_transport *transport) {
    tr_driver *udp = (tr_driver *)transport;
    if (udp->descriptor >= 0) closesocket((SOCKET)udp->descriptor);
    udp->descriptor = -1;
}

static SOCKET open_socket(int family) {
    return WSASocketW(family, SOCK_DGRAM, IPPROTO_UDP, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
}

static tr_status udp_open(tr_transport *transport, const tr_address *server, tr_error *error) {
    udp_driver *udp = (udp_driver *)transport;
    SOCKET opened = open_socket(server->family == TR_ADDRESS_IPV6 ? AF_INET6 : AF_INET);
    /* Without IPv6 any socket will do: sending fails, and so the address is skipped. */
    if (opened == INVALID_SOCKET && WSAGetLastError() == WSAEAFNOSUPPORT) opened = open_socket(AF_INET);
    if (opened == INVALID_SOCKET) return tr_fail(error, TR_ERR_IO, "cannot open a socket: error %d", WSAGetLastError());

    int buffer_bytes = RECEIVE_BUFFER_BYTES;
    (void)setsockopt(opened, SOL_SOCKET, SO_RCVBUF, (const char *)&buffer_bytes, sizeof buffer_bytes);
    (void)ioctlsocket(opened, (long)FIONBIO, &(u_long){1});

    udp_close(transport);
    udp->base.descriptor = (int)opened;
    udp->server = *server;
    transport->unreachable = NULL;
    return TR_OK;
}

static void note_error(udp_driver *udp, int error) {
    const char **cause = &udp->base.transport.unreachable;
    switch (error) {
    case WSAECONNRESET: *cause = "nothing listens on that port"; break;
    case WSAEHOSTUNREACH: *cause = "that host cannot be reached"; break;
    case WSAENETUNREACH:
    case WSAENETDOWN:
    case WSAEADDRNOTAVAIL: *cause = "this machine has no route to it"; break;
    case WSAEAFNOSUPPORT: *cause = "this machine has no IPv6"; break;
    case WSAEACCES: *cause = "a firewall on this machine forbids it"; break;
    default: break;
    }
}

static void udp_send(tr_transport *transport, const uint8_t *datagram, size_t size) {
    udp_driver *udp = (udp_driver *)transport;
    struct sockaddr_storage address;
    socklen_t address_size = tr_address_to_socket(&udp->server, (struct sockaddr *)&address);
    SOCKET sender = (SOCKET)udp->base.descriptor;
    if (sendto(sender, (const char *)datagram, (int)size, 0, (struct sockaddr *)&address, address_size) < 0) {
        note_error(udp, WSAGetLastError());
    }
}

static void udp_destroy(tr_transport *transport) {
    udp_close(transport);
    if (((udp_driver *)transport)->has_winsock) WSACleanup();
    free(transport);
}

static void udp_receive(tr_driver *driver, tr_client *client, uint64_t now_ns) {
    udp_driver *udp = (udp_driver *)driver;
    for (int i = 0; i < RECEIVES_MAX; i++) {
        uint8_t datagram[TR_DATAGRAM_MAX];
        struct sockaddr_storage address;
        int size = recvfrom((SOCKET)driver->descriptor, (char *)datagram, sizeof datagram, 0,
                            (struct sockaddr *)&address, &(int){sizeof address});
        if (size >= 0) {
            tr_address sender = tr_address_from_socket((struct sockaddr *)&address);
            if (tr_address_equal(&sender, &udp->server)) tr_client_receive(client, now_ns, datagram, (size_t)size);
            continue;
        }
        /* These two are about one datagram, and others may be waiting behind it. */
        int error = WSAGetLastError();
        note_error(udp, error);
        if (error != WSAECONNRESET && error != WSAEMSGSIZE) return;
    }
}

tr_driver *tr_udp_driver_create(void) {
    udp_driver *udp = tr_alloc(1, sizeof *udp);
    udp->base =
        (tr_driver){.transport = {.open = udp_open, .send = udp_send, .close = udp_close, .destroy = udp_destroy},
                    .receive = udp_receive,
                    .descriptor = -1};
    udp->has_winsock = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0;
    return &udp->base;
}

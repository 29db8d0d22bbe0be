/* The little in which Winsock and POSIX sockets differ, and what their errors mean to a player. A SOCKET is a handle,
 * which always fits in an int. */
#pragma once

#include <stdbool.h>

#ifdef _WIN32
#include <ws2tcpip.h>

#define TR_SOCKET_ERROR(name) WSA##name
#define tr_socket_last_error() WSAGetLastError()
#define tr_socket_close(descriptor) closesocket(descriptor)
#define tr_sockets_start() (WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0)
#define tr_sockets_stop() WSACleanup()

/* It does not block, and a child process does not inherit it. Negative after an error. */
static inline int tr_socket_open_udp(int family) {
    int descriptor = (int)WSASocketW(family, SOCK_DGRAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (descriptor >= 0) (void)ioctlsocket(descriptor, (long)FIONBIO, &(u_long){1});
    return descriptor;
}
#else
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#define TR_SOCKET_ERROR(name) name
#define tr_socket_last_error() errno
#define tr_socket_close(descriptor) close(descriptor)
#define tr_sockets_start() true
#define tr_sockets_stop() ((void)0)

static inline int tr_socket_open_udp(int family) {
#ifdef SOCK_CLOEXEC
    return socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
#else
    int descriptor = socket(family, SOCK_DGRAM, 0);
    if (descriptor < 0) return descriptor;
    (void)fcntl(descriptor, F_SETFL, O_NONBLOCK);
    (void)fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    /* iOS takes a sleeping app's sockets away, and a send would then raise SIGPIPE. */
    (void)setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
    return descriptor;
#endif
}
#endif

#include "client/core/transport.h"

/* For sending to this server. Without IPv6 any socket will do: using it fails, and so the address is skipped. */
static inline int tr_socket_open_for(const tr_address *server) {
    enum { RECEIVE_BUFFER_BYTES = 1024 * 1024 };
    int descriptor = tr_socket_open_udp(server->family == TR_ADDRESS_IPV6 ? AF_INET6 : AF_INET);
    if (descriptor < 0 && tr_socket_last_error() == TR_SOCKET_ERROR(EAFNOSUPPORT))
        descriptor = tr_socket_open_udp(AF_INET);
    if (descriptor >= 0)
        (void)setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, (const char *)&(int){RECEIVE_BUFFER_BYTES}, sizeof(int));
    return descriptor;
}

/* Keeps the last error as the reason why the server cannot be reached, if it is one. */
static inline void tr_socket_note_error(tr_transport *transport) {
    const char **cause = &transport->unreachable;
    switch (tr_socket_last_error()) {
    case TR_SOCKET_ERROR(ECONNRESET): /* as Windows has it */
    case TR_SOCKET_ERROR(ECONNREFUSED): *cause = "nothing listens on that port"; break;
    case TR_SOCKET_ERROR(EHOSTUNREACH): *cause = "that host cannot be reached"; break;
    case TR_SOCKET_ERROR(ENETUNREACH):
    case TR_SOCKET_ERROR(ENETDOWN):
    case TR_SOCKET_ERROR(EADDRNOTAVAIL): *cause = "this machine has no route to it"; break;
    case TR_SOCKET_ERROR(EAFNOSUPPORT): *cause = "this machine has no IPv6"; break;
#ifndef _WIN32
    case EPERM:
#endif
    case TR_SOCKET_ERROR(EACCES): *cause = "a firewall on this machine forbids it"; break;
    default: break;
    }
}

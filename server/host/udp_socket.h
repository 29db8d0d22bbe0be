/* What udp.c, which receives, shares with udp_send.c, which sends. */
#pragma once

#include <netinet/in.h>

#include "server/host/udp.h"

struct tr_udp {
    int descriptor;
    tr_address address;
    bool wildcard, gso;
};

/* Room for a local address and one more item: the time of arrival, or the size of segments. */
typedef struct tr_udp_control {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(struct timespec))];
} tr_udp_control;

/* What one message of recvmmsg or sendmmsg points to. */
typedef struct tr_udp_envelope {
    struct iovec span;
    struct sockaddr_in6 remote;
    tr_udp_control control;
} tr_udp_envelope;

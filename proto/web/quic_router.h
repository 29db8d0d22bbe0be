/* What a QUIC server does with a packet before any connection sees it. It keeps no state. */
#pragma once

#include "proto/web/web.h"

/* Random, and one for each server. It authenticates connection ids and Retry tokens. */
typedef struct tr_quic_secret {
    uint8_t bytes[32];
} tr_quic_secret;

typedef enum tr_quic_route_kind {
    TR_QUIC_NOWHERE,    /* it was malformed, or has been answered */
    TR_QUIC_CONNECTION, /* `key` is the number that its connection was accepted with */
    TR_QUIC_INITIAL,    /* from a validated address. `key` is the same for all that open one connection */
} tr_quic_route_kind;

typedef struct tr_quic_route {
    tr_quic_route_kind kind;
    uint64_t key;
} tr_quic_route;

/* It may answer into the sink, with less than it was sent. */
tr_quic_route tr_quic_route_packet(const tr_quic_secret *secret, uint64_t now_ns, const tr_path *path, tr_bytes packet,
                                   const tr_datagram_sink *sink);

/* What both ends of a netcode 1.02 connection share: sizes, the way out for datagrams, and reasons to drop one. */
#pragma once

#include "proto/netcode/token.h"

enum {
    TR_NETCODE_PAYLOAD_MAX = 1200,
    TR_DATAGRAM_MAX = 1225,
    /* The most that a payload has if its datagram is to stay within 1,200 bytes, which tunnels and VPNs carry. */
    TR_NETCODE_UDP_PAYLOAD_MAX = 1175,
    TR_NETCODE_OVERHEAD = 19, /* prefix, tag, and the two bytes that a sequence usually takes */
};

/* The two ends of a datagram. `local` matters only to a server on a wildcard address, which must answer from the
 * address that was dialled; elsewhere it is zero. */
typedef struct tr_path {
    tr_address remote, local;
    uint32_t transport;  /* which of a server's transports it runs over */
    uint32_t connection; /* which of that transport's connections, if it has any; else 0 */
} tr_path;

/* Where datagrams go. `reserve` returns room for one of exactly `size` bytes, which is filled before the next call
 * and may be sent any time after that. */
typedef struct tr_datagram_sink {
    uint8_t *(*reserve)(void *context, const tr_path *path, size_t size);
    void *context;
} tr_datagram_sink;

typedef enum tr_drop {
    TR_DROP_NONE,
    TR_DROP_MALFORMED,
    TR_DROP_UNKNOWN_SENDER,
    TR_DROP_REPLAYED,
    TR_DROP_FORGED,
    TR_DROP_LATE, /* sound, but for a step of the handshake that is over or not yet reached */
    TR_DROP_VERSION,
    TR_DROP_PROTOCOL_ID,
    TR_DROP_TOKEN_EXPIRED,
    TR_DROP_TOKEN_KEY,
    TR_DROP_TOKEN_ADDRESS,
    TR_DROP_TOKEN_USED,
    TR_DROP_CHALLENGE,
    TR_DROP_SERVER_FULL,
    TR_DROP_HANDSHAKE_RATE,
    TR_NETCODE_DROP_COUNT,
} tr_drop;

/* A constant word, such as "token_expired". */
const char *tr_drop_name(tr_drop drop);

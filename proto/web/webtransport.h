/* One end of a WebTransport session that uses only datagrams, on a QUIC connection of its own. */
#pragma once

#include "proto/web/quic_router.h"
#include "proto/web/tls.h"

enum {
    /* What fits a QUIC packet of 1,200 bytes beside the longest connection id, and the netcode payload that fits that.
     */
    TR_WEBTRANSPORT_DATAGRAM_MAX = 1150,
    TR_WEBTRANSPORT_PAYLOAD_MAX = TR_WEBTRANSPORT_DATAGRAM_MAX - (TR_DATAGRAM_MAX - TR_NETCODE_PAYLOAD_MAX),
    TR_WEBTRANSPORT_RECEIVED_MAX = 1472, /* the largest UDP payload that the peer may send */
};

typedef struct tr_webtransport tr_webtransport;

typedef struct tr_webtransport_options {
    tr_credentials *credentials; /* retained */
    tr_web_handlers handlers;
    tr_path path;
    uint64_t now_ns;
} tr_webtransport_options;

/* For a packet that was routed as TR_QUIC_INITIAL, which must then be received. `secret` outlives it. Both give NULL on
 * failure. */
tr_webtransport *tr_webtransport_accept(const tr_webtransport_options *options, const tr_quic_secret *secret,
                                        uint32_t connection, tr_bytes initial);
tr_webtransport *tr_webtransport_connect(const tr_webtransport_options *options, const tr_web_target *target);
void tr_webtransport_destroy(tr_webtransport *self);

tr_web_state tr_webtransport_state(const tr_webtransport *self);
/* A constant that says why it closed, or NULL. It should still be flushed once, which tells the peer. */
const char *tr_webtransport_failure(const tr_webtransport *self);

/* Takes one UDP payload, and calls the handlers, which here must not send. It sends nothing: its acks go with the next
 * datagram, or the next flush. */
void tr_webtransport_receive(tr_webtransport *self, uint64_t now_ns, const tr_path *path, tr_bytes packet);
/* False if the datagram is lost, because the session is not open or QUIC's congestion control has no room for it. */
bool tr_webtransport_send(tr_webtransport *self, uint64_t now_ns, tr_bytes datagram, const tr_datagram_sink *sink);
/* Runs its timers, and sends all else that is due. Call it after receiving until the session is open, and whenever
 * nothing has been sent for a tenth of a second. */
void tr_webtransport_flush(tr_webtransport *self, uint64_t now_ns, const tr_datagram_sink *sink);
void tr_webtransport_close(tr_webtransport *self);

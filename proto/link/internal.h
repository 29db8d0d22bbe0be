/* A link's state. link.c has its lifetime and message queues, send.c and receive.c the two directions, and
 * loss_detection.c decides which packets arrived. */
#pragma once

#include <assert.h>

#include "proto/link/congestion_window.h"
#include "proto/link/fragmentation.h"
#include "proto/link/path_mtu.h"
#include "proto/link/rate.h"
#include "proto/link/stream.h"
#include "proto/link/unreliable_queue.h"
#include "proto/netcode/window.h"

typedef struct tr_link_packet {
    uint64_t sent_ns;
    uint64_t consumed; /* as it told the peer */
    uint32_t ack;      /* likewise; the low bits */
    tr_cwnd_mark mark;
    unsigned size : 12;         /* with the transport's overhead */
    unsigned payload_size : 12; /* of its largest fragment, or of all of it */
    bool tracked : 1, has_content : 1, wants_ack : 1, delivered : 1;
} tr_link_packet;

typedef struct tr_link_outgoing {
    tr_queue packets; /* a tr_link_packet for each number from `oldest` up to `next` */
    /* oldest <= undecided <= next. Packets before `undecided` are known to be delivered or lost, and wait only for the
     * caller to read their status. */
    uint64_t oldest, undecided, next;
    uint64_t peer_ack;           /* from the peer's newest packet */
    uint64_t newest_ack_time_ns; /* how long the packet that it names took to be acknowledged */
    uint32_t in_flight;          /* undecided packets that want an ack */
    uint32_t probes;             /* sent since the peer's ack last rose */
    uint64_t ack_wanted_ns;      /* when a packet last wanted an ack */
    tr_link_packet draft;        /* between begin and end */
    uint64_t first_on_path;      /* earlier packets took another route, and say nothing about this one */
    uint32_t fragmented;         /* packets, so far */
    bool unreliable_first;
} tr_link_outgoing;

typedef struct tr_link_incoming {
    tr_window window;
    uint64_t unbroken_from; /* every packet from here to the window's end has arrived */
    uint64_t newest_ns;
    bool newest_was_long;
    uint16_t mtu_probe_size; /* the largest that has arrived and is not yet acknowledged */
    uint32_t acks_owed;
    uint64_t ack_sent, ack_known; /* the latest that we sent, and the latest that the peer is known to have */
    uint64_t consumed_sent, consumed_known;
    uint64_t ack_delay_due_ns;
} tr_link_incoming;

typedef enum tr_link_path_kind { TR_PATH_NONE, TR_PATH_DATAGRAM, TR_PATH_RELIABLE } tr_link_path_kind;

struct tr_link {
    tr_link_path_kind path;
    tr_link_outgoing out;
    tr_link_incoming in;
    tr_rate rate;
    tr_rtt rtt;
    tr_cwnd cwnd;
    tr_path_mtu mtu;
    tr_reassembler *reassembler; /* NULL until a fragment arrives */
    tr_link_stats stats;
    tr_link_options options;
    uint64_t expiry_due_ns, trim_due_ns;
    tr_unreliable_queue unreliable_out;
    tr_stream_sender sender;
    tr_unreliable_queue unreliable_in; /* consuming messages reads only this and what follows */
    tr_stream_receiver receiver;
};

static inline tr_link_packet *tr_link_sent(const tr_link *link, uint64_t number) {
    assert(number >= link->out.oldest && number < link->out.next);
    return (tr_link_packet *)tr_queue_front(&link->out.packets) + (number - link->out.oldest);
}

/* From a packet newer than any before it. False if it acknowledges what was never sent. */
bool tr_link_read_ack(tr_link *link, uint64_t now_ns, const tr_wire_header *header);
/* Declares the oldest packets delivered or lost, as far as that can be known by now. */
void tr_link_detect_loss(tr_link *link, uint64_t now_ns);
/* Drops unreliable messages that have waited too long, and gives back memory that a burst left behind. */
void tr_link_expire(tr_link *link, uint64_t now_ns);

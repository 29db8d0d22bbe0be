/* What a link remembers. link.c holds its life and its messages, send.c and receive.c the two directions, and fate.c
 * works out what became of each packet. */
#pragma once

#include "proto/link/mailbox.h"
#include "proto/link/rate.h"
#include "proto/link/stream.h"
#include "proto/netcode/window.h"

typedef struct tr_link_packet {
    uint64_t sent_ns;
    uint64_t ack, taken; /* what it told the peer */
    uint16_t size;
    bool tracked, wants_ack, delivered;
} tr_link_packet;

typedef struct tr_link_outgoing {
    tr_queue packets; /* a tr_link_packet for each number from `oldest` up to `next` */
    uint64_t oldest, settled, next;
    uint64_t peer_ack;        /* from the peer's newest packet */
    uint64_t overtaken_by_ns; /* how long the packet that it names took to be acknowledged */
    uint32_t unanswered;      /* unsettled packets that want an ack */
    uint32_t probes;          /* since the last ack that brought news */
    uint64_t asked_ns;        /* when a packet last wanted an ack */
    tr_link_packet draft;     /* between begin and end */
    bool unreliable_first;
} tr_link_outgoing;

typedef struct tr_link_incoming {
    tr_window window;
    uint64_t unbroken_from; /* every packet from here to the window's end has arrived */
    uint64_t newest_ns;
    bool newest_was_long;
    uint32_t acks_owed;
    uint64_t ack_sent, ack_known; /* the latest that we sent, and the latest that the peer is known to have */
    uint64_t taken_sent, taken_known;
    uint64_t hold_due_ns;
} tr_link_incoming;

struct tr_link {
    tr_link_outgoing out;
    tr_link_incoming in;
    tr_rate rate;
    tr_round_trip trip;
    tr_link_stats stats;
    tr_link_options options;
    uint64_t sweep_due_ns, trim_due_ns;
    tr_mailbox outbox;
    tr_stream_sender sender;
    tr_mailbox inbox; /* from here on is all that taking messages reads */
    tr_stream_receiver receiver;
};

static inline tr_link_packet *tr_link_sent(const tr_link *link, uint64_t number) {
    return (tr_link_packet *)tr_queue_front(&link->out.packets) + (number - link->out.oldest);
}

/* From a packet newer than any before it. False if it acknowledges what was never sent. */
bool tr_link_read_ack(tr_link *link, uint64_t now_ns, const tr_wire_header *header);
/* Decides the fate of the oldest packets, as far as it can be known by now. */
void tr_link_settle(tr_link *link, uint64_t now_ns);
/* Drops unreliable messages that have waited too long, and gives back memory that a burst left behind. */
void tr_link_tidy(tr_link *link, uint64_t now_ns);

/* One end of a conversation over datagrams that may be lost, repeated or reordered. It numbers and acknowledges
 * packets, says which arrived, measures the round trip, sets a sending rate, and carries messages. The rest of each
 * packet, its body, is the caller's. It is told the time, and touches no socket. */
#pragma once

#include <troupe/status.h>

#include "base/bytes.h"
#include "base/clock.h"

enum {
    TR_PAYLOAD_MAX = 1200,   /* of a packet, on any path */
    TR_PAYLOAD_MIN = 512,    /* every path is taken to carry this: with netcode, UDP and IPv4 it is under 576 bytes */
    TR_LINK_HEADER_MAX = 48, /* a packet without messages never has more before its body */
    TR_UNRELIABLE_MAX = 1100,
    TR_CLOSE_TEXT_MAX = 500,
};

typedef struct tr_link tr_link;

typedef struct tr_link_options {
    uint32_t rate_max, rate_min; /* bytes a second; congestion moves the rate between them */
    uint32_t send_message_max;   /* the largest reliable message, each way */
    uint32_t receive_message_max;
    uint32_t send_queue_max;              /* bytes of reliable messages that the peer has not yet consumed */
    uint32_t packet_overhead;             /* what the transport adds to each packet, for the rate and the counters */
    uint64_t first_packet, first_message; /* where both ends start counting; tests start near a wrap */
    bool replay_mode; /* it reads a recording, so the acks that it sees are of another link's packets */
} tr_link_options;

typedef struct tr_link_stats {
    uint64_t packets_sent, packets_received, packets_delivered, packets_lost;
    uint64_t bytes_sent, bytes_received;
    uint64_t fragments_resent, unreliable_dropped, duplicates, malformed;
    uint64_t rtt_ns, jitter_ns; /* without the time that the peer held its ack; 0 until measured */
    float loss;                 /* recent share of packets lost */
    uint32_t rate;              /* bytes a second, now */
    uint32_t queued_bytes;
    uint32_t payload_max;       /* that the path is thought to carry, now */
    uint64_t content_delivered; /* packets that arrived, other than acks and probes: a measure of progress */
} tr_link_stats;

tr_link *tr_link_create(const tr_link_options *options);
void tr_link_destroy(tr_link *link);
const tr_link_stats *tr_link_get_stats(const tr_link *link);
void tr_link_set_rates(tr_link *link, uint32_t rate_min, uint32_t rate_max);

typedef struct tr_link_path {
    uint32_t payload_max; /* the most that the transport can carry, from TR_PAYLOAD_MIN to TR_PAYLOAD_MAX */
    bool reliable;        /* it delivers in order whatever it accepts, as TCP does, and so would queue without limit */
} tr_link_path;

/* Says that the link runs over a network, or has moved to another route. From here on it keeps to a congestion window
 * and discovers the path's MTU, both afresh. A link that is never told, as when recording, does neither. */
void tr_link_set_path(tr_link *link, uint64_t now_ns, tr_link_path path);

typedef enum tr_link_work { TR_LINK_RECEIVING, TR_LINK_CONSUMING, TR_LINK_SENDING } tr_link_work;

/* These start to fetch the link into the processor's cache, and then what it points to. */
void tr_link_prefetch(const tr_link *link, tr_link_work work);
void tr_link_prefetch_queues(const tr_link *link, tr_link_work work);
/* Bytes that the link has allocated. */
size_t tr_link_memory(const tr_link *link);

/* Messages. Reliable ones arrive once, in order, in fragments if need be. A message is never empty. */

/* TR_ERR_LIMIT if it is too large ever to be sent, TR_ERR_FULL if the queue has no room now. */
tr_status tr_link_send_reliable(tr_link *link, const void *message, size_t size);
/* What a reliable message takes from send_queue_max, bookkeeping included, and how much of that is left. */
size_t tr_link_message_cost(size_t size);
size_t tr_link_queue_room(const tr_link *link);
/* Goes with the next packets that have room, once, or is dropped and counted when it has waited too long. */
tr_status tr_link_send_unreliable(tr_link *link, const void *message, size_t size);
/* How many reliable messages were accepted here, and how many of those the peer's caller has popped. Both count
 * from first_message. */
uint64_t tr_link_reliable_sent(const tr_link *link);
uint64_t tr_link_reliable_consumed(const tr_link *link);

/* The bytes last until the pop, or the next tr_link_accept. A receiver that stops popping stops the sender too, so its
 * memory stays bounded. */
bool tr_link_peek_reliable(tr_link *link, tr_bytes *message);
void tr_link_pop_reliable(tr_link *link);
/* The bytes last until the next tr_link_accept. */
bool tr_link_next_unreliable(tr_link *link, tr_bytes *message);

/* Sending a packet: begin, append a body, end, transmit. */

/* The size to fill packets to. One record or message may take a packet beyond it, up to TR_PAYLOAD_MAX. */
size_t tr_link_packet_size(const tr_link *link);
/* Bytes that the rate and the congestion window allow now. The last packet may overdraw it. */
int64_t tr_link_send_budget(tr_link *link, uint64_t now_ns);
/* Whether a message is waiting to be sent or resent. */
bool tr_link_has_messages(const tr_link *link);
/* Whether to send a packet even if there is nothing to put in it: an ack is owed, more messages have been consumed, or
 * the probe timeout has passed. A packet that holds only an ack is not itself acknowledged. */
bool tr_link_wants_packet(const tr_link *link, uint64_t now_ns);
/* Whether so many packets wait for an ack that it should go at once. */
bool tr_link_ack_is_urgent(const tr_link *link);
/* Writes the header, and due messages until `message_room` bytes of them are reached (the last may pass it, but never
 * TR_PAYLOAD_MAX). Returns the size so far. */
size_t tr_link_begin_packet(tr_link *link, uint64_t now_ns, uint8_t packet[TR_PAYLOAD_MAX], size_t message_room);
/* `tracked` asks for a delivery status, and the peer then owes an ack. Returns the packet's number. */
uint64_t tr_link_end_packet(tr_link *link, uint8_t packet[TR_PAYLOAD_MAX], size_t size, bool tracked);

/* Where payloads go, each for one datagram. */
typedef struct tr_packet_sink {
    void (*send)(void *user, const uint8_t *payload, size_t size);
    void *user;
} tr_packet_sink;

/* Sends the packet that was just ended, in fragments if the path needs that, and any MTU probes that are due. */
void tr_link_transmit(tr_link *link, const uint8_t *packet, size_t size, tr_packet_sink sink);

/* Each tracked packet gets exactly one delivery status, in the order of sending. "Delivered" is certain; "lost" may be
 * wrong. */
typedef struct tr_delivery_status {
    uint64_t packet;
    bool delivered;
} tr_delivery_status;

bool tr_link_next_delivery(tr_link *link, uint64_t now_ns, tr_delivery_status *status);

/* Receiving a packet: parse, look at the body, then accept it, or leave it to count as lost. */

typedef struct tr_packet {
    tr_bytes whole, body;
    uint64_t number;
    bool is_close; /* the peer's last word; it has only the two fields below */
    uint8_t close_code;
    char close_text[TR_CLOSE_TEXT_MAX + 1];
} tr_packet;

/* Takes one payload. TR_ERR_EXISTS for a duplicate or one too old to tell, TR_ERR_INVALID if malformed, and
 * TR_ERR_NOT_FOUND if it completes no packet, being a fragment or an MTU probe. The packet lasts until the next parse.
 */
tr_status tr_link_parse(tr_link *link, const uint8_t *data, size_t size, tr_packet *packet);
/* An error means that the peer broke the protocol or a limit. */
tr_status tr_link_accept(tr_link *link, uint64_t now_ns, const tr_packet *packet, tr_error *error);

/* A packet that says why the conversation ends. It needs no link, and fits any path. Returns its size. */
size_t tr_link_write_close(uint8_t packet[TR_PAYLOAD_MAX], uint8_t code, const char *text);

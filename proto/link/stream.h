/* Reliable messages. Each goes into one stream of bytes behind its length. The sender cuts the stream into segments
 * and repeats those that are lost; the receiver puts them together, and reports how far its caller has read. */
#pragma once

#include "base/memory.h"
#include "proto/link/queue.h"
#include "proto/link/wire.h"

enum {
    /* The sender stays within this of what was consumed, except to finish the oldest message. */
    TR_STREAM_WINDOW = 256 << 10,
    /* Unacknowledged at once. It also bounds the gaps that the receiver must remember. */
    TR_STREAM_SEGMENTS_MAX = 1024,
};

typedef struct tr_stream_sender {
    tr_queue bytes;                    /* from `consumed` on */
    tr_queue in_flight, lost_segments; /* of segments */
    uint64_t consumed, unsent;         /* offsets; `unsent` is the first byte never sent */
    uint64_t messages_sent, messages_consumed;
} tr_stream_sender;

void tr_stream_append(tr_stream_sender *sender, const void *message, size_t size);
bool tr_stream_has_due(const tr_stream_sender *sender);
/* Returns how many of the segments were repeats. */
unsigned tr_stream_write(tr_stream_sender *sender, tr_frame_writer *writer, uint64_t packet);
/* Packets must be reported in the order of sending. */
void tr_stream_on_delivery_status(tr_stream_sender *sender, uint64_t packet, bool delivered);
/* False if `consumed` is not the end of a message that was sent. */
bool tr_stream_release(tr_stream_sender *sender, uint64_t consumed);

typedef struct tr_stream_range {
    uint64_t start, end;
} tr_stream_range;

typedef struct tr_stream_receiver {
    tr_queue bytes;                    /* from `consumed` on, with holes */
    TR_VECTOR(tr_stream_range) ranges; /* what has arrived beyond the first hole, in order, not touching */
    uint64_t consumed, complete, hole; /* offsets: of the first message not popped, not whole; of the first hole */
    uint32_t message_max;
} tr_stream_receiver;

tr_status tr_stream_receive(tr_stream_receiver *receiver, const tr_link_frame *frame, tr_error *error);
bool tr_stream_peek(const tr_stream_receiver *receiver, tr_bytes *message);
void tr_stream_pop(tr_stream_receiver *receiver);

/* The link's header and message frames as bytes. docs/internals/transport.md is the specification. */
#pragma once

#include "base/byte_cursor.h"
#include "proto/link/link.h"

enum {
    TR_WIRE_WANTS_ACK = 1 << 0,
    TR_WIRE_FRAMES = 1 << 1,
    TR_WIRE_RUN = 1 << 2,
    TR_WIRE_ACK_DELAY = 1 << 3,
    TR_WIRE_CONSUMED = 1 << 4,
    TR_WIRE_LONG_NUMBER = 1 << 5,
    TR_WIRE_LONG_ACK = 1 << 6,
    TR_WIRE_CONTROL = 1 << 7,
};

/* The whole first byte of a payload that is not a numbered packet. */
enum { TR_WIRE_CLOSE = TR_WIRE_CONTROL, TR_WIRE_FRAGMENT, TR_WIRE_MTU_PROBE, TR_WIRE_MTU_ACK };

enum {
    TR_WIRE_SHORT_REACH = 1 << 14, /* how far past the peer's ack a number may be, and still be sent short */
    TR_WIRE_IMPLIED_RUN = 32,
    TR_WIRE_ACK_DELAY_UNIT_NS = 250000,
    TR_WIRE_ACK_DELAY_MAX = (1 << 14) - 1,
    TR_WIRE_FRAME_HEAD_MAX = 11,
};

typedef struct tr_wire_header {
    uint8_t flags;
    uint64_t number;    /* these two are read as sent, so without their LONG flags they are only 16 bits */
    uint64_t ack;       /* one past the newest packet received */
    uint64_t ack_delay; /* how long ago that one arrived */
    uint64_t consumed;  /* the stream offset up to which reliable messages have been popped */
    uint64_t run;       /* how many packets just before `ack` all arrived */
    tr_bytes bitmap;    /* the packets before the one that ended the run, newest first, lowest bit first */
} tr_wire_header;

/* Cuts the bitmap short if the header would pass TR_LINK_HEADER_MAX. */
uint8_t *tr_wire_write_header(uint8_t *packet, const tr_wire_header *header);
bool tr_wire_read_header(tr_byte_cursor *cursor, tr_wire_header *header);

/* An unreliable message, or a piece of the stream of reliable ones. */
typedef struct tr_link_frame {
    bool reliable;
    uint64_t offset;
    tr_bytes bytes;
} tr_link_frame;

typedef struct tr_frame_writer {
    uint8_t *packet, *at;
    size_t packet_size; /* what the path carries */
    uint8_t *enough;    /* no frame starts here or later */
    uint8_t *last;      /* the previous frame, or NULL */
} tr_frame_writer;

/* The most bytes that one more frame can carry within the path's size. */
size_t tr_frame_room(const tr_frame_writer *writer);
/* Whether a frame that cannot be cut may be written. A packet's first may exceed the path's size. */
bool tr_frame_fits(const tr_frame_writer *writer, size_t size);
void tr_frame_write(tr_frame_writer *writer, const tr_link_frame *frame);
/* Returns whether another follows. A malformed one fails the cursor. */
bool tr_frame_read(tr_byte_cursor *cursor, tr_link_frame *frame);

bool tr_wire_read_close(const uint8_t *data, size_t size, tr_packet *packet);

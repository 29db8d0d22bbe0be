/* Puts packets back in order. State only moves forward, so a packet that a later tick has overtaken is useless, and
 * where jitter is longer than a tick that is most of them. So a packet that follows a gap waits for the gap to fill.
 * Waiting for one that was lost adds latency, so the wait is just so long that one packet in a hundred comes too late.
 * On a path that keeps order it ends with the poll. */
#pragma once

#include "base/memory.h"
#include "proto/link/link.h"

enum { TR_REORDER_HELD_MAX = 32 }; /* with this many held, the oldest waits no longer */

typedef struct tr_held_packet {
    uint64_t number;
    uint64_t gap_ns; /* when the gap before it opened */
    uint16_t size, body_size;
    uint8_t bytes[TR_PAYLOAD_MAX];
} tr_held_packet;

/* Zeroed is empty. */
typedef struct tr_reorder_buffer {
    uint64_t next; /* the number after the newest that was let through */
    uint64_t lateness_ns;
    TR_VECTOR(tr_held_packet) held; /* newest first */
} tr_reorder_buffer;

/* True if it has kept a copy; otherwise the packet is to be taken now. Either way, empty tr_reorder_buffer_next. */
bool tr_reorder_buffer_hold(tr_reorder_buffer *buffer, uint64_t now_ns, const tr_packet *packet);
/* The oldest held packet, if nothing is missing before it or the gap has had its time by `now_ns`. Its bytes last until
 * another is held. */
bool tr_reorder_buffer_next(tr_reorder_buffer *buffer, uint64_t now_ns, tr_packet *packet);

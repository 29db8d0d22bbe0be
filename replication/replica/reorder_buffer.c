#include "replication/replica/reorder_buffer.h"

#include <assert.h>

#define STEP_NS (3 * TR_NS_PER_MS)
#define TOLERATED_NS (2 * STEP_NS) /* so that a stray late packet starts no waiting */
#define WAIT_MAX_NS (60 * TR_NS_PER_MS)

enum { PACKETS_PER_LATE = 100 };

/* A stochastic quantile estimate: it comes to rest where the rare steps up balance the many small steps down. */
static void adapt(tr_reorder_buffer *buffer, bool is_too_late) {
    if (is_too_late) {
        buffer->lateness_ns = TR_MIN(buffer->lateness_ns + STEP_NS, TOLERATED_NS + WAIT_MAX_NS);
    } else {
        buffer->lateness_ns = tr_elapsed(STEP_NS / PACKETS_PER_LATE, buffer->lateness_ns);
    }
}

bool tr_reorder_buffer_hold(tr_reorder_buffer *buffer, uint64_t now_ns, const tr_packet *packet) {
    adapt(buffer, packet->number < buffer->next);
    if (packet->number <= buffer->next) {
        buffer->next = TR_MAX(buffer->next, packet->number + 1);
        return false;
    }
    uint32_t at = 0;
    while (at < buffer->held.count && buffer->held.items[at].number > packet->number) at++;
    if (at < buffer->held.count && buffer->held.items[at].number == packet->number) return true;

    assert(buffer->held.count < TR_REORDER_HELD_MAX && packet->whole.size <= TR_PAYLOAD_MAX);
    tr_vector_reserve(&buffer->held, buffer->held.count + 1);
    tr_held_packet *held = &buffer->held.items[at];
    memmove(held + 1, held, (buffer->held.count++ - at) * sizeof *held);
    held->number = packet->number;
    held->gap_ns = at ? held[-1].gap_ns : now_ns;
    held->size = (uint16_t)packet->whole.size;
    held->body_size = (uint16_t)packet->body.size;
    memcpy(held->bytes, packet->whole.data, held->size);
    return true;
}

bool tr_reorder_buffer_next(tr_reorder_buffer *buffer, uint64_t now_ns, tr_packet *packet) {
    if (buffer->held.count == 0) return false;
    const tr_held_packet *oldest = &tr_vector_last(&buffer->held);
    uint64_t wait_ns = tr_elapsed(TOLERATED_NS, buffer->lateness_ns);
    bool has_waited = now_ns >= oldest->gap_ns + wait_ns || buffer->held.count == TR_REORDER_HELD_MAX;
    if (oldest->number != buffer->next && !has_waited) return false;

    buffer->held.count--;
    buffer->next = oldest->number + 1;
    packet->whole = (tr_bytes){oldest->bytes, oldest->size};
    packet->body = (tr_bytes){oldest->bytes + oldest->size - oldest->body_size, oldest->body_size};
    packet->number = oldest->number;
    packet->is_close = false;
    return true;
}

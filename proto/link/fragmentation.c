/* A packet is cut into equal fragments, so its size and their count give each one's place. The receiver keeps a ring
 * of unfinished packets, in which a newer one overwrites an older: the memory is fixed, and nothing needs a timer. */
#include "proto/link/fragmentation.h"

#include <assert.h>

#include "base/memory.h"
#include "proto/link/wire.h"

enum { FRAGMENTS_MAX = 3, RING_SIZE = 16 };

_Static_assert((TR_PAYLOAD_MIN - TR_FRAGMENT_HEADER_SIZE) * FRAGMENTS_MAX >= TR_PAYLOAD_MAX,
               "any packet fits any path");

typedef struct partial_packet {
    uint32_t serial;
    uint16_t size;
    uint8_t count, missing; /* a bit for each fragment */
    uint8_t bytes[TR_PAYLOAD_MAX];
} partial_packet;

struct tr_reassembler {
    partial_packet ring[RING_SIZE];
};

static size_t fragment_start(size_t packet_size, unsigned index, unsigned count) {
    return packet_size * index / count;
}

static unsigned fragment_count(size_t packet_size, size_t payload_max) {
    size_t room = payload_max - TR_FRAGMENT_HEADER_SIZE;
    return (unsigned)((packet_size + room - 1) / room);
}

size_t tr_fragment_size_max(size_t packet_size, size_t payload_max) {
    if (packet_size <= payload_max) return packet_size;
    unsigned count = fragment_count(packet_size, payload_max);
    return TR_FRAGMENT_HEADER_SIZE + (packet_size + count - 1) / count;
}

unsigned tr_fragments_send(tr_bytes packet, uint32_t serial, size_t payload_max, tr_packet_sink sink) {
    unsigned count = fragment_count(packet.size, payload_max);
    assert(count >= 2 && count <= FRAGMENTS_MAX);
    for (unsigned index = 0; index < count; index++) {
        size_t start = fragment_start(packet.size, index, count), end = fragment_start(packet.size, index + 1, count);
        uint8_t payload[TR_PAYLOAD_MAX];
        uint8_t *at = tr_put_uint(payload, TR_WIRE_FRAGMENT, 1);
        at = tr_put_uint(at, serial, 4);
        at = tr_put_uint(at, packet.size, 2);
        at = tr_put_uint(at, count << 4 | index, 1);
        at = tr_put_raw(at, packet.data + start, end - start);
        sink.send(sink.user, payload, (size_t)(at - payload));
    }
    return count;
}

bool tr_reassembler_add(tr_reassembler **reassembler, tr_bytes fragment, tr_bytes *packet) {
    tr_byte_cursor cursor = {.at = fragment.data + 1, .left = fragment.size - 1};
    uint32_t serial = (uint32_t)tr_take_uint(&cursor, 4);
    uint16_t size = (uint16_t)tr_take_uint(&cursor, 2);
    uint8_t place = (uint8_t)tr_take_uint(&cursor, 1), count = place >> 4, index = place & 15;
    if (cursor.left == 0 || size > TR_PAYLOAD_MAX || count > FRAGMENTS_MAX || index >= count) return false;
    size_t start = fragment_start(size, index, count);
    if (cursor.left != fragment_start(size, index + 1u, count) - start) return false;

    if (!*reassembler) *reassembler = tr_alloc(1, sizeof **reassembler);
    partial_packet *partial = &(*reassembler)->ring[serial % RING_SIZE];
    if (partial->serial != serial || partial->size != size || partial->count != count || !partial->missing) {
        partial->serial = serial;
        partial->size = size;
        partial->count = count;
        partial->missing = (uint8_t)((1 << count) - 1);
    }
    memcpy(partial->bytes + start, cursor.at, cursor.left);
    partial->missing &= (uint8_t)~(1 << index);
    *packet = (tr_bytes){partial->bytes, partial->missing ? 0 : size};
    return true;
}

size_t tr_reassembler_memory(const tr_reassembler *reassembler) {
    return reassembler ? sizeof *reassembler : 0;
}

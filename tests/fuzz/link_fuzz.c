/* A link that has packets and messages in flight, against a peer that says anything. The input is a list of packets,
 * each behind a byte of size and a byte of milliseconds. */
#include <assert.h>

#include "base/byte_cursor.h"
#include "proto/link/wire.h"

enum { MESSAGE_MAX = 4096, MEMORY_MAX = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_messages(tr_link *link) {
    uint8_t copy[MESSAGE_MAX];
    tr_bytes message;
    for (; tr_link_peek_reliable(link, &message); tr_link_pop_reliable(link)) memcpy(copy, message.data, message.size);
    while (tr_link_next_unreliable(link, &message)) memcpy(copy, message.data, message.size);
}

static void discard(void *link, const uint8_t *payload, size_t size) {
    assert(size >= 1 && (size <= tr_link_packet_size(link) || payload[0] == TR_WIRE_MTU_PROBE));
}

static void speak(tr_link *link, uint64_t now_ns, uint64_t *statuses) {
    static const uint8_t message[700];
    uint8_t packet[TR_PAYLOAD_MAX];
    tr_link_send_reliable(link, message, 1 + now_ns / TR_NS_PER_MS % sizeof message);
    tr_link_send_budget(link, now_ns);
    size_t size = tr_link_begin_packet(link, now_ns, packet, sizeof message);
    tr_link_end_packet(link, packet, size, true);
    tr_link_transmit(link, packet, size, (tr_packet_sink){discard, link});
    for (tr_delivery_status status; tr_link_next_delivery(link, now_ns, &status); ++*statuses)
        assert(status.packet == *statuses);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tr_link *link = tr_link_create(&(tr_link_options){.rate_max = 100000,
                                                      .rate_min = 32000,
                                                      .send_message_max = MESSAGE_MAX,
                                                      .receive_message_max = MESSAGE_MAX,
                                                      .send_queue_max = 65536});
    tr_link_set_path(link, 0, (tr_link_path){.payload_max = 1175});
    tr_byte_cursor input = {.at = data, .left = size};
    for (uint64_t now_ns = 0, statuses = 0; input.left > 0;) {
        size_t packet_size = tr_take_uint(&input, 1);
        now_ns += tr_take_uint(&input, 1) * TR_NS_PER_MS;
        const uint8_t *bytes = tr_take_span(&input, packet_size);
        speak(link, now_ns, &statuses);
        tr_packet packet;
        if (!bytes || tr_link_parse(link, bytes, packet_size, &packet) != TR_OK) continue;
        if (tr_link_accept(link, now_ns, &packet, NULL) != TR_OK) break;
        if (packet_size % 2) take_messages(link);
        assert(tr_link_memory(link) < MEMORY_MAX);
    }
    tr_link_destroy(link);
    return 0;
}

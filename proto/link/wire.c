#include "proto/link/wire.h"

#include <assert.h>

#include "base/memory.h"

_Static_assert(2 + TR_CLOSE_TEXT_MAX <= TR_PAYLOAD_MIN, "a close fits any path");

enum { FRAME_RELIABLE = 1, FRAME_MORE = 2, FRAME_FLAG_BITS = 2 };

static uint8_t *put_counter(uint8_t *at, uint64_t value, bool whole) {
    return whole ? tr_put_leb128(at, value) : tr_put_uint(at, value, 2);
}

static uint64_t take_counter(tr_byte_cursor *cursor, bool whole) {
    return whole ? tr_take_leb128(cursor) : tr_take_uint(cursor, 2);
}

uint8_t *tr_wire_write_header(uint8_t *packet, const tr_wire_header *header) {
    uint8_t *at = tr_put_uint(packet, header->flags, 1);
    at = put_counter(at, header->number, header->flags & TR_WIRE_LONG_NUMBER);
    at = put_counter(at, header->ack, header->flags & TR_WIRE_LONG_ACK);
    if (header->flags & TR_WIRE_ACK_DELAY) at = tr_put_leb128(at, header->ack_delay);
    if (header->flags & TR_WIRE_CONSUMED) at = tr_put_leb128(at, header->consumed);
    if (!(header->flags & TR_WIRE_RUN)) return at;

    at = tr_put_leb128(at, header->run << 1 | (header->bitmap.size > 0));
    if (header->bitmap.size == 0) return at;
    assert(at + 1 < packet + TR_LINK_HEADER_MAX);
    size_t size = TR_MIN(header->bitmap.size, (size_t)(packet + TR_LINK_HEADER_MAX - at - 1));
    return tr_put_raw(tr_put_uint(at, size, 1), header->bitmap.data, size);
}

bool tr_wire_read_header(tr_byte_cursor *cursor, tr_wire_header *header) {
    *header = (tr_wire_header){.flags = (uint8_t)tr_take_uint(cursor, 1), .run = TR_WIRE_IMPLIED_RUN};
    header->number = take_counter(cursor, header->flags & TR_WIRE_LONG_NUMBER);
    header->ack = take_counter(cursor, header->flags & TR_WIRE_LONG_ACK);
    if (header->flags & TR_WIRE_ACK_DELAY) header->ack_delay = tr_take_leb128(cursor);
    if (header->flags & TR_WIRE_CONSUMED) header->consumed = tr_take_leb128(cursor);
    if (header->flags & TR_WIRE_RUN) {
        uint64_t run = tr_take_leb128(cursor);
        header->run = run >> 1;
        header->bitmap.size = run & 1 ? tr_take_uint(cursor, 1) : 0;
        header->bitmap.data = tr_take_span(cursor, header->bitmap.size);
    }
    return !cursor->failed && !(header->flags & TR_WIRE_CONTROL) && header->ack_delay <= TR_WIRE_ACK_DELAY_MAX;
}

static size_t room_within(const tr_frame_writer *writer, size_t packet_size) {
    size_t used = (size_t)(writer->at - writer->packet) + TR_WIRE_FRAME_HEAD_MAX;
    return writer->at < writer->enough && used < packet_size ? packet_size - used : 0;
}

size_t tr_frame_room(const tr_frame_writer *writer) {
    return room_within(writer, writer->packet_size);
}

bool tr_frame_fits(const tr_frame_writer *writer, size_t size) {
    return size <= room_within(writer, writer->last ? writer->packet_size : TR_PAYLOAD_MAX);
}

void tr_frame_write(tr_frame_writer *writer, const tr_link_frame *frame) {
    assert(frame->bytes.size > 0 && tr_frame_fits(writer, frame->bytes.size));
    if (writer->last) *writer->last |= FRAME_MORE;
    writer->packet[0] |= TR_WIRE_FRAMES | (frame->reliable ? TR_WIRE_WANTS_ACK : 0);
    writer->last = writer->at;
    writer->at = tr_put_leb128(writer->at, frame->bytes.size << FRAME_FLAG_BITS | frame->reliable);
    if (frame->reliable) writer->at = tr_put_leb128(writer->at, frame->offset);
    writer->at = tr_put_raw(writer->at, frame->bytes.data, frame->bytes.size);
}

bool tr_frame_read(tr_byte_cursor *cursor, tr_link_frame *frame) {
    uint64_t head = tr_take_leb128(cursor);
    frame->reliable = head & FRAME_RELIABLE;
    frame->offset = frame->reliable ? tr_take_leb128(cursor) : 0;
    frame->bytes.size = TR_MIN(head >> FRAME_FLAG_BITS, TR_PAYLOAD_MAX);
    frame->bytes.data = tr_take_span(cursor, frame->bytes.size);
    if (frame->bytes.size == 0 || (!frame->reliable && frame->bytes.size > TR_UNRELIABLE_MAX)) cursor->failed = true;
    return !cursor->failed && head & FRAME_MORE;
}

static bool continues_a_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

size_t tr_link_write_close(uint8_t packet[TR_PAYLOAD_MAX], uint8_t code, const char *text) {
    if (!text) text = "";
    size_t size = strnlen(text, TR_CLOSE_TEXT_MAX);
    while (size > 0 && continues_a_character(text[size])) size--;
    packet[0] = TR_WIRE_CLOSE;
    packet[1] = code;
    return (size_t)(tr_put_raw(packet + 2, text, size) - packet);
}

/* The text ends up on terminals and in logs, so it loses its control characters here. */
bool tr_wire_read_close(const uint8_t *data, size_t size, tr_packet *packet) {
    if (size < 2 || size > 2 + TR_CLOSE_TEXT_MAX) return false;
    packet->close_code = data[1];
    for (size_t i = 2; i < size; i++)
        packet->close_text[i - 2] = data[i] < ' ' || data[i] == 0x7f ? ' ' : (char)data[i];
    packet->close_text[size - 2] = '\0';
    return true;
}

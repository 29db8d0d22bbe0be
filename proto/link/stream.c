/* Selective repeat over one byte stream, with flow control by the receiver's consumed offset.
 *
 *   sender:    consumed <= unsent <= consumed + bytes queued
 *   receiver:  consumed <= complete <= hole < every range
 *
 * The sender keeps bytes until they are consumed, not merely acknowledged, so one offset releases them and limits
 * what the receiver must hold. */
#include "proto/link/stream.h"

#include <assert.h>
#include <inttypes.h>

enum {
    SEGMENT_WORTH_SENDING = 128,
    LENGTH_SIZE_MAX = 5,
};

typedef struct segment {
    uint64_t packet, offset;
    size_t size;
} segment;

/* The message at the front of a queue, which must hold all of it. */
static tr_bytes first_message(const tr_queue *bytes) {
    tr_byte_cursor cursor = {.at = tr_queue_front(bytes), .left = tr_queue_size(bytes)};
    size_t size = tr_take_leb128(&cursor);
    return (tr_bytes){cursor.at, size};
}

static size_t first_message_cost(const tr_queue *bytes) {
    tr_bytes message = first_message(bytes);
    return (size_t)(message.data - (const uint8_t *)tr_queue_front(bytes)) + message.size;
}

size_t tr_link_message_cost(size_t size) {
    return tr_leb128_size(size) + size;
}

void tr_stream_append(tr_stream_sender *sender, const void *message, size_t size) {
    tr_put_raw(tr_put_leb128(tr_queue_extend(&sender->bytes, tr_link_message_cost(size)), size), message, size);
    sender->messages_sent++;
}

/* Bytes that were never sent, and may be now. */
static size_t sendable_size(const tr_stream_sender *sender) {
    size_t queued = tr_queue_size(&sender->bytes), sent = sender->unsent - sender->consumed;
    assert(sender->consumed <= sender->unsent && sent <= queued);
    if (queued == sent) return 0;
    size_t segments = tr_queue_count(&sender->in_flight, segment) + tr_queue_count(&sender->lost_segments, segment);
    if (segments >= TR_STREAM_SEGMENTS_MAX) return 0;

    size_t oldest = first_message_cost(&sender->bytes);
    size_t allowed = TR_MIN(queued, TR_MAX(oldest, TR_STREAM_WINDOW));
    return allowed > sent ? allowed - sent : 0;
}

bool tr_stream_has_due(const tr_stream_sender *sender) {
    return tr_queue_size(&sender->lost_segments) > 0 || sendable_size(sender) > 0;
}

static void write_segment(tr_stream_sender *sender, tr_frame_writer *writer, segment piece) {
    const uint8_t *data = (const uint8_t *)tr_queue_front(&sender->bytes) + (piece.offset - sender->consumed);
    tr_frame_write(writer, &(tr_link_frame){.reliable = true, .offset = piece.offset, .bytes = {data, piece.size}});
    tr_queue_push(&sender->in_flight, piece);
}

/* A segment thought lost may have arrived after all, and been consumed in part or whole. */
static unsigned write_repeats(tr_stream_sender *sender, tr_frame_writer *writer, uint64_t packet) {
    unsigned count = 0;
    while (tr_queue_size(&sender->lost_segments) > 0) {
        const segment *lost = tr_queue_front(&sender->lost_segments);
        uint64_t start = TR_MAX(lost->offset, sender->consumed), end = lost->offset + lost->size;
        if (start < end) {
            if (!tr_frame_fits(writer, end - start)) break;
            write_segment(sender, writer, (segment){packet, start, end - start});
            count++;
        }
        tr_queue_drop(&sender->lost_segments, sizeof *lost);
    }
    return count;
}

unsigned tr_stream_write(tr_stream_sender *sender, tr_frame_writer *writer, uint64_t packet) {
    unsigned repeats = write_repeats(sender, writer, packet);
    size_t room = tr_frame_room(writer), size = sendable_size(sender);
    if (size == 0 || room < TR_MIN(size, SEGMENT_WORTH_SENDING) || tr_queue_size(&sender->lost_segments) > 0)
        return repeats;

    /* It fits behind any header, so that if it is lost it can be repeated as it was cut. */
    size_t segment_max = writer->packet_size - TR_LINK_HEADER_MAX - TR_WIRE_FRAME_HEAD_MAX;
    size_t wanted = TR_CLAMP((size_t)(writer->enough - writer->at), SEGMENT_WORTH_SENDING, segment_max);
    size = TR_MIN(size, TR_MIN(room, wanted));
    write_segment(sender, writer, (segment){packet, sender->unsent, size});
    sender->unsent += size;
    return repeats;
}

void tr_stream_on_delivery_status(tr_stream_sender *sender, uint64_t packet, bool delivered) {
    while (tr_queue_size(&sender->in_flight) > 0) {
        segment piece = *(segment *)tr_queue_front(&sender->in_flight);
        assert(piece.packet >= packet);
        if (piece.packet != packet) return;
        tr_queue_drop(&sender->in_flight, sizeof piece);
        if (!delivered && piece.offset + piece.size > sender->consumed) tr_queue_push(&sender->lost_segments, piece);
    }
}

bool tr_stream_release(tr_stream_sender *sender, uint64_t consumed) {
    if (consumed > sender->unsent) return false;
    while (sender->consumed < consumed) {
        size_t cost = first_message_cost(&sender->bytes);
        if (cost > consumed - sender->consumed) return false;
        tr_queue_drop(&sender->bytes, cost);
        sender->consumed += cost;
        sender->messages_consumed++;
    }
    return true;
}

/* Merges `range` with the ranges that it touches. What then starts at the first hole fills it. */
static bool note_arrival(tr_stream_receiver *receiver, tr_stream_range range) {
    uint32_t count = receiver->ranges.count, first = 0;
    if (count == 0 && range.start == receiver->hole) {
        receiver->hole = range.end;
        return true;
    }
    tr_vector_reserve(&receiver->ranges, count + 1);
    tr_stream_range *ranges = receiver->ranges.items;
    while (first < count && ranges[first].end < range.start) first++;
    uint32_t after = first;
    for (; after < count && ranges[after].start <= range.end; after++) {
        range = (tr_stream_range){TR_MIN(range.start, ranges[after].start), TR_MAX(range.end, ranges[after].end)};
    }

    bool beyond_hole = range.start > receiver->hole;
    memmove(ranges + first + beyond_hole, ranges + after, (count - after) * sizeof range);
    receiver->ranges.count = count - (after - first) + beyond_hole;
    if (beyond_hole) ranges[first] = range;
    if (!beyond_hole) receiver->hole = range.end;
    return receiver->ranges.count <= TR_STREAM_SEGMENTS_MAX;
}

static tr_status find_whole_messages(tr_stream_receiver *receiver, tr_error *error) {
    assert(receiver->consumed <= receiver->complete && receiver->complete <= receiver->hole);
    while (receiver->complete < receiver->hole) {
        size_t known = receiver->hole - receiver->complete;
        const uint8_t *start = (uint8_t *)tr_queue_front(&receiver->bytes) + (receiver->complete - receiver->consumed);
        tr_byte_cursor cursor = {.at = start, .left = known};
        uint64_t size = tr_take_leb128(&cursor);
        if (cursor.failed && known < LENGTH_SIZE_MAX) break;
        if (size == 0) return tr_fail(error, TR_ERR_INVALID, "a reliable message has no valid length");
        if (size > receiver->message_max) {
            return tr_fail(error, TR_ERR_LIMIT, "a reliable message has %" PRIu64 " bytes; the limit is %" PRIu32, size,
                           receiver->message_max);
        }
        if (size > cursor.left) break;
        receiver->complete += (size_t)(cursor.at - start) + size;
    }
    return TR_OK;
}

tr_status tr_stream_receive(tr_stream_receiver *receiver, const tr_link_frame *frame, tr_error *error) {
    tr_stream_range range = {TR_MAX(frame->offset, receiver->hole), frame->offset + frame->bytes.size};
    if (range.start >= range.end) return TR_OK;
    uint64_t reach = range.end - receiver->consumed;
    if (reach > TR_STREAM_WINDOW && reach > tr_link_message_cost(receiver->message_max)) {
        return tr_fail(error, TR_ERR_LIMIT, "reliable data runs past the window and the limit of %" PRIu32 " bytes",
                       receiver->message_max);
    }

    size_t held = tr_queue_size(&receiver->bytes);
    if (reach > held) tr_queue_extend(&receiver->bytes, reach - held);
    memcpy((uint8_t *)tr_queue_front(&receiver->bytes) + (range.start - receiver->consumed),
           frame->bytes.data + (range.start - frame->offset), range.end - range.start);
    if (!note_arrival(receiver, range)) {
        return tr_fail(error, TR_ERR_LIMIT, "reliable data has more than %d gaps", TR_STREAM_SEGMENTS_MAX);
    }
    return find_whole_messages(receiver, error);
}

bool tr_stream_peek(const tr_stream_receiver *receiver, tr_bytes *message) {
    if (receiver->consumed == receiver->complete) return false;
    *message = first_message(&receiver->bytes);
    return true;
}

void tr_stream_pop(tr_stream_receiver *receiver) {
    if (receiver->consumed == receiver->complete) return;
    size_t cost = first_message_cost(&receiver->bytes);
    tr_queue_drop(&receiver->bytes, cost);
    receiver->consumed += cost;
}

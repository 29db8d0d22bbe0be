/* Reading packets. Parsing one has no effect, so that the caller can look at the body and still decline the packet. */
#include "proto/link/internal.h"

/* A short number is the one nearest to what we expect next. False if that lies before the first. */
static bool expand_number(const tr_link *link, const tr_wire_header *header, uint64_t *number) {
    uint64_t expected = link->in.window.end;
    *number = header->number;
    if (!(header->flags & TR_WIRE_LONG_NUMBER)) {
        int64_t ahead = (int16_t)(header->number - expected);
        if (ahead < 0 && (uint64_t)-ahead > expected) return false;
        *number = expected + (uint64_t)ahead;
    }
    return *number >= link->options.first_packet;
}

static bool skip_frames(tr_byte_cursor *cursor, const tr_wire_header *header) {
    tr_link_frame frame;
    for (bool more = header->flags & TR_WIRE_FRAMES; more;) more = tr_frame_read(cursor, &frame);
    return !cursor->failed;
}

static tr_status parse(const tr_link *link, const uint8_t *data, size_t size, tr_packet *packet) {
    packet->whole = (tr_bytes){data, size};
    packet->body = (tr_bytes){data, 0};
    packet->number = 0;
    packet->is_close = data[0] == TR_WIRE_CLOSE;
    if (packet->is_close) return tr_wire_read_close(data, size, packet) ? TR_OK : TR_ERR_INVALID;

    tr_byte_cursor cursor = {.at = data, .left = size};
    tr_wire_header header;
    if (!tr_wire_read_header(&cursor, &header)) return TR_ERR_INVALID;
    if (!skip_frames(&cursor, &header)) return TR_ERR_INVALID;
    if (!expand_number(link, &header, &packet->number)) return TR_ERR_EXISTS;
    packet->body = (tr_bytes){cursor.at, cursor.left};
    return tr_window_is_fresh(&link->in.window, packet->number, TR_WINDOW_SPAN) ? TR_OK : TR_ERR_EXISTS;
}

static tr_status parse_payload(tr_link *link, tr_bytes payload, tr_packet *packet) {
    if (payload.size == 0 || payload.size > TR_PAYLOAD_MAX) return TR_ERR_INVALID;
    switch (payload.data[0]) {
    case TR_WIRE_FRAGMENT:
        if (!tr_reassembler_add(&link->reassembler, payload, &payload)) return TR_ERR_INVALID;
        return payload.size > 0 ? parse(link, payload.data, payload.size, packet) : TR_ERR_NOT_FOUND;
    case TR_WIRE_MTU_PROBE:
        link->in.mtu_probe_size = (uint16_t)TR_MAX(link->in.mtu_probe_size, payload.size);
        return TR_ERR_NOT_FOUND;
    case TR_WIRE_MTU_ACK:
        if (payload.size != 3) return TR_ERR_INVALID;
        tr_path_mtu_on_probe_acked(&link->mtu, link->out.draft.sent_ns,
                                   (uint16_t)(payload.data[1] | payload.data[2] << 8));
        return TR_ERR_NOT_FOUND;
    default: return parse(link, payload.data, payload.size, packet);
    }
}

tr_status tr_link_parse(tr_link *link, const uint8_t *data, size_t size, tr_packet *packet) {
    tr_status status = parse_payload(link, (tr_bytes){data, size}, packet);
    link->stats.packets_received++;
    link->stats.bytes_received += size + link->options.packet_overhead;
    link->stats.duplicates += status == TR_ERR_EXISTS;
    link->stats.malformed += status == TR_ERR_INVALID;
    return status;
}

static void note_arrival(tr_link_incoming *in, uint64_t now_ns, uint64_t number, uint8_t flags) {
    if (number > in->window.end) in->unbroken_from = number;
    if (number >= in->window.end) {
        in->newest_ns = now_ns;
        in->newest_was_long = flags & TR_WIRE_LONG_NUMBER;
    }
    tr_window_add(&in->window, number);
    if (flags & TR_WIRE_WANTS_ACK) in->acks_owed++;
    if (number + 1 != in->unbroken_from) return;

    uint64_t oldest = in->window.end - TR_MIN(in->window.end, TR_WINDOW_SPAN);
    while (in->unbroken_from > oldest && tr_window_has(&in->window, in->unbroken_from - 1)) in->unbroken_from--;
}

static tr_status read_frames(tr_link *link, tr_byte_cursor *cursor, tr_error *error) {
    tr_status status = TR_OK;
    for (bool more = true; more && status == TR_OK;) {
        tr_link_frame frame;
        more = tr_frame_read(cursor, &frame);
        if (frame.reliable) {
            status = tr_stream_receive(&link->receiver, &frame, error);
        } else if (!tr_unreliable_queue_push(&link->unreliable_in, frame.bytes)) {
            link->stats.unreliable_dropped++;
        }
    }
    return status;
}

tr_status tr_link_accept(tr_link *link, uint64_t now_ns, const tr_packet *packet, tr_error *error) {
    if (packet->is_close || !tr_window_is_fresh(&link->in.window, packet->number, TR_WINDOW_SPAN)) return TR_OK;
    tr_byte_cursor cursor = {.at = packet->whole.data, .left = packet->whole.size};
    tr_wire_header header;
    tr_wire_read_header(&cursor, &header);

    if (link->options.replay_mode) header.flags &= (uint8_t)~TR_WIRE_CONSUMED;
    bool newest = packet->number >= link->in.window.end && !link->options.replay_mode;
    if (newest && !tr_link_read_ack(link, now_ns, &header)) {
        return tr_fail(error, TR_ERR_INVALID, "an ack names a packet that was never sent");
    }
    if (header.flags & TR_WIRE_CONSUMED && !tr_stream_release(&link->sender, header.consumed)) {
        return tr_fail(error, TR_ERR_INVALID, "the peer claims to have consumed a message that was never sent");
    }
    link->stats.queued_bytes = (uint32_t)tr_queue_size(&link->sender.bytes);
    note_arrival(&link->in, now_ns, packet->number, header.flags);
    tr_link_detect_loss(link, now_ns);
    return header.flags & TR_WIRE_FRAMES ? read_frames(link, &cursor, error) : TR_OK;
}

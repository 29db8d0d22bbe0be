/* Writing packets: when one is due, its header with our acks, and the messages that follow. */
#include "proto/link/internal.h"

#define ACK_DELAY_INTERVAL_NS (100 * TR_NS_PER_MS)
#define PROBE_INTERVAL_MAX_NS (500 * TR_NS_PER_MS)

enum { IN_FLIGHT_MAX = TR_WINDOW_SPAN, ACKS_OWED_URGENT = 32, PROBES_BEFORE_BACKOFF = 4 };

int64_t tr_link_send_budget(tr_link *link, uint64_t now_ns) {
    tr_link_detect_loss(link, now_ns);
    tr_link_expire(link, now_ns);
    tr_rate_refill(&link->rate, now_ns);
    tr_rate_update(&link->rate, &link->rtt, now_ns, link->out.in_flight > 0);
    link->stats.rate = link->rate.current;
    return link->out.next - link->out.undecided >= IN_FLIGHT_MAX ? 0 : link->rate.tokens;
}

/* The loss of our last packets, or of their ack, shows only when a later one is acknowledged. So one is sent at the
 * probe timeout (PTO). */
static bool probe_is_due(const tr_link *link, uint64_t now_ns) {
    if (link->out.in_flight == 0) return false;
    uint64_t wait_ns = tr_rtt_pto(&link->rtt);
    if (link->out.probes >= PROBES_BEFORE_BACKOFF) wait_ns = TR_MAX(wait_ns, PROBE_INTERVAL_MAX_NS);
    return tr_elapsed(link->out.ack_wanted_ns, now_ns) >= wait_ns;
}

bool tr_link_wants_packet(const tr_link *link, uint64_t now_ns) {
    return link->in.acks_owed > 0 || link->receiver.consumed > link->in.consumed_sent || probe_is_due(link, now_ns);
}

bool tr_link_ack_is_urgent(const tr_link *link) {
    return link->in.acks_owed >= ACKS_OWED_URGENT;
}

/* Acknowledges every packet since the last ack that the peer is known to have. If all of them arrived, which is usual,
 * the header implies that and takes no bytes. */
static void describe_arrivals(const tr_link *link, tr_wire_header *header, uint8_t bitmap[TR_LINK_HEADER_MAX]) {
    const tr_link_incoming *in = &link->in;
    uint64_t news = TR_MIN(header->ack - in->ack_known, TR_WINDOW_SPAN), run = header->ack - in->unbroken_from;
    bool never_broken = in->unbroken_from == link->options.first_packet;
    if (news <= TR_WIRE_IMPLIED_RUN && (run >= TR_WIRE_IMPLIED_RUN || never_broken)) return;

    header->flags |= TR_WIRE_RUN;
    header->run = TR_MIN(run, TR_WINDOW_SPAN);
    memset(bitmap, 0, TR_LINK_HEADER_MAX);
    header->bitmap.data = bitmap;
    uint64_t back = header->run + 2;
    for (unsigned bit = 0; back <= news && bit < 8 * TR_LINK_HEADER_MAX; bit++, back++) {
        if (!tr_window_has(&in->window, header->ack - back)) continue;
        bitmap[bit / 8] |= 1 << bit % 8;
        header->bitmap.size = bit / 8 + 1;
    }
}

/* Ten samples a second are enough to follow the round trip, so most packets save the byte. */
static void describe_ack_delay(tr_link_incoming *in, uint64_t now_ns, tr_wire_header *header) {
    uint64_t delay = tr_elapsed(in->newest_ns, now_ns) / TR_WIRE_ACK_DELAY_UNIT_NS;
    if (header->ack == in->ack_sent || now_ns < in->ack_delay_due_ns || delay > TR_WIRE_ACK_DELAY_MAX) return;
    header->flags |= TR_WIRE_ACK_DELAY;
    header->ack_delay = delay;
    in->ack_delay_due_ns = now_ns + ACK_DELAY_INTERVAL_NS;
}

static uint8_t *write_header(tr_link *link, uint64_t now_ns, uint8_t *packet) {
    tr_wire_header header = {.number = link->out.next, .ack = link->in.window.end, .consumed = link->receiver.consumed};
    uint8_t bitmap[TR_LINK_HEADER_MAX];
    if (header.number - link->out.peer_ack >= TR_WIRE_SHORT_REACH) header.flags |= TR_WIRE_LONG_NUMBER;
    if (link->in.newest_was_long) header.flags |= TR_WIRE_LONG_ACK;
    if (header.consumed > link->in.consumed_known) header.flags |= TR_WIRE_CONSUMED;
    if (header.consumed > link->in.consumed_sent) header.flags |= TR_WIRE_WANTS_ACK;
    if (probe_is_due(link, now_ns)) {
        header.flags |= TR_WIRE_WANTS_ACK;
        link->out.probes++;
    }
    describe_ack_delay(&link->in, now_ns, &header);
    describe_arrivals(link, &header, bitmap);
    link->out.draft = (tr_link_packet){.sent_ns = now_ns, .ack = header.ack, .consumed = header.consumed};
    return tr_wire_write_header(packet, &header);
}

static void write_unreliable(tr_link *link, tr_frame_writer *writer) {
    tr_link_frame frame = {0};
    while (tr_unreliable_queue_peek(&link->unreliable_out, &frame.bytes) && frame.bytes.size <= tr_frame_room(writer)) {
        tr_frame_write(writer, &frame);
        tr_unreliable_queue_pop(&link->unreliable_out);
    }
}

/* The two kinds take turns to go first, so that neither shuts the other out. */
static void write_messages(tr_link *link, tr_frame_writer *writer) {
    link->out.unreliable_first = !link->out.unreliable_first;
    if (link->out.unreliable_first) write_unreliable(link, writer);
    link->stats.fragments_resent += tr_stream_write(&link->sender, writer, link->out.next);
    write_unreliable(link, writer);
}

size_t tr_link_begin_packet(tr_link *link, uint64_t now_ns, uint8_t packet[TR_PAYLOAD_MAX], size_t message_room) {
    tr_link_detect_loss(link, now_ns);
    tr_link_expire(link, now_ns);
    tr_frame_writer writer = {.packet = packet, .at = write_header(link, now_ns, packet)};
    size_t left = (size_t)(packet + TR_PAYLOAD_MAX - writer.at);
    writer.enough = writer.at + TR_MIN(message_room, left);
    if (message_room > 0 && tr_link_has_messages(link)) write_messages(link, &writer);
    return (size_t)(writer.at - packet);
}

uint64_t tr_link_end_packet(tr_link *link, uint8_t packet[TR_PAYLOAD_MAX], size_t size, bool tracked) {
    assert(size <= TR_PAYLOAD_MAX);
    tr_link_packet sent = link->out.draft;
    if (tracked) packet[0] |= TR_WIRE_WANTS_ACK;
    sent.size = (uint16_t)(size + link->options.packet_overhead);
    sent.tracked = tracked;
    sent.wants_ack = packet[0] & TR_WIRE_WANTS_ACK;
    tr_queue_push(&link->out.packets, sent);
    if (sent.wants_ack) {
        link->out.in_flight++;
        link->out.ack_wanted_ns = sent.sent_ns;
        link->in.consumed_sent = sent.consumed;
    }
    link->in.ack_sent = sent.ack;
    link->in.acks_owed = 0;

    tr_rate_spend(&link->rate, sent.size);
    link->stats.packets_sent++;
    link->stats.bytes_sent += sent.size;
    return link->out.next++;
}

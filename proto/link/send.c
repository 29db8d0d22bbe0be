/* Writing packets: when one is due, its header with our acks, and the messages that follow. */
#include "proto/link/internal.h"

#define ACK_DELAY_INTERVAL_NS (100 * TR_NS_PER_MS)
#define PROBE_INTERVAL_MAX_NS (500 * TR_NS_PER_MS)

enum { IN_FLIGHT_MAX = TR_WINDOW_SPAN, ACKS_OWED_URGENT = 32, PROBES_BEFORE_BACKOFF = 4 };

/* The window alone would let a small stream of state pile up in front of a stalled reader for many seconds. */
static bool reader_is_stalled(const tr_link *link, uint64_t now_ns) {
    if (link->path != TR_PATH_RELIABLE || link->out.in_flight == 0) return false;
    uint64_t oldest = link->out.undecided;
    while (!tr_link_sent(link, oldest)->wants_ack) oldest++;
    uint64_t limit_ns = TR_MAX(tr_cwnd_target_ns(&link->cwnd, link->rate.tick_ns), tr_rtt_pto(&link->rtt));
    return tr_elapsed(tr_link_sent(link, oldest)->sent_ns, now_ns) > limit_ns;
}

/* For people to read: while the window is what holds the link back, it sends one window for each ack time. */
static uint32_t effective_rate(const tr_link *link) {
    bool is_window_limited = link->path != TR_PATH_NONE && tr_cwnd_room(&link->cwnd) < link->cwnd.size / 2;
    if (!is_window_limited || link->rtt.ack_time_ns == 0) return link->rate.current;
    return (uint32_t)TR_MIN(link->rate.current, link->cwnd.size * TR_NS_PER_S / link->rtt.ack_time_ns);
}

int64_t tr_link_send_budget(tr_link *link, uint64_t now_ns) {
    tr_link_detect_loss(link, now_ns);
    tr_link_expire(link, now_ns);
    tr_rate_refill(&link->rate, now_ns);
    tr_rate_update(&link->rate, &link->rtt, now_ns, link->out.in_flight > 0);
    link->stats.rate = effective_rate(link);
    link->stats.payload_max = link->mtu.current;
    if (link->out.next - link->out.undecided >= IN_FLIGHT_MAX || reader_is_stalled(link, now_ns)) return 0;
    if (link->path == TR_PATH_NONE) return link->rate.tokens;
    return TR_MIN(link->rate.tokens, (int64_t)tr_cwnd_room(&link->cwnd));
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
    return link->in.acks_owed > 0 || link->in.mtu_probe_size > 0 || link->receiver.consumed > link->in.consumed_sent ||
           probe_is_due(link, now_ns);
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
    link->out.draft = (tr_link_packet){.sent_ns = now_ns, .ack = (uint32_t)header.ack, .consumed = header.consumed};
    return tr_wire_write_header(packet, &header);
}

static void write_unreliable(tr_link *link, tr_frame_writer *writer) {
    tr_link_frame frame = {0};
    while (tr_unreliable_queue_peek(&link->unreliable_out, &frame.bytes) && tr_frame_fits(writer, frame.bytes.size)) {
        tr_frame_write(writer, &frame);
        tr_unreliable_queue_pop(&link->unreliable_out);
    }
}

/* The two kinds take turns to go first, so that neither shuts the other out. */
static void write_messages(tr_link *link, tr_frame_writer *writer) {
    link->out.unreliable_first = !link->out.unreliable_first;
    if (link->out.unreliable_first) write_unreliable(link, writer);
    const uint8_t *before = writer->at;
    link->stats.fragments_resent += tr_stream_write(&link->sender, writer, link->out.next);
    link->out.draft.has_content = writer->at != before;
    write_unreliable(link, writer);
}

size_t tr_link_begin_packet(tr_link *link, uint64_t now_ns, uint8_t packet[TR_PAYLOAD_MAX], size_t message_room) {
    tr_link_detect_loss(link, now_ns);
    tr_link_expire(link, now_ns);
    tr_frame_writer writer = {
        .packet = packet, .at = write_header(link, now_ns, packet), .packet_size = link->mtu.current};
    size_t left = (size_t)(packet + writer.packet_size - writer.at);
    writer.enough = writer.at + TR_MIN(message_room, left);
    if (message_room > 0 && tr_link_has_messages(link)) write_messages(link, &writer);
    return (size_t)(writer.at - packet);
}

uint64_t tr_link_end_packet(tr_link *link, uint8_t packet[TR_PAYLOAD_MAX], size_t size, bool tracked) {
    assert(size <= TR_PAYLOAD_MAX);
    tr_link_packet sent = link->out.draft;
    /* MTU discovery has to know what became of every packet that a path might find too large. */
    bool is_large = link->path == TR_PATH_DATAGRAM && size > TR_PAYLOAD_MIN;
    if (tracked || is_large) packet[0] |= TR_WIRE_WANTS_ACK;
    sent.payload_size = (uint16_t)tr_fragment_size_max(size, link->mtu.current);
    sent.has_content |= tracked || is_large;
    sent.size = (uint16_t)(size + link->options.packet_overhead);
    sent.tracked = tracked;
    sent.wants_ack = packet[0] & TR_WIRE_WANTS_ACK;
    /* Acks and probes go whatever the window says, so they are not counted in it. */
    sent.mark = tr_cwnd_on_sent(&link->cwnd, sent.has_content ? sent.size : 0);
    tr_queue_push(&link->out.packets, sent);
    if (sent.wants_ack) {
        link->out.in_flight++;
        link->out.ack_wanted_ns = sent.sent_ns;
        link->in.consumed_sent = sent.consumed;
    }
    link->in.ack_sent = link->in.window.end;
    link->in.acks_owed = 0;

    tr_rate_spend(&link->rate, sent.size);
    link->stats.packets_sent++;
    link->stats.bytes_sent += sent.size;
    return link->out.next++;
}

static void count_extra_bytes(tr_link *link, size_t size) {
    tr_rate_spend(&link->rate, size);
    link->stats.bytes_sent += size;
}

static void send_mtu_probe(tr_link *link, uint16_t size, tr_packet_sink sink) {
    static const uint8_t probe[TR_PAYLOAD_MAX] = {TR_WIRE_MTU_PROBE};
    sink.send(sink.user, probe, size);
    count_extra_bytes(link, size + link->options.packet_overhead);
}

static void send_mtu_ack(tr_link *link, tr_packet_sink sink) {
    uint8_t ack[3] = {TR_WIRE_MTU_ACK};
    tr_put_uint(ack + 1, link->in.mtu_probe_size, 2);
    link->in.mtu_probe_size = 0;
    sink.send(sink.user, ack, sizeof ack);
    count_extra_bytes(link, sizeof ack + link->options.packet_overhead);
}

void tr_link_transmit(tr_link *link, const uint8_t *packet, size_t size, tr_packet_sink sink) {
    if (size <= link->mtu.current) {
        sink.send(sink.user, packet, size);
    } else {
        unsigned count = tr_fragments_send((tr_bytes){packet, size}, link->out.fragmented++, link->mtu.current, sink);
        count_extra_bytes(link, count * TR_FRAGMENT_HEADER_SIZE + (count - 1) * link->options.packet_overhead);
    }
    if (link->in.mtu_probe_size > 0) send_mtu_ack(link, sink);

    uint16_t sizes[TR_PATH_MTU_PROBES_MAX];
    unsigned probes = tr_path_mtu_take_probes(&link->mtu, link->out.draft.sent_ns, sizes);
    for (unsigned i = 0; i < probes; i++) send_mtu_probe(link, sizes[i], sink);
}

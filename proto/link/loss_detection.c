/* Loss detection by time threshold, after RFC 9002, section 6.1. A packet is lost once a later one has been
 * acknowledged and its age exceeds that one's round trip plus a reordering window. If nothing later is acknowledged,
 * it is lost after a long timeout.
 *
 * Packets are decided strictly in the order of sending, and each exactly once. The layers above rely on that: they
 * keep their own records of what each packet held in plain queues. */
#include "proto/link/internal.h"

#define LOSS_TIMEOUT_MIN_NS (3 * TR_NS_PER_S)
#define RELIABLE_LOSS_TIMEOUT_NS (60 * TR_NS_PER_S)
#define LOSS_MEMORY 64.0f

/* A packet that wants no ack is kept only because an ack of it would give an RTT sample, and show which of our acks
 * the peer has. */
enum { IDLE_PACKETS_KEPT = 256 };

static void mark_delivered(tr_link *link, const tr_wire_header *header, uint64_t ack) {
    uint64_t open = ack - link->out.undecided;
    for (uint64_t back = 1; back <= TR_MIN(header->run, open); back++) tr_link_sent(link, ack - back)->delivered = true;

    uint64_t back = header->run + 2;
    for (size_t bit = 0; bit < 8 * header->bitmap.size && back <= open; bit++, back++) {
        if (header->bitmap.data[bit / 8] >> bit % 8 & 1) tr_link_sent(link, ack - back)->delivered = true;
    }
}

static void on_newest_acked(tr_link *link, uint64_t now_ns, uint64_t number, const tr_wire_header *header) {
    const tr_link_packet *newest = tr_link_sent(link, number);
    uint64_t after_ns = tr_elapsed(newest->sent_ns, now_ns);
    link->out.newest_ack_time_ns = after_ns;
    if (number < link->out.first_on_path) return;
    if (newest->wants_ack) tr_rtt_sample_ack_time(&link->rtt, after_ns);
    if (newest->has_content) {
        tr_cwnd_on_ack(&link->cwnd, newest->mark, after_ns, link->rate.tick_ns, link->rate.current);
    }
    tr_cwnd_on_left(&link->cwnd, newest->mark);
    if (!(header->flags & TR_WIRE_ACK_DELAY)) return;

    tr_rtt_sample(&link->rtt, now_ns, tr_elapsed(header->ack_delay * TR_WIRE_ACK_DELAY_UNIT_NS, after_ns));
    tr_rate_on_rtt_sample(&link->rate, newest->sent_ns, link->rtt.latest_ns);
    link->stats.rtt_ns = link->rtt.smoothed_ns;
    link->stats.jitter_ns = link->rtt.jitter_ns;
}

/* A short ack is the first number with those low bits at or after the previous ack. That is exact, because acks never
 * fall, and the peer sends a short one only for a packet within TR_WIRE_SHORT_REACH of the previous. */
bool tr_link_read_ack(tr_link *link, uint64_t now_ns, const tr_wire_header *header) {
    tr_link_outgoing *out = &link->out;
    uint64_t ack = header->ack;
    if (!(header->flags & TR_WIRE_LONG_ACK)) ack = out->peer_ack + (uint16_t)(ack - out->peer_ack);
    if (ack < out->peer_ack || ack > out->next) return false;

    if (ack > out->peer_ack) out->probes = 0;
    if (ack > out->undecided) {
        if (ack > out->peer_ack) on_newest_acked(link, now_ns, ack - 1, header);
        mark_delivered(link, header, ack);
    }
    out->peer_ack = ack;
    return true;
}

/* On a reliable path a silent peer has lost nothing. Sending again would only lengthen the queue in front of it. */
static uint64_t loss_timeout_ns(const tr_link *link) {
    if (link->path == TR_PATH_RELIABLE) return RELIABLE_LOSS_TIMEOUT_NS;
    return TR_MAX(LOSS_TIMEOUT_MIN_NS, 4 * tr_rtt_pto(&link->rtt));
}

static bool is_lost(const tr_link *link, uint64_t number, uint64_t now_ns) {
    const tr_link_outgoing *out = &link->out;
    const tr_link_packet *packet = tr_link_sent(link, number);
    uint64_t age_ns = tr_elapsed(packet->sent_ns, now_ns);
    if (!packet->wants_ack && out->next - number > IDLE_PACKETS_KEPT) return true;
    if (number >= out->peer_ack) return age_ns > loss_timeout_ns(link);

    uint64_t reordering_ns = TR_MAX(link->rtt.ack_time_ns / 4, 3 * link->rtt.ack_time_variance_ns);
    return !packet->wants_ack || age_ns > out->newest_ack_time_ns + reordering_ns;
}

static void on_decided(tr_link *link, uint64_t now_ns, uint64_t number) {
    const tr_link_packet *packet = tr_link_sent(link, number);
    tr_link_incoming *in = &link->in;
    if (packet->delivered) {
        in->ack_known = in->window.end - (uint32_t)(in->window.end - packet->ack);
        in->consumed_known = packet->consumed;
    }
    if (link->path == TR_PATH_DATAGRAM && (packet->wants_ack || packet->delivered)) {
        tr_path_mtu_on_delivery_status(&link->mtu, now_ns, packet->sent_ns, packet->payload_size, packet->delivered);
    }
    if (!packet->wants_ack) return;

    if (!packet->delivered && packet->consumed == in->consumed_sent) in->consumed_sent = in->consumed_known;
    assert(link->out.in_flight > 0);
    link->out.in_flight--;
    tr_cwnd_on_left(&link->cwnd, packet->mark);
    tr_stream_on_delivery_status(&link->sender, number, packet->delivered);
    tr_rate_on_delivery_status(&link->rate, packet->sent_ns, packet->size, packet->delivered);
    link->stats.packets_delivered += packet->delivered;
    link->stats.content_delivered += packet->delivered && packet->has_content;
    link->stats.packets_lost += !packet->delivered;
    link->stats.loss += ((float)!packet->delivered - link->stats.loss) / LOSS_MEMORY;
    if (link->stats.loss < 1e-6f) link->stats.loss = 0; /* rather than sink into slow subnormal numbers */
}

static void forget_oldest(tr_link *link) {
    tr_queue_drop(&link->out.packets, sizeof(tr_link_packet));
    link->out.oldest++;
}

void tr_link_detect_loss(tr_link *link, uint64_t now_ns) {
    tr_link_outgoing *out = &link->out;
    for (; out->undecided < out->next; out->undecided++) {
        if (!tr_link_sent(link, out->undecided)->delivered && !is_lost(link, out->undecided, now_ns)) break;
        on_decided(link, now_ns, out->undecided);
    }
    assert(out->in_flight <= out->next - out->undecided);
    while (out->oldest < out->undecided && !tr_link_sent(link, out->oldest)->tracked) forget_oldest(link);
}

bool tr_link_next_delivery(tr_link *link, uint64_t now_ns, tr_delivery_status *status) {
    tr_link_detect_loss(link, now_ns);
    if (link->out.oldest == link->out.undecided) return false;
    *status = (tr_delivery_status){link->out.oldest, tr_link_sent(link, link->out.oldest)->delivered};
    forget_oldest(link);
    return true;
}

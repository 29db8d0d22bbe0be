#include "proto/link/state.h"

#define GIVE_UP_MIN_NS (3 * TR_NS_PER_S)
#define LOSS_MEMORY 64.0f

/* Packets that want no ack are remembered only for what an ack would teach us. */
enum { IDLE_PACKETS_KEPT = 256 };

static void mark_delivered(tr_link *link, const tr_wire_header *header, uint64_t ack) {
    uint64_t open = ack - link->out.settled;
    for (uint64_t back = 1; back <= TR_MIN(header->run, open); back++) tr_link_sent(link, ack - back)->delivered = true;

    uint64_t back = header->run + 2;
    for (size_t bit = 0; bit < 8 * header->bitmap.size && back <= open; bit++, back++) {
        if (header->bitmap.data[bit / 8] >> bit % 8 & 1) tr_link_sent(link, ack - back)->delivered = true;
    }
}

static void measure(tr_link *link, uint64_t now_ns, const tr_link_packet *newest, const tr_wire_header *header) {
    uint64_t after_ns = tr_elapsed(newest->sent_ns, now_ns);
    link->out.overtaken_by_ns = after_ns;
    if (newest->wants_ack) tr_round_trip_answered(&link->trip, after_ns);
    if (!(header->flags & TR_WIRE_HOLD)) return;

    tr_round_trip_sample(&link->trip, now_ns, tr_elapsed(header->hold * TR_WIRE_HOLD_UNIT_NS, after_ns));
    tr_rate_note_delay(&link->rate, newest->sent_ns, link->trip.latest_ns);
    link->stats.rtt_ns = link->trip.smooth_ns;
    link->stats.jitter_ns = link->trip.jitter_ns;
}

/* Acks never go back, and one is sent short only if it lies within reach of the last. So no guess is involved. */
bool tr_link_read_ack(tr_link *link, uint64_t now_ns, const tr_wire_header *header) {
    tr_link_outgoing *out = &link->out;
    uint64_t ack = header->ack;
    if (!(header->flags & TR_WIRE_LONG_ACK)) ack = out->peer_ack + (uint16_t)(ack - out->peer_ack);
    if (ack < out->peer_ack || ack > out->next) return false;

    if (ack > out->peer_ack) out->probes = 0;
    if (ack > out->settled) {
        if (ack > out->peer_ack) measure(link, now_ns, tr_link_sent(link, ack - 1), header);
        mark_delivered(link, header, ack);
    }
    out->peer_ack = ack;
    return true;
}

/* One that a later packet overtook gets a little longer than that one needed, in case they were only reordered. */
static bool seems_lost(const tr_link *link, uint64_t number, uint64_t now_ns) {
    const tr_link_outgoing *out = &link->out;
    const tr_link_packet *packet = tr_link_sent(link, number);
    uint64_t age_ns = tr_elapsed(packet->sent_ns, now_ns);
    if (!packet->wants_ack && out->next - number > IDLE_PACKETS_KEPT) return true;
    if (number >= out->peer_ack) return age_ns > GIVE_UP_MIN_NS && age_ns > 4 * tr_round_trip_patience(&link->trip);

    uint64_t reordering_ns = TR_MAX(link->trip.answer_ns / 4, 3 * link->trip.answer_spread_ns);
    return !packet->wants_ack || age_ns > out->overtaken_by_ns + reordering_ns;
}

static void apply_fate(tr_link *link, uint64_t number) {
    const tr_link_packet *packet = tr_link_sent(link, number);
    tr_link_incoming *in = &link->in;
    if (packet->delivered) {
        in->ack_known = packet->ack;
        in->taken_known = packet->taken;
    }
    if (!packet->wants_ack) return;

    if (!packet->delivered && packet->taken == in->taken_sent) in->taken_sent = in->taken_known;
    link->out.unanswered--;
    tr_stream_settle(&link->sender, number, packet->delivered);
    tr_rate_note_fate(&link->rate, packet->sent_ns, packet->size, packet->delivered);
    link->stats.packets_delivered += packet->delivered;
    link->stats.packets_lost += !packet->delivered;
    link->stats.loss += ((float)!packet->delivered - link->stats.loss) / LOSS_MEMORY;
    if (link->stats.loss < 1e-6f) link->stats.loss = 0; /* rather than sink into slow subnormal numbers */
}

static void forget_oldest(tr_link *link) {
    tr_queue_drop(&link->out.packets, sizeof(tr_link_packet));
    link->out.oldest++;
}

void tr_link_settle(tr_link *link, uint64_t now_ns) {
    tr_link_outgoing *out = &link->out;
    for (; out->settled < out->next; out->settled++) {
        if (!tr_link_sent(link, out->settled)->delivered && !seems_lost(link, out->settled, now_ns)) break;
        apply_fate(link, out->settled);
    }
    while (out->oldest < out->settled && !tr_link_sent(link, out->oldest)->tracked) forget_oldest(link);
}

bool tr_link_next_delivery(tr_link *link, uint64_t now_ns, tr_delivery_status *notice) {
    tr_link_settle(link, now_ns);
    if (link->out.oldest == link->out.settled) return false;
    *notice = (tr_delivery_status){link->out.oldest, tr_link_sent(link, link->out.oldest)->delivered};
    forget_oldest(link);
    return true;
}

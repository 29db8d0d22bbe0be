#include "base/prefetch.h"
#include "proto/link/internal.h"

#define EXPIRY_INTERVAL_NS (250 * TR_NS_PER_MS)
#define TRIM_INTERVAL_NS (5 * TR_NS_PER_S)

tr_link *tr_link_create(const tr_link_options *options) {
    uint64_t packet = options->first_packet, offset = options->first_message;
    tr_link *link = tr_alloc(1, sizeof *link);
    link->options = *options;
    link->out = (tr_link_outgoing){.oldest = packet, .undecided = packet, .next = packet, .peer_ack = packet};
    link->in = (tr_link_incoming){.window.end = packet,
                                  .unbroken_from = packet,
                                  .ack_sent = packet,
                                  .ack_known = packet,
                                  .consumed_sent = offset,
                                  .consumed_known = offset};
    link->sender =
        (tr_stream_sender){.consumed = offset, .unsent = offset, .messages_sent = offset, .messages_consumed = offset};
    link->receiver = (tr_stream_receiver){
        .consumed = offset, .complete = offset, .hole = offset, .message_max = options->receive_message_max};
    tr_link_set_rates(link, options->rate_min, options->rate_max);
    link->cwnd = TR_CWND_INIT;
    tr_path_mtu_reset(&link->mtu, TR_PAYLOAD_MAX, 0);
    link->stats.payload_max = TR_PAYLOAD_MAX;
    return link;
}

void tr_link_destroy(tr_link *link) {
    if (!link) return;
    tr_queue_free(&link->out.packets);
    tr_queue_free(&link->unreliable_out.bytes);
    tr_queue_free(&link->unreliable_in.bytes);
    tr_queue_free(&link->sender.bytes);
    tr_queue_free(&link->sender.in_flight);
    tr_queue_free(&link->sender.lost_segments);
    tr_queue_free(&link->receiver.bytes);
    tr_vector_free(&link->receiver.ranges);
    free(link->reassembler);
    free(link);
}

static void prefetch_front(const tr_queue *queue) {
    if (queue->data) tr_prefetch(queue->data + queue->head, TR_CACHE_LINE);
}

void tr_link_prefetch(const tr_link *link, tr_link_work work) {
    size_t start = work == TR_LINK_CONSUMING ? offsetof(tr_link, unreliable_in) : 0;
    tr_prefetch((const char *)link + start, sizeof *link - start);
}

void tr_link_prefetch_queues(const tr_link *link, tr_link_work work) {
    if (work != TR_LINK_CONSUMING) prefetch_front(&link->out.packets);
    if (work != TR_LINK_SENDING) prefetch_front(&link->unreliable_in.bytes);
}

size_t tr_link_memory(const tr_link *link) {
    return sizeof *link + tr_reassembler_memory(link->reassembler) + link->out.packets.capacity +
           link->unreliable_out.bytes.capacity + link->unreliable_in.bytes.capacity + link->sender.bytes.capacity +
           link->sender.in_flight.capacity + link->sender.lost_segments.capacity + link->receiver.bytes.capacity +
           link->receiver.ranges.capacity * sizeof(tr_stream_range);
}

/* Received unreliable messages are left alone, as the caller may still hold one. */
void tr_link_expire(tr_link *link, uint64_t now_ns) {
    if (now_ns < link->expiry_due_ns) return;
    link->expiry_due_ns = now_ns + EXPIRY_INTERVAL_NS;
    link->stats.unreliable_dropped += tr_unreliable_queue_expire(&link->unreliable_out);

    if (now_ns < link->trim_due_ns) return;
    link->trim_due_ns = now_ns + TRIM_INTERVAL_NS;
    tr_queue_trim(&link->out.packets);
    tr_queue_trim(&link->unreliable_out.bytes);
    tr_queue_trim(&link->sender.bytes);
    tr_queue_trim(&link->sender.in_flight);
    tr_queue_trim(&link->sender.lost_segments);
    tr_queue_trim(&link->receiver.bytes);
}

const tr_link_stats *tr_link_get_stats(const tr_link *link) {
    return &link->stats;
}

void tr_link_set_rates(tr_link *link, uint32_t rate_min, uint32_t rate_max) {
    tr_rate_set_bounds(&link->rate, rate_min, rate_max);
    link->stats.rate = link->rate.current;
}

void tr_link_set_path(tr_link *link, uint64_t now_ns, tr_link_path path) {
    assert(path.payload_max >= TR_PAYLOAD_MIN && path.payload_max <= TR_PAYLOAD_MAX);
    link->path = path.reliable ? TR_PATH_RELIABLE : TR_PATH_DATAGRAM;
    link->out.first_on_path = link->out.next;
    link->out.probes = 0;
    link->cwnd = (tr_cwnd){.size = TR_CWND_INITIAL, .sent = link->cwnd.sent, .left = link->cwnd.sent};
    tr_path_mtu_reset(&link->mtu, (uint16_t)path.payload_max, now_ns);
    tr_rtt_forget_min(&link->rtt);
    tr_rate_restart(&link->rate, now_ns);
    link->stats.payload_max = path.payload_max;
}

size_t tr_link_packet_size(const tr_link *link) {
    return link->mtu.current;
}

size_t tr_link_queue_room(const tr_link *link) {
    return link->options.send_queue_max - tr_queue_size(&link->sender.bytes);
}

tr_status tr_link_send_reliable(tr_link *link, const void *message, size_t size) {
    if (size == 0) return TR_ERR_INVALID;
    size_t cost = tr_link_message_cost(size);
    if (size > link->options.send_message_max || cost > link->options.send_queue_max) return TR_ERR_LIMIT;
    if (cost > tr_link_queue_room(link)) return TR_ERR_FULL;
    tr_stream_append(&link->sender, message, size);
    link->stats.queued_bytes = (uint32_t)tr_queue_size(&link->sender.bytes);
    return TR_OK;
}

tr_status tr_link_send_unreliable(tr_link *link, const void *message, size_t size) {
    if (size == 0) return TR_ERR_INVALID;
    if (size > TR_UNRELIABLE_MAX) return TR_ERR_LIMIT;
    if (tr_unreliable_queue_push(&link->unreliable_out, (tr_bytes){message, size})) return TR_OK;
    link->stats.unreliable_dropped++;
    return TR_ERR_FULL;
}

bool tr_link_has_messages(const tr_link *link) {
    return link->unreliable_out.count > 0 || tr_stream_has_due(&link->sender);
}

uint64_t tr_link_reliable_sent(const tr_link *link) {
    return link->sender.messages_sent;
}

uint64_t tr_link_reliable_consumed(const tr_link *link) {
    return link->sender.messages_consumed;
}

bool tr_link_peek_reliable(tr_link *link, tr_bytes *message) {
    return tr_stream_peek(&link->receiver, message);
}

void tr_link_pop_reliable(tr_link *link) {
    tr_stream_pop(&link->receiver);
}

bool tr_link_next_unreliable(tr_link *link, tr_bytes *message) {
    if (!tr_unreliable_queue_peek(&link->unreliable_in, message)) return false;
    tr_unreliable_queue_pop(&link->unreliable_in);
    return true;
}

/* Fills a connection's packets for one tick. Messages, updates and large values share its budget of bytes: they are
 * sure of a half, a quarter and a quarter, and each takes what the others leave.
 *
 * Invariant: every record and fragment is in the sent log under the packet that carried it. */
#include <assert.h>

#include "replication/authority/schedule.h"

enum {
    HEARTBEATS_PER_S = 4, /* so that an idle client still hears the tick */
    RECORD_HEADER_BITS_MAX = 96,
    RUN_RECORD_BITS_MAX = 16 + TR_MOVE_BITS_MAX, /* after a run's first */
    TICK_SIZE = TR_TICK_BITS / 8,
    PACKET_COST = 8, /* the link's usual header, and the tick */
};

_Static_assert(RUN_RECORD_BITS_MAX <= TR_BITS_AT_ONCE, "a run's record is written in one piece");

typedef struct packet_packer {
    tr_connection *connection;
    tr_writer *writer;
    tr_packet_sink sink;
    uint64_t tick, now_ns;
    int64_t spent;      /* bytes, in packets already sent */
    size_t packet_size; /* to fill to; only a packet's first record may pass it */
    bool open, has_body;
    uint32_t first_item;   /* the open packet's, in the sent log */
    uint32_t next_channel; /* the one after the last record's */
    tr_baseline baseline;  /* the last one stated */
    bool is_terse;         /* that baseline's coding */
    uint32_t coded_ages;   /* a bit for each age whose coding the packet has stated */
} packet_packer;

static int64_t spent_so_far(const packet_packer *packer) {
    if (!packer->open) return packer->spent;
    return packer->spent + (int64_t)tr_bits_size(&packer->writer->packet) + packer->connection->options.packet_overhead;
}

static void close_packet(packet_packer *packer) {
    if (!packer->open) return;
    tr_connection *connection = packer->connection;
    tr_bit_writer *out = &packer->writer->packet;
    assert(tr_bits_size(out) <= TR_PAYLOAD_MAX);
    uint32_t item_count = connection->log.items.count - packer->first_item;
    if (item_count) tr_vector_push(&connection->log.packets, (tr_sent_packet){packer->tick, item_count});
    tr_link_end_packet(connection->link, out->data, tr_bits_size(out), item_count > 0);
    tr_link_transmit(connection->link, out->data, tr_bits_size(out), packer->sink);
    packer->spent = spent_so_far(packer);
    packer->open = false;
    connection->last_packet_tick = packer->tick;
}

static void open_packet(packet_packer *packer, int64_t message_room) {
    close_packet(packer);
    tr_connection *connection = packer->connection;
    tr_bit_writer *out = &packer->writer->packet;
    size_t size = tr_link_begin_packet(connection->link, packer->now_ns, out->data, (size_t)TR_MAX(message_room, 0));
    tr_bits_seek(out, size);
    packer->open = true;
    packer->has_body = connection->handshake == TR_SCHEMA_AGREED && size + TICK_SIZE <= packer->packet_size;
    if (packer->has_body) tr_bits_put(out, tr_low_bits(packer->tick, TR_TICK_BITS), TR_TICK_BITS);
    packer->first_item = connection->log.items.count;
    packer->next_channel = 0;
    packer->baseline = (tr_baseline){0, 0};
    packer->is_terse = false;
    packer->coded_ages = 0;
}

static inline void make_room(packet_packer *packer, size_t bits) {
    if (!packer->open || !packer->has_body || packer->writer->packet.length + bits > packer->packet_size * 8)
        open_packet(packer, 0);
}

static void write_messages(packet_packer *packer, int64_t until) {
    while (tr_link_has_messages(packer->connection->link) && spent_so_far(packer) < until) {
        close_packet(packer);
        if (tr_link_send_budget(packer->connection->link, packer->now_ns) <= 0) return;
        open_packet(packer, until - packer->spent);
    }
}

/* What follows the gap in a header that states a baseline, up to the coding. */
static inline tr_code baseline_code(tr_baseline baseline) {
    uint32_t span = (uint32_t)TR_MAX(baseline.older_age - baseline.age, 0);
    return tr_code_join(tr_code_join((tr_code){1, 1}, tr_golomb(baseline.age - 1u, 0)), tr_golomb(span, TR_GAP_ORDER));
}

static void write_coding(packet_packer *packer, unsigned age) {
    tr_pose_coding_write(packer->writer->authority->pose_tuner.codings[age], &packer->writer->packet);
    packer->coded_ages |= UINT32_C(1) << age;
}

static tr_code opening_of(tr_record_kind kind, uint32_t gap, bool is_terse) {
    return tr_code_join(tr_record_opening(kind, is_terse), tr_golomb(gap, TR_GAP_ORDER));
}

static void write_update_header(packet_packer *packer, uint32_t gap, tr_baseline baseline, unsigned flags) {
    tr_bit_writer *out = &packer->writer->packet;
    bool is_move = flags & TR_ENCODING_MOVE;
    if (!(flags & TR_ENCODING_USES_BASELINE) || tr_baseline_equal(baseline, packer->baseline)) {
        tr_bits_put_code(out, tr_update_header(gap, packer->is_terse, is_move));
        return;
    }
    tr_bits_put_code(out, opening_of(TR_RECORD_UPDATE, gap, packer->is_terse));
    tr_bits_put_code(out, baseline_code(baseline));
    if (!(packer->coded_ages >> baseline.age & 1)) write_coding(packer, baseline.age);
    tr_bits_put(out, is_move, is_move);
    packer->baseline = baseline;
    packer->is_terse = packer->writer->authority->pose_tuner.codings[baseline.age].is_terse;
}

static void write_body(tr_writer *writer, const tr_encoding *encoding) {
    if (!(encoding->flags & TR_ENCODING_STORED)) {
        tr_bits_put(&writer->packet, encoding->bits, encoding->length);
        return;
    }
    const tr_stored_record *stored = &writer->stored.items[encoding->stored];
    tr_bits_put_run(&writer->packet, writer->store.data + stored->offset, encoding->length);
    for (const tr_property_bits *property = &writer->property_bits.items[stored->first_property_bits]; property->bits;
         property++) {
        writer->bits[property->counter] += property->bits;
    }
}

/* A subobject must not arrive first, so it waits unless the client holds its parent or this packet spawns that. */
static bool waits_for_parent(const packet_packer *packer, const tr_net_channel *channel) {
    const tr_connection *connection = packer->connection;
    const tr_policy *policy = &tr_net_object_at(connection->authority, channel->net)->policy;
    if (policy->scope != TR_SCOPE_SUBOBJECT || channel->relevancy_flags & TR_RELEVANCY_HELD) return false;
    uint32_t channel_id = tr_view_find(&connection->view, policy->parent);
    if (channel_id == TR_NONE) return false;
    const tr_net_channel *parent = &connection->view.channels.items[channel_id];
    if (parent->state != TR_CHANNEL_FULL || parent->relevancy_flags & TR_RELEVANCY_HELD) return false;
    for (uint32_t i = connection->log.items.count; i-- > packer->first_item;) {
        tr_sent_item item = connection->log.items.items[i];
        if (item.block == channel_id / TR_BLOCK_CHANNELS && item.members & tr_channel_bit(channel_id)) return false;
    }
    return true;
}

static inline void log_channels(const packet_packer *packer, uint32_t block, uint64_t members) {
    tr_sent_log *log = &packer->connection->log;
    tr_sent_item *last = log->items.count > packer->first_item ? &log->items.items[log->items.count - 1] : NULL;
    if (last && last->members && last->block == block) {
        last->members |= members;
    } else {
        tr_vector_push(&log->items, (tr_sent_item){.members = members, .block = block});
    }
}

/* Writes as much of a run as the packet has room for, and gives the rest. */
static uint64_t write_moves(packet_packer *packer, const tr_planned *planned, const tr_net_index *nets, uint64_t run) {
    tr_writer *writer = packer->writer;
    uint32_t first_id = planned->channel_id / TR_BLOCK_CHANNELS * TR_BLOCK_CHANNELS,
             next = (uint32_t)__builtin_ctzll(run);
    size_t start = writer->packet.length;
    write_update_header(packer, first_id + next - packer->next_channel, planned->baseline, planned->encoding.flags);

    tr_bit_writer out = writer->packet; /* in registers, since the bytes written could alias the original */
    const tr_cached_move *by_net = writer->authority->move_cache.by_net[planned->slot].items;
    const size_t full_bits = packer->packet_size * 8 - RUN_RECORD_BITS_MAX;
    uint64_t *bits = writer->bits;
    const tr_code *headers = writer->run_headers[packer->is_terse];
    tr_code header = {0, 0};
    while (true) {
        next = (uint32_t)__builtin_ctzll(run);
        tr_cached_move move = by_net[nets[next++]];
        tr_code code = tr_code_join(header, tr_move_code(move));
        tr_bits_put_reserved(&out, code.bits, code.length);
        bits[tr_move_counter(move)] += out.length - start;
        start = out.length;
        run &= run - 1;
        if (!run || out.length > full_bits) break;
        header = headers[__builtin_ctzll(run) - next];
    }
    writer->packet = out;
    packer->next_channel = first_id + next;
    return run;
}

static void write_run(packet_packer *packer, const tr_planned *planned) {
    tr_connection *connection = packer->connection;
    uint32_t index = planned->channel_id / TR_BLOCK_CHANNELS, count = tr_bit_count(planned->run);
    tr_channel_block *block = &connection->view.blocks.items[index];
    uint64_t run = planned->run;
    /* Two packets are acknowledged apart, which would break the batch, so it starts a packet if it may not fit. */
    if (run & block->batched & -block->batched)
        make_room(packer,
                  planned->encoding.length + 2 * TR_BLOCK_CHANNELS + RUN_RECORD_BITS_MAX + RECORD_HEADER_BITS_MAX);
    while (run) {
        make_room(packer, TR_MOVE_BITS_MAX + RECORD_HEADER_BITS_MAX);
        uint64_t rest = write_moves(packer, planned, tr_view_block_nets(&connection->view, index), run);
        log_channels(packer, index, run ^ rest);
        run = rest;
    }
    block->sent_tick = packer->tick;
    packer->writer->stats.updates += count;
    connection->updates += count;
}

static void note_sent(const packet_packer *packer, uint32_t channel_id, tr_net_channel *channel) {
    tr_connection *connection = packer->connection;
    tr_writer_stats *stats = &packer->writer->stats;
    bool is_removal = channel->state == TR_CHANNEL_REMOVE;
    stats->spawns += channel->state == TR_CHANNEL_FULL && !(channel->relevancy_flags & TR_RELEVANCY_SENT);
    stats->removals += is_removal;
    stats->updates += !is_removal;
    connection->updates += !is_removal;

    log_channels(packer, channel_id / TR_BLOCK_CHANNELS, tr_channel_bit(channel_id));
    channel->sent = tr_view_shorten(&connection->view, packer->tick);
    channel->send_flags &= (uint8_t)~TR_SEND_OWED;
    channel->relevancy_flags |= TR_RELEVANCY_SENT;
}

static void write_record(packet_packer *packer, const tr_planned *planned) {
    tr_writer *writer = packer->writer;
    tr_net_channel *channel = &packer->connection->view.channels.items[planned->channel_id];
    make_room(packer, planned->encoding.length + RECORD_HEADER_BITS_MAX);
    if (channel->state == TR_CHANNEL_FULL && waits_for_parent(packer, channel)) return;

    size_t start = writer->packet.length;
    uint32_t gap = planned->channel_id - packer->next_channel;
    if (channel->state == TR_CHANNEL_OPEN) {
        write_update_header(packer, gap, planned->baseline, planned->encoding.flags);
    } else {
        tr_record_kind kind = channel->state == TR_CHANNEL_FULL ? TR_RECORD_FULL : TR_RECORD_REMOVE;
        tr_bits_put_code(&writer->packet, opening_of(kind, gap, packer->is_terse));
    }
    write_body(writer, &planned->encoding);
    writer->bits[planned->encoding.counter] += writer->packet.length - start;
    packer->next_channel = planned->channel_id + 1;
    note_sent(packer, planned->channel_id, channel);
}

/* Whether write_single_moves can take it. */
static inline bool is_single_move(const packet_packer *packer, const tr_planned *planned, uint32_t next_channel) {
    return planned->chosen & !planned->run & (planned->channel_id - next_channel < TR_BLOCK_CHANNELS) &
           ((planned->encoding.flags & (TR_ENCODING_MOVE | TR_ENCODING_STORED)) == TR_ENCODING_MOVE) &
           (packer->coded_ages >> planned->baseline.age);
}

/* Moves that are in no run, because their baselines differ. This writes those of one block as write_record would, but
 * with no branch on whether the baseline changes, which cannot be predicted. Gives the first that it did not write. */
static const tr_planned *write_single_moves(packet_packer *packer, const tr_planned *planned, const tr_planned *end) {
    tr_writer *writer = packer->writer;
    tr_view *view = &packer->connection->view;
    const size_t full_bits = packer->packet_size * 8 - RECORD_HEADER_BITS_MAX - TR_ENCODING_INLINE_MAX;
    const tr_pose_coding *codings = writer->authority->pose_tuner.codings;
    const tr_short_tick now = tr_view_shorten(view, packer->tick);
    uint32_t block = planned->channel_id / TR_BLOCK_CHANNELS, next_channel = packer->next_channel;
    tr_bit_writer out = writer->packet;
    tr_baseline baseline = packer->baseline;
    bool is_terse = packer->is_terse;
    uint64_t members = 0;
    for (; planned < end && planned->channel_id / TR_BLOCK_CHANNELS == block && out.length <= full_bits &&
           is_single_move(packer, planned, next_channel);
         planned++) {
        uint32_t gap = planned->channel_id - next_channel;
        tr_code stated = tr_code_join(writer->openings[is_terse][gap], baseline_code(planned->baseline));
        const tr_code headers[] = {tr_code_join(stated, (tr_code){1, 1}), writer->run_headers[is_terse][gap]};
        tr_code header = headers[tr_baseline_equal(planned->baseline, baseline)];
        tr_bits_put_reserved(&out, header.bits, header.length);
        tr_bits_put_reserved(&out, planned->encoding.bits, planned->encoding.length);
        writer->bits[planned->encoding.counter] += header.length + planned->encoding.length;

        tr_net_channel *channel = &view->channels.items[planned->channel_id];
        channel->sent = now;
        channel->send_flags &= (uint8_t)~TR_SEND_OWED;
        members |= tr_channel_bit(planned->channel_id);
        next_channel = planned->channel_id + 1;
        baseline = planned->baseline;
        is_terse = codings[baseline.age].is_terse;
    }
    if (!members) return planned;
    writer->packet = out;
    packer->next_channel = next_channel;
    packer->baseline = baseline;
    packer->is_terse = is_terse;
    log_channels(packer, block, members);
    writer->stats.updates += tr_bit_count(members);
    packer->connection->updates += tr_bit_count(members);
    return planned;
}

static void write_updates(packet_packer *packer, int64_t budget) {
    tr_writer *writer = packer->writer;
    int64_t per_packet = PACKET_COST + packer->connection->options.packet_overhead;
    int64_t payload = budget - (budget / (int64_t)packer->packet_size + !packer->open) * per_packet;
    tr_writer_choose(writer, packer->connection, budget > 0 ? TR_MAX(payload, 1) : 0);
    const tr_planned *planned = writer->plan.items, *end = planned + writer->plan.count;
    while (planned < end) {
        if (planned->chosen && planned->run) {
            write_run(packer, planned);
        } else if (planned->chosen) {
            write_record(packer, planned);
        }
        planned++;
        if (planned < end && packer->open && is_single_move(packer, planned, packer->next_channel))
            planned = write_single_moves(packer, planned, end);
    }
}

static void write_fragment(packet_packer *packer) {
    tr_connection *connection = packer->connection;
    tr_writer *writer = packer->writer;
    tr_fragment fragment = tr_large_values_next_fragment(connection->large_values);
    make_room(packer, (fragment.bytes.size + TR_FRAGMENT_RECORD_MAX - TR_FRAGMENT_SIZE) * 8);
    tr_bits_put_code(&writer->packet, tr_record_opening(TR_RECORD_FRAGMENT, packer->is_terse));
    tr_large_values_write_fragment(connection->large_values, &fragment, &writer->packet);
    tr_vector_push(&connection->log.items, (tr_sent_item){.fragment = fragment.item});

    uint64_t *bits = writer->bits + tr_schema_layout_of(writer->schema, fragment.cls)->first_counter;
    bits[0] += fragment.bytes.size * 8;
    if (fragment.property) bits[1 + fragment.property->index] += fragment.bytes.size * 8;
    writer->stats.streamed_bytes += fragment.bytes.size;
}

/* A fragment can be more than a slow connection's whole budget, so unspent shares add up until they pay for one. */
static void write_fragments(packet_packer *packer, int64_t until) {
    tr_large_values *large_values = packer->connection->large_values;
    while (tr_large_values_have_fragments(large_values) && spent_so_far(packer) + TR_FRAGMENT_SIZE <= until)
        write_fragment(packer);
    int64_t left = TR_CLAMP(until - spent_so_far(packer), 1, TR_FRAGMENT_SIZE);
    if (tr_large_values_have_fragments(large_values) && tr_large_values_spend(large_values, left))
        write_fragment(packer);
}

static void fill_packets(packet_packer *packer, int64_t budget) {
    tr_connection *connection = packer->connection;
    bool has_fragments = tr_large_values_have_fragments(connection->large_values);
    bool has_updates = connection->owed > 0;
    int64_t for_large_values = has_fragments ? budget / 4 : 0;

    write_messages(packer, has_updates || has_fragments ? (budget + 1) / 2 : budget);
    int64_t left = budget - for_large_values - spent_so_far(packer);
    if (has_updates) write_updates(packer, TR_MAX(left, (budget + 3) / 4));
    if (has_fragments && budget > 0) write_fragments(packer, TR_MAX(budget, spent_so_far(packer) + for_large_values));
    write_messages(packer, budget);
}

void tr_connection_write(tr_connection *connection, tr_writer *writer, uint64_t tick, uint64_t now_ns,
                         tr_packet_sink sink) {
    if (connection->close_reason) return;
    tr_connection_process_acks(connection, now_ns);
    connection->owed = 0;
    /* One attached since the last relevancy update holds nothing yet. */
    if (connection->authority && connection->authority->tick == tick) {
        tr_writer_begin(writer, connection->authority);
        tr_writer_find_owed(writer, connection);
    }
    if (connection->owed == 0) connection->deferred = 0;

    packet_packer packer = {.connection = connection,
                            .writer = writer,
                            .sink = sink,
                            .packet_size = tr_link_packet_size(connection->link),
                            .tick = tick,
                            .now_ns = now_ns};
    int64_t budget = tr_link_send_budget(connection->link, now_ns);
    fill_packets(&packer, TR_MAX(budget, 0));

    bool heartbeat = connection->handshake == TR_SCHEMA_AGREED &&
                     (tick - connection->last_packet_tick) * HEARTBEATS_PER_S >= connection->options.tick_hz;
    if (!packer.open && packer.spent == 0 && (heartbeat || tr_link_wants_packet(connection->link, now_ns)))
        open_packet(&packer, 0);
    close_packet(&packer);
}

tr_writer *tr_writer_create(tr_schema *schema) {
    tr_writer *writer = tr_alloc(1, sizeof *writer);
    writer->schema = tr_schema_retain(schema);
    writer->bits = tr_alloc(tr_schema_counter_count(schema), sizeof *writer->bits);
    tr_bits_reserve(&writer->packet, TR_PAYLOAD_MAX + sizeof(uint64_t));
    for (uint32_t gap = 0; gap < TR_BLOCK_CHANNELS; gap++) {
        for (int is_terse = 0; is_terse <= 1; is_terse++) {
            writer->run_headers[is_terse][gap] = tr_update_header(gap, is_terse, true);
            writer->openings[is_terse][gap] = opening_of(TR_RECORD_UPDATE, gap, is_terse);
        }
    }
    return writer;
}

void tr_writer_destroy(tr_writer *writer) {
    if (!writer) return;
    tr_schema_release(writer->schema);
    free(writer->bits);
    free(writer->cache);
    tr_bits_free(&writer->store);
    tr_disclosed_field_free(&writer->disclosed);
    tr_bits_free(&writer->packet);
    tr_vector_free(&writer->property_bits);
    tr_vector_free(&writer->plan);
    tr_vector_free(&writer->misses);
    tr_vector_free(&writer->unsorted);
    tr_vector_free(&writer->ranks);
    tr_vector_free(&writer->queued);
    tr_vector_free(&writer->queued_scratch);
    tr_vector_free(&writer->stored);
    free(writer);
}

const tr_writer_stats *tr_writer_get_stats(const tr_writer *writer) {
    return &writer->stats;
}

uint64_t tr_writer_bits(const tr_writer *writer, const tr_class *cls, const tr_property *property) {
    const tr_layout *layout = tr_schema_layout_of(writer->schema, cls);
    if (!layout) return 0;
    const uint64_t *bits = writer->bits + layout->first_counter;
    if (!property) return bits[0];
    if (!layout->location || property->index != layout->location->index) return bits[1 + property->index];

    /* The commonest records are not taken apart: whatever no field took is the pose and the header that leads it. */
    uint64_t rest = bits[0];
    for (uint32_t i = 0; i < cls->property_count; i++) rest -= bits[1 + i];
    return rest;
}

/* A direct-mapped cache of encoded records, for each thread. A record's bits depend only on the object, the baseline
 * and the audience, so connections that agree on those share one encoding. A new tick raises the generation, which is
 * part of every key, and so empties the cache without touching it. */

#include "replication/authority/writer.h"

enum { CACHE_MIN = 1 << 12, CACHE_MAX = 1 << 16 };

/* The more clients, the more baselines each object is wanted from. */
enum { CONNECTIONS_PER_BASELINE = 32 };

_Static_assert(TR_RELEVANCY_HELD << 1 == 1 << TR_AUDIENCE_BITS, "a key packs this bit above the audience");

void tr_writer_begin(tr_writer *writer, const tr_authority *authority) {
    if (writer->authority == authority && writer->tick == authority->tick) return;
    writer->authority = authority;
    writer->tick = authority->tick;
    writer->property_bits.count = writer->stored.count = 0;
    tr_bits_seek(&writer->store, 0);

    uint32_t size = TR_MAX(writer->cache_mask + 1, CACHE_MIN);
    uint64_t baselines = 1 + authority->connections.count / CONNECTIONS_PER_BASELINE;
    while (size < TR_MAX(authority->net_objects.count, baselines * authority->move_cache.moved.count) &&
           size < CACHE_MAX)
        size *= 2;
    if (size != writer->cache_mask + 1) {
        free(writer->cache);
        writer->cache = tr_alloc_lines(size, sizeof *writer->cache);
    }
    if (++writer->generation == 0 || size != writer->cache_mask + 1)
        memset(writer->cache, 0, size * sizeof *writer->cache);
    writer->cache_mask = size - 1;
}

static tr_encoding encode_in_store(tr_writer *writer, tr_connection *connection, const tr_planned *planned,
                                   bool *shared) {
    uint32_t offset = (uint32_t)tr_bits_size(&writer->store), first_property_bits = writer->property_bits.count;
    tr_bits_seek(&writer->store, offset);
    tr_encoded encoded =
        tr_channel_encode(connection, planned->channel_id, planned->baseline,
                          &(tr_encode_target){&writer->store, &writer->property_bits, &writer->disclosed});
    size_t length = writer->store.length - (size_t)offset * 8;
    *shared = !encoded.is_private;

    tr_encoding encoding = {.length = (uint16_t)length,
                            .flags = (encoded.empty ? TR_ENCODING_EMPTY : 0) |
                                     (encoded.is_move ? TR_ENCODING_MOVE : 0) |
                                     (encoded.uses_baseline ? TR_ENCODING_USES_BASELINE : 0)};
    if (length > TR_INLINE_RECORD_MAX * 8) {
        encoding.flags |= TR_ENCODING_OVERSIZED;
        writer->property_bits.count = first_property_bits;
        *shared &= !encoded.withheld.any;
    } else if (length > TR_ENCODING_INLINE_MAX || writer->property_bits.count > first_property_bits) {
        encoding.flags |= TR_ENCODING_STORED | (encoded.withheld.any ? TR_ENCODING_WITHHOLDS : 0);
        encoding.stored = writer->stored.count;
        tr_vector_push(&writer->stored, (tr_stored_record){offset, first_property_bits, encoded.withheld});
        tr_vector_push(&writer->property_bits, (tr_property_bits){0, 0});
    } else {
        tr_bit_reader in = tr_bits_reader(writer->store.data + offset, writer->store.capacity - offset);
        encoding.bits = tr_bits_get(&in, (unsigned)length);
    }
    if (!(encoding.flags & TR_ENCODING_STORED)) tr_bits_seek(&writer->store, offset);
    return encoding;
}

void tr_writer_encode(tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    const tr_net_channel *channel = &connection->view.channels.items[planned->channel_id];
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    tr_code move = {0, 0};
    if (!(channel->send_flags & (TR_SEND_REVEALING | TR_SEND_FROZEN))) {
        tr_pose_codec codec = tr_pose_tuner_codec(&connection->authority->pose_tuner, planned->baseline);
        move = tr_net_object_encode_move(net_object, writer->tick, tr_view_tick(&connection->view, channel->acked),
                                         &codec, TR_ENCODING_INLINE_MAX);
    }
    bool shared = true;
    if (move.length) {
        planned->encoding = (tr_encoding){
            .bits = move.bits, .length = (uint16_t)move.length, .flags = TR_ENCODING_USES_BASELINE | TR_ENCODING_MOVE};
    } else {
        planned->encoding = encode_in_store(writer, connection, planned, &shared);
    }
    planned->encoding.counter = net_object->layout->first_counter;
    if (shared) *planned->cached = (tr_cached_encoding){planned->key, planned->encoding};
    writer->stats.encodings++;
}

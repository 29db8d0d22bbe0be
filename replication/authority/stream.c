#include "replication/authority/stream.h"

#include "replication/authority/encode.h"

enum { PIECE_INDEX_BITS = 31 - TR_LANE_BITS };

typedef enum piece_state { PIECE_OWED, PIECE_IN_FLIGHT, PIECE_DELIVERED } piece_state;

/* A field's snapshot is shared by every connection that needs the same one. */
typedef struct tr_snapshot {
    tr_id id;
    uint32_t field, references;
    uint64_t baseline_tick, changed_tick;
    tr_bit_writer bytes;
} tr_snapshot;

typedef struct stream_lane {
    bool busy;
    uint32_t channel;
    uint64_t started_tick; /* the snapshot is as of this tick, which also tells the client that it is a new one */
    tr_snapshot *snapshot; /* in a wide lane */
    tr_bit_writer own_bytes;
    TR_VECTOR(uint8_t) pieces;
    uint32_t first_owed, owed, undelivered;
    const tr_class *cls;
    const tr_property *property;
} stream_lane;

typedef struct stream_transfer {
    uint32_t channel, field;
    uint64_t baseline_tick;
    uint32_t lane; /* or TR_NONE */
    bool needs_wide_lane;
} stream_transfer;

struct tr_streams {
    TR_VECTOR(stream_transfer) transfers;
    tr_u64_map transfer_by_key;
    stream_lane lanes[TR_LANES];
    uint32_t owed_pieces;
    uint32_t next_lane, next_transfer; /* whose turn it is */
    int64_t credit;
};

static uint64_t key_of(uint32_t channel, uint32_t field) {
    return (uint64_t)channel << 32 | field;
}

void tr_streams_add(tr_connection *connection, uint32_t channel, uint32_t field) {
    if (!connection->streams) connection->streams = tr_alloc(1, sizeof *connection->streams);
    tr_streams *streams = connection->streams;
    tr_entry *entry = &connection->view.entries.items[channel];
    tr_u64_map_put(&streams->transfer_by_key, key_of(channel, field), streams->transfers.count);
    tr_vector_push(&streams->transfers, (stream_transfer){channel, field, entry->acked_tick, TR_NONE, false});
    entry->duty |= field == TR_WHOLE_UPDATE ? TR_DUTY_STREAMING : TR_DUTY_DETACHED;
    if (field != TR_WHOLE_UPDATE) connection->view.extras.items[channel].detached_fields++;
}

bool tr_streams_has(const tr_connection *connection, uint32_t channel, uint32_t field) {
    return connection->streams &&
           tr_u64_map_get(&connection->streams->transfer_by_key, key_of(channel, field)) != TR_NONE;
}

bool tr_streams_have_pieces(const tr_streams *streams) {
    return streams && streams->owed_pieces > 0;
}

bool tr_streams_spend(tr_streams *streams, int64_t share) {
    streams->credit += share;
    if (streams->credit < TR_PIECE_SIZE) return false;
    streams->credit -= TR_PIECE_SIZE;
    return true;
}

static const tr_bit_writer *bytes_of(const stream_lane *lane) {
    return lane->snapshot ? &lane->snapshot->bytes : &lane->own_bytes;
}

tr_piece tr_streams_next_piece(tr_streams *streams) {
    while (streams->lanes[streams->next_lane].owed == 0) streams->next_lane = (streams->next_lane + 1) % TR_LANES;
    stream_lane *lane = &streams->lanes[streams->next_lane];
    while (lane->pieces.items[lane->first_owed] != PIECE_OWED) lane->first_owed++;
    size_t offset = (size_t)lane->first_owed * TR_PIECE_SIZE;
    return (tr_piece){streams->next_lane << PIECE_INDEX_BITS | lane->first_owed,
                      {bytes_of(lane)->data + offset, TR_MIN(tr_bits_size(bytes_of(lane)) - offset, TR_PIECE_SIZE)},
                      lane->cls,
                      lane->property};
}

void tr_streams_write_piece(tr_streams *streams, const tr_piece *piece, tr_bit_writer *out) {
    stream_lane *lane = &streams->lanes[streams->next_lane];
    tr_bits_put_code(out, tr_record_code(TR_RECORD_PIECE));
    tr_bits_put(out, streams->next_lane, TR_LANE_BITS);
    tr_bits_put(out, (uint32_t)lane->started_tick, 32);
    tr_bits_put_golomb(out, lane->channel, TR_SIZE_ORDER);
    tr_bits_put_number(out, tr_bits_size(bytes_of(lane)));
    tr_bits_put_number(out, lane->first_owed);
    tr_bits_align(out);
    tr_bits_put_bytes(out, piece->bytes.data, piece->bytes.size);

    lane->pieces.items[lane->first_owed] = PIECE_IN_FLIGHT;
    lane->owed--;
    streams->owed_pieces--;
    streams->next_lane = (streams->next_lane + 1) % TR_LANES;
}

void tr_streams_take_notice(tr_streams *streams, uint32_t item, uint64_t tick, bool delivered) {
    if (!streams) return;
    stream_lane *lane = &streams->lanes[item >> PIECE_INDEX_BITS];
    uint32_t index = (uint32_t)tr_low_bits(item, PIECE_INDEX_BITS);
    if (!lane->busy || tick < lane->started_tick) return;
    lane->pieces.items[index] = delivered ? PIECE_DELIVERED : PIECE_OWED;
    if (delivered) {
        lane->undelivered--;
        return;
    }
    lane->first_owed = TR_MIN(lane->first_owed, index);
    lane->owed++;
    streams->owed_pieces++;
}

static void release_snapshot(tr_authority *authority, tr_snapshot *snapshot) {
    if (!snapshot || --snapshot->references > 0) return;
    for (uint32_t i = 0; i < authority->snapshots.count; i++) {
        if (authority->snapshots.items[i] == snapshot) tr_vector_swap_remove(&authority->snapshots, i);
    }
    tr_bits_free(&snapshot->bytes);
    free(snapshot);
}

static void leave_lane(tr_connection *connection, stream_transfer *transfer) {
    if (transfer->lane == TR_NONE) return;
    stream_lane *lane = &connection->streams->lanes[transfer->lane];
    release_snapshot(connection->authority, lane->snapshot);
    connection->streams->owed_pieces -= lane->owed;
    lane->snapshot = NULL;
    lane->owed = 0;
    lane->busy = transfer->needs_wide_lane = false;
    transfer->lane = TR_NONE;
}

static void remove_transfer(tr_connection *connection, uint32_t index) {
    tr_streams *streams = connection->streams;
    stream_transfer *gone = &streams->transfers.items[index],
                    *last = &streams->transfers.items[streams->transfers.count - 1];
    tr_entry *entry = &connection->view.entries.items[gone->channel];
    if (gone->field == TR_WHOLE_UPDATE) {
        entry->duty &= (uint8_t)~TR_DUTY_STREAMING;
        tr_view_activate(&connection->view, gone->channel);
    } else if (--connection->view.extras.items[gone->channel].detached_fields == 0) {
        entry->duty &= (uint8_t)~TR_DUTY_DETACHED;
    }
    leave_lane(connection, gone);
    tr_u64_map_put(&streams->transfer_by_key, key_of(last->channel, last->field), index);
    tr_u64_map_remove(&streams->transfer_by_key, key_of(gone->channel, gone->field));
    tr_vector_swap_remove(&streams->transfers, index);
}

static const tr_subject *subject_of(const tr_connection *connection, const stream_transfer *transfer) {
    return tr_subject_at(connection->authority, connection->view.entries.items[transfer->channel].net);
}

void tr_streams_cancel(tr_connection *connection, uint32_t channel, bool keep_visible) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    if (!(entry->duty & (TR_DUTY_STREAMING | TR_DUTY_DETACHED))) return;
    for (uint32_t i = connection->streams->transfers.count; i-- > 0;) {
        const stream_transfer *transfer = &connection->streams->transfers.items[i];
        if (transfer->channel != channel) continue;
        bool stays =
            keep_visible && transfer->field != TR_WHOLE_UPDATE &&
            tr_condition_shows(subject_of(connection, transfer)->layout->fields.items[transfer->field].condition,
                               entry->audience);
        if (!stays) remove_transfer(connection, i);
    }
}

static void write_snapshot(tr_connection *connection, const stream_transfer *transfer, tr_bit_writer *out) {
    const tr_subject *subject = subject_of(connection, transfer);
    tr_bits_seek(out, 0);
    if (transfer->field == TR_WHOLE_UPDATE) {
        bool is_full = connection->view.entries.items[transfer->channel].duty & TR_DUTY_FULL;
        tr_bits_put(out, is_full ? TR_STREAM_FULL : TR_STREAM_UPDATE, TR_FORM_BITS);
        tr_bits_put_number(out, connection->authority->tick);
        tr_entry_encode(connection, transfer->channel, (tr_baseline){0, 0}, out, NULL);
    } else {
        tr_bits_put(out, TR_STREAM_FIELD, TR_FORM_BITS);
        tr_bits_put_golomb(out, transfer->field, TR_SIZE_ORDER);
        tr_cell_write(&subject->cells[transfer->field], &subject->layout->fields.items[transfer->field],
                      transfer->baseline_tick, out);
    }
}

static tr_snapshot *share_snapshot(tr_connection *connection, stream_transfer transfer) {
    tr_authority *authority = connection->authority;
    const tr_subject *subject = subject_of(connection, &transfer);
    tr_id id = subject->id;
    uint64_t version_tick = transfer.field == TR_WHOLE_UPDATE ? 0 : subject->cells[transfer.field].changed_tick;
    for (uint32_t i = 0; transfer.field != TR_WHOLE_UPDATE && i < authority->snapshots.count; i++) {
        tr_snapshot *known = authority->snapshots.items[i];
        if (known->id != id || known->field != transfer.field) continue;
        if (known->baseline_tick != transfer.baseline_tick || known->changed_tick != version_tick) continue;
        known->references++;
        return known;
    }
    tr_snapshot *snapshot = tr_alloc(1, sizeof *snapshot);
    *snapshot = (tr_snapshot){id, transfer.field, 1, transfer.baseline_tick, version_tick, {0}};
    write_snapshot(connection, &transfer, &snapshot->bytes);
    tr_vector_push(&authority->snapshots, snapshot);
    return snapshot;
}

static uint32_t free_lane(const tr_streams *streams, bool wide) {
    for (uint32_t index = wide ? 0 : TR_WIDE_LANES; index < (wide ? TR_WIDE_LANES : TR_LANES); index++) {
        if (!streams->lanes[index].busy) return index;
    }
    return TR_NONE;
}

static void open_lane(tr_connection *connection, uint32_t index, const stream_transfer *transfer) {
    stream_lane *lane = &connection->streams->lanes[index];
    const tr_layout *layout = subject_of(connection, transfer)->layout;
    uint32_t count = (uint32_t)((tr_bits_size(bytes_of(lane)) + TR_PIECE_SIZE - 1) / TR_PIECE_SIZE);
    tr_vector_reserve(&lane->pieces, count);
    memset(lane->pieces.items, PIECE_OWED, count);
    lane->busy = true;
    lane->channel = transfer->channel;
    lane->started_tick = connection->authority->tick;
    lane->first_owed = 0;
    lane->pieces.count = lane->owed = lane->undelivered = count;
    lane->cls = layout->cls;
    lane->property = transfer->field == TR_WHOLE_UPDATE ? NULL : layout->fields.items[transfer->field].property;
    connection->streams->owed_pieces += count;
}

static bool is_surely_wide(const tr_connection *connection, const stream_transfer *transfer) {
    const tr_subject *subject = subject_of(connection, transfer);
    return transfer->field != TR_WHOLE_UPDATE &&
           !tr_cell_fits(&subject->cells[transfer->field], &subject->layout->fields.items[transfer->field],
                         transfer->baseline_tick, TR_NARROW_STREAM_MAX);
}

/* Encoding an update can detach fields, which moves the transfers; so this works on a copy. */
static void start(tr_connection *connection, uint32_t index) {
    tr_streams *streams = connection->streams;
    stream_transfer copy = streams->transfers.items[index];
    if (!copy.needs_wide_lane) {
        uint32_t narrow = free_lane(streams, false);
        if (narrow == TR_NONE) return;
        tr_bit_writer *bytes = &streams->lanes[narrow].own_bytes;
        copy.needs_wide_lane = is_surely_wide(connection, &copy);
        if (!copy.needs_wide_lane) write_snapshot(connection, &copy, bytes);
        copy.needs_wide_lane |= tr_bits_size(bytes) > TR_NARROW_STREAM_MAX;
        if (copy.needs_wide_lane) tr_bits_free(bytes);
    }
    copy.lane = free_lane(streams, copy.needs_wide_lane);
    if (copy.lane != TR_NONE) {
        if (copy.needs_wide_lane) streams->lanes[copy.lane].snapshot = share_snapshot(connection, copy);
        open_lane(connection, copy.lane, &copy);
        streams->next_transfer = index + 1;
    }
    streams->transfers.items[index] = copy;
}

static void start_update(tr_connection *connection, uint32_t index) {
    start(connection, index);
    const stream_transfer *transfer = &connection->streams->transfers.items[index];
    if (transfer->lane == TR_NONE) return;
    tr_entry *entry = &connection->view.entries.items[transfer->channel];
    entry->sent_tick = connection->authority->tick;
    entry->duty &= (uint8_t)~TR_DUTY_SEND;
    entry->standing |= TR_STANDING_SENT;
}

static bool is_behind(const tr_connection *connection, const stream_transfer *transfer) {
    const tr_entry *entry = &connection->view.entries.items[transfer->channel];
    const tr_subject *subject = subject_of(connection, transfer);
    uint64_t changed_tick = subject->cells[transfer->field].changed_tick;
    bool frozen = !tr_condition_updates(subject->layout->fields.items[transfer->field].condition, entry->audience);
    return changed_tick > transfer->baseline_tick && !(frozen && transfer->baseline_tick);
}

static void start_field(tr_connection *connection, uint32_t index) {
    const stream_transfer *transfer = &connection->streams->transfers.items[index];
    const tr_entry *entry = &connection->view.entries.items[transfer->channel];
    if (!is_behind(connection, transfer) || entry->duty & TR_DUTY_FULL) return;
    /* Asleep, it still gets what the last update that it was sent had left to the stream. */
    if (entry->duty & TR_DUTY_ASLEEP && transfer->baseline_tick >= entry->sent_tick) return;
    start(connection, index);
}

/* A field rejoins its object's updates once their baseline holds for it too. */
static bool is_level(const tr_connection *connection, const stream_transfer *transfer) {
    const tr_entry *entry = &connection->view.entries.items[transfer->channel];
    if (transfer->lane != TR_NONE || entry->duty & TR_DUTY_FULL || is_behind(connection, transfer)) return false;
    const tr_subject *subject = subject_of(connection, transfer);
    return entry->acked_tick >= subject->cells[transfer->field].changed_tick ||
           !tr_condition_updates(subject->layout->fields.items[transfer->field].condition, entry->audience);
}

static void finish_if_done(tr_connection *connection, uint32_t index) {
    stream_transfer *transfer = &connection->streams->transfers.items[index];
    const stream_lane *lane = transfer->lane == TR_NONE ? NULL : &connection->streams->lanes[transfer->lane];
    bool arrived = lane && lane->undelivered == 0;
    if (arrived) {
        transfer->baseline_tick = lane->started_tick;
        leave_lane(connection, transfer);
    }
    if (arrived && transfer->field == TR_WHOLE_UPDATE) {
        tr_entry_acknowledge(connection, transfer->channel, transfer->baseline_tick);
    }
    if (transfer->field == TR_WHOLE_UPDATE ? arrived : is_level(connection, transfer))
        remove_transfer(connection, index);
}

void tr_streams_advance(tr_connection *connection) {
    tr_streams *streams = connection->streams;
    if (!streams) return;
    for (uint32_t i = streams->transfers.count; i-- > 0;) finish_if_done(connection, i);
    /* Starting after the last one started gives every transfer its turn when lanes are short. */
    for (uint32_t turn = 0, count = streams->transfers.count, first = streams->next_transfer; turn < count; turn++) {
        uint32_t index = (first + turn) % count;
        if (streams->transfers.items[index].lane != TR_NONE) continue;
        (streams->transfers.items[index].field == TR_WHOLE_UPDATE ? start_update : start_field)(connection, index);
    }
}

void tr_streams_destroy(tr_connection *connection) {
    tr_streams *streams = connection->streams;
    if (!streams) return;
    while (streams->transfers.count) remove_transfer(connection, streams->transfers.count - 1);
    for (uint32_t i = 0; i < TR_LANES; i++) {
        tr_bits_free(&streams->lanes[i].own_bytes);
        tr_vector_free(&streams->lanes[i].pieces);
    }
    tr_vector_free(&streams->transfers);
    tr_u64_map_free(&streams->transfer_by_key);
    free(streams);
    connection->streams = NULL;
}

bool tr_streams_are_idle(const tr_streams *streams) {
    for (uint32_t i = 0; streams && i < TR_LANES; i++) {
        if (streams->lanes[i].busy) return false;
    }
    return true;
}

size_t tr_streams_memory(const tr_streams *streams) {
    if (!streams) return 0;
    size_t bytes = sizeof *streams + streams->transfers.capacity * sizeof(stream_transfer) +
                   streams->transfer_by_key.capacity * sizeof(tr_u64_map_cell);
    for (uint32_t i = 0; i < TR_LANES; i++) {
        const stream_lane *lane = &streams->lanes[i];
        bytes += lane->own_bytes.capacity + lane->pieces.capacity;
        if (lane->snapshot) bytes += lane->snapshot->bytes.capacity / lane->snapshot->references;
    }
    return bytes;
}

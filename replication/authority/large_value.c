#include "replication/authority/large_value.h"

#include <assert.h>

#include "replication/authority/encode.h"

enum { FRAGMENT_INDEX_BITS = 31 - TR_SLOT_BITS };

enum { FREE_VERSIONS = 2, WAIT_BYTES_PER_S = 8 << 20 };

enum { TURNS_PER_TICK = 256 }; /* of transfers that wait, so that thousands of them do not slow each tick */

typedef enum fragment_state { FRAGMENT_OWED, FRAGMENT_IN_FLIGHT, FRAGMENT_DELIVERED } fragment_state;

/* A field's encoding, shared by every connection that needs the same one. */
typedef struct tr_encoded_value {
    tr_id id; /* 0 if it is one connection's alone */
    uint32_t field, references;
    uint64_t baseline_tick, changed_tick, made_tick;
    tr_bit_writer bytes;
} tr_encoded_value;

typedef struct transfer_slot {
    bool busy;
    uint32_t channel_id, field;
    uint64_t started_tick;     /* of the value. It is also the serial by which the client knows a new transfer */
    tr_encoded_value *encoded; /* in a wide slot */
    tr_bit_writer own_bytes;
    TR_VECTOR(uint8_t) fragments;
    uint32_t first_owed, owed, undelivered;
    const tr_class *cls;
    const tr_property *property;
} transfer_slot;

typedef struct value_transfer {
    uint32_t channel_id, field;
    uint64_t baseline_tick;
    uint32_t slot; /* or TR_NONE */
    bool needs_wide_slot;
} value_transfer;

struct tr_large_values {
    TR_VECTOR(value_transfer) transfers;
    tr_u64_map transfer_by_key;
    transfer_slot slots[TR_SLOTS];
    uint32_t owed_fragments;
    uint32_t next_slot, next_transfer, next_checked; /* whose turn it is */
    int64_t credit;
};

static uint64_t key_of(uint32_t channel_id, uint32_t field) {
    return (uint64_t)channel_id << 32 | field;
}

void tr_large_values_add(tr_connection *connection, uint32_t channel_id, uint32_t field) {
    if (!connection->large_values) connection->large_values = tr_alloc(1, sizeof *connection->large_values);
    tr_large_values *large_values = connection->large_values;
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    tr_u64_map_put(&large_values->transfer_by_key, key_of(channel_id, field), large_values->transfers.count);
    tr_vector_push(
        &large_values->transfers,
        (value_transfer){channel_id, field, tr_view_tick(&connection->view, channel->acked), TR_NONE, false});
    channel->send_flags |= field == TR_WHOLE_UPDATE ? TR_SEND_LARGE_UPDATE : TR_SEND_OUT_OF_BAND;
    if (field != TR_WHOLE_UPDATE) tr_view_edit_rare(&connection->view, channel_id)->out_of_band_fields++;
}

bool tr_large_values_has(const tr_connection *connection, uint32_t channel_id, uint32_t field) {
    return connection->large_values &&
           tr_u64_map_get(&connection->large_values->transfer_by_key, key_of(channel_id, field)) != TR_NONE;
}

bool tr_large_values_have_fragments(const tr_large_values *large_values) {
    return large_values && large_values->owed_fragments > 0;
}

bool tr_large_values_spend(tr_large_values *large_values, int64_t share) {
    large_values->credit += share;
    if (large_values->credit < TR_FRAGMENT_SIZE) return false;
    large_values->credit -= TR_FRAGMENT_SIZE;
    return true;
}

static const tr_bit_writer *bytes_of(const transfer_slot *slot) {
    return slot->encoded ? &slot->encoded->bytes : &slot->own_bytes;
}

tr_fragment tr_large_values_next_fragment(tr_large_values *large_values) {
    while (large_values->slots[large_values->next_slot].owed == 0)
        large_values->next_slot = (large_values->next_slot + 1) % TR_SLOTS;
    transfer_slot *slot = &large_values->slots[large_values->next_slot];
    while (slot->fragments.items[slot->first_owed] != FRAGMENT_OWED) slot->first_owed++;
    size_t offset = (size_t)slot->first_owed * TR_FRAGMENT_SIZE;
    return (tr_fragment){
        large_values->next_slot << FRAGMENT_INDEX_BITS | slot->first_owed,
        {bytes_of(slot)->data + offset, TR_MIN(tr_bits_size(bytes_of(slot)) - offset, TR_FRAGMENT_SIZE)},
        slot->cls,
        slot->property};
}

void tr_large_values_write_fragment(tr_large_values *large_values, const tr_fragment *fragment, tr_bit_writer *out) {
    transfer_slot *slot = &large_values->slots[large_values->next_slot];
    tr_bits_put(out, large_values->next_slot, TR_SLOT_BITS);
    tr_bits_put(out, (uint32_t)slot->started_tick, 32);
    tr_bits_put_golomb(out, slot->channel_id, TR_SIZE_ORDER);
    tr_bits_put_number(out, tr_bits_size(bytes_of(slot)));
    tr_bits_put_number(out, slot->first_owed);
    tr_bits_align(out);
    tr_bits_put_bytes(out, fragment->bytes.data, fragment->bytes.size);

    slot->fragments.items[slot->first_owed] = FRAGMENT_IN_FLIGHT;
    slot->owed--;
    large_values->owed_fragments--;
    large_values->next_slot = (large_values->next_slot + 1) % TR_SLOTS;
}

void tr_large_values_on_delivery(tr_large_values *large_values, uint32_t item, uint64_t tick, bool delivered) {
    if (!large_values) return;
    transfer_slot *slot = &large_values->slots[item >> FRAGMENT_INDEX_BITS];
    uint32_t index = (uint32_t)tr_low_bits(item, FRAGMENT_INDEX_BITS);
    if (!slot->busy || tick < slot->started_tick) return;
    assert(index < slot->fragments.count && slot->fragments.items[index] == FRAGMENT_IN_FLIGHT);
    slot->fragments.items[index] = delivered ? FRAGMENT_DELIVERED : FRAGMENT_OWED;
    if (delivered) {
        slot->undelivered--;
        return;
    }
    slot->first_owed = TR_MIN(slot->first_owed, index);
    slot->owed++;
    large_values->owed_fragments++;
}

static void release_encoded(tr_authority *authority, tr_encoded_value *encoded) {
    if (!encoded || --encoded->references > 0) return;
    for (uint32_t i = 0; i < authority->encoded_values.count; i++) {
        if (authority->encoded_values.items[i] == encoded) tr_vector_swap_remove(&authority->encoded_values, i);
    }
    tr_bits_free(&encoded->bytes);
    free(encoded);
}

static void leave_slot(tr_connection *connection, value_transfer *transfer) {
    if (transfer->slot == TR_NONE) return;
    transfer_slot *slot = &connection->large_values->slots[transfer->slot];
    release_encoded(connection->authority, slot->encoded);
    connection->large_values->owed_fragments -= slot->owed;
    slot->encoded = NULL;
    slot->owed = 0;
    slot->busy = transfer->needs_wide_slot = false;
    transfer->slot = TR_NONE;
}

static void remove_transfer(tr_connection *connection, uint32_t index) {
    tr_large_values *large_values = connection->large_values;
    value_transfer *gone = &large_values->transfers.items[index],
                   *last = &large_values->transfers.items[large_values->transfers.count - 1];
    tr_net_channel *channel = &connection->view.channels.items[gone->channel_id];
    if (gone->field == TR_WHOLE_UPDATE) {
        channel->send_flags &= (uint8_t)~TR_SEND_LARGE_UPDATE;
        tr_view_activate(&connection->view, gone->channel_id);
    } else if (--tr_view_edit_rare(&connection->view, gone->channel_id)->out_of_band_fields == 0) {
        channel->send_flags &= (uint8_t)~TR_SEND_OUT_OF_BAND;
    }
    leave_slot(connection, gone);
    tr_u64_map_swap_remove(&large_values->transfer_by_key, key_of(gone->channel_id, gone->field),
                           key_of(last->channel_id, last->field));
    tr_vector_swap_remove(&large_values->transfers, index);
}

static const tr_net_object *net_object_of(const tr_connection *connection, const value_transfer *transfer) {
    return tr_net_object_at(connection->authority, connection->view.channels.items[transfer->channel_id].net);
}

static void cancel_field(tr_connection *connection, uint32_t channel_id, uint32_t field) {
    uint32_t index = tr_u64_map_get(&connection->large_values->transfer_by_key, key_of(channel_id, field));
    if (index != TR_NONE) remove_transfer(connection, index);
}

void tr_large_values_cancel(tr_connection *connection, uint32_t channel_id, bool keep_visible) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    if (channel->send_flags & TR_SEND_LARGE_UPDATE) cancel_field(connection, channel_id, TR_WHOLE_UPDATE);
    const tr_layout *layout = tr_net_object_at(connection->authority, channel->net)->layout;
    for (uint32_t i = 0; channel->send_flags & TR_SEND_OUT_OF_BAND && i < layout->fields.count; i++) {
        if (!keep_visible || !tr_condition_shows(layout->fields.items[i].condition, channel->audience))
            cancel_field(connection, channel_id, i);
    }
}

/* False if no other connection can share the result. */
static bool encode_transfer(tr_connection *connection, const value_transfer *transfer, tr_bit_writer *out) {
    const tr_net_object *net_object = net_object_of(connection, transfer);
    tr_disclosed_field *scratch = &connection->authority->disclosed;
    tr_bits_seek(out, 0);
    if (transfer->field == TR_WHOLE_UPDATE) {
        bool is_full = connection->view.channels.items[transfer->channel_id].state == TR_CHANNEL_FULL;
        tr_bits_put(out, is_full ? TR_TRANSFER_FULL : TR_TRANSFER_UPDATE, TR_FORM_BITS);
        tr_bits_put_number(out, connection->authority->tick);
        tr_channel_encode(connection, transfer->channel_id, (tr_baseline){0, 0},
                          &(tr_encode_target){out, NULL, scratch});
        return false;
    }
    const tr_field *field = &net_object->layout->fields.items[transfer->field];
    const tr_shadow_field *shadow = &net_object->shadows[transfer->field];
    if (field->has_refs)
        shadow =
            tr_disclose_field(connection, transfer->channel_id, field, shadow, transfer->baseline_tick, NULL, scratch);
    tr_bits_put(out, TR_TRANSFER_FIELD, TR_FORM_BITS);
    tr_bits_put_golomb(out, transfer->field, TR_SIZE_ORDER);
    tr_shadow_write(shadow, field, transfer->baseline_tick, out);
    return !field->has_refs || !scratch->is_private;
}

static bool is_revealing(const tr_connection *connection, const value_transfer *transfer) {
    return transfer->baseline_tick &&
           tr_disclosure_owes_field(connection, transfer->channel_id, transfer->field, transfer->baseline_tick);
}

/* Every baseline from which the whole value is sent gives the same bytes. */
static uint64_t shared_baseline(const tr_net_object *net_object, const value_transfer *transfer) {
    if (transfer->field == TR_WHOLE_UPDATE || net_object->layout->fields.items[transfer->field].kind == TR_FIELD_TEXT)
        return 0;
    const tr_container_shadow *container = net_object->shadows[transfer->field].sequence;
    return !container->keyed || transfer->baseline_tick < container->horizon_tick ? 0 : transfer->baseline_tick;
}

/* A value that keeps changing would have a version in memory for each client that began in another tick. So once a few
 * are in use, clients wait and begin together. The wait doubles with each version, which keeps their number to the
 * logarithm of the time that a transfer takes. */
static bool must_wait_for_others(const tr_connection *connection, const value_transfer *transfer) {
    if (transfer->field == TR_WHOLE_UPDATE) return false;
    const tr_authority *authority = connection->authority;
    const tr_net_object *net_object = net_object_of(connection, transfer);
    const tr_encoded_value *newest = NULL;
    uint32_t versions = 0;
    for (uint32_t i = 0; i < authority->encoded_values.count; i++) {
        const tr_encoded_value *known = authority->encoded_values.items[i];
        if (known->id != net_object->id || known->field != transfer->field) continue;
        if (known->baseline_tick != shared_baseline(net_object, transfer)) continue;
        if (!newest || known->made_tick > newest->made_tick) newest = known;
        versions++;
    }
    if (versions < FREE_VERSIONS || newest->changed_tick == net_object->shadows[transfer->field].changed_tick)
        return false;
    double wait_s = ldexp((double)tr_bits_size(&newest->bytes) / WAIT_BYTES_PER_S, (int)(versions - FREE_VERSIONS));
    return (double)(authority->tick - newest->made_tick) < wait_s * authority->options.tick_hz;
}

/* The most that the encoding of a value can take, if it is sent whole; or else 0. */
static size_t whole_size(const tr_net_object *net_object, uint32_t index) {
    enum { HEAD_MAX = 64 };
    if (index == TR_WHOLE_UPDATE) return 0;
    const tr_shadow_field *shadow = &net_object->shadows[index];
    if (net_object->layout->fields.items[index].kind == TR_FIELD_TEXT) return HEAD_MAX + shadow->text->size;
    return shadow->sequence->keyed ? 0 : HEAD_MAX + tr_bits_size(&shadow->sequence->list.bytes);
}

/* NULL if it must wait for memory. */
static tr_encoded_value *share_encoded(tr_connection *connection, value_transfer transfer) {
    tr_authority *authority = connection->authority;
    const tr_net_object *net_object = net_object_of(connection, &transfer);
    tr_id id = net_object->id;
    uint64_t baseline_tick = shared_baseline(net_object, &transfer);
    uint64_t version_tick = transfer.field == TR_WHOLE_UPDATE ? 0 : net_object->shadows[transfer.field].changed_tick;
    bool may_share = transfer.field != TR_WHOLE_UPDATE && !is_revealing(connection, &transfer);
    for (uint32_t i = 0; may_share && i < authority->encoded_values.count; i++) {
        tr_encoded_value *known = authority->encoded_values.items[i];
        if (known->id != id || known->field != transfer.field) continue;
        if (known->baseline_tick != baseline_tick || known->changed_tick != version_tick) continue;
        known->references++;
        return known;
    }
    tr_bit_writer bytes = {0};
    size_t size = whole_size(net_object, transfer.field);
    if (size >= TR_WARM_MEMORY_MIN && !tr_warm_memory_give(&authority->warm_memory, &bytes, size)) return NULL;
    tr_encoded_value *encoded = tr_alloc(1, sizeof *encoded);
    *encoded = (tr_encoded_value){id, transfer.field, 1, baseline_tick, version_tick, authority->tick, bytes};
    if (!encode_transfer(connection, &transfer, &encoded->bytes) || !may_share) encoded->id = 0;
    tr_vector_push(&authority->encoded_values, encoded);
    return encoded;
}

static uint32_t free_slot(const tr_large_values *large_values, bool wide) {
    for (uint32_t index = wide ? 0 : TR_WIDE_SLOTS; index < (wide ? TR_WIDE_SLOTS : TR_SLOTS); index++) {
        if (!large_values->slots[index].busy) return index;
    }
    return TR_NONE;
}

static void open_slot(tr_connection *connection, uint32_t index, const value_transfer *transfer) {
    transfer_slot *slot = &connection->large_values->slots[index];
    const tr_layout *layout = net_object_of(connection, transfer)->layout;
    uint32_t count = (uint32_t)((tr_bits_size(bytes_of(slot)) + TR_FRAGMENT_SIZE - 1) / TR_FRAGMENT_SIZE);
    tr_vector_reserve(&slot->fragments, count);
    memset(slot->fragments.items, FRAGMENT_OWED, count);
    slot->busy = true;
    slot->channel_id = transfer->channel_id;
    slot->field = transfer->field;
    slot->started_tick = connection->authority->tick;
    slot->first_owed = 0;
    slot->fragments.count = slot->owed = slot->undelivered = count;
    slot->cls = layout->cls;
    slot->property = transfer->field == TR_WHOLE_UPDATE ? NULL : layout->fields.items[transfer->field].property;
    connection->large_values->owed_fragments += count;
}

static bool is_surely_wide(const tr_connection *connection, const value_transfer *transfer) {
    const tr_net_object *net_object = net_object_of(connection, transfer);
    return transfer->field != TR_WHOLE_UPDATE &&
           !tr_shadow_fits(&net_object->shadows[transfer->field], &net_object->layout->fields.items[transfer->field],
                           transfer->baseline_tick, TR_NARROW_TRANSFER_MAX);
}

/* Encoding an update can add transfers, which moves the vector; so this works on a copy. */
static void start(tr_connection *connection, uint32_t index) {
    tr_large_values *large_values = connection->large_values;
    value_transfer copy = large_values->transfers.items[index];
    if (!copy.needs_wide_slot) {
        uint32_t narrow = free_slot(large_values, false);
        if (narrow == TR_NONE) return;
        tr_bit_writer *bytes = &large_values->slots[narrow].own_bytes;
        copy.needs_wide_slot = is_surely_wide(connection, &copy);
        if (!copy.needs_wide_slot) encode_transfer(connection, &copy, bytes);
        copy.needs_wide_slot |= tr_bits_size(bytes) > TR_NARROW_TRANSFER_MAX;
        if (copy.needs_wide_slot) tr_bits_free(bytes);
    }
    copy.slot = free_slot(large_values, copy.needs_wide_slot);
    if (copy.slot != TR_NONE && copy.needs_wide_slot && must_wait_for_others(connection, &copy)) copy.slot = TR_NONE;
    if (copy.slot != TR_NONE && copy.needs_wide_slot) {
        large_values->slots[copy.slot].encoded = share_encoded(connection, copy);
        if (!large_values->slots[copy.slot].encoded) copy.slot = TR_NONE;
    }
    if (copy.slot != TR_NONE) {
        open_slot(connection, copy.slot, &copy);
        large_values->next_transfer = index + 1;
    }
    large_values->transfers.items[index] = copy;
}

static void start_update(tr_connection *connection, uint32_t index) {
    start(connection, index);
    const value_transfer *transfer = &connection->large_values->transfers.items[index];
    if (transfer->slot == TR_NONE) return;
    tr_net_channel *channel = &connection->view.channels.items[transfer->channel_id];
    channel->sent = tr_view_shorten(&connection->view, connection->authority->tick);
    channel->send_flags &= (uint8_t)~TR_SEND_OWED;
    channel->relevancy_flags |= TR_RELEVANCY_SENT;
}

static bool is_behind(const tr_connection *connection, const value_transfer *transfer) {
    const tr_net_channel *channel = &connection->view.channels.items[transfer->channel_id];
    const tr_net_object *net_object = net_object_of(connection, transfer);
    uint64_t changed_tick = net_object->shadows[transfer->field].changed_tick;
    bool is_initial_only =
        !tr_condition_updates(net_object->layout->fields.items[transfer->field].condition, channel->audience);
    if (is_revealing(connection, transfer)) return true;
    return changed_tick > transfer->baseline_tick && !(is_initial_only && transfer->baseline_tick);
}

static void start_field(tr_connection *connection, uint32_t index) {
    const value_transfer *transfer = &connection->large_values->transfers.items[index];
    const tr_net_channel *channel = &connection->view.channels.items[transfer->channel_id];
    if (!is_behind(connection, transfer) || channel->state == TR_CHANNEL_FULL) return;
    if (!tr_channel_sees_state(channel)) return;
    /* A dormant channel still gets the value that its last update left out. */
    if (channel->send_flags & TR_SEND_DORMANT &&
        transfer->baseline_tick >= tr_view_tick(&connection->view, channel->sent))
        return;
    start(connection, index);
}

/* A field rejoins its object's updates once their baseline holds for it too. */
static bool is_caught_up(const tr_connection *connection, const value_transfer *transfer) {
    const tr_net_channel *channel = &connection->view.channels.items[transfer->channel_id];
    if (transfer->slot != TR_NONE || channel->state == TR_CHANNEL_FULL || is_behind(connection, transfer)) return false;
    const tr_net_object *net_object = net_object_of(connection, transfer);
    return tr_view_tick(&connection->view, channel->acked) >= net_object->shadows[transfer->field].changed_tick ||
           !tr_condition_updates(net_object->layout->fields.items[transfer->field].condition, channel->audience);
}

static void finish_if_done(tr_connection *connection, uint32_t index) {
    value_transfer *transfer = &connection->large_values->transfers.items[index];
    const transfer_slot *slot = transfer->slot == TR_NONE ? NULL : &connection->large_values->slots[transfer->slot];
    bool arrived = slot && slot->undelivered == 0;
    if (arrived) {
        transfer->baseline_tick = slot->started_tick;
        leave_slot(connection, transfer);
    }
    if (arrived && transfer->field == TR_WHOLE_UPDATE) {
        tr_channel_acknowledge(connection, transfer->channel_id, transfer->baseline_tick);
    }
    if (transfer->field == TR_WHOLE_UPDATE ? arrived : is_caught_up(connection, transfer))
        remove_transfer(connection, index);
}

static void finish_some(tr_connection *connection) {
    tr_large_values *large_values = connection->large_values;
    for (const transfer_slot *slot = large_values->slots; slot < large_values->slots + TR_SLOTS; slot++) {
        if (!slot->busy || slot->undelivered) continue;
        finish_if_done(connection,
                       tr_u64_map_get(&large_values->transfer_by_key, key_of(slot->channel_id, slot->field)));
    }
    /* Backwards, since one that is removed gives its place to the last. */
    uint32_t count = large_values->transfers.count;
    bool starts_over = count <= TURNS_PER_TICK || large_values->next_checked == 0;
    uint32_t end = starts_over ? count : TR_MIN(large_values->next_checked, count);
    large_values->next_checked = end - TR_MIN(end, TURNS_PER_TICK);
    for (uint32_t i = end; i-- > large_values->next_checked;) finish_if_done(connection, i);
}

void tr_large_values_advance(tr_connection *connection) {
    tr_large_values *large_values = connection->large_values;
    if (!large_values || !large_values->transfers.count) return;
    finish_some(connection);
    /* Starting after the last one started gives every transfer its turn when slots are short. */
    uint32_t count = large_values->transfers.count, first = large_values->next_transfer;
    uint32_t turns = TR_MIN(count, TURNS_PER_TICK);
    if (turns < count) large_values->next_transfer = (first + turns) % count;
    for (uint32_t turn = 0; turn < turns; turn++) {
        uint32_t index = (first + turn) % count;
        if (large_values->transfers.items[index].slot != TR_NONE) continue;
        if (large_values->transfers.items[index].field == TR_WHOLE_UPDATE) {
            start_update(connection, index);
        } else {
            start_field(connection, index);
        }
    }
}

void tr_large_values_destroy(tr_connection *connection) {
    tr_large_values *large_values = connection->large_values;
    if (!large_values) return;
    while (large_values->transfers.count) remove_transfer(connection, large_values->transfers.count - 1);
    for (uint32_t i = 0; i < TR_SLOTS; i++) {
        tr_bits_free(&large_values->slots[i].own_bytes);
        tr_vector_free(&large_values->slots[i].fragments);
    }
    tr_vector_free(&large_values->transfers);
    tr_u64_map_free(&large_values->transfer_by_key);
    free(large_values);
    connection->large_values = NULL;
}

bool tr_large_values_are_idle(const tr_large_values *large_values) {
    for (uint32_t i = 0; large_values && i < TR_SLOTS; i++) {
        if (large_values->slots[i].busy) return false;
    }
    return true;
}

size_t tr_large_values_memory(const tr_large_values *large_values) {
    if (!large_values) return 0;
    size_t bytes = sizeof *large_values + large_values->transfers.capacity * sizeof(value_transfer) +
                   large_values->transfer_by_key.capacity * sizeof(tr_u64_map_cell);
    for (uint32_t i = 0; i < TR_SLOTS; i++) {
        const transfer_slot *slot = &large_values->slots[i];
        bytes += slot->own_bytes.capacity + slot->fragments.capacity;
        if (slot->encoded) bytes += slot->encoded->bytes.capacity / slot->encoded->references;
    }
    return bytes;
}

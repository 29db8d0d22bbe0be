/* Reads fields into a replica. A sequence is kept in its wire form too, so that deltas can name items by key. */
#include "replication/replica/internal.h"

typedef struct field_reader {
    tr_replica_set *set;
    tr_replica_entry *entry;
    tr_bit_reader *in;
    bool is_new, is_full;
    const tr_property *open; /* the property being written */
} field_reader;

static void close_property(field_reader *reader) {
    if (reader->open && reader->open->type->flags & TR_TYPE_HAS_REFS)
        tr_references_update(reader->set, reader->entry, reader->open);
}

static void *open_field(field_reader *reader, const tr_field *field) {
    if (reader->open != field->property) {
        close_property(reader);
        reader->open = field->property;
        if (!reader->is_new) tr_changes_open(reader->set, reader->entry, field->property);
    }
    return tr_entry_at(reader->entry, field->offset);
}

static const tr_registry *registry_of(const field_reader *reader) {
    return tr_schema_registry(reader->set->info.schema);
}

static bool set_whole(field_reader *reader, const tr_field *field, tr_bytes whole) {
    if (field->kind == TR_FIELD_SEQUENCE && reader->entry->containers)
        tr_wire_container_clear(&reader->entry->containers[field->sequence]);
    return tr_field_read_whole(field, whole, registry_of(reader), open_field(reader, field));
}

/* An initial-only field ignores a repeated full state. An update lists one only to reveal a withheld reference. */
static bool is_frozen(const field_reader *reader, const tr_field *field) {
    unsigned audience = reader->entry->replica.audience;
    return reader->is_full && !reader->is_new && tr_condition_shows(field->condition, audience) &&
           !tr_condition_updates(field->condition, audience);
}

static bool reset(field_reader *reader, const tr_field *field) {
    if (is_frozen(reader, field)) return true;
    if (field->kind != TR_FIELD_SCALAR) return set_whole(reader, field, field->default_bytes);
    tr_scalar_decode(&field->codec->scalar, field->default_code, open_field(reader, field));
    return true;
}

static void read_removed_keys(tr_replica_set *set, tr_bit_reader *in) {
    uint64_t previous = 0;
    for (uint32_t count = tr_bits_get_count(in, 0, 1); count > 0 && !tr_bits_failed(in); count--) {
        if (set->removed_keys.count == 2 * TR_KEYED_ITEMS_MAX) in->invalid = true;
        tr_vector_push(&set->removed_keys, tr_key_read(&previous, in));
    }
}

static void read_items(tr_wire_container *list, tr_bit_reader *in) {
    uint64_t key = 0;
    uint32_t size = 0, count = tr_bits_get_count(in, 0, 2);
    if (count > TR_KEYED_ITEMS_MAX) in->invalid = true;
    for (; count > 0 && !tr_bits_failed(in); count--) {
        tr_key_read(&key, in);
        if (!tr_bits_get(in, 1)) size = tr_bits_get_golomb(in, TR_GAP_ORDER);
        if (size == 0) in->invalid = true;
        tr_bits_move_bytes(in, &list->bytes, size);
        tr_wire_container_end_item(list, key, 0);
    }
}

static uint64_t key_at(const tr_wire_container *list, uint32_t index) {
    return index < list->items.count ? list->items.items[index].key : UINT64_MAX;
}

/* One pass over three sorted lists. A key that is both removed and sent has been reused, and the item counts. */
static void merge(tr_replica_set *set, const tr_wire_container *old, bool reports_items) {
    const tr_wire_container *received = &set->received;
    tr_wire_container *merged = &set->merged;
    tr_wire_container_clear(merged);
    for (uint32_t held = 0, sent = 0, removed = 0; held < old->items.count || sent < received->items.count;) {
        tr_item_change change = {TR_ITEM_REMOVED, held, TR_NO_INDEX};
        bool differs = true;
        if (sent < received->items.count && key_at(received, sent) <= key_at(old, held)) {
            bool replaces = held < old->items.count && key_at(received, sent) == key_at(old, held);
            change = (tr_item_change){replaces ? TR_ITEM_CHANGED : TR_ITEM_ADDED, replaces ? held : TR_NO_INDEX,
                                      merged->items.count};
            if (replaces) differs = !tr_wire_container_items_equal(old, held++, received, sent);
            tr_wire_container_append(merged, received, sent++, 1);
        } else {
            while (removed < set->removed_keys.count && set->removed_keys.items[removed] < key_at(old, held)) removed++;
            differs = removed < set->removed_keys.count && set->removed_keys.items[removed] == key_at(old, held);
            if (!differs) tr_wire_container_append(merged, old, held, 1);
            held++;
        }
        if (differs && reports_items) tr_changes_add_item(set, change);
    }
}

static bool set_items(field_reader *reader, const tr_field *field, bool is_delta) {
    tr_replica_set *set = reader->set;
    tr_replica_entry *entry = reader->entry;
    if (!entry->containers) entry->containers = tr_alloc(entry->layout->sequence_count, sizeof *entry->containers);
    tr_wire_container *list = &entry->containers[field->sequence];
    void *value = open_field(reader, field);

    /* Items of maps and sets are reported by their own keys, and those of a whole new array by comparing. */
    bool is_array = field->property->type == field->codec->type && field->codec->type->kind == TR_KIND_ARRAY;
    if (is_delta) merge(set, list, is_array && !reader->is_new);
    const tr_wire_container *result = is_delta ? &set->merged : &set->received;
    if (result->items.count > TR_KEYED_ITEMS_MAX || tr_bits_size(&result->bytes) > TR_VALUE_MAX) return false;
    tr_wire_container_copy(list, result);
    return tr_wire_container_decode(list, field->codec, registry_of(reader), value);
}

static bool read_value(field_reader *reader, const tr_field *field, bool ignored) {
    tr_replica_set *set = reader->set;
    tr_bit_reader *in = reader->in;
    tr_value_form form = (tr_value_form)tr_bits_get(in, TR_FORM_BITS);
    if (form == TR_VALUE_OUT_OF_BAND) return true;
    if (form != TR_VALUE_WHOLE && field->kind != TR_FIELD_SEQUENCE) return false;

    tr_wire_container_clear(&set->received);
    set->removed_keys.count = 0;
    if (form == TR_VALUE_DELTA) read_removed_keys(set, in);
    if (form == TR_VALUE_WHOLE) {
        tr_bits_move_bytes(in, &set->received.bytes, tr_bits_get_golomb(in, TR_SIZE_ORDER));
    } else {
        read_items(&set->received, in);
    }
    if (tr_bits_failed(in) || ignored) return !tr_bits_failed(in);
    if (form != TR_VALUE_WHOLE) return set_items(reader, field, form == TR_VALUE_DELTA);
    return set_whole(reader, field, (tr_bytes){set->received.bytes.data, tr_bits_size(&set->received.bytes)});
}

static bool read_field(field_reader *reader, const tr_field *field) {
    if (field->kind != TR_FIELD_SCALAR) return read_value(reader, field, is_frozen(reader, field));
    uint64_t code = tr_scalar_read(&field->codec->scalar, reader->in);
    if (!is_frozen(reader, field)) tr_scalar_decode(&field->codec->scalar, code, open_field(reader, field));
    return true;
}

bool tr_entry_read_fields(tr_replica_set *set, tr_replica_entry *entry, tr_bit_reader *in, bool full, bool is_new) {
    field_reader reader = {set, entry, in, is_new, full, NULL};
    const tr_field *fields = entry->layout->fields.items;
    uint32_t count = entry->layout->fields.count;
    bool valid = true;
    for (uint32_t next = 0; valid;) {
        uint32_t number = tr_bits_get_golomb(in, TR_FIELD_ORDER);
        uint32_t index = number ? next + number - 1 : count;
        valid = !tr_bits_failed(in) && (number == 0 || index < count);
        for (; valid && full && next < index; next++) valid = reset(&reader, &fields[next]);
        if (!valid || number == 0) break;
        valid = read_field(&reader, &fields[index]);
        next = index + 1;
    }
    close_property(&reader);
    return valid;
}

bool tr_entry_read_large_field(tr_replica_set *set, tr_replica_entry *entry, tr_bit_reader *in) {
    field_reader reader = {set, entry, in, false, false, NULL};
    uint32_t index = tr_bits_get_golomb(in, TR_SIZE_ORDER);
    if (index >= entry->layout->fields.count || entry->layout->fields.items[index].kind == TR_FIELD_SCALAR)
        return false;
    bool valid = read_value(&reader, &entry->layout->fields.items[index], false);
    close_property(&reader);
    return valid;
}

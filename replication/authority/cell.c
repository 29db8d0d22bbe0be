#include "replication/authority/cell.h"

void tr_cell_scratch_free(tr_cell_scratch *scratch) {
    tr_sequence_free(&scratch->fresh);
    tr_bits_free(&scratch->whole);
}

void tr_cell_init(tr_cell *cell, const tr_field *field) {
    *cell = (tr_cell){.code = field->default_code};
}

void tr_cell_free(tr_cell *cell, const tr_field *field) {
    if (field->kind == TR_FIELD_TEXT) free(cell->text);
    if (field->kind != TR_FIELD_SEQUENCE || !cell->sequence) return;
    tr_sequence_free(cell->sequence);
    free(cell->sequence);
}

static tr_bytes published_text(const tr_cell *cell, const tr_field *field) {
    return cell->text ? (tr_bytes){cell->text->bytes, cell->text->size} : field->default_bytes;
}

static bool holds(tr_bytes bytes, const void *data, size_t size) {
    return bytes.size == size && (size == 0 || memcmp(bytes.data, data, size) == 0);
}

static tr_cell_verdict compare_text(const tr_cell *cell, const tr_field *field, const void *value) {
    size_t length;
    const char *text = tr_text_of(field->codec->type, value, &length);
    if (holds(published_text(cell, field), text, length)) return TR_CELL_SAME;
    return length > TR_VALUE_MAX ? TR_CELL_TOO_LARGE : TR_CELL_DIFFERS;
}

static tr_cell_verdict compare_sequence(const tr_cell *cell, const tr_field *field, const void *value,
                                        const tr_links *links, tr_cell_scratch *scratch) {
    if (!cell->sequence) {
        tr_bits_seek(&scratch->whole, 0);
        tr_field_write_whole(field, value, links, &scratch->whole);
        if (holds(field->default_bytes, scratch->whole.data, tr_bits_size(&scratch->whole))) return TR_CELL_SAME;
    }
    tr_sequence_encode(&scratch->fresh, field->codec, value, links);
    if (cell->sequence && tr_sequence_equal(cell->sequence, &scratch->fresh)) return TR_CELL_SAME;
    return tr_bits_size(&scratch->fresh.list.bytes) > TR_VALUE_MAX ? TR_CELL_TOO_LARGE : TR_CELL_DIFFERS;
}

tr_cell_verdict tr_cell_compare(const tr_cell *cell, const tr_field *field, const void *value, const tr_links *links,
                                tr_cell_scratch *scratch) {
    if (field->kind == TR_FIELD_TEXT) return compare_text(cell, field, value);
    if (field->kind == TR_FIELD_SEQUENCE) return compare_sequence(cell, field, value, links, scratch);
    return tr_scalar_encode(&field->codec->scalar, value, links) == cell->code ? TR_CELL_SAME : TR_CELL_DIFFERS;
}

static void publish_text(tr_cell *cell, const tr_field *field, const void *value) {
    size_t length;
    const char *text = tr_text_of(field->codec->type, value, &length);
    if (!cell->text || cell->text->capacity < length) {
        size_t capacity = cell->text ? length + length / 2 : TR_MAX(length, 16);
        cell->text = tr_realloc(cell->text, 1, sizeof *cell->text + capacity);
        cell->text->capacity = (uint32_t)capacity;
    }
    cell->text->size = (uint32_t)length;
    memcpy(cell->text->bytes, text, length);
}

void tr_cell_publish(tr_cell *cell, const tr_field *field, const void *value, const tr_links *links,
                     tr_cell_scratch *scratch, uint64_t tick) {
    cell->changed_tick = tick;
    if (field->kind == TR_FIELD_SCALAR) {
        cell->code = tr_scalar_encode(&field->codec->scalar, value, links);
    } else if (field->kind == TR_FIELD_TEXT) {
        publish_text(cell, field, value);
    } else {
        if (!cell->sequence) cell->sequence = tr_alloc(1, sizeof *cell->sequence);
        tr_sequence_publish(cell->sequence, &scratch->fresh, tick);
    }
}

bool tr_cell_fits(const tr_cell *cell, const tr_field *field, uint64_t baseline_tick, size_t bytes) {
    if (field->kind == TR_FIELD_SCALAR) return true;
    if (field->kind == TR_FIELD_TEXT) return cell->text->size <= bytes;
    return tr_sequence_estimate(cell->sequence, baseline_tick, bytes) <= bytes;
}

void tr_cell_write(const tr_cell *cell, const tr_field *field, uint64_t baseline_tick, tr_bit_writer *out) {
    if (field->kind == TR_FIELD_SCALAR) {
        tr_scalar_write(&field->codec->scalar, cell->code, out);
    } else if (field->kind == TR_FIELD_TEXT) {
        tr_whole_write(published_text(cell, field), out);
    } else {
        tr_sequence_write(cell->sequence, baseline_tick, out);
    }
}

void tr_cell_decode(const tr_cell *cell, const tr_field *field, const tr_registry *registry, void *value) {
    if (field->kind == TR_FIELD_SCALAR) {
        tr_scalar_decode(&field->codec->scalar, cell->code, value);
    } else if (field->kind == TR_FIELD_TEXT) {
        tr_field_read_whole(field, published_text(cell, field), registry, value);
    } else if (!cell->sequence) {
        tr_field_read_whole(field, field->default_bytes, registry, value);
    } else if (cell->sequence->keyed) {
        tr_list_decode(&cell->sequence->list, field->codec, registry, value);
    } else {
        const tr_bit_writer *whole = &cell->sequence->list.bytes;
        tr_field_read_whole(field, (tr_bytes){whole->data, tr_bits_size(whole)}, registry, value);
    }
}

#include "replication/authority/shadow_field.h"

void tr_shadow_scratch_free(tr_shadow_scratch *scratch) {
    tr_container_change_free(&scratch->change);
    tr_bits_free(&scratch->whole);
}

void tr_shadow_init(tr_shadow_field *shadow, const tr_field *field) {
    *shadow = (tr_shadow_field){.code = field->default_code};
}

void tr_shadow_free(tr_shadow_field *shadow, const tr_field *field) {
    if (field->kind == TR_FIELD_TEXT) free(shadow->text);
    if (field->kind != TR_FIELD_SEQUENCE || !shadow->sequence) return;
    tr_container_shadow_free(shadow->sequence);
    free(shadow->sequence);
}

tr_bytes tr_shadow_text(const tr_shadow_field *shadow, const tr_field *field) {
    return shadow->text ? (tr_bytes){shadow->text->bytes, shadow->text->size} : field->default_bytes;
}

static bool holds(tr_bytes bytes, const void *data, size_t size) {
    return bytes.size == size && (size == 0 || memcmp(bytes.data, data, size) == 0);
}

static tr_shadow_comparison compare_text(const tr_shadow_field *shadow, const tr_field *field, const void *value) {
    size_t length;
    const char *text = tr_text_of(field->codec->type, value, &length);
    if (holds(tr_shadow_text(shadow, field), text, length)) return TR_SHADOW_SAME;
    return length > TR_VALUE_MAX ? TR_SHADOW_TOO_LARGE : TR_SHADOW_DIFFERS;
}

static tr_shadow_comparison compare_sequence(const tr_shadow_field *shadow, const tr_field *field, const void *value,
                                             const tr_links *links, tr_shadow_scratch *scratch) {
    /* Every item takes a bit, so a longer value is not the default. */
    if (!shadow->sequence && tr_sequence_count(field->codec->type, value) <= 8 * field->default_bytes.size) {
        tr_bits_seek(&scratch->whole, 0);
        tr_field_write_whole(field, value, links, &scratch->whole);
        if (holds(field->default_bytes, scratch->whole.data, tr_bits_size(&scratch->whole))) return TR_SHADOW_SAME;
    }
    if (!tr_container_shadow_compare(shadow->sequence, field->codec, value, links, &scratch->change))
        return TR_SHADOW_SAME;
    return scratch->change.size > TR_VALUE_MAX ? TR_SHADOW_TOO_LARGE : TR_SHADOW_DIFFERS;
}

tr_shadow_comparison tr_shadow_compare(const tr_shadow_field *shadow, const tr_field *field, const void *value,
                                       const tr_links *links, tr_shadow_scratch *scratch) {
    if (field->kind == TR_FIELD_TEXT) return compare_text(shadow, field, value);
    if (field->kind == TR_FIELD_SEQUENCE) return compare_sequence(shadow, field, value, links, scratch);
    return tr_scalar_encode(&field->codec->scalar, value, links) == shadow->code ? TR_SHADOW_SAME : TR_SHADOW_DIFFERS;
}

static void publish_text(tr_shadow_field *shadow, const tr_field *field, const void *value) {
    size_t length;
    const char *text = tr_text_of(field->codec->type, value, &length);
    if (!shadow->text || shadow->text->capacity < length) {
        size_t capacity = shadow->text ? length + length / 2 : TR_MAX(length, 16);
        shadow->text = tr_realloc(shadow->text, 1, sizeof *shadow->text + capacity);
        shadow->text->capacity = (uint32_t)capacity;
    }
    shadow->text->size = (uint32_t)length;
    memcpy(shadow->text->bytes, text, length);
}

void tr_shadow_publish(tr_shadow_field *shadow, const tr_field *field, const void *value, const tr_links *links,
                       tr_shadow_scratch *scratch, uint64_t tick) {
    shadow->changed_tick = tick;
    if (field->kind == TR_FIELD_SCALAR) {
        shadow->code = tr_scalar_encode(&field->codec->scalar, value, links);
    } else if (field->kind == TR_FIELD_TEXT) {
        publish_text(shadow, field, value);
    } else {
        if (!shadow->sequence) shadow->sequence = tr_alloc(1, sizeof *shadow->sequence);
        tr_container_shadow_publish(shadow->sequence, &scratch->change, tick);
    }
}

bool tr_shadow_fits(const tr_shadow_field *shadow, const tr_field *field, uint64_t baseline_tick, size_t bytes) {
    if (field->kind == TR_FIELD_SCALAR) return true;
    if (field->kind == TR_FIELD_TEXT) return shadow->text->size <= bytes;
    return tr_container_shadow_estimate(shadow->sequence, baseline_tick, bytes) <= bytes;
}

void tr_shadow_write(const tr_shadow_field *shadow, const tr_field *field, uint64_t baseline_tick, tr_bit_writer *out) {
    if (field->kind == TR_FIELD_SCALAR) {
        tr_scalar_write(&field->codec->scalar, shadow->code, out);
    } else if (field->kind == TR_FIELD_TEXT) {
        tr_whole_write(tr_shadow_text(shadow, field), out);
    } else {
        tr_container_shadow_write(shadow->sequence, baseline_tick, out);
    }
}

void tr_shadow_decode(const tr_shadow_field *shadow, const tr_field *field, const tr_registry *registry, void *value) {
    if (field->kind == TR_FIELD_SCALAR) {
        tr_scalar_decode(&field->codec->scalar, shadow->code, value);
    } else if (field->kind == TR_FIELD_TEXT) {
        tr_field_read_whole(field, tr_shadow_text(shadow, field), registry, value);
    } else if (!shadow->sequence) {
        tr_field_read_whole(field, field->default_bytes, registry, value);
    } else if (shadow->sequence->keyed) {
        tr_wire_container_decode(&shadow->sequence->list, field->codec, registry, value);
    } else {
        const tr_bit_writer *whole = &shadow->sequence->list.bytes;
        tr_field_read_whole(field, (tr_bytes){whole->data, tr_bits_size(whole)}, registry, value);
    }
}

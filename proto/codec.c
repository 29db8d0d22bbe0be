#include "proto/codec.h"

#include <math.h>

enum { CODECS_MAX = 16384, TYPE_DEPTH_MAX = 256, COUNT_ORDER = 2, LENGTH_ORDER = 4 };

#define DECODED_MEMORY_MAX ((size_t)256 << 20)

static const tr_number_bounds UNBOUNDED = {-INFINITY, INFINITY, 0};

static tr_number_bounds bounds_within(tr_number_bounds outer, const tr_property *property) {
    return (tr_number_bounds){property->has_range ? property->min : outer.min,
                              property->has_range ? property->max : outer.max,
                              property->precision > 0 ? property->precision : outer.precision};
}

static const tr_codec *find_or_build(tr_codec_set *set, const tr_type *type, tr_number_bounds bounds, unsigned depth);

static bool build_parts(tr_codec_set *set, tr_codec *codec, unsigned depth) {
    const tr_type *type = codec->type;
    if (tr_kind_is_sequence(type->kind)) {
        codec->element = find_or_build(set, type->element, codec->bounds, depth);
        if (type->kind == TR_KIND_MAP) codec->key = find_or_build(set, type->key, UNBOUNDED, depth);
        return codec->element && (codec->key || type->kind != TR_KIND_MAP);
    }
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (member->flags & TR_PROPERTY_NOT_REPLICATED) continue;
        const tr_codec *part = find_or_build(set, member->type, bounds_within(codec->bounds, member), depth);
        if (!part) return false;
        tr_vector_push(&codec->members, (tr_codec_member){member->offset, part});
    }
    return true;
}

static const tr_codec *find_or_build(tr_codec_set *set, const tr_type *type, tr_number_bounds bounds, unsigned depth) {
    for (uint32_t i = 0; i < set->codecs.count; i++) {
        const tr_codec *known = set->codecs.items[i];
        if (known->type != type || known->bounds.precision != bounds.precision) continue;
        if (known->bounds.min == bounds.min && known->bounds.max == bounds.max) return known;
    }
    if (set->codecs.count == CODECS_MAX || depth == TYPE_DEPTH_MAX) return NULL;

    /* It joins the set before its parts do, so that a type that holds itself finds it. */
    tr_codec *codec = tr_alloc(1, sizeof *codec);
    *codec = (tr_codec){.type = type, .bounds = bounds, .scalar = tr_scalar_make(type, bounds, set->clamps)};
    tr_vector_push(&set->codecs, codec);
    return build_parts(set, codec, depth + 1) ? codec : NULL;
}

const tr_codec *tr_codec_for(tr_codec_set *set, const tr_property *property) {
    return find_or_build(set, property->type, bounds_within(UNBOUNDED, property), 0);
}

void tr_codec_set_free(tr_codec_set *set) {
    for (uint32_t i = 0; i < set->codecs.count; i++) {
        tr_vector_free(&set->codecs.items[i]->members);
        free(set->codecs.items[i]);
    }
    tr_vector_free(&set->codecs);
}

bool tr_kind_is_text(tr_kind kind) {
    return kind == TR_KIND_STRING || kind == TR_KIND_TEXT || kind == TR_KIND_NAME || kind == TR_KIND_CLASS_REF;
}

const char *tr_text_of(const tr_type *type, const void *value, size_t *length) {
    if (type->kind == TR_KIND_STRING || type->kind == TR_KIND_TEXT) {
        const tr_string *string = value;
        *length = string->length;
        return string->data ? string->data : "";
    }
    const char *text = "";
    if (type->kind == TR_KIND_NAME) {
        if (((const tr_name *)value)->id) text = tr_name_text(*(const tr_name *)value);
    } else if (*(const tr_class_ref *)value) {
        text = (*(const tr_class_ref *)value)->name;
    }
    *length = *text ? strlen(text) : 0;
    return text;
}

bool tr_kind_is_sequence(tr_kind kind) {
    return (kind >= TR_KIND_FIXED_ARRAY && kind <= TR_KIND_SET) || kind == TR_KIND_MULTICAST;
}

/* Maps, sets and multicast delegates all begin with an array. */
uint32_t tr_sequence_count(const tr_type *type, const void *value) {
    return type->kind == TR_KIND_FIXED_ARRAY ? type->length : ((const tr_array *)value)->count;
}

void *tr_sequence_at(const tr_type *type, const void *sequence, uint32_t index) {
    if (type->kind == TR_KIND_MAP) return (void *)tr_map_value_at(type, sequence, index);
    if (type->kind == TR_KIND_SET) return (void *)tr_set_at(type, sequence, index);
    const void *first = type->kind == TR_KIND_FIXED_ARRAY ? sequence : ((const tr_array *)sequence)->items;
    return (char *)first + (size_t)index * type->element->size;
}

typedef struct value_encoder {
    tr_bit_writer *out;
    const tr_links *links;
    unsigned depth;
    bool is_too_deep;
} value_encoder;

static void write_value(const tr_codec *codec, const void *value, value_encoder *encoder);

static void write_item(const tr_codec *codec, const void *sequence, uint32_t index, value_encoder *encoder) {
    const tr_type *type = codec->type;
    encoder->depth++;
    if (codec->key) write_value(codec->key, tr_map_key_at(type, sequence, index), encoder);
    write_value(codec->element, tr_sequence_at(type, sequence, index), encoder);
    encoder->depth--;
}

/* A count beyond what the code can hold is far over the limit on a value's size, which the caller then finds. */
static uint32_t codable(size_t count) {
    return (uint32_t)TR_MIN(count, (1u << 27) - 1);
}

void tr_codec_write_count(const tr_codec *codec, uint32_t count, tr_bit_writer *out) {
    if (codec->type->kind != TR_KIND_FIXED_ARRAY) tr_bits_put_golomb(out, codable(count), COUNT_ORDER);
}

static void write_sequence(const tr_codec *codec, const void *value, value_encoder *encoder) {
    uint32_t count = tr_sequence_count(codec->type, value);
    if (count && codec->type->kind != TR_KIND_FIXED_ARRAY && encoder->depth >= TR_CONTAINER_DEPTH_MAX) {
        encoder->is_too_deep = true;
        count = 0;
    }
    tr_codec_write_count(codec, count, encoder->out);
    for (uint32_t i = 0; i < count; i++) write_item(codec, value, i, encoder);
}

static void write_value(const tr_codec *codec, const void *value, value_encoder *encoder) {
    if (codec->scalar.form != TR_SCALAR_NONE) {
        tr_scalar_write(&codec->scalar, tr_scalar_encode(&codec->scalar, value, encoder->links), encoder->out);
    } else if (tr_kind_is_text(codec->type->kind)) {
        size_t length;
        const char *text = tr_text_of(codec->type, value, &length);
        tr_bits_put_golomb(encoder->out, codable(length), LENGTH_ORDER);
        tr_bits_put_bytes(encoder->out, text, length);
    } else if (codec->element) {
        write_sequence(codec, value, encoder);
    } else {
        if (codec->members.count == 0) tr_bits_put(encoder->out, 0, 1);
        for (uint32_t i = 0; i < codec->members.count; i++) {
            write_value(codec->members.items[i].codec, (const char *)value + codec->members.items[i].offset, encoder);
        }
    }
}

bool tr_codec_write(const tr_codec *codec, const void *value, const tr_links *links, tr_bit_writer *out) {
    value_encoder encoder = {.out = out, .links = links};
    write_value(codec, value, &encoder);
    return !encoder.is_too_deep;
}

bool tr_codec_write_item(const tr_codec *codec, const void *sequence, uint32_t index, const tr_links *links,
                         tr_bit_writer *out) {
    value_encoder encoder = {.out = out, .links = links};
    write_item(codec, sequence, index, &encoder);
    return !encoder.is_too_deep;
}

static void read_string(tr_string *string, size_t length, tr_bit_reader *in) {
    char chunk[1024];
    tr_string_set(string, "");
    while (length > 0) {
        size_t step = TR_MIN(length, sizeof chunk);
        tr_bits_get_bytes(in, chunk, step);
        tr_string_append(string, chunk, step);
        length -= step;
    }
}

static void read_text(const tr_type *type, void *value, size_t length, tr_decoder *decoder) {
    if (type->kind == TR_KIND_STRING || type->kind == TR_KIND_TEXT) {
        read_string(value, length, &decoder->in);
        return;
    }
    tr_string text = {0};
    read_string(&text, length, &decoder->in);
    if (type->kind == TR_KIND_CLASS_REF) {
        *(tr_class_ref *)value = tr_registry_find_class(decoder->registry, tr_string_text(&text));
    } else if (tr_name_intern_untrusted(tr_string_text(&text), text.length, value, NULL) != TR_OK) {
        *(tr_name *)value = (tr_name){0};
    }
    tr_string_free(&text);
}

void tr_codec_read_text(const tr_codec *codec, void *value, tr_decoder *decoder) {
    read_text(codec->type, value, tr_bits_left(&decoder->in) / 8, decoder);
}

void tr_codec_clear(const tr_codec *codec, void *sequence) {
    if (codec->type->kind == TR_KIND_MAP) {
        tr_map_clear(codec->type, sequence);
    } else if (codec->type->kind == TR_KIND_SET) {
        tr_set_clear(codec->type, sequence);
    } else if (codec->type->kind != TR_KIND_FIXED_ARRAY) {
        tr_array_resize(codec->type, sequence, 0);
    }
}

/* Keys that quantize alike, or name objects that are gone, merge into one entry. */
static void read_keyed_item(const tr_codec *codec, void *sequence, tr_decoder *decoder) {
    const tr_codec *key_codec = codec->key ? codec->key : codec->element;
    max_align_t small[4];
    void *key = key_codec->type->size <= sizeof small ? small : tr_alloc(1, key_codec->type->size);
    tr_value_init(key_codec->type, key);
    tr_codec_read(key_codec, key, decoder);
    if (codec->key) {
        tr_codec_read(codec->element, tr_map_put(codec->type, sequence, key), decoder);
    } else {
        tr_set_add(codec->type, sequence, key);
    }
    tr_value_destroy(key_codec->type, key);
    if (key != small) free(key);
}

void tr_codec_read_item(const tr_codec *codec, void *sequence, uint32_t index, tr_decoder *decoder) {
    const tr_type *type = codec->type;
    bool is_fixed = type->kind == TR_KIND_FIXED_ARRAY;
    if (!is_fixed) decoder->memory_used += type->element->size + (type->key ? type->key->size : 0);
    if (is_fixed ? index >= type->length : decoder->depth >= TR_CONTAINER_DEPTH_MAX) decoder->in.invalid = true;
    if (decoder->memory_used > DECODED_MEMORY_MAX) decoder->in.invalid = true;
    if (tr_bits_failed(&decoder->in)) return;

    decoder->depth++;
    if (type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET) {
        read_keyed_item(codec, sequence, decoder);
    } else {
        tr_codec_read(codec->element, is_fixed ? tr_sequence_at(type, sequence, index) : tr_array_add(type, sequence),
                      decoder);
    }
    decoder->depth--;
}

void tr_codec_read(const tr_codec *codec, void *value, tr_decoder *decoder) {
    tr_bit_reader *in = &decoder->in;
    if (codec->scalar.form != TR_SCALAR_NONE) {
        tr_scalar_decode(&codec->scalar, tr_scalar_read(&codec->scalar, in), value);
    } else if (tr_kind_is_text(codec->type->kind)) {
        read_text(codec->type, value, tr_bits_get_count(in, LENGTH_ORDER, 8), decoder);
    } else if (codec->element) {
        bool is_fixed = codec->type->kind == TR_KIND_FIXED_ARRAY;
        uint32_t count = is_fixed ? codec->type->length : tr_bits_get_count(in, COUNT_ORDER, 1);
        tr_codec_clear(codec, value);
        for (uint32_t i = 0; i < count && !tr_bits_failed(in); i++) tr_codec_read_item(codec, value, i, decoder);
    } else {
        if (codec->members.count == 0) tr_bits_get(in, 1);
        for (uint32_t i = 0; i < codec->members.count && !tr_bits_failed(in); i++) {
            tr_codec_read(codec->members.items[i].codec, (char *)value + codec->members.items[i].offset, decoder);
        }
    }
}

static void rewrite_value(const tr_codec *codec, tr_id_rewriter *rewriter, bool is_key);

static void rewrite_item(const tr_codec *codec, tr_id_rewriter *rewriter, bool is_key) {
    if (codec->key) rewrite_value(codec->key, rewriter, true);
    rewrite_value(codec->element, rewriter, is_key || codec->type->kind == TR_KIND_SET);
}

static uint32_t copy_count(tr_id_rewriter *rewriter, unsigned order) {
    uint32_t count = tr_bits_get_golomb(&rewriter->in, order);
    tr_bits_put_golomb(rewriter->out, count, order);
    return count;
}

static void rewrite_value(const tr_codec *codec, tr_id_rewriter *rewriter, bool is_key) {
    if (codec->scalar.form != TR_SCALAR_NONE) {
        uint64_t code = tr_scalar_read(&codec->scalar, &rewriter->in);
        if (code && codec->scalar.form == TR_SCALAR_REF) code = rewriter->replace(rewriter->user, code, is_key);
        tr_scalar_write(&codec->scalar, code, rewriter->out);
    } else if (tr_kind_is_text(codec->type->kind)) {
        uint32_t length = copy_count(rewriter, LENGTH_ORDER);
        for (uint32_t i = 0; i < length; i++) tr_bits_put(rewriter->out, tr_bits_get(&rewriter->in, 8), 8);
    } else if (codec->element) {
        bool is_fixed = codec->type->kind == TR_KIND_FIXED_ARRAY;
        uint32_t count = is_fixed ? codec->type->length : copy_count(rewriter, COUNT_ORDER);
        for (uint32_t i = 0; i < count; i++) rewrite_item(codec, rewriter, is_key);
    } else {
        if (codec->members.count == 0) tr_bits_put(rewriter->out, tr_bits_get(&rewriter->in, 1), 1);
        for (uint32_t i = 0; i < codec->members.count; i++)
            rewrite_value(codec->members.items[i].codec, rewriter, is_key);
    }
}

void tr_codec_rewrite(const tr_codec *codec, tr_id_rewriter *rewriter) {
    rewrite_value(codec, rewriter, false);
}

void tr_codec_rewrite_item(const tr_codec *codec, tr_id_rewriter *rewriter) {
    rewrite_item(codec, rewriter, false);
}

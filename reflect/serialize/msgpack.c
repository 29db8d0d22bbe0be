#include "reflect/serialize/msgpack.h"

#include <inttypes.h>

#include "base/error_path.h"
#include "base/pack.h"
#include "reflect/value_internal.h"

/* One byte can stand for a struct whose other members are large and left out. */
enum { CLIENT_MEMORY_MAX = 16 << 20 };

static uint32_t count_members(const tr_struct *structure, uint32_t omitted_flags) {
    uint32_t count = structure->property_count;
    for (uint32_t i = 0; omitted_flags && i < structure->property_count; i++)
        count -= (structure->properties[i]->flags & omitted_flags) != 0;
    return count;
}

static void write_items(const tr_type *type, const void *value, const tr_msgpack_options *options, tr_string *out) {
    tr_sequence_view items = tr_sequence_of(type, value);
    (type->key ? tr_pack_map : tr_pack_array)(out, items.count);
    for (uint32_t i = 0; i < items.count; i++) {
        if (type->key) tr_msgpack_write(type->key, tr_sequence_key(&items, i), options, out);
        tr_msgpack_write(type->element, tr_sequence_element(&items, i), options, out);
    }
}

static void write_members(const tr_struct *structure, const void *value, const tr_msgpack_options *options,
                          tr_string *out) {
    tr_pack_array(out, count_members(structure, options->omitted_flags));
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        if (member->flags & options->omitted_flags) continue;
        tr_msgpack_write(member->type, tr_member_at(value, member), options, out);
    }
}

static void write_class(const tr_class *cls, tr_string *out) {
    if (cls) {
        tr_pack_text(out, cls->name);
    } else {
        tr_pack_nil(out);
    }
}

void tr_msgpack_write(const tr_type *type, const void *value, const tr_msgpack_options *options, tr_string *out) {
    if (type->structure) {
        write_members(type->structure, value, options, out);
    } else if (type->element) {
        write_items(type, value, options, out);
    } else if (tr_type_is_textual(type)) {
        tr_string text = tr_value_get_string(type, value);
        tr_pack_string(out, text.data, text.length);
    } else {
        switch (type->kind) {
        case TR_KIND_BOOL: tr_pack_bool(out, *(const bool *)value); break;
        case TR_KIND_UINT64: tr_pack_uint(out, *(const uint64_t *)value); break;
        case TR_KIND_FLOAT: tr_pack_float(out, *(const float *)value); break;
        case TR_KIND_DOUBLE: tr_pack_double(out, *(const double *)value); break;
        case TR_KIND_REF: tr_pack_uint(out, tr_links_id(options->links, *(const tr_ref *)value)); break;
        case TR_KIND_CLASS_REF: write_class(*(const tr_class_ref *)value, out); break;
        default: tr_pack_int(out, tr_value_get_int(type, value));
        }
    }
}

void tr_value_to_msgpack(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    tr_msgpack_write(type, value, &(tr_msgpack_options){.links = links}, out);
}

/* Input is read twice: first with a NULL value, which only checks, and then into the value. That leaves the value whole
 * after an error without the cost of a copy. */
typedef struct reader {
    tr_unpacker in;
    const tr_msgpack_options *options;
    tr_error *error;
    bool placed;
    bool is_checking;
    size_t name_cost;
    size_t memory; /* that containers take */
} reader;

static tr_status read_value(reader *from, const tr_type *type, void *value, int depth);

static tr_status expect_read(const reader *from, const tr_type *type) {
    return from->in.failed ? tr_fail(from->error, TR_ERR_TYPE, "expected %s", type->name) : TR_OK;
}

static tr_status expect_count(const reader *from, const tr_type *type, uint32_t count, uint32_t expected) {
    TR_TRY(expect_read(from, type));
    if (count == expected) return TR_OK;
    return tr_fail(from->error, TR_ERR_TYPE, "%s has %" PRIu32 " parts, not %" PRIu32, type->name, expected, count);
}

static tr_status read_integer(reader *from, const tr_type *type, void *value) {
    bool is_signed = type->flags & TR_TYPE_SIGNED;
    int64_t number = is_signed ? tr_unpack_int(&from->in) : (int64_t)tr_unpack_uint(&from->in);
    TR_TRY(expect_read(from, type));
    if (!tr_type_holds_int(type, (uint64_t)number, is_signed && number < 0)) {
        return tr_fail(from->error, TR_ERR_RANGE, "the number does not fit %s", type->name);
    }
    tr_value_set_int(type, value, number);
    return TR_OK;
}

static tr_status read_class(reader *from, const tr_type *type, tr_class_ref *cls) {
    *cls = NULL;
    if (tr_unpack_nil(&from->in)) return TR_OK;
    tr_bytes name = tr_unpack_string(&from->in);
    TR_TRY(expect_read(from, type));
    return tr_links_class(from->options->links, type, tr_bytes_chars(name), name.size, cls, from->error);
}

static tr_status read_name(reader *from, const tr_type *type, tr_name *name) {
    tr_bytes text = tr_unpack_string(&from->in);
    TR_TRY(expect_read(from, type));
    const uint64_t *client_id = from->options->client_id;
    if (!client_id) return tr_name_intern_untrusted(tr_bytes_chars(text), text.size, name, from->error);
    if (from->is_checking)
        return tr_name_check_for_client(*client_id, tr_bytes_chars(text), text.size, &from->name_cost, from->error);
    *name = tr_name_intern_for_client(*client_id, tr_bytes_chars(text), text.size);
    return TR_OK;
}

static tr_status read_plain(reader *from, const tr_type *type, void *value) {
    tr_unpacker *in = &from->in;
    switch (type->kind) {
    case TR_KIND_BOOL: *(bool *)value = tr_unpack_bool(in); break;
    case TR_KIND_FLOAT:
    case TR_KIND_DOUBLE: tr_value_set_real(type, value, tr_unpack_double(in)); break;
    case TR_KIND_NAME: return read_name(from, type, value);
    case TR_KIND_REF:
        TR_TRY(
            tr_links_ref(from->options->links, type, tr_unpack_nil(in) ? 0 : tr_unpack_uint(in), value, from->error));
        break;
    case TR_KIND_CLASS_REF: return read_class(from, type, value);
    default: return read_integer(from, type, value);
    }
    return expect_read(from, type);
}

static tr_status read_scalar(reader *from, const tr_type *type, void *value) {
    if (type->flags & TR_TYPE_PLAIN) {
        union {
            uint64_t number;
            tr_class_ref cls;
        } discarded;
        return read_plain(from, type, value ? value : &discarded);
    }
    tr_bytes text = tr_unpack_string(&from->in);
    if (value) tr_string_set_bytes(value, tr_bytes_chars(text), text.size);
    return expect_read(from, type);
}

static tr_status read_members(reader *from, const tr_type *type, void *value, int depth) {
    const tr_struct *structure = type->structure;
    TR_TRY(
        expect_count(from, type, tr_unpack_array(&from->in), count_members(structure, from->options->omitted_flags)));
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        if (member->flags & from->options->omitted_flags ||
            (from->options->nil_is_default && tr_msgpack_take_default(&from->in, member))) {
            if (value)
                tr_value_copy(member->type, tr_member_at(value, member), tr_member_at(structure->defaults, member));
            continue;
        }
        tr_status status = read_value(from, member->type, value ? tr_member_at(value, member) : NULL, depth + 1);
        if (status != TR_OK) return tr_fail_in_member(from->error, status, &from->placed, member->name);
    }
    return TR_OK;
}

static tr_status reserve(reader *from, const tr_type *type, uint32_t count) {
    from->memory += (size_t)count * (type->element->size + (type->key ? type->key->size : 0));
    if (!from->options->client_id || from->memory <= CLIENT_MEMORY_MAX) return TR_OK;
    return tr_fail(from->error, TR_ERR_LIMIT, "the value would take more than %d bytes of memory", CLIENT_MEMORY_MAX);
}

static tr_status read_elements(reader *from, const tr_type *type, void *value, int depth) {
    bool fixed = type->kind == TR_KIND_FIXED_ARRAY;
    uint32_t count = tr_unpack_array(&from->in);
    TR_TRY(expect_count(from, type, count, fixed ? type->length : count));
    if (!fixed) TR_TRY(reserve(from, type, count));
    if (value && !fixed) tr_array_resize_zeroed(type, value, count);
    tr_sequence_view items = value ? tr_sequence_of(type, value) : (tr_sequence_view){0};
    for (uint32_t i = 0; i < count; i++) {
        tr_status status = read_value(from, type->element, value ? tr_sequence_element(&items, i) : NULL, depth + 1);
        if (status != TR_OK) return tr_fail_in_item(from->error, status, &from->placed, i);
    }
    return TR_OK;
}

static tr_status read_entry(reader *from, const tr_type *type, tr_map *map, void *key, int depth) {
    TR_TRY(read_value(from, type->key ? type->key : type->element, key, depth + 1));
    void *value = map ? tr_map_put_zeroed(type, map, key) : NULL;
    return type->key ? read_value(from, type->element, value, depth + 1) : TR_OK;
}

/* Equal keys merge, as they must when several references have lapsed to null. */
static tr_status read_entries(reader *from, const tr_type *type, tr_map *map, int depth) {
    uint32_t count = type->key ? tr_unpack_map(&from->in) : tr_unpack_array(&from->in);
    tr_status status = expect_read(from, type);
    TR_TRY(reserve(from, type, count));
    if (map) tr_map_clear(type, map);
    if (count == 0) return status;

    tr_scratch scratch;
    void *key = map ? tr_scratch_begin(&scratch, type->key ? type->key : type->element) : NULL;
    for (uint32_t i = 0; i < count && status == TR_OK; i++) {
        status = read_entry(from, type, map, key, depth);
        if (status != TR_OK) tr_fail_in_item(from->error, status, &from->placed, i);
    }
    if (map) tr_scratch_end(&scratch);
    return status;
}

static tr_status read_value(reader *from, const tr_type *type, void *value, int depth) {
    if (depth > TR_DEPTH_MAX) return tr_fail(from->error, TR_ERR_LIMIT, "nested more than %d deep", TR_DEPTH_MAX);
    if (type->structure) return read_members(from, type, value, depth);
    if (type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET) return read_entries(from, type, value, depth);
    return type->element ? read_elements(from, type, value, depth) : read_scalar(from, type, value);
}

tr_status tr_msgpack_read(const tr_type *type, void *value, tr_bytes bytes, const tr_msgpack_options *options,
                          tr_error *error) {
    const reader start = {.in = tr_unpacker_make(bytes.data, bytes.size), .options = options, .error = error};
    reader checking = start, writing = start;
    checking.is_checking = true;
    TR_TRY(read_value(&checking, type, NULL, 0));
    if (!tr_unpack_finished(&checking.in)) return tr_fail(error, TR_ERR_INVALID, "bytes follow the %s", type->name);
    return read_value(&writing, type, value, 0);
}

tr_status tr_value_from_msgpack(const tr_type *type, void *value, const void *bytes, size_t size, const tr_links *links,
                                tr_error *error) {
    return tr_msgpack_read(type, value, (tr_bytes){bytes, size}, &(tr_msgpack_options){.links = links}, error);
}

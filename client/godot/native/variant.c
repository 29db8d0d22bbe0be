#include "client/godot/native/variant.h"

#include <troupe/math.h>

#include "base/memory.h"
#include "base/pack.h"

enum { DEPTH_MAX = 128 }; /* anything nested deeper becomes null */

static gd_name resize_method, size_method;

gd_name tr_godot_name(const char *ascii) {
    gd_name name;
    gd.string_name_new_with_latin1_chars(&name, ascii, false);
    return name;
}

void tr_godot_name_free(gd_name *name) {
    gd.variant_get_ptr_destructor(GD_NAME)(name);
}

void tr_variants_open(void) {
    resize_method = tr_godot_name("resize");
    size_method = tr_godot_name("size");
}

void tr_variants_close(void) {
    tr_godot_name_free(&resize_method);
    tr_godot_name_free(&size_method);
}

static void *inside(const gd_variant *variant, gd_type type) {
    return gd.variant_get_ptr_internal_getter(type)(variant);
}

bool tr_variant_bool(const gd_variant *variant) {
    return *(bool *)inside(variant, GD_BOOL);
}

int64_t tr_variant_int(const gd_variant *variant) {
    return *(int64_t *)inside(variant, GD_INT);
}

double tr_variant_float(const gd_variant *variant) {
    return *(double *)inside(variant, GD_FLOAT);
}

tr_bytes tr_variant_bytes(const gd_variant *variant) {
    gd_variant size;
    gd_call_error error;
    gd.variant_call(variant, &size_method, NULL, 0, &size, &error);
    if (tr_variant_int(&size) == 0) return (tr_bytes){(const uint8_t *)"", 0};
    return (tr_bytes){gd.packed_byte_array_operator_index_const(inside(variant, GD_BYTES), 0),
                      (size_t)tr_variant_int(&size)};
}

void tr_variant_text(const gd_variant *variant, tr_string *text) {
    const gd_string *string = inside(variant, GD_STRING);
    int64_t size = gd.string_to_utf8_chars(string, NULL, 0);
    char *bytes = tr_alloc((size_t)size + 1, 1);
    gd.string_to_utf8_chars(string, bytes, size);
    tr_string_set(text, bytes);
    free(bytes);
}

void tr_variant_from_bool(gd_variant *out, bool value) {
    gd.get_variant_from_type_constructor(GD_BOOL)(out, &value);
}

void tr_variant_from_int(gd_variant *out, int64_t value) {
    gd.get_variant_from_type_constructor(GD_INT)(out, &value);
}

void tr_variant_from_float(gd_variant *out, double value) {
    gd.get_variant_from_type_constructor(GD_FLOAT)(out, &value);
}

void tr_variant_from_transform(gd_variant *out, const double numbers[9]) {
    tr_quat turn = tr_quat_from_rotation(
        (tr_rotation){.yaw = (float)numbers[3], .pitch = (float)numbers[4], .roll = (float)numbers[5]});
    tr_vec3 x = tr_quat_rotate(turn, (tr_vec3){(float)numbers[6], 0, 0});
    tr_vec3 y = tr_quat_rotate(turn, (tr_vec3){0, 0, (float)numbers[8]});
    tr_vec3 z = tr_quat_rotate(turn, (tr_vec3){0, (float)-numbers[7], 0});
    gd_transform transform = {.rows = {{x.x, y.x, z.x}, {x.z, y.z, z.z}, {-x.y, -y.y, -z.y}},
                              .origin = {(float)numbers[0], (float)numbers[2], (float)-numbers[1]}};
    gd.get_variant_from_type_constructor(GD_TRANSFORM)(out, &transform);
}

/* Godot drops a byte order mark at the start, so text that has one is given a second. */
static void from_utf8(gd_variant *out, const char *text, size_t size) {
    static const char MARK[] = "\xEF\xBB\xBF";
    tr_string marked = {0};
    if (size >= strlen(MARK) && memcmp(text, MARK, strlen(MARK)) == 0) {
        tr_string_set(&marked, MARK);
        tr_string_append(&marked, text, size);
        text = marked.data;
        size = marked.length;
    }
    gd_string string;
    gd.string_new_with_utf8_chars_and_len2(&string, text, (int64_t)size);
    gd.get_variant_from_type_constructor(GD_STRING)(out, &string);
    gd.variant_get_ptr_destructor(GD_STRING)(&string);
    tr_string_free(&marked);
}

void tr_variant_from_text(gd_variant *out, const char *text) {
    from_utf8(out, text, strlen(text));
}

/* Makes an Array or a PackedByteArray, and gives its inside. */
static void *make_sized(gd_variant *out, gd_type type, size_t count) {
    gd_variant size, outcome;
    gd_call_error error;
    gd.variant_construct(type, out, NULL, 0, &error);
    tr_variant_from_int(&size, (int64_t)count);
    gd.variant_call(out, &resize_method, (const gd_variant *[]){&size}, 1, &outcome, &error);
    return inside(out, type);
}

void tr_variant_from_bytes(gd_variant *out, const void *bytes, size_t size) {
    void *array = make_sized(out, GD_BYTES, size);
    if (size) memcpy(gd.packed_byte_array_operator_index(array, 0), bytes, size);
}

static void unpack(gd_variant *out, tr_unpacker *in, uint32_t depth);

static void unpack_items(gd_variant *out, tr_unpacker *in, uint32_t count, uint32_t depth) {
    void *array = make_sized(out, GD_ARRAY, count);
    for (uint32_t i = 0; i < count; i++) unpack(gd.array_operator_index(array, i), in, depth + 1);
}

static void unpack_pairs(gd_variant *out, tr_unpacker *in, uint32_t count, uint32_t depth) {
    gd_call_error error;
    gd.variant_construct(GD_DICTIONARY, out, NULL, 0, &error);
    for (uint32_t i = 0; i < count; i++) {
        gd_variant key, value;
        bool was_set;
        unpack(&key, in, depth + 1);
        unpack(&value, in, depth + 1);
        gd.variant_set_keyed(out, &key, &value, &was_set);
        gd.variant_destroy(&key);
        gd.variant_destroy(&value);
    }
}

static bool is_within(uint8_t tag, uint8_t first, uint8_t last) {
    return tag >= first && tag <= last;
}

/* A value's first byte tells its type. */
static void unpack(gd_variant *out, tr_unpacker *in, uint32_t depth) {
    const uint8_t nil = 0xc0;
    uint8_t tag = in->failed || in->at == in->end || depth > DEPTH_MAX ? nil : *in->at;
    if (tag <= 0x7f || is_within(tag, 0xcc, 0xcf)) {
        tr_variant_from_int(out, (int64_t)tr_unpack_uint(in));
    } else if (tag >= 0xe0 || is_within(tag, 0xd0, 0xd3)) {
        tr_variant_from_int(out, tr_unpack_int(in));
    } else if (is_within(tag, 0xca, 0xcb)) {
        tr_variant_from_float(out, tr_unpack_double(in));
    } else if (is_within(tag, 0x90, 0x9f) || is_within(tag, 0xdc, 0xdd)) {
        unpack_items(out, in, tr_unpack_array(in), depth);
    } else if (is_within(tag, 0x80, 0x8f) || is_within(tag, 0xde, 0xdf)) {
        unpack_pairs(out, in, tr_unpack_map(in), depth);
    } else if (is_within(tag, 0xc2, 0xc3)) {
        tr_variant_from_bool(out, tr_unpack_bool(in));
    } else if (is_within(tag, 0xa0, 0xbf) || is_within(tag, 0xd9, 0xdb)) {
        tr_bytes text = tr_unpack_string(in);
        from_utf8(out, tr_bytes_chars(text), text.size);
    } else if (is_within(tag, 0xc4, 0xc6)) {
        tr_bytes bytes = tr_unpack_binary(in);
        tr_variant_from_bytes(out, bytes.data, bytes.size);
    } else {
        tr_unpack_skip(in);
        gd.variant_new_nil(out);
    }
}

void tr_variant_from_msgpack(gd_variant *out, const void *bytes, size_t size) {
    tr_unpacker in = tr_unpacker_make(bytes, size);
    uint32_t count = 0;
    for (tr_unpacker ahead = in; !ahead.failed && ahead.at != ahead.end; count++) tr_unpack_skip(&ahead);
    unpack_items(out, &in, count, 0);
}

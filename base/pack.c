#include "base/pack.h"

#include <msgpack.h>

#include "base/text.h"
#include "base/utf8.h"

static int append(void *out, const char *bytes, size_t size) {
    tr_string_append(out, bytes, size);
    return 0;
}

#define PACKER(out) (&(msgpack_packer){.data = (out), .callback = append})

void tr_pack_nil(tr_string *out) {
    msgpack_pack_nil(PACKER(out));
}

void tr_pack_bool(tr_string *out, bool value) {
    if (value) {
        msgpack_pack_true(PACKER(out));
    } else {
        msgpack_pack_false(PACKER(out));
    }
}

void tr_pack_int(tr_string *out, int64_t value) {
    msgpack_pack_int64(PACKER(out), value);
}

void tr_pack_uint(tr_string *out, uint64_t value) {
    msgpack_pack_uint64(PACKER(out), value);
}

void tr_pack_float(tr_string *out, float value) {
    msgpack_pack_float(PACKER(out), value);
}

void tr_pack_double(tr_string *out, double value) {
    msgpack_pack_double(PACKER(out), value);
}

void tr_pack_text(tr_string *out, const char *text) {
    tr_pack_string(out, text, strlen(text));
}

void tr_pack_string(tr_string *out, const char *bytes, size_t size) {
    tr_string repaired = {0};
    if (!tr_utf8_valid(bytes, size)) {
        tr_string_append_repaired(&repaired, bytes, size);
        bytes = repaired.data;
        size = repaired.length;
    }
    msgpack_pack_str(PACKER(out), size);
    tr_string_append(out, bytes, size);
    tr_string_free(&repaired);
}

void tr_pack_binary(tr_string *out, const void *bytes, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    tr_string_append(out, bytes, size);
}

void tr_pack_array(tr_string *out, uint32_t count) {
    msgpack_pack_array(PACKER(out), count);
}

void tr_pack_map(tr_string *out, uint32_t count) {
    msgpack_pack_map(PACKER(out), count);
}

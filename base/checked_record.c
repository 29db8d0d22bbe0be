#include "base/checked_record.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

enum { ARRAY_OF_TWO = 0x92, SEAL_SIZE = 2 + TR_CHECKSUM_SIZE };

static void sum(const void *bytes, size_t size, uint8_t checksum[TR_CHECKSUM_SIZE]) {
    crypto_generichash(checksum, TR_CHECKSUM_SIZE, bytes, size, NULL, 0);
}

uint32_t tr_checked_record_open(tr_string *out) {
    tr_pack_array(out, 2);
    return out->length;
}

void tr_checked_record_seal(tr_string *out, uint32_t opened) {
    uint8_t checksum[TR_CHECKSUM_SIZE];
    sum(out->data + opened, out->length - opened, checksum);
    tr_pack_binary(out, checksum, sizeof checksum);
}

void tr_checked_record_write_head(tr_string *out, const char *tag, uint32_t version, uint32_t field_count) {
    tr_pack_array(out, 3);
    tr_pack_text(out, tag);
    tr_pack_uint(out, version);
    tr_pack_map(out, field_count);
}

tr_checked_record_state tr_checked_record_take(tr_unpacker *in, tr_unpacker *item) {
    if (in->at == in->end) return TR_CHECKED_RECORD_CUT;
    if (*in->at != ARRAY_OF_TWO) return TR_CHECKED_RECORD_DAMAGED;
    tr_unpacker rest = {in->at + 1, in->end, false};
    tr_bytes bytes = tr_unpack_skip(&rest);
    if (rest.failed || rest.end - rest.at < SEAL_SIZE) return TR_CHECKED_RECORD_CUT;

    tr_bytes stated = tr_unpack_binary(&rest);
    uint8_t checksum[TR_CHECKSUM_SIZE];
    sum(bytes.data, bytes.size, checksum);
    if (stated.size != sizeof checksum || memcmp(stated.data, checksum, sizeof checksum) != 0)
        return TR_CHECKED_RECORD_DAMAGED;
    *in = rest;
    *item = tr_unpacker_make(bytes.data, bytes.size);
    return TR_CHECKED_RECORD_WHOLE;
}

static bool begins_with_tag(tr_unpacker in, const char *tag) {
    tr_unpack_tuple(&in, 2);
    tr_unpack_tuple(&in, 3);
    return tr_bytes_equal_text(tr_unpack_string(&in), tag);
}

tr_status tr_checked_record_take_head(tr_unpacker *in, const char *tag, uint32_t *version, tr_unpacker *fields,
                                      tr_error *error) {
    if (!begins_with_tag(*in, tag)) return tr_fail(error, TR_ERR_INVALID, "it does not begin as a %s file does", tag);
    tr_checked_record_state state = tr_checked_record_take(in, fields);
    if (state == TR_CHECKED_RECORD_CUT) return tr_fail(error, TR_ERR_INVALID, "it is cut short or damaged");
    if (state == TR_CHECKED_RECORD_DAMAGED)
        return tr_fail(error, TR_ERR_INVALID, "it is damaged: its checksum is wrong");
    tr_unpack_array(fields);
    tr_unpack_skip(fields);
    uint64_t stated = tr_unpack_uint(fields);
    if (stated < 1 || stated > *version) {
        return tr_fail(error, TR_ERR_VERSION, "it has version %" PRIu64 ", and this Troupe reads up to version %u",
                       stated, *version);
    }
    *version = (uint32_t)stated;
    return TR_OK;
}

tr_unpacker tr_checked_record_field(tr_unpacker fields, const char *key) {
    uint32_t count = tr_unpack_map(&fields);
    for (uint32_t i = 0; i < count && !fields.failed; i++) {
        if (tr_bytes_equal_text(tr_unpack_string(&fields), key)) return fields;
        tr_unpack_skip(&fields);
    }
    tr_unpack_require(&fields, false);
    return fields;
}

const char *tr_unpack_text(tr_unpacker *in, tr_string *text) {
    tr_bytes span = tr_unpack_string(in);
    tr_string_set_bytes(text, tr_bytes_chars(span), span.size);
    return tr_string_text(text);
}

void tr_unpack_tuple(tr_unpacker *in, uint32_t count) {
    tr_unpack_require(in, tr_unpack_array(in) == count);
}

void tr_unpack_require(tr_unpacker *in, bool holds) {
    if (!holds) *in = (tr_unpacker){in->end, in->end, true};
}

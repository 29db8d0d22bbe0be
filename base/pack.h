/* MessagePack. Writers append to a tr_string through msgpack-c. The reader is a cursor of our own, because msgpack-c
 * allocates for whatever count a stranger declares: this one allocates nothing and never reads past the end. */
#pragma once

#include <troupe/string.h>

#include "base/bytes.h"

void tr_pack_nil(tr_string *out);
void tr_pack_bool(tr_string *out, bool value);
void tr_pack_int(tr_string *out, int64_t value);
void tr_pack_uint(tr_string *out, uint64_t value);
void tr_pack_float(tr_string *out, float value);
void tr_pack_double(tr_string *out, double value);
void tr_pack_text(tr_string *out, const char *text);
/* Bytes that are not UTF-8 become U+FFFD, so that the reader accepts whatever this writes. */
void tr_pack_string(tr_string *out, const char *bytes, size_t size);
void tr_pack_binary(tr_string *out, const void *bytes, size_t size);
void tr_pack_array(tr_string *out, uint32_t count);
void tr_pack_map(tr_string *out, uint32_t count);

/* The first item that is cut short or of another type sets `failed`. From then on every read gives zero, so a caller
 * may read a whole message and check once. The bytes that a read gives lie in the input, and are never NULL. */
typedef struct tr_unpacker {
    const uint8_t *at, *end;
    bool failed;
} tr_unpacker;

tr_unpacker tr_unpacker_make(const void *bytes, size_t size);

/* Nothing failed, and nothing is left over. */
static inline bool tr_unpack_finished(const tr_unpacker *in) {
    return !in->failed && in->at == in->end;
}

/* Takes a nil if one is next. It never fails. */
bool tr_unpack_nil(tr_unpacker *in);
bool tr_unpack_bool(tr_unpacker *in);
/* Any encoding of an integer will do, if the number fits. */
int64_t tr_unpack_int(tr_unpacker *in);
uint64_t tr_unpack_uint(tr_unpacker *in);
uint32_t tr_unpack_uint32(tr_unpacker *in);
/* A float, a double or an integer. */
double tr_unpack_double(tr_unpacker *in);
/* Checked to be UTF-8. */
tr_bytes tr_unpack_string(tr_unpacker *in);
tr_bytes tr_unpack_binary(tr_unpacker *in);
/* The count of items, or of pairs. It is never more than the remaining bytes could hold. */
uint32_t tr_unpack_array(tr_unpacker *in);
uint32_t tr_unpack_map(tr_unpacker *in);
/* Passes over one item of any type and depth, and gives its bytes, such as for tr_value_from_msgpack. */
tr_bytes tr_unpack_skip(tr_unpacker *in);

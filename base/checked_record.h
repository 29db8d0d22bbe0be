/* What saves and replays are made of: MessagePack arrays of two, an item and the checksum of its bytes. A file's first
 * item is [tag, version, {fields}]. Every version keeps that much, so that damage is never taken for a newer format. */
#pragma once

#include "base/pack.h"

enum { TR_CHECKSUM_SIZE = 16 };

/* Append the item between the two. */
uint32_t tr_checked_record_open(tr_string *out);
void tr_checked_record_seal(tr_string *out, uint32_t opened);
/* Begins a first item, of which `field_count` keys and values must follow. */
void tr_checked_record_write_head(tr_string *out, const char *tag, uint32_t version, uint32_t field_count);

typedef enum tr_checked_record_state {
    TR_CHECKED_RECORD_WHOLE,
    TR_CHECKED_RECORD_CUT,
    TR_CHECKED_RECORD_DAMAGED
} tr_checked_record_state;

/* Moves `in` past a whole record, and leaves it where it was otherwise. */
tr_checked_record_state tr_checked_record_take(tr_unpacker *in, tr_unpacker *item);
/* Takes a file's first record, and gives its map. `*version` is the latest that the caller reads, and becomes the
 * file's. TR_ERR_INVALID for damage or another kind of file, TR_ERR_VERSION for a later version. */
tr_status tr_checked_record_take_head(tr_unpacker *in, const char *tag, uint32_t *version, tr_unpacker *fields,
                                      tr_error *error);
/* Reads from the value of that key, or has already failed. */
tr_unpacker tr_checked_record_field(tr_unpacker fields, const char *key);

/* Reads a string into `text`, and gives its bytes. */
const char *tr_unpack_text(tr_unpacker *in, tr_string *text);
/* Fails unless an array of that many is next. */
void tr_unpack_tuple(tr_unpacker *in, uint32_t count);
void tr_unpack_require(tr_unpacker *in, bool holds);

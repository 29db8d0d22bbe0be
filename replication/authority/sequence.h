/* A published array, map or set. Publishing lines the new items up with the old, so the game need not say what it
 * changed, and stamps each item with its tick. A delta from any baseline is then the items stamped after it. */
#pragma once

#include "replication/list.h"

typedef struct tr_tombstone {
    uint64_t key, tick;
} tr_tombstone;

typedef struct tr_sequence {
    tr_list list; /* if not keyed, it has no items and its bytes are the whole form */
    bool keyed;
    uint64_t horizon_tick;              /* a baseline before this gets every item */
    TR_VECTOR(tr_tombstone) tombstones; /* by key */
} tr_sequence;

void tr_sequence_free(tr_sequence *sequence);

/* Encodes a value, without keys yet, in place of what `fresh` holds. */
void tr_sequence_encode(tr_sequence *fresh, const tr_codec *codec, const void *value, const tr_links *links);
bool tr_sequence_equal(const tr_sequence *a, const tr_sequence *b);
/* Makes `published` hold what `fresh` does, which is used up. */
void tr_sequence_publish(tr_sequence *published, tr_sequence *fresh, uint64_t tick);

/* Roughly how many bytes a write would take. It stops counting once past `enough`. */
size_t tr_sequence_estimate(const tr_sequence *sequence, uint64_t baseline_tick, size_t enough);
/* Writes the value form, then the value. */
void tr_sequence_write(const tr_sequence *sequence, uint64_t baseline_tick, tr_bit_writer *out);
void tr_whole_write(tr_bytes whole, tr_bit_writer *out);

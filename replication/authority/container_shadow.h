/* A published array, map or set. Publishing lines the new items up with the old, so the game need not say what it
 * changed, and stamps each item with its tick. A delta from any baseline is then the items stamped after it. */
#pragma once

#include "replication/wire_container.h"

typedef struct tr_tombstone {
    uint64_t key, tick;
} tr_tombstone;

typedef TR_VECTOR(tr_tombstone) tr_tombstone_list;

typedef struct tr_container_shadow {
    tr_wire_container list; /* if not keyed, it has no items and its bytes are the whole form */
    bool keyed;
    uint64_t horizon_tick;        /* a baseline before this gets every item */
    tr_tombstone_list tombstones; /* by key */
    /* A long container of plain items, as it lay in memory. Comparing with that is far quicker than encoding. */
    tr_bit_writer raw;
} tr_container_shadow;

void tr_container_shadow_free(tr_container_shadow *sequence);

/* Encodes a value, without keys yet, in place of what `fresh` holds. False if it nests too deeply. */
bool tr_container_shadow_encode(tr_container_shadow *fresh, const tr_codec *codec, const void *value,
                                const tr_links *links);
bool tr_container_shadow_equal(const tr_container_shadow *a, const tr_container_shadow *b);
/* Makes `published` hold what `fresh` does, which is used up. */
void tr_container_shadow_publish(tr_container_shadow *published, tr_container_shadow *fresh, uint64_t tick);

/* The container's items as they lie in memory, if it is long and they are plain; else nothing. */
tr_bytes tr_container_raw(const tr_codec *codec, const void *value);
/* For a value of the same length as the published one, in which few items differ. Fills `patches` with those whose
 * wire form does, each with its index for a key. False if that is not enough to say what changed. */
bool tr_container_shadow_find_patches(const tr_container_shadow *published, const tr_codec *codec, const void *value,
                                      const tr_links *links, tr_wire_container *patches);
void tr_container_shadow_patch(tr_container_shadow *published, const tr_wire_container *patches, tr_bytes raw,
                               uint64_t tick);

/* Roughly how many bytes a write would take. It stops counting once past `enough`. */
size_t tr_container_shadow_estimate(const tr_container_shadow *sequence, uint64_t baseline_tick, size_t enough);
/* Writes the value form, then the value. */
void tr_container_shadow_write(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out);
void tr_whole_write(tr_bytes whole, tr_bit_writer *out);

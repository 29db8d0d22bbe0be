/* A published array, map or set. Publishing lines the new items up with the old, so the game need not say what it
 * changed, and stamps each item with its tick. A delta from any baseline is then the items stamped after it. */
#pragma once

#include "replication/authority/diff.h"

typedef struct tr_tombstone {
    uint64_t key, tick;
} tr_tombstone;

typedef TR_VECTOR(tr_tombstone) tr_tombstone_list;

/* The latest tick in each block of a list, so that a delta passes over the blocks that it has no use for. An empty
 * summary says nothing. */
typedef TR_VECTOR(uint64_t) tr_tick_summary;

typedef struct tr_container_shadow {
    tr_wire_container list; /* if not keyed, it has no items and its bytes are the whole form */
    bool keyed;
    uint32_t stale_references;    /* items that have gone since its references were last indexed afresh */
    uint64_t horizon_tick;        /* a baseline before this gets every item */
    tr_tombstone_list tombstones; /* by key */
    tr_tick_summary item_ticks, tombstone_ticks;
    /* A long container of plain items, as it lay in memory. Comparing with that is far quicker than encoding. */
    tr_bit_writer raw;
} tr_container_shadow;

/* How a value differs from what was published. Zeroed is empty, and its memory serves one comparison after another. */
typedef struct tr_container_change {
    tr_edit_list edits;        /* empty if the items cannot be lined up, and everything is replaced */
    tr_wire_container encoded; /* the value's items, or its whole form if it is not keyed */
    bool keyed;
    bool is_partial; /* `encoded` has only the items that the edits change or insert */
    size_t size;     /* of the value on the wire */
    tr_bytes raw;
    tr_bit_writer gathered;
    tr_wire_container tail;
    tr_tombstone_list removed;
} tr_container_change;

void tr_container_shadow_free(tr_container_shadow *sequence);
void tr_container_change_free(tr_container_change *change);

struct tr_sequence_view;

/* The items' memory, side by side. It is copied to `gathered` if there are holes among them. */
tr_bytes tr_container_raw(const struct tr_sequence_view *items, tr_bit_writer *gathered);

/* Whether the value differs on the wire from `published`, which may be NULL. One that nests too deeply does, and its
 * size is SIZE_MAX. */
bool tr_container_shadow_compare(const tr_container_shadow *published, const tr_codec *codec, const void *value,
                                 const tr_links *links, tr_container_change *change);
/* Directly after a comparison that differed. */
void tr_container_shadow_publish(tr_container_shadow *published, tr_container_change *change, uint64_t tick);

/* The first item from `index` on that changed after the baseline, or the count of items. */
uint32_t tr_container_shadow_next_changed(const tr_container_shadow *sequence, uint32_t index, uint64_t baseline_tick);
/* Roughly how many bytes a write would take. It stops counting once past `enough`. */
size_t tr_container_shadow_estimate(const tr_container_shadow *sequence, uint64_t baseline_tick, size_t enough);
/* Writes the value form, then the value. */
void tr_container_shadow_write(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out);
void tr_whole_write(tr_bytes whole, tr_bit_writer *out);

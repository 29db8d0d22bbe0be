/* Finds the edits that turn one version of a sequence into the next. */
#pragma once

#include "replication/wire_container.h"

/* Items in their wire form, or else as they lie in memory. */
typedef struct tr_diff_items {
    const tr_wire_container *wire;
    const uint8_t *raw;
    uint32_t count, stride;
} tr_diff_items;

typedef enum tr_edit_kind { TR_EDIT_KEEP, TR_EDIT_CHANGE, TR_EDIT_REMOVE, TR_EDIT_INSERT } tr_edit_kind;

/* A run of items, and where it begins in each version. */
typedef struct tr_edit {
    tr_edit_kind kind;
    uint32_t count, old_index, index;
} tr_edit;

static inline bool tr_edit_brings_items(tr_edit edit) {
    return edit.kind == TR_EDIT_CHANGE || edit.kind == TR_EDIT_INSERT;
}

typedef TR_VECTOR(tr_edit) tr_edit_list;

/* Replaces `edits` with runs that cover both versions, in order. Both must be in the same form. An insertion is never
 * next to another, not even across a removal. */
void tr_diff(const tr_diff_items *old, const tr_diff_items *fresh, tr_edit_list *edits);

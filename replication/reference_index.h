/* Who refers to an object: an index from a target's id to the properties that hold it. */
#pragma once

#include <troupe/path.h>

#include "base/u64_map.h"
#include "proto/codec.h"

/* The index's user gives it meaning: a replica's address, or a net object's index. */
typedef uintptr_t tr_ref_holder;

/* It is in two lists: its holder's, and its target's. In both, 0 is the end. */
typedef struct tr_ref_edge {
    tr_id target;
    tr_ref_holder holder;
    const tr_property *property;
    uint32_t next_of_holder, next, previous;
} tr_ref_edge;

/* Zeroed is empty. */
typedef struct tr_reference_index {
    TR_VECTOR(tr_ref_edge) edges;
    uint32_t free_edge;
    tr_u64_map first_by_target;
} tr_reference_index;

void tr_reference_index_free(tr_reference_index *index);

/* Replaces one property's edges with those of `value`. The holder keeps `first_edge`, which starts at 0. Without
 * `links`, a reference's bits are its id. A target that the value repeats gets one edge. */
void tr_reference_index_set(tr_reference_index *index, uint32_t *first_edge, tr_ref_holder holder,
                            const tr_property *property, const void *value, const tr_links *links);
/* Removes all of a holder's edges. */
/* Adds the references in one item of a sequence within the property. An edge may then be there twice. */
void tr_reference_index_add_item(tr_reference_index *index, uint32_t *first_edge, tr_ref_holder holder,
                                 const tr_property *property, tr_value sequence, uint32_t item, const tr_links *links);
void tr_reference_index_drop(tr_reference_index *index, uint32_t *first_edge);

/* The start of the target's list. */
static inline uint32_t tr_reference_index_first(const tr_reference_index *index, tr_id target) {
    uint32_t first = tr_u64_map_get(&index->first_by_target, target);
    return first == TR_NONE ? 0 : first;
}

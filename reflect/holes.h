/* Which slots of an array are holes, so that the entry at an index is found in logarithmic time while none has moved.
 * A bit marks each hole, and a Fenwick tree sums those of each group of 64 slots. Zeroed memory has no holes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/export.h"

enum { TR_HOLE_GROUP_SLOTS = 64 };

typedef struct tr_hole_group {
    uint64_t bits;
    uint32_t sum; /* the tree's node */
} tr_hole_group;

typedef struct tr_holes {
    uint32_t count;
    tr_hole_group groups[];
} tr_holes;

/* `capacity` is the array's, and a power of two. */
size_t tr_holes_size(uint32_t capacity);
void tr_holes_add(tr_holes *holes, uint32_t capacity, uint32_t slot);
/* All must lie before `end`. */
void tr_holes_clear(tr_holes *holes, uint32_t capacity, uint32_t end);
/* The slot that is no hole, and has `index` such slots before it. */
TR_INTERNAL uint32_t tr_holes_select(const tr_holes *holes, uint32_t capacity, uint32_t index);
/* The first hole from `slot` on, or `end`. */
uint32_t tr_holes_next(const tr_holes *holes, uint32_t slot, uint32_t end);

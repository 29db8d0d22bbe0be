#include "reflect/holes.h"

#include "base/memory.h"

static uint32_t groups_for(uint32_t slots) {
    return (slots + TR_HOLE_GROUP_SLOTS - 1) / TR_HOLE_GROUP_SLOTS;
}

size_t tr_holes_size(uint32_t capacity) {
    return sizeof(tr_holes) + groups_for(capacity) * sizeof(tr_hole_group);
}

static void add_to_sums(tr_holes *holes, uint32_t capacity, uint32_t group, int change) {
    for (; group < groups_for(capacity); group |= group + 1) holes->groups[group].sum += (uint32_t)change;
    holes->count += (uint32_t)change;
}

void tr_holes_add(tr_holes *holes, uint32_t capacity, uint32_t slot) {
    holes->groups[slot / TR_HOLE_GROUP_SLOTS].bits |= UINT64_C(1) << slot % TR_HOLE_GROUP_SLOTS;
    add_to_sums(holes, capacity, slot / TR_HOLE_GROUP_SLOTS, 1);
}

void tr_holes_clear(tr_holes *holes, uint32_t capacity, uint32_t end) {
    for (uint32_t group = 0; holes->count && group < groups_for(end); group++) {
        add_to_sums(holes, capacity, group, -__builtin_popcountll(holes->groups[group].bits));
        holes->groups[group].bits = 0;
    }
}

uint32_t tr_holes_select(const tr_holes *holes, uint32_t capacity, uint32_t index) {
    uint32_t group = 0;
    for (uint32_t span = groups_for(capacity) / 2; span > 0; span /= 2) {
        uint32_t entries = span * TR_HOLE_GROUP_SLOTS - holes->groups[group + span - 1].sum;
        uint32_t passes = entries <= index ? UINT32_MAX : 0;
        index -= entries & passes;
        group += span & passes;
    }
    /* Each hole at or before the place pushes it one further. */
    for (uint64_t bits = holes->groups[group].bits; bits && (uint32_t)__builtin_ctzll(bits) <= index; bits &= bits - 1)
        index++;
    return TR_MIN(group * TR_HOLE_GROUP_SLOTS + index, capacity - 1);
}

uint32_t tr_holes_next(const tr_holes *holes, uint32_t slot, uint32_t end) {
    for (; slot < end; slot += TR_HOLE_GROUP_SLOTS - slot % TR_HOLE_GROUP_SLOTS) {
        uint64_t later = holes->groups[slot / TR_HOLE_GROUP_SLOTS].bits >> slot % TR_HOLE_GROUP_SLOTS;
        if (later) return slot + (uint32_t)__builtin_ctzll(later);
    }
    return end;
}

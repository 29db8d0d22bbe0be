#include "replication/wire_container.h"

enum { SHIFT_BITS = 6 };

void tr_wire_container_clear(tr_wire_container *list) {
    list->items.count = 0;
    tr_bits_seek(&list->bytes, 0);
}

void tr_wire_container_free(tr_wire_container *list) {
    tr_vector_free(&list->items);
    tr_bits_free(&list->bytes);
}

void tr_wire_container_copy(tr_wire_container *to, const tr_wire_container *from) {
    tr_wire_container_clear(to);
    tr_bits_put_bytes(&to->bytes, from->bytes.data, tr_bits_size(&from->bytes));
    tr_vector_reserve(&to->items, from->items.count);
    to->items.count = from->items.count;
    if (from->items.count) memcpy(to->items.items, from->items.items, from->items.count * sizeof *from->items.items);
}

void tr_wire_container_append(tr_wire_container *to, const tr_wire_container *from, uint32_t first, uint32_t count) {
    if (count == 0) return;
    const tr_wire_item *source = from->items.items + first;
    uint32_t start = source->offset, shift = (uint32_t)tr_bits_size(&to->bytes) - start;
    tr_bits_put_bytes(&to->bytes, from->bytes.data + start, source[count - 1].offset + source[count - 1].size - start);
    tr_vector_reserve(&to->items, (size_t)to->items.count + count);
    tr_wire_item *added = to->items.items + to->items.count;
    for (uint32_t i = 0; i < count; i++) {
        added[i] = source[i];
        added[i].offset += shift;
    }
    to->items.count += count;
}

void tr_wire_container_truncate(tr_wire_container *list, uint32_t count) {
    if (count == list->items.count) return;
    tr_bits_seek(&list->bytes, list->items.items[count].offset);
    list->items.count = count;
}

void tr_wire_container_end_item(tr_wire_container *list, uint64_t key, uint64_t changed_tick) {
    const tr_wire_item *last = list->items.count ? &list->items.items[list->items.count - 1] : NULL;
    uint32_t offset = last ? last->offset + last->size : 0;
    tr_bits_align(&list->bytes);
    tr_vector_push(&list->items,
                   (tr_wire_item){key, changed_tick, offset, (uint32_t)tr_bits_size(&list->bytes) - offset});
}

bool tr_wire_container_items_equal(const tr_wire_container *a, uint32_t a_index, const tr_wire_container *b,
                                   uint32_t b_index) {
    const tr_wire_item *first = &a->items.items[a_index], *second = &b->items.items[b_index];
    return first->size == second->size &&
           memcmp(a->bytes.data + first->offset, b->bytes.data + second->offset, first->size) == 0;
}

bool tr_wire_container_decode(const tr_wire_container *list, const tr_codec *codec, const tr_registry *registry,
                              void *sequence) {
    tr_decoder decoder = {.registry = registry};
    tr_codec_clear(codec, sequence);
    for (uint32_t i = 0; i < list->items.count; i++) {
        decoder.in = tr_bits_reader(list->bytes.data + list->items.items[i].offset, list->items.items[i].size);
        tr_codec_read_item(codec, sequence, i, &decoder);
        if (tr_bits_failed(&decoder.in)) return false;
    }
    return true;
}

/* Gaps come from halving the step, so they end in many zeros, which are counted and not sent. */
void tr_key_write(uint64_t key, uint64_t *previous, tr_bit_writer *out) {
    uint64_t gap = key - *previous;
    *previous = key;
    tr_bits_put(out, gap == TR_KEY_STEP, 1);
    if (gap == TR_KEY_STEP) return;
    unsigned shift = (unsigned)__builtin_ctzll(gap);
    tr_bits_put(out, shift, SHIFT_BITS);
    tr_bits_put_number(out, gap >> shift >> 1);
}

uint64_t tr_key_read(uint64_t *previous, tr_bit_reader *in) {
    uint64_t gap = TR_KEY_STEP;
    if (!tr_bits_get(in, 1)) {
        unsigned shift = (unsigned)tr_bits_get(in, SHIFT_BITS);
        gap = (tr_bits_get_number(in) << 1 | 1) << shift;
    }
    if (*previous + gap < gap) in->invalid = true;
    *previous += gap;
    return *previous;
}

/* A greedy diff. Equal items are paired from both ends and then from the front. At a mismatch, a search finds the
 * nearest place where the two versions agree again, and what it skips was removed or inserted. An item that finds no
 * such place was changed. Searches that fail have a budget, so the work is linear in the number of items.
 *
 * Invariant: keys rise with position, and an item keeps its key for as long as it is paired. */
#include "replication/authority/container_shadow.h"

#include "reflect/value_internal.h"
#include "replication/record.h"

enum {
    NEAR_ITEMS = 32,      /* a search this far is always made */
    FAR_RUN = 8,          /* beyond that, so many items must agree, since among many there are more chance matches */
    FAR_FAILURES_MAX = 4, /* searches to the very end that find nothing */
    RAW_ITEMS_MIN = 32,
    RAW_BLOCK_ITEMS = 64,
    MISSES_MAX = 4,       /* after this many failed searches in a row, search only now and then */
    TOMBSTONES_MIN = 64,  /* kept even for a short sequence */
    TOMBSTONE_TICKS = 64, /* when there are too many, those older than this go first */
    ITEM_OVERHEAD = 1,
};

void tr_container_shadow_free(tr_container_shadow *sequence) {
    tr_wire_container_free(&sequence->list);
    tr_vector_free(&sequence->tombstones);
    tr_bits_free(&sequence->raw);
}

bool tr_container_shadow_encode(tr_container_shadow *fresh, const tr_codec *codec, const void *value,
                                const tr_links *links) {
    uint32_t count = tr_sequence_count(codec->type, value);
    tr_wire_container_clear(&fresh->list);
    fresh->keyed = count <= TR_KEYED_ITEMS_MAX;
    if (!fresh->keyed) return tr_codec_write(codec, value, links, &fresh->list.bytes);
    for (uint32_t i = 0; i < count; i++) {
        if (!tr_codec_write_item(codec, value, i, links, &fresh->list.bytes)) return false;
        tr_wire_container_end_item(&fresh->list, 0, 0);
    }
    return true;
}

tr_bytes tr_container_raw(const tr_codec *codec, const void *value) {
    const tr_type *type = codec->type;
    tr_sequence_view items = tr_sequence_of(type, value);
    bool is_plain = type->element->flags & TR_TYPE_PLAIN && (!type->key || type->key->flags & TR_TYPE_PLAIN);
    if (!is_plain || items.count < RAW_ITEMS_MIN) return (tr_bytes){0};
    return (tr_bytes){(const uint8_t *)items.items, (size_t)items.count * items.stride};
}

/* False if the item's size has changed. */
static bool add_patch(const tr_container_shadow *published, const tr_codec *codec, const void *value, uint32_t index,
                      const tr_links *links, tr_wire_container *patches) {
    tr_codec_write_item(codec, value, index, links, &patches->bytes);
    tr_wire_container_end_item(patches, index, 0);
    tr_wire_item patch = patches->items.items[patches->items.count - 1];
    if (tr_wire_container_items_equal(&published->list, index, patches, patches->items.count - 1)) {
        patches->items.count--;
        tr_bits_seek(&patches->bytes, patch.offset);
    }
    return patch.size == published->list.items.items[index].size;
}

bool tr_container_shadow_find_patches(const tr_container_shadow *published, const tr_codec *codec, const void *value,
                                      const tr_links *links, tr_wire_container *patches) {
    tr_bytes raw = tr_container_raw(codec, value);
    tr_wire_container_clear(patches);
    if (raw.size == 0 || raw.size != tr_bits_size(&published->raw)) return false;
    if (!published->keyed) return memcmp(raw.data, published->raw.data, raw.size) == 0;

    /* When many differ the items may have shifted, which only the diff can see. */
    uint32_t count = published->list.items.count, allowed = 1 + count / RAW_BLOCK_ITEMS;
    size_t stride = raw.size / count;
    for (uint32_t first = 0; first < count; first += RAW_BLOCK_ITEMS) {
        uint32_t end = TR_MIN(first + RAW_BLOCK_ITEMS, count);
        if (memcmp(raw.data + first * stride, published->raw.data + first * stride, (end - first) * stride) == 0)
            continue;
        for (uint32_t i = first; i < end; i++) {
            if (memcmp(raw.data + i * stride, published->raw.data + i * stride, stride) == 0) continue;
            if (allowed-- == 0 || !add_patch(published, codec, value, i, links, patches)) return false;
        }
    }
    return true;
}

void tr_container_shadow_patch(tr_container_shadow *published, const tr_wire_container *patches, tr_bytes raw,
                               uint64_t tick) {
    size_t stride = raw.size / published->list.items.count;
    for (uint32_t i = 0; i < patches->items.count; i++) {
        const tr_wire_item *patch = &patches->items.items[i];
        tr_wire_item *item = &published->list.items.items[patch->key];
        memcpy(published->list.bytes.data + item->offset, patches->bytes.data + patch->offset, patch->size);
        memcpy(published->raw.data + patch->key * stride, raw.data + patch->key * stride, stride);
        item->changed_tick = tick;
    }
}

/* Items delimit themselves, so equal bytes are equal items. */
bool tr_container_shadow_equal(const tr_container_shadow *a, const tr_container_shadow *b) {
    size_t size = tr_bits_size(&a->list.bytes);
    return a->keyed == b->keyed && size == tr_bits_size(&b->list.bytes) &&
           (size == 0 || memcmp(a->list.bytes.data, b->list.bytes.data, size) == 0);
}

/* Walks the stretch in which two versions differ. A fresh item's key stays 0 if it is new. */
typedef struct alignment {
    const tr_wire_container *old;
    tr_container_shadow *fresh; /* its tombstones collect the keys removed */
    uint32_t old_at, old_end, fresh_at, fresh_end;
    uint32_t far_failures;
    uint64_t tick;
} alignment;

static bool match_at(const alignment *a, uint32_t old_ahead, uint32_t fresh_ahead) {
    return a->old_at + old_ahead < a->old_end && a->fresh_at + fresh_ahead < a->fresh_end &&
           tr_wire_container_items_equal(a->old, a->old_at + old_ahead, &a->fresh->list, a->fresh_at + fresh_ahead);
}

/* One equal pair may be chance, so a whole run must match, unless a version ends first. */
static bool resumes_at(const alignment *a, uint32_t old_ahead, uint32_t fresh_ahead) {
    uint32_t run = TR_MAX(old_ahead, fresh_ahead) <= NEAR_ITEMS ? 2 : FAR_RUN;
    for (uint32_t i = 0; i < run; i++) {
        bool has_ended = a->old_at + old_ahead + i == a->old_end || a->fresh_at + fresh_ahead + i == a->fresh_end;
        if (has_ended) return i > 0 && (run == 2 || i > 2);
        if (!match_at(a, old_ahead + i, fresh_ahead + i)) return false;
    }
    return true;
}

/* Whether the versions agree again soon with no shift, so that the items before that were only changed. */
static bool resumes_in_place(const alignment *a) {
    for (uint32_t ahead = 2; ahead <= NEAR_ITEMS; ahead++) {
        if (resumes_at(a, ahead, ahead)) return true;
    }
    return false;
}

static void pair(alignment *a, uint32_t old_index, uint32_t fresh_index, bool changed) {
    tr_wire_item *item = &a->fresh->list.items.items[fresh_index];
    item->key = a->old->items.items[old_index].key;
    item->changed_tick = changed ? a->tick : a->old->items.items[old_index].changed_tick;
}

static void remove_old(alignment *a, uint32_t count) {
    for (; count > 0; count--) {
        tr_vector_push(&a->fresh->tombstones, (tr_tombstone){a->old->items.items[a->old_at++].key, a->tick});
    }
}

static bool skip_to_match(alignment *a) {
    uint32_t longest = TR_MAX(a->old_end - a->old_at, a->fresh_end - a->fresh_at);
    for (uint32_t ahead = 1; ahead < longest; ahead++) {
        if (ahead == NEAR_ITEMS + 1 && (a->far_failures == FAR_FAILURES_MAX || resumes_in_place(a))) return false;
        if (resumes_at(a, ahead, 0)) {
            remove_old(a, ahead);
            return true;
        }
        if (resumes_at(a, 0, ahead)) {
            a->fresh_at += ahead;
            return true;
        }
    }
    a->far_failures += longest > NEAR_ITEMS + 1;
    return false;
}

static void align(alignment *a) {
    while (match_at(a, 0, 0)) pair(a, a->old_at++, a->fresh_at++, false);
    while (a->old_at < a->old_end && a->fresh_at < a->fresh_end &&
           tr_wire_container_items_equal(a->old, a->old_end - 1, &a->fresh->list, a->fresh_end - 1)) {
        pair(a, --a->old_end, --a->fresh_end, false);
    }
    for (uint32_t misses = 0; a->old_at < a->old_end && a->fresh_at < a->fresh_end;) {
        bool equal = match_at(a, 0, 0);
        misses = equal ? 0 : misses + 1;
        bool searches = !equal && (misses <= MISSES_MAX || misses % NEAR_ITEMS == 0) && !resumes_at(a, 1, 1);
        if (!searches || !skip_to_match(a)) pair(a, a->old_at++, a->fresh_at++, !equal);
    }
    remove_old(a, a->old_end - a->old_at);
}

/* Spreads keys over a run of new items. False if the gap between its neighbours is used up. */
static bool number_run(tr_wire_container *list, uint32_t start, uint32_t end, uint64_t tick) {
    tr_wire_item *items = list->items.items;
    uint64_t span = (end - start + 1) * TR_KEY_STEP;
    uint64_t low = start > 0 ? items[start - 1].key : TR_FIRST_KEY;
    uint64_t high = end < list->items.count ? items[end].key : low + span;
    if (start == 0) low = high - span;
    if (low >= high) return false;

    uint64_t step = TR_KEY_STEP;
    while (step > 0 && step * (end - start) >= high - low) step /= 2;
    for (uint32_t i = start; i < end; i++) {
        low += step;
        items[i].key = low;
        items[i].changed_tick = tick;
    }
    return step > 0;
}

static bool number_new_items(tr_wire_container *list, uint64_t tick) {
    uint32_t start = 0;
    while (start < list->items.count) {
        uint32_t end = start;
        while (end < list->items.count && list->items.items[end].key == 0) end++;
        if (end > start && !number_run(list, start, end, tick)) return false;
        start = end + 1;
    }
    return true;
}

/* Merges from the back, in place. Of two with one key, the newer stays. */
static void add_tombstones(tr_container_shadow *published, const tr_container_shadow *fresh) {
    uint32_t old = published->tombstones.count, added = fresh->tombstones.count, total = old + added, at = total;
    if (added == 0) return;
    tr_vector_reserve(&published->tombstones, total);
    tr_tombstone *stones = published->tombstones.items;
    while (added > 0) {
        tr_tombstone next = fresh->tombstones.items[added - 1];
        if (old > 0 && stones[old - 1].key > next.key) {
            stones[--at] = stones[--old];
            continue;
        }
        if (old > 0 && stones[old - 1].key == next.key) old--;
        stones[--at] = next;
        added--;
    }
    memmove(stones + old, stones + at, (total - at) * sizeof *stones);
    published->tombstones.count = old + total - at;
}

static void forget_until(tr_container_shadow *sequence, uint64_t tick) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sequence->tombstones.count; i++) {
        tr_tombstone stone = sequence->tombstones.items[i];
        if (stone.tick > tick) {
            sequence->tombstones.items[kept++] = stone;
        } else {
            sequence->horizon_tick = TR_MAX(sequence->horizon_tick, stone.tick);
        }
    }
    sequence->tombstones.count = kept;
}

static bool track_changes(tr_container_shadow *published, tr_container_shadow *fresh, uint64_t tick) {
    fresh->tombstones.count = 0;
    align(&(alignment){.old = &published->list,
                       .fresh = fresh,
                       .old_end = published->list.items.count,
                       .fresh_end = fresh->list.items.count,
                       .tick = tick});
    if (!number_new_items(&fresh->list, tick)) return false;

    add_tombstones(published, fresh);
    uint32_t limit = TOMBSTONES_MIN + fresh->list.items.count;
    if (published->tombstones.count > limit && tick > TOMBSTONE_TICKS) forget_until(published, tick - TOMBSTONE_TICKS);
    if (published->tombstones.count > limit) forget_until(published, tick);
    return true;
}

void tr_container_shadow_publish(tr_container_shadow *published, tr_container_shadow *fresh, uint64_t tick) {
    if (!published->keyed || !fresh->keyed || !track_changes(published, fresh, tick)) {
        number_run(&fresh->list, 0, fresh->list.items.count, tick);
        published->tombstones.count = 0;
        published->horizon_tick = tick;
    }
    /* Copied, not swapped: `fresh` is as large as the largest sequence that the world has had. */
    published->keyed = fresh->keyed;
    tr_wire_container_copy(&published->list, &fresh->list);
}

size_t tr_container_shadow_estimate(const tr_container_shadow *sequence, uint64_t baseline_tick, size_t enough) {
    if (baseline_tick < sequence->horizon_tick) {
        return tr_bits_size(&sequence->list.bytes) + (size_t)sequence->list.items.count * ITEM_OVERHEAD;
    }
    size_t size = 0;
    for (uint32_t i = 0; i < sequence->tombstones.count && size <= enough; i++) {
        if (sequence->tombstones.items[i].tick > baseline_tick) size += ITEM_OVERHEAD;
    }
    for (uint32_t i = 0; i < sequence->list.items.count && size <= enough; i++) {
        const tr_wire_item *item = &sequence->list.items.items[i];
        if (item->changed_tick > baseline_tick) size += item->size + ITEM_OVERHEAD;
    }
    return size;
}

void tr_whole_write(tr_bytes whole, tr_bit_writer *out) {
    tr_bits_put(out, TR_VALUE_WHOLE, TR_FORM_BITS);
    tr_bits_put_golomb(out, (uint32_t)whole.size, TR_SIZE_ORDER);
    tr_bits_put_bytes(out, whole.data, whole.size);
}

static void write_tombstones(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out) {
    uint32_t count = 0;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < sequence->tombstones.count; i++)
        count += sequence->tombstones.items[i].tick > baseline_tick;
    tr_bits_put_golomb(out, count, 0);
    for (uint32_t i = 0; i < sequence->tombstones.count; i++) {
        tr_tombstone stone = sequence->tombstones.items[i];
        if (stone.tick > baseline_tick) tr_key_write(stone.key, &previous, out);
    }
}

static void write_items(const tr_wire_container *list, uint64_t baseline_tick, tr_bit_writer *out) {
    uint32_t count = 0, previous_size = 0;
    uint64_t previous_key = 0;
    for (uint32_t i = 0; i < list->items.count; i++) count += list->items.items[i].changed_tick > baseline_tick;
    tr_bits_put_golomb(out, count, 0);
    for (uint32_t i = 0; i < list->items.count; i++) {
        const tr_wire_item *item = &list->items.items[i];
        if (item->changed_tick <= baseline_tick) continue;
        tr_key_write(item->key, &previous_key, out);
        tr_bits_put(out, item->size == previous_size, 1);
        if (item->size != previous_size) tr_bits_put_golomb(out, item->size, TR_GAP_ORDER);
        previous_size = item->size;
        tr_bits_put_bytes(out, list->bytes.data + item->offset, item->size);
    }
}

void tr_container_shadow_write(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out) {
    if (!sequence->keyed) {
        tr_whole_write((tr_bytes){sequence->list.bytes.data, tr_bits_size(&sequence->list.bytes)}, out);
    } else if (baseline_tick < sequence->horizon_tick) {
        tr_bits_put(out, TR_VALUE_ITEMS, TR_FORM_BITS);
        write_items(&sequence->list, 0, out);
    } else {
        tr_bits_put(out, TR_VALUE_DELTA, TR_FORM_BITS);
        write_tombstones(sequence, baseline_tick, out);
        write_items(&sequence->list, baseline_tick, out);
    }
}

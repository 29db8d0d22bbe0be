/* A game may write any item through a plain pointer, so every item is compared. Plain items are compared as memory, and
 * only those that differ are encoded.
 *
 * Invariant: keys rise with position, and an item that gets a new key leaves a tombstone for the old. */
#include "replication/authority/container_shadow.h"

#include "reflect/value_internal.h"
#include "replication/record.h"

enum {
    RAW_ITEMS_MIN = 32,
    SUMMARY_BLOCK = 256,
    TOMBSTONES_MIN = 64,  /* kept even for a short sequence */
    TOMBSTONE_TICKS = 64, /* when there are too many, those older than this go first */
    ITEM_OVERHEAD = 1,
};

void tr_container_shadow_free(tr_container_shadow *sequence) {
    tr_wire_container_free(&sequence->list);
    tr_vector_free(&sequence->tombstones);
    tr_vector_free(&sequence->item_ticks);
    tr_vector_free(&sequence->tombstone_ticks);
    tr_bits_free(&sequence->raw);
}

void tr_container_change_free(tr_container_change *change) {
    tr_vector_free(&change->edits);
    tr_wire_container_free(&change->encoded);
    tr_bits_free(&change->gathered);
    tr_wire_container_free(&change->tail);
    tr_vector_free(&change->removed);
}

/* Comparing. */

static tr_bytes bytes_of(const tr_bit_writer *writer) {
    return (tr_bytes){writer->data, tr_bits_size(writer)};
}

static bool bytes_equal(tr_bytes a, tr_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

tr_bytes tr_container_raw(const tr_sequence_view *items, tr_bit_writer *gathered) {
    size_t size = (size_t)items->count * items->stride;
    if (!items->holes) return (tr_bytes){(const uint8_t *)items->items, size};
    tr_bits_reserve(gathered, size);
    tr_sequence_gather(items, gathered->data);
    return (tr_bytes){gathered->data, size};
}

static bool encode_items(const tr_codec *codec, const void *value, uint32_t first, uint32_t count,
                         const tr_links *links, tr_wire_container *out) {
    for (uint32_t i = first; i < first + count; i++) {
        if (!tr_codec_write_item(codec, value, i, links, &out->bytes)) return false;
        tr_wire_container_end_item(out, 0, 0);
    }
    return true;
}

static size_t size_of_run(const tr_wire_container *list, uint32_t first, uint32_t count) {
    const tr_wire_item *last = &list->items.items[first + count - 1];
    return last->offset + last->size - list->items.items[first].offset;
}

/* Encodes what the edits bring. False if it is all lost in rounding. */
static bool encode_edits(const tr_wire_container *old, const tr_codec *codec, const void *value, const tr_links *links,
                         tr_container_change *change) {
    bool differs = false;
    change->size = 0;
    for (uint32_t i = 0; i < change->edits.count; i++) {
        tr_edit edit = change->edits.items[i];
        uint32_t first = change->encoded.items.count;
        if (edit.kind == TR_EDIT_KEEP) change->size += size_of_run(old, edit.old_index, edit.count);
        if (tr_edit_brings_items(edit)) encode_items(codec, value, edit.index, edit.count, links, &change->encoded);
        differs |= edit.kind == TR_EDIT_REMOVE || edit.kind == TR_EDIT_INSERT;
        for (uint32_t at = 0; edit.kind == TR_EDIT_CHANGE && !differs && at < edit.count; at++)
            differs = !tr_wire_container_items_equal(old, edit.old_index + at, &change->encoded, first + at);
    }
    change->size += tr_bits_size(&change->encoded.bytes);
    return differs;
}

bool tr_container_shadow_compare(const tr_container_shadow *published, const tr_codec *codec, const void *value,
                                 const tr_links *links, tr_container_change *change) {
    tr_sequence_view items = tr_sequence_of(codec->type, value);
    bool keeps_raw = items.count >= RAW_ITEMS_MIN && tr_items_are_plain(codec->type);
    change->raw = keeps_raw ? tr_container_raw(&items, &change->gathered) : (tr_bytes){0};
    change->keyed = items.count <= TR_KEYED_ITEMS_MAX;
    change->edits.count = 0;
    tr_wire_container_clear(&change->encoded);
    bool has_raw = published && published->raw.length && change->raw.size;
    bool lines_up = published && published->keyed && change->keyed;
    change->is_partial = has_raw && lines_up;
    if (change->is_partial) {
        tr_diff(&(tr_diff_items){NULL, published->raw.data, published->list.items.count, items.stride},
                &(tr_diff_items){NULL, change->raw.data, items.count, items.stride}, &change->edits);
        return encode_edits(&published->list, codec, value, links, change);
    }
    if (has_raw && bytes_equal(change->raw, bytes_of(&published->raw))) return false;

    bool is_encoded = change->keyed ? encode_items(codec, value, 0, items.count, links, &change->encoded)
                                    : tr_codec_write(codec, value, links, &change->encoded.bytes);
    change->size = is_encoded ? tr_bits_size(&change->encoded.bytes) : SIZE_MAX;
    if (!is_encoded || !published || published->keyed != change->keyed) return true;
    /* Items delimit themselves, so equal bytes are equal items. */
    if (bytes_equal(bytes_of(&published->list.bytes), bytes_of(&change->encoded.bytes))) return false;
    if (lines_up) {
        tr_diff(&(tr_diff_items){.wire = &published->list, .count = published->list.items.count},
                &(tr_diff_items){.wire = &change->encoded, .count = items.count}, &change->edits);
    }
    return true;
}

/* Summaries. A list that fits one block has none. */

/* `ticks` is the first element's, and the others' follow `stride` bytes apart. Those before `first` are as they were.
 */
static void summarize(tr_tick_summary *summary, const uint64_t *ticks, size_t stride, uint32_t first, uint32_t count) {
    summary->count = count > SUMMARY_BLOCK ? TR_MIN(summary->count, first / SUMMARY_BLOCK) : 0;
    for (uint32_t at = summary->count * SUMMARY_BLOCK; count > SUMMARY_BLOCK && at < count; at += SUMMARY_BLOCK) {
        uint64_t latest = 0;
        for (uint32_t i = at; i < TR_MIN(at + SUMMARY_BLOCK, count); i++)
            latest = TR_MAX(latest, *(const uint64_t *)((const char *)ticks + i * stride));
        tr_vector_push(summary, latest);
    }
}

static uint32_t skip_blocks(const tr_tick_summary *summary, uint32_t index, uint64_t baseline_tick) {
    while (index / SUMMARY_BLOCK < summary->count && summary->items[index / SUMMARY_BLOCK] <= baseline_tick)
        index += SUMMARY_BLOCK - index % SUMMARY_BLOCK;
    return index;
}

uint32_t tr_container_shadow_next_changed(const tr_container_shadow *sequence, uint32_t index, uint64_t baseline_tick) {
    for (;; index++) {
        index = skip_blocks(&sequence->item_ticks, index, baseline_tick);
        if (index >= sequence->list.items.count) return sequence->list.items.count;
        if (sequence->list.items.items[index].changed_tick > baseline_tick) return index;
    }
}

static uint32_t next_tombstone(const tr_container_shadow *sequence, uint32_t index, uint64_t baseline_tick) {
    for (;; index++) {
        index = skip_blocks(&sequence->tombstone_ticks, index, baseline_tick);
        if (index >= sequence->tombstones.count) return sequence->tombstones.count;
        if (sequence->tombstones.items[index].tick > baseline_tick) return index;
    }
}

/* Keys. */

/* The widest even spacing of keys for a run of items, between its neighbours' keys; 0 if they have no room. */
static uint64_t room_for(const tr_wire_container *list, uint32_t start, uint32_t end, uint64_t *low) {
    const tr_wire_item *items = list->items.items;
    uint64_t span = (end - start + 1) * TR_KEY_STEP;
    *low = start > 0 ? items[start - 1].key : TR_FIRST_KEY;
    uint64_t high = end < list->items.count ? items[end].key : *low + span;
    if (start == 0) *low = high - span;
    uint64_t step = *low < high ? TR_KEY_STEP : 0;
    while (step > 0 && step * (end - start) >= high - *low) step /= 2;
    return step;
}

/* Gives keys to a run of new items, whose keys are 0. If there is no room, its neighbours get new keys too, in a window
 * that doubles until it is sparse enough for its size. That is Bender's order maintenance: over many insertions at one
 * place, each renumbers a logarithmic number of items. Returns where the window began. */
static uint32_t number_run(tr_wire_container *list, uint32_t start, uint32_t end, uint64_t tick,
                           tr_tombstone_list *removed) {
    tr_wire_item *items = list->items.items;
    uint64_t key, step = room_for(list, start, end, &key), step_min = 1;
    while (step < step_min) {
        uint32_t reach = (end - start + 1) / 2;
        start -= TR_MIN(reach, start);
        end = TR_MIN(end + reach, list->items.count);
        while (end < list->items.count && items[end].key == 0) end++;
        step_min = TR_MIN((uint64_t)(end - start) * 64, TR_KEY_STEP / 4);
        step = room_for(list, start, end, &key);
    }
    for (uint32_t i = start; i < end; i++) {
        if (items[i].key) tr_vector_push(removed, (tr_tombstone){items[i].key, tick});
        key += step;
        items[i].key = key;
        items[i].changed_tick = tick;
    }
    return start;
}

/* Tombstones. */

static int by_key(const void *a, const void *b) {
    const tr_tombstone *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

/* Merges from the back, in place. Of those with one key, the newest stays. Returns the first index that changed. */
static uint32_t merge_tombstones(tr_tombstone_list *list, const tr_tombstone_list *sorted) {
    uint32_t old = list->count, added = sorted->count, total = old + added, at = total;
    tr_vector_reserve(list, total);
    tr_tombstone *stones = list->items;
    while (added > 0) {
        tr_tombstone next = sorted->items[added - 1];
        if (old > 0 && stones[old - 1].key > next.key) {
            stones[--at] = stones[--old];
            continue;
        }
        if (old > 0 && stones[old - 1].key == next.key) old--;
        if (at == total || stones[at].key != next.key) stones[--at] = next;
        added--;
    }
    memmove(stones + old, stones + at, (total - at) * sizeof *stones);
    list->count = old + total - at;
    return old;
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

static void add_tombstones(tr_container_shadow *published, tr_tombstone_list *removed, uint64_t tick) {
    tr_tombstone_list *stones = &published->tombstones;
    if (removed->count == 0) return;
    qsort(removed->items, removed->count, sizeof *removed->items, by_key);
    uint32_t first = merge_tombstones(stones, removed), limit = TOMBSTONES_MIN + published->list.items.count;
    if (stones->count > limit) first = 0;
    if (stones->count > limit && tick > TOMBSTONE_TICKS) forget_until(published, tick - TOMBSTONE_TICKS);
    if (stones->count > limit) forget_until(published, tick);
    summarize(&published->tombstone_ticks, &stones->items->tick, sizeof *stones->items, first, stones->count);
}

/* Publishing. */

typedef struct publisher {
    tr_container_shadow *published;
    tr_container_change *change;
    uint64_t tick;
    uint32_t brought; /* how many items the edits so far have brought */
} publisher;

/* Where an edit's items are in `encoded`. */
static uint32_t source_of(const publisher *self, tr_edit edit) {
    return self->change->is_partial ? self->brought : edit.index;
}

static bool moves_nothing(const publisher *self, tr_edit edit) {
    if (edit.kind != TR_EDIT_CHANGE) return edit.kind == TR_EDIT_KEEP;
    for (uint32_t i = 0; i < edit.count; i++) {
        uint32_t size = self->change->encoded.items.items[source_of(self, edit) + i].size;
        if (size != self->published->list.items.items[edit.index + i].size) return false;
    }
    return true;
}

static void overwrite(publisher *self, tr_edit edit) {
    tr_container_shadow *published = self->published;
    const tr_wire_container *encoded = &self->change->encoded;
    for (uint32_t index = edit.index, from = source_of(self, edit); index < edit.index + edit.count; index++, from++) {
        if (tr_wire_container_items_equal(&published->list, index, encoded, from)) continue;
        tr_wire_item *item = &published->list.items.items[index];
        memcpy(published->list.bytes.data + item->offset, encoded->bytes.data + encoded->items.items[from].offset,
               item->size);
        item->changed_tick = self->tick;
        if (published->item_ticks.count) published->item_ticks.items[index / SUMMARY_BLOCK] = self->tick;
    }
    if (self->change->is_partial) {
        size_t stride = tr_bits_size(&published->raw) / published->list.items.count, start = edit.index * stride;
        memcpy(published->raw.data + start, self->change->raw.data + start, edit.count * stride);
    }
    self->brought += edit.count;
}

static void add_to_tail(publisher *self, tr_edit edit) {
    const tr_wire_container *old = &self->published->list, *encoded = &self->change->encoded;
    tr_wire_container *tail = &self->change->tail;
    if (edit.kind == TR_EDIT_KEEP) tr_wire_container_append(tail, old, edit.old_index, edit.count);
    for (uint32_t i = 0; edit.kind == TR_EDIT_REMOVE && i < edit.count; i++)
        tr_vector_push(&self->change->removed, (tr_tombstone){old->items.items[edit.old_index + i].key, self->tick});
    if (!tr_edit_brings_items(edit)) return;

    tr_wire_container_append(tail, encoded, source_of(self, edit), edit.count);
    tr_wire_item *added = tail->items.items + tail->items.count - edit.count;
    for (uint32_t i = 0; edit.kind == TR_EDIT_CHANGE && i < edit.count; i++) {
        const tr_wire_item *was = &old->items.items[edit.old_index + i];
        bool is_same = tr_wire_container_items_equal(old, edit.old_index + i, encoded, source_of(self, edit) + i);
        added[i].key = was->key;
        added[i].changed_tick = is_same ? was->changed_tick : self->tick;
    }
    self->brought += edit.count;
}

/* Changes are made in place up to the first edit that moves something, and the rest is built anew. Returns where the
 * rest begins. */
static uint32_t apply_edits(publisher *self) {
    tr_wire_container *list = &self->published->list, *tail = &self->change->tail;
    const tr_edit *edit = self->change->edits.items, *end = edit + self->change->edits.count;
    for (; edit < end && moves_nothing(self, *edit); edit++) {
        if (edit->kind == TR_EDIT_CHANGE) overwrite(self, *edit);
    }
    if (edit == end) return list->items.count;

    uint32_t first = edit->index;
    tr_wire_container_clear(tail);
    for (; edit < end; edit++) add_to_tail(self, *edit);
    tr_wire_container_truncate(list, first);
    tr_wire_container_append(list, tail, 0, tail->items.count);
    return first;
}

/* Returns the first index that it changed, or `first` if that is less. */
static uint32_t number_new_items(const publisher *self, uint32_t first) {
    tr_wire_container *list = &self->published->list;
    for (uint32_t i = 0; i < self->change->edits.count; i++) {
        tr_edit edit = self->change->edits.items[i];
        if (edit.kind != TR_EDIT_INSERT || list->items.items[edit.index].key) continue;
        uint32_t start = number_run(list, edit.index, edit.index + edit.count, self->tick, &self->change->removed);
        first = TR_MIN(first, start);
    }
    return first;
}

static void replace_all(tr_container_shadow *published, tr_container_change *change, uint64_t tick) {
    /* Copied, not swapped: `encoded` is as large as the largest sequence that the world has had. */
    tr_wire_container_copy(&published->list, &change->encoded);
    number_run(&published->list, 0, published->list.items.count, tick, &change->removed);
    published->keyed = change->keyed;
    published->horizon_tick = tick;
    published->tombstones.count = published->tombstone_ticks.count = 0;
}

void tr_container_shadow_publish(tr_container_shadow *published, tr_container_change *change, uint64_t tick) {
    publisher self = {published, change, tick, 0};
    tr_wire_container *list = &published->list;
    change->removed.count = 0;
    if (change->edits.count == 0) replace_all(published, change, tick);
    uint32_t moved = change->edits.count ? apply_edits(&self) : 0;
    uint32_t stamped = number_new_items(&self, moved);
    add_tombstones(published, &change->removed, tick);
    const uint64_t *ticks = list->items.count ? &list->items.items->changed_tick : NULL;
    summarize(&published->item_ticks, ticks, sizeof(tr_wire_item), stamped, list->items.count);

    size_t kept = change->is_partial ? change->raw.size / list->items.count * moved : 0;
    tr_bits_seek(&published->raw, kept);
    if (change->raw.size) tr_bits_put_bytes(&published->raw, change->raw.data + kept, change->raw.size - kept);
}

/* Writing. */

#define EACH_AFTER(index, next, sequence, tick, count) \
    for (uint32_t index = next(sequence, 0, tick); (index) < (count); (index) = next(sequence, (index) + 1, tick))
#define EACH_CHANGED(index, sequence, tick) \
    EACH_AFTER(index, tr_container_shadow_next_changed, sequence, tick, (sequence)->list.items.count)
#define EACH_TOMBSTONE(index, sequence, tick) \
    EACH_AFTER(index, next_tombstone, sequence, tick, (sequence)->tombstones.count)

size_t tr_container_shadow_estimate(const tr_container_shadow *sequence, uint64_t baseline_tick, size_t enough) {
    if (baseline_tick < sequence->horizon_tick) {
        return tr_bits_size(&sequence->list.bytes) + (size_t)sequence->list.items.count * ITEM_OVERHEAD;
    }
    size_t size = 0;
    EACH_TOMBSTONE(i, sequence, baseline_tick) {
        size += ITEM_OVERHEAD;
        if (size > enough) return size;
    }
    EACH_CHANGED(i, sequence, baseline_tick) {
        size += sequence->list.items.items[i].size + ITEM_OVERHEAD;
        if (size > enough) return size;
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
    EACH_TOMBSTONE(i, sequence, baseline_tick) count++;
    tr_bits_put_golomb(out, count, 0);
    EACH_TOMBSTONE(i, sequence, baseline_tick) tr_key_write(sequence->tombstones.items[i].key, &previous, out);
}

static void write_items(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out) {
    const tr_wire_container *list = &sequence->list;
    uint32_t count = 0, previous_size = 0;
    uint64_t previous_key = 0;
    EACH_CHANGED(i, sequence, baseline_tick) count++;
    tr_bits_put_golomb(out, count, 0);
    EACH_CHANGED(i, sequence, baseline_tick) {
        const tr_wire_item *item = &list->items.items[i];
        tr_key_write(item->key, &previous_key, out);
        tr_bits_put(out, item->size == previous_size, 1);
        if (item->size != previous_size) tr_bits_put_golomb(out, item->size, TR_GAP_ORDER);
        previous_size = item->size;
        tr_bits_put_bytes(out, list->bytes.data + item->offset, item->size);
    }
}

void tr_container_shadow_write(const tr_container_shadow *sequence, uint64_t baseline_tick, tr_bit_writer *out) {
    if (!sequence->keyed) {
        tr_whole_write(bytes_of(&sequence->list.bytes), out);
    } else if (baseline_tick < sequence->horizon_tick) {
        tr_bits_put(out, TR_VALUE_ITEMS, TR_FORM_BITS);
        write_items(sequence, 0, out);
    } else {
        tr_bits_put(out, TR_VALUE_DELTA, TR_FORM_BITS);
        write_tombstones(sequence, baseline_tick, out);
        write_items(sequence, baseline_tick, out);
    }
}

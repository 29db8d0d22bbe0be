/* Keeps the old values while a record is applied, and then tells the listener what differs. */
#include "replication/replica/internal.h"

void tr_changes_open(tr_replica_set *set, const tr_replica_entry *entry, const tr_property *property) {
    tr_change_set *changed = &set->changed;
    if (!set->options.listener.on_update) return;
    if (changed->old_object_size < entry->replica.cls->size) {
        changed->old_object_size = entry->replica.cls->size;
        changed->old_object = tr_realloc(changed->old_object, changed->old_object_size, 1);
    }
    void *old_value = (char *)changed->old_object + property->offset;
    memset(old_value, 0, property->type->size);
    tr_value_copy(property->type, old_value, tr_entry_at(entry, property->offset));
    tr_vector_push(&changed->changes, (tr_change){.property = property, .old_value = old_value});
}

void tr_changes_add_item(tr_replica_set *set, tr_item_change item) {
    tr_change_set *changed = &set->changed;
    if (!set->options.listener.on_update) return;
    tr_vector_push(&changed->items, item);
    changed->changes.items[changed->changes.count - 1].item_count++;
}

static void add(tr_change_set *changed, tr_item_event event, uint32_t old_index, uint32_t index) {
    tr_vector_push(&changed->items, (tr_item_change){event, old_index, index});
}

static bool elements_equal(const tr_type *type, const tr_array *a, uint32_t a_index, const tr_array *b,
                           uint32_t b_index) {
    return tr_value_equal(type->element, tr_array_at(type, a, a_index), tr_array_at(type, b, b_index));
}

static void compare_arrays(tr_change_set *changed, const tr_type *type, const tr_array *old, const tr_array *new) {
    uint32_t old_end = old->count, end = new->count;
    while (old_end > 0 && end > 0 && elements_equal(type, old, old_end - 1, new, end - 1)) old_end--, end--;
    for (uint32_t i = end; i < old_end; i++) add(changed, TR_ITEM_REMOVED, i, TR_NO_INDEX);
    for (uint32_t i = 0; i < end; i++) {
        if (i >= old_end) {
            add(changed, TR_ITEM_ADDED, TR_NO_INDEX, i);
        } else if (!elements_equal(type, old, i, new, i)) {
            add(changed, TR_ITEM_CHANGED, i, i);
        }
    }
}

static void compare_sets(tr_change_set *changed, const tr_type *type, const tr_set *old, const tr_set *new) {
    for (uint32_t i = 0; i < tr_set_count(old); i++) {
        if (!tr_set_has(type, new, tr_set_at(type, old, i))) add(changed, TR_ITEM_REMOVED, i, TR_NO_INDEX);
    }
    for (uint32_t i = 0; i < tr_set_count(new); i++) {
        if (!tr_set_has(type, old, tr_set_at(type, new, i))) add(changed, TR_ITEM_ADDED, TR_NO_INDEX, i);
    }
}

static uint32_t index_of_value(const tr_type *type, const tr_map *map, const char *value) {
    const char *first = tr_map_value_at(type, map, 0);
    return value == first ? 0 : (uint32_t)((value - first) / ((const char *)tr_map_value_at(type, map, 1) - first));
}

static void compare_maps(tr_change_set *changed, const tr_type *type, const tr_map *old, const tr_map *new) {
    for (uint32_t i = 0; i < tr_map_count(old); i++) {
        if (!tr_map_find(type, new, tr_map_key_at(type, old, i))) add(changed, TR_ITEM_REMOVED, i, TR_NO_INDEX);
    }
    for (uint32_t i = 0; i < tr_map_count(new); i++) {
        const void *before = tr_map_find(type, old, tr_map_key_at(type, new, i));
        if (!before) {
            add(changed, TR_ITEM_ADDED, TR_NO_INDEX, i);
        } else if (!tr_value_equal(type->element, before, tr_map_value_at(type, new, i))) {
            add(changed, TR_ITEM_CHANGED, index_of_value(type, old, before), i);
        }
    }
}

/* A delta tells of an item that only got a new key as removed and added. So if it has both kinds of event, or there was
 * no delta, comparing the arrays may give a shorter list than the one from `first` on. */
static void prefer_comparison(tr_change_set *changed, uint32_t first, const tr_type *type, const tr_array *old,
                              const tr_array *new) {
    uint32_t end = changed->items.count, removed = 0;
    while (first + removed < end && changed->items.items[first + removed].event == TR_ITEM_REMOVED) removed++;
    if (end > first && (removed == 0 || old->count - removed == new->count)) return;
    compare_arrays(changed, type, old, new);
    uint32_t found = changed->items.count - end;
    bool is_better = end == first || found + 2 < end - first;
    if (is_better && found)
        memmove(changed->items.items + first, changed->items.items + end, found * sizeof(tr_item_change));
    changed->items.count = is_better ? first + found : end;
}

/* Appends a change's items, removed ones first. `known` is where those that a delta gave start. */
static void list_items(tr_change_set *changed, tr_change *change, uint32_t known, const void *value) {
    const tr_type *type = change->property->type;
    uint32_t first = changed->items.count;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = known; i < known + change->item_count; i++) {
            tr_item_change item = changed->items.items[i];
            if ((item.event == TR_ITEM_REMOVED) == (pass == 0)) tr_vector_push(&changed->items, item);
        }
    }
    if (type->kind == TR_KIND_ARRAY) prefer_comparison(changed, first, type, change->old_value, value);
    if (type->kind == TR_KIND_SET) compare_sets(changed, type, change->old_value, value);
    if (type->kind == TR_KIND_MAP) compare_maps(changed, type, change->old_value, value);
    change->item_count = changed->items.count - first;
}

static void keep_real_changes(tr_change_set *changed, const tr_replica_entry *entry) {
    uint32_t kept = 0, known = 0, first_listed = changed->items.count;
    for (uint32_t i = 0; i < changed->changes.count; i++) {
        tr_change change = changed->changes.items[i];
        const void *value = tr_entry_at(entry, change.property->offset);
        known += change.item_count;
        if (tr_value_equal(change.property->type, change.old_value, value)) {
            tr_value_destroy(change.property->type, (void *)change.old_value);
            continue;
        }
        list_items(changed, &change, known - change.item_count, value);
        changed->changes.items[kept++] = change;
    }
    changed->changes.count = kept;
    for (uint32_t i = 0; i < kept; i++) {
        if (changed->changes.items[i].item_count) changed->changes.items[i].items = changed->items.items + first_listed;
        first_listed += changed->changes.items[i].item_count;
    }
}

/* Only the pose can be out of place. */
static void sort_by_declaration(tr_change *changes, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        tr_change moving = changes[i];
        uint32_t at = i;
        for (; at > 0 && changes[at - 1].property->index > moving.property->index; at--) changes[at] = changes[at - 1];
        changes[at] = moving;
    }
}

void tr_changes_report(tr_replica_set *set, tr_replica_entry *entry) {
    tr_change_set *changed = &set->changed;
    const tr_replica_set_listener *listener = &set->options.listener;
    if (entry) {
        keep_real_changes(changed, entry);
        sort_by_declaration(changed->changes.items, changed->changes.count);
        if (changed->changes.count)
            listener->on_update(listener->user, &entry->replica, changed->changes.items, changed->changes.count);
    }
    for (uint32_t i = 0; i < changed->changes.count; i++) {
        tr_value_destroy(changed->changes.items[i].property->type, (void *)changed->changes.items[i].old_value);
    }
    changed->changes.count = changed->items.count = 0;
}

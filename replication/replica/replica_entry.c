/* Making, finding and ending replicas. */
#include "replication/replica/internal.h"

/* Processors fetch lines in aligned pairs, so an entry's two hot lines are placed to make such a pair. */
enum { CHUNK_SIZE = 16 * 1024, LINE_PAIR = 2 * TR_CACHE_LINE };

static tr_replica_entry *take_memory(tr_replica_set *set, const tr_layout *layout) {
    tr_entry_pool *pool = &set->pool;
    if (!pool->spare_by_layout) {
        pool->spare_by_layout = tr_alloc(tr_schema_layout_count(set->info.schema), sizeof *pool->spare_by_layout);
    }
    tr_replica_entry *spare = pool->spare_by_layout[layout->index];
    if (spare) {
        pool->spare_by_layout[layout->index] = spare->next_spare;
        return spare;
    }
    size_t size = (offsetof(tr_replica_entry, object) + layout->cls->size + LINE_PAIR - 1) & ~(size_t)(LINE_PAIR - 1);
    if (!pool->unused || size > (size_t)(pool->end - pool->unused)) {
        char *chunk = tr_alloc_lines(1, TR_MAX(size, CHUNK_SIZE) + TR_CACHE_LINE);
        tr_vector_push(&pool->chunks, chunk);
        pool->unused = chunk + ((uintptr_t)chunk + offsetof(tr_replica_entry, replica)) % LINE_PAIR;
        pool->end = pool->unused + TR_MAX(size, CHUNK_SIZE);
    }
    pool->unused += size;
    return (tr_replica_entry *)(pool->unused - size);
}

void tr_entry_pool_free(tr_entry_pool *pool) {
    while (pool->chunks.count) free(tr_vector_pop(&pool->chunks));
    tr_vector_free(&pool->chunks);
    free(pool->spare_by_layout);
}

tr_replica_entry *tr_entry_create(tr_replica_set *set, const tr_layout *layout, tr_id id) {
    tr_replica_entry *entry = take_memory(set, layout);
    memset(entry, 0, offsetof(tr_replica_entry, object));
    tr_object *object = tr_entry_at(entry, 0);
    tr_object_init(layout->cls, object);
    object->ref.bits = id;
    entry->replica = (tr_replica){.id = id, .cls = layout->cls, .object = object};
    entry->layout = layout;
    entry->index = set->entries.count;
    tr_vector_push(&set->entries, entry);
    tr_u64_map_put(&set->index_by_id, id, entry->index);
    set->info.replicas++;
    return entry;
}

void tr_entry_destroy(tr_replica_set *set, tr_replica_entry *entry) {
    tr_replica_entry *last = set->entries.items[set->entries.count - 1];
    last->index = entry->index;
    tr_u64_map_swap_remove(&set->index_by_id, entry->replica.id, last->replica.id);
    tr_vector_swap_remove(&set->entries, entry->index);
    set->info.replicas--;

    tr_reference_index_drop(&set->references, &entry->first_edge);
    for (uint32_t i = 0; entry->containers && i < entry->layout->sequence_count; i++)
        tr_wire_container_free(&entry->containers[i]);
    tr_object_deinit(tr_entry_at(entry, 0));
    free(entry->containers);
    tr_pose_history_end(&entry->history, &set->histories);
    entry->next_spare = set->pool.spare_by_layout[entry->layout->index];
    set->pool.spare_by_layout[entry->layout->index] = entry;
}

void tr_entry_remove(tr_replica_set *set, tr_replica_entry *entry, tr_removal reason) {
    const tr_replica_set_listener *listener = &set->options.listener;
    if (reason == TR_REMOVAL_TORN_OFF && set->options.keep_torn_off) {
        entry->replica.torn_off = true;
        if (listener->on_torn_off) listener->on_torn_off(listener->user, &entry->replica);
        return;
    }
    tr_id id = entry->replica.id;
    if (listener->on_remove) listener->on_remove(listener->user, &entry->replica, reason);
    tr_entry_destroy(set, entry);
    tr_references_notify(set, id);
}

/* It goes once no callback is running. */
void tr_replica_set_discard(tr_replica_set *set, tr_replica *torn_off) {
    if (torn_off->torn_off) tr_vector_push(&set->discarded, torn_off->id);
}

tr_replica *tr_replica_set_find(const tr_replica_set *set, tr_id id) {
    uint32_t index = tr_u64_map_get(&set->index_by_id, id);
    return index == TR_NONE ? NULL : &set->entries.items[index]->replica;
}

tr_replica *tr_replica_set_next(const tr_replica_set *set, uint32_t *cursor) {
    return *cursor < set->entries.count ? &set->entries.items[(*cursor)++]->replica : NULL;
}

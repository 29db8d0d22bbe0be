/* Making, finding and ending replicas. */
#include "replication/replica/state.h"

/* Processors fetch lines in aligned pairs, so a copy's two busy lines are placed to make one. */
enum { CHUNK_SIZE = 16 * 1024, LINE_PAIR = 2 * TR_CACHE_LINE };

static tr_copy *take_memory(tr_replica_set *mirror, const tr_layout *layout) {
    tr_copy_pool *pool = &mirror->pool;
    if (!pool->spare_by_layout) {
        pool->spare_by_layout = tr_alloc(tr_schema_layout_count(mirror->info.schema), sizeof *pool->spare_by_layout);
    }
    tr_copy *spare = pool->spare_by_layout[layout->index];
    if (spare) {
        pool->spare_by_layout[layout->index] = spare->next_spare;
        return spare;
    }
    size_t size = (offsetof(tr_copy, object) + layout->cls->size + LINE_PAIR - 1) & ~(size_t)(LINE_PAIR - 1);
    if (!pool->unused || size > (size_t)(pool->end - pool->unused)) {
        char *chunk = tr_alloc_lines(1, TR_MAX(size, CHUNK_SIZE) + TR_CACHE_LINE);
        tr_vector_push(&pool->chunks, chunk);
        pool->unused = chunk + ((uintptr_t)chunk + offsetof(tr_copy, replica)) % LINE_PAIR;
        pool->end = pool->unused + TR_MAX(size, CHUNK_SIZE);
    }
    pool->unused += size;
    return (tr_copy *)(pool->unused - size);
}

void tr_copy_pool_free(tr_copy_pool *pool) {
    while (pool->chunks.count) free(tr_vector_pop(&pool->chunks));
    tr_vector_free(&pool->chunks);
    free(pool->spare_by_layout);
}

tr_copy *tr_copy_create(tr_replica_set *mirror, const tr_layout *layout, tr_id id) {
    tr_copy *copy = take_memory(mirror, layout);
    memset(copy, 0, offsetof(tr_copy, object));
    tr_object *object = tr_copy_at(copy, 0);
    tr_object_init(layout->cls, object);
    object->ref.bits = id;
    copy->replica = (tr_replica){.id = id, .cls = layout->cls, .object = object};
    copy->layout = layout;
    copy->index = mirror->copies.count;
    tr_vector_push(&mirror->copies, copy);
    tr_u64_map_put(&mirror->index_by_id, id, copy->index);
    mirror->info.replicas++;
    return copy;
}

void tr_copy_destroy(tr_replica_set *mirror, tr_copy *copy) {
    tr_copy *last = mirror->copies.items[mirror->copies.count - 1];
    last->index = copy->index;
    tr_u64_map_put(&mirror->index_by_id, last->replica.id, last->index);
    tr_u64_map_remove(&mirror->index_by_id, copy->replica.id);
    tr_vector_swap_remove(&mirror->copies, copy->index);
    mirror->info.replicas--;

    tr_references_drop(mirror, copy);
    for (uint32_t i = 0; copy->lists && i < copy->layout->sequence_count; i++) tr_list_free(&copy->lists[i]);
    tr_object_deinit(tr_copy_at(copy, 0));
    free(copy->lists);
    tr_pose_history_end(&copy->history, &mirror->histories);
    copy->next_spare = mirror->pool.spare_by_layout[copy->layout->index];
    mirror->pool.spare_by_layout[copy->layout->index] = copy;
}

void tr_copy_remove(tr_replica_set *mirror, tr_copy *copy, tr_removal reason) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    if (reason == TR_REMOVAL_TORN_OFF && mirror->options.keep_torn_off) {
        copy->replica.torn_off = true;
        if (listener->on_torn_off) listener->on_torn_off(listener->user, &copy->replica);
        return;
    }
    tr_id id = copy->replica.id;
    if (listener->on_remove) listener->on_remove(listener->user, &copy->replica, reason);
    tr_copy_destroy(mirror, copy);
    tr_references_notify(mirror, id);
}

/* It goes once no callback is running. */
void tr_replica_set_discard(tr_replica_set *mirror, tr_replica *torn_off) {
    if (torn_off->torn_off) tr_vector_push(&mirror->discarded, torn_off->id);
}

tr_replica *tr_replica_set_find(const tr_replica_set *mirror, tr_id id) {
    uint32_t index = tr_u64_map_get(&mirror->index_by_id, id);
    return index == TR_NONE ? NULL : &mirror->copies.items[index]->replica;
}

tr_replica *tr_replica_set_next(const tr_replica_set *mirror, uint32_t *cursor) {
    return *cursor < mirror->copies.count ? &mirror->copies.items[(*cursor)++]->replica : NULL;
}

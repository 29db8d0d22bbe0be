#include "reflect/pool.h"

#include "reflect/records.h"

/* A spare block is poisoned, so that AddressSanitizer catches a pointer kept past its object's end. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum { SLAB_BYTES_MAX = 64 << 10 };

static tr_size_pool *pool_for(tr_pools *pools, uint32_t size) {
    uint32_t index = tr_u64_map_get(&pools->by_size, size);
    if (index == TR_NONE) {
        index = pools->pools.count;
        tr_u64_map_put(&pools->by_size, size, index);
        tr_vector_push(&pools->pools, (tr_size_pool){0});
    }
    return &pools->pools.items[index];
}

/* Slabs start small and double, so that a class with one object takes little. */
static void add_slab(tr_pools *pools, tr_size_pool *pool, uint32_t size) {
    uint32_t count = TR_MAX(TR_MIN(pool->block_count, SLAB_BYTES_MAX / size), 1);
    char *slab = tr_alloc_aligned((size_t)count * size, TR_ALIGN_MAX);
    tr_vector_push(&pools->slabs, slab);
    pool->block_count += count;
    while (count--) tr_vector_push(&pool->spare, slab + (size_t)count * size);
}

void *tr_pools_take(tr_pools *pools, uint32_t size) {
    tr_size_pool *pool = pool_for(pools, size);
    if (pool->spare.count == 0) add_slab(pools, pool, size);
    void *block = tr_vector_pop(&pool->spare);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

void tr_pools_give(tr_pools *pools, void *block, uint32_t size) {
    tr_size_pool *pool = pool_for(pools, size);
    tr_vector_push(&pool->spare, block);
    ASAN_POISON_MEMORY_REGION(block, size);
}

void tr_pools_free(tr_pools *pools) {
    for (uint32_t i = 0; i < pools->slabs.count; i++) free(pools->slabs.items[i]);
    for (uint32_t i = 0; i < pools->pools.count; i++) tr_vector_free(&pools->pools.items[i].spare);
    tr_vector_free(&pools->slabs);
    tr_vector_free(&pools->pools);
    tr_u64_map_free(&pools->by_size);
}

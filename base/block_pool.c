#include "base/block_pool.h"

#include <assert.h>

/* A spare block is poisoned, so that AddressSanitizer catches a pointer that was kept too long. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum { SLAB_BYTES_MAX = 64 << 10 };

/* Slabs start small and double, so that a pool with one block takes little. */
static void add_slab(tr_block_pool *pool, size_t size) {
    uint32_t count = (uint32_t)TR_MAX(TR_MIN(pool->block_count, SLAB_BYTES_MAX / size), 1);
    char *slab = tr_alloc_aligned(count * size, TR_ALIGN_MAX);
    tr_vector_push(&pool->slabs, slab);
    pool->block_size = (uint32_t)size;
    pool->block_count += count;
    tr_vector_reserve(&pool->spare, pool->block_count);
    for (uint32_t i = count; i-- > 0;) tr_vector_push(&pool->spare, slab + i * size);
}

void *tr_block_take(tr_block_pool *pool, size_t size) {
    assert(size > 0 && (pool->block_count == 0 || size == pool->block_size));
    if (pool->spare.count == 0) add_slab(pool, size);
    void *block = tr_vector_pop(&pool->spare);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

void tr_block_give(tr_block_pool *pool, void *block) {
    assert(pool->spare.count < pool->block_count);
    tr_vector_push(&pool->spare, block);
    ASAN_POISON_MEMORY_REGION(block, pool->block_size);
}

void tr_block_pool_free(tr_block_pool *pool) {
    for (uint32_t i = 0; i < pool->slabs.count; i++) free(pool->slabs.items[i]);
    tr_vector_free(&pool->slabs);
    tr_vector_free(&pool->spare);
    *pool = (tr_block_pool){0};
}

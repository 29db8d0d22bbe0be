/* Blocks of one size, kept for reuse so that steady play allocates nothing. Zeroed is empty. */
#pragma once

#include "base/memory.h"

typedef TR_VECTOR(void *) tr_block_pool;

/* A new block is zeroed; a reused one is as it was given back. */
static inline void *tr_block_take(tr_block_pool *pool, size_t size) {
    return pool->count ? tr_vector_pop(pool) : tr_alloc(1, size);
}

static inline void tr_block_give(tr_block_pool *pool, void *block) {
    tr_vector_push(pool, block);
}

static inline void tr_block_pool_free(tr_block_pool *pool) {
    while (pool->count) free(tr_vector_pop(pool));
    tr_vector_free(pool);
}

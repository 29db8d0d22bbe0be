/* Blocks of one size, cut from slabs and kept for reuse, so that steady play allocates nothing. Zeroed is empty. */
#pragma once

#include "base/memory.h"

typedef struct tr_block_pool {
    TR_VECTOR(void *) spare;
    TR_VECTOR(void *) slabs;
    uint32_t block_size, block_count;
} tr_block_pool;

/* `size` is the same in every call. The block is aligned for any type of that size, and never moves. A new block is
 * zeroed; a reused one is as it was given back. */
void *tr_block_take(tr_block_pool *pool, size_t size);
void tr_block_give(tr_block_pool *pool, void *block);
/* Frees every block, given back or not. */
void tr_block_pool_free(tr_block_pool *pool);

/* Memory for objects: slabs of equal blocks, by size. A block is reused, and goes back only when the pools do. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"

typedef struct tr_size_pool {
    TR_VECTOR(void *) spare;
    uint32_t block_count;
} tr_size_pool;

/* Zeroed is empty. */
typedef struct tr_pools {
    tr_u64_map by_size;
    TR_VECTOR(tr_size_pool) pools;
    TR_VECTOR(void *) slabs;
} tr_pools;

/* Aligned for any type of that size. The contents are left over. */
void *tr_pools_take(tr_pools *pools, uint32_t size);
void tr_pools_give(tr_pools *pools, void *block, uint32_t size);
void tr_pools_free(tr_pools *pools);

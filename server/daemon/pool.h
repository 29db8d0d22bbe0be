/* Threads that share out one loop at a time. The caller works too, as worker 0. */
#pragma once

#include <troupe/status.h>

typedef struct tr_pool tr_pool;

typedef struct tr_job {
    /* Does items `begin` up to `end`. Calls with the same `worker` never overlap. */
    void (*run)(void *context, uint32_t worker, uint32_t begin, uint32_t end);
    void *context;
    uint32_t count, chunk;
} tr_job;

tr_pool *tr_pool_create(uint32_t workers, tr_error *error);
void tr_pool_destroy(tr_pool *pool);
/* Returns when every item is done, and what the workers wrote is visible. */
void tr_pool_run(tr_pool *pool, tr_job job);

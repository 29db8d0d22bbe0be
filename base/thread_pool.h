/* Threads that share out one loop at a time. The caller works too, as worker 0. */
#pragma once

#include <troupe/status.h>

typedef struct tr_thread_pool tr_thread_pool;

typedef struct tr_parallel_for {
    /* Does items `begin` up to `end`. Calls with the same `worker` never overlap. */
    void (*run)(void *context, uint32_t worker, uint32_t begin, uint32_t end);
    void *context;
    uint32_t count, chunk;
} tr_parallel_for;

tr_thread_pool *tr_thread_pool_create(uint32_t workers, tr_error *error);
void tr_thread_pool_destroy(tr_thread_pool *pool);
/* Returns when every item is done, and what the workers wrote is visible. */
void tr_thread_pool_run(tr_thread_pool *pool, tr_parallel_for job);

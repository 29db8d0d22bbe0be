#include "base/thread_pool.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/prefetch.h"

/* A job is cut into a share for each worker, who helps with the others' only when its own is done. So items stay with
 * one worker from job to job, and in its processor's cache. */
typedef struct share {
    _Alignas(TR_CACHE_LINE) atomic_uint next_chunk;
    uint32_t end_chunk;
} share;

struct tr_thread_pool {
    TR_VECTOR(pthread_t) threads;
    share *shares;
    uint32_t share_count;
    pthread_mutex_t mutex; /* guards all below */
    pthread_cond_t posted, finished;
    tr_parallel_for job;
    uint32_t named, busy;
    uint32_t openings; /* how many more threads may join the job */
    bool closing;
};

static void work(tr_thread_pool *pool, tr_parallel_for job, uint32_t worker) {
    for (uint32_t turn = 0; turn < pool->share_count; turn++) {
        share *part = &pool->shares[(worker + turn) % pool->share_count];
        uint32_t chunk = atomic_fetch_add(&part->next_chunk, 1);
        while (chunk < part->end_chunk) {
            job.run(job.context, worker, chunk * job.chunk, TR_MIN((chunk + 1) * job.chunk, job.count));
            chunk = atomic_fetch_add(&part->next_chunk, 1);
        }
    }
}

static void *serve(void *context) {
    tr_thread_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    uint32_t worker = ++pool->named;
    while (!pool->closing) {
        if (pool->openings == 0) {
            pthread_cond_wait(&pool->posted, &pool->mutex);
            continue;
        }
        tr_parallel_for job = pool->job;
        pool->openings--;
        pool->busy++;
        pthread_mutex_unlock(&pool->mutex);
        work(pool, job, worker);
        pthread_mutex_lock(&pool->mutex);
        pool->openings = 0;
        if (--pool->busy == 0) pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

tr_thread_pool *tr_thread_pool_create(uint32_t workers, tr_error *error) {
    tr_thread_pool *pool = tr_alloc(1, sizeof *pool);
    pool->share_count = TR_MAX(workers, 1);
    pool->shares = tr_alloc_lines(pool->share_count, sizeof *pool->shares);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    while (pool->threads.count + 1 < workers) {
        pthread_t thread;
        errno = pthread_create(&thread, NULL, serve, pool);
        if (errno != 0) {
            tr_fail(error, TR_ERR_LIMIT, "cannot start %u threads: %m", workers);
            tr_thread_pool_destroy(pool);
            return NULL;
        }
        pthread_setname_np(thread, "troupe-worker");
        tr_vector_push(&pool->threads, thread);
    }
    return pool;
}

void tr_thread_pool_destroy(tr_thread_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->threads.count; i++) pthread_join(pool->threads.items[i], NULL);
    pthread_cond_destroy(&pool->posted);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->mutex);
    tr_vector_free(&pool->threads);
    free(pool->shares);
    free(pool);
}

static void post(tr_thread_pool *pool, tr_parallel_for job, uint32_t helpers) {
    pthread_mutex_lock(&pool->mutex);
    pool->job = job;
    pool->openings = helpers;
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < helpers; i++) pthread_cond_signal(&pool->posted);
}

/* A thread that has not woken by now is not waited for. */
static void await(tr_thread_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->openings = 0;
    while (pool->busy > 0) pthread_cond_wait(&pool->finished, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

void tr_thread_pool_run(tr_thread_pool *pool, tr_parallel_for job) {
    assert(job.chunk > 0);
    if (job.count == 0) return;
    uint64_t chunks = (job.count - 1) / job.chunk + 1;
    for (uint32_t i = 0, count = pool->share_count; i < count; i++) {
        atomic_store(&pool->shares[i].next_chunk, (uint32_t)((chunks * i + count - 1) / count));
        pool->shares[i].end_chunk = (uint32_t)((chunks * (i + 1) + count - 1) / count);
    }
    uint32_t helpers = (uint32_t)TR_MIN(chunks - 1, pool->threads.count);
    if (helpers > 0) post(pool, job, helpers);
    work(pool, job, 0);
    if (helpers > 0) await(pool);
}

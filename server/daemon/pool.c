#include "server/daemon/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "reflect/support/memory.h"

struct tr_pool {
    TR_VECTOR(pthread_t) threads;
    atomic_uint next_item;
    pthread_mutex_t mutex; /* guards all below */
    pthread_cond_t posted, finished;
    tr_job job;
    uint32_t named, busy;
    uint32_t openings; /* how many more threads may join the job */
    bool closing;
};

static void work(tr_pool *pool, tr_job job, uint32_t worker) {
    for (uint32_t begin; (begin = atomic_fetch_add(&pool->next_item, job.chunk)) < job.count;) {
        job.run(job.context, worker, begin, TR_MIN(begin + job.chunk, job.count));
    }
}

static void *serve(void *context) {
    tr_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    uint32_t worker = ++pool->named;
    while (!pool->closing) {
        if (pool->openings == 0) {
            pthread_cond_wait(&pool->posted, &pool->mutex);
            continue;
        }
        tr_job job = pool->job;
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

tr_pool *tr_pool_create(uint32_t workers, tr_error *error) {
    tr_pool *pool = tr_alloc(1, sizeof *pool);
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    while (pool->threads.count + 1 < workers) {
        pthread_t thread;
        errno = pthread_create(&thread, NULL, serve, pool);
        if (errno != 0) {
            tr_fail(error, TR_ERR_LIMIT, "cannot start %u threads: %m", workers);
            tr_pool_destroy(pool);
            return NULL;
        }
        pthread_setname_np(thread, "troupe-worker");
        tr_vector_push(&pool->threads, thread);
    }
    return pool;
}

void tr_pool_destroy(tr_pool *pool) {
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
    free(pool);
}

static void post(tr_pool *pool, tr_job job, uint32_t helpers) {
    pthread_mutex_lock(&pool->mutex);
    pool->job = job;
    pool->openings = helpers;
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < helpers; i++) pthread_cond_signal(&pool->posted);
}

/* A thread that has not woken by now is not waited for. */
static void await(tr_pool *pool) {
    pthread_mutex_lock(&pool->mutex);
    pool->openings = 0;
    while (pool->busy > 0) pthread_cond_wait(&pool->finished, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

void tr_pool_run(tr_pool *pool, tr_job job) {
    if (job.count == 0) return;
    uint32_t helpers = TR_MIN((job.count - 1) / job.chunk, pool->threads.count);
    atomic_store(&pool->next_item, 0);
    if (helpers > 0) post(pool, job, helpers);
    work(pool, job, 0);
    if (helpers > 0) await(pool);
}

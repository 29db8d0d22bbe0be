#include "client/bots/shared_stats.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static size_t size_of(uint32_t worker_count) {
    return sizeof(tr_shared_stats) + worker_count * sizeof(tr_worker_stats);
}

tr_shared_stats *tr_shared_stats_create(uint32_t worker_count) {
    tr_shared_stats *shared =
        mmap(NULL, size_of(worker_count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) abort();
    shared->worker_count = worker_count;

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    for (uint32_t i = 0; i < worker_count; i++) pthread_mutex_init(&shared->workers[i].lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return shared;
}

void tr_shared_stats_destroy(tr_shared_stats *shared) {
    munmap(shared, size_of(shared->worker_count));
}

/* A worker that is killed while it posts must not hang the coordinator, which may have worlds to resume. */
static void lock(tr_worker_stats *slot) {
    if (pthread_mutex_lock(&slot->lock) == EOWNERDEAD) pthread_mutex_consistent(&slot->lock);
}

void tr_shared_stats_post(tr_worker_stats *slot, const tr_bot_counters *counters) {
    lock(slot);
    slot->counters = *counters;
    pthread_mutex_unlock(&slot->lock);
}

void tr_shared_stats_collect(tr_worker_stats *slot, tr_bot_counters *sum) {
    lock(slot);
    tr_bot_counters_add(sum, &slot->counters);
    pthread_mutex_unlock(&slot->lock);
}

/* How a service says that a file has reached the disk. */
#pragma once

#include <troupe/status.h>

#include "base/memory.h"

/* Without an error, the file is durable. */
typedef struct tr_write_result {
    tr_error error;
    const char *path;
    uint64_t tick, bytes;
} tr_write_result;

/* Called exactly once, and never before the function that took it has returned. */
typedef struct tr_waiter {
    void (*done)(void *user, const tr_write_result *result);
    void *user;
} tr_waiter;

typedef TR_VECTOR(tr_waiter) tr_waiters;

/* Tells them all, and frees the list. */
static inline void tr_waiters_tell(tr_waiters *waiters, const tr_write_result *result) {
    for (uint32_t i = 0; i < waiters->count; i++) waiters->items[i].done(waiters->items[i].user, result);
    tr_vector_free(waiters);
}

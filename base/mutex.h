/* A mutex and run-once, for the few tables that a whole process shares. A WebAssembly build has one thread, so there
 * they lock nothing. Neither needs to be destroyed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#if defined(_WIN32)
/* A slim reader/writer lock. Declared here, since <windows.h> makes macros of ordinary words. */
struct _RTL_SRWLOCK;
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK *lock);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *lock);
typedef void *tr_mutex;
#define TR_MUTEX_INIT 0
#define tr_mutex_lock(mutex) AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)(mutex))
#define tr_mutex_unlock(mutex) ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)(mutex))
#elif defined(__wasm__)
typedef char tr_mutex;
#define TR_MUTEX_INIT 0
#define tr_mutex_lock(mutex) ((void)(mutex))
#define tr_mutex_unlock(mutex) ((void)(mutex))
#else
#include <pthread.h>
typedef pthread_mutex_t tr_mutex;
#define TR_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define tr_mutex_lock(mutex) ((void)pthread_mutex_lock(mutex))
#define tr_mutex_unlock(mutex) ((void)pthread_mutex_unlock(mutex))
#endif

/* Start it as {.mutex = TR_MUTEX_INIT}. */
typedef struct tr_once {
    tr_mutex mutex;
    atomic_bool done;
} tr_once;

/* Returns once `run` has finished, on this thread or another. */
static inline void tr_once_run(tr_once *once, void (*run)(void)) {
    if (atomic_load_explicit(&once->done, memory_order_acquire)) return;
    tr_mutex_lock(&once->mutex);
    if (!atomic_load_explicit(&once->done, memory_order_relaxed)) run();
    atomic_store_explicit(&once->done, true, memory_order_release);
    tr_mutex_unlock(&once->mutex);
}

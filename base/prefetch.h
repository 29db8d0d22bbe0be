/* Between ticks the processor's caches go to other work, so a tick's first look at anything comes from main memory.
 * A loop that asks for what it will need a few turns later has those fetches overlap, and does not wait for each.
 * Any address will do, valid or not. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TR_CACHE_LINE 64

static inline void tr_prefetch_line(const void *address) {
    __builtin_prefetch(address);
    /* Without this, gcc finds that a function which only prefetches has no effect, and drops the calls to it. */
    __asm__ volatile("");
}

static inline void tr_prefetch(const void *start, size_t size) {
    uintptr_t end = (uintptr_t)start + size;
    if (__builtin_constant_p(size)) {
        /* A loop whose length depends on the alignment would be mispredicted. */
#pragma GCC unroll 16
        for (size_t at = 0; at < size; at += TR_CACHE_LINE) tr_prefetch_line((const char *)start + at);
        tr_prefetch_line((const char *)start + size - 1);
        return;
    }
    for (uintptr_t line = (uintptr_t)start & ~(uintptr_t)(TR_CACHE_LINE - 1); line < end; line += TR_CACHE_LINE) {
        tr_prefetch_line((const void *)line); // NOLINT(performance-no-int-to-ptr): it may lie outside any object.
    }
}

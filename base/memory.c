#include "base/memory.h"

#include <assert.h>
#include <stdio.h>

#include "base/prefetch.h"

_Noreturn void tr_out_of_memory(size_t count, size_t size) {
    fprintf(stderr, "troupe: out of memory for %zu items of %zu bytes\n", count, size);
    abort();
}

void *tr_alloc(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) tr_out_of_memory(count, size);
    return memory;
}

void *tr_realloc(void *memory, size_t count, size_t size) {
    size_t bytes = tr_size_product(count, size);
    memory = realloc(memory, bytes ? bytes : 1);
    if (!memory) tr_out_of_memory(count, size);
    return memory;
}

void *tr_alloc_lines(size_t count, size_t size) {
    size_t bytes = tr_size_product(count, size);
    void *memory = NULL;
#ifdef _WIN32
    memory = malloc(bytes ? bytes : 1);
#else
    if (posix_memalign(&memory, TR_CACHE_LINE, bytes ? bytes : 1) != 0) memory = NULL;
#endif
    if (!memory) tr_out_of_memory(count, size);
    return memory;
}

size_t tr_size_product(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) tr_out_of_memory(count, size);
    return bytes;
}

void *tr_alloc_aligned(size_t size, size_t align) {
    _Static_assert(TR_ALIGN_MAX <= TR_CACHE_LINE, "a cache line is aligned for any type");
    assert(align <= TR_ALIGN_MAX);
    return align <= _Alignof(max_align_t) ? tr_alloc(size, 1) : memset(tr_alloc_lines(size, 1), 0, size);
}

char *tr_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(tr_alloc(size, 1), text, size);
}

void *tr_vector_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    if (needed > UINT32_MAX) tr_out_of_memory(needed, item_size);
    size_t grown = TR_MAX(needed, TR_MAX((size_t)*capacity * 2, 8));
    *capacity = (uint32_t)TR_MIN(grown, UINT32_MAX);
    return tr_realloc(items, *capacity, item_size);
}

void *tr_vector_grow_lines(void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) return items;
    if (needed > UINT32_MAX / 2) tr_out_of_memory(needed, item_size);
    size_t old_size = *capacity * item_size;
    *capacity = (uint32_t)TR_MAX(needed, (size_t)*capacity * 2);
    void *grown = tr_alloc_lines(*capacity, item_size);
    if (items) memcpy(grown, items, old_size);
    free(items);
    return grown;
}

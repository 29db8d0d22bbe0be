/* Allocation that cannot fail, and a growable vector of any type. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TR_CLAMP(value, low, high) TR_MIN(TR_MAX(value, low), high)

/* Windows cannot release more strictly aligned memory with free. */
#ifdef _WIN32
#define TR_ALIGN_MAX 16
#else
#define TR_ALIGN_MAX 64
#endif

static inline size_t tr_align_up(size_t offset, size_t align) {
    return (offset + align - 1) & ~(align - 1);
}

/* Says what was asked for, and aborts. */
_Noreturn void tr_out_of_memory(size_t count, size_t size);

/* These abort when memory runs out. tr_alloc's memory is zeroed. Release with free. */
void *tr_alloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *tr_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* Zeroed. `align` is a power of two, up to TR_ALIGN_MAX. */
void *tr_alloc_aligned(size_t size, size_t align) __attribute__((malloc, returns_nonnull));
/* Starts on a cache line, or as near as TR_ALIGN_MAX allows, and is not zeroed. */
void *tr_alloc_lines(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
/* Two 32-bit numbers can overflow a size_t on a 32-bit client. That counts as running out of memory. */
size_t tr_size_product(size_t count, size_t size);
char *tr_strdup(const char *text) __attribute__((malloc, returns_nonnull));

/* Zeroed is empty. A vector never shrinks, so one that is reused stops allocating. The macros evaluate `vector` more
 * than once. */
#define TR_VECTOR(type)           \
    struct {                      \
        __typeof__(type) *items;  \
        uint32_t count, capacity; \
    }

void *tr_vector_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define tr_vector_reserve(vector, needed)                                                                      \
    ((size_t)(needed) > (vector)->capacity                                                                     \
         ? (void)((vector)->items =                                                                            \
                      tr_vector_grow((vector)->items, &(vector)->capacity, (needed), sizeof *(vector)->items)) \
         : (void)0)
/* For items that must start on a cache line, which realloc would not keep. Grow such a vector with this alone. */
void *tr_vector_grow_lines(void *items, uint32_t *capacity, size_t needed, size_t item_size);
#define tr_vector_reserve_lines(vector, needed) \
    ((void)((vector)->items =                   \
                tr_vector_grow_lines((vector)->items, &(vector)->capacity, (needed), sizeof *(vector)->items)))

#define tr_vector_push(vector, ...) \
    (tr_vector_reserve(vector, (size_t)(vector)->count + 1), (void)((vector)->items[(vector)->count++] = (__VA_ARGS__)))
#define tr_vector_last(vector) ((vector)->items[(vector)->count - 1])
#define tr_vector_pop(vector) ((vector)->items[--(vector)->count])
/* Fills the hole with the last item. */
#define tr_vector_swap_remove(vector, index) \
    ((void)((vector)->items[index] = (vector)->items[(vector)->count - 1]), (void)(vector)->count--)
/* Takes a pointer out of a vector that holds it, and keeps the order of the rest. */
#define tr_vector_remove_item(vector, item)                                                                \
    do {                                                                                                   \
        uint32_t at_ = --(vector)->count;                                                                  \
        while ((vector)->items[at_] != (item)) at_--;                                                      \
        memmove((vector)->items + at_, (vector)->items + at_ + 1, ((vector)->count - at_) * sizeof(item)); \
    } while (0)
#define tr_vector_free(vector) (free((vector)->items), (void)memset((vector), 0, sizeof *(vector)))

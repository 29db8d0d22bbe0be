#include "server/host/huge_pages.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Address space only: none of it is resident until it is used. */
enum { GROWTH_BYTES = 64 << 20, OWN_MAPPING_BYTES = 384 << 10 };

char *tr_huge_pages_start(void) {
    char *start = sbrk(0);
    mallopt(M_TOP_PAD, GROWTH_BYTES);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    /* Makes the heap take its first step now, before the worlds fill it. */
    void *volatile first = malloc(OWN_MAPPING_BYTES / 2);
    free(first);
    return tr_huge_pages_extend(start);
}

char *tr_huge_pages_extend(char *advised_end) {
    char *end = sbrk(0);
    if (end <= advised_end) return end;
    char *page = advised_end - (uintptr_t)advised_end % (uintptr_t)getpagesize();
    madvise(page, (size_t)(end - page), MADV_HUGEPAGE);
    return end;
}

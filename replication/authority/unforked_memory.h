/* After a fork, the first write to each page of the heap faults and copies it. The views of a crowded world are most of
 * the pages that a tick writes, and a checkpoint's child has no use for them, so they lie in mappings that it does not
 * get. */
#pragma once

#include <stddef.h>

/* A smaller block is on the heap, since a mapping takes whole pages. */
enum { TR_UNFORKED_MIN = 16 << 10 };

/* As realloc, for a block that has `old_size` bytes, or NULL. A forked child must not touch it. */
void *tr_unforked_grow(void *block, size_t old_size, size_t size);
void tr_unforked_free(void *block, size_t size);

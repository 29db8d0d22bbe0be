/* The first write to a page of memory costs several times a copy, so a fresh block of many megabytes would hold up a
 * tick. Whoever needs one asks in each tick until it is ready, and meanwhile its pages are touched a share at a time.
 */
#pragma once

#include "proto/bits.h"

/* A smaller block is quick enough as it comes. */
enum { TR_WARM_MEMORY_MIN = 4 << 20 };

/* Zeroed is empty. */
typedef struct tr_warm_memory {
    char *block;
    size_t touched; /* bytes of it */
    size_t wanted;  /* the most that was asked for since it last advanced */
} tr_warm_memory;

/* A block for free to release, or NULL for not yet. */
void *tr_warm_memory_take(tr_warm_memory *memory, size_t size);
/* The same, as the memory of a writer that has none. */
bool tr_warm_memory_give(tr_warm_memory *memory, tr_bit_writer *writer, size_t size);
/* Once in each tick. It lets go of a block that nobody asks for any more. */
void tr_warm_memory_advance(tr_warm_memory *memory);
void tr_warm_memory_free(tr_warm_memory *memory);

#include "replication/authority/unforked_memory.h"

#include <assert.h>
#include <sys/mman.h>

#include "base/memory.h"

static void *require(void *mapping, size_t size) {
    if (mapping == MAP_FAILED) tr_out_of_memory(1, size);
    return mapping;
}

void *tr_unforked_grow(void *block, size_t old_size, size_t size) {
    assert(size >= old_size);
    if (size < TR_UNFORKED_MIN) return tr_realloc(block, size, 1);
    if (old_size >= TR_UNFORKED_MIN) return require(mremap(block, old_size, size, MREMAP_MAYMOVE), size);

    void *mapping = require(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
    madvise(mapping, size, MADV_DONTFORK);
    if (block) memcpy(mapping, block, old_size);
    free(block);
    return mapping;
}

void tr_unforked_free(void *block, size_t size) {
    if (size < TR_UNFORKED_MIN) {
        free(block);
    } else {
        munmap(block, size);
    }
}

#include "replication/authority/warm_memory.h"

#include "base/memory.h"

enum { BYTES_PER_TICK = 2 << 20, PAGE_BYTES = 4096 };

void *tr_warm_memory_take(tr_warm_memory *memory, size_t size) {
    if (memory->touched < size) {
        memory->wanted = TR_MAX(memory->wanted, size);
        return NULL;
    }
    void *block = tr_realloc(memory->block, size, 1);
    memory->block = NULL;
    memory->touched = 0;
    return block;
}

bool tr_warm_memory_give(tr_warm_memory *memory, tr_bit_writer *writer, size_t size) {
    writer->data = tr_warm_memory_take(memory, size);
    writer->capacity = writer->data ? size : 0;
    return writer->data;
}

void tr_warm_memory_advance(tr_warm_memory *memory) {
    size_t wanted = memory->wanted;
    memory->wanted = 0;
    if (wanted == 0) tr_warm_memory_free(memory);
    if (wanted <= memory->touched) return;
    memory->block = tr_realloc(memory->block, wanted, 1);
    size_t end = TR_MIN(memory->touched + BYTES_PER_TICK, wanted);
    for (size_t at = memory->touched; at < end; at += PAGE_BYTES) memory->block[at] = 0;
    memory->touched = end;
}

void tr_warm_memory_free(tr_warm_memory *memory) {
    free(memory->block);
    *memory = (tr_warm_memory){0};
}

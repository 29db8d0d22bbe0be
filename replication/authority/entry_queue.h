/* The objects that are to enter one connection's view, and wait because the tick has let in as many as it may. It is a
 * set, taken in a circle, so it is never longer than the authority's objects. */
#pragma once

#include "base/memory.h"
#include "replication/authority/authority.h"

/* Zeroed is empty. */
typedef struct tr_entry_queue {
    TR_VECTOR(uint64_t) words; /* a bit for each net */
    uint32_t count;
    tr_net_index last; /* the last that tr_entry_queue_next gave */
} tr_entry_queue;

static inline bool tr_entry_queue_has(const tr_entry_queue *queue, tr_net_index net) {
    return queue->count && net / 64 < queue->words.count && queue->words.items[net / 64] >> net % 64 & 1;
}

static inline void tr_entry_queue_add(tr_entry_queue *queue, tr_net_index net) {
    if (tr_entry_queue_has(queue, net)) return;
    while (queue->words.count <= net / 64) tr_vector_push(&queue->words, 0);
    queue->words.items[net / 64] |= UINT64_C(1) << net % 64;
    queue->count++;
}

static inline void tr_entry_queue_remove(tr_entry_queue *queue, tr_net_index net) {
    if (!tr_entry_queue_has(queue, net)) return;
    queue->words.items[net / 64] &= ~(UINT64_C(1) << net % 64);
    queue->count--;
}

/* It must not be empty. The net stays in it. */
static inline tr_net_index tr_entry_queue_next(tr_entry_queue *queue) {
    uint32_t word = queue->last / 64;
    uint64_t later = queue->words.items[word] & ~UINT64_C(1) << queue->last % 64;
    while (!later) {
        word = (word + 1) % queue->words.count;
        later = queue->words.items[word];
    }
    queue->last = word * 64 + (uint32_t)__builtin_ctzll(later);
    return queue->last;
}

static inline void tr_entry_queue_free(tr_entry_queue *queue) {
    free(queue->words.items);
    *queue = (tr_entry_queue){0};
}

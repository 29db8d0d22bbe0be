/* A first-in, first-out run of bytes that stays contiguous. Zeroed is empty. It also serves as a queue of records, if
 * they are all of one type. Growing moves the contents. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tr_queue {
    uint8_t *data;
    size_t head, tail, capacity;
    bool used_lately;
} tr_queue;

void tr_queue_make_room(tr_queue *queue, size_t size);
/* Gives back the memory of a large queue that has stood empty since the last call. */
void tr_queue_trim(tr_queue *queue);
void tr_queue_free(tr_queue *queue);

static inline size_t tr_queue_size(const tr_queue *queue) {
    return queue->tail - queue->head;
}

/* The queue must not be empty. */
static inline void *tr_queue_front(const tr_queue *queue) {
    return queue->data + queue->head;
}

/* Adds `size` bytes, more than none, for the caller to fill. */
static inline void *tr_queue_extend(tr_queue *queue, size_t size) {
    if (queue->capacity - queue->tail < size) tr_queue_make_room(queue, size);
    queue->used_lately = true;
    queue->tail += size;
    return queue->data + queue->tail - size;
}

/* The dropped bytes stay readable until the queue is next extended or trimmed. */
static inline void tr_queue_drop(tr_queue *queue, size_t size) {
    assert(size <= tr_queue_size(queue));
    queue->head += size;
    if (queue->head == queue->tail) queue->head = queue->tail = 0;
}

#define tr_queue_count(queue, type) (tr_queue_size(queue) / sizeof(type))
#define tr_queue_push(queue, record) ((void)(*(__typeof__(record) *)tr_queue_extend(queue, sizeof(record)) = (record)))

#include "proto/link/unreliable_queue.h"

#include <assert.h>

#include "base/byte_cursor.h"

enum { SIZE_BYTES = 2 };

bool tr_unreliable_queue_push(tr_unreliable_queue *queue, tr_bytes message) {
    if (tr_queue_size(&queue->bytes) + SIZE_BYTES + message.size > TR_UNRELIABLE_QUEUE_MAX) return false;
    uint8_t *at = tr_queue_extend(&queue->bytes, SIZE_BYTES + message.size);
    tr_put_raw(tr_put_uint(at, message.size, SIZE_BYTES), message.data, message.size);
    queue->count++;
    return true;
}

static tr_bytes first_message(const tr_unreliable_queue *queue) {
    tr_byte_cursor cursor = {.at = tr_queue_front(&queue->bytes), .left = SIZE_BYTES};
    size_t size = tr_take_uint(&cursor, SIZE_BYTES);
    return (tr_bytes){cursor.at, size};
}

bool tr_unreliable_queue_peek(const tr_unreliable_queue *queue, tr_bytes *message) {
    if (queue->count == 0) return false;
    *message = first_message(queue);
    return true;
}

void tr_unreliable_queue_pop(tr_unreliable_queue *queue) {
    assert(queue->count > 0 && queue->old_count <= queue->count);
    tr_queue_drop(&queue->bytes, SIZE_BYTES + first_message(queue).size);
    queue->count--;
    if (queue->old_count > 0) queue->old_count--;
}

uint32_t tr_unreliable_queue_expire(tr_unreliable_queue *queue) {
    uint32_t dropped = queue->old_count;
    while (queue->old_count > 0) tr_unreliable_queue_pop(queue);
    queue->old_count = queue->count;
    return dropped;
}

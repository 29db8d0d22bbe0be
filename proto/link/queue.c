#include "proto/link/queue.h"

#include "base/memory.h"

enum { SLACK_MIN = 256, KEPT_WHEN_IDLE = 2048 };

/* Slack in proportion to the contents keeps the cost of moving them constant per byte. */
void tr_queue_make_room(tr_queue *queue, size_t size) {
    size_t held = tr_queue_size(queue);
    if (queue->head > 0) memmove(queue->data, queue->data + queue->head, held);
    queue->head = 0;
    queue->tail = held;
    if (held + size + held / 4 <= queue->capacity) return;

    queue->capacity = held + size + TR_MAX(held / 2, SLACK_MIN);
    queue->data = tr_realloc(queue->data, queue->capacity, 1);
}

void tr_queue_trim(tr_queue *queue) {
    if (!queue->used_lately && tr_queue_size(queue) == 0 && queue->capacity > KEPT_WHEN_IDLE) tr_queue_free(queue);
    queue->used_lately = false;
}

void tr_queue_free(tr_queue *queue) {
    free(queue->data);
    *queue = (tr_queue){0};
}

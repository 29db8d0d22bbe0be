/* A bounded queue of unreliable messages. Zeroed is empty. */
#pragma once

#include "proto/link/link.h"
#include "proto/link/queue.h"

enum { TR_UNRELIABLE_QUEUE_MAX = 64 << 10 };

typedef struct tr_unreliable_queue {
    tr_queue bytes; /* each behind its size */
    uint32_t count;
    uint32_t old_count; /* how many were already here at the last expiry */
} tr_unreliable_queue;

/* False if it is full. */
bool tr_unreliable_queue_push(tr_unreliable_queue *queue, tr_bytes message);
/* The bytes last until the next put. */
bool tr_unreliable_queue_peek(const tr_unreliable_queue *queue, tr_bytes *message);
void tr_unreliable_queue_pop(tr_unreliable_queue *queue);
/* Drops what has been waiting since the last call, and returns how many that was. */
uint32_t tr_unreliable_queue_expire(tr_unreliable_queue *queue);

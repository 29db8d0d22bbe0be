/* A bounded queue of unreliable messages. Zeroed is empty. */
#pragma once

#include "proto/link/link.h"
#include "proto/link/queue.h"

enum { TR_MAILBOX_MAX = 64 << 10 };

typedef struct tr_mailbox {
    tr_queue letters; /* each behind its size */
    uint32_t count;
    uint32_t old_count; /* how many were already here at the last sweep */
} tr_mailbox;

/* False if it is full. */
bool tr_mailbox_put(tr_mailbox *mailbox, tr_bytes message);
/* The bytes last until the next put. */
bool tr_mailbox_peek(const tr_mailbox *mailbox, tr_bytes *message);
void tr_mailbox_pop(tr_mailbox *mailbox);
/* Drops what has been waiting since the last sweep, and returns how many that was. */
uint32_t tr_mailbox_sweep(tr_mailbox *mailbox);

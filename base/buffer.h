/* Strings and containers report here what memory they take and release, so that a thread can keep a log of it. */
#pragma once

#include <stdbool.h>

#include "base/export.h"
#include "base/memory.h"

typedef enum tr_buffer_change {
    TR_BUFFER_ACQUIRED,
    TR_BUFFER_FREED,
    TR_BUFFER_RETURNED, /* a value has stopped using one that it borrowed */
} tr_buffer_change;

typedef struct tr_buffer_event {
    tr_buffer_change change;
    void *buffer;
    const void *holder; /* these two are for TR_BUFFER_ACQUIRED */
    size_t items_size;  /* 0 unless the buffer holds a container's items */
} tr_buffer_event;

typedef TR_VECTOR(tr_buffer_event) tr_buffer_log;

/* The string or container at `holder` has just allocated the buffer. */
TR_INTERNAL void tr_buffer_acquired(const void *holder, void *buffer, size_t items_size);
/* Frees the buffer if it is owned. It may be NULL. */
TR_INTERNAL void tr_buffer_release(void *buffer, bool is_owned);
/* From now on this thread's events are appended to `log`, unless it is NULL. Returns the log before. */
TR_INTERNAL tr_buffer_log *tr_buffer_set_log(tr_buffer_log *log);

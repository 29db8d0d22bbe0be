#include "base/buffer.h"

static _Thread_local tr_buffer_log *thread_log;

void tr_buffer_free(void *buffer) {
    if (!buffer) return;
    if (thread_log) tr_vector_push(thread_log, buffer);
    free(buffer);
}

tr_buffer_log *tr_buffer_set_log(tr_buffer_log *log) {
    tr_buffer_log *before = thread_log;
    thread_log = log;
    return before;
}

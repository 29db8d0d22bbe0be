#include "base/buffer.h"

static _Thread_local tr_buffer_log *thread_log;

void tr_buffer_acquired(const void *holder, void *buffer, size_t items_size) {
    if (thread_log) tr_vector_push(thread_log, (tr_buffer_event){TR_BUFFER_ACQUIRED, buffer, holder, items_size});
}

void tr_buffer_release(void *buffer, bool is_owned) {
    if (!buffer) return;
    if (thread_log)
        tr_vector_push(thread_log,
                       (tr_buffer_event){is_owned ? TR_BUFFER_FREED : TR_BUFFER_RETURNED, .buffer = buffer});
    if (is_owned) free(buffer);
}

tr_buffer_log *tr_buffer_set_log(tr_buffer_log *log) {
    tr_buffer_log *before = thread_log;
    thread_log = log;
    return before;
}

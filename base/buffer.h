/* The memory behind strings and containers is released here, so that a thread can have the releases noted. */
#pragma once

#include "base/export.h"
#include "base/memory.h"

typedef TR_VECTOR(const void *) tr_buffer_log;

TR_INTERNAL void tr_buffer_free(void *buffer);
/* From now on this thread's releases are appended to `log`, unless it is NULL. Returns the log before. */
TR_INTERNAL tr_buffer_log *tr_buffer_set_log(tr_buffer_log *log);

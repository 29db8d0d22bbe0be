/* Text that grows, which also serves as a buffer of bytes. Zeroed is empty. A string owns its memory, and keeps it when
 * it is emptied, so that filling it again allocates nothing. */
#pragma once

#include <troupe/status.h>

TR_BEGIN_DECLS

/* UTF-8. `data` is NULL or terminated. A capacity of 0 marks borrowed text, which is copied before any change. */
typedef struct tr_string {
    char *data;
    uint32_t length, capacity;
} tr_string;

/* A view that borrows `text`, for passing as an argument. */
TR_API tr_string tr_string_borrow(const char *text);
/* Its text, which lasts until the string changes. Never NULL. */
TR_API const char *tr_string_text(const tr_string *string);
/* Replaces its text with a copy of `text`. */
TR_API void tr_string_set(tr_string *string, const char *text);
/* Replaces its text with a copy of `length` bytes. */
TR_API void tr_string_set_bytes(tr_string *string, const char *bytes, size_t length);
/* Adds `length` bytes at the end. */
TR_API void tr_string_append(tr_string *string, const char *bytes, size_t length);
/* Adds text at the end, formatted as by printf. */
TR_API void tr_string_appendf(tr_string *string, const char *format, ...) TR_PRINTF(2, 3);
/* Frees its memory, and leaves it empty and ready for use. */
TR_API void tr_string_free(tr_string *string);

TR_END_DECLS

/* UTF-8 as the standard has it: no overlong forms, no surrogates, nothing past U+10FFFF. utf8proc decodes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <troupe/status.h>

#define TR_UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The size of the byte order mark that the text starts with, or 0. */
static inline size_t tr_utf8_mark_size(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* The size of the character that the bytes begin with, or 0 if it is not valid. */
size_t tr_utf8_decode(const char *bytes, size_t size, uint32_t *point);
/* How many bytes from the start are whole, valid characters. With a shortened `size`, it finds where to cut. */
size_t tr_utf8_valid_length(const char *bytes, size_t size);

static inline bool tr_utf8_valid(const char *bytes, size_t size) {
    return tr_utf8_valid_length(bytes, size) == size;
}

/* For a whole file. The error gives the line of the first NUL or invalid byte, and says how to save the file. */
tr_status tr_utf8_check_file(const char *text, size_t size, tr_error *error);

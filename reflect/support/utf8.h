/* UTF-8 as the standard has it: no overlong forms, no surrogates, nothing past U+10FFFF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TR_UTF8_REPLACEMENT "\xef\xbf\xbd"

/* How many bytes from the start are whole, valid characters. With a shortened `size`, it finds where to cut. */
size_t tr_utf8_valid_length(const char *bytes, size_t size);

static inline bool tr_utf8_valid(const char *bytes, size_t size) {
    return tr_utf8_valid_length(bytes, size) == size;
}

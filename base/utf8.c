#include "base/utf8.h"

#include <utf8proc.h>

size_t tr_utf8_decode(const char *bytes, size_t size, uint32_t *point) {
    enum { CHARACTER_SIZE_MAX = 4 };
    utf8proc_int32_t decoded = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)bytes,
                         size < CHARACTER_SIZE_MAX ? (utf8proc_ssize_t)size : CHARACTER_SIZE_MAX, &decoded);
    *point = (uint32_t)decoded;
    return length > 0 ? (size_t)length : 0;
}

size_t tr_utf8_valid_length(const char *bytes, size_t size) {
    size_t at = 0;
    while (at < size) {
        uint32_t point;
        size_t step = (unsigned char)bytes[at] < 0x80 ? 1 : tr_utf8_decode(bytes + at, size - at, &point);
        if (step == 0) break;
        at += step;
    }
    return at;
}

tr_status tr_utf8_check_file(const char *text, size_t size, tr_error *error) {
    const char *nul = size ? memchr(text, '\0', size) : NULL;
    size_t valid = tr_utf8_valid_length(text, nul ? (size_t)(nul - text) : size);
    if (valid == size) return TR_OK;
    unsigned line = 1;
    for (size_t i = 0; i < valid; i++) line += text[i] == '\n';
    return tr_fail(error, TR_ERR_INVALID, "line %u is not UTF-8 text; save the file with the encoding UTF-8", line);
}

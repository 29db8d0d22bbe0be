#include "base/utf8.h"

#include <stdint.h>

/* 0 if the bytes do not begin with a valid character. */
static size_t character_size(const uint8_t *bytes, size_t available) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return 0;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (size > available) return 0;

    uint32_t code = bytes[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

size_t tr_utf8_valid_length(const char *bytes, size_t size) {
    size_t at = 0;
    while (at < size) {
        size_t step = character_size((const uint8_t *)bytes + at, size - at);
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

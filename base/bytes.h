/* A span: bytes that something else owns. They are not terminated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct tr_bytes {
    const uint8_t *data;
    size_t size;
} tr_bytes;

/* Unlike a zeroed span, it may be given to memcpy. */
#define TR_BYTES_EMPTY ((tr_bytes){(const uint8_t *)"", 0})

static inline const char *tr_bytes_chars(tr_bytes bytes) {
    return (const char *)bytes.data;
}

static inline bool tr_bytes_equal_text(tr_bytes bytes, const char *text) {
    return strlen(text) == bytes.size && memcmp(bytes.data, text, bytes.size) == 0;
}

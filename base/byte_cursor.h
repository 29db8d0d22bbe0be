/* Whole-byte fields of packets: little-endian integers and varints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Writers trust the caller to have room, and return the position after what they wrote. */

static inline uint8_t *tr_put_uint(uint8_t *at, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++) at[i] = (uint8_t)(value >> 8 * i);
    return at + size;
}

static inline uint8_t *tr_put_raw(uint8_t *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

/* Seven bits a byte, lowest first; the top bit says that more follow. */
static inline uint8_t *tr_put_leb128(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline unsigned tr_leb128_size(uint64_t value) {
    return (unsigned)(70 - __builtin_clzll(value | 1)) / 7;
}

/* Reading past the end latches `failed` and gives zeros, so one check after a run of reads is enough. */
typedef struct tr_byte_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
} tr_byte_cursor;

/* NULL if there are too few bytes. */
static inline const uint8_t *tr_take_span(tr_byte_cursor *cursor, size_t size) {
    if (size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *start = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return start;
}

static inline void tr_take_raw(tr_byte_cursor *cursor, void *out, size_t size) {
    const uint8_t *bytes = tr_take_span(cursor, size);
    if (bytes) memcpy(out, bytes, size);
    if (!bytes) memset(out, 0, size);
}

static inline uint64_t tr_take_uint(tr_byte_cursor *cursor, unsigned size) {
    const uint8_t *bytes = tr_take_span(cursor, size);
    uint64_t value = 0;
    for (unsigned i = 0; bytes && i < size; i++) value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

/* At most nine bytes, so the value is below 2^63 and sums of two do not overflow. */
static inline uint64_t tr_take_leb128(tr_byte_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = tr_take_uint(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    cursor->failed = true;
    return 0;
}

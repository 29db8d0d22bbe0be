/* Bit streams, least significant bit first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* To or from the wire's order of bytes. */
static inline uint64_t tr_little_endian(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* For the few functions whose callers must keep a reader or a pose in registers. */
#define TR_ALWAYS_INLINE __attribute__((always_inline)) static inline

/* The most that one put or get can take. */
#define TR_BITS_AT_ONCE 56

static inline unsigned tr_bit_length(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Compilers turn this into one instruction where there is one. Where there is not, the builtin is a call. */
static inline unsigned tr_bit_count(uint64_t value) {
    value -= value >> 1 & UINT64_C(0x5555555555555555);
    value = (value & UINT64_C(0x3333333333333333)) + (value >> 2 & UINT64_C(0x3333333333333333));
    return (unsigned)(((value + (value >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >> 56);
}

static inline uint64_t tr_low_bits(uint64_t value, unsigned count) {
    return value & ((UINT64_C(1) << count) - 1);
}

/* 0, -1, 1, -2 ... become 0, 1, 2, 3 ... */
static inline uint64_t tr_zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t tr_unzigzag(uint64_t code) {
    return (int64_t)(code >> 1 ^ (0 - (code & 1)));
}

/* Zeroed is empty. It grows as needed and keeps its memory when rewound. The last byte is always padded with zeros. */
typedef struct tr_bit_writer {
    uint8_t *data;
    size_t capacity; /* bytes */
    size_t length;   /* bits */
    uint64_t tail;   /* the bits of the unfinished last byte */
} tr_bit_writer;

void tr_bits_reserve(tr_bit_writer *out, size_t bytes);
void tr_bits_free(tr_bit_writer *out);

static inline size_t tr_bits_size(const tr_bit_writer *out) {
    return (out->length + 7) / 8;
}

/* Continues after `bytes` whole bytes, whoever wrote them. */
static inline void tr_bits_seek(tr_bit_writer *out, size_t bytes) {
    out->length = bytes * 8;
    out->tail = 0;
}

static inline void tr_bits_align(tr_bit_writer *out) {
    tr_bits_seek(out, tr_bits_size(out));
}

/* For a caller that has reserved 8 bytes beyond the last whole one. `value` must fit `count` bits. */
static inline void tr_bits_put_reserved(tr_bit_writer *out, uint64_t value, unsigned count) {
    size_t at = out->length / 8;
    unsigned used = out->length % 8;
    uint64_t word = out->tail | value << used;
    uint64_t stored = tr_little_endian(word);
    uint8_t *data = out->data;
    out->tail = word >> ((used + count) & ~7u);
    out->length += count;
    memcpy(data + at, &stored, sizeof stored);
}

static inline void tr_bits_put(tr_bit_writer *out, uint64_t value, unsigned count) {
    size_t needed = out->length / 8 + sizeof value;
    if (__builtin_expect(needed > out->capacity, 0)) tr_bits_reserve(out, needed);
    tr_bits_put_reserved(out, value, count);
}

void tr_bits_put_wide(tr_bit_writer *out, uint64_t value, unsigned count); /* up to 64 bits */
void tr_bits_put_bytes(tr_bit_writer *out, const void *bytes, size_t size);
/* Appends the first `count` bits of `bytes`. */
void tr_bits_put_run(tr_bit_writer *out, const uint8_t *bytes, size_t count);

/* A few bits, with their count. */
typedef struct tr_code {
    uint64_t bits;
    unsigned length;
} tr_code;

static inline tr_code tr_code_join(tr_code first, tr_code second) {
    return (tr_code){first.bits | second.bits << first.length, first.length + second.length};
}

/* Exp-Golomb of order k: short for small numbers, and one bit more than k for those below 2^k. For values below 2^27.
 */
static inline tr_code tr_golomb(uint32_t value, unsigned k) {
    uint64_t shifted = value + (UINT64_C(1) << k);
    unsigned low = 63 - (unsigned)__builtin_clzll(shifted), zeros = low - k;
    return (tr_code){(tr_low_bits(shifted, low) << 1 | 1) << zeros, zeros + 1 + low};
}

static inline void tr_bits_put_code(tr_bit_writer *out, tr_code code) {
    tr_bits_put(out, code.bits, code.length);
}

static inline void tr_bits_put_golomb(tr_bit_writer *out, uint32_t value, unsigned k) {
    tr_bits_put_code(out, tr_golomb(value, k));
}

enum { TR_RICE_ZEROS_MAX = 6 };

/* Rice of order k, which suits errors that cluster round zero: the high part in unary, then k bits. An outlier goes on
 * in Exp-Golomb, so that it stays short. For values up to 2^24. */
TR_ALWAYS_INLINE tr_code tr_rice(uint32_t value, unsigned k) {
    unsigned zeros = value >> k;
    if (__builtin_expect(zeros >= TR_RICE_ZEROS_MAX, 0))
        return tr_code_join((tr_code){0, TR_RICE_ZEROS_MAX}, tr_golomb(value - (TR_RICE_ZEROS_MAX << k), k + 1));
    return (tr_code){(tr_low_bits(value, k) << 1 | 1) << zeros, zeros + 1 + k};
}

/* Any 64-bit number: its bit length in Exp-Golomb of order 3, then its bits below the leading one. */
void tr_bits_put_number(tr_bit_writer *out, uint64_t value);

/* Reading past the end gives zeros, so a decoder may read on and ask tr_bits_failed once. */
typedef struct tr_bit_reader {
    const uint8_t *data;
    size_t size;     /* bytes */
    size_t position; /* bits */
    bool invalid;
} tr_bit_reader;

static inline tr_bit_reader tr_bits_reader(const void *data, size_t size) {
    return (tr_bit_reader){.data = data, .size = size};
}

static inline bool tr_bits_failed(const tr_bit_reader *in) {
    return in->invalid || in->position > in->size * 8;
}

static inline size_t tr_bits_left(const tr_bit_reader *in) {
    return tr_bits_failed(in) ? 0 : in->size * 8 - in->position;
}

/* The fewer than eight bytes from `at` to the end. */
uint64_t tr_bits_last_word(const uint8_t *data, size_t size, size_t at) __attribute__((pure));

/* The next TR_BITS_AT_ONCE bits, or more. */
TR_ALWAYS_INLINE uint64_t tr_bits_peek(const tr_bit_reader *in) {
    size_t at = in->position / 8;
    uint64_t word;
    if (__builtin_expect(at + sizeof word > in->size, 0))
        return tr_bits_last_word(in->data, in->size, at) >> in->position % 8;
    memcpy(&word, in->data + at, sizeof word);
    return tr_little_endian(word) >> in->position % 8;
}

static inline uint64_t tr_bits_get(tr_bit_reader *in, unsigned count) {
    uint64_t value = tr_low_bits(tr_bits_peek(in), count);
    in->position += count;
    return value;
}

/* The number at the bottom of `word`. */
TR_ALWAYS_INLINE uint32_t tr_golomb_decode(uint64_t word, unsigned k, unsigned *length, bool *invalid) {
    unsigned zeros = (unsigned)__builtin_ctzll(word | UINT64_C(1) << 32), low = zeros + k;
    *length = zeros + 1 + low;
    if (__builtin_expect(low > 27, 0)) {
        *invalid = true;
        return 0;
    }
    return (uint32_t)(tr_low_bits(word >> (zeros + 1), low) + (UINT64_C(1) << low) - (UINT64_C(1) << k));
}

TR_ALWAYS_INLINE uint32_t tr_bits_get_golomb(tr_bit_reader *in, unsigned k) {
    unsigned length;
    uint32_t value = tr_golomb_decode(tr_bits_peek(in), k, &length, &in->invalid);
    in->position += length;
    return value;
}

TR_ALWAYS_INLINE uint32_t tr_bits_get_rice(tr_bit_reader *in, unsigned k) {
    uint64_t word = tr_bits_peek(in);
    unsigned zeros = (unsigned)__builtin_ctzll(word | 1 << TR_RICE_ZEROS_MAX);
    if (__builtin_expect(zeros == TR_RICE_ZEROS_MAX, 0)) {
        in->position += TR_RICE_ZEROS_MAX;
        return (TR_RICE_ZEROS_MAX << k) + tr_bits_get_golomb(in, k + 1);
    }
    in->position += zeros + 1 + k;
    return zeros << k | (uint32_t)tr_low_bits(word >> (zeros + 1), k);
}

uint64_t tr_bits_get_wide(tr_bit_reader *in, unsigned count);
uint64_t tr_bits_get_number(tr_bit_reader *in);
/* Reads a count of things that each take at least `bits_each`, and fails if the rest of the input cannot hold them. */
uint32_t tr_bits_get_count(tr_bit_reader *in, unsigned k, unsigned bits_each);
void tr_bits_get_bytes(tr_bit_reader *in, void *bytes, size_t size);
/* Appends the next `size` bytes to `out`, at a byte boundary. */
void tr_bits_move_bytes(tr_bit_reader *in, tr_bit_writer *out, size_t size);

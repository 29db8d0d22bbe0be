#include "proto/bits.h"

#include "base/memory.h"

enum { NUMBER_LENGTH_ORDER = 3, BYTES_AT_ONCE = TR_BITS_AT_ONCE / 8 };

void tr_bits_reserve(tr_bit_writer *out, size_t bytes) {
    if (bytes <= out->capacity) return;
    out->capacity = TR_MAX(bytes, TR_MAX(out->capacity * 2, 64));
    out->data = tr_realloc(out->data, out->capacity, 1);
}

void tr_bits_free(tr_bit_writer *out) {
    free(out->data);
    *out = (tr_bit_writer){0};
}

void tr_bits_put_wide(tr_bit_writer *out, uint64_t value, unsigned count) {
    if (count > TR_BITS_AT_ONCE) {
        tr_bits_put(out, (uint32_t)value, 32);
        value >>= 32;
        count -= 32;
    }
    tr_bits_put(out, value, count);
}

void tr_bits_put_bytes(tr_bit_writer *out, const void *bytes, size_t size) {
    if (size == 0) return;
    if (out->length % 8) {
        tr_bits_put_run(out, bytes, size * 8);
        return;
    }
    tr_bits_reserve(out, out->length / 8 + size);
    memcpy(out->data + out->length / 8, bytes, size);
    out->length += size * 8;
}

void tr_bits_put_run(tr_bit_writer *out, const uint8_t *bytes, size_t count) {
    tr_bit_reader in = tr_bits_reader(bytes, (count + 7) / 8);
    /* A run may be megabytes long. While a whole word is left, it is copied in registers, with no checks. */
    tr_bits_reserve(out, tr_bits_size(out) + count / 8 + sizeof(uint64_t));
    tr_bit_writer local = *out;
    for (; in.position + 64 <= count; in.position += TR_BITS_AT_ONCE) {
        uint64_t word;
        memcpy(&word, bytes + in.position / 8, sizeof word);
        tr_bits_put_reserved(&local, tr_low_bits(tr_little_endian(word), TR_BITS_AT_ONCE), TR_BITS_AT_ONCE);
    }
    *out = local;
    while (in.position < count) {
        unsigned step = (unsigned)TR_MIN(count - in.position, TR_BITS_AT_ONCE);
        tr_bits_put(out, tr_bits_get(&in, step), step);
    }
}

void tr_bits_put_number(tr_bit_writer *out, uint64_t value) {
    unsigned length = tr_bit_length(value);
    tr_bits_put_golomb(out, length, NUMBER_LENGTH_ORDER);
    if (length > 1) tr_bits_put_wide(out, tr_low_bits(value, length - 1), length - 1);
}

uint64_t tr_bits_last_word(const uint8_t *data, size_t size, size_t at) {
    uint64_t word = 0;
    for (size_t i = at; i < size; i++) word |= (uint64_t)data[i] << 8 * (i - at);
    return word;
}

uint64_t tr_bits_get_wide(tr_bit_reader *in, unsigned count) {
    if (count <= TR_BITS_AT_ONCE) return tr_bits_get(in, count);
    uint64_t low = tr_bits_get(in, 32);
    return low | tr_bits_get(in, count - 32) << 32;
}

uint64_t tr_bits_get_number(tr_bit_reader *in) {
    unsigned length = tr_bits_get_golomb(in, NUMBER_LENGTH_ORDER);
    if (length > 64) in->invalid = true;
    if (length == 0 || length > 64) return 0;
    return UINT64_C(1) << (length - 1) | tr_bits_get_wide(in, length - 1);
}

uint32_t tr_bits_get_count(tr_bit_reader *in, unsigned k, unsigned bits_each) {
    uint32_t count = tr_bits_get_golomb(in, k);
    if ((uint64_t)count * bits_each <= tr_bits_left(in)) return count;
    in->invalid = true;
    return 0;
}

void tr_bits_get_bytes(tr_bit_reader *in, void *bytes, size_t size) {
    uint8_t *to = bytes;
    while (size > 0) {
        size_t step = TR_MIN(size, BYTES_AT_ONCE);
        uint64_t word = tr_little_endian(tr_bits_get(in, (unsigned)step * 8));
        memcpy(to, &word, step);
        to += step;
        size -= step;
    }
}

void tr_bits_move_bytes(tr_bit_reader *in, tr_bit_writer *out, size_t size) {
    if (size > tr_bits_left(in) / 8) in->invalid = true;
    if (in->invalid || size == 0) return;
    size_t at = tr_bits_size(out);
    tr_bits_reserve(out, at + size);
    tr_bits_get_bytes(in, out->data + at, size);
    tr_bits_seek(out, at + size);
}

#include "base/pack.h"

#include <string.h>

#include "base/utf8.h"

typedef enum sort { BAD, NIL, BOOLEAN, UNSIGNED, NEGATIVE, FLOAT, DOUBLE, STRING, BINARY, EXTENSION, ARRAY, MAP } sort;

/* What an item's first bytes say: a number's bits, or the size or count of what follows. */
typedef struct head {
    sort sort;
    uint64_t number;
} head;

static uint64_t fail(tr_unpacker *in) {
    in->failed = true;
    in->at = in->end;
    return 0;
}

static size_t remaining(const tr_unpacker *in) {
    return (size_t)(in->end - in->at);
}

static uint64_t take_number(tr_unpacker *in, unsigned size) {
    if (remaining(in) < size) return fail(in);
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++) number = number << 8 | *in->at++;
    return number;
}

static head take_signed(tr_unpacker *in, unsigned size) {
    uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    uint64_t bits = take_number(in, size);
    return (head){bits & sign ? NEGATIVE : UNSIGNED, (bits ^ sign) - sign};
}

static head take_head(tr_unpacker *in) {
    unsigned first = (unsigned)take_number(in, 1);
    if (in->failed) return (head){BAD, 0};
    switch (first) {
    case 0x00 ... 0x7f: return (head){UNSIGNED, first};
    case 0x80 ... 0x8f: return (head){MAP, first & 0x0f};
    case 0x90 ... 0x9f: return (head){ARRAY, first & 0x0f};
    case 0xa0 ... 0xbf: return (head){STRING, first & 0x1f};
    case 0xc0: return (head){NIL, 0};
    case 0xc2 ... 0xc3: return (head){BOOLEAN, first & 1};
    case 0xc4 ... 0xc6: return (head){BINARY, take_number(in, 1u << (first - 0xc4))};
    case 0xc7 ... 0xc9: return (head){EXTENSION, 1 + take_number(in, 1u << (first - 0xc7))};
    case 0xca: return (head){FLOAT, take_number(in, 4)};
    case 0xcb: return (head){DOUBLE, take_number(in, 8)};
    case 0xcc ... 0xcf: return (head){UNSIGNED, take_number(in, 1u << (first - 0xcc))};
    case 0xd0 ... 0xd3: return take_signed(in, 1u << (first - 0xd0));
    case 0xd4 ... 0xd8: return (head){EXTENSION, 1 + (1u << (first - 0xd4))};
    case 0xd9 ... 0xdb: return (head){STRING, take_number(in, 1u << (first - 0xd9))};
    case 0xdc ... 0xdd: return (head){ARRAY, take_number(in, 2u << (first - 0xdc))};
    case 0xde ... 0xdf: return (head){MAP, take_number(in, 2u << (first - 0xde))};
    case 0xe0 ... 0xff: return (head){NEGATIVE, (uint64_t)first - 0x100};
    default: return (head){BAD, fail(in)};
    }
}

static uint64_t expect(tr_unpacker *in, sort wanted) {
    head item = take_head(in);
    return item.sort == wanted ? item.number : fail(in);
}

static tr_bytes take_bytes(tr_unpacker *in, uint64_t size) {
    if (size > remaining(in)) fail(in);
    if (in->failed) return TR_BYTES_EMPTY;
    in->at += size;
    return (tr_bytes){in->at - size, (size_t)size};
}

tr_unpacker tr_unpacker_make(const void *bytes, size_t size) {
    const uint8_t *start = bytes ? bytes : "";
    if (size > UINT32_MAX) return (tr_unpacker){start, start, true};
    return (tr_unpacker){start, start + size, false};
}

bool tr_unpack_nil(tr_unpacker *in) {
    if (in->at == in->end || *in->at != 0xc0) return false;
    in->at++;
    return true;
}

bool tr_unpack_bool(tr_unpacker *in) {
    return expect(in, BOOLEAN);
}

int64_t tr_unpack_int(tr_unpacker *in) {
    head item = take_head(in);
    bool fits = item.sort == NEGATIVE || (item.sort == UNSIGNED && item.number <= INT64_MAX);
    return (int64_t)(fits ? item.number : fail(in));
}

uint64_t tr_unpack_uint(tr_unpacker *in) {
    return expect(in, UNSIGNED);
}

uint32_t tr_unpack_uint32(tr_unpacker *in) {
    uint64_t number = expect(in, UNSIGNED);
    return (uint32_t)(number <= UINT32_MAX ? number : fail(in));
}

double tr_unpack_double(tr_unpacker *in) {
    head item = take_head(in);
    float single;
    double wide;
    switch (item.sort) {
    case UNSIGNED: return (double)item.number;
    case NEGATIVE: return (double)(int64_t)item.number;
    case FLOAT: memcpy(&single, &(uint32_t){(uint32_t)item.number}, sizeof single); return single;
    case DOUBLE: memcpy(&wide, &item.number, sizeof wide); return wide;
    default: return (double)fail(in);
    }
}

tr_bytes tr_unpack_string(tr_unpacker *in) {
    tr_bytes bytes = take_bytes(in, expect(in, STRING));
    return tr_utf8_valid(tr_bytes_chars(bytes), bytes.size) ? bytes : take_bytes(in, fail(in));
}

tr_bytes tr_unpack_binary(tr_unpacker *in) {
    return take_bytes(in, expect(in, BINARY));
}

uint32_t tr_unpack_array(tr_unpacker *in) {
    uint64_t count = expect(in, ARRAY);
    return (uint32_t)(count <= remaining(in) ? count : fail(in));
}

uint32_t tr_unpack_map(tr_unpacker *in) {
    uint64_t count = expect(in, MAP);
    return (uint32_t)(count * 2 <= remaining(in) ? count : fail(in));
}

tr_bytes tr_unpack_skip(tr_unpacker *in) {
    const uint8_t *start = in->at;
    for (uint64_t owed = 1; owed > 0 && !in->failed; owed--) {
        head item = take_head(in);
        if (item.sort == STRING || item.sort == BINARY || item.sort == EXTENSION) take_bytes(in, item.number);
        if (item.sort == ARRAY) owed += item.number;
        if (item.sort == MAP) owed += item.number * 2;
        if (owed - 1 > remaining(in)) fail(in);
    }
    return in->failed ? TR_BYTES_EMPTY : (tr_bytes){start, (size_t)(in->at - start)};
}

/* Values that fit one 64-bit code: bools, integers, enums, floats and references. A value has exactly one code, and
 * change detection compares codes, so what the wire cannot tell apart is never resent.
 *
 * A Range makes the usual values short, and changes none. A value outside it, like a NaN or an infinity, travels
 * exactly, after an escape code. Negative zero becomes zero. */
#pragma once

#include <troupe/serialize.h>

#include "proto/bits.h"

typedef enum tr_scalar_form {
    TR_SCALAR_NONE, /* the type is not a scalar */
    TR_SCALAR_SIGNED,
    TR_SCALAR_UNSIGNED,
    TR_SCALAR_STEPPED, /* a float or double, sent as a whole number of steps. Its code is the rounded value, as a double
                        */
    TR_SCALAR_FLOAT,
    TR_SCALAR_DOUBLE,
    TR_SCALAR_REF,
} tr_scalar_form;

typedef struct tr_scalar {
    const tr_type *type;
    tr_scalar_form form;
    unsigned width;    /* on the wire, counting from `low`; 0 for a number of variable length */
    int64_t low, high; /* the least and greatest integer or step; for an unsigned type, their bits */
    double min, max, step;
    bool escapes; /* the code after `high` says that an exact value follows */
    bool clamps;  /* a value outside the bounds becomes the nearer one */
} tr_scalar;

/* What a property asks of the numbers inside it. */
typedef struct tr_number_bounds {
    double min, max;  /* infinite where there is none */
    double precision; /* or 0 */
} tr_number_bounds;

/* The 1, 2, 4 or 8 bytes at `value`, as an unsigned number. */
static inline uint64_t tr_load_bits(const void *value, uint32_t size) {
    union {
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } bits;
    switch (size) {
    case 8: memcpy(&bits, value, 8); return bits.eight;
    case 4: memcpy(&bits, value, 4); return bits.four;
    case 2: memcpy(&bits, value, 2); return bits.two;
    default: return *(const uint8_t *)value;
    }
}

/* `clamps` gives the coding of version 1, which has no escape. */
tr_scalar tr_scalar_make(const tr_type *type, tr_number_bounds bounds, bool clamps);

/* A reference's code is its target's id. Without links, that is the reference's own bits, as in a replica. */
uint64_t tr_scalar_encode(const tr_scalar *scalar, const void *value, const tr_links *links);
/* Every code decodes to a valid value. */
void tr_scalar_decode(const tr_scalar *scalar, uint64_t code, void *value);
void tr_scalar_write(const tr_scalar *scalar, uint64_t code, tr_bit_writer *out);
uint64_t tr_scalar_read(const tr_scalar *scalar, tr_bit_reader *in);

/* What a client gets for a reference to an object that is a secret from it. No object has a serial of 0. */
#define TR_ID_WITHHELD (UINT64_C(1) << TR_ID_SERIAL_BITS)

/* The same, where equal ids would merge, as the keys of a map do. No object has the last epoch. */
static inline tr_id tr_id_withheld_key(uint64_t number) {
    return UINT64_MAX << TR_ID_SERIAL_BITS | number;
}

static inline bool tr_id_is_withheld(tr_id id) {
    return id == TR_ID_WITHHELD || id >= tr_id_withheld_key(0);
}

void tr_id_write(tr_id id, tr_bit_writer *out);
tr_id tr_id_read(tr_bit_reader *in);

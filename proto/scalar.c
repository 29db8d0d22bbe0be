#include "proto/scalar.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

/* Whole numbers up to this are exact in a double. */
#define STEPS_MAX 0x1p53

static int64_t to_signed(double whole) {
    return whole >= 0x1p63 ? INT64_MAX : whole <= -0x1p63 ? INT64_MIN : (int64_t)whole;
}

static uint64_t to_unsigned(double whole) {
    return whole >= 0x1p64 ? UINT64_MAX : whole <= 0 ? 0 : (uint64_t)whole;
}

static unsigned width_between(int64_t low, int64_t high) {
    return TR_MAX(1, tr_bit_length((uint64_t)high - (uint64_t)low));
}

static void bound_signed(tr_scalar *scalar) {
    int64_t top = (int64_t)(UINT64_MAX >> (65 - 8 * scalar->type->size));
    int64_t low = to_signed(ceil(scalar->min)), high = to_signed(floor(scalar->max));
    scalar->form = TR_SCALAR_SIGNED;
    scalar->low = TR_CLAMP(low, -top - 1, top);
    scalar->high = TR_CLAMP(high, scalar->low, top);
}

static void bound_unsigned(tr_scalar *scalar) {
    uint64_t top = scalar->type->kind == TR_KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * scalar->type->size);
    uint64_t low = TR_MIN(to_unsigned(ceil(scalar->min)), top), high = to_unsigned(floor(scalar->max));
    scalar->form = TR_SCALAR_UNSIGNED;
    scalar->low = (int64_t)low;
    scalar->high = (int64_t)TR_CLAMP(high, low, top);
}

/* Steps are whole multiples of the precision, so that zero is one. The outermost stand for the ends themselves. */
static void bound_stepped(tr_scalar *scalar) {
    double largest = scalar->type->kind == TR_KIND_FLOAT ? FLT_MAX : DBL_MAX;
    scalar->min = TR_CLAMP(scalar->min, -largest, largest);
    scalar->max = TR_CLAMP(scalar->max, scalar->min, largest);
    double low = floor(scalar->min / scalar->step + 1e-9), high = ceil(scalar->max / scalar->step - 1e-9);
    scalar->form = TR_SCALAR_STEPPED;
    scalar->low = (int64_t)TR_CLAMP(low, -STEPS_MAX, STEPS_MAX);
    scalar->high = (int64_t)TR_CLAMP(high, (double)scalar->low, STEPS_MAX);
}

tr_scalar tr_scalar_make(const tr_type *type, tr_number_bounds bounds) {
    if (type->kind == TR_KIND_BOOL || type->kind == TR_KIND_ENUM) bounds = (tr_number_bounds){-INFINITY, INFINITY, 0};
    tr_scalar scalar = {.type = type, .min = bounds.min, .max = bounds.max, .step = bounds.precision};
    bool is_real = type->kind == TR_KIND_FLOAT || type->kind == TR_KIND_DOUBLE;

    if (type->kind == TR_KIND_ENUM || (type->kind >= TR_KIND_INT8 && type->kind <= TR_KIND_INT64)) {
        bound_signed(&scalar);
    } else if (type->kind == TR_KIND_BOOL || (type->kind >= TR_KIND_UINT8 && type->kind <= TR_KIND_UINT64)) {
        bound_unsigned(&scalar);
    } else if (is_real && bounds.precision > 0 && isfinite(bounds.precision)) {
        bound_stepped(&scalar);
    } else {
        if (type->kind == TR_KIND_REF) scalar.form = TR_SCALAR_REF;
        if (is_real) scalar.form = type->kind == TR_KIND_FLOAT ? TR_SCALAR_FLOAT : TR_SCALAR_DOUBLE;
        if (is_real) scalar.width = 8 * type->size;
        return scalar;
    }
    bool is_byte = type->size == 1 && type->kind != TR_KIND_ENUM;
    if (is_byte || (isfinite(bounds.min) && isfinite(bounds.max)))
        scalar.width = width_between(scalar.low, scalar.high);
    return scalar;
}

static int64_t load_signed(const void *value, uint32_t size) {
    switch (size) {
    case 1: return (int64_t)(*(const uint8_t *)value ^ 0x80) - 0x80;
    case 2: return *(const int16_t *)value;
    case 4: return *(const int32_t *)value;
    default: return *(const int64_t *)value;
    }
}

static void store_integer(void *value, uint32_t size, uint64_t bits) {
    switch (size) {
    case 1: *(uint8_t *)value = (uint8_t)bits; break;
    case 2: *(uint16_t *)value = (uint16_t)bits; break;
    case 4: *(uint32_t *)value = (uint32_t)bits; break;
    default: *(uint64_t *)value = bits;
    }
}

static double bounded(const tr_scalar *scalar, double real) {
    if (isnan(real)) {
        if (isinf(scalar->min) && isinf(scalar->max)) return NAN;
        real = 0;
    }
    /* Adding zero turns -0 into 0. */
    return TR_CLAMP(real, scalar->min, scalar->max) + 0.0;
}

static double as_stored(const tr_scalar *scalar, double real) {
    return scalar->type->kind == TR_KIND_FLOAT ? (float)real : real;
}

static int64_t count_steps(const tr_scalar *scalar, double real) {
    real = bounded(scalar, real);
    if (as_stored(scalar, real) <= as_stored(scalar, scalar->min)) return scalar->low;
    if (as_stored(scalar, real) >= as_stored(scalar, scalar->max)) return scalar->high;
    double steps = nearbyint(real / scalar->step);
    return (int64_t)TR_CLAMP(steps, (double)scalar->low, (double)scalar->high);
}

static double measure_steps(const tr_scalar *scalar, int64_t steps) {
    steps = TR_CLAMP(steps, scalar->low, scalar->high);
    /* 3 / 10 is the double nearest to 0.3, and 3 * 0.1 is not. */
    double per_unit = 1 / scalar->step;
    bool divides_one = isfinite(per_unit) && per_unit == nearbyint(per_unit);
    return bounded(scalar, divides_one ? (double)steps / per_unit : (double)steps * scalar->step);
}

static uint64_t float_code(const tr_scalar *scalar, float real) {
    uint32_t bits;
    real = (float)bounded(scalar, real) + 0.0f;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint64_t double_code(const tr_scalar *scalar, double real) {
    uint64_t bits;
    real = bounded(scalar, real);
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

uint64_t tr_scalar_encode(const tr_scalar *scalar, const void *value, const tr_links *links) {
    switch (scalar->form) {
    case TR_SCALAR_SIGNED: {
        int64_t number = load_signed(value, scalar->type->size);
        return (uint64_t)TR_CLAMP(number, scalar->low, scalar->high);
    }
    case TR_SCALAR_UNSIGNED: {
        uint64_t number = tr_load_bits(value, scalar->type->size);
        return TR_CLAMP(number, (uint64_t)scalar->low, (uint64_t)scalar->high);
    }
    case TR_SCALAR_STEPPED: {
        double real = scalar->type->kind == TR_KIND_FLOAT ? *(const float *)value : *(const double *)value;
        return (uint64_t)count_steps(scalar, real);
    }
    case TR_SCALAR_FLOAT: return float_code(scalar, *(const float *)value);
    case TR_SCALAR_DOUBLE: return double_code(scalar, *(const double *)value);
    default: {
        tr_ref ref = *(const tr_ref *)value;
        return ref.bits && links ? links->id_of(links->user, ref) : ref.bits;
    }
    }
}

static double real_of(const tr_scalar *scalar, uint64_t code) {
    if (scalar->form == TR_SCALAR_STEPPED) return measure_steps(scalar, (int64_t)code);
    uint32_t low = (uint32_t)code;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &code, sizeof wide);
    return bounded(scalar, scalar->form == TR_SCALAR_FLOAT ? narrow : wide);
}

void tr_scalar_decode(const tr_scalar *scalar, uint64_t code, void *value) {
    if (scalar->form == TR_SCALAR_SIGNED) {
        store_integer(value, scalar->type->size, (uint64_t)TR_CLAMP((int64_t)code, scalar->low, scalar->high));
    } else if (scalar->form == TR_SCALAR_UNSIGNED) {
        store_integer(value, scalar->type->size, TR_CLAMP(code, (uint64_t)scalar->low, (uint64_t)scalar->high));
    } else if (scalar->form == TR_SCALAR_REF) {
        *(tr_ref *)value = (tr_ref){code};
    } else if (scalar->type->kind == TR_KIND_FLOAT) {
        *(float *)value = (float)real_of(scalar, code);
    } else {
        *(double *)value = real_of(scalar, code);
    }
}

void tr_scalar_write(const tr_scalar *scalar, uint64_t code, tr_bit_writer *out) {
    if (scalar->width) {
        tr_bits_put_wide(out, code - (uint64_t)scalar->low, scalar->width);
    } else if (scalar->form == TR_SCALAR_REF) {
        tr_id_write(code, out);
    } else {
        tr_bits_put_number(out, scalar->form == TR_SCALAR_UNSIGNED ? code : tr_zigzag((int64_t)code));
    }
}

uint64_t tr_scalar_read(const tr_scalar *scalar, tr_bit_reader *in) {
    if (scalar->width) return tr_bits_get_wide(in, scalar->width) + (uint64_t)scalar->low;
    if (scalar->form == TR_SCALAR_REF) return tr_id_read(in);
    uint64_t number = tr_bits_get_number(in);
    return scalar->form == TR_SCALAR_UNSIGNED ? number : (uint64_t)tr_unzigzag(number);
}

void tr_id_write(tr_id id, tr_bit_writer *out) {
    tr_bits_put_golomb(out, (uint32_t)(id >> TR_ID_SERIAL_BITS), 1);
    tr_bits_put_number(out, tr_low_bits(id, TR_ID_SERIAL_BITS));
}

tr_id tr_id_read(tr_bit_reader *in) {
    uint64_t epoch = tr_bits_get_golomb(in, 1);
    return epoch << TR_ID_SERIAL_BITS | tr_low_bits(tr_bits_get_number(in), TR_ID_SERIAL_BITS);
}

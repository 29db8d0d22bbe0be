#include "proto/scalar.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

/* Whole numbers up to this are exact in a double. */
#define STEPS_MAX 0x1p53
/* The escape of a count of steps that has no fixed width. */
#define ESCAPE_STEPS ((INT64_C(1) << 53) + 1)

static int64_t to_signed(double whole) {
    return whole >= 0x1p63 ? INT64_MAX : whole <= -0x1p63 ? INT64_MIN : (int64_t)whole;
}

static uint64_t to_unsigned(double whole) {
    return whole >= 0x1p64 ? UINT64_MAX : whole <= 0 ? 0 : (uint64_t)whole;
}

static void bound_signed(tr_scalar *scalar) {
    int64_t top = (int64_t)(UINT64_MAX >> (65 - 8 * scalar->type->size));
    int64_t low = to_signed(ceil(scalar->min)), high = to_signed(floor(scalar->max));
    scalar->form = TR_SCALAR_SIGNED;
    scalar->low = TR_CLAMP(low, -top - 1, top);
    scalar->high = TR_CLAMP(high, scalar->low, top);
    scalar->escapes = scalar->low > -top - 1 || scalar->high < top;
}

static void bound_unsigned(tr_scalar *scalar) {
    uint64_t top = scalar->type->kind == TR_KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * scalar->type->size);
    uint64_t low = TR_MIN(to_unsigned(ceil(scalar->min)), top), high = to_unsigned(floor(scalar->max));
    scalar->form = TR_SCALAR_UNSIGNED;
    scalar->low = (int64_t)low;
    scalar->high = (int64_t)TR_CLAMP(high, low, top);
    scalar->escapes = low > 0 || (uint64_t)scalar->high < top;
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
    scalar->escapes = true;
}

tr_scalar tr_scalar_make(const tr_type *type, tr_number_bounds bounds, bool clamps) {
    if (type->kind == TR_KIND_BOOL || type->kind == TR_KIND_ENUM) bounds = (tr_number_bounds){-INFINITY, INFINITY, 0};
    tr_scalar scalar = {.type = type, .min = bounds.min, .max = bounds.max, .step = bounds.precision};
    scalar.clamps = clamps || type->kind == TR_KIND_BOOL;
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
    scalar.escapes &= !clamps;
    uint64_t last_code = (uint64_t)scalar.high - (uint64_t)scalar.low + scalar.escapes;
    if (is_byte || (isfinite(bounds.min) && isfinite(bounds.max))) scalar.width = TR_MAX(1, tr_bit_length(last_code));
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

/* With one NaN and one zero, equal values have equal bits. */
static double canonical(const tr_scalar *scalar, double real) {
    if (scalar->clamps) return bounded(scalar, real);
    return isnan(real) ? NAN : real + 0.0;
}

static uint64_t float_code(double real) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)real}, sizeof bits);
    return bits;
}

static uint64_t double_code(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static double float_of(uint64_t code) {
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)code}, sizeof real);
    return real;
}

static double double_of(uint64_t code) {
    double real;
    memcpy(&real, &code, sizeof real);
    return real;
}

static bool has_steps(const tr_scalar *scalar, double real) {
    double stored = as_stored(scalar, real);
    bool is_in_range = stored >= as_stored(scalar, scalar->min) && stored <= as_stored(scalar, scalar->max);
    return scalar->clamps || (is_in_range && fabs(real) <= STEPS_MAX * scalar->step);
}

static uint64_t clamp_integer(const tr_scalar *scalar, uint64_t code) {
    if (!scalar->clamps) return code;
    if (scalar->form == TR_SCALAR_SIGNED) return (uint64_t)TR_CLAMP((int64_t)code, scalar->low, scalar->high);
    return TR_CLAMP(code, (uint64_t)scalar->low, (uint64_t)scalar->high);
}

uint64_t tr_scalar_encode(const tr_scalar *scalar, const void *value, const tr_links *links) {
    switch (scalar->form) {
    case TR_SCALAR_SIGNED: return clamp_integer(scalar, (uint64_t)load_signed(value, scalar->type->size));
    case TR_SCALAR_UNSIGNED: return clamp_integer(scalar, tr_load_bits(value, scalar->type->size));
    case TR_SCALAR_STEPPED: {
        double real = scalar->type->kind == TR_KIND_FLOAT ? *(const float *)value : *(const double *)value;
        return double_code(has_steps(scalar, real) ? measure_steps(scalar, count_steps(scalar, real))
                                                   : canonical(scalar, real));
    }
    case TR_SCALAR_FLOAT: return float_code(canonical(scalar, *(const float *)value));
    case TR_SCALAR_DOUBLE: return double_code(canonical(scalar, *(const double *)value));
    default: {
        tr_ref ref = *(const tr_ref *)value;
        return ref.bits && links ? links->id_of(links->user, ref) : ref.bits;
    }
    }
}

void tr_scalar_decode(const tr_scalar *scalar, uint64_t code, void *value) {
    if (scalar->form == TR_SCALAR_SIGNED || scalar->form == TR_SCALAR_UNSIGNED) {
        store_integer(value, scalar->type->size, clamp_integer(scalar, code));
    } else if (scalar->form == TR_SCALAR_REF) {
        *(tr_ref *)value = (tr_ref){code};
    } else if (scalar->type->kind == TR_KIND_FLOAT) {
        *(float *)value = (float)canonical(scalar, scalar->form == TR_SCALAR_FLOAT ? float_of(code) : double_of(code));
    } else {
        *(double *)value = canonical(scalar, double_of(code));
    }
}

static uint64_t escape_offset(const tr_scalar *scalar) {
    return (uint64_t)scalar->high - (uint64_t)scalar->low + 1;
}

static void write_stepped(const tr_scalar *scalar, double real, tr_bit_writer *out) {
    bool is_escaped = !has_steps(scalar, real);
    if (scalar->width) {
        tr_bits_put_wide(out, is_escaped ? escape_offset(scalar) : (uint64_t)(count_steps(scalar, real) - scalar->low),
                         scalar->width);
    } else {
        tr_bits_put_number(out, tr_zigzag(is_escaped ? ESCAPE_STEPS : count_steps(scalar, real)));
    }
    if (is_escaped)
        tr_bits_put_wide(out, scalar->type->kind == TR_KIND_FLOAT ? float_code(real) : double_code(real),
                         8 * scalar->type->size);
}

static double read_stepped(const tr_scalar *scalar, tr_bit_reader *in) {
    int64_t steps = scalar->width ? scalar->low + (int64_t)tr_bits_get_wide(in, scalar->width)
                                  : tr_unzigzag(tr_bits_get_number(in));
    bool is_escaped = scalar->escapes && (scalar->width ? steps > scalar->high : steps == ESCAPE_STEPS);
    if (!is_escaped) return measure_steps(scalar, steps);
    uint64_t bits = tr_bits_get_wide(in, 8 * scalar->type->size);
    return scalar->type->kind == TR_KIND_FLOAT ? float_of(bits) : double_of(bits);
}

void tr_scalar_write(const tr_scalar *scalar, uint64_t code, tr_bit_writer *out) {
    if (scalar->form == TR_SCALAR_STEPPED) {
        write_stepped(scalar, double_of(code), out);
    } else if (scalar->form == TR_SCALAR_REF) {
        tr_id_write(code, out);
    } else {
        uint64_t offset = code - (uint64_t)scalar->low;
        bool is_escaped = scalar->escapes && offset >= escape_offset(scalar);
        if (scalar->width) tr_bits_put_wide(out, is_escaped ? escape_offset(scalar) : offset, scalar->width);
        if (!scalar->width || is_escaped)
            tr_bits_put_number(out, scalar->form == TR_SCALAR_UNSIGNED ? code : tr_zigzag((int64_t)code));
    }
}

uint64_t tr_scalar_read(const tr_scalar *scalar, tr_bit_reader *in) {
    if (scalar->form == TR_SCALAR_STEPPED) return double_code(read_stepped(scalar, in));
    if (scalar->form == TR_SCALAR_REF) return tr_id_read(in);
    if (scalar->width) {
        uint64_t offset = tr_bits_get_wide(in, scalar->width);
        if (!scalar->escapes || offset < escape_offset(scalar)) return offset + (uint64_t)scalar->low;
    }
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

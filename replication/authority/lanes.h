/* Four floats at a time, in whatever vector instructions the processor has. */
#pragma once

#include <math.h>
#include <stdint.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum { TR_VECTOR_LANES = 4 };

typedef float tr_floats __attribute__((vector_size(TR_VECTOR_LANES * sizeof(float)), aligned(sizeof(float))));
typedef int32_t tr_masks __attribute__((vector_size(TR_VECTOR_LANES * sizeof(int32_t))));

static inline tr_floats tr_lanes(const float *first) {
    return *(const tr_floats *)first;
}

static inline tr_floats tr_lanes_max(tr_floats a, tr_floats b) {
    tr_masks is_first = a > b;
    return (tr_floats)(((tr_masks)a & is_first) | ((tr_masks)b & ~is_first));
}

static inline tr_floats tr_lanes_sqrt(tr_floats a) {
#ifdef __SSE__
    return _mm_sqrt_ps(a);
#else
    return (tr_floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
#endif
}

/* A bit for each lane that is set, from bit `first` up. */
static inline unsigned tr_lane_bits(tr_masks masks, unsigned first) {
#ifdef __SSE__
    return (unsigned)_mm_movemask_ps((tr_floats)masks) << first;
#else
    tr_masks bits = masks & (tr_masks){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]) << first;
#endif
}

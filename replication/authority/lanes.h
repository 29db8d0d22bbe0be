/* Four floats at a time, in whatever vector instructions the processor has. */
#pragma once

#include <stdint.h>

enum { TR_VECTOR_LANES = 4 };

typedef float tr_floats __attribute__((vector_size(TR_VECTOR_LANES * sizeof(float)), aligned(sizeof(float))));
typedef int32_t tr_masks __attribute__((vector_size(TR_VECTOR_LANES * sizeof(int32_t))));

static inline tr_floats tr_lanes(const float *first) {
    return *(const tr_floats *)first;
}

/* A bit for each lane that is set, from bit `first` up. */
static inline unsigned tr_lane_bits(tr_masks masks, unsigned first) {
#ifdef __SSE__
    return (unsigned)__builtin_ia32_movmskps((tr_floats)masks) << first;
#else
    tr_masks bits = masks & (tr_masks){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]) << first;
#endif
}

/* A small seeded generator (SplitMix64) for simulations and jitter. Not for secrets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tr_random {
    uint64_t state;
} tr_random;

static inline uint64_t tr_random_next(tr_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* From 0 up to, but not including, `limit`. */
static inline uint32_t tr_random_below(tr_random *random, uint32_t limit) {
    return (uint32_t)((tr_random_next(random) >> 32) * limit >> 32);
}

static inline double tr_random_between(tr_random *random, double low, double high) {
    return low + (high - low) * ((double)(tr_random_next(random) >> 11) * 0x1p-53);
}

static inline bool tr_random_chance(tr_random *random, double probability) {
    return tr_random_between(random, 0, 1) < probability;
}

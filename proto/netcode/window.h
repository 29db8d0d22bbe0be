/* A replay window: which of the latest packet numbers have arrived. Zeroed, it has seen none. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { TR_WINDOW_SPAN = 1024 };

typedef struct tr_window {
    uint64_t end; /* one past the highest number seen */
    uint64_t bits[TR_WINDOW_SPAN / 64];
} tr_window;

/* `number` must be among the TR_WINDOW_SPAN before `end`. */
static inline bool tr_window_has(const tr_window *window, uint64_t number) {
    return window->bits[number % TR_WINDOW_SPAN / 64] >> number % 64 & 1;
}

/* False for a duplicate, and for a number further back than `span`, which is at most TR_WINDOW_SPAN. */
static inline bool tr_window_is_fresh(const tr_window *window, uint64_t number, unsigned span) {
    if (number >= window->end) return number != UINT64_MAX;
    return window->end - number <= span && !tr_window_has(window, number);
}

static inline void tr_window_add(tr_window *window, uint64_t number) {
    assert(tr_window_is_fresh(window, number, TR_WINDOW_SPAN));
    if (number >= window->end && number - window->end >= TR_WINDOW_SPAN) {
        memset(window->bits, 0, sizeof window->bits);
        window->end = number;
    }
    for (; window->end <= number; window->end++) {
        window->bits[window->end % TR_WINDOW_SPAN / 64] &= ~(UINT64_C(1) << window->end % 64);
    }
    window->bits[number % TR_WINDOW_SPAN / 64] |= UINT64_C(1) << number % 64;
}

/* The system's own randomness. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#if defined(_WIN32)
__declspec(dllimport) int rand_s(unsigned *value);
#elif defined(__wasm__)
#include <unistd.h>
#elif !defined(__APPLE__) && !defined(__ANDROID__)
#include <sys/random.h>
#endif

/* False if the system has none to give. */
static inline bool tr_entropy_draw(void *bytes, size_t size) {
    unsigned char *out = bytes;
#if defined(__APPLE__) || defined(__ANDROID__)
    arc4random_buf(out, size);
#elif defined(_WIN32)
    for (size_t i = 0; i < size; i++) {
        unsigned value;
        if (rand_s(&value) != 0) return false;
        out[i] = (unsigned char)value;
    }
#else
    enum { DRAW_MAX = 256 };
    for (size_t at = 0; at < size; at += DRAW_MAX) {
        if (getentropy(out + at, size - at < DRAW_MAX ? size - at : DRAW_MAX) != 0) return false;
    }
#endif
    return true;
}

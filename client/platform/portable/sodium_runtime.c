/* A cross-compiled client takes only libsodium's reference ciphers, which need no start-up. These stand in for the
 * part of it that chooses among processors and sources of randomness. */
#define _CRT_RAND_S /* NOLINT: the name is Windows' */
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

int sodium_init(void) {
    return 0;
}

void sodium_misuse(void) {
    abort();
}

void randombytes_buf(void *const bytes, const size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned value;
#ifdef _WIN32
        if (rand_s(&value) != 0) abort();
#else
        if (getentropy(&value, sizeof value) != 0) abort();
#endif
        ((unsigned char *)bytes)[i] = (unsigned char)value;
    }
}

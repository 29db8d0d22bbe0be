/* A cross-compiled client takes only libsodium's reference ciphers, which need no start-up. These stand in for the
 * part of it that chooses among processors and sources of randomness. */
#include <sodium.h>

#include "base/entropy.h"

int sodium_init(void) {
    return 0;
}

void sodium_misuse(void) {
    abort();
}

void randombytes_buf(void *const bytes, const size_t size) {
    if (!tr_entropy_draw(bytes, size)) abort();
}

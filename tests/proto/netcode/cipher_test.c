#include <sodium.h>

#include "base/byte_cursor.h"
#include "base/random.h"
#include "proto/netcode/cipher.h"
#include "tests/support/unit.h"

enum { SEALED_MAX = TR_NETCODE_PAYLOAD_MAX + TR_CIPHER_TAG_SIZE };

static void fill(tr_random *random, uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)tr_random_next(random);
}

TEST(it_agrees_with_libsodium_at_every_size_and_opens_nothing_that_was_changed) {
    tr_random random = {1};
    tr_key key = tr_key_generate();
    for (size_t size = 0; size <= TR_NETCODE_PAYLOAD_MAX; size++) {
        tr_cipher cipher = {&key, tr_random_next(&random), .extra_size = size % (TR_CIPHER_EXTRA_MAX + 1)};
        uint8_t nonce[12] = {0}, plain[SEALED_MAX], ours[SEALED_MAX], theirs[SEALED_MAX], opened[SEALED_MAX];
        tr_put_uint(nonce + 4, cipher.sequence, 8);
        fill(&random, cipher.extra, cipher.extra_size);
        fill(&random, plain, size);
        tr_cipher_seal(&cipher, plain, size, ours);
        crypto_aead_chacha20poly1305_ietf_encrypt(theirs, NULL, plain, size, cipher.extra, cipher.extra_size, NULL,
                                                  nonce, key.bytes);
        assert_memory_equal(ours, theirs, size + TR_CIPHER_TAG_SIZE);

        assert_true(tr_cipher_open(&cipher, theirs, size, opened));
        assert_memory_equal(opened, plain, size);
        theirs[tr_random_below(&random, (uint32_t)size + TR_CIPHER_TAG_SIZE)] ^= 1 << size % 8;
        assert_false(tr_cipher_open(&cipher, theirs, size, opened));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_libsodium_at_every_size_and_opens_nothing_that_was_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* ChaCha20-Poly1305 as in RFC 8439, put together from libsodium's two halves for packets of our size. libsodium's own
 * combination makes the one-time key and any last few blocks with its slow one-block code. Asking once, for a whole
 * number of its wide blocks, nearly halves the time for a typical packet. A test compares the two at every size. */
#pragma once

#include "proto/netcode/netcode.h"

enum { TR_CIPHER_TAG_SIZE = 16, TR_CIPHER_EXTRA_MAX = 32 };

/* A key must never seal two packets with one sequence. */
typedef struct tr_cipher {
    const tr_key *key;
    uint64_t sequence;
    uint8_t extra[TR_CIPHER_EXTRA_MAX]; /* authenticated but not sent; zero beyond its size */
    size_t extra_size;
} tr_cipher;

/* `size` is that of the plain text, at most TR_NETCODE_PAYLOAD_MAX; the sealed text has the tag after it. */
void tr_cipher_seal(const tr_cipher *cipher, const uint8_t *plain, size_t size, uint8_t *sealed);
/* Writes nothing unless the tag is right. */
bool tr_cipher_open(const tr_cipher *cipher, const uint8_t *sealed, size_t size, uint8_t *plain);

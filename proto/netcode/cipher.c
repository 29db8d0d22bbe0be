#include "proto/netcode/cipher.h"

#include <assert.h>
#include <sodium.h>

#include "base/byte_cursor.h"

#define ROUND_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))

/* The stream's first block gives the one-time key, and the text is mixed with what follows it. */
enum { KEY_BLOCK = 64, WIDE_BLOCK = 256, MAC_BLOCK = 16 };

typedef struct key_stream {
    size_t size;
    uint8_t bytes[ROUND_UP(KEY_BLOCK + TR_NETCODE_PAYLOAD_MAX, WIDE_BLOCK)];
} key_stream;

static void make_stream(const tr_cipher *cipher, size_t size, key_stream *stream) {
    assert(size <= TR_NETCODE_PAYLOAD_MAX);
    uint8_t nonce[crypto_stream_chacha20_ietf_NONCEBYTES] = {0};
    tr_put_uint(nonce + 4, cipher->sequence, 8);
    stream->size = ROUND_UP(KEY_BLOCK + size, WIDE_BLOCK);
    crypto_stream_chacha20_ietf(stream->bytes, stream->size, nonce, cipher->key->bytes);
}

/* The inner loop's fixed length lets compilers make it one instruction. */
static void mix(const key_stream *stream, const uint8_t *restrict in, size_t size, uint8_t *restrict out) {
    const uint8_t *pad = stream->bytes + KEY_BLOCK;
    size_t at = 0;
    for (; at + MAC_BLOCK <= size; at += MAC_BLOCK) {
        for (size_t i = 0; i < MAC_BLOCK; i++) out[at + i] = in[at + i] ^ pad[at + i];
    }
    for (; at < size; at++) out[at] = in[at] ^ pad[at];
}

/* The tag covers the extra bytes and the sealed text, each padded with zeros, and then their sizes. */
static void make_tag(const tr_cipher *cipher, const key_stream *stream, const uint8_t *sealed, size_t size,
                     uint8_t tag[TR_CIPHER_TAG_SIZE]) {
    uint8_t input[TR_CIPHER_EXTRA_MAX + ROUND_UP(TR_NETCODE_PAYLOAD_MAX, MAC_BLOCK) + MAC_BLOCK];
    memcpy(input, cipher->extra, sizeof cipher->extra);
    uint8_t *text = input + ROUND_UP(cipher->extra_size, MAC_BLOCK);
    memset(tr_put_raw(text, sealed, size), 0, MAC_BLOCK);
    uint8_t *end = tr_put_uint(tr_put_uint(text + ROUND_UP(size, MAC_BLOCK), cipher->extra_size, 8), size, 8);
    crypto_onetimeauth_poly1305(tag, input, (size_t)(end - input), stream->bytes);
}

void tr_cipher_seal(const tr_cipher *cipher, const uint8_t *plain, size_t size, uint8_t *sealed) {
    key_stream stream;
    make_stream(cipher, size, &stream);
    mix(&stream, plain, size, sealed);
    make_tag(cipher, &stream, sealed, size, sealed + size);
    sodium_memzero(stream.bytes, stream.size);
}

bool tr_cipher_open(const tr_cipher *cipher, const uint8_t *sealed, size_t size, uint8_t *plain) {
    key_stream stream;
    uint8_t tag[TR_CIPHER_TAG_SIZE];
    make_stream(cipher, size, &stream);
    make_tag(cipher, &stream, sealed, size, tag);
    bool genuine = crypto_verify_16(tag, sealed + size) == 0;
    if (genuine) mix(&stream, sealed, size, plain);
    sodium_memzero(stream.bytes, stream.size);
    sodium_memzero(tag, sizeof tag);
    return genuine;
}

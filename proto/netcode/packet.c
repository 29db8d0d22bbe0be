#include "proto/netcode/packet.h"

#include <sodium.h>
#include <stdlib.h>

enum { CHALLENGE_PLAIN_SIZE = TR_NETCODE_CHALLENGE_SIZE - 8 - TR_NETCODE_TAG_SIZE };

void tr_netcode_start(void) {
    if (sodium_init() < 0) abort();
}

const char *tr_drop_name(tr_drop drop) {
    static const char *const names[TR_NETCODE_DROP_COUNT] = {
        [TR_DROP_NONE] = "none",
        [TR_DROP_MALFORMED] = "malformed",
        [TR_DROP_UNKNOWN_SENDER] = "unknown_sender",
        [TR_DROP_REPLAYED] = "replayed",
        [TR_DROP_FORGED] = "forged",
        [TR_DROP_LATE] = "late",
        [TR_DROP_VERSION] = "version",
        [TR_DROP_PROTOCOL_ID] = "protocol_id",
        [TR_DROP_TOKEN_EXPIRED] = "token_expired",
        [TR_DROP_TOKEN_KEY] = "token_key",
        [TR_DROP_TOKEN_ADDRESS] = "token_address",
        [TR_DROP_TOKEN_USED] = "token_used",
        [TR_DROP_CHALLENGE] = "challenge",
        [TR_DROP_SERVER_FULL] = "server_full",
        [TR_DROP_HANDSHAKE_RATE] = "handshake_rate",
    };
    return names[drop];
}

void tr_netcode_write_request(uint8_t datagram[TR_NETCODE_REQUEST_SIZE], const tr_sealed_token *sealed) {
    uint8_t *at = tr_put_uint(datagram, TR_NETCODE_REQUEST, 1);
    at = tr_put_raw(at, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION);
    at = tr_put_uint(at, sealed->protocol_id, 8);
    at = tr_put_uint(at, sealed->expires_s, 8);
    at = tr_put_raw(at, sealed->nonce, sizeof sealed->nonce);
    tr_put_raw(at, sealed->bytes, sizeof sealed->bytes);
}

tr_drop tr_netcode_read_request(const uint8_t *datagram, size_t size, tr_sealed_token *sealed) {
    if (size != TR_NETCODE_REQUEST_SIZE) return TR_DROP_MALFORMED;
    if (memcmp(datagram + 1, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION) != 0) return TR_DROP_VERSION;
    tr_byte_cursor cursor = {.at = datagram, .left = size};
    tr_take_span(&cursor, 1 + sizeof TR_NETCODE_VERSION);
    sealed->protocol_id = tr_take_uint(&cursor, 8);
    sealed->expires_s = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, sealed->nonce, sizeof sealed->nonce);
    tr_take_raw(&cursor, sealed->bytes, sizeof sealed->bytes);
    return TR_DROP_NONE;
}

/* What a packet authenticates without sending it: the version, the protocol id and the prefix byte. */
typedef struct associated_data {
    uint8_t bytes[sizeof TR_NETCODE_VERSION + 8 + 1];
} associated_data;

static associated_data associated_with(uint64_t protocol_id, uint8_t prefix) {
    associated_data data = {TR_NETCODE_VERSION};
    *tr_put_uint(data.bytes + sizeof TR_NETCODE_VERSION, protocol_id, 8) = prefix;
    return data;
}

/* The nonce is the sequence, so a key must never seal two packets with the same one. */
typedef struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
} nonce;

static nonce nonce_for(uint64_t sequence) {
    nonce result = {{0}};
    tr_put_uint(result.bytes + 4, sequence, 8);
    return result;
}

static unsigned trailer_size(tr_netcode_type type) {
    return type == TR_NETCODE_PATH_PROBE ? 4 : 0;
}

void tr_netcode_seal(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, const tr_path *path,
                     const tr_datagram_sink *sink) {
    unsigned sequence_size = (unsigned)(71 - __builtin_clzll(packet->sequence | 1)) / 8;
    size_t sealed_end = 1 + sequence_size + packet->size + TR_NETCODE_TAG_SIZE;
    uint8_t *datagram = sink->reserve(sink->context, path, sealed_end + trailer_size(packet->type));
    tr_put_uint(datagram + sealed_end, packet->slot, trailer_size(packet->type));
    datagram[0] = (uint8_t)(sequence_size << 4 | packet->type);
    uint8_t *sealed = tr_put_uint(datagram + 1, packet->sequence, sequence_size);
    associated_data data = associated_with(protocol_id, datagram[0]);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, packet->body, packet->size, data.bytes, sizeof data.bytes,
                                              NULL, nonce_for(packet->sequence).bytes, key->bytes);
}

static bool body_size_fits(tr_netcode_type type, size_t size) {
    switch (type) {
    case TR_NETCODE_DENIAL:
    case TR_NETCODE_DISCONNECT: return size == 0;
    case TR_NETCODE_CHALLENGE:
    case TR_NETCODE_RESPONSE: return size == TR_NETCODE_CHALLENGE_SIZE;
    case TR_NETCODE_KEEP_ALIVE: return size == TR_NETCODE_KEEP_ALIVE_SIZE;
    case TR_NETCODE_PAYLOAD: return size >= 1 && size <= TR_NETCODE_PAYLOAD_MAX;
    case TR_NETCODE_PATH_PROBE:
    case TR_NETCODE_PATH_CHALLENGE: return size == TR_NETCODE_COOKIE_SIZE;
    case TR_NETCODE_REFUSAL: return size == 1;
    default: return false;
    }
}

bool tr_netcode_frame(const uint8_t *datagram, size_t size, tr_netcode_packet *packet) {
    tr_byte_cursor cursor = {.at = datagram, .left = size};
    packet->prefix = (uint8_t)tr_take_uint(&cursor, 1);
    packet->type = packet->prefix & 15;
    unsigned sequence_size = packet->prefix >> 4, after_body = TR_NETCODE_TAG_SIZE + trailer_size(packet->type);
    if (sequence_size < 1 || sequence_size > 8 || cursor.left < sequence_size + after_body) return false;
    packet->sequence = tr_take_uint(&cursor, sequence_size);
    packet->body = cursor.at;
    packet->size = cursor.left - after_body;
    tr_take_span(&cursor, packet->size + TR_NETCODE_TAG_SIZE);
    packet->slot = (uint32_t)tr_take_uint(&cursor, trailer_size(packet->type));
    return body_size_fits(packet->type, packet->size);
}

bool tr_netcode_open(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, uint8_t *body) {
    associated_data data = associated_with(protocol_id, packet->prefix);
    return crypto_aead_chacha20poly1305_ietf_decrypt(body, NULL, NULL, packet->body, packet->size + TR_NETCODE_TAG_SIZE,
                                                     data.bytes, sizeof data.bytes, nonce_for(packet->sequence).bytes,
                                                     key->bytes) == 0;
}

void tr_challenge_seal(const tr_challenge *challenge, uint64_t sequence, const tr_key *key,
                       uint8_t body[TR_NETCODE_CHALLENGE_SIZE]) {
    uint8_t plain[CHALLENGE_PLAIN_SIZE] = {0};
    uint8_t *at = tr_put_raw(tr_put_uint(plain, challenge->client_id, 8), challenge->user_data, TR_USER_DATA_SIZE);
    tr_put_uint(at, challenge->binding, 8);
    uint8_t *sealed = tr_put_uint(body, sequence, 8);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, sizeof plain, NULL, 0, NULL,
                                              nonce_for(sequence).bytes, key->bytes);
}

bool tr_challenge_open(const uint8_t body[TR_NETCODE_CHALLENGE_SIZE], const tr_key *key, tr_challenge *challenge) {
    tr_byte_cursor cursor = {.at = body, .left = TR_NETCODE_CHALLENGE_SIZE};
    uint64_t sequence = tr_take_uint(&cursor, 8);
    uint8_t plain[CHALLENGE_PLAIN_SIZE];
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, cursor.at, cursor.left, NULL, 0,
                                                  nonce_for(sequence).bytes, key->bytes) != 0) {
        return false;
    }
    cursor = (tr_byte_cursor){.at = plain, .left = sizeof plain};
    challenge->client_id = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, challenge->user_data, TR_USER_DATA_SIZE);
    challenge->binding = tr_take_uint(&cursor, 8);
    return true;
}
